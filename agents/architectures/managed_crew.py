"""The crew, under a manager who assigns each task and checks the result.

Choose it when a second look at every step is worth three times the calls. It is modelled on CrewAI's hierarchical
process.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..engine.architecture import MODEL_OPTION
from ..engine.turn import Turn
from . import crew

SHAPE = "tasks"  # How the panel draws the team.
OPTIONS = {"manager": MODEL_OPTION}
VISITS = 8  # The model calls that a turn may make for each agent and each policy.
MAX_SEND_BACKS = 2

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


def calls_needed(store: Store, options: Mapping[str, str]) -> int:
    """Return the calls to assign, do and check each task."""
    return 3 * crew.calls_needed(store, options)


async def respond(turn: Turn) -> Words:
    outputs: dict[str, Words] = {}
    notes_by_task: dict[str, list[Words]] = {}
    for task in crew.tasks(turn.store.teams):
        outputs[task.name] = await manage(turn.at(task.name), task, task.notes(outputs), notes_by_task)
    return outputs["review"]


async def manage(turn: Turn, task: crew.Task, task_notes: list[Words], notes_by_task: dict[str, list[Words]]) -> Words:
    """Have the manager assign a task and check the result. The result after the last send-back stands unchecked.

    `notes_by_task` holds what the manager saw and said during each task, and this adds the present one. Of the earlier
    tasks, the manager is shown those that this one builds on.
    """
    manager, *members = turn.team.values()
    earlier_notes = [note for name in task.context for note in notes_by_task[name]]
    manager_notes = [task.brief, Words(prompts.SYSTEM, f"{ASSIGN} {prompts.USUALLY.format(task.agent)}")]
    notes_by_task[task.name] = manager_notes
    names = [member.name for member in members]
    assignment = await turn.pick(manager, names, task.agent, earlier_notes + manager_notes)
    [assignee] = assignment.names
    if assignment.reason.strip():
        task_notes = [*task_notes, Words("manager", assignment.reason)]

    result = await task.perform(turn, assignee, task_notes)
    for _ in range(MAX_SEND_BACKS):
        manager_notes += [result, Words(prompts.SYSTEM, CHECK)]
        verdict = await turn.pick(manager, VERDICTS, "accept", earlier_notes + manager_notes)
        if verdict.names == ("accept",):
            return result
        reason = verdict.reason.strip() or "It is not the expected output."
        manager_notes.append(Words("manager", f"I sent that back: {reason}"))
        task_notes = [*task_notes, turn.send_back(result, "manager", reason)]
        result = await task.perform(turn, assignee, task_notes)
    manager_notes.append(result)
    return result
