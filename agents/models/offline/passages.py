"""Answer a message that asks for no figure, by quoting the closest policy section or with small talk."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ....policies.keywords import stems
from ....policies.store import Section
from ....transcripts.grading.passages import CLOSEST_PASSAGE
from . import tool_calls
from .view import RequestView
from .wording import Reply, describe_missing, quote

# A pattern for each kind of small talk, with its reply. `{}` stands for a list of example questions.
SMALL_TALK = {
    r"\b(thanks?|thx|cheers|great|perfect|ok(ay)?|cool|got it)\b": "You're welcome. Is there anything else?",
    r"\b(bye|goodbye|that'?s all)\b": "Goodbye, and thank you for shopping with us.",
    r"\b(hi|hello|hey|good (morning|afternoon|evening)|how are you)\b": "Hello! What can I help you with today?",
    r"\b(who|what) are you|what can you|\bhelp\b": "I'm a rule-based stand-in for a model. Try:\n\n{}",
}
ANY_SMALL_TALK = re.compile("|".join(SMALL_TALK))
NOT_UNDERSTOOD = "I didn't understand that: I'm a rule-based stand-in, not a language model. Try:\n\n{}"
# Ways of asking for what a policy calls a price.
PRICE_SYNONYMS = re.compile(r"how much (is|are)|\bcosts?\b")


class Candidate(NamedTuple):
    """A policy or a section that a message may be about."""

    title: str
    text: str


def answer_with_passage(view: RequestView, message: str) -> Reply:
    """Quote the best-matching section of the best-matching policy, first reaching that policy if need be."""
    topic = ANY_SMALL_TALK.sub("", message)
    policy = best_match(topic, {name: Candidate(name, description) for name, description in view.directory.items()})
    calls = tool_calls.choose(view, [policy] if policy else [])
    if calls:
        return Reply(calls=calls)
    if policy is None:
        return Reply(small_talk(view, message))

    available = view.held_sections + view.sections_quoted_this_turn
    sections = [section for section in available if section.policy == policy]
    if not sections:
        calls = tool_calls.reach_policies(view, [policy], message)
        return Reply(calls=calls) if calls else Reply(describe_missing([policy]))
    section = best_section(topic.replace(policy, ""), sections)
    return Reply(f"{CLOSEST_PASSAGE}\n\n{quote([section])}")


def small_talk(view: RequestView, message: str) -> str:
    """Answer a greeting or the like. For anything else, say that it was not understood and suggest what to ask."""
    template = next((text for pattern, text in SMALL_TALK.items() if re.search(pattern, message)), NOT_UNDERSTOOD)
    first_policies = list(view.directory)[:4]
    examples = view.store.examples or [f"Tell me about {name.replace('_', ' ')}." for name in first_policies]
    return template.format("\n".join(f"- {example}" for example in examples))


def best_section(topic: str, sections: Sequence[Section]) -> Section:
    """Return the section that best matches a topic, or the first if none does."""
    # The section under a policy's title is only a preamble, so it does not compete with the others.
    sections_by_id = {section.id: section for section in sections if not section.text.startswith("# ")}
    candidates = {id: Candidate(section.heading, section.text) for id, section in sections_by_id.items()}
    best_id = best_match(topic, candidates)
    return sections_by_id[best_id] if best_id else sections[0]


def best_match(message: str, candidates: Mapping[str, Candidate]) -> str | None:
    """Return the key of the candidate that best matches a message's words, or None if none has any of them.

    A word counts for more when it is rare, when it is in the title, and when it comes early in the text.
    """
    title_stems = {key: stems(candidate.title) for key, candidate in candidates.items()}
    all_stems = {key: stems(f"{candidate.title} {candidate.text}") for key, candidate in candidates.items()}
    scores = dict.fromkeys(candidates, 0.0)
    for stem in set(stems(PRICE_SYNONYMS.sub("price", message))):
        matching_keys = [key for key in candidates if stem in all_stems[key]]
        for key in matching_keys:
            rarity = math.log(1 + len(candidates) / len(matching_keys))
            title_bonus = 1 if stem in title_stems[key] else 0
            position_bonus = 1 / (2 + all_stems[key].index(stem))
            scores[key] += (1 + title_bonus + position_bonus) * rarity
    if not any(scores.values()):
        return None
    return max(scores, key=lambda key: scores[key])
