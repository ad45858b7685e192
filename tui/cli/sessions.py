"""The commands that list, print and delete saved sessions."""

from contextlib import closing
from typing import Annotated

import typer

from ...agents.config import data_folder
from ...transcripts.display import text
from ...transcripts.events import LaneEnded
from ...transcripts.formats.results import TurnResult, refund_results
from ...transcripts.formats.sources import open_source
from ...transcripts.storage.log import Log
from ...transcripts.storage.session import Session
from .options import AsJson, SessionId, Source
from .output import aside, say, say_json, say_table
from .report import outcome


def sessions(
    query: Annotated[list[str] | None, typer.Argument(help="Words to find in a title or a dialogue.")] = None,
    as_json: AsJson = False,
) -> None:
    """List or search saved sessions, newest first."""
    with closing(Log(data_folder())) as log:
        found = log.sessions.search(" ".join(query or ()))
    if as_json:
        keys = ("title", "architecture", "turns", "updated")
        say_json([{"session": entry.id} | {key: getattr(entry, key) for key in keys} for entry in found])
    elif found:
        say_table((e.id, text.ago(e.updated), e.architecture, text.describe_length(e.turns), e.title) for e in found)
    else:
        aside("No session matches." if query else "There are no sessions yet.")


def show(source: Source, as_json: AsJson = False) -> None:
    """Print a session."""
    with closing(Log(data_folder())) as log:
        say_session(first_of(log, source), as_json)


def first_of(log: Log, source: str) -> Session:
    first, *others = open_source(log, source)
    if others:
        aside(f"This is the first of {len(others) + 1} conversations. `kestrel import` brings in them all.")
    return first


def say_session(session: Session, as_json: bool) -> None:
    turns, state, desk = session.log.turns(session.id), session.state, session.state.desk
    lanes = [event for event in session.log.events(session.id) if isinstance(event, LaneEnded)]
    if as_json:
        say_json(
            {
                "session": session.id,
                "title": session.entry.title,
                "architecture": desk.architecture,
                "active_agent": desk.active_agent,
                "skills": desk.skills,
                **state.variables,
                "refunds": [vars(refund) for refund in refund_results(state)],
                "escalated": state.escalated,
                "turns": [TurnResult.of(session.id, ended).as_json() for ended in turns],
                "lanes": [{"session": one.lane, "architecture": one.architecture, **vars(one.usage)} for one in lanes],
            }
        )
        return
    say(session.entry.title, bold=True)
    say(f"{session.id} · {desk.architecture} · {text.model_label(state)} · {text.total_tokens(state.usage)} tokens")
    for ended in turns:
        say("".join(f"\n[{change}]\n" for change in ended.latest.changes))
        if ended.latest.message:  # An imported conversation may open with a greeting.
            say(f"{ended.latest.customer_label}: {ended.latest.message}", bold=True)
        say(outcome(ended))
    say("".join(f"\n[{change}]\n" for change in state.changes))
    say_table((f"Compared {one.architecture}", f"{text.total_tokens(one.usage)} tokens", one.lane) for one in lanes)
    for refund in state.pending_refunds:
        say(f"A refund of ${refund.amount:,.2f} for {refund.order} is waiting for approval.")
    say(f"The next message goes to {text.agent_name(desk.active_agent)}.")


def delete(session: SessionId, as_json: AsJson = False) -> None:
    """Delete a session and its text, for good."""
    with closing(Log(data_folder())) as log:
        entry = log.sessions.find(session)
        log.sessions.delete(entry.id)
    if as_json:
        say_json({"session": entry.id, "title": entry.title})
    else:
        say(f"Deleted {entry.id}: {entry.title}")
