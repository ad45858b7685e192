"""The offline model's part in `rules`: choose a calculation, fill in its form, and pass the calculator's note on."""

from itertools import pairwise

from ....policies.calculation import Phrasebook, Question, Value
from ....policies.language.dialogue import follow
from ....transcripts.grading.answers.amounts import numbers_in
from ....transcripts.grading.prose import SENTENCE_BREAK, last_line
from ... import prompts
from ...forms import ANOTHER_CASE, CHECK_TOOL, FILL_IN_TOOL, NOT_STATED, QUOTATION, Form, form_for
from .tool_calls import find_tool, make_call
from .view import RequestView
from .wording import Reply, paragraphs


def form_step(view: RequestView) -> Reply | None:
    """Return the reply to a request that is about the store's calculator, or None to any other."""
    choose = find_tool(view, "choose")
    if choose and prompts.NO_CALCULATION in choose.parameters["properties"].get("name", {}).get("enum", ()):
        question = question_in(view)
        return Reply(calls=(make_call(choose, {"name": question.function if question else prompts.NO_CALCULATION}),))

    if fill_in := find_tool(view, FILL_IN_TOOL):
        facts = stated_facts(view)
        if "about" in fill_in.parameters["properties"]:
            facts += withdrawn_facts(view)
        entries = [{QUOTATION: quotation, name: value} for name, value, quotation in facts]
        return Reply(calls=(make_call(fill_in, {"about": ANOTHER_CASE, "facts": entries}),))

    if check := find_tool(view, CHECK_TOOL):
        values = {name: value for name, value, _ in stated_facts(view)}
        return Reply(calls=(make_call(check, {name: values.get(name) for name in check.parameters["properties"]}),))
    return pass_on_note(view)


def question_in(view: RequestView) -> Question | None:
    """Return the one figure that the customer asks for, unless it is an order's or its facts are too uncertain."""
    topics = follow(view.store, view.exchanges, view.account, view.orders).topics
    if len(topics) != 1 or (view.orders and topics[0].intent.cases and not topics[0].is_hypothetical):
        return None
    question = topics[0].question
    if question is None or question.is_for_one_of_several or None in question.stated.values():
        return None
    return None if form_of(view, question).missing_from(question.facts) else question


def form_of(view: RequestView, question: Question) -> Form:
    return next(form_for(function) for function in view.store.calculations if function.name == question.function)


def stated_facts(view: RequestView) -> list[tuple[str, Value | None, str]]:
    """Return the name, the value as the form labels it, and the quotation of each fact that the customer has stated."""
    question = question_in(view)
    if question is None or view.store.calculator is None:
        return []
    form = form_of(view, question)
    sentences = [sentence for _, message in view.exchanges for sentence in SENTENCE_BREAK.split(message)]
    return [
        (name, form.fields[name].label_of(value), find_quotation(name, sentences, view.store.calculator.phrasebook))
        for name, value in question.facts.items()
        if name in question.stated
    ]


def withdrawn_facts(view: RequestView) -> list[tuple[str, Value | None, str]]:
    """Return a withdrawal of each fact that the question lacks, such as the postcode once the zone has changed."""
    question = question_in(view)
    if question is None:
        return []
    _, last_message = view.exchanges[-1]
    return [(name, NOT_STATED, last_message) for name in form_of(view, question).fields if name not in question.stated]


def find_quotation(name: str, sentences: list[str], phrasebook: Phrasebook) -> str:
    """Return the last sentence that mentions a fact or, if none does by itself, the last of all."""
    return next(
        (sentence for sentence in reversed(sentences) if name in phrasebook.read_facts(sentence)), sentences[-1]
    )


def pass_on_note(view: RequestView) -> Reply | None:
    """Return the calculator's note as the reply, or None if there is no such note."""
    for note, instruction in pairwise(view.texts_this_turn):
        if instruction.startswith(prompts.NO_FIGURE):
            return Reply(note)
        if instruction.startswith(prompts.GIVE_RESULT.partition("{")[0]):
            result = last_line(note)
            working = note.rstrip().removesuffix(result).rstrip()
            figures = numbers_in(result)
            has_answer_line = figures and prompts.ANSWER_LINE in view.request.prompt
            return Reply(paragraphs(working, result, f"ANSWER: {figures[-1]}" if has_answer_line else ""))
    return None
