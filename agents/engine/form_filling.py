"""Have an agent fill in a form from the customer's words.

The agent lists what the customer has stated, each fact after its quotation, because a small model that is shown a
field for every fact leaves stated ones empty. Code then checks the list, and asks at most two more questions:

- An entry is dropped if the customer did not write its quotation.
- If a required fact is missing, or the message has a number or a choice that no entry uses, the agent looks again.
- An entry is accepted if its quotation spells its value out. Any other rests on judgement, as "a tent" does for outdoor
  gear, and the agent is asked to confirm it.
"""

import dataclasses
from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from ...frozen import replace
from ...transcripts.events import FormFilled
from ...transcripts.grading.answers.amounts import numbers_in
from ...transcripts.grading.quotations import words_of
from ...transcripts.turns import Call
from ...transcripts.values import StatedFact
from .. import prompts
from ..agent import Agent, Words
from ..forms import ANOTHER_CASE, NOT_STATED, SAME_CASE, Facts, Form
from .context import TurnContext
from .decisions import ask_agent
from .form_schemas import checking_schema, listing_schema, read_entries, read_value
from .structured import Schema

# A customer may correct themselves, so a form may have this many more entries than it has facts.
SPARE_ENTRIES = 3

THE_FORM = "The form is for {name}. Its facts are:\n{fields}"
FILLED_BEFORE = f"""\
The form had these facts before: {{facts}}. {{last_message}} List only what that message states. If it withdraws a \
fact, give that one as "{NOT_STATED}". Then say whether it adds to or corrects "{SAME_CASE}", or starts on \
"{ANOTHER_CASE}" altogether."""
LOOK_AGAIN = "The form so far is {facts}. Look at the customer's words again for only these:\n{gaps}"
CONFIRM = f"""\
Check these facts. Give each its value if the customer's words tell you it, and otherwise "{NOT_STATED}".
{{fields}}"""

T = TypeVar("T")


async def fill_in(turn: TurnContext, agent: Agent, form: Form) -> Facts:
    """Return the facts that the customer has given for a form, by name."""
    description = THE_FORM.format(name=form.name, fields=bullet_list(form.fields.values()))
    filler = replace(agent, instructions=f"{description}\n\n{agent.instructions}")
    in_progress = FormInProgress(turn, filler, form, accepted=earlier_facts(turn, form))
    await in_progress.list_facts()
    await in_progress.look_again()
    await in_progress.confirm_facts()
    return in_progress.accepted


@dataclasses.dataclass
class FormInProgress:
    """A form as it is being filled in.

    A fact in `unconfirmed` replaces the one in `accepted` only if the agent confirms it. If it has no value, it
    withdraws the accepted one.
    """

    turn: TurnContext
    agent: Agent
    form: Form
    accepted: Facts
    unconfirmed: Facts = dataclasses.field(default_factory=dict)

    async def list_facts(self) -> None:
        """Ask for the facts in the customer's words. Keep the earlier ones unless this is another case."""
        last_message = prompts.quote_message(self.turn.record.message)
        note = FILLED_BEFORE.format(facts=self.form.describe(self.accepted), last_message=last_message)
        fields = self.form.fields.values()
        schema = listing_schema(fields, len(fields) + SPARE_ENTRIES, earlier=self.accepted)
        written, call = await self.ask(schema, note if self.accepted else "")
        facts = list(read_entries(self.form, written.facts)) if written else []

        # A small model calls any follow-up another case, so it is believed only if the last message gives a key fact.
        just_stated = [fact.name for fact in facts if fact.value is not None and self.is_in_last_message(fact)]
        gives_key_fact = any(name in just_stated for name in self.form.key_facts)
        if written and written.about == ANOTHER_CASE and gives_key_fact:
            self.accepted = {}
        for fact in facts:
            self.add(fact)
        self.record(call)

    async def look_again(self) -> None:
        """Ask once more for missing required facts, and for numbers and choices in the message that no fact uses."""
        message = self.turn.record.message
        entered = self.accepted | self.unconfirmed
        latest = list(filter(self.is_in_last_message, (*self.accepted.values(), *self.unconfirmed.values())))
        just_stated = {fact.name for fact in latest}
        missing = self.form.missing_from(entered)
        unanswered = [field for field in self.form.fields.values() if field.name not in just_stated]
        wanted = [field for field in unanswered if field in missing or field.has_choice_in(message)]
        open_ended = [field for field in unanswered if not field.choices]
        numbers = unused_numbers(message, latest)[: len(open_ended)]
        gaps = [str(field) for field in wanted]
        gaps += [f"the fact that the number {number} gives, if any" for number in numbers]
        if not gaps:
            return

        candidates = wanted + open_ended if numbers else wanted
        fields = {field.name: field for field in candidates}
        # A small model writes every entry that it is allowed, so it is allowed one for each gap.
        schema = listing_schema(fields.values(), max_entries=len(gaps))
        note = LOOK_AGAIN.format(facts=self.form.describe(entered), gaps=bullet_list(gaps))
        written, call = await self.ask(schema, note)
        if written:
            for fact in read_entries(self.form, written.facts):
                if fact.name not in just_stated:
                    self.add(fact)
            self.record(call)

    async def confirm_facts(self) -> None:
        """Ask about each unconfirmed fact, and accept the value that the agent then gives."""
        if not self.unconfirmed:
            return
        fields = [self.form.fields[name] for name in self.unconfirmed]
        lines = (f"{field}. The words: “{self.unconfirmed[field.name].quotation}”" for field in fields)
        written, call = await self.ask(checking_schema(fields), CONFIRM.format(fields=bullet_list(lines)))
        if written is None:
            return
        for name, fact in self.unconfirmed.items():
            value = read_value(self.form.fields[name], written.get(name), fact.quotation)
            if value is not None:
                self.accepted[name] = replace(fact, value=value)
            elif fact.value is None:
                self.accepted.pop(name, None)
        self.unconfirmed = {}
        self.record(call)

    async def ask(self, schema: Schema[T], note: str) -> tuple[T | None, Call]:
        return await ask_agent(self.turn, self.agent, schema, [Words(prompts.SYSTEM, note)] if note else [])

    def add(self, fact: StatedFact) -> None:
        """Accept a fact, hold it to be confirmed, or drop it."""
        message_number = self.message_number_of(fact)
        if not message_number:
            return  # The customer did not write the quotation.
        existing = self.unconfirmed.get(fact.name) or self.accepted.get(fact.name)
        existing_number = self.message_number_of(existing) if existing else 0
        if existing_number > message_number:
            return  # A later message has already given this fact.
        if fact.value == (existing.value if existing else None):
            return  # It adds nothing.

        if existing_number == message_number:
            # One message has two values, as in "zone 3, not zone 5", and only the whole of it says which holds.
            self.unconfirmed[fact.name] = replace(fact, quotation=self.turn.messages[message_number - 1])
        elif fact.value is not None and self.form.fields[fact.name].is_spelt_out(fact.value, fact.quotation):
            self.accepted[fact.name] = fact
            self.unconfirmed.pop(fact.name, None)
        else:
            self.unconfirmed[fact.name] = fact

    @cached_property
    def message_words(self) -> list[str]:
        return [words_of(message) for message in self.turn.messages]

    def message_number_of(self, fact: StatedFact) -> int:
        """Return the number of the customer's latest message that has a fact's quotation, or 0 if none has."""
        words = words_of(fact.quotation)
        numbers = (number for number, message in enumerate(self.message_words, 1) if words and words in message)
        return max(numbers, default=0)

    def is_in_last_message(self, fact: StatedFact) -> bool:
        return self.message_number_of(fact) == len(self.message_words)

    def record(self, call: Call) -> None:
        """Save the form as it stands. A fact that is not yet confirmed is saved with no value."""
        without_values = {name: replace(fact, value=None) for name, fact in self.unconfirmed.items()}
        facts = self.accepted | without_values
        self.turn.caller.record(call, FormFilled(self.form.name, tuple(facts.values())))


def unused_numbers(message: str, facts: Iterable[StatedFact]) -> list[int | float]:
    """Return the numbers in a message that no fact has been made from."""
    used = {number for fact in facts for number in numbers_used_by(fact)}
    return [number for number in dict.fromkeys(numbers_in(message)) if number not in used]


def numbers_used_by(fact: StatedFact) -> list[int | float]:
    """Return a fact's value if its quotation has that number, and otherwise every number in the quotation."""
    quoted = numbers_in(fact.quotation)
    return [number for number in quoted if number in numbers_in(str(fact.value))] or quoted


def bullet_list(items: Iterable[object]) -> str:
    return "\n".join(f"- {item}" for item in items)


def earlier_facts(turn: TurnContext, form: Form) -> Facts:
    """Return those of a form's facts that the latest form before this turn had."""
    earlier_turns = reversed(turn.caller.recorder.session.turns_in_context[:-1])
    filled = next((earlier.form for earlier in earlier_turns if earlier.form), None)
    facts = filled.facts if filled else ()
    known = (fact for fact in facts if fact.name in form.fields and fact.value is not None)
    return {fact.name: fact for fact in known}
