"""A fixed list of tasks: research each policy, draft, review.

Choose it when every message needs the same steps. No call goes on routing, and no step is skipped. It is modelled on
CrewAI.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...frozen import Frozen
from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..engine.turn import Turn

SHAPE = "tasks"  # How the panel draws the team.
# The most colleagues that a researcher hears of. If each heard of all the others, a turn's tokens would grow with the
# square of the number of policies.
MAX_COLLEAGUES = 10

# The backstories of the two members who hold no policy.
WRITER = "You hold no policy. Each researcher knows one only, so you combine their rules yourself."
REVIEWER = "You hold no policy. You have seen many a discount forgotten, and trust no sum until you have redone it."


class Task(Frozen):
    """A step of the crew's work.

    `context` names the earlier tasks whose output it receives. The output of the `final` task goes to the customer.
    """

    name: str
    agent: str
    description: str
    expected_output: str
    context: tuple[str, ...] = ()
    final: bool = False

    @property
    def brief(self) -> Words:
        return Words("the task list", f"Task: {self.description}\nExpected output: {self.expected_output}")

    def notes(self, outputs: Mapping[str, Words]) -> list[Words]:
        """Return what the task's agent is given: the earlier outputs that it needs, and then the brief."""
        return [*(outputs[name] for name in self.context), self.brief]

    async def perform(self, turn: Turn, agent: str, notes: Sequence[Words]) -> Words:
        if self.final:
            return await turn.at(self.name).answer(turn.team[agent], notes)
        return await turn.at(self.name).consult(turn.team[agent], notes)


def tasks(teams: Sequence[str]) -> list[Task]:
    """Return the tasks in order: research for each team, then the draft, then the review."""
    research_names = tuple(f"research {team}" for team in teams)
    research = [
        Task(
            research_names[index],
            team,
            f"Find what the {team} policy says that bears on the customer's last message, building on any research "
            "before yours. Use your tools to look up what you need.",
            "The rules and figures that apply, exactly, or one line to say that none does.",
            context=research_names[max(0, index - MAX_COLLEAGUES) : index],
        )
        for index, team in enumerate(teams)
    ]
    draft = Task(
        "draft",
        "writer",
        "Combine the research into an answer to the customer's last message.",
        "A short reply that shows the working for any figure.",
        context=research_names,
    )
    review = Task(
        "review",
        "reviewer",
        "Check each rule and sum in the draft against the research, and mend what is wrong.",
        "The finished reply and nothing else: no remarks on the draft.",
        context=(*research_names, "draft"),
        final=True,
    )
    return [*research, draft, review]


def member(name: str, task: str, role: str, goal: str, backstory: str) -> Agent:
    """Return an agent whose instructions are in CrewAI's form."""
    return Agent(name, f"Role: {role}\nGoal: {goal}\nBackstory: {backstory}", memory="dialogue", task=task)


def researcher(team: str, store: Store) -> Agent:
    """Return the member who holds a team's policy. In a large store, the other policies are not listed for them."""
    colleagues = len(store.teams) - 1
    backstory = f"{prompts.specialist(team)} {prompts.REPORTS_ONLY}"
    agent = member(team, f"research {team}", f"{team} researcher", "Miss no rule.", backstory)
    return replace(agent, policies=(team,), read_only=True, sees_directory=colleagues <= MAX_COLLEAGUES)


def with_store_tools(agent: Agent, store: Store) -> Agent:
    """Give the store's tools to the member who has the final figure."""
    return replace(agent, instructions=f"{agent.instructions} {prompts.TAKES_ACTION}", serves=store.teams)


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    writer = member("writer", "draft", "support writer", "Give one complete and right answer.", WRITER)
    reviewer = member("reviewer", "review", "quality reviewer", "Let no wrong figure reach a customer.", REVIEWER)
    return [*(researcher(name, store) for name in store.teams), writer, with_store_tools(reviewer, store)]


def calls_needed(store: Store, options: Mapping[str, str]) -> int:
    """Return the number of tasks, each of which takes a call."""
    return len(store.teams) + 2


async def respond(turn: Turn) -> Words:
    outputs: dict[str, Words] = {}
    for task in tasks(turn.store.teams):
        outputs[task.name] = await task.perform(turn, task.agent, task.notes(outputs))
    return outputs["review"]
