"""What every type of answer can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Kind = Literal[
    "money", "percentage", "duration", "weight", "length", "data", "number", "date", "time", "yes_no", "name", "text"
]


class Answer(ABC):
    """An answer to a question. As text, it is written the way that a verdict shows it."""

    @property
    @abstractmethod
    def kind(self) -> Kind: ...

    @abstractmethod
    def matches(self, stated: "Answer") -> bool | None:
        """Return whether `stated` is the same answer, or None if code cannot tell."""

    @abstractmethod
    def parse(self, text: str) -> "Answer | None":
        """Read a text that should hold one answer to the same question, and little else."""

    def find_in(self, sentence: str) -> Iterator["Found"]:
        """Yield each value in a sentence that could answer the same question. Only figures can be found."""
        return iter(())

    def is_in_any(self, texts: Iterable[str]) -> bool:
        """Return whether this answer is among the figures of any of the texts."""
        return any(self.matches(found.value) for text in texts for found in self.find_in(text))


class Found(NamedTuple):
    """A value in a sentence, and where it starts and ends."""

    value: Answer
    start: int
    end: int


def only_value(found: Iterator[Found]) -> Answer | None:
    """Return the first value that was found, unless there is none or another one differs from it."""
    values = [item.value for item in found]
    if values and all(values[0].matches(value) is not False for value in values[1:]):
        return values[0]
    return None
