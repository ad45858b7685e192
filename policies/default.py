"""Choose a store: the user's folder or, with none, Kestrel Supply."""

from collections.abc import Callable, Collection
from pathlib import Path

from ..frozen import replace
from .loading.folder import load_store
from .store import Code, Store
from .supply.store import NAME, kestrel_supply

DEFAULT_STORE_NAME = NAME


def open_store(folder: Path | None, reserved_names: Collection[str], is_trusted: Callable[[Code], bool]) -> Store:
    """Return the store in a folder, or the default store if there is no folder.

    A session records its store by name, so no other store is given the default store's name.
    """
    if folder is None:
        return kestrel_supply()
    store = load_store(folder.expanduser(), reserved_names, is_trusted)
    if store.name == DEFAULT_STORE_NAME:
        return replace(store, name=f"{store.name} (your own)")
    return store
