"""Play a scenario from its opening to its scorecard."""

from dataclasses import replace
from functools import partial

from ...policies.scenario import Persona, Scenario
from ...policies.supply.facts import LABELS
from ...transcripts.events import CustomerPlayed, Scored
from ...transcripts.storage.catalogue import Kind, as_title
from ...transcripts.values import Scorecard, Usage
from ..engine.conversation import Conversation, MessageError
from ..engine.limits import TurnStoppedError
from ..engine.retries import patiently
from ..models.protocol import Model
from .customers import Actor, SimulatorError, Templates
from .scoring import score

MOST_TURNS = 10


class Simulation:
    def __init__(self, chat: Conversation, scenario: Scenario, persona: Persona, customer: Model, kind: Kind) -> None:
        self.chat, self.scenario, self.persona = chat, scenario, persona
        self.script = Templates(scenario, persona)
        self.player = self.script if customer.rule_based else Actor(self.script, customer)
        self.card: Scorecard | None = None
        chat.simulated = True
        chat.sign_in(scenario.customer)
        chat.session.entry = replace(chat.session.entry, kind=kind, title=as_title(f"{kind.title()}: {scenario.title}"))

    async def run(self) -> Scorecard:
        message: str | None = self.script.opening()
        fault = None
        if isinstance(self.player, Actor):
            self.player.job = self.chat.job  # A benchmark's settings and cache are for the customer too.
        try:
            while message and self.chat.session.state.turns < MOST_TURNS:
                if (await self.chat.send(message)).stop != "answered":
                    break
                message = await self.next_message()
        except (SimulatorError, MessageError) as error:
            fault = str(error)
        except TurnStoppedError as error:
            fault = f"The customer's model failed. {error}"
        return self.finish(fault)

    async def next_message(self) -> str | None:
        state = self.chat.session.state
        reply = partial(self.player.reply, self.chat.session.turns_in_context, bool(state.refunds or state.escalated))
        if not isinstance(self.player, Actor):
            return await reply()
        try:
            return await patiently(reply, self.player.model.retries, lambda waited: None)
        finally:
            if self.player.usage.total:
                self.chat.record(CustomerPlayed(self.player.model.name, self.player.usage))
                self.player.usage = Usage()

    def finish(self, fault: str | None = None) -> Scorecard:
        scored = partial(score, self.chat.session, self.scenario, self.persona)
        self.card, known = scored(fault)
        if self.card.outcome == "wrong" and isinstance(self.player, Actor) and self.player.withheld:
            kept = ", ".join(sorted(LABELS.get(name, name) for name in self.player.withheld))
            self.card, known = scored(f"The customer never gave: {kept}.")
        self.chat.record(*([known] if known else []), Scored(self.card))
        return self.card
