"""Summarise a turn as JSON, for commands to print and the HTTP server to send."""

from ..grading.diagnosis import diagnose
from ..grading.verdict import judge
from ..requests import Json
from ..state import State
from ..turns import Call
from ..values import Refund


def turn_json(session: str, state: State) -> Json:
    """Return a summary of the latest turn of `state`, which is the state at the end of that turn."""
    turn = state.latest
    verdict = judge(turn)
    expected = turn.expected
    return {
        "session": session,
        "architecture": turn.architecture,
        "model": state.model,
        "rule_based": state.rule_based,
        "message": turn.message,
        "reply": turn.reply,
        "stop": turn.stop,
        "problem": vars(turn.problem) if turn.problem else None,
        "active_agent": state.desk.active_agent,
        "skills": state.desk.skills,
        "handoffs": turn.handoffs,
        **context_json(state),
        "human_reply": turn.human_reply or None,
        "findings": [vars(finding) for finding in diagnose(turn)],
        "verdict": verdict.mark if verdict else None,
        "expected": float(expected.figure) if expected and expected.function != "words" else None,
        "stated": float(verdict.figure) if verdict and verdict.figure is not None else None,
        "said_before": expected.said_before if expected else None,
        "dollars": turn.usage.dollars,
        "seconds": round(turn.seconds, 3),
        "calls": [call_json(call) for call in turn.calls.values()],
    }


def call_json(call: Call) -> Json:
    """Return a call's agent, its usage, the policies in its request and the repairs to its response."""
    return {
        "agent": call.agent,
        **vars(call.usage),
        "policies": call.began.policies,
        "sections": call.began.sections,
        "repairs": [repair.kind for repair in call.repairs],
    }


def refund_json(refund: Refund) -> Json:
    """Return a refund's fields, with its amounts as JSON numbers."""
    return vars(refund) | {"amount": float(refund.amount), "calculated": float(refund.calculated)}


def context_json(state: State) -> Json:
    """Return the context variables, the refunds and any escalation."""
    refunds = [refund_json(refund) for refund in state.refunds.values()]
    return {**state.variables, "refunds": refunds, "escalated": state.escalated}
