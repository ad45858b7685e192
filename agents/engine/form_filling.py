"""Have an agent fill in a form from the customer's words.

The agent lists what the customer has stated, each fact after its quotation, because a small model that is shown a
field for every fact leaves stated ones empty. Code then checks the list, and asks at most two more questions:

- An entry is dropped if the customer did not write its quotation.
- If a required fact is missing, or the message has a number or a choice that no entry uses, the agent looks again.
- An entry stands if its quotation spells its value out. Any other rests on judgement, as "a tent" does for outdoor
  gear, and the agent is asked about that fact by itself.
"""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter

from ...policies.calculation import Value
from ...transcripts.events import FormFilled
from ...transcripts.grading.answers.amounts import numbers_in
from ...transcripts.grading.quotations import letters_of
from ...transcripts.requests import Json, ToolSpec
from ...transcripts.turns import Call
from ...transcripts.values import StatedFact
from .. import prompts
from ..agent import Agent, Words
from ..forms import ANOTHER_CASE, CHECK_TOOL, FILL_IN_TOOL, QUOTATION, SAME_CASE, Facts, Field, Form
from ..models.parsing.repairs import coerce
from .context import TurnContext
from .decisions import ask_agent
from .structured import Schema, closed_object

# A customer may correct themselves, so a form has room for this many more entries than it has facts.
SPARE_ENTRIES = 3
NOT_STATED = "not stated"

THE_FORM = "The form is for {}. Its facts are:\n{}"
FILLED_BEFORE = f"""\
The form had these facts before: {{}}. {{}} List only what that message states. Then say whether it adds to or \
corrects "{SAME_CASE}", or starts on "{ANOTHER_CASE}" altogether."""
LOOK_AGAIN = "The form so far is {}. Look at the customer's words again for only these:\n{}"
CHECK = f"""\
Check these facts. Give each its value if the customer's words tell you it, and otherwise "{NOT_STATED}".
{{}}"""

T = TypeVar("T")
JSON_OBJECT = TypeAdapter(Json)


class WrittenForm(BaseModel):
    """A form as the model wrote it."""

    about: str = SAME_CASE
    facts: list[Json]


async def fill_in(turn: TurnContext, agent: Agent, form: Form) -> Facts:
    """Return the facts that the customer has given for a form, by name."""
    description = THE_FORM.format(form.name, bullet_list(form.fields.values()))
    filling = FormFilling(turn, replace(agent, instructions=f"{description}\n\n{agent.instructions}"), form)
    await filling.list_facts(earlier_facts(turn, form))
    await filling.look_again()
    await filling.check_doubts()
    return filling.settled


@dataclasses.dataclass
class FormFilling:
    """A form as it is being filled in. A fact in `doubtful` replaces the one in `settled` only if it is confirmed."""

    turn: TurnContext
    agent: Agent
    form: Form
    settled: Facts = dataclasses.field(default_factory=dict)
    doubtful: Facts = dataclasses.field(default_factory=dict)

    @cached_property
    def message_letters(self) -> list[str]:
        return [letters_of(message) for message in self.turn.messages]

    async def list_facts(self, earlier: Facts) -> None:
        """Ask for the facts in the customer's words. Keep the `earlier` ones if the agent says that they still hold."""
        last_message = prompts.quote_message(self.turn.record.message)
        notes = [FILLED_BEFORE.format(self.form.describe(earlier), last_message)] if earlier else []
        fields = self.form.fields.values()
        written, call = await self.ask(listing_schema(fields, len(fields) + SPARE_ENTRIES, bool(earlier)), *notes)
        if written is None:
            return
        # A small model calls any follow-up another case, so it is believed only if a new subject has been named.
        named = {fact.name for fact in valid_facts(self.form, written.facts) if self.is_fresh(fact)}
        is_new_case = written.about == ANOTHER_CASE and not named.isdisjoint(self.form.subject)
        self.settled = {} if is_new_case else earlier
        self.enter(written.facts)
        self.record(call)

    async def look_again(self) -> None:
        """Ask for an entry for each gap in the form, and for no more than that: a small model fills any room."""
        entered = self.settled | self.doubtful
        fresh = {name: fact for name, fact in entered.items() if self.is_fresh(fact)}
        missing = self.form.missing_from(entered)
        message = self.turn.record.message
        unanswered = [field for field in self.form.fields.values() if field.name not in fresh]
        wanted = [field for field in unanswered if field in missing or field.has_choice_in(message)]
        open_ended = [field for field in unanswered if not field.choices]
        numbers = unused_numbers(message, fresh.values()) if open_ended else []
        gaps = [*map(str, wanted), *(f"the fact that the number {number} gives, if any" for number in numbers)]
        if not gaps:
            return
        fields = {field.name: field for field in (*wanted, *(open_ended if numbers else ()))}
        note = LOOK_AGAIN.format(self.form.describe(entered), bullet_list(gaps))
        written, call = await self.ask(listing_schema(fields.values(), room=len(gaps)), note)
        if written:
            self.enter([entry for entry in written.facts if fresh.keys().isdisjoint(entry)])
            self.record(call)

    async def check_doubts(self) -> None:
        """Ask about each doubtful fact, and settle those that the agent gives a value for."""
        if not self.doubtful:
            return
        fields = [self.form.fields[name] for name in self.doubtful]
        lines = (f"{field}. The words: “{self.doubtful[field.name].quotation}”" for field in fields)
        written, call = await self.ask(checking_schema(fields), CHECK.format(bullet_list(lines)))
        if written is None:
            return
        for name, fact in self.doubtful.items():
            value = read_value(self.form.fields[name], written.get(name))
            if value is not None:
                self.settled[name] = replace(fact, value=value)
        self.doubtful = {}
        self.record(call)

    async def ask(self, schema: Schema[T], *notes: str) -> tuple[T | None, Call]:
        return await ask_agent(self.turn, self.agent, schema, [Words(prompts.SYSTEM, note) for note in notes])

    def enter(self, entries: Sequence[Json]) -> None:
        """Sort the entries into settled and doubtful facts. Of two for one fact, the customer's later words count."""
        for fact in valid_facts(self.form, entries):
            source = self.source_of(fact)
            rival = self.doubtful.get(fact.name) or self.settled.get(fact.name)
            if not source or (rival and self.source_of(rival) > source):
                continue
            if self.form.fields[fact.name].is_spelt_out(fact.value, fact.quotation):
                self.settled[fact.name] = fact
                self.doubtful.pop(fact.name, None)
            elif fact.name not in self.settled or self.settled[fact.name].value != fact.value:
                self.doubtful[fact.name] = fact

    def source_of(self, fact: StatedFact) -> int:
        """Return the number of the customer's latest message that has a fact's quotation, or 0 if none has."""
        letters = letters_of(fact.quotation)
        sources = (number for number, message in enumerate(self.message_letters, 1) if letters and letters in message)
        return max(sources, default=0)

    def is_fresh(self, fact: StatedFact) -> bool:
        """Return whether a fact is quoted from the customer's last message."""
        return self.source_of(fact) == len(self.message_letters)

    def record(self, call: Call) -> None:
        in_doubt = {name: replace(fact, value=None) for name, fact in self.doubtful.items()}
        self.turn.caller.record(call, FormFilled(self.form.name, tuple((self.settled | in_doubt).values())))


def unused_numbers(message: str, facts: Iterable[StatedFact]) -> list[int | float]:
    """Return the numbers in a message that no fact has been made from."""
    used = {number for fact in facts for number in numbers_behind(fact)}
    return [number for number in dict.fromkeys(numbers_in(message)) if number not in used]


def numbers_behind(fact: StatedFact) -> list[int | float]:
    """Return the number that is a fact's value or, if that is not in its quotation, those that it was made from."""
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


def listing_schema(fields: Iterable[Field], room: int, has_earlier: bool = False) -> Schema[WrittenForm]:
    """Return the schema for a list of up to `room` entries, each of which is a quotation and one fact."""
    quotation = {QUOTATION: {"type": "string"}}
    entries = [closed_object(quotation | {field.name: field.schema}) for field in fields]
    properties: Json = {"facts": {"type": "array", "items": {"anyOf": entries}, "maxItems": room}}
    outline = f'"facts": [{{"{QUOTATION}": ..., FACT: VALUE}}, ...]'
    if has_earlier:
        properties["about"] = {"type": "string", "enum": [SAME_CASE, ANOTHER_CASE]}
        outline += ', "about": ...'
    spec = ToolSpec(FILL_IN_TOOL, "Record what the customer has stated.", closed_object(properties))
    question = f"Answer with only JSON: {{{outline}}}"
    return Schema(spec, WrittenForm.model_validate_json, question)


def valid_facts(form: Form, entries: Sequence[Json]) -> Iterator[StatedFact]:
    """Yield each fact in the entries that is on the form and has a value that it can have."""
    for entry in entries:
        for name in filter(form.fields.__contains__, entry):
            value = read_value(form.fields[name], entry[name])
            if value is not None:
                yield StatedFact(name, value, str(entry.get(QUOTATION) or ""))


def read_value(field: Field, written: object) -> Value | None:
    """Return the value that a model wrote for a fact, or None if the fact cannot have it."""
    if isinstance(written, bool):
        return written if any(choice is written for choice in field.choices.values()) else None
    value = coerce(written, field.schema)
    if field.schema["type"] != "string":
        return value if type(value) in (int, float) and math.isfinite(value) else None
    if not isinstance(value, str) or value.strip() in ("", NOT_STATED):
        return None
    return field.choices.get(value) if field.choices else value.strip()


def checking_schema(fields: Sequence[Field]) -> Schema[Json]:
    """Return the schema for a value of each of some fields, unless it is not stated."""
    not_stated = {"type": "string", "enum": [NOT_STATED]}
    properties = {field.name: {"anyOf": [field.schema, not_stated]} for field in fields}
    spec = ToolSpec(CHECK_TOOL, "Record the value of each fact.", closed_object(properties))
    outline = ", ".join(f'"{name}": ...' for name in properties)
    return Schema(spec, JSON_OBJECT.validate_json, f"Answer with only JSON: {{{outline}}}")
