"""A bot at any HTTP endpoint that takes and returns JSON, as a table in the config describes it."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pydantic import JsonValue, ValidationError

from ....transcripts.requests import Dialect, Message, Request
from ....transcripts.values import UNREPORTED, Price, Usage, adapter
from ...hashing import short_hash
from ..openai import prices
from ..profiles import Profile
from ..protocol import Delta, Done, Model, ModelError
from ..secrets import KeyMasker
from .client import BotClient
from .paths import describe_nearest, values_at
from .table import BotTable
from .template import fill, fill_text

MAX_REPLY_CHARACTERS = 100_000


@dataclass
class Delivery:
    """How many messages one call has delivered to a bot, the bot's own session, and what the messages used."""

    count: int = 0
    session: JsonValue = None
    usage: Usage = field(default_factory=Usage)


class HttpBot(Model):
    """Posts the dialogue in a table's `body`, and finds the reply in the response.

    A reply's `echo` keeps the id of its conversation, and that of the bot's own session.
    """

    is_bot = True
    takes_tools = False

    def __init__(self, name: str, table: BotTable, profile: Profile) -> None:
        self.name = name
        self.table = table
        self.profile = profile
        self.client = BotClient(table, profile.first_byte_seconds)
        self.origin = short_hash(table.model_dump_json(include={"url", "body", "reply"}))
        self.retries = profile.retries
        self.parallel = profile.parallel
        self.concurrency_limit = asyncio.Semaphore(profile.parallel)
        # By conversation. A retry goes on from these, so that it does not send an earlier message again.
        self.unfinished_deliveries: dict[str | None, Delivery] = {}

    async def prepare(self) -> None:
        self.client.check_key()

    def dialect_in(self, session_id: str) -> Dialect:
        if not self.table.keeps_conversations:
            return self.dialect
        return Dialect(extra={"conversation_id": str(uuid.uuid5(uuid.NAMESPACE_OID, session_id))})

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        conversation_id = request.dialect.extra.get("conversation_id")
        messages = request.messages
        own_replies = [message for message in messages if message.echo.get("conversation_id", "") == conversation_id]
        delivery = Delivery(session=own_replies[-1].echo.get("session") if own_replies else None)
        missed = self.missed_messages(messages, has_replied=bool(own_replies))
        if missed:
            delivery = self.unfinished_deliveries.setdefault(conversation_id, delivery)
        for length in missed[delivery.count :]:
            await self.deliver(messages[:length], conversation_id, delivery)
        response = await self.deliver(messages, conversation_id, delivery)
        self.unfinished_deliveries.pop(conversation_id, None)
        yield Delta(self.reply_in(response))
        echo = {"conversation_id": conversation_id, "session": delivery.session} if conversation_id else {}
        yield Done(usage=delivery.usage, echo=echo)

    async def deliver(self, messages: Sequence[Message], conversation_id: str | None, delivery: Delivery) -> JsonValue:
        """Post the last of some messages, note that it arrived, and return the response."""
        response = await self.send(messages, conversation_id, delivery.session)
        delivery.count += 1
        delivery.session = self.session_in(response) or delivery.session
        delivery.usage += self.usage_in(response)
        return response

    def missed_messages(self, messages: Sequence[Message], has_replied: bool) -> list[int]:
        """Return the positions, from 1, of the customer's earlier messages that the bot has to be sent first.

        A lane or a fork is a new conversation to a bot that keeps its own history, though it may begin at any turn.
        """
        if has_replied or self.table.is_sent_history or not self.table.keeps_conversations:
            return []
        pairs = enumerate(pairwise(messages), 1)
        return [position for position, (first, second) in pairs if (first.role, second.role) == ("user", "assistant")]

    async def send(self, messages: Sequence[Message], conversation_id: str | None, session: JsonValue) -> JsonValue:
        """Post the last of some messages, and return the response."""
        dialogue: list[JsonValue] = [{"role": message.role, "content": message.content} for message in messages]
        values: dict[str, JsonValue] = {
            "message": messages[-1].content,
            "messages": dialogue,
            "history": dialogue[:-1],
            "conversation_id": conversation_id,
            "session": session,
        }
        return await self.client.post(fill_text(self.table.url, values), fill(self.table.body, values))

    def reply_in(self, response: JsonValue) -> str:
        """Return the text at the reply's path. Several texts, as some bots send, become paragraphs."""
        path = self.table.reply
        found = values_at(response, path)
        values = [item for value in found for item in (value if isinstance(value, list) else [value])]
        texts = [str(value) for value in values if isinstance(value, str | int | float)]
        if not texts:
            nearest = self.mask_secrets(describe_nearest(response, path))
            text = f"The bot's response has no text at `{path}` ({nearest}): correct its reply in the config."
            raise ModelError("garbled", text)
        reply = "\n\n".join(texts)
        if len(reply) > MAX_REPLY_CHARACTERS:
            text = f"The bot's reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters: look at its log."
            raise ModelError("garbled", text)
        return self.mask_secrets(reply)

    def session_in(self, response: JsonValue) -> str | int | None:
        """Return the id of the bot's own session, if the response has one."""
        for value in values_at(response, self.table.session) if self.table.session else ():
            if isinstance(value, str | int):
                return self.mask_secrets(value) if isinstance(value, str) else value
        return None

    def usage_in(self, response: JsonValue) -> Usage:
        """Return the tokens that a response reports. They are unknown unless it has valid counts of both kinds."""
        if not self.table.input_tokens:
            return UNREPORTED
        inputs = values_at(response, self.table.input_tokens)
        outputs = values_at(response, self.table.output_tokens)
        try:
            counts = adapter(list[int])
            totals = {
                "input_tokens": sum(counts.validate_python(inputs)),
                "output_tokens": sum(counts.validate_python(outputs)),
            }
            usage = adapter(Usage).validate_python(totals)
        except ValidationError:
            return UNREPORTED
        return usage if usage.input_tokens and outputs else UNREPORTED

    def price(self, input_tokens: int) -> Price | None:
        return prices.price(self.profile, self.name, input_tokens)

    def mask_secrets(self, text: str) -> str:
        return KeyMasker(self.client.key).mask_secrets(text)

    async def close(self) -> None:
        await self.client.close()
