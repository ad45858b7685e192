"""Turn a server's stream into a usable reply: without `<think>` or tool-call tags, and within its length limit.

A *repair* is any irregularity that is recorded, such as a misspelt tool name or a server that ignored the token limit.
An *echo* is data, such as reasoning, that the server wants sent back in later requests.
"""

from ....transcripts.requests import Request, ToolCall
from ....transcripts.values import Repair
from ..parsing.literals import is_json
from ..parsing.markup import MarkupFilter
from ..parsing.repairs import repair_call
from ..protocol import END_MARKER, Delta, Done
from .accumulator import Accumulator
from .failures import error_from_finish_reason

# Four characters a token is typical. Ten, plus a margin, is reached only by a server that ignores the token limit.
MAX_CHARACTERS_PER_TOKEN = 10
SPARE_CHARACTERS = 8000
MAX_CHARACTERS = 2_000_000
# Some providers do not count thinking against the token limit, and encrypted thinking is longer still.
THINKING_LIMIT_FACTOR = 8
ECHO_LIMIT_FACTOR = 100
MAX_STREAM_REPAIRS = 8  # How many of the accumulator's repairs are recorded. A stream could need one in every chunk.


class Reply:
    """One reply as it streams in. Pass events to `add` and call `take_text`, and at the end `flush` and `done`."""

    def __init__(self, request: Request, accumulator: Accumulator) -> None:
        self.tools = request.tools
        self.accumulator = accumulator
        self.markup_filter = MarkupFilter(
            [tool.name for tool in request.tools],
            expects_json="response_format" in request.dialect.extra,
            # Markup that the model only quotes from the customer must not be run as a call.
            customer_message=last_customer_message(request),
        )
        self.max_tokens = request.max_tokens
        self.max_length = min(MAX_CHARACTERS_PER_TOKEN * request.max_tokens + SPARE_CHARACTERS, MAX_CHARACTERS)
        self.new_deltas: list[Delta] = []
        self.chunks = 0
        self.text_length = 0
        self.thinking_length = 0
        self.has_received_event = False
        self.has_end_marker = False
        self.has_overrun = False  # The stream went far past its token limit, and should be read no further.

    @property
    def length(self) -> int:
        """How many characters the model has written, of every kind."""
        return (
            self.text_length + self.thinking_length + self.accumulator.tool_call_length + self.accumulator.echo_length
        )

    @property
    def is_cut_off(self) -> bool:
        """Whether a length limit stopped the reply, either the server's or ours."""
        finish_reason = self.accumulator.finish_reason or ""
        usage = self.accumulator.usage
        # Some servers give the finish reason "stop" even at the limit. Those that ignore the limit count past it.
        used_every_token = usage is not None and usage.output_tokens == self.max_tokens
        return self.has_overrun or used_every_token or finish_reason.startswith(("length", "max_tokens"))

    def add(self, data: str) -> None:
        """Take in one event."""
        if data == END_MARKER:
            self.has_end_marker = True
            return
        self.has_received_event = True
        delta = self.accumulator.add(data)
        if not self.text_length and delta.text.isspace() and self.accumulator.prompt_progress:
            return  # llama.cpp may send a line break before it has read the prompt.
        if delta.text or delta.thinking:
            self.new_deltas.append(delta)
            self.text_length += len(delta.text)
            self.thinking_length += len(delta.thinking)

    def take_text(self) -> Delta:
        """Return what can be shown of the events since the last call, as one delta."""
        delta = Delta.join(self.new_deltas)
        self.chunks += len(self.new_deltas)
        self.new_deltas = []
        self.has_overrun = (
            self.text_length + self.accumulator.tool_call_length > self.max_length
            or self.thinking_length > THINKING_LIMIT_FACTOR * self.max_length
            or self.accumulator.echo_length > ECHO_LIMIT_FACTOR * self.max_length
        )
        if self.has_overrun:
            delta = Delta(delta.text[: self.max_length], delta.thinking[: self.max_length])
        return self.markup_filter.add(delta)

    def flush(self) -> Delta:
        """Return the text that had to wait for the end of the stream."""
        is_complete = self.accumulator.finish_reason is not None and not self.is_cut_off
        last_delta = self.markup_filter.add(self.accumulator.flush())
        return last_delta + self.markup_filter.finish(is_complete)

    def done(self) -> Done:
        """Return the last item of the stream, with the reply's tool calls and usage.

        Raise ModelError if the finish reason is a failure, and ValueError if the stream seems to have ended early.
        """
        if self.has_overrun:
            return Done(cut_off=True, repairs=(Repair("overrun", f"{self.length:,} characters"),))
        finish_reason = self.accumulator.finish_reason
        usage = self.accumulator.usage
        error = error_from_finish_reason(finish_reason, usage) if finish_reason else None
        if error:
            raise error
        calls, repairs = self.repaired_calls()
        if finish_reason is None:
            # Without a finish reason, only complete tool calls in a stream that ended properly can be trusted.
            ended_properly = self.has_end_marker or usage is not None  # Usage comes in the last chunk.
            if not (ended_properly and calls and all(map(self.has_complete_arguments, calls))):
                raise ValueError("the stream ended without a finish reason")
            repairs.append(Repair("no_finish_reason"))
        # Reasoning is sent back only beside the tool calls that it led to. `phase`, by which OpenAI's Responses API
        # tells commentary from a final answer, is always sent back.
        echo = {key: value for key, value in self.accumulator.echo.items() if calls or key == "phase"}
        return Done(tuple(calls), self.is_cut_off, usage, echo, tuple(repairs), self.chunks)

    def repaired_calls(self) -> tuple[list[ToolCall], list[Repair]]:
        """Return the reply's tool calls after repair, and every repair that the reply needed.

        A call that came twice under one id, or both natively and as text, is returned once.
        """
        distinct_stream_repairs = dict.fromkeys(self.accumulator.repairs[:MAX_STREAM_REPAIRS])
        repairs = [*self.markup_filter.repairs, *distinct_stream_repairs]
        calls: list[ToolCall] = []
        for raw_call in (*self.accumulator.calls, *self.markup_filter.calls):
            call, call_repairs = repair_call(raw_call, self.tools)
            repairs += call_repairs
            if not any(is_duplicate(call, earlier) for earlier in calls):
                calls.append(call)
        return calls, repairs

    def has_complete_arguments(self, call: ToolCall) -> bool:
        """Return whether a call's arguments are valid JSON, or are empty for a tool that requires none."""
        if call.arguments:
            return is_json(call.arguments)
        return any(tool.name == call.name and not tool.parameters.get("required") for tool in self.tools)


def last_customer_message(request: Request) -> str:
    """Return what the customer last wrote, skipping the user messages that Kestrel adds itself."""
    for message in reversed(request.messages):
        if message.role == "user" and message.purpose == "history":  # Notes have another purpose.
            return message.content
    return ""


def is_duplicate(call: ToolCall, earlier: ToolCall) -> bool:
    """Return whether a call repeats an earlier one's name and arguments, and its id is empty or the same."""
    if call.name != earlier.name or call.id not in ("", earlier.id):
        return False
    return call.arguments.replace(" ", "") == earlier.arguments.replace(" ", "")
