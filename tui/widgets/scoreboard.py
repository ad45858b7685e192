"""The table at the top of a comparison: a row for each lane, beside the grid of which agent saw which policy."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from rich.cells import cell_len
from textual.content import Content

from ...frozen import Frozen
from ...transcripts.display import text
from ...transcripts.grading.agreement import Group, describe_group
from ...transcripts.grading.lanes import COLUMNS, GRID_TITLE, LaneSummary, grid_policies
from ...transcripts.storage.session import now
from .label import coloured_name, quiet, short_name
from .lanes import result_style

# The least width of each of `COLUMNS`, so that the table keeps still while its figures grow.
MIN_COLUMN_WIDTHS = (8, 6, 5, 7, 7, 6)
TEXT_COLUMN_COUNT = 2  # The columns after these hold numbers.
MAX_FIGURE_WIDTH = 16
MIN_FIGURES_WIDTH = 24  # Enough for the verdict and the figure.
MIN_NAME_WIDTH = 12
POLICY_WIDTH = 15  # What is allowed for each policy, in deciding how many to show.
MIN_POLICY_WIDTH = 8
MAX_POLICY_WIDTH = 28
GAP = "  "
GRID_GAP = "    "


class Row(Frozen):
    """A row of the table: one lane, or the heading of a group of `lanes` that agree."""

    lanes: Group
    is_heading: bool = False
    is_folded: bool = False

    @property
    def can_be_chosen(self) -> bool:
        return self.is_folded or not self.is_heading


def rows_for(groups: Sequence[Group], folded: Collection[str]) -> Iterator[Row]:
    """Yield each group's heading and then its lanes, unless the session of its first lane is among the `folded`."""
    has_agreement = any(len(group) > 1 for group in groups)
    for group in groups:
        is_folded = group[0].session in folded
        if has_agreement:
            yield Row(group, is_heading=True, is_folded=is_folded)
        if not is_folded:
            yield from (Row([lane]) for lane in group)


class Scoreboard(Frozen):
    """Lays out `rows` in `width` cells. The grid goes beside the table if it fits there, and otherwise below it."""

    rows: Sequence[Row]
    width: int

    @cached_property
    def lanes(self) -> list[LaneSummary]:
        return [lane for row in self.rows if row.can_be_chosen for lane in row.lanes]

    @cached_property
    def cells(self) -> dict[LaneSummary, tuple[str, ...]]:
        return {lane: lane.cells(now()) for lane in self.lanes}

    @cached_property
    def name_width(self) -> int:
        """The width of the first column, which has the pointer and then the label."""
        longest = max(cell_len(lane.label) for lane in self.lanes) + len(GAP)
        return max(min(longest, self.width - MIN_FIGURES_WIDTH), MIN_NAME_WIDTH)

    @cached_property
    def column_widths(self) -> list[int]:
        """The width of each of `COLUMNS` that fits. The last ones give way, so that labels can be told apart."""
        columns = zip(MIN_COLUMN_WIDTHS, zip(*self.cells.values(), strict=True), strict=True)
        widths = [min(max(least, *map(cell_len, cells)), MAX_FIGURE_WIDTH) for least, cells in columns]
        while len(widths) > 1 and self.name_width + width_with_gaps(widths) > self.width:
            widths.pop()
        return widths

    @cached_property
    def table_width(self) -> int:
        return self.name_width + width_with_gaps(self.column_widths)

    @cached_property
    def is_grid_beside(self) -> bool:
        """Whether there is room beside the table for the policies that the answer needs, and at least two."""
        needed = max(2, *(len(lane.needed_policies) for lane in self.lanes))
        return self.width - self.table_width - len(GRID_GAP) >= needed * POLICY_WIDTH

    @cached_property
    def grid_width(self) -> int:
        return self.width - (self.table_width if self.is_grid_beside else self.name_width) - len(GRID_GAP)

    @cached_property
    def policies(self) -> tuple[str, ...]:
        return grid_policies(self.lanes, max(self.grid_width // POLICY_WIDTH, 1))

    @cached_property
    def lines(self) -> list[tuple[Row | None, Content]]:
        """Each line, with the row that it shows. A row's line is drawn as if it were not chosen."""
        table = [(None, self.table_header()), *((row, self.table_line(row)) for row in self.rows)]
        if not self.policies:
            return table
        grid = [self.grid_header(), *map(self.grid_line, self.rows)]
        if self.is_grid_beside:
            title = Content(" " * self.table_width + GRID_GAP) + quiet(GRID_TITLE)
            beside = [(row, line + GRID_GAP + end) for (row, line), end in zip(table, grid, strict=True)]
            return [(None, title), *beside]
        names = [quiet(f"{GAP}who saw"), *map(self.name, self.rows)]
        below = [
            (row, fit(name, self.name_width) + GRID_GAP + end)
            for (row, _), name, end in zip(table, names, grid, strict=True)
            if row is None or row.can_be_chosen
        ]
        return [*table, (None, Content()), *below]

    def table_header(self) -> Content:
        return Content(" " * self.name_width) + self.aligned([quiet(column) for column in COLUMNS])

    def table_line(self, row: Row) -> Content:
        lane = row.lanes[0]
        style = result_style(lane.turn, lane.verdict)
        if row.is_heading:
            labels = ", ".join(each.label for each in row.lanes) if row.is_folded else ""
            heading = Content.styled(f"{GAP if row.is_folded else ''}{describe_group(row.lanes)}", style or "bold")
            return fit(heading + quiet(f"  + {labels}" if labels else ""), self.table_width)
        result, figure, *costs = self.cells[lane]
        cells = [Content.styled(result, style), Content.styled(figure, style), *map(Content, costs)]
        return fit(self.name(row), self.name_width) + self.aligned(cells)

    def name(self, row: Row) -> Content:
        label = text.count(len(row.lanes), "lane") if row.is_heading else row.lanes[0].label
        return Content(GAP + label)

    def aligned(self, cells: Sequence[Content]) -> Content:
        """Return the cells of `COLUMNS`, with words to the left of their columns and numbers to the right."""
        line = Content()
        for index, (cell, width) in enumerate(zip(cells, self.column_widths, strict=False)):
            padding = "" if index < TEXT_COLUMN_COUNT else " " * (width - cell.cell_length)
            line += fit(GAP + padding + cell, width + len(GAP))
        return line

    def grid_header(self) -> Content:
        return self.grid_cells([coloured_name(policy, self.lanes[0].state, "bold") for policy in self.policies])

    def grid_line(self, row: Row) -> Content:
        if not row.can_be_chosen:
            return Content()
        if row.is_folded:
            counts = (sum(policy in lane.viewers for lane in row.lanes) for policy in self.policies)
            return self.grid_cells([quiet(f"{count} of {len(row.lanes)}") for count in counts])
        columns = zip(self.policies, self.policy_widths, strict=True)
        return self.grid_cells([viewers(row.lanes[0], policy, width) for policy, width in columns])

    @cached_property
    def policy_widths(self) -> list[int]:
        """The width of each column of the grid. The widest ones give way until they all fit."""
        widths = []
        for policy in self.policies:
            cell_widths = (viewers(lane, policy, MAX_POLICY_WIDTH).cell_length for lane in self.lanes)
            widths.append(max(MIN_POLICY_WIDTH, cell_len(policy), *cell_widths))
        room = self.grid_width - len(GAP) * (len(widths) - 1)
        while sum(widths) > max(room, len(widths)):
            widths[widths.index(max(widths))] -= 1
        return widths

    def grid_cells(self, cells: Sequence[Content]) -> Content:
        return Content(GAP).join(map(fit, cells, self.policy_widths))

    def with_pointer(self, chosen_session: str) -> Iterator[Content]:
        """Yield the lines, with a pointer on those of the lane that is chosen."""
        chosen = self.row_of(chosen_session)
        for row, line in self.lines:
            if chosen and row is chosen:
                line = (Content("▸") + line[1:]).stylize_before("bold on $primary 14%")
            yield line.truncate(self.width)

    def row_of(self, session: str) -> Row | None:
        """Return the row that stands for a lane."""
        rows = (row for row in self.rows if row.can_be_chosen)
        return next((row for row in rows if any(lane.session == session for lane in row.lanes)), None)


def viewers(lane: LaneSummary, policy: str, width: int) -> Content:
    """Return the agents that saw a policy. If they do not all fit, return the first and a count of the rest."""
    if policy not in lane.viewers:
        words = lane.describe_viewers(policy)
        return Content.styled(words, "bold $text-error") if lane.lacks(policy) else quiet(words)
    names = [short_name(agent, lane.state) for agent in lane.viewers[policy]]
    everyone = quiet(", ").join(names)
    if everyone.cell_length <= width or len(names) == 1:
        return everyone
    rest = quiet(f" +{len(names) - 1}")
    return names[0].truncate(width - rest.cell_length, ellipsis=True) + rest


def width_with_gaps(widths: Sequence[int]) -> int:
    return sum(width + len(GAP) for width in widths)


def fit(content: Content, width: int) -> Content:
    """Return content cut short or padded to a width."""
    return content.truncate(width, ellipsis=True, pad=True)
