"""Group the rows of a help desk's CSV into conversations, and put each in order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from .....frozen import Frozen
from ....requests import Json
from ....storage.catalogue import as_title
from ....values import UNREPORTED
from ...delimited import Row, find_header, read_rows
from ...errors import FormatError, read_each
from ...input_file import InputFile
from ..conversation import AgentMessage, Conversation, CustomerMessage, LoggedMessage, SystemMessage
from ..fields import simplify
from .bodies import read_body
from .columns import Options, find_columns, listed
from .roles import SPEAKER_BY_ROLE, TRUTH_VALUES, Roles
from .times import find_date_order, read_cell_time

JSON_START = re.compile(r'\{|\[\s*[\[{"\]]')
PRIVATE = re.compile("private|internal", re.IGNORECASE)
NAME_ROLES = "--columns 'customer=ROLE,agent=ROLE|ROLE', in which * stands for all others"


def recognise(file: InputFile) -> bool:
    """Return whether a file is not JSON. One that starts with a broken line may still be JSON Lines."""
    start = "\n".join(file.head.decode("ascii", "ignore").replace("\0", "").lstrip().splitlines())
    if not start or JSON_START.match(start):
        return False
    count_known = Options().count_known
    header = find_header(start, count_known)
    has_usual_header = header is not None and count_known(header.row.cells) > 2
    return has_usual_header or file.columns is not None or not (start.startswith("[") or file.is_json_lines)


def read(file: InputFile) -> Iterator[Conversation | FormatError]:
    """Yield a conversation for each id, in the order that they first appear."""
    options = Options.parse(file.columns)
    header = find_header(file.text, options.count_known)
    if header is None:
        raise FormatError("it does not start as a log in JSON does, and is not a table with a row for each message")
    rows = read_rows(file.text, header)
    if not rows:
        raise FormatError("it has no rows below its header")
    table = MessageTable(header.row.cells, rows, options)
    yield from read_each(table.read_conversation, table.conversations.values())


class TimedRow(Frozen):
    """A row with its time, or 0, and with what could not be kept of that time."""

    row: Row
    at: float
    left_out: tuple[str, ...]


class MessageTable:
    """A table of messages, with what its columns hold. Building one raises FormatError if that is not clear."""

    def __init__(self, headings: Sequence[str], rows: list[Row], options: Options) -> None:
        self.headings = [heading or f"column {number}" for number, heading in enumerate(headings, 1)]
        self.rows = rows
        roles = Roles.find(headings, rows, options)
        self.columns = find_columns(headings, options, roles.column if roles else None)
        self.columns = self.find_privacy_flag() | self.columns
        self.is_said_to_be_single = options.headings.get("conversation") == ""
        self.speakers = roles.speakers if roles else {}
        if (
            roles
            and roles.unknown
            and (not roles.has_customer or set(self.speakers.values()) <= {"customer", "system"})
        ):
            raise FormatError(
                f"it is not clear who is the customer and who is the agent, since the column "
                f"'{headings[roles.column]}' has {listed(roles.unknown)}. Say so with {NAME_ROLES}"
            )
        self.date_order = options.date_order or find_date_order((row.line, self.time_cell(row)) for row in rows)

    def find_privacy_flag(self) -> dict[str, int]:
        """Return a column of truth values whose heading speaks of privacy, since a note must not pass for a reply."""
        for column, heading in enumerate(self.headings):
            if PRIVATE.search(heading) and all(row.cell(column).lower() in ("", *TRUTH_VALUES) for row in self.rows):
                return {"private": column}
        return {}

    def cell(self, row: Row, purpose: str) -> str:
        return row.cell(self.columns.get(purpose))

    def time_cell(self, row: Row) -> str:
        """Return a row's time as it is written, with its date if that has a column of its own."""
        day = self.cell(row, "date")
        time = self.cell(row, "time")
        is_clock_time = ":" in time[:3]
        return f"{day} {time}".strip() if is_clock_time else time or day

    @cached_property
    def conversations(self) -> dict[str, list[Row]]:
        """The rows of each conversation, by its id."""
        is_threaded = "conversation" not in self.columns and "reply_to" in self.columns
        threads = self.find_threads() if is_threaded else {}
        ids = [threads[self.cell(row, "message_id")] for row in self.rows] if is_threaded else self.conversation_ids()
        conversations = defaultdict(list)
        for id, row in zip(ids, self.rows, strict=True):
            conversations[id].append(row)
        return conversations

    def conversation_ids(self) -> list[str]:
        """Return each row's conversation. Merged cells in a spreadsheet leave the id on only the first row of each."""
        ids = [self.cell(row, "conversation") for row in self.rows]
        given = list(filter(None, ids))
        is_merged = len(set(given)) == len(given)
        if is_merged:
            for index in range(1, len(ids)):
                ids[index] = ids[index] or ids[index - 1]
        return ids

    def find_threads(self) -> dict[str, str]:
        """Return the id of the first message of each message's thread, by the message's own id."""
        # pandas writes whole numbers as "12.0" in a column that has gaps.
        parents = {self.cell(row, "message_id"): self.cell(row, "reply_to").removesuffix(".0") for row in self.rows}
        firsts: dict[str, str] = {}
        for message_id in parents:
            chain = {message_id}
            earliest = message_id
            while earliest not in firsts and parents[earliest] in parents and parents[earliest] not in chain:
                earliest = parents[earliest]
                chain.add(earliest)
            firsts |= dict.fromkeys(chain, firsts.get(earliest, earliest))
        return firsts

    def timed(self, row: Row) -> TimedRow:
        cell = self.time_cell(row)
        try:
            return TimedRow(row, *read_cell_time(cell, self.date_order))
        except ValueError:
            advice = "To import without times, use --columns time=,date="
            raise row.error(f"{cell[:60]!r} is not a date and time. {advice}") from None

    def in_order(self, rows: list[Row]) -> list[TimedRow]:
        """Return a conversation's rows by their turn numbers and times, as far as all of them have those."""
        timed_rows = [self.timed(row) for row in rows]
        steps = [later - earlier for earlier, later in pairwise(timed.at for timed in timed_rows if timed.at)]
        if max(steps, default=0) <= 0 and (any(steps) or self.is_newest_first):
            timed_rows.reverse()  # Rows with the same time are then in the right order too.
        if all(timed.at for timed in timed_rows):
            timed_rows.sort(key=lambda timed: timed.at)
        if all(self.cell(row, "order").isdecimal() for row in rows):
            timed_rows.sort(key=lambda timed: self.cell(timed.row, "order").zfill(20))
        return timed_rows

    @cached_property
    def is_newest_first(self) -> bool:
        """Whether times mostly go backwards within the file's conversations."""
        balance = 0
        for rows in self.conversations.values():
            times = [timed.at for timed in read_each(self.timed, rows) if isinstance(timed, TimedRow) and timed.at]
            balance += sum((later < earlier) - (later > earlier) for earlier, later in pairwise(times))
        return balance > 0

    def read_conversation(self, rows: list[Row]) -> Conversation:
        self.check(rows)
        messages: list[LoggedMessage] = []
        left_out: list[str] = []
        system_rows = []
        for timed in self.in_order(rows):
            body = read_body(self.cell(timed.row, "text"))
            text = body.text
            left_out += (*timed.left_out, *body.left_out)
            if not text:
                left_out.append("a row with no text")
            elif self.speaker_of(timed.row) != "system":
                messages.append(self.read_message(timed.row, text, timed.at))
            elif not messages and self.is_model_log:
                messages.append(SystemMessage(text, at=timed.at))
            else:
                system_rows.append(text)

        metadata, varying = self.read_other_columns(rows)
        if system_rows:
            metadata["system_rows"] = system_rows
        left_out += (f"the varying column '{heading[:60]}'" for heading in varying)
        title = as_title(next(filter(None, (self.cell(row, "title") for row in rows)), ""))
        return Conversation(
            "csv", messages, rows[0], title=title, metadata=metadata, left_out=tuple(dict.fromkeys(left_out))
        )

    def check(self, rows: list[Row]) -> None:
        """Raise FormatError if any of a conversation's rows is broken."""
        for row in rows:
            if row.fault:
                raise row.error(row.fault)
            if len(row.cells) <= self.columns["text"] and not self.cell(row, "role"):
                raise row.error("it has fewer cells than the header, so put quotes around any cell with a line break")
        if not any(self.cell(row, "text") for row in rows):
            raise rows[0].error(f"this conversation has nothing in the column '{self.headings[self.columns['text']]}'")
        if "conversation" in self.columns and not self.cell(rows[0], "conversation"):
            others = f" (the first of {len(rows):,} such rows)" if rows[1:] else ""
            raise rows[0].error(f"this row does not say which conversation it is part of{others}")
        has_ids = "conversation" in self.columns or "reply_to" in self.columns
        if not (has_ids or self.is_said_to_be_single) and self.seems_like_several(rows):
            raise rows[0].error(
                "the rows differ in their subject or their customer, and no column is known to tell conversations "
                "apart. Name it with --columns conversation=COLUMN, or write conversation= if they are all one"
            )

    def seems_like_several(self, rows: list[Row]) -> bool:
        titles = {self.cell(row, "title") for row in rows}
        from_customers = [row for row in rows if self.speakers.get(self.cell(row, "role")) == "customer"]
        customers = {self.cell(row, "author") for row in from_customers}
        return len(titles - {""}) > 1 or len(customers - {""}) > 1

    @cached_property
    def is_model_log(self) -> bool:
        """Whether the roles are those of a model's API, in which a conversation starts with its system prompt."""
        return "assistant" in map(simplify, self.speakers)

    def speaker_of(self, row: Row) -> str:
        """Return "customer", "agent", "bot", "note" or "system", or raise FormatError."""
        role = self.cell(row, "role")
        speaker = self.speakers.get(role)
        kind = SPEAKER_BY_ROLE.get(simplify(self.cell(row, "kind")))
        if kind == "system" or (kind == "note" and speaker != "customer"):
            return kind
        if speaker is None and not role:
            raise row.error("this row has no role. If such rows are the system's, say so with --columns system=")
        if speaker is None:
            raise row.error(f"it is not clear who {role[:60]!r} is. Say so with {NAME_ROLES}")
        is_private = self.flag(row, "private") is True or self.flag(row, "public") is False
        return "note" if is_private and speaker in ("agent", "bot") else speaker

    def flag(self, row: Row, purpose: str) -> bool | None:
        """Return whether a row is private, or public, by the column for that. It is None if the cell is empty."""
        cell = self.cell(row, purpose)
        truth_values = TRUTH_VALUES | {"private": purpose == "private", "public": purpose == "public"}
        if cell and cell.lower() not in truth_values:
            raise row.error(f"{cell[:60]!r} does not say whether the message is {purpose}. Write true or false")
        return truth_values.get(cell.lower())

    def read_message(self, row: Row, text: str, at: float) -> LoggedMessage:
        """Return a row's message. A private note is one that does not face the customer."""
        speaker = self.speaker_of(row)
        if speaker == "customer":
            return CustomerMessage(text, at=at)
        role = self.cell(row, "role")
        is_bot = self.speakers.get(role) == "bot"
        is_name = simplify(role) not in SPEAKER_BY_ROLE and role.lower() not in TRUTH_VALUES
        author = self.cell(row, "author") or (role if is_name else "") or ("bot" if is_bot else "agent")
        model = "unknown bot" if is_bot else "human"
        return AgentMessage(
            text, at=at, began_at=at, agent=author, model=model, usage=UNREPORTED, facing=speaker != "note"
        )

    def read_other_columns(self, rows: list[Row]) -> tuple[Json, list[str]]:
        """Return the value of each column that has just one in a conversation, and the headings of those with more."""
        in_messages = {column for purpose, column in self.columns.items() if purpose not in ("conversation", "title")}
        values: defaultdict[str, set[str]] = defaultdict(set)
        for row in rows:
            for column, cell in enumerate(row.cells):
                if cell and column not in in_messages:
                    values[self.headings[column]].add(cell)
        varying = [heading for heading, cells in values.items() if len(cells) > 1]
        return {heading: min(cells) for heading, cells in values.items() if len(cells) == 1}, varying
