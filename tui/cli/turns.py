"""What the commands that call a model share: reading the message, running the turns, and reporting how they ended."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress

import typer

from ...agents.architectures import parse_architecture
from ...agents.engine.conversation import MESSAGE_LIMIT, Conversation, MessageError
from ...agents.engine.settings import ChatSettings
from ...agents.workspace import Workspace
from ...policies.loading.files import decode
from ...transcripts.display import text
from ...transcripts.display.records import describe_approval, describe_call, warn_of_repeat
from ...transcripts.storage.relatives import relatives_that_approved
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Approval, Refund
from .output import EXIT_FAILURE, print_error, print_note
from .waits import show_progress

STDIN_DESCRIPTOR = 0
# A character has up to four bytes, and the message may have a byte order mark and a final newline.
MAX_STDIN_BYTES = 4 * (MESSAGE_LIMIT + 3)


def open_conversation(
    workspace: Workspace, session: str | None, arch: str | None, customer: str | None
) -> Conversation:
    """Start or resume a conversation, as --session, --arch and --customer ask."""
    architecture = None if arch is None else parse_architecture(arch)
    return workspace.start_or_resume(session, architecture, ChatSettings(customer))


def read_message(argument: str | None) -> str | None:
    """Return the message on the command line or, if that is `-`, the one on standard input."""
    if argument != "-":
        return argument
    with open(STDIN_DESCRIPTOR, "rb", closefd=False) as stdin:
        content = stdin.read(MAX_STDIN_BYTES + 1)
    if len(content) > MAX_STDIN_BYTES:
        raise MessageError(f"Standard input is over the limit of {MESSAGE_LIMIT:,} characters.")
    return decode(content, "Standard input").removesuffix("\n")


def run_with_progress(
    workspace: Workspace, work: Awaitable[object], *conversations: Conversation, opened: Iterable[Conversation] = ()
) -> None:
    """Run `work` until it ends or the user presses ctrl+c, and then disconnect from the models.

    Meanwhile, show on standard error what the models and the `conversations` are waiting for. `opened` is a
    collection that `work` keeps its own conversations in, if it opens any.
    """

    async def work_and_disconnect() -> None:
        progress_task = asyncio.create_task(show_progress(workspace, lambda: (*conversations, *opened)))
        try:
            await work
        finally:
            progress_task.cancel()
            await workspace.disconnect()

    with suppress(KeyboardInterrupt):  # The turn has been closed as cancelled, and is printed like any other.
        asyncio.run(work_and_disconnect())


def handle_waiting(workspace: Workspace, conversation: Conversation, approved: bool | None) -> None:
    """Approve or decline each refund and tool call that is waiting. If `approved` is None, only tell the user of it."""
    session = conversation.session
    how_to_approve = f"`kestrel approve {session.id}` approves it."
    for refund in session.state.pending_refunds:
        details = f"${refund.amount:,.2f} for {refund.order} (the calculator gives ${refund.calculated:,.2f})"
        warn_if_approved_elsewhere(session, refund)
        if approved is None:
            print_note(f"A refund of {details} is waiting: {how_to_approve}")
        else:
            conversation.decide_refund(refund, approved)
            decision = "Approved" if approved else "Declined"
            print_note(f"{decision} a refund of {details}.")

    if approved is None:
        for approval in session.state.pending_approvals:
            warn_if_approved_elsewhere(session, approval)
            print_note(f"The call {describe_call(approval.tool, approval.arguments)} is waiting: {how_to_approve}")
    elif session.state.pending_approvals:
        run_with_progress(workspace, decide_calls(conversation, approved))


async def decide_calls(conversation: Conversation, approved: bool) -> None:
    for approval in conversation.session.state.pending_approvals:
        warn_if_approved_elsewhere(conversation.session, approval)
        print_note(describe_approval(await conversation.decide_call(approval, approved)))


def warn_if_approved_elsewhere(session: Session, request: Refund | Approval) -> None:
    warning = warn_of_repeat(request, relatives_that_approved(session, request))
    if warning:
        print_error(warning)


def exit_if_failed(turns: Iterable[TurnRecord]) -> None:
    """If any turn gave no answer, print each distinct reason and exit with 1."""
    reasons = dict.fromkeys(text.why_stopped(turn) for turn in turns if turn.stop != "answered")
    for reason in reasons:
        print_error(reason)
    if reasons:
        raise typer.Exit(EXIT_FAILURE)
