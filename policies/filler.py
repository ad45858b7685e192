"""Pad a store with filler text that changes no answer, to measure the effect of longer policies or more of them."""

import itertools
from collections.abc import Callable, Iterator
from random import Random

from ..frozen import replace
from .policy import Policy
from .store import Store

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
HEADINGS = ("Scope", "Who is responsible", "Handling a case", "Records", "Complaints", "Review")
CLAUSES_PER_SECTION = 4
# The allowance for the blank line between two sections.
SEPARATOR_TOKENS = 2
# Each filler policy takes its title from a subject and a region, so there can be only this many.
MAX_FILLER_POLICIES = len(SUBJECTS) * len(REGIONS)


def with_longer_policies(store: Store, tokens: int, count_tokens: Callable[[str], int]) -> Store:
    """Return the store with each policy padded to about `tokens` tokens. A policy that is long enough is unchanged."""
    policies = tuple(pad_policy(policy, tokens, count_tokens) for policy in store.policies)
    return replace(store, policies=policies)


def pad_policy(policy: Policy, tokens: int, count_tokens: Callable[[str], int]) -> Policy:
    """Return the policy with as many appendices as it takes to reach `tokens` tokens."""
    parts = [policy.text]
    size = count_tokens(policy.text)
    appendices = generate_appendices(policy.name)
    while size < tokens:
        appendix = next(appendices)
        parts.append(appendix)
        size += count_tokens(appendix) + SEPARATOR_TOKENS
    return replace(policy, text="\n\n".join(parts))


def with_more_policies(store: Store, count: int) -> Store:
    """Return the store with `count` filler policies added, each about as long as the shortest of Kestrel Supply's."""
    if not count:
        return store
    candidates = (filler_policy(subject + region) for region in REGIONS for subject in SUBJECTS)
    new_policies = (policy for policy in candidates if policy.name not in store.teams)
    policies = [*store.policies, *itertools.islice(new_policies, count)]
    policies.sort(key=lambda policy: policy.name)
    return replace(store, policies=tuple(policies))


def filler_policy(title: str) -> Policy:
    """Return a policy that bears on no question. The same title always gives the same text."""
    subject = title.lower()
    sections = [write_section(heading, subject, Random(f"{title} {heading}")) for heading in HEADINGS]
    return Policy(
        name=subject.replace(" ", "_"),
        description=f"How staff handle and record enquiries about {subject}.",
        text="\n\n".join([f"# {title}", *sections]),
    )


def generate_appendices(policy_name: str) -> Iterator[str]:
    """Yield numbered appendices without end. The same policy always gets the same ones."""
    random = Random(policy_name)
    for number in itertools.count(1):
        subject = random.choice(SUBJECTS).lower()
        yield write_section(f"Appendix {number}: {subject}", subject, random)


def write_section(heading: str, subject: str, random: Random) -> str:
    """Return a Markdown section of random clauses about a subject."""
    templates = random.sample(CLAUSES, CLAUSES_PER_SECTION)
    clauses = [template.format(subject=subject, owner=random.choice(OWNERS)) for template in templates]
    return f"## {heading}\n\n{' '.join(clauses)}"
