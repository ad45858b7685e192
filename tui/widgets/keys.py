"""Key hints, such as "esc close", for the footer and for borders. Clicking a hint presses its key."""

import re
from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.style import Style

from ..commands import command_name
from .label import Label

RELOAD_KEY = "ctrl+f"
BORDER_MARGIN = 6  # The cells of a border that its corners and padding take from a subtitle.
KEY_STYLE = "bold $text-primary"  # The style of a key's name in the footer.
TEXTUAL_KEY_NAMES = {"esc": "escape", "pgdn": "pagedown", "↑↓": "down", "←→": "right"}
FUNCTION_KEY = re.compile(r"f\d+")


def key_hint(key: str, key_label: str, description: str, style: str = "bold") -> Content:
    """Return a hint that reads "`key_label` `description`" and presses `key` when it is clicked."""
    press_on_click = Style.from_meta({"@mouse.down": f"app.simulate_key({key!r})"})
    return Content.assemble((key_label, style), f" {description}").stylize(press_on_click)


def command_hint(name: str, style: str = "bold") -> Content:
    """Return a hint that reads "/`name`" and runs that command when it is clicked."""
    run_on_click = Style.from_meta({"@mouse.down": ("app.command", (name,))})
    return Content.styled(f"/{name}", style).stylize(run_on_click)


def fit_hints(key_hints: Sequence[Content], width: int, separator: str) -> Content:
    """Join hints, dropping them from the end until they fit in `width`. The hint for esc and the very last one stay."""
    line = Content(separator).join(key_hints)
    if line.cell_length <= width:
        return line
    droppable = [hint for hint in key_hints[:-1] if not hint.plain.startswith("esc ")]
    if not droppable:
        return line
    remaining = [hint for hint in key_hints if hint is not droppable[-1]]
    return fit_hints(remaining, width, separator)


def border_hints(keys: str, width: int = 200) -> Content:
    """Return clickable hints for a border, from text such as "^s attach · /model · esc close"."""
    return fit_hints([parse_hint(hint) for hint in keys.split(" · ")], width, " · ")


def parse_hint(hint: str) -> Content:
    """Return a clickable hint from a slash command, or from a key's label and its description."""
    if hint.startswith("/"):
        return command_hint(hint.removeprefix("/"))
    key_label, description = hint.split(" ", 1)
    key = TEXTUAL_KEY_NAMES.get(key_label, key_label.replace("^", "ctrl+"))
    return key_hint(key, key_label, description)


class KeyFooter(Label):
    """The footer: a hint for each key that works on the screen, fitted to one line.

    Textual's own Footer builds a widget for each key, and never frees the old ones.
    """

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(" ")
        self.descriptions: dict[str, str] = {}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.draw())
        self.app.screen_change_signal.subscribe(self, lambda screen: self.draw())
        self.draw()

    def on_resize(self) -> None:
        self.draw()

    def set_descriptions(self, **descriptions: str) -> None:
        """Override the descriptions of actions whose meaning depends on the moment, as with `play="pause"`."""
        if descriptions != self.descriptions:
            self.descriptions = descriptions
            self.draw()

    def draw(self) -> None:
        key_hints = [self.hint_for(binding) for binding in self.visible_bindings()]
        width = self.app.size.width - self.styles.gutter.width  # Its own size is not known for the first frame.
        line = fit_hints(key_hints, width, "  ")
        self.show(line or " ")  # An empty label would be hidden, and the screen would shift.

    def visible_bindings(self) -> list[Binding]:
        """Return one binding for each action to show. There are none under a dialog, where these keys do nothing."""
        if not self.is_attached or not self.screen.is_active:
            return []
        bindings = (active.binding for active in self.screen.active_bindings.values())
        by_action = {binding.action: binding for binding in bindings if binding.show}
        return list(by_action.values())

    def hint_for(self, binding: Binding) -> Content:
        """Return a binding's hint. A function key is awkward on a laptop, so its slash command is shown instead."""
        if FUNCTION_KEY.fullmatch(binding.key) and binding.tooltip:
            return command_hint(command_name(binding.description), KEY_STYLE)
        description = self.descriptions.get(binding.action, binding.description)
        return key_hint(binding.key, self.app.get_key_display(binding), description, KEY_STYLE)
