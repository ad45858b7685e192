"""Write up the calculator's answer to a question, or ask for the facts that it lacks."""

from collections.abc import Iterable

from ....policies.calculation import Calculator, Question, Step
from ....transcripts.state import unique
from .haste import hasty_working
from .view import RequestView
from .wording import Draft, paragraphs

NO_REFUND = "I'm sorry, the policy gives nothing back for it."


def draft_figure(view: RequestView, calculator: Calculator, question: Question) -> tuple[Draft, dict[str, str]]:
    """Return the reply to a question and, if it gives a figure above zero, the placeholders for offering that."""
    request_for_facts = question.request_for_facts()
    if request_for_facts:
        steps = question.settled_steps()
        text = " ".join(f"{step.text}." for step in steps)
        if question.details and question.function != "refund":
            text = f"So far I have: {question.details}."
        return Draft(text, request_for_facts, unique(step.section for step in steps)), {}
    try:
        working = calculator.calculate(question.function, question.facts)
    except ValueError as error:
        return draft_refusal(view, calculator, question, str(error)), {}

    section_ids = working.sections
    hasty = hasty_working(view, calculator, working) if view.is_hasty else None
    if hasty:
        # A colleague who does see the other policy is still given every section that bears on the question.
        section_ids = unique(hasty.sections, (id for id in section_ids if id in view.section_ids))
        working = hasty

    is_for_an_order = "order" in question.stated
    text = paragraphs(
        NO_REFUND if question.function == "refund" and not working.answer else "",
        "" if is_for_an_order else f"For {question.details}:",
        bullet_list(working.steps),
        f"{calculator.functions[question.function].result} **{working.figure}**.",
    )
    draft = Draft(
        text,
        section_ids=section_ids,
        task=str(question),
        expression=working.expression,
        answer_line=f"ANSWER: {working.answer}",
    )
    return draft, {"amount": working.figure, "facts": question.condition} if working.answer else {}


def draft_refusal(view: RequestView, calculator: Calculator, question: Question, reason: str) -> Draft:
    """Say why a question has no figure, and give that of its alternative if there is one."""
    alternative = question.alternative()
    instead = draft_figure(view, calculator, alternative)[0] if alternative else Draft()
    if not instead.expression:
        instead = Draft()
    text = paragraphs(f"I'm sorry, {reason}.", instead.text)
    return Draft(text, section_ids=unique(calculator.limits, instead.section_ids), task=str(question))


def bullet_list(steps: Iterable[Step]) -> str:
    return "\n".join(f"- {step.text}" for step in steps)
