"""Print a comparison in plain text."""

from collections.abc import Iterable, Sequence

from ...transcripts.grading.agreement import Group, agreeing_groups, describe_group, lanes_in
from ...transcripts.grading.lanes import LaneSummary, results_table, viewers_table
from ...transcripts.grading.parting import find_parting
from .output import print_table, print_text
from .turn_text import describe_turn


def print_comparison(lanes: Sequence[LaneSummary]) -> None:
    """Print where the lanes parted, a row for each, and the grid of which agent saw which policy."""
    groups = agreeing_groups(lanes)
    grouped_lanes = lanes_in(groups)
    print_text(find_parting(groups).sentence, bold=True)
    for table in filter(None, (results_table(grouped_lanes), viewers_table(grouped_lanes))):
        print_text()
        print_table(table)


def print_lanes(groups: Iterable[Group]) -> None:
    """Print the turn of the first lane in each group."""
    for group in groups:
        lane, *others = group
        heading = f"{describe_group(group)}. This is {lane.label}:" if others else lane.label
        print_text(f"\n{heading}", bold=True)
        print_text(describe_turn(lane.state))
