"""Check a model for each thing that Kestrel needs of it, and say how to fix what is missing."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from ..policies.store import Store
from ..transcripts.display.text import REPAIRS
from ..transcripts.requests import Message, Part, Request, ToolCall, ToolMode, ToolSpec, estimate_tokens
from ..transcripts.values import Problem
from . import prompts
from .engine.limits import TurnStoppedError
from .engine.planning import first_question, plan_schema
from .engine.retries import with_retries
from .engine.structured import Constraint, ask_for
from .models.openai import survey
from .models.openai.server import Server
from .models.protocol import Delta, Done, Model, ModelError

CHECKS = ("reach", "key", "model", "streaming", "usage", "tool calls", "context")
FAILS_AT = {
    "unreachable": "reach",
    "network": "reach",
    "timeout": "reach",
    "garbled": "reach",
    "key": "key",
    "local": "model",
}
ROOM = 4096  # Beside the policies: instructions, a few turns and a reply.
REPLY_TOKENS = 512
LOOK_UP = ToolSpec(
    "look_up_order",
    "Look up an order by its number.",
    {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "failed", "unknown", "skipped"]
    text: str


@dataclass(frozen=True)
class Trial:
    """How one way of using tools did."""

    works: bool
    text: str


async def examine(model: Model, store: Store) -> AsyncIterator[Check]:
    """It makes a few short calls, which a hosted model charges for."""
    if model.rule_based:
        yield Check("model", "ok", "The offline model needs no server. Name a real one with --model to check that.")
        return
    try:
        await model.prepare()
        counted = await call(model, short_request(model, "Count from one to ten, in words.", model.dialect.tools))
    except ModelError as error:
        for check in await stopped_by(error, model):
            yield check
        return
    keyed = not isinstance(model, Server) or model.client.key
    yield Check("reach", "ok", "The server answers.")
    yield Check("key", "ok", "The key is accepted." if keyed else "No key is needed.")
    yield await named(model)
    yield streaming(counted.pieces)
    yield verdict("usage", counted.done.usage is not None, "Tokens are counted.", NO_USAGE)
    yield await tool_calls(model)
    yield context(model, store)


NO_USAGE = "The server counts no tokens, so all counts will be estimates: update it to one that has `stream_options`."
CALL_FOR_ORDER = "Where is my order A-1001?"
MODES: dict[ToolMode, str] = {"native": "Native tool calls", "schema": "Tools by schema"}


@dataclass(frozen=True)
class Response:
    pieces: list[Delta]
    done: Done

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return self.done.tool_calls


def short_request(model: Model, text: str, mode: ToolMode, tools: tuple[ToolSpec, ...] = ()) -> Request:
    system = [Part("instructions", "Do what the user asks, briefly. Use a tool for anything that you cannot know.")]
    if tools and mode == "schema":
        system.append(Part("coordination", prompts.tool_list(tools)))
    dialect = replace(model.dialect, tools=mode)
    return Request(tuple(system), tools, (Message("user", text),), min(model.max_tokens, REPLY_TOKENS), dialect)


async def call(model: Model, request: Request) -> Response:
    items = [item async for item in model.stream(request)]
    pieces = [item for item in items if isinstance(item, Delta) and (item.text or item.thinking)]
    return Response(pieces, next(item for item in items if isinstance(item, Done)))


async def stopped_by(error: ModelError, model: Model) -> list[Check]:
    cause, text = error.problem.cause, error.problem.text
    name = FAILS_AT.get(cause, "streaming")
    if cause == "not_found":
        name = "reach" if "base URL" in text else "model"
    if isinstance(model, Server):
        others = ", ".join((await listed(model))[:20]) if name == "model" and model.model else ""
        where = f"{text} The base URL is {model.profile.base_url}."
        text = f"{text.rpartition(': ')[0]}: choose from {others}." if others else where
    place = CHECKS.index(name)
    # Without a key, a hosted server is never even tried.
    tried = cause != "local" and not (isinstance(model, Server) and model.client.openai is None)
    before = [Check(one, "ok" if tried else "skipped", "") for one in CHECKS[:place]]
    return [*before, Check(name, "failed", text), *(Check(one, "skipped", "") for one in CHECKS[place + 1 :])]


async def listed(model: Server) -> list[str]:
    try:
        return [model.redact(name) for name in await survey.models(model.client)]
    except ModelError:
        return []


async def named(model: Model) -> Check:
    """llama.cpp answers to any name, so a reply does not prove that the name is right."""
    names, name = (await listed(model), model.model) if isinstance(model, Server) else ([], "")
    if names and not {name, f"{name}:latest", f"models/{name}"} & set(names):
        return Check("model", "unknown", f"It answers to {name}, but lists only: {', '.join(names[:20])}.")
    return Check("model", "ok", f"{model.name} answers.")


def streaming(pieces: list[Delta]) -> Check:
    cure = "The reply came in one piece or none: turn off buffering in any proxy, and check the model's template."
    return verdict("streaming", len(pieces) > 1, f"The reply came in {len(pieces)} pieces.", cure)


async def tool_calls(model: Model) -> Check:
    """Try both ways of using tools. The check fails only if the way in use does."""
    trials = {"native": await try_native(model), "schema": await try_schema(model)}
    text = " ".join(f"{name} {trials[mode].text}." for mode, name in MODES.items())
    in_use = model.dialect.tools
    working = [mode for mode in MODES if trials[mode].works]
    if in_use in working:
        return Check("tool calls", "ok", f"{text} Kestrel uses {in_use}.")
    if working:
        advice = f'Add --tools {working[0]}, or set tools = "{working[0]}" in its profile.'
        return Check("tool calls", "failed", f"{text} {advice}")
    return Check("tool calls", "failed", f"{text} Choose another model, or use single.")


async def try_native(model: Model) -> Trial:
    try:
        response = await call(model, short_request(model, CALL_FOR_ORDER, "native", (LOOK_UP,)))
    except ModelError as error:
        return Trial(False, f"do not work ({without_advice(error.problem)})")
    if not asks_for_order(response.tool_calls):
        return Trial(False, "do not work (the model answered in words)")
    repairs = ", ".join(REPAIRS[repair.kind] for repair in response.done.repairs)
    return Trial(True, f"work with repairs ({repairs})" if repairs else "work")


async def try_schema(model: Model) -> Trial:
    async def send(constraint: Constraint) -> Response:
        request = short_request(model, CALL_FOR_ORDER, "schema", (LOOK_UP,))
        return await with_retries(lambda: call(model, constraint.apply(request, model)), 0, lambda waited: None)

    schema = plan_schema([LOOK_UP], first_question({LOOK_UP.name}), CALL_FOR_ORDER, with_message=False)
    try:
        answer = await ask_for(schema, send)
    except TurnStoppedError as error:
        return Trial(False, f"do not work ({without_advice(error.problem)})")
    if answer and asks_for_order(answer.value.calls):
        return Trial(True, "work")
    return Trial(False, "do not work (the model asked for no call)")


def asks_for_order(calls: Iterable[ToolCall]) -> bool:
    return any(call.name == LOOK_UP.name for call in calls)


def without_advice(problem: Problem) -> str:
    cause = problem.text.rpartition(": ")[0] or problem.text
    return cause[0].lower() + cause[1:]


def context(model: Model, store: Store) -> Check:
    needed = ROOM + sum(estimate_tokens(policy.text) for policy in store.policies)
    if model.context is None:
        text = (
            f"The server does not say. Kestrel needs about {needed:,} tokens: set `context` in a profile to track it."
        )
        return Check("context", "unknown", text)
    ollama = isinstance(model, Server) and model.guard.drops_silently
    cure = "restart Ollama with OLLAMA_CONTEXT_LENGTH=16384" if ollama else "start the server with 16,384 or more"
    small = f"It holds {model.context:,} tokens, and Kestrel needs about {needed:,}: {cure}."
    return verdict("context", model.context >= needed, f"It holds {model.context:,} tokens.", small)


def verdict(name: str, passed: bool, good: str, cure: str) -> Check:
    return Check(name, "ok", good) if passed else Check(name, "failed", cure)
