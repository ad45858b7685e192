"""Whether a session has some words in its id, its title or its dialogue, and where."""

import re

from sqlite_utils import Database

from ..events import storable
from .schema import line_of

OFTEN = 1000

HAS_WORD = r""" and (
    title like :lower{n} escape '\' or (:upper{n} not null and title like :upper{n} escape '\')
    or id like :id{n} escape '\' or {said}
)"""
# A rare word is quickest followed from the index to its sessions, and on to their forks.
SAID_SELDOM = """id in (
    with recursive said (session, seq) as (
        select session, seq from dialogue join events on body = dialogue.rowid where dialogue match :said{n}
        union all
        select fork.id, seq from said join sessions fork on fork.parent = session and fork.fork_point >= seq
    ) select session from said
)"""
# A common one is quickest looked for in the newest sessions and their ancestors, until there are enough.
SAID_OFTEN = f"""exists (
    {line_of("sessions.id")} select 1 from line cross join events on session = line.id and seq <= line.last
    where +body in (select rowid from dialogue where dialogue match :said{{n}})
)"""
PASSAGE = f"""{line_of(":session")} select snippet(dialogue, 0, '', '', '…', 12) from dialogue
    where dialogue match :words and +rowid in (
        select body from line cross join events on session = line.id and seq <= line.last
    ) order by rowid desc limit 1"""


def conditions(db: Database, query: str) -> tuple[str, dict[str, object]]:
    """What to add to a `where` on `sessions`, and its values."""
    sql, values = "", dict[str, object]()
    for n, word in enumerate(words_of(query)):
        found = patterns(word)
        beyond = db.execute("select 1 from dialogue where dialogue match ? limit 1 offset ?", [found["said"], OFTEN])
        sql += HAS_WORD.format(n=n, said=(SAID_OFTEN if beyond.fetchall() else SAID_SELDOM).format(n=n))
        values |= {f"{name}{n}": pattern for name, pattern in found.items()}
    return sql, values


def passage(db: Database, session: str, query: str) -> str:
    """The words around a place where the dialogue has a word of the query, or nothing."""
    words = " OR ".join(map(phrase, words_of(query)))
    found = db.execute(PASSAGE, {"session": session, "words": words}).fetchall() if words else []
    return " ".join(found[0][0].split()) if found else ""


def words_of(query: str) -> list[str]:
    return storable(query).replace("\0", " ").lower().split()[:20]


def patterns(word: str) -> dict[str, str | None]:
    """For a title and an id. `like` folds only ASCII, so any other word is tried with a capital too."""
    plain = re.sub(r"[%_\\]", r"\\\g<0>", word[:1000])
    upper = None if word.isascii() else f"%{plain.capitalize()}%"
    return {"said": phrase(word), "lower": f"%{plain}%", "upper": upper, "id": f"{plain}%"}


def phrase(word: str) -> str:
    """For the full-text index, to which it is then only ever a word."""
    return '"{}"*'.format(word.replace('"', '""'))
