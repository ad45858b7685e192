"""The moves that an architecture makes."""

from collections.abc import Sequence
from dataclasses import field

from ...transcripts.events import Acted, SentBack
from .. import prompts
from ..agent import Agent, Words
from ..forms import Facts, Form
from . import calculating, form_filling
from .context import TurnContext
from .decisions import Choice, ask_to_choose
from .loop import require_text, run_agent


class Turn(TurnContext):
    """What an architecture's `respond` function and its tools are given."""

    # Each agent that has been asked to answer, with its notes, so that a rejected reply can be asked for again.
    answer_requests: list[tuple[Agent, Sequence[Words]]] = field(default_factory=list)

    async def answer(self, agent: Agent, notes: Sequence[Words] = ()) -> Words:
        """Have an agent write to the customer."""
        self.answer_requests.append((agent, notes))
        return require_text(await run_agent(self, agent, notes, to_customer=True))

    async def consult(self, agent: Agent, notes: Sequence[Words] = (), may_pass: bool = False) -> Words:
        """Have an agent write to a colleague. An empty message fails the turn, unless the agent `may_pass`."""
        words = await run_agent(self, agent, notes, to_customer=False)
        return words if may_pass else require_text(words)

    async def choose(self, agent: Agent, among: Sequence[str], default: Sequence[str]) -> tuple[str, ...]:
        """Have an agent choose any number of names. After two invalid responses, return `default`."""
        choice = await ask_to_choose(self, agent, tuple(among), (), Choice(tuple(default)), multiple=True)
        return choice.names

    async def pick(self, agent: Agent, among: Sequence[str], default: str, notes: Sequence[Words] = ()) -> Choice:
        """Have an agent choose one name, with a reason if it likes. After two invalid responses, return `default`."""
        return await ask_to_choose(self, agent, tuple(among), notes, Choice((default,)), multiple=False)

    @property
    def forms(self) -> dict[str, Form]:
        """The form for each of the store's calculations that this customer can use, by name."""
        return calculating.available_forms(self)

    async def fill_in(self, agent: Agent, form: Form) -> Facts:
        """Have an agent fill in a form from the customer's words, and return the facts that hold."""
        return await form_filling.fill_in(self, agent, form)

    async def calculate(self, step: str, form: Form, facts: Facts) -> list[Words]:
        """Run a form's calculation as a step in code, and return the notes for the agent that words the reply."""
        return await calculating.calculate(self, step, form, facts)

    def send_back(self, draft: Words, by: str, reason: str) -> Words:
        """Mark a draft as rejected, and return a note for whoever writes the next one."""
        if draft.call is not None:
            self.caller.record(self.record.calls[draft.call], SentBack(reason))
        return Words(by, prompts.SENT_BACK.format(draft=draft.text, note=reason))

    def report(self, step: str, verb: str, names: Sequence[str] = (), detail: str = "") -> None:
        """Record what a step in code did."""
        self.caller.recorder.commit(Acted(verb, tuple(names), detail, agent=step))

    async def check_reply(self, reply: Words) -> str | None:
        """Return what the job's checks in code find wrong with a reply, or None if it passes."""
        return await self.caller.job.check_reply(reply.text, "\n".join(self.messages), self.store)

    async def submit_for_review(self, reply: Words) -> Words:
        """If a person is reviewing replies, have this one rewritten until they accept it. Return the accepted one."""
        review = self.caller.oversight.review
        if review is None:
            return reply
        if self.answer_requests:
            author, notes = self.answer_requests[-1]
        else:
            author = self.team.get(reply.agent, self.active)
            notes = ()
        while (objection := await review(reply)) is not None:
            note = self.send_back(reply, "a supervisor", objection)
            # After a handoff, the reply is from the agent that now has the conversation.
            writer = author if reply.agent == author.name else self.active
            reply = await self.answer(writer, [*notes, note])
        return reply
