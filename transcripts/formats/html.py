"""Write a session as one self-contained HTML page, with no script, font or network request.

The markup is in page.html.jinja, and this module supplies what that template calls.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ...frozen import Frozen
from ..display import records, scorecard, text
from ..display.origin import describe_import, metadata_json
from ..display.steps import call_spans, describe_step, steps
from ..events import Acted
from ..grading import agreement, lanes
from ..grading.diagnosis import diagnose
from ..grading.parting import find_parting
from ..grading.verdict import grounds_of, judge
from ..patches import edits_in
from ..requests import Message, ToolCall, ToolSpec
from ..turns import Call, TurnRecord
from .transcript import Transcript

if TYPE_CHECKING:
    from jinja2 import Template


class CallRow(Frozen):
    """A model call in a turn's timeline. `number` counts from 1, and `start` and `width` are fractions of the turn."""

    call: Call
    number: int
    start: float
    width: float


def write(transcript: Transcript) -> str:
    return load_template().render(transcript=transcript)


@cache
def load_template() -> "Template":
    """Compile the page's template, set up so that all text from users and models stays text."""
    # Jinja and the Markdown parser are slow to import, and most runs of Kestrel export nothing.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    from ..display import markdown

    def show_control_characters(value: object) -> str:
        return value if isinstance(value, Markup) else text.safe(str(value))

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=show_control_characters,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["markdown"] = lambda source: Markup(markdown.as_html(source))
    environment.filters["percent"] = lambda fraction: f"{fraction:.1%}"
    environment.tests["call_row"] = lambda row: isinstance(row, CallRow)
    environment.globals.update(
        agreement=agreement,
        describe_import=describe_import,
        describe_step=describe_step,
        lanes=lanes,
        steps=steps,
        diagnose=diagnose,
        edits_in=edits_in,
        find_parting=find_parting,
        judge=judge,
        grounds_of=grounds_of,
        message_text=message_text,
        metadata_json=metadata_json,
        records=records,
        response_text=response_text,
        scorecard=scorecard,
        text=text,
        timeline=timeline,
        tool_json=tool_json,
    )
    return environment.get_template("page.html.jinja")


def timeline(turn: TurnRecord) -> list[CallRow | Acted]:
    """Return a turn's model calls and its steps in code, in the order that they happened."""
    rows: dict[int, CallRow | Acted] = {step.seq: step for step in turn.code_steps}
    spans = call_spans(turn, now=0)
    for index, call in enumerate(turn.calls.values()):
        start, end = spans[index]
        rows[call.id] = CallRow(call, number=index + 1, start=start, width=end - start)
    return [rows[seq] for seq in sorted(rows)]


def message_text(message: Message) -> str:
    """Return the lines that follow a message's role: its content, and then its tool calls."""
    return f"\n{message.content}".rstrip() + tool_call_lines(message.tool_calls)


def response_text(call: Call) -> str:
    """Return all that a model wrote in a call: its reasoning, its text and its tool calls."""
    response = (call.text + tool_call_lines(call.written_calls)).strip()
    return f"(thinking) {call.thinking}\n\n{response}" if call.thinking else response


def tool_call_lines(tool_calls: Iterable[ToolCall]) -> str:
    """Return each tool call as `name(arguments)`, after a line break."""
    return "".join(f"\n{tool_call.name}({tool_call.arguments})" for tool_call in tool_calls)


def tool_json(tool: ToolSpec) -> str:
    return json.dumps(tool.as_json(), indent=2, ensure_ascii=False)
