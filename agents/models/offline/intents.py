"""What the offline model does with the store's tools: look up, refund, escalate and recall."""

import re

from ....policies.calculation import Question
from ....policies.customers import NO_SUCH_ORDER, REFUND_REFUSED, REFUND_REQUESTED
from ... import prompts
from . import tool_calls
from .view import ORDER, Reply, View, stuck

CONFIRM, WHICH = "Is this the order you mean?", "Which order number is it?"
OFFER = "Shall I request a refund of {} for order {} ({})?"
REFUND = re.compile(r"request a refund of \$([\d,.]+) for order (\S+) \((.*?)\)")
YES = r"yes|yeah|yep|sure|ok|okay|go ahead|do it|please do|correct|that'?s (?:right|it|fine)"
COURTESY = r"please|thanks|thank you|no problem|great|and|refund it|request it"
HUMAN = re.compile(r"\b(human|real person|(speak|talk) (to|with) (a|an|your|some)\w*)\b", re.IGNORECASE)
EARLIER = re.compile(r"\b(last time|(earlier|previous|last) (chat|conversation)|do you remember)\b", re.IGNORECASE)
PROGRESS = re.compile(r"refund (\w+ )?(through|paid|approved)|(status of|where is) (my|the) refund", re.IGNORECASE)
MY_ORDERS = re.compile(r"\bks-? ?\d{4}\b|\bmy orders?\b|what (orders|(did|have) i (order|buy|bought))", re.IGNORECASE)


def agrees(message: str) -> bool:
    """Money moves on this, so a yes with anything else beside it is not one."""
    words = " ".join(re.findall(r"[\w']+", message[:200].lower()))
    return bool(re.search(rf"\b({YES})\b", words) and re.fullmatch(rf"(({YES}|{COURTESY})\b ?)+", words))


def denies(message: str) -> bool:
    return bool(re.match(r"\W*(no\W*$|nope\W*$|(no\W+)?(wrong|not that|the other))", message, re.IGNORECASE))


def errand(view: View) -> Reply | None:
    """The last message may ask for something to be done, rather than worked out."""
    message = view.questions[-1]
    offer = REFUND.search(view.last_reply) if agrees(message) else None
    if agreed := offer or (REFUND.search(message) if view.to_colleague and not view.last_reply else None):
        amount, order, details = agreed.groups()
        told = {"opened": "opened", "defective": "defective", "drop_off": "dropped off"}
        flags = {name: words in details.split(", ") for name, words in told.items()}
        arguments = {"order_id": order, "amount": float(amount.replace(",", "")), **flags}
        results = (REFUND_REQUESTED, REFUND_REFUSED)
        return done(view, "process_refund", arguments, f"Please {agreed[0]}.", results)
    if words := set_reply(view.last_reply, message):
        return words, ()
    if PROGRESS.search(message) and (standing := re.findall(rf"(?m)^{REFUND_REQUESTED} .*", view.records)):
        return "\n".join(standing), ()
    if HUMAN.search(message):
        return done(view, "escalate_to_human", {"reason": message[:200]}, message, (prompts.ESCALATED,))
    if EARLIER.search(message) and view.account:
        return done(view, "recall", {"words": EARLIER.sub("", message)}, message, (prompts.RECALLED,))
    return None


def set_reply(last: str, message: str) -> str | None:
    """Two things need no colleague: the wrong order, and a plea for an exception, which leaves any offer standing."""
    if last.endswith(CONFIRM) and denies(message):
        return WHICH
    if last and re.search(r"\ban exception\b", message, re.IGNORECASE):
        offer = last.rpartition("\n")[2] if REFUND.search(last) else ""
        return f"I'm sorry, there can be no exception to the policy.\n\n{offer}".strip()
    return None


def done(view: View, tool: str, arguments: dict[str, object], request: str, results: tuple[str, ...]) -> Reply:
    """Pass on the tool's result if this turn has it. Otherwise use the tool, or get to a team that has it."""
    if result := next((text for text in reversed(view.told_this_turn) if text.startswith(results)), None):
        return result, ()
    holders = view.holders(tool)[:1]
    if routed := tool_calls.choice(view, holders):
        return "", routed
    has_policy = any(section.policy in view.holders(tool) for section in view.held)
    is_locked = tool_calls.offered(view, "load_skill") and not has_policy
    if (spec := tool_calls.offered(view, tool)) and not is_locked:
        return "", (tool_calls.call(spec, arguments),)
    if prompts.REPORTS_ONLY in view.request.prompt:
        return "That is for a colleague to do.", ()
    if calls := tool_calls.reach(view, holders, request):
        return "", calls
    return stuck(holders) if holders else "I have no way to do that here.", ()


def orders(view: View, question: Question | str) -> Reply | None:
    """Find the order that a signed-in customer means, unless the dialogue has already settled on it."""
    message = view.questions[-1]
    returning = not isinstance(question, str) and question.function == "refund"
    known = question.stated if not isinstance(question, str) and returning else {}
    settled = known.get("price") is not None and known.get("days_since_delivery") is not None
    if not view.account or settled or not (returning or (isinstance(question, str) and MY_ORDERS.search(message))):
        return None
    named = re.search(r"\bks-? ?(\d{4})\b", message, re.IGNORECASE)
    wanted = f"KS-{named[1]}" if named else ""
    results = ("Order KS-", NO_SUCH_ORDER)
    text, calls = done(view, "lookup_order", {"order_id": wanted}, f"Please look up my orders. {wanted}", results)
    found = [match[0] for match in ORDER.finditer(text)]
    if view.to_colleague or not found:
        return text, calls
    words = set(re.findall(r"\w{3,}", message.lower()))
    fitting = [line for line in found if words & set(re.findall(r"\w+", line.partition("(")[2].partition(")")[0]))]
    fitting = fitting or found
    if not returning or (len(fitting) == 1 and re.search("not delivered|been paid|awaiting approval", fitting[0])):
        return "\n\n".join(fitting), ()
    return "\n\n".join([*fitting, CONFIRM if len(fitting) == 1 else WHICH]), ()
