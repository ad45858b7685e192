"""From how an attempt ended to its result."""

from dataclasses import replace

from ...policies.cases import Case
from ...transcripts.grading.diagnosis import diagnose
from ...transcripts.grading.verdict import judge
from ...transcripts.storage.runs import Outcome, Result
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Scorecard, Usage
from ..engine.conversation import Conversation
from .coding import Coding
from .jobs import Measured


def judged(result: Result, case: Case, turn: TurnRecord) -> Result:
    verdict = judge(turn)
    outcome: Outcome = "wrong" if turn.stop != "answered" else (verdict and verdict.mark) or "unclear"
    return replace(result, outcome=outcome, group="follow-up" if case.messages[1:] else str(len(case.needs) or ""))


def scored(result: Result, card: Scorecard) -> Result:
    if card.outcome in ("error", "simulator_fault"):
        return replace(result, outcome="error", remark=" ".join(card.debrief), group="scenario")
    lapses = {"fact_not_asked": card.facts, "unseen_policy": card.policies}
    findings = tuple(kind for kind, done in lapses.items() if not all(done.values())) or ("wrong_ending",)
    if card.outcome == "right":
        return replace(result, outcome="right", group="scenario")
    return replace(result, outcome="wrong", group="scenario", findings=findings, remark=f"It ended with {card.got}.")


async def code(chat: Conversation, job: Coding, result: Result) -> Result:
    """Whatever file there is when the turn ends is graded, even if the turn stopped short."""
    if servers_fault(await chat.send(job.task.instructions)):
        return result
    chat.record(tested := await job.grade())
    outcome: Outcome = "right" if tested.passed == tested.total else "wrong"
    return replace(result, outcome=outcome, points=tested.passed, out_of=tested.total, remark=tested.agent or "nobody")


def servers_fault(turn: TurnRecord) -> bool:
    """A model that says nothing has failed the question. A server that is slow, or breaks, has not."""
    cause = turn.problem.cause if turn.problem else None
    return cause == "time" or (turn.stop == "error" and cause != "empty")


def graded(result: Result, turn: TurnRecord) -> Result:
    if turn.problem and servers_fault(turn):
        return replace(result, outcome="error", remark=turn.problem.text)
    if turn.problem and turn.problem.cause == "empty" and result.outcome == "error":
        result = replace(result, outcome="wrong", remark="")
    findings = tuple(dict.fromkeys([*(finding.kind for finding in diagnose(turn)), *result.findings]))
    points = result.points or int(result.outcome == "right")
    return replace(result, points=points, findings=findings, cut_off=turn.stop == "cut_off")


def measured(result: Result, chat: Conversation, job: Measured) -> Result:
    turns, state = chat.session.history.turns.values(), chat.session.state
    whole, saved = state.usage + state.customer_usage, sum(job.hits, Usage())
    spent = Usage(
        max(whole.input_tokens - saved.input_tokens, 0),
        max(whole.output_tokens - saved.output_tokens, 0),
        whole.estimated,
        dollars=None if whole.dollars is None else max(whole.dollars - (saved.dollars or 0), 0),
    )
    calls = [call for turn in turns for call in turn.calls.values() if call.finish != "error"]
    return replace(
        result,
        usage=state.usage,
        spent=spent,
        calls=len(calls),
        cached_calls=len(job.hits),
        seconds=round(sum(turn.seconds for turn in turns), 3),
        repairs=tuple(repair.kind for call in calls for repair in call.repairs),
        dropped_temperature=job.dropped_temperature,
    )
