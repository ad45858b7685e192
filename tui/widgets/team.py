"""Draw a team in its own shape, from what the session recorded of it."""

from collections.abc import Callable, Iterator, Sequence

from textual.content import Content

from ...transcripts.display import text
from ...transcripts.state import State
from ...transcripts.turns import Call
from ...transcripts.values import Shape, TeamMember
from ..theme import colour
from .label import QUIET, quiet, row, short

WIDTH = 32
CROWD = 8  # A store with more teams than this shows only those that take part.


def team(state: State) -> Iterator[Content]:
    return SHAPES[state.desk.shape](state)


def tree(state: State, lead: str | None = None, indent: str = "") -> Iterator[Content]:
    everyone = [seat for seat in state.desk.team if seat.lead == lead]
    seats = taking_part(everyone, state)
    for seat in seats:
        branch, below = ("", "") if lead is None else ("╰─", "  ") if seat is seats[-1] else ("├─", "│ ")
        yield line(indent + branch, seat, state)
        yield from tree(state, seat.name, indent + below)
    yield from rest(everyone, seats, indent)


def peers(state: State) -> Iterator[Content]:
    """Nobody is above anybody, and the context variables belong to all."""
    seats = taking_part(state.desk.team, state)
    for seat in seats:
        yield line("╭─" if seat is seats[0] else "╰─" if seat is seats[-1] else "├─", seat, state)
    yield from rest(state.desk.team, seats)
    for name, value in state.variables.items():
        yield quiet(f"{name:<8} = ") + (Content(text.one_line(value)) if value else quiet("not set"))


def tasks(state: State) -> Iterator[Content]:
    yield from (line("", seat, state) for seat in state.desk.team if not seat.task)
    everyone = [seat for seat in state.desk.team if seat.task]
    seats = taking_part(everyone, state)
    for seat in seats:
        yield task("  " if seat.lead else "", seat, state)
    yield from rest(everyone, seats)


def flow(state: State) -> Iterator[Content]:
    """The edge on the left runs from the check back to the step after the first."""
    first, *others = seats = taking_part(state.desk.team, state)
    yield task("  ", first, state)
    for seat in others:
        yield task("╰─" if seat is others[-1] else "╭▸" if seat is others[0] else "│ ", seat, state)
    yield from rest(state.desk.team, seats)
    retries = sum(call.sent_back is not None for call in calls(state))
    yield quiet(f"  ↺ retry {retries}" if retries else "  ↺ retries if the check fails")


def table(state: State) -> Iterator[Content]:
    chair, *everyone = state.desk.team
    seats, half = taking_part(everyone, state), (WIDTH - 4) // 2
    yield line("", chair, state)
    yield quiet(f"╭{'─' * (WIDTH - 2)}╮")
    for place in range(0, len(seats), 2):
        names = (sitter(seat, state) for seat in seats[place : place + 2])
        pair = Content().join(name.truncate(half, ellipsis=True, pad=True) for name in names)
        yield quiet("│ ") + pair.truncate(WIDTH - 4, pad=True) + quiet(" │")
    rounds = [text.one_line(call.began.task) for call in calls(state) if call.began.task]
    yield quiet(f"╰{f' {rounds[-1][:24]} ' if rounds else '':─^{WIDTH - 2}}╯")
    yield from rest(everyone, seats)


def line(branch: str, seat: TeamMember, state: State) -> Content:
    activity = "no model" if seat.coded else activities(state).get(seat.name, "")
    return row(quiet(branch) + sitter(seat, state), Content.styled(activity, "" if lit(seat, state) else QUIET), WIDTH)


def sitter(seat: TeamMember, state: State) -> Content:
    mark, weight = ("●", "bold") if lit(seat, state) else ("◇" if seat.coded else "○", "")
    return Content.styled(f"{mark} ", colour(seat.name, state.policies)) + short(seat.name, state, weight)


def task(branch: str, seat: TeamMember, state: State) -> Content:
    """A task is ticked once the turn has moved on from it. A manager may have given it to someone else."""
    turn, own = state.turn, [call for call in calls(state) if seat.task and call.began.task == seat.task]
    begun = bool(
        own or (turn and turn.era == state.desk.era and any(act.agent == seat.name for act in turn.code_steps))
    )
    current = bool(own) and own[-1] is calls(state)[-1] and state.latest.stop != "answered"
    mark = ("●" if state.mid_turn else "✗") if current else "✓" if begun else "◇" if seat.coded else "○"
    workers = [call.agent for call in own if call.agent not in (seat.name, seat.lead)]
    sent_back = sum(call.sent_back is not None for call in own)
    remarks = ["no model"] * seat.coded + [text.agent_name(name) for name in workers[-1:]]
    remarks += [f"↺{sent_back}"] if sent_back else []
    style = f"{colour(seat.name, state.policies)} {'bold' if current else ''}"
    name = Content.styled(f"{mark} {text.agent_name(seat.task or seat.name)}", style)
    return row(quiet(branch) + name, quiet(" ".join(remarks)), WIDTH)


def calls(state: State) -> list[Call]:
    """Those of the latest turn, unless another team made them."""
    return [*state.turn.calls.values()] if state.turn and state.turn.era == state.desk.era else []


def activities(state: State) -> dict[str, str]:
    """What each agent that is doing something is doing."""
    if not (state.turn and state.mid_turn):
        return {state.desk.active_agent: "active"}
    lent = (call for call in calls(state) if call.handoff and call.handoff.returns and not call.handback)
    waiting = {call.agent: "waiting" for call in (*lent, *(call for call in calls(state) if call.unanswered))}
    working = {
        call.agent: "answering" if call.text and call is state.latest.reply_call else "working"
        for call in state.running
    }
    return waiting | working or {state.desk.active_agent: "active"}


def lit(seat: TeamMember, state: State) -> bool:
    return not seat.coded and activities(state).get(seat.name, "waiting") != "waiting"


def taking_part(seats: Sequence[TeamMember], state: State) -> Sequence[TeamMember]:
    """In a crowd, the specialists who have spoken most lately."""
    if len(seats) <= CROWD:
        return seats
    lately = {state.desk.active_agent, *[*dict.fromkeys(call.agent for call in reversed(calls(state)))][: CROWD - 2]}
    return [seat for seat in seats if seat.name in lately or not seat.policies]


def rest(everyone: Sequence[TeamMember], shown: Sequence[TeamMember], indent: str = "") -> Iterator[Content]:
    if len(shown) < len(everyone):
        yield quiet(f"{indent}  {len(everyone) - len(shown)} more")


SHAPES: dict[Shape, Callable[[State], Iterator[Content]]] = {
    "tree": tree,
    "peers": peers,
    "tasks": tasks,
    "flow": flow,
    "table": table,
}
