"""Make one model call: build its request, record it, stream the reply and record the tokens that it used."""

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
    """Makes a turn's model calls. `models` has each agent's model, and `store_tools` has each team's tools."""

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

    async def call(self, history: History, to_customer: bool, task: str, constraint: Constraint | None = None) -> Call:
        """Call an agent's model, with retries. With a `constraint`, the call asks for structured output."""
        model = self.models[history.agent.name]

        async def attempt() -> Call:
            await model.prepare()
            # A call is recorded only when it leaves the model's queue, so that waiting is no part of its duration.
            async with model.concurrency_limit:
                if not self.oversight.takes_part:
                    self.limits.check(self.recorder.turn)
                request = self.build_request(model, history, to_customer)
                if constraint:
                    request = constraint.apply(request, model)
                call = self.record_start(model, request, history, to_customer, task, structured=constraint is not None)
                return await self.stream_reply(model, request, call)

        if self.oversight.step:
            await self.oversight.step(history.agent.name)
        with self.clock.paused():
            return await with_retries(attempt, model.retries, self.recorder.commit)

    def build_request(self, model: Model, history: History, to_customer: bool) -> Request:
        """Return the request for an agent's next call: its system prompt, its tools and its messages."""
        session = self.recorder.session
        dialect = self.job.dialect(model)
        agent = history.agent
        shared = shared_text(self.job, self.store, self.instructions, self.store_tools)
        system = system_prompt(shared, agent, to_customer, self.job, self.store, session.state.account, dialect.tools)
        messages = history.messages(session.turns_in_context, session.history.message_cache)
        tools = tuple(tool.spec for tool in agent.tools)
        return Request(system, tools, messages, self.max_tokens or model.max_tokens, dialect)

    def record_start(
        self, model: Model, request: Request, history: History, to_customer: bool, task: str, structured: bool
    ) -> Call:
        """Record that a call has begun, and return it. Its system prompt and tools are saved only if they are new."""
        agent = history.agent
        archive = self.recorder.session.history.archive
        brief_seq = archive.brief_for(request)
        if not brief_seq:
            brief_seq = self.recorder.commit(Briefed(request.system, request.tools, request.dialect, agent=agent.name))
        whole_policies, quoted_sections = policy_text_in(request, self.store)
        input_tokens = request.size
        began = CallBegan(
            model=model.name,
            origin=model.origin,
            facing=to_customer,
            request=archive.recipe_for(request, brief_seq),
            input_estimate=input_tokens,
            policies=whole_policies,
            sections=quoted_sections,
            price=model.price(input_tokens),
            context=model.context,
            draft=to_customer and self.oversight.review is not None,
            task=task,
            unsaid=agent.unsaid,
            structured=structured,
            agent=agent.name,
            parent=history.parent_calls[-1] if history.parent_calls else None,
        )
        call_id = self.recorder.commit(began)
        return self.recorder.turn.calls[call_id]

    async def stream_reply(self, model: Model, request: Request, call: Call) -> Call:
        """Send a request, record the reply as it arrives, and return the finished call."""
        try:
            async with aclosing(self.job.stream(model, request)) as stream:
                async for chunk in stream:
                    if isinstance(chunk, Done):
                        self.record_end(call.id, chunk)
                    else:
                        self.recorder.stream(call, chunk)
        except ModelError as error:
            self.record_failure(call.id, error)
            raise
        return self.recorder.turn.calls[call.id]

    def record_end(self, call_id: int, done: Done) -> None:
        """Record a call's tool calls and its usage, which is estimated if the server did not count it."""
        call = self.recorder.turn.calls[call_id]
        tool_calls = with_tool_call_ids(done.tool_calls, call_id)
        estimate = call.usage + Usage(output_tokens=estimate_tool_call_tokens(tool_calls))
        usage = done.usage or estimate
        if usage.estimated:
            usage = replace(usage, output_tokens=estimate.output_tokens)
        ended = CallEnded("cut_off" if done.cut_off else "complete", call.priced(usage), tool_calls, done.echo)
        self.record(call, ended, *map(Repaired, done.repairs))

    def record_failure(self, call_id: int, error: ModelError) -> None:
        """Record that a call failed. It costs nothing unless the server counted tokens or had begun to reply."""
        call = self.recorder.turn.calls[call_id]
        if error.usage:
            usage = call.priced(error.usage)
        elif call.text or call.thinking:
            usage = call.usage
        else:
            usage = Usage()
        self.record(call, CallEnded("error", usage))

    def record(self, call: Call, *events: Event) -> None:
        """Commit events that follow from a call."""
        self.recorder.commit(*(replace(event, agent=call.agent, parent=call.id) for event in events))


def policy_text_in(request: Request, store: Store) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the policies that are whole in a request, and the ids of the sections quoted from others."""
    texts = (*(part.text for part in request.system), *map(attrgetter("content"), request.messages))
    ids_by_text = map(section_finder(store), texts)
    present_ids = set().union(*filter(None, ids_by_text))

    whole_policies = tuple(
        policy.name for policy in store.policies if all(section.id in present_ids for section in policy.sections)
    )
    # A section of one line is a bare heading, which two policies may well share, so it is not a quotation.
    quoted_sections = tuple(
        section.id
        for section in store.sections.values()
        if section.id in present_ids and section.policy not in whole_policies and "\n" in section.text
    )
    return whole_policies, quoted_sections


@lru_cache(maxsize=16)
def section_finder(store: Store) -> Callable[[str], frozenset[str]]:
    """Return a function that gives the ids of the store's sections that appear in a text.

    It caches its results, since every request repeats most of the one before.
    """

    @lru_cache(maxsize=16384)
    def find_sections(text: str) -> frozenset[str]:
        return frozenset(id for id, section in store.sections.items() if section.text in text)

    return find_sections
