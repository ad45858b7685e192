"""The checks behind `kestrel doctor`: test each thing that Kestrel needs of a model, and say how to fix failures."""

from collections.abc import AsyncIterator, Iterable
from typing import Literal

from ..frozen import Frozen, replace
from ..policies.store import Store
from ..transcripts.display.text import REPAIRS
from ..transcripts.requests import Message, Part, Request, ToolCall, ToolMode, ToolSpec, estimate_tokens
from ..transcripts.values import Problem
from . import prompts
from .engine.limits import TurnStoppedError
from .engine.planning import greeting_question, plan_schema
from .engine.retries import with_retries
from .engine.structured import Constraint, ask_for
from .models.openai import probe
from .models.openai.server import Server
from .models.protocol import Delta, Done, Model, ModelError

CHECK_NAMES = ("reach", "key", "model", "streaming", "usage", "tool calls", "context")
FAILED_CHECK_BY_CAUSE = {
    "unreachable": "reach",
    "network": "reach",
    "timeout": "reach",
    "garbled": "reach",
    "key": "key",
    "local": "model",
}
TOOL_MODE_LABELS: dict[ToolMode, str] = {"native": "Native tool calls", "schema": "Tools by schema"}
TOKENS_BESIDE_POLICIES = 4096  # Room in the context for instructions, a few turns and a reply.
MAX_REPLY_TOKENS = 512
MAX_MODELS_SHOWN = 20

SYSTEM_PROMPT = "Do what the user asks, briefly. Use a tool for anything that you cannot know."
COUNTING_PROMPT = "Count from one to ten, in words."
ORDER_PROMPT = "Where is my order A-1001?"
ORDER_TOOL = ToolSpec(
    "look_up_order",
    "Look up an order by its number.",
    {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
)


class Check(Frozen):
    """The result of one check. `text` says what was found and, after a failure, what to do."""

    name: str
    status: Literal["ok", "failed", "unknown", "skipped"]
    text: str


class ToolModeResult(Frozen):
    """Whether one tool mode works. `text` completes a sentence that starts with the mode's label."""

    works: bool
    text: str


class Response(Frozen):
    """A model's complete response to a test request."""

    deltas: list[Delta]
    done: Done

    @property
    def text(self) -> str:
        return "".join(delta.text for delta in self.deltas)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return self.done.tool_calls


async def run_checks(model: Model, store: Store) -> AsyncIterator[Check]:
    """Run the checks, and yield each result. This makes a few short calls, which a hosted provider charges for."""
    if model.rule_based:
        yield Check("model", "ok", "The offline model needs no server. Name a real one with --model to check that.")
        return
    try:
        await model.prepare()
        response = await get_response(model, build_request(model, COUNTING_PROMPT, model.dialect.tools))
    except ModelError as error:
        for check in await checks_after_error(error, model):
            yield check
        return
    yield Check("reach", "ok", "The server answers.")
    yield check_key(model)
    yield await check_model_name(model)
    yield check_streaming(response)
    yield check_usage(response)
    yield await check_tool_calls(model)
    yield check_context(model, store)


def build_request(model: Model, user_message: str, mode: ToolMode, tools: tuple[ToolSpec, ...] = ()) -> Request:
    """Return a short test request that offers its tools in the given mode."""
    system = [Part("instructions", SYSTEM_PROMPT)]
    if tools and mode == "schema":
        system.append(Part("coordination", prompts.tool_list(tools)))
    messages = (Message("user", user_message),)
    max_tokens = min(model.max_tokens, MAX_REPLY_TOKENS)
    return Request(tuple(system), tools, messages, max_tokens, replace(model.dialect, tools=mode))


async def get_response(model: Model, request: Request) -> Response:
    """Send a request and read its stream to the end, leaving out empty deltas."""
    items = [item async for item in model.stream(request)]
    deltas = [item for item in items if isinstance(item, Delta) and (item.text or item.thinking)]
    done = next(item for item in items if isinstance(item, Done))
    return Response(deltas, done)


async def checks_after_error(error: ModelError, model: Model) -> list[Check]:
    """Return the result of every check when the first call has failed: one fails, and the later ones are skipped."""
    failed_name = failed_check_name(error.problem)
    failed_check = Check(failed_name, "failed", await describe_failure(error.problem, failed_name, model))
    # A hosted server is not contacted at all without a key, so the earlier checks cannot be said to have passed.
    never_connected = isinstance(model, Server) and model.client.openai is None
    was_contacted = error.problem.cause != "local" and not never_connected
    index = CHECK_NAMES.index(failed_name)
    earlier_checks = [Check(name, "ok" if was_contacted else "skipped", "") for name in CHECK_NAMES[:index]]
    later_checks = [Check(name, "skipped", "") for name in CHECK_NAMES[index + 1 :]]
    return [*earlier_checks, failed_check, *later_checks]


def failed_check_name(problem: Problem) -> str:
    """Return the name of the check that a failed first call counts against."""
    if problem.cause == "not_found":
        return "reach" if "base URL" in problem.text else "model"
    return FAILED_CHECK_BY_CAUSE.get(problem.cause, "streaming")


async def describe_failure(problem: Problem, check_name: str, model: Model) -> str:
    """Return the error message, with the server's models if the model name is wrong, and otherwise its address."""
    if not isinstance(model, Server):
        return problem.text
    if check_name == "model" and model.model:
        available = await list_model_names(model)
        if available:
            cause = problem.text.rpartition(": ")[0]
            return f"{cause}: choose from {', '.join(available[:MAX_MODELS_SHOWN])}."
    return f"{problem.text} The base URL is {model.profile.base_url}."


async def list_model_names(server: Server) -> list[str]:
    """Return the names of the server's models, or an empty list if it does not list them."""
    try:
        return [server.mask_secrets(name) for name in await probe.list_models(server.client)]
    except ModelError:
        return []


def check_key(model: Model) -> Check:
    """Report whether the call that succeeded was made with a key."""
    if isinstance(model, Server) and not model.client.key:
        return Check("key", "ok", "No key is needed.")
    return Check("key", "ok", "The key is accepted.")


async def check_model_name(model: Model) -> Check:
    """Check that the server lists the model. A reply does not prove it, because llama.cpp answers to any name."""
    if isinstance(model, Server):
        available = await list_model_names(model)
        spellings = {model.model, f"{model.model}:latest", f"models/{model.model}"}
        if available and spellings.isdisjoint(available):
            names = ", ".join(available[:MAX_MODELS_SHOWN])
            return Check("model", "unknown", f"It answers to {model.model}, but lists only: {names}.")
    return Check("model", "ok", f"{model.name} answers.")


def check_streaming(response: Response) -> Check:
    """Check that the reply arrived in more than one chunk."""
    pieces = max(response.done.chunks, len(response.deltas))
    if pieces > 1:
        return Check("streaming", "ok", f"The reply came in {pieces} pieces.")
    advice = "turn off buffering in any proxy, and check the model's template"
    return Check("streaming", "failed", f"The reply came in one piece or none: {advice}.")


def check_usage(response: Response) -> Check:
    """Check that the server reported token counts."""
    if response.done.usage is not None:
        return Check("usage", "ok", "Tokens are counted.")
    advice = "update it to one that has `stream_options`"
    return Check("usage", "failed", f"The server counts no tokens, so all counts will be estimates: {advice}.")


async def check_tool_calls(model: Model) -> Check:
    """Try both tool modes and report on each. The check fails only if the mode in use does."""
    results = {"native": await try_native_mode(model), "schema": await try_schema_mode(model)}
    summary = " ".join(f"{label} {results[mode].text}." for mode, label in TOOL_MODE_LABELS.items())
    working_modes = [mode for mode in TOOL_MODE_LABELS if results[mode].works]
    mode_in_use = model.dialect.tools
    if mode_in_use in working_modes:
        return Check("tool calls", "ok", f"{summary} Kestrel uses {mode_in_use}.")
    if working_modes:
        advice = f'Add --tools {working_modes[0]}, or set tools = "{working_modes[0]}" in its profile.'
    else:
        advice = "Choose another model, or use the `single` architecture (--arch single)."
    return Check("tool calls", "failed", f"{summary} {advice}")


async def try_native_mode(model: Model) -> ToolModeResult:
    """Test whether the model calls a tool that is offered through the API's own `tools` parameter."""
    try:
        response = await get_response(model, build_request(model, ORDER_PROMPT, "native", (ORDER_TOOL,)))
    except ModelError as error:
        return ToolModeResult(False, f"do not work ({without_advice(error.problem)})")
    if not calls_order_tool(response.tool_calls):
        return ToolModeResult(False, "do not work (the model answered in words)")
    repairs = ", ".join(REPAIRS[repair.kind] for repair in response.done.repairs)
    return ToolModeResult(True, f"work with repairs ({repairs})" if repairs else "work")


async def try_schema_mode(model: Model) -> ToolModeResult:
    """Test whether the model calls a tool when it is asked to write its calls as JSON that follows a schema."""

    async def send(constraint: Constraint) -> Response:
        request = build_request(model, ORDER_PROMPT, "schema", (ORDER_TOOL,))
        return await with_retries(lambda: get_response(model, constraint.apply(request, model)), 0, lambda waited: None)

    schema = plan_schema([ORDER_TOOL], greeting_question({ORDER_TOOL.name}), ORDER_PROMPT, with_handoff_note=False)
    try:
        answer = await ask_for(schema, send)
    except TurnStoppedError as error:
        return ToolModeResult(False, f"do not work ({without_advice(error.problem)})")
    if answer and calls_order_tool(answer.value.calls):
        return ToolModeResult(True, "work")
    return ToolModeResult(False, "do not work (the model asked for no call)")


def calls_order_tool(tool_calls: Iterable[ToolCall]) -> bool:
    return any(call.name == ORDER_TOOL.name for call in tool_calls)


def without_advice(problem: Problem) -> str:
    """Return the first part of a "Cause: advice." message, starting in lower case to fit inside a sentence."""
    cause = problem.text.rpartition(": ")[0] or problem.text
    return cause[0].lower() + cause[1:]


def check_context(model: Model, store: Store) -> Check:
    """Check that the context window can hold all of the store's policies and a short conversation."""
    needed = TOKENS_BESIDE_POLICIES + sum(estimate_tokens(policy.text) for policy in store.policies)
    requirement = f"Kestrel needs about {needed:,}"
    if model.context is None:
        advice = "set `context` in a profile to track it"
        return Check("context", "unknown", f"The server does not say. {requirement} tokens: {advice}.")
    if model.context >= needed:
        return Check("context", "ok", f"It holds {model.context:,} tokens.")
    is_ollama = isinstance(model, Server) and model.context_guard.truncates_silently
    advice = "restart Ollama with OLLAMA_CONTEXT_LENGTH=16384" if is_ollama else "start the server with 16,384 or more"
    return Check("context", "failed", f"It holds {model.context:,} tokens, and {requirement}: {advice}.")
