"""What must hold after every job: nothing that was committed is lost, every session resumes, and the file is sound."""

import json
import os

from kestrel.agents.workspace import Workspace
from kestrel.transcripts.formats import files, jsonl
from support.logs import read_log


def write_receipts(folder, seed, session_id, events):
    """Note that some events have been committed."""
    lines = "".join(json.dumps([session_id, jsonl.as_json(event)]) + "\n" for event in events)
    file = os.open(folder / f"{seed}.receipts", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.write(file, lines.encode())
    os.close(file)


def keep_receipts(log, folder, seed):
    """Have a log write a receipt for each event that it appends."""
    append = log.append

    def append_and_note(entry, steps, new):
        append(entry, steps, new)
        write_receipts(folder, seed, entry.id, [event for event, _ in steps])

    log.append = append_and_note


def session_ids(log):
    """Return the id of every session, including any that the list of sessions would hide."""
    return [id for (id,) in log.connection.db.execute("select id from sessions")]


def check_nothing_is_lost(log, folder):
    saved = {id: [jsonl.as_json(event) for event in log.events(id)] for id in session_ids(log)}
    # What follows a file's last newline is empty, or is a receipt that a kill cut short.
    receipts = [line for path in folder.glob("*.receipts") for line in path.read_text().split("\n")[:-1]]
    for id, event in map(json.loads, receipts):
        seq = event["seq"]
        assert saved.get(id, [])[seq - 1 : seq] == [event], f"event {seq} of {id} was lost"
    print(f"  All {len(receipts):,} committed events are there.")


async def check_sessions_resume():
    """Send every session another message, and export it. Return the sessions."""
    workspace = Workspace(model="offline")
    sessions = []
    for id in session_ids(workspace.log):
        chat = workspace.resume(id)
        turn = await chat.send("hello")
        assert turn.stop == "answered", f"{id} did not resume"
        read_log(files.export(chat.session, "jsonl"))
        sessions.append(chat.session)
    print(f"  All {len(sessions):,} sessions resume.")
    return sessions


def check_integrity(log):
    db = log.connection.db
    assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
    assert db.execute("pragma foreign_key_check").fetchall() == []
    print("  The integrity check is ok.")
