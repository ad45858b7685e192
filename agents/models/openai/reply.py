"""Turn a server's stream into a reply that can be trusted: free of markup, within its limit, and with sound calls."""

from ....transcripts.requests import Message, Request, ToolCall
from ....transcripts.values import Repair
from ..parsing.literals import is_json
from ..parsing.markup import MarkupFilter
from ..parsing.repairs import repair_call
from ..protocol import END_MARKER, Delta, Done
from .accumulator import Accumulator
from .failures import failure_at_finish

# A token is about four characters, so only a server that ignores the token limit gets near these.
CHARACTERS_PER_TOKEN = 10
SPARE_CHARACTERS = 8000
MOST_CHARACTERS = 2_000_000
# Some providers leave thinking out of the limit, and encrypted thinking is longer still.
THINKING_FACTOR = 8
ECHO_FACTOR = 100


class Reply:
    """`has_overrun` says that the stream went far past its token limit, and should be read no further."""

    def __init__(self, request: Request, accumulator: Accumulator) -> None:
        self.tools = request.tools
        self.accumulator = accumulator
        customers_words = (message.content for message in reversed(request.messages) if is_customers(message))
        self.markup = MarkupFilter(
            [tool.name for tool in request.tools],
            is_json="response_format" in request.dialect.extra,
            pasted=next(customers_words, ""),
        )
        self.limit = min(CHARACTERS_PER_TOKEN * request.max_tokens + SPARE_CHARACTERS, MOST_CHARACTERS)
        self.text_length = 0
        self.thinking_length = 0
        self.has_begun = False
        self.has_end_marker = False
        self.has_overrun = False

    @property
    def length(self) -> int:
        """How many characters the model has written, of every kind."""
        return self.text_length + self.thinking_length + self.accumulator.call_length + self.accumulator.echo_length

    def add(self, data: str) -> Delta:
        """Take in one event, and return the text that can be shown now."""
        if data == END_MARKER:
            self.has_end_marker = True
            return Delta()
        self.has_begun = True
        delta = self.accumulator.add(data)
        if not self.text_length and delta.text.isspace() and self.accumulator.progress:
            return Delta()  # llama.cpp may send a line break before it has read the prompt.
        self.text_length += len(delta.text)
        self.thinking_length += len(delta.thinking)
        self.has_overrun = (
            self.text_length + self.accumulator.call_length > self.limit
            or self.thinking_length > THINKING_FACTOR * self.limit
            or self.accumulator.echo_length > ECHO_FACTOR * self.limit
        )
        if self.has_overrun:
            delta = Delta(delta.text[: self.limit], delta.thinking[: self.limit])
        return self.markup.add(delta)

    def flush(self) -> Delta:
        """Return the text that had to wait for the end of the stream."""
        whole = self.accumulator.finish is not None and not self.is_cut_off
        return self.markup.add(self.accumulator.flush()) + self.markup.finish(whole)

    @property
    def is_cut_off(self) -> bool:
        return self.has_overrun or (self.accumulator.finish or "").startswith(("length", "max_tokens"))

    def done(self) -> Done:
        """Return how the reply ended. Raises ModelError if the server failed, and ValueError if it did not say."""
        gathered = self.accumulator
        if self.has_overrun:
            return Done(cut_off=True, repairs=(Repair("overrun", f"{self.length:,} characters"),))
        if gathered.finish and (failure := failure_at_finish(gathered.finish, gathered.usage)):
            raise failure
        calls, repairs = self.repaired_calls()
        if gathered.finish is None:
            has_ended = self.has_end_marker or gathered.usage is not None
            if not (has_ended and calls and all(map(self.is_whole, calls))):
                raise ValueError("the stream ended without a finish reason")
            repairs.append(Repair("no_finish_reason"))
        # Reasoning goes back only beside the calls that it led to.
        echo = {key: value for key, value in gathered.echo.items() if calls or key == "phase"}
        return Done(tuple(calls), self.is_cut_off, gathered.usage, echo, tuple(repairs))

    def repaired_calls(self) -> tuple[list[ToolCall], list[Repair]]:
        """A call that came twice under one id, or both as text and as a call, is made once."""
        repairs = [*self.markup.repairs, *dict.fromkeys(self.accumulator.repairs[:8])]
        calls: list[ToolCall] = []
        for written in (*self.accumulator.calls, *self.markup.calls):
            call, repaired = repair_call(written, self.tools)
            repairs += repaired
            if not any(is_repeat(call, earlier) for earlier in calls):
                calls.append(call)
        return calls, repairs

    def is_whole(self, call: ToolCall) -> bool:
        needs_nothing = any(tool.name == call.name and not tool.parameters.get("required") for tool in self.tools)
        return is_json(call.arguments) or (needs_nothing and not call.arguments)


def is_customers(message: Message) -> bool:
    return message.role == "user" and message.purpose == "history"


def is_repeat(call: ToolCall, earlier: ToolCall) -> bool:
    if call.name != earlier.name or call.id not in ("", earlier.id):
        return False
    return call.arguments.replace(" ", "") == earlier.arguments.replace(" ", "")
