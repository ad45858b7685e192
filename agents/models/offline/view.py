"""What the offline model can tell from a request, reading only what a server would be sent."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import takewhile
from weakref import WeakKeyDictionary

from ....frozen import Frozen, replace
from ....policies.calculation import StatedFacts
from ....policies.language.dialogue import MAX_MESSAGES
from ....policies.language.recognizer import Recognizer, load_recognizer
from ....policies.policy import Policy, Section
from ....policies.store import Store
from ....transcripts.notes import LABEL, LABEL_OPENING
from ....transcripts.requests import Message, Request, Segment
from ....transcripts.searches import SEARCH_TOOL, read_results
from ....transcripts.turns import NO_RESULT
from ... import prompts
from ...store_search import as_section
from .wording import QUOTATION, StoreCall

# The label of an internal note, which is a user message that the customer did not write. The group is its sender.
NOTE_LABEL = re.compile(re.escape(LABEL).replace(r"\{\}", "(.*?)"))
BEFORE_A_NOTE = re.compile(rf"\n\n(?={re.escape(LABEL_OPENING)})")
RECORDS_LABEL = LABEL.format(prompts.RECORDS)
# Lines of the system prompt: a policy and its description, the customer's account and orders, and a team and its tools.
# Every call looks for the account and the orders. They start with `\n`, which `re` finds much faster than `^`.
DIRECTORY_LINE = re.compile(r"(?m)^- ([^:\n]+): (.+)$")
ACCOUNT_LINE = re.compile(r"\nThe customer's account.*: (.*)")
ORDERS_LINE = re.compile(r"\nTheir orders: (.*)")
TEAM_TOOLS_LINE = re.compile(r"(?m)^Tools of (\S+): (.*)\.$")
ORDER_AND_ITEM = re.compile(r"(\S+) \((.*?)\)")
# A tool call in words, as `prompts.call_and_result` writes it. The groups are its name, arguments and result.
REPORTED_RESULT = re.compile(r"I called (\w+)\((\{.*?\})\)\. It returned: (.+(?:\n.+)*)")


class FoundSections(Frozen):
    """The sections in some messages: those of whole policies, those that searches returned, and those quoted."""

    loaded: list[Section]
    retrieved: list[Section]
    quoted: set[Section]


SEGMENT_CACHE: WeakKeyDictionary[Segment, FoundSections] = WeakKeyDictionary()


class RequestView:
    """A request, taken apart.

    - `is_hasty`: whether the model that reads it is `offline/hasty`.
    - `directory`: the description of each policy that the system prompt lists, by name.
    - `messages`: the end of the request, as `latest_messages` returns it.
    - `this_turn`: the messages after the customer's last one.
    - `replies_to_colleague`: whether the reply goes to another agent, and not to the customer.
    """

    def __init__(self, request: Request, store: Store, is_hasty: bool = False) -> None:
        self.request = request
        self.messages = latest_messages(request)
        self.store = store
        self.is_hasty = is_hasty
        prompt_without_policies = prompts.DOCUMENT.sub("", request.prompt)
        self.directory: dict[str, str] = dict(DIRECTORY_LINE.findall(prompt_without_policies))
        newest_first = takewhile(lambda message: not is_from_customer(message), reversed(self.messages))
        self.this_turn = list(newest_first)[::-1]
        self.replies_to_colleague = prompts.TO_COLLEAGUE in request.prompt and not any(
            text.startswith(prompts.TO_CUSTOMER) for text in self.texts_this_turn
        )

    @cached_property
    def task(self) -> str:
        """The request from a colleague, for an agent that is shown nothing from the customer, or else ""."""
        if not self.replies_to_colleague or any(map(is_from_customer, self.messages)):
            return ""
        requests = (message for message in self.messages if not message.content.startswith(RECORDS_LABEL))
        return without_label(next(requests))

    @cached_property
    def exchanges(self) -> list[tuple[str, str]]:
        """The customer's latest messages, each after the reply that it answers or "". A task counts as a message."""
        exchanges = []
        reply = ""
        for message in self.messages:
            if is_from_customer(message):
                exchanges.append((reply, message.content))
                reply = ""
            elif message.role == "assistant" and not message.tool_calls:
                reply = message.content
        return exchanges or [("", self.task)]

    @cached_property
    def results(self) -> dict[StoreCall, str]:
        """The results of the store's tools in this turn, whether the agent called them or a colleague reported them."""
        calls = {call.id: call for message in self.this_turn for call in message.tool_calls}
        results: dict[StoreCall, str] = {}
        for message in self.this_turn:
            call = calls.get(message.tool_call_id or "")
            if call and self.has_store_tool(call.name):
                reported = [(call.name, call.arguments, message.content)]
            else:
                reported = REPORTED_RESULT.findall(message.content)
            for name, arguments, result in reported:
                if self.has_store_tool(name) and result != NO_RESULT:
                    results.setdefault(StoreCall(name, arguments), result)
        return results

    @property
    def recognizer(self) -> Recognizer:
        return load_recognizer(self.store.intent_files)

    @cached_property
    def texts_this_turn(self) -> list[str]:
        """The text of each message in this turn, such as a tool result or a note, without any label."""
        return [without_label(message) for message in self.this_turn]

    @cached_property
    def note_senders(self) -> set[str]:
        """The names of those who have sent a note in this turn."""
        return {label[1] for message in self.this_turn if (label := NOTE_LABEL.match(message.content))}

    @cached_property
    def orders(self) -> dict[str, str]:
        """The item of each of the signed-in customer's orders, by id. A guest has none."""
        line = ORDERS_LINE.search(self.request.prompt)
        return dict(ORDER_AND_ITEM.findall(line[1])) if line else {}

    @cached_property
    def account(self) -> StatedFacts:
        """The facts of the signed-in customer's account. A guest has none."""
        line = ACCOUNT_LINE.search(self.request.prompt)
        calculator = self.store.calculator
        return calculator.phrasebook.read_facts(line[1]) if line and calculator else {}

    @cached_property
    def tools_by_team(self) -> dict[str, list[str]]:
        return {team: names.split(", ") for team, names in TEAM_TOOLS_LINE.findall(self.request.prompt)}

    def teams_with_tool(self, tool_name: str) -> list[str]:
        """Return the teams that have one of the store's tools."""
        return [team for team, names in self.tools_by_team.items() if tool_name in names]

    def has_store_tool(self, tool_name: str) -> bool:
        """Return whether the store has a tool. An agent that searches has no list of teams, and is offered them all."""
        if self.can_search:
            return tool_name != SEARCH_TOOL and any(tool.name == tool_name for tool in self.request.tools)
        return bool(self.teams_with_tool(tool_name))

    @property
    def can_search(self) -> bool:
        return any(tool.name == SEARCH_TOOL for tool in self.request.tools)

    @cached_property
    def held_sections(self) -> list[Section]:
        """The sections that the agent has: those of whole policies, and those that its searches have returned."""
        in_prompt = find_sections(prompts.DOCUMENT, (part.text for part in self.request.system))
        loaded = [section for found in self.sections_by_segment for section in found.loaded]
        retrieved = [section for found in self.sections_by_segment for section in found.retrieved]
        return in_prompt + loaded + retrieved

    @cached_property
    def quoted_sections(self) -> set[Section]:
        """The sections that any agent has quoted in the conversation."""
        return set[Section]().union(*(found.quoted for found in self.sections_by_segment))

    @cached_property
    def sections_by_segment(self) -> list[FoundSections]:
        return [sections_in_segment(segment) for segment in self.request.segments]

    @cached_property
    def section_ids(self) -> set[str]:
        """The ids of the sections that are in view, whether held or quoted."""
        return {section.id for section in (*self.held_sections, *self.quoted_sections)}

    @property
    def sections_quoted_this_turn(self) -> list[Section]:
        return find_sections(QUOTATION, (message.content for message in self.this_turn))


def latest_messages(request: Request) -> list[Message]:
    """Return the end of a request: as many messages as hold no more than MAX_MESSAGES from the customer."""
    newest_first: list[Message] = []
    customer_count = 0
    for message in reversed(request.messages):
        customer_count += is_from_customer(message)
        if customer_count > MAX_MESSAGES:
            break
        newest_first.append(message)
    return list(separate_notes(reversed(newest_first)))


def sections_in_segment(segment: Segment) -> FoundSections:
    """Return the sections in a segment's messages, other than the customer's. Each segment is read only once."""
    if segment not in SEGMENT_CACHE:
        texts = [message.content for message in separate_notes(segment.messages) if not is_from_customer(message)]
        SEGMENT_CACHE[segment] = FoundSections(
            loaded=find_sections(prompts.DOCUMENT, texts),
            retrieved=[as_section(excerpt) for text in texts for excerpt in read_results(text)],
            quoted=set(find_sections(QUOTATION, texts)),
        )
    return SEGMENT_CACHE[segment]


def separate_notes(messages: Iterable[Message]) -> Iterator[Message]:
    """Yield the messages, with each note that was joined to a tool result split off as a message of its own."""
    for message in messages:
        if message.role != "tool":
            yield message
            continue
        result, *notes = BEFORE_A_NOTE.split(message.content)
        yield replace(message, content=result) if notes else message
        for note in notes:
            yield Message("user", note)


def is_from_customer(message: Message) -> bool:
    return message.role == "user" and not NOTE_LABEL.match(message.content)


def without_label(message: Message) -> str:
    """Return a message's text without the label that marks an internal note."""
    return NOTE_LABEL.sub("", message.content)


def find_sections(pattern: re.Pattern[str], texts: Iterable[str]) -> list[Section]:
    """Return the sections in each match of a pattern whose groups are a policy's name and some of its text."""
    return [section for text in texts for section in sections_matching(pattern, text)]


@lru_cache(maxsize=4096)  # Every request repeats most of the one before.
def sections_matching(pattern: re.Pattern[str], text: str) -> tuple[Section, ...]:
    matches = pattern.findall(NOTE_LABEL.sub("", text))
    policies = (Policy(name, "", policy_text) for name, policy_text in matches)
    return tuple(section for policy in policies for section in policy.sections)
