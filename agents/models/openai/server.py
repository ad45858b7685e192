"""A model behind an OpenAI-compatible server, called through Chat Completions or the Responses API."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from functools import partial
from pathlib import PurePath

from ....frozen import replace
from ....transcripts.requests import Dialect, Request, ToolMode
from ....transcripts.values import Price
from ....transcripts.wire import PATHS, encoded_body
from ...hashing import short_hash
from ..profiles import Profile
from ..protocol import UNKNOWN_MODEL_NAME, Delta, Done, Model, ModelError, Progress
from ..secrets import KeyMasker
from . import prices
from .accumulator import Accumulator
from .chat_completions import ChatAccumulator
from .client import Client
from .context import ContextGuard
from .failure_rules import UNNAMED_PARAMETER
from .failures import malformed_response_error
from .probe import ServerInfo, probe_server
from .progress import ProgressMonitor
from .reply import Reply
from .responses import ResponsesAccumulator

OUTPUT_CONSTRAINTS = ("response_format", "tool_choice")  # The parameters that force a reply into a given shape.


def make_dialect(profile: Profile, supports_native_tools: bool) -> Dialect:
    """Return the request format for a profile. If its tool mode is `auto`, native calls are used where they work."""
    automatic_mode: ToolMode = "native" if supports_native_tools else "schema"
    tool_mode = automatic_mode if profile.tools == "auto" else profile.tools
    return Dialect(profile.api, profile.limit_field, profile.sampling_parameters | profile.extra_body, tools=tool_mode)


class Server(Model):
    """A model on an OpenAI-compatible server. It adapts to what the server says of itself, and to what it refuses.

    `profile_name` is the preset or profile that the user asked for, and begins the model's displayed name. `key` is
    used instead of the one in the profile's environment variable.
    """

    def __init__(self, profile: Profile, profile_name: str = "", key: str | None = None) -> None:
        self.profile = profile
        self.profile_name = profile_name
        self.client = Client(profile, key)
        self.max_tokens = profile.max_tokens
        self.retries = profile.retries
        self.dialect = make_dialect(profile, supports_native_tools=True)
        self.parallel = profile.parallel
        self.concurrency_limit = asyncio.Semaphore(profile.parallel)
        self.takes_seed = profile.api == "chat" and not profile.hosted  # Some hosted servers refuse a seed.
        self.info: ServerInfo | None = None  # What the latest probe found out. None means that one is due.
        self.prepare_lock = asyncio.Lock()
        self.suspected_parameter: str | None = None
        self.context_guard = ContextGuard()
        self.monitor = ProgressMonitor(profile)
        self.set_model(profile.model)

    def set_model(self, model: str) -> None:
        """Set the model id that is sent to the server, and the `name` and `origin` that follow from it."""
        self.model = model
        self.name = self.display_name(model)
        identity = f"{self.profile.base_url} {self.profile.api} {model}"
        self.origin = short_hash(identity)

    def display_name(self, model: str) -> str:
        """Return the name to show and save for a model id."""
        if not model:
            return UNKNOWN_MODEL_NAME
        # llama.cpp names a model by its path, which has no place in a transcript.
        short_name = self.mask_secrets(PurePath(model).name if model.endswith(".gguf") else model)
        return f"{self.profile_name}/{short_name}" if self.profile_name else short_name

    def share_limit_with(self, models: Iterable[Model]) -> None:
        for model in models:
            if isinstance(model, Server) and model.profile.base_url == self.profile.base_url:
                self.concurrency_limit = model.concurrency_limit
                return

    async def prepare(self) -> None:
        """Ask the server about itself and adapt to its answers, unless earlier answers still hold."""
        async with self.prepare_lock:
            if self.info is not None and self.info.is_cacheable:
                return
            info = await probe_server(self.client, self.profile)
            self.set_model(info.model)
            self.context = await self.find_context_size(info)
            self.context_guard = replace(
                self.context_guard, size=self.context, truncates_silently=info.truncates_silently
            )
            self.adapt_to(info)

    async def find_context_size(self, info: ServerInfo) -> int | None:
        """Return the smaller of the configured and the reported context size, or with neither, the published one."""
        known_sizes = [size for size in (self.profile.context, info.context) if size]
        if known_sizes:
            return min(known_sizes)
        return await asyncio.to_thread(prices.context_size, self.profile, self.model)

    def adapt_to(self, info: ServerInfo) -> None:
        """Choose how to format and time requests, from what the server has said of itself."""
        self.info = info
        # A model that is not shown its past tool calls cannot follow its own work.
        supports_native_tools = info.supports_tools is not False and info.shows_past_calls is not False
        self.dialect = make_dialect(self.profile, supports_native_tools)
        self.takes_tools = info.supports_tools is not False or self.dialect.tools == "schema"
        self.monitor.server_takes_turns = info.is_llama_cpp
        if info.is_llama_cpp:
            # llama.cpp closes the connection after a stream without saying so. A request sent just then would be lost.
            self.client.stream_headers = {"Connection": "close"}
            self.dialect = self.with_optional(self.dialect, "return_progress", True)

    @property
    def progress(self) -> Progress | None:
        return self.monitor.progress

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        self.check_tool_support(request)
        reply = Reply(request, self.make_accumulator(request))
        masker = KeyMasker(self.client.key)
        try:
            self.context_guard.check_request(request)
            async with aclosing(self.stream_deltas(request, reply)) as deltas:
                async for delta in deltas:
                    yield masker.mask_delta(delta)
            yield masker.mask_delta(reply.flush(), is_last=True)
            done = masker.mask_done(reply.done())
            self.context_guard.check_response(request, done)
        except (ValueError, RecursionError):
            raise malformed_response_error(reply.has_received_event) from None
        except ModelError as error:
            raise self.learn_from_error(error, request) from None
        yield done

    def check_tool_support(self, request: Request) -> None:
        """Raise ModelError if the request has native tools, and the model's chat template is known to ignore them."""
        sends_tools = request.tools and request.dialect.tools == "native"
        if sends_tools and self.info and self.info.supports_tools is False:
            advice = "add --tools schema, or choose a model or a template that has them"
            raise ModelError("no_tools", f"This model's chat template would silently drop the tools: {advice}.")

    def make_accumulator(self, request: Request) -> Accumulator:
        if self.dialect.api == "responses":
            return ResponsesAccumulator(request.max_tokens, self.client.error_from_event)
        return ChatAccumulator()

    async def stream_deltas(self, request: Request, reply: Reply) -> AsyncGenerator[Delta]:
        """Send the request, pass each event to `reply`, and yield the text that can be shown.

        A stream that stalls or breaks after its finish reason has not failed.
        """
        request_body = encoded_body(request, self.model)
        with self.monitor.track(reply) as call:
            seconds_left = partial(self.monitor.seconds_left, call)
            batches = self.client.stream(PATHS[self.dialect.api], request_body, seconds_left)
            try:
                async with aclosing(batches):
                    async for events in batches:
                        for event in events:
                            self.client.raise_if_error_event(event)
                            reply.add(event)
                        yield reply.take_text()
                        if reply.has_overrun:
                            return
                        # This comes after the yield, so that the time our caller takes is not held against the server.
                        self.monitor.record_progress(call)
            except (ModelError, ValueError) as error:
                yield reply.take_text()  # What arrived with a bad event, and before it.
                was_interrupted = isinstance(error, ModelError) and error.problem.cause in ("stalled", "broken")
                if not (was_interrupted and reply.accumulator.finish_reason):
                    raise

    def learn_from_error(self, error: ModelError, request: Request) -> ModelError:
        """Record what an error shows about the server, and return the error to raise, with the API key masked."""
        if error.problem.cause in ("too_long", "unreachable", "not_found"):
            self.info = None  # The user is advised to restart the server, so what we know of it is about to change.
        parameter = error.parameter
        if parameter == UNNAMED_PARAMETER:
            parameter = self.guess_refused_parameter(request)
        if parameter and parameter in request.dialect.optional:
            self.refused_parameters |= {parameter}
            return ModelError("unsupported", f"The server does not take `{parameter}`: it is now left out.")
        return ModelError(error.problem.cause, self.mask_secrets(str(error)), error.wait, error.usage)

    def guess_refused_parameter(self, request: Request) -> str | None:
        """Return the parameter to blame for a refusal that names none: the request's output constraint, if it has one.

        If a request without a constraint is refused too, the last guess was wrong, so that parameter is allowed again.
        """
        constraint = next((name for name in OUTPUT_CONSTRAINTS if name in request.dialect.optional), None)
        if constraint is None:
            self.refused_parameters -= {self.suspected_parameter}
        self.suspected_parameter = constraint
        return constraint

    def price(self, input_tokens: int) -> Price | None:
        return prices.price(self.profile, self.model, input_tokens)

    def mask_secrets(self, text: str) -> str:
        return KeyMasker(self.client.key).mask_secrets(text)

    async def close(self) -> None:
        await self.client.close()
