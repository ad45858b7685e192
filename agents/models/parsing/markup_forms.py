"""The forms of markup that models write into their text, and the patterns that find where each one opens."""

import re
from typing import Literal

from ....frozen import Frozen
from .text_calls import CALL_TAG

MarkupKind = Literal[
    "thinking",  # A tag that opens the model's thinking.
    "end of thinking",  # A tag that closes it.
    "call",  # A tool call after a marker that models use for nothing else.
    "bare call",  # JSON or a code block with no marker, which may be a tool call or plain text.
    "tool name",  # A word followed by arguments, with no marker, which may also be either.
    "plan",  # The JSON in which Kestrel asks for tool calls in schema mode.
    "end of turn",  # A control token that ends the model's turn.
    "token",  # Any other control token.
]


class MarkupForm(Frozen):
    """One way of writing a kind of markup. `opening` is a regular expression for its first characters."""

    kind: MarkupKind
    opening: str


THINKING_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad|tool_response)"
THINKING_OPENS = rf"[<◁]\|?{THINKING_TAG}\|?[>▷]|\[THINK\]|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel>thought"
THINKING_CLOSES = rf"[<◁]\|?/{THINKING_TAG}\|?[>▷]|\[/THINK\]|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"

# If two forms open at the same position, the earlier row wins. `\A` is the start of the reply, `^` of a line.
FORMS = (
    MarkupForm("thinking", THINKING_OPENS),
    MarkupForm("thinking", r"<\|channel\|>analysis<\|message\|>|\A(?-i:analysis(?=[A-Z]))"),  # gpt-oss
    MarkupForm("end of thinking", THINKING_CLOSES),  # The chat template wrote the opening tag.
    MarkupForm("token", r"<\|channel\|>(?:final\s*|commentary(?=<\|message))|<\|constrain\|>\w+"),  # gpt-oss
    MarkupForm("call", rf"<{CALL_TAG}>|<function[=>]|<function name="),  # Hermes, Qwen, Llama
    MarkupForm("call", r"\[TOOL_CALLS\]"),  # Mistral
    MarkupForm("call", r"<\|channel\|>|^ ?(?:(?:commentary|analysis) to=|to=functions\.)"),  # gpt-oss
    MarkupForm("plan", r'\A(?:```\w*\s*)?\{(?=[^{]*"calls"\s*:)'),  # Written where a plain reply was asked for.
    MarkupForm("bare call", r"""(?:^```\w*\s*)?(?:\[\s*)?\{\s*["']|^```\w*\s*(?=<)"""),  # Llama
    MarkupForm("tool name", r"(?:^```\w*\s*\[?|\[\s*|^)[\w.]+(?=[({]|\[ARGS\])"),  # Llama, Mistral
    MarkupForm("end of turn", r"<\|(?:im_end|eot_id|endoftext|return)\|>|<end_of_turn>|</s>"),
    MarkupForm("token", rf"<\|(?:im_)?start\w*\|>assistant|<\|\w+\|>|</{CALL_TAG}>"),
)

# Every form opens at the start of a line or with one of these, so the forms need not be tried anywhere else.
BRACKETS = r"<\[{◁"
# Group N belongs to the Nth row of `FORMS`, so no row may have a group of its own.
OPENINGS = "|".join(f"({form.opening})" for form in FORMS)
ANY_OPENING = re.compile(rf"(?=^|[{BRACKETS}])(?:{OPENINGS})", re.IGNORECASE | re.MULTILINE)
THINKING_END = re.compile(rf"{THINKING_CLOSES}|<\|end\|>|assistant(?:final|(?=commentary|analysis ))", re.IGNORECASE)
MAX_THINKING_END_LENGTH = 24

# An ending that more text could turn into one of the openings: the word after a bracket, or the first of a line.
PARTIAL_OPENING = re.compile(
    r"(?:<function |[<◁]|[\[{][\s{]*|^ ?(?:commentary |analysis |```\w*\s*)?)[!-~｜▁]{0,80}\Z", re.MULTILINE
)
MAX_OPENING_LENGTH = 200

# In the middle of a line, text with none of these characters cannot begin any markup.
MAY_START_MARKUP = re.compile(rf"[{BRACKETS}\n]")
