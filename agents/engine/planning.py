"""Tool use for a model that cannot call tools: ask it, under a schema, which calls it needs before it replies.

A small model takes the easy way out whenever a schema offers one, so it is never asked whether to call a tool. It says
what the customer's message is or needs, and then lists at least one call. Its answer decides which calls are made.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from ...transcripts.events import Planned, Repaired
from ...transcripts.requests import Json, ToolCall, ToolSpec, with_tool_call_ids
from ...transcripts.turns import Call
from ...transcripts.values import Repair
from ..models.parsing.repairs import match_name, repair_call
from ..models.parsing.text_calls import read_calls
from .calls import Caller
from .history import History
from .structured import Constraint, Schema, ask_for

MOST_CALLS = 4
UNASKED_LOOK_UPS = 2  # How often a tool that changes nothing is run when the answer does not call for it.
QUOTED_LENGTH = 400
QUOTATION = 'The customer\'s last message is: "{}"'
FIRST_STEP = (
    'Is it a "question or request", or "only a greeting or thanks"? Say which, then list every tool call that it needs.'
)
NEXT_STEP = (
    "Say in a few words what it asks for. Then say what that needs most: one of the store's policies (if it needs "
    'several, one that you have not read yet), an "action" (such as looking up an order, making a refund or calling a '
    'person), or "nothing". Then list the tool calls that are still needed.'
)
PADDING = re.compile(r"\A(?:the|an?) |(?: policy)?\.?\Z", re.IGNORECASE)
SHAPES = {
    "calls": '[{"tool": ..., "arguments": {...}}]',
    "message": "what you want to tell a colleague who takes over",
}


@dataclass(frozen=True)
class Question:
    """How a step is asked. The model fills in any `evidence`, and then answers in `field` with a key of `allowed`.

    Of the calls that it lists next, only those to the tools that its answer allows are made.
    """

    text: str
    evidence: Json
    field: str
    allowed: Mapping[str, set[str]]


@dataclass(frozen=True)
class Plan:
    """The calls to make, and the words that go with them. With no calls, the agent is ready to reply."""

    calls: tuple[ToolCall, ...] = ()
    message: str = ""
    repairs: tuple[Repair, ...] = ()


class WrittenCall(BaseModel):
    tool: str = Field(validation_alias=AliasChoices("tool", "name"))
    arguments: Any = Field(default=None, validation_alias=AliasChoices("arguments", "parameters"))


class WrittenPlan(BaseModel, extra="allow"):
    calls: list[WrittenCall] = Field(max_length=100)
    message: str | None = None


async def plan_step(caller: Caller, history: History, facing: bool, task: str) -> Call:
    """Ask an agent which tools it needs now, and return the call that holds its plan."""
    agent = history.agent
    tools = [without_transfer_to(agent.name, tool.spec) for tool in agent.tools if not tool.locked]
    # Words beside a transfer are how an agent passes its rules on.
    with_message = bool(agent.policies) and any(map(is_transfer, tools))
    schema = plan_schema(tools, question_for(caller, history), caller.recorder.turn.message, with_message)
    calls: list[Call] = []

    async def send(constraint: Constraint) -> Call:
        calls.append(await caller.call(history, facing, task, constraint))
        return calls[-1]

    answer = await ask_for(schema, send)
    call = calls[-1]
    if answer is None:
        caller.record(call, Planned(by_default=True))
    else:
        earlier = own_calls(caller, history)
        plan = Plan() if earlier and repeats(answer.value, earlier[-1]) else answer.value
        repairs = map(Repaired, (*answer.repairs, *plan.repairs))
        caller.record(call, *repairs, Planned(with_tool_call_ids(plan.calls, call.id), plan.message))
    return caller.recorder.turn.calls[call.id]


def question_for(caller: Caller, history: History) -> Question:
    """Choose the question for an agent's next step, and what each answer lets it call."""
    agent = history.agent
    state = caller.recorder.state
    every_tool = {tool.spec.name for tool in agent.tools}
    own_tools = every_tool - {tool.spec.name for tools in caller.store_tools.values() for tool in tools}
    has_material = agent.policies or history.notes or own_calls(caller, history) or state.desk.skills
    if own_tools and not has_material:
        return first_question(every_tool)
    uses = Counter(use.name for call in own_calls(caller, history) for use in call.tool_calls)
    look_ups = {tool.spec.name for tool in agent.tools if tool.read_only and uses[tool.spec.name] < UNASKED_LOOK_UPS}
    read_this_turn = {name for call in state.latest.calls.values() for name in call.began.policies}
    read = {*agent.policies, *state.desk.skills, *read_this_turn}
    for_policies = {name: look_ups if name in read else look_ups | own_tools for name in caller.store.teams}
    evidence = {"asks": {"type": "string", "maxLength": 60}}
    return Question(NEXT_STEP, evidence, "needs", for_policies | {"action": every_tool, "nothing": set()})


def first_question(tools: set[str]) -> Question:
    """The question for an agent that has nothing to answer from yet."""
    return Question(FIRST_STEP, {}, "kind", {"question or request": tools, "only a greeting or thanks": set()})


def own_calls(caller: Caller, history: History) -> list[Call]:
    """The calls in which an agent has used tools for its present task."""
    calls = (caller.recorder.turn.calls[id] for id in history.task_calls)
    return [call for call in calls if call.agent == history.agent.name]


def repeats(plan: Plan, earlier: Call) -> bool:
    """Whether a plan asks only for what the last one has just done, which is how a small model says that it is done."""
    done = {(call.name, call.arguments) for call in earlier.tool_calls}
    return all((call.name, call.arguments) in done for call in plan.calls)


def is_transfer(tool: ToolSpec | ToolCall) -> bool:
    return tool.name.startswith("transfer_to")


def without_transfer_to(agent: str, tool: ToolSpec) -> ToolSpec:
    """Take an agent out of a transfer's choices. Offered its own name, a small model transfers to itself."""
    if not is_transfer(tool):
        return tool
    properties = {
        name: schema | {"enum": [other for other in schema["enum"] if other != agent]} if "enum" in schema else schema
        for name, schema in tool.parameters["properties"].items()
    }
    return replace(tool, parameters=tool.parameters | {"properties": properties})


def plan_schema(tools: Sequence[ToolSpec], question: Question, message: str, with_message: bool) -> Schema[Plan]:
    """Ask which tools a customer's `message` needs. Each tool checks its own arguments, as for a native call."""
    calls = {"type": "array", "items": {"anyOf": [*map(call_schema, tools)]}, "minItems": 1, "maxItems": MOST_CALLS}
    properties = question.evidence | {question.field: {"type": "string", "enum": [*question.allowed]}, "calls": calls}
    if with_message:
        properties["message"] = {"type": "string"}
    parameters = closed_object(properties)
    definitions = {name: part for tool in tools for name, part in tool.parameters.get("$defs", {}).items()}
    if definitions:
        parameters["$defs"] = definitions
    quoted = " ".join(message[:QUOTED_LENGTH].split()) + ("…" if len(message) > QUOTED_LENGTH else "")
    shape = ", ".join(f'"{name}": {SHAPES.get(name, "...")}' for name in properties)
    note = f"{QUOTATION.format(quoted)}\n{question.text} Answer with only JSON: {{{shape}}}"
    read = partial(read_plan, tools=tools, question=question)
    return Schema(ToolSpec("plan", "", parameters), read, note, from_calls=lambda written: Plan(tuple(written)))


def read_plan(text: str, tools: Sequence[ToolSpec], question: Question) -> Plan:
    """Read a plan, or a plain call that the model wrote in its place. A call that is listed twice is made once."""
    offered = {tool.name for tool in tools}
    plain_calls, _ = read_calls(text, [*offered], marked=False)
    if plain_calls:
        return repaired_plan(plain_calls, tools, withheld=set())
    written = WrittenPlan.model_validate_json(text)
    if not written.calls:
        return Plan()
    allowed = question.allowed[read_answer(written, question)]
    if not allowed:
        return Plan()
    calls = [ToolCall("", call.tool, json.dumps(call.arguments or {}, ensure_ascii=False)) for call in written.calls]
    plan = repaired_plan(calls, tools, withheld=offered - allowed)
    return replace(plan, message=(written.message or "").strip()) if any(map(is_transfer, plan.calls)) else plan


def read_answer(written: WrittenPlan, question: Question) -> str:
    """Return which of a question's answers a plan gives. Raises ValueError if it gives none of them."""
    given = str((written.model_extra or {}).get(question.field))
    answer = match_name(given, question.allowed) or match_name(PADDING.sub("", given), question.allowed)
    if answer is None:
        raise ValueError(f'"{question.field}" must be one of: {", ".join(question.allowed)}')
    return answer


def repaired_plan(written: Sequence[ToolCall], tools: Sequence[ToolSpec], withheld: set[str]) -> Plan:
    calls: list[ToolCall] = []
    repairs: list[Repair] = []
    for call, repaired in (repair_call(call, tools) for call in written):
        if call.name not in withheld and call not in calls:
            calls.append(call)
            repairs += repaired
    return Plan(tuple(calls), repairs=tuple(repairs))


def call_schema(tool: ToolSpec) -> Json:
    arguments = {key: value for key, value in tool.parameters.items() if key != "$defs"}
    name = {"type": "string", "enum": [tool.name]}  # Gemini does not take `const`.
    return closed_object({"tool": name, "arguments": arguments | {"additionalProperties": False}})


def closed_object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
