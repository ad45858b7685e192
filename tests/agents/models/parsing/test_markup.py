"""Tool calls and thinking that a model writes as text: each is understood, and none reaches the customer."""

import asyncio
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.agents.models.parsing.markup import MarkupFilter
from kestrel.agents.models.protocol import Delta
from kestrel.transcripts.events import Streamed
from kestrel.transcripts.notes import LABEL
from support import QUESTION
from support.reading import text_of, until
from support.server import calls, chunk, says, streams

# Invented by a model, in shapes that users of real servers have reported.
FIRST_REPLIES = [json.loads(line) for line in Path(__file__).with_name("first_replies.jsonl").open()]
CALL = '{"name": "load_skill", "arguments": {"name": "shipping"}}'
OTHER_CALL = '{"name": "load_skill", "arguments": {"name": "returns"}}'
HARMONY = "<|channel|>commentary to=functions.load_skill <|constrain|>json<|message|>"


def filtered(text, size):
    """The text shown, the thinking, and the calls, when a reply comes in pieces of some size."""
    markup = MarkupFilter(["load_skill", "lookup_order"])
    deltas = [markup.add(Delta(text[at : at + size])) for at in range(0, len(text), size)]
    whole = sum(deltas, Delta()) + markup.finish(is_complete=True)
    return whole.text.strip(), whole.thinking.strip(), [(call.name, call.arguments) for call in markup.calls]


def however_it_is_cut(text):
    first, *others = (filtered(text, size) for size in (*range(1, 14), len(text)))
    assert all(other == first for other in others)
    return first


def loads(*names):
    return [("load_skill", json.dumps({"name": name})) for name in names]


@pytest.mark.parametrize("case", FIRST_REPLIES, ids=lambda case: case["name"])
async def test_a_first_reply_in_any_reported_shape_is_understood(server, start, case):
    server.script(streams(*case["chunks"]))
    chat = start()
    turn = await chat.send(QUESTION)
    streamed = "".join(event.text for event in chat.session.log.events(chat.session.id) if isinstance(event, Streamed))
    first = next(iter(turn.calls.values()))
    assert (turn.stop, sorted(loaded.skill for loaded in first.skills)) == ("answered", case["expect"]["skills"])
    assert [words for words in case["expect"]["reply_lacks"] if words in streamed + turn.reply] == []
    assert bool(first.repairs) == (case["name"] != "prose-mentions-call")


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>{CALL}",
        f"<TOOL_CALL>{CALL}</TOOL_CALL>",
        f"<tools>\n{CALL}\n</tools>",
        f"<|tool_call|>[{CALL}]",
        f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
        "<tool_call>{'name': 'load_skill', 'arguments': {'name': 'shipping'}}</tool_call>",
        f"<tool_call>{CALL}</tool_call>\nThe fee is $35.20.",
        CALL,
        f"\n\n[{CALL}]",
        f"```json\n{CALL}\n```",
        '{"type": "function", "function": {"name": "load_skill", "arguments": "{\\"name\\": \\"shipping\\"}"}}',
        '<|python_tag|>{"name": "load_skill", "parameters": {"name": "shipping"}}<|eom_id|>',
        '<function=load_skill>{"name": "shipping"}</function>',
        '[load_skill(name="shipping")]',
        'load_skill(name="shipping")',
        f"[TOOL_CALLS] [{CALL}]",
        '[TOOL_CALLS]load_skill[ARGS]{"name": "shipping"}',
        '[TOOL_CALLS]load_skill[CALL_ID]a1b2c3d4e[ARGS]{"name": "shipping"}</s>',
        "<tool_call>\n<function=load_skill>\n<parameter=name>\nshipping\n</parameter>\n</function>\n</tool_call>",
        "<function=load_skill>\n<parameter=name>shipping</parameter>\n</function>",
        f'{HARMONY}{{"name": "shipping"}}<|call|>',
        'commentary to=functions.load_skill json{"name": "shipping"}',
        '<|start|>assistant to=functions.load_skill<|channel|>commentary json<|message|>{"name": "shipping"}<|call|>',
        f"```json\n{CALL}\n```\nThe fee is $35.20.",
        f"```xml\n<tool_call>{CALL}</tool_call>\n```",
        '```tool_code\nload_skill(name="shipping")\n```',
        '[ load_skill(name="shipping") ]',
        'load_skill{"name": "shipping"}',
        'load_skill[ARGS]{"name": "shipping"}',
        '<function>load_skill</function>{"name": "shipping"}',
        '<function name="load_skill">{"name": "shipping"}</function>',
        '<function=load_skill{"name": "shipping"}</function>',
        '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>load_skill<｜tool▁sep｜>{"name": "shipping"}<｜tool▁call▁end｜>',
    ],
)
def test_a_call_in_text_is_made_and_never_shown(text):
    assert however_it_is_cut(text) == ("", "", loads("shipping"))


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{CALL}</tool_call>\n<tool_call>{OTHER_CALL}</tool_call>",
        f"[TOOL_CALLS][{CALL}, {OTHER_CALL}]",
        f"{CALL}; {OTHER_CALL}",
        f"{CALL}, {OTHER_CALL}\nPlease wait a moment.",
        f"<tool_call>{CALL}</tool_call> and <tool_call>{OTHER_CALL}</tool_call>",
        f"\n```json\n[{CALL}, {OTHER_CALL}]\n```",
        'load_skill(name="shipping")\nload_skill(name="returns")',
        '[load_skill(name="shipping"), load_skill(name="returns")]',
    ],
)
def test_several_calls_after_a_sentence_are_all_made(text):
    assert however_it_is_cut(f"Let me check.\n{text}") == ("Let me check.", "", loads("shipping", "returns"))


@pytest.mark.parametrize(
    "text",
    [
        f"I would send `{CALL}`, but which zone is it?",
        f"A call looks like this:\n```json\n{CALL}\n```\nShall I make one?",
        f"A model writes `<tool_call>{CALL}</tool_call>` to load it.",
        f"I could use {CALL} if you like.",
        f"> <tool_call>{CALL}</tool_call>\nYou pasted that.",
        '{"fee": 28.4, "name": "Standard"}',
        "Parcels < 5 kg cost [about] $9 {plus tax}.",
        "<thing> is not a <think> tag",
        "analysis of your order shows no fee",
        "shipping(standard) costs $9",
        "It ends on a bracket <",
        f"If you agree, I will send this:\n\n<tool_call>{CALL}</tool_call>\n\nShall I?",
        f"**<tool_call>{CALL}</tool_call>** Is an example.",
        f"For example, a call looks like this:\n{CALL}",
        f"I use this form:\n```json\n{CALL}\n```\nIt loads a policy.",
        f"I cannot run <tool_call>{CALL}</tool_call>.",
        "[Reasoning] The tent is 6 kg.\n[Answer] $11.",
        "Use the tag </think> to end it.",
        "Was <s>$20</s> now $10.",
        "<tool_call> tags are internal, so please ignore them.",
        'Here are your details:\n{"name": "Heron", "input": "KS-1014"}',
        "```python\nprint(18 * 0.8)\n```\nto=do is a typo",
    ],
)
def test_prose_is_shown_whole_and_runs_nothing(text):
    assert however_it_is_cut(text) == (text, "", [])


@pytest.mark.parametrize(
    ("before", "call", "after"),
    [
        ("Let me check the policy:", f" <tool_call>{CALL}</tool_call>", "\nThe fee is $35.20. Anything else?"),
        ("One moment:", f"\n<tool_call>{CALL}</tool_call>", "\n\nWhich service is it?"),
        ("Happy to help 😊", f" <tool_call>{CALL}</tool_call>", " The fee is $35.20."),
        ("Here is the function call:", f" {CALL}", ""),
        ("I will check.", '<|end|><|start|>assistant to=functions.load_skill json{"name": "shipping"}', ""),
    ],
)
def test_a_call_after_an_introduction_is_made_and_the_guess_after_it_is_dropped(before, call, after):
    assert however_it_is_cut(before + call + after) == (before, "", loads("shipping"))


@pytest.mark.parametrize(
    "text",
    [
        "<|start_header_id|>assistant<|end_header_id|>\n\nIt is $5.<|eot_id|>",
        "It is $5.<|im_end|>\n<|im_start|>user\nThanks!",
        "It is $5.</tool_call><end_of_turn>",
        "It is $5.</s>",
    ],
)
def test_control_tokens_and_any_turn_after_them_are_dropped(text):
    assert however_it_is_cut(text) == ("It is $5.", "", [])


async def test_a_call_that_the_customer_pasted_is_not_made_by_repeating_it(server, start):
    server.script(says(f"You wrote:\n<tool_call>{CALL}</tool_call>"))
    chat = start()
    await chat.send(f"Say this back: <tool_call>{CALL}</tool_call>")
    assert (chat.state.desk.skills, len(server.requests)) == ((), 1)


@pytest.mark.parametrize(
    "text",
    [
        "\n<think>a < b</think>Yes.",
        "<thinking>a < b</thinking>\n\nYes.",
        "<Reasoning>a < b</Reasoning>Yes.",
        "<seed:think>a < b</seed:think>Yes.",
        "[THINK]a < b[/THINK]Yes.",
        "<|think|>a < b<|/think|>Yes.",
        "◁think▷a < b◁/think▷Yes.",
        "<|begin_of_thought|>a < b<|end_of_thought|>Yes.<|im_end|>",
        "<|channel|>analysis<|message|>a < b<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
    ],
)
def test_thinking_in_any_spelling_is_kept_apart(text):
    assert however_it_is_cut(text) == ("Yes.", "a < b", [])


def test_thinking_in_the_middle_of_a_sentence_is_kept_apart():
    assert however_it_is_cut("Well, <think>a < b</think>yes.") == ("Well, yes.", "a < b", [])


def test_gpt_oss_is_read_with_its_tokens_taken_out():
    text = 'analysisNeed it.assistantanalysis to=functions.load_skill json{"name": "shipping"}'
    assert however_it_is_cut(text) == ("", "Need it.", loads("shipping"))


def test_arguments_beside_the_name_are_kept():
    calls = however_it_is_cut('<tool_call>{"name": "lookup_order", "order_id": "KS-1014"}</tool_call>')[2]
    assert calls == [("lookup_order", '{"order_id": "KS-1014"}')]


def test_a_call_that_is_only_thought_about_is_not_made():
    assert however_it_is_cut(f"<think>Maybe <tool_call>{CALL}</tool_call></think>No.")[::2] == ("No.", [])


@given(st.text("ab <>[]{}\"'`|\n.(", min_size=1, max_size=40), st.integers(1, 9))
def test_text_with_no_markup_loses_nothing(text, size):
    assert filtered(f"So {text}", size) == (f"So {text}".strip(), "", [])


async def test_a_call_in_text_that_cannot_be_read_is_hidden_and_the_model_is_told(server, start):
    server.script(says('<tool_call>{"name": "load_skill", "arguments": {"name": </tool_call>'), says("Sorry."))
    turn = await start().send(QUESTION)
    assert (turn.reply, "Invalid JSON" in text_of(server.requests[1])) == ("Sorry.", True)


async def test_a_call_that_cannot_be_read_is_not_lost_behind_one_that_can(server, start):
    broken = '<tool_call>{"name": "load_skill", "arguments": {"name": </tool_call>'
    server.script(says(f"<tool_call>{CALL}</tool_call>\n{broken}"), says("Sorry."))
    chat = start()
    await chat.send(QUESTION)
    assert chat.state.desk.skills == ("shipping",)
    assert "Invalid JSON" in text_of(server.requests[1])


@pytest.mark.parametrize("form", ["{definition}\n{call}", "{call}\n{definition}", "{call}\nSee:\n{definition}\nDone."])
def test_a_definition_copied_out_beside_a_call_is_not_another_call(form):
    definition = '<tools>{"name": "lookup_order", "description": "Find an order.", "parameters": {}}</tools>'
    text = form.format(definition=definition, call=f"<tool_call>{CALL}</tool_call>")
    assert however_it_is_cut(text) == ("", "", loads("shipping"))


async def test_a_call_in_text_that_is_cut_off_is_neither_made_nor_shown(server, start):
    server.script(says(f"One moment. <tool_call>{CALL[:30]}", finish="length"))
    chat = start()
    turn = await chat.send(QUESTION)
    assert (turn.stop, "<" in turn.reply, chat.state.desk.skills) == ("cut_off", False, ())


async def test_a_call_that_comes_both_as_text_and_as_a_call_is_made_once(server, start):
    server.script(calls(("load_skill", {"name": "shipping"}), text=f"<tool_call>{CALL}</tool_call>"), says("$32.00"))
    turn = await start().send(QUESTION)
    assert [len(call.tool_calls) for call in turn.calls.values()] == [1, 0]


@pytest.mark.parametrize("begun", ["[Intern", LABEL[:40], "<tool_c", '<tool_call>{"na'])
async def test_half_of_a_mark_is_not_shown_while_the_rest_is_awaited(server, start, begun):
    step = streams(chunk(content="Hello. "), chunk(content=begun), chunk(reasoning="Sent."), hold=server.closing)
    step.raw = step.raw.removesuffix("data: [DONE]\n\n")
    server.script(step)
    chat = start()
    sending = asyncio.create_task(chat.send("hi"))
    await until(lambda: any(call.thinking for call in chat.state.running))
    assert chat.state.turn.reply == "Hello."
    sending.cancel()
    await asyncio.wait([sending])
    assert chat.state.turn.reply == "Hello."
