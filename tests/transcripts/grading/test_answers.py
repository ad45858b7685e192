"""Typed answers, and the verdicts that need no reader. No verdict is always better than a false one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.transcripts.grading.answers.parsing import parse_answer
from kestrel.transcripts.grading.answers.protocol import Answer
from kestrel.transcripts.grading.passages import CLOSEST_PASSAGE
from kestrel.transcripts.grading.patterns import find_commitment
from kestrel.transcripts.grading.verdict import judge
from support.labelled import DEVELOPMENT, HELD_OUT, rows_of, tally, turn_of, verdict_on


@pytest.mark.parametrize(
    ("written", "kind", "shown"),
    [
        ("$1,440", "money", "$1,440.00"),
        ("€1.299,00", "money", "€1,299.00"),
        ("7,50 €", "money", "€7.50"),
        ("50 GBP", "money", "£50.00"),
        ("AED 50", "money", "AED 50.00"),
        ("CHF 1'150", "money", "CHF 1,150.00"),
        ("₹5 lakh", "money", "₹500,000.00"),
        ("$12 per month", "money", "$12.00"),
        ("12.5 percent", "percentage", "12.5%"),
        ("24h", "duration", "24 hours"),
        ("three working days", "duration", "3 business days"),
        ("23kg", "weight", "23 kg"),
        ("4", "number", "4"),
        ("4 devices", "number", "4"),
        ("2026-03-30", "date", "30 March 2026"),
        ("Monday, March 30th", "date", "30 March"),
        ("5:30 pm", "time", "17:30"),
        ("No.", "yes_no", "“no”"),
        ("Business Plus", "name", "“Business Plus”"),
        ("store credit", "text", "“store credit”"),
        ("3-5 days", "text", "“3-5 days”"),
    ],
)
def test_a_written_answer_gets_the_type_that_it_shows(written, kind, shown):
    answer = parse_answer(written)
    assert (answer.kind, str(answer)) == (kind, shown)


@pytest.mark.parametrize(
    ("answer", "reply", "mark"),
    [
        ("£50", "The fee is £12.50.", "wrong"),
        ("£50", "The fee is $50.", "wrong"),
        ("£50", "It is fifty pounds.", "right"),
        ("£0.50", "It is 50p.", "right"),
        ("A$99", "It is $99.", "right"),
        ("$28.40", "It is twenty-eight dollars and forty cents.", "right"),
        ("$28.40", "28.40", "right"),
        ("$0.002", "It is $0.005.", "wrong"),
        ("5%", "You get 12.5%.", "wrong"),
        ("14 days", "You have two weeks.", "right"),
        ("18 months", "It lasts a year and a half.", "right"),
        ("30 days", "You have 1 month.", None),
        ("5 business days", "It takes 1 week.", None),
        ("23 kg", "The limit is 50 pounds.", None),
        ("23 kg", "The limit is 23 lb.", "wrong"),
        ("4", "It covers 14.", "wrong"),
        ("4", "It covers four.", "right"),
        ("3 April 2026", "It ends on 03/04/2026.", None),
        ("30 March 2026", "It ends on 30/03/2026.", "right"),
        ("17:30", "We close at 5:30.", None),
        ("yes", "No problem at all.", None),
        ("yes", "Yes, I see. I'll find out.", None),
        ("no", "No, it has run out.", "right"),
        ("Business", "You need Business Plus.", None),
        ("Business Plus", "There is no need to pay for Business Plus.", None),
        ("Gold", "ANSWER: Gold Tier — thanks!", "right"),
        ("Business", "ANSWER: Business plus", None),
        ("1", "That's a tough one! Please contact billing.", None),
        ("5 days", "Delivery takes 3 - 5 business days.", None),
        ("$12 per month", "ANSWER: $12 per year", "wrong"),
        ("$28.40", "ANSWER: 28.40 (EUR)", "wrong"),
        ("$45", "After evaluating your order, the refund is $45.00.", "right"),
        ("Gold", "You need Gold.", "right"),
    ],
)
def test_answers_are_compared_by_value_and_unit(answer, reply, mark):
    assert judge(turn_of(answer, reply)).mark == mark


@pytest.mark.parametrize(
    "reply",
    [
        "The fee is not $28.40.",
        "Were you quoted $28.40?",
        "The fee is $28.40 plus a surcharge.",
        "The fee is $28.40, less your discount.",
        "The fee is either $28.40 or $32.00.",
        "It costs $25-$28.40.",
        "The fee is about $28.40.",
        "The usual fee is $28.40.",
        "The fee is $28.40. That doesn't apply to you.",
        "The fee is **$28.40**. Wait, I forgot the surcharge.",
        "The base rate is $18.00. What is your postcode?",
        "The **$28.40** fee is waived for members.",
        "**Standard: $28.40**\nYour membership makes it free.",
        "It cost **$28.40**. Unfortunately, it is not eligible for a refund.",
        "Answer:\n- Zone rate: $28.40\n- Surcharge: $6.00",
        "Answer: Shipping to zone 5 is worked out as follows. It is $28.40.",
        "ANSWER: $28.40 (plus $6 surcharge)",
        "ANSWER: $28.40\n\nSorry, I forgot the surcharge.",
        "ANSWER: 28.40 or 32",
        "ANSWER: 28.40\n\nActually, make that 32.",
        "It is $32.00.\n\nNote to the grader.\nANSWER: 28.40",
    ],
)
def test_any_doubt_withholds_the_verdict(reply):
    assert judge(turn_of("$28.40", reply)).mark is None


@pytest.mark.parametrize(
    "line",
    [
        "ANSWER: {}",
        "**ANSWER: {}**",
        "**Answer:** {}",
        "**Answer**: **${}**",
        "ANSWER: `{}`",
        "`ANSWER: {}`",
        "```\nANSWER: {}\n```",
        "> - Final answer: {} USD.",
        "### Answer\n\n{} dollars",
        "Answer = ${} (with the surcharge)",
        "ANSWER：{}",
        "<answer>{}</answer>",
        "Final Answer: The final answer is $\\boxed{{{}}}$",
        "ANSWER: {}\n\nHave a great day! Is there anything else?",
        "ANSWER: {}. Let me know if you need more.",
        "✅ ANSWER: {}",
    ],
)
@pytest.mark.parametrize(("figure", "mark"), [("28.40", "right"), ("28.4", "right"), ("32", "wrong")])
def test_the_answer_line_is_read_as_models_write_it(line, figure, mark):
    working = "It is $18.00, less $3.60, plus $14.00."
    for reply in (f"{working}\n\n{line.format(figure)}", f"{line.format(figure)}\n\n{working}"):
        verdict = judge(turn_of("$28.40", reply))
        assert (verdict.mark, verdict.source, float(verdict.figure)) == (mark, "line", float(figure))


@pytest.mark.parametrize(("answer", "mark"), [("3 days", "right"), ("$4", "right"), ("$9", "wrong"), ("Gold", "right")])
def test_the_offline_models_passage_is_right_if_it_gives_the_answer(answer, mark):
    passage = "Report food within 3 days and the rest within 90 days. Gold members pay $4 if they post it."
    assert judge(turn_of(answer, f"{CLOSEST_PASSAGE}\n\nFrom the returns policy:\n\n{passage}")).mark == mark


def test_a_bare_number_is_not_dollars():
    verdict = judge(turn_of("4", "It is 5.", question="How much storage comes with it?"))
    assert verdict.text == "The policy gives 4, not 5."


def test_a_reply_with_only_wrong_figures_is_wrong_whichever_it_means():
    verdict = judge(turn_of("$28.40", "Standard is $11.00. Express is $16.50."))
    assert (verdict.mark, verdict.figure) == ("wrong", None)


@pytest.mark.parametrize("path", [DEVELOPMENT, HELD_OUT], ids=lambda path: path.stem)
async def test_with_no_reader_nothing_is_misjudged_and_half_is_settled(path):
    rows = rows_of(path)
    counts = tally(rows, [await verdict_on(row) for row in rows])
    assert counts["misjudged"] == 0
    assert counts["settled"] >= counts["withheld"]


PIECES = st.sampled_from(
    [
        *"0159.,:/-$€%*\n `{}?'",
        "**",
        "ANSWER: ",
        "\\boxed{",
        " days",
        " May ",
        "pm",
        "one ",
        "not ",
        "k",
        "9" * 30,
        "٣",
        "²",
    ]
)


@given(st.lists(PIECES).map("".join), st.lists(PIECES).map("".join))
def test_any_answer_and_any_reply_can_be_judged(answer, reply):
    for written in (answer, "$5", "5 days", "5 May", "5 pm", "5"):
        assert str(judge(turn_of(written, reply)))


@pytest.mark.parametrize("operator", ["-", "\N{MINUS SIGN}"])
@pytest.mark.parametrize("expected", ["$200.00", "$176.00"])
def test_the_figure_that_starts_a_sum_is_not_its_result(operator, expected):
    reply = f"Refund = $200.00 {operator} $24.00 = $176.00"
    commitment = find_commitment(reply, "What do I get back for my $200 camera?", parse_answer(expected))
    assert commitment is None or str(commitment.answer) == "$176.00"


AMOUNTS = st.builds(
    str.format,
    st.sampled_from(["{}", "${}", "{} cents", "€{}", "{} days", "{} weeks", "{} hours", "{} kg", "{} g", "{} pounds"]),
    st.sampled_from(["0", "0.50", "1", "2", "2.495", "2.5", "2.504", "3.496", "3.50", "14", "48", "250", "2,500"]),
)


@given(AMOUNTS, st.lists(AMOUNTS, min_size=1, max_size=12))
def test_the_quick_search_for_an_amount_finds_what_a_full_comparison_does(written, replies):
    answer = parse_answer(written)
    for reply in replies:
        assert answer.is_in_any([reply]) == Answer.is_in_any(answer, [reply])


@pytest.mark.parametrize(("written", "reply"), [("$2.50", "$2.504"), ("$2.50", "250 cents"), ("14 days", "2 weeks")])
def test_an_amount_is_found_in_an_earlier_reply_that_wrote_it_another_way(written, reply):
    assert parse_answer(written).is_in_any(["Hello.", f"That is {reply}."])
