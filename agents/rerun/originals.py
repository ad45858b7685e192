"""The recorded conversations that are rerun, and what can be learnt from them of the store that they had."""

from itertools import zip_longest
from pathlib import Path

from ...frozen import Frozen
from ...policies.store import COMMON_TOOLS
from ...transcripts.events import Briefed, RerunBegan
from ...transcripts.state import State
from ...transcripts.storage.catalogue import Entry
from ...transcripts.storage.log import Log
from ...transcripts.storage.session import Session
from ..architectures import reserved_tool_names
from ..engine.common_tools import REFERENCE_TOOL
from ..errors import InputError
from ..stores import DEFAULT_STORE_OPTION, has_default_store


class Original(Frozen):
    """A conversation to rerun. Its turns are read from its `log` when they are needed, so that many take little memory.

    `place` is what the user knows it by: its id, or where it is in a file.
    """

    log: Log
    entry: Entry
    place: str

    @property
    def id(self) -> str:
        return self.entry.id

    def turns(self) -> list[State]:
        """Return the state after each turn whose message is to be sent again. One that was retried is sent once."""
        states = self.log.turns(self.id)
        return [
            state
            for state, following in zip_longest(states, states[1:])
            if state.latest.message.strip() and not (following and following.latest.is_retry_of(state.latest))
        ]

    def rerun_event(self, opening: str) -> RerunBegan:
        """Return the event that marks a rerun of this conversation. A rerun of a rerun goes back to the first one."""
        earlier = Session(self.log, self.entry).history.rerun
        if earlier:
            return RerunBegan(self.id, earlier.as_of, earlier.opening)
        [first_event] = self.log.events(self.id, through=1)
        return RerunBegan(self.id, first_event.at, opening)


def require_whole_store(session: Session, place: str) -> None:
    """Raise InputError, asking for --store, unless the store that a session had can be opened as it was."""
    reason = why_store_is_missing(session)
    if reason:
        raise InputError(
            f"Cannot rerun {place} without --store: {reason}. Give the store's folder as --store DIR, "
            f"or --store {DEFAULT_STORE_OPTION} for the built-in one."
        )


def why_store_is_missing(session: Session) -> str | None:
    state = session.state
    folder = session.entry.folder
    if has_default_store(session):
        return None
    if not state.policies:
        return "it does not say which store it is from"
    if folder:
        return None if Path(folder).is_dir() else f"it is from {state.store}, whose folder {folder} is gone"
    if has_more_than_policies(session):
        return f"it is from {state.store}, and holds that store's policies but not its tools, records or other files"
    return None


def has_more_than_policies(session: Session) -> bool:
    """Return whether a session shows that its store has customers, tools or reference files, which it does not hold."""
    history = session.history
    policies = history.store.policies if history.store else ()
    briefs = (event for event in session.log.events(session.id) if isinstance(event, Briefed))
    calls = (call for turn in history.turns.values() for call in turn.calls.values())
    tools = {
        *(tool for policy in policies for tool in policy.tools),
        *(tool.name for brief in briefs for tool in brief.tools),
        *(tool_call.name for call in calls for tool_call, result in call.tools_run if result.ok),
    }
    own_tools = {tool for state in session.log.turns(session.id) for tool in team_tools(state)}
    return bool(session.state.account or REFERENCE_TOOL in tools or tools - own_tools - set(COMMON_TOOLS))


def team_tools(state: State) -> set[str]:
    """Return the names of the tools with which a team may read its policies and pass work among its agents."""
    agents = (*state.policies, *(member.name for member in state.desk.team))
    return reserved_tool_names() | {f"{verb}_{agent}" for verb in ("ask", "transfer_to") for agent in agents}
