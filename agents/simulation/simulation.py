"""Play a scenario from its opening to its scorecard."""

from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...transcripts.events import CustomerPlayed, Scored
from ...transcripts.values import Scorecard
from ..engine.conversation import Conversation, MessageError
from ..engine.limits import TurnStoppedError
from ..engine.side_calls import SideCaller
from ..models.protocol import Model
from .customer_checks import SimulatorError
from .model_customer import ModelCustomer
from .scoring import bears_on_answer, score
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
            caller = SideCaller(customer_model, chat.settings.job)
            self.model_customer = ModelCustomer(self.script, caller, chat.store.name)
        self.is_scoring = False

    @property
    def card(self) -> Scorecard | None:
        """The scorecard, once the simulation has finished."""
        return self.chat.session.state.card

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
        return await self.finish(simulator_error)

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
            return await customer.reply(turns)
        finally:
            usage = customer.caller.take_usage()
            if usage.total:
                self.chat.record(CustomerPlayed(customer.caller.model.name, usage))

    async def finish(self, simulator_error: str | None = None) -> Scorecard:
        """Score the chat as it stands, record the scorecard and return it."""
        self.is_scoring = True
        card = await score(self.chat, self.scenario, self.persona, simulator_error, self.withholding())
        self.chat.record(Scored(card))
        return card

    def withholding(self) -> str | None:
        """Describe a fact that matters, and that the customer's model was asked for and did not give."""
        withheld = self.model_customer.withheld_facts if self.model_customer else {}
        facts = self.script.calculator.facts
        for name, line in withheld.items():
            if name in facts and bears_on_answer(self.scenario.case, name):
                return str(SimulatorError(f"The customer was asked for {facts[name].label}, and never gave it", line))
        return None
