"""The `ask` command."""

from typing import Annotated

import typer

from ...agents.api.chat import Chat
from ...agents.engine.trimming import trim_event
from ...transcripts.display import text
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
    Tools,
)
from .output import WrongCallError, aside, say, say_json
from .report import assessment
from .turns import exit_if_failed, read_message, run, settle_refunds


def ask(
    message: Text = None,
    case: CaseId = None,
    session: SessionOption = None,
    arch: Arch = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    tools: Tools = None,
    max_tokens: MaxTokens = None,
    store: StoreFolder = None,
    customer: CustomerName = None,
    trim: Annotated[bool, typer.Option("--trim", help="First leave out the older half of the turns.")] = False,
    approve: Approve = False,
    as_json: AsJson = False,
) -> None:
    """Run one turn without the screen."""
    if message is None and case is None:
        raise WrongCallError("Give a message, or --case ID.")
    chat = Chat(
        arch,
        session=session,
        customer=customer,
        model=model,
        base_url=base_url,
        tools=tools,
        max_tokens=max_tokens,
        store=store,
    )
    conversation = chat.conversation
    message = read_message(message)
    if trim and conversation.session.saved:
        chat.question(message, case)  # A wrong call must fail before anything is left out.
        conversation.trim()
    run(chat.workspace, chat.ask(message, case=case), conversation)
    settle_refunds(conversation, approved=True if approve else None)

    state = conversation.state
    turn = state.latest
    if as_json:
        say_json(chat.last_turn.as_json())
    else:
        say("\n\n".join(filter(None, [turn.reply, "\n".join(assessment(state))])))
        aside(
            f"\n{turn.architecture} · {text.model_label(state)} · {text.describe_cost(turn)} · session {chat.session}"
        )
    if turn.problem and turn.problem.cause == "too_long" and trim_event(conversation.session):
        aside("kestrel: To go on without the oldest turns, send it again with --trim.")
    exit_if_failed([turn])
