"""A tool is a typed function. What it returns can load a skill or hand the conversation over."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, GetPydanticSchema, ValidationError, create_model

from ..transcripts.events import Event
from ..transcripts.requests import Json, ToolSpec

if TYPE_CHECKING:
    from .agent import Words
    from .engine.turn import Turn


@dataclass(frozen=True)
class Handoff:
    """With `returns`, the other agent works and hands back, and only its last message stays."""

    to: str
    carried: tuple[str, ...] = ()
    returns: bool = False


@dataclass(frozen=True)
class Forward:
    """A colleague's words, which take the place of the agent's own reply."""

    words: "Words"


@dataclass(frozen=True)
class Skill:
    name: str


@dataclass(frozen=True)
class Refusal:
    """A call that went wrong in a way that the model can mend."""

    reason: str


@dataclass(frozen=True)
class Effect:
    """A result, and the events that are committed with it."""

    text: str
    events: tuple[Event, ...] = ()


Outcome = str | Effect | Handoff | Forward | Skill | Refusal
Function = Callable[..., Awaitable[Outcome]]


@dataclass(frozen=True)
class Tool:
    """A `read_only` tool changes nothing at the store. One that is `locked` refuses every call, with that reason."""

    spec: ToolSpec
    function: Function
    arguments: type[BaseModel]
    read_only: bool = False
    locked: str = ""

    async def run(self, turn: "Turn", arguments: str) -> Outcome:
        if self.locked:
            return Refusal(self.locked)
        try:
            valid = self.arguments.model_validate_json(arguments.strip() or "{}")
        except ValidationError as error:
            return Refusal(f"Bad arguments. {describe_faults(error)}.")
        return await self.function(turn, **dict(valid))


def describe_faults(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'arguments'}: {fault['msg']}" for fault in error.errors())


def tool(function: Function, name: str | None = None, description: str | None = None) -> Tool:
    """Make a tool of an async function whose first parameter is the turn. The model supplies the others."""
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    arguments = create_model("Arguments", **fields)
    description = description or " ".join((function.__doc__ or "").split())
    return Tool(ToolSpec(name or function.__name__, description, json_schema(arguments)), function, arguments)


def json_schema(model: type[BaseModel]) -> Json:
    schema = model.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)  # Titles cost tokens and tell the model nothing.
    return schema


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    """For `Annotated[str, one_of(names)]`: an enum whose members are known only once a store is loaded."""
    members: Any = Literal
    enum = members[tuple(names)]
    return GetPydanticSchema(
        lambda _, handler: handler(enum),
        lambda *_: {"type": "string", "enum": list(enum.__args__)},
    )


def transfer(to: str, description: str, returns: bool = False) -> Tool:
    """A tool with no arguments that hands the conversation to one agent."""

    async def hand_over(turn: "Turn") -> Handoff:
        return Handoff(to, returns=returns)

    return tool(hand_over, f"transfer_to_{to.rpartition('/')[2]}", description)
