"""Say in one sentence where a comparison's lanes parted, claiming no more than their logs show."""

from collections.abc import Sequence

from ...frozen import Frozen
from ..display import text
from .agreement import Group, lanes_in, name_lanes
from .diagnosis import Finding, FindingKind
from .lanes import LaneSummary

# The findings that name the step at which a turn went wrong, and not just the result of it. The likeliest is first.
CAUSES: tuple[FindingKind, ...] = (
    "lost_policy", "not_retrieved", "partly_retrieved", "misread_form", "changed_figure", "ping_pong", "cut_off",
)  # fmt: skip


class Parting(Frozen):
    """The `sentence` that sums up a comparison, and the `group` of lanes that it is about."""

    sentence: str
    group: Group


def find_parting(groups: Sequence[Group]) -> Parting:
    """Return the gravest difference among groups that are in the order of `agreeing_groups`."""
    first = groups[0]
    if not first[0].has_answered:
        place = f"in {name(first, groups)}, " if len(groups) > 1 else ""
        return Parting(f"No lane answered: {place}{why_stopped(first)}", first)
    if len(groups) == 1:
        return Parting(describe_unanimity(first), first)
    for find in (wrong_answer, other_figure, other_actions, failure):
        parting = find(groups)
        if parting:
            return parting
    return Parting(describe_wordings(groups), groups[1])


def wrong_answer(groups: Sequence[Group]) -> Parting | None:
    """Explain a wrong group, against the first group if that is known to have answered otherwise."""
    first = groups[0]
    wrong = next((group for group in (*groups[1:], first) if group[0].is_wrong and group[0].has_answered), None)
    if wrong is None:
        return None
    none_is_right = all(group[0].is_wrong for group in groups if group[0].has_answered)
    opening = "No lane is right, and " if none_is_right else ""
    answer = wrong[0].outcome.right_answer
    if answer != first[0].outcome.right_answer and wrong[0].figure and wrong[0].figure == first[0].figure:
        same_figure = f"{name(wrong, groups)} gave {wrong[0].figure}, as {name(first, groups)} did"
        return Parting(f"{opening}{same_figure}, but in its store the right answer is {text.one_line(answer)}.", wrong)
    if first[0].is_right or have_other_figures(first, wrong):
        return Parting(f"{opening}{parted_from(wrong, first, groups)}{describe_mistake(wrong, first)}.", wrong)
    return Parting(f"{opening}{name(wrong, groups)} went wrong{describe_mistake(wrong, ())}.", wrong)


def other_figure(groups: Sequence[Group]) -> Parting | None:
    """Name two groups with different figures, neither of which is known to be wrong."""
    first, *others = [group for group in groups if group[0].figure] or [groups[0]]
    other = next((group for group in others if have_other_figures(first, group)), None)
    if other is None:
        return None
    both_right = ", and each is right for its own store" if first[0].is_right and other[0].is_right else ""
    figures = f"{other[0].figure} against {first[0].figure}"
    return Parting(f"{parted_from(other, first, groups)} with {figures}{both_right}.", other)


def other_actions(groups: Sequence[Group]) -> Parting | None:
    """Name what one group did and another did not. A bot is left out, since its actions cannot be seen."""
    seen: list[Group] = [[lane for lane in group if lane.has_answered and not lane.turn.is_bot] for group in groups]
    first, *others = [group for group in seen if group] or [groups[0]]
    other = next((group for group in others if group[0].actions != first[0].actions), None)
    if other is None:
        return None
    made = sorted(other[0].actions - first[0].actions)
    omitted = sorted(first[0].actions - other[0].actions)
    deed = f"by making {text.join_with_and(made)}" if made else f"by not making {text.join_with_and(omitted)}"
    return Parting(f"{parted_from(other, first, groups)} {text.one_line(deed)}.", other)


def failure(groups: Sequence[Group]) -> Parting | None:
    """Say why a group gave no answer."""
    failed = next((group for group in groups if not group[0].has_answered), None)
    return Parting(f"{name(failed, groups)} gave no answer: {why_stopped(failed)}", failed) if failed else None


def describe_unanimity(group: Group) -> str:
    """Return what all the lanes agree on, and whether that is right."""
    lane = group[0]
    subject = {1: "The lane gives", 2: "Both lanes give"}.get(len(group), "Every lane gives")
    answer = lane.figure or ("an answer" if len(group) == 1 else "the same answer")
    if lane.mark is None:
        return f"{subject} {answer}, which has no verdict."
    return f"{subject} {answer}, which is {lane.mark}{missed_rule(lane)}."


def describe_wordings(groups: Sequence[Group]) -> str:
    """Return what can be said of lanes whose replies differ, but perhaps only in their words."""
    lanes = lanes_in(groups)
    right = sum(lane.is_right for lane in lanes)
    if right == len(lanes):
        has_one_answer = len({lane.outcome.right_answer for lane in lanes}) == 1
        return "Every lane is right." if has_one_answer else "The lanes differ, and each is right for its own store."
    if right:
        return f"{right} of {len(lanes)} lanes {'is' if right == 1 else 'are'} right, and the rest have no verdict."
    reason = "none has a verdict" if lanes[0].turn.expected else "there is no known answer to judge them by"
    return f"The replies are worded in {len(groups)} ways, and {reason}."


def describe_mistake(wrong: Group, peers: Group) -> str:
    """Return the end of a sentence about a wrong group: the step at which all its lanes went wrong, if it is known."""
    lane = wrong[0]
    causes = [cause_in(each) for each in wrong]
    cause = causes[0]
    if cause and all(other and other.kind == cause.kind for other in causes):
        place = f" at call {cause.calls[-1]}:" if len(wrong) == 1 and cause.calls else f": in {lane.label},"
        return f"{place} {lower_first(cause.text).removesuffix('.')}"

    gave = f"gave {lane.figure}" if lane.figure and not missed_rule(lane) else "answered"
    unseen = unseen_policies(wrong, peers)
    if unseen:
        without = f"without the {text.join_with_and(unseen)} {'policy' if len(unseen) == 1 else 'policies'}"
        return f"{describe_speaker(wrong)} {gave} {without}{missed_rule(lane)}"
    if missed_rule(lane):
        return missed_rule(lane)
    has_seen_all = not any(causes) and all(each.has_seen_all_it_needs for each in wrong)
    return f" and gave {lane.figure or 'a wrong answer'}{' with every needed policy seen' if has_seen_all else ''}"


def cause_in(lane: LaneSummary) -> Finding | None:
    """Return the finding that best says at which step a lane went wrong, if any does."""
    return next((finding for kind in CAUSES for finding in lane.findings if finding.kind == kind), None)


def unseen_policies(wrong: Group, peers: Group) -> list[str]:
    """Return the needed policies that no lane of a group saw. One that its peers lacked too is not why they parted."""
    lacking = [policy for policy in wrong[0].needed_policies if all(lane.lacks(policy) for lane in wrong)]
    return [policy for policy in lacking if not (peers and all(peer.lacks(policy) for peer in peers))]


def describe_speaker(group: Group) -> str:
    """Return the words that lead up to what a group answered, such as " at call 2, where shipping"."""
    lane = group[0]
    call = lane.turn.reply_call
    if len(group) > 1 or call is None:
        return ", where they"
    return f" at call {list(lane.turn.calls).index(call.id) + 1}, where {text.agent_name(lane.turn.speaker)}"


def missed_rule(lane: LaneSummary) -> str:
    """Return a clause that says which rule a lane's figure leaves out, or "" if that is not known."""
    finding = next((finding for finding in lane.findings if finding.kind == "missed_rule"), None)
    return f": {finding.text.removesuffix('.')}" if finding else ""


def have_other_figures(first: Group, second: Group) -> bool:
    return bool(first[0].figure and second[0].figure) and first[0].figure != second[0].figure


def parted_from(group: Group, peers: Group, groups: Sequence[Group]) -> str:
    """Return the start of a sentence, such as "handoffs parted from the other 4 lanes"."""
    are_all_the_rest = len(group) + len(peers) == sum(map(len, groups))
    counted_peers = f"the other {len(peers)} lanes" if are_all_the_rest else f"{len(peers)} lanes"
    return f"{name(group, groups)} parted from {counted_peers if len(peers) > 2 else name(peers, groups)}"


def name(group: Group, groups: Sequence[Group]) -> str:
    return name_lanes(group, lanes_in(groups))


def why_stopped(group: Group) -> str:
    return lower_first(text.why_stopped(group[0].turn) or "It is still running.")


def lower_first(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
