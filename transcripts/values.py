"""The values that events carry. Their field names and defaults are part of the stored format."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import field
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import Field, TypeAdapter

from ..frozen import Frozen, replace
from .requests import Json, Message

Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=0, le=10**15)]
# The number that answers a question: dollars or days.
Figure = Annotated[Decimal, Field(ge=-(10**12), le=10**12)]
# Why a turn ended. It is `cancelled` by the user, `interrupted` when its process dies, and `cut_off` when a response
# reaches the output token limit. `limit` is one of the limits on the whole turn. An imported turn with no reply is
# `continued` if the customer wrote again, and `finished` if the conversation ended there, as it does on a goodbye.
Stop = Literal["answered", "cancelled", "interrupted", "cut_off", "limit", "error", "continued", "finished"]
NO_REPLY_EXPECTED: tuple[Stop, ...] = ("continued", "finished")
# How a call ended. It is `abandoned` when its turn ends first.
Finish = Literal["complete", "cut_off", "abandoned", "error"]
# What went wrong, in a form that code can test. `calls`, `tokens` and `time` are the limits on a turn, and `ping_pong`
# is agents handing off to each other in a loop. Most of the rest are failures of the model or its server.
Cause = Literal[
    "unreachable", "timeout", "stalled", "broken", "garbled", "key", "not_found", "loading", "busy", "too_long",
    "no_tools", "refused", "server", "local", "empty", "bug", "calls", "tokens", "time", "ping_pong", "cut_off",
    "network", "unsupported",
]  # fmt: skip
# The defects in a response that Kestrel corrects. `display.text.REPAIRS` describes each one.
RepairKind = Literal[
    "call_in_text", "thinking_in_text", "control_token", "tool_name", "arguments", "call_id", "no_finish_reason",
    "overrun",
]  # fmt: skip
Mark = Literal["right", "wrong"]
# What a verdict rests on: the reply's answer line, wording that leaves no doubt, a model's reading, or a person's word.
Source = Literal["line", "pattern", "reader", "person"]
# How a team is drawn.
Shape = Literal["tree", "peers", "tasks", "flow", "table"]
T = TypeVar("T")


def adapter(value_type: type[T]) -> TypeAdapter[T]:
    """Return the pydantic adapter that reads and writes a type as JSON.

    An adapter is slow to build, so each is built on first use and then cached.
    """
    return cached_adapter(value_type)


cached_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)


class Problem(Frozen):
    """Why a call failed or a turn stopped early.

    `cause` is for programs. `text` is for people, and says what happened and what to do about it.
    """

    cause: Cause
    text: str


class Repair(Frozen):
    """A defect that Kestrel corrected in a model's response. `original` is what the server had sent."""

    kind: RepairKind
    original: str = ""


class Usage(Frozen):
    """The tokens used by one or more calls, and their cost in US dollars.

    `cached_tokens` (read from a cache) and `cache_write_tokens` are included in `input_tokens`, and `reasoning_tokens`
    in `output_tokens`. `estimated` says that some counts are Kestrel's and not the server's. None means unknown, which
    is not the same as zero. With `unreported`, some calls' tokens are not known even roughly, as with a bot that gives
    no counts.
    """

    input_tokens: Count = 0
    output_tokens: Count = 0
    estimated: bool = False
    cached_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    dollars: Amount | None = None
    cache_write_tokens: Count | None = None
    unreported: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.sum((self, other))

    @staticmethod
    def sum(usages: Collection["Usage"]) -> "Usage":
        """Add up the counts that are known. If any cost is unknown, so is the total cost."""
        # A usage with no tokens says nothing about the price or the optional counts.
        parts = [usage for usage in usages if usage.total]
        costs = [usage.dollars for usage in parts if usage.dollars is not None]
        unreported = any(usage.unreported for usage in usages)
        all_priced = bool(parts) and len(costs) == len(parts) and not unreported
        return Usage(
            input_tokens=sum(usage.input_tokens for usage in parts),
            output_tokens=sum(usage.output_tokens for usage in parts),
            estimated=any(usage.estimated for usage in usages),
            cached_tokens=sum_known([usage.cached_tokens for usage in parts]),
            reasoning_tokens=sum_known([usage.reasoning_tokens for usage in parts]),
            dollars=round(sum(costs), 9) if all_priced else None,
            cache_write_tokens=sum_known([usage.cache_write_tokens for usage in parts]),
            unreported=unreported,
        )

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def priced_at(self, price: "Price | None") -> "Usage":
        """Return this usage with its cost at `price`, or unchanged if the price is unknown."""
        return replace(self, dollars=price.cost_of(self)) if price and not self.unreported else self


UNREPORTED = Usage(unreported=True)


def sum_known(counts: list[int | None]) -> int | None:
    """Return the sum of the counts that are known, or None if none is."""
    total = None
    for count in counts:
        if count is not None:
            total = count if total is None else total + count
    return total


class Price(Frozen):
    """A model's rates, in US dollars per million tokens.

    `cached` is the rate for input read from a cache. With no `cache_write` rate, writing to a cache costs the same as
    other input.
    """

    input: Amount
    output: Amount
    cached: Amount
    cache_write: Amount | None = None

    def cost_of(self, usage: Usage) -> float:
        """Return the cost of `usage` in US dollars."""
        read_tokens = min(usage.cached_tokens or 0, usage.input_tokens)
        written_tokens = min(usage.cache_write_tokens or 0, usage.input_tokens - read_tokens)
        uncached_tokens = usage.input_tokens - read_tokens - written_tokens
        write_rate = self.input if self.cache_write is None else self.cache_write
        microdollars = (
            uncached_tokens * self.input
            + read_tokens * self.cached
            + written_tokens * write_rate
            + usage.output_tokens * self.output
        )
        return round(microdollars / 10**6, 9)


FREE = Price(0, 0, 0)


class TeamMember(Frozen):
    """An agent's place in its team.

    `lead` is the agent that it works under, `policies` are those in its system prompt, and `task` is its task in an
    architecture that has a list of them. A `coded` member is a step written in code, which calls no model.
    """

    name: str
    lead: str | None = None
    policies: tuple[str, ...] = ()
    task: str = ""
    coded: bool = False


class Document(Frozen):
    """One of the store's policies. `tools` names the store tools that come with it."""

    name: str
    description: str
    text: str
    tools: tuple[str, ...] = ()


class Account(Frozen):
    """A signed-in customer.

    `customer` is their id. A store may also give their `name`, their membership `tier`, their shipping `zone` and
    their `postcode`, and `orders`, which maps the id of each of their orders to the item ordered.
    """

    customer: str
    tier: Literal["", "none", "bronze", "silver", "gold"] = ""
    zone: int = 0
    postcode: str = ""
    orders: Mapping[str, str] = field(default_factory=dict)
    name: str = ""


class Refund(Frozen):
    """A refund for the order with the id `order`.

    `amount` is what the agent requested. `calculated` is the calculator's figure for the facts that the agent gave.
    """

    order: str
    amount: Figure
    calculated: Figure
    status: Literal["pending", "approved", "declined"] = "pending"


class RecordChange(Frozen):
    """What one call of a store's `tool`, with some `arguments`, changed in the store's records.

    `patch` is the change as a JSON Patch (RFC 6902), and `order` is the id of the order that it was about, if any.
    """

    tool: str
    arguments: Json
    patch: tuple[Json, ...]
    order: str | None = None


class Approval(Frozen):
    """A call of a store's `tool`, with some `arguments`, that runs only if a person approves it.

    `number` counts a session's approvals from 1. A call that was approved has `failed` unless it returned. `result` is
    what it returned, or its error.
    """

    number: int
    tool: str
    arguments: Json
    status: Literal["pending", "approved", "declined", "failed"] = "pending"
    result: str = ""


# How a simulated customer feels, from worst to best.
Mood = Literal["furious", "annoyed", "calm", "pleased", "delighted"]
MOODS: tuple[Mood, ...] = get_args(Mood)


class Habit(Frozen):
    """A habit of good support, such as "greeted", and whether the agent `kept` it.

    `line` is the agent's own words that show it. `note` says what was missing, or what the agent did without words.
    """

    name: str
    kept: bool
    line: str = ""
    note: str = ""


class Check(Frozen):
    """One thing that a scenario expects, and whether it `holds`, which is None if that could not be told.

    `text` says what was found.
    """

    name: str
    holds: bool | None
    text: str


# How a scenario ended. It is `unclear` if the agent's answer could not be read. `error` is a failure of the server,
# and `simulator_fault` one of the simulated customer.
Outcome = Literal["right", "wrong", "unclear", "error", "simulator_fault"]


class Scorecard(Frozen):
    """The result of a role-play scenario.

    - `scenario`, `persona`: the ids of the scenario and of the simulated customer's persona.
    - `player`: the architecture that served the customer, or `trainee` for a person.
    - `expected`, `got`: the right ending and the actual one, in words.
    - `facts`: for each fact that mattered, whether the customer was asked for it.
    - `policies`: for each policy that was needed, whether it was opened.
    - `turns`, `seconds`: how long the conversation took.
    - `debrief`: lines that explain the outcome.
    - `passages`: the text of the relevant policy sections, by id.
    - `unchecked`: what could not be checked, such as whether a fact was asked for. Such a fact is not in `facts`.
    - `quotations`: the agent's words behind a mark, by the fact's label or, for its answer, under `answer`.
    - `verdict_by`: what the outcome rests on, unless that is only what the agent did.
    - `trainee`: the name of the person who played, if they gave one.
    - `habits`: how the agent did on each habit that the scenario called for.
    - `mood`: how the customer felt at the end.
    - `advice`: the one thing to do differently.
    - `model_answer`: what a good agent might have said.
    - `checks`: for a task, each thing that the scenario expects.
    """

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
    unchecked: tuple[str, ...] = ()
    quotations: Mapping[str, str] = field(default_factory=dict)
    verdict_by: Source | None = None
    trainee: str = ""
    habits: tuple[Habit, ...] = ()
    mood: Mood | None = None
    advice: str = ""
    model_answer: str = ""
    checks: tuple[Check, ...] = ()


class StatedFact(Frozen):
    """One of the calculator's facts, as the dialogue gives it.

    `value` is None if it is in doubt. `quotation` holds the customer's words, if the reader took it from them.
    """

    name: str
    value: bool | int | float | str | None = None
    quotation: str = ""


class Recipe(Frozen):
    """Instructions for rebuilding a request, which avoid storing again what earlier events hold.

    - `brief`: the `seq` of the Briefed event that has the system prompt and the tools.
    - `base`, `kept`: the request starts with the first `kept` messages of the earlier call `base`.
    - `added`: the messages that follow those.
    - `max_tokens`: the limit on output tokens.
    - `quoting`: for each added message that is stored without its text, its index in `added` and the `seq` of the event
      that has the text.
    """

    brief: int
    base: int | None
    kept: Count
    added: tuple[Message, ...]
    max_tokens: Count
    quoting: Mapping[int, int] = field(default_factory=dict)


class Step(Frozen):
    """One step of the calculator's working. `section` is the id of the policy section that it applies."""

    section: str
    text: str


class WrongFigure(Frozen):
    """The figure that results from leaving out a rule.

    `without` names the rule in words, and `sections` are the ids of the policy sections that state it.
    """

    without: str
    figure: Figure
    sections: tuple[str, ...] = ()
