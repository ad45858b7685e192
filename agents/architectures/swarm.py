"""Peers pass the conversation directly to each other, and see everything.

Choose it when a customer stays with one team for many turns. Nobody owns an answer that spans teams. It is modelled on
OpenAI's Swarm.
"""

from collections.abc import Mapping

from ...policies.store import Store
from ..agent import Agent, Words
from ..engine.turn import Turn
from ..tools import Tool, transfer

SHAPE = "peers"  # How the panel draws the team.

TRIAGE = """\
You are triage and hold no policy. Answer greetings yourself. For a question, transfer to the peer whose tool \
describes it best."""
PEER = """\
You are the {0} specialist, and the {0} policy is below. Your peers see this whole conversation, with every tool \
call and result, but not your policy. If another's policy changes the result and its rules are not in front of you, \
write down every rule and figure of yours that they will need, and transfer in the same message. Once you have every \
rule, answer the customer yourself."""
BACK_TO_TRIAGE = "Call this when the customer moves on to something that no peer's tool describes."


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    transfers = {}
    for policy in store.policies:
        transfers[policy.name] = transfer(policy.name, f"Call this for: {policy.description}")
    transfers["triage"] = transfer("triage", BACK_TO_TRIAGE)

    def transfers_from(name: str) -> tuple[Tool, ...]:
        return tuple(tool for target, tool in transfers.items() if target != name)

    triage = Agent("triage", TRIAGE, tools=transfers_from("triage"), memory="shared", escalates=True)
    peers = [
        Agent(name, PEER.format(name), policies=(name,), tools=transfers_from(name), memory="shared")
        for name in store.teams
    ]
    return [triage, *peers]


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)
