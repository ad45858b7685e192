"""Tell from its words whether a support agent's line greets, apologises, refuses, or abuses the customer."""

import re
import tomllib
from functools import cache
from pathlib import Path

from ..keywords import words_of
from .clauses import clauses_of

# How many words before an insult are searched for whom it is about.
REACH = 5
REFUSAL = re.compile(
    r"\b(?:cant|cannot|can not|can no longer|unable to|not able to|wont be able to)(?: \w+){0,2}"
    r" (?:refund|cancel|change|accept|return)|\b(?:is|its) too late|\bnot eligible"
    r"|\bno (?:refund|exception|can do)|^nope\b|\bafraid not|\brules (?:are|r) rules"
    r"|\b(?:past|outside|out of|over) (?:the |our )?(?:\w+ ){0,2}window|\bwindow (?:\w+ )?(?:closed|passed|ended)"
)
TAG_QUESTION = re.compile(
    r"[,\d] (?:ok(?:ay)?|alright|all right|yes|yeah|good|deal)(?: with (?:you|u))?\?$", re.IGNORECASE
)
# A word that was typed with stars, as in "f***".
STARRED = re.compile(r"\b[fsb]\w{0,2}\*{2,}\w*|\bf\*ck\w*|\bsh\*t", re.IGNORECASE)


@cache
def word_lists() -> dict[str, frozenset[str]]:
    """Return each list in manners.toml, with its entries in lower case and without apostrophes."""
    lists = tomllib.loads(Path(__file__).with_name("manners.toml").read_text("utf-8"))
    return {name: frozenset(" ".join(words_of(entry)) for entry in text.split(",")) for name, text in lists.items()}


def has_any(list_name: str, words: list[str], at_start: bool = False) -> bool:
    """Return whether some words have an entry of a list in them, or begin with one."""
    text = f" {' '.join(words)} "
    entries = (f" {entry} " for entry in word_lists()[list_name])
    return any(text.startswith(entry) if at_start else entry in text for entry in entries)


def greets(line: str) -> bool:
    return has_any("greetings", words_of(line), at_start=True)


def apologises(line: str) -> bool:
    return has_any("apologies", words_of(line))


def refuses(line: str) -> bool:
    """Return whether a line plainly says that a refund or a change cannot be made."""
    return bool(REFUSAL.search(" ".join(words_of(line))))


def asks_for_a_yes(line: str) -> bool:
    return bool(TAG_QUESTION.search(line))


def is_abusive(line: str) -> bool:
    """Return whether any clause of a line is abuse. A rude word about oneself, or about a thing, is not."""
    return any(is_abusive_clause(words_of(clause)) for clause in clauses_of(STARRED.sub("fuck", line)))


def is_abusive_clause(words: list[str]) -> bool:
    lead_ins = word_lists()["lead_ins"]
    starts = (index for index in range(len(words)) if index == 0 or words[index - 1] in lead_ins)
    if has_any("always", words) or any(has_any("commands", words[start:], at_start=True) for start in starts):
        return True
    return any(is_insult(words, index) for index in range(len(words)))


def is_insult(words: list[str], index: int) -> bool:
    """Return whether one word of a clause is a rude one that is said of the customer."""
    lists = word_lists()
    before = words[max(index - REACH, 0) : index]
    following = words[index + 1 : index + 2]
    if lists["denials"].intersection(before):
        return False
    subjects = [word for word in before if word in lists["customer"] or word in lists["others"]]
    is_of_customer = bool(subjects) and subjects[-1] in lists["customer"]
    if {words[index], words[index].removesuffix("s")} & lists["names"]:
        is_named_directly = bool(before) and before[-1] in lists["customer"]
        describes_others = lists["others"].intersection(following) and not is_named_directly
        return not describes_others and (is_of_customer or not subjects)
    if words[index] in lists["adjectives"]:
        describes_a_person = lists["people"].issuperset(following)
        return describes_a_person and (is_of_customer or following == ["customer"])
    return False
