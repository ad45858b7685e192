"""The commands that list and delete saved sessions."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Annotated

import typer

from ...agents.home import data_folder
from ...transcripts.display import text
from ...transcripts.display.origin import format_reward
from ...transcripts.display.scorecard import OUTCOMES
from ...transcripts.origin import KESTREL
from ...transcripts.requests import Json
from ...transcripts.storage.catalogue import Entry
from ...transcripts.storage.filters import SOURCES, FilterError, Query, parse_filter, parse_query
from ...transcripts.storage.log import Log
from ..session_search import find_sessions
from .options import AsJson, SessionId
from .output import UsageError, print_json, print_note, print_table, print_text

SearchWords = Annotated[
    list[str] | None,
    typer.Argument(
        help="List only the sessions with all these words in their title or messages. "
        "A word may also be a filter, such as verdict:wrong."
    ),
]
Verdicts = Annotated[
    list[str] | None, typer.Option("--verdict", metavar="right|wrong|none", help="List only those with this verdict.")
]
Rewards = Annotated[
    list[str] | None,
    typer.Option(
        "--reward", metavar="N", help="List only those imported with this reward, or one such as '<1' or '>=0.5'."
    ),
]
Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NAME", help=f"List only those from this source: {', '.join(SOURCES)}."),
]
Architectures = Annotated[
    list[str] | None,
    typer.Option(
        "--arch", "--architecture", metavar="NAME", help="List only those on this architecture, whatever its options."
    ),
]
Tasks = Annotated[
    list[str] | None, typer.Option("--task", metavar="ID", help="List only the attempts at this task or scenario.")
]


def list_sessions(
    words: SearchWords = None,
    verdict: Verdicts = None,
    reward: Rewards = None,
    source: Sources = None,
    arch: Architectures = None,
    task: Tasks = None,
    as_json: AsJson = False,
) -> None:
    """List, search or filter saved sessions, newest first."""
    options = {"verdict": verdict, "reward": reward, "source": source, "arch": arch, "task": task}
    try:
        query = build_query(words or [], options)
        with closing(Log(data_folder())) as log:
            entries = find_sessions(log.sessions, query)
    except FilterError as error:
        raise UsageError(str(error)) from None
    if as_json:
        print_json([entry_json(entry) for entry in entries])
    elif entries:
        print_table(without_empty_columns(map(entry_cells, entries)))
    else:
        print_note("There are no sessions yet." if query == Query() else "No session matches.")


def build_query(words: list[str], options: Mapping[str, list[str] | None]) -> Query:
    """Return one query for the search words and for the values of each filter's option."""
    query = parse_query(" ".join(words))
    filters = [parse_filter(name, value) for name, values in options.items() for value in values or ()]
    return Query(query.words, (*query.filters, *filters))


def entry_cells(entry: Entry) -> tuple[str, ...]:
    return (
        entry.id,
        text.ago(entry.updated),
        text.one_line(entry.architecture),
        text.describe_length(entry.turns),
        OUTCOMES[entry.verdict] if entry.verdict else "",
        "" if entry.reward is None else f"reward {format_reward(entry.reward)}",
        "" if entry.source == KESTREL else text.one_line(entry.source),
        entry.title,
    )


def without_empty_columns(rows: Iterable[Sequence[str]]) -> Iterable[Sequence[str]]:
    columns = zip(*rows, strict=True)
    return zip(*filter(any, columns), strict=True)


def entry_json(entry: Entry) -> Json:
    return {
        "session": entry.id,
        "title": entry.title,
        "architecture": entry.architecture,
        "turns": entry.turns,
        "updated": entry.updated,
        "source": entry.source,
        "task": entry.task,
        "reward": entry.reward,
        "verdict": entry.verdict,
    }


def delete_session(session: SessionId, as_json: AsJson = False) -> None:
    """Delete a session and its messages permanently."""
    with closing(Log(data_folder())) as log:
        entry = log.sessions.find(session)
        log.sessions.delete(entry.id)
    if as_json:
        print_json({"session": entry.id, "title": entry.title})
    else:
        print_text(f"Deleted {entry.id}: {entry.title}")
