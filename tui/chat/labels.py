"""The words on and around the live chat's message box, which say what the user can do next."""

from ...policies.store import Store
from ...transcripts.display.text import agent_name
from ...transcripts.state import State

MAX_TOPICS = 4


def composer_labels(
    store: Store, paused_agent: str | None, awaits_human_reply: bool, is_busy: bool, activity: str
) -> tuple[str, str]:
    """Return the box's title and its placeholder. `activity` is any work that is going on between turns."""
    if paused_agent is not None:
        return f"Paused before a call by {agent_name(paused_agent)}", "Enter makes the call, esc cancels"
    if awaits_human_reply:
        return "You are the human agent", "Write the next reply to the customer"
    if is_busy:
        return activity and f"{activity}…", "Enter queues your next message"
    topics = [team.replace("_", " ") for team in store.teams[:MAX_TOPICS]]
    return "", f"Ask about {', '.join(topics)}…  or type / for commands"


def key_hints(state: State, store: Store, has_queue: bool) -> str:
    """Return the hints for the box's bottom border, with the keys that matter most at this point first."""
    if has_queue:
        hints = ["alt+up edit the queue"]
    elif state.pending_refunds or state.pending_approvals:
        hints = ["/approvals"]
    elif state.turn and state.turn.facts_read and state.turn.facts_read.function:
        hints = ["^s correct the facts", "/inspect"]
    elif state.turns:
        hints = ["^s check answer", "/inspect"]
    elif state.has_comparison:
        hints = ["^g reopens the lanes"]
    else:
        offered = {"/scenarios": store.scenario_files, "/cases": store.cases}
        hints = [command for command, available in offered.items() if available]
    if store.customers:
        hints.append("/customer")
    return " · ".join([*hints, "/arch", "/model", "/panel"])
