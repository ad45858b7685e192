"""Keep the exact request of every call, in space that grows linearly with the session and not quadratically."""

import operator
from collections.abc import Iterable
from itertools import compress, count, islice

from ...frozen import replace
from ..events import Briefed, CallBegan, CustomerSaid, Event, ToolReturned, TurnEnded
from ..requests import Message, Part, Request
from ..values import Recipe

# A text of this length or more is stored as a reference to the event that has it. A shorter one is repeated.
MIN_QUOTED_LENGTH = 40
# A request is compared with the latest of its own agent, and of this many agents that were called before it.
RECENT_AGENTS = 12


class RequestArchive:
    """Converts between a session's requests and the recipes that they are stored as.

    A request mostly repeats an earlier one, so its `Recipe` holds only what the two share and what it adds.
    """

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.briefs: dict[int, Briefed] = {}
        self.briefs_by_system: dict[tuple[Part, ...], list[Briefed]] = {}
        self.recipes: dict[int, Recipe] = {}
        self.latest_call_by_agent: dict[str | None, int] = {}  # In the order of those calls.
        # The messages of each agent's latest call, which save following a chain of recipes.
        self.cached_messages: dict[int, tuple[Message, ...]] = {}
        # The recipe that `recipe_for` last returned and the messages of its request, for when its call is recorded.
        self.last_recipe: Recipe | None = None
        self.last_messages: tuple[Message, ...] = ()
        self.text_by_seq: dict[int, str] = {}
        self.seq_by_text: dict[str, int] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        """Take note of the session's next event."""
        if isinstance(event, Briefed):
            self.briefs[event.seq] = event
            self.briefs_by_system.setdefault(event.system, []).append(event)
        elif isinstance(event, CallBegan):
            self.recipes[event.seq] = event.request
            previous_call = self.latest_call_by_agent.pop(event.agent, None)  # So that the agent moves to the end.
            if previous_call is not None:
                self.cached_messages.pop(previous_call, None)
            self.latest_call_by_agent[event.agent] = event.seq
            if event.request is self.last_recipe:
                self.cached_messages[event.seq] = self.last_messages
        else:
            text = quotable_text(event)
            if text:
                self.text_by_seq[event.seq] = text
                self.seq_by_text[text] = event.seq

    def request(self, call: int) -> Request:
        """Rebuild the exact request of a call."""
        recipe = self.recipes[call]
        brief = self.briefs[recipe.brief]
        return Request(brief.system, brief.tools, self.messages(call), recipe.max_tokens, brief.dialect)

    def find_prompt_event(self, request: Request) -> int | None:
        """Return the `seq` of the Briefed event with this request's system prompt, tools and dialect, if any."""
        for brief in self.briefs_by_system.get(request.system, ()):
            if (brief.tools, brief.dialect) == (request.tools, request.dialect):
                return brief.seq
        return None

    def recipe_for(self, request: Request, brief: int, agent: str) -> Recipe:
        """Return a recipe for `request`, based on whichever recent request has the most in common with it."""
        overlaps = []
        for call in self.likely_bases(agent):
            if call not in self.cached_messages:
                self.cached_messages[call] = self.messages(call)
            overlaps.append((common_prefix_length(self.cached_messages[call], request.messages), call))
        shared_count, base = max(overlaps, default=(0, None))
        added = list(request.messages[shared_count:])
        quoting = {}
        for index, message in enumerate(added):
            if message.content in self.seq_by_text:
                quoting[index] = self.seq_by_text[message.content]
                added[index] = replace(message, content="")
        recipe = Recipe(brief, base if shared_count else None, shared_count, tuple(added), request.max_tokens, quoting)
        self.last_recipe = recipe
        self.last_messages = request.messages  # The next request will hold these very objects, which compare fast.
        return recipe

    def likely_bases(self, agent: str) -> list[int]:
        """Return the calls that an agent's next request is likely to repeat, oldest first."""
        calls = set(islice(reversed(self.latest_call_by_agent.values()), RECENT_AGENTS))
        if agent in self.latest_call_by_agent:
            calls.add(self.latest_call_by_agent[agent])
        return sorted(calls)

    def added_messages(self, recipe: Recipe) -> list[Message]:
        """Return the messages that a recipe adds, with the text of each quoted one filled in."""
        messages = list(recipe.added)
        for index, message in enumerate(messages):
            if index in recipe.quoting:
                messages[index] = replace(message, content=self.text_by_seq[recipe.quoting[index]])
        return messages

    def messages(self, call: int) -> tuple[Message, ...]:
        """Rebuild a call's messages, by following its chain of recipes back to a cached call or to the start."""
        chain: list[Recipe] = []
        base: int | None = call
        while base is not None and base not in self.cached_messages:
            recipe = self.recipes[base]
            chain.append(recipe)
            base = recipe.base
        messages = [] if base is None else list(self.cached_messages[base])
        for recipe in reversed(chain):
            messages[recipe.kept :] = self.added_messages(recipe)
        return tuple(messages)


def common_prefix_length(first: tuple[Message, ...], second: tuple[Message, ...]) -> int:
    """Return how many messages two requests share before they first differ."""
    # Most pairs are the very same object, and itertools skips those without running any Python.
    indexes_to_compare = compress(count(), map(operator.is_not, first, second))
    for index in indexes_to_compare:
        if first[index] != second[index]:
            return index
    return min(len(first), len(second))


def quotable_text(event: Event, min_length: int = MIN_QUOTED_LENGTH) -> str:
    """Return the text of an event that a recipe may refer to, or "" if it has none that is long enough."""
    match event:
        case CustomerSaid(text) | TurnEnded(reply=text) | ToolReturned(content=text) if len(text) >= min_length:
            return text
    return ""
