"""Find scenarios and personas by name, and set up simulations of them."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...frozen import replace
from ...policies.loading.files import FileError, toml_files
from ...policies.loading.scenarios import COMMON_PERSONAS, Persona, read_persona, read_scenario
from ...policies.scenarios import Scenario, scenario_from_case
from ...policies.store import Store
from ...transcripts.storage.session import Session
from ..architectures import ARCHITECTURES, DEFAULT_ARCHITECTURE
from ..engine.architecture import Architecture
from ..engine.oversight import Oversight
from ..engine.settings import ChatSettings
from ..engine.variant import Variant
from ..home import config_file
from ..variants import Axes
from ..workspace import Workspace
from . import trainee
from .simulation import Simulation

TRAINEE = Architecture("trainee", trainee)
WHERE_SCENARIOS_GO = "They go in a folder named scenarios, beside its store.toml."


@dataclass
class Simulator:
    """Sets up simulations. They use the store and the model of the session `like`, or else those of the workspace.

    `persona` takes the place of each scenario's own, and `customer_model` names the model that plays the customer.
    `trainee_name` is the name under which a person's scores are kept.
    """

    workspace: Workspace
    persona: str | None = None
    customer_model: str | None = None
    like: Session | None = None
    trainee_name: str = ""

    @cached_property
    def store(self) -> Store:
        return self.workspace.store_of(self.like) if self.like else self.workspace.store

    @cached_property
    def scenario_files(self) -> dict[str, Path]:
        """The store's scenarios by id. Those beside the user's config are for the store with the calculator."""
        own_files = toml_files(config_file().parent / "scenarios") if self.store.calculator else ()
        return {path.stem.lower(): path for path in (*self.store.scenario_files, *own_files)}

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        """Every scenario, by id, with the easiest first. It raises FileError if there are none."""
        if not self.scenario_files:
            raise FileError(f"The store '{self.store.name}' has no scenarios. {WHERE_SCENARIOS_GO}")
        scenarios = [read_scenario(path, self.store) for path in self.scenario_files.values()]
        return {scenario.id: scenario for scenario in sorted(scenarios, key=lambda scenario: scenario.level)}

    @cached_property
    def personas(self) -> dict[str, Persona]:
        """Every persona, by id."""
        return dict(sorted({persona.id: persona for persona in map(read_persona, persona_files(self.store))}.items()))

    def scenario(self, name: str | None) -> Scenario:
        """Return a scenario by its id, its file or a case's id. With no name, generate one, or else pick one."""
        if not (name or self.store.case_generator):
            return secrets.choice(list(self.scenarios.values()))
        name = (name or f"s{secrets.randbelow(1000)}-{secrets.randbelow(1000)}").strip()
        if name.lower().endswith(".toml"):
            return read_scenario(Path(name), self.store)
        if name.lower() in self.scenario_files:
            return read_scenario(self.scenario_files[name.lower()], self.store)
        case = self.store.find_case(name)
        if case and self.store.calculator:
            return scenario_from_case(case, self.store.calculator, self.personas)
        raise FileError(f"There is no scenario '{name}'. `kestrel scenarios` lists them.")

    def base_variant(self, architecture: Architecture) -> Variant:
        """Return an architecture with the simulator's own model and store."""
        return self.workspace.variant(architecture, self.like)

    def simulation(self, scenario: Scenario, architecture: Architecture) -> Simulation:
        """Set up a scenario for an architecture to answer."""
        [simulation] = self.simulations(scenario, Axes((architecture,)))
        return simulation

    def simulations(self, scenario: Scenario, axes: Axes) -> list[Simulation]:
        """Set up a scenario for each variant to answer."""
        title = f"Simulation: {scenario.title}"
        variants = axes.variants(self.workspace, self.base_variant(ARCHITECTURES[DEFAULT_ARCHITECTURE]))
        return [
            self.simulation_in(Session.new(self.workspace.log, "simulation", title), scenario, variant, ChatSettings())
            for variant in variants
        ]

    def training(self, scenario: Scenario) -> tuple[Simulation, trainee.Person]:
        """Set up a scenario for a person to answer. Their moves are made through the Person that is returned."""
        person = trainee.Person()
        title = (
            f"Training ({self.trainee_name}): {scenario.title}" if self.trainee_name else f"Training: {scenario.title}"
        )
        session = Session.new(self.workspace.log, "training", title)
        settings = ChatSettings(oversight=Oversight(person_is_agent=True), extra_models={person.name: person})
        return self.simulation_in(session, scenario, self.base_variant(TRAINEE), settings), person

    def simulation_in(
        self, session: Session, scenario: Scenario, variant: Variant, settings: ChatSettings
    ) -> Simulation:
        """Set up a scenario in a new session, with any variant and settings."""
        if variant.store.scenario_files != self.store.scenario_files:
            scenario = scenario_for_store(scenario, variant.store)
        persona = (self.persona or scenario.persona).lower()
        if persona not in self.personas:
            raise FileError(f"There is no persona '{persona}'. Choose from {', '.join(self.personas)}.")
        customer_model = self.workspace.find_side_model(self.customer_model, variant)
        chat = self.workspace.open(session, variant, replace(settings, customer=scenario.customer, simulated=True))
        name = self.trainee_name if settings.oversight.person_is_agent else None
        return Simulation(chat, scenario, self.personas[persona], customer_model, name)


def scenario_for_store(scenario: Scenario, store: Store) -> Scenario:
    """Return a store's own version of a scenario, if it has one that asks the same. Its right ending may differ."""
    versions = (read_scenario(path, store) for path in store.scenario_files if path.stem.lower() == scenario.id)
    return next((own for own in versions if own.asked_words == scenario.asked_words), scenario)


def persona_files(store: Store) -> tuple[Path, ...]:
    """Return the personas that every store has, then the store's own, and then the user's own."""
    return (*toml_files(COMMON_PERSONAS), *store.persona_files, *toml_files(config_file().parent / "personas"))
