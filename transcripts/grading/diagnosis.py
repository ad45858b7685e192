"""Explain why a turn went wrong, in sentences that point to the calls that show it. No model is used."""

from collections.abc import Iterable, Iterator
from typing import Literal

from ...frozen import Frozen
from ..display.steps import quoted_queries
from ..display.text import agent_name
from ..events import AnswerKnown, FormFilled
from ..searches import searches_in
from ..state import unique
from ..turns import Call, TurnRecord
from .answer_line import has_answer_line
from .answers.protocol import Answer
from .answers.words import FreeText
from .forms import describe_misreading
from .known import needed_policies, right_answer, with_unit
from .passages import affirms
from .prose import in_digits, last_line
from .verdict import Verdict, judge, plain_commitment

FindingKind = Literal[
    "ping_pong", "cut_off", "missed_rule", "unseen_policy", "unsupported_figure", "lost_policy", "changed_figure",
    "miscalculated", "no_answer_line", "no_file", "not_retrieved", "partly_retrieved", "misread_form",
]  # fmt: skip
FIGURE_NOUNS = {"shipping_fee": "fee", "delivery_days": "delivery time", "refund": "refund"}


class Finding(Frozen):
    """One thing that went wrong in a turn. `calls` are the calls that show it, numbered from 1 within the turn."""

    kind: FindingKind
    text: str
    calls: tuple[int, ...]

    @property
    def where(self) -> str:
        """The calls as text, such as "(calls 1, 2)", or "" if there are none."""
        if not self.calls:
            return ""
        noun = "call" if len(self.calls) == 1 else "calls"
        return f"({noun} {', '.join(map(str, self.calls))})"

    def __str__(self) -> str:
        return f"{self.text} {self.where}".strip()


def diagnose(turn: TurnRecord) -> list[Finding]:
    """Return all that went wrong in a turn, or nothing if it has not ended."""
    if not turn.ended:
        return []
    findings = [*find_handoff_loop(turn), *find_cut_offs(turn), *find_coding_failures(turn)]
    verdict = judge(turn)
    if turn.expected and verdict and verdict.mark:
        findings += AnswerDiagnosis(turn, turn.expected, verdict).findings()
    return [*findings, *find_missing_answer_line(turn)]


def make_finding(kind: FindingKind, text: str, turn: TurnRecord, calls: Iterable[Call]) -> Finding:
    """Return a finding with its text capitalised, and its calls numbered within the turn."""
    number_by_id = {call_id: number for number, call_id in enumerate(turn.calls, 1)}
    numbers = sorted({number_by_id[call.id] for call in calls})
    return Finding(kind, text[0].upper() + text[1:], tuple(numbers))


def find_missing_answer_line(turn: TurnRecord) -> Iterator[Finding]:
    """Report a reply that lacks the answer line that it was asked for. That does not make it wrong."""
    if turn.expected and turn.expected.strict and turn.stop == "answered" and not has_answer_line(turn.reply):
        text = "The reply does not have the answer line that was asked for."
        yield make_finding("no_answer_line", text, turn, [turn.reply_call] if turn.reply_call else [])


def find_handoff_loop(turn: TurnRecord) -> Iterator[Finding]:
    """Report a turn that was stopped because its agents kept handing off to each other."""
    if turn.problem and turn.problem.cause == "ping_pong":
        calls = [call for call in turn.calls.values() if call.tool_calls]
        yield make_finding("ping_pong", turn.problem.text or "?", turn, calls)


def find_cut_offs(turn: TurnRecord) -> Iterator[Finding]:
    """Report each call that reached its limit on output tokens."""
    for call in turn.calls.values():
        if call.finish != "cut_off":
            continue
        text = f"{agent_name(call.agent)} was cut off"
        if not call.usage.unreported:
            text += f" after {call.usage.output_tokens:,} tokens"
        if turn.expected and call.began.facing:
            figures = figures_in_notes(turn, turn.expected)
            if len(figures) > 1:
                text += f", while merging answers that disagreed: {' and '.join(figures)}"
        yield make_finding("cut_off", f"{text}.", turn, [call])


def figures_in_notes(turn: TurnRecord, expected: AnswerKnown) -> tuple[str, ...]:
    """Return the different answers that agents gave to each other during a turn, formatted."""
    notes = [call.text for call in turn.calls.values() if not call.began.facing and call.finish == "complete"]
    answers = [answer_in(note, turn, expected) for note in notes]
    return unique(str(answer) for answer in answers if answer)


def answer_in(note: str, turn: TurnRecord, expected: AnswerKnown) -> Answer | None:
    """Return the answer that one agent gave to another, if its wording leaves no doubt."""
    commitment = plain_commitment(note, turn.question, right_answer(expected))
    return commitment.answer if commitment else None


def find_coding_failures(turn: TurnRecord) -> Iterator[Finding]:
    """Report why the file from the coding task failed its tests. That task needs every policy."""
    if not turn.tested or turn.tested.passed == turn.tested.total or turn.is_bot:
        return
    calls = list(turn.calls.values())
    if not turn.tested.agent:
        yield make_finding("no_file", "No agent saved the file.", turn, calls[-1:])
    writing_calls = [call for call in calls if writes_file(call)]
    for policy in turn.policies:
        calls_with_policy = [call for call in calls if policy in call.began.policies]
        if not calls_with_policy:
            text = f"No agent saw the {policy} policy, and the file needs it."
            yield make_finding("unseen_policy", text, turn, calls)
            continue
        last_with_policy = calls_with_policy[-1]
        writer = writing_calls[-1] if writing_calls else calls[-1]
        handoff = last_with_policy.handoff
        if handoff and not handoff.returns and policy not in writer.began.policies:
            text = f"The {policy} policy was lost at the handoff from {agent_name(last_with_policy.agent)}."
            yield make_finding("lost_policy", text, turn, [last_with_policy, writer])


def writes_file(call: Call) -> bool:
    return any(tool_call.name == "write_file" for tool_call in call.tool_calls)


class AnswerDiagnosis(Frozen):
    """Explains a turn that was graded right or wrong, from which policies and figures each of its calls had."""

    turn: TurnRecord
    expected: AnswerKnown
    verdict: Verdict

    @property
    def calls(self) -> list[Call]:
        return list(self.turn.calls.values())

    @property
    def speaker(self) -> str:
        """The display name of the agent that the reply is from."""
        return agent_name(self.turn.speaker)

    @property
    def reply_calls(self) -> list[Call]:
        """The call that wrote the reply, as a list that is empty if the turn made no call.

        It need not be the last call: another agent may have checked or forwarded the reply afterwards.
        """
        speaker_calls = [call for call in self.calls if call.agent == self.turn.speaker and call.text]
        return speaker_calls[-1:] if speaker_calls else self.calls[-1:]

    @property
    def needed_policies(self) -> list[str]:
        """The policies that the answer needs, among those that the turn tracked.

        An imported turn tracked none, and what a bot reads cannot be seen.
        """
        if self.turn.is_bot:
            return []
        return list(needed_policies(self.turn))

    def had_policy(self, call: Call, policy: str) -> bool:
        """Return whether a call had the whole policy, or quotations of all the sections that the answer needs.

        A user's question names only the policy, so any quotation of it may be the one.
        """
        if policy in call.began.policies:
            return True
        needed_sections = self.needed_sections(policy)
        if not needed_sections:
            return any(section.startswith(f"{policy}/") for section in call.began.sections)
        return all(section in call.began.sections for section in needed_sections)

    def needed_sections(self, policy: str) -> list[str]:
        """Return the ids of a policy's sections that the answer needs, or none if they are not known."""
        return [id for id in self.expected.passages if id.startswith(f"{policy}/") and id != f"{policy}/"]

    def never_seen(self, policy: str) -> bool:
        """Return whether no call has had the policy, in this turn or an earlier one since the last switch."""
        return policy not in self.turn.seen and not any(self.had_policy(call, policy) for call in self.calls)

    def findings(self) -> list[Finding]:
        """Return the reasons for a wrong answer, or the reason to distrust a right one."""
        figure = self.verdict.stated if self.verdict.figure is not None else None
        if self.verdict.mark == "right":
            return [] if figure is None else list(self.find_unsupported_figure(figure, self.needed_policies))
        if self.turn.stop != "answered":
            return []  # It may have been on its way to the very policy that is missing.
        if self.turn.form:
            return [self.form_finding(self.turn.form)]
        unretrieved = list(self.find_unretrieved())
        if unretrieved:
            return [*(self.find_missed_rule(figure) if figure else ()), *unretrieved]
        if figure is None:
            return list(self.find_missing_policies(reported=[]))
        findings = [
            *self.find_missed_rule(figure),
            *self.find_unsupported_figure(figure, self.needed_policies[:1]),
            *self.find_missing_policies(reported=self.needed_policies[:1]),
            *self.find_changed_figure(figure),
        ]
        if not findings and self.needed_policies:
            text = "Every policy needed was read, and no one missing rule explains the figure: the working went astray."
            return [self.about_reply("miscalculated", text)]
        return findings

    def form_finding(self, form: FormFilled) -> Finding:
        """Blame the reply if the store's calculator ended on the right answer, and otherwise its form."""
        result = self.turn.code_steps[-1].detail if self.turn.code_steps else ""
        if self.states_answer(last_line(result)):
            text = f"The calculator had the right figure, {right_answer(self.expected)}, and {self.speaker} changed it."
            return self.about_reply("changed_figure", text)
        form_calls = [call for call in self.calls if call.form]
        return make_finding("misread_form", describe_misreading(form, self.expected), self.turn, form_calls)

    def about_reply(self, kind: FindingKind, text: str, *other_calls: Call) -> Finding:
        """Return a finding that points at the call that wrote the reply, and at any other calls given."""
        return make_finding(kind, text, self.turn, [*other_calls, *self.reply_calls])

    def find_unsupported_figure(self, figure: Answer, policies: list[str]) -> Iterator[Finding]:
        """Report a figure that was given although no agent ever saw some of `policies`."""
        unseen = " or ".join(policy for policy in policies if self.never_seen(policy))
        if unseen:
            text = f"{self.speaker} gave {figure} without the {unseen} policy ever being in view."
            yield self.about_reply("unsupported_figure", text)

    def find_unretrieved(self) -> Iterator[Finding]:
        """Report each needed passage that the turn's searches did not return, with their queries."""
        searches = searches_in(self.turn)
        if not searches:
            return
        last_call = self.calls[-1]
        queries = f"{self.speaker} searched for {quoted_queries(searches)}"
        calls = [search.call for search in searches]
        for policy in self.needed_policies:
            name = f"the {policy} policy"
            missing = [
                id.partition("/")[2] for id in self.needed_sections(policy) if id not in last_call.began.sections
            ]
            if not self.had_policy(last_call, policy):
                passages = " and ".join(f"“{heading}”" for heading in missing)
                needed = f"{passages} from {name}" if missing else name
                text = f"The answer needs {needed}, which no search retrieved: {queries}."
                yield make_finding("not_retrieved", text, self.turn, calls)
            elif not self.needed_sections(policy) and policy not in last_call.began.policies:
                excerpts = [excerpt for search in searches for excerpt in search.excerpts if excerpt.policy == policy]
                if excerpts and not any(self.states_answer(excerpt.text) for excerpt in excerpts):
                    headings = ", ".join(unique(f"“{excerpt.heading}”" for excerpt in excerpts))
                    text = f"What was retrieved of {name} ({headings}) does not state the answer: {queries}."
                    yield make_finding("partly_retrieved", text, self.turn, calls)

    def states_answer(self, passage: str) -> bool:
        """Return whether the right answer is written anywhere in a passage."""
        answer = right_answer(self.expected)
        if isinstance(answer, FreeText):
            return any(affirms(line, answer) for line in passage.splitlines())
        return any(answer.matches(found.value) for found in answer.find_in(in_digits(passage)))

    def find_missed_rule(self, figure: Answer) -> Iterator[Finding]:
        """Report a figure that is what the calculator gives when a rule is left out."""
        rules = [miss.without for miss in self.expected.misses if with_unit(miss.figure, self.expected) == figure]
        if rules:
            noun = FIGURE_NOUNS.get(self.expected.function, "figure")
            text = f"{figure} is the {noun} without {', or without '.join(rules)}."
            yield self.about_reply("missed_rule", text)

    def find_missing_policies(self, reported: list[str]) -> Iterator[Finding]:
        """Report each needed policy that was lost at a handoff, or that no call of this turn had.

        `find_unsupported_figure` has already covered the policies in `reported`, if they were never seen.
        """
        for policy in self.needed_policies:
            calls_with_policy = [call for call in self.calls if self.had_policy(call, policy)]
            already_reported = policy in reported and self.never_seen(policy)
            if self.was_lost(policy):
                last_call = calls_with_policy[-1] if calls_with_policy else None
                yield self.lost_policy_finding(policy, last_call)
            elif not calls_with_policy and not already_reported:
                yield self.unseen_policy_finding(policy)

    def was_lost(self, policy: str) -> bool:
        """Return whether a customer-facing call once had the policy, but the call that wrote the reply did not."""
        if not self.calls or self.had_policy(self.reply_calls[0], policy):
            return False
        if policy in self.turn.faced:
            return True
        return any(call.began.facing and policy in call.began.policies for call in self.calls)

    def lost_policy_finding(self, policy: str, last_call: Call | None) -> Finding:
        """Describe a lost policy. `last_call` is the last call of this turn that had it, if any did."""
        where = "an earlier handoff"
        if last_call and last_call.handoff:
            where = f"the handoff from {agent_name(last_call.agent)} to {agent_name(last_call.handoff.to)}"
        text = f"The {policy} policy was lost at {where}, so {self.speaker} answered without it."
        other_calls = [last_call] if last_call else []
        return self.about_reply("lost_policy", text, *other_calls)

    def unseen_policy_finding(self, policy: str) -> Finding:
        subject = "You did not open" if self.turn.speaker == "you" else "No agent saw"
        when = "" if self.never_seen(policy) else " in this turn"
        text = f"{subject} the {policy} policy{when}, and the answer needs it."
        return make_finding("unseen_policy", text, self.turn, self.calls)

    def find_changed_figure(self, wrong_figure: Answer) -> Iterator[Finding]:
        """Report each call in which another agent had the right figure, before the reply gave a wrong one."""
        for call in self.calls:
            if call.agent == self.turn.speaker:
                continue
            answer = right_answer(self.expected)
            figure = answer_in(call.text, self.turn, self.expected)
            if figure and answer.matches(figure):
                text = (
                    f"{agent_name(call.agent)} had the right figure, {answer}, and {self.speaker} changed it to "
                    f"{wrong_figure}."
                )
                yield self.about_reply("changed_figure", text, call)
