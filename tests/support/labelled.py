"""Replies with the verdicts that they deserve. The replies are model-written, and the verdicts model-labelled."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from kestrel.agents.engine.expected import written_answer
from kestrel.agents.reading.replies import read_reply
from kestrel.policies.cases import case_with_answer
from kestrel.transcripts.events import CustomerSaid, TurnEnded
from kestrel.transcripts.grading.known import right_answer
from kestrel.transcripts.grading.verdict import judge, needs_reader
from kestrel.transcripts.turns import TurnRecord

FOLDER = Path(__file__).parents[1] / "transcripts" / "grading"
# The grader was developed on the first file, and only measured on the second.
DEVELOPMENT = FOLDER / "replies.jsonl"
HELD_OUT = FOLDER / "held_out.jsonl"


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def turn_of(answer, reply, question="What is it?"):
    """A finished turn whose right answer was written down."""
    expected = written_answer(case_with_answer(None, question, answer))
    return TurnRecord(CustomerSaid(question), "single", 0, ended=TurnEnded("answered", reply), expected=expected)


async def verdict_on(row, reader=None):
    turn = turn_of(row["answer"], row["reply"], row["question"])
    if reader and needs_reader(turn):
        turn = replace(turn, reading=await read_reply(reader, turn.question, turn.reply, right_answer(turn.expected)))
    return judge(turn)


def tally(rows, verdicts):
    """Count the verdicts that agree with their labels, those withheld, and those misjudged."""
    counts = Counter()
    for row, verdict in zip(rows, verdicts, strict=True):
        if (verdict.mark or "none") == row["label"]:
            counts["agree"] += 1
            counts["settled"] += verdict.mark is not None
        else:
            counts["misjudged" if verdict.mark else "withheld"] += 1
    return counts
