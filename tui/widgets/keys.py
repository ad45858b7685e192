"""The line of keys at the foot of a screen. Textual's Footer builds a widget for each, and never frees the old ones."""

from textual.content import Content
from textual.style import Style

from .label import Label


class Keys(Label):
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.draw())
        self.draw()

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        shown = {one.binding.action: one.binding for one in self.screen.active_bindings.values() if one.binding.show}
        keys = (
            Content.assemble((self.app.get_key_display(key), "bold $text-primary"), f" {key.description}").stylize(
                Style.from_meta({"@mouse.down": f"app.simulate_key({key.key!r})"})
            )
            for key in shown.values()
        )
        self.show(Content("  " if self.app.size.width >= 100 else " ").join(keys))
