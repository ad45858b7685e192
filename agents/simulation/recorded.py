"""Grade a recorded conversation by running its tool calls on a store's fresh records."""

from collections.abc import AsyncIterator, Sequence

from ...frozen import Frozen
from ...policies.loading.files import FileError
from ...policies.scenarios import Scenario
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.values import Check, Outcome, Usage
from ..architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE
from ..reading.reader import Reader
from .end_state import expected_state, replayed_end
from .expectations import TaskGrader, outcome_of
from .simulation import ear_for
from .simulator import Simulator


class Grade(Frozen):
    """How a recorded conversation did on each check of a scenario."""

    session: str
    scenario: str
    outcome: Outcome
    checks: list[Check]
    reader_tokens: int


def scenario_for(session: Session, simulator: Simulator, name: str | None) -> Scenario:
    """Return the scenario with a name or, with none, the one that a conversation says that it is an attempt at."""
    state = session.state
    task = state.task or (state.card.scenario if state.card else None)
    if name or (task and task.lower() in simulator.scenario_files):
        scenario = simulator.scenario(name or task)
    elif task:
        scenario = scenario_with_task_id(task, simulator)
    else:
        raise FileError(f"The conversation “{session.entry.title}” has no task id. Name its scenario with --scenario.")
    if scenario.goal != "task":
        raise FileError(f"The scenario '{scenario.id}' has no [expect] table to grade a conversation by.")
    return scenario


def scenario_with_task_id(task: str, simulator: Simulator) -> Scenario:
    for scenario in simulator.scenarios.values():
        if scenario.task_id == task:
            return scenario
    raise FileError(f"{simulator.store.name} has no scenario for the task '{task}'. Name one with --scenario.")


async def grade_all(sessions: Sequence[Session], simulator: Simulator, name: str | None) -> AsyncIterator[Grade]:
    """Grade each conversation, by the scenario with a name or else by its own. No session is changed.

    Every scenario is found and tried first, so that a faulty one is reported before the reader has cost anything.
    """
    scenarios = [scenario_for(session, simulator, name) for session in sessions]
    by_id = {scenario.id: scenario for scenario in scenarios}
    right_ends = {id: await expected_state(scenario, simulator.store) for id, scenario in by_id.items()}
    for session, scenario in zip(sessions, scenarios, strict=True):
        yield await grade_one(session, scenario, right_ends[scenario.id], simulator)


async def grade_one(session: Session, scenario: Scenario, right_end: State, simulator: Simulator) -> Grade:
    store = simulator.store
    state = session.state
    signed_in = store.find_customer(state.account.customer) if state.account else None
    end = await replayed_end(session, store, signed_in.id if signed_in else scenario.customer)

    workspace = simulator.workspace
    model = workspace.find_reader(workspace.variant(ARCHITECTURES[DEFAULT_ARCHITECTURE], like=session))
    grader = TaskGrader(scenario, right_end, session, end, ear_for(scenario, store), Reader(model) if model else None)
    checks = await grader.checks()
    usage = Usage.sum([reading.usage for reading in grader.readings])
    return Grade(session.id, scenario.id, outcome_of(checks), list(checks), usage.total)
