"""Work out which agent wrote each message of an imported conversation, and what team they make."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from ....frozen import Frozen
from ...events import Switched, storable
from ...values import TeamMember
from .conversation import AgentMessage, KestrelEvent, LoggedMessage, ToolResult

DEFAULT_AGENT = "assistant"
# Swarm, OpenAI's Agents SDK, LangGraph and Kestrel all name a handoff's tool after its target. A transfer to a human
# leaves the team, and so is not a handoff.
HANDOFF_TOOL = re.compile(r"transfer_(?:back_)?to_(?!human)(.+)")
# Swarm and the Agents SDK answer a handoff with its target's name. Older versions write that as Python would.
HANDOFF_RESULT = re.compile(r"""\{["']assistant["']: ?["']([^"]+)["']\}""")


class Team(Frozen):
    """The agents of a conversation. `authors` has the name of the one that wrote each of their messages.

    If the team `is_recorded`, the file has Kestrel's own events for its members and their handoffs.
    """

    authors: dict[AgentMessage, str]
    is_recorded: bool

    @classmethod
    def of(cls, messages: Sequence[LoggedMessage]) -> "Team":
        """Return the team. A message with no name is from the agent that last had the conversation, or was given it."""
        authors = {}
        active_agent = DEFAULT_AGENT
        for message in messages:
            if isinstance(message, ToolResult):
                active_agent = announced_agent(message) or active_agent
            if isinstance(message, AgentMessage):
                authors[message] = message.agent or active_agent
                if message.facing:
                    active_agent = handoff_target(message) or authors[message]
        events = (message.event for message in messages if isinstance(message, KestrelEvent))
        return cls(authors, is_recorded=any(isinstance(event, Switched) for event in events))

    @property
    def members(self) -> tuple[TeamMember, ...]:
        """The agent that first faces the customer, and then the others, each under any agent that first asked it."""
        first_facing = [author for message, author in self.authors.items() if message.facing][:1]
        members = {author: TeamMember(author) for author in first_facing}
        for message, author in self.authors.items():
            lead = self.authors.get(message.asked_by) if message.asked_by else None
            members.setdefault(author, TeamMember(author, lead if lead in members else None))
        return tuple(members.values()) or (TeamMember(DEFAULT_AGENT),)

    @property
    def handoffs(self) -> dict[AgentMessage, str]:
        """For each message after which another agent faces the customer, that agent's name."""
        if self.is_recorded:
            return {}
        facing = [message for message in self.authors if message.facing and not message.asked_by]
        return {
            message: self.authors[following]
            for message, following in pairwise(facing)
            if self.authors[following] != self.authors[message]
        }


def handoff_target(message: AgentMessage) -> str | None:
    """Return the agent that a message's tool calls hand the conversation to, if any.

    A call with arguments does not count, since `transfer_to_savings(amount=5)` moves money.
    """
    matches = (HANDOFF_TOOL.fullmatch(call.name) for call in message.tool_calls if call.arguments in ("", "{}"))
    return next((match[1] for match in matches if match), None)


def announced_agent(result: ToolResult) -> str | None:
    """Return the agent that a tool's result names as having taken over, if any."""
    match = HANDOFF_RESULT.fullmatch(result.text)
    if match:
        with suppress(ValueError):
            return storable(json.loads(f'"{match[1]}"'))
    return None
