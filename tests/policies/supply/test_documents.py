"""The documents that agents read hold the same figures as the calculator that grades them."""

import re

import pytest

from kestrel.policies.supply import figures as f
from kestrel.policies.supply.generator import generate
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.requests import estimate_tokens

SECTIONS = kestrel_supply().sections
MEMBERS = {name.title(): tier for name, tier in f.TIERS.items() if name != "none"}
CATEGORIES = {name.title(): category for name, category in f.CATEGORIES.items()}


def table(section):
    rows = [line.strip("| ").split(" | ") for line in SECTIONS[section].text.splitlines() if line.startswith("|")]
    return {name: cells for name, *cells in rows[2:]}


def last_column(section):
    return {name: cells[-1] for name, cells in table(section).items()}


def test_the_shipping_tables():
    assert table("shipping/Base rates") == {str(z): [f"${r}" for r in rates] for z, rates in f.BASE_RATES.items()}
    assert re.findall(r"Up to (\d+) kg", SECTIONS["shipping/Base rates"].text) == list(map(str, f.WEIGHT_BANDS))
    assert last_column("shipping/Services") == {name.title(): str(times) for name, times in f.MULTIPLIERS.items()}
    days = {str(zone): [str(f.DAYS[service][zone]) for service in ("standard", "express")] for zone in f.BASE_RATES}
    assert table("shipping/Delivery times") == days


def test_the_returns_tables():
    windows = {name: f"{c.window} days" if c.window else "none" for name, c in CATEGORIES.items()}
    assert last_column("returns/Return windows") == windows
    fees = {
        n: f"{c.restocking_percent}%" if c.restocking_percent else "none" for n, c in CATEGORIES.items() if c.window
    }
    assert last_column("returns/Restocking fees") == fees


@pytest.mark.parametrize(
    ("section", "cell"),
    [
        ("Shipping discount", lambda tier: f"{tier.discount_percent}%"),
        ("Later cut-off", lambda tier: f"{tier.cut_off}:00"),
        ("More days to return", lambda tier: str(tier.extra_days)),
        ("Lower restocking fees", lambda tier: {1: "whole", 0.5: "half", 0: "waived"}[tier.restocking_share]),
    ],
)
def test_the_membership_tables(section, cell):
    assert last_column(f"membership/{section}") == {name: cell(tier) for name, tier in MEMBERS.items()}


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("shipping/Heavy parcels", f"${f.PER_EXTRA_KG} for each started kilogram above {f.WEIGHT_BANDS[-1]}."),
        ("shipping/Heavy parcels", f"heaviest parcel we ship is {f.MAX_KG} kg"),
        ("shipping/Services", f"zones 1 to {max(f.DAYS['overnight'])}, for parcels of up to {f.OVERNIGHT_MAX_KG} kg"),
        ("shipping/Oversize parcels", f"above {f.OVERSIZE_CM} cm"),
        ("shipping/Oversize parcels", f"${f.OVERSIZE_SURCHARGE} and takes {f.OVERSIZE_DAYS} more day"),
        ("shipping/Remote addresses", f"begins with {' or '.join(f.REMOTE_PREFIXES)},"),
        ("shipping/Remote addresses", f"${f.REMOTE_SURCHARGE} and takes {f.REMOTE_DAYS} more days"),
        ("shipping/Delivery times", f"Overnight takes {max(f.DAYS['overnight'].values())} day "),
        ("shipping/Order cut-off", f"at or after {f.TIERS['none'].cut_off}:00"),
        ("returns/Defective items", f"within {f.CATEGORIES['apparel'].defect_window} days of delivery"),
        ("returns/Defective items", f"within {f.CATEGORIES['perishable'].defect_window} days for perishable"),
        ("membership/Gold shipping benefits", f"${f.GOLD_FREE_FROM} or more"),
    ],
)
def test_the_figures_in_prose(section, words):
    assert words in SECTIONS[section].text


def test_every_step_cites_a_real_section():
    assert {section for case in generate(200, 0) for section in case.working.sections} <= SECTIONS.keys()


def test_no_policy_gives_away_anothers_rules():
    store = kestrel_supply()
    assert not re.search("member|bronze|silver|gold", store.policy("returns").text, re.IGNORECASE)
    assert not re.search("bronze|silver|gold", store.policy("shipping").text, re.IGNORECASE)
    assert "membership team" in store.policy("shipping").sections[0].text


@pytest.mark.parametrize(("policy", "tokens"), [("shipping", 1200), ("returns", 900), ("membership", 750)])
def test_the_documents_are_near_their_sizes(policy, tokens):
    assert estimate_tokens(kestrel_supply().policy(policy).text) == pytest.approx(tokens, rel=0.1)
