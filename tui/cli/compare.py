"""The `compare` command."""

from ...agents.api.chat import Chat
from ...transcripts.display import text
from ...transcripts.grading.verdict import headline
from .options import (
    ArchList,
    AsJson,
    BaseUrl,
    CaseId,
    CustomerName,
    MaxTokens,
    Message,
    ModelName,
    ReaderName,
    SessionOption,
    StoreFolder,
    Tools,
    Trust,
)
from .output import UsageError, print_json, print_note, print_table, print_text
from .turn_text import describe_turn
from .turns import exit_if_failed, read_message, run_with_progress


def compare(
    message: Message = None,
    case: CaseId = None,
    session: SessionOption = None,
    arch: ArchList = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    reader: ReaderName = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    trust: Trust = False,
    customer: CustomerName = None,
    as_json: AsJson = False,
) -> None:
    """Send one message through several architectures at once, and compare their replies.

    With --session and no message, the session's last message is sent again.
    """
    if message is None and case is None and session is None:
        raise UsageError("Give a message, --case ID or --session ID.")
    chat = Chat(
        session=session,
        customer=customer,
        model=model,
        base_url=base_url,
        tools=tools,
        reader=reader,
        max_tokens=max_tokens,
        store=store,
        trust=trust,
    )
    run_with_progress(chat.workspace, chat.compare(read_message(message), arch, case=case))
    if as_json:
        print_json([turn.as_json() for turn in chat.lane_turns])
    else:
        print_comparison(chat)
    exit_if_failed(lane.conversation.state.latest for lane in chat.lanes)


def print_comparison(chat: Chat) -> None:
    """Print each architecture's turn, and then a table of their verdicts, costs and session ids."""
    rows = []
    for lane in chat.lanes:
        state = lane.conversation.state
        turn = state.latest
        print_text(turn.architecture, bold=True)
        print_text(describe_turn(state) + "\n")
        rows.append((turn.architecture, headline(turn), text.describe_cost(turn), lane.conversation.session.id))
    print_table(rows)
    model_label = text.model_label(chat.conversation.state)
    print_note(f"\n{model_label} · To continue from one of these replies, run `kestrel --session ID`.")
