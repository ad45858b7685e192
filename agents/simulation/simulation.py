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
from .model_customer import ModelCustomer, SimulatorError
from .scoring import score
from .scripted_customer import ScriptedCustomer

MAX_TURNS = 10


class Simulation:
    """One run of a scenario in a conversation. `customer_model` plays the customer, unless it is the offline model."""

    def __init__(self, chat: Conversation, scenario: Scenario, persona: Persona, customer_model: Model) -> None:
        assert chat.store.calculator is not None
        self.chat = chat
        self.scenario = scenario
        self.persona = persona
        self.script = ScriptedCustomer(scenario, persona, chat.store.calculator)
        self.model_customer: ModelCustomer | None = None
        if not customer_model.rule_based:
            # The job holds a benchmark's settings and cache, which apply to the customer's model too.
            self.model_customer = ModelCustomer(self.script, customer_model, chat.settings.job, chat.store.name)
        # The scorecard, once the simulation has finished.
        self.card: Scorecard | None = None

    async def run(self) -> Scorecard:
        """Chat until the customer leaves, a turn gives no answer or MAX_TURNS is reached. Return the scorecard."""
        message: str | None = self.script.opening()
        simulator_error = None
        try:
            while message and self.chat.session.state.turns < MAX_TURNS:
                turn = await self.chat.send(message)
                if turn.stop != "answered":
                    break
                message = await self.next_message()
        except (SimulatorError, MessageError) as error:
            simulator_error = str(error)
        except TurnStoppedError as error:
            simulator_error = f"The customer's model failed. {error}"
        return self.finish(simulator_error)

    async def next_message(self) -> str | None:
        """Return the customer's next message, or None if they leave, as they do after a refund or an escalation."""
        state = self.chat.session.state
        if state.refunds or state.escalated:
            return None
        turns = self.chat.session.turns_in_context
        customer = self.model_customer
        if customer is None:
            return self.script.reply(turns)
        try:
            return await with_retries(partial(customer.reply, turns), customer.model.retries, lambda waited: None)
        finally:
            if customer.usage.total:
                self.chat.record(CustomerPlayed(customer.model.name, customer.usage))
                customer.usage = Usage()

    def finish(self, simulator_error: str | None = None) -> Scorecard:
        """Score the chat as it stands, record the scorecard and return it."""
        score_chat = partial(score, self.chat.session, self.chat.store, self.scenario, self.persona)
        self.card, expected = score_chat(simulator_error)
        withheld = self.withheld_fact_labels()
        if self.card.outcome == "wrong" and withheld:
            # The agent is not to blame for a fact that it asked for and never got.
            self.card, expected = score_chat(f"The customer never gave: {', '.join(withheld)}.")
        if expected:
            self.chat.record(expected, Scored(self.card))
        else:
            self.chat.record(Scored(self.card))
        return self.card

    def withheld_fact_labels(self) -> list[str]:
        """Return the labels of the facts that the customer's model was asked for and did not give."""
        if self.model_customer is None:
            return []
        facts = self.script.calculator.facts
        return sorted(facts[name].label if name in facts else name for name in self.model_customer.withheld_facts)
