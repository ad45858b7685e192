"""The `ask` command."""

from typing import Annotated

import typer

from ...agents.engine.trimming import trimming
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.formats.turn_json import turn_json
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
from .turns import converse, exit_if_failed, read_question, run, settle_refunds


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
    workspace = Workspace(model=model, base_url=base_url, tools=tools, max_tokens=max_tokens, folder=store)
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
        cost = text.describe_cost(turn)
        aside(f"\n{turn.architecture} · {text.model_label(state)} · {cost} · session {chat.session.id}")
    if turn.problem and turn.problem.cause == "too_long" and trimming(chat.session):
        aside("kestrel: To go on without the oldest turns, send it again with --trim.")
    exit_if_failed([turn])
