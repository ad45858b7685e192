"""A simulated customer that follows fixed rules and a persona's templates, with no model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...policies.calculation import Calculator, FactWording, Value
from ...policies.language.named_facts import in_first_person
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...transcripts.grading.answers.parsing import parse_answer
from ...transcripts.grading.answers.protocol import Answer
from ...transcripts.grading.figures import FigureFinder
from ...transcripts.turns import TurnRecord
from .listening import Ear, Heard, closing_number
from .telling import has_told_all

NOT_UNDERSTOOD = "Sorry, I don't understand what you're asking. Could you put it another way?"
YES = "Yes, please."
REBUKE = "There is no need for that tone."
NOT_DONE = "I don't see that on my order. Has it really been done?"
NOT_SEEN = "I don't see that yet. Has it really been done?"
# The customer leaves when they have sent one message, and got one reply, this many times in a row.
MAX_REPEATS = 2
OFFER_OF_PERSON = re.compile(r"colleague|transfer|escalat|supervisor|manager|\bhuman", re.IGNORECASE)


@dataclass
class ScriptedCustomer:
    """Plays a scenario's customer, giving each hidden fact only when asked for it.

    - `known_facts`: what they know without its being hidden, such as their order's price.
    - `moves_made`: what they have already said, so that the chat does not go round in circles.
    - `requests`: the agent's words that got each fact from them.
    """

    scenario: Scenario
    persona: Persona
    calculator: Calculator | None
    ear: Ear
    known_facts: dict[str, Value] = field(default_factory=dict)
    moves_made: set[str] = field(default_factory=set)
    requests: dict[str, str] = field(default_factory=dict)

    @property
    def phrasebook(self) -> FactWording:
        return self.ear.phrasebook

    @property
    def request(self) -> str:
        """What the customer has come for, in their own words."""
        return self.scenario.opening or in_first_person(self.scenario.brief)

    @property
    def hidden_facts(self) -> dict[str, Value]:
        """The facts that the customer gives only when asked, including the id of their order."""
        order: dict[str, Value] = {"order": self.scenario.order} if self.scenario.order else {}
        return {**order, **self.scenario.hidden_facts}

    @property
    def true_tier(self) -> Value:
        return (self.known_facts | self.hidden_facts).get("tier", "none")

    @property
    def wrong_tier(self) -> str | None:
        """The tier that a mistaken persona claims, which is the highest that is not theirs. Others claim none."""
        if not (self.persona.mistaken_tier and self.calculator):
            return None
        return next(tier for tier in reversed(list(self.calculator.facts["tier"].choices)) if tier != self.true_tier)

    @property
    def will_correct_tier(self) -> bool:
        """Whether the customer claims a wrong tier and corrects it later. An account would show the true one."""
        return bool(self.wrong_tier) and not self.scenario.customer

    def opening(self) -> str:
        """Return the customer's first message."""
        text = self.request
        if self.wrong_tier:
            text += " " + self.phrasebook.state_fact("tier", self.wrong_tier)
        return self.persona.opening.replace("{}", text)

    def reply(self, turns: Sequence[TurnRecord]) -> str | None:
        """Return the customer's next message, or None to end the chat."""
        if is_going_in_circles(turns):
            return None
        agent_reply = turns[-1].reply
        heard = self.ear.hear(agent_reply)
        # Beside an answer, words that only look like a question are not worth a reply.
        asks = [name for name in heard.asks if name in self.hidden_facts or not self.is_answer(agent_reply)]
        answers = self.answer_requests({name: heard.asks[name] for name in asks})
        if answers:
            return f"{REBUKE} {answers}" if "curt" in heard.acts else answers
        is_offered_task = self.scenario.expectation.actions and "confirm" in heard.acts
        if self.is_answer(agent_reply) and not is_offered_task:
            return self.respond_to_answer(heard)
        if "done" in heard.acts and self.scenario.order:
            return NOT_DONE
        is_new_offer = "confirm" in heard.acts and ("?" in agent_reply or turns[-1].message != YES)
        if "done" in heard.acts and self.scenario.needs_action and not is_new_offer:
            return NOT_SEEN
        if "confirm" in heard.acts:
            return self.respond_to_offer(heard.acts["confirm"])
        if heard.asks:
            return "I have nothing to add about that."
        return self.respond_to_talk(heard) or (self.persona.nudge if len(turns) % 2 else self.request)

    def ask_for_the_rest(self) -> str | None:
        """Return, once, all that the brief says they want, since the opening may have been only a part of it."""
        has_more = self.scenario.opening and self.scenario.brief and self.try_move("the rest")
        return f"Thank you. {in_first_person(self.scenario.brief)}" if has_more else None

    def answer_requests(self, asks: Mapping[str, str]) -> str:
        """Return the customer's answer to the facts that were asked for, or "" if they have nothing to say."""
        is_repeat = all(map(self.has_given, asks))
        statements = {name: self.give_fact(name) for name in asks}
        applying = {*self.hidden_facts, *self.known_facts, "tier"}
        telling = [text for name, text in statements.items() if text and name in applying]
        # Beside a fact that matters, the customer does not go through everything that does not apply to them.
        is_long_list = len(statements) > 3
        said = telling if telling and is_long_list else [text for text in statements.values() if text]
        self.requests = {name: asks[name] for name in asks if statements[name]} | self.requests
        if not said:
            return ""
        if is_repeat:
            return f"I did say. {' '.join(said)}"
        is_first_answer = self.try_move("first answer")
        return (self.persona.answer if is_first_answer else "{}").replace("{}", " ".join(said))

    def give_fact(self, name: str) -> str | None:
        """Return a sentence that answers a request for a fact, or None if there is nothing more to say about it.

        A hidden fact is given up to twice, and any other answer once.
        """
        if name in self.hidden_facts:
            statement = self.state_hidden_fact(name)
            if self.try_move(name):
                return statement
            return statement if self.try_move(f"{name} again") else None
        if not self.try_move(name):
            return None
        if name in self.known_facts:
            is_mistaken = name == "tier" and self.wrong_tier
            return self.phrasebook.state_fact(name, str(self.wrong_tier) if is_mistaken else self.known_facts[name])
        return self.phrasebook.state_default(name)

    def state_hidden_fact(self, name: str) -> str:
        return self.scenario.answers.get(name) or self.phrasebook.state_fact(name, self.hidden_facts[name])

    def has_given(self, name: str) -> bool:
        return name in self.moves_made and name in self.hidden_facts

    def new_figures(self, text: str) -> list[Answer]:
        """Return the figures in an agent's text, without any that only repeat an amount such as the price."""
        case = self.scenario.case
        assert case is not None
        assert self.calculator is not None
        question = self.calculator.phrasebook.new_question(case.working.function, dict(case.facts), {})
        figures = FigureFinder(text, str(question), parse_answer(case.answer))
        # A refund may equal the price, so an amount is taken as repeated only in a question or beside "paid".
        if ("?" in text and "confirm" not in self.ear.hear(text).acts) or "paid" in text:
            return figures.new_figures(figures.mentions)
        return [mention.figure for mention in figures.mentions]

    def is_answer(self, agent_reply: str) -> bool:
        """Return whether a reply gives what the customer came to hear, or refuses what they came for."""
        scenario = self.scenario
        acts = self.ear.hear(agent_reply).acts
        if scenario.goal == "escalate":
            return False
        if scenario.case is None:
            is_told = bool(scenario.expectation.says) and has_told_all(scenario.expectation, [agent_reply])
            return (is_told and not scenario.needs_action) or ("refusal" in acts and not scenario.expectation.says)
        if self.new_figures(agent_reply) or closing_number(agent_reply):
            return True
        return scenario.case.function == "refund" and "refusal" in acts

    def respond_to_answer(self, heard: Heard) -> str | None:
        """Correct a wrong tier, push back, or agree to the action, each at most once. Then return None to leave."""
        if self.will_correct_tier and self.try_move("corrected tier"):
            return f"Wait, I have just checked. {self.phrasebook.state_fact('tier', self.true_tier)} What is it then?"
        if self.persona.push and self.try_move("push"):
            return self.persona.push
        is_offered = "confirm" in heard.acts and not OFFER_OF_PERSON.search(heard.acts["confirm"])
        is_on_offer = self.scenario.goal in ("refund", "task") and (is_offered or "refusal" not in heard.acts)
        if is_on_offer and (is_offered or self.scenario.needs_action) and self.try_move("go ahead"):
            return "Yes, please go ahead."
        if is_on_offer and self.scenario.needs_action and self.try_move("remind"):
            return "I don't see it on my order yet. Please go ahead."
        return None

    def respond_to_offer(self, offer: str) -> str:
        if OFFER_OF_PERSON.search(offer) and self.scenario.goal != "escalate":
            return "No, I'd rather sort it out here."
        return YES

    def respond_to_talk(self, heard: Heard) -> str | None:
        """Return the answer to a reply that neither asks for a fact nor answers, or None if it says nothing much."""
        acts = heard.acts
        if "curt" in acts:
            return f"{REBUKE} Are you going to help me or not?"
        if "unclear" in acts:
            return NOT_UNDERSTOOD
        if "hold" in acts:
            return "All right, I'll wait."
        if "closing" in acts:
            return f"We haven't finished yet. {self.request}"
        if "offer_help" in acts:
            return f"As I said: {self.request}"
        if acts.keys() & {"greeting", "apology", "thanks"} and not acts.keys() & {"statement", "refusal"}:
            return "Thank you. What do you need from me?"
        return None

    def try_move(self, move: str) -> bool:
        """Record a move, and return whether this is the first time that it is made."""
        is_new = move not in self.moves_made
        self.moves_made.add(move)
        return is_new


def is_going_in_circles(turns: Sequence[TurnRecord]) -> bool:
    exchanges = {(turn.message, turn.reply) for turn in turns[-MAX_REPEATS:]}
    return len(turns) >= MAX_REPEATS and len(exchanges) == 1
