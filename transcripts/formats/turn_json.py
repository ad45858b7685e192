"""A turn as JSON, for commands to print and the server to send."""

from ..grading.diagnosis import diagnose
from ..grading.verdict import judge
from ..requests import Json
from ..state import State
from ..turns import Call
from ..values import Refund


def turn_json(session: str, state: State) -> Json:
    """`state` is the one that the turn left behind."""
    turn, verdict = state.latest, judge(state.latest)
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
        "verdict": verdict and verdict.mark,
        "expected": float(turn.expected.figure) if turn.expected and turn.expected.function != "words" else None,
        "stated": float(verdict.figure) if verdict and verdict.figure is not None else None,
        "said_before": turn.expected and turn.expected.said_before,
        "dollars": turn.usage.dollars,
        "seconds": round(turn.seconds, 3),
        "calls": [call_json(call) for call in turn.calls.values()],
    }


def call_json(call: Call) -> Json:
    return {
        "agent": call.agent,
        **vars(call.usage),
        "policies": call.began.policies,
        "sections": call.began.sections,
        "repairs": [repair.kind for repair in call.repairs],
    }


def refund_json(refund: Refund) -> Json:
    return vars(refund) | {"amount": float(refund.amount), "calculated": float(refund.calculated)}


def context_json(state: State) -> Json:
    """The context variables, and what the store has done."""
    refunds = [refund_json(one) for one in state.refunds.values()]
    return {**state.variables, "refunds": refunds, "escalated": state.escalated}
