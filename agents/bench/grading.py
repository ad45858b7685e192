"""Fill in an attempt's result: its grade, the diagnosis of its mistakes, and what it cost.

Each step takes the result so far and returns a copy with more of its fields set.
"""

from collections.abc import Sequence

from ...frozen import replace
from ...policies.cases import Case
from ...transcripts.events import Tested
from ...transcripts.grading.diagnosis import Finding
from ...transcripts.grading.known import right_answer
from ...transcripts.grading.verdict import judge
from ...transcripts.state import unique
from ...transcripts.storage.runs import Excerpt, Outcome, Result
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Scorecard, Usage
from .jobs import BenchmarkJob


def grade_case(result: Result, case: Case, turn: TurnRecord) -> Result:
    """Grade the reply to a case. A turn that ended without an answer is wrong."""
    verdict = judge(turn)
    outcome: Outcome
    if turn.stop != "answered":
        outcome = "wrong"
    elif verdict and verdict.mark:
        outcome = verdict.mark
    else:
        outcome = "unclear"
    remark = turn.reading.failure if turn.reading else ""
    source = verdict.source if verdict else None
    return replace(result, outcome=outcome, group=group_of(case), verdict_by=source, remark=remark)


def group_of(case: Case) -> str:
    """Return the group that reports count a case in: "follow-up", or how many policies it needs, or "" for none."""
    if len(case.messages) > 1:
        return "follow-up"
    return str(len(case.needs)) if case.needs else ""


def grade_scenario(result: Result, card: Scorecard) -> Result:
    """Grade a simulated conversation from its scorecard."""
    result = replace(result, group="scenario", verdict_by=card.verdict_by)
    if card.outcome in ("error", "simulator_fault"):
        return replace(result, outcome="error", remark=" ".join(card.debrief))
    if card.outcome in ("right", "unclear"):
        return replace(result, outcome=card.outcome)

    findings = []
    if not all(card.facts.values()):
        findings.append("fact_not_asked")
    if not all(card.policies.values()):
        findings.append("unseen_policy")
    if not findings:
        findings.append("wrong_ending")
    return replace(result, outcome="wrong", findings=tuple(findings), remark=f"It ended with {card.got}.")


def grade_code(result: Result, tests: Tested) -> Result:
    """Grade the coding task with a point for each hidden test. It is right only if they all passed."""
    outcome: Outcome = "right" if tests.passed == tests.total else "wrong"
    return replace(result, outcome=outcome, points=tests.passed, out_of=tests.total, remark=tests.agent or "nobody")


def is_server_failure(turn: TurnRecord) -> bool:
    """Return whether a turn failed because the server broke or was too slow.

    An empty reply is not the server's failure: the model has failed the question.
    """
    cause = turn.problem.cause if turn.problem else None
    return cause == "time" or (turn.stop == "error" and cause != "empty")


def add_findings(result: Result, last_turn: TurnRecord, findings: Sequence[Finding]) -> Result:
    """Apply the rules that every kind of question shares, and add the `findings` of the last turn.

    A server failure is an error whatever the grade was, and an empty reply is a wrong answer and not an error.
    """
    problem = last_turn.problem
    if problem and is_server_failure(last_turn):
        return replace(result, outcome="error", remark=problem.text)
    if problem and problem.cause == "empty" and result.outcome == "error":
        result = replace(result, outcome="wrong", remark="")

    diagnosed = [finding.kind for finding in findings]
    distinct_findings = unique(diagnosed, result.findings)
    # Only the coding task has points by now. Any other right answer is worth one.
    points = result.points or int(result.outcome == "right")
    return replace(result, points=points, findings=distinct_findings, cut_off=last_turn.stop == "cut_off")


def excerpt_of(session: Session, findings: Sequence[Finding]) -> Excerpt:
    """Return what was said in an attempt, with the right answer and the `findings` of its last turn."""
    turns = list(session.history.turns.values())
    last_turn = turns[-1]
    card = session.state.card
    diagnosis = [finding.text for finding in findings]
    if card:
        expected = card.expected
        diagnosis += card.debrief if card.outcome != "right" else ()
    else:
        expected = str(right_answer(last_turn.expected)) if last_turn.expected else ""
    messages = tuple(turn.message for turn in turns)
    return Excerpt(messages, tuple(turn.reply for turn in turns), expected, unique(diagnosis))


def add_measurements(result: Result, session: Session, job: BenchmarkJob) -> Result:
    """Add an attempt's tokens, calls, time and repairs. Calls that ended in an error are not counted as calls."""
    state = session.state
    turns = session.history.turns.values()
    calls = [call for turn in turns for call in turn.calls.values() if call.finish != "error"]
    saved_by_cache = Usage.sum(job.cache_hits)
    agents_usage = state.usage
    usages = (agents_usage, state.customer_usage, state.reader_usage)
    spent = subtract_usage(Usage.sum(usages), saved_by_cache)
    known_dollars = sum(usage.dollars or 0 for usage in usages) - sum(hit.dollars or 0 for hit in job.cache_hits)
    return replace(
        result,
        usage=agents_usage,
        spent=spent,
        known_dollars=max(known_dollars, 0) if spent.dollars is None else 0,
        reader_tokens=state.reader_usage.total,
        calls=len(calls),
        cached_calls=len(job.cache_hits),
        seconds=round(sum(turn.seconds for turn in turns), 3),
        repairs=tuple(repair.kind for call in calls for repair in call.repairs),
        dropped_temperature=job.dropped_temperature,
    )


def subtract_usage(total: Usage, saved: Usage) -> Usage:
    """Return `total` minus `saved`, with no figure below zero. An unknown cost stays unknown."""
    dollars = None
    if total.dollars is not None:
        dollars = max(total.dollars - (saved.dollars or 0), 0)
    return Usage(
        input_tokens=max(total.input_tokens - saved.input_tokens, 0),
        output_tokens=max(total.output_tokens - saved.output_tokens, 0),
        estimated=total.estimated,
        dollars=dollars,
        unreported=total.unreported,
    )
