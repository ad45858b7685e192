"""Keys on offer, at the foot of a screen and on borders. A click on one presses it."""

from collections.abc import Sequence

from textual.content import Content
from textual.style import Style

from .label import Label

KEY = "bold $text-primary"
SPELT = {"esc": "escape", "pgdn": "pagedown", "↑↓": "down"}


def offer(key: str, spelt: str, words: str, style: str = "bold") -> Content:
    pressing = Style.from_meta({"@mouse.down": f"app.simulate_key({key!r})"})
    return Content.assemble((spelt, style), f" {words}").stylize(pressing)


def fitted(offers: Sequence[Content], width: int, *gaps: str) -> Content:
    """With the widest gap that fits. If none does, offers are left out from the end, but not esc or the very last."""
    for gap in gaps:
        if (line := Content(gap).join(offers)).cell_length <= width:
            return line
    spare = [one for one in offers[:-1] if not one.plain.startswith("esc ")]
    return fitted([one for one in offers if one is not spare[-1]], width, *gaps) if spare else line


def hints(keys: str, width: int = 200) -> Content:
    """For a border, from such as "^s attach · esc close"."""
    pairs = (hint.split(" ", 1) for hint in keys.split(" · "))
    offers = [offer(SPELT.get(key, key.replace("^", "ctrl+")), key, words) for key, words in pairs]
    return fitted(offers, width, " · ")


class Keys(Label):
    """The foot. Textual's Footer builds a widget for each key, and never frees the old ones."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(" ")
        self.reworded: dict[str, str] = {}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.draw())
        self.app.screen_change_signal.subscribe(self, lambda screen: self.draw())

    def on_resize(self) -> None:
        self.draw()

    def reword(self, **actions: str) -> None:
        """For keys whose meaning depends on the moment."""
        if actions != self.reworded:
            self.reworded = actions
            self.draw()

    def draw(self) -> None:
        """Under a dialog it is blank, because its keys do nothing there."""
        active = self.screen.active_bindings.values() if self.screen.is_active else ()
        shown = {one.binding.action: one.binding for one in active if one.binding.show}
        offers = [
            offer(key.key, self.app.get_key_display(key), self.reworded.get(action, key.description), KEY)
            for action, key in shown.items()
        ]
        self.show(fitted(offers, self.size.width, "  ", " ") or " ")
