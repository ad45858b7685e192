"""Read Kestrel Supply's folder as any store's is read, and add its calculator and what the offline model needs."""

from functools import cache
from pathlib import Path

from ...frozen import replace
from ..calculation import Calculator
from ..loading.folder import StoreReader
from ..store import Store
from . import generator, phrasebook, tools
from .calculator import calculate
from .cases import STANDARD_CASES
from .coding_task import CODING_TASK
from .customers import read_customer
from .facts import FACTS, FUNCTIONS

NAME = "Kestrel Supply"
FOLDER = Path(__file__).parent
EXAMPLES = (
    "How much to send 8 kg to zone 5? I'm Silver, zip 98101.",
    "How many days does express take to zone 3 if I order at 3pm?",
    "What do I get back for an opened $200 camera, 10 days ago, dropped off?",
    "What is the return window for furniture?",
)
# An intent comes after any that it extends.
INTENT_FILES = ("words", "orders", "returns", "shipping", "membership", "not_covered")
# The sections that say which parcels cannot ship.
SHIPPING_LIMITS = ("shipping/Services", "shipping/Heavy parcels")


@cache
def kestrel_supply() -> Store:
    """Return the default store, which is loaded only once."""
    store = StoreReader(FOLDER, tools_module=tools).load()
    return replace(
        store,
        folder=None,  # A session finds it by its name, wherever Kestrel is installed.
        customers={id: read_customer(store.records, id) for id in store.customers},
        cases=STANDARD_CASES,
        case_generator=generator,
        coding_task=CODING_TASK,
        intent_files=tuple(FOLDER / "intents" / f"{name}.toml" for name in INTENT_FILES),
        calculator=Calculator(calculate, FUNCTIONS, FACTS, phrasebook, SHIPPING_LIMITS),
        examples=EXAMPLES,
    )
