"""Specialists and a reviewer share one thread until it is closed.

Choose it when colleagues should correct each other. Everyone rereads the thread in every round. After AutoGen.
"""

import random
from collections.abc import Mapping
from dataclasses import replace

from ...policies.store import Store
from ...transcripts.notes import without_markers
from .. import prompts
from ..agent import Agent, Words
from ..engine.turn import Turn

SHAPE = "table"
OPTIONS = {"speaker": ("auto", "round_robin", "random")}
VISITS = 5
WORD = "TERMINATE"

MANAGER = """\
You run a group chat about the customer's last message, and speak only by calling `choose` with who is next. Choose \
a specialist whose policy could bear on the answer and who has yet to speak, or who has been asked something. \
Choose the reviewer once the rules are all there, or if no policy is needed. The group reads any reason you give."""
MEMBER = "You are in a group chat. Build on what your colleagues have said, correct it, and do not repeat it."
REVIEWER = f"""\
You are the reviewer in a group chat, and hold no policy. Combine the specialists' rules and check the working. If \
a rule is missing or a sum is wrong, say so and name who should speak. Once the thread holds all that a reply \
needs, state the result and {prompts.CLOSE_WITH.format(WORD)}."""
SUMMING_UP = "The discussion has ended. Write the one reply that it comes to, and state no rule that is not in it."


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    manager = Agent("manager", MANAGER if options["speaker"] == "auto" else "", memory="dialogue")
    specialists = (
        Agent(name, f"{prompts.specialist(name)} {MEMBER}", (name,), memory="dialogue", lead="manager")
        for name in store.teams
    )
    return [manager, *specialists, Agent("reviewer", REVIEWER, memory="dialogue", lead="manager", two_audiences=True)]


async def respond(turn: Turn) -> Words:
    thread = await discuss(turn)
    reviewer = replace(turn.team["reviewer"], unsaid=(WORD,))
    return await turn.answer(reviewer, [*thread, Words("manager", SUMMING_UP)])


async def discuss(turn: Turn) -> list[Words]:
    """An empty message is a pass, and is left out of the thread. Whoever has passed is not heard again."""
    manager, *members = turn.team
    thread: list[Words] = []
    order, passed = speaking_order(turn, members), set[str]()
    for number, name in enumerate(order, 1):
        now = turn.at(f"round {number} of {len(order)}")
        if turn.options["speaker"] == "auto":
            choice = await now.pick(turn.team[manager], members, name, thread)
            [name] = choice.names
            if choice.reason.strip():
                thread.append(Words(manager, f"{name} is next: {choice.reason.strip()}"))
        if name in passed:
            break
        said = await now.consult(turn.team[name], thread, may_pass=True)
        if text := without_markers(said.text, [WORD]):
            thread.append(replace(said, text=text))
        else:
            passed.add(name)
        if said.text.rstrip("*`\"'.! ").endswith(WORD):
            break
    return thread


def speaking_order(turn: Turn, members: list[str]) -> list[str]:
    """Twice round the table, and two rounds more. A manager that makes no valid choice falls back on it."""
    laps = [members] * 3
    if turn.options["speaker"] == "random":
        dice = random.Random(f"{turn.record.number} {turn.record.message}")
        laps = [dice.sample(members, len(members)) for _ in laps]
    return [name for lap in laps for name in lap][: 2 * len(members) + 2]
