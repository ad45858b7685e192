"""Passages from a customer's other chats, for an agent that is asked to remember."""

import re

from .catalogue import LINE, Entry
from .database import Connection
from .search import phrase

PASSAGES = f"""{LINE} select snippet(dialogue, 0, '', '', '…', 48) from dialogue
    where dialogue match :words and not instr(dialogue.text, :echo) and exists (
        select 1 from events join sessions s on s.id = session where body = dialogue.rowid
        and s.kind = 'chat' and s.customer = :customer and s.id not in (select id from line)
    ) order by rank limit 5"""


def passages(connection: Connection, asking: Entry, customer: str, query: str, echo: str) -> list[str]:
    """The asker's own line of forks is left out, since it could hold the very answer that it is being tested on.

    So are passages with `echo`, which are earlier results of this search.
    """
    words = " OR ".join(map(phrase, re.findall(r"\w{3,}", query)[:20]))
    if not words or asking.kind not in ("chat", "lane"):
        return []
    with connection.reading() as db:
        rows = db.execute(PASSAGES, {"session": asking.id, "echo": echo, "customer": customer, "words": words})
        return [" ".join(text.split()) for (text,) in rows]
