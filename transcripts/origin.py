"""Where a session came from: Kestrel itself, or another tool's log."""

from collections.abc import Iterable
from dataclasses import field

from ..frozen import Frozen
from .events import Event, Imported, Scored, Switched, TaskNamed
from .requests import Json

KESTREL = "kestrel"  # The source of a session that was not imported.
IMPORTED_ARCHITECTURE = "imported"


class Origin(Frozen):
    """A session's `source` and the id of its task or scenario, with the `reward` and `metadata` that its log gave."""

    source: str = KESTREL
    task: str | None = None
    reward: float | None = None
    metadata: Json = field(default_factory=dict)

    @property
    def is_imported(self) -> bool:
        return self.source != KESTREL


def find_origin(events: Iterable[Event]) -> Origin:
    """Return the origin that a session's events record."""
    imported = None
    task = None
    has_imported_architecture = False
    for event in events:
        match event:
            case Imported():
                imported = event
            case TaskNamed():
                task = event.task
            case Scored():
                task = task or event.card.scenario
            case Switched() if event.architecture == IMPORTED_ARCHITECTURE:
                has_imported_architecture = True
    if imported:
        return Origin(imported.source, task, imported.reward, imported.metadata)
    if has_imported_architecture:
        # Earlier releases recorded no source. They read only OpenAI's messages, and tau-bench's trials with their task.
        return Origin("tau-bench" if task else "openai", task)
    return Origin(task=task)
