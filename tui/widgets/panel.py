"""The side panel, and the one-line summary that stands in for it in a narrow terminal.

Each section of the panel is a function that takes the session's state and yields lines. To add a section, write such a
function and give it a row in `SECTIONS`. The panel adds the border and the title, in the chat and in replays.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.display.origin import format_reward
from ...transcripts.searches import searches_in
from ...transcripts.state import PolicyStatus, State, unique
from ...transcripts.turns import Call
from ...transcripts.values import Usage
from ..theme import agent_colour
from .keys import border_hints
from .label import QUIET, bar, coloured_name, lines, quiet, row, short_name
from .links import LinkLabel, command_link
from .records import account_line, approvals, changed_records
from .team import MAX_LISTED, PANEL_WIDTH, activities, team, team_took_latest_turn

# `State.policy_status` explains each status.
POLICY_MARKS: dict[PolicyStatus, str] = {
    "loaded": "■",
    "in view": "■",
    "quoted": "◧",
    "consulted": "◫",
    "lost": "✗",
    "unseen": "□",
}
WHOLLY_IN_CONTEXT = ("loaded", "in view")
POLICY_STATUS_STYLES = {"loaded": "", "in view": "", "lost": "$text-error"}
REFUND_STYLES = {"pending": "$text-warning", "approved": "$text-success"}
MAX_SEARCHES = 3
MAX_USAGE_BARS = 16
NEARLY_FULL = 0.85  # The share of the context window above which its bar turns red.


def imported(state: State) -> Iterator[Content]:
    """Yield the format that the conversation was imported from, with the task and the reward that its log gave."""
    if not state.source:
        return
    reward = None if state.reward is None else format_reward(state.reward)
    for name, value in (("source", state.source), ("task", state.task), ("logged reward", reward)):
        if value is not None:
            shown = Content(text.one_line(value)).truncate(PANEL_WIDTH - len(name) - 1, ellipsis=True)
            yield row(quiet(name), shown, PANEL_WIDTH)


def customer(state: State) -> Iterator[Content]:
    """Yield the customer's account, and each order with its changes and its refund. A guest has no account."""
    account = state.account
    if not account:
        return
    yield account_line(account)
    for order, item in account.orders.items():
        pointer = "▸" if order == state.order else "·"
        yield Content(text.one_line(f"{pointer} {order} {item}"))
        for change in state.record_changes:
            if change.order == order:
                yield Content.styled(f"  ✓ {text.agent_name(change.tool)}", "$text-success")
        refund = state.refunds.get(order)
        if refund:
            style = REFUND_STYLES.get(refund.status, QUIET)
            yield Content.styled(f"  ${refund.amount:,.2f} refund {refund.status}", style)


def handoffs(state: State) -> Iterator[Content]:
    """Yield the most recent handoffs, numbered from the last switch of architecture."""
    recent = state.desk.trail
    first_number = state.desk.handoff_count - len(recent) + 1
    for number, (source, target) in enumerate(recent, first_number):
        yield quiet(f"{number:<3}") + short_name(source, state) + quiet(" → ") + short_name(target, state)
    if not recent:
        yield quiet("none")


def retrieved(state: State) -> Iterator[Content]:
    """Yield the latest turn's last few searches, each with the passages that it returned under their documents."""
    searches = searches_in(state.latest) if team_took_latest_turn(state) else []
    if len(searches) > MAX_SEARCHES:
        yield quiet(f"{len(searches) - MAX_SEARCHES} more before these")
    for search in searches[-MAX_SEARCHES:]:
        yield Content.styled(f"“{text.one_line(search.query)}”", "italic")
        headings: dict[tuple[str, str], list[str]] = {}
        for excerpt in search.excerpts:
            headings.setdefault((excerpt.policy, excerpt.document), []).append(excerpt.heading)
        for (policy, document), listed in headings.items():
            title = Content.styled(text.agent_name(document), agent_colour(policy, state.policies))
            yield Content(" ") + command_link(title, "skill", policy)
            yield from (quiet(f"  · {text.one_line(heading)}") for heading in listed)
        if not search.excerpts:
            yield quiet(" nothing found")


def skills(state: State) -> Iterator[Content]:
    """Yield each policy and how much of it the agents have seen. If there are many, list only some of those seen."""
    if state.is_bot:
        yield quiet("a bot's are unknown")
        return
    if len(state.policies) <= MAX_LISTED:
        yield from (policy_row(policy, state) for policy in state.policies)
        return
    desk = state.desk
    known = unique(policies_in_context(state), desk.quoted, desk.faced, desk.seen)
    seen = [policy for policy in known if policy in state.policies]
    yield from (policy_row(policy, state) for policy in seen[:MAX_LISTED])
    counts = {"seen": len(seen[MAX_LISTED:]), "unseen": len(state.policies) - len(seen)}
    more = "more " if seen else ""
    yield quiet(", ".join(f"{count:,} {more}{status}" for status, count in counts.items() if count))


def tokens(state: State) -> Iterator[Content]:
    """Yield the latest turn's tokens by agent, and the session's by architecture."""
    by_agent: dict[str, Usage] = {}
    for call in latest_calls(state):
        by_agent[call.agent] = by_agent[call.agent] + call.usage if call.agent in by_agent else call.usage
    yield usage_heading("turn", Usage.sum(by_agent.values()))
    yield from usage_bars(by_agent, state)

    yield usage_heading("session", state.usage)
    for architecture, agents in state.ledger.items():
        total = text.total_tokens(Usage.sum(agents.values()))
        yield row(Content(text.one_line(architecture)), Content(total), PANEL_WIDTH)
        if architecture == state.desk.architecture and len(agents) > 1:
            yield from usage_bars(agents, state)
    if state.customer_usage.total:
        yield row(quiet("customer (not in total)"), quiet(text.total_tokens(state.customer_usage)), PANEL_WIDTH)
    if state.reader_usage.total:
        yield row(quiet("reader (not in total)"), quiet(text.total_tokens(state.reader_usage)), PANEL_WIDTH)
    if state.has_comparison:
        yield row(Content("compared lanes"), Content(text.total_tokens(state.compared)), PANEL_WIDTH)


def model(state: State) -> Iterator[Content]:
    """Yield the latest turn's cost and the model's statistics. A value that the server omits is shown as unknown."""
    turn_usage = state.turn.usage if state.turn else Usage()
    session_cost = text.money(state.usage)
    cost = f"{text.money(turn_usage)} of {session_cost}" if state.usage.dollars else session_cost
    yield row(quiet("cost"), Content(cost), PANEL_WIDTH)
    calls = latest_calls(state)
    if state.rule_based or not calls:
        return
    yield row(quiet("context"), context_meter(calls), PANEL_WIDTH)
    yield row(quiet("first token"), Content(time_to_first_token(state)), PANEL_WIDTH)
    for name, count in (("cached", turn_usage.cached_tokens), ("reasoning", turn_usage.reasoning_tokens)):
        yield row(quiet(name), Content("unknown" if count is None else f"{count:,}"), PANEL_WIDTH)


# The panel's sections from top to bottom, by title. A section that yields no lines is hidden.
SECTIONS: dict[str, Callable[[State], Iterable[Content]]] = {
    "Imported": imported,
    "Customer": customer,
    "Approvals": approvals,
    "Records": changed_records,
    "Team": team,
    "Handoffs": handoffs,
    "Retrieved": retrieved,
    "Skills": skills,
    "Tokens": tokens,
    "Model": model,
}
# The commands that do by keyboard what a click in a section does, for the hint on its border.
SECTION_COMMANDS = {"Records": "/records", "Team": "/prompt", "Skills": "/skill"}


class Panel(VerticalScroll, can_focus=False):
    """A titled box for each of `SECTIONS`. A box's id in the stylesheet is its title in lower case, with hyphens."""

    def __init__(self) -> None:
        super().__init__()
        self.boxes = {title: LinkLabel(id=title.lower().replace(" ", "-")) for title in SECTIONS}

    def compose(self) -> ComposeResult:
        for title, box in self.boxes.items():
            box.border_title = title
            if title in SECTION_COMMANDS:
                box.border_subtitle = border_hints(SECTION_COMMANDS[title])
            yield box

    def show(self, state: State) -> None:
        for title, section in SECTIONS.items():
            self.boxes[title].show(lines(*section(state)))


def summary(state: State) -> Content:
    """Return the panel's main facts in one line, for a terminal that has no room for the panel."""
    activity_by_agent = activities(state)
    busy_agents = [agent for agent, activity in activity_by_agent.items() if activity != "waiting"]
    if not busy_agents:
        busy_agents = list(activity_by_agent)[-1:]  # The last is running a tool, and the others wait for it.
    agents = (command_link(coloured_name(agent, state, "bold"), "prompt", agent) for agent in busy_agents)
    parts = [Content("● ") + Content(", ").join(agents)]
    if state.source:
        parts.append(Content(text.one_line(state.source)))
    if state.reward is not None:
        parts.append(Content(f"logged reward {format_reward(state.reward)}"))
    if state.pending_refunds:
        parts.append(Content.styled("refund waiting", "$text-warning"))
    if state.pending_approvals:
        parts.append(Content.styled(f"{text.count(len(state.pending_approvals), 'call')} waiting", "$text-warning"))
    if state.record_changes:
        parts.append(command_link(Content(text.count(len(state.record_changes), "change")), "records"))
    parts.append(quiet(f"{text.total_tokens(state.usage)} tokens"))
    parts.append(quiet(text.count(state.desk.handoff_count, "handoff")))
    in_context = policies_in_context(state)
    retrieved_from = state.desk.quoted if state.turn and searches_in(state.turn) else ()
    if len(in_context) > MAX_LISTED:
        parts.append(quiet(f"sees {len(in_context):,} policies"))
    elif in_context or retrieved_from:
        policies = unique(in_context, retrieved_from)[:MAX_LISTED]
        verb = "sees parts of " if retrieved_from else "sees "
        parts.append(quiet(verb) + Content(", ").join(skill_link(policy, state) for policy in policies))
    elif state.policies and not state.is_bot:
        parts.append(quiet("no policy"))
    return quiet(" · ").join(parts)


def policies_in_context(state: State) -> list[str]:
    """Return the policies that are loaded or in view, in the store's order."""
    whole = {*state.desk.skills, *state.desk.in_view}.union(*(call.began.policies for call in state.running))
    return [policy for policy in state.policies if policy in whole]


def latest_calls(state: State) -> list[Call]:
    """Return the model calls of the latest turn, if there is one."""
    return list(state.turn.calls.values()) if state.turn else []


def skill_link(policy: str, state: State) -> Content:
    """Return a policy's coloured name, which opens its text when it is clicked."""
    return command_link(coloured_name(policy, state), "skill", policy)


def policy_row(policy: str, state: State) -> Content:
    """Return a policy's name and status, with its size in tokens if all of it is in the context."""
    status = state.policy_status(policy)
    colour = agent_colour(policy, state.policies)  # A policy has the same colour as its specialist.
    name = Content.styled(f"{POLICY_MARKS[status]} ", colour) + skill_link(policy, state)
    if status == "unseen":
        return row(name, Content(), PANEL_WIDTH)
    size = text.tokens(state.policies[policy], estimated=True) if status in WHOLLY_IN_CONTEXT else ""
    details = Content.styled(status, POLICY_STATUS_STYLES.get(status, QUIET)) + quiet(f"{size:>7}")
    return row(name, details, PANEL_WIDTH)


def usage_heading(title: str, usage: Usage) -> Content:
    """Return a bold title with the input and output tokens beside it."""
    if usage.unreported:
        return row(Content.styled(title, "bold"), Content("unknown"), PANEL_WIDTH)
    counts = Content.assemble(
        text.tokens(usage.input_tokens, usage.estimated),
        quiet(" in "),
        f"{text.tokens(usage.output_tokens, usage.estimated):>5}",
        quiet(" out"),
    )
    return row(Content.styled(title, "bold"), counts, PANEL_WIDTH)


def usage_bars(by_agent: Mapping[str, Usage], state: State) -> Iterator[Content]:
    """Yield a bar for each agent's tokens, scaled to the agent that used most. Of many, only the top few get one."""
    ranked = sorted(by_agent, key=lambda agent: by_agent[agent].total, reverse=True)
    unlisted = {agent: by_agent[agent] for agent in ranked[MAX_USAGE_BARS:]}
    most_tokens = max((usage.total for usage in by_agent.values()), default=0) or 1
    for agent, usage in by_agent.items():
        if agent in unlisted:
            continue
        name = Content(" ") + short_name(agent, state)
        agent_bar = bar(usage.total / most_tokens, 10, agent_colour(agent, state.policies))
        yield row(name, agent_bar + quiet(f"{text.total_tokens(usage):>9}"), PANEL_WIDTH)
    if unlisted:
        total = text.total_tokens(Usage.sum(unlisted.values()))
        yield row(quiet(f" {len(unlisted):,} more"), quiet(total), PANEL_WIDTH)


def context_meter(calls: list[Call]) -> Content:
    """Return how much of the context window the largest of the calls filled."""

    def tokens_used(call: Call) -> int:
        return call.usage.total or call.began.input_estimate

    largest = max(calls, key=tokens_used)
    window = largest.began.context
    if not window:
        return Content("unknown")
    share = min(tokens_used(largest) / window, 1)
    style = "$error" if share > NEARLY_FULL else "$primary"
    return bar(share, 7, style) + f" {share:.0%} of {window:,}"


def time_to_first_token(state: State) -> str:
    """Return the wait for the first token, in the latest call that has had one."""
    waits = [call.first_token_at - call.began.at for call in latest_calls(state) if call.first_token_at]
    if waits:
        return f"{waits[-1]:.2f} s"
    return "…" if state.mid_turn else "unknown"
