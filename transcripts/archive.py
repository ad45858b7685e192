"""The exact request of every call, in space that grows with the session and not with its square."""

from collections.abc import Iterable

from .events import Briefed, CallBegan, Event
from .requests import Message, Request
from .values import Recipe


class Archive:
    """Requests mostly repeat an earlier one, so each is kept as a recipe: what it shares, and what it adds."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.briefs: dict[int, Briefed] = {}
        self.recipes: dict[int, Recipe] = {}
        self.latest: dict[str | None, int] = {}
        self.cooked: dict[int, tuple[Message, ...]] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        if isinstance(event, Briefed):
            self.briefs[event.seq] = event
        elif isinstance(event, CallBegan):
            self.recipes[event.seq] = event.request
            self.latest[event.agent] = event.seq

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
        return Recipe(brief, base if kept else None, kept, request.messages[kept:], request.max_tokens)

    def messages(self, call: int) -> tuple[Message, ...]:
        recipes: list[Recipe] = []
        base: int | None = call
        while base is not None and base not in self.cooked:
            recipes.append(self.recipes[base])
            base = recipes[-1].base
        messages = [] if base is None else list(self.cooked[base])
        for recipe in reversed(recipes):
            messages[recipe.kept :] = recipe.added
        return tuple(messages)


def common(first: tuple[Message, ...], second: tuple[Message, ...]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
