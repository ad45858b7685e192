"""Kestrel's dark and light themes, and the colour of each agent."""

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
DARK_TEAM_COLOURS = ("#c9a5f2", "#6fd0bd", "#7fb8f2", "#f29cc0", "#c3cf72")
LIGHT_TEAM_COLOURS = ("#7340b3", "#0b7566", "#1c62b0", "#ad2f6b", "#5f6b0e")


def team_variables(dark: bool) -> dict[str, str]:
    """Return the theme variables `team-0`, `team-1` and so on, for a dark or a light theme."""
    colours = DARK_TEAM_COLOURS if dark else LIGHT_TEAM_COLOURS
    return {f"team-{index}": value for index, value in enumerate(colours)}


def agent_colour(name: str, policies: Iterable[str]) -> str:
    """Return the theme variable for the colour of an agent or a policy.

    A specialist has the colour of the policy that it is named after. Other agents, such as those that lead or merge,
    have the theme's primary colour.
    """
    policy_names = list(policies)
    name_without_path = name.rpartition("/")[2]
    if name_without_path not in policy_names:
        return "$text-primary"
    index = policy_names.index(name_without_path) % len(DARK_TEAM_COLOURS)
    return f"$team-{index}"
