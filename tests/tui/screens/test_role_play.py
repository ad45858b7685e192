from kestrel.agents.architectures import parse_architecture
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.workspace import Workspace
from support import QUESTION
from support.company import on, write_company
from support.reading import until
from support.server import calls, says

RETURN = ("I want to return my camera", "yes", "I opened it and I'll drop it off")


async def test_be_a_customer_and_approve_the_refund_after_a_restart(using, workspace, server):
    async with using("handoffs") as user:
        await user.press("f8", "down")
        await user.sees("KS-1002  rain jacket")
        await user.press("enter")
        await user.sees("avocet", "KS-1001 camera", "What are my orders?")
        for message in (*RETURN, "yes"):
            await user.asks(message)
        await user.sees("The agent asks for $176.00", "The calculator gives $176.00")
        await user.press(*"yay", "enter")
        await user.sees("$176.00 refund pending")
        session = user.chat.session.id
    later = Workspace()
    async with using(chat=later.resume(session)) as user:
        await user.sees("The agent asks for")
        await user.press("down", "enter")
        await user.sees("refund approved", "The refund of $176.00 for KS-1001 was approved")
    await later.close()


async def test_suggested_replies_do_not_narrow_the_chat(using, server):
    async with using(size=(80, 24)) as user:
        await user.asks("hello")
        width = user.live.view.transcript.size.width
        server.script(says("Shall I go ahead?"))
        await user.asks("cancel it")
        await user.sees("○ Yes")
        assert user.live.view.transcript.size.width == width


async def test_answering_as_the_human_agent(using):
    async with using() as user:
        await user.asks("I want a human")
        await user.sees("You are the human agent")
        await user.types("Here I am [/b]")
        await user.sees("Human agent", "Here I am [/b]", "Ask about")


async def test_stepping_call_by_call_and_sending_a_reply_back(using, server):
    async with using("handoffs") as user:
        await user.commands("step through")
        await user.commands("review replies")
        await user.types(QUESTION)
        for made, agent in enumerate(("front desk", "shipping", "membership")):
            await user.sees(f"Paused before a call by {agent}")
            assert len(server.requests) == made
            await user.press("enter")
        await user.sees("Review the reply from membership")
        server.script(says("Short."), says("Never seen."))
        await user.press(*"shorter", "enter")
        await user.sees("sent back: shorter", "Paused before")
        await user.press("enter")
        await user.sees("Review the reply", "Short.")
        await user.press("enter")
        await until(lambda: user.chat.session.state.turn.reply == "Short." and not user.live.turn_task.running)
        await user.types("more")
        await user.sees("Paused before")
        await user.press("enter")
        await user.sees("Review the reply", "Never seen.")
        await user.press("escape")
        await user.sees("Cancelled.")
        assert user.chat.session.state.turn.reply == ""


async def test_watching_a_simulation_and_replaying_it(using, workspace):
    workspace.model, workspace.base_url = "offline", None
    async with using("router") as user:
        await user.press("f9", "end", "w")
        await user.sees("The chat is over")
        await user.press("enter")
        await user.sees("router", "Expected:")
        await user.press("r")
        await user.sees("replay · Simulation", "Customer")


def test_the_commands(kestrel, tmp_path):
    session = kestrel("ask", RETURN[0], "--customer", "Avocet", "--json").json["session"]
    kestrel("ask", RETURN[2], "--session", session)
    asked = kestrel("ask", "yes", "--session", session, "--json")
    assert (asked.json["refunds"][0]["status"], asked.json["order"], "is waiting" in asked.err) == (
        "pending",
        "KS-1001",
        True,
    )
    assert kestrel("approve", session, "--json").json[0]["status"] == "approved"
    [run] = kestrel("simulate", "long-desk", "--approve", "--json").json
    assert (run["outcome"], kestrel("show", run["session"], "--json").json["refunds"][0]["status"]) == (
        "right",
        "approved",
    )
    assert "must hold" in kestrel("ask", "hi", "--store", tmp_path / "kestrel" / "locks", code=2).err


async def test_a_fork_is_told_when_its_parent_has_already_paid(using, start, workspace, kestrel):
    chat = start(customer="avocet")
    for message in (*RETURN, "yes"):
        await chat.send(message)
    fork = workspace.fork(chat.session, chat.state.seq)
    chat.decide_refund(*chat.state.pending_refunds, approved=True)
    async with using(chat=fork, size=(80, 24)) as user:
        await user.sees("has refunded this order", "Decline")
    assert "has refunded this order" in kestrel("approve", fork.session.id).err


async def test_a_long_reply_can_be_read_to_its_end_before_it_is_passed(using, server):
    server.script(says("\n".join(f"Line {number}." for number in range(1, 25))))
    async with using(size=(80, 24)) as user:
        user.live.overseer.toggle_reviewing()
        await user.types("hi")
        await user.sees("Review the reply")
        reading = user.app.screen.query_one(".reading")
        await until(lambda: reading.max_scroll_y > 0)
        await user.press("pagedown", "pagedown")
        await until(lambda: reading.is_vertical_scroll_end)
        assert reading.size.height >= 12


async def test_the_offline_model_says_what_became_of_a_refund_and_lists_orders(offline):
    chat = offline.start(settings=ChatSettings("avocet"))
    for message in (*RETURN, "yes"):
        await chat.send(message)
    chat.decide_refund(*chat.state.pending_refunds, approved=True)
    assert (await chat.send("Did my refund go through?")).reply.endswith("KS-1001 has been paid.")
    assert "KS-1002" in (await chat.send("Hi, what orders do I have?")).reply


async def test_a_store_with_no_customers_offers_none(using, workspace, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "hours.md").write_text("We open at nine.")
    workspace.folder = tmp_path / "shop"
    async with using() as user:
        await user.press("f8", "f9")
        await user.sees("─ /arch · /model")
        assert user.app.screen is user.chat


async def test_a_call_that_a_sibling_has_approved_comes_with_a_warning(using, workspace, server, tmp_path):
    workspace.folder = write_company(tmp_path / "quay")
    workspace.stores.code_policy = "run"
    server.script(calls(on("refund_deposit", "B-1")), says("Asked."))
    chat = workspace.start(parse_architecture("single"), settings=ChatSettings("R-17"))
    await chat.send("my deposit")
    paid, sibling = (workspace.fork(chat.session, chat.state.seq) for _ in range(2))
    await paid.decide_call(*paid.state.pending_approvals, approved=True)
    async with using(chat=sibling, size=(80, 24)) as user:
        await user.sees(paid.session.id, "has approved this same call", "world", "B-1", "Decline")
