"""Lead from the list of scenarios to a chat, to its scorecard, and round again."""

from textual.app import App

from ...agents.engine.architecture import Architecture
from ...agents.simulation.simulator import Simulator
from ...agents.variants import Axes
from ...policies.scenarios import Scenario
from ..dialogs.scenarios import Role, ScenarioPicker
from .desks import desk_for
from .scenario import ScenarioScreen
from .scorecard import Replay, ScorecardScreen, TryAgain


async def play_scenarios(
    app: App[object],
    simulator: Simulator,
    first: tuple[Role, Scenario] | None,
    architecture: Architecture,
    axes: Axes,
) -> str | None:
    """Let the user pick a scenario, play it and read its scorecard, again and again until they close the list.

    `first` is played before the list is shown. `architecture` is the one to watch, or to compare a trainee with. If a
    session is chosen for replay on a scorecard, return its id.
    """
    choice = first or await app.push_screen_wait(ScenarioPicker(simulator))
    while choice:
        role, scenario = choice
        screen: ScenarioScreen
        if role == "train":
            screen = desk_for(*simulator.training(scenario))
        else:
            screen = ScenarioScreen(simulator.simulation(scenario, architecture))
        if await app.push_screen_wait(screen):
            scorecard = ScorecardScreen(simulator, screen.simulation, architecture, axes)
            match await app.push_screen_wait(scorecard):
                case Replay(session_id):
                    return session_id
                case TryAgain():
                    continue
        choice = await app.push_screen_wait(ScenarioPicker(simulator, scenario.id))
    return None
