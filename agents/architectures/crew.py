"""A fixed list of tasks: research each policy, draft, review.

Choose it when every message needs the same steps. No call goes on routing, and no step is skipped. After CrewAI.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..turn import Turn

SHAPE = "tasks"


@dataclass(frozen=True)
class Task:
    """`context` names the earlier tasks whose output it receives. The `final` one's goes to the customer."""

    name: str
    agent: str
    description: str
    expected: str
    context: tuple[str, ...] = ()
    final: bool = False

    @property
    def brief(self) -> Words:
        return Words("the task list", f"Task: {self.description}\nExpected output: {self.expected}")

    def notes(self, outputs: Mapping[str, Words]) -> list[Words]:
        return [*(outputs[name] for name in self.context), self.brief]

    async def perform(self, turn: Turn, agent: str, notes: Sequence[Words]) -> Words:
        speak = turn.at(self.name).answer if self.final else turn.at(self.name).consult
        return await speak(turn.team[agent], notes)


def tasks(teams: Sequence[str]) -> list[Task]:
    research = [
        Task(
            f"research {team}",
            team,
            f"Find what the {team} policy says that bears on the customer's last message, and use your tools if it "
            "asks for something to be done.",
            "The rules and figures that apply, exactly, or one line to say that none does.",
        )
        for team in teams
    ]
    findings = tuple(task.name for task in research)
    draft = Task(
        "draft",
        "writer",
        "Combine the research into an answer to the customer's last message.",
        "A short reply that shows the working for any figure.",
        findings,
    )
    review = Task(
        "review",
        "reviewer",
        "Check each rule and sum in the draft against the research, and mend what is wrong.",
        "The finished reply and nothing else: no remarks on the draft.",
        (*findings, "draft"),
        final=True,
    )
    return [*research, draft, review]


def member(name: str, task: str, role: str, goal: str, backstory: str, policies: tuple[str, ...] = ()) -> Agent:
    return Agent(name, f"Role: {role}\nGoal: {goal}\nBackstory: {backstory}", policies, memory="dialogue", task=task)


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    researchers = [
        member(name, f"research {name}", f"{name} researcher", "Miss no rule.", prompts.specialist(name), (name,))
        for name in store.teams
    ]
    writing = "You hold no policy. Each researcher knows one only, so you combine their rules yourself."
    reviewing = (
        "You hold no policy. You have seen many a discount forgotten, and trust no sum until you have redone it."
    )
    return [
        *researchers,
        member("writer", "draft", "support writer", "Give one complete and right answer.", writing),
        member("reviewer", "review", "quality reviewer", "Let no wrong figure reach a customer.", reviewing),
    ]


async def respond(turn: Turn) -> Words:
    outputs: dict[str, Words] = {}
    for task in tasks(turn.store.teams):
        outputs[task.name] = await task.perform(turn, task.agent, task.notes(outputs))
    return outputs["review"]
