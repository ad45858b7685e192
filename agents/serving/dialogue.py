"""The dialogue that a chat client sends with each request, as Kestrel's turns."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Self

from ...frozen import Frozen
from ..engine.conversation import MessageError, validate_message
from .messages import ChatMessage


class Dialogue(Frozen):
    """A client's system messages, each earlier message of the customer's with its reply, and the one to answer."""

    instructions: str
    exchanges: tuple[tuple[str, str], ...]
    message: str

    @classmethod
    def from_messages(cls, messages: Sequence[ChatMessage]) -> Self:
        """Read a request's messages. Neighbours in one role are joined, and tool calls and results are left out."""
        instructions = join_texts([message for message in messages if message.role in ("system", "developer")])
        spoken = [message for message in messages if message.role in ("user", "assistant") and message.text.strip()]
        if not spoken or spoken[-1].role != "user":
            raise MessageError("messages: The last message must be from the user, and cannot be empty.")
        texts = [validate_message(join_texts(list(run))) for _, run in groupby(spoken, attrgetter("role"))]
        if spoken[0].role == "assistant":
            del texts[0]  # A greeting answers no message, and models are not sent one.
        *earlier, message = texts
        exchanges = tuple(zip(earlier[::2], earlier[1::2], strict=True))
        return cls(instructions and validate_message(instructions), exchanges, message)


def join_texts(messages: Sequence[ChatMessage]) -> str:
    return "\n\n".join(message.text for message in messages).strip()
