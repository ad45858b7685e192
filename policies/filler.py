"""Make a store bigger without changing any answer: longer policies, or more of them."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from .store import Policy, Store

SUBJECTS = (
    "Accessibility", "Product recalls", "Privacy requests", "Newsletters", "Product reviews", "Account security",
    "Supplier conduct", "Press enquiries", "Job applications", "Charity requests", "Website outages", "Cookies",
    "Photography in shops", "Lost property", "Translations", "Customer surveys", "Social media", "Workshops",
    "Recycling points", "Trade marks", "Call recording", "Staff training", "Wish lists", "Student research",
)  # fmt: skip
REGIONS = ("", " at head office", " in the north", " in the south", " in the east", " in the west", " online")
OWNERS = ("the office manager", "the duty supervisor", "the compliance desk", "the communications team")
CLAUSES = (
    "Questions about {subject} are recorded in the contact log on the day that they arrive, with the channel that was "
    "used and a short summary in the writer's own words.",
    "Responsibility for {subject} lies with {owner}, who may ask a colleague to deal with routine cases.",
    "When someone writes about {subject} in another language, we answer in that language if we can, and otherwise in "
    "plain English with an offer of translation.",
    "Staff should not promise an outcome on {subject} before {owner} has read the case. They may always say what "
    "happens next, and who will be in touch.",
    "Records about {subject} are kept only while they are useful, and are then destroyed securely. A person may ask to "
    "see those that concern them.",
    "Anyone who is unhappy with how we handled {subject} may ask for a second opinion, which is given by someone who "
    "took no part in the first.",
    "Our guidance on {subject} is read through each spring by {owner}, and changes are announced to staff before they "
    "take effect.",
    "If a message about {subject} reaches the wrong desk, whoever receives it passes it on and tells the sender so. "
    "Nobody should have to explain themselves twice.",
    "New colleagues are shown how we deal with {subject} in their first weeks, by sitting beside someone experienced.",
    "We never ask for a password in a conversation about {subject}, and a message that does so is not from us.",
)
MOST_POLICIES = len(SUBJECTS) * len(REGIONS)


def lengthened(store: Store, tokens: int, count: Callable[[str], int]) -> Store:
    """Each policy grows to about so many tokens. One that is that long already is left as it is."""

    def grown(policy: Policy) -> Policy:
        parts, size, more = [policy.text], count(policy.text), sections(policy.name)
        while size < tokens:
            parts.append(next(more))
            size += count(parts[-1]) + 2
        return replace(policy, text="\n\n".join(parts))

    return replace(store, policies=tuple(map(grown, store.policies)))


def crowded(store: Store, number: int) -> Store:
    """With so many more policies, each about as long as the shortest of Kestrel Supply's."""
    titles = (subject + region for region in REGIONS for subject in SUBJECTS)
    others = (policy for title in titles if (policy := irrelevant(title)).name not in store.teams)
    policies = sorted([*store.policies, *itertools.islice(others, number)], key=lambda policy: policy.name)
    return replace(store, policies=tuple(policies)) if number else store


def irrelevant(title: str) -> Policy:
    parts = ("Scope", "Who is responsible", "Handling a case", "Records", "Complaints", "Review")
    text = "\n\n".join([f"# {title}", *(section(part, title.lower(), Random(f"{title} {part}")) for part in parts)])
    return Policy(
        title.lower().replace(" ", "_"), f"How staff handle and record enquiries about {title.lower()}.", text
    )


def sections(policy: str) -> Iterator[str]:
    dice = Random(policy)
    for number in itertools.count(1):
        subject = dice.choice(SUBJECTS).lower()
        yield section(f"Appendix {number}: {subject}", subject, dice)


def section(heading: str, subject: str, dice: Random) -> str:
    clauses = (clause.format(subject=subject, owner=dice.choice(OWNERS)) for clause in dice.sample(CLAUSES, 4))
    return f"## {heading}\n\n{' '.join(clauses)}"
