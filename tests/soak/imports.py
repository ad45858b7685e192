"""Kill `kestrel import`. It must leave only whole conversations, and a second run must add the rest and no more."""

import asyncio
import io
import itertools
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

from kestrel.agents.workspace import Workspace
from kestrel.transcripts.formats import imports
from kestrel.transcripts.storage.log import Log
from kestrel.tui.cli.importing import import_file
from support.logs import lines

from .checks import check_integrity, check_nothing_is_lost, check_sessions_resume, session_ids, write_receipts
from .killing import kill_in_windows

CONVERTING = "while a conversation was converted"
FIRST_BATCH = "while a conversation's first events were written"
LATER_BATCH = "while a long conversation's later events were written"
WINDOWS = (CONVERTING, FIRST_BATCH, LATER_BATCH)
# The turns of each conversation in a file. A turn is at least two events, so the long one takes more than one batch.
LENGTHS = (1, 3, imports.STEPS_PER_BATCH // 2 + 1, 2)


def soak(kills, folder):
    kill_in_windows(partial(import_for_ever, folder), WINDOWS, kills)
    asyncio.run(check(folder))


async def import_for_ever(folder, seed, position):
    track_windows(position)
    import_transcript = imports.import_transcript

    def import_and_note(log, transcript):
        session_id, is_new = import_transcript(log, transcript)
        write_receipts(folder, seed, session_id, transcript.events)
        return session_id, is_new

    imports.import_transcript = import_and_note
    for number in itertools.count():
        run_import([write_file(folder, f"{seed}-{number}")])


def track_windows(position):
    position.track(imports, "as_transcript", CONVERTING)
    append = Log.append

    def append_in_window(log, entry, steps, new):
        with position.inside(FIRST_BATCH if new else LATER_BATCH):
            append(log, entry, steps, new)

    Log.append = append_in_window


def write_file(folder, name):
    """Write a file of conversations that no other file has. It gets its suffix only once it is whole."""
    draft = folder / name
    draft.write_text(lines(conversation(f"{name}-{length}", length) for length in LENGTHS))
    return draft.rename(draft.with_suffix(".jsonl"))


def conversation(name, length):
    messages = []
    for turn in range(length):
        messages.append({"role": "user", "content": f"Question {turn} of {name}?"})
        messages.append({"role": "assistant", "content": f"Answer {turn} of {name}."})
    return {"messages": messages}


def run_import(paths):
    """Run the command, and return its notes."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as notes:
        import_file(paths)
    return notes.getvalue()


async def check(folder):
    log = Workspace().log
    check_nothing_is_lost(log, folder)
    paths = sorted(folder.glob("*.jsonl"))
    whole = {imports.content_id(transcript): transcript.events for path in paths for transcript in imports.read(path)}

    survivors = session_ids(log)
    for id in survivors:
        assert log.events(id) == whole[id], f"{id} is not a whole conversation"
    print(f"  The {len(survivors):,} conversations that were imported are whole.")

    missing = len(whole) - len(survivors)
    notes = run_import(paths)
    assert f"Imported {missing:,} conversation" in notes, notes
    assert {id: log.events(id) for id in session_ids(log)} == whole, "the second import left a gap or a duplicate"
    print(f"  Importing again added the other {missing:,}, and no duplicate.")

    await check_sessions_resume()
    check_integrity(log)
