"""The crew, under a manager who assigns each task and checks the result.

Choose it when a second look at every step is worth three times the calls. After CrewAI's hierarchical process.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..engine.architecture import MODEL_OPTION
from ..engine.turn import Turn
from . import crew

SHAPE = "tasks"
OPTIONS = {"manager": MODEL_OPTION}
VISITS = 8
SEND_BACKS = 2

MANAGER = """\
You manage a crew and hold no policy. You do no task yourself, and speak only by calling `choose`. Give each task to \
the member best placed to do it: a researcher holds the one policy of their name, and the writer and the reviewer \
hold none. Then check the result against the expected output. Send it back only for a fault that you can name, and \
give that as your reason."""
ASSIGN = "Who should do this task? Any reason that you give is passed on to them."
CHECK = f"Choose accept for this result, or else send_back. {prompts.USUALLY.format('accept')}"
VERDICTS = ("send_back", "accept")


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    model = None if options["manager"] == MODEL_OPTION[0] else options["manager"]
    members = [replace(agent, lead="manager") for agent in crew.team(store, {})]
    choices = (*(agent.name for agent in members), *VERDICTS)
    return [Agent("manager", MANAGER, memory="dialogue", model=model, choices=choices), *members]


async def respond(turn: Turn) -> Words:
    outputs: dict[str, Words] = {}
    seen: list[Words] = []
    for task in crew.tasks(turn.store.teams):
        outputs[task.name] = await manage(turn.at(task.name), task, task.notes(outputs), seen)
    return outputs["review"]


async def manage(turn: Turn, task: crew.Task, notes: list[Words], seen: list[Words]) -> Words:
    """Assign a task and check its result. The one that follows the last send-back stands unchecked.

    `seen` is every task and result that the manager has had in this turn, and this adds to it.
    """
    manager, *members = turn.team.values()
    seen += [task.brief, Words(prompts.SYSTEM, f"{ASSIGN} {prompts.USUALLY.format(task.agent)}")]
    assigned = await turn.pick(manager, [one.name for one in members], task.agent, seen)
    [agent] = assigned.names
    if assigned.reason.strip():
        notes = [*notes, Words("manager", assigned.reason)]
    result = await task.perform(turn, agent, notes)
    for _ in range(SEND_BACKS):
        seen += [result, Words(prompts.SYSTEM, CHECK)]
        verdict = await turn.pick(manager, VERDICTS, "accept", seen)
        if verdict.names == ("accept",):
            return result
        reason = verdict.reason.strip() or "It is not the expected output."
        seen.append(Words("manager", f"I sent that back: {reason}"))
        notes = [*notes, turn.send_back(result, "manager", reason)]
        result = await task.perform(turn, agent, notes)
    seen.append(result)
    return result
