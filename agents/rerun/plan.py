"""Pair each conversation with each variant, and digest all that their results depend on."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ...frozen import Frozen
from ...policies.store import Store
from ...transcripts.storage.session import Session
from ..architectures import ARCHITECTURES, BOT, DEFAULT_ARCHITECTURE, split_spec
from ..engine.variant import Variant
from ..variants import Axes
from ..workspace import Workspace, bot_of
from .originals import Original, require_whole_store

# The label of a variant that changes nothing that has a name.
AS_RECORDED = "as recorded"


class Rerun(Frozen):
    """One conversation to send through one variant.

    With `follows_original`, each turn has the architecture that it first had, and the variant's is only the fallback.
    `digest` changes with the conversation or the variant.
    """

    original: Original
    variant: Variant
    follows_original: bool = False
    digest: str = ""

    @property
    def label(self) -> str:
        return (self.variant.label or AS_RECORDED) if self.follows_original else str(self.variant)


@dataclass
class Planner:
    """Makes reruns. `axes_for` gives the things to vary, for the endpoint that a conversation has saved, if any."""

    workspace: Workspace
    axes_for: Callable[[str | None], Axes]
    # Conversations with the same model and store share their variants, each of which is kept with its digest.
    variants: dict[tuple[str | None, str], dict[str, Variant]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.axes_for = cache(self.axes_for)

    def plan(self, sessions: Iterable[tuple[str, Session]]) -> list[Rerun]:
        """Return a rerun for each variant of each session, given with its place. One that is given twice runs once."""
        reruns: dict[str, Rerun] = {}
        for place, session in sessions:
            for rerun in self.reruns_of(session, place):
                reruns.setdefault(rerun.digest, rerun)
        return list(reruns.values())

    def reruns_of(self, session: Session, place: str) -> Iterator[Rerun]:
        if not self.workspace.folder:
            require_whole_store(session, place)
        original = Original(session.log, session.entry, place)
        original_digest = digest_original(original)
        axes = self.axes_for(session.entry.endpoint)

        setting = (session.entry.endpoint, "" if self.workspace.folder else identify_store(session))
        if setting not in self.variants:
            architecture = BOT if bot_of(session) else ARCHITECTURES[DEFAULT_ARCHITECTURE]
            variants = axes.variants(self.workspace, self.workspace.variant(architecture, like=session))
            self.variants[setting] = {self.digest_variant(variant): variant for variant in variants}
        for variant_digest, variant in self.variants[setting].items():
            follows_original = axes.architectures is None and not variant.model.is_bot
            yield Rerun(original, variant, follows_original, digest(original_digest, variant_digest, follows_original))

    def digest_variant(self, variant: Variant) -> str:
        file = variant.architecture.file
        architecture = (str(variant.architecture), file.read_bytes() if file else None)
        models = (variant.endpoint, variant.side_endpoint, self.workspace.reader_name, self.workspace.max_tokens)
        bot_tables = self.workspace.config.bots if variant.model.is_bot else None
        return digest(
            variant.label, architecture, models, bot_tables, digest_store(variant.store), version("kestrel-sim")
        )


def identify_store(session: Session) -> str:
    """Return a digest that is the same for sessions that recorded the same store."""
    recorded = session.history.store
    content = (recorded.name, recorded.policies, recorded.instructions) if recorded else None
    return digest(session.entry.folder, content)


def digest_original(original: Original) -> str:
    """Return a digest of a conversation's dialogue, its right answers, and its architectures with their files."""
    turns = [state.latest for state in original.turns()]
    dialogue = [(turn.message, turn.reply, turn.architecture, turn.expected) for turn in turns]
    paths = (Path(split_spec(spec)[0]) for spec in original.entry.architecture_specs.values())
    return digest(original.id, dialogue, [path.read_bytes() for path in paths if path.is_file()])


def digest_store(store: Store) -> str:
    documents = (store.name, store.policies, store.instructions, store.cases)
    return digest(documents, store.currency, store.today, store.code, store.tool_settings, store.records_json)


def digest(*values: object) -> str:
    """Return a hash of values whose `repr` shows all that they hold."""
    return hashlib.blake2b(repr(values).encode(), digest_size=12).hexdigest()
