"""The crew, under a manager who assigns each task and checks the result.

Choose it when a second look at every step is worth three times the calls. After CrewAI's hierarchical process.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..turn import Turn
from . import crew
from .design import MODEL

SHAPE = "tasks"
OPTIONS = {"manager": MODEL}
VISITS = 8
SEND_BACKS = 2

MANAGER = """\
You manage a crew and hold no policy. You do no task yourself, and speak only by calling `choose`. Give each task to \
the member best placed to do it: a researcher holds the one policy of their name, and the writer and the reviewer \
hold none. Then check the result against the expected output. Send it back only for a fault that you can name, and \
give that as your reason."""
ASSIGN = "Who should do this task? Any reason that you give is passed on to them."
CHECK = "Do you accept this result, or send it back?"


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    model = None if options["manager"] == MODEL[0] else options["manager"]
    members = (replace(agent, lead="manager") for agent in crew.team(store, {}))
    return [Agent("manager", MANAGER, memory="dialogue", model=model), *members]


async def respond(turn: Turn) -> Words:
    outputs: dict[str, Words] = {}
    for task in crew.tasks(turn.store.teams):
        outputs[task.name] = await manage(turn.at(task.name), task, task.notes(outputs))
    return outputs["review"]


async def manage(turn: Turn, task: crew.Task, notes: list[Words]) -> Words:
    """Assign a task and check its result. The one that follows the last send-back stands unchecked."""
    manager, *members = turn.team.values()
    question = Words("the system", f"{ASSIGN} {prompts.USUALLY.format(task.agent)}")
    assigned = await turn.pick(manager, [one.name for one in members], task.agent, [task.brief, question])
    [agent], advice = assigned.names, [Words("manager", assigned.reason)] if assigned.reason.strip() else []
    result = await task.perform(turn, agent, [*notes, *advice])
    for _ in range(SEND_BACKS):
        evidence = [*notes, result, Words("the system", CHECK)]
        verdict = await turn.pick(manager, ["send_back", "accept"], "accept", evidence)
        if verdict.names == ("accept",):
            break
        objection = turn.send_back(result, "manager", verdict.reason.strip() or "It is not the expected output.")
        result = await task.perform(turn, agent, [*notes, *advice, objection])
    return result
