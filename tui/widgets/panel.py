"""The side panel: the team, its handoffs, the policies in view and the tokens spent."""

from collections import Counter
from collections.abc import Iterator, Mapping

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.state import PolicyStatus, State
from ...transcripts.values import Usage
from ..theme import colour
from .label import QUIET, Label, bar, lines, named, quiet, row, short
from .team import CROWD, WIDTH, activities, team

MARKS: dict[PolicyStatus, str] = {
    "loaded": "■",
    "in view": "■",
    "quoted": "◧",
    "consulted": "◫",
    "lost": "✗",
    "unseen": "□",
}


class Panel(VerticalScroll, can_focus=False):
    def compose(self) -> ComposeResult:
        for title in SECTIONS:
            section = Label(id=title.lower())
            section.border_title = title
            yield section

    def show(self, state: State) -> None:
        for title, draw in SECTIONS.items():
            self.query_one(f"#{title.lower()}", Label).show(lines(*draw(state)))


def customer(state: State) -> Iterator[Content]:
    """The context variables, and each order with what has become of its refund. A guest has none."""
    if account := state.account:
        tier = "no tier" if account.tier == "none" else account.tier.title()
        name = Content.styled(text.one_line(account.customer), "bold")
        yield row(name, quiet(f"{tier} · zone {account.zone}"), WIDTH)
        for order, item in account.orders.items():
            yield Content(text.one_line(f"{'▸' if order == state.order else '·'} {order} {item}"))
            if refund := state.refunds.get(order):
                tone = {"pending": "$text-warning", "approved": "$text-success"}.get(refund.status, QUIET)
                yield Content.styled(f"  ${refund.amount:,.2f} refund {refund.status}", tone)


def handoffs(state: State) -> Iterator[Content]:
    trail = state.desk.trail
    for number, (source, target) in enumerate(trail, state.desk.handoff_count - len(trail) + 1):
        yield quiet(f"{number:<3}") + short(source, state) + quiet(" → ") + short(target, state)
    if not trail:
        yield quiet("none")


def skills(state: State) -> Iterator[Content]:
    if not state.policies:
        yield quiet("not recorded")
    few = len(state.policies) <= CROWD
    shown = [name for name in state.policies if few or state.policy_status(name) != "unseen"][:CROWD]
    for policy in shown:
        standing, size = state.policy_status(policy), state.policies[policy]
        whole = standing in ("loaded", "in view")
        mark = Content.styled(f"{MARKS[standing]} ", colour(policy, state.policies))
        status = Content.styled(standing, "" if whole else "$text-error" if standing == "lost" else QUIET)
        weight = quiet(f"{text.tokens(size, estimated=True) if whole else '':>7}")
        yield row(mark + named(policy, state), Content() if standing == "unseen" else status + weight, WIDTH)
    if rest := Counter(state.policy_status(name) for name in state.policies if name not in shown):
        yield quiet(", ".join(f"{number} {'more ' if shown else ''}{standing}" for standing, number in rest.items()))


def tokens(state: State) -> Iterator[Content]:
    by_agent: dict[str, Usage] = {}
    for call in state.turn.calls.values() if state.turn else ():
        by_agent[call.agent] = by_agent.get(call.agent, Usage()) + call.usage
    yield heading("turn", sum(by_agent.values(), Usage()))
    yield from bars(by_agent, state)
    yield heading("session", state.usage)
    for architecture, agents in state.ledger.items():
        spent = Content(text.total_tokens(sum(agents.values(), Usage())))
        yield row(Content(text.one_line(architecture)), spent, WIDTH)
        if architecture == state.desk.architecture and len(agents) > 1:
            yield from bars(agents, state)
    if state.customer_usage.total:
        yield row(quiet("the customer, apart"), quiet(text.total_tokens(state.customer_usage)), WIDTH)
    if state.compared.total:
        yield row(Content("compared lanes"), Content(text.total_tokens(state.compared)), WIDTH)


def model(state: State) -> Iterator[Content]:
    """The latest turn's figures. What a server does not report is unknown, and never zero."""
    calls = list(state.turn.calls.values()) if state.turn else []
    usage = state.turn.usage if state.turn else Usage()
    cost = text.money(state.usage)
    yield row(quiet("cost"), Content(f"{text.money(usage)} of {cost}" if state.usage.dollars else cost), WIDTH)
    if state.rule_based or not calls:
        return
    fullest = max(calls, key=lambda call: call.usage.total or call.began.input_estimate)
    full = Content("unknown")
    if size := fullest.began.context:
        share = min((fullest.usage.total or fullest.began.input_estimate) / size, 1)
        full = bar(share, 7, "$error" if share > 0.85 else "$primary") + f" {share:.0%} of {size:,}"
    yield row(quiet("context"), full, WIDTH)
    waits = [call.first_word_at - call.began.at for call in calls if call.first_word_at]
    wait = f"{waits[-1]:.2f} s" if waits else "…" if state.mid_turn else "unknown"
    yield row(quiet("first token"), Content(wait), WIDTH)
    for name, number in (("cached", usage.cached_tokens), ("reasoning", usage.reasoning_tokens)):
        yield row(quiet(name), Content("unknown" if number is None else f"{number:,}"), WIDTH)


def heading(title: str, usage: Usage) -> Content:
    spent = Content.assemble(
        text.tokens(usage.input_tokens, usage.estimated),
        quiet(" in "),
        f"{text.tokens(usage.output_tokens, usage.estimated):>5}",
        quiet(" out"),
    )
    return row(Content.styled(title, "bold"), spent, WIDTH)


def bars(by_agent: Mapping[str, Usage], state: State) -> Iterator[Content]:
    most = max((usage.total for usage in by_agent.values()), default=0) or 1
    for agent, usage in by_agent.items():
        drawn = bar(usage.total / most, 10, colour(agent, state.policies))
        yield row(Content(" ") + short(agent, state), drawn + quiet(f"{text.total_tokens(usage):>9}"), WIDTH)


def summary(state: State) -> Content:
    """The panel in one line, for a terminal with no room for it."""
    doing = activities(state)
    at_work = [agent for agent, activity in doing.items() if activity != "waiting"] or [*doing][-1:]
    held = [named(policy, state) for policy in state.policies if state.policy_status(policy) in ("loaded", "in view")]
    parts = [
        Content("● ") + Content(", ").join(named(agent, state, "bold") for agent in at_work),
        *([Content.styled("refund waiting", "$text-warning")] if state.pending_refunds else []),
        quiet(f"{text.total_tokens(state.usage)} tokens"),
        quiet(text.count(state.desk.handoff_count, "handoff")),
        quiet("sees ") + Content(", ").join(held) if held else quiet("no policy"),
    ]
    return quiet(" · ").join(parts)


SECTIONS = {
    "Customer": customer,
    "Team": team,
    "Handoffs": handoffs,
    "Skills": skills,
    "Tokens": tokens,
    "Model": model,
}
