"""What a trainee keeps in view beside the chat: the customer's account, and the pinned policy sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, OptionList

from ...agents.search import Passage, index_of
from ...policies.language.recognizer import load_recognizer
from ...policies.policy import Section
from ...policies.store import Store
from ...transcripts.display.text import one_line, safe
from ...transcripts.events import ToolReturned
from ...transcripts.requests import ToolCall
from ...transcripts.state import State
from .keys import border_hints
from .label import lines, quiet
from .line_input import LineInput
from .links import LinkLabel, link
from .prose import Prose
from .records import account_line, readable_result

POLICY_HINT = "Nothing is pinned. Press ctrl+l, type a word to search for, and press enter."
POLICY_KEYS = "^l search · alt+down scroll"
MAX_MATCHES = 200
MAX_RESULT_LINES = 60


class AccountPane(VerticalScroll):
    """Who the customer is, with their orders or else with what the trainee's tool calls have returned."""

    FOCUS_ON_CLICK = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "screen.back_to_chat", "back to the chat")]

    def __init__(self) -> None:
        super().__init__()
        self.label = LinkLabel()

    def compose(self) -> ComposeResult:
        yield self.label

    def draw_orders(self, state: State, details: list[str]) -> None:
        """Draw the account, with `details` under the order that is open."""
        self.border_title = "Order"
        self.border_subtitle = border_hints("^o open an order · tab scroll") if state.account else ""
        self.label.show(lines(*account_lines(state, details)))

    def draw_results(self, state: State, calls: Sequence[tuple[ToolCall, ToolReturned]], has_tools: bool) -> None:
        """Draw the account, and the results of some calls with the latest first."""
        self.border_title = "Customer"
        hints = "^g call a tool · ^o read all" if calls else "^g call a tool"
        self.border_subtitle = border_hints(hints) if has_tools else ""
        customer = account_line(state.account) if state.account else quiet("A guest, who is not signed in.")
        self.label.show(lines(customer, *islice(result_lines(calls), MAX_RESULT_LINES)))


def result_lines(calls: Sequence[tuple[ToolCall, ToolReturned]]) -> Iterator[Content]:
    for call, result in reversed(calls):
        mark, style = ("✓", "$text-success") if result.ok else ("✗", "$text-error")
        yield Content.styled(f"{mark} {one_line(call.name)}", f"bold {style}")
        yield from map(Content, readable_result(result.content).splitlines())


def account_lines(state: State, details: list[str]) -> Iterator[Content]:
    account = state.account
    if account is None:
        yield quiet("A guest, with no account and no orders.")
        return
    tier = "no membership" if account.tier == "none" else account.tier.title()
    yield Content.styled(one_line(account.customer), "bold") + f"  {tier}, zone {account.zone}, {account.postcode}"
    for order, item in account.orders.items():
        is_open = order == state.order
        title = Content.styled(
            one_line(f"{'▾' if is_open else '▸'} {order} {item}"), "bold $text-primary" if is_open else ""
        )
        yield link(title, "screen.open_order", order)
        if is_open:
            yield from (Content(safe(line)) for line in details)


class PolicyPane(Vertical):
    """Searches the sections of the store's policies, and keeps the chosen ones in view, the latest first."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move('cursor_up')", "up", show=False),
        Binding("down", "move('cursor_down')", "down", show=False),
        Binding("escape", "screen.back_to_chat", "back to the chat"),
    ]

    @dataclass
    class Pinned(Message):
        """The trainee chose a section of this policy to read."""

        policy: str

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.border_title = "Policy"
        self.border_subtitle = border_hints(POLICY_KEYS)
        self.store = store
        self.matches: list[Section] = []
        self.pinned: list[Section] = []
        self.search = LineInput(placeholder="Search the policies", compact=True)
        self.choices = OptionList()
        self.choices.can_focus = False
        self.passages = Prose()
        self.page = VerticalScroll(self.passages, can_focus=False)

    def compose(self) -> ComposeResult:
        yield self.search
        yield self.choices
        yield self.page

    def on_mount(self) -> None:
        self.show_pinned()
        self.list_matches()

    def show_pinned(self) -> None:
        """Show the pinned sections, and then the date and the instructions that the store gives its agents."""
        passages = [section.text for section in self.pinned] or [POLICY_HINT]
        today = self.store.today
        instructions = [f"Today is {today:%A} {today}."] if today else []
        instructions += filter(None, [self.store.instructions])
        if instructions:
            passages += ["## Your instructions", *instructions]
        self.passages.show("\n\n".join(passages))

    @on(Input.Changed)
    def list_matches(self) -> None:
        self.matches = matching_sections(self.store, self.search.value.strip().lower())[:MAX_MATCHES]
        self.border_subtitle = border_hints(POLICY_KEYS) if self.matches else "Nothing matches"
        self.choices.set_options(Content(one_line(each.heading)) + quiet(f"  {each.policy}") for each in self.matches)
        self.choices.highlighted = 0 if self.matches else None

    def turn_page(self, direction: int) -> None:
        """Scroll the pinned sections up or down, keeping one of their lines in view."""
        self.page.scroll_relative(y=direction * max(self.page.size.height - 1, 1), animate=False)

    async def action_move(self, action: str) -> None:
        await self.choices.run_action(action)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def pin(self) -> None:
        if self.choices.highlighted is None:
            return
        section = self.matches[self.choices.highlighted]
        self.pinned = list(dict.fromkeys([section, *self.pinned]))
        self.show_pinned()
        self.page.scroll_home(animate=False)
        self.search.clear()
        self.post_message(self.Pinned(section.policy))


def matching_sections(store: Store, query: str) -> list[Section]:
    """Return the sections whose heading has a lower-case query, and then any others that are about it."""
    sections = list(store.sections.values())
    if not query:
        return sections
    by_heading = [section for section in sections if query in section.heading.lower()]
    by_heading.sort(key=lambda section: section.heading.lower().index(query))
    hits = index_of(tuple(Passage(section.heading, section.text) for section in sections)).search(query)
    by_rank = [sections[hit.place] for hit in hits]
    by_meaning = [store.sections[id] for id in load_recognizer(store.intent_files).sections_for(query)]
    by_text = [section for section in sections if query in section.text.lower()]
    return list(dict.fromkeys([*by_heading, *by_rank, *by_meaning, *by_text]))
