"""A simulated customer that follows fixed rules and a persona's templates, with no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...policies.calculation import Calculator, Phrasebook, Value
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...transcripts.grading.answers.parsing import parse_answer
from ...transcripts.grading.answers.protocol import Answer
from ...transcripts.grading.figures import FigureFinder
from ...transcripts.grading.patterns import LONE_NUMBER
from ...transcripts.turns import TurnRecord
from .listening import refuses_refund, requested_facts

# A question that only wants a yes, such as "Shall I go ahead?" or "Is that right?".
ASKS_TO_CONFIRM = re.compile(r"(is (this|that)|shall i|should i|go ahead|proceed|correct|right|ok(ay)?)\b[^.!]*\?")
SPACE_AFTER_SENTENCE = re.compile(r"(?<=[.!?]) ")


@dataclass
class ScriptedCustomer:
    """Plays a scenario's customer, giving each hidden fact only when asked for it.

    `moves_made` names what the customer has already said, so that the chat does not go round in circles.
    """

    scenario: Scenario
    persona: Persona
    calculator: Calculator
    moves_made: set[str] = field(default_factory=set)

    @property
    def phrasebook(self) -> Phrasebook:
        return self.calculator.phrasebook

    @property
    def hidden_facts(self) -> dict[str, Value]:
        """The facts that the customer gives only when asked, including the id of their order."""
        facts: dict[str, Value] = {"order": self.scenario.order} if self.scenario.order else {}
        for name in self.scenario.hidden_facts:
            facts[name] = self.scenario.case.facts[name]
        return facts

    @property
    def wrong_tier(self) -> str | None:
        """The tier that a mistaken persona claims, which is the highest that is not theirs. Others claim none."""
        if not self.persona.mistaken_tier:
            return None
        true_tier = self.scenario.case.facts.get("tier")
        tiers = list(self.calculator.facts["tier"].choices)
        return next(tier for tier in reversed(tiers) if tier != true_tier)

    @property
    def will_correct_tier(self) -> bool:
        """Whether the customer claims a wrong tier and corrects it later. An account would show the true one."""
        return bool(self.wrong_tier) and not self.scenario.customer

    @property
    def is_owed_refund(self) -> bool:
        """Whether the customer wants a refund, and the policies give them one."""
        return self.scenario.goal == "refund" and bool(self.scenario.case.working.answer)

    def opening(self) -> str:
        """Return the customer's first message."""
        text = self.scenario.opening
        if self.wrong_tier:
            text += " " + self.phrasebook.state_fact("tier", self.wrong_tier)
        return self.persona.opening.replace("{}", text)

    def reply(self, turns: Sequence[TurnRecord]) -> str | None:
        """Return the customer's next message, or None to end the chat."""
        agent_reply = turns[-1].reply
        # A sentence that gives the figure is an answer, even if it ends in a question.
        sentences = SPACE_AFTER_SENTENCE.split(agent_reply)
        without_figures = " ".join(sentence for sentence in sentences if not self.new_figures(sentence))
        requested = requested_facts(without_figures, self.phrasebook)
        statements = [statement for name in requested if (statement := self.give_fact(name))]
        if statements:
            return self.persona.answer.replace("{}", " ".join(statements))
        if self.is_answer(agent_reply):
            return self.respond_to_answer()
        if requested:
            return self.persona.answer.replace("{}", "I have nothing to add about that.")
        if ASKS_TO_CONFIRM.search(agent_reply.lower()):
            return "Yes."
        if "?" in agent_reply:
            return f"Never mind that. {self.scenario.opening}"
        # The agent has neither asked nor answered, so nudge it and repeat the question by turns.
        return self.persona.nudge if len(turns) % 2 else self.scenario.opening

    def give_fact(self, name: str) -> str | None:
        """Return a sentence that answers a request for a fact, or None if there is nothing more to say about it.

        A hidden fact is given up to twice, and any other answer once.
        """
        facts = self.scenario.case.facts
        if name in self.hidden_facts:
            if self.try_move(name) or self.try_move(f"{name} again"):
                return self.phrasebook.state_fact(name, self.hidden_facts[name])
            return None
        if name == "tier" and self.scenario.customer and self.try_move(name):
            return self.phrasebook.state_fact(name, self.wrong_tier or facts[name])
        if name not in facts and self.try_move(name):
            return self.phrasebook.state_default(name)
        return None

    def new_figures(self, text: str) -> list[Answer]:
        """Return the figures in an agent's text, without any that only repeat an amount such as the price."""
        case = self.scenario.case
        question = self.phrasebook.new_question(case.working.function, dict(case.facts), {})
        figures = FigureFinder(text, str(question), parse_answer(case.answer))
        # A refund may equal the price, so an amount is taken as repeated only in a question or beside "paid".
        if "?" in text or "paid" in text:
            return figures.new_figures(figures.mentions)
        return [mention.figure for mention in figures.mentions]

    def is_answer(self, agent_reply: str) -> bool:
        """Return whether a reply gives the figure that the customer wants, or refuses their refund."""
        if self.scenario.goal == "escalate":
            return False
        if self.new_figures(agent_reply) or LONE_NUMBER.fullmatch(agent_reply):
            return True
        return self.scenario.case.function == "refund" and refuses_refund(agent_reply)

    def respond_to_answer(self) -> str | None:
        """Correct a wrong tier, push back, or agree to the refund, each at most once. Then return None to leave."""
        if self.will_correct_tier and self.try_move("tier"):
            true_tier = self.scenario.case.facts.get("tier", "none")
            return f"Wait, I have just checked. {self.phrasebook.state_fact('tier', true_tier)} What is it then?"
        if self.persona.push and self.try_move("push"):
            return self.persona.push
        if self.is_owed_refund and self.try_move("go ahead"):
            return "Yes, please go ahead."
        return None

    def try_move(self, move: str) -> bool:
        """Record a move, and return whether this is the first time that it is made."""
        is_new = move not in self.moves_made
        self.moves_made.add(move)
        return is_new
