"""Follow a customer's messages to the figure that the last one asks for, and the facts given so far."""

import re
from collections.abc import Iterable

from ..calculation import FunctionName, StatedFacts
from ..numbers import NUMBER, read_number
from .extraction import read_facts, read_function
from .facts import REQUIRED_FACTS
from .normalization import normalize
from .question import SupplyQuestion

# A message with one of these facts asks for a figure, even if it also has the words of a question about a rule.
SPECIFIC_FACTS = {"zone", "weight_kg", "price", "days_since_delivery", "order_hour", "longest_side_cm", "postcode"}
# The facts that a customer can give with a number alone, or with a yes or a no.
NUMERIC_FACTS = {"zone", "weight_kg", "price", "days_since_delivery", "order_hour", "longest_side_cm", "shipping_paid"}
YES_OR_NO_FACTS = {"opened", "drop_off", "defective"}
# The facts that come up only when an item is being returned.
RETURN_FACTS = {"days_since_delivery", "opened", "defective"}

# The words of a question about a rule, such as "What is the return window?" or "How much is Gold membership?".
ABOUT_A_RULE = re.compile(
    r"polic|window|benefit|perk|\brules?\b|restocking|surcharge|cut-?off|exchange|how long do i have|\btiers\b"
    r"|^(do you|where|how (do|can) i)|what does \w+ (get|give|include)|(much|price|cost).{0,20}(membership|year|join)"
    r"|membership (cost|fee|price)|tell me about|(when|how) .{0,20}refunds? (paid|arrive)"
)
# Words that show that an amount is meant as a new price.
NEW_PRICE = re.compile(r"\b(paid|cost|price|was|what if|what about|and for|actually)\b")
ABOUT_SENDING = re.compile(r"\b(ship|send|deliver)(ping|ing|y)?\b")
WANTS_TO = re.compile(r"\b(want|need|like) to\b")
YES_OR_NO = re.compile(r"(?:(?P<yes>yes|yeah|yep)|no|nope)\b")
# A number and little else, such as "12", "about 12" or "it's $12."
LONE_NUMBER = re.compile(rf"(?:it'?s |about )?\$?{NUMBER}\.?")


def read_question(messages: Iterable[str], account: StatedFacts | None = None) -> SupplyQuestion | str:
    """Return the figure that the last message asks for or, if it asks for none, the words to look up."""
    # The question outlasts messages that are about something else, so that the customer can come back to it.
    question = SupplyQuestion("shipping_fee", {}, account or {})
    # The words to look up, or None if the latest message was part of the question.
    search_text: str | None = ""
    for message in messages:
        text = normalize(message)
        facts = read_new_facts(text, question, continues_question=search_text is None)
        function = infer_function(text, facts, question)
        is_specific = bool(SPECIFIC_FACTS & facts.keys())
        is_vague_follow_up = bool(facts) and not function and not is_specific
        if is_vague_follow_up and search_text and ABOUT_A_RULE.search(search_text):
            search_text = f"{search_text} {text}"  # "And for Gold?" is still about the rule.
        elif (facts or function) and (is_specific or not ABOUT_A_RULE.search(text)):
            function = function or question.function
            stated = facts_to_keep(question, function, facts) | facts
            question = SupplyQuestion(function, stated, question.account)
            search_text = None
        else:
            search_text = text
    return question if search_text is None else search_text


def read_new_facts(text: str, question: SupplyQuestion, continues_question: bool) -> StatedFacts:
    """Return the facts that a message adds. With `continues_question`, the message before it was part of `question`."""
    facts = read_short_answer(text, question) if continues_question else {}
    if not facts:
        facts = read_facts(text)
    has_only_an_amount = facts.keys() <= {"price", "order_total"}
    if has_only_an_amount and "price" in question.facts and not NEW_PRICE.search(text):
        return {}  # "$176? That seems low" quotes the agent's figure back, and does not change the price.
    if facts.keys() == {"order"} and not continues_question and not read_function(text):
        return {}  # An order's number alone asks for no figure.
    return facts


def read_short_answer(text: str, question: SupplyQuestion) -> StatedFacts:
    """Read a lone number, or a yes or a no, as the first fact that was asked for. Return no facts for anything else."""
    missing = question.missing_facts()
    if not missing:
        return {}
    name = missing[0]
    if name in YES_OR_NO_FACTS:
        answer = YES_OR_NO.match(text)
        if answer:
            return {name: answer["yes"] is not None} | read_facts(text)
    elif name in NUMERIC_FACTS:
        number = LONE_NUMBER.fullmatch(text)
        if number:
            return {name: read_number(number[1])}
    return {}


def infer_function(text: str, facts: StatedFacts, question: SupplyQuestion) -> FunctionName | None:
    """Return the function that a message asks for, given the question so far, or None if nothing shows which."""
    function = read_function(text)
    is_about_return = question.function == "refund" or bool(facts.keys() & RETURN_FACTS)
    is_about_sending = bool(ABOUT_SENDING.search(text)) and "shipping_paid" not in facts
    is_new_parcel = function == "shipping_fee" and facts.keys() >= {"zone", "weight_kg"} and "drop_off" not in facts
    # "How much?" can ask for a fee or for a refund, and so can a message that only gives facts.
    is_ambiguous = function == "shipping_fee" or (bool(facts) and not function)
    if is_about_return and is_ambiguous and not is_new_parcel and not is_about_sending:
        return "refund"
    if function or not is_about_sending:
        return function
    if facts:
        return "shipping_fee" if question.function == "refund" else question.function
    return "shipping_fee" if WANTS_TO.search(text) else None


def facts_to_keep(question: SupplyQuestion, function: FunctionName, new_facts: StatedFacts) -> StatedFacts:
    """Return the earlier facts that still hold: those of a follow-up, but only the tier for another parcel or item."""
    if is_new_subject(question, function, new_facts):
        return {name: value for name, value in question.stated.items() if name == "tier"}
    facts = dict(question.stated)
    if "zone" in changed_facts(question.stated, new_facts):
        facts.pop("postcode", None)
    return facts


def is_new_subject(question: SupplyQuestion, function: FunctionName, new_facts: StatedFacts) -> bool:
    """Return whether a message is about another order, parcel or item than the question so far."""
    was_refund = question.function == "refund"
    is_refund = function == "refund"
    changed = changed_facts(question.stated, new_facts)
    if was_refund != is_refund or "order" in changed:
        return True
    if is_refund and "category" in changed:
        return True
    # A message that gives every required fact again, with a change, starts afresh. One fact alone is only a follow-up.
    required = set(REQUIRED_FACTS[function])
    is_complete = len(required) > 1 and required <= new_facts.keys()
    return is_complete and bool(required & changed)


def changed_facts(old_facts: StatedFacts, new_facts: StatedFacts) -> set[str]:
    """Return the names of the facts that were stated before and are stated again with another value."""
    return {name for name, value in new_facts.items() if name in old_facts and old_facts[name] != value}
