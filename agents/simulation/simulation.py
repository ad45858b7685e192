"""Play a scenario from its opening to its scorecard."""

from functools import partial

from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...transcripts.events import CustomerPlayed, Scored
from ...transcripts.values import Scorecard, Usage
from ..engine.conversation import Conversation, MessageError
from ..engine.limits import TurnStoppedError
from ..engine.retries import with_retries
from ..models.protocol import Model
from .customers import Actor, SimulatorError, Templates
from .scoring import score

MOST_TURNS = 10


class Simulation:
    """One run of a scenario in a conversation. `customer_model` plays the customer, unless it is the offline model."""

    def __init__(self, chat: Conversation, scenario: Scenario, persona: Persona, customer_model: Model) -> None:
        assert chat.store.calculator is not None
        self.chat = chat
        self.scenario = scenario
        self.persona = persona
        self.script = Templates(scenario, persona, chat.store.calculator)
        self.player: Templates | Actor = self.script
        if not customer_model.rule_based:
            # A benchmark's settings and cache are in its job, and are for the customer too.
            self.player = Actor(self.script, customer_model, chat.settings.job, chat.store.name)
        self.card: Scorecard | None = None

    async def run(self) -> Scorecard:
        message: str | None = self.script.opening()
        fault = None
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
            return await with_retries(reply, self.player.model.retries, lambda waited: None)
        finally:
            if self.player.usage.total:
                self.chat.record(CustomerPlayed(self.player.model.name, self.player.usage))
                self.player.usage = Usage()

    def finish(self, fault: str | None = None) -> Scorecard:
        scored = partial(score, self.chat.session, self.chat.store, self.scenario, self.persona)
        self.card, known = scored(fault)
        if self.card.outcome == "wrong" and isinstance(self.player, Actor) and self.player.withheld:
            facts = self.script.calculator.facts
            kept = ", ".join(sorted(facts[name].label if name in facts else name for name in self.player.withheld))
            self.card, known = scored(f"The customer never gave: {kept}.")
        self.chat.record(*([known] if known else []), Scored(self.card))
        return self.card
