"""The `show` command, and opening the session that a command names."""

from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path

import typer

from ...agents.home import data_folder
from ...transcripts.display import text
from ...transcripts.display.origin import describe_import
from ...transcripts.display.records import describe_approval, describe_call, describe_edit, describe_value
from ...transcripts.events import LaneEnded
from ...transcripts.formats.comparisons import SavedComparison, saved_comparisons
from ...transcripts.formats.results import TurnResult, change_results, refund_results
from ...transcripts.formats.source_names import file_named, open_saved
from ...transcripts.grading.lanes import describe_models
from ...transcripts.grading.session_verdict import judge_session, mark_turns
from ...transcripts.origin import Origin, find_origin
from ...transcripts.patches import edits_in
from ...transcripts.requests import Json
from ...transcripts.state import State
from ...transcripts.storage.log import Log
from ...transcripts.storage.session import Session
from .comparison_text import print_comparison
from .options import AsJson, SessionSource
from .output import EXIT_FAILURE, print_error, print_json, print_note, print_text
from .turn_text import describe_turn

MAX_METADATA_KEYS = 20


def show_session(source: SessionSource, as_json: AsJson = False) -> None:
    """Print a session's messages, with the agents' steps and the cost of each turn."""
    with closing(Log(data_folder())) as log:
        print_session(open_session(log, source), as_json)


def open_session(log: Log, source: str) -> Session:
    """Return the session that an id, a file or an example's name refers to. If a file has several, return the first."""
    path = file_named(source)
    return open_first_in_file(path) if path else open_saved(log, source)


def open_first_in_file(path: Path) -> Session:
    # A saved session is opened without the config and the file formats.
    from ...agents.known_secrets import known_secrets
    from ...transcripts.formats.sources import open_first

    session, others = open_first(path, lambda error: print_error(str(error)), known_secrets())
    if session is None:
        raise typer.Exit(EXIT_FAILURE)
    if others:
        print_note(f"This is the first of {others + 1:,} conversations. `kestrel import` imports them all.")
    return session


def print_session(session: Session, as_json: bool) -> None:
    """Print a session's turns, the comparisons made from it, and where it stands."""
    if as_json:
        print_json(session_json(session))
        return
    state = session.state
    tokens = text.total_tokens(state.usage)
    events = session.log.events(session.id)
    comparisons = saved_comparisons(session.log, session.entry, events)
    lanes = [lane for comparison in comparisons for lane in comparison.lanes]
    models = describe_models(lanes) if lanes and not state.turns else text.model_label(state)
    print_text(session.entry.title, bold=True)
    print_text(f"{session.id} · {state.desk.architecture} · {models} · {tokens} tokens")
    print_import(find_origin(events))

    print_comparisons(comparisons, after_turn=0)
    for state_after_turn in session.log.turns(session.id):
        turn = state_after_turn.latest
        print_changes(turn.changes)
        if turn.message:  # An imported conversation may open with the agent's greeting.
            print_text(f"{turn.customer_label}: {turn.message}", bold=True)
        print_text(describe_turn(state_after_turn))
        print_comparisons(comparisons, turn.number)
    print_changes(state.changes)

    for refund in state.pending_refunds:
        print_text(f"A refund of ${refund.amount:,.2f} for {refund.order} is waiting for approval.")
    for approval in state.approvals:
        print_text(describe_approval(approval))
    print_record_changes(state)
    if not is_as_imported(state):
        print_text(f"The next message goes to {text.agent_name(state.desk.active_agent)}.")


def is_as_imported(state: State) -> bool:
    """Return whether a session's agents are another tool's, which cannot take a message."""
    return bool(state.source) and not state.policies


def print_import(origin: Origin) -> None:
    """Print what the log that a session was imported from said about it, with the metadata in brief."""
    if not origin.is_imported:
        return
    print_text(describe_import(origin))
    for key, value in islice(origin.metadata.items(), MAX_METADATA_KEYS):
        print_text(f"  {text.one_line(key)}: {describe_value(value)}")
    if len(origin.metadata) > MAX_METADATA_KEYS:
        print_text(f"  and {len(origin.metadata) - MAX_METADATA_KEYS:,} more, which --json gives")


def print_comparisons(comparisons: Iterable[SavedComparison], after_turn: int) -> None:
    """Print those of a session's comparisons that were made after one of its turns."""
    for comparison in comparisons:
        if comparison.after_turn == after_turn:
            print_text(f"\nCompared on {describe_models(comparison.lanes)}: {text.one_line(comparison.message)}")
            print_comparison(comparison.lanes)
            print_text()


def print_changes(changes: Iterable[str]) -> None:
    """Print what changed between two turns, such as the architecture, and then a blank line."""
    print_text("".join(f"\n[{change}]\n" for change in changes))


def print_record_changes(state: State) -> None:
    """Print each call that changed the store's records, and what it changed."""
    for change in state.record_changes:
        print_text(f"{describe_call(change.tool, change.arguments)} changed the records:")
        print_text("\n".join(f"  {describe_edit(edit)}" for edit in edits_in(change.patch)))


def session_json(session: Session) -> Json:
    state = session.state
    events = session.log.events(session.id)
    origin = find_origin(events)
    states = session.log.turns(session.id)
    marks = mark_turns((state_after_turn.latest for state_after_turn in states), session.entry.reward)
    return {
        "session": session.id,
        "title": session.entry.title,
        "architecture": state.desk.architecture,
        "source": origin.source,
        "task": origin.task,
        "reward": session.entry.reward,
        "verdict": judge_session(state.card, marks, session.entry.reward),
        "metadata": origin.metadata,
        "active_agent": state.desk.active_agent,
        "skills": state.desk.skills,
        **state.variables,
        "refunds": [vars(refund) for refund in refund_results(state)],
        "approvals": [vars(approval) for approval in state.approvals],
        "changes": [vars(change) for change in change_results(state)],
        "escalated": state.escalated,
        "turns": [TurnResult.of(session.id, state_after_turn).as_json() for state_after_turn in states],
        "lanes": [
            {"session": event.lane, "architecture": event.architecture, **vars(event.usage)}
            for event in events
            if isinstance(event, LaneEnded)
        ],
    }
