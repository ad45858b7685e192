"""What the commands that call a model share: reading the question, running the turn, and how it ended."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress

import typer

from ...agents.architectures import Architecture
from ...agents.engine.conversation import MESSAGE_LIMIT, Conversation, MessageError, validate_message
from ...agents.workspace import Workspace
from ...policies.cases import Case
from ...transcripts.display import text
from ...transcripts.turns import TurnRecord
from .output import FAILED, WrongCallError, aside
from .progress import narrate


def converse(workspace: Workspace, session: str | None, arch: str | None, customer: str | None) -> Conversation:
    architecture = None if arch is None else Architecture.parse(arch)
    chat = workspace.start(architecture) if session is None else workspace.resume(session, architecture)
    chat.sign_in(customer)
    return chat


def settle_refunds(chat: Conversation, approved: bool | None) -> None:
    """With nobody to decide, a request stays pending."""
    for refund in chat.session.state.pending:
        amounts = f"${refund.amount:,.2f} for {refund.order} (the calculator gives ${refund.calculated:,.2f})"
        if chat.session.refunded_elsewhere(refund.order):
            aside(text.REFUNDED_ELSEWHERE)
        if approved is None:
            aside(f"A refund of {amounts} is waiting: `kestrel approve {chat.session.id}` approves it.")
        else:
            chat.decide(refund, approved)
            aside(f"{'Approved' if approved else 'Declined'} a refund of {amounts}.")


def run(workspace: Workspace, work: Awaitable[object], *chats: Conversation) -> None:
    async def and_hang_up() -> None:
        narration = asyncio.create_task(narrate(workspace, chats))
        try:
            await work
        finally:
            narration.cancel()
            await workspace.hang_up()

    with suppress(KeyboardInterrupt):  # The turn has been closed as cancelled, and is printed like any other.
        asyncio.run(and_hang_up())


def exit_if_failed(turns: Iterable[TurnRecord]) -> None:
    if reasons := dict.fromkeys(text.why_stopped(turn) for turn in turns if turn.stop != "answered"):
        for reason in reasons:
            aside(f"kestrel: {reason}")
        raise typer.Exit(FAILED)


def read_question(message: str | None, case: str | None, chat: Conversation) -> str | Case | None:
    if case is None:
        return None if message is None else validate_message(standard_input() if message == "-" else message)
    if message is not None:
        raise WrongCallError("Give either a message or --case, not both.")
    if chat.state.account:
        raise WrongCallError("A case is asked as a guest, because an account's tier could change its answer.")
    if found := chat.store.case(case):
        return found
    raise WrongCallError(f"There is no case '{case}'. `kestrel cases` lists them.")


def standard_input() -> str:
    try:
        with open(0, encoding="utf-8-sig", closefd=False) as stdin:
            return stdin.read(MESSAGE_LIMIT + 2).removesuffix("\n")
    except UnicodeDecodeError:
        raise MessageError("Standard input is not UTF-8 text. Save it as UTF-8 and try again.") from None
