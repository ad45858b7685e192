"""Ask for and give a scenario's facts by their names alone, for a store that has no phrasebook."""

import re

from ...frozen import Frozen
from ..calculation import Facts, StatedFacts, Value
from ..keywords import stem_of, words_of

# The words that all mean a thing's identifier, as in "booking id" and "booking reference".
IDENTIFIERS = frozenset(map(stem_of, ("id", "number", "no", "reference", "ref", "code")))
# How a brief's words to the customer become the customer's own.
FIRST_PERSON = {
    "you are": "I am",
    "you were": "I was",
    "you're": "I'm",
    "you": "I",
    "your": "my",
    "yours": "mine",
    "yourself": "myself",
}
SECOND_PERSON = re.compile(rf"\b({'|'.join(sorted(FIRST_PERSON, key=len, reverse=True))})\b", re.IGNORECASE)
AS_OBJECT = re.compile(r"\b(to|for|with|at|of|from|tells?|gives?|asks?|offers?|helps?|charged?) I\b")
START_OF_SENTENCE = re.compile(r"(?:^|(?<=[.!?] ))[a-z]", re.MULTILINE)


class NamedFacts(Frozen):
    """A `FactWording` for facts such as `booking_id`, whose names say what they are."""

    facts: Facts

    def read_facts(self, message: str, reply: str = "") -> StatedFacts:
        return {name: value for name, value in self.facts.items() if mentions(message, value)}

    def facts_asked_about(self, request: str, plainly: bool = False) -> list[str]:
        """Return the facts whose names the request has all or, unless `plainly`, most of. It cannot have the value."""
        in_request = name_stems(request)
        unstated = [name for name, value in self.facts.items() if not mentions(request, value)]
        if plainly:
            return [name for name in unstated if name_stems(name) <= in_request]
        shared = {name: len(name_stems(name) & in_request) for name in unstated}
        return sorted((name for name in unstated if shared[name]), key=lambda name: -shared[name])

    def questions(self) -> dict[str, str]:
        return {name: f"What is your {self.label_of(name)}?" for name in self.facts}

    def label_of(self, name: str) -> str:
        return " ".join(name.replace("_", " ").replace("-", " ").split())

    def meaning_of(self, name: str) -> str:
        return f"the customer's {self.label_of(name)}"

    def state_fact(self, name: str, value: Value) -> str:
        if isinstance(value, bool):
            return f"{self.label_of(name).capitalize()}: {'yes' if value else 'no'}."
        return f"My {self.label_of(name)} is {str(value).rstrip('.')}."

    def state_default(self, name: str) -> str:
        return "I'm not sure about that. Does it matter?"


def name_stems(text: str) -> set[str]:
    """Return the stems of a text's words, with every word for an identifier as `id`."""
    return {"id" if stem in IDENTIFIERS else stem for stem in map(stem_of, words_of(text))}


def mentions(text: str, value: Value) -> bool:
    return not isinstance(value, bool) and bool(re.search(rf"(?i)(?<!\w){re.escape(str(value))}(?!\w)", text))


def in_first_person(brief: str) -> str:
    """Turn a brief, such as "You want your deposit back", into what the customer would say."""
    text = SECOND_PERSON.sub(lambda match: FIRST_PERSON[match[0].lower()], brief.replace("’", "'"))
    text = AS_OBJECT.sub(r"\1 me", text)
    return START_OF_SENTENCE.sub(lambda match: match[0].upper(), text)
