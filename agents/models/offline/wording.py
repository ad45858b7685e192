"""What the offline model answers with, and the wording that it both writes and reads back in later requests."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ....frozen import Frozen
from ....policies.policy import Section
from ....transcripts.requests import ToolCall

Calls = tuple[ToolCall, ...]

# How a reply begins when the model could not reach a policy.
NEEDS_POLICY = "I need"
# What one agent asks of a colleague who cannot see the dialogue: to call a tool, or to quote sections by their ids.
CALL_TASK = "Please call {}({})."
QUOTE_TASK = "Please quote these sections: {}."
# One passage as `quote` writes it. The groups are the policy's name and the text.
QUOTATION = re.compile(
    r"^From the ([^\n]+) policy:\n\n(.*?)(?=\n\nFrom the [^\n]+ policy:|\Z)", re.DOTALL | re.MULTILINE
)


class Reply(NamedTuple):
    """What the model answers a request with: text, tool calls or both."""

    text: str = ""
    calls: Calls = ()


class StoreCall(NamedTuple):
    """A call of one of the store's tools. Its `arguments` are JSON."""

    name: str
    arguments: str

    @classmethod
    def of(cls, name: str, arguments: Mapping[str, object]) -> "StoreCall":
        return cls(name, json.dumps(arguments, ensure_ascii=False))


class Draft(Frozen):
    """What the model means to say, and what it must have in its request before it may say it.

    - `text`, `question`: the reply, and the question that it ends on.
    - `section_ids`: the policy sections that the text rests on.
    - `call`: a tool call whose result is still lacking. Until it comes, the text is empty.
    - `task`: what to ask of a colleague who holds the sections, if it is not to quote them.
    - `expression`: the arithmetic of a figure, as Python. `answer_line` gives the figure to a benchmark.
    """

    text: str = ""
    question: str = ""
    section_ids: tuple[str, ...] = ()
    call: StoreCall | None = None
    task: str = ""
    expression: str = ""
    answer_line: str = ""

    def __str__(self) -> str:
        return paragraphs(self.text, self.question, self.answer_line)


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty, with blank lines between them."""
    return "\n\n".join(filter(None, texts))


def numbered(choices: Iterable[str]) -> str:
    return "\n".join(f"{number}. {choice}" for number, choice in enumerate(choices, start=1))


def quote(sections: Iterable[Section]) -> str:
    """Write out sections, each under the name of its policy."""
    return "\n\n".join(f"From the {section.policy} policy:\n\n{section.text}" for section in sections)


def describe_missing(policies: Iterable[str]) -> str:
    """Say which policies the model needs and cannot reach."""
    names = " and ".join(f"the {name} policy" for name in policies)
    return f"{NEEDS_POLICY} {names} to finish this."


def read_placeholder(template: str, text: str) -> str | None:
    """Find a template from `prompts` in a text, and return the name, or list of names, that fills its `{}`."""
    names = r"([\w/-]+(?:, [\w-]+)*)"
    match = re.search(re.escape(template).replace(r"\{\}", names), text)
    return match[1] if match else None
