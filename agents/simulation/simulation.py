"""Play a scenario from its opening to its scorecard."""

from contextlib import suppress

from ...frozen import replace
from ...policies.calculation import Value
from ...policies.language.named_facts import NamedFacts
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...policies.store import Store
from ...transcripts.events import CustomerPlayed, MoodChanged, Scored
from ...transcripts.state import State
from ...transcripts.values import Scorecard
from ..engine.conversation import Conversation, MessageError
from ..engine.limits import TurnStoppedError
from ..engine.side_calls import SideCaller
from ..models.protocol import Model
from .actions import actions_outside_records, calls_made, was_taken
from .customer_checks import SimulatorError
from .end_state import count_actions, expected_state
from .listening import Ear, Heard
from .model_customer import ModelCustomer
from .mood import Temper
from .scoring import bears_on_answer, score
from .scripted_customer import ScriptedCustomer
from .telling import has_told_all

MAX_TURNS = 10
# A person writes shorter messages than a model, and so needs more of them.
MAX_TRAINEE_TURNS = 20
# The turns that are added for each expected action after the first.
TURNS_PER_ACTION = 4
# What the customer says when they are done, so that a trainee has the chance to close the chat.
FAREWELLS = {"furious": "Fine. That's all.", "annoyed": "Right. That's all, then."}
FAREWELL = "Thank you, that's all I needed."


class Simulation:
    """One run of a scenario in a conversation. `customer_model` plays the customer, unless it is the offline model.

    `trainee` is the name of the person in the agent's seat. It is "" if they gave none, and None for an architecture.
    """

    def __init__(
        self,
        chat: Conversation,
        scenario: Scenario,
        persona: Persona,
        customer_model: Model,
        trainee: str | None = None,
    ) -> None:
        store = chat.store
        self.chat = chat
        self.scenario = scenario
        self.trainee = trainee
        ear = ear_for(scenario, store)
        self.script = ScriptedCustomer(scenario, persona, store.calculator, ear, known_facts(scenario, store))
        self.temper = Temper(persona.mood)
        self.model_customer: ModelCustomer | None = None
        if not customer_model.rule_based:
            # The job holds a benchmark's settings and cache, which apply to the customer's model too.
            caller = SideCaller(customer_model, chat.settings.job, chat.settings.max_tokens)
            self.model_customer = ModelCustomer(self.script, caller, store.name, self.temper)
        self.right_end = State()  # What the expected actions change, once `run` has worked that out.
        self.has_said_farewell = False
        self.is_scoring = False

    @property
    def card(self) -> Scorecard | None:
        """The scorecard, once the simulation has finished."""
        return self.chat.session.state.card

    @property
    def has_acted(self) -> bool:
        """Whether the agent has done as much as is expected or, if nothing is, anything at all."""
        change_count = count_actions(self.chat.session.state)
        other_actions = actions_outside_records(self.scenario, self.chat.store)
        if not other_actions:
            return change_count >= max(count_actions(self.right_end), 1)
        calls = calls_made(self.chat.session)
        has_made_calls = all(was_taken(action, calls, self.chat.store) for action in other_actions)
        return has_made_calls and change_count >= count_actions(self.right_end)

    async def run(self) -> Scorecard:
        """Chat until the customer leaves, a turn gives no answer or the turns run out. Return the scorecard."""
        self.right_end = await expected_state(self.scenario, self.chat.store)  # A faulty one fails before it is played.
        max_turns = MAX_TURNS if self.trainee is None else MAX_TRAINEE_TURNS
        action_count = count_actions(self.right_end) + len(actions_outside_records(self.scenario, self.chat.store))
        max_turns += TURNS_PER_ACTION * max(action_count - 1, 0)
        simulator_error = None
        message: str | None = await self.opening()
        try:
            while message and self.chat.session.state.turns < max_turns:
                turn = await self.chat.send(message)
                if turn.stop != "answered":
                    break
                message = await self.respond_to(self.script.ear.hear(turn.reply))
                self.record_customer_usage()
        except (SimulatorError, MessageError) as error:
            simulator_error = str(error)
        except TurnStoppedError as error:
            simulator_error = f"The customer's model failed. {error}"
        return await self.finish(simulator_error)

    async def opening(self) -> str:
        """Return the customer's first message. If the scenario has none, their model writes it."""
        if self.model_customer and not self.scenario.opening:
            with suppress(TurnStoppedError):  # A server that is down is reported with the customer's next message.
                return await self.model_customer.opening()
        return self.script.opening()

    async def respond_to(self, heard: Heard) -> str | None:
        """Return the customer's next message, or None if they leave, as they do after abuse or an escalation."""
        state = self.chat.session.state
        has_acted = self.has_acted
        self.move_mood(heard, is_satisfied=has_acted)
        if "abuse" in heard.acts or state.escalated is not None or self.has_said_farewell:
            return None
        message = await self.next_message(has_acted)
        is_left_open = self.trainee is not None and state.latest.speaker == state.desk.team[0].name
        if message is None and is_left_open and "closing" not in heard.acts:
            self.has_said_farewell = True
            return FAREWELLS.get(self.temper.mood, FAREWELL)
        return message

    def move_mood(self, heard: Heard, is_satisfied: bool) -> None:
        mood = self.temper.mood
        is_asked_again = bool(heard.asks) and all(map(self.script.has_given, heard.asks))
        self.temper.react(heard, is_asked_again, is_satisfied)
        if self.temper.mood != mood:
            self.chat.record(MoodChanged(self.temper.mood, self.temper.reason))

    async def next_message(self, has_acted: bool) -> str | None:
        """Return what the customer says next. Once the agent has acted, they stay only to be told something."""
        turns = self.chat.session.turns_in_context
        if has_acted:
            is_told = has_told_all(self.scenario.expectation, [turn.reply for turn in turns])
            return None if is_told else self.script.ask_for_the_rest() or await self.unscripted_message()
        return await self.model_customer.reply(turns) if self.model_customer else self.script.reply(turns)

    async def unscripted_message(self) -> str | None:
        """Let a model go on with a brief that it has been following from the start."""
        if self.model_customer is None or self.scenario.opening:
            return None
        return await self.model_customer.reply(self.chat.session.turns_in_context)

    def record_customer_usage(self) -> None:
        """Record the tokens that the customer's model has used since this was last called."""
        if self.model_customer:
            usage = self.model_customer.caller.take_usage()
            if usage.total:
                self.chat.record(CustomerPlayed(self.model_customer.caller.model.name, usage))

    async def finish(self, simulator_error: str | None = None) -> Scorecard:
        """Score the chat as it stands, record the scorecard and return it."""
        self.is_scoring = True
        self.record_customer_usage()
        card = await score(self.chat, self.script, self.right_end, simulator_error, self.withholding())
        card = replace(card, trainee=self.trainee or "", mood=self.temper.mood)
        self.chat.record(Scored(card))
        return card

    def withholding(self) -> str | None:
        """Describe a fact that matters, and that the customer's model was asked for and did not give."""
        withheld = self.model_customer.withheld_facts if self.model_customer else {}
        case = self.scenario.case
        for name, line in withheld.items():
            if name in self.scenario.hidden_facts and case and bears_on_answer(case, name):
                label = self.script.phrasebook.label_of(name)
                return str(SimulatorError(f"The customer was asked for {label}, and never gave it", line))
        return None


def ear_for(scenario: Scenario, store: Store) -> Ear:
    """Return an ear for the facts of the store's phrasebook or, if it has none, for those of the scenario."""
    if store.calculator:
        return Ear(store.calculator.phrasebook)
    return Ear(NamedFacts(scenario.hidden_facts), store.policies)


def known_facts(scenario: Scenario, store: Store) -> dict[str, Value]:
    """Return what a scenario's customer knows of their own account and order."""
    customer = store.customers.get(scenario.customer or "")
    if customer is None or store.calculator is None:
        return {}
    order = customer.find_order(scenario.order or "")
    facts = customer.facts_for(order)
    if order and not order.is_delivered:
        del facts["days_since_delivery"]
    return facts
