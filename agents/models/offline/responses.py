"""Draft the reply to what a customer wants, from the responses that the store keeps with its intents."""

from collections.abc import Mapping, Sequence

from ....frozen import replace
from ....policies.language.intents import Response
from ....policies.language.topics import Offer, Topic, Understanding
from ....policies.numbers import read_money
from ....transcripts.state import unique
from .figures import draft_figure
from .orders import KnownOrder, likeliest_case, read_orders
from .view import RequestView
from .wording import Draft, StoreCall, numbered, paragraphs, quote

LOOKUP = "lookup_order"
WHICH_ORDER = "Which order do you mean?"
NOT_AMONG_ORDERS = "I can't find that among your orders."
NO_TOOL = "I'm sorry, I have no way to do that here."
SAME_ANSWER = "Thank you. As far as I can tell, my answer is the same."
MAX_MESSAGE_AS_ARGUMENT = 200
MAX_EXAMPLES = 4


def draft_response(view: RequestView, understanding: Understanding) -> Draft:
    """Return the reply to a message that was understood. It ends on one question at most."""
    if understanding.offer and understanding.is_agreed:
        return result_of(view, offered_call(view, understanding.offer))
    drafts = [draft_topic(view, topic, understanding) for topic in understanding.topics]
    section_ids = unique(*(draft.section_ids for draft in drafts))
    waiting = next((draft for draft in drafts if draft.call), None)
    if waiting:
        return replace(waiting, section_ids=section_ids)

    # The part that needs an answer goes last, next to its question.
    *others, last = sorted(drafts, key=lambda draft: (bool(draft.question), bool(draft.question and draft.section_ids)))
    is_apologetic = any(draft.text.startswith("I'm sorry") for draft in drafts)
    preface = "" if is_apologetic else understanding.preface
    text = paragraphs(preface, *(draft.text for draft in others), last.text)
    draft = replace(last, text=text, section_ids=section_ids, task="" if others else last.task)
    last_reply = view.exchanges[-1][0]
    is_repetition = (
        draft.text and not understanding.topics[0].is_new and str(replace(draft, answer_line="")) in last_reply
    )
    return replace(draft, text=paragraphs(SAME_ANSWER, text)) if is_repetition else draft


def offered_call(view: RequestView, offer: Offer) -> StoreCall:
    """Return the call that carries out an offer. Its `amount` is a number, and each of its `facts` an argument."""
    arguments: dict[str, object] = {**offer.question.defaults, **offer.values}
    if "amount" in arguments:
        arguments["amount"] = read_money(offer.values["amount"].lstrip("$"))
    if "facts" in arguments and view.store.calculator:
        arguments |= view.store.calculator.phrasebook.read_facts(str(arguments.pop("facts")))
    return StoreCall.of(offer.question.tool, arguments)


def result_of(view: RequestView, call: StoreCall) -> Draft:
    """Return a draft whose text is a call's result, or else one that is waiting for the call."""
    if call in view.results:
        return Draft(view.results[call])
    return Draft(call=call) if view.has_store_tool(call.name) else Draft(NO_TOOL)


def draft_topic(view: RequestView, topic: Topic, understanding: Understanding) -> Draft:
    """Return the reply to one topic."""
    intent = topic.intent
    values = {**account_values(view), "message": understanding.message[:MAX_MESSAGE_AS_ARGUMENT]}
    values |= {name: value for name, value in (("address", topic.address), ("street", topic.street)) if value}
    can_look_up = view.orders and view.has_store_tool(LOOKUP)
    if can_look_up and intent.lists_orders:
        draft = list_orders(view)
    elif can_look_up and intent.cases and not topic.is_hypothetical:
        draft = draft_for_order(view, topic, values)
    else:
        draft = with_opening(draft_from(view, intent, topic, values), topic)

    if intent.repeats_offer and understanding.offer:
        draft = replace(draft, question=understanding.offer.text)
    own_tier = f"You are {values['membership']}." if intent.mentions_tier and view.account else ""
    return replace(draft, text=paragraphs(own_tier, draft.text))


def with_opening(draft: Draft, topic: Topic) -> Draft:
    """Begin a draft with its intent's opening, unless that has been said already."""
    return replace(draft, text=f"{topic.intent.opening} {draft.text}".strip()) if topic.is_new else draft


def list_orders(view: RequestView) -> Draft:
    lookup = result_of(view, StoreCall.of(LOOKUP, {"order_id": ""}))
    lines = (f"- {order}: {order.details}. {order.refund}".strip() for order in read_orders(lookup.text))
    return replace(lookup, text=paragraphs("These are your orders:", "\n".join(lines)))


def draft_for_order(view: RequestView, topic: Topic, values: Mapping[str, str]) -> Draft:
    """Look up the order that a topic is about, and respond as its state calls for, or ask which order it is."""
    is_named = len(topic.orders) == 1
    lookup = result_of(view, StoreCall.of(LOOKUP, {"order_id": topic.orders[0] if is_named else ""}))
    orders = [order for order in read_orders(lookup.text) if order.id in topic.orders or not topic.orders]
    if lookup.call:
        # Until the order is known, its figure may rest on any rule.
        return replace(lookup, section_ids=tuple(view.store.sections) if topic.question else topic.intent.sections)
    if not orders or topic.names_other_goods:
        return with_opening(ask_which_order(view, view.orders, NOT_AMONG_ORDERS), topic)

    case, fitting = likeliest_case(topic.intent, orders)
    if topic.intent.facts and not case.function:
        # An item that has not come cannot be faulty, so the customer is told where it is.
        topic = replace(topic, intent=view.recognizer.order_status, question=None)
        case, fitting = likeliest_case(topic.intent, orders)
    if case.several == "ask" and len(fitting) > 1:
        return with_opening(ask_which_order(view, {order.id: order.item for order in fitting}), topic)
    if "sections" not in case.model_fields_set:
        case = case.model_copy(update={"sections": topic.intent.sections})
    drafts = [
        draft_from(view, case, with_order_facts(view, topic, order), {**values, **order_values(order)})
        for order in (fitting if case.several == "each" else fitting[:1])
    ]
    waiting = next((draft for draft in drafts if draft.call), None)
    text = paragraphs(*(draft.text for draft in drafts), case.closing)
    return waiting or with_opening(replace(drafts[0], text=text), topic)


def ask_which_order(view: RequestView, orders: Mapping[str, str], text: str = "") -> Draft:
    choices = [f"{order} ({item})" for order, item in orders.items()]
    if len(choices) == 1:
        return Draft(text, view.recognizer.questions["this_order"].text.format(order=choices[0]))
    return Draft(text, paragraphs(WHICH_ORDER, numbered(choices)))


def with_order_facts(view: RequestView, topic: Topic, order: KnownOrder) -> Topic:
    """Return a topic whose question has an order's facts. The store's record outranks what the customer says."""
    if not (topic.question and view.store.calculator):
        return topic
    facts = view.store.calculator.phrasebook.read_facts(order.details)
    return replace(topic, question=topic.question.with_facts({**facts, "order": order.id}))


def draft_from(view: RequestView, response: Response, topic: Topic, values: dict[str, str]) -> Draft:
    """Fill in a response: call its tool, work out its figure, and choose its question."""
    if response.tool:
        arguments = {name: template.format_map(values) for name, template in response.arguments.items()}
        result = result_of(view, StoreCall.of(response.tool, arguments))
        if result.call:
            return replace(result, section_ids=response.sections)
        values["result"] = result.text
    template = response.account_reply if view.account and response.account_reply else response.reply
    draft = Draft(template.format_map(values), section_ids=response.sections)
    if response.quotes:
        draft = replace(draft, text=quote(view.store.sections[id] for id in response.sections))

    if response.function and topic.question and view.store.calculator:
        figure, offer_values = draft_figure(view, view.store.calculator, topic.question)
        values |= offer_values
        if figure.expression and "order" not in values:
            draft = Draft()  # A guest is told the rule only while facts are lacking. The working then says it all.
        elif not topic.is_new and "order" not in values:
            draft = Draft()
        section_ids = unique(figure.section_ids, draft.section_ids)
        joiner = " " if figure.question else "\n\n"
        draft = replace(figure, text=joiner.join(filter(None, [draft.text, figure.text])), section_ids=section_ids)
    return replace(draft, question=draft.question or choose_question(view, response.asks, values))


def choose_question(view: RequestView, names: Sequence[str], values: Mapping[str, str]) -> str:
    """Return the first of some questions that fits the known values, and whose yes could be acted on."""
    for question in (view.recognizer.questions[name] for name in names):
        tool = view.recognizer.intents[question.yes].tool if question.yes else question.tool
        if question.fits(values) and (not tool or view.has_store_tool(tool)):
            return question.text.format_map(values)
    return ""


def account_values(view: RequestView) -> dict[str, str]:
    """Return the placeholders that need no order: the account's facts, and things to ask."""
    values = {name: str(value) for name, value in view.account.items()}
    tier = values.get("tier", "none")
    values["membership"] = "not a member" if tier == "none" else f"a {tier.title()} member"
    topics = [f"Tell me about {name.replace('_', ' ')}." for name in list(view.directory)[:MAX_EXAMPLES]]
    values["examples"] = "\n".join(f"- {example}" for example in view.store.examples or topics)
    return values


def order_values(order: KnownOrder) -> dict[str, str]:
    return {"order": str(order), "order_id": order.id, "age": order.age, "refund": order.refund}
