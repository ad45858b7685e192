"""The `rerun` command."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...agents.architectures import parse_architecture
from ...agents.rerun import Rerun
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.formats.results import TurnResult
from ...transcripts.state import State
from .options import (
    Arch,
    AsJson,
    BaseUrl,
    MaxTokens,
    ModelName,
    ReaderName,
    SessionSource,
    StoreFolder,
    Tools,
    Trust,
)
from .output import UsageError, print_json, print_note, print_text
from .sessions import open_session
from .turn_text import describe_turn
from .turns import exit_if_failed, run_with_progress


def rerun(
    source: SessionSource,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Send a session's messages through another architecture or model, and show both versions side by side."""
    architecture = None if arch is None else parse_architecture(arch)
    workspace = Workspace(
        model=model, base_url=base_url, tools=tools, reader=reader, max_tokens=max_tokens, folder=store, trust=trust
    )
    original = open_session(workspace.log, source)
    second_run = Rerun(workspace, original, architecture)
    new_session = second_run.conversation.session
    turn_pairs: list[tuple[State, State]] = []

    async def rerun_turns() -> None:
        async for original_state, new_state in second_run.turns():
            turn_pairs.append((original_state, new_state))
            if not as_json:
                print_side_by_side(original_state, new_state)

    run_with_progress(workspace, rerun_turns(), second_run.conversation)
    if not new_session.saved:
        raise UsageError(f"Session {original.id} has no message to send again.")
    if as_json:
        turns = [
            {
                "original": TurnResult.of(original.id, original_state).as_json(),
                "rerun": TurnResult.of(new_session.id, new_state).as_json(),
            }
            for original_state, new_state in turn_pairs
        ]
        print_json({"session": new_session.id, "original": original.id, "turns": turns})
    else:
        print_note(f"The rerun is session {new_session.id}.")
    exit_if_failed(new_session.history.turns.values())


def print_side_by_side(original: State, new: State) -> None:
    """Print the customer's message, and under it the original turn and the new one in two columns."""
    print_text(f"You: {original.latest.message}", bold=True)
    table = Table(expand=True)
    cells = []
    for state in (original, new):
        title = f"{text.one_line(state.latest.architecture)} · {text.model_label(state)}"
        table.add_column(Text(title), ratio=1, overflow="fold")
        cells.append(Text(text.safe(describe_turn(state))))
    table.add_row(*cells)
    console = Console(color_system=None)
    with console.capture() as capture:
        console.print(table)
    print_text(capture.get())
