"""Group a comparison's lanes by their answers, and say in one sentence where they parted."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ..display import text
from .diagnosis import Finding
from .lanes import LaneSummary

Group = Sequence[LaneSummary]  # Lanes that agree.

MAX_NAMED_LANES = 3
# The findings that name the step at which a turn went wrong, and not just the result of it.
CAUSES = (
    "lost_policy", "not_retrieved", "partly_retrieved", "changed_figure", "unseen_policy", "ping_pong", "cut_off",
)  # fmt: skip
NOTHING_TO_JUDGE_BY = "there is no known answer to judge them by"


def agreeing_groups(lanes: Sequence[LaneSummary]) -> list[Group]:
    """Return the lanes in groups that agree. The right ones come first, then those that answered, then the larger."""
    groups: dict[Hashable, list[LaneSummary]] = defaultdict(list)
    for lane in lanes:
        groups[lane.answer].append(lane)
    return sorted(groups.values(), key=lambda group: (not group[0].is_right, not has_answered(group), -len(group)))


def has_answered(group: Group) -> bool:
    return group[0].turn.stop == "answered"


def describe_group(group: Group) -> str:
    """Return the heading under which lanes fold together, such as "4 lanes agree on $28.40"."""
    lanes = text.count(len(group), "lane")
    if not has_answered(group):
        return f"{lanes} gave no answer"
    if len(group) == 1:
        return f"{lanes} gives {group[0].figure or 'an answer of its own'}"
    return f"{lanes} agree on {group[0].figure}" if group[0].figure else f"{lanes} agree"


def parted_group(groups: Sequence[Group]) -> Group:
    """Return the group that is most worth explaining: a wrong one if possible, and the first only if it is alone."""
    others = groups[1:] or groups
    return next((group for group in others if group[0].is_wrong), others[0])


def describe_parting(groups: Sequence[Group]) -> str:
    """Return a sentence that says what the first group agrees on, or where another parted from it and why."""
    first, *others = groups
    if not has_answered(first):
        return f"No lane answered: {lower_first(text.why_stopped(first[0].turn))}"
    if not others:
        return describe_unanimity(first)
    parted = parted_group(groups)
    lanes = [lane for group in groups for lane in group]
    if has_answered(parted) and not differs_beyond_wording(first[0], parted[0]):
        return describe_wordings(groups)
    rest = "the other " if len(groups) == 2 else ""
    peers = f"{rest}{len(first)} lanes" if len(first) > 2 else name_lanes(first, lanes)
    subject = name_lanes(parted, lanes)
    if not has_answered(parted):
        return f"{subject} gave no answer, unlike {peers}: {lower_first(text.why_stopped(parted[0].turn))}"
    opening = "No lane is right, and " if first[0].is_wrong and parted[0].is_wrong else ""
    return f"{opening}{subject} parted from {peers}{describe_step(parted, first)}."


def describe_unanimity(group: Group) -> str:
    """Return what all the lanes agree on, and whether that is right."""
    lane = group[0]
    subject = {1: "The lane gives", 2: "Both lanes give"}.get(len(group), "Every lane gives")
    answer = lane.figure or ("an answer" if len(group) == 1 else "the same answer")
    if lane.mark is None:
        return f"{subject} {answer}, which has no verdict."
    return f"{subject} {answer}, which is {lane.mark}{missed_rule(lane)}."


def differs_beyond_wording(first: LaneSummary, second: LaneSummary) -> bool:
    """Return whether two lanes are known to have given different answers, or to have done different things."""
    have_other_figures = bool(first.figure and second.figure) and first.figure != second.figure
    return (first.is_right and second.is_wrong) or have_other_figures or first.actions != second.actions


def describe_wordings(groups: Sequence[Group]) -> str:
    """Return what can be said of lanes whose replies differ, but perhaps only in their words."""
    lanes = [lane for group in groups for lane in group]
    right = sum(lane.is_right for lane in lanes)
    if right:
        return f"{right} of {len(lanes)} lanes {'is' if right == 1 else 'are'} right, and none is known to be wrong."
    if all(lane.is_wrong for lane in lanes):
        return "No lane is right, and their replies differ."
    reason = "not all of them have a verdict" if lanes[0].turn.expected else NOTHING_TO_JUDGE_BY
    return f"The replies are worded in {sum(map(has_answered, groups))} ways, and {reason}."


def name_lanes(group: Group, every_lane: Sequence[LaneSummary]) -> str:
    """Name a group's lanes. Many are named by a part of their labels that no other lane has, or else by the first."""
    if len(group) > 1:
        for part in group[0].label.split(text.LABEL_SEPARATOR):
            lanes_with_part = [lane for lane in every_lane if part in lane.label.split(text.LABEL_SEPARATOR)]
            if lanes_with_part == list(group):
                return f"{len(group)} lanes with {part}"
    names = [lane.label for lane in group]
    if len(names) > MAX_NAMED_LANES:
        names[MAX_NAMED_LANES - 1 :] = [f"{len(names) - MAX_NAMED_LANES + 1} more"]
    return text.join_with_and(names)


def describe_step(parted: Group, peers: Group) -> str:
    """Return the end of the sentence: how a group came to part from its peers, as far as all its lanes share that."""
    lane = parted[0]
    if lane.actions != peers[0].actions and not lane.findings:
        return " in what was done for the customer"
    gave = f"gave {lane.figure}" if lane.figure and not missed_rule(lane) else "answered"
    if any(each.turn.is_bot for each in parted):
        return missed_rule(lane) or f" and {gave}"

    causes = {finding.kind if finding else None for finding in map(cause_in, parted)}
    cause = cause_in(lane)
    if cause and len(causes) == 1 and cause.kind != "unseen_policy":
        where = f" at call {cause.calls[-1]}:" if len(parted) == 1 and cause.calls else f": in {lane.label},"
        return f"{where} {lower_first(cause.text).removesuffix('.')}"
    unseen = [policy for policy in lane.needed_policies if all(each.lacks(policy) for each in parted)]
    if not unseen:
        having_seen = " with every needed policy seen" if causes == {None} and lane.needed_policies else ""
        return f" and {gave}{having_seen}{missed_rule(lane)}"
    without = f"without the {text.join_with_and(unseen)} {'policy' if len(unseen) == 1 else 'policies'}"
    reply_call = lane.turn.reply_call
    if len(parted) > 1 or reply_call is None:
        return f", where they {gave} {without}{missed_rule(lane)}"
    speaker = text.agent_name(lane.turn.speaker)
    return f" at call {lane.number_of(reply_call)}, where {speaker} {gave} {without}{missed_rule(lane)}"


def cause_in(lane: LaneSummary) -> Finding | None:
    """Return the finding that best says at which step a lane went wrong, if any does."""
    return next((finding for kind in CAUSES for finding in lane.findings if finding.kind == kind), None)


def missed_rule(lane: LaneSummary) -> str:
    """Return a clause that says which rule a lane's figure leaves out, or "" if that is not known."""
    finding = next((finding for finding in lane.findings if finding.kind == "missed_rule"), None)
    return f": {finding.text.removesuffix('.')}" if finding else ""


def lower_first(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
