"""Ask a server about itself: its models, the size of its context window, and whether it passes tools to the model."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from ....frozen import Frozen
from ....transcripts.events import storable
from ..profiles import Profile
from ..protocol import ModelError
from .client import Client
from .failures import malformed_response_error

# Where llama.cpp, vLLM, OpenRouter and Anthropic each put the context size in their list of models.
CONTEXT_SIZE_PATHS = (("meta", "n_ctx"), ("max_model_len",), ("context_length",), ("max_input_tokens",))
MAX_PAGES = 50
MAX_MODELS_SHOWN = 5


class ServerInfo(Frozen):
    """What a server says about itself and the model in use. None means that it did not say."""

    model: str
    context: int | None = None  # The size of the context window in tokens.
    supports_tools: bool | None = None  # The chat template shows the model its tools.
    shows_past_calls: bool | None = None  # The chat template shows the model the tool calls that it has made.
    truncates_silently: bool = False  # The server drops what does not fit in the context, with no error.
    is_llama_cpp: bool = False
    is_cacheable: bool = True  # If False, the server is probed again before each call.


async def list_models(client: Client) -> dict[str, Any]:
    """Return the entries in the server's list of models by id, from every page of the list."""
    entries: dict[str, Any] = {}
    path = "/models"
    for _ in range(MAX_PAGES):
        page = await client.fetch_json(path)
        if not isinstance(page, dict):
            raise malformed_response_error(reply_started=False)
        page_entries = {storable(str(entry["id"])): entry for entry in get_list(page, "data") if get_path(entry, "id")}
        new_ids = page_entries.keys() - entries.keys()
        entries |= page_entries
        if not (page.get("has_more") and new_ids):
            break
        last_id = page.get("last_id") or list(page_entries)[-1]
        path = "/models?" + urlencode({"after_id": storable(str(last_id))})
    return entries


async def probe_server(client: Client, profile: Profile) -> ServerInfo:
    """Return what a server says about the profile's model, or about its only model if the profile names none."""
    try:
        entries = await list_models(client)
    except ModelError as error:
        cause = error.problem.cause
        if not profile.model or cause in ("loading", "unreachable", "network"):
            raise
        # A server need not list its models. If something else is wrong, the call itself will say so.
        has_no_list = cause in ("not_found", "garbled", "refused")
        return ServerInfo(profile.model, is_cacheable=has_no_list)
    model = profile.model or require_single_model(entries)
    entry = find_entry(entries, model)
    context = listed_context_size(entry)
    if profile.hosted or not entries:
        return ServerInfo(model, context)
    if get_path(entry, "owned_by") == "llamacpp":
        return await probe_llama_cpp(client, model, context)
    if await is_ollama(client):
        return await probe_ollama(client, model)
    return ServerInfo(model, context or await lm_studio_context_size(client, model))


def require_single_model(entries: dict[str, Any]) -> str:
    """Return the id of the server's only model. Raise ModelError if it has several, or none."""
    ids = list(entries)
    if len(ids) == 1:
        return ids[0]
    names = ", ".join(ids[:MAX_MODELS_SHOWN])
    if len(ids) > MAX_MODELS_SHOWN:
        names += ", …"
    problem = f"The server has {len(ids)} models ({names})" if ids else "The server lists no model"
    raise ModelError("not_found", f"{problem}: name one with --model, or type /model in the app.")


def find_entry(entries: dict[str, Any], model: str) -> Any:
    """Return a model's entry in the server's list, or None. A server with only one model may answer to any name."""
    if len(entries) == 1:
        return next(iter(entries.values()))
    return entries.get(model)


def listed_context_size(entry: Any) -> int | None:
    """Return the context size that an entry in the list of models gives, if any."""
    for path in CONTEXT_SIZE_PATHS:
        size = get_size(entry, *path)
        if size:
            return size
    return None


async def probe_llama_cpp(client: Client, model: str, listed_context: int | None) -> ServerInfo:
    properties = await fetch_or_none(client, "../props")
    return ServerInfo(
        model,
        context=get_size(properties, "default_generation_settings", "n_ctx") or listed_context,
        supports_tools=get_path(properties, "chat_template_caps", "supports_tools"),
        shows_past_calls=get_path(properties, "chat_template_caps", "supports_tool_calls"),
        is_llama_cpp=True,
    )


async def is_ollama(client: Client) -> bool:
    response = await fetch_or_none(client, "../api/ps")
    return isinstance(get_path(response, "models"), list)


async def probe_ollama(client: Client, model: str) -> ServerInfo:
    """Return what Ollama says about a model. It knows the context size only of a loaded model, so this may load it."""
    details = await fetch_or_none(client, "../api/show", {"model": model})
    capabilities = get_path(details, "capabilities")
    loaded_model = await find_loaded_ollama_model(client, model)
    if loaded_model is None:
        await fetch_or_none(client, "../api/generate", {"model": model})  # A request with no prompt loads the model.
        loaded_model = await find_loaded_ollama_model(client, model)
    return ServerInfo(
        model,
        context=get_size(loaded_model, "context_length"),
        supports_tools="tools" in capabilities if isinstance(capabilities, list) else None,
        truncates_silently=True,
        is_cacheable=False,
    )


async def find_loaded_ollama_model(client: Client, model: str) -> Any:
    """Return a model's entry in Ollama's list of loaded models, or None."""
    names = (model.lower(), f"{model.lower()}:latest")
    response = await fetch_or_none(client, "../api/ps")
    for entry in get_list(response, "models"):
        if str(get_path(entry, "name")).lower() in names:
            return entry
    return None


async def lm_studio_context_size(client: Client, model: str) -> int | None:
    """Return the context size that LM Studio loaded a model with, or None if it has not, or this is another server."""
    response = await fetch_or_none(client, "../api/v1/models")
    for entry in get_list(response, "models"):
        for instance in get_list(entry, "loaded_instances"):
            if get_path(instance, "id") == model:
                return get_size(instance, "config", "context_length")
    return None


async def fetch_or_none(client: Client, path: str, body: dict[str, str] | None = None) -> Any:
    """Return the JSON at a path that only some servers have, or None if the request fails."""
    with suppress(ModelError):
        return await client.fetch_json(path, body)


def get_path(data: Any, *keys: str) -> Any:
    """Return `data[key1][key2]…` from JSON of unknown shape, or None if any step is missing."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def get_list(data: Any, key: str) -> list[Any]:
    """Return the list under a key, or an empty list if there is none."""
    value = get_path(data, key)
    return value if isinstance(value, list) else []


def get_size(data: Any, *keys: str) -> int | None:
    """Return the value at a path if it is a plausible context size, and otherwise None."""
    value = get_path(data, *keys)
    return value if isinstance(value, int) and 0 < value < 10**9 else None
