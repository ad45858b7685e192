"""Wrapping plain text."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from kestrel.tui.widgets.wrapping import wrap


def rows(line, width):
    return [line[start:end] for start, end in wrap(line, width)]


def test_rows_break_between_words_and_inside_only_a_word_that_is_too_wide():
    assert rows("one two three abcdefghij", 7) == ["one two", "three ", "abcdefg", "hij"]
    assert rows("", 7) == [""]


@given(st.text("ab 漢👍\u0301\u200d\ufe0f"), st.integers(2, 9))
def test_every_row_fits_and_only_spaces_are_lost(line, width):
    assert all(cell_len(row) <= width for row in rows(line, width))
    assert "".join(rows(line, width)).replace(" ", "") == line.replace(" ", "")
