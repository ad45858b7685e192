"""The form in which a model plays the customer, and the checks that it keeps to its part."""

import re
from collections.abc import Iterable

from pydantic import BaseModel, Field

from ...policies.calculation import Value
from ...policies.cases import Case
from ...transcripts.display.text import one_line
from ...transcripts.grading.answers.amounts import numbers_in
from ...transcripts.grading.quotations import letters_of
from ..reading.claims import parse_value
from .listening import requests_in
from .scripted_customer import ScriptedCustomer

# What support says to a customer, and a customer never says to support.
SUPPORT_PHRASES = re.compile(
    r"\b(?:(?:can|may|could) i (?:help|assist) you|happy to (?:help|assist) (?:you|with)"
    r"|thank you for (?:contacting|reaching out)"
    r"|your (?:refund|shipping fee|fee|total) (?:is|will be|has been|comes to))",
    re.IGNORECASE,
)
# A request about the store, which a customer may make, and not about their own parcel or order.
ABOUT_THE_STORE = re.compile(
    r"\b(?:i|my|me|polic\w+|limits?|rules?|rates?|fees?|address|do you need)\b(?<!tell me)", re.IGNORECASE
)
QUOTES_A_FIGURE = re.compile(r"(?:^|\. )The (?:shipping fee|fee|refund|total)(?: \w+)? (?:is|will be) \$[\d.,]+")
MIN_ECHO_LETTERS = 30


class GivenFact(BaseModel):  # A docstring here would be sent to the model.
    name: str
    value: str | float | bool


class CustomerLine(BaseModel):
    # The facts come first, because a small model that has chosen them is more likely to go on and say them.
    facts_given: list[GivenFact] = Field(json_schema_extra={"maxItems": 12})
    says: str
    done: bool


class SimulatorError(ValueError):
    """The customer was played wrongly, so the run says nothing about the agent."""

    def __init__(self, fault: str, line: str) -> None:
        super().__init__(f"{fault}: “{one_line(line)}”")


def check_role(message: str, agent_reply: str, script: ScriptedCustomer) -> None:
    """Raise SimulatorError if a message is written as support would write it, or repeats what support wrote."""
    requests = [request for request in requests_in(message) if not ABOUT_THE_STORE.search(request)]
    asked_for = script.phrasebook.facts_asked_about(" ".join(requests).lower(), plainly=True)
    # A customer who repeats the question and then answers it, as in "The zone? It's 5", is still the customer.
    asks_for_own_fact = script.hidden_facts.keys() & asked_for and message.endswith("?") and not numbers_in(message)
    letters = letters_of(message)
    is_echo = len(letters) >= MIN_ECHO_LETTERS and letters in letters_of(agent_reply) and "?" in message
    quoted_figures = (numbers_in(match[0]) for match in QUOTES_A_FIGURE.finditer(message))
    makes_up_a_figure = any(not set(numbers) <= set(numbers_in(agent_reply)) for numbers in quoted_figures)
    if SUPPORT_PHRASES.search(message) or makes_up_a_figure or asks_for_own_fact or is_echo:
        raise SimulatorError("The customer spoke as the agent", message)


def check_facts(line: CustomerLine, agent_reply: str, script: ScriptedCustomer) -> None:
    """Raise SimulatorError if a message gives a fact, by the customer's own account, that would change the answer.

    Claiming the persona's wrong tier is not inventing.
    """
    case = script.scenario.case
    if case is None or script.calculator is None:
        return
    accepted = script.calculator.functions[case.working.function].accepts
    for name, value in declared_facts(line, agent_reply, script):
        if name in accepted and value != script.wrong_tier and changes_answer(case, name, value):
            label = script.calculator.facts[name].label
            raise SimulatorError(f"The customer invented a fact, {label} {value}", line.says)


def declared_facts(line: CustomerLine, agent_reply: str, script: ScriptedCustomer) -> Iterable[tuple[str, Value]]:
    """Yield each fact that the customer says that it gave, if its message bears that out."""
    requested = script.ear.hear(agent_reply).asks
    by_rules = script.phrasebook.read_facts(line.says)
    # The customer may declare a weight in pounds as it wrote it.
    converted = {name: value for name, value in by_rules.items() if isinstance(value, float)}
    for given in line.facts_given:
        fact = script.calculator.facts.get(given.name) if script.calculator else None
        value = parse_value(given.value, fact) if fact else None
        if value is None:
            continue
        if given.name in converted:
            value = converted[given.name]
        if isinstance(value, bool):  # A yes or a no can be put in any words.
            is_said = by_rules.get(given.name, value if given.name in requested else None) == value
        else:
            is_said = by_rules.get(given.name) == value or holds_value(line.says, value)
        if is_said:
            yield given.name, value


def true_facts_given(line: CustomerLine, agent_reply: str, script: ScriptedCustomer) -> set[str]:
    """Return the names of the hidden facts that a message gives rightly, whether or not the customer declared them."""
    stated = script.phrasebook.read_facts(line.says) | dict(declared_facts(line, agent_reply, script))
    requested = script.ear.hear(agent_reply).asks
    return {
        name
        for name, value in script.hidden_facts.items()
        if stated.get(name) == value or (name in requested and holds_value(line.says, value))
    }


def holds_value(message: str, value: Value) -> bool:
    """Return whether a message has a value in it, even without naming the fact. A yes or a no stands for a boolean."""
    if isinstance(value, bool):
        return bool(re.search(r"\b(?:yes|yeah|no|nope)\b", message, re.IGNORECASE))
    if isinstance(value, str):
        return letters_of(value) in letters_of(message)
    return value in numbers_in(message)


def changes_answer(case: Case, name: str, value: Value) -> bool:
    """Return whether giving a fact this value changes a case's answer, or leaves it with none."""
    try:
        return case.recalculate({**case.facts, name: value}).answer != case.working.answer
    except ValueError:
        return True
