"""Tell whether the agents would go on answering from text that has been edited since a tool returned it."""

from collections.abc import Iterator

from ...transcripts.events import StoreOpened
from ...transcripts.searches import SEARCH_TOOL
from ...transcripts.state import Desk
from ...transcripts.storage.session import Session
from ...transcripts.turns import Call
from .common_tools import REFERENCE_TOOL

# What these tools return may come from any policy or reference file.
LOOKUP_TOOLS = (SEARCH_TOOL, REFERENCE_TOOL)


def has_outdated_tool_results(session: Session, current: StoreOpened) -> bool:
    """Return whether a tool's result in the agents' context may rest on text that a store's `current` version lacks."""
    recorded = session.history.store
    if recorded is None:
        return False
    texts = {policy.name: policy.text for policy in current.policies}
    edited = {policy.name for policy in recorded.policies if texts.get(policy.name) != policy.text}
    if not edited and recorded.references_digest == current.references_digest:
        return False

    desk = session.state.desk
    calls = [call for turn in session.turns_in_context if turn.era == desk.era for call in turn.calls.values()]
    if any(tool_call.name in LOOKUP_TOOLS for call in calls for tool_call in call.tool_calls):
        return True
    return not edited.isdisjoint(policies_in_tool_results(desk, calls))


def policies_in_tool_results(desk: Desk, calls: list[Call]) -> Iterator[str]:
    """Yield the policies that a tool has returned, and those of an agent whose answer went to a colleague."""
    # A system prompt is built afresh for each call, so it always has the current text.
    in_prompts = {*desk.carried, *(policy for member in desk.team for policy in member.policies)}
    yield from {*desk.skills, *desk.in_view, *desk.quoted} - in_prompts
    for call in calls:
        if call.began.parent is not None:
            yield from call.began.policies
