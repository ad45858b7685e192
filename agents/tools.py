"""A tool is a typed function. What it returns goes to the model, or loads a skill, or hands the conversation over."""

import inspect
import json
from collections.abc import Callable, Iterable
from typing import Any, Literal

from pydantic import BaseModel, GetPydanticSchema, ValidationError
from pydantic_core import to_jsonable_python

from ..frozen import Frozen
from ..policies.tool_thread import ToolError as ToolError
from ..transcripts.events import Event
from ..transcripts.requests import ToolSpec
from .signatures import arguments_model, takes_turn, tool_spec


class Handoff(Frozen):
    """Pass the conversation to another agent, with any `carried` policies.

    With `returns`, that agent works and then hands back, and only its last message stays in the conversation.
    """

    to: str
    carried: tuple[str, ...] = ()
    returns: bool = False


class Forward(Frozen):
    """Send what another agent wrote, in the model call `call`, to the customer in place of this agent's own reply."""

    agent: str
    text: str
    call: int


class Skill(Frozen):
    """Load a policy into the conversation."""

    name: str


class Result(Frozen):
    """The text that goes back to the model, and any events that are saved with it."""

    text: str
    events: tuple[Event, ...] = ()


Outcome = Result | Handoff | Forward | Skill


class Tool(Frozen):
    """A function that a model can call. Make one with `tool`.

    A tool that is `locked` fails with that message. If it is not known whether a tool changes anything, its
    `read_only_form` is the same tool, but refuses a call that would.
    """

    spec: ToolSpec
    function: Callable[..., object]
    arguments: type[BaseModel]
    takes_turn: bool = False
    read_only: bool = False
    parallel: bool = False
    locked: str = ""
    read_only_form: "Tool | None" = None

    @property
    def name(self) -> str:
        return self.spec.name

    async def run(self, turn: object, arguments: str) -> Outcome:
        """Check the JSON that the model wrote, and call the function with it."""
        if self.locked:
            raise ToolError(self.locked)
        values = self.parse(arguments)
        returned = self.function(turn, **values) if self.takes_turn else self.function(**values)
        returned = await resolve(returned)
        return returned if isinstance(returned, Outcome) else Result(as_text(returned))

    def parse(self, arguments: str) -> dict[str, Any]:
        """Return the function's arguments from their JSON, or raise ToolError."""
        try:
            return dict(self.arguments.model_validate_json(arguments.strip() or "{}"))
        except ValidationError as error:
            raise ToolError(f"Bad arguments. {describe_errors(error)}.") from None


def tool(
    function: Callable[..., object],
    name: str | None = None,
    description: str | None = None,
    *,
    read_only: bool = False,
    parallel: bool = False,
) -> Tool:
    """Make a tool of a function, plain or async. Its name and its docstring are the defaults for the tool's.

    A first parameter named `turn` is given the turn. The model supplies the other parameters.
    Tools run one at a time, in the order called, unless they are `read_only` or `parallel`.
    """
    needs_turn = takes_turn(function)
    turn_parameter = list(inspect.signature(function).parameters)[:1] if needs_turn else []
    arguments = arguments_model(function, hidden=turn_parameter)
    spec = tool_spec(function, arguments, name, description)
    return Tool(spec, function, arguments, needs_turn, read_only, parallel)


def transfer(to: str, description: str, returns: bool = False) -> Tool:
    """Make a tool with no arguments that hands the conversation to one agent."""
    short_name = to.rpartition("/")[2]
    return tool(lambda: Handoff(to, returns=returns), f"transfer_to_{short_name}", description)


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    """Limit a parameter to names that are known only once a store is loaded: `Annotated[str, one_of(names)]`."""
    literal: Any = Literal
    enum = literal[tuple(names)]
    return GetPydanticSchema(
        lambda _, handler: handler(enum),
        lambda *_: {"type": "string", "enum": list(enum.__args__)},
    )


async def resolve(returned: object) -> object:
    """Return a function's result, awaiting it if the function was async."""
    return await returned if inspect.isawaitable(returned) else returned


def as_text(value: object) -> str:
    """Write a tool's result for the model: text as it is, nothing as "done", and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or "done"
    return json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False)


def describe_errors(error: ValidationError) -> str:
    """List each invalid argument and what is wrong with it."""
    return "; ".join(
        f"{'.'.join(map(str, detail['loc'])) or 'arguments'}: {detail['msg']}" for detail in error.errors()
    )
