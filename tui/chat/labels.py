"""The words on and around the live chat's message box, which say what the user can do next."""

from ...policies.store import Store
from ...transcripts.display.text import agent_name
from ...transcripts.state import State

MAX_TOPICS = 4


def composer_labels(store: Store, paused_agent: str | None, awaits_human_reply: bool) -> tuple[str, str]:
    """Return the box's title and its placeholder."""
    if paused_agent is not None:
        return f"Paused before a call by {agent_name(paused_agent)}", "Enter makes the call, esc cancels"
    if awaits_human_reply:
        return "You are the human agent", "Write the next reply to the customer"
    topics = [team.replace("_", " ") for team in store.teams[:MAX_TOPICS]]
    return "", f"Ask about {', '.join(topics)}…"


def key_hints(state: State, store: Store) -> str:
    """Return the hints for the box's bottom border, with the keys that matter most at this point first."""
    if state.pending_refunds:
        hints = ["^p then Approvals, for the refund"]
    elif state.turn and state.turn.facts_read and state.turn.facts_read.function:
        hints = ["^s correct the facts", "f4 inspect"]
    elif state.turns:
        hints = ["^s check answer", "f4 inspect"]
    elif state.compared.total:
        hints = ["^g reopens the lanes"]
    elif store.scenario_files:
        hints = ["f9 scenarios", "^l cases"]
    else:
        hints = ["^l cases"]
    if store.customers:
        hints.append("f8 customer")
    return " · ".join([*hints, "f5 model", "f2 panel"])
