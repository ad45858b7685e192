"""`ask`, and what the other commands that call a model share with it."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from typing import Annotated

import typer

from ...agents.architectures import Architecture
from ...agents.conversation import MESSAGE_LIMIT, Conversation, MessageError, checked
from ...agents.trimming import trimming
from ...agents.workspace import Workspace
from ...policies.cases import Case
from ...policies.generator import find_case
from ...transcripts import text
from ...transcripts.shapes import turn_json
from ...transcripts.turns import TurnRecord
from .options import (
    Approve,
    Arch,
    AsJson,
    BaseUrl,
    CaseId,
    CustomerName,
    MaxTokens,
    ModelName,
    SessionOption,
    StoreFolder,
    Text,
)
from .output import FAILED, WrongCallError, aside, say, say_json
from .progress import narrate
from .report import assessment


def ask(
    message: Text = None,
    case: CaseId = None,
    session: SessionOption = None,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    customer: CustomerName = None,
    trim: Annotated[bool, typer.Option("--trim", help="First leave out the older half of the turns.")] = False,
    approve: Approve = False,
    as_json: AsJson = False,
) -> None:
    """Run one turn without the screen."""
    workspace = Workspace(model=model, base_url=base_url, max_tokens=max_tokens, folder=store)
    chat = converse(workspace, session, arch, customer)
    question = read_question(message, case, chat)
    if question is None:
        raise WrongCallError("Give a message, or --case ID.")
    if trim and chat.session.saved:
        chat.trim()
    run(workspace, chat.ask(question), chat)
    settle_refunds(chat, approved=True if approve else None)
    state, turn = chat.state, chat.state.latest
    if as_json:
        say_json(turn_json(chat.session.id, state))
    else:
        say("\n\n".join(filter(None, [turn.reply, "\n".join(assessment(state))])))
        aside(f"\n{turn.architecture} · {text.model_label(state)} · {text.cost(turn)} · session {chat.session.id}")
    if turn.problem and turn.problem.cause == "too_long" and trimming(chat.session):
        aside("kestrel: To go on without the oldest turns, send it again with --trim.")
    exit_if_failed([turn])


def converse(workspace: Workspace, session: str | None, arch: str | None, customer: str | None) -> Conversation:
    architecture = None if arch is None else Architecture.parse(arch)
    chat = workspace.start(architecture) if session is None else workspace.resume(session, architecture)
    chat.sign_in(customer)
    return chat


def settle_refunds(chat: Conversation, approved: bool | None) -> None:
    """With nobody to decide, a request stays pending."""
    for refund in chat.session.state.pending:
        amounts = f"${refund.amount:,.2f} for {refund.order} (the calculator gives ${refund.calculated:,.2f})"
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
        return None if message is None else checked(standard_input() if message == "-" else message)
    if message is not None:
        raise WrongCallError("Give either a message or --case, not both.")
    if chat.state.account:
        raise WrongCallError("A case is asked as a guest, because an account's tier could change its answer.")
    own = next((one for one in chat.store.cases if one.id == case.strip().lower()), None)
    if found := own or (find_case(case) if chat.store.built_in else None):
        return found
    raise WrongCallError(f"There is no case '{case}'. `kestrel cases` lists them.")


def standard_input() -> str:
    try:
        with open(0, encoding="utf-8-sig", closefd=False) as stdin:
            return stdin.read(MESSAGE_LIMIT + 2).removesuffix("\n")
    except UnicodeDecodeError:
        raise MessageError("Standard input is not UTF-8 text. Save it as UTF-8 and try again.") from None
