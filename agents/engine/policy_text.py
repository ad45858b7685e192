"""Find which of a store's policies and sections a request holds, in time that grows only with the request."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...policies.policy import Policy, Section
from ...policies.store import Store
from ...transcripts.requests import Request, Segment
from ...transcripts.searches import EXCERPT, Excerpt
from ...transcripts.state import unique
from ..prompts import DOCUMENT
from ..store_search import as_section, has_body

# Sections are indexed by their opening, which is their first 256, 64, 16 or 1 characters: the most that each has. A
# long opening tells apart sections that begin alike.
OPENING_LENGTHS = (256, 64, 16, 1)
# A text that more sections than this have is boilerplate, and does not show which of them was read.
MAX_SHARED = 8


class HeldPolicies(NamedTuple):
    """The names of the policies that a request holds in full, and the ids of any other sections in it."""

    whole_policies: tuple[str, ...]
    section_ids: tuple[str, ...]


class PolicyFinder:
    """Finds a store's text in other texts. Text in tags belongs to the policy that they name, and to no other."""

    def __init__(self, store: Store) -> None:
        self.policies = {policy.name: policy for policy in store.policies}
        self.policy_places = {name: place for place, name in enumerate(store.teams)}
        self.sections_by_text: dict[str, list[Section]] = defaultdict(list)
        self.lengths_by_opening: dict[str, set[int]] = defaultdict(set)
        for policy in store.policies:
            for section in policy.sections:
                length = len(section.text)
                opening_length = next(option for option in OPENING_LENGTHS if option <= length)
                self.sections_by_text[section.text].append(section)
                self.lengths_by_opening[section.text[:opening_length]].add(length)
        initials = "".join({"#", *(opening[0] for opening in self.lengths_by_opening)})
        # A quotation begins as some section does, and not in the middle of a word.
        self.quotation_start = re.compile(rf"[{re.escape(initials)}](?<!\w.)")
        # Every request repeats most of the one before.
        self.find = lru_cache(maxsize=16384)(self.sections_in)
        self.cached_held_policies = lru_cache(maxsize=64)(self.held_policies)
        self.sections_by_segment: WeakKeyDictionary[Segment, list[Section]] = WeakKeyDictionary()

    def held_policies(self, prompt: tuple[str, ...], in_messages: tuple[Section, ...]) -> HeldPolicies:
        """Return what a request holds, given the parts of its system prompt and the sections in its messages."""
        found: dict[str, dict[Section, None]] = defaultdict(dict)
        for section in chain(*map(self.find, prompt), in_messages):
            found[section.policy][section] = None

        whole_policies = []
        quoted_ids: list[str] = []
        for name in sorted(found, key=self.policy_places.__getitem__):
            if all(section in found[name] for section in self.policies[name].sections):
                whole_policies.append(name)
            else:
                # Two policies may well share a bare heading, so it is not a quotation.
                quoted_ids += (section.id for section in found[name] if has_body(section))
        return HeldPolicies(tuple(whole_policies), unique(quoted_ids))

    def find_in_segment(self, segment: Segment) -> list[Section]:
        """Return the sections in some messages."""
        sections = self.sections_by_segment.get(segment)
        if sections is None:
            texts = dict.fromkeys(message.content for message in segment.messages)
            sections = [section for text in texts for section in self.find(text)]
            self.sections_by_segment[segment] = sections
        return sections

    def sections_in(self, text: str) -> tuple[Section, ...]:
        """Return the sections in a text. An excerpt that is not a whole section is returned as one of its own."""
        found: list[Section] = []

        def take_document(match: re.Match[str]) -> str:
            policy = self.policies.get(match[1])
            if policy is None or policy.text != match[2]:
                return match[0]  # The policy has been edited since, and some of its sections may still match.
            found.extend(policy.sections)
            return ""

        def take_excerpt(match: re.Match[str]) -> str:
            excerpt = Excerpt(*match.groups())
            policy = self.policies.get(excerpt.policy)
            if policy:
                found.extend(current_sections(policy, excerpt))
            return ""

        untagged = EXCERPT.sub(take_excerpt, DOCUMENT.sub(take_document, text))
        return (*found, *self.quotations_in(untagged))

    def quotations_in(self, text: str) -> Iterator[Section]:
        """Yield the sections that a text has word for word."""
        for match in self.quotation_start.finditer(text):
            start = match.start()
            for opening in {text[start : start + length] for length in OPENING_LENGTHS}:
                for length in self.lengths_by_opening.get(opening, ()):
                    sections = self.sections_by_text.get(text[start : start + length], ())
                    if len(sections) <= MAX_SHARED:
                        yield from sections


def current_sections(policy: Policy, excerpt: Excerpt) -> list[Section]:
    """Return an excerpt as a section, unless its text is no longer in the policy."""
    whole = [section for section in policy.sections if section.text == excerpt.text]
    texts = (policy.text, *(reference.text for reference in policy.references))
    if not whole and any(excerpt.text in text for text in texts):
        return [as_section(excerpt)]
    return whole


@lru_cache(maxsize=16)
def finder_for(store: Store) -> PolicyFinder:
    return PolicyFinder(store)


def policy_text_in(request: Request, store: Store) -> HeldPolicies:
    """Return which of a store's policies and sections a request holds."""
    finder = finder_for(store)
    prompt = tuple(part.text for part in request.system)
    in_messages = tuple(chain.from_iterable(map(finder.find_in_segment, request.segments)))
    return finder.cached_held_policies(prompt, in_messages)
