"""Write a diff of two runs as text: a verdict for each variant, what was left out, and each question that flipped."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from ...transcripts.display.text import count, one_line
from ...transcripts.state import unique
from ...transcripts.storage.log import Log
from ...transcripts.storage.runs import Result
from .diff import QuestionDiff, RowDiff, RunDiff, score_of
from .recorded import with_excerpt
from .results import Row
from .statistics import FEWEST_DECISIVE_QUESTIONS, describe_p_value

MAX_NAMES_LISTED = 10


def describe_diff(diff: RunDiff, log: Log) -> Iterator[str]:
    """Yield the paragraphs of a whole diff. `log` supplies the transcripts that an earlier release did not report."""
    sides = {"A": diff.before, "B": diff.after}
    yield "\n".join(one_line(f"{side}: {run.name} · {run.models}") for side, run in sides.items())
    yield from describe_edits(diff)
    yield "\n".join([*map(describe_change, diff.rows), *notes(diff)])
    for row in diff.rows:
        for question in (*row.worse, *row.better):
            yield "\n".join(describe_flip(row, question, log))


def describe_edits(diff: RunDiff) -> Iterator[str]:
    """Yield whether the paired variants' prompts or stores differ, which their names may not show."""
    pairs = [(row.before.profile, row.after.profile) for row in diff.rows if not row.after.profile.is_bot]
    digests = {
        "another prompt": [(old.prompt_digest, new.prompt_digest) for old, new in pairs],
        "other policies or records": [(old.store_digest, new.store_digest) for old, new in pairs],
    }
    # A report of release 0.6 has no digests.
    edits = [edit for edit, both in digests.items() if any(old and new and old != new for old, new in both)]
    if edits:
        yield f"B has {' and '.join(edits)}."


def describe_change(row: RowDiff) -> str:
    """Return a sentence that says how a variant changed, and whether that is beyond chance."""
    name = describe_pair(row)
    if not row.questions:
        return f"{name}: not compared, because no question was graded in both runs."
    total = count(len(row.questions), "question")
    if not (row.better or row.worse):
        return f"{name}: no change on {total}."
    verdict = "within chance"
    if row.is_beyond_chance:
        verdict = "worse beyond chance" if row.is_regression else "better beyond chance"
    record = f"better on {len(row.better):,} and worse on {len(row.worse):,} of {total}"
    return f"{name}: {verdict} ({record}, {describe_p_value(row.p_value)})."


def describe_pair(row: RowDiff) -> str:
    """Return a pair's label, which begins with the first run's if that differs. A rule-based one is marked."""
    label = row.label if row.before.variant == row.after.variant else f"{row.before.variant} → {row.label}"
    return one_line(label + (row.after.profile.rule_based_mark or row.before.profile.rule_based_mark))


def notes(diff: RunDiff) -> list[str]:
    """Return a sentence for each thing that limits what a diff shows."""
    sentences = [
        *describe_rule_based([*diff.before.rows, *diff.after.rows]),
        *describe_unpaired(diff),
        *describe_gaps(diff),
    ]
    if any(0 < len(row.questions) < FEWEST_DECISIVE_QUESTIONS for row in diff.rows):
        sentences.append(
            f"There are too few questions for any change to be beyond chance: that takes {FEWEST_DECISIVE_QUESTIONS}."
        )
    return [one_line(sentence) for sentence in sentences]


def describe_rule_based(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.rule_based for row in rows):
        yield "Rule-based results say nothing about how a language model would do."


def describe_unpaired(diff: RunDiff) -> Iterator[str]:
    """Yield the variants and the questions that were not compared."""
    before, after = diff.before.name, diff.after.name
    if not diff.rows:
        yield "Nothing was compared, because the runs have no variant in common."
    left_out = [
        (f"Variants with no partner, in {before}", diff.only_before),
        (f"Variants with no partner, in {after}", diff.only_after),
        ("Not compared, because the question has changed", unique(id for row in diff.rows for id in row.reworded)),
        (f"Questions graded only in {before}", unique(id for row in diff.rows for id in row.only_before)),
        (f"Questions graded only in {after}", unique(id for row in diff.rows for id in row.only_after)),
    ]
    for reason, names in left_out:
        if names:
            yield f"{reason}: {list_names(names)}."


def describe_gaps(diff: RunDiff) -> Iterator[str]:
    """Yield which run is unfinished, and which cannot show whether its questions have changed."""
    may_have_changed = diff.before.digest != diff.after.digest
    for run in (diff.before, diff.after):
        missing = run.planned - run.graded_count
        if missing > 0:
            yield f"In {run.name}, {missing:,} of {run.planned:,} attempts failed or were not made."
        is_by_id_alone = any(not result.question_digest for row in run.rows for result in row.graded)
        if may_have_changed and is_by_id_alone and run.kind != "coding":
            yield f"The stores differ, and {run.name} does not say what it asked, so questions are paired by id alone."


def list_names(names: Sequence[str]) -> str:
    listed = ", ".join(names[:MAX_NAMES_LISTED])
    return f"{listed} and {len(names) - MAX_NAMES_LISTED:,} more" if len(names) > MAX_NAMES_LISTED else listed


def describe_flip(row: RowDiff, question: QuestionDiff, log: Log) -> Iterator[str]:
    """Yield the lines for a question that flipped. Of each run's repeats, they show one that made the difference."""
    is_worse = question.change < 0
    pick_before, pick_after = (max, min) if is_worse else (min, max)
    before = with_excerpt(log, pick_before(question.before, key=score_of))
    after = with_excerpt(log, pick_after(question.after, key=score_of))
    yield f"{'Worse' if is_worse else 'Better'}: {one_line(question.id)} · {describe_pair(row)}"
    yield from describe_attempt("A", before, question.before)
    yield from describe_attempt("B", after, question.after)


def describe_attempt(side: str, result: Result, repeats: Sequence[Result]) -> Iterator[str]:
    """Yield an attempt's verdict and session, what was said, and what went wrong."""
    excerpt = result.excerpt
    facts = [f"{result.points} of {result.out_of} hidden tests" if result.out_of > 1 else result.outcome]
    if len(repeats) > 1:
        facts.append(f"{sum(repeat.outcome == 'right' for repeat in repeats)} of {len(repeats)} repeats right")
    if excerpt.expected:
        facts.append(f"expected {excerpt.expected}")
    yield f"  {side}: {one_line(' · '.join([*facts, f'session {result.session}']))}"

    for message, reply in zip(excerpt.messages, excerpt.replies, strict=False):
        yield labelled("Customer", message)
        yield labelled("Agent", reply or "(no reply)")
    if not excerpt.messages:
        yield "     The transcript is not in the report or on this computer."
    for finding in excerpt.diagnosis or [kind.replace("_", " ") for kind in result.findings]:
        yield labelled("Finding", finding)
    if result.remark and result.out_of == 1:
        yield labelled("Note", result.remark)


def labelled(label: str, text: str) -> str:
    """Return a text under an attempt's first line, with all of its own lines in one column beside the label."""
    margin = f"     {label + ':':<10}"
    return margin + indent(text.strip(), " " * len(margin)).lstrip()
