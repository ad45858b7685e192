"""The events that record a change of store, model, architecture or label, each only if it is needed."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ...frozen import replace
from ...policies.store import Store
from ...transcripts.events import ModelChosen, StoreOpened, Switched, VariantLabelled
from ...transcripts.state import State, unique
from ...transcripts.storage.session import Session
from ...transcripts.values import Document
from ..hashing import short_hash
from ..models.protocol import UNKNOWN_MODEL_NAME, Model
from .architecture import Architecture


def store_change(session: Session, store: Store, by_name: bool) -> Iterator[StoreOpened]:
    """Yield the store's policies if the session has others.

    Comparing their text means reading the whole log. With `by_name`, only the store's name is compared.
    """
    if by_name and session.state.store == store.name:
        return
    current = make_store_event(store)
    recorded = None if by_name else session.history.store
    if recorded and not current.references_digest:
        # A store that is rebuilt from a session's record has no reference files, and that is no edit.
        recorded = replace(recorded, references_digest="")
    if recorded is None or recorded.unstamped() != current:
        yield current


@lru_cache(maxsize=16)
def make_store_event(store: Store) -> StoreOpened:
    """Return the event that holds a store's policies. It is made once, since each turn compares it with the last."""
    documents = (Document(policy.name, policy.description, policy.text, policy.tools) for policy in store.policies)
    return StoreOpened(store.name, tuple(documents), store.instructions, digest_references(store))


def digest_references(store: Store) -> str:
    """Return a hash of all of a store's reference files, or "" if it has none."""
    references = [(policy.name, policy.references) for policy in store.policies if policy.references]
    return short_hash(repr(references)) if references else ""


def model_change(state: State, model: Model, team_models: Iterable[Model]) -> Iterator[ModelChosen]:
    """Yield the model's name if the session has another."""
    if model.name == UNKNOWN_MODEL_NAME and state.model and not state.rule_based:
        return  # A server that has yet to name its only model is taken to have the same one as before.
    chosen = model_chosen(model, team_models)
    if (state.model, state.rule_based) != (chosen.model, chosen.rule_based):
        yield chosen


def model_chosen(model: Model, team_models: Iterable[Model]) -> ModelChosen:
    """Return the event that names a session's model. A team is not offline if any of its agents calls a server."""
    language_models = unique(other.name for other in team_models if not other.rule_based)
    if model.rule_based and language_models:
        return ModelChosen(f"{' and '.join(language_models)} with rules")
    return ModelChosen(model.name, model.rule_based)


def label_change(state: State, label: str) -> Iterator[VariantLabelled]:
    """Yield a variant's label if the session has another."""
    if state.variant_label != label:
        yield VariantLabelled(label)


def architecture_change(state: State, architecture: Architecture, store: Store) -> Iterator[Switched]:
    """Yield a switch if the session has another architecture, or the same one with another team."""
    switch = architecture.switch_event(store)
    desk = state.desk
    if (switch.architecture, switch.team, switch.shape) != (desk.architecture, desk.team, desk.shape):
        yield switch
