"""Refuse a turn, before it makes any call, if its architecture cannot work on a store of this size."""

from collections.abc import Iterator, Mapping

from ...transcripts.values import Cause, Problem
from ..agent import Agent
from ..models.protocol import Model
from ..request_limits import MAX_TOOLS
from .architecture import Architecture
from .context import TurnContext
from .limits import MAX_NEEDED_CALLS, TurnStoppedError
from .tool_use import with_tools

# The cause with which such a turn ends.
DOES_NOT_FIT: Cause = "unsupported"
# A context that is smaller than this is more likely a server's default than the model's limit.
USUAL_CONTEXT = 16384


def require_fit(turn: TurnContext, architecture: Architecture, model: Model) -> None:
    """Stop the turn if an architecture does not fit, and say which do. `model` is the session's."""
    reason = next(reasons_not_to_fit(turn, architecture, turn.caller.models), None)
    if reason is None:
        return
    fitting = []
    for other in architecture.alternatives:
        models = dict.fromkeys(other.team(turn.store), model)
        if not any(reasons_not_to_fit(turn, other, models)):
            fitting.append(other.name)
    if fitting:
        advice = f"Switch to {' or '.join(fitting)}, which {'fit' if len(fitting) > 1 else 'fits'}."
    else:
        advice = "Give the model more context, or the store a shorter prompt and fewer tools."
    if model.context and model.context < USUAL_CONTEXT:
        advice += f" If the server is Ollama, OLLAMA_CONTEXT_LENGTH={USUAL_CONTEXT} gives it more context."
    text = f"The {architecture} architecture does not fit {turn.store.name}: {reason}. No call was made. {advice}"
    raise TurnStoppedError("error", Problem(DOES_NOT_FIT, text))


def reasons_not_to_fit(turn: TurnContext, architecture: Architecture, models: Mapping[str, Model]) -> Iterator[str]:
    """Yield each reason that an architecture cannot work here, with its figures."""
    store = turn.store
    calls = architecture.calls_needed(store)
    if calls > MAX_NEEDED_CALLS:
        yield (
            f"with {len(store.teams):,} policies, one message can need {calls:,} model calls, and the limit is "
            f"{MAX_NEEDED_CALLS}"
        )

    team = architecture.team(store).values()
    agents = [with_tools(turn, agent, to_customer=True) for agent in team if agent.instructions]
    for agent in agents:
        if len(agent.tools) > MAX_TOOLS:
            yield f"a request would offer {len(agent.tools):,} tools, and the limit is {MAX_TOOLS}"

    for agent in agents_to_measure(turn, agents, asks_every_team=calls > len(store.teams)):
        model = models[agent.name]
        tokens = opening_tokens(turn, agent, model) if model.context else 0
        if model.context and tokens > model.context:
            yield (
                f"a request needs about {tokens:,} tokens before any message, and the model's context is "
                f"{model.context:,}"
            )


def agents_to_measure(turn: TurnContext, agents: list[Agent], asks_every_team: bool) -> list[Agent]:
    """Return the agent that is called first, and others that no turn can do without.

    If every team is asked, those are the specialist with the most text and the agents that hold no policy. Otherwise
    it is the specialist with the least, since one long policy does not keep the others from being used.
    """
    sizes = turn.state.policies
    specialists = [agent for agent in agents[1:] if agent.policies]
    specialists.sort(key=lambda agent: sum(sizes[name] for name in agent.policies))
    if asks_every_team:
        without_policies = [agent for agent in agents[1:] if not agent.policies]
        return agents[:1] + specialists[-1:] + without_policies
    return agents[:1] + specialists[:1]


def opening_tokens(turn: TurnContext, agent: Agent, model: Model) -> int:
    """Estimate the tokens of an agent's system prompt and tools and, if it loads policies, of the shortest one."""
    shortest_policy = min((turn.state.policies.get(name, 0) for name in agent.loads), default=0)
    return turn.caller.opening_request(model, agent, to_customer=True).size + shortest_policy
