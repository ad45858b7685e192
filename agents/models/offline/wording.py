"""The offline model's reply type, and the wording that it both writes and reads back in later requests."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ....policies.store import Section
from ....transcripts.requests import ToolCall

Calls = tuple[ToolCall, ...]

# How a reply begins when the model could not reach a policy.
NEEDS_POLICY = "I need"
CONFIRM_ORDER = "Is this the order you mean?"
WHICH_ORDER = "Which order number is it?"
REFUND_OFFER = "Shall I request a refund of {} for order {} ({})?"

# The refund in REFUND_OFFER, or in a colleague's request to carry it out.
REFUND_PROPOSAL = re.compile(
    r"request a refund of \$(?P<amount>[\d,.]+) for order (?P<order>\S+) \((?P<condition>.*?)\)"
)
# An order, as `lookup_order` describes it: "Order KS-1001 (camera): electronics, …, delivered 10 days ago."
ORDER_LINE = re.compile(r"^Order (?P<id>KS-\d+) \([^)\n]*\): (?P<facts>.*?(?:ago|yet))\..*$", re.MULTILINE)
# One passage as `quote` writes it. The groups are the policy's name and the text.
QUOTATION = re.compile(
    r"^From the ([^\n]+) policy:\n\n(.*?)(?=\n\nFrom the [^\n]+ policy:|\Z)", re.DOTALL | re.MULTILINE
)


class Reply(NamedTuple):
    """What the model answers a request with: text, tool calls or both."""

    text: str = ""
    calls: Calls = ()


def quote(sections: Iterable[Section]) -> str:
    """Write out sections, each under the name of its policy."""
    return "\n\n".join(f"From the {section.policy} policy:\n\n{section.text}" for section in sections)


def describe_missing(policies: Iterable[str]) -> str:
    """Say which policies the model needs and cannot reach."""
    names = " and ".join(f"the {name} policy" for name in policies)
    return f"{NEEDS_POLICY} {names} to finish this."


def read_placeholder(template: str, text: str) -> str | None:
    """Find a template from `prompts` in a text, and return the name, or list of names, that fills its `{}`."""
    names = r"([\w/-]+(?:, [\w-]+)*)"
    match = re.search(re.escape(template).replace(r"\{\}", names), text)
    return match[1] if match else None
