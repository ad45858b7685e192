"""`rules`: a model fills in a form, code checks it, and the store's calculator works out the figure."""

import json

import pytest

from kestrel.agents import prompts
from kestrel.agents.architectures import parse_architecture
from kestrel.agents.checking import check_store
from kestrel.agents.forms import Field
from kestrel.agents.workspace import Workspace
from kestrel.policies.supply.cases import STANDARD_CASES
from kestrel.policies.supply.generator import generate
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.display.steps import describe_step, steps
from kestrel.transcripts.grading.diagnosis import diagnose
from support import QUESTION, find_case
from support.company import FILES, write_company
from support.reading import notes, policies_in, text_of, tools_of
from support.server import calls, load, says

PARCEL = [
    ("8kg", "weight_kg", 8),
    ("zone 5", "zone", 5),
    ("im silver", "tier", "silver"),
    ("98101", "postcode", "98101"),
]
CALCULATOR = '''
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated


class Size(Enum):
    SMALL = 1
    LARGE = 2


def hire_price(records, days: Annotated[int, "how long the hire lasts"], size: Size = Size.SMALL, insured: bool = 0):
    """What a hire costs."""
    if days > 12:
        raise ValueError("The longest hire is 12 days.")
    return {"pounds": days * 12 * size.value + 5 * insured}


def days_left(end: date, paid: Annotated[Decimal, "what was paid"] | None = None) -> int:
    """How long a hire has left."""
    return (end - date(2027, 1, 4)).days
'''


def picks(name):
    return calls(("choose", {"name": name}))


def fills(*entries, **fields):
    facts = [{"quotation": quotation, name: value} for quotation, name, value in entries]
    return calls(("fill_in_form", {**fields, "facts": facts}))


def checks(**values):
    return calls(("check_form", values))


def facts_of(turn):
    return {fact.name: fact.value for fact in turn.form.facts}


def calculator_note(server):
    *_, (sender, text), _ = notes(server.requests[-1])
    assert sender == "store_calculator"
    return text


def write_store(tmp_path, tools=CALCULATOR, settings='calculator = ["Hire_Price", "days_left"]'):
    files = {"store.toml": settings, "tools.py": tools, "scenarios/gale.toml": None, "policies/deposits.md": None}
    return write_company(tmp_path / "quay", **files)


@pytest.fixture
async def quay(server, tmp_path):
    workspace = Workspace(model="test-model", base_url=server.url, folder=write_store(tmp_path), trust=True)
    yield workspace
    await workspace.close()


async def test_the_figure_comes_from_the_calculator_and_no_agent_sees_a_policy(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("It is $28.40."))
    turn = await start("rules").send(QUESTION)
    assert "The shipping fee is **$28.40**." in calculator_note(server)
    assert not any(map(policies_in, server.requests))
    assert [describe_step(step, turn) for step in steps(turn).values()] == [
        "classifier chose shipping fee",
        "form filler noted weight_kg 8, zone 5, tier silver, postcode 98101",
        "store calculator worked it out: The shipping fee is $28.40.",
    ]


async def test_no_other_architecture_is_offered_the_calculator(server, start):
    server.script(says("Hello."))
    await start("single", customer="avocet").send("hi")
    assert not {"shipping_fee", "delivery_days", "refund"} & set(tools_of(server.requests[0]))
    assert "shipping_fee" not in json.dumps(server.requests[0])


async def test_a_message_that_asks_for_no_figure_is_answered_from_the_policies(server, start):
    server.script(picks("no calculation"), calls(load("returns")), says("7 days."))
    turn = await start("rules").send("What is the window for furniture?")
    assert (turn.speaker, turn.form, policies_in(server.requests[-1])) == ("agent", None, ["returns"])


async def test_a_fact_that_the_customer_did_not_write_is_dropped_and_asked_for(server, start):
    server.script(picks("shipping_fee"), fills(("8kg", "weight_kg", 8), ("zone 1", "zone", 1)), says("Which zone?"))
    turn = await start("rules").send("how much for 8kg?")
    assert facts_of(turn) == {"weight_kg": 8}
    assert "Which zone are you in" in calculator_note(server)


async def test_a_value_that_its_quotation_does_not_spell_out_is_asked_about_again(server, start):
    entries = [("3 kilos", "weight_kg", 3), ("to zone two", "zone", 2), ("at 3pm", "order_hour", 14)]
    server.script(picks("delivery_days"), fills(*entries, ("How long", "tier", "gold")))
    server.script(checks(order_hour=15, tier=None), says("4 days."))
    turn = await start("rules").send("How long for 3 kilos to zone two, ordered at 3pm?")
    assert facts_of(turn) == {"weight_kg": 3, "zone": 2, "order_hour": 15}
    assert "Delivery takes **4 business days**." in calculator_note(server)


async def test_a_weight_that_is_copied_in_pounds_is_converted(server, start):
    server.script(picks("shipping_fee"), fills(("18 lb", "weight_kg", 18), ("zone 5", "zone", 5)), says("$18.00"))
    turn = await start("rules").send("how much for 18 lb to zone 5?")
    assert facts_of(turn) == {"weight_kg": 8.165, "zone": 5}
    assert "The shipping fee is **$18.00**." in calculator_note(server)


async def test_an_afternoon_hour_stays_one_if_the_model_copies_it_twice(server, start):
    server.script(picks("delivery_days"), fills(("zone 2", "zone", 2), ("at 3pm", "order_hour", 3)))
    server.script(checks(order_hour=3), says("4 days."))
    turn = await start("rules").send("How long to zone 2, ordered at 3pm?")
    assert facts_of(turn) == {"zone": 2, "order_hour": 15}


@pytest.mark.parametrize(
    ("meaning", "kind", "quotation", "written", "value"),
    [
        ("what it weighs, in kilograms", "number", "zone 2, 2 pounds", 2, 0.907),
        ("Weight in KG", "number", "500g", 500, 0.5),
        ("what it weighs, in kilograms", "number", "about 18 lbs", 8.2, 8.165),
        ("what it weighs, in kilograms", "number", "it weighs 11 lb 9 oz", 5.6, 5.245),
        ("what it weighs, in kilograms", "number", "a pair of 11 lb weights", 10, 10),
        ("what it weighs, in kilograms", "number", "11 lb, so 5.1 kg", 5.1, 5.1),
        ("its length in centimetres", "integer", "48 inches", 122, 122),
        ("how many days the hire lasts", "integer", "a day short of 2 weeks", 13, 13),
        ("what it weighs, in kilograms", "number", "8 kg", 8, 8),
        ("what it weighs, in kilograms", "number", "8", 8, 8),
        ("what it weighs, in kilograms", "number", "12oz package", 12, 0.34),
        ("its length in centimetres", "number", "6 feet long", 6, 182.88),
        ("its length in centimetres", "number", "48 inches", 48, 121.92),
        ("how many days the hire lasts", "integer", "for two weeks", 2, 14),
        ("how many days the hire lasts", "integer", "for a fortnight", 1, 14),
        ("how many days the hire lasts", "integer", "for 36 hours", 36, None),
        ("how many days the hire lasts", "integer", "3 days, starting in 3 weeks", 3, 3),
        ("how long the second hire lasts", "integer", "3 days", 3, 3),
        ("the number of riders in the group", "integer", "2 weeks for 2 of us", 2, 2),
        ("the price in dollars", "number", "50 euros", 50, 50),
        ("the hour of the order", "integer", "at 3:30 p.m.", 3, 15),
        ("the hour of the order", "integer", "at 3 am", 3, 3),
        ("the hour of the order", "integer", "at 12am", 12, 0),
        ("the hour of the order", "integer", "at 15:00", 15, 15),
        ("the hour of the order", "integer", "at 3am or 3pm", 3, None),
        ("the hour of the order", "integer", "at 3pm, not 3am", 15, 15),
        ("what it weighs, in kilograms", "number", "8 lb 8 oz", 8, 3.856),
        ("what it weighs, in kilograms", "number", "8 lb, in a box of 8 oz", 8, None),
        ("what it weighs, in kilograms", "number", "5 lb, or 5.5 lb boxed", 5, 2.268),
        ("what it weighs, in kilograms", "number", "4 pounds and 8 ounces", 4, 2.041),
        ("what it weighs, in kilograms", "number", "five pounds three ounces", 2.5, 2.353),
        ("what it weighs, in kilograms", "number", "2 kg 500 g", 2, 2.5),
        ("what it weighs, in kilograms", "number", "2 boxes of 2.5 lb", 2, 2),
        ("its length in centimetres", "number", "5 feet 6 inches", 5, 167.64),
        ("how many days the hire lasts", "integer", "for 2 weeks, in 2 months", 2, None),
        ("the price per hour", "number", "$3 until 3pm", 3, 3),
    ],
)
def test_a_copied_number_is_put_in_the_unit_of_its_fact(meaning, kind, quotation, written, value):
    field = Field("fact", meaning, {"type": kind}, choices={}, is_required=True)
    assert field.in_own_unit(written, quotation) == value


@pytest.mark.parametrize(("about", "fee"), [("the same case", "$21.20"), ("another case", "$9.00")])
async def test_a_follow_up_keeps_the_earlier_facts_only_for_the_same_case(server, start, about, fee):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("$28.40"))
    server.script(picks("shipping_fee"), fills(("4 kg", "weight_kg", 4), ("zone 3", "zone", 3), about=about), says(fee))
    chat = start("rules")
    await chat.send(QUESTION)
    await chat.send("And 4 kg to zone 3?")
    assert '"tier": "silver"' in text_of(server.requests[-2])
    assert fee in calculator_note(server)


async def test_a_later_message_corrects_an_earlier_one_in_whatever_order_they_are_listed(server, start):
    server.script(picks("no calculation"), says("Go on."), picks("shipping_fee"))
    server.script(fills(("I'm gold", "tier", "gold"), *PARCEL), says("So."))
    chat = start("rules")
    await chat.send(QUESTION)
    assert facts_of(await chat.send("Sorry, I'm Gold."))["tier"] == "gold"


@pytest.mark.parametrize(
    ("message", "entry"), [("Sorry, I'm Gold.", ("Gold", "tier", "gold")), ("Oh, 18 kg.", ("18 kg", "weight_kg", 18))]
)
async def test_a_correction_is_not_lost_when_the_agent_lists_only_the_first_message(server, start, message, entry):
    relisted = fills(*PARCEL, about="the same case")
    server.script(picks("shipping_fee"), fills(*PARCEL), says("$28.40"))
    server.script(picks("shipping_fee"), relisted, fills(entry), says("So."))
    server.script(picks("shipping_fee"), relisted, says("So."))
    chat = start("rules")
    await chat.send(QUESTION)
    _, name, value = entry
    assert facts_of(await chat.send(message))[name] == value
    assert facts_of(await chat.send("Are you sure?"))[name] == value


@pytest.mark.parametrize("value", [None, True, "far", [5], {"zone": 5}, 5.5, "Not stated", "NaN", 1e999])
async def test_a_value_of_the_wrong_kind_never_reaches_the_calculator(server, start, value):
    server.script(picks("shipping_fee"), fills(PARCEL[0], ("zone 5", "zone", value)), fills(), says("Which zone?"))
    assert facts_of(await start("rules").send(QUESTION)) == {"weight_kg": 8}


async def test_the_agent_looks_again_for_a_number_or_a_choice_that_it_passed_over(server, start):
    server.script(picks("shipping_fee"), fills(("8kg to zone 5", "weight_kg", 8), PARCEL[3]))
    server.script(fills(PARCEL[1], PARCEL[2], ("zone 5", "weight_kg", 5)), says("So."))
    turn = await start("rules").send(QUESTION)
    assert "- tier: the customer's membership" in text_of(server.requests[2])
    assert "the number 5 gives" in text_of(server.requests[2])
    assert facts_of(turn) == {"weight_kg": 8, "zone": 5, "tier": "silver", "postcode": "98101"}


async def test_a_follow_up_that_names_no_new_subject_is_the_same_case_whatever_the_agent_says(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("$28.40"))
    server.script(picks("shipping_fee"), fills(("express", "service", "express"), about="another case"), says("So."))
    chat = start("rules")
    await chat.send(QUESTION)
    await chat.send("And by express?")
    assert "The shipping fee is **$35.60**." in calculator_note(server)


async def test_a_draft_with_a_figure_of_its_own_is_sent_back(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("1. It is $128.40."), says("1. It is $28.40."))
    turn = await start("rules").send(QUESTION)
    assert "The calculator did not give the figure 128.4." in text_of(server.requests[-1])
    assert turn.reply == "1. It is $28.40."


async def test_a_draft_that_gives_only_a_figure_of_the_customers_is_sent_back(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("It is $8."), says("It is $28.40."))
    assert (await start("rules").send(QUESTION)).reply == "It is $28.40."


async def test_a_draft_that_copies_its_instruction_gives_way_to_the_calculators_result(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), says(f"It is $28.40. {prompts.TELL_RESULT}."))
    turn = await start("rules").send(QUESTION)
    assert turn.reply == calculator_note(server)
    assert turn.reply.endswith("The shipping fee is **$28.40**.")


async def test_a_draft_that_copies_its_instruction_gives_way_to_the_calculators_question(server, start):
    server.script(picks("shipping_fee"), fills(), fills(), says(prompts.GIVE_NO_FIGURE.format("What does it weigh?")))
    turn = await start("rules").send("What does a parcel cost?")
    assert turn.reply == "Please tell me what the parcel weighs, in kilograms."


async def test_a_yes_or_no_is_confirmed_even_if_its_quotation_has_the_word(server, start):
    entries = [("$200", "price", 200), ("apparel", "category", "apparel"), ("3 days", "days_since_delivery", 3)]
    server.script(picks("refund"), fills(*entries, ("never opened", "opened", "opened")), checks(opened="unopened"))
    server.script(says("How will you return it?"))
    turn = await start("rules").send("$200 of apparel from 3 days ago, never opened. Refund?")
    assert facts_of(turn)["opened"] is False


async def test_two_values_in_one_message_are_asked_about(server, start):
    entries = [("8 kg", "weight_kg", 8), ("zone 3", "zone", 3), ("zone 5", "zone", 5)]
    server.script(picks("shipping_fee"), fills(*entries), checks(zone=3), says("$13.00"))
    turn = await start("rules").send("8 kg to zone 3, not zone 5")
    assert facts_of(turn) == {"weight_kg": 8, "zone": 3}
    assert "The words: “8 kg to zone 3, not zone 5”" in text_of(server.requests[2])


@pytest.mark.parametrize(("confirmed", "tier"), [("not stated", None), ("silver", "silver")])
async def test_a_follow_up_withdraws_a_fact_only_if_that_is_confirmed(server, start, confirmed, tier):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("$28.40"))
    server.script(picks("shipping_fee"), fills(("without my card", "tier", "not stated")), checks(tier=confirmed))
    server.script(says("$28.40 or $32.00"), says("So."))
    chat = start("rules")
    await chat.send(QUESTION)
    assert facts_of(await chat.send("And without my card?")).get("tier") == tier


async def test_the_offline_model_withdraws_the_postcode_when_the_zone_changes(offline):
    chat = offline.start(parse_architecture("rules"))
    await chat.send("How much to ship 8 kg to zone 5, postcode 98101?")
    assert "$11.00" in (await chat.send("what about zone 2?")).reply


async def test_two_invalid_forms_keep_the_earlier_facts(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), says("$28.40"))
    server.script(picks("shipping_fee"), says("Yes"), says("Yes"), says("$28.40"))
    chat = start("rules")
    before = facts_of(await chat.send(QUESTION))
    assert facts_of(await chat.send("Are you sure?")) == before


async def test_the_second_look_does_not_grow_with_the_message(server, start):
    server.script(picks("shipping_fee"), fills(*PARCEL), fills(), says("$28.40"))
    await start("rules").send(f"{QUESTION} My statement: {', '.join(f'${number}' for number in range(100, 900))}")
    assert text_of(server.requests[2]).count("gives, if any") == 2


async def test_after_two_invalid_forms_the_customer_is_asked(server, start):
    server.script(picks("shipping_fee"), says("$5"), says("Still $5"), fills(), says("What does it weigh?"))
    turn = await start("rules").send(QUESTION)
    assert turn.stop == "answered"
    assert "Please tell me what the parcel weighs" in calculator_note(server)


async def test_an_order_and_an_account_supply_their_own_facts(server, start):
    entries = [("opened", "opened", "opened"), ("at the counter", "drop_off", "counter")]
    server.script(picks("order_refund"), fills(*entries), fills(), checks(opened="opened", drop_off="counter"))
    server.script(says("Which?"))
    server.script(picks("order_refund"), fills(("ks-1001", "order_id", "KS-1001"), about="the same case"), says("So."))
    chat = start("rules", customer="avocet")
    await chat.send("I'm Gold. What do I get back for something opened, at the counter?")
    assert "Please tell me the id of the order" in calculator_note(server)
    await chat.send("ks-1001")
    customer = kestrel_supply().customers["avocet"]
    facts = {**customer.facts_for(customer.orders[0]), "opened": True, "drop_off": True}
    assert kestrel_supply().calculator.calculate("refund", facts).figure in calculator_note(server)
    assert chat.state.order == "KS-1001"


async def test_a_wrong_answer_is_traced_to_the_form_or_to_the_writer(server, start):
    case = find_case("silver-remote")
    parcel = [("8 kg", "weight_kg", 8), ("zone 5", "zone", 5), ("98101", "postcode", "98101")]
    parcel.append(("standard", "service", "standard"))
    server.script(picks("shipping_fee"), fills(*parcel), fills(), says("The fee is $32.00."))
    server.script(
        picks("shipping_fee"), fills(*parcel, ("Silver", "tier", "silver")), *[says("The fee is $14.40.")] * 2
    )
    [misread], [changed] = [diagnose(await start("rules").send(case.messages[0], case)) for _ in range(2)]
    assert str(misread) == (
        "The form has service standard from “standard”, which the question does not give, and lacks tier silver. "
        "(calls 2, 3)"
    )
    assert str(changed) == "The calculator had the right figure, $28.40, and writer changed it. (call 4)"


async def test_the_forms_can_hold_every_case(offline):
    for case in (*STANDARD_CASES, *generate(40, seed=7)):
        chat = offline.start(parse_architecture("rules"))
        for message in case.messages:
            turn = await chat.send(message)
        assert case.answer in turn.code_steps[-1].detail, case.id


@pytest.mark.parametrize(
    ("function", "entries", "note"),
    [
        (
            "hire_price",
            [("3 days", "days", 3), ("large", "size", "large")],
            '{"pounds": 72}',
        ),
        ("hire_price", [("large", "size", "large")], "Please tell me how long the hire lasts."),
        ("hire_price", [("30", "days", 30)], "The longest hire is 12 days."),
        ("days_left", [("2027-01-09", "end", "2027-01-09"), ("£30", "paid", 30)], "5"),
    ],
)
async def test_any_store_can_supply_a_calculator(server, quay, function, entries, note):
    server.script(picks(function), fills(*entries), says("So."))
    await quay.start(parse_architecture("rules")).send(
        "A large one for 3 days, to 2027-01-09? Insured, yes. I paid £30."
    )
    assert "- hire_price: What a hire costs." in text_of(server.requests[0])
    assert calculator_note(server).endswith(note)
    assert quay.store.tools == ()


@pytest.mark.parametrize(
    ("tools", "settings", "error"),
    [
        (CALCULATOR, 'calculator = "hire"', "store.toml, line 1: tools.py has no function 'hire'"),
        (CALCULATOR, 'calculator = "hire_price"\ntools.hire_price.approval = true', "hire_price needs approval"),
        (
            'def fee(days):\n    "A fee."',
            'calculator = "fee"',
            "line 1: fee is in the calculator, and the type of 'days'",
        ),
        ('def fee(days: list[int]):\n    "A fee."', 'calculator = "fee"', "the type of 'days' must be int"),
        ("def fee(days: int): ...", 'calculator = "fee"', "needs a docstring"),
    ],
)
async def test_check_says_why_a_function_cannot_be_in_the_calculator(tmp_path, tools, settings, error):
    _, faults = await check_store(write_store(tmp_path, tools, settings), trust=True)
    [found] = faults.errors
    assert error in found


def test_reports_say_who_is_given_the_calculator(kestrel, tmp_path):
    run = ("bench", "questions", "--arch", "rules", "--arch", "single", "--repeats", "1", "--json")
    conclusions = " ".join(kestrel(*run, "--case", "band-limit").json["conclusions"])
    assert "rules is given the store's calculator, and the others are not" in conclusions
    (tmp_path / "hire.md").write_text(FILES["policies/hire/prices.md"])
    (tmp_path / "questions.csv").write_text(FILES["questions.csv"])
    conclusions = " ".join(kestrel(*run, "--store", str(tmp_path)).json["conclusions"])
    assert "The store has no calculator, so rules answered without one." in conclusions
