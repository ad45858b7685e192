"""Kill a process while a store's tools change its records. A change must be there if and only if its result is."""

import asyncio
import json
import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import copytree

from kestrel import policies
from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine import approvals
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.workspace import Workspace
from kestrel.policies.tools import StoreTool, Ticket
from kestrel.transcripts.events import ApprovedCallReturned, RecordsChanged, RefundDecided, RefundRequested
from kestrel.transcripts.records import WorkingRecords
from kestrel.transcripts.storage.session import Session
from kestrel.transcripts.storage.snapshots import Snapshots
from support.server import Server, calls, says

from .checks import check_integrity, check_nothing_is_lost, check_sessions_resume, keep_receipts, session_ids
from .killing import kill_in_windows

IN_TOOL = "while a tool ran"
MAKING_PATCH = "while its change was made into a patch"
SAVING_SNAPSHOT = "while the first records were saved"
COMMITTING_CHANGE = "while a result and its change were committed"
RUNNING_APPROVED = "between an approval and its call's result"
COMMITTING_APPROVED = "while an approved call's result was committed"
COMMITTING_REFUND = "while a refund was requested or decided"
COMMON_WINDOWS = (IN_TOOL, MAKING_PATCH, SAVING_SNAPSHOT, COMMITTING_CHANGE)
# The window of a commit, by the first of these events that it holds.
COMMIT_WINDOWS = {
    ApprovedCallReturned: COMMITTING_APPROVED,
    RecordsChanged: COMMITTING_CHANGE,
    RefundRequested: COMMITTING_REFUND,
    RefundDecided: COMMITTING_REFUND,
}


@dataclass
class Shop:
    """A store's folder, or None for the built-in one, with the tool calls to make for each customer."""

    folder: Path | None
    tool_calls: dict
    windows: tuple


def refund(order):
    return "process_refund", {"order_id": order, "amount": 20, "opened": False, "defective": False, "drop_off": True}


def change_address(order, street):
    return "change_address", {"order_id": order, "address": f"1 {street} Street, 10014"}


HARBOUR_BIKES = Shop(
    Path(policies.__file__).parent / "example",
    {
        "r-17": [
            ("cancel_booking", {"booking_id": "B-204", "reason": "weather"}),
            ("cancel_booking", {"booking_id": "B-209"}),
        ],
        "r-23": [
            ("cancel_booking", {"booking_id": "B-212"}),
            ("refund_deposit", {"booking_id": "B-198", "amount": 90}),
        ],
    },
    (*COMMON_WINDOWS, RUNNING_APPROVED, COMMITTING_APPROVED),
)
KESTREL_SUPPLY = Shop(
    None,
    {
        "avocet": [refund("KS-1001"), refund("KS-1002")],
        "merlin": [
            change_address("KS-1023", "Mill"),
            change_address("KS-1023", "Quay"),
            ("cancel_order", {"order_id": "KS-1023"}),
        ],
    },
    (*COMMON_WINDOWS, COMMITTING_REFUND),
)


def soak(shop, kills, folder):
    store_folder = copytree(shop.folder, folder / "store") if shop.folder else None
    kill_in_windows(partial(call_tools_for_ever, shop, store_folder, folder), shop.windows, kills)
    asyncio.run(check(store_folder, folder))


async def call_tools_for_ever(shop, store_folder, folder, seed, position):
    """Go on with the session that the last process died in, and then start new ones."""
    dice = random.Random(seed)
    server = Server()
    workspace = Workspace(folder=store_folder, trust=True, model="test-model", base_url=server.url, reader="none")
    track_windows(position, workspace.log)
    keep_receipts(workspace.log, folder, seed)

    async def call_tools(chat):
        tool_calls = shop.tool_calls[chat.state.account.customer]
        server.script(calls(*dice.sample(tool_calls, 2)), says("Done."))
        turn = await chat.send("Go ahead.")
        assert turn.stop == "answered", turn.problem
        for approval in chat.state.pending_approvals:
            await chat.decide_call(approval, approved=True)
        for pending_refund in chat.state.pending_refunds:
            chat.decide_refund(pending_refund, approved=True)

    for entry in workspace.log.sessions.search(limit=1):
        if dice.random() < 0.5:  # The others are left as they were killed, for the check to see.
            await call_tools(workspace.resume(entry.id))
    while True:
        settings = ChatSettings(dice.choice(list(shop.tool_calls)))
        await call_tools(workspace.start(parse_architecture("single"), settings=settings))


def track_windows(position, log):
    position.track(StoreTool, "call", IN_TOOL)
    position.track(WorkingRecords, "patch_for", MAKING_PATCH)
    position.track(Snapshots, "keep", SAVING_SNAPSHOT)
    position.track(approvals, "call_in_session", RUNNING_APPROVED)
    append = log.append

    def append_in_window(entry, steps, new):
        kinds = {type(event) for event, _ in steps}
        window = next((window for kind, window in COMMIT_WINDOWS.items() if kind in kinds), position.window)
        with position.inside(window):
            append(entry, steps, new)

    log.append = append_in_window


async def check(store_folder, folder):
    workspace = Workspace(folder=store_folder)
    check_nothing_is_lost(workspace.log, folder)
    sessions = [Session.resume(workspace.log, id) for id in session_ids(workspace.log)]
    for session in sessions:
        await check_records(session, workspace.store)
    changes = sum(len(session.state.record_changes) for session in sessions)
    refunds = sum(len(session.state.refunds) for session in sessions)
    print(f"  The records agree with the results in the log: {changes:,} changes and {refunds:,} refunds.")
    await check_sessions_resume()
    check_integrity(workspace.log)


async def check_records(session, store):
    """Run the calls that succeeded again, on fresh records. They must lead to the session's records and refunds."""
    records = json.loads(store.records_json)
    ticket = Ticket()
    for name, arguments in successful_calls(session, store):
        await store.find_tool(name).call(
            arguments, records=records, ticket=ticket, customer=session.state.account.customer
        )
    assert session.records(store.records_json).current == records, f"the records of {session.id} disagree with its log"
    assert set(session.state.refunds) == set(ticket.refunds), f"the refunds of {session.id} disagree with its log"
    if session.state.record_changes:
        assert session.log.snapshots.of(session.id) == store.records_json, f"{session.id} lacks its first records"


def successful_calls(session, store):
    """Yield the name and the arguments of each tool call that the log says was run without an error."""
    for turn in session.history.turns.values():
        for call in turn.calls.values():
            for tool_call, result in call.tools_run:
                if result.ok and not store.find_tool(tool_call.name).needs_approval:
                    yield tool_call.name, json.loads(tool_call.arguments)
    for approval in session.state.approvals:
        if approval.status == "approved":
            yield approval.tool, approval.arguments
