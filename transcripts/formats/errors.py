"""Errors in files: each says where it is, and one that spoils a conversation does not stop the rest."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from ...frozen import Frozen

Item = TypeVar("Item")
Result = TypeVar("Result")


class FormatError(ValueError):
    """A file cannot be read or written. The message says where, and why."""


class Place(Protocol):
    """A place in a file."""

    def error(self, cause: str) -> FormatError:
        """Return an error that names this place."""


class NamedPlace(Frozen):
    """A place that is described in words, such as "line 12"."""

    name: str

    def error(self, cause: str) -> FormatError:
        return FormatError(f"{self.name}: {cause}")


def read_each(read: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result | FormatError]:
    """Yield what `read` returns for each item, or else the error that it raises."""
    for item in items:
        try:
            yield read(item)
        except FormatError as error:
            yield error


def require_all(results: Iterable[Result | FormatError]) -> list[Result]:
    """Return some results, or raise the first error among them."""
    good_results = []
    for result in results:
        if isinstance(result, FormatError):
            raise result
        good_results.append(result)
    return good_results
