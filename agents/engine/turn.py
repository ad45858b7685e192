"""The few moves that an architecture makes."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ...policies.store import Store
from ...transcripts.events import Acted, SentBack
from ...transcripts.state import Desk, State, unique
from ...transcripts.turns import Call, TurnRecord
from .. import prompts
from ..agent import Agent, Words
from . import loop
from .calls import Caller
from .decisions import Choice, decide

T = TypeVar("T")


@dataclass(frozen=True)
class Turn:
    """A tool is given a turn that is `within` the call that used it. `answers` are those asked for so far."""

    caller: Caller
    team: Mapping[str, Agent]
    options: Mapping[str, str]
    within: tuple[int, ...] = ()
    task: str = ""
    answers: list[tuple[Agent, Sequence[Words]]] = field(default_factory=list)

    @property
    def store(self) -> Store:
        return self.caller.store

    @property
    def state(self) -> State:
        return self.caller.recorder.session.state

    @property
    def desk(self) -> Desk:
        return self.state.desk

    @property
    def record(self) -> TurnRecord:
        return self.state.latest

    @property
    def messages(self) -> list[str]:
        """The customer's, ending with the one being answered."""
        return [turn.message for turn in self.caller.recorder.session.turns_in_context]

    @property
    def active(self) -> Agent:
        """The agent that has the conversation, with any policies that were passed along to it."""
        agent = self.team[self.desk.active_agent]
        carried = (name for name in self.desk.carried if name in self.store.teams)
        return replace(agent, policies=unique(carried, agent.policies))

    def at(self, task: str) -> "Turn":
        """The same turn, with its calls labelled as part of a task."""
        return replace(self, task=task)

    def inside(self, call: Call) -> "Turn":
        return replace(self, within=(*self.within, call.id))

    async def answer(self, agent: Agent, notes: Sequence[Words] = ()) -> Words:
        """Have an agent speak to the customer."""
        self.answers.append((agent, notes))
        return loop.spoken(await loop.run(self, agent, notes, facing=True))

    async def consult(self, agent: Agent, notes: Sequence[Words] = (), may_pass: bool = False) -> Words:
        """Have an agent speak to a colleague. Saying nothing fails the turn, unless it `may_pass`."""
        words = await loop.run(self, agent, notes, facing=False)
        return words if may_pass else loop.spoken(words)

    async def together(self, jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        """Run jobs at once. A failure waits for the others, whose results and true cost are worth keeping."""
        tasks = [asyncio.create_task(job) for job in jobs]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def choose(self, agent: Agent, among: Sequence[str], default: Sequence[str]) -> tuple[str, ...]:
        """Have an agent choose any number of names."""
        return (await decide(self, agent, tuple(among), (), Choice(tuple(default)), several=True)).names

    async def pick(self, agent: Agent, among: Sequence[str], default: str, notes: Sequence[Words] = ()) -> Choice:
        """Have an agent choose one name, with a reason if it likes."""
        return await decide(self, agent, tuple(among), notes, Choice((default,)), several=False)

    def send_back(self, draft: Words, by: str, reason: str) -> Words:
        """Mark a draft as refused. Returns the note for whoever writes the next one."""
        if draft.call is not None:
            self.caller.record(self.record.calls[draft.call], SentBack(reason))
        return Words(by, prompts.SENT_BACK.format(draft=draft.text, note=reason))

    def report(self, step: str, verb: str, names: Sequence[str] = (), detail: str = "") -> None:
        """Record what a step in code did."""
        self.caller.recorder.commit(Acted(verb, tuple(names), detail, agent=step))

    async def fault(self, reply: Words) -> str | None:
        """What the job's check in code finds wrong with a reply."""
        return await self.caller.job.fault(reply.text, "\n".join(self.messages), self.store)

    async def reviewed(self, reply: Words) -> Words:
        """Let a person who is reviewing replies send this one back, as often as they like."""
        agent, notes = self.answers[-1] if self.answers else (self.team.get(reply.agent, self.active), ())
        while (review := self.caller.oversight.review) and (note := await review(reply)) is not None:
            again = self.send_back(reply, "a supervisor", note)
            reply = await self.answer(agent if reply.agent == agent.name else self.active, [*notes, again])
        return reply
