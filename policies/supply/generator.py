"""Generate any number of cases from a seed.

Each case has a target: a few facts that test one rule, or one side of a boundary. Its other facts are random.

Sessions and benchmarks refer to cases by id, so the order of the targets and of the random draws must not change.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from random import Random

from ..calculation import Facts, FunctionName, Value
from ..cases import GENERATED_ID, Case
from . import figures, phrasing
from .calculator import calculate

# Of the customers who give a tier, this share first give a wrong one and then correct it.
WRONG_TIER_RATE = 0.25


def generate(count: int, seed: int) -> Iterator[Case]:
    """Yield the first `count` cases of a seed."""
    return (generate_case(seed, number) for number in range(1, count + 1))


@lru_cache(maxsize=256)  # A benchmark looks a case up several times for each attempt.
def generated_case(id: str) -> Case | None:
    """Return the case with an id such as `s0-17`, which is case 17 of seed 0."""
    match = GENERATED_ID.fullmatch(id)
    return generate_case(int(match[1]), int(match[2])) if match else None


def generate_case(seed: int, number: int) -> Case:
    """Return one case of a seed. It depends on the seed and the number alone, so its id is enough to make it again."""
    targets = shuffled_targets(seed)
    function, target = targets[number % len(targets)]
    random = Random(f"{seed}/{number}")
    facts = {**random_facts(function, target, random), **target}
    messages = [phrasing.write_question(function, facts, random)]
    if "tier" in facts and random.random() < WRONG_TIER_RATE:
        wrong_tier = random.choice([tier for tier in figures.TIERS if tier != facts["tier"]])
        messages = [
            phrasing.write_question(function, facts | {"tier": wrong_tier}, random),
            phrasing.write_correction(function, "tier", facts["tier"], random),
        ]
    return Case(f"s{seed}-{number}", tuple(messages), function, facts, calculate)


@cache
def shuffled_targets(seed: int) -> list[tuple[FunctionName, Facts]]:
    """Return every target with its function, in the order in which a seed's cases cycle through them."""
    targets: list[tuple[FunctionName, Facts]] = [
        *(("shipping_fee", target) for target in shipping_fee_targets()),
        *(("delivery_days", target) for target in delivery_days_targets()),
        *(("refund", target) for target in refund_targets()),
    ]
    Random(seed).shuffle(targets)
    return targets


def shipping_fee_targets() -> Iterator[Facts]:
    """Yield targets for the weight bands, the surcharges, overnight's limits and each tier's benefits."""
    for limit in figures.WEIGHT_BANDS:
        yield {"weight_kg": limit}
        yield {"weight_kg": limit + 0.1}
    yield {"weight_kg": 21}
    yield {"weight_kg": figures.MAX_KG}
    yield from parcel_targets()
    yield {"service": "overnight", "zone": 3, "weight_kg": figures.OVERNIGHT_MAX_KG}
    for tier in figures.TIERS:
        yield {"tier": tier, "service": "express", "postcode": "98052"}
    yield {"tier": "gold", "longest_side_cm": 150}
    yield {"tier": "gold", "service": "standard", "order_total": 99.99}
    yield {"tier": "gold", "service": "standard", "order_total": 100}
    yield {"tier": "gold", "service": "express", "order_total": 100}


def delivery_days_targets() -> Iterator[Facts]:
    """Yield targets for each cause of delay, with both sides of each tier's cut-off hour."""
    yield from parcel_targets()
    yield {"tier": "gold", "longest_side_cm": 150}
    yield {"service": "overnight", "tier": "none", "order_hour": 20}
    for tier, benefits in figures.TIERS.items():
        yield {"tier": tier, "order_hour": benefits.cut_off - 1}
        yield {"tier": tier, "order_hour": benefits.cut_off}


def parcel_targets() -> Iterator[Facts]:
    """Yield both sides of the oversize limit, and postcodes that are remote or nearly so."""
    yield {"longest_side_cm": figures.OVERSIZE_CM, "tier": "none"}
    yield {"longest_side_cm": figures.OVERSIZE_CM + 1, "tier": "none"}
    for postcode in ("97999", "98001", "99950", "19899"):
        yield {"postcode": postcode}


def refund_targets() -> Iterator[Facts]:
    """Yield targets for the return windows, the restocking fees and the cost of a return label."""
    yield from return_window_targets(days_late=0)
    yield from return_window_targets(days_late=1)
    for category in figures.CATEGORIES:
        yield {"category": category, "opened": True, "tier": "none"}
    for tier in figures.TIERS:
        yield {"category": "electronics", "opened": True, "tier": tier}
    yield {"category": "perishable", "tier": "gold"}
    yield {"category": "furniture", "opened": False, "drop_off": True}
    yield {"tier": "gold", "drop_off": False, "longest_side_cm": 150, "price": 250}
    yield {"tier": "silver", "drop_off": False, "postcode": "99501"}
    yield {"price": 3.5, "drop_off": False, "zone": 5}  # The label costs more than the item.


def return_window_targets(days_late: int) -> Iterator[Facts]:
    """Yield, for each kind of return window, a return that comes `days_late` days after its last day."""
    for category, rules in figures.CATEGORIES.items():
        last_day = rules.window or 0
        yield {"category": category, "tier": "none", "days_since_delivery": last_day + days_late}
    for tier, benefits in figures.TIERS.items():
        last_day = 30 + benefits.extra_days  # The window for outdoor goods is 30 days.
        yield {"category": "outdoor", "tier": tier, "days_since_delivery": last_day + days_late}
    for category in ("electronics", "perishable"):
        last_day = figures.CATEGORIES[category].defect_window
        yield {"category": category, "tier": "gold", "defective": True, "days_since_delivery": last_day + days_late}


def random_facts(function: FunctionName, target: Facts, random: Random) -> Facts:
    """Return ordinary facts to go with a target, which do not stop its rule from applying."""
    facts: dict[str, Value] = {}
    if random.random() < 0.6:
        facts["tier"] = random.choice(list(figures.TIERS))
    if function == "refund":
        facts.update(random_return(target, random))
    else:
        facts.update(random_parcel(target, random))
        facts["service"] = random.choice(["standard", "express"])
    return facts


def random_return(target: Facts, random: Random) -> Facts:
    """Return the facts of an item that is returned in time, with those of its parcel if it is posted back."""
    facts: dict[str, Value] = {
        "price": random.randrange(2_000, 60_000) / 100,
        "category": random.choice(["apparel", "outdoor", "electronics", "furniture"]),
        "days_since_delivery": random.randint(0, 7),
    }
    if target.get("defective"):
        facts["shipping_paid"] = random.choice([4, 7.5, 13, 24])
        return facts
    facts["opened"] = random.random() < 0.6
    facts["drop_off"] = target.get("drop_off", random.random() < 0.5)
    if not facts["drop_off"]:
        facts.update(random_parcel(target, random))
    return facts


def random_parcel(target: Facts, random: Random) -> Facts:
    """Return the facts of a parcel that can go by the target's service."""
    if target.get("service") == "overnight":
        return {"zone": random.randint(1, 3), "weight_kg": random.randint(1, figures.OVERNIGHT_MAX_KG)}
    facts: dict[str, Value] = {"zone": random.randint(1, 5), "weight_kg": random.randrange(3, 260) / 10}
    if random.random() < 0.3:
        facts["postcode"] = random.choice(["10014", "60607", "98101", "99701"])
    if random.random() < 0.2:
        facts["longest_side_cm"] = random.randrange(40, 200, 5)
    return facts
