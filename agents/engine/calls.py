"""Make one model call: build its request, record it, stream the reply and record the tokens that it used."""

from collections.abc import Callable, Mapping
from contextlib import aclosing

from ...frozen import Frozen, replace
from ...policies.store import Store
from ...transcripts.events import Briefed, CallBegan, CallEnded, Event, Repaired
from ...transcripts.requests import Request, estimate_tool_call_tokens, with_tool_call_ids
from ...transcripts.turns import Call
from ...transcripts.values import Usage
from ..agent import Agent
from ..models.protocol import Done, Model, ModelError
from ..tools import Tool
from .history import History
from .job import Job
from .limits import Clock, Limits
from .oversight import Oversight
from .policy_text import policy_text_in
from .recorder import Recorder
from .retries import with_retries
from .structured import Constraint
from .system_prompt import shared_text, system_prompt


class Caller(Frozen):
    """Makes a turn's model calls, and holds what the turn's tools need."""

    recorder: Recorder
    store: Store
    # What the team is there to do, such as answering a customer. It supplies the goal and the request settings.
    job: Job
    # Each agent's model, by the agent's name.
    models: Mapping[str, Model]
    limits: Limits
    # Times everything in the turn except its model calls, which time out only if they stop advancing.
    clock: Clock
    max_tokens: int | None
    # The store's tools, by the name of the policy that allows them.
    store_tools: Mapping[str, tuple[Tool, ...]]
    oversight: Oversight
    # Masks API keys in a tool's output.
    mask_secrets: Callable[[str], str]

    async def call(self, view: History, to_customer: bool, task: str, constraint: Constraint | None = None) -> Call:
        """Call an agent's model, with retries. With a `constraint`, the call asks for structured output."""
        model = self.models[view.agent.name]

        async def attempt() -> Call:
            await model.prepare()
            # A call is recorded only when it leaves the model's queue, so that its duration excludes the wait.
            async with model.concurrency_limit:
                if not self.oversight.person_is_agent:  # A person in the agent's seat can stop the turn themselves.
                    self.limits.check(self.recorder.turn)
                request = self.build_request(model, view, to_customer)
                if constraint:
                    request = constraint.apply(request, model)
                call = self.record_start(model, request, view, to_customer, task, structured=constraint is not None)
                return await self.stream_reply(model, request, call)

        if self.oversight.step:
            await self.oversight.step(view.agent.name)
        with self.clock.paused():
            return await with_retries(attempt, model.retries, self.recorder.commit)

    def build_request(self, model: Model, view: History, to_customer: bool) -> Request:
        """Return the request for an agent's next call: its system prompt, its tools and its messages.

        A bot is sent only the dialogue, without Kestrel's notes or the job's settings.
        """
        session = self.recorder.session
        messages = view.messages(session.turns_in_context, session.history.message_cache)
        if model.is_bot:
            dialogue = tuple(message for message in messages if message.purpose == "history")
            return Request((), (), dialogue, model.max_tokens, model.dialect_in(session.id))
        return replace(self.opening_request(model, view.agent, to_customer), messages=messages)

    def opening_request(self, model: Model, agent: Agent, to_customer: bool) -> Request:
        """Return a request with an agent's system prompt and tools, and no messages."""
        account = self.recorder.session.state.account
        dialect = self.job.dialect(model)
        common_prompt = shared_text(self.job, self.store, self.store_tools)
        system = system_prompt(common_prompt, agent, to_customer, self.job, self.store, account, dialect.tools)
        tools = tuple(tool.spec for tool in agent.tools)
        return Request(system, tools, (), self.max_tokens or model.max_tokens, dialect)

    def record_start(
        self, model: Model, request: Request, view: History, to_customer: bool, task: str, structured: bool
    ) -> Call:
        """Record that a call has begun, and return it. Its system prompt and tools are saved only if they are new."""
        agent = view.agent
        archive = self.recorder.session.history.archive
        prompt_event = archive.find_prompt_event(request)
        events: list[Event] = []
        if not prompt_event:
            prompt_event = self.recorder.next_seq
            events.append(Briefed(request.system, request.tools, request.dialect, agent=agent.name))
        whole_policies, quoted_sections = policy_text_in(request, self.store)
        input_tokens = request.size
        began = CallBegan(
            model=model.name,
            origin=model.origin,
            facing=to_customer,
            # The request is stored as references to earlier events, from which it can be rebuilt.
            request=archive.recipe_for(request, prompt_event, agent.name),
            input_estimate=input_tokens,
            policies=whole_policies,
            sections=quoted_sections,
            price=model.price(input_tokens),
            context=model.context,
            draft=to_customer and self.oversight.review is not None,
            task=task,
            unsaid=agent.unsaid,  # These words are removed from the reply when it is shown.
            structured=structured,
            agent=agent.name,
            parent=view.parent_calls[-1] if view.parent_calls else None,
        )
        call_id = self.recorder.commit(*events, began)
        return self.recorder.turn.calls[call_id]

    async def stream_reply(self, model: Model, request: Request, call: Call) -> Call:
        """Send a request, record the reply as it arrives, and return the finished call."""
        try:
            async with aclosing(self.job.stream(model, request)) as stream:
                async for chunk in stream:
                    if isinstance(chunk, Done):
                        self.record_end(call, chunk)
                    else:
                        self.recorder.stream(call, chunk)
        except ModelError as error:
            self.record_failure(call.id, error)
            raise
        await self.job.let_others_run()
        return self.recorder.turn.calls[call.id]

    def record_end(self, call: Call, done: Done) -> None:
        """Record a call's tool calls and its usage, which is estimated if a model's server did not count it."""
        tool_calls = with_tool_call_ids(done.tool_calls, call.id)
        usage = done.usage
        if usage is None or usage.estimated:  # The server counted nothing, or only the input.
            text_usage = self.recorder.turn.calls[call.id].usage
            estimate = text_usage + Usage(output_tokens=estimate_tool_call_tokens(tool_calls))
            usage = replace(usage or estimate, output_tokens=estimate.output_tokens)
        ended = CallEnded("cut_off" if done.cut_off else "complete", call.priced(usage), tool_calls, done.echo)
        self.record(call, ended, *map(Repaired, done.repairs))

    def record_failure(self, call_id: int, error: ModelError) -> None:
        """Record that a call failed. It costs nothing unless the server counted tokens or had begun to reply.

        What a bot spent before it failed is unknown, unless it was too busy to begin.
        """
        call = self.recorder.turn.calls[call_id]
        if error.usage:
            usage = call.priced(error.usage)
        elif call.text or call.thinking or (call.is_to_bot and error.problem.cause != "busy"):
            usage = call.usage
        else:
            usage = Usage()
        self.record(call, CallEnded("error", usage))

    def record(self, call: Call, *events: Event) -> None:
        """Commit events that follow from a call."""
        self.recorder.commit(*(replace(event, agent=call.agent, parent=call.id) for event in events))
