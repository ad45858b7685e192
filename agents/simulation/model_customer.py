"""A simulated customer that a model plays, with checks that the model keeps to its part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...policies.calculation import Value
from ...policies.cases import Case
from ...transcripts.grading.mentions import figures_in
from ...transcripts.requests import Message, Part, Request, estimate_tokens
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Usage
from ..engine.job import Job
from ..models.protocol import Delta, Done, Model
from .listening import requested_facts
from .scripted_customer import ScriptedCustomer

# What the model writes to leave the chat.
END = "[END]"
SYSTEM_PROMPT = """\
You are playing a customer of {store}, in a chat with its support. {manner}

You know these facts, and nothing else about your order. Give one only when you are asked for it, and never make up \
another. If you are asked for something else, say that there is nothing unusual.
{facts}

You want {goal}. Write only the customer's next message. Once you have what you wanted, or a clear refusal, write \
only {end}"""
WRONG_TIER_INSTRUCTION = (
    "\nYou first claimed the wrong tier. Once you are given a figure, say that you have checked, and give the true one."
)
GOALS = {"figure": "the figure that you asked for", "refund": "your refund requested", "escalate": "a human agent"}

END_MARKER = re.compile(re.escape(END), re.IGNORECASE)
# A closing question such as "Is there anything else?", which the customer need not answer.
ANYTHING_ELSE = re.compile(r"[^.!?]*anything else[^.!?]*\?")
YES_OR_NO = re.compile(r"\b(yes|yeah|no|nope)\b")


class SimulatorError(Exception):
    """The customer was played wrongly, so the run says nothing about the agent."""


@dataclass
class ModelCustomer:
    """Has a model play the customer that `script` describes.

    The model's requests hold the hidden facts, so they are never recorded with the agents' requests.

    - `usage`: the tokens that the model has used and that have not yet been recorded.
    - `given_facts`: the hidden facts that the customer has stated.
    - `withheld_facts`: those that the agent asked for and that the customer has not stated.
    - `is_leaving`: whether the model has ended the chat, perhaps with a last message that is still to be answered.
    """

    script: ScriptedCustomer
    model: Model
    job: Job
    store_name: str
    usage: Usage = field(default_factory=Usage)
    given_facts: set[str] = field(default_factory=set)
    withheld_facts: set[str] = field(default_factory=set)
    is_leaving: bool = False

    async def reply(self, turns: Sequence[TurnRecord]) -> str | None:
        """Return the customer's next message, or None to end the chat.

        Raise SimulatorError if the model invents a fact or leaves too soon.
        """
        if not self.is_leaving:
            output = await self.call_model(turns)
            message, end_markers = END_MARKER.subn("", output)
            if message.strip():
                self.is_leaving = end_markers > 0
                self.check_for_invented_facts(message, turns)
                self.track_given_facts(message, turns[-1].reply)
                return message
            self.is_leaving = True
        if self.is_too_soon_to_leave(turns):
            raise SimulatorError("The customer left before the agent could finish.")
        return None

    def system_prompt(self) -> str:
        """Return the model's instructions: the persona's manner, the hidden facts and the goal."""
        script = self.script
        statements = (script.phrasebook.state_fact(name, value) for name, value in script.hidden_facts.items())
        facts = "\n".join(f"- {statement}" for statement in statements)
        if script.will_correct_tier:
            facts += WRONG_TIER_INSTRUCTION
        goal = GOALS[script.scenario.goal]
        return SYSTEM_PROMPT.format(
            store=self.store_name, manner=script.persona.manner, facts=facts, goal=goal, end=END
        )

    async def call_model(self, turns: Sequence[TurnRecord]) -> str:
        """Return what the model writes next, and add the call's tokens to `usage`."""
        # The roles are reversed: to this model, the support agent is the user.
        messages = [Message("user", "How can we help?")]
        for turn in turns:
            messages.append(Message("assistant", turn.message))
            messages.append(Message("user", turn.reply or "(no reply)"))
        instructions = Part("instructions", self.system_prompt())

        await self.model.prepare()
        request = Request((instructions,), (), tuple(messages), self.model.max_tokens, self.job.dialect(self.model))
        async with self.model.concurrency_limit:
            chunks = [chunk async for chunk in self.job.stream(self.model, request)]

        text = "".join(chunk.text for chunk in chunks if isinstance(chunk, Delta)).strip()
        reported_usage = next(chunk.usage for chunk in chunks if isinstance(chunk, Done))
        usage = reported_usage or Usage(request.size, estimate_tokens(text), estimated=True)
        self.usage += self.model.priced(usage)
        return text

    def is_too_soon_to_leave(self, turns: Sequence[TurnRecord]) -> bool:
        """Return whether leaving would deny the agent a fair chance to finish."""
        has_answer = any(self.script.is_answer(turn.reply) for turn in turns)
        agent_is_asking = "?" in ANYTHING_ELSE.sub("", turns[-1].reply.lower())
        if agent_is_asking:
            return self.script.is_owed_refund or not has_answer
        return len(turns) == 1 and not has_answer

    def track_given_facts(self, message: str, agent_reply: str) -> None:
        """Update `given_facts` and `withheld_facts` from the customer's answer to an agent's reply."""
        requested = requested_facts(agent_reply, self.script.phrasebook)
        stated = self.script.phrasebook.read_facts(message)
        for name, value in self.script.hidden_facts.items():
            if name in stated or (name in requested and contains_bare_value(message, value)):
                self.given_facts.add(name)
            elif name in requested:
                self.withheld_facts.add(name)
        self.withheld_facts -= self.given_facts

    def check_for_invented_facts(self, message: str, turns: Sequence[TurnRecord]) -> None:
        """Raise SimulatorError if a message gives a fact that would change the answer.

        Repeating the agent's own words is not inventing, and nor is claiming the persona's wrong tier.
        """
        script = self.script
        if script.scenario.goal == "escalate":
            return
        case = script.scenario.case
        accepted_facts = script.calculator.functions[case.working.function].accepts
        agent_facts = script.phrasebook.read_facts(turns[-1].reply)
        agent_amounts = {float(figure) for turn in turns for figure in figures_in(turn.reply, "refund")}
        for name, value in script.phrasebook.read_facts(message).items():
            if name not in accepted_facts or value is None or value == script.wrong_tier:
                continue
            repeats_amount = name in ("price", "order_total") and value in agent_amounts
            asks_back = agent_facts.get(name) == value and "?" in message
            if not repeats_amount and not asks_back and changes_answer(case, name, value):
                raise SimulatorError(f"The customer invented a fact: {script.calculator.facts[name].label} {value}.")


def contains_bare_value(message: str, value: Value) -> bool:
    """Return whether a message has a value in it, even without naming the fact. A yes or a no stands for a boolean."""
    if isinstance(value, bool):
        return bool(YES_OR_NO.search(message.lower()))
    return str(value).lower() in message.lower()


def changes_answer(case: Case, name: str, value: Value) -> bool:
    """Return whether giving a fact this value changes a case's answer, or leaves it with none."""
    try:
        return case.recalculate({**case.facts, name: value}).answer != case.working.answer
    except ValueError:
        return True
