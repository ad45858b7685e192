"""The one agent loop, and the few moves that an architecture makes with it."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from ..policies.store import Store
from ..transcripts.events import Decided, Event, HandedOff, SentBack, SkillLoaded, ToolReturned
from ..transcripts.requests import ToolCall
from ..transcripts.state import Desk, State, merge
from ..transcripts.turns import Call
from ..transcripts.values import Problem
from . import prompts
from .agent import Agent, Words
from .calls import Caller
from .history import History
from .limits import TurnStoppedError, check_ping_pong
from .tools import Choice, Effect, Handoff, Outcome, Refusal, Skill, one_of, tool

T = TypeVar("T")


@dataclass(frozen=True)
class Turn:
    """A tool is given a turn whose `parent` is the call that used it."""

    caller: Caller
    team: Mapping[str, Agent]
    parent: int | None = None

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
    def active(self) -> Agent:
        """The agent that has the conversation, with any policies that were passed along to it."""
        agent = self.team[self.desk.active_agent]
        carried = (name for name in self.desk.carried if name in self.store.teams)
        return replace(agent, policies=merge(carried, agent.policies))

    async def answer(self, agent: Agent, notes: Sequence[Words] = ()) -> Words:
        """Have an agent speak to the customer."""
        words, review = await self.run(agent, notes, facing=True), self.caller.oversight.review
        while review and (note := await review(words)) is not None:
            *_, draft = self.caller.recorder.turn.calls.values()
            self.record(draft, SentBack(note))
            again = Words("a supervisor", prompts.SENT_BACK.format(draft=words.text, note=note))
            words = await self.run(agent if words.agent == agent.name else self.active, [*notes, again], facing=True)
        return words

    async def consult(self, agent: Agent, notes: Sequence[Words] = ()) -> Words:
        """Have an agent speak to a colleague."""
        return await self.run(agent, notes, facing=False)

    async def choose(self, agent: Agent, among: Sequence[str], default: Sequence[str]) -> tuple[str, ...]:
        """Have an agent pick any number of names. It gets a second try, and then the default stands."""

        async def choose(turn: Turn, names: list[Annotated[str, one_of(among)]]) -> Choice:
            """Record your choice. The list may be empty."""
            return Choice(merge(names))

        agent = replace(agent, tools=(tool(choose),))
        reminder = Words("the system", f"Do not reply in words. Call `choose` with names from: {', '.join(among)}.")
        for notes in ([], [reminder]):
            call = await self.caller.call(History(agent, self.caller.model.origin, notes), self.parent, facing=False)
            if choices := [made for made in await self.use_tools(agent, call) if isinstance(made, Choice)]:
                names = merge(*(choice.names for choice in choices))
                self.record(call, Decided(names))
                return names
        self.record(call, Decided(tuple(default), by_default=True))
        return tuple(default)

    async def together(self, jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        """Run jobs at once. A failure waits for the others, whose results and true cost are worth keeping."""
        tasks = [asyncio.create_task(job) for job in jobs]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def run(self, agent: Agent, notes: Sequence[Words], facing: bool) -> Words:
        """Call the model and run its tools, following handoffs, until someone replies in words."""
        thread: list[int] = []
        while True:
            agent = self.equipped(agent)
            call = await self.caller.call(History(agent, self.caller.model.origin, notes, thread), self.parent, facing)
            if not call.tool_calls:
                return last_words(call)
            thread.append(call.id)
            outcomes = await self.use_tools(agent, call)
            if self.hand_over(call, outcomes):
                agent = self.active

    def equipped(self, agent: Agent) -> Agent:
        loaded = self.desk.skills if agent.name == self.desk.team[0].name else ()
        tools = (one for team in (*agent.policies, *agent.serves, *loaded) for one in self.caller.tools.get(team, ()))
        return replace(agent, tools=tuple({one.spec.name: one for one in (*agent.tools, *tools)}.values()))

    async def use_tools(self, agent: Agent, call: Call) -> list[Outcome]:
        return await self.together(self.use_tool(agent, call, use) for use in call.tool_calls)

    async def use_tool(self, agent: Agent, call: Call, use: ToolCall) -> Outcome:
        tools = {tool.spec.name: tool for tool in agent.tools}
        outcome: Outcome = Refusal(f"There is no tool '{use.name}'. Your tools: {', '.join(tools) or 'none'}.")
        if use.name in tools:
            outcome = await tools[use.name].run(replace(self, parent=call.id), use.arguments)
        match outcome:
            case str():
                self.record(call, ToolReturned(use.id, outcome))
            case Effect(text, events):
                self.record(call, ToolReturned(use.id, text), *events)
            case Refusal(reason):
                self.record(call, ToolReturned(use.id, reason, ok=False))
            case Choice():
                self.record(call, ToolReturned(use.id, "recorded"))
            case Skill(name):
                text = prompts.document(self.store.policy(name))
                self.record(call, ToolReturned(use.id, text), SkillLoaded(name, use.id))
        return outcome

    def hand_over(self, call: Call, outcomes: list[Outcome]) -> bool:
        """Once the other tools have run, take the first transfer and decline the rest."""
        asked = [(use, made) for use, made in zip(call.tool_calls, outcomes, strict=True) if isinstance(made, Handoff)]
        if not asked:
            return False
        (taken, handoff), *others = asked
        check_ping_pong(self.caller.recorder.turn.handoffs, call.agent, handoff.to)
        declined = (ToolReturned(use.id, f"declined: already transferred to {handoff.to}", False) for use, _ in others)
        accepted = ToolReturned(taken.id, f"transferred to {handoff.to}")
        self.record(call, accepted, *declined, HandedOff(handoff.to, handoff.carried))
        return True

    def record(self, call: Call, *events: Event) -> None:
        self.caller.recorder.commit(*(replace(event, agent=call.agent, parent=call.id) for event in events))


def last_words(call: Call) -> Words:
    if call.finish == "cut_off":
        text = f"The reply from {call.agent} was cut off: raise --max-tokens, or give the model more context."
        raise TurnStoppedError("cut_off", Problem("cut_off", text))
    if not call.text.strip():
        text = f"The model gave {call.agent} nothing to say: retry, or choose another model."
        raise TurnStoppedError("error", Problem("empty", text))
    return Words(call.agent, call.text.strip())
