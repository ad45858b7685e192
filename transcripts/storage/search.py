"""The SQL that searches sessions for words in their id, their title or their dialogue."""

import re

from sqlite_utils import Database

from ..events import storable
from .schema import ancestry_cte

# A word that is in more messages than this is searched for with COMMON_WORD_IN_DIALOGUE.
COMMON_WORD_THRESHOLD = 1000
MAX_QUERY_WORDS = 20

# In these templates, {n} is the word's index in the query, which keeps each word's parameters apart.
HAS_WORD = r""" and (
    title like :lower{n} escape '\' or (:upper{n} not null and title like :upper{n} escape '\')
    or id like :id{n} escape '\' or {in_dialogue}
)"""
# For a rare word, it is fastest to go from the index to the sessions that have it, and on to their forks.
RARE_WORD_IN_DIALOGUE = """id in (
    with recursive matches (session, seq) as (
        select session, seq from dialogue join events on body = dialogue.rowid where dialogue match :term{n}
        union all
        select fork.id, seq from matches join sessions fork on fork.parent = session and fork.fork_point >= seq
    ) select session from matches
)"""
# For a common word, it is fastest to look through the newest sessions and their ancestors until there are enough.
COMMON_WORD_IN_DIALOGUE = f"""exists (
    {ancestry_cte("sessions.id")} select 1 from line cross join events on session = line.id and seq <= line.last
    where +body in (select rowid from dialogue where dialogue match :term{{n}})
)"""
SELECT_SNIPPET = f"""{ancestry_cte(":session")} select snippet(dialogue, 0, '', '', '…', 12) from dialogue
    where dialogue match :words and +rowid in (
        select body from line cross join events on session = line.id and seq <= line.last
    ) order by rowid desc limit 1"""


def search_conditions(db: Database, query: str) -> tuple[str, dict[str, object]]:
    """Return SQL to append to a `where` on `sessions` that requires every word of `query`, and its parameters."""
    sql = ""
    parameters: dict[str, object] = {}
    for index, word in enumerate(query_words(query)):
        in_dialogue = COMMON_WORD_IN_DIALOGUE if is_common(db, word) else RARE_WORD_IN_DIALOGUE
        sql += HAS_WORD.format(n=index, in_dialogue=in_dialogue.format(n=index))
        for name, pattern in word_patterns(word).items():
            parameters[f"{name}{index}"] = pattern
    return sql, parameters


def is_common(db: Database, word: str) -> bool:
    """Return whether a word is in more than `COMMON_WORD_THRESHOLD` messages."""
    sql = "select 1 from dialogue where dialogue match ? limit 1 offset ?"
    return bool(db.execute(sql, [prefix_term(word), COMMON_WORD_THRESHOLD]).fetchall())


def find_snippet(db: Database, session: str, query: str) -> str:
    """Return the text around a word of `query` in a session's dialogue, or "" if the dialogue has none of them."""
    any_word = " OR ".join(map(prefix_term, query_words(query)))
    if not any_word:
        return ""
    rows = db.execute(SELECT_SNIPPET, {"session": session, "words": any_word}).fetchall()
    if not rows:
        return ""
    [(snippet,)] = rows
    return " ".join(snippet.split())


def query_words(query: str) -> list[str]:
    """Split a query into lower-case words that SQLite can take."""
    words = storable(query).replace("\0", " ").lower().split()
    return words[:MAX_QUERY_WORDS]


def word_patterns(word: str) -> dict[str, str | None]:
    """Return the patterns that match a word in the dialogue, the title and the id, by parameter name.

    `like` ignores case only in ASCII, so any other word is also tried with a capital.
    """
    escaped = re.sub(r"[%_\\]", r"\\\g<0>", word[:1000])
    capitalised = None if word.isascii() else f"%{escaped.capitalize()}%"
    return {"term": prefix_term(word), "lower": f"%{escaped}%", "upper": capitalised, "id": f"{escaped}%"}


def prefix_term(word: str) -> str:
    """Return a full-text query for words that start with `word`, quoted so that it is never read as an operator."""
    escaped = word.replace('"', '""')
    return f'"{escaped}"*'
