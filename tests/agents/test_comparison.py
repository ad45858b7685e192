import asyncio
import threading

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.comparison import Comparison
from kestrel.agents.endpoint import Endpoint
from kestrel.agents.variants import Axes
from kestrel.transcripts.grading.verdict import judge
from support import QUESTION, find_case
from support.reading import dialogue, until
from support.reruns import rerun_turns
from support.server import fails, says

EVERY = [parse_architecture(name) for name in ARCHITECTURES]
TWO = [parse_architecture("single"), parse_architecture("skills")]


async def compared(workspace, chat, question, architectures=EVERY):
    comparison = Comparison(workspace, chat, question)
    await comparison.run(Axes(architectures))
    return [lane.conversation for lane in comparison.lanes]


async def test_lanes_run_at_once_and_one_failing_leaves_the_others(server, start, workspace):
    both = threading.Barrier(2)
    server.script(fails(500, to="You route messages"), says("A", hold=both), says("B", hold=both))
    lanes = await compared(workspace, start(), "hi", [*TWO, parse_architecture("router")])
    assert [lane.state.turn.stop for lane in lanes] == ["answered", "answered", "error"]


async def test_asking_again_forks_from_before_the_turn_and_keeps_its_facts(server, start, workspace):
    chat = start()
    await chat.send("hello")
    await chat.ask(find_case("silver-remote"))
    first = len(server.requests)
    lanes = await compared(workspace, chat, None)
    earlier = [text for request in server.requests[first:] for role, text in dialogue(request) if role == "assistant"]
    assert not any("28.40" in str(text) for text in earlier)
    assert [(lane.state.turns, judge(lane.state.turn).text) for lane in lanes] == [
        (2, "The policy gives $28.40.")
    ] * len(EVERY)
    assert chat.state.turns == 2


async def test_lanes_stay_out_of_the_list_and_all_their_spending_is_counted(server, start, workspace):
    chat = start()
    await chat.send(QUESTION)
    lanes = await compared(workspace, chat, "and for Gold?")
    spent = sum(map(sum, server.counts))
    assert [entry.id for entry in workspace.log.sessions.search()] == [chat.session.id]
    assert workspace.resume(chat.session.id).state.usage.total == spent
    adopted = workspace.resume(lanes[list(ARCHITECTURES).index("handoffs")].session.id)
    assert (adopted.state.usage.total, adopted.state.desk.active_agent) == (spent, "membership")
    assert workspace.resume(adopted.session.id).state.usage.total == spent
    assert "$30.20" in (await adopted.send("Bronze?")).reply
    assert len(workspace.log.sessions.search()) == 2


async def test_a_comparison_from_an_empty_chat_gives_way_to_the_adopted_lane(start, workspace):
    lanes = await compared(workspace, start(), find_case("then-gold"), TWO)
    assert [lane.state.turns for lane in lanes] == [2, 2]
    workspace.resume(lanes[0].session.id)
    assert [entry.id for entry in workspace.log.sessions.search()] == [lanes[0].session.id]


async def test_cancelling_stops_every_lane_and_counts_it(server, start, workspace):
    server.script(server.stalls("One"), server.stalls("Two"))
    chat = start()
    comparison = Comparison(workspace, chat, "hi")
    running = asyncio.create_task(comparison.run(Axes(TWO)))
    await until(lambda: not server.steps)
    running.cancel()
    await asyncio.wait([running])
    assert [lane.conversation.state.turn.stop for lane in comparison.lanes] == ["cancelled"] * 2
    assert chat.state.compared.total == sum(lane.spent.total for lane in comparison.lanes) > 0


async def test_deleting_a_session_leaves_its_forks_whole_and_takes_its_lanes(start, workspace, home):
    chat = start("handoffs")
    await chat.send(QUESTION)
    child = workspace.fork(chat.session, chat.state.seq)
    await child.send("and for Gold?")
    grandchild = workspace.fork(child.session, child.state.seq)
    await chat.send("a xylophonist's secret")
    await compared(workspace, chat, "a trombonist's secret", TWO)
    before = workspace.log.events(grandchild.session.id)
    for doomed in (chat, child):
        workspace.log.sessions.delete(doomed.session.id)
        assert workspace.log.events(grandchild.session.id) == before
    assert not any(b"onist" in path.read_bytes() for path in home.glob("sessions.db*"))
    assert [entry.id for entry in workspace.log.sessions.search("gold")] == [grandchild.session.id]
    assert "$30.20" in (await workspace.resume(grandchild.session.id).send("Bronze?")).reply


async def test_a_rerun_follows_the_switches_and_sends_a_retried_message_once(server, start, workspace):
    server.script(fails(500))
    chat = start("handoffs")
    for message in (QUESTION, QUESTION):
        await chat.send(message)
    chat.switch(parse_architecture("router"))
    await chat.send("and for Gold?")
    for given, expected in ((None, ["handoffs", "router"]), (["single"], ["single"] * 2)):
        pairs = await rerun_turns(workspace, chat.session, given)
        assert [(before.turn.number, after.turn.architecture) for before, after in pairs] == list(
            zip([2, 3], expected, strict=True)
        )
        assert [before.turn.reply for before, _ in pairs] == [after.turn.reply for _, after in pairs]


async def test_a_reopened_lane_keeps_its_model_when_it_is_graded(start, workspace):
    chat = start()
    case = find_case("silver-remote")
    await compared(workspace, chat, case.messages[-1], TWO)
    await workspace.change_model(chat, Endpoint("offline"))
    comparison = Comparison.reopened(workspace, chat)
    await comparison.grade(case)
    assert workspace.resume(comparison.lanes[0].conversation.session.id).model.name == "test-model"
