"""Search a customer's other chats, for an agent that is asked to remember them."""

import re

from .schema import ancestry_cte
from .search import MAX_QUERY_WORDS, prefix_term
from .session import Session

# Whether the session `chat` is a rerun, or opens with the message `:opening`. What it inherits as a fork counts.
IS_REPEAT = f"""exists (
    {ancestry_cte("chat.id")} select 1 from line
    cross join events e on e.session = line.id and e.seq <= line.last and e.turn <= 1 and e.parent is null
    join bodies on bodies.id = e.body
    where json_extract(json, '$.type') = 'rerun_began'
    or json_extract(json, '$.type') = 'customer_said' and json_extract(json, '$.text') = :opening
)"""
SELECT_PASSAGES = f"""{ancestry_cte(":session")}, chats (id) as (
        select chat.id from sessions chat
        where chat.kind = 'chat' and chat.customer = :customer and chat.folder is :folder
        and chat.id not in (select id from line)
        and exists (select 1 from checkpoints where session = chat.id and json_extract(state, '$.store') = :store)
        and not {IS_REPEAT}
    )
    select snippet(dialogue, 0, '', '', '…', 48) from dialogue
    where dialogue match :words and not instr(dialogue.text, :echo) and exists (
        select 1 from events where body = dialogue.rowid and +session in chats and (:before is null or at < :before)
    ) order by rank limit 5"""


def recall_passages(asking: Session, store: str, customer: str, query: str, echo: str) -> list[str]:
    """Return up to five passages from the customer's other chats with the same store that best match `query`.

    Only a chat or a lane gets any results, and whatever could hold the very answer that it is tested on is left out:
    - the `asking` session and those that it was forked from;
    - reruns, which the customer never had;
    - if it is a rerun, all that was said since its original began, and any chat that opens as the original did;
    - messages that contain `echo`, the text that marks an earlier result of this search.
    """
    words = re.findall(r"\w{3,}", query)[:MAX_QUERY_WORDS]
    if not words or asking.entry.kind not in ("chat", "lane"):
        return []
    rerun = asking.history.rerun
    parameters = {
        "session": asking.id,
        "customer": customer,
        "store": store,
        "folder": asking.entry.folder,
        "before": rerun.as_of if rerun else None,
        "opening": rerun.opening if rerun else None,
        "echo": echo,
        "words": " OR ".join(map(prefix_term, words)),
    }
    with asking.log.connection.reading() as db:
        return [" ".join(text.split()) for (text,) in db.execute(SELECT_PASSAGES, parameters)]
