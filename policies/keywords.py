"""Split text into words, and match a message to policies by keywords, with no model."""

import re
from collections import Counter
from functools import lru_cache

from Stemmer import Stemmer

from .store import Store

# Words that say nothing of what a text is about.
STOP_WORDS = frozenset(
    """
    a about all also am an and any anything are as at be been but by can cant could did do does doesnt dont for from get
    got had has have hello hey hi how i id if ill im in is it its ive just know like many me much my need not of on or
    our please pls policy should so some tell than thank thanks that the their them then there these they this to u us
    want was we were what whats when where which who why will with work would you your
    """.split()  # noqa: SIM905 (As a list, this would take a line for each word.)
)
# A run of letters, or a number.
WORD = re.compile(r"[^\W\d_]+|\d+(?:[.,:]\d+)*")
WITHOUT_APOSTROPHES = str.maketrans("", "", "'’`")
ENGLISH = Stemmer("english", 0)  # Its own cache is slower than `stem_of`'s, so it is turned off.


def words_of(text: str) -> list[str]:
    """Return a text's words in lower case. Apostrophes are dropped, as people in a hurry drop them."""
    return WORD.findall(text.lower().translate(WITHOUT_APOSTROPHES))


@lru_cache(maxsize=65536)
def stem_of(word: str) -> str:
    """Shorten a word so that its forms match, as "shipping" and "ships" do."""
    return str(ENGLISH.stemWord(word))


def stems(text: str) -> list[str]:
    """Return the stem of each word in a text, in order, leaving out stop words."""
    return [stem_of(word) for word in words_of(text) if word not in STOP_WORDS]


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
