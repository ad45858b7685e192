"""Decide what the offline model says and does next, and give the calculator's figure when that is the answer."""

from collections.abc import Sequence
from typing import NamedTuple

from ....policies.calculation import Calculator, Phrasebook, Question
from ....policies.store import Section
from ....transcripts.state import unique
from ... import prompts
from . import tool_calls
from .intents import agrees, handle_intent, look_up_order, rejects_order
from .passages import answer_with_passage
from .view import RequestView
from .wording import (
    CONFIRM_ORDER,
    NEEDS_POLICY,
    ORDER_LINE,
    REFUND_OFFER,
    Reply,
    describe_missing,
    quote,
    read_placeholder,
)

CANNOT_CODE = "I cannot write code: I'm a rule-based stand-in, not a language model."


class Answer(NamedTuple):
    """The text that gives a figure, the ids of the sections that it rests on, and its arithmetic as Python.

    If the facts give no figure, the text says why and the expression is empty.
    """

    text: str
    section_ids: tuple[str, ...]
    expression: str = ""


def reply(view: RequestView) -> Reply:
    """Return the model's reply to a request, in the form that the request asks for."""
    draft = Reply(CANNOT_CODE) if prompts.WRITE_CODE in view.request.prompt else draft_reply(view)
    # An agent that is offered `choose` has to call it, even with no policy to ask for.
    calls = draft.calls or tool_calls.choose(view, []) or tool_calls.forward_answer(view, draft.text)
    if calls:
        # Text goes only with a handoff, where it is for the agent that takes over.
        text = draft.text if tool_calls.is_handoff(calls[0]) else ""
        return Reply(text, calls)
    closing_word = read_placeholder(prompts.CLOSE_WITH, view.request.prompt)
    if closing_word and not draft.text.startswith(NEEDS_POLICY):
        return Reply(f"{draft.text}\n\n{closing_word}")
    return draft


def draft_reply(view: RequestView) -> Reply:
    """Respond to the last message with an action, an order, a passage or a figure: the first of these that fits."""
    action = handle_intent(view)
    if action is not None:
        return action
    calculator = view.store.calculator
    if calculator is None:
        return answer_with_passage(view, view.questions[-1].lower())

    question = read_question(view, calculator.phrasebook)
    lookup = look_up_order(view, question)
    if lookup is not None:
        return lookup
    if isinstance(question, str):
        return answer_with_passage(view, question)
    return answer_with_figure(view, calculator, question)


def read_question(view: RequestView, phrasebook: Phrasebook) -> Question | str:
    """Return the customer's question. The store's record of an order overrides what the customer says about it."""
    question = phrasebook.read_question(messages_with_orders(view), view.account)
    if isinstance(question, str) or question.function != "refund":
        return question
    for earlier in reversed(view.earlier_replies):
        if not earlier.text.endswith(CONFIRM_ORDER):
            continue
        for order in ORDER_LINE.finditer(earlier.text):
            if order["id"] == question.stated.get("order"):
                return question.with_facts(phrasebook.read_facts(order["facts"]))
    return question


def messages_with_orders(view: RequestView) -> list[str]:
    """Return the customer's messages, with the facts of each order that they confirmed inserted as if they gave them.

    A plain yes to the order is left out, since it would be read as the answer to the next question.
    """
    # Each group is one message from the customer, followed by any facts that are inserted after it.
    groups = [[message] for message in view.questions]
    for messages_before, text in view.earlier_replies:
        if not text.endswith(CONFIRM_ORDER) or not 0 < messages_before < len(groups):
            continue
        order = ORDER_LINE.search(text)
        response = groups[messages_before]
        if order and response and not rejects_order(response[0]):
            groups[messages_before - 1].append(f"refund for {order['id']}: {order['facts']}")
            if agrees(response[0]):
                response.pop(0)
    return [message for group in groups for message in group]


def answer_with_figure(view: RequestView, calculator: Calculator, question: Question) -> Reply:
    """Give the calculator's answer, but only once the text of every rule that it used is in the request."""
    request_for_facts = question.request_for_facts()
    if request_for_facts:
        return Reply(request_for_facts, tool_calls.choose(view, [question.policy]))

    answer = calculate_answer(calculator, question, with_answer_line=prompts.ANSWER_LINE in view.request.prompt)
    needed = [view.store.sections[id] for id in answer.section_ids]
    calls = tool_calls.choose(view, unique(section.policy for section in needed))
    if calls:
        return Reply(calls=calls)

    held = [section for section in needed if section in view.held_sections]
    unquoted = [section for section in needed if section not in view.quoted_sections]
    missing_policies = unique(section.policy for section in unquoted if section not in held)
    calls = tool_calls.forward_answer(view, answer.text)
    if not calls:
        calls = tool_calls.reach_policies(view, missing_policies, str(question))
    if calls:
        # If this is a handoff, the next agent needs the rules that only this one has seen.
        return Reply(quote(section for section in unquoted if section in held), calls)

    if not missing_policies and answer.expression:
        calls = tool_calls.check_figure(view, answer.expression)
        if calls:
            return Reply(calls=calls)
    text = describe_missing(missing_policies) if missing_policies else answer.text
    return Reply(with_quotations(view, text, needed, held))


def with_quotations(view: RequestView, text: str, needed: Sequence[Section], held: Sequence[Section]) -> str:
    """Add to a reply the sections that a colleague needs to see. A reply that can go to the customer gets none."""
    can_be_forwarded = prompts.FORWARDED in view.request.prompt and held == needed
    if not view.replies_to_colleague or can_be_forwarded:
        return text
    sections = held
    if tool_calls.is_supervisor(view):
        # Only a supervisor's last message is passed up, so it repeats what its workers quoted.
        sections = [section for section in needed if section in view.quoted_sections]
    return f"{text}\n\n{quote(sections)}".strip()


def calculate_answer(calculator: Calculator, question: Question, with_answer_line: bool) -> Answer:
    """Work out the figure and write it up with its steps, offering the refund if it is for a known order."""
    try:
        working = calculator.calculate(question.function, question.facts)
    except ValueError as error:
        return Answer(f"I can't work that out: {error}.", calculator.limits)
    paragraphs = [
        f"For {question.details}:",
        "\n".join(f"- {step.text}" for step in working.steps),
        f"{calculator.functions[question.function].result} **{working.figure}**.",
    ]
    order_id = question.stated.get("order")
    if order_id and question.function == "refund" and working.answer:
        paragraphs.append(REFUND_OFFER.format(working.figure, order_id, question.condition))
    if with_answer_line:
        paragraphs.append(f"ANSWER: {working.answer}")
    return Answer("\n\n".join(paragraphs), working.sections, working.expression)
