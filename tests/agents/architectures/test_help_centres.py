"""Stores of hundreds of documents: retrieval, the limits on a request, and architectures that do not fit."""

import json
from dataclasses import replace

import pytest

from kestrel.agents.architectures import ARCHITECTURES, parse_architecture
from kestrel.agents.comparison import Comparison
from kestrel.agents.request_limits import MAX_ENUM_VALUES, MAX_TOOLS
from kestrel.agents.store_search import MAX_EXCERPT_LENGTH, excerpts_of, search_store
from kestrel.agents.variants import Axes
from kestrel.agents.workspace import Workspace
from kestrel.policies.cases import case_with_answer
from kestrel.policies.policy import Policy, Reference
from kestrel.policies.store import Store
from kestrel.policies.tools import StoreTool
from kestrel.transcripts.grading.diagnosis import diagnose
from kestrel.tui.widgets import panel
from support import find_case
from support.help_centre import answer, article, help_centre, product, question
from support.reading import notes, schema_of, text_of, tools_of
from support.server import calls, load, plans, says

ASKS_EVERY_TEAM = ("crew", "managed-crew", "flow")
LARGE = help_centre(300)


def searches(*queries):
    return calls(*(("search_policies", {"query": query}) for query in queries))


def store_tools(count):
    return tuple(StoreTool(f"tool_{number}", lambda: "done") for number in range(count))


def enums_in(value):
    if isinstance(value, dict):
        return [value["enum"]] if "enum" in value else enums_in(list(value.values()))
    return [enum for part in value for enum in enums_in(part)] if isinstance(value, list) else []


@pytest.fixture
async def small_context(server, configure):
    configure("[defaults]\nretries = 0\ncontext = 2000\n")
    workspace = Workspace(model="test-model", base_url=server.url)
    workspace.stores.by_folder[None] = LARGE
    yield workspace
    await workspace.close()


async def test_retrieval_takes_as_many_tokens_for_a_thousand_documents_as_for_ten(offline):
    tokens = []
    for size in (10, 1000):
        offline.stores.by_folder[None] = help_centre(size)
        turn = await offline.start(parse_architecture("retrieval")).send(question(7))
        assert answer(7) in turn.reply
        assert {id.partition("/")[0] for id in turn.reply_call.began.sections} <= set(offline.store.teams[:10])
        tokens.append([call.usage.input_tokens for call in turn.calls.values()])
    (first_of_few, second_of_few), (first_of_many, second_of_many) = tokens
    assert first_of_few == first_of_many
    assert second_of_many < 1.5 * second_of_few


@pytest.mark.parametrize("filler", ["Some words here. ", "word ", "x", "| a | b |\n", "退货", "#"])
def test_a_long_text_is_split_and_none_of_it_is_lost(filler):
    text = f"{filler * 9000}\nKayaks are never refunded."
    store = Store("Shop", (Policy("terms", "", text),))
    excerpts = list(excerpts_of(store.policies[0]))
    assert max(len(excerpt.text) + len(excerpt.heading) for excerpt in excerpts) < MAX_EXCERPT_LENGTH + 200
    assert "".join("".join(excerpt.text for excerpt in excerpts).split()) == "".join(text.split())
    assert "never refunded" in search_store(store, "kayak")[0].text


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("silver card fee", "$10"),
        ("gold card fee", "$90"),
        ("lounge", "terminal 2"),
        ("cafe", "Café"),
        ("退货期限", "三十天"),
        ('"lounge" OR (NEAR* -', "terminal 2"),
    ],
)
def test_a_passage_is_found_by_its_documents_title_in_a_reference_and_in_any_script(query, found):
    cards = "# Gold card\n\n## Fee\n\nIt is $90.\n\n# Silver card\n\n## Fee\n\nIt is $10."
    perks = Reference("references/perks.md", "The lounge is in terminal 2.")
    others = (Policy("food", "", "The Café opens at nine."), Policy("china", "", "商品的退货期限是三十天。"))
    store = Store("Bank", (Policy("cards", "", cards, references=(perks,)), *others))
    assert found in search_store(store, query)[0].text


async def test_a_call_records_part_of_a_long_section_as_quoted_and_the_panel_shows_it(server, workspace, start):
    text = "# Terms\n\n## Boats\n\n" + "Some words here. " * 200 + "Kayaks are never refunded."
    workspace.stores.by_folder[None] = Store("Shop", (Policy("terms", "", text), *LARGE.policies))
    server.script(searches("kayak", "zzzz"), says("No."))
    chat = start("retrieval")
    turn = await chat.send("Can I return a kayak?")
    assert (turn.reply_call.began.policies, turn.reply_call.began.sections) == ((), ("terms/Boats (part 2 of 2)",))
    shown = [line.plain.strip() for line in panel.retrieved(chat.state)]
    assert shown == ["“kayak”", "Terms", "· Boats (part 2 of 2)", "“zzzz”", "nothing found"]
    assert [line.plain for line in panel.skills(chat.state)][1:] == ["300 more unseen"]
    assert panel.summary(chat.state).plain.endswith("sees parts of terms")


async def test_a_finding_names_the_passage_that_was_not_retrieved_and_the_queries(server, start):
    server.script(searches("birthday", "perishable"), says("The shipping fee is $99.00."))
    turn = await start("retrieval").ask(find_case("band-limit"))
    [finding] = diagnose(turn)
    assert (finding.kind, finding.calls) == ("not_retrieved", (1,))
    assert "“Base rates”" in finding.text
    assert finding.text.endswith("searched for “birthday”, “perishable”.")


@pytest.mark.parametrize(
    ("query", "reply", "kinds"),
    [
        (product(8), "The fee is $999.", ["not_retrieved"]),
        ("kayak", "The fee is $999.", ["partly_retrieved"]),
        (question(7), "The fee is $999.", ["miscalculated"]),
        (question(7), f"The fee is {answer(7)}.", []),
    ],
)
async def test_a_users_question_is_diagnosed_from_its_policy_alone(server, workspace, start, query, reply, kinds):
    needed = replace(article(7), text=f"{article(7).text}\n\n## Boats\n\nKayaks are extra.")
    workspace.stores.by_folder[None] = Store("Shop", (needed, article(8)))
    server.script(searches(query), says(f"{reply}\nANSWER: {reply.split('$')[1].rstrip('.')}"))
    case = case_with_answer("fee", question(7), answer(7), [product(7)])
    assert [finding.kind for finding in diagnose(await start("retrieval").ask(case))] == kinds


@pytest.mark.parametrize(("size", "tool_count"), [(60, 100), (135, 0), (300, 0)])
@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name not in ASKS_EVERY_TEAM])
async def test_no_request_passes_the_limits_on_tools_and_enums(server, workspace, start, name, size, tool_count):
    workspace.stores.by_folder[None] = help_centre(size, tools=store_tools(tool_count))
    chat = start(name)
    for number in (size - 1, 3):
        turn = await chat.send(question(number))
        assert answer(number) in turn.reply
    assert all(len(tools_of(request)) <= MAX_TOOLS for request in server.requests)
    assert all(len(enum) <= MAX_ENUM_VALUES for enum in enums_in(server.requests))


async def test_a_name_that_no_enum_lists_is_still_checked(server, workspace, start):
    workspace.stores.by_folder[None] = LARGE
    server.script(calls(load("ponies")), says("Sorry."))
    turn = await start("skills").send("Do you sell ponies?")
    [result] = next(iter(turn.calls.values())).results.values()
    assert not result.ok
    assert "there is no 'ponies'" in result.content
    assert len(result.content) < 200


@pytest.mark.parametrize("name", ["retrieval", "skills"])
async def test_a_plan_in_schema_mode_does_not_list_hundreds_of_policies(server, workspace, start, name):
    workspace.stores.by_folder[None] = LARGE
    workspace.tools = "schema"
    use = load(product(7)) if name == "skills" else ("search_policies", {"query": question(7)})
    server.script(plans(use), plans(use, needs="policy"), says("It is $17."))
    assert (await start(name).send(question(7))).reply == "It is $17."
    assert schema_of(server.requests[1])["properties"]["needs"]["enum"] == ["policy", "action", "nothing"]


@pytest.mark.parametrize("spec", [*ASKS_EVERY_TEAM, "groupchat:speaker=round_robin"])
async def test_a_turn_of_hundreds_of_calls_is_refused(server, workspace, start, spec):
    workspace.stores.by_folder[None] = help_centre(600)
    turn = await start(spec).send(question(7))
    assert "model calls, and the limit is 600. No call was made. Switch to retrieval or skills" in turn.problem.text
    assert not server.requests


async def test_a_store_with_too_many_tools_is_refused(server, workspace, start, arch):
    workspace.stores.by_folder[None] = help_centre(3, tools=store_tools(129))
    turn = await start(arch).send("Hello")
    assert "tools, and the limit is 128" in turn.problem.text
    assert not server.requests


async def test_a_chat_opens_says_that_it_does_not_fit_and_goes_on_after_a_switch(server, small_context):
    chat = small_context.start()
    turn = await chat.send(question(7))
    assert "the model's context is 2,000. No call was made. Switch to retrieval, which fits." in turn.problem.text
    assert not server.requests
    chat.switch(parse_architecture("retrieval"))
    assert answer(7) in (await chat.send(question(7))).reply
    assert json.dumps(server.requests[0]).count(question(7)) == 1


@pytest.mark.parametrize(("size", "lists_policies"), [(11, True), (12, False), (30, False)])
async def test_a_researcher_hears_of_ten_colleagues_at_most_and_the_writer_of_all(server, size, lists_policies):
    research = [f"Research {number}" for number in range(size)]
    server.script(*map(says, [*research, "Draft", "Reply"]))
    workspace = Workspace(model="test-model", base_url=server.url)
    workspace.stores.by_folder[None] = help_centre(size)
    await workspace.start(parse_architecture("crew")).send(question(7))
    await workspace.close()

    *_, last_researcher, writer, _reviewer = server.requests
    assert [text for _, text in notes(last_researcher)[:-1]] == research[-11:-1]
    assert ("The store's policies:" in text_of(last_researcher)) == lists_policies
    assert [text for _, text in notes(writer)[:-1]] == research
    assert "The store's policies:" in text_of(writer)


async def test_a_lane_that_does_not_fit_leaves_the_others_to_answer(small_context):
    comparison = Comparison(small_context, small_context.start(), question(7))
    await comparison.run(Axes([parse_architecture(name) for name in ("single", "crew", "retrieval")]))
    turns = [lane.conversation.state.latest for lane in comparison.lanes]
    assert [(turn.stop, len(turn.calls)) for turn in turns] == [("error", 0), ("error", 0), ("answered", 2)]


@pytest.mark.parametrize("command", [("ask", "Hello"), ("simulate", "opened-camera"), ("bench", "questions")])
def test_a_command_says_what_does_not_fit_and_sends_nothing(server, configure, kestrel, command):
    configure("[defaults]\ncontext = 2000\n")
    done = kestrel(
        *command,
        "--arch",
        "single",
        "--base-url",
        server.url,
        "--model",
        "test-model",
        code=2 if "bench" in command else 1,
    )
    assert "The single architecture does not fit Kestrel Supply" in " ".join((done.out + done.err).split())
    assert not server.requests


async def test_a_manager_sees_the_latest_ten_pieces_of_research_until_the_draft(server):
    store = help_centre(13)
    results = [f"Result {number}." for number in range(15)]
    for member, result in zip([*store.teams, "writer", "reviewer"], results, strict=True):
        server.script(calls(("choose", {"name": member})), says(result), calls(("choose", {"name": "accept"})))
    workspace = Workspace(model="test-model", base_url=server.url)
    workspace.stores.by_folder[None] = store
    await workspace.start(parse_architecture("managed-crew")).send(question(7))
    await workspace.close()

    checks = server.requests[2::3]
    *_, last_research, draft, review = ([result for result in results if result in text_of(check)] for check in checks)
    assert (last_research, draft, review) == (results[2:13], results[:14], results)
