"""Kestrel: a flight simulator for customer-support agents.

The Python API is imported when it is first used, so that the `kestrel` command starts without it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents.api.chat import Chat, compare
    from .agents.api.scenarios import SimulationResult, simulate
    from .transcripts.formats.results import TurnResult
    from .transcripts.storage.errors import LogError

__all__ = ["Chat", "LogError", "SimulationResult", "TurnResult", "compare", "simulate"]

_MODULES = {
    "Chat": ".agents.api.chat",
    "compare": ".agents.api.chat",
    "simulate": ".agents.api.scenarios",
    "SimulationResult": ".agents.api.scenarios",
    "TurnResult": ".transcripts.formats.results",
    "LogError": ".transcripts.storage.database",
}

if not TYPE_CHECKING:  # A type checker would take this to mean that the package has every name.

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'kestrel' has no attribute '{name}'")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__
