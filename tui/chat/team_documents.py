"""The commands that open what a team is given to read: an agent's system prompt, and a skill's policy."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ...agents.engine.conversation import Conversation
from ...frozen import Frozen
from ...transcripts.display.text import agent_name
from ...transcripts.requests import Part
from ...transcripts.turns import TurnRecord
from ..commands import Argument, Command
from ..dialogs.documents import Document, DocumentViewer
from ..errors import report_errors
from ..widgets.session_view import SessionView
from .prompt_preview import preview_prompt

PREVIEW_NOTE = "This agent has made no call yet. A call adds closing lines on the customer and on who reads the reply."
NOT_RECORDED_NOTE = "This agent has made no call, so the session has no record of its prompt."


class TeamDocuments(Frozen):
    """Finds the documents of the session in `view`. A live `conversation` supplies those that are not recorded yet."""

    view: SessionView
    conversation: Conversation | None

    def commands(self) -> Iterator[Command]:
        state = self.view.state
        agents = {member.name: ", ".join(member.policies) for member in state.desk.team if not member.coded}
        yield self.command("Prompt", "Read an agent's system prompt", agents, state.desk.active_agent, self.prompt)
        skills = {name: f"~{tokens:,} tokens" for name, tokens in state.policies.items()}
        yield self.command("Skill", "Read a skill's policy", skills, "", self.policy)

    def command(
        self, title: str, description: str, choices: dict[str, str], default: str, load: Callable[[str], Document]
    ) -> Command:
        """Return a command that opens one of `choices`. With no argument it opens `default`, or else the first."""
        names = list(choices)

        def show(name: str) -> None:
            first = name if name in names else names[0]
            with report_errors(self.view):
                self.view.app.push_screen(DocumentViewer(names, first, load))

        argument = Argument("NAME", show, choices)
        return Command(title, description, partial(show, default), argument=argument, enabled=bool(names))

    def prompt(self, agent: str) -> Document:
        """Return an agent's system prompt, as one of its calls recorded it or else as a preview."""
        title = f"System prompt: {agent_name(agent)}"
        recorded = self.find_call(agent)
        if recorded:
            turn, call_id = recorded
            request = self.view.session.history.archive.request(call_id)
            return Document(title, f"As it was sent in turn {turn.number}.", join_parts(request.system))
        preview = preview_prompt(self.conversation, agent) if self.conversation else ()
        return Document(title, PREVIEW_NOTE if preview else NOT_RECORDED_NOTE, join_parts(preview))

    def find_call(self, agent: str) -> tuple[TurnRecord, int] | None:
        """Return the turn and the id of an agent's latest call in the team on show or, in a replay, of its next one."""
        state = self.view.state
        turns = [turn for turn in self.view.session.history.turns.values() if turn.era == state.desk.era]
        calls = [(turn, call.id) for turn in turns for call in turn.calls.values() if call.agent == agent]
        calls_so_far = [(turn, call_id) for turn, call_id in calls if call_id <= state.seq]
        if calls_so_far:
            return calls_so_far[-1]
        return calls[0] if calls else None

    def policy(self, name: str) -> Document:
        """Return a skill's policy, from the live chat's store or else from the session's record of it."""
        title = f"Skill: {agent_name(name)}"
        store = self.conversation.store if self.conversation else self.view.session.history.store
        policy = next((policy for policy in store.policies if policy.name == name), None) if store else None
        if policy is None:
            return Document(title, "The session has no record of this policy's text.")
        self.view.post_message(SessionView.SkillRead(name))
        return Document(title, policy.description, policy.text, is_markdown=True)


def join_parts(parts: Iterable[Part]) -> str:
    return "\n\n".join(part.text for part in parts)
