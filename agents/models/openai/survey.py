"""Ask a server about itself: its models, the size of its context, and whether it passes tools on."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from ....transcripts.events import storable
from ..profiles import Profile
from ..protocol import ModelError
from .client import Client

# Where llama.cpp, vLLM, OpenRouter and Anthropic each put the context size in their list of models.
CONTEXT_PATHS = (("meta", "n_ctx"), ("max_model_len",), ("context_length",), ("max_input_tokens",))
MOST_PAGES = 50


@dataclass(frozen=True)
class Survey:
    """None is something that the server did not say. A survey that is not `lasting` is made again for each call.

    `tools` says whether the chat template lists the tools, and `past_calls` whether it writes out calls already made.
    """

    model: str
    context: int | None = None
    tools: bool | None = None
    drops_silently: bool = False
    lasting: bool = True
    is_llama_cpp: bool = False
    past_calls: bool | None = None


async def models(client: Client) -> dict[str, Any]:
    """Return the server's models by id, from every page of its list."""
    listed: dict[str, Any] = {}
    path = "/models"
    for _ in range(MOST_PAGES):
        page = await client.ask(path)
        if not isinstance(page, dict):
            raise client.nonsense(begun=False)
        entries = {storable(str(one["id"])): one for one in many(page.get("data")) if dig(one, "id")}
        has_more = page.get("has_more") and entries.keys() - listed.keys()
        listed |= entries
        if not has_more:
            break
        path = "/models?" + urlencode({"after_id": storable(str(page.get("last_id") or [*entries][-1]))})
    return listed


async def survey(client: Client, profile: Profile) -> Survey:
    listed: dict[str, Any] = {}
    try:
        listed = await models(client)
    except ModelError as error:
        # A server need not list its models. If something else is wrong, the call itself will say so.
        if not profile.model or error.problem.cause in ("loading", "unreachable", "network"):
            raise
        return Survey(profile.model, lasting=error.problem.cause in ("not_found", "garbled", "refused"))
    model = profile.model or only(listed)
    entry = listed.get(model, next(iter(listed.values())) if len(listed) == 1 else None)
    context = next(filter(None, (size(dig(entry, *path)) for path in CONTEXT_PATHS)), None)
    if profile.hosted or not listed:
        return Survey(model, context)
    if dig(entry, "owned_by") == "llamacpp":
        props = await maybe(client, "../props")
        context = size(dig(props, "default_generation_settings", "n_ctx")) or context
        tools = dig(props, "chat_template_caps", "supports_tools")
        past_calls = dig(props, "chat_template_caps", "supports_tool_calls")
        return Survey(model, context, tools, is_llama_cpp=True, past_calls=past_calls)
    if isinstance(dig(await maybe(client, "../api/ps"), "models"), list):
        abilities = dig(await maybe(client, "../api/show", {"model": model}), "capabilities")
        tools = "tools" in abilities if isinstance(abilities, list) else None
        return Survey(model, await ollama_context(client, model), tools, drops_silently=True, lasting=False)
    return Survey(model, context or await lm_studio_context(client, model))


async def lm_studio_context(client: Client, model: str) -> int | None:
    listed = many(dig(await maybe(client, "../api/v1/models"), "models"))
    loaded = (one for entry in listed for one in many(dig(entry, "loaded_instances")))
    return next((size(dig(one, "config", "context_length")) for one in loaded if dig(one, "id") == model), None)


async def ollama_context(client: Client, model: str) -> int | None:
    """Ollama knows the size only once the model is loaded, and a request with no prompt loads it."""
    names = (model.lower(), f"{model.lower()}:latest")
    for first_look in (True, False):
        for running in many(dig(await maybe(client, "../api/ps"), "models")):
            if str(dig(running, "name")).lower() in names:
                return size(dig(running, "context_length"))
        if first_look:
            await maybe(client, "../api/generate", {"model": model})
    return None


def only(listed: dict[str, Any]) -> str:
    if len(listed) == 1:
        return next(iter(listed))
    names = ", ".join(list(listed)[:5]) + (", …" if len(listed) > 5 else "")
    has = f"has {len(listed)} models ({names})" if listed else "lists no model"
    raise ModelError("not_found", f"The server {has}: name one with --model, or press F5 in the app.")


async def maybe(client: Client, path: str, body: dict[str, str] | None = None) -> Any:
    with suppress(ModelError):
        return await client.ask(path, body)


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def size(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 < value < 10**9 else None
