"""The `openai` client for one server, with every failure turned into a ModelError."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ....transcripts.requests import Json
from ..profiles import PRESETS, Profile
from ..protocol import ModelError
from .failure_rules import IN_STREAM
from .failures import error_from_exception, error_from_response, malformed_response_error
from .network import make_http_client

if TYPE_CHECKING:
    from httpx2 import URL
    from openai import AsyncOpenAI, RequestOptions

CONNECT_TIMEOUT_SECONDS = 10
GET_TIMEOUT_SECONDS = 15


def check_key_characters(key: str, variable: str) -> None:
    """Raise ModelError if the key from a variable cannot be sent in a header."""
    if not (key.isascii() and key.isprintable()):
        raise ModelError("key", f"{variable} holds a character that no key has: copy the key again.")


@lru_cache(maxsize=64)
def join_url(base_url: "URL", path: str) -> str:
    """Return the URL of a path under a base URL. Given only the path, the library works this out for every request."""
    return str(base_url.join(path.removeprefix("/")))


class Client:
    """Sends requests to one server. The `openai` package is slow to import, so it is loaded by the first request."""

    def __init__(self, profile: Profile, key: str | None = None) -> None:
        self.profile = profile
        self.key = key or os.environ.get(profile.key_variable or "", "").strip()
        self.openai: AsyncOpenAI | None = None
        self.stream_headers: dict[str, str] = {}  # Extra headers for streaming requests.
        # A bot may ignore `stream`, as a home-made one often does, and its redirects are not followed.
        self.is_for_bot = False

    async def stream(self, path: str, body: bytes, seconds_left: Callable[[], float]) -> AsyncGenerator[list[str]]:
        """Post a request, and yield the data of the events that arrive together. Time out at 0 `seconds_left`."""
        client = await self.connect()
        import openai
        from httpx2 import Response

        from .sse import await_with_deadline, read_events, read_unstreamed

        url = join_url(client.base_url, path)
        reply_started = False
        try:
            # The library's typed methods would walk the whole history, and parse each chunk once more than we do.
            pending_response = client.post(url, content=body, cast_to=Response, stream=True, options=self.post_options)
            response = await await_with_deadline(pending_response, seconds_left)
            is_json = response.headers.get("content-type", "").lower().startswith("application/json")
            read = read_unstreamed if is_json and self.is_for_bot else read_events
            async with aclosing(read(response, seconds_left)) as batches:
                async for events in batches:
                    reply_started = True
                    yield events
        except (openai.APIError, TimeoutError, ConnectionError) as error:
            raise error_from_exception(error, self.profile, self.key, reply_started) from None

    @property
    def post_options(self) -> "RequestOptions":
        """The library's options for a streaming request."""
        return {
            "headers": self.stream_headers,
            "follow_redirects": not self.is_for_bot,
            # These three save the library from copying its defaults and from making an unused idempotency key.
            "params": {},
            "security": {"bearer_auth": True},
            "idempotency_key": "",
        }

    def raise_if_error_event(self, data: str) -> None:
        """Raise the ModelError that an event holds, if it holds one."""
        if '"error"' not in data:  # This spares nearly every event from being parsed twice.
            return
        event = json.loads(data)
        if isinstance(event, dict) and event.get("error"):
            raise self.error_from_event(event["error"])

    def error_from_event(self, body: object) -> ModelError:
        """Return the ModelError for an error that the server sent inside a stream."""
        return error_from_response(IN_STREAM, body, self.profile, self.key)

    async def fetch_json(self, path: str, body: Json | None = None) -> Any:
        """Return the JSON response to a GET, or to a POST if there is a body.

        A path that starts with `../` is beside /v1 instead of under it, which is where servers describe themselves.
        """
        client = await self.connect()
        import openai

        url = path
        if path.startswith("../"):
            url = self.profile.base_url.removesuffix("/v1") + path.removeprefix("..")
        timeout_seconds = GET_TIMEOUT_SECONDS if body is None else self.profile.first_byte_seconds
        try:
            async with asyncio.timeout(timeout_seconds):
                if body:
                    return await client.post(url, body=body, cast_to=object)
                return await client.get(url, cast_to=object)
        except (openai.APIError, TimeoutError) as error:
            raise error_from_exception(error, self.profile, self.key, reply_started=False) from None
        except ValueError:
            raise malformed_response_error(reply_started=False) from None

    async def connect(self) -> "AsyncOpenAI":
        """Return the `openai` client, creating it on first use. Raise ModelError if the key is missing or malformed."""
        self.check_key()
        if self.openai is None:
            await asyncio.to_thread(import_module, "openai")  # The import takes long enough to freeze the screen.
        if self.openai is None:  # Another call may have created it during the import.
            self.openai = self.make_openai_client()
        return self.openai

    def check_key(self) -> None:
        variable = self.profile.key_variable or "key_variable in its profile"
        if self.profile.hosted and not self.key:
            raise ModelError("key", f"This server needs a key: set {variable} and start again.")
        check_key_characters(self.key, variable)

    def make_openai_client(self) -> "AsyncOpenAI":
        """Return a client with no retries and no read timeout, because Kestrel handles both itself."""
        import openai

        class OpenAIClient(openai.AsyncOpenAI):
            def platform_headers(self) -> dict[str, str]:
                """Leave out the six headers that describe this computer, which no server needs."""
                return {}

        key = self.key or "no-key"
        headers: dict[str, Any] = dict.fromkeys(self.headers_to_omit(), openai.omit)
        if self.profile.base_url == PRESETS["anthropic"].base_url:
            headers["anthropic-version"] = "2023-06-01"  # Its list of models is on its own API, which requires this.
        headers["Authorization"] = f"Bearer {key}"
        return OpenAIClient(
            base_url=self.profile.base_url,
            api_key=key,
            max_retries=0,
            http_client=make_http_client(self.profile.base_url),
            timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_SECONDS),
            default_headers=headers,
        )

    def headers_to_omit(self) -> list[str]:
        """Return the headers that the library fills from OPENAI_* variables, unless those are meant for this server."""
        if self.profile.key_variable == "OPENAI_API_KEY":
            return []
        names = ["OpenAI-Organization", "OpenAI-Project"]
        for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
            name = line.split(":")[0].strip()
            if name.lower() != "authorization":  # That one is replaced with this server's own key.
                names.append(name)
        return names

    async def close(self) -> None:
        if self.openai:
            await self.openai.close()
            self.openai = None
