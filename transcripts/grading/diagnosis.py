"""Say why a turn went wrong, in plain sentences tied to the calls that show it. No model is asked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from ..display.text import agent_name
from ..events import AnswerKnown
from ..state import unique
from ..turns import Call, TurnRecord
from .prose import answer_line
from .verdict import Verdict, format_figure, is_right, judge, stated_figure

Kind = Literal[
    "ping_pong", "cut_off", "missed_rule", "unseen_policy", "unsupported_figure", "lost_policy", "changed_figure",
    "miscalculated", "no_answer_line", "no_file",
]  # fmt: skip
NOUNS = {"shipping_fee": "fee", "delivery_days": "delivery time", "refund": "refund"}


@dataclass(frozen=True)
class Finding:
    """`calls` count from 1 within the turn."""

    kind: Kind
    text: str
    calls: tuple[int, ...]

    @property
    def where(self) -> str:
        return f"(call{'s' if self.calls[1:] else ''} {', '.join(map(str, self.calls))})" if self.calls else ""

    def __str__(self) -> str:
        return f"{self.text} {self.where}".strip()


def diagnose(turn: TurnRecord) -> list[Finding]:
    if not turn.ended:
        return []
    findings = [*ping_pong(turn), *cut_offs(turn), *in_the_file(turn)]
    verdict = judge(turn)
    if turn.expected and verdict and verdict.mark:
        findings += Examination(turn, turn.expected, verdict).findings()
    return findings


def finding(kind: Kind, text: str, turn: TurnRecord, calls: Iterable[Call]) -> Finding:
    numbers = {id: number for number, id in enumerate(turn.calls, 1)}
    return Finding(kind, text[0].upper() + text[1:], tuple(sorted({numbers[call.id] for call in calls})))


def ping_pong(turn: TurnRecord) -> Iterator[Finding]:
    if turn.problem and turn.problem.cause == "ping_pong":
        yield finding("ping_pong", turn.problem.text or "?", turn, (c for c in turn.calls.values() if c.tool_calls))


def cut_offs(turn: TurnRecord) -> Iterator[Finding]:
    notes = [call for call in turn.calls.values() if not call.began.facing and call.finish == "complete"]
    for call in turn.calls.values():
        if call.finish == "cut_off":
            text = f"{agent_name(call.agent)} was cut off after {call.usage.output_tokens:,} tokens"
            if (known := turn.expected) and call.began.facing:
                figures = unique(
                    format_figure(known, one) for note in notes if (one := stated_figure(turn, note.text)) is not None
                )
                text += f", while merging answers that disagreed: {' and '.join(figures)}" if figures[1:] else ""
            yield finding("cut_off", f"{text}.", turn, [call])


def in_the_file(turn: TurnRecord) -> Iterator[Finding]:
    """The coding task needs every policy."""
    if not turn.tested or turn.tested.passed == turn.tested.total:
        return
    calls = list(turn.calls.values())
    if not turn.tested.agent:
        yield finding("no_file", "No agent saved the file.", turn, calls[-1:])
    written = [call for call in calls if any(use.name == "write_file" for use in call.tool_calls)][-1:] or calls[-1:]
    for policy in turn.policies:
        holders = [call for call in calls if policy in call.began.policies]
        if not holders:
            yield finding("unseen_policy", f"No agent saw the {policy} policy, and the file needs it.", turn, calls)
        elif holders[-1].handoff and not holders[-1].handoff.returns and policy not in written[0].began.policies:
            text = f"The {policy} policy was lost at the handoff from {agent_name(holders[-1].agent)}."
            yield finding("lost_policy", text, turn, [holders[-1], *written])


@dataclass(frozen=True)
class Examination:
    """Who knew what, in a turn that has a verdict."""

    turn: TurnRecord
    known: AnswerKnown
    verdict: Verdict

    @property
    def calls(self) -> list[Call]:
        return list(self.turn.calls.values())

    @property
    def last(self) -> list[Call]:
        """The call that wrote the reply, if there is one. A check, or a forwarding, may have come after it."""
        return [call for call in self.calls if call.agent == self.turn.speaker and call.text][-1:] or self.calls[-1:]

    @property
    def needs(self) -> list[str]:
        """Those whose whereabouts were recorded: an imported conversation has none."""
        return [name for name in unique(id.split("/")[0] for id in self.known.passages) if name in self.turn.policies]

    def has(self, call: Call, policy: str) -> bool:
        needed = (id for id in self.known.passages if id.startswith(f"{policy}/"))
        return policy in call.began.policies or all(id in call.began.sections for id in needed)

    def findings(self) -> list[Finding]:
        if self.verdict.mark == "right":
            return list(self.unsupported(self.needs))
        if self.known.strict and self.turn.stop == "answered" and answer_line(self.turn.reply) is None:
            return [finding("no_answer_line", "The reply does not end in the line asked for.", self.turn, self.last)]
        if self.verdict.figure is None:
            return []  # The turn stopped short, perhaps on its way to the very policy that is missing.
        found = [*self.missed_rule(), *self.unsupported(self.needs[:1]), *self.out_of_view(), *self.changed()]
        return found or list(self.miscalculated())

    def never_seen(self, policy: str) -> bool:
        return policy not in self.turn.seen and not any(self.has(call, policy) for call in self.calls)

    def unsupported(self, policies: list[str]) -> Iterator[Finding]:
        if (unseen := list(filter(self.never_seen, policies))) and self.verdict.figure is not None:
            figure, speaker = format_figure(self.known, self.verdict.figure), agent_name(self.turn.speaker)
            text = f"{speaker} gave {figure} without the {' or '.join(unseen)} policy ever being in view."
            yield finding("unsupported_figure", text, self.turn, self.last)

    def missed_rule(self) -> Iterator[Finding]:
        figure = self.verdict.figure
        rules = [miss.without for miss in self.known.misses if miss.figure == figure]
        if rules and figure is not None:
            noun, missed = NOUNS.get(self.known.function, "figure"), ", or without ".join(rules)
            text = f"{format_figure(self.known, figure)} is the {noun} without {missed}."
            yield finding("missed_rule", text, self.turn, self.last)

    def out_of_view(self) -> Iterator[Finding]:
        for policy in self.needs:
            holders = [call for call in self.calls if self.has(call, policy)]
            faced = policy in self.turn.faced or any(policy in c.began.policies for c in holders if c.began.facing)
            if self.calls and faced and not self.has(self.last[0], policy):
                yield self.lost(policy, holders[-1] if holders else None)
            elif not holders and not (policy == self.needs[0] and self.never_seen(policy)):  # That one is said above.
                when = "" if self.never_seen(policy) else " in this turn"
                nobody = "You did not open" if self.turn.speaker == "you" else "No agent saw"
                text = f"{nobody} the {policy} policy{when}, and the answer needs it."
                yield finding("unseen_policy", text, self.turn, self.calls)

    def lost(self, policy: str, holder: Call | None) -> Finding:
        where = "an earlier handoff"
        if holder and holder.handoff:
            where = f"the handoff from {agent_name(holder.agent)} to {agent_name(holder.handoff.to)}"
        text = f"The {policy} policy was lost at {where}, so {agent_name(self.turn.speaker)} answered without it."
        return finding("lost_policy", text, self.turn, [*([holder] if holder else []), *self.last])

    def changed(self) -> Iterator[Finding]:
        for call in (call for call in self.calls if call.agent != self.turn.speaker):
            figure = stated_figure(self.turn, call.text)
            if figure is not None and is_right(self.known, figure) and self.verdict.figure is not None:
                text = (
                    f"{agent_name(call.agent)} had the right figure, {format_figure(self.known, figure)}, and "
                    f"{agent_name(self.turn.speaker)} changed it to {format_figure(self.known, self.verdict.figure)}."
                )
                yield finding("changed_figure", text, self.turn, [call, *self.last])

    def miscalculated(self) -> Iterator[Finding]:
        if self.needs:
            text = "Every policy needed was read, and no one missing rule explains the figure: the working went astray."
            yield finding("miscalculated", text, self.turn, self.last)
