"""The values that events carry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, TypeAdapter

from .requests import Message

Count = Annotated[int, Field(ge=0, le=10**12)]
Figure = Annotated[Decimal, Field(ge=-(10**12), le=10**12)]
Stop = Literal["answered", "cancelled", "interrupted", "cut_off", "limit", "error"]
Finish = Literal["complete", "cut_off", "abandoned", "error"]
Cause = Literal[
    "unreachable", "timeout", "stalled", "broken", "garbled", "key", "not_found", "loading", "busy", "too_long",
    "no_tools", "refused", "server", "local", "empty", "bug", "calls", "tokens", "time", "ping_pong", "cut_off",
    "network", "unsupported",
]  # fmt: skip
RepairKind = Literal[
    "call_in_text", "thinking_in_text", "control_token", "tool_name", "arguments", "call_id", "no_finish_reason",
    "overrun",
]  # fmt: skip
Shape = Literal["tree", "peers", "tasks", "flow", "table"]
T = TypeVar("T")
Amount = Annotated[float, Field(ge=0, le=10**15)]


def adapter(kind: type[T]) -> TypeAdapter[T]:
    """What reads and writes a type as JSON. Making one is slow, so none is made before it is needed."""
    return cached_adapter(kind)


cached_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Problem:
    """Why a turn stopped short: a cause for programs, and a sentence with the cure for people."""

    cause: Cause
    text: str


@dataclass(frozen=True)
class Repair:
    """Something that Kestrel put right in a model's response. `original` is what had arrived."""

    kind: RepairKind
    original: str = ""


@dataclass(frozen=True)
class Usage:
    """Tokens read from or written to a cache are part of the input, and reasoning is part of the output.

    None is unknown, which is not zero.
    """

    input_tokens: Count = 0
    output_tokens: Count = 0
    estimated: bool = False
    cached_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    dollars: Amount | None = None
    cache_write_tokens: Count | None = None

    def __add__(self, other: "Usage") -> "Usage":
        """One call of unknown price makes the whole cost unknown. Counts add up as far as they are known."""
        both = [one for one in (self, other) if one.total]
        cached = [one.cached_tokens for one in both if one.cached_tokens is not None]
        reasoning = [one.reasoning_tokens for one in both if one.reasoning_tokens is not None]
        written = [one.cache_write_tokens for one in both if one.cache_write_tokens is not None]
        dollars = [one.dollars for one in both if one.dollars is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
            sum(cached) if cached else None,
            sum(reasoning) if reasoning else None,
            round(sum(dollars), 9) if dollars and len(dollars) == len(both) else None,
            sum(written) if written else None,
        )

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def at(self, price: "Price | None") -> "Usage":
        return replace(self, dollars=price.of(self)) if price else self


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens. With no `cache_write` rate, writing to a cache costs the same as input."""

    input: Amount
    output: Amount
    cached: Amount
    cache_write: Amount | None = None

    def of(self, usage: Usage) -> float:
        cached = min(usage.cached_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_tokens or 0, usage.input_tokens - cached)
        spent = (
            (usage.input_tokens - cached - written) * self.input
            + cached * self.cached
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        )
        return round(spent / 10**6, 9)


FREE = Price(0, 0, 0)


@dataclass(frozen=True)
class TeamMember:
    """An agent's place in the team: whom it works under, the policies in its prompt, and its task in a list.

    A `coded` seat is a step in code, which calls no model.
    """

    name: str
    lead: str | None = None
    policies: tuple[str, ...] = ()
    task: str = ""
    coded: bool = False


@dataclass(frozen=True)
class Document:
    name: str
    description: str
    text: str
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Account:
    customer: str
    tier: Literal["none", "bronze", "silver", "gold"]
    zone: int
    postcode: str
    orders: Mapping[str, str]


@dataclass(frozen=True)
class Refund:
    """`calculated` is what the calculator makes of the facts that the agent gave."""

    order: str
    amount: Figure
    calculated: Figure
    status: Literal["pending", "approved", "declined"] = "pending"


Outcome = Literal["right", "wrong", "error", "simulator_fault"]


@dataclass(frozen=True)
class Scorecard:
    """`facts` says of each that mattered whether it was asked for, and `policies` whether it was opened."""

    scenario: str
    persona: str
    player: str
    outcome: Outcome
    expected: str
    got: str
    facts: Mapping[str, bool]
    policies: Mapping[str, bool]
    turns: Count
    seconds: Amount
    debrief: tuple[str, ...] = ()
    passages: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """A request, as a brief, the first `kept` messages of the call `base`, and the messages `added`.

    An added message whose place is in `quoting` has its text in the event with that sequence number.
    """

    brief: int
    base: int | None
    kept: Count
    added: tuple[Message, ...]
    max_tokens: Count
    quoting: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    section: str
    text: str


@dataclass(frozen=True)
class WrongFigure:
    """The figure that comes out `without` some rule."""

    without: str
    figure: Figure
    sections: tuple[str, ...] = ()
