"""Answer a message that matches no intent: quote the closest policy section, or offer the nearest readings."""

from collections.abc import Sequence

from ....policies.policy import Section
from ....transcripts.grading.passages import CLOSEST_PASSAGE
from ....transcripts.searches import read_results
from ....transcripts.state import unique
from ... import prompts
from ...search import Hit, Passage, index_of
from ...store_search import as_passage, as_section, has_body
from . import tool_calls
from .view import RequestView
from .wording import Draft, Reply, describe_missing, numbered, paragraphs, quote

UNSURE = "I'm not sure what you need. I'm a rule-based stand-in for a language model, and I can't follow everything."
OFFER_CHOICES = "Is it one of these?"
REPHRASE = "Could you put it another way?"
# The share of a message's terms that a section must have to be quoted, and to end the search for a better one.
ENOUGH_COVERAGE = 0.4
GOOD_COVERAGE = 0.6
# How many policies are read for one message. With no more than this in the store, all of them are tried.
MAX_POLICIES = 4
MAX_CHOICES = 3
MAX_QUERY_LENGTH = 400
PERSON = "person"


def answer_by_search(view: RequestView, message: str) -> Reply:
    """Quote the best section for a message, reaching the likeliest policies one by one until it is a good match."""
    if view.can_search:
        return answer_with_search_tool(view, message)
    policies = likely_policies(view, message)
    calls = tool_calls.choose(view, policies)
    if calls:
        return Reply(calls=calls)

    sections = list(dict.fromkeys(view.held_sections + view.sections_quoted_this_turn))
    hits = search_sections(sections, message)
    coverage = hits[0].coverage if hits else 0
    seen = {section.policy for section in sections}
    if view.is_hasty and coverage >= ENOUGH_COVERAGE:
        policies = []
    # A good match may still be about something else, unless it has every term or the likeliest policy has been read.
    likeliest = policies[:1] if coverage < 1 else []
    for policy in policies if coverage < GOOD_COVERAGE else likeliest:
        calls = () if policy in seen else tool_calls.reach_policies(view, [policy], message)
        if calls:
            # If this is a handoff, the next agent needs the best that this one has found.
            return Reply(quote(sections[hit.place] for hit in hits[:1]), calls)

    if coverage >= ENOUGH_COVERAGE or (hits and view.replies_to_colleague):
        return Reply(paragraphs(CLOSEST_PASSAGE, quote([sections[hits[0].place]])))
    unresearched = [policy for policy in policies if policy not in seen | view.note_senders]
    if unresearched and prompts.ASK_FOR_POLICY in view.request.prompt:
        return Reply(describe_missing(unresearched))
    headings = unique(sections[hit.place].heading for hit in hits if sections[hit.place].text.startswith("#"))
    topics = [name.replace("_", " ").capitalize() for name in view.directory]
    return Reply(str(offer_choices(view, headings or topics)))


def answer_with_search_tool(view: RequestView, message: str) -> Reply:
    """Search for a message's words, and quote the first result that has enough of them."""
    calls = tool_calls.search(view, [message[:MAX_QUERY_LENGTH]])
    if calls:
        return Reply(calls=calls)
    excerpts = [excerpt for text in view.texts_this_turn for excerpt in read_results(text)]
    hits = index_of(tuple(map(as_passage, excerpts))).search(message)
    places = [hit.place for hit in hits if hit.coverage >= ENOUGH_COVERAGE]
    if not places:
        return Reply(str(offer_choices(view, unique(excerpt.heading for excerpt in excerpts))))
    return Reply(paragraphs(CLOSEST_PASSAGE, quote([as_section(excerpts[min(places)])])))


def likely_policies(view: RequestView, message: str) -> list[str]:
    """Return the policies that may answer a message, by their descriptions, the likeliest first."""
    names = list(view.directory)
    index = index_of(tuple(Passage(name, description) for name, description in view.directory.items()))
    matching = [names[hit.place] for hit in index.search(message)]
    return list(unique(matching, names if len(names) <= MAX_POLICIES else ()))[:MAX_POLICIES]


def search_sections(sections: Sequence[Section], message: str) -> list[Hit]:
    """Return the sections that best match a message. One that is only a heading is not worth quoting."""
    passages = (
        Passage(f"{section.policy} {section.heading}", section.text) if has_body(section) else Passage("", "")
        for section in sections
    )
    return index_of(tuple(passages)).search(message)


def offer_choices(view: RequestView, readings: Sequence[str]) -> Draft:
    """Say that a message was not understood, and offer some readings of it and, if one can be called, a person."""
    person = view.recognizer.intents[PERSON]
    choices = [reading[:60] for reading in readings[:MAX_CHOICES]]
    if view.has_store_tool(person.tool):
        choices.append(person.label)
    return Draft(UNSURE, paragraphs(OFFER_CHOICES, numbered(choices)) if choices else REPHRASE)
