"""Save a turn of the live chat in its store."""

from ....agents.saving.destination import writable_folder
from ....transcripts.display.text import safe
from ...chat.reloading import Reloader
from ...dialogs.save import SaveForm


async def save_turn(reloader: Reloader) -> None:
    """Ask what to save, and then reload the store so that it is on offer at once. Run it in a worker."""
    live = reloader.live
    if not live.session.state.turn:
        live.notify("There is no turn to save yet.")
        return
    if live.warn_if_busy():
        return
    folder = writable_folder(reloader.folder, live.session)
    has_other_edits = bool(reloader.watcher and reloader.watcher.edited)
    saved = await live.app.push_screen_wait(SaveForm(reloader.workspace, live.conversation, folder))
    if saved is None:
        return
    if not has_other_edits:  # When those are taken up is for the user to say.
        await reloader.reload()
    summary = f"Saved the {saved.kind} {saved.id} in {saved.file.relative_to(folder)}."
    live.notify(safe("\n".join([summary, *saved.actions, *saved.notes])), markup=False, timeout=15)
