"""Match a message to policies by keywords, with no model."""

import re
from collections import Counter

from .store import Store

STOP_WORDS = frozenset({
    "the", "and", "for", "you", "your", "are", "can", "how", "what", "does", "with",
    "that", "this", "have", "get", "about", "much", "many", "when", "policy", "there", "tell",
})  # fmt: skip
# A word has three characters or more. Outside ASCII two are enough, as in Korean.
WORD = re.compile(r"\w{3,}|[^\W\x00-\x7f]{2}")
SUFFIX = re.compile(r"(ping|ing|s)$")
STEM_LENGTH = 6


def stems(text: str) -> list[str]:
    """Return the stem of each word in a text, in order, leaving out stop words."""
    return [stem_of(word) for word in WORD.findall(text.lower()) if word not in STOP_WORDS]


def stem_of(word: str) -> str:
    """Shorten a word so that its forms match, as "shipping" and "ships" do. A word with a digit in it stays whole."""
    if not word.isalpha():
        return word
    return SUFFIX.sub("", word)[:STEM_LENGTH]


def matching_teams(message: str, store: Store) -> list[str]:
    """Return the names of the policies that have a keyword in the message.

    A policy's keywords are its name, and the words of its description that are in no other policy's description.
    """
    descriptions = {policy.name: set(stems(policy.description)) for policy in store.policies}
    policies_per_stem = Counter(stem for description in descriptions.values() for stem in description)
    message_stems = set(stems(message))
    teams = []
    for name, description in descriptions.items():
        keywords = {stem for stem in description if policies_per_stem[stem] == 1}
        keywords.update(stems(name.replace("_", " ")))
        if keywords & message_stems:
            teams.append(name)
    return teams
