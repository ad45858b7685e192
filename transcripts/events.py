"""Everything that can happen in a session. The log of these events is the only truth."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from .requests import Dialect, Json, Part, ToolCall, ToolSpec
from .values import (
    Account,
    Count,
    Document,
    Figure,
    Finish,
    Price,
    Problem,
    Recipe,
    Refund,
    Repair,
    Scorecard,
    Shape,
    Step,
    Stop,
    TeamMember,
    Usage,
    WrongFigure,
)


@dataclass(frozen=True, kw_only=True)
class Stamp:
    """Where an event stands. `parent` is the call it came from, named by the `seq` of its CallBegan."""

    seq: int = 0
    turn: int = 0
    at: Annotated[float, Field(ge=0, le=10**10)] = 0.0
    agent: str | None = None
    parent: int | None = None


@dataclass(frozen=True)
class StoreOpened(Stamp):
    name: str
    policies: tuple[Document, ...]
    type: Literal["store_opened"] = "store_opened"


@dataclass(frozen=True)
class Switched(Stamp):
    """An architecture takes over, starting at the first seat of its team."""

    architecture: str
    team: Annotated[tuple[TeamMember, ...], Field(min_length=1)]
    shape: Shape = "tree"
    type: Literal["switched"] = "switched"


@dataclass(frozen=True)
class ModelChosen(Stamp):
    """The name is only a label: no event says where a server is."""

    model: str
    rule_based: bool = False
    type: Literal["model_chosen"] = "model_chosen"


@dataclass(frozen=True)
class CustomerSaid(Stamp):
    text: str
    type: Literal["customer_said"] = "customer_said"


@dataclass(frozen=True)
class Briefed(Stamp):
    """A system prompt and a set of tools, recorded once for all the calls that use them."""

    system: tuple[Part, ...]
    tools: tuple[ToolSpec, ...]
    dialect: Dialect = field(default_factory=Dialect)
    type: Literal["briefed"] = "briefed"


@dataclass(frozen=True)
class CallBegan(Stamp):
    """`facing` says that the call's text is for the customer, and `draft` that a person must pass it first.

    `origin` tells servers apart without naming them. `task` is the part of the turn's work that it belongs to.
    Words that are `unsaid` are kept out of its reply. A `structured` call asks for a value, and its text is no reply.
    """

    model: str
    origin: str
    facing: bool
    request: Recipe
    input_estimate: Count
    policies: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    price: Price | None = None
    context: Count | None = None
    draft: bool = False
    task: str = ""
    unsaid: tuple[str, ...] = ()
    structured: bool = False
    type: Literal["call_began"] = "call_began"


@dataclass(frozen=True)
class Streamed(Stamp):
    text: str = ""
    thinking: str = ""
    type: Literal["streamed"] = "streamed"


@dataclass(frozen=True)
class CallEnded(Stamp):
    finish: Finish
    usage: Usage
    tool_calls: tuple[ToolCall, ...] = ()
    echo: Json = field(default_factory=dict)
    type: Literal["call_ended"] = "call_ended"


@dataclass(frozen=True)
class Repaired(Stamp):
    repair: Repair
    type: Literal["repaired"] = "repaired"


@dataclass(frozen=True)
class Planned(Stamp):
    """The tool calls that a model gave under a schema, and the words that go with them.

    With no calls, the agent replies next. `by_default` says that this is because the model gave no valid plan.
    """

    tool_calls: tuple[ToolCall, ...] = ()
    message: str = ""
    by_default: bool = False
    type: Literal["planned"] = "planned"


@dataclass(frozen=True)
class ToolReturned(Stamp):
    tool_call_id: str
    content: str
    ok: bool = True
    type: Literal["tool_returned"] = "tool_returned"


@dataclass(frozen=True)
class SkillLoaded(Stamp):
    skill: str
    tool_call_id: str
    type: Literal["skill_loaded"] = "skill_loaded"


@dataclass(frozen=True)
class HandedOff(Stamp):
    """A handoff that `returns` lends the conversation, and does not change who takes the next message."""

    to: str
    carried: tuple[str, ...] = ()
    returns: bool = False
    type: Literal["handed_off"] = "handed_off"


@dataclass(frozen=True)
class HandedBack(Stamp):
    """An agent's last words, for the one who lent it the conversation in the parent call."""

    to: str
    text: str
    type: Literal["handed_back"] = "handed_back"


@dataclass(frozen=True)
class Acted(Stamp):
    """What a step in code did, and to which agents."""

    verb: str
    names: tuple[str, ...] = ()
    detail: str = ""
    type: Literal["acted"] = "acted"


@dataclass(frozen=True)
class Decided(Stamp):
    """`by_default` says that the model made no valid choice, so a safe one was made for it."""

    choices: tuple[str, ...]
    by_default: bool = False
    type: Literal["decided"] = "decided"


@dataclass(frozen=True)
class Waited(Stamp):
    """A failure that may pass, and how long the turn waits before it tries again."""

    problem: Problem
    seconds: Annotated[float, Field(ge=0, le=3600)]
    type: Literal["waited"] = "waited"


@dataclass(frozen=True)
class Trimmed(Stamp):
    """Turns before `first` are left out of later requests, and with them the skills that were loaded there."""

    first: Count
    unloaded: tuple[str, ...] = ()
    type: Literal["trimmed"] = "trimmed"


@dataclass(frozen=True)
class AnswerKnown(Stamp):
    """The right answer to the latest turn, with all that judging it takes, so that replay needs no calculator.

    `said_before` is whether an earlier reply already held the figure. An answer that someone wrote down is in
    `facts`, and is an `amount`, a number of days, or `words` with no figure. A `strict` one must be on the last line.
    """

    function: Literal["shipping_fee", "delivery_days", "refund", "amount", "words"]
    facts: Mapping[str, bool | int | float | str]
    figure: Figure
    steps: tuple[Step, ...]
    passages: Mapping[str, str]
    misses: tuple[WrongFigure, ...] = ()
    case: str | None = None
    said_before: bool = False
    strict: bool = False
    type: Literal["answer_known"] = "answer_known"


@dataclass(frozen=True)
class Tested(Stamp):
    """How the file from the latest turn did in the hidden tests. The agent is whoever last wrote it, if anyone did."""

    passed: Count
    total: Count
    type: Literal["tested"] = "tested"


@dataclass(frozen=True)
class LaneEnded(Stamp):
    """What one lane of a comparison spent. The lane itself is the session named here."""

    lane: str
    architecture: str
    usage: Usage
    type: Literal["lane_ended"] = "lane_ended"


@dataclass(frozen=True)
class SignedIn(Stamp):
    account: Account
    type: Literal["signed_in"] = "signed_in"


@dataclass(frozen=True)
class OrderOpened(Stamp):
    order: str
    type: Literal["order_opened"] = "order_opened"


@dataclass(frozen=True)
class RefundRequested(Stamp):
    refund: Refund
    item: str
    told: Mapping[str, bool]
    steps: tuple[Step, ...]
    type: Literal["refund_requested"] = "refund_requested"


@dataclass(frozen=True)
class RefundDecided(Stamp):
    order: str
    approved: bool
    type: Literal["refund_decided"] = "refund_decided"


@dataclass(frozen=True)
class Escalated(Stamp):
    reason: str
    type: Literal["escalated"] = "escalated"


@dataclass(frozen=True)
class HumanReplied(Stamp):
    """It follows the latest turn's reply."""

    text: str
    type: Literal["human_replied"] = "human_replied"


@dataclass(frozen=True)
class SentBack(Stamp):
    note: str
    type: Literal["sent_back"] = "sent_back"


@dataclass(frozen=True)
class CustomerPlayed(Stamp):
    """What a model spent on playing the customer, which is no part of the agents' ledger."""

    model: str
    usage: Usage
    type: Literal["customer_played"] = "customer_played"


@dataclass(frozen=True)
class Scored(Stamp):
    card: Scorecard
    type: Literal["scored"] = "scored"


@dataclass(frozen=True)
class TurnEnded(Stamp):
    stop: Stop
    reply: str = ""
    problem: Problem | None = None
    type: Literal["turn_ended"] = "turn_ended"


Event = (
    StoreOpened | Switched | ModelChosen | CustomerSaid | Briefed | CallBegan | Streamed | CallEnded
    | Repaired | Planned | ToolReturned | SkillLoaded | HandedOff | HandedBack | Decided | Acted
    | Waited | Trimmed | AnswerKnown | Tested | LaneEnded | TurnEnded
    | SignedIn | OrderOpened | RefundRequested | RefundDecided | Escalated | HumanReplied | SentBack
    | CustomerPlayed | Scored
)  # fmt: skip
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")], config={"defer_build": True})


def storable(text: str) -> str:
    """Replace lone surrogates, which neither SQLite nor a server will take."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
