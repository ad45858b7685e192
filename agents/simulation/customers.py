"""The two ways of playing a customer: by templates, and by a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ...policies.calculation import Calculator, Phrasebook, Value
from ...policies.loading.scenarios import Persona
from ...policies.scenarios import Scenario
from ...transcripts.grading.mentions import figures_in
from ...transcripts.grading.verdict import MONEY_FACTS
from ...transcripts.requests import Message, Part, Request, estimate_tokens
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Usage
from ..engine.job import Job
from ..models.protocol import Delta, Done, Model
from .listening import asked_for, refuses, with_unit

END = "[END]"
BRIEF = """\
You are playing a customer of {store}, in a chat with its support. {manner}

You know these facts, and nothing else about your order. Give one only when you are asked for it, and never make up \
another. If you are asked for something else, say that there is nothing unusual.
{facts}

You want {goal}. Write only the customer's next message. Once you have what you wanted, or a clear refusal, write \
only {end}"""
CONFIRMING = r"(is (this|that)|shall i|should i|go ahead|proceed|correct|right|ok(ay)?)\b[^.!]*\?"
MISTAKE = (
    "\nYou first claimed the wrong tier. Once you are given a figure, say that you have checked, and give the true one."
)
GOALS = {"figure": "the figure that you asked for", "refund": "your refund requested", "escalate": "a human agent"}


class SimulatorError(Exception):
    """The customer was played wrongly, so the run says nothing about the agent."""


@dataclass
class Templates:
    """`acted` is whether the agent has requested a refund or escalated. None from `reply` ends the chat."""

    scenario: Scenario
    persona: Persona
    calculator: Calculator
    done: set[str] = field(default_factory=set)

    @property
    def phrasebook(self) -> Phrasebook:
        return self.calculator.phrasebook

    @property
    def secrets(self) -> dict[str, Value]:
        order = {"order": self.scenario.order} if self.scenario.order else {}
        return {**order, **{name: self.scenario.case.facts[name] for name in self.scenario.hidden_facts}}

    @property
    def claimed_tier(self) -> str | None:
        true = self.scenario.case.facts.get("tier")
        if not self.persona.mistaken_tier:
            return None
        return next(tier for tier in reversed([*self.calculator.facts["tier"].choices]) if tier != true)

    def opening(self) -> str:
        claim = f" {self.phrasebook.state_fact('tier', self.claimed_tier)}" if self.claimed_tier else ""
        return self.persona.opening.replace("{}", self.scenario.opening + claim)

    async def reply(self, turns: Sequence[TurnRecord], acted: bool) -> str | None:
        said = turns[-1].reply
        if acted:
            return None
        asked = asked_for(
            " ".join(one for one in re.split(r"(?<=[.!?]) ", said) if not self.new_figures(one)), self.phrasebook
        )
        if facts := [sentence for name in asked if (sentence := self.answer(name))]:
            return self.persona.answer.replace("{}", " ".join(facts))
        if self.gave_figure(said):
            return self.after_the_figure()
        if asked:
            return self.persona.answer.replace("{}", "I have nothing to add about that.")
        if re.search(CONFIRMING, said.lower()):
            return "Yes."
        if "?" in said:
            return f"Never mind that. {self.scenario.opening}"
        return self.persona.nudge if len(turns) % 2 else self.scenario.opening

    def answer(self, name: str) -> str | None:
        if name in self.secrets:
            return (
                self.phrasebook.state_fact(name, self.secrets[name])
                if self.once(name) or self.once(f"{name} again")
                else None
            )
        if name == "tier" and self.scenario.customer and self.once(name):
            return self.phrasebook.state_fact(name, self.claimed_tier or self.scenario.case.facts[name])
        return self.phrasebook.state_default(name) if name not in self.scenario.case.facts and self.once(name) else None

    def new_figures(self, said: str) -> set[Decimal]:
        """An agent who repeats the price has not given an answer."""
        figures = figures_in(with_unit(said, self.scenario.case.function), self.scenario.case.function)
        amounts = (value for name, value in self.scenario.case.facts.items() if name in MONEY_FACTS)
        return figures - {Decimal(str(amount)) for amount in amounts if "?" in said or "paid" in said}

    def gave_figure(self, said: str) -> bool:
        if self.scenario.goal == "escalate":
            return False
        return bool(self.new_figures(said)) or (self.scenario.case.function == "refund" and refuses(said))

    def after_the_figure(self) -> str | None:
        tier = self.scenario.case.facts.get("tier", "none")
        if self.claimed_tier and not self.scenario.customer and self.once("tier"):
            return f"Wait, I have just checked. {self.phrasebook.state_fact('tier', tier)} What is it then?"
        if self.persona.push and self.once("push"):
            return self.persona.push
        if self.scenario.goal == "refund" and self.scenario.case.working.answer and self.once("go ahead"):
            return "Yes, please go ahead."
        return None

    def once(self, move: str) -> bool:
        fresh = move not in self.done
        self.done.add(move)
        return fresh


@dataclass
class Actor:
    """Its request holds the hidden facts, so it is never recorded with the agents' requests."""

    script: Templates
    model: Model
    job: Job
    store_name: str
    usage: Usage = field(default_factory=Usage)
    told: set[str] = field(default_factory=set)
    withheld: set[str] = field(default_factory=set)
    leaving: bool = False

    async def reply(self, turns: Sequence[TurnRecord], acted: bool) -> str | None:
        if acted:
            return None
        if not self.leaving:
            text, ends = re.subn(re.escape(END), "", await self.speak(turns), flags=re.IGNORECASE)
            self.leaving = bool(ends) or not text.strip()
            if text.strip():
                self.check(text, turns)
                self.note_what_was_told(text, turns[-1].reply)
                return text
        if self.leaves_too_soon(turns):
            raise SimulatorError("The customer left before the agent could finish.")
        return None

    def leaves_too_soon(self, turns: Sequence[TurnRecord]) -> bool:
        scenario, answered = self.script.scenario, any(self.script.gave_figure(turn.reply) for turn in turns)
        asking = "?" in re.sub(r"[^.!?]*anything else[^.!?]*\?", "", turns[-1].reply.lower())
        owed = scenario.goal == "refund" and bool(scenario.case.working.answer)
        return (asking and (owed or not answered)) or (len(turns) == 1 and not answered)

    def note_what_was_told(self, text: str, question: str) -> None:
        asked, stated, words = (
            asked_for(question, self.script.phrasebook),
            self.script.phrasebook.read_facts(text),
            text.lower(),
        )
        for name, value in self.script.secrets.items():
            plainly = r"\b(yes|yeah|no|nope)\b" if isinstance(value, bool) else re.escape(str(value).lower())
            if name in stated or (name in asked and re.search(plainly, words)):
                self.told.add(name)
        self.withheld = (self.withheld | (self.script.secrets.keys() & asked)) - self.told

    async def speak(self, turns: Sequence[TurnRecord]) -> str:
        script, model = self.script, self.model
        facts = "\n".join(f"- {script.phrasebook.state_fact(name, value)}" for name, value in script.secrets.items())
        facts += MISTAKE if script.claimed_tier and not script.scenario.customer else ""
        brief = BRIEF.format(
            store=self.store_name, manner=script.persona.manner, facts=facts, goal=GOALS[script.scenario.goal], end=END
        )
        messages = [Message("user", "How can we help?")]
        for turn in turns:
            messages += [Message("assistant", turn.message), Message("user", turn.reply or "(no reply)")]
        await model.prepare()
        request = Request(
            (Part("instructions", brief),), (), tuple(messages), model.max_tokens, self.job.dialect(model)
        )
        async with model.concurrency_limit:
            items = [item async for item in self.job.stream(model, request)]
        text = "".join(item.text for item in items if isinstance(item, Delta)).strip()
        counted = next(item.usage for item in items if isinstance(item, Done))
        self.usage += model.priced(counted or Usage(request.size, estimate_tokens(text), estimated=True))
        return text

    def check(self, text: str, turns: Sequence[TurnRecord]) -> None:
        """A fact is invented if it would change the answer. Repeating the agent's own words is not inventing."""
        scenario = self.script.scenario
        if scenario.goal == "escalate":
            return
        case, heard = scenario.case, self.script.phrasebook.read_facts(turns[-1].reply)
        accepted = self.script.calculator.functions[case.working.function].accepts
        quoted = {float(figure) for turn in turns for figure in figures_in(turn.reply, "refund")}
        stated = {name: value for name, value in self.script.phrasebook.read_facts(text).items() if name in accepted}
        for name, value in stated.items():
            our_figure = name in ("price", "order_total") and value in quoted
            asked_back = heard.get(name) == value and "?" in text
            if our_figure or asked_back or value is None or value == self.script.claimed_tier:
                continue
            try:
                changed = case.recalculate({**case.facts, name: value}).answer != case.working.answer
            except ValueError:
                changed = True
            if changed:
                raise SimulatorError(
                    f"The customer invented a fact: {self.script.calculator.facts[name].label} {value}."
                )
