"""Say how the form that an agent filled in for the store's calculator differs from the question."""

from collections.abc import Iterator

from ..display.text import fact_value
from ..events import AnswerKnown, FormFilled


def describe_misreading(form: FormFilled, expected: AnswerKnown) -> str:
    """Return a sentence on why a form did not lead to the right answer, as far as the question's own facts show."""
    has_known_facts = "answer" not in expected.facts
    if has_known_facts and form.function != expected.function:
        return f"The form was for {form.function}, and the question needs {expected.function}."
    differences = list(find_differences(form, expected)) if has_known_facts else []
    if differences:
        return f"The form {', and '.join(differences)}."
    facts = ", ".join(f"{fact.name} {fact_value(fact.value)}" for fact in form.facts if fact.value is not None)
    return f"The calculator's {form.function} did not give the right answer from {facts or 'an empty form'}."


def find_differences(form: FormFilled, expected: AnswerKnown) -> Iterator[str]:
    """Yield a clause for each fact that a form has wrong or has made up, and one for those that it lacks."""
    stated = {fact.name: fact for fact in form.facts if fact.value is not None}
    for name, fact in stated.items():
        assert fact.value is not None
        entry = f"{name} {fact_value(fact.value)} from “{fact.quotation}”"
        if name not in expected.facts:
            yield f"has {entry}, which the question does not give"
        elif fact.value != expected.facts[name]:
            yield f"has {entry}, where the question has {fact_value(expected.facts[name])}"
    lacking = [f"{name} {fact_value(value)}" for name, value in expected.facts.items() if name not in stated]
    if lacking:
        yield f"lacks {', '.join(lacking)}"
