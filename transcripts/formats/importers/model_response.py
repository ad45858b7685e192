"""Read a model's response in any provider's form: its token counts, how it ended, and the messages that it makes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from ....frozen import Frozen, replace
from ...values import Amount, Count, Finish, Usage, adapter
from ..errors import FormatError
from ..json_values import Value
from .conversation import AgentMessage, LoggedMessage
from .fields import Content, Text, normalise_name, read_time

TIME_KEYS = ("completed_at", "timestamp", "created_at", "created")
# The stop reasons and statuses of a response that is not complete.
FINISHES: dict[str, Finish] = {
    "length": "cut_off",
    "max_tokens": "cut_off",
    "max_output_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "incomplete": "cut_off",
    "in_progress": "cut_off",
    "queued": "cut_off",
    "cancelled": "cut_off",
    "abandoned": "abandoned",
    "content_filter": "error",
    "refusal": "error",
    "error": "error",
    "failed": "error",
}


def any_of(*paths: str) -> AliasChoices:
    """Return the aliases of a field that may be at any of some dotted paths."""
    return AliasChoices(*(AliasPath(*path.split(".")) for path in paths))


class TokenCounts(BaseModel):
    """Token counts as OpenAI's two APIs, Anthropic and LangChain name them."""

    input: Count = Field(validation_alias=any_of("prompt_tokens", "input_tokens", "promptTokens"))
    output: Count | None = Field(
        None, validation_alias=any_of("completion_tokens", "output_tokens", "completionTokens")
    )
    cached: Count | None = Field(
        None,
        validation_alias=any_of(
            "cache_read_input_tokens",
            "prompt_tokens_details.cached_tokens",
            "input_tokens_details.cached_tokens",
            "input_token_details.cache_read",
        ),
    )
    cache_write: Count | None = Field(
        None,
        validation_alias=any_of(
            "cache_creation_input_tokens",
            "prompt_tokens_details.cache_write_tokens",
            "input_tokens_details.cache_write_tokens",
            "input_token_details.cache_creation",
        ),
    )
    reasoning: Count | None = Field(
        None,
        validation_alias=any_of(
            "completion_tokens_details.reasoning_tokens",
            "output_tokens_details.reasoning_tokens",
            "output_tokens_details.thinking_tokens",
            "output_token_details.reasoning",
        ),
    )
    cost: Amount | dict[str, object] | None = None  # OpenRouter gives dollars, and some servers give a breakdown.


def read_usage(usage: Value) -> Usage | None:
    """Return the token counts of a response, or None if it has none."""
    if usage.first_of("prompt_tokens", "input_tokens", "promptTokens").data is None:
        return None
    counts = usage.validate(adapter(TokenCounts))
    input_tokens = counts.input
    has_anthropic_keys = usage.has_key("cache_read_input_tokens") or usage.has_key("cache_creation_input_tokens")
    if has_anthropic_keys and not usage.has_key("prompt_tokens"):  # Only Anthropic counts cached tokens apart.
        input_tokens += (counts.cached or 0) + (counts.cache_write or 0)
    return Usage(
        input_tokens,
        counts.output or 0,
        cached_tokens=counts.cached,
        cache_write_tokens=counts.cache_write,
        reasoning_tokens=counts.reasoning,
        dollars=counts.cost if isinstance(counts.cost, float) else None,
    )


def read_finish(response: Value) -> Finish:
    """Return how a response ended."""
    reason = response.get("incomplete_details").get("reason").data
    reason = reason or response.first_of("stop_reason", "finish_reason", "done_reason", "status").data
    return FINISHES.get(normalise_name(reason), "complete")


def time_of(message: Value) -> tuple[float, tuple[str, ...]]:
    """Return the time of a message or a response, and what is left out if that is in a form such as "10:32 AM"."""
    with suppress(FormatError):
        return read_time(message.first_of(*TIME_KEYS)), ()
    return 0.0, ("a time that is not in ISO 8601 or Unix seconds",)


class CallDetails(Frozen):
    """What a response says about the call that it answers."""

    agent: str = ""
    model: str = ""
    usage: Usage | None = None
    finish: Finish = "complete"
    began_at: float = 0.0
    at: float = 0.0
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, response: Value) -> "CallDetails":
        at, left_out = time_of(response)
        began_at, _ = time_of(response.without("completed_at"))
        return cls(
            model=response.first_of("model_name", "model").validate(adapter(Text)),
            usage=read_usage(response.first_of("usage", "token_usage", "tokenUsage")),
            finish=read_finish(response),
            began_at=began_at,
            at=at,
            left_out=left_out,
        )

    def apply_to(self, pieces: Iterable[LoggedMessage]) -> list[LoggedMessage]:
        """Return the messages that the pieces of a response make, with these details.

        A tool that the server ran splits a response into several messages. The last gets all of its tokens.
        """
        messages = join_pieces(pieces)
        if not any(isinstance(message, AgentMessage) for message in messages):
            messages.append(AgentMessage(""))
        positions = {index: message for index, message in enumerate(messages) if isinstance(message, AgentMessage)}
        first_index = min(positions)
        last_index = max(positions)
        for index, message in positions.items():
            message = replace(message, agent=self.agent, model=self.model, usage=Usage() if self.usage else None)
            if index == first_index:
                message = replace(message, began_at=self.began_at)
            if index == last_index:
                left_out = message.left_out + self.left_out
                message = replace(message, usage=self.usage, finish=self.finish, at=self.at, left_out=left_out)
            messages[index] = message
        return messages


def read_pieces(parts: Sequence[Value], read_part: Callable[[Value], list[LoggedMessage]]) -> Iterator[LoggedMessage]:
    """Yield a message for each tool call, result or run of text in a response's content.

    `read_part` reads the parts that belong to one format, and returns nothing for the rest.
    """
    plain_parts: list[Value] = []
    for part in parts:
        pieces = read_part(part)
        if not pieces:
            plain_parts.append(part)
            continue
        yield from read_plain_parts(plain_parts)
        plain_parts = []
        yield from pieces
    yield from read_plain_parts(plain_parts)


def read_plain_parts(parts: list[Value]) -> list[LoggedMessage]:
    content = Content.of_parts(parts)
    return [AgentMessage(content.text, thinking=content.thinking, left_out=content.left_out)] if parts else []


def join_pieces(pieces: Iterable[LoggedMessage]) -> list[LoggedMessage]:
    """Return some messages with each run of an agent's pieces joined into one message."""
    messages: list[LoggedMessage] = []
    for _, group in groupby(pieces, author_of):
        run = list(group)
        from_agent = [piece for piece in run if isinstance(piece, AgentMessage)]
        messages += [join_agent_pieces(from_agent)] if from_agent else run
    return messages


def author_of(piece: LoggedMessage) -> str | None:
    return piece.agent if isinstance(piece, AgentMessage) else None


def join_agent_pieces(pieces: list[AgentMessage]) -> AgentMessage:
    return replace(
        pieces[-1],
        text="\n\n".join(piece.text for piece in pieces if piece.text),
        tool_calls=tuple(call for piece in pieces for call in piece.tool_calls),
        thinking="\n\n".join(piece.thinking for piece in pieces if piece.thinking),
        left_out=tuple(part for piece in pieces for part in piece.left_out),
    )
