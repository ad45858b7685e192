"""Keep the live chat's store in step with its folder: offer to reload it, and to ask the last question again."""

from collections.abc import Iterator
from pathlib import Path

from textual.content import Content
from textual.worker import Worker

from ...agents.engine.conversation import Conversation
from ...agents.engine.expected import case_of
from ...agents.stores import describe_lost_folder
from ...agents.workspace import Workspace
from ...transcripts.display.text import count, one_line, safe
from ...transcripts.turns import TurnRecord
from ..commands import Command
from ..dialogs.approval import RepeatQuestion
from ..errors import report_errors
from ..widgets.keys import KEY_STYLE, RELOAD_KEY, command_hint, key_hint
from ..widgets.label import quiet
from .live import LiveChat
from .store_files import StoreWatcher

RELOAD_KEY_LABEL = "^f"
MAX_WARNINGS = 3
MAX_NAME_LENGTH = 24  # With this much of a file's name, the offer fits in 80 columns.
WITHOUT_TOOLS = "The agents have none of this store's tools, because its code is not trusted. /reload asks again."


class Reloader:
    """Watches the folder of the store that `live` is using, if it has one, and shows the store's warnings."""

    def __init__(self, workspace: Workspace, live: LiveChat) -> None:
        self.workspace = workspace
        self.live = live
        self.watchers: dict[Path, StoreWatcher] = {}
        self.watching: Worker[None] | None = None
        self.shown_warnings: list[str] = []

    @property
    def folder(self) -> Path | None:
        return self.workspace.folder or self.live.conversation.store.folder

    @property
    def watcher(self) -> StoreWatcher | None:
        """The folder's watcher. It is kept, since the workspace keeps the store while other sessions are open."""
        folder = self.folder
        return self.watchers.setdefault(folder, StoreWatcher(folder)) if folder else None

    def follow_store(self) -> None:
        """Turn to the store of the conversation that is now open."""
        if self.watching:
            self.watching.cancel()
        if self.watcher:
            self.watching = self.live.run_worker(self.watcher.watch(self.draw_offer))
        self.draw_offer()
        self.show_warnings()

    def draw_offer(self) -> None:
        edited = self.watcher.edited if self.watcher else []
        self.live.offer.show(
            describe_offer(edited, has_turn=bool(self.live.conversation.state.turns)) if edited else ""
        )

    def show_warnings(self) -> None:
        """Show the store's first few warnings, unless they are the ones that were shown last."""
        warnings = list(warnings_of(self.live.conversation))
        if warnings == self.shown_warnings:
            return
        self.shown_warnings = warnings
        if len(warnings) > MAX_WARNINGS:
            more = count(len(warnings) - MAX_WARNINGS + 1, "more warning")
            warnings = [*warnings[: MAX_WARNINGS - 1], f"The store has {more}. `kestrel check` lists them all."]
        for warning in warnings:
            self.live.notify(safe(warning), severity="warning", markup=False, timeout=15)

    def commands(self) -> Iterator[Command]:
        if self.folder:
            yield Command("Reload", "Read the store's files again, and carry on", self.start_reload)
            description = "Reload the store, and ask your last message in a fork"
            yield Command("Ask again", description, self.start_asking_again, key=RELOAD_KEY_LABEL)

    def start_reload(self) -> None:
        self.live.run_worker(self.reload())

    def start_asking_again(self) -> None:
        self.live.run_worker(self.reload_and_ask_again())

    async def reload(self, needs_code: bool = False) -> bool:
        """Give the conversation its store as the files now stand. Return whether that worked. Run it in a worker."""
        from ..dialogs.trust import read_store

        watcher = self.watcher
        conversation = self.live.conversation
        if not watcher or self.live.warn_if_busy():
            return False
        self.live.app.clear_notifications()
        with report_errors(self.live, then="The store is as it was."), self.live.turn_task.holding("Reloading"):
            stamps = await watcher.scan()
            stores = self.workspace.stores
            store = await read_store(self.live.app, stores, watcher.folder, afresh=True, needs_code=needs_code)
            if store is None or conversation is not self.live.conversation:
                return False
            conversation.change_store(store)
            watcher.mark_read(stamps)
            self.live.notify(f"Reloaded {one_line(store.name)}.", markup=False, timeout=2)
            self.shown_warnings = []
            self.follow_store()
            return True
        return False

    async def reload_and_ask_again(self) -> None:
        """Reload, and send the last message in a fork from before its turn, so that nothing of that turn is seen."""
        if not await self.reload():
            return
        origin = self.live.conversation
        last_turn = origin.session.state.turn
        with report_errors(self.live):
            if not (last_turn and await self.may_repeat(last_turn)) or origin is not self.live.conversation:
                return
            queued = self.live.turn_task.queue.take_all()
            fork = origin.session.fork(last_turn.began.seq - 1)
            await self.live.open(self.workspace.open(fork, origin.variant))
            self.live.send(case_of(last_turn, origin.store) or last_turn.message)
            for message in queued:
                self.live.turn_task.queue.add(message)

    async def may_repeat(self, turn: TurnRecord) -> bool:
        """Return whether a turn may be run again. Ask first if that could repeat real effects with no approval."""
        called = {tool_call.name for call in turn.calls.values() for tool_call, _ in call.tools_run}
        if not (called and self.live.conversation.store.servers):
            return True
        with self.live.turn_task.holding("Reloading"):
            store = await self.live.conversation.store_with_server_tools()
            unguarded = (
                tool for tool in store.tools if tool.is_external and not (tool.read_only or tool.needs_approval)
            )
            repeated = [tool.name for tool in unguarded if tool.name in called]
            return not repeated or bool(await self.live.app.push_screen_wait(RepeatQuestion(repeated)))


def describe_offer(edited: list[str], has_turn: bool) -> Content:
    """Return a line that says what was edited, and how to reload it."""
    what = one_line(Path(edited[0]).name) if len(edited) == 1 else count(len(edited), "file")
    subject = Content(what).truncate(MAX_NAME_LENGTH, ellipsis=True) + " changed"
    hints = [key_hint(RELOAD_KEY, RELOAD_KEY_LABEL, "reload and ask again" if has_turn else "reload", KEY_STYLE)]
    if has_turn:
        hints.append(command_hint("reload", KEY_STYLE) + " only")
    return quiet(" · ").join([subject, *hints])


def warnings_of(conversation: Conversation) -> Iterator[str]:
    """Yield what the user should know is missing from a conversation's store, or wrong in it."""
    store = conversation.store
    folder = conversation.session.entry.folder
    if folder and not store.folder and not Path(folder).is_dir():
        yield describe_lost_folder(folder)
    if store.awaits_trust:
        yield WITHOUT_TOOLS
    yield from store.warnings
