"""Check what a model claims that a customer said about a fact, against the customer's own words."""

from ...frozen import Frozen
from ...policies.calculation import Fact, Value
from ...transcripts.grading.answers.amounts import numbers_in
from ...transcripts.grading.quotations import letters_of, quoted_sentences
from .dialogue import Dialogue


class Claim(Frozen):
    """A fact's name, the words that are said to state it, and its value in the form that the calculator takes."""

    name: str
    quotation: str
    value: Value | None


def parse_value(written: str | float | bool | None, fact: Fact) -> Value | None:
    """Return a value that a model wrote in the form that the calculator takes, or None if it has no such form."""
    if written is None:
        return None
    text = str(written).strip().lower().removesuffix(".0")
    if fact.choices:
        return fact.choices.get({"true": "yes", "false": "no"}.get(text, text))
    if fact.kind == "text":
        return text if any(map(str.isdigit, text)) else None
    numbers = numbers_in(text.partition(":")[0])
    return numbers[0] if numbers else None


def supported_value(claim: Claim, dialogue: Dialogue) -> Value | None:
    """Return the value that a claim's quotation gives, or None if the customer did not say that."""
    if not quoted_sentences(claim.quotation, dialogue.messages):
        return None
    fact = dialogue.calculator.facts[claim.name]
    by_rules = dialogue.calculator.phrasebook.read_facts(claim.quotation).get(claim.name)
    if fact.choices:
        is_plausible = by_rules is None and (fact.is_inferred or bears_on_fact(claim, dialogue))
        return claim.value if by_rules == claim.value or is_plausible else None
    if by_rules is not None:
        return by_rules  # The rules convert pounds, weeks and afternoons, which a model may not.
    if fact.kind == "text":
        return claim.value if claim.value and letters_of(str(claim.value)) in letters_of(claim.quotation) else None
    return claim.value if claim.value in numbers_in(claim.quotation) else None


def bears_on_fact(claim: Claim, dialogue: Dialogue) -> bool:
    """Return whether a quotation touches on its fact, or opens the answer to an agent's question that does."""
    texts = [claim.quotation]
    for reply, message in zip(dialogue.replies, dialogue.messages[1:], strict=True):
        if letters_of(message).startswith(letters_of(claim.quotation)):
            texts.append(reply)
    return claim.name in dialogue.calculator.phrasebook.facts_asked_about(" ".join(texts).lower())
