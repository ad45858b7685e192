"""Every kind of event that a session can record. All other state is computed from the log of these events.

A turn is one customer message and all the work done to answer it. A call is one request to a model. Events are stored
without their default values, so field names and defaults are part of the stored format. The docstrings here become the
descriptions in docs/transcript.schema.json.
"""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, TypeAdapter

from ..frozen import Frozen, replace
from .requests import Dialect, Json, Part, ToolCall, ToolSpec
from .values import (
    Account,
    Count,
    Document,
    Figure,
    Finish,
    Mark,
    Mood,
    Price,
    Problem,
    Recipe,
    RecordChange,
    Refund,
    Repair,
    Scorecard,
    Shape,
    StatedFact,
    Step,
    Stop,
    TeamMember,
    Usage,
    WrongFigure,
)


class Stamp(Frozen, kw_only=True):
    """The fields that every event has.

    - `seq`: the event's number in the session, from 1.
    - `turn`: the number of the latest turn, from 1, or 0 before the first message.
    - `at`: the time in Unix seconds, or 0 if it is unknown, as in some imported conversations.
    - `agent`: the agent that acted, if any.
    - `parent`: the call that the event came from, identified by the `seq` of its CallBegan.
    - `about`: the earlier turn that the event grades, if it does not belong to the latest one.
    """

    seq: int = 0
    turn: int = 0
    at: Annotated[float, Field(ge=0, le=10**10)] = 0.0
    agent: str | None = None
    parent: int | None = None
    about: int | None = None

    def unstamped(self) -> Self:
        """Return a copy without these fields' values, which is equal for events with the same content."""
        return replace(self, **vars(Stamp()))


class StoreOpened(Stamp):
    """The session started using a store, or a new version of the store's policies.

    `name` is the store's name, and `policies` holds the full text of each policy. `instructions` are the company's own,
    for every agent. `references_digest` shows when a reference file is edited, since their text is not recorded.
    """

    name: str
    policies: tuple[Document, ...]
    instructions: str = ""
    references_digest: str = ""
    type: Literal["store_opened"] = "store_opened"


class Switched(Stamp):
    """An architecture took over the conversation.

    `architecture` is its name, with any options. `team` lists its agents, of which the first takes the next message.
    `shape` says how to draw the team.
    """

    architecture: str
    team: Annotated[tuple[TeamMember, ...], Field(min_length=1)]
    shape: Shape = "tree"
    type: Literal["switched"] = "switched"


class ModelChosen(Stamp):
    """The session started using a model.

    `model` is only a label: no event says where a server is. `rule_based` marks a stand-in that is written in code and
    is not a language model.
    """

    model: str
    rule_based: bool = False
    type: Literal["model_chosen"] = "model_chosen"


class VariantLabelled(Stamp):
    """The session is being compared with others, and `label` says what it has that they may not, such as a model.

    An empty label says that the architecture's name is enough.
    """

    label: str
    type: Literal["variant_labelled"] = "variant_labelled"


class RerunBegan(Stamp):
    """The session repeats the customer's messages of the session with the id `original`.

    `as_of` is the Unix time at which that conversation first began, or 0 if it is unknown, and `opening` is its first
    message. The session's agents can recall nothing that was said since, or in a chat that opens the same way.
    """

    original: str
    as_of: Annotated[float, Field(ge=0, le=10**10)]
    opening: str
    type: Literal["rerun_began"] = "rerun_began"


class CustomerSaid(Stamp):
    """The customer sent the message `text`, which begins a turn.

    `agent` is set only when the customer is not the user: they are simulated, or are in an imported conversation.
    """

    text: str
    type: Literal["customer_said"] = "customer_said"


class Briefed(Stamp):
    """A system prompt and a set of tools were used for the first time. Together they are called a brief.

    A brief is recorded once, and each call that uses it refers to this event's `seq`. `system` holds the parts of the
    system prompt, `tools` the tool definitions, and `dialect` the server's request settings.
    """

    system: tuple[Part, ...]
    tools: tuple[ToolSpec, ...]
    dialect: Dialect = field(default_factory=Dialect)
    type: Literal["briefed"] = "briefed"


class CallBegan(Stamp):
    """A request was sent to a model. The call is identified by this event's `seq`.

    - `model`: the model's name.
    - `origin`: a label that tells servers apart without giving their address.
    - `facing`: whether the call is customer-facing, so that its text is for the customer and not for another agent.
    - `request`: what is needed to rebuild the exact request.
    - `input_estimate`: the estimated number of input tokens.
    - `policies`: the policies whose whole text is in the request.
    - `sections`: the ids (`policy/section`) of the policy sections that are quoted in the request.
    - `price`: the model's price, if it is known.
    - `context`: the size of the model's context window in tokens, if it is known.
    - `draft`: whether a person must approve the text before it becomes the reply.
    - `task`: the part of the turn's work that the call belongs to.
    - `unsaid`: words meant only for other agents, which are removed from the reply.
    - `structured`: whether the call asks for a value that fits a schema, in which case its text is not a reply.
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


class Streamed(Stamp):
    """More of the parent call's response arrived.

    `text` is added to the response's text so far, and `thinking` to its reasoning.
    """

    text: str = ""
    thinking: str = ""
    type: Literal["streamed"] = "streamed"


class CallEnded(Stamp):
    """The parent call's response ended.

    `finish` says how it ended, `usage` counts its tokens, and `tool_calls` are those that the model made. `echo` holds
    fields, such as signed reasoning, that the server wants sent back in later requests.
    """

    finish: Finish
    usage: Usage
    tool_calls: tuple[ToolCall, ...] = ()
    echo: Json = field(default_factory=dict)
    type: Literal["call_ended"] = "call_ended"


class Repaired(Stamp):
    """Kestrel corrected a defect in the parent call's response.

    `repair` says what kind of defect it was, and what the server had sent.
    """

    repair: Repair
    type: Literal["repaired"] = "repaired"


class Planned(Stamp):
    """A model in schema mode chose its tool calls, by writing JSON and not by native tool calling.

    `tool_calls` are the calls to run, and `message` is the text that goes with them. With no calls, the agent replies
    next. `by_default` says that there are none because the model gave no valid plan.
    """

    tool_calls: tuple[ToolCall, ...] = ()
    message: str = ""
    by_default: bool = False
    type: Literal["planned"] = "planned"


class ToolReturned(Stamp):
    """A tool call of the parent call got its result.

    `tool_call_id` identifies the tool call, and `content` is the text that is sent back to the model. `ok` is false if
    the tool call failed, was refused or was never run.
    """

    tool_call_id: str
    content: str
    ok: bool = True
    type: Literal["tool_returned"] = "tool_returned"


class SkillLoaded(Stamp):
    """An agent loaded a policy as a skill, which put the policy's text in its context.

    `skill` is the policy's name, and `tool_call_id` identifies the tool call that loaded it.
    """

    skill: str
    tool_call_id: str
    type: Literal["skill_loaded"] = "skill_loaded"


class HandedOff(Stamp):
    """An agent handed the conversation to the agent `to`.

    `carried` names the policies that go along into that agent's prompt. If `returns` is set, the handoff is temporary:
    a HandedBack follows, and the agent that takes the next message does not change.
    """

    to: str
    carried: tuple[str, ...] = ()
    returns: bool = False
    type: Literal["handed_off"] = "handed_off"


class HandedBack(Stamp):
    """An agent finished its work after a temporary handoff, which was made in the parent call.

    `to` is the agent that made the handoff, and `text` is the final message that it receives.
    """

    to: str
    text: str
    type: Literal["handed_back"] = "handed_back"


class Acted(Stamp):
    """A step ran that is written in code and calls no model. `agent` is the step's name.

    `verb` says what the step did, `names` lists the agents that it did it to, and `detail` is any longer output.
    """

    verb: str
    names: tuple[str, ...] = ()
    detail: str = ""
    type: Literal["acted"] = "acted"


class Decided(Stamp):
    """An agent chose among named options, as a router chooses among teams.

    `choices` are the names chosen. `by_default` says that the model made no valid choice, so a safe default was used.
    """

    choices: tuple[str, ...]
    by_default: bool = False
    type: Literal["decided"] = "decided"


class FormFilled(Stamp):
    """An agent filled in the form for `function`, which is one of the store's calculations.

    `facts` are those that passed the checks in code. One with no value is in doubt, and the agent is asked again.
    """

    function: str
    facts: tuple[StatedFact, ...] = ()
    type: Literal["form_filled"] = "form_filled"


class Waited(Stamp):
    """A call failed in a way that may be temporary, and the turn began waiting to retry it.

    `problem` is the failure, and `seconds` is the length of the wait.
    """

    problem: Problem
    seconds: Annotated[float, Field(ge=0, le=3600)]
    type: Literal["waited"] = "waited"


class Trimmed(Stamp):
    """The oldest turns were dropped from later requests.

    `first` is the number of the first turn that is still sent. `unloaded` names the skills that were loaded in the
    dropped turns, and are dropped with them.
    """

    first: Count
    unloaded: tuple[str, ...] = ()
    type: Literal["trimmed"] = "trimmed"


class AnswerKnown(Stamp):
    """The right answer to a turn was recorded.

    The event holds all that grading needs, so that a replay does not need the calculator.
    - `function`: the calculator function that gave the answer. An answer that someone wrote down is `words`, and has
      the type that its text shows. Releases before 0.4 stored dollars as `amount`, and days as `delivery_days`.
    - `facts`: the calculator's inputs. A written answer is here, under the key `answer`.
    - `figure`: the right number, unless the function is `words`.
    - `steps`: the calculation, step by step.
    - `passages`: the text of each policy section that the answer needs, by its id (`policy/section`).
    - `misses`: the wrong figures that come from leaving out a rule.
    - `case`: the id of the test case, if it has one.
    - `said_before`: whether an earlier reply already held the figure.
    - `strict`: whether the agent was asked to give its answer on the last line, as `ANSWER: <number>`.
    - `question`: the question restated with all its facts, if it has them. The turn's own message may give only some.
    - `from_dialogue`: whether the facts were read from the customer's messages, as the FactsRead before it records.
    """

    function: Literal["shipping_fee", "delivery_days", "refund", "amount", "words"]
    facts: Mapping[str, bool | int | FiniteFloat | str]
    figure: Figure
    steps: tuple[Step, ...]
    passages: Mapping[str, str]
    misses: tuple[WrongFigure, ...] = ()
    case: str | None = None
    said_before: bool = False
    strict: bool = False
    question: str = ""
    from_dialogue: bool = False
    type: Literal["answer_known"] = "answer_known"


class Reading(Stamp, kw_only=True):
    """The fields of every event that records the reader's work. The reader is the model that reads for the grader.

    `model` is its name, and `usage` is what it spent, which is counted apart from the agents' usage. `failure` says why
    it gave no valid reading, if it gave none.
    """

    model: str = ""
    usage: Usage = field(default_factory=Usage)
    failure: str = ""


class FactsRead(Reading):
    """The calculator's facts were read from the customer's messages: by the reader or, with no `model`, by rules.

    `function` is the calculator function that the customer asks for, or None if they ask for no figure. `doubt` says
    what a person has to settle before the answer can be worked out, if anything.
    """

    function: str | None = None
    facts: tuple[StatedFact, ...] = ()
    doubt: str = ""
    type: Literal["facts_read"] = "facts_read"


class ReplyRead(Reading):
    """The reader read a turn's reply.

    `quotation` is the part of the reply that gives its answer, and `answer` is that answer. For free text, `agrees`
    says instead whether it means the same as the right one. With neither, the reply commits to nothing.
    """

    quotation: str = ""
    answer: str = ""
    agrees: bool | None = None
    type: Literal["reply_read"] = "reply_read"


class ConductRead(Reading):
    """The reader read what the agent asked in a scenario.

    `requests` holds the words with which the agent asked for each fact, by the fact's name, or "" if it did not ask.
    """

    requests: Mapping[str, str] = field(default_factory=dict)
    type: Literal["conduct_read"] = "conduct_read"


class RubricRead(Reading):
    """The reader read a conversation for one `point` that a scenario expects of the agent.

    `holds` says whether the agent met it, or is None if there was no valid reading. `quotation` is what shows that.
    """

    point: str = ""
    holds: bool | None = None
    quotation: str = ""
    type: Literal["rubric_read"] = "rubric_read"


class Overruled(Stamp):
    """A person set a turn's verdict to `mark`, which is None for no verdict. `note` is their reason."""

    mark: Mark | None
    note: str = ""
    type: Literal["overruled"] = "overruled"


class Tested(Stamp):
    """The hidden tests of the coding task were run on the file from the latest turn.

    `passed` of the `total` tests passed. `agent` is the agent that last wrote the file, if any did.
    """

    passed: Count
    total: Count
    type: Literal["tested"] = "tested"


class LaneEnded(Stamp):
    """One lane of a comparison finished. A lane is a fork of the session that runs one of the compared variants.

    `lane` is the id of that fork, `architecture` is what it ran, and `usage` is what it spent. `first_lane` is the id
    of the comparison's first lane, which tells one comparison from the next. `last_turn` is the number of the turn
    that was compared. Releases before 0.7 recorded neither.
    """

    lane: str
    architecture: str
    usage: Usage
    first_lane: str = ""
    last_turn: Count = 0
    type: Literal["lane_ended"] = "lane_ended"


class SignedIn(Stamp):
    """A customer signed in, and `account` holds their details."""

    account: Account
    type: Literal["signed_in"] = "signed_in"


class OrderOpened(Stamp):
    """An agent looked up or acted on the order with the id `order`, which became the current order."""

    order: str
    type: Literal["order_opened"] = "order_opened"


class RecordsChanged(Stamp):
    """A tool call changed the store's records, for this session and its later forks. `change` says how."""

    change: RecordChange
    type: Literal["records_changed"] = "records_changed"


class ApprovalRequested(Stamp):
    """An agent called a `tool` that needs a person's approval. The call, with its `arguments`, then waits for one."""

    tool: str
    arguments: Json
    type: Literal["approval_requested"] = "approval_requested"


class ApprovalDecided(Stamp):
    """A person `approved` or declined a waiting tool call. `number` counts the session's requests from 1."""

    number: int
    approved: bool
    type: Literal["approval_decided"] = "approval_decided"


class ApprovedCallReturned(Stamp):
    """The approved tool call with this `number` was run. `content` is its result or, unless it is `ok`, its error."""

    number: int
    content: str
    ok: bool = True
    type: Literal["approved_call_returned"] = "approved_call_returned"


class RefundRequested(Stamp):
    """An agent requested a refund, which then waits for a decision.

    `refund` holds the order and the amounts, and `item` is what was ordered. `told` holds the facts that the agent
    gave, such as whether the item was opened. `steps` is the calculator's working from those facts.
    """

    refund: Refund
    item: str
    told: Mapping[str, bool]
    steps: tuple[Step, ...]
    type: Literal["refund_requested"] = "refund_requested"


class RefundDecided(Stamp):
    """A pending refund was approved or declined.

    `order` is the id of its order, and `approved` is the decision.
    """

    order: str
    approved: bool
    type: Literal["refund_decided"] = "refund_decided"


class Escalated(Stamp):
    """An agent escalated the conversation to a person, for the given `reason`."""

    reason: str
    type: Literal["escalated"] = "escalated"


class HumanReplied(Stamp):
    """A person on the support team wrote `text` to the customer, after the latest turn's reply."""

    text: str
    type: Literal["human_replied"] = "human_replied"


class SentBack(Stamp):
    """A reviewer, who may be a person or an agent, rejected the draft reply that the parent call wrote.

    `note` is the reviewer's reason.
    """

    note: str
    type: Literal["sent_back"] = "sent_back"


class TaskNamed(Stamp):
    """The conversation is an attempt at the scenario, or at another tool's task, with the id `task`."""

    task: str
    type: Literal["task_named"] = "task_named"


class Imported(Stamp):
    """The conversation came from another tool's log, in the format `source`.

    `reward` is the score that the other tool gave it, if any, and `metadata` is whatever else the log said about it.
    """

    source: str
    reward: FiniteFloat | None = None
    metadata: Json = field(default_factory=dict)
    type: Literal["imported"] = "imported"


class LeftOut(Stamp):
    """The log that the conversation came from has `parts` that Kestrel could not import, such as an image."""

    parts: tuple[str, ...]
    type: Literal["left_out"] = "left_out"


class CustomerPlayed(Stamp):
    """A model played the customer.

    `model` is its name and `usage` is what it spent, which is counted apart from the agents' usage.
    """

    model: str
    usage: Usage
    type: Literal["customer_played"] = "customer_played"


class MoodChanged(Stamp):
    """A simulated customer's mood became `mood`. `reason` says why, as in "was greeted"."""

    mood: Mood
    reason: str
    type: Literal["mood_changed"] = "mood_changed"


class Scored(Stamp):
    """A role-play scenario ended and was scored. `card` is the result, and replaces any earlier one."""

    card: Scorecard
    type: Literal["scored"] = "scored"


class TurnEnded(Stamp):
    """The turn ended. `agent` is the agent that wrote the reply, if one did.

    `stop` says why it ended, and `reply` is the text that the customer was shown, which may be partial. `problem`
    describes the error or the limit that stopped it, if any.
    """

    stop: Stop
    reply: str = ""
    problem: Problem | None = None
    type: Literal["turn_ended"] = "turn_ended"


Event = (
    StoreOpened | Switched | ModelChosen | CustomerSaid | Briefed | CallBegan | Streamed | CallEnded
    | Repaired | Planned | ToolReturned | SkillLoaded | HandedOff | HandedBack | Decided | Acted
    | Waited | Trimmed | AnswerKnown | Tested | LaneEnded | TurnEnded
    | SignedIn | OrderOpened | RefundRequested | RefundDecided | Escalated | HumanReplied | SentBack
    | CustomerPlayed | Scored | FactsRead | ReplyRead | ConductRead | Overruled | RecordsChanged | MoodChanged
    | ApprovalRequested | ApprovalDecided | ApprovedCallReturned | RubricRead | TaskNamed | VariantLabelled
    | RerunBegan | Imported | LeftOut | FormFilled
)  # fmt: skip
# The events that grade a turn. They alone may be `about` an earlier turn.
GradingEvent = AnswerKnown | FactsRead | ReplyRead | Overruled
# Reads and writes any event as JSON. It is slow to build, so that is put off until its first use.
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")], config={"defer_build": True})


def storable(text: str) -> str:
    """Return `text` with its lone surrogates replaced, since neither SQLite nor a server accepts them."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
