"""Group a comparison's lanes by their answers, and name the groups."""

from collections import defaultdict
from collections.abc import Sequence

from ..display import text
from .lanes import LaneSummary, Outcome

Group = Sequence[LaneSummary]  # Lanes that agree.

MAX_NAMED_LANES = 3


def agreeing_groups(lanes: Sequence[LaneSummary]) -> list[Group]:
    """Return the lanes in groups that agree. The right ones come first, then those that answered, then the larger."""
    groups: dict[Outcome, list[LaneSummary]] = defaultdict(list)
    for lane in lanes:
        groups[lane.outcome].append(lane)
    return sorted(groups.values(), key=lambda group: (not group[0].is_right, not group[0].has_answered, -len(group)))


def lanes_in(groups: Sequence[Group]) -> list[LaneSummary]:
    """Return every lane, group by group."""
    return [lane for group in groups for lane in group]


def describe_group(group: Group) -> str:
    """Return the heading under which lanes fold together, such as "4 lanes agree on $28.40, which is right"."""
    lane = group[0]
    lanes = text.count(len(group), "lane")
    if not lane.has_answered:
        return f"{lanes} gave no answer ({lane.turn.stop})".replace("_", " ")
    verdict = f", which is {lane.mark}" if lane.mark else ""
    if len(group) == 1:
        return f"{lanes} gives {lane.figure or 'an answer of its own'}{verdict}"
    if lane.figure and not lane.mark:  # It is only the reply's one amount, and may not be its answer.
        return f"{lanes} mention {lane.figure}"
    return f"{lanes} agree on {lane.figure or 'an answer'}{verdict}"


def name_lanes(group: Group, every_lane: Sequence[LaneSummary]) -> str:
    """Name a group's lanes: by a part that all their labels have, if there is one, or else by the first few."""
    for part in group[0].label_parts if len(group) > 1 else ():
        if all(part in lane.label_parts for lane in group):
            total = sum(part in lane.label_parts for lane in every_lane)
            share = f"{len(group)}" if total == len(group) else f"{len(group)} of the {total}"
            return f"{share} lanes with {part}"
    names = [lane.label for lane in group]
    if len(names) > MAX_NAMED_LANES:
        names[MAX_NAMED_LANES - 1 :] = [f"{len(names) - MAX_NAMED_LANES + 1} more"]
    return text.join_with_and(names)
