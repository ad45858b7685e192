"""Have an agent choose among names: the teams to ask, the next speaker, or whether to accept a result."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, TypeVar

from pydantic import BaseModel

from ...frozen import Frozen, replace
from ...transcripts.events import Decided, Repaired, ToolReturned
from ...transcripts.requests import ToolSpec
from ...transcripts.state import unique
from ...transcripts.turns import Call
from .. import prompts
from ..agent import Agent, Words
from ..request_limits import name_among
from ..signatures import json_schema
from .context import TurnContext
from .loop import history_of
from .structured import Constraint, Schema, ask_for

T = TypeVar("T")


class Choice(Frozen):
    """The names that an agent chose, and its reason if it gave one."""

    names: tuple[str, ...]
    reason: str = ""


async def ask_to_choose(
    turn: TurnContext, agent: Agent, options: tuple[str, ...], notes: Sequence[Words], default: Choice, multiple: bool
) -> Choice:
    """Ask the agent to choose among `options`. After two invalid responses, return `default`."""
    schema_for = multiple_choice_schema if multiple else single_choice_schema
    schema = schema_for(options, turn.store.teams)
    if agent.choices and turn.caller.models[agent.name].dialect.tools == "native":
        # The tool lists all of the agent's choices, so that it is cacheable. Only `options` are accepted.
        schema = replace(schema, spec=schema_for(agent.choices, turn.store.teams).spec)
    choice, call = await ask_agent(turn, agent, schema, notes)
    if choice is None:
        turn.caller.record(call, Decided(default.names, by_default=True))
        return default
    turn.caller.record(call, Decided(choice.names))
    return choice


async def ask_agent(
    turn: TurnContext, agent: Agent, schema: Schema[T], notes: Sequence[Words]
) -> tuple[T | None, Call]:
    """Ask an agent for a value. Return it, or None after two invalid responses, with the last call that was made."""
    history = history_of(turn, replace(agent, tools=()), notes, ())
    if turn.caller.models[agent.name].dialect.tools == "native":
        history = replace(history, native_tools=frozenset([schema.spec.name]))
    calls: list[Call] = []

    async def send(constraint: Constraint) -> Call:
        call = await turn.caller.call(history, to_customer=False, task=turn.task, constraint=constraint)
        turn.caller.record(call, *(ToolReturned(tool_call.id, "recorded") for tool_call in call.tool_calls))
        calls.append(call)
        return call

    answer = await ask_for(schema, send)
    if answer is None:
        return None, calls[-1]
    turn.caller.record(calls[-1], *map(Repaired, answer.repairs))
    return answer.value, calls[-1]


@lru_cache(maxsize=64)
def multiple_choice_schema(options: tuple[str, ...], policies: tuple[str, ...]) -> Schema[Choice]:
    """Return the schema for choosing any number of the options."""

    class Names(BaseModel):  # A docstring here would be sent to the model.
        names: list[Annotated[str, name_among(options, policies)]]

    def read(text: str) -> Choice:
        return Choice(unique(Names.model_validate_json(text).names))

    def merge(choices: Sequence[Choice]) -> Choice:
        return Choice(unique(*(choice.names for choice in choices)))

    spec = ToolSpec("choose", "Record your choice. The list may be empty.", json_schema(Names))
    return Schema(spec, read, question=prompts.CHOOSE_ANY.format(", ".join(options)), merge=merge)


@lru_cache(maxsize=64)
def single_choice_schema(options: tuple[str, ...], policies: tuple[str, ...]) -> Schema[Choice]:
    """Return the schema for choosing one of the options, with an optional reason."""

    class Name(BaseModel):  # A docstring here would be sent to the model.
        name: Annotated[str, name_among(options, policies)]
        reason: str = ""

    def read(text: str) -> Choice:
        chosen = Name.model_validate_json(text)
        return Choice((chosen.name,), chosen.reason)

    spec = ToolSpec("choose", "Record your choice.", json_schema(Name))
    return Schema(spec, read, question=prompts.CHOOSE_ONE.format(", ".join(options)))
