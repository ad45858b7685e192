"""Have an agent choose among names: the teams to ask, the next speaker, or whether to accept a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated

from pydantic import BaseModel

from ...transcripts.events import Decided, Repaired, ToolReturned
from ...transcripts.requests import ToolSpec
from ...transcripts.state import unique
from ...transcripts.turns import Call
from .. import prompts
from ..agent import Agent, Words
from ..signatures import json_schema
from ..tools import one_of
from . import loop
from .context import TurnContext
from .structured import Constraint, Schema, ask_for


@dataclass(frozen=True)
class Choice:
    names: tuple[str, ...]
    reason: str = ""


async def ask_to_choose(
    turn: TurnContext, agent: Agent, among: tuple[str, ...], notes: Sequence[Words], default: Choice, multiple: bool
) -> Choice:
    """Ask the agent to choose among some names. After two invalid responses, return `default`."""
    schema = any_names(among) if multiple else one_name(among)
    is_native = turn.caller.models[agent.name].dialect.tools == "native"
    if agent.choices and is_native:
        schema = replace(schema, spec=(any_names if multiple else one_name)(agent.choices).spec)
    history = loop.history_of(turn, replace(agent, tools=()), notes, ())
    if is_native:
        history = replace(history, native_tools=frozenset([schema.spec.name]))
    calls: list[Call] = []

    async def send(constraint: Constraint) -> Call:
        call = await turn.caller.call(history, False, turn.task, constraint)
        turn.caller.record(call, *(ToolReturned(use.id, "recorded") for use in call.tool_calls))
        calls.append(call)
        return call

    answer = await ask_for(schema, send)
    if answer is None:
        turn.caller.record(calls[-1], Decided(default.names, by_default=True))
        return default
    turn.caller.record(calls[-1], *map(Repaired, answer.repairs), Decided(answer.value.names))
    return answer.value


@lru_cache(maxsize=64)
def any_names(among: tuple[str, ...]) -> Schema[Choice]:
    class Names(BaseModel):
        names: list[Annotated[str, one_of(among)]]

    return Schema(
        ToolSpec("choose", "Record your choice. The list may be empty.", json_schema(Names)),
        read=lambda text: Choice(unique(Names.model_validate_json(text).names)),
        question=prompts.CHOOSE_ANY.format(", ".join(among)),
        merge=lambda choices: Choice(unique(*(choice.names for choice in choices))),
    )


@lru_cache(maxsize=64)
def one_name(among: tuple[str, ...]) -> Schema[Choice]:
    class Name(BaseModel):
        name: Annotated[str, one_of(among)]
        reason: str = ""

    def read(text: str) -> Choice:
        chosen = Name.model_validate_json(text)
        return Choice((chosen.name,), chosen.reason)

    spec = ToolSpec("choose", "Record your choice.", json_schema(Name))
    return Schema(spec, read, question=prompts.CHOOSE_ONE.format(", ".join(among)))
