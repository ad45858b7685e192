"""Build an agent's system prompt for display, before any call has recorded it."""

from ...agents.engine.conversation import Conversation
from ...agents.engine.store_tools import tools_by_team
from ...agents.engine.system_prompt import shared_text, system_prompt
from ...transcripts.requests import Part


def preview_prompt(conversation: Conversation, name: str) -> tuple[Part, ...]:
    """Return the parts of an agent's system prompt that are known before its call, or none if it is not in the team.

    The last part is left out, because it depends on whom the architecture has the agent write to.
    """
    store = conversation.store
    agent = conversation.architecture.team(store).get(name)
    if agent is None:
        return ()
    job = conversation.settings.job
    state = conversation.state
    store_tools = tools_by_team(store, state) if conversation.model.takes_tools else {}
    shared = shared_text(job, store, store_tools)
    parts = system_prompt(shared, agent, to_customer=True, job=job, store=store, account=state.account, mode="native")
    return parts[:-1]
