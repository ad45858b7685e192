"""Let a simulated key press reach the key bindings.

Textual stops a message from bubbling above its sender, and the sender of a simulated key is the widget that was
clicked. So a click on a key hint in a dialog's border does nothing: the key never reaches the app, which runs bindings.

Needed by `test_keys_on_offer_fit_the_width_can_be_clicked_and_are_not_offered_under_a_dialog`.
"""

from textual.app import App
from textual.events import Key


class SendsSimulatedKeys(App[None]):
    """An app that is itself the sender of every simulated key."""

    def simulate_key(self, key: str) -> None:
        self.post_message(Key(key, None).set_sender(self))
