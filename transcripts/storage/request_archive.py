"""The exact request of every call, in space that grows with the session and not with its square."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress, count

from ..events import Briefed, CallBegan, CustomerSaid, Event, ToolReturned, TurnEnded
from ..requests import Message, Request
from ..values import Recipe

WORTH_QUOTING = 40


class RequestArchive:
    """Requests mostly repeat an earlier one, so each is kept as a recipe: what it shares, and what it adds."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.briefs: dict[int, Briefed] = {}
        self.recipes: dict[int, Recipe] = {}
        self.latest: dict[str | None, int] = {}
        self.cooked: dict[int, tuple[Message, ...]] = {}
        self.offered: tuple[Recipe, tuple[Message, ...]] | None = None
        self.texts: dict[int, str] = {}
        self.sources: dict[str, int] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        if isinstance(event, Briefed):
            self.briefs[event.seq] = event
        elif isinstance(event, CallBegan):
            self.recipes[event.seq] = event.request
            self.latest[event.agent] = event.seq
            if self.offered and self.offered[0] is event.request:
                self.cooked[event.seq] = self.offered[1]
        elif len(text := quotable(event)) >= WORTH_QUOTING:
            self.texts[event.seq], self.sources[text] = text, event.seq

    def request(self, call: int) -> Request:
        recipe = self.recipes[call]
        brief = self.briefs[recipe.brief]
        return Request(brief.system, brief.tools, self.messages(call), recipe.max_tokens, brief.dialect)

    def brief_for(self, request: Request) -> int | None:
        wanted = (request.system, request.tools, request.dialect)
        return next((seq for seq, one in self.briefs.items() if (one.system, one.tools, one.dialect) == wanted), None)

    def recipe_for(self, request: Request, brief: int) -> Recipe:
        """Build on whichever agent's last request has the most in common with this one."""
        self.cooked = {call: self.messages(call) for call in self.latest.values()}
        shared = ((common(messages, request.messages), call) for call, messages in self.cooked.items())
        kept, base = max(shared, default=(0, None))
        new = request.messages[kept:]
        quoting = {place: self.sources[one.content] for place, one in enumerate(new) if one.content in self.sources}
        added = tuple(replace(one, content="") if place in quoting else one for place, one in enumerate(new))
        recipe = Recipe(brief, base if kept else None, kept, added, request.max_tokens, quoting)
        self.offered = (recipe, request.messages)  # The next request will hold these very objects, which compare fast.
        return recipe

    def added(self, recipe: Recipe) -> list[Message]:
        quoted = {place: self.texts[seq] for place, seq in recipe.quoting.items()}
        return [replace(one, content=quoted[at]) if at in quoted else one for at, one in enumerate(recipe.added)]

    def messages(self, call: int) -> tuple[Message, ...]:
        recipes: list[Recipe] = []
        base: int | None = call
        while base is not None and base not in self.cooked:
            recipes.append(self.recipes[base])
            base = recipes[-1].base
        messages = [] if base is None else list(self.cooked[base])
        for recipe in reversed(recipes):
            messages[recipe.kept :] = self.added(recipe)
        return tuple(messages)


def common(first: tuple[Message, ...], second: tuple[Message, ...]) -> int:
    unlike = compress(count(), map(operator.is_not, first, second))
    return next((place for place in unlike if first[place] != second[place]), min(len(first), len(second)))


def quotable(event: Event) -> str:
    """The text of an event that later requests repeat."""
    match event:
        case CustomerSaid(text) | TurnEnded(reply=text) | ToolReturned(content=text):
            return text
    return ""
