"""A turn's result as the Python API returns it. The commands' JSON has the same keys and the same values."""

from dataclasses import asdict
from typing import Literal, Self

from ...frozen import Frozen
from ..grading.answers.amounts import Amount
from ..grading.diagnosis import diagnose
from ..grading.known import right_answer
from ..grading.verdict import judge
from ..requests import Json
from ..state import State
from ..turns import Call
from ..values import Approval, Mark, Problem, Refund, Source, StatedFact, Stop


class CallResult(Frozen):
    """One model call. `policies` were whole in its request, and `sections` were quoted there from other policies.

    The counts of tokens are None if they are `unreported`.
    """

    agent: str
    input_tokens: int | None
    output_tokens: int | None
    estimated: bool
    cached_tokens: int | None
    reasoning_tokens: int | None
    dollars: float | None
    cache_write_tokens: int | None
    unreported: bool
    policies: list[str]
    sections: list[str]
    repairs: list[str]

    @classmethod
    def of(cls, call: Call) -> Self:
        unknown_counts: Json = {"input_tokens": None, "output_tokens": None} if call.usage.unreported else {}
        return cls(
            agent=call.agent,
            **vars(call.usage) | unknown_counts,
            policies=list(call.began.policies),
            sections=list(call.began.sections),
            repairs=[repair.kind for repair in call.repairs],
        )


class RefundResult(Frozen):
    """A refund that an agent requested. `calculated` is the calculator's figure for the same facts."""

    order: str
    amount: float
    calculated: float
    status: Literal["pending", "approved", "declined"]

    @classmethod
    def of(cls, refund: Refund) -> Self:
        return cls(refund.order, float(refund.amount), float(refund.calculated), refund.status)


class ChangeResult(Frozen):
    """What one tool call changed in the store's records, as a JSON Patch."""

    tool: str
    arguments: Json
    patch: list[Json]


class FindingResult(Frozen):
    """One reason that a turn went wrong, with the calls that show it, counted from 1."""

    kind: str
    text: str
    calls: list[int]


class TurnResult(Frozen):
    """One turn, and the session as that turn left it. docs/commands.md explains each field."""

    session: str
    architecture: str
    model: str
    variant: str
    rule_based: bool
    message: str
    reply: str
    stop: Stop | None
    problem: Problem | None
    active_agent: str
    skills: list[str]
    handoffs: list[list[str]]
    customer: str | None
    tier: str | None
    order: str | None
    refunds: list[RefundResult]
    approvals: list[Approval]
    changes: list[ChangeResult]
    escalated: str | None
    human_reply: str | None
    findings: list[FindingResult]
    verdict: Mark | None
    verdict_by: Source | None
    quotation: str | None
    facts: list[StatedFact]
    expected: float | None
    stated: float | None
    said_before: bool | None
    reader_tokens: int
    dollars: float | None
    seconds: float
    calls: list[CallResult]

    @classmethod
    def of(cls, session: str, state: State) -> Self:
        """Return the result of the latest turn in a state."""
        turn = state.latest
        expected = turn.expected
        answer = right_answer(expected) if expected else None
        verdict = judge(turn)
        return cls(
            session=session,
            architecture=turn.architecture,
            model=state.model,
            variant=state.variant,
            rule_based=state.rule_based,
            message=turn.message,
            reply=turn.reply,
            stop=turn.stop,
            problem=turn.problem,
            active_agent=state.desk.active_agent,
            skills=list(state.desk.skills),
            handoffs=[list(handoff) for handoff in turn.handoffs],
            customer=state.account.customer if state.account else None,
            tier=state.variables["tier"],
            order=state.order,
            refunds=refund_results(state),
            approvals=list(state.approvals),
            changes=change_results(state),
            escalated=state.escalated,
            human_reply=turn.human_reply or None,
            findings=[FindingResult(finding.kind, finding.text, list(finding.calls)) for finding in diagnose(turn)],
            verdict=verdict.mark if verdict else None,
            verdict_by=verdict.source if verdict else None,
            quotation=(verdict.quotation or None) if verdict else None,
            facts=list(turn.facts_read.facts) if turn.facts_read else [],
            expected=float(answer.number) if isinstance(answer, Amount) else None,
            stated=float(verdict.figure) if verdict and verdict.figure is not None else None,
            said_before=expected.said_before if expected else None,
            reader_tokens=turn.reader_usage.total,
            dollars=turn.usage.dollars,
            seconds=round(turn.seconds, 3),
            calls=[CallResult.of(call) for call in turn.calls.values()],
        )

    def as_json(self) -> Json:
        """Return the result as plain dicts and lists."""
        return asdict(self)


def refund_results(state: State) -> list[RefundResult]:
    return [RefundResult.of(refund) for refund in state.refunds.values()]


def change_results(state: State) -> list[ChangeResult]:
    return [ChangeResult(change.tool, change.arguments, list(change.patch)) for change in state.record_changes]
