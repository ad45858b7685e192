"""Read filters such as `verdict:wrong` and `reward:<1` in a search of sessions, and turn them into SQL."""

import math
import re
from collections.abc import Iterable

from ...frozen import Frozen
from ..display.text import one_line
from ..events import storable
from ..origin import KESTREL

VERDICTS = ("right", "wrong", "none")
SOURCES = (
    KESTREL, "tau-bench", "tau2", "openai", "sharegpt", "anthropic", "responses", "langchain", "inspect", "otlp", "csv",
)  # fmt: skip
MAX_FILTERS = 100

# A filter's value follows a colon, or begins with a comparison. It is empty if another filter comes next.
FILTER_START = r"(?<!\S)((?ai:verdict|reward|source|task|architecture|arch))(?::|(?=[<>=]|!=))"
FILTER = re.compile(rf"{FILTER_START}\s*(?P<value>(?!{FILTER_START})[<>=!]*\s*\S*)?")
COMPARISON = re.compile(r"(?P<operator><=|>=|!=|<|>)?=*\s*(?P<number>.*)", re.DOTALL)
# In these conditions, {value} is the parameter that holds the filter's value.
CONDITIONS = {
    "verdict": "coalesce(verdict, 'none') = {value}",
    "reward": "reward {operator} {value}",
    "source": "lower(source) = {value}",
    "task": "lower(task) = lower({value})",
    # An architecture's options follow its name, each after a colon.
    "arch": "instr(replace(lower(architecture), '_', '-') || ':', replace(lower({value}), '_', '-') || ':') = 1",
}


class FilterError(ValueError):
    """A filter has a value that it cannot take. The message says which values it can."""


class Filter(Frozen):
    """A test of one column of a session's row. `name` is one of `CONDITIONS`, and only a reward has an `operator`."""

    name: str
    value: str | float
    operator: str = "="


class Query(Frozen):
    """What to look for: `words` in a session's id, title or dialogue, and `filters` on its row."""

    words: str = ""
    filters: tuple[Filter, ...] = ()


def parse_query(text: str) -> Query:
    """Split a search into its filters and its other words, or raise FilterError."""
    filters = tuple(parse_filter(match[1], match["value"] or "") for match in FILTER.finditer(text))
    return Query(FILTER.sub("", text), filters)


def parse_filter(name: str, written_value: str) -> Filter:
    """Return the filter with a name and a value, in any letter case, or raise FilterError."""
    name = name.lower().replace("architecture", "arch")
    value = storable(written_value).strip().strip("'\"").lstrip("=").strip()
    if name == "reward":
        return parse_reward(value)
    if name == "verdict" and value.lower() not in VERDICTS:
        raise unknown_value(name, value, VERDICTS)
    if name == "task" and not value:
        raise FilterError("Give the id of a task or a scenario, as in task:12.")
    return Filter(name, value.lower() if name in ("verdict", "source") else value)


def parse_reward(text: str) -> Filter:
    comparison = COMPARISON.fullmatch(text)
    assert comparison is not None
    try:
        number = float(comparison["number"])
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        mistake = f"'{one_line(text)}' is not a reward. " if text else ""
        raise FilterError(f"{mistake}Give a number such as 0, or a comparison such as <1 or >=0.5.")
    return Filter("reward", number, comparison["operator"] or "=")


def unknown_value(noun: str, value: object, choices: Iterable[str]) -> FilterError:
    """Return the error for a filter whose value is missing, or is none of `choices`."""
    mistake = f"There is no {noun} '{one_line(str(value))}'." if value else f"The {noun} is missing."
    return FilterError(f"{mistake} Choose from {', '.join(choices)}.")


def filter_conditions(filters: Iterable[Filter]) -> tuple[str, dict[str, object]]:
    """Return SQL to append to a `where` on `sessions`, and its parameters.

    Several values of one filter are alternatives. Comparisons must all hold, so that two of them make a range.
    """
    alternatives: dict[str | int, list[str]] = {}
    parameters: dict[str, object] = {}
    for index, test in enumerate(filters):
        if index == MAX_FILTERS:
            raise FilterError(f"A search can have up to {MAX_FILTERS} filters.")
        parameters[f"filter{index}"] = test.value
        condition = CONDITIONS[test.name].format(value=f":filter{index}", operator=test.operator)
        alternatives.setdefault(test.name if test.operator == "=" else index, []).append(condition)
    return "".join(f" and ({' or '.join(conditions)})" for conditions in alternatives.values()), parameters
