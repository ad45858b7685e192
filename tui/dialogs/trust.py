"""Ask whether to run a store's code, and act on the answer."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from textual.app import App, ComposeResult
from textual.content import Content

from ...agents.stores import Stores
from ...agents.trust import UntrustedError, remember_trust, was_ever_trusted
from ...policies.store import Code, Store
from ...transcripts.display.text import safe
from ..compat.frames import Typing
from ..widgets.label import Label, lines, quiet
from .decision import Decision

TrustAnswer = Literal["trust", "skip"]

CAUTION = "It would run with your permissions, so read it first. Kestrel asks again whenever it changes."


class TrustQuestion(Decision[TrustAnswer]):
    """Says what a folder would run. It closes with `trust`, with `skip` to go on without that, or with None.

    `cancel_label` is the label for None. If the code `is_needed`, there is no going on without it.
    """

    def __init__(self, code: Code, cancel_label: str, is_needed: bool = False) -> None:
        answers: dict[str, TrustAnswer | None] = (
            {f"No: {cancel_label}": None} if is_needed else {"No: go on without its tools": "skip"}
        )
        answers["Yes: trust it and run it"] = "trust"
        if not is_needed:
            answers[cancel_label.capitalize()] = None
        programs = (Content("  • ") + Content.styled(safe(program), "bold") for program in code.programs)
        super().__init__(lines(Content(safe(f"{code.folder} would run:")), *programs), answers)
        self.has_changed = was_ever_trusted(code)
        self.cancel_label = cancel_label
        self.is_needed = is_needed

    def compose(self) -> ComposeResult:
        with self.frame(
            "Trust this store's code?", f"↑↓ choose · enter confirm · pgdn scroll · esc {self.cancel_label}"
        ):
            yield Label(Content.styled("It has changed since you trusted it." * self.has_changed, "$text-warning"))
            yield self.page
            yield Label(quiet(CAUTION + " A scenario cannot be graded without it." * self.is_needed), classes="section")
            yield self.choices


@contextmanager
def answered(stores: Stores, code: Code, answer: TrustAnswer) -> Iterator[None]:
    """Let a block open the store that the answer is about. A no applies to no other store."""
    policy = stores.code_policy
    if answer == "trust":
        remember_trust(code)
    else:
        stores.code_policy = "skip"
    try:
        yield
    finally:
        stores.code_policy = policy


async def read_store(
    app: App[Any],
    stores: Stores,
    folder: Path | None,
    afresh: bool = False,
    needs_code: bool = False,
    cancel_label: str = "cancel",
) -> Store | None:
    """Read a store in a thread, asking first if its code is not trusted. Return None if the user cancels.

    It must be run in a worker.
    """
    read: Callable[[], Store] = partial(stores.reload if afresh else stores.open, folder)
    try:
        return await asyncio.to_thread(read)
    except UntrustedError as error:
        code = error.code
    await Typing.wait_for_pause()
    answer = await app.push_screen_wait(TrustQuestion(code, cancel_label, needs_code))
    if answer is None:
        return None
    with answered(stores, code, answer):
        # The code may have changed meanwhile.
        return await read_store(app, stores, folder, afresh, needs_code, cancel_label)
