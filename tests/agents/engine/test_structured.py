"""Asking for a value of a schema, and using tools that way for a model that cannot call them."""

import json

import pytest

from kestrel.agents.doctor import run_checks
from kestrel.transcripts.display.steps import action_of
from kestrel.transcripts.values import Usage
from support import QUESTION
from support.reading import dialogue, notes, policies_in, schema_of, text_of
from support.server import by_schema, calls, fails, load, plans, says, transfer

LLAMA = {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}
COUNTING = "one two three four five six seven eight nine ten"
LOOK_UP = ("look_up_order", {"number": "A-1001"})


@pytest.fixture
def schema_mode(server, workspace):
    workspace.tools = "schema"
    server.improvise = by_schema


def chooses(*names):
    return calls(("choose", {"names": names}))


def decisions(turn):
    return [call.decision for call in turn.calls.values() if call.decision]


async def test_a_decision_is_a_forced_call(server, start):
    await start("router").send(QUESTION)
    assert [request.get("tool_choice") for request in server.requests] == ["required", None, None, None]


async def test_a_server_that_refuses_a_forced_call_is_asked_for_one_only_once(server, start):
    server.script(fails(400, "tool_choice 'required' is not supported"))
    chat = start("router")
    turns = [await chat.send(message) for message in (QUESTION, "and for Gold?")]
    assert [turn.stop for turn in turns] == ["answered", "answered"]
    assert sum("tool_choice" in request for request in server.requests) == 1


@pytest.mark.parametrize(
    "step",
    [
        says('{"names": ["shipping"]}'),
        says('Here you are:\n```json\n{"names": ["Shipping"]}\n```\nAnything else?'),
        says('<tool_call>{"name": "choose", "arguments": {"names": "shipping"}}</tool_call>'),
        calls(("choose", {"names": '["shipping"]'})),
    ],
)
async def test_a_value_is_read_from_a_server_that_ignores_the_constraint(server, start, step):
    server.script(step)
    [decision] = decisions(await start("router").send(QUESTION))
    assert (decision.choices, decision.by_default) == (("shipping",), False)


async def test_the_second_try_is_told_what_was_wrong(server, start):
    server.script(chooses("billing"), chooses("shipping"))
    [decision] = decisions(await start("router").send(QUESTION))
    assert (decision.choices, "should be 'membership'" in notes(server.requests[1])[-1][1]) == (("shipping",), True)


@pytest.mark.usefixtures("schema_mode")
class TestSchemaMode:
    """A model that cannot call tools plans its calls in JSON."""

    async def test_a_decision_is_asked_for_by_response_format(self, server, start):
        server.script(says('{"names": ["returns"]}'))
        [decision] = decisions(await start("router").send(QUESTION))
        teams = schema_of(server.requests[0])["properties"]["names"]["items"]["enum"]
        assert (decision.choices, teams) == (("returns",), ["membership", "returns", "shipping"])

    async def test_a_plan_is_carried_out_and_then_the_reply_is_free_text(self, server, start):
        server.script(plans(load("shipping"), load("membership")), plans(), says("$28.40"))
        chat = start("skills")
        turn = await chat.send(QUESTION)
        assert (turn.reply, chat.state.desk.skills) == ("$28.40", ("shipping", "membership"))
        assert [bool(schema_of(request)) for request in server.requests] == [True, True, False]
        assert policies_in(server.requests[-1]) == ["membership", "shipping"]
        assert [action_of(call, turn).verb for call in turn.calls.values()][:2] == ["loaded", "is ready to reply"]

    async def test_an_agent_with_nothing_to_answer_from_is_offered_no_empty_plan(self, server, start):
        await start("handoffs").send(QUESTION)
        first = server.requests[0]
        [offered, _] = schema_of(first)["properties"]["calls"]["items"]["anyOf"]
        assert schema_of(first)["properties"]["calls"]["minItems"] == 1
        assert "front_desk" not in offered["properties"]["arguments"]["properties"]["agent"]["enum"]
        assert QUESTION in notes(first)[-1][1]

    async def test_the_calls_listed_for_a_greeting_are_not_made(self, server, start):
        server.script(plans(transfer("shipping"), kind="only a greeting or thanks"), says("Hello!"))
        turn = await start("handoffs").send("hi")
        assert (turn.reply, turn.handoffs) == ("Hello!", [])

    @pytest.mark.parametrize(
        ("needs", "expected"),
        [
            ("returns", ["lookup_order"]),
            ("membership", ["lookup_order", "transfer_to"]),
            ("action", ["lookup_order", "escalate_to_human", "transfer_to"]),
            ("nothing", []),
        ],
    )
    async def test_what_a_message_needs_decides_which_calls_are_made(self, server, start, needs, expected):
        listed = (("lookup_order", {}), ("escalate_to_human", {"reason": "Why not?"}), transfer("membership"))
        server.script(plans(transfer("returns")), plans(*listed, needs=needs))
        chat = start("handoffs", customer="heron")
        _, second, *_ = (await chat.send("Can I return my monitor?")).calls.values()
        assert [tool_call.name for tool_call in second.tool_calls] == expected

    async def test_a_plan_that_repeats_the_last_one_means_that_the_agent_is_ready(self, server, start):
        server.script(plans(load("shipping")), plans(load("shipping")), says("$32.00"))
        assert (await start("skills").send(QUESTION)).reply == "$32.00"

    async def test_the_words_of_a_plan_reach_the_colleague_who_takes_over(self, server, start):
        server.script(plans(transfer("shipping")), plans(transfer("membership"), message="The rate is $18.00."))
        await start("handoffs").send(QUESTION)
        assert ("shipping", "The rate is $18.00.") in notes(server.requests[-1])

    async def test_after_two_invalid_plans_the_agent_replies_and_that_is_in_view(self, server, start):
        server.script(says("It is $35.20."), says('{"kind": 5'), says("I cannot tell."))
        turn = await start("skills").send(QUESTION)
        _, second, _ = turn.calls.values()
        assert (turn.reply, second.plan.by_default) == ("I cannot tell.", True)

    async def test_a_plan_is_never_the_reply_even_in_a_turn_that_fails(self, server, start):
        server.script(says('{"kind": "question or', finish=None))
        assert (await start("skills").send(QUESTION)).reply == ""

    @pytest.mark.parametrize("needs", ["none", None, "Nothing.", "the returns policy"])
    async def test_no_action_is_taken_on_an_answer_that_does_not_call_for_one(self, server, start, needs):
        server.script(plans(("escalate_to_human", {"reason": "Why not?"}), needs=needs))
        chat = start("single")
        assert ((await chat.send("thanks")).reply, chat.state.escalated) == ("Fine.", None)

    async def test_a_plain_call_in_place_of_a_plan_is_made(self, server, start):
        server.script(says('{"name": "load_skill", "arguments": {"name": "returns"}}'))
        chat = start("skills")
        await chat.send(QUESTION)
        assert chat.state.desk.skills == ("returns",)

    async def test_a_plan_in_place_of_the_reply_is_neither_shown_nor_carried_out(self, server, start):
        server.script(plans(), plans(("escalate_to_human", {"reason": "Why not?"})))
        chat = start("single")
        turn = await chat.send("thanks")
        assert (turn.reply, turn.problem.cause, chat.state.escalated) == ("", "empty", None)

    async def test_a_refusal_that_recurs_without_the_constraint_is_not_blamed_on_it(self, server, start):
        server.script(fails(400, "Invalid request"), fails(400, "Invalid request"))
        chat = start("skills")
        assert [(await chat.send(QUESTION)).stop for _ in range(2)] == ["error", "answered"]
        assert ["response_format" in request for request in server.requests[:3]] == [True, False, True]

    @pytest.mark.parametrize("refusal", ["response_format is not supported", "Invalid request"])
    async def test_a_server_that_refuses_response_format_is_asked_in_words(self, server, start, refusal):
        server.script(fails(400, refusal), plans(load("returns")), plans(), says("Yes."))
        chat = start("skills")
        assert ((await chat.send(QUESTION)).reply, chat.state.desk.skills) == ("Yes.", ("returns",))
        assert sum("response_format" in request for request in server.requests) == 1

    async def test_every_architecture_answers_with_no_tools_on_the_wire_and_every_call_counted(
        self, server, start, arch
    ):
        chat = start(arch, customer="heron")
        turns = [await chat.send(message) for message in (QUESTION, "and for Gold?")]
        assert [(turn.stop, turn.reply) for turn in turns] == [("answered", "Fine.")] * 2
        assert chat.state.usage == Usage(*map(sum, zip(*server.counts, strict=True)))
        for request in server.requests:
            roles = [role for role, _ in dialogue(request)]
            assert ("tools" in request, roles) == (False, ["user", "assistant"] * (len(roles) // 2) + ["user"])

    async def test_a_session_keeps_the_mode_when_it_is_resumed(self, server, start, workspace):
        chat = start("skills")
        await chat.send(QUESTION)
        workspace.tools = None
        await workspace.resume(chat.session.id).send("and for Gold?")
        assert not any("tools" in request for request in server.requests)


@pytest.mark.parametrize(
    ("abilities", "mode"),
    [
        ({"supports_tools": True, "supports_tool_calls": True}, "native"),
        ({"supports_tools": True, "supports_tool_calls": False}, "schema"),
        ({"supports_tools": False}, "schema"),
    ],
)
async def test_the_mode_follows_what_the_chat_template_can_do(server, start, abilities, mode):
    server.pages |= {"/v1/models": LLAMA, "/props": {"chat_template_caps": abilities}}
    model = start().model
    await model.prepare()
    assert model.dialect.tools == mode


def test_the_mode_is_a_profile_key_which_the_option_outranks(kestrel, server, configure):
    configure(f'[profiles.work]\nbase_url = "{server.url}"\ntools = "Schema"')
    server.script(plans(load("returns")), plans(), says("30 days."), says("Hello."))
    assert "30 days." in kestrel("ask", "How long do I have?", "--model", "work").out
    kestrel("ask", "hi", "--model", "work", "--tools", "native")
    assert ["tools" in request for request in server.requests] == [False, False, False, True]
    assert "load_skill" in text_of(server.requests[0])


@pytest.mark.parametrize(
    ("native", "schema", "status", "words"),
    [
        ([calls(LOOK_UP)], [plans(LOOK_UP)], "ok", "Native tool calls work. Tools by schema work. Kestrel uses native"),
        ([says(json.dumps({"name": LOOK_UP[0], "arguments": LOOK_UP[1]}))], [says("No.")] * 2, "ok", "with repairs"),
        ([says("It is on its way.")], [plans(LOOK_UP)], "failed", "Add --tools schema"),
        ([fails(400, "smol does not support tools")], [plans(LOOK_UP)], "failed", "Add --tools schema"),
        ([says("No.")], [says("No.")] * 2, "failed", "Choose another model"),
    ],
)
async def test_the_doctor_tries_both_modes_and_says_which_works(
    server, start, workspace, native, schema, status, words
):
    server.script(says(COUNTING), *native, *schema)
    [check] = [check async for check in run_checks(start().model, workspace.store) if check.name == "tool calls"]
    assert (check.status, words in check.text) == (status, True), check.text
