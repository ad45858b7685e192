import pytest

from kestrel.transcripts.state import State
from kestrel.tui.widgets.session_view import heading


@pytest.mark.parametrize(
    ("store", "architecture", "opening"),
    [
        ("Imported", "imported", "Imported   m   "),
        ("Imported", "skills", "Imported   skills   m   "),
        ("Harbour Bikes", "imported", "Harbour Bikes   imported   m   "),
    ],
)
def test_a_heading_says_once_that_a_session_was_imported(store, architecture, opening):
    assert heading(State(store=store, model="m"), architecture, "").plain.startswith(opening)
