"""Tell who wrote each row of a help desk's CSV. A role that is not known is never guessed."""

from collections import Counter
from collections.abc import Sequence

from .....frozen import Frozen
from ...delimited import Row
from ..fields import simplify
from .columns import PREFIX, Options

USUAL_ROLES = {
    "customer": "customer client visitor contact end_user requester caller guest shopper buyer consumer lead user "
    "inbound incoming in received",
    "agent": "agent admin operator staff support support_agent human_agent live_agent representative rep advisor "
    "adviser expert teammate employee csr customer_service customer_support outbound outgoing out sent outbound_api "
    "outbound_reply",
    "bot": "bot chatbot assistant ai ai_agent agent_bot automated_agent virtual_agent template",
    "note": "note private_note internal_note internal_comment internal private whisper",
    "system": "system event activity automation trigger assignment tool",
}
SPEAKER_BY_ROLE = {simplify(role): speaker for speaker, roles in USUAL_ROLES.items() for role in roles.split()}
TRUTH_VALUES = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), False
)
# Columns that hold true or false, by who wrote a row that has true.
FLAG_COLUMNS = dict.fromkeys(("inbound", "isinbound", "incoming", "iscustomer", "fromcustomer"), "customer")
FLAG_COLUMNS |= dict.fromkeys(("outbound", "outgoing", "isagent", "isstaff"), "agent")


class Roles(Frozen):
    """The `column` that says who wrote each row, and the speaker that each of its known values stands for."""

    column: int
    speakers: dict[str, str]
    counts: Counter[str]

    @classmethod
    def find(cls, headings: Sequence[str], rows: Sequence[Row], options: Options) -> "Roles | None":
        """Return the column that explains the most rows, since one such as "sender" may hold roles or names."""
        candidates = [
            cls.of(column, headings[column], rows, options) for column in options.candidates("role", headings)
        ]
        return max(candidates, key=lambda roles: (roles.has_customer, roles.known_count), default=None)

    @classmethod
    def of(cls, column: int, heading: str, rows: Sequence[Row], options: Options) -> "Roles":
        counts = Counter(row.cell(column) for row in rows)
        usual = usual_speakers(heading, set(map(simplify, counts)))
        known = usual | options.speakers
        speakers = {value: known.get(simplify(value), known.get("*", "") if value else "") for value in counts}
        return cls(column, {value: speaker for value, speaker in speakers.items() if speaker}, counts)

    @property
    def has_customer(self) -> bool:
        return "customer" in self.speakers.values()

    @property
    def known_count(self) -> int:
        return sum(self.counts[value] for value in self.speakers)

    @property
    def unknown(self) -> list[str]:
        """The values that stand for no known speaker, commonest first."""
        return [value for value, _ in self.counts.most_common() if value and value not in self.speakers]


def usual_speakers(heading: str, values: set[str]) -> dict[str, str]:
    """Return the speaker that each usual value stands for, in a column that has a heading and some `values`."""
    if_true = FLAG_COLUMNS.get(PREFIX.sub("", simplify(heading)))
    if if_true:
        if_false = "agent" if if_true == "customer" else "customer"
        return SPEAKER_BY_ROLE | {word: if_true if truth else if_false for word, truth in TRUTH_VALUES.items()}
    if is_user_in_doubt(values):
        return {role: speaker for role, speaker in SPEAKER_BY_ROLE.items() if role != "user"}
    talks_only_to_bots = {SPEAKER_BY_ROLE.get(value) for value in values} <= {"bot", "system", None}
    return SPEAKER_BY_ROLE | {"human": "customer"} if talks_only_to_bots else SPEAKER_BY_ROLE


def is_user_in_doubt(values: set[str]) -> bool:
    """Return whether a "user" may be staff, as in Chatwoot and Help Scout, since customers have another role.

    In Intercom, whose staff are admins, leads and users are both customers.
    """
    other_customers = {value for value in values - {"user"} if SPEAKER_BY_ROLE.get(value) == "customer"}
    is_intercom = other_customers == {"lead"} and "admin" in values
    return bool(other_customers) and not is_intercom
