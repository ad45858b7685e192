"""Ignore presses of the right and middle mouse buttons.

Textual runs a text's `@mouse.down` action whichever button is pressed, so a right click on a key hint presses the key.

Needed by `test_keys_on_offer_fit_the_width_can_be_clicked_and_are_not_offered_under_a_dialog`.
"""

from textual.app import App
from textual.events import Event, MouseDown

LEFT_BUTTON = 1


class LeftButtonOnly(App[None]):
    """An app whose widgets see presses of the left mouse button only."""

    async def on_event(self, event: Event) -> None:
        if isinstance(event, MouseDown) and event.button != LEFT_BUTTON:
            return
        await super().on_event(event)
