"""What the commands that call a model share: reading the message, running the work, and reporting how it ended."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress

import typer

from ...agents.architectures import parse_architecture
from ...agents.engine.conversation import MESSAGE_LIMIT, Conversation, MessageError
from ...agents.engine.settings import ChatSettings
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.turns import TurnRecord
from .output import FAILED, aside
from .progress import narrate


def open_conversation(
    workspace: Workspace, session: str | None, arch: str | None, customer: str | None
) -> Conversation:
    """Start or resume a conversation, as --session, --arch and --customer ask."""
    architecture = None if arch is None else parse_architecture(arch)
    return workspace.start_or_resume(session, architecture, ChatSettings(customer))


def settle_refunds(chat: Conversation, approved: bool | None) -> None:
    """Approve or decline each refund that is waiting or, if `approved` is None, say that it is waiting."""
    for refund in chat.session.state.pending_refunds:
        amounts = f"${refund.amount:,.2f} for {refund.order} (the calculator gives ${refund.calculated:,.2f})"
        if chat.session.refunded_elsewhere(refund.order):
            aside(text.REFUNDED_ELSEWHERE)
        if approved is None:
            aside(f"A refund of {amounts} is waiting: `kestrel approve {chat.session.id}` approves it.")
        else:
            chat.decide_refund(refund, approved)
            aside(f"{'Approved' if approved else 'Declined'} a refund of {amounts}.")


def run(workspace: Workspace, work: Awaitable[object], *chats: Conversation) -> None:
    """Run some work to its end or to ctrl+c, saying meanwhile what the `chats` are waiting for."""

    async def work_and_disconnect() -> None:
        narration = asyncio.create_task(narrate(workspace, chats))
        try:
            await work
        finally:
            narration.cancel()
            await workspace.disconnect()

    with suppress(KeyboardInterrupt):  # The turn has been closed as cancelled, and is printed like any other.
        asyncio.run(work_and_disconnect())


def exit_if_failed(turns: Iterable[TurnRecord]) -> None:
    """If any turn gave no answer, say why and exit with 1."""
    reasons = dict.fromkeys(text.why_stopped(turn) for turn in turns if turn.stop != "answered")
    for reason in reasons:
        aside(f"kestrel: {reason}")
    if reasons:
        raise typer.Exit(FAILED)


def read_message(argument: str | None) -> str | None:
    """Return the message on the command line or, if that is `-`, the one on standard input."""
    if argument != "-":
        return argument
    try:
        with open(0, encoding="utf-8-sig", closefd=False) as stdin:
            return stdin.read(MESSAGE_LIMIT + 2).removesuffix("\n")
    except UnicodeDecodeError:
        raise MessageError("Standard input is not UTF-8 text. Save it as UTF-8 and try again.") from None
