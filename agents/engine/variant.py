"""A variant is one combination of the things that can be compared."""

from ...frozen import Frozen
from ...policies.store import Store
from ..models.protocol import Model
from .architecture import Architecture


class Variant(Frozen):
    """An architecture, a model and a store with its prompt. A chat, a lane, a rerun and an attempt each run one.

    - `endpoint`: how to reach the model again. It is saved with the session.
    - `side_endpoint`: the model that reads replies and plays the customer, unless those are named. Variants that are
      compared share one, so that they are judged alike. With None, it is the variant's own.
    - `label`: what tells it from the variants that it is compared with, or "" if its architecture's name does.
    """

    architecture: Architecture
    model: Model
    store: Store
    endpoint: str | None = None
    side_endpoint: str | None = None
    label: str = ""

    def __str__(self) -> str:
        return self.label or str(self.architecture)
