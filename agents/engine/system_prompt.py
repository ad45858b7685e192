"""Build an agent's system prompt, with the text that most requests share first, so that a server can cache it.

Nothing in it changes in the course of a session. State that does change goes in the messages.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...policies.store import Store
from ...transcripts.requests import Part, ToolMode
from ...transcripts.values import Account
from .. import prompts
from ..agent import Agent
from ..tools import Tool
from .accounts import describe_account
from .job import Job


class SharedText(NamedTuple):
    """The opening of the system prompts: what every agent is told, and then the lists of policies and of tools."""

    goal: str
    directory: str


def shared_text(job: Job, store: Store, store_tools: Mapping[str, tuple[Tool, ...]]) -> SharedText:
    """Return the opening that every agent's system prompt has in common."""
    directory = paragraphs(prompts.directory(store), describe_store_tools(store_tools))
    return SharedText(paragraphs(job.goal(store), store.instructions), directory)


def system_prompt(
    shared: SharedText,
    agent: Agent,
    to_customer: bool,
    job: Job,
    store: Store,
    account: Account | None,
    mode: ToolMode,
) -> tuple[Part, ...]:
    """Return an agent's system prompt.

    Its order is what all agents share, what this agent always has, the customer's account, and how to reply.
    """
    directory = shared.directory if agent.sees_directory else ""
    parts = [Part("instructions", paragraphs(shared.goal, directory, agent.instructions))]
    parts += (Part("policy", prompts.document(store.policy(name))) for name in agent.policies)
    if mode == "schema" and agent.tools:
        parts.append(Part("coordination", prompts.tool_list(tool.spec for tool in agent.tools)))
    audience = describe_audience(agent, to_customer, job)
    parts.append(Part("instructions", paragraphs(describe_account(account), audience, job.reply_format)))
    return tuple(parts)


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty, with blank lines between them."""
    return "\n\n".join(filter(None, texts))


def describe_store_tools(store_tools: Mapping[str, tuple[Tool, ...]]) -> str:
    """List the tools of each team, so that an agent knows which colleague can do what."""
    if not store_tools:
        return ""
    lines = [f"Tools of {team}: {', '.join(tool.name for tool in tools)}." for team, tools in store_tools.items()]
    return "\n".join([prompts.TEAM_TOOLS, *lines])


def describe_audience(agent: Agent, to_customer: bool, job: Job) -> str:
    """Tell an agent who will read its reply."""
    if agent.two_audiences:
        return prompts.TO_EITHER
    return job.manner if to_customer else prompts.TO_COLLEAGUE
