"""Whether a session has some words in its id, its title or its dialogue, and where."""

import re

from sqlite_utils import Database

from .events import storable
from .schema import line_of

OFTEN = 1000

HAS_WORD = r""" and (
    title like :lower{n} escape '\' or title like :upper{n} escape '\' or id like :id{n} escape '\' or {said}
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


SPOKEN = f"""{line_of(":session")} select text from line
    cross join events on session = line.id and seq <= line.last join spoken on spoken.id = body where text != ''"""
AROUND = 30


def conditions(db: Database, query: str) -> tuple[str, dict[str, object]]:
    """What to add to a `where` on `sessions`, and its values."""
    sql, values = "", dict[str, object]()
    for n, word in enumerate(storable(query).replace("\0", " ").lower().split()[:20]):
        found = patterns(word)
        beyond = db.execute("select 1 from dialogue where dialogue match ? limit 1 offset ?", [found["said"], OFTEN])
        sql += HAS_WORD.format(n=n, said=(SAID_OFTEN if beyond.fetchall() else SAID_SELDOM).format(n=n))
        values |= {f"{name}{n}": pattern for name, pattern in found.items()}
    return sql, values


def passage(db: Database, session: str, query: str) -> str:
    """A line of the dialogue from just before a word of the query, or nothing."""
    words = re.findall(r"\w+", query)[:20]
    for (said,) in db.execute(SPOKEN, {"session": session}) if words else ():
        if found := re.search(rf"\b({'|'.join(words)})", said, re.IGNORECASE):
            start = found.start() - AROUND
            rest = said[max(start, 0) : found.end() + 10 * AROUND]
            return " ".join(("…" + rest if start > 0 else rest).split())
    return ""


def patterns(word: str) -> dict[str, str]:
    """For the full-text index, a title twice (`like` folds only ASCII) and an id. A word is only ever a word."""
    plain, quoted = re.sub(r"[%_\\]", r"\\\g<0>", word[:1000]), word.replace('"', '""')
    return {"said": f'"{quoted}"*', "lower": f"%{plain}%", "upper": f"%{plain.capitalize()}%", "id": f"{plain}%"}
