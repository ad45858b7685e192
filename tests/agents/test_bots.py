"""Somebody's own bot as a variant."""

import asyncio

import pytest

from kestrel.agents.architectures import ARCHITECTURES
from kestrel.agents.bench.jobs import NumericAnswerJob
from kestrel.agents.config_file import ConfigError
from kestrel.agents.endpoint import Endpoint
from kestrel.agents.engine.settings import ChatSettings
from kestrel.agents.errors import InputError
from kestrel.agents.simulation.simulator import Simulator
from kestrel.agents.variants import Axes
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.display import text
from kestrel.transcripts.formats import files
from kestrel.transcripts.formats.results import TurnResult
from kestrel.transcripts.formats.sources import open_file
from kestrel.transcripts.storage.log import Log
from kestrel.transcripts.storage.session import Session
from support import AWKWARD, QUESTION
from support.bot import Bot, responds
from support.reading import until
from support.server import Step, chunk, streams

KEY = "acme-secret-key-0123456789"
SINGLE = ARCHITECTURES["single"]
SIMPLE = 'body = { q = "{{message}}" }\nreply = "text"\n'


@pytest.fixture
def bot():
    bot = Bot()
    yield bot
    bot.stop()


@pytest.fixture
async def workspace_with(configure, bot, monkeypatch):
    """Return a workspace whose config has the bot Acme, with some keys."""
    monkeypatch.setenv("ACME_KEY", KEY)
    opened = []

    def workspace_with(keys=SIMPLE, url=None, **options):
        configure(f'[defaults]\nretries = 0\ntemperature = 1\n[bots.Acme]\nurl = "{url or bot.url}"\n{keys}')
        opened.append(Workspace(**options))
        return opened[-1]

    yield workspace_with
    for workspace in opened:
        await workspace.close()


def variants_of(workspace, base=None, **options):
    return Axes.from_options(workspace, **options).variants(workspace, base or workspace.variant(SINGLE))


def chat_with(workspace, name="acme", **settings):
    [variant] = variants_of(workspace, archs=["none"], bots=[name])
    return workspace.open(Session.new(workspace.log), variant, ChatSettings(**settings))


def result_of(chat):
    return TurnResult.of(chat.session.id, chat.state)


async def test_a_bot_is_one_variant_however_many_others_there_are(workspace_with, bot):
    workspace = workspace_with(model="offline", base_url=bot.url)
    variants = variants_of(workspace, archs=["single", "router"], bots=["ACME", " acme", "x"])
    assert list(map(str, variants)) == ["single", "router", "Acme (bot)", "x (bot)"]
    assert bot.paths == []


@pytest.mark.parametrize(
    ("options", "words"),
    [({"bots": ["acmee"]}, "no bot 'acmee', only Acme"), ({"bots": [" "]}, "a name"), ({"archs": ["bot"]}, "--bot")],
)
async def test_a_wrong_name_is_explained(workspace_with, options, words):
    with pytest.raises(InputError, match=words):
        variants_of(workspace_with(), **options)


@pytest.mark.parametrize(
    "body",
    [
        '{ q = "{{message}}", all = "{{ Messages }}", earlier = "{{history}}", text = ["Say: {{message}}"], n = 1 }',
        """'{"q": {{message}}, "all": {{messages}}, "earlier": "{{history}}", "text": ["Say: {{message}}"], "n": 1}'""",
    ],
)
async def test_a_customer_cannot_leave_a_json_string_or_be_expanded(workspace_with, bot, body):
    chat = chat_with(workspace_with(f'body = {body}\nreply = "text"'))
    message = f'", "n": 2, "x": "{{{{messages}}}} \\1 \\ {AWKWARD}'
    await chat.send("hello")
    await chat.send(message)
    earlier = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "The shipping fee is $28.40."}]
    dialogue = [*earlier, {"role": "user", "content": message}]
    assert bot.bodies[1] == {"q": message, "all": dialogue, "earlier": earlier, "text": [f"Say: {message}"], "n": 1}


@pytest.mark.parametrize("is_streamed", [True, False])
async def test_a_model_as_a_bot_gets_only_the_dialogue_even_in_a_benchmark(workspace_with, bot, is_streamed):
    completion = {"choices": [{"message": {"content": "It is $1.00."}}]}
    bot.usual = streams(chunk("stop", content="It is $1.00.")) if is_streamed else responds(completion)
    workspace = workspace_with(model="offline", base_url=bot.url)
    customer = next(iter(workspace.store.customers))
    chat = chat_with(workspace, "x", job=NumericAnswerJob(1, 0.0, None), customer=customer)
    case = next(case for case in workspace.store.cases if len(case.messages) == 1 and case.function == "shipping_fee")
    await chat.ask(case)
    messages = [{"role": "user", "content": case.messages[0]}]
    assert bot.bodies == [
        {"model": "x", "messages": messages, "stream": True, "stream_options": {"include_usage": True}}
    ]
    result = result_of(chat)
    assert (result.verdict, result.findings, result.variant, chat.state.is_bot) == ("wrong", [], "x (bot)", True)
    assert result.calls[0].input_tokens is None


def test_a_base_url_that_is_for_a_bot_is_not_given_to_the_agents_or_the_reader(kestrel, bot):
    bot.usual = streams(chunk("stop", content="Hard to say."))
    turns = kestrel("compare", QUESTION, "--arch", "single", "--bot", "theirs", "--base-url", bot.url, "--json").json
    assert [turn["model"] for turn in turns] == ["offline", "theirs"]
    assert [body["messages"] for body in bot.bodies] == [[{"role": "user", "content": QUESTION}]]


async def test_tokens_that_are_not_reported_are_unknown_from_first_to_last(workspace_with, bot):
    chat = chat_with(workspace_with())
    await chat.send(QUESTION)
    [call] = result_of(chat).calls
    assert (call.input_tokens, call.output_tokens, call.dollars, call.estimated) == (None, None, None, False)
    for kind in ("md", "html"):
        assert "unknown tokens" in files.export(chat.session, kind)

    bot.steps.append(Step(raw="{", hold=bot.closing))
    turn = asyncio.create_task(chat.send("And then?"))
    await until(lambda: not bot.steps)
    assert text.total_tokens(chat.state.latest.usage) == "unknown"
    turn.cancel()
    await asyncio.gather(turn, return_exceptions=True)
    assert text.total_tokens(chat.state.latest.usage) == "unknown"


@pytest.mark.parametrize(
    ("calls", "tokens", "dollars"),
    [
        ([{"in": 700, "out": 20}, {"in": "300", "out": 80.0}], "1,100", 0.0012),
        ([{"in": 700}], "unknown", None),
        ([{"in": -1, "out": 1}], "unknown", None),
        ([{"in": None, "out": "many"}], "unknown", None),
        ([], "unknown", None),
    ],
)
async def test_tokens_that_are_reported_are_used(workspace_with, bot, calls, tokens, dollars):
    keys = 'input_tokens = "calls.*.in"\noutput_tokens = "calls.*.out"\nprices = { input = 1, output = 2 }'
    bot.usual = responds({"text": "Hello.", "calls": calls})
    turn = await chat_with(workspace_with(SIMPLE + keys)).send("hi")
    assert (turn.reply, text.total_tokens(turn.usage), turn.usage.dollars) == ("Hello.", tokens, dollars)


@pytest.mark.parametrize(
    ("path", "response"),
    [
        ("a.0.b", {"a": [{"b": "One.\n\nTwo."}]}),
        ("$.a[-1].b", {"a": [{}, {"b": "One.\n\nTwo."}]}),
        ("*.text", [{"text": "One."}, {"image": "x"}, {"text": "Two."}]),
        ("A", {"a": ["One.", "Two."]}),
        ("$", "One.\n\nTwo."),
    ],
)
async def test_the_reply_is_found_by_its_path(workspace_with, bot, path, response):
    bot.usual = responds(response)
    turn = await chat_with(workspace_with(f'body = {{ q = "{{{{message}}}}" }}\nreply = "{path}"')).send("hi")
    assert turn.reply == "One.\n\nTwo."


async def test_each_failure_is_explained_without_the_key_or_the_address(workspace_with, bot):
    workspace = workspace_with(SIMPLE + 'key_variable = "ACME_KEY"\ntimeout_seconds = 1')
    for step, cause, words in [
        (responds({"error": f"bad {KEY} at {bot.url}"}, status=401), "key", "set ACME_KEY"),
        (responds({"detail": f"no {bot.address}"}, status=422), "refused", "HTTP 422 (no [address])"),
        (Step(status=500, raw="<html>"), "server", "HTTP 500:"),
        (Step(status=307, raw="", headers={"Location": f"{bot.url}/new"}), "not_found", "redirect"),
        (Step(raw="Hello"), "garbled", "not JSON"),
        (Step(raw="[" * 10**5), "garbled", "not JSON"),
        (responds({"answer": "Hi"}), "garbled", "`text` (the response has the keys answer)"),
        (responds({"text": {"body": "Hi"}}), "garbled", "`text` has the keys body"),
        (responds({"text": " "}), "empty", "nothing to say"),
        (responds({"text": "a" * 200_000}), "garbled", "100,000 characters"),
        (Step(raw=" " * (10**7 + 1)), "garbled", "10,000,000 bytes"),
        (Step(raw="{", headers={"Content-Length": "9"}), "broken", "broke off"),
        (Step(raw="{", hold=bot.closing), "timeout", "within 1 seconds"),
    ]:
        bot.steps.append(step)
        chat = chat_with(workspace)
        turn = await chat.send("hi")
        assert (turn.stop, turn.problem.cause, words in turn.problem.text) == ("error", cause, True), turn.problem
        exported = files.export(chat.session, "jsonl")
        assert (KEY in exported, bot.address in exported, turn.usage.unreported) == (False, False, True)
    assert set(bot.paths) == {"/support"}
    bot.stop()
    assert (await chat_with(workspace).send("hi")).problem.cause == "unreachable"


async def test_an_openai_compatible_bot_is_not_followed_elsewhere_and_its_address_is_not_saved(workspace_with, bot):
    workspace = workspace_with(model="offline", base_url=bot.url)
    for step, words in [
        (Step(status=307, raw="", headers={"Location": f"{bot.url}/new"}), "redirect"),
        (responds({"error": f"{bot.url} is down"}, status=500), "([address] is down)"),
        (responds({"answer": "Hi"}), "not a chat stream"),
    ]:
        bot.steps.append(step)
        assert words in (await chat_with(workspace, "x").send("hi")).problem.text
    assert bot.paths == ["/support/chat/completions"] * 3


async def test_choosing_a_model_hands_a_bots_conversation_to_agents(workspace_with):
    workspace = workspace_with()
    chat = chat_with(workspace)
    await chat.send("hi")
    await workspace.change_model(chat, Endpoint())
    assert ("$28.40" in (await chat.send(QUESTION)).reply, chat.state.variant) == (True, "skills")


@pytest.mark.parametrize(
    ("keys", "header", "value"),
    [("", "Authorization", f"Bearer {KEY}"), ('key_header = "X-Api-Key"', "x-api-key", KEY)],
)
async def test_the_key_is_sent_in_its_header_and_masked(workspace_with, bot, monkeypatch, keys, header, value):
    keys = f'{SIMPLE}key_variable = "ACME_KEY"\nheaders = {{ X-Team = "qa" }}\n{keys}'
    bot.usual = responds({"text": f"Your key is {KEY}"})
    workspace = workspace_with(keys)
    turn = await chat_with(workspace).send("hi")
    assert (bot.headers[0][header], bot.headers[0]["x-team"], turn.reply) == (value, "qa", "Your key is [key]")
    assert (await workspace.start().send(KEY)).message == "[key]"
    monkeypatch.delenv("ACME_KEY")
    assert "set ACME_KEY" in (await chat_with(workspace_with(keys)).send("hi")).problem.text


async def test_a_conversation_keeps_its_id_and_a_fork_is_brought_up_to_date_in_a_new_one(workspace_with, bot):
    keys = 'body = { q = "{{message}}", s = "{{session}}" }\nreply = "text"\nsession = "id"'
    url = bot.url + "/{{conversation_id}}"
    bot.steps += [responds({"text": "Yes.", "id": id}) for id in "aabb"]
    chat = chat_with(workspace_with(keys, url))
    await chat.send("one")
    point = chat.session.state.seq
    workspace = workspace_with(keys, url)
    await workspace.resume(chat.session.id).send("two")
    await workspace.fork(chat.session, point).send("three")
    assert bot.bodies == [{"q": "one"}, {"q": "two", "s": "a"}, {"q": "one"}, {"q": "three", "s": "b"}]
    assert bot.paths[0] == bot.paths[1] != bot.paths[2] == bot.paths[3]


async def test_a_bot_that_keeps_conversations_is_not_sent_a_message_again_unless_it_was_busy(workspace_with, bot):
    bot.steps += [responds({}, status=429, headers={"Retry-After": "0"}), responds({}, status=500)]
    turn = await chat_with(workspace_with(SIMPLE + "retries = 3", bot.url + "?id={{conversation_id}}")).send("hi")
    assert (turn.problem.cause, len(bot.bodies)) == ("server", 2)


async def test_a_retry_in_a_fork_does_not_repeat_the_messages_that_brought_it_up_to_date(workspace_with, bot):
    busy = responds({}, status=429, headers={"Retry-After": "0"})
    bot.steps += [responds({"text": "Yes."}), responds({"text": "Yes."}), busy, responds({"text": "Yes."})]
    workspace = workspace_with(SIMPLE + "retries = 1", bot.url + "?id={{conversation_id}}")
    chat = chat_with(workspace)
    await chat.send("cancel it")
    await workspace.fork(chat.session, chat.session.state.seq).send("thanks")
    assert [body["q"] for body in bot.bodies] == ["cancel it", "cancel it", "thanks", "thanks"]


@pytest.mark.parametrize("model", [None, "offline", "x"])
async def test_a_bot_is_never_its_own_reader_or_customer(workspace_with, bot, model):
    bot.usual = streams(chunk("stop", content="Hello."))
    workspace = workspace_with(model=model, base_url=bot.url)
    chat = chat_with(workspace, "x")
    await chat.send("hi")
    for conversation in (chat, workspace.resume(chat.session.id), workspace_with().resume(chat.session.id)):
        customer = conversation.resolver.find_side_model(None, conversation.variant)
        assert (conversation.reader, customer.rule_based, str(conversation.variant)) == (None, True, "x (bot)")


async def test_the_agents_model_reads_a_bots_replies(workspace_with, bot):
    workspace = workspace_with(model="big", base_url=bot.url)
    chat = chat_with(workspace)
    await chat.send("hi")
    assert chat.reader.name == workspace.resume(chat.session.id).reader.name == "big"


async def test_a_bots_session_can_go_on_with_agents_and_its_transcript_calls_no_bot(workspace_with, bot, tmp_path):
    workspace = workspace_with()
    chat = chat_with(workspace)
    await chat.send("hi")
    with pytest.raises(InputError, match="needs a model"):
        chat.switch(SINGLE)
    assert list(map(str, variants_of(workspace, chat.variant))) == ["Acme (bot)"]
    assert variants_of(workspace, chat.variant, archs=["router"])[0].model.name == "offline"
    (tmp_path / "bot.jsonl").write_text(files.export(chat.session, "jsonl"))
    [imported] = open_file(tmp_path / "bot.jsonl")
    elsewhere = workspace_with(log=Log(tmp_path / "elsewhere"))
    for conversation in (elsewhere.fork(imported, imported.state.seq), workspace.resume(chat.session.id, SINGLE)):
        assert "$28.40" in (await conversation.send(QUESTION)).reply
        assert (conversation.state.is_bot, len(bot.bodies)) == (False, 1)


async def test_no_scenario_fails_a_bot_for_what_cannot_be_seen(workspace_with, bot):
    workspace = workspace_with()
    simulator = Simulator(workspace)
    [variant] = variants_of(workspace, archs=["none"], bots=["acme"])
    for scenario in simulator.scenarios.values():
        figure = f"The answer is {scenario.case.working.figure}." if scenario.case else "I have done that for you."
        bot.usual = responds({"text": figure})
        session = Session.new(workspace.log, "simulation")
        card = await simulator.simulation_in(session, scenario, variant, ChatSettings()).run()
        failed = {check.name.partition(":")[0] for check in card.checks if check.holds is False}
        assert failed <= {"says", "refuses"}, card
        assert card.outcome != "wrong" or failed, card
        assert card.outcome != "right" or not scenario.needs_action, card
        assert (card.policies, "checked the order" in [habit.name for habit in card.habits]) == ({}, False)


URL = 'url = "http://localhost/chat"\n'


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("", "either a url"),
        (URL, "needs a body"),
        (URL + SIMPLE + 'base_url = "http://localhost/v1"', "either a url"),
        (URL + SIMPLE + 'model = "x"', "model is only for a bot that has a base_url"),
        (URL + SIMPLE + 'replay = "x"', "bots.acme.replay: there is no such key here; did you mean reply"),
        (URL + SIMPLE + f'api_key = "{KEY}"', "did you mean key_variable"),
        (URL + SIMPLE + f'key_variable = "{KEY}"', "never the key"),
        (URL + SIMPLE + 'key_heading = "x"', "did you mean key_header"),
        (URL + SIMPLE + 'input_tokens = "x"', "both"),
        (URL + SIMPLE + 'session = "id"', "go together"),
        (URL + SIMPLE.replace("message", "mesage"), "no placeholder 'mesage'"),
        (URL + SIMPLE.replace("message", "history"), "needs {{message}}"),
        (URL + "body = '{q: {{message}}}'", "not valid JSON"),
        ('url = "localhost/chat"\n' + SIMPLE, "web address"),
        (f'url = "http://me:{KEY}@localhost"\n' + SIMPLE, "password"),
        ('url = "http://localhost/{{message}}"\n' + SIMPLE, "only placeholder"),
        (URL + SIMPLE + "[bots.ACME]\n" + URL + SIMPLE, "letter case"),
    ],
)
def test_a_mistake_in_a_bots_table_is_named(configure, keys, words):
    with pytest.raises(ConfigError) as error:
        configure(f"[bots.acme]\n{keys}")
    assert (words in str(error.value), KEY in str(error.value)) == (True, False), error.value
