"""What Kestrel's apps share: the stylesheet, the themes and the workarounds for Textual."""

from pathlib import Path

from .compat.clipboard import SystemClipboard
from .compat.first_theme import open_in_theme
from .compat.frames import TracksTyping
from .compat.keyboard import OneKeyAtATime
from .compat.late_workers import CancelsWorkersFirst
from .compat.mouse_buttons import LeftButtonOnly
from .compat.patches import patch_textual
from .compat.simulated_keys import SendsSimulatedKeys
from .theme import DARK, LIGHT, team_variables

LOADING_STYLES = Path(__file__).with_name("loading.tcss")
OTHER_STYLES = Path(__file__).with_name("kestrel.tcss")


class ThemedApp(TracksTyping, OneKeyAtATime, CancelsWorkersFirst, LeftButtonOnly, SendsSimulatedKeys, SystemClipboard):
    """An app in the theme with a given name. Each of its base classes adds one workaround to Textual's `App`."""

    TITLE = "Kestrel"
    CSS_PATH = [LOADING_STYLES, OTHER_STYLES]  # noqa: RUF012
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (100, "wide")]  # noqa: RUF012 (Textual declares it so)
    VERTICAL_BREAKPOINTS = [(0, "short"), (30, "tall")]  # noqa: RUF012

    def __init__(self, theme: str | None) -> None:
        patch_textual()
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        open_in_theme(self, theme if theme in self.available_themes else DARK.name)

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return team_variables(self.current_theme.dark)
