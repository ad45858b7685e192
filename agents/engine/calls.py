"""One model call: derive its request, record it, stream the reply and settle the tokens."""

from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter

from ...policies.store import Store
from ...transcripts.events import Briefed, CallBegan, CallEnded, Event, Repaired
from ...transcripts.requests import Request, estimate_tool_call_tokens, with_tool_call_ids
from ...transcripts.turns import Call
from ...transcripts.values import Usage
from ..models.protocol import Done, Model, ModelError
from ..tools import Tool
from .history import History
from .job import Job
from .limits import Clock, Limits
from .oversight import Oversight
from .recorder import Recorder
from .retries import with_retries
from .structured import Constraint
from .system_prompt import shared_text, system_prompt


@dataclass(frozen=True)
class Caller:
    """Makes a turn's model calls. `models` has one for each agent, and `store_tools` has each team's tools."""

    recorder: Recorder
    store: Store
    instructions: str
    job: Job
    models: Mapping[str, Model]
    limits: Limits
    clock: Clock
    max_tokens: int | None
    store_tools: Mapping[str, tuple[Tool, ...]]
    oversight: Oversight
    redact: Callable[[str], str]

    async def call(self, history: History, facing: bool, task: str, constraint: Constraint | None = None) -> Call:
        """Call an agent's model, with retries. With a `constraint`, the call asks for a value and not for words."""
        model = self.models[history.agent.name]

        async def attempt() -> Call:
            await model.prepare()
            async with (
                model.concurrency_limit
            ):  # A call begins, in the log and on the clock, when its turn in the queue comes.
                if not self.oversight.takes_part:
                    self.limits.check(self.recorder.turn)
                request = self.request(model, history, facing)
                if constraint:
                    request = constraint.apply(request, model)
                call = self.begin(model, request, history, facing, task, structured=constraint is not None)
                return await self.stream(model, request, call)

        if self.oversight.step:
            await self.oversight.step(history.agent.name)
        with self.clock.paused():
            return await with_retries(attempt, model.retries, self.recorder.commit)

    async def stream(self, model: Model, request: Request, call: Call) -> Call:
        try:
            async with aclosing(self.job.stream(model, request)) as stream:
                async for item in stream:
                    if isinstance(item, Done):
                        self.end(call.id, item)
                    else:
                        self.recorder.stream(call, item)
        except ModelError as error:
            call = self.recorder.turn.calls[call.id]
            spent = call.priced(error.usage) if error.usage else call.usage if call.text or call.thinking else Usage()
            self.record(call, CallEnded("error", spent))
            raise
        return self.recorder.turn.calls[call.id]

    def request(self, model: Model, history: History, facing: bool) -> Request:
        session = self.recorder.session
        dialect = self.job.dialect(model)
        agent = history.agent
        shared = shared_text(self.job, self.store, self.instructions, self.store_tools)
        system = system_prompt(shared, agent, facing, self.job, self.store, session.state.account, dialect.tools)
        messages = history.messages(session.turns_in_context, session.history.message_cache)
        tools = tuple(tool.spec for tool in agent.tools)
        return Request(system, tools, messages, self.max_tokens or model.max_tokens, dialect)

    def begin(
        self, model: Model, request: Request, history: History, facing: bool, task: str, structured: bool
    ) -> Call:
        agent = history.agent.name
        archive = self.recorder.session.history.archive
        brief = archive.brief_for(request) or self.recorder.commit(
            Briefed(request.system, request.tools, request.dialect, agent=agent)
        )
        policies, sections = knowledge(self.store, request)
        tokens = request.size
        began = CallBegan(
            model=model.name,
            origin=model.origin,
            facing=facing,
            request=archive.recipe_for(request, brief),
            input_estimate=tokens,
            policies=policies,
            sections=sections,
            price=model.price(tokens),
            context=model.context,
            draft=facing and self.oversight.review is not None,
            task=task,
            unsaid=history.agent.unsaid,
            structured=structured,
            agent=agent,
            parent=history.parent_calls[-1] if history.parent_calls else None,
        )
        seq = self.recorder.commit(began)
        return self.recorder.turn.calls[seq]

    def end(self, seq: int, done: Done) -> None:
        call = self.recorder.turn.calls[seq]
        uses = with_tool_call_ids(done.tool_calls, seq)
        guess = call.usage + Usage(output_tokens=estimate_tool_call_tokens(uses))
        usage = done.usage or guess
        usage = call.priced(replace(usage, output_tokens=guess.output_tokens) if usage.estimated else usage)
        ended = CallEnded("cut_off" if done.cut_off else "complete", usage, uses, done.echo)
        self.record(call, ended, *map(Repaired, done.repairs))

    def record(self, call: Call, *events: Event) -> None:
        """Commit events that follow from a call."""
        self.recorder.commit(*(replace(event, agent=call.agent, parent=call.id) for event in events))


def knowledge(store: Store, request: Request) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The policies that are whole in a request, and the sections quoted from the others."""
    texts = (*(part.text for part in request.system), *map(attrgetter("content"), request.messages))
    found = set().union(*filter(None, map(sections_in(store), texts)))
    whole = tuple(policy.name for policy in store.policies if all(part.id in found for part in policy.sections))
    # A bare heading, which two policies may well share, is not a quotation.
    rest = (one for one in store.sections.values() if one.policy not in whole and "\n" in one.text)
    return whole, tuple(one.id for one in rest if one.id in found)


@lru_cache(maxsize=16)
def sections_in(store: Store) -> Callable[[str], frozenset[str]]:
    """A finder that remembers, since every request repeats most of the one before."""

    @lru_cache(maxsize=16384)
    def find(text: str) -> frozenset[str]:
        return frozenset(id for id, section in store.sections.items() if section.text in text)

    return find
