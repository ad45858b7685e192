"""Post JSON to a bot, with every failure turned into a ModelError that holds neither its key nor its address."""

import asyncio
import codecs
import math
import os
from contextlib import aclosing
from importlib import import_module
from typing import TYPE_CHECKING

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from ....transcripts.values import Cause
from ..openai.client import CONNECT_TIMEOUT_SECONDS, check_key_characters
from ..openai.error_bodies import extract_message
from ..openai.failures import error_from_tls, parse_retry_after, quote_message
from ..openai.network import make_http_client, read_body
from ..protocol import ModelError
from .table import BotTable

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response

# As the wait before a retry, this means that there is none.
NEVER = math.inf


class BotClient:
    """Sends requests to one bot, and waits at most `seconds` for the whole of each response."""

    def __init__(self, table: BotTable, seconds: float) -> None:
        self.table = table
        self.seconds = seconds
        self.key = os.environ.get(table.key_variable or "", "").strip()
        self.http: AsyncClient | None = None
        # A bot that keeps the conversation may have acted on a message before it failed, so it is not sent it twice.
        self.wait_after_failure = NEVER if table.keeps_conversations else None

    def check_key(self) -> None:
        variable = self.table.key_variable
        if variable and not self.key:
            raise ModelError("key", f"The bot needs a key: set {variable} and start again.")
        check_key_characters(self.key, variable or "")

    @property
    def headers(self) -> dict[str, str]:
        headers = {"content-type": "application/json", "accept": "application/json"}
        headers |= {name.lower(): value for name, value in self.table.headers.items()}
        if self.key:
            name = self.table.key_header.lower()
            headers[name] = f"Bearer {self.key}" if name == "authorization" else self.key
        return headers

    async def post(self, url: str, body: JsonValue) -> JsonValue:
        """Return the JSON that the bot responds with."""
        http = await self.connect()
        import httpx2

        try:
            timeout = httpx2.Timeout(None, connect=CONNECT_TIMEOUT_SECONDS)
            request = httpx2.Request("POST", url, content=to_json(body), headers=self.headers)
            request.extensions["timeout"] = timeout.as_dict()
            async with asyncio.timeout(self.seconds):
                # A redirect could take the key and the customer's words to a server that the user never named.
                response = await http.send(request, stream=True, follow_redirects=False)
                async with aclosing(response):
                    content = await read_body(response)
        except TimeoutError:
            advice = "check that it is not overloaded, or raise its timeout_seconds"
            raise ModelError("timeout", f"The bot did not answer within {self.seconds:g} seconds: {advice}.") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            unreachable = ModelError("unreachable", "The bot cannot be reached: start it, or correct its url.")
            raise error_from_tls(error) or unreachable from None
        except httpx2.HTTPError:
            text = "The bot broke off before its response was whole: check that it is still running, then retry."
            raise ModelError("broken", text, self.wait_after_failure) from None
        if not response.is_success:
            raise self.error_from_status(response, content)
        try:
            data: JsonValue = from_json(content.removeprefix(codecs.BOM_UTF8))
        except ValueError:
            text = "The bot's response is not JSON: check its url, and that it is not asked to stream."
            raise ModelError("garbled", text) from None
        return data

    async def connect(self) -> "AsyncClient":
        if self.http is None:
            await asyncio.to_thread(import_module, "openai")  # The import takes long enough to freeze the screen.
        if self.http is None:  # Another call may have created it during the import.
            self.http = make_http_client(self.table.url)
        return self.http

    def error_from_status(self, response: "Response", content: bytes) -> ModelError:
        """Return the ModelError for a response that is not a success, with the bot's own message."""
        cause, advice = self.explain(response.status_code)
        message = "" if response.is_redirect else extract_message(content.decode(errors="replace"), self.key)
        text = f"The bot answered with HTTP {response.status_code}{quote_message(message, self.table.url)}: {advice}."
        retry_after = parse_retry_after(response.headers.get("retry-after", ""))
        return ModelError(cause, text, retry_after if cause == "busy" else self.wait_after_failure)

    def explain(self, status: int) -> tuple[Cause, str]:
        """Return the cause that an HTTP status stands for, and what to do about it."""
        variable = self.table.key_variable
        if status < 400:
            return "not_found", "a redirect is not followed, so set its url to the final address"
        if status in (401, 403):
            return "key", f"set {variable} to a valid key" if variable else "give it a key_variable in the config"
        if status in (404, 405):
            return "not_found", "check its url, which has to take a POST"
        if status in (408, 429, 503):
            return "busy", "wait a moment, then retry"
        if status < 500:
            return "refused", "check its body in the config"
        return "server", "look at its log, then retry"

    async def close(self) -> None:
        if self.http:
            await self.http.aclose()
            self.http = None
