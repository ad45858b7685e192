"""A case is a question whose right answer is known."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import field
from functools import cached_property
from typing import Literal, Protocol

from ..frozen import Frozen
from .calculation import Calculate, Facts, FunctionName, Working

# The id of a generated case holds its seed and its number: `s0-17` is case 17 of seed 0.
GENERATED_ID = re.compile(r"s(-?\d{1,30})-(\d{1,9})")


class Case(Frozen):
    """A customer's messages and the facts that hold by the last one, whose reply is graded.

    The answer comes from `calculate` or, if `function` is "given", is written in the facts. A question that someone
    typed into the app has no id.
    """

    id: str | None
    messages: tuple[str, ...]
    function: FunctionName | Literal["given"]
    facts: Facts
    calculate: Calculate | None = field(default=None, compare=False, repr=False)

    @property
    def asked_words(self) -> tuple[str, ...]:
        """What the case asks, without its answer and whatever its spacing."""
        return tuple(" ".join(message.split()) for message in self.messages)

    @cached_property
    def working(self) -> Working:
        """The calculation of the answer. It raises ValueError if the facts do not give one."""
        return self.recalculate(self.facts)

    def recalculate(self, facts: Facts, without: Iterable[str] = ()) -> Working:
        """Work out the same figure from other facts, or without some rules."""
        assert self.calculate is not None
        assert self.function != "given"
        return self.calculate(self.function, facts, without)

    @property
    def answer(self) -> str:
        """The right answer as text."""
        return str(self.facts["answer"]) if self.function == "given" else self.working.figure

    @property
    def needs(self) -> tuple[str, ...]:
        """The names of the policies that the answer depends on."""
        return tuple(str(self.facts.get("needs", "")).split()) if self.function == "given" else self.working.needs


def case_with_answer(id: str | None, question: str | tuple[str, ...], answer: str, needs: Iterable[str] = ()) -> Case:
    """Return a case whose answer someone has written down. The question is one message, or several in turn."""
    messages = (question,) if isinstance(question, str) else question
    return Case(id, messages, "given", {"answer": answer, "needs": " ".join(needs)})


class CaseGenerator(Protocol):
    """Makes any number of cases. A case's id is enough to make it again."""

    def generate(self, count: int, seed: int) -> Iterator[Case]:
        """Yield the first `count` cases of a seed."""

    def generated_case(self, id: str) -> Case | None:
        """Return the case with an id such as `s0-17`, or None if the id is not of that form."""


class CodingTask(Frozen):
    """The coding benchmark: write a store's rules in `file`, so that its functions give each case's answer.

    Agents can run the `public` cases. `hidden` makes the cases that the file is graded on. `typical_case` is the id of
    a question from which the task's cost is estimated.
    """

    file: str
    instructions: str
    public: tuple[Case, ...]
    hidden: Callable[[], tuple[Case, ...]]
    typical_case: str
