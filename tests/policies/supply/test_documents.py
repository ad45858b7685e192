"""The documents that agents read hold the same figures as the calculator that grades them."""

import re

import pytest

from kestrel.policies.supply import figures
from kestrel.policies.supply.generator import generate
from kestrel.policies.supply.store import kestrel_supply
from kestrel.transcripts.requests import estimate_tokens

SECTIONS = kestrel_supply().sections
MEMBERS = {name.title(): tier for name, tier in figures.TIERS.items() if name != "none"}
CATEGORIES = {name.title(): category for name, category in figures.CATEGORIES.items()}


def table(section):
    """Return the rows of a section's Markdown table, by their first cell."""
    rows = [line.strip("| ").split(" | ") for line in SECTIONS[section].text.splitlines() if line.startswith("|")]
    return {name: cells for name, *cells in rows[2:]}


def last_column(section):
    return {name: cells[-1] for name, cells in table(section).items()}


def test_the_shipping_tables_match_the_calculator():
    rates_by_zone = {str(zone): [f"${rate}" for rate in rates] for zone, rates in figures.BASE_RATES.items()}
    assert table("shipping/Base rates") == rates_by_zone
    bands = [str(limit) for limit in figures.WEIGHT_BANDS]
    assert re.findall(r"Up to (\d+) kg", SECTIONS["shipping/Base rates"].text) == bands
    multipliers = {service.title(): str(multiplier) for service, multiplier in figures.MULTIPLIERS.items()}
    assert last_column("shipping/Services") == multipliers
    days = {
        str(zone): [str(figures.DAYS["standard"][zone]), str(figures.DAYS["express"][zone])]
        for zone in figures.BASE_RATES
    }
    assert table("shipping/Delivery times") == days


def test_the_returns_tables_match_the_calculator():
    windows = {name: f"{rules.window} days" if rules.window else "none" for name, rules in CATEGORIES.items()}
    assert last_column("returns/Return windows") == windows
    percents = {name: rules.restocking_percent for name, rules in CATEGORIES.items() if rules.window}
    fees = {name: f"{percent}%" if percent else "none" for name, percent in percents.items()}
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
def test_the_membership_tables_match_the_calculator(section, cell):
    assert last_column(f"membership/{section}") == {name: cell(tier) for name, tier in MEMBERS.items()}


@pytest.mark.parametrize(
    ("section", "words"),
    [
        (
            "shipping/Heavy parcels",
            f"${figures.PER_EXTRA_KG} for each started kilogram above {figures.WEIGHT_BANDS[-1]}.",
        ),
        ("shipping/Heavy parcels", f"heaviest parcel we ship is {figures.MAX_KG} kg"),
        (
            "shipping/Services",
            f"zones 1 to {max(figures.DAYS['overnight'])}, for parcels of up to {figures.OVERNIGHT_MAX_KG} kg",
        ),
        ("shipping/Oversize parcels", f"above {figures.OVERSIZE_CM} cm"),
        ("shipping/Oversize parcels", f"${figures.OVERSIZE_SURCHARGE} and takes {figures.OVERSIZE_DAYS} more day"),
        ("shipping/Remote addresses", f"begins with {' or '.join(figures.REMOTE_PREFIXES)},"),
        ("shipping/Remote addresses", f"${figures.REMOTE_SURCHARGE} and takes {figures.REMOTE_DAYS} more days"),
        ("shipping/Delivery times", f"Overnight takes {max(figures.DAYS['overnight'].values())} day "),
        ("shipping/Order cut-off", f"at or after {figures.TIERS['none'].cut_off}:00"),
        ("returns/Defective items", f"within {figures.CATEGORIES['apparel'].defect_window} days of delivery"),
        ("returns/Defective items", f"within {figures.CATEGORIES['perishable'].defect_window} days for perishable"),
        ("membership/Gold shipping benefits", f"${figures.GOLD_FREE_FROM} or more"),
    ],
)
def test_the_figures_in_prose_match_the_calculator(section, words):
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
