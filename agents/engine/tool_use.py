"""Give an agent its tools, and run the ones that it calls."""

from collections.abc import Iterable
from itertools import groupby

from ...frozen import replace
from ...policies.store import ESCALATE
from ...transcripts.events import SkillLoaded, ToolReturned, storable
from ...transcripts.requests import ToolCall
from ...transcripts.storage.errors import LogError
from ...transcripts.turns import Call
from .. import prompts
from ..agent import Agent
from ..tools import Forward, Outcome, Result, Skill, Tool, ToolError
from .context import TurnContext
from .limits import TurnStoppedError
from .store_tools import EVERY_AGENT


def with_tools(turn: TurnContext, agent: Agent, to_customer: bool) -> Agent:
    """Return an agent with the store's and the job's tools added to its own.

    Loading a skill unlocks tools but does not change their order, so that the request stays cacheable.
    """
    tools_by_team = turn.caller.store_tools
    is_first_agent = agent.name == turn.desk.team[0].name
    loaded = turn.desk.skills if is_first_agent or agent.loads else ()

    tools = {tool.name: tool for tool in agent.tools}
    for team in agent.loads:
        reason = f"This tool works once the {team} policy is loaded."
        tools |= {tool.name: replace(tool, locked=reason) for tool in tools_by_team.get(team, ())}
    for team in (EVERY_AGENT, *agent.policies, *agent.serves, *loaded):
        offered = tools_by_team.get(team, ())
        tools |= {tool.name: tool for tool in (read_only_forms(offered) if agent.read_only else offered)}
    if agent.escalates:
        tools |= {tool.name: tool for offered in tools_by_team.values() for tool in offered if tool.name == ESCALATE}
    if to_customer:
        tools |= {tool.name: tool for tool in turn.caller.job.answering_tools}
    return replace(agent, tools=tuple(tools.values()))


def read_only_forms(tools: Iterable[Tool]) -> list[Tool]:
    """Return the tools that change nothing, and the read-only form of each that may not."""
    return [tool.read_only_form or tool for tool in tools if tool.read_only or tool.read_only_form]


async def run_tools(turn: TurnContext, agent: Agent, call: Call) -> list[Outcome | None]:
    """Run a model call's tool calls in order, and return each one's outcome, or None if it failed.

    Neighbouring calls run at once if their tools allow it. Any other call waits for those before it.
    """
    parallel_tools = {tool.name for tool in agent.tools if tool.read_only or tool.parallel}
    outcomes: list[Outcome | None] = []
    for is_parallel, tool_calls in groupby(call.tool_calls, lambda tool_call: tool_call.name in parallel_tools):
        if is_parallel:
            outcomes += await turn.together(run_tool(turn, agent, call, tool_call) for tool_call in tool_calls)
        else:
            outcomes += [await run_tool(turn, agent, call, tool_call) for tool_call in tool_calls]
    return outcomes


async def run_tool(turn: TurnContext, agent: Agent, call: Call, tool_call: ToolCall) -> Outcome | None:
    """Run one tool call and record its result. An exception goes back to the model, and the turn goes on."""
    tools = {tool.name: tool for tool in agent.tools}
    try:
        if tool_call.name not in tools:
            raise ToolError(f"There is no tool '{tool_call.name}'. Your tools: {', '.join(tools) or 'none'}.")
        outcome = await tools[tool_call.name].run(turn.inside(call), tool_call.arguments)
    except (TurnStoppedError, LogError):
        raise  # The tool consulted another agent, and the whole turn has to stop.
    except (Exception, SystemExit) as error:
        text = str(error) if isinstance(error, ToolError) else f"The tool failed. {type(error).__name__}: {error}"
        turn.caller.record(call, ToolReturned(tool_call.id, safe_to_save(turn, text), ok=False))
        return None
    record_outcome(turn, call, tool_call, outcome)
    return outcome


def record_outcome(turn: TurnContext, call: Call, tool_call: ToolCall, outcome: Outcome) -> None:
    """Record a tool call's result. That of a handoff is left to the loop, which takes only the first."""
    match outcome:
        case Result(text, events):
            turn.caller.record(call, ToolReturned(tool_call.id, safe_to_save(turn, text)), *events)
        case Forward():
            turn.caller.record(call, ToolReturned(tool_call.id, "recorded"))
        case Skill(name):
            document = prompts.document(turn.store.policy(name))
            turn.caller.record(call, ToolReturned(tool_call.id, document), SkillLoaded(name, tool_call.id))


def safe_to_save(turn: TurnContext, text: str) -> str:
    """Mask any key in a tool's output, and replace characters that the database cannot hold."""
    return turn.caller.mask_secrets(storable(text))
