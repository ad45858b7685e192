"""An architecture decides who speaks next and what they see. Each is one module, here or in a user's own file.

To add one, write its module and list it in GROUPS.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from ...policies.policy import Policy
from ...policies.store import Store
from ...transcripts.turns import BOT_ARCHITECTURE
from ..agent import Agent
from ..engine.architecture import MODEL_OPTION, Architecture, ArchitectureError, Design
from ..engine.common_tools import REFERENCE_TOOL
from ..forms import CHECK_TOOL, FILL_IN_TOOL
from . import (
    bot,
    crew,
    flow,
    groupchat,
    handoffs,
    hierarchy,
    managed_crew,
    pair,
    retrieval,
    router,
    rules,
    single,
    skills,
    subagents,
    supervisor,
    swarm,
)
from .user_files import load_design

# The designs by name, under the headings that the app lists them by.
GROUPS: dict[str, dict[str, Design]] = {
    "One agent decides": {"single": single, "skills": skills, "retrieval": retrieval, "pair": pair},
    "A lead decides": {
        "subagents": subagents,
        "router": router,
        "supervisor": supervisor,
        "hierarchy": hierarchy,
        "managed-crew": managed_crew,
        "groupchat": groupchat,
    },
    "Peers decide": {"handoffs": handoffs, "swarm": swarm},
    "Code decides": {"crew": crew, "flow": flow, "rules": rules},
}
# What to suggest when an architecture does not fit a store.
FOR_LARGE_STORES = (Architecture("retrieval", retrieval), Architecture("skills", skills))
ARCHITECTURES = {
    name: Architecture(name, design, alternatives=FOR_LARGE_STORES)
    for group in GROUPS.values()
    for name, design in group.items()
}
DEFAULT_ARCHITECTURE = "skills"
BOT = Architecture(BOT_ARCHITECTURE, bot)
# The lanes of a comparison, unless others are chosen.
DEFAULT_LANES = ("single", "skills", "subagents", "handoffs", "router")


def parse_architecture(spec: str) -> Architecture:
    """Read an --arch value: `NAME[:option=value…]` or `FILE.py[:option=value…]`. A file is run to load it."""
    if spec == BOT.name:
        return BOT
    name, settings = split_spec(spec)
    if not name.lower().endswith(".py"):
        return find_architecture(name, other_choice=", or give the path of a .py file").with_settings(settings)
    file = Path(name).expanduser().resolve()
    architecture = Architecture(Path(name).name, load_design(file), file=file, alternatives=FOR_LARGE_STORES)
    return architecture.with_settings(settings)


def recorded_architecture(label: str, trusted_specs: Mapping[str, str]) -> Architecture:
    """Read an event's label. It may be from anyone's transcript, so only a trusted spec can name code or a model."""
    if label in trusted_specs:
        return parse_architecture(trusted_specs[label])
    if label == BOT.name:
        return BOT
    name, settings = split_spec(label)
    architecture = find_architecture(name)
    harmless = {option: value for option, value in settings.items() if architecture.options.get(option) != MODEL_OPTION}
    return architecture.with_settings(harmless)


def find_architecture(name: str, other_choice: str = "") -> Architecture:
    """Return one of Kestrel's architectures, by a name in any letter case. An error adds any `other_choice`."""
    architecture = ARCHITECTURES.get(name.lower().replace("_", "-"))
    if architecture is None:
        names = ", ".join(ARCHITECTURES)
        raise ArchitectureError(f"There is no architecture '{name}'. Choose from {names}{other_choice}.")
    return architecture


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Split an --arch value into a name and settings.

    A colon starts a setting only before `word=`, since paths and the names of models have colons too.
    """
    name, *assignments = re.split(r"[:,](?=\s*\w+\s*=)", spec)
    settings = {}
    for assignment in assignments:
        option, _, value = assignment.partition("=")
        settings[option.strip().lower()] = value.strip()
    return name.strip(), settings


def distinct(architectures: Iterable[Architecture]) -> list[Architecture]:
    """Return architectures without repeats. Refuse two different files of one name, which would share a label."""
    unique = list(dict.fromkeys(architectures))
    if len(set(map(str, unique))) < len(unique):
        raise ArchitectureError("Two of those files have the same name, so their results could not be told apart.")
    return unique


def reserved_names() -> set[str]:
    """Return the names that architectures give to agents of their own, and that no policy can therefore have."""
    return {agent.name for agent in agents_of_any_store()} - {"policy"}


def reserved_tool_names() -> set[str]:
    """Return the names of the tools that the engine and the architectures give to agents."""
    engine_tools = {"choose", REFERENCE_TOOL, FILL_IN_TOOL, CHECK_TOOL}
    return engine_tools | {tool.name for agent in agents_of_any_store() for tool in agent.tools}


@cache
def agents_of_any_store() -> list[Agent]:
    """Return the agents that every architecture makes for a store with one empty policy, named `policy`."""
    store = Store("", (Policy("policy", "", ""),))
    return [agent for architecture in ARCHITECTURES.values() for agent in architecture.team(store).values()]
