"""Say what differs between a conversation and its rerun, as far as their records show it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, get_args

from ...frozen import Frozen
from ...transcripts import events as e
from ...transcripts.display.records import describe_call, describe_path, describe_value
from ...transcripts.grading.answers.amounts import Amount
from ...transcripts.grading.answers.protocol import Answer
from ...transcripts.grading.stated import only_amount, own_amounts
from ...transcripts.grading.verdict import judge
from ...transcripts.patches import Edit, edits_in
from ...transcripts.requests import ToolCall
from ...transcripts.state import State
from ...transcripts.turns import TurnRecord
from ...transcripts.values import NO_REPLY_EXPECTED
from .originals import Original, team_tools
from .sender import is_finished

# From the gravest to the slightest. docs/rerun.md says what each means.
ChangeKind = Literal["verdict", "stop", "figure", "records", "tools", "amounts", "wording"]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)
Direction = Literal["better", "worse"]
DIRECTIONS: dict[tuple[str, str], Direction] = {("wrong", "right"): "better", ("right", "wrong"): "worse"}
MAX_LISTED = 3


class Change(Frozen):
    """One difference. `turn` is the number of the rerun's turn, or None if it is of the whole conversation.

    `direction` is set only for a verdict that went from wrong to right, or from right to wrong.
    """

    kind: ChangeKind
    text: str
    turn: int | None = None
    direction: Direction | None = None


def find_changes(original: Original, pairs: Sequence[tuple[State, State]], events: list[e.Event]) -> list[Change]:
    """Return what differs, gravest first, given the states after each turn and its rerun, and the rerun's events.

    Tools and records are compared over the whole conversation, since the same thing may be done a turn later.
    """
    last_original, _ = pairs[-1]
    is_from_another_tool = not last_original.policies
    turns = [(before.latest, after.latest) for before, after in pairs]
    if is_from_another_tool:  # Such a log often ends on a goodbye that was never meant to be answered.
        turns = [(before, after) for before, after in turns if is_finished(before)] or turns
    changes = [change for before, after in turns for change in turn_changes(before, after)]
    original_events = original.log.events(original.id)
    if shows_tools(original_events) and shows_tools(events):
        ignored = {tool for pair in pairs for state in pair for tool in team_tools(state)}
        changes += differences("tools", tool_calls_in(original_events, ignored), tool_calls_in(events, ignored))
        if not is_from_another_tool:  # Its log says nothing of the records.
            changes += differences("records", effects_in(original_events), effects_in(events))
    if any(change.kind != "wording" for change in changes):
        changes = [change for change in changes if change.kind != "wording"]
    return sorted(changes, key=lambda change: CHANGE_KINDS.index(change.kind))


def turn_changes(before: TurnRecord, after: TurnRecord) -> Iterator[Change]:
    """Yield the differences between two replies. An original turn that never finished has no verdict to compare."""
    number = after.number
    old_verdict = judge(before)
    new_verdict = judge(after)
    is_same_reply = before.reply.split() == after.reply.split()
    is_only_overruled = is_same_reply and before.overruled
    is_comparable = is_finished(before) and not (is_only_overruled or reader_failed(before) or reader_failed(after))
    if old_verdict and new_verdict and old_verdict.mark != new_verdict.mark and is_comparable:
        marks = (old_verdict.mark or "unclear", new_verdict.mark or "unclear")
        yield Change("verdict", " → ".join(marks), number, DIRECTIONS.get(marks))
    if before.stop in NO_REPLY_EXPECTED and after.stop == "answered":
        return
    if before.stop != after.stop:
        yield Change("stop", f"{before.stop} → {after.stop}".replace("_", " "), number)
    elif not is_same_reply:
        yield reply_change(before, after)


def reader_failed(turn: TurnRecord) -> bool:
    """Return whether a turn lacks a verdict for a reason that says nothing of its reply."""
    return not turn.overruled and any(reading and reading.failure for reading in (turn.facts_read, turn.reading))


def reply_change(before: TurnRecord, after: TurnRecord) -> Change:
    """Return the gravest thing that is known to differ between two replies whose words differ."""
    number = after.number
    old_figure = stated_figure(before)
    new_figure = stated_figure(after)
    if old_figure and new_figure and old_figure.kind == new_figure.kind and old_figure.matches(new_figure) is False:
        return Change("figure", f"{old_figure} → {new_figure}", number)
    old_amounts = own_amounts(before)
    new_amounts = own_amounts(after)
    dropped = [str(amount) for amount in old_amounts if not is_among(amount, new_amounts)]
    added = [str(amount) for amount in new_amounts if not is_among(amount, old_amounts)]
    is_same_answer = before.expected and after.expected and old_figure and new_figure and old_figure.matches(new_figure)
    if (dropped or added) and not is_same_answer:
        return Change("amounts", describe_difference(dropped, added), number)
    return Change("wording", "", number)


def stated_figure(turn: TurnRecord) -> Answer | None:
    """Return the figure that a reply was graded on or, failing that, its only amount."""
    verdict = judge(turn)
    if verdict and isinstance(verdict.stated, Amount):
        return verdict.stated
    return only_amount(turn)


def is_among(amount: Answer, others: Iterable[Answer]) -> bool:
    return any(amount.matches(other) for other in others)


def shows_tools(events: Iterable[e.Event]) -> bool:
    """Return whether a conversation would show any tool that was called. A bare dialogue, such as a bot's, does not."""
    for event in events:
        match event:
            case e.Briefed(tools=(_, *_)) | e.CallEnded(tool_calls=(_, *_)) | e.Planned():
                return True
            case e.CallBegan(policies=(_, *_)) | e.CallBegan(sections=(_, *_)):
                return True
    return False


def tool_calls_in(events: Iterable[e.Event], ignored: set[str]) -> list[str]:
    """Describe each call of a tool that is not `ignored`."""
    calls = (call for event in events if isinstance(event, e.CallEnded | e.Planned) for call in event.tool_calls)
    return [describe_tool_call(call) for call in calls if call.name not in ignored]


def describe_tool_call(call: ToolCall) -> str:
    """Describe a call so that the order of its arguments, their spacing and a number's ".0" make no difference."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(call.arguments or "{}", parse_float=read_float, object_pairs_hook=sorted_object)
        if isinstance(arguments, dict):
            return describe_call(call.name, arguments)
    return f"{call.name}({call.arguments})"


def read_float(digits: str) -> float:
    number = float(digits)
    return int(number) if number.is_integer() else number


def sorted_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    return dict(sorted(pairs, key=lambda pair: pair[0]))


def effects_in(events: Iterable[e.Event]) -> list[str]:
    """Describe how the agents left the records, and the refunds that they requested.

    What a person approved is left out, since nobody approves anything in a rerun.
    """
    edits: dict[tuple[str, ...], Edit] = {}
    refunds = {}
    for event in events:
        if isinstance(event, e.RecordsChanged) and event.parent is not None:
            for edit in edits_in(event.change.patch):
                edits[edit.path] = edit._replace(old=edits.get(edit.path, edit).old)
        elif isinstance(event, e.RefundRequested) and event.parent is not None:
            refunds[event.refund.order] = f"a refund of ${event.refund.amount:,.2f} for {event.refund.order}"
    lasting = (edit for edit in edits.values() if edit.old != edit.new)
    return [*(f"{describe_path(edit)} = {describe_whole(edit.new)}" for edit in lasting), *refunds.values()]


def describe_whole(value: object) -> str:
    """Return a value in full, so that two long ones that differ are never written alike."""
    is_long = isinstance(value, str | list | dict)
    return json.dumps(value, ensure_ascii=False, sort_keys=True) if is_long else describe_value(value)


def differences(kind: ChangeKind, before: Iterable[str], after: Iterable[str]) -> list[Change]:
    """Return one change if two collections differ in more than their order and their repeats, and otherwise none."""
    old = dict.fromkeys(before)
    new = dict.fromkeys(after)
    dropped = [item for item in old if item not in new]
    added = [item for item in new if item not in old]
    return [Change(kind, describe_difference(dropped, added))] if dropped or added else []


def describe_difference(dropped: Sequence[str], added: Sequence[str]) -> str:
    """Return words such as "now $28.40; no longer $32.00"."""
    parts = (f"{words} {list_some(items)}" for words, items in (("now", added), ("no longer", dropped)) if items)
    return "; ".join(parts)


def list_some(items: Sequence[str]) -> str:
    more = f" and {len(items) - MAX_LISTED} more" if len(items) > MAX_LISTED else ""
    return ", ".join(items[:MAX_LISTED]) + more
