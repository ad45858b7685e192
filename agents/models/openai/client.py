"""The `openai` client for one server, with every failure turned into a ModelError."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from ....transcripts.requests import Json
from ..profiles import PRESETS, Profile
from ..protocol import ModelError
from .failures import BROKE_OFF, IN_STREAM, explain, refusal
from .network import http_client

if TYPE_CHECKING:
    from openai import AsyncOpenAI

CONNECT_SECONDS = 10
QUESTION_SECONDS = 15


class Client:
    def __init__(self, profile: Profile, key: str | None = None) -> None:
        self.profile = profile
        self.key = key or os.environ.get(profile.key_variable or "", "").strip()
        self.openai: AsyncOpenAI | None = None
        self.stream_headers: dict[str, str] = {}

    async def stream(self, path: str, body: Json, seconds_left: Callable[[], float]) -> AsyncGenerator[str]:
        """Yield each event's data, for as long as there are `seconds_left`."""
        client, begun = await self.connect(), False
        import openai
        from httpx2 import Response

        from .sse import events, within

        try:
            # The typed helper would walk the whole history, and parse each chunk once more than we do.
            posting = client.post(
                path, content=to_json(body), cast_to=Response, stream=True, options={"headers": self.stream_headers}
            )
            async with aclosing(events(await within(seconds_left, posting), seconds_left)) as chunks:
                async for chunk in chunks:
                    if '"error"' in chunk and isinstance(said := json.loads(chunk), dict) and said.get("error"):
                        raise self.error_in_stream(said["error"])
                    begun = True
                    yield chunk
        except (openai.APIError, TimeoutError, ConnectionError) as error:
            raise explain(error, self.profile, self.key, begun) from None

    async def ask(self, path: str, body: Json | None = None) -> Any:
        """The JSON at a path. One that starts with `../` is beside /v1, where servers describe themselves."""
        client = await self.connect()
        import openai

        url = self.profile.base_url.removesuffix("/v1") + path[2:] if path.startswith("../") else path
        try:
            async with asyncio.timeout(QUESTION_SECONDS if body is None else self.profile.first_byte_seconds):
                return await (client.post(url, body=body, cast_to=object) if body else client.get(url, cast_to=object))
        except (openai.APIError, TimeoutError) as error:
            raise explain(error, self.profile, self.key, begun=False) from None
        except ValueError:
            raise self.nonsense(begun=False) from None

    def error_in_stream(self, body: object) -> ModelError:
        return refusal(IN_STREAM, body, self.profile, self.key)

    def nonsense(self, begun: bool) -> ModelError:
        if begun:
            return ModelError("broken", BROKE_OFF)
        cure = "check that the base URL is the server's API, which often ends in /v1"
        return ModelError("garbled", f"The server's answer was empty, or was not a chat stream: {cure}.")

    async def connect(self) -> "AsyncOpenAI":
        variable = self.profile.key_variable or "key_variable in its profile"
        if self.profile.hosted and not self.key:
            raise ModelError("key", f"This server needs a key: set {variable} and start again.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ModelError("key", f"{variable} holds a character that no key has: copy the key again.")
        if self.openai is None:
            await asyncio.to_thread(import_module, "openai")  # It takes long enough to freeze a screen.
        import openai

        key = self.key or "no-key"
        headers: dict[str, Any] = dict.fromkeys(self.foreign_headers(), openai.omit)
        if self.profile.base_url == PRESETS["anthropic"].base_url:
            headers["anthropic-version"] = "2023-06-01"  # Its list of models is on its own API, which requires this.
        self.openai = self.openai or openai.AsyncOpenAI(
            base_url=self.profile.base_url,
            api_key=key,
            max_retries=0,
            http_client=http_client(self.profile.base_url),
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            default_headers=headers | {"Authorization": f"Bearer {key}"},
        )
        return self.openai

    def foreign_headers(self) -> list[str]:
        """The client adds these from OPENAI_* variables, which are not meant for any other server."""
        if self.profile.key_variable == "OPENAI_API_KEY":
            return []
        custom = [line.split(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        return ["OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization")]

    async def close(self) -> None:
        if self.openai:
            await self.openai.close()
            self.openai = None
