"""`doctor`: check the chosen model, and say how to fix each failure."""

import typer

from ...agents.doctor import Check, run_checks
from ...agents.workspace import Workspace
from ...transcripts.display.text import one_line
from .options import AsJson, BaseUrl, ModelName, Tools
from .output import FAILED, aside, say, say_json
from .turns import run

MARKS = {"ok": "✓", "failed": "✗", "unknown": "?", "skipped": "·"}


def doctor(model: ModelName = None, base_url: BaseUrl = None, tools: Tools = None, as_json: AsJson = False) -> None:
    """Check the model's server for reach, key, model, streaming, usage, tool calls and context size."""
    workspace = Workspace(model=model, base_url=base_url, tools=tools)
    chosen, checks = workspace.start().model, list[Check]()
    aside(f"Checking {one_line(chosen.name)}…")

    async def check_all() -> None:
        async for check in run_checks(chosen, workspace.store):
            checks.append(check)
            if not as_json:
                say(f"{MARKS[check.status]} {check.name:<12}{check.text or check.status}")

    run(workspace, check_all())
    if as_json:
        say_json([vars(check) for check in checks])
    if not checks or any(check.status == "failed" for check in checks):
        raise typer.Exit(FAILED)
