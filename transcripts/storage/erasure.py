"""Delete the text that no session uses any more, with the copies that `recall` made of it in other sessions.

A copy does not say where it came from, so it is recognised by its words.
"""

import json
import re
from collections.abc import Collection, Iterable, Sequence

from sqlite_utils import Database

from ...frozen import Frozen
from ..events import CustomerSaid, Event, StoreOpened, ToolReturned, TurnEnded
from ..notes import RECALLED
from ..state import with_states
from .event_rows import insert_events, select_events
from .rewriting import Rewriter

DELETED = "[deleted]"
# A shorter passage may be anybody's words, so it is replaced only in a list of recalled passages.
MIN_DISTINCTIVE_LENGTH = 16
LISTED_PASSAGE = re.compile(r"(?<=\n- ).+")

IS_UNUSED = "not exists (select 1 from events where body = bodies.id)"
SELECT_UNUSED_DIALOGUE = f"select text from spoken where id in (select id from bodies where {IS_UNUSED}) and text > ''"
SELECT_RECALLS = """select id, json_extract(json, '$.content') from bodies
    where instr(json, ?) and json_extract(json, '$.type') = 'tool_returned'"""
# The sessions that have any of some bodies, as their own or by inheritance.
SELECT_HOLDERS = """with recursive holders (id, seq) as (
        select session, seq from events where body in (select value from json_each(?))
        union
        select fork.id, seq from holders join sessions fork on fork.parent = holders.id and fork.fork_point >= seq
    ) select distinct id, fork_point from holders join sessions using (id)"""


def erase_unused_text(db: Database) -> set[str]:
    """Delete the unused bodies and the copies of their dialogue. Return the sessions that had to be rewritten.

    A reply that repeated a copy may have been recalled in its turn, so this goes on until no copy is left.
    """
    rewritten: set[str] = set()
    while True:
        deleted_texts = [text for (text,) in db.execute(SELECT_UNUSED_DIALOGUE)]
        db.execute(f"delete from bodies where {IS_UNUSED}")
        holders = erase_copies(db, deleted_texts) if deleted_texts else []
        if not holders:
            return rewritten
        rewritten.update(holders)
        [revision] = db.execute("pragma user_version").fetchone()
        db.execute(f"pragma user_version = {revision + 1}")  # This is `Connection.revision`, which open sessions watch.


def erase_copies(db: Database, deleted_texts: Iterable[str]) -> list[str]:
    """Rewrite each session in which `recall` returned a passage of some texts, and return their ids."""
    lines = "".join(f"\n{' '.join(text.split())}\n" for text in deleted_texts)
    copies_by_body = {
        body: {passage for passage in passages_in(result) if is_excerpt(passage, lines)}
        for body, result in db.execute(SELECT_RECALLS, [RECALLED])
    }
    bodies = [body for body, copies in copies_by_body.items() if copies]
    copies = set().union(*copies_by_body.values())
    holders = db.execute(SELECT_HOLDERS, [json.dumps(bodies)]).fetchall()
    # A fork reads its parent's rows, so every session is read before any is written.
    histories = [(session, fork_point, select_events(db, session)) for session, fork_point in holders]
    for session, fork_point, events in histories:
        replace_events(db, session, fork_point, without_copies(events, copies))
    return [session for session, _ in holders]


def passages_in(result: str) -> list[str]:
    """Return the passages in a tool's result, if it is one of `recall`."""
    passages = LISTED_PASSAGE.findall(result) if result.startswith(RECALLED) else []
    return [passage for passage in passages if passage != DELETED]


def is_excerpt(passage: str, lines: str) -> bool:
    """Return whether a passage is one of some lines, or a part of one with an ellipsis where it was cut."""
    start = passage[1:] if passage.startswith("…") else f"\n{passage}"
    excerpt = start[:-1] if start.endswith("…") else f"{start}\n"
    return bool(excerpt.strip()) and excerpt in lines


def without_copies(events: Sequence[Event], copies: Collection[str]) -> list[Event]:
    """Return a session's events without some recalled passages, from the first recall of any of them onwards."""
    recalls = {
        index: {passage for passage in passages_in(event.content) if passage in copies}
        for index, event in enumerate(events)
        if isinstance(event, ToolReturned)
    }
    first = min(index for index, passages in recalls.items() if passages)
    passages = set().union(*recalls.values())
    own_text = " ".join(word for text in own_texts(events, first) for word in text.split())
    quotable = (passage.strip("…") for passage in sorted(passages, key=len, reverse=True))
    patterns = [
        re.compile(r"\s+".join(map(re.escape, passage.split())))
        for passage in quotable
        if len(passage) >= MIN_DISTINCTIVE_LENGTH and passage not in own_text
    ]
    return [*events[:first], *Eraser(passages, patterns).events(events)[first:]]


def own_texts(events: Sequence[Event], first_recall: int) -> Iterable[str]:
    """Yield the texts that a session has from elsewhere: its policies, its customer and its earlier answers."""
    for index, event in enumerate(events):
        match event:
            case StoreOpened():
                yield from (event.instructions, *(policy.text for policy in event.policies))
            case CustomerSaid():
                yield event.text
            case TurnEnded(reply=text) | ToolReturned(content=text) if index < first_recall:
                yield text


class Eraser(Rewriter, Frozen):
    """Replaces `passages` where they are listed as `recall` lists them, and the `quotations` of them anywhere."""

    passages: Collection[str]
    quotations: Sequence[re.Pattern[str]]

    def text(self, text: str, label: str) -> str:
        before, heading, listing = text.partition(RECALLED)
        text = before + heading + LISTED_PASSAGE.sub(self.erase_listed, listing)
        for quotation in self.quotations:
            text = quotation.sub(DELETED, text)
        return text

    def erase_listed(self, item: re.Match[str]) -> str:
        """Replace a listed passage. At the end of a text, which may have been cut short, its start is enough."""
        is_cut_short = item.end() == len(item.string) and any(passage.startswith(item[0]) for passage in self.passages)
        return DELETED if item[0] in self.passages or is_cut_short else item[0]


def replace_events(db: Database, session: str, fork_point: int, events: Iterable[Event]) -> None:
    """Write a session's own events and checkpoints again, from all of its events."""
    for table in ("events", "checkpoints"):
        db.execute(f"delete from {table} where session = ?", [session])
    db.execute("update sessions set marks = null where id = ?", [session])  # Its verdicts may change with its replies.
    own_steps = [(event, state) for event, state in with_states(events) if event.seq > fork_point]
    insert_events(db, session, own_steps)
