"""Wrap plain text a row at a time, which is many times quicker on a long text than a word at a time."""

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

NOT_SPACE = re.compile("[^ ]")


def wrap(line: str, width: int) -> Iterator[tuple[int, int]]:
    """Yield where each row of a line starts and ends. Rows break between words, unless a word is wider than a row."""
    width = max(width, 2)  # The widest character has to fit.
    if cell_len(line) <= width:
        yield 0, len(line)
        return
    start = 0
    while True:
        ahead = line[start : start + 2 * width]  # Some characters, such as accents, take no room.
        fitting, *_ = chop_cells(ahead, width) or [ahead]
        end = start + len(fitting)
        is_in_word = end < len(line) and line[end] != " "
        if is_in_word and " " in fitting:
            end = start + fitting.rindex(" ") + 1
        yield start, end
        next_word = NOT_SPACE.search(line, end)
        if next_word is None:
            return
        start = next_word.start()
