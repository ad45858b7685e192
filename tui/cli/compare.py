"""The commands that set runs side by side: `compare` and `rerun`."""

from rich.console import Console
from rich.table import Table
from rich.text import Text as Plain

from ...agents.api.chat import Chat
from ...agents.architectures import parse_architecture
from ...agents.rerun import Rerun
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.formats.results import TurnResult
from ...transcripts.grading.verdict import headline
from ...transcripts.state import State
from .options import (
    Arch,
    Arches,
    AsJson,
    BaseUrl,
    CaseId,
    CustomerName,
    MaxTokens,
    ModelName,
    SessionOption,
    Source,
    StoreFolder,
    Text,
    Tools,
)
from .output import WrongCallError, aside, say, say_json, say_table
from .report import outcome
from .sessions import first_of
from .turns import exit_if_failed, read_message, run


def compare(
    message: Text = None,
    case: CaseId = None,
    session: SessionOption = None,
    arch: Arches = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    customer: CustomerName = None,
    as_json: AsJson = False,
) -> None:
    """Send a message through several architectures at once. With only --session, its last message goes again."""
    if message is None and case is None and session is None:
        raise WrongCallError("Give a message, --case ID or --session ID.")
    chat = Chat(
        session=session,
        customer=customer,
        model=model,
        base_url=base_url,
        tools=tools,
        max_tokens=max_tokens,
        store=store,
    )
    run(chat.workspace, chat.compare(read_message(message), arch, case=case))
    lanes = {lane.conversation.session.id: lane.conversation.state for lane in chat.lanes}
    if as_json:
        say_json([lane.result.as_json() for lane in chat.lanes])
    else:
        for state in lanes.values():
            say(state.latest.architecture, bold=True)
            say(outcome(state) + "\n")
        say_table(summary(id, state) for id, state in lanes.items())
        label = text.model_label(chat.conversation.state)
        aside(f"\n{label} · `kestrel --session ID` adopts a lane and carries on from it.")
    exit_if_failed(state.latest for state in lanes.values())


def summary(id: str, state: State) -> tuple[str, ...]:
    return (state.latest.architecture, headline(state.latest), text.describe_cost(state.latest), id)


def rerun(
    source: Source,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    as_json: AsJson = False,
) -> None:
    """Send a session's messages through another architecture or model, and show both runs turn by turn."""
    architecture = None if arch is None else parse_architecture(arch)
    workspace = Workspace(model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, folder=store)
    original = first_of(workspace.log, source)
    repeat = Rerun(workspace, original, architecture)
    chat = repeat.conversation
    pairs: list[tuple[State, State]] = []

    async def collect() -> None:
        async for before, after in repeat.turns():
            pairs.append((before, after))
            if not as_json:
                say_pair(before, after)

    run(workspace, collect(), chat)
    if not chat.session.saved:
        raise WrongCallError(f"Session {original.id} has no message to send again.")
    if as_json:
        turns = [
            {"original": TurnResult.of(original.id, a).as_json(), "rerun": TurnResult.of(chat.session.id, b).as_json()}
            for a, b in pairs
        ]
        say_json({"session": chat.session.id, "original": original.id, "turns": turns})
    else:
        aside(f"The rerun is session {chat.session.id}.")
    exit_if_failed(chat.session.history.turns.values())


def say_pair(before: State, after: State) -> None:
    say(f"You: {before.latest.message}", bold=True)
    table = Table(expand=True)
    for state in (before, after):
        title = f"{text.one_line(state.latest.architecture)} · {text.model_label(state)}"
        table.add_column(Plain(title), ratio=1, overflow="fold")
    table.add_row(*(Plain(text.safe(outcome(state))) for state in (before, after)))
    console = Console(color_system=None)
    with console.capture() as drawn:
        console.print(table)
    say(drawn.get())
