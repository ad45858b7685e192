"""A supervisor lends the conversation to one worker at a time.

Choose it when workers need the customer's own words, and one agent should own the answer. After LangGraph's supervisor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..engine.turn import Turn
from ..tools import Forward, Tool, ToolError, tool, transfer

OPTIONS = {"forward": ("off", "on")}

SUPERVISOR = """\
You are a supervisor and hold no policy yourself. Transfer to one worker at a time. They read the conversation as it \
stands, and only their last message comes back to you. Go on until you have heard from everyone whose part could \
bear on the question, then combine what they said. Whoever reads your message has not seen theirs, so keep every \
rule and figure exact. Answer a greeting yourself."""
FORWARDING = """\
If a single worker has answered, and that message is complete and fit for the customer, call `forward_message` \
and do not rewrite it."""
FORWARDED = f"{prompts.FORWARDED} If your policy settles the question alone, write it for them."


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    if options["forward"] == "off":
        return supervising("supervisor", [[worker(name)] for name in store.teams])
    workers = [[worker(name, remark=FORWARDED)] for name in store.teams]
    return supervising("supervisor", workers, FORWARDING, [tool(forward_message)])


def worker(team: str, remark: str = "") -> Agent:
    return Agent(team, f"{prompts.specialist(team)} {remark}".strip(), (team,), memory="shared")


def supervising(name: str, teams: Sequence[list[Agent]], remark: str = "", tools: Sequence[Tool] = ()) -> list[Agent]:
    """A supervisor and all who are under it. Each of its teams is one worker, or another supervisor's whole team."""
    ways = (transfer(members[0].name, about(members), returns=True) for members in teams)
    head = Agent(name, f"{SUPERVISOR} {remark}".strip(), tools=(*ways, *tools), memory="shared")
    return [head, *(replace(agent, lead=agent.lead or name) for members in teams for agent in members)]


def about(members: list[Agent]) -> str:
    held = [policy for agent in members for policy in agent.policies]
    holds = prompts.HOLDS.format(", ".join(held) or "none")
    return f"Pass the conversation to {members[0].name}. {prompts.HANDS_BACK} {holds}"


def forward_message(turn: Turn) -> Forward:
    """Send the one worker's last message to the customer, unchanged."""
    heard = {back.agent or "": back.text for call in turn.record.calls.values() if (back := call.handback)}
    if len(heard) != 1:
        raise ToolError(f"{len(heard)} workers have answered this message, and only a sole one can be forwarded.")
    [(name, text)] = heard.items()
    return Forward(name, text, max(call.id for call in turn.record.calls.values() if call.agent == name))


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)
