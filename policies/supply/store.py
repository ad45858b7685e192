"""Put Kestrel Supply together as a Store."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..calculation import Calculator
from ..loading.documents import load_store
from ..loading.files import toml_files
from ..store import Store, StoreTool
from . import generator, phrasebook
from .calculator import calculate
from .cases import STANDARD_CASES
from .coding_task import CODING_TASK
from .customers import read_customer
from .facts import FACTS, FUNCTIONS
from .tools import lookup_order, process_refund

NAME = "Kestrel Supply"
FOLDER = Path(__file__).parent
STARTERS = (
    "I'm Silver. What does 8 kg to zone 5 cost? Zip 98101.",
    "How many days is express to zone 3 if I order at 3pm?",
    "I want to return a $200 camera that came 10 days ago.",
)
EXAMPLES = (
    "How much to send 8 kg to zone 5? I'm Silver, zip 98101.",
    "How many days does express take to zone 3 if I order at 3pm?",
    "What do I get back for an opened $200 camera, 10 days ago, dropped off?",
    "What is the return window for furniture?",
)
# The sections that say which parcels cannot ship.
SHIPPING_LIMITS = ("shipping/Services", "shipping/Heavy parcels")


@cache
def kestrel_supply() -> Store:
    """Return the default store, which is loaded only once."""
    records = json.loads((FOLDER / "records.json").read_bytes())
    tools = (StoreTool(lookup_order, read_only=True), StoreTool(process_refund))
    return replace(
        load_store(FOLDER / "policies", tools=tools),
        name=NAME,
        records=records,
        customers={id: read_customer(records, id) for id in records["customers"]},
        cases=STANDARD_CASES,
        case_generator=generator,
        coding_task=CODING_TASK,
        scenario_files=toml_files(FOLDER / "scenarios"),
        persona_files=toml_files(FOLDER / "personas"),
        calculator=Calculator(calculate, FUNCTIONS, FACTS, phrasebook, SHIPPING_LIMITS),
        starters=STARTERS,
        examples=EXAMPLES,
    )
