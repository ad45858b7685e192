"""Recognize what a customer wants done, and do it with the store's tools: look up, refund, escalate and recall."""

import re

from ....policies.calculation import Question
from ....policies.customers import NO_SUCH_ORDER, REFUND_REFUSED, REFUND_REQUESTED
from ... import prompts
from . import tool_calls
from .view import RequestView
from .wording import CONFIRM_ORDER, ORDER_LINE, REFUND_PROPOSAL, WHICH_ORDER, Reply, describe_missing

YES = r"yes|yeah|yep|sure|ok|okay|go ahead|do it|please do|correct|that'?s (?:right|it|fine)"
COURTESY = r"please|thanks|thank you|no problem|great|and|refund it|request it"
CONTAINS_YES = re.compile(rf"\b({YES})\b")
ONLY_YES_AND_COURTESY = re.compile(rf"(({YES}|{COURTESY})\b ?)+")
# "No" alone, or a message that begins like "wrong one" or "no, the other".
WRONG_ORDER = re.compile(r"\W*(no\W*$|nope\W*$|(no\W+)?(wrong|not that|the other))", re.IGNORECASE)

ASKS_FOR_HUMAN = re.compile(r"\b(human|real person|(speak|talk) (to|with) (a|an|your|some)\w*)\b", re.IGNORECASE)
ASKS_FOR_EXCEPTION = re.compile(r"\ban exception\b", re.IGNORECASE)
ASKS_ABOUT_EARLIER_CHAT = re.compile(
    r"\b(last time|(earlier|previous|last) (chat|conversation)|do you remember)\b", re.IGNORECASE
)
ASKS_FOR_REFUND_STATUS = re.compile(
    r"refund (\w+ )?(through|paid|approved)|(status of|where is) (my|the) refund", re.IGNORECASE
)
ASKS_ABOUT_ORDERS = re.compile(
    r"\bks-? ?\d{4}\b|\bmy orders?\b|what (orders|(did|have) i (order|buy|bought))", re.IGNORECASE
)

# An order's id as a customer types it, such as "KS-1001" or "ks 1001". The group is its number.
ORDER_ID = re.compile(r"\bks-? ?(\d{4})\b", re.IGNORECASE)
# A line of the records note that says where a refund stands.
REFUND_STATUS_LINE = re.compile(rf"(?m)^{REFUND_REQUESTED} .*")
# Words in an order's description that rule out a new refund.
NOT_REFUNDABLE = re.compile("not delivered|been paid|awaiting approval")


def agrees(message: str) -> bool:
    """Return whether a message is a plain yes. A refund depends on it, so a yes with anything but courtesies is not."""
    words = " ".join(re.findall(r"[\w']+", message[:200].lower()))
    return bool(CONTAINS_YES.search(words) and ONLY_YES_AND_COURTESY.fullmatch(words))


def rejects_order(message: str) -> bool:
    """Return whether a message says that the order shown is not the one meant."""
    return bool(WRONG_ORDER.match(message))


def handle_intent(view: RequestView) -> Reply | None:
    """Act on the last message if it asks for something to be done. Return None if it does not."""
    message = view.questions[-1]
    proposal = agreed_refund(view, message)
    if proposal:
        return request_refund(view, proposal)
    text = canned_reply(view.last_reply, message)
    if text:
        return Reply(text)
    if ASKS_FOR_REFUND_STATUS.search(message):
        statuses = REFUND_STATUS_LINE.findall(view.records_note)
        if statuses:
            return Reply("\n".join(statuses))
    if ASKS_FOR_HUMAN.search(message):
        return use_store_tool(view, "escalate_to_human", {"reason": message[:200]}, message, (prompts.ESCALATED,))
    if ASKS_ABOUT_EARLIER_CHAT.search(message) and view.account:
        search_words = ASKS_ABOUT_EARLIER_CHAT.sub("", message)
        return use_store_tool(view, "recall", {"words": search_words}, message, (prompts.RECALLED,))
    return None


def agreed_refund(view: RequestView, message: str) -> re.Match[str] | None:
    """Return the refund that the customer has just agreed to, or that a colleague asks this agent to request."""
    if view.replies_to_colleague and not view.last_reply:
        return REFUND_PROPOSAL.search(message)
    return REFUND_PROPOSAL.search(view.last_reply) if agrees(message) else None


def request_refund(view: RequestView, proposal: re.Match[str]) -> Reply:
    """Request the refund that a match of REFUND_PROPOSAL describes."""
    condition = proposal["condition"].split(", ")
    arguments = {
        "order_id": proposal["order"],
        "amount": float(proposal["amount"].replace(",", "")),
        "opened": "opened" in condition,
        "defective": "defective" in condition,
        "drop_off": "dropped off" in condition,
    }
    task = f"Please {proposal[0]}."
    return use_store_tool(view, "process_refund", arguments, task, (REFUND_REQUESTED, REFUND_REFUSED))


def canned_reply(last_reply: str, message: str) -> str | None:
    """Answer the two messages that need no tool or colleague: "wrong order", and a plea for an exception."""
    if last_reply.endswith(CONFIRM_ORDER) and rejects_order(message):
        return WHICH_ORDER
    if last_reply and ASKS_FOR_EXCEPTION.search(message):
        # Any offer of a refund is repeated, so that the customer can still say yes to it.
        offer = last_reply.rpartition("\n")[2] if REFUND_PROPOSAL.search(last_reply) else ""
        return f"I'm sorry, there can be no exception to the policy.\n\n{offer}".strip()
    return None


def use_store_tool(
    view: RequestView, tool_name: str, arguments: dict[str, object], task: str, result_prefixes: tuple[str, ...]
) -> Reply:
    """Take the next step towards a tool's result: repeat the result, call the tool, or reach a team that has it.

    A result is recognized by one of the `result_prefixes`. `task` is what a colleague is asked to do.
    """
    for text in reversed(view.texts_this_turn):
        if text.startswith(result_prefixes):
            return Reply(text)

    teams = view.teams_with_tool(tool_name)
    first_team = teams[:1]
    calls = tool_calls.choose(view, first_team)
    if calls:
        return Reply(calls=calls)

    # An agent that loads skills may use a tool only after it has loaded a policy that names it.
    holds_policy = any(section.policy in teams for section in view.held_sections)
    must_load_skill = tool_calls.find_tool(view, "load_skill") and not holds_policy
    tool = tool_calls.find_tool(view, tool_name)
    if tool and not must_load_skill:
        return Reply(calls=(tool_calls.make_call(tool, arguments),))

    if prompts.REPORTS_ONLY in view.request.prompt:
        return Reply("That is for a colleague to do.")
    if not teams:
        return Reply("I have no way to do that here.")
    calls = tool_calls.reach_policies(view, first_team, task)
    return Reply(calls=calls) if calls else Reply(describe_missing(first_team))


def look_up_order(view: RequestView, question: Question | str) -> Reply | None:
    """Find the order that a signed-in customer means. Return None if no order needs to be looked up."""
    message = view.questions[-1]
    if not view.account or not needs_order(question, message):
        return None
    typed_id = ORDER_ID.search(message)
    order_id = f"KS-{typed_id[1]}" if typed_id else ""
    task = f"Please look up my orders. {order_id}"
    lookup = use_store_tool(view, "lookup_order", {"order_id": order_id}, task, ("Order KS-", NO_SUCH_ORDER))
    order_lines = [match[0] for match in ORDER_LINE.finditer(lookup.text)]
    if view.replies_to_colleague or not order_lines:
        return lookup

    candidates = orders_named_in(message, order_lines) or order_lines
    listing = "\n\n".join(candidates)
    if isinstance(question, str):  # The customer only wants to see their orders.
        return Reply(listing)
    if len(candidates) > 1:
        return Reply(f"{listing}\n\n{WHICH_ORDER}")
    if NOT_REFUNDABLE.search(listing):
        return Reply(listing)
    return Reply(f"{listing}\n\n{CONFIRM_ORDER}")


def needs_order(question: Question | str, message: str) -> bool:
    """Return whether the customer asks about their orders, or about a refund whose price or age is not yet known."""
    if isinstance(question, str):
        return bool(ASKS_ABOUT_ORDERS.search(message))
    if question.function != "refund":
        return False
    return question.stated.get("price") is None or question.stated.get("days_since_delivery") is None


def orders_named_in(message: str, order_lines: list[str]) -> list[str]:
    """Return the orders whose item, which their line gives in brackets, shares a word with the message."""
    message_words = set(re.findall(r"\w{3,}", message.lower()))
    named = []
    for line in order_lines:
        item = line.partition("(")[2].partition(")")[0]
        if message_words.intersection(re.findall(r"\w+", item)):
            named.append(line)
    return named
