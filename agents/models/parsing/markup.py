"""Separate a streaming reply from the markup that a server left in it: thinking, tool calls and control tokens."""

import re
from collections.abc import Sequence

from ....transcripts.requests import ToolCall
from ....transcripts.turns import END_OF_THINKING
from ....transcripts.values import Repair
from ..protocol import Delta
from .markup_forms import (
    ANY_OPENING,
    FORMS,
    MAX_OPENING_LENGTH,
    MAX_THINKING_END_LENGTH,
    MAY_START_MARKUP,
    PARTIAL_OPENING,
    THINKING_END,
    MarkupKind,
)
from .quoting import is_in_quotes, is_mid_sentence, is_quoted_call
from .repairs import match_tool_name
from .text_calls import read_calls, read_malformed_call

# A false start is an opening that turns out to be plain text. Each costs a pass over the rest of the reply, and a model
# that is stuck in a loop writes thousands.
MAX_FALSE_STARTS = 50


class MarkupFilter:
    """Filters one streaming reply, and lets through as text only what is certainly meant for the reader.

    Pass each delta to `add`, then call `finish`. After that, `calls` holds the tool calls that were written as text,
    and `repairs` says which kinds of markup were removed.

    From anything that may be a tool call, the rest of the stream is buffered, because only what follows shows whether
    the model is making the call or quoting it. A call that was copied from `customer_message` is never made. If the
    request `expects_json`, JSON without a marker is never taken for a call.
    """

    def __init__(self, tool_names: Sequence[str], expects_json: bool = False, customer_message: str = "") -> None:
        self.tool_names = tool_names
        self.expects_json = expects_json
        self.customer_message = customer_message
        self.calls: list[ToolCall] = []
        self.repairs: list[Repair] = []
        self.plain_text = ""  # Everything so far that was found not to be markup.
        self.buffer = ""  # What has arrived and is not yet classified.
        self.at_line_start = True
        self.in_thinking = False
        self.has_seen_thinking = False
        self.is_waiting_for_end = False  # The buffer cannot be classified until the stream ends.
        self.is_turn_over = False  # Whatever else arrives is dropped.
        self.false_starts = 0

    def add(self, delta: Delta) -> Delta:
        """Take in the next delta, and return the text and thinking that can be shown now."""
        if delta.thinking:
            self.has_seen_thinking = True
        # Most deltas are plain text in the middle of a line, and pass straight through.
        if not (self.buffer or self.at_line_start or self.in_thinking or MAY_START_MARKUP.search(delta.text)):
            self.plain_text += delta.text
            return delta
        self.buffer += delta.text
        return Delta(thinking=delta.thinking) + self.drain_buffer(stream_ended=False)

    def finish(self, is_complete: bool) -> Delta:
        """Return what is still buffered. Unless the stream `is_complete`, drop any half-written tag at its end."""
        if not is_complete:
            self.buffer = re.sub(r"(?:<[\w|/]*|\[[A-Z_]+)\Z", "", self.buffer)
        self.is_waiting_for_end = False
        return self.drain_buffer(stream_ended=True)

    def drain_buffer(self, stream_ended: bool) -> Delta:
        """Consume as much of the buffer as can be classified, and return the text and thinking in it."""
        output = Delta()
        while self.buffer and not (self.is_waiting_for_end or self.is_turn_over):
            length_before = len(self.buffer)
            if self.in_thinking:
                output += self.consume_thinking(stream_ended)
            else:
                output += self.consume_text(stream_ended)
            if len(self.buffer) == length_before:
                break
        return output

    def consume_thinking(self, stream_ended: bool) -> Delta:
        """Consume thinking up to its closing tag. Until that arrives, keep back enough to hold a part of one."""
        closing_tag = THINKING_END.search(self.buffer)
        if closing_tag is None:
            length = len(self.buffer) if stream_ended else max(len(self.buffer) - MAX_THINKING_END_LENGTH, 0)
            return Delta(thinking=self.pop_markup(length))
        self.in_thinking = False
        thinking_and_tag = self.pop_markup(closing_tag.end())
        return Delta(thinking=thinking_and_tag[: closing_tag.start()])

    def consume_text(self, stream_ended: bool) -> Delta:
        """Consume the plain text before the next opening of markup, or the markup if the buffer starts with it."""
        # A stand-in for the previous character makes `\A` and `^` match only at the start of the reply or of a line.
        if not self.plain_text:
            self.buffer = self.buffer.lstrip()
            previous_character = ""
        elif self.at_line_start:
            previous_character = "\n"
        else:
            previous_character = "."
        text = previous_character + self.buffer
        start = len(previous_character)

        end = len(text)
        if not stream_ended:
            partial_opening = PARTIAL_OPENING.search(text, max(start, end - MAX_OPENING_LENGTH))
            if partial_opening:
                end = partial_opening.start()

        opening = ANY_OPENING.search(text, start)
        if opening is None or opening.start() >= end:
            return self.release_text(end - start)
        if opening.start() > start:
            return self.release_text(opening.start() - start)
        assert opening.lastindex is not None
        form = FORMS[opening.lastindex - 1]
        return self.consume_markup(form.kind, opening[0], stream_ended)

    def consume_markup(self, kind: MarkupKind, opening: str, stream_ended: bool) -> Delta:
        """Handle the opening at the start of the buffer: remove the markup, release it as text, or wait for more."""
        if self.is_plain_text(kind, opening):
            return self.release_text(len(opening))
        if kind in ("token", "end of turn", "plan"):
            self.drop_token_or_plan(kind, opening)
            return Delta()
        is_thinking_tag = kind in ("thinking", "end of thinking")
        # In mid-sentence, a thinking tag may only be a mention. A closing tag after it shows that it is real.
        if is_thinking_tag and (not is_mid_sentence(self.plain_text) or THINKING_END.search(self.buffer, len(opening))):
            return self.consume_thinking_tag(kind, opening)
        if not stream_ended:
            self.is_waiting_for_end = True
            return Delta()
        if is_thinking_tag or not self.consume_calls(is_tagged=kind == "call"):
            self.false_starts += 1
            return self.release_text(len(opening))
        return Delta()

    def is_plain_text(self, kind: MarkupKind, opening: str) -> bool:
        """Return whether an opening is known not to be markup, without looking at what follows it."""
        if self.false_starts >= MAX_FALSE_STARTS and kind != "call":
            return True
        if kind == "tool name":
            name = re.split(r"[\s\[]", opening)[-1]
            if not match_tool_name(name, self.tool_names):
                return True
        if kind in ("bare call", "plan") and self.expects_json:
            return True
        closes_a_tag_in_the_text = opening.startswith("</") and opening.replace("/", "") in self.plain_text
        return closes_a_tag_in_the_text or (kind != "end of turn" and is_in_quotes(self.plain_text))

    def drop_token_or_plan(self, kind: MarkupKind, opening: str) -> None:
        """Remove a control token or the opening of a plan, and end the turn unless it is an ordinary token."""
        # After an end-of-turn token the model is playing the customer, and after a plan's opening comes more plan.
        self.is_turn_over = kind != "token"
        if kind == "plan":
            self.record_repair(Repair("call_in_text", self.buffer))
        else:
            self.record_repair(Repair("control_token", opening))
        self.pop_markup(len(opening))

    def consume_thinking_tag(self, kind: MarkupKind, tag: str) -> Delta:
        """Consume a tag that opens or closes thinking.

        A closing tag with no thinking before it means that the text released so far was the thinking. That text cannot
        be taken back, so `END_OF_THINKING` is sent after it to say so.
        """
        self.record_repair(Repair("thinking_in_text", self.pop_markup(len(tag))))
        text_was_thinking = kind == "end of thinking" and self.plain_text and not self.has_seen_thinking
        self.in_thinking = kind == "thinking"
        self.has_seen_thinking = True
        if not text_was_thinking:
            return Delta()
        self.plain_text = ""
        return Delta(END_OF_THINKING)

    def consume_calls(self, is_tagged: bool) -> bool:
        """Move the tool calls at the start of the buffer to `calls`. Return False if it is plain text after all."""
        calls, rest = read_calls(self.buffer, self.tool_names, is_tagged)
        skipped_tool_definitions = not calls and rest != self.buffer
        if self.calls and skipped_tool_definitions:
            self.buffer = rest
            return True
        if not calls:
            calls = read_malformed_call(self.buffer, self.tool_names, is_tagged)
            rest = ""
        call_text = self.buffer.removesuffix(rest).strip()
        is_quoted = call_text in self.customer_message or is_quoted_call(self.plain_text, rest, is_tagged)
        if not calls or (is_quoted and not self.calls):
            return False
        self.record_repair(Repair("call_in_text", self.buffer))
        self.calls += calls
        self.buffer = rest
        return True

    def release_text(self, length: int) -> Delta:
        """Remove plain text from the start of the buffer, and return it to be shown.

        Text after a tool call is not shown, because it is the model's guess at a result that it has not seen.
        """
        text = self.buffer[:length]
        self.buffer = self.buffer[length:]
        self.plain_text += text
        if text:
            self.at_line_start = text.endswith("\n")
        return Delta() if self.calls else Delta(text)

    def pop_markup(self, length: int) -> str:
        """Remove markup from the start of the buffer, and return it. What follows counts as the start of a line."""
        markup = self.buffer[:length]
        self.buffer = self.buffer[length:]
        self.at_line_start = True
        return markup

    def record_repair(self, repair: Repair) -> None:
        """Record a repair, if it is the first of its kind."""
        if all(earlier.kind != repair.kind for earlier in self.repairs):
            self.repairs.append(repair)
