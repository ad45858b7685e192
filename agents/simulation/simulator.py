"""Find a scenario and a persona by name, and set up a run of them."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...policies.loading.files import FileError
from ...policies.scenario import Persona, Scenario, from_case, read_sheet, read_sheets
from ...policies.supply.generator import find_case
from ...transcripts.events import Scored
from ...transcripts.storage.catalogue import Kind
from ...transcripts.storage.session import Session
from ...transcripts.values import Scorecard
from ..architectures import Architecture
from ..config import config_file
from ..engine.oversight import Oversight
from ..models.protocol import Model
from ..workspace import Workspace
from . import trainee
from .simulation import Simulation

TRAINEE = Architecture("trainee", own=trainee)


@dataclass
class Casting:
    """`like` is the session whose model the runs use."""

    workspace: Workspace
    persona: str | None = None
    customer_model: str | None = None
    like: Session | None = None

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        found = read_sheets(Scenario, "scenarios", config_file().parent)
        return dict(sorted(found.items(), key=lambda pair: pair[1].level))

    @cached_property
    def personas(self) -> dict[str, Persona]:
        return read_sheets(Persona, "personas", config_file().parent)

    def scenario(self, name: str | None) -> Scenario:
        """A scenario's id or file, a case's id, or None for a new generated one."""
        wanted = (name or f"s{secrets.randbelow(1000)}-{secrets.randbelow(1000)}").strip()
        if wanted.lower().endswith(".toml"):
            return read_sheet(Scenario, Path(wanted))
        if wanted.lower() in self.scenarios:
            return self.scenarios[wanted.lower()]
        if case := find_case(wanted):
            return from_case(case, self.personas)
        raise FileError(f"There is no scenario '{wanted}'. `kestrel scenarios` lists them.")

    def simulation(self, scenario: Scenario, architecture: Architecture, seat: Model | None = None) -> Simulation:
        chat = self.workspace.start(like=self.like)
        if not chat.store.built_in:
            raise FileError("Scenarios are graded by Kestrel Supply's calculator, so they cannot run on another store.")
        persona = (self.persona or scenario.persona).lower()
        if persona not in self.personas:
            raise FileError(f"There is no persona '{persona}'. Choose from {', '.join(self.personas)}.")
        customer = self.workspace.beside(chat.session, self.customer_model)
        kind: Kind = "training" if seat else "simulation"
        chat.find_model = (lambda name: seat) if seat else chat.find_model
        chat.switch(architecture)
        return Simulation(chat, scenario, self.personas[persona], customer, kind)

    def training(self, scenario: Scenario) -> tuple[Simulation, trainee.Person]:
        simulation = self.simulation(scenario, TRAINEE, seat := trainee.Person())
        simulation.chat.oversight = Oversight(part=True)
        return simulation, seat

    def scores(self) -> list[tuple[str, float, Scorecard]]:
        """A person's own, oldest first, each with its session and its time."""
        log = self.workspace.log
        events = ((entry.id, one) for entry in log.sessions.of_kind("training") for one in log.events(entry.id))
        return [(id, event.at, event.card) for id, event in events if isinstance(event, Scored)]
