"""The results of the tool that searches a store's policies: how they are written for a model, and read from a turn."""

import json
import re
from collections.abc import Iterable

from ..frozen import Frozen
from .requests import ToolCall
from .turns import Call, TurnRecord

SEARCH_TOOL = "search_policies"
TITLE_SEPARATOR = " > "
NOTHING_FOUND = "No passage has any of those words."
# One passage as `write_results` writes it. The groups are the fields of an `Excerpt`.
EXCERPT = re.compile(r'<passage policy="([^"\n]+)" title="([^"\n]*)" section="([^\n]*)">\n(.*?)\n</passage>', re.DOTALL)


class Excerpt(Frozen):
    """A passage that a search can return: a section of a policy, a part of a long one, or a piece of a reference.

    `title` is the headings that it stands under, the first of which is usually its document's title.
    """

    policy: str
    title: str
    heading: str
    text: str

    @property
    def document(self) -> str:
        """The title of the document that it is from, or else its policy's name."""
        return self.title.partition(TITLE_SEPARATOR)[0] or self.policy


class Search(Frozen):
    """One use of the search tool: the model call that asked for it, its query, and what it returned, best first."""

    call: Call
    query: str
    excerpts: tuple[Excerpt, ...]


def write_results(excerpts: Iterable[Excerpt]) -> str:
    """Return the search tool's result, with each excerpt in tags that say where it is from."""
    passages = (
        f'<passage policy="{excerpt.policy}" title="{excerpt.title}" section="{excerpt.heading}">\n'
        f"{excerpt.text}\n</passage>"
        for excerpt in excerpts
    )
    return "\n\n".join(passages) or NOTHING_FOUND


def read_results(text: str) -> tuple[Excerpt, ...]:
    """Return the excerpts in a text that holds results of the search tool."""
    return tuple(Excerpt(*fields) for fields in EXCERPT.findall(text))


def searches_by(call: Call) -> list[Search]:
    """Return the searches that a model call asked for, and that have returned."""
    return [
        Search(call, query_of(tool_call), read_results(result.content))
        for tool_call, result in call.tools_run
        if tool_call.name == SEARCH_TOOL and (result.content == NOTHING_FOUND or EXCERPT.match(result.content))
    ]


def searches_in(turn: TurnRecord) -> list[Search]:
    """Return a turn's searches, in order."""
    return [search for call in turn.calls.values() for search in searches_by(call)]


def query_of(tool_call: ToolCall) -> str:
    """Return a search's query. An imported transcript may have any arguments, which are then given as they are."""
    try:
        return str(json.loads(tool_call.arguments)["query"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return tool_call.arguments
