"""Lanes and forks each have their own world, so a person is warned before approving the same thing in two."""

import pytest

from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.display.text import OWN_WORLD
from kestrel.transcripts.storage.relatives import relatives_that_approved
from support.company import on, write_company
from support.server import calls, says

REFUND = (
    "process_refund",
    {"order_id": "KS-1001", "amount": 176, "opened": True, "defective": False, "drop_off": True},
)


async def ask_for(server, chat, use):
    server.script(calls(use), says("Asked."))
    await chat.send("hi")
    [request] = [*chat.state.pending_refunds, *chat.state.pending_approvals]
    return request


@pytest.fixture
async def company(server, tmp_path):
    workspace = Workspace(model="test-model", base_url=server.url, folder=write_company(tmp_path / "quay"), trust=True)
    yield workspace
    await workspace.close()


@pytest.mark.parametrize("payer", ["parent", "sibling", "cousin", "child"])
async def test_any_relative_that_has_paid_is_named(server, start, workspace, kestrel, payer):
    root = start("single", "avocet")
    refund = await ask_for(server, root, REFUND)
    stranger = start("single", "avocet")
    stranger.decide_refund(await ask_for(server, stranger, REFUND), approved=True)

    def fork_of(chat):
        return workspace.fork(chat.session, chat.session.state.seq)

    parent = fork_of(root)
    chat = fork_of(parent)
    family = {"parent": parent, "sibling": fork_of(parent), "cousin": fork_of(fork_of(root)), "child": fork_of(chat)}
    root.decide_refund(refund, approved=False)
    assert relatives_that_approved(chat.session, refund) == []

    family[payer].decide_refund(refund, approved=True)
    fork_of(family[payer])
    warning = f"A related session, {family[payer].session.id}, has refunded this order already. {OWN_WORLD}"
    assert warning in kestrel("approve", chat.session.id).err


async def test_a_call_is_a_repeat_only_with_the_same_arguments_in_another_world(server, company, kestrel):
    root = company.start(parse_architecture("single"), settings=ChatSettings("R-17"))
    await root.send("hello")
    first, same, other = (company.fork(root.session, root.session.state.seq) for _ in range(3))
    deposit = on("refund_deposit", "B-1")
    await first.decide_call(await ask_for(server, first, deposit), approved=True)
    heir = company.fork(first.session, first.session.state.seq)

    assert not relatives_that_approved(other.session, await ask_for(server, other, on("refund_deposit", "B-2")))
    assert not relatives_that_approved(heir.session, await ask_for(server, heir, deposit))
    await ask_for(server, same, deposit)
    assert f"{first.session.id}, has approved this same call already" in kestrel("approve", same.session.id).err
