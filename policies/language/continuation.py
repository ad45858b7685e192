"""Tell whether a message goes on with the intent in hand, or changes the subject."""

from .answers import yes_or_no
from .exchange import Exchange
from .intents import Intent
from .recognizer import FOLLOW_UP, Found
from .selection import MIN_WORDS_IN_REQUEST, is_request

# A question of up to this many words, such as "how much then?", depends on what came before it.
MAX_WORDS_IN_VAGUE_QUESTION = 5


def goes_on(intent: Intent, order: str | None, exchange: Exchange) -> bool:
    """Return whether a message only adds to an intent, as with a fact. `order` is the one under discussion."""
    wanted = exchange.wanted
    if intent.figure and exchange.facts.keys() & set(exchange.requested_facts):
        telling = (found for found in exchange.recognized.clauses if not exchange.is_only_facts(found.text))
        implies_more = any(is_request(found) and found.intent.facts.items() - intent.facts.items() for found in telling)
        return not (implies_more and wanted)
    if not intent.figure and exchange.implied_intent and exchange.implied_intent.function and not intent.cases:
        return False  # A parcel's or an item's facts call for its figure.
    if wanted:
        return len(wanted) == 1 and is_more_detail(intent, order, wanted[0], exchange)
    if exchange.anger:
        return False
    if gives_what_it_needs(intent, exchange):
        return True
    is_about_goods = exchange.recognizer.kinds_in(exchange.message)
    if (exchange.small_talk and not is_about_goods) or exchange.implied_intent:
        return False
    return bool({FOLLOW_UP, intent.name}.intersection(exchange.recognized.nearest))


def gives_what_it_needs(intent: Intent, exchange: Exchange) -> bool:
    """Return whether a message names the order for an intent, or gives a fact or a yes or a no for its figure."""
    if intent.cases and (exchange.named_orders or "order" in exchange.facts):
        return True
    is_bare_yes_or_no = exchange.word_count == 1 and yes_or_no(exchange.message) is not None
    answers_a_question = is_bare_yes_or_no and "?" in exchange.reply and not exchange.offer
    return bool(intent.figure and (exchange.facts or answers_a_question))


def is_more_detail(intent: Intent, order: str | None, found: Found, exchange: Exchange) -> bool:
    """Return whether a message that looks like a request only says more about an intent."""
    is_about_other_goods = exchange.recognizer.kinds_in(exchange.message) and exchange.named_orders != [order]
    if is_about_other_goods and order is None and not (found.is_sure or found.is_question):
        return True  # It says which item is meant.
    if is_about_other_goods or found.intent.tool:
        return False
    if found.intent is intent or (intent.figure and adds_to_figure(intent, found, exchange)):
        return True
    is_included = found.intent.name in intent.covers or (intent.facts and found.intent.facts == intent.facts)
    is_more_specific = intent.name in found.intent.covers
    return not found.is_question and bool(is_included or not (found.is_sure or is_more_specific))


def adds_to_figure(intent: Intent, found: Found, exchange: Exchange) -> bool:
    """Return whether a message is a what-if or a vague question about an intent's figure."""
    if exchange.facts and exchange.word_count < MIN_WORDS_IN_REQUEST:
        return True
    if exchange.facts and not (found.intent.cases or found.intent.figure or exchange.asks_a_new_question):
        return True
    if not found.is_sure and (exchange.facts or exchange.word_count <= MAX_WORDS_IN_VAGUE_QUESTION):
        return True
    # "How much if I post it from zone 5?" is about the refund, and not about a new parcel.
    implied = exchange.implied_intent
    return bool(implied and implied.cases and implied.figure == intent.figure and not found.intent.cases)
