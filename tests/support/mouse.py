"""Clicks as a terminal sends them. Textual's pilot fails if the screen that it clicks on is not yet laid out."""

from textual.events import MouseDown, MouseUp


def click_anywhere(app, dice):
    """Click above the footer, which has a key that quits, without waiting for the click to take effect."""
    width, height = app.size
    if height < 2:
        return
    x, y = dice.randrange(width), dice.randrange(height - 1)
    for event in (MouseDown, MouseUp):
        app.post_message(event(None, x, y, delta_x=0, delta_y=0, button=1, shift=False, meta=False, ctrl=False))
