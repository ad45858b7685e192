"""Parse the stylesheets once at the start, in the theme that the app opens in.

Textual parses them in its default theme, and again when it sees that the app has set another.

Needed by the `start` measure in tests/speed. `test_the_first_frame_has_the_users_theme` holds the colours.
"""

from textual.app import App


def open_in_theme(app: App[None], theme: str) -> None:
    """Set the theme of an app that has just been made, and cancel the restyling that this schedules."""
    app.theme = theme
    app.stylesheet.set_variables(app.get_css_variables())
    app._next_callbacks.clear()
