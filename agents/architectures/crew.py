"""A fixed list of tasks: research each policy, draft, review.

Choose it when every message needs the same steps. No call goes on routing, and no step is skipped. After CrewAI.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..engine.turn import Turn

SHAPE = "tasks"

WRITER = "You hold no policy. Each researcher knows one only, so you combine their rules yourself."
REVIEWER = "You hold no policy. You have seen many a discount forgotten, and trust no sum until you have redone it."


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
    findings = tuple(f"research {team}" for team in teams)
    research = [
        Task(
            findings[place],
            team,
            f"Find what the {team} policy says that bears on the customer's last message, building on any research "
            "before yours. Use your tools to look up what you need.",
            "The rules and figures that apply, exactly, or one line to say that none does.",
            findings[:place],
        )
        for place, team in enumerate(teams)
    ]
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


def member(name: str, task: str, role: str, goal: str, backstory: str) -> Agent:
    return Agent(name, f"Role: {role}\nGoal: {goal}\nBackstory: {backstory}", memory="dialogue", task=task)


def researcher(team: str) -> Agent:
    backstory = f"{prompts.specialist(team)} {prompts.REPORTS_ONLY}"
    agent = member(team, f"research {team}", f"{team} researcher", "Miss no rule.", backstory)
    return replace(agent, policies=(team,), read_only=True)


def with_actions(agent: Agent, store: Store) -> Agent:
    """Give the store's tools to the member who has the final figure."""
    return replace(agent, instructions=f"{agent.instructions} {prompts.TAKES_ACTION}", serves=store.teams)


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    writer = member("writer", "draft", "support writer", "Give one complete and right answer.", WRITER)
    reviewer = member("reviewer", "review", "quality reviewer", "Let no wrong figure reach a customer.", REVIEWER)
    return [*map(researcher, store.teams), writer, with_actions(reviewer, store)]


async def respond(turn: Turn) -> Words:
    outputs: dict[str, Words] = {}
    for task in tasks(turn.store.teams):
        outputs[task.name] = await task.perform(turn, task.agent, task.notes(outputs))
    return outputs["review"]
