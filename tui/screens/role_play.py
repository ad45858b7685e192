"""The way through a scenario: pick it, play it, and see its scorecard."""

from textual.app import App

from ...agents.engine.architecture import Architecture
from ...agents.simulation.simulator import Simulator
from ...policies.scenarios import Scenario
from ..dialogs.scenarios import Role, ScenarioPicker
from .scenario import ScenarioScreen
from .scorecard import ScorecardScreen


async def role_play(
    app: App[object],
    simulator: Simulator,
    role: Role,
    scenario: Scenario | None,
    watched: Architecture,
    lanes: list[Architecture],
) -> str | None:
    """Goes back to the list after each scenario. Returns the id of a session, if one is chosen for replay."""
    while chosen := (role, scenario) if scenario else await app.push_screen_wait(ScenarioPicker(simulator)):
        (role, picked), scenario = chosen, None
        simulation, seat = (
            simulator.training(picked) if role == "train" else (simulator.simulation(picked, watched), None)
        )
        scored = await app.push_screen_wait(ScenarioScreen(simulation, seat))
        if scored and (id := await app.push_screen_wait(ScorecardScreen(simulator, simulation, lanes))):
            return id
    return None
