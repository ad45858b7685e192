"""Check a model for each thing that Kestrel needs of it, and say how to fix what is missing."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

from ..policies.store import Store
from ..transcripts.requests import Message, Part, Request, ToolSpec, estimate
from .models import survey
from .models.protocol import Delta, Done, Model, ModelError
from .models.server import Server

CHECKS = ("reach", "key", "model", "streaming", "usage", "tool calls", "context")
FAILS_AT = {"unreachable": "reach", "timeout": "reach", "garbled": "reach", "key": "key", "local": "model"}
ROOM = 4096  # Beside the policies: instructions, a few turns and a reply.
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


async def examine(model: Model, store: Store) -> AsyncIterator[Check]:
    """It makes two short calls, which a hosted model charges for."""
    if model.rule_based:
        yield Check("model", "ok", "The offline model needs no server. Name a real one with --model to check that.")
        return
    try:
        await model.prepare()
        pieces, done = await call(model, "Count from one to ten, in words.")
    except ModelError as error:
        for check in await stopped_by(error, model):
            yield check
        return
    keyed = not isinstance(model, Server) or model.client.key
    yield Check("reach", "ok", "The server answers.")
    yield Check("key", "ok", "The key is accepted." if keyed else "No key is needed.")
    yield await named(model)
    yield streaming(pieces)
    yield verdict("usage", done.usage is not None, "Tokens are counted.", NO_USAGE)
    yield await tool_calls(model)
    yield context(model, store)


NO_USAGE = "The server counts no tokens, so all counts will be estimates: update it to one that has `stream_options`."
NO_CALL = "The model answered in words when told to call a tool: choose one trained for tools, or use single."


async def call(model: Model, text: str, *tools: ToolSpec) -> tuple[list[Delta], Done]:
    system = (Part("instructions", "Do exactly what the user asks, briefly."),)
    request = Request(system, tools, (Message("user", text),), min(model.max_tokens, 512), model.dialect)
    items = [item async for item in model.stream(request)]
    pieces = [item for item in items if isinstance(item, Delta) and (item.text or item.thinking)]
    return pieces, next(item for item in items if isinstance(item, Done))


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
    try:
        _, done = await call(model, "Call look_up_order for order A-1001.", LOOK_UP)
    except ModelError as error:
        return Check("tool calls", "failed", error.problem.text)
    return verdict("tool calls", any(use.name == LOOK_UP.name for use in done.tool_calls), "It calls tools.", NO_CALL)


def context(model: Model, store: Store) -> Check:
    needed = ROOM + sum(estimate(policy.text) for policy in store.policies)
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
