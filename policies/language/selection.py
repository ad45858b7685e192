"""Choose which of the intents found in a message to answer."""

from collections.abc import Callable, Sequence
from itertools import combinations

from .clauses import clauses_of, is_question
from .intents import Intent
from .recognizer import SURE_THRESHOLD, Found, Recognized

# A shorter clause, such as "price?", says too little to be a request of its own.
MIN_WORDS_IN_REQUEST = 3
# An intent does not cover one that is this much more probable.
MAX_COVERED_LEAD = 0.3
# The probability that a clause needs to be a request of its own: a question, one beside a figure, and a statement.
SECOND_QUESTION_THRESHOLD = 0.62
BESIDE_FIGURE_THRESHOLD = 0.9
STATEMENT_THRESHOLD = 0.85
# The same for a clause that seems to be about an order but names none, such as "can it go on my new one?".
UNNAMED_ORDER_THRESHOLD = 0.78
# Returns the ids of the orders that a text names.
FindOrders = Callable[[str], list[str]]


def select_intents(recognized: Recognized, find_orders: FindOrders) -> list[Found]:
    """Return the two requests of a message that has two, in its order, and otherwise the one that answers it best."""
    whole = recognized.whole
    requests = [part for part in recognized.parts if is_request(part)]
    for first, second in combinations(uncovered(requests, find_orders), 2):
        if are_separate(first, second, find_orders):
            return sorted((first, second), key=lambda part: recognized.message.find(part.text))

    if whole and whole.needs_answer:
        # The whole message is better evidence than a part of it, unless the part is more specific or surer.
        candidates = [whole, *(part for part in requests if part.is_sure and improves_on(part, recognized))]
    elif whole:  # It looks like small talk or a follow-up.
        threshold = STATEMENT_THRESHOLD if whole.intent.small_talk and whole.is_sure else SURE_THRESHOLD
        candidates = [part for part in requests if part.is_question or part.probability >= threshold]
    elif has_unread_question(recognized):  # Any statement is only its background.
        candidates = [part for part in requests if part.is_question or part.probability >= STATEMENT_THRESHOLD]
    else:
        candidates = requests
    best = max(uncovered(candidates, find_orders), key=lambda found: found.probability, default=None)
    return [best._replace(text=recognized.message)] if best else []


def has_unread_question(recognized: Recognized) -> bool:
    read = {part.text for part in recognized.parts}
    return any(is_question(clause) and clause not in read for clause in clauses_of(recognized.message))


def improves_on(part: Found, recognized: Recognized) -> bool:
    """Return whether a clause is a better guide than the whole message.

    It is if the whole is like it too and it is more specific, or if no clause has the whole's intent and
    either the clause is a question or the whole is doubtful.
    """
    whole = recognized.whole
    assert whole is not None
    if part.intent.name in recognized.nearest and (whole.intent.name in part.intent.covers or not whole.is_sure):
        return True
    is_in_a_clause = any(other.intent is whole.intent for other in recognized.parts)
    return not is_in_a_clause and (part.is_question or whole.probability < SECOND_QUESTION_THRESHOLD)


def select_with_figure(recognized: Recognized, plain: Intent, is_only_facts: Callable[[str], bool]) -> list[Found]:
    """Return the intent for a message that spells out a figure, and for any other question that it surely asks.

    That is the `plain` intent for the figure, unless a clause implies more facts, such as a defect. A clause that
    `is_only_facts` has been read already, and implies nothing.
    """
    telling = (found.intent for found in recognized.clauses if is_request(found) and not is_only_facts(found.text))
    intent = next((intent for intent in telling if intent.facts and intent.figure == plain.function), plain)
    figure = Found(intent, recognized.message, 1)
    others = [part for part in recognized.parts if part.is_question and is_beside_figure(part, plain)]
    return [figure, *others[:1]]


def is_beside_figure(part: Found, plain: Intent) -> bool:
    """Return whether a clause asks for something that a figure does not give. "How much?" may be the figure itself."""
    intent = part.intent
    if intent.cases or (intent.group and intent.group == plain.group):
        return False
    if intent.figure:
        return intent.figure != plain.function and not plain.cases
    gives_a_fact = any(map(str.isdigit, part.text))
    return is_request(part) and not gives_a_fact and part.probability >= BESIDE_FIGURE_THRESHOLD


def is_request(part: Found) -> bool:
    """Return whether a clause asks for something. A statement that is not about an order is usually background."""
    is_long_enough = len(part.text.split()) >= MIN_WORDS_IN_REQUEST
    is_telling = part.is_question or part.intent.cases or part.probability >= STATEMENT_THRESHOLD
    return part.needs_answer and is_long_enough and bool(is_telling)


def uncovered(candidates: Sequence[Found], find_orders: FindOrders) -> list[Found]:
    """Return the candidates that no other makes needless."""
    return [found for found in candidates if not any(covers(other, found, find_orders) for other in candidates)]


def covers(first: Found, second: Found, find_orders: FindOrders) -> bool:
    """Return whether answering one intent also answers another. Of two that cover each other, the likelier does."""
    if second.intent.name not in first.intent.covers or name_different_orders(first, second, find_orders):
        return False
    overlap = first.text in second.text or second.text in first.text
    if first.is_question and second.is_question and not overlap and second.is_sure and not second.intent.cases:
        return False
    is_mutual = first.intent.name in second.intent.covers
    return second.probability - first.probability < (0 if is_mutual else MAX_COVERED_LEAD)


def are_separate(first: Found, second: Found, find_orders: FindOrders) -> bool:
    """Return whether two clauses ask for different things, and are not rival readings of one request."""
    if name_different_orders(first, second, find_orders):
        return True
    are_about_one_order = first.intent.cases and second.intent.cases
    are_alike = first.intent is second.intent or (first.intent.asks and first.intent.asks == second.intent.asks)
    if are_alike or are_about_one_order:
        return False
    return all(stands_alone(part, find_orders) for part in (first, second))


def stands_alone(part: Found, find_orders: FindOrders) -> bool:
    """Return whether a clause is probable enough to be one of two requests."""
    if part.intent.cases and not find_orders(part.text):
        return part.probability >= UNNAMED_ORDER_THRESHOLD
    return part.is_sure or (part.is_question and part.probability >= SECOND_QUESTION_THRESHOLD)


def name_different_orders(first: Found, second: Found, find_orders: FindOrders) -> bool:
    first_orders = find_orders(first.text)
    second_orders = find_orders(second.text)
    return len(first_orders) == len(second_orders) == 1 and first_orders != second_orders
