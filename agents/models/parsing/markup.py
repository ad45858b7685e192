"""Separate a streaming reply from the markup that a server left in it: thinking, tool calls and control tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ....transcripts.requests import ToolCall
from ....transcripts.turns import END_OF_THINKING
from ....transcripts.values import Repair
from ..protocol import Delta
from .quoting import is_in_quotes, is_mid_sentence, is_quotation
from .repairs import offered_name
from .text_calls import CALL_TAG, broken_call, read_calls

Role = Literal["thinking", "end of thinking", "call", "bare call", "tool's name", "plan", "end of turn", "token"]


@dataclass(frozen=True)
class Form:
    """A kind of markup and how it opens. A `bare call` or a `tool's name` has no marker, so it may be plain text."""

    role: Role
    opening: str


ASIDE = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad|tool_response)"
THINKING_OPENS = rf"[<◁]\|?{ASIDE}\|?[>▷]|\[THINK\]|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel>thought"
THINKING_CLOSES = rf"[<◁]\|?/{ASIDE}\|?[>▷]|\[/THINK\]|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"
# Where two forms open at the same place, the earlier row wins. `\A` is the start of the reply, and `^` of a line.
FORMS = (
    Form("thinking", THINKING_OPENS),
    Form("thinking", r"<\|channel\|>analysis<\|message\|>|\A(?-i:analysis(?=[A-Z]))"),  # gpt-oss
    Form("end of thinking", THINKING_CLOSES),  # The chat template wrote the opening tag.
    Form("token", r"<\|channel\|>(?:final\s*|commentary(?=<\|message))|<\|constrain\|>\w+"),  # gpt-oss
    Form("call", rf"<{CALL_TAG}>|<function[=>]|<function name="),  # Hermes, Qwen, Llama
    Form("call", r"\[TOOL_CALLS\]"),  # Mistral
    Form("call", r"<\|channel\|>|^ ?(?:(?:commentary|analysis) to=|to=functions\.)"),  # gpt-oss
    Form("plan", r'\A(?:```\w*\s*)?\{(?=[^{]*"calls"\s*:)'),  # Kestrel's own, where a reply was asked for
    Form("bare call", r"""(?:^```\w*\s*)?(?:\[\s*)?\{\s*["']|^```\w*\s*(?=<)"""),  # Llama
    Form("tool's name", r"(?:^```\w*\s*\[?|\[\s*|^)[\w.]+(?=[({]|\[ARGS\])"),  # Llama, Mistral
    Form("end of turn", r"<\|(?:im_end|eot_id|endoftext|return)\|>|<end_of_turn>|</s>"),
    Form("token", rf"<\|(?:im_)?start\w*\|>assistant|<\|\w+\|>|</{CALL_TAG}>"),
)
OPENING = re.compile("|".join(f"({form.opening})" for form in FORMS), re.IGNORECASE | re.MULTILINE)
CLOSING = re.compile(rf"{THINKING_CLOSES}|<\|end\|>|assistant(?:final|(?=commentary|analysis ))", re.IGNORECASE)
LONGEST_CLOSING = 24

# An ending that more text could turn into one of the openings: the word after a bracket, or the first of a line.
UNFINISHED = re.compile(
    r"(?:<function |[<◁]|[\[{][\s{]*|^ ?(?:commentary |analysis |```\w*\s*)?)[!-~｜▁]{0,80}\Z", re.MULTILINE
)
LONGEST_OPENING = 200
MAY_OPEN = re.compile(r"[<\[{◁\n]")
MOST_FALSE_STARTS = 50  # Each costs a pass over the rest of the reply, and a model in a loop writes thousands.


class MarkupFilter:
    """Lets through only the text that is certainly for the reader.

    From anything that may be a tool call, it holds the rest of the stream: only what follows shows whether the model
    is making the call or quoting it. After `finish`, the calls are in `calls`. A call that the customer `pasted` is
    never made. If the reply `is_json`, as the request asked, JSON in it is never taken for a call.
    """

    def __init__(self, tools: Sequence[str], is_json: bool = False, pasted: str = "") -> None:
        self.tools = tools
        self.is_json = is_json
        self.pasted = pasted
        self.calls: list[ToolCall] = []
        self.repairs: list[Repair] = []
        self.shown = ""
        self.held = ""
        self.at_line_start = True
        self.in_thinking = False
        self.awaits_end = False
        self.has_thought = False
        self.is_over = False
        self.false_starts = 0

    def add(self, delta: Delta) -> Delta:
        self.has_thought = self.has_thought or bool(delta.thinking)
        if not (self.held or self.at_line_start or self.in_thinking or MAY_OPEN.search(delta.text)):
            self.shown += delta.text
            return delta
        self.held += delta.text
        return Delta(thinking=delta.thinking) + self.release(ended=False)

    def finish(self, whole: bool) -> Delta:
        """Return what was held back. A stream that is not `whole` may have stopped in the middle of a tag."""
        if not whole:
            self.held = re.sub(r"(?:<[\w|/]*|\[[A-Z_]+)\Z", "", self.held)
        self.awaits_end = False
        return self.release(ended=True)

    def release(self, ended: bool) -> Delta:
        released = Delta()
        while self.held and not (self.awaits_end or self.is_over):
            length = len(self.held)
            released += self.take_thinking(ended) if self.in_thinking else self.take_text(ended)
            if len(self.held) == length:
                break
        return released

    def take_thinking(self, ended: bool) -> Delta:
        closing = CLOSING.search(self.held)
        if closing is None:
            return Delta(thinking=self.take(len(self.held) if ended else max(len(self.held) - LONGEST_CLOSING, 0)))
        self.in_thinking = False
        return Delta(thinking=self.take(closing.end())[: closing.start()])

    def take_text(self, ended: bool) -> Delta:
        """Take the text up to the next opening, or else the opening itself."""
        if not self.shown:
            self.held = self.held.lstrip()
        # One character in front tells `\A` and `^` where the held text stands.
        context = "" if not self.shown else "\n" if self.at_line_start else "."
        text = context + self.held
        start = len(context)
        unfinished = None if ended else UNFINISHED.search(text, max(start, len(text) - LONGEST_OPENING))
        settled = unfinished.start() if unfinished else len(text)
        opening = OPENING.search(text, start)
        if opening is None or opening.start() >= settled:
            return self.show(settled - start)
        if opening.start() > start:
            return self.show(opening.start() - start)
        assert opening.lastindex is not None
        return self.take_markup(FORMS[opening.lastindex - 1].role, opening[0], ended)

    def take_markup(self, role: Role, opening: str, ended: bool) -> Delta:
        if self.is_plain_text(role, opening):
            return self.show(len(opening))
        if role in ("token", "end of turn", "plan"):
            self.is_over = role != "token"  # What follows is the model playing the customer, or more of the plan.
            self.note(Repair("call_in_text", self.held) if role == "plan" else Repair("control_token", opening))
            self.take(len(opening))
            return Delta()
        is_thinking = role in ("thinking", "end of thinking")
        if is_thinking and (not is_mid_sentence(self.shown) or CLOSING.search(self.held, len(opening))):
            return self.take_thinking_tag(role, opening)
        if not ended:
            self.awaits_end = True
            return Delta()
        if is_thinking or not self.take_calls(marked=role == "call"):
            self.false_starts += 1
            return self.show(len(opening))
        return Delta()

    def is_plain_text(self, role: Role, opening: str) -> bool:
        """Whether an opening is known at once not to be markup."""
        if self.false_starts >= MOST_FALSE_STARTS and role != "call":
            return True
        if role == "tool's name" and not offered_name(re.split(r"[\s\[]", opening)[-1], self.tools):
            return True
        if role in ("bare call", "plan") and self.is_json:
            return True
        closes_a_shown_tag = opening.startswith("</") and opening.replace("/", "") in self.shown
        return closes_a_shown_tag or (role != "end of turn" and is_in_quotes(self.shown))

    def take_thinking_tag(self, role: Role, tag: str) -> Delta:
        self.note(Repair("thinking_in_text", self.take(len(tag))))
        was_thinking_unmarked = role == "end of thinking" and self.shown and not self.has_thought
        self.in_thinking = role == "thinking"
        self.has_thought = True
        if not was_thinking_unmarked:
            return Delta()
        self.shown = ""
        return Delta(END_OF_THINKING)

    def take_calls(self, marked: bool) -> bool:
        """Take the calls that the held text opens with. Returns False if it is prose after all."""
        calls, rest = read_calls(self.held, self.tools, marked)
        read_only_definitions = not calls and rest != self.held
        if self.calls and read_only_definitions:
            self.held = rest
            return True
        if not calls:
            calls, rest = broken_call(self.held, self.tools, marked), ""
        written = self.held.removesuffix(rest).strip()
        is_quoted = written in self.pasted or is_quotation(self.shown, rest, marked)
        if not calls or (is_quoted and not self.calls):
            return False
        self.note(Repair("call_in_text", self.held))
        self.calls += calls
        self.held = rest
        return True

    def show(self, length: int) -> Delta:
        """Release some text, unless it follows a call: then it is a guess at a result that the model has not seen."""
        text = self.held[:length]
        self.held = self.held[length:]
        self.shown += text
        if text:
            self.at_line_start = text.endswith("\n")
        return Delta() if self.calls else Delta(text)

    def take(self, length: int) -> str:
        """Remove some markup from the held text. What follows markup may open as a line does."""
        taken = self.held[:length]
        self.held = self.held[length:]
        self.at_line_start = True
        return taken

    def note(self, repair: Repair) -> None:
        if all(earlier.kind != repair.kind for earlier in self.repairs):
            self.repairs.append(repair)
