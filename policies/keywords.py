"""Match a message to policies by its words alone."""

import re
from collections import Counter

from .store import Store

FILLER = "the and for you your are can how what does with that this have get about much many when policy there tell"


def stems(text: str) -> list[str]:
    words = (word for word in re.findall(r"\w{3,}|[^\W\x00-\x7f]{2}", text.lower()) if word not in FILLER.split())
    return [re.sub(r"(ping|ing|s)$", "", word)[:6] if word.isalpha() else word for word in words]


def teams_for(message: str, store: Store) -> list[str]:
    """A policy's keywords are its name, and the words of its description that no other policy's has."""
    described = {policy.name: set(stems(policy.description)) for policy in store.policies}
    counts, said = Counter(stem for words in described.values() for stem in words), set(stems(message))
    return [
        name
        for name, words in described.items()
        if said & {*stems(name.replace("_", " ")), *(stem for stem in words if counts[stem] == 1)}
    ]
