"""Kestrel's colours, and the one that each agent keeps."""

from collections.abc import Iterable

from textual.theme import Theme

DARK = Theme(
    "kestrel-dark",
    primary="#e8985e",
    secondary="#7fb4e0",
    accent="#e8985e",
    success="#8fcf8f",
    warning="#e6c06b",
    error="#f07f7f",
    foreground="#dfe2e8",
    background="#14171d",
    surface="#1c2029",
    panel="#272c38",
)
LIGHT = Theme(
    "kestrel-light",
    primary="#ad4f14",
    secondary="#23659c",
    accent="#ad4f14",
    success="#277a3a",
    warning="#8a6200",
    error="#b92d2d",
    foreground="#24272e",
    background="#fbf9f5",
    surface="#f1ede5",
    panel="#e4ded2",
    dark=False,
)
TEAM_COLOURS = {
    True: ("#c9a5f2", "#6fd0bd", "#7fb8f2", "#f29cc0", "#c3cf72"),
    False: ("#7340b3", "#0b7566", "#1c62b0", "#ad2f6b", "#5f6b0e"),
}


def team_variables(dark: bool) -> dict[str, str]:
    return {f"team-{index}": colour for index, colour in enumerate(TEAM_COLOURS[dark])}


def colour(name: str, policies: Iterable[str]) -> str:
    """A specialist shares its colour with its policy. Those who lead or merge have the theme's own."""
    teams, name = list(policies), name.rpartition("/")[2]
    return f"$team-{teams.index(name) % len(TEAM_COLOURS[True])}" if name in teams else "$text-primary"
