"""The `doctor` command, which checks a model's server and says how to fix each failure."""

import typer

from ...agents.doctor import Check, run_checks
from ...agents.workspace import Workspace
from ...transcripts.display.text import one_line
from .options import AsJson, BaseUrl, ModelName, Tools
from .output import EXIT_FAILURE, print_json, print_note, print_text
from .turns import run_with_progress

STATUS_SYMBOLS = {"ok": "✓", "failed": "✗", "unknown": "?", "skipped": "·"}


def doctor(model: ModelName = None, base_url: BaseUrl = None, tools: Tools = None, as_json: AsJson = False) -> None:
    """Check that the model's server works, and say how to fix what does not.

    The checks cover the connection, API key, model name, streaming, token counts, tool calls and context size.
    """
    workspace = Workspace(model=model, base_url=base_url, tools=tools)
    model_to_check = workspace.start().model
    checks: list[Check] = []
    print_note(f"Checking {one_line(model_to_check.name)}…")

    async def check_all() -> None:
        async for check in run_checks(model_to_check, workspace.store):
            checks.append(check)
            if not as_json:
                print_text(f"{STATUS_SYMBOLS[check.status]} {check.name:<12}{check.text or check.status}")

    run_with_progress(workspace, check_all())
    if as_json:
        print_json([vars(check) for check in checks])
    if not checks or any(check.status == "failed" for check in checks):
        raise typer.Exit(EXIT_FAILURE)
