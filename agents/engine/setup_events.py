"""The events that record how the next turn differs from the last: its store, model and architecture."""

from collections.abc import Iterator
from dataclasses import astuple

from ...policies.store import Store
from ...transcripts.events import ModelChosen, StoreOpened, Switched
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.values import Document
from ..architectures import Architecture
from ..models.protocol import UNNAMED, Model


def opening(session: Session, store: Store, glance: bool) -> Iterator[StoreOpened]:
    """A glance goes by the store's name, and does not read the whole log for its text."""
    if glance and session.state.store == store.name:
        return
    current = StoreOpened(store.name, tuple(Document(*astuple(one)) for one in store.policies))
    opened = None if glance else session.memory.store
    if opened is None or (opened.name, opened.policies) != (current.name, current.policies):
        yield current


def naming(state: State, model: Model) -> Iterator[ModelChosen]:
    """A server that has yet to name its only model is taken to have the same one as before."""
    unsettled = model.name == UNNAMED and state.model and not state.rule_based
    if (state.model, state.rule_based) != (model.name, model.rule_based) and not unsettled:
        yield ModelChosen(model.name, model.rule_based)


def switching(state: State, architecture: Architecture, store: Store) -> Iterator[Switched]:
    desk, switched = state.desk, architecture.switched(store)
    if (switched.architecture, switched.team, switched.shape) != (desk.architecture, desk.team, desk.shape):
        yield switched
