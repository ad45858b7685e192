"""What the offline model can tell from a request, reading only what a server would be sent."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from ....policies.calculation import StatedFacts
from ....policies.store import Policy, Section, Store
from ....transcripts.notes import LABEL
from ....transcripts.requests import Message, Request, ToolCall
from ... import prompts

NOTE = re.compile(re.escape(LABEL).replace(r"\{\}", "(.*?)"))
BEFORE_A_NOTE = re.compile(rf"\n\n(?={re.escape(LABEL.partition('{')[0])})")
RECORDS = LABEL.format(prompts.RECORDS)
DOCUMENT = re.compile(r'<policy name="([^"\n]+)">\n(.*?)\n</policy>', re.DOTALL)
QUOTATION = re.compile(
    r"^From the ([^\n]+) policy:\n\n(.*?)(?=\n\nFrom the [^\n]+ policy:|\Z)", re.DOTALL | re.MULTILINE
)
ORDER = re.compile(r"^Order (KS-\d+) \([^)\n]*\): (.*?(?:ago|yet))\..*$", re.MULTILINE)
STUCK = "I need"
Reply = tuple[str, tuple[ToolCall, ...]]


def filling(wording: str, text: str) -> str | None:
    """What stands in the blank of some shared wording, if a text has it."""
    found = re.search(re.escape(wording).replace(r"\{\}", r"([\w/-]+(?:, [\w-]+)*)"), text)
    return found[1] if found else None


def quote(sections: Iterable[Section]) -> str:
    return "\n\n".join(f"From the {section.policy} policy:\n\n{section.text}" for section in sections)


def with_notes_apart(messages: Iterable[Message]) -> Iterator[Message]:
    """Take out the notes that were joined to a tool result, as messages of their own."""
    for message in messages:
        result, *notes = BEFORE_A_NOTE.split(message.content) if message.role == "tool" else [""]
        yield replace(message, content=result) if notes else message
        yield from (Message("user", note) for note in notes)


class View:
    def __init__(self, request: Request, store: Store) -> None:
        self.request = request = replace(request, messages=tuple(with_notes_apart(request.messages)))
        self.store = store
        self.directory = dict(re.findall(r"(?m)^- ([^:\n]+): (.+)$", DOCUMENT.sub("", request.prompt)))
        asked = [index for index, message in enumerate(request.messages) if self.is_customer(index)]
        self.this_turn = request.messages[asked[-1] + 1 :] if asked else request.messages
        self.to_colleague = prompts.TO_COLLEAGUE in request.prompt and not any(
            text.startswith(prompts.TO_CUSTOMER) for text in self.told_this_turn
        )

    def is_customer(self, index: int) -> bool:
        message = self.request.messages[index]
        return message.role == "user" and not NOTE.match(message.content)

    @property
    def questions(self) -> list[str]:
        """The customer's messages or, for an agent that is shown none, the request from its colleague."""
        messages = self.request.messages
        said = [message.content for index, message in enumerate(messages) if self.is_customer(index)]
        return said or [NOTE.sub("", next(one.content for one in messages if not one.content.startswith(RECORDS)))]

    @property
    def replies(self) -> list[tuple[int, str]]:
        """Earlier replies to the customer, each with how many of their messages came before it."""
        asked, found = 0, []
        for index, message in enumerate(self.request.messages):
            asked += self.is_customer(index)
            if message.role == "assistant" and not message.tool_calls:
                found.append((asked, message.content))
        return found

    @property
    def last_reply(self) -> str:
        return self.replies[-1][1] if self.replies else ""

    @property
    def told_this_turn(self) -> list[str]:
        return [NOTE.sub("", message.content) for message in self.this_turn]

    @property
    def heard_from(self) -> set[str]:
        return {note[1] for message in self.this_turn if (note := NOTE.match(message.content))}

    @property
    def records(self) -> str:
        """The latest note of the open order and the refunds."""
        return next((one.content for one in reversed(self.request.messages) if one.content.startswith(RECORDS)), "")

    @property
    def account(self) -> StatedFacts:
        line = re.search(r"(?m)^The customer's account.*: (.*)$", self.request.prompt)
        calculator = self.store.calculator
        return calculator.phrasebook.read_facts(line[1]) if line and calculator else {}

    def holders(self, tool: str) -> list[str]:
        """The teams that have a tool, those with the most tools first."""
        teams = re.findall(r"(?m)^Tools of (\S+): (.*)\.$", self.request.prompt)
        return [team for team, tools in sorted(teams, key=lambda one: -len(one[1])) if tool in tools.split(", ")]

    @cached_property
    def held(self) -> list[Section]:
        """The sections of whole policies, in the prompt or loaded by a tool."""
        loaded = (message.content for index, message in enumerate(self.request.messages) if not self.is_customer(index))
        return sections_of(DOCUMENT, [self.request.prompt, *loaded])

    @cached_property
    def quoted(self) -> list[Section]:
        told = (NOTE.sub("", m.content) for index, m in enumerate(self.request.messages) if not self.is_customer(index))
        return sections_of(QUOTATION, told)

    @property
    def quoted_this_turn(self) -> list[Section]:
        return sections_of(QUOTATION, (NOTE.sub("", message.content) for message in self.this_turn))


def sections_of(pattern: re.Pattern[str], texts: Iterable[str]) -> list[Section]:
    found = (match for text in texts for match in pattern.findall(text))
    return [section for name, text in found for section in Policy(name, "", text).sections]


def stuck(policies: Iterable[str]) -> str:
    return f"{STUCK} {' and '.join(f'the {name} policy' for name in policies)} to finish this."
