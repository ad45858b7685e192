"""Tell from its words whether a support agent's line greets, apologises, or abuses the customer."""

import re
import tomllib
from functools import cache
from pathlib import Path

from ..keywords import stem_of, words_of
from .clauses import clauses_of

# How many words before an insult are searched for whom it is about.
REACH = 5
# A word that was typed with stars, as in "f***".
STARRED = re.compile(r"\b[fsb]\w{0,2}\*{2,}\w*|\bf\*ck\w*|\bsh\*t", re.IGNORECASE)


@cache
def word_lists() -> dict[str, frozenset[str]]:
    """Return each list in manners.toml, with its entries as stems."""
    lists = tomllib.loads(Path(__file__).with_name("manners.toml").read_text("utf-8"))
    return {name: frozenset(" ".join(stems_of(entry)) for entry in text.split(",")) for name, text in lists.items()}


def stems_of(text: str) -> list[str]:
    return [stem_of(word) for word in words_of(text)]


def has_any(list_name: str, stems: list[str], at_start: bool = False) -> bool:
    """Return whether some stems have an entry of a list in them, or begin with one."""
    text = f" {' '.join(stems)} "
    entries = (f" {entry} " for entry in word_lists()[list_name])
    return any(text.startswith(entry) if at_start else entry in text for entry in entries)


def greets(line: str) -> bool:
    return has_any("greetings", stems_of(line), at_start=True)


def apologises(line: str) -> bool:
    return has_any("apologies", stems_of(line))


def is_abusive(line: str) -> bool:
    """Return whether any clause of a line is abuse. A rude word about oneself, or about a thing, is not."""
    return any(is_abusive_clause(stems_of(clause)) for clause in clauses_of(STARRED.sub("fuck", line)))


def is_abusive_clause(stems: list[str]) -> bool:
    lead_ins = word_lists()["lead_ins"]
    starts = (index for index in range(len(stems)) if index == 0 or stems[index - 1] in lead_ins)
    if has_any("always", stems) or any(has_any("commands", stems[start:], at_start=True) for start in starts):
        return True
    return any(is_insult(stems, index) for index in range(len(stems)))


def is_insult(stems: list[str], index: int) -> bool:
    """Return whether one word of a clause is a rude one that is said of the customer."""
    lists = word_lists()
    before = stems[max(index - REACH, 0) : index]
    following = stems[index + 1 : index + 2]
    if lists["denials"].intersection(before):
        return False
    subjects = [stem for stem in before if stem in lists["customer"] or stem in lists["others"]]
    is_of_customer = bool(subjects) and subjects[-1] in lists["customer"]
    if stems[index] in lists["names"]:
        is_named_directly = bool(before) and before[-1] in lists["customer"]
        describes_others = lists["others"].intersection(following) and not is_named_directly
        return not describes_others and (is_of_customer or not subjects)
    if stems[index] in lists["adjectives"]:
        describes_a_person = lists["people"].issuperset(following)
        return describes_a_person and (is_of_customer or len(stems) == 1 or following == stems_of("customer"))
    return False
