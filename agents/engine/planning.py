"""Tool use for a model that cannot call tools (`--tools schema`): before it replies, ask it for its calls as JSON.

A small model returns an empty list of calls whenever the schema allows one, so the schema requires at least one call.
The model first answers a multiple-choice question about the customer's message, and the calls that do not fit its
choice are dropped. For "thanks", for example, it chooses "only a greeting or thanks", and all its calls are dropped.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from ...frozen import Frozen, replace
from ...transcripts.events import Planned, Repaired
from ...transcripts.requests import Json, ToolCall, ToolSpec, with_tool_call_ids
from ...transcripts.turns import Call
from ...transcripts.values import Repair
from ..models.parsing.repairs import match_name, repair_call
from ..models.parsing.text_calls import read_calls
from ..prompts import quote_message
from ..request_limits import MAX_ENUM_VALUES
from .calls import Caller
from .confirmation import confirm_actions
from .history import History
from .structured import Constraint, Schema, ask_for, closed_object

MAX_PLANNED_CALLS = 4
# A model that says it needs a policy may also call each read-only tool, up to this many times before it replies.
MAX_LOOK_UPS_PER_TOOL = 2
# The choices with which a model says that it needs no tool.
NOTHING = "nothing"
ONLY_A_GREETING = "only a greeting or thanks"
GREETING_OR_REQUEST = (
    'Is it a "question or request", or "only a greeting or thanks"? Say which, then list every tool call that it needs.'
)
WHAT_IS_NEEDED = (
    'Say in a few words what it asks for. Then say what that needs most: {}, an "action" (such as looking up an order, '
    'making a refund or calling a person), or "nothing". Then list the tool calls that are still needed.'
)
# The first choice of that question. It names no policy if the agent has no list of them, or if they are too many.
NAMED_POLICY = "one of the store's policies (if it needs several, one that you have not read yet)"
UNNAMED_POLICY = 'a "policy" that you have not read yet'
# Words that a model puts around its choice, as in "the returns policy."
CHOICE_PADDING = re.compile(r"\A(?:the|an?) |(?: policy)?\.?\Z", re.IGNORECASE)
# What the question shows in place of a field's value, in its outline of the JSON.
FIELD_PLACEHOLDERS = {
    "calls": '[{"tool": ..., "arguments": {...}}]',
    "message": "what you want to tell a colleague who takes over",
}


class Question(Frozen):
    """The multiple-choice question that comes before a plan's calls, and the tools that each choice allows."""

    text: str
    # The schemas of any fields that the model fills in before its choice, to make it reason first.
    leading_fields: Json
    # The name of the field that holds the choice.
    choice_field: str
    # For each choice, the tools that may be called. A listed call to any other tool is not made.
    tools_by_choice: Mapping[str, set[str]]


class Plan(Frozen):
    """The calls to make, and the message that goes with them. With no calls, the agent is ready to reply.

    `withheld` are the calls that were listed, and that the model's choice does not allow.
    """

    calls: tuple[ToolCall, ...] = ()
    message: str = ""
    repairs: tuple[Repair, ...] = ()
    withheld: tuple[ToolCall, ...] = ()


class WrittenCall(BaseModel):
    """A tool call as the model wrote it in its plan."""

    tool: str = Field(validation_alias=AliasChoices("tool", "name"))
    arguments: Any = Field(default=None, validation_alias=AliasChoices("arguments", "parameters"))

    def as_tool_call(self) -> ToolCall:
        return ToolCall("", self.tool, json.dumps(self.arguments or {}, ensure_ascii=False))


class WrittenPlan(BaseModel, extra="allow"):
    """A plan as the model wrote it. Its choice is among the extra fields."""

    calls: list[WrittenCall] = Field(max_length=100)
    message: str | None = None


async def plan_step(caller: Caller, history: History, to_customer: bool, task: str) -> Call:
    """Ask an agent which tools it needs now, and return the model call that holds its plan."""
    agent = history.agent
    # A locked tool belongs to a skill that has not been loaded yet.
    tools = [without_self_transfer(tool.spec, agent.name) for tool in agent.tools if not tool.locked]
    # An agent that holds policies may add a note to a transfer, to tell the next agent what they say.
    with_handoff_note = bool(agent.policies) and any(map(is_transfer, tools))
    schema = plan_schema(tools, choose_question(caller, history), caller.recorder.turn.message, with_handoff_note)
    attempts: list[Call] = []

    async def send(constraint: Constraint) -> Call:
        attempts.append(await caller.call(history, to_customer, task, constraint))
        return attempts[-1]

    parsed = await ask_for(schema, send)
    call = attempts[-1]
    if parsed is None:  # No attempt gave a valid plan, so the agent replies without tools.
        caller.record(call, Planned(by_default=True))
    else:
        plan = parsed.value
        earlier_model_calls = own_task_calls(caller, history)
        if earlier_model_calls and only_repeats(plan, earlier_model_calls[-1]):
            plan = Plan()
        repairs = map(Repaired, (*parsed.repairs, *plan.repairs))
        caller.record(call, *repairs, Planned(with_tool_call_ids(plan.calls, call.id), plan.message))
        actions = actions_to_confirm(parsed.value, caller, history)
        if actions and not plan.calls:
            return await confirm_actions(actions, caller, history, to_customer, task)
    return caller.recorder.turn.calls[call.id]


def actions_to_confirm(plan: Plan, caller: Caller, history: History) -> list[ToolCall]:
    """Return the withheld calls of the store's own tools that have yet to be made in this task.

    The plan's question gives a shop's actions as its examples. In any other trade, a small model names the policy that
    governs an action, and so would never take one.
    """
    if caller.store.calculator:
        return []
    made = {(made.name, made.arguments) for call in own_task_calls(caller, history) for made in call.tool_calls}
    own_calls = (tool_call for tool_call in plan.withheld if caller.store.find_tool(tool_call.name))
    return [tool_call for tool_call in own_calls if (tool_call.name, tool_call.arguments) not in made]


def choose_question(caller: Caller, history: History) -> Question:
    """Return the question for an agent's next step, with the tools that each choice lets it call."""
    agent = history.agent
    state = caller.recorder.state
    earlier_model_calls = own_task_calls(caller, history)
    all_tools = {tool.name for tool in agent.tools}
    store_tools = {tool.name for team_tools in caller.store_tools.values() for tool in team_tools}
    # The architecture's own tools, such as transfers and `load_skill`, are how an agent gets a policy's text.
    architecture_tools = all_tools - store_tools
    has_policy_or_results = agent.policies or history.notes or earlier_model_calls or state.desk.skills
    if architecture_tools and not has_policy_or_results:
        return greeting_question(all_tools)

    times_called = Counter(tool_call.name for call in earlier_model_calls for tool_call in call.tool_calls)
    look_ups = {tool.name for tool in agent.tools if tool.read_only and times_called[tool.name] < MAX_LOOK_UPS_PER_TOOL}
    read_this_turn = {policy for call in state.latest.calls.values() for policy in call.began.policies}
    policies_read = {*agent.policies, *state.desk.skills, *read_this_turn}

    tools_by_choice = {}
    if agent.sees_directory and len(caller.store.teams) <= MAX_ENUM_VALUES:
        text = WHAT_IS_NEEDED.format(NAMED_POLICY)
        for policy in caller.store.teams:
            # A policy that has already been read is not fetched again.
            tools_by_choice[policy] = look_ups if policy in policies_read else look_ups | architecture_tools
    else:
        text = WHAT_IS_NEEDED.format(UNNAMED_POLICY)
        read_only = {tool.name for tool in agent.tools if tool.read_only}
        tools_by_choice["policy"] = look_ups | (architecture_tools - read_only)
    tools_by_choice["action"] = all_tools
    tools_by_choice[NOTHING] = set()
    summary_field = {"asks": {"type": "string", "maxLength": 60}}
    return Question(text, summary_field, choice_field="needs", tools_by_choice=tools_by_choice)


def greeting_question(tools: set[str]) -> Question:
    """Return the question for an agent that has nothing to answer from yet."""
    return Question(GREETING_OR_REQUEST, {}, "kind", {"question or request": tools, ONLY_A_GREETING: set()})


def own_task_calls(caller: Caller, history: History) -> list[Call]:
    """Return the agent's own model calls since it was asked to answer. Each of them called tools."""
    calls = (caller.recorder.turn.calls[id] for id in history.task_calls)
    return [call for call in calls if call.agent == history.agent.name]


def only_repeats(plan: Plan, last_call: Call) -> bool:
    """Return whether a plan asks only for what was just done, which is how a small model says that it has finished."""
    just_done = {(tool_call.name, tool_call.arguments) for tool_call in last_call.tool_calls}
    return all((tool_call.name, tool_call.arguments) in just_done for tool_call in plan.calls)


def is_transfer(tool: ToolSpec | ToolCall) -> bool:
    return tool.name.startswith("transfer_to")


def without_self_transfer(tool: ToolSpec, agent: str) -> ToolSpec:
    """Take an agent out of a transfer's choices. Offered its own name, a small model transfers to itself."""
    if not is_transfer(tool):
        return tool
    properties = dict(tool.parameters["properties"])
    for name, schema in properties.items():
        if "enum" in schema:
            other_agents = [choice for choice in schema["enum"] if choice != agent]
            properties[name] = schema | {"enum": other_agents}
    return replace(tool, parameters=tool.parameters | {"properties": properties})


def plan_schema(
    tools: Sequence[ToolSpec], question: Question, customer_message: str, with_handoff_note: bool
) -> Schema[Plan]:
    """Return the schema that asks which tools the customer's message needs.

    With `with_handoff_note`, the plan also has a message for a colleague. Arguments are not checked when the plan is
    read: each tool checks its own, as for a native call.
    """
    properties = dict(question.leading_fields)
    properties[question.choice_field] = {"type": "string", "enum": list(question.tools_by_choice)}
    any_call = {"anyOf": [call_schema(tool) for tool in tools]}
    properties["calls"] = {"type": "array", "items": any_call, "minItems": 1, "maxItems": MAX_PLANNED_CALLS}
    if with_handoff_note:
        properties["message"] = {"type": "string"}

    parameters = closed_object(properties)
    definitions: Json = {}
    for tool in tools:
        definitions |= tool.parameters.get("$defs", {})
    if definitions:
        parameters["$defs"] = definitions

    return Schema(
        ToolSpec("plan", "", parameters),
        read=partial(read_plan, tools=tools, question=question),
        question=question_note(question, customer_message, properties),
        # Even in this mode a model may write a call in its own markup, which arrives here already parsed.
        from_calls=lambda tool_calls: Plan(tuple(tool_calls)),
    )


def question_note(question: Question, message: str, fields: Iterable[str]) -> str:
    """Return the note that quotes the customer's message, asks the question and outlines the JSON to answer in."""
    outline = ", ".join(f'"{name}": {FIELD_PLACEHOLDERS.get(name, "...")}' for name in fields)
    return f"{quote_message(message)}\n{question.text} Answer with only JSON: {{{outline}}}"


def call_schema(tool: ToolSpec) -> Json:
    """Return the JSON Schema of one call to a tool. Its `$defs` are left for the top of the plan's schema."""
    arguments = {key: value for key, value in tool.parameters.items() if key != "$defs"}
    name = {"type": "string", "enum": [tool.name]}  # Gemini does not take `const`.
    return closed_object({"tool": name, "arguments": arguments | {"additionalProperties": False}})


def read_plan(text: str, tools: Sequence[ToolSpec], question: Question) -> Plan:
    """Read a plan, or a plain tool call that the model wrote in its place."""
    offered_tools = {tool.name for tool in tools}
    plain_calls, _ = read_calls(text, list(offered_tools), is_tagged=False)
    if plain_calls:
        return repaired_plan(plain_calls, tools, withheld_tools=set())

    written = WrittenPlan.model_validate_json(text)
    if not written.calls:
        return Plan()
    choice = read_choice(written, question)
    if choice in (NOTHING, ONLY_A_GREETING):
        return Plan()
    allowed_tools = question.tools_by_choice[choice]
    tool_calls = [call.as_tool_call() for call in written.calls]
    plan = repaired_plan(tool_calls, tools, withheld_tools=offered_tools - allowed_tools)
    if not allowed_tools:
        return Plan(withheld=plan.withheld)
    if written.message and any(map(is_transfer, plan.calls)):
        return replace(plan, message=written.message.strip())
    return plan


def read_choice(written: WrittenPlan, question: Question) -> str:
    """Return the choice that a plan makes. Raise ValueError if it is not one of the question's."""
    choices = question.tools_by_choice
    text = str((written.model_extra or {}).get(question.choice_field))
    choice = match_name(text, choices) or match_name(CHOICE_PADDING.sub("", text), choices)
    if choice is None:
        raise ValueError(f'"{question.choice_field}" must be one of: {", ".join(choices)}')
    return choice


def repaired_plan(written_calls: Sequence[ToolCall], tools: Sequence[ToolSpec], withheld_tools: set[str]) -> Plan:
    """Return a plan of the calls, each repaired, without duplicates or calls to the withheld tools."""
    tool_calls: list[ToolCall] = []
    repairs: list[Repair] = []
    withheld: list[ToolCall] = []
    for written_call in written_calls:
        tool_call, call_repairs = repair_call(written_call, tools)
        if tool_call in (*tool_calls, *withheld):
            continue
        if tool_call.name in withheld_tools:
            withheld.append(tool_call)
        else:
            tool_calls.append(tool_call)
            repairs += call_repairs
    return Plan(tuple(tool_calls), repairs=tuple(repairs), withheld=tuple(withheld))
