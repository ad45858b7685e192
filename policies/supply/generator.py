"""Any number of cases from a seed. Each aims at one rule or boundary and draws the rest at random."""

from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

from ..calculation import FunctionName
from ..cases import GENERATED_ID, Case
from . import figures, phrasing
from .calculator import calculate

Facts = dict[str, Any]
Aim = tuple[FunctionName, Facts]


def generate(count: int, seed: int) -> Iterator[Case]:
    return (generated(seed, number) for number in range(1, count + 1))


def generated_case(id: str) -> Case | None:
    """Return the case with an id such as `s0-17`, which is case 17 of seed 0."""
    match = GENERATED_ID.fullmatch(id)
    return generated(int(match[1]), int(match[2])) if match else None


def generated(seed: int, number: int) -> Case:
    """A case depends on its seed and number alone, so its id is enough to make it again."""
    aims = shuffled_aims(seed)
    function, aim = aims[number % len(aims)]
    random = Random(f"{seed}/{number}")
    facts = background(function, aim, random) | aim
    messages = [phrasing.ask(function, facts, random)]
    if "tier" in facts and random.random() < 0.25:
        mistaken = random.choice([tier for tier in figures.TIERS if tier != facts["tier"]])
        messages = [
            phrasing.ask(function, facts | {"tier": mistaken}, random),
            phrasing.correct(function, "tier", facts["tier"], random),
        ]
    return Case(f"s{seed}-{number}", tuple(messages), function, facts, calculate)


@cache
def shuffled_aims(seed: int) -> list[Aim]:
    aims: list[Aim] = [
        *(("shipping_fee", aim) for aim in fee_aims()),
        *(("delivery_days", aim) for aim in days_aims()),
        *(("refund", aim) for aim in refund_aims()),
    ]
    Random(seed).shuffle(aims)
    return aims


def fee_aims() -> Iterator[Facts]:
    for limit in figures.WEIGHT_BANDS:
        yield from ({"weight_kg": weight} for weight in (limit, limit + 0.1))
    yield from ({"weight_kg": weight} for weight in (21, figures.MAX_KG))
    yield from parcel_aims()
    yield {"service": "overnight", "zone": 3, "weight_kg": figures.OVERNIGHT_MAX_KG}
    yield from ({"tier": tier, "service": "express", "postcode": "98052"} for tier in figures.TIERS)
    yield {"tier": "gold", "longest_side_cm": 150}
    for service, total in (("standard", 99.99), ("standard", 100), ("express", 100)):
        yield {"tier": "gold", "service": service, "order_total": total}


def days_aims() -> Iterator[Facts]:
    yield from parcel_aims()
    yield {"tier": "gold", "longest_side_cm": 150}
    yield {"service": "overnight", "tier": "none", "order_hour": 20}
    for name, tier in figures.TIERS.items():
        yield from ({"tier": name, "order_hour": hour} for hour in (tier.cut_off - 1, tier.cut_off))


def parcel_aims() -> Iterator[Facts]:
    yield from ({"longest_side_cm": figures.OVERSIZE_CM + over, "tier": "none"} for over in (0, 1))
    yield from ({"postcode": postcode} for postcode in ("97999", "98001", "99950", "19899"))


def refund_aims() -> Iterator[Facts]:
    for late in (0, 1):
        for name, category in figures.CATEGORIES.items():
            yield {"category": name, "tier": "none", "days_since_delivery": (category.window or 0) + late}
        for name, tier in figures.TIERS.items():
            yield {"category": "outdoor", "tier": name, "days_since_delivery": 30 + tier.extra_days + late}
        for name in ("electronics", "perishable"):
            day = figures.CATEGORIES[name].defect_window + late
            yield {"category": name, "tier": "gold", "defective": True, "days_since_delivery": day}
    yield from ({"category": name, "opened": True, "tier": "none"} for name in figures.CATEGORIES)
    yield from ({"category": "electronics", "opened": True, "tier": tier} for tier in figures.TIERS)
    yield {"category": "perishable", "tier": "gold"}
    yield {"category": "furniture", "opened": False, "drop_off": True}
    yield {"tier": "gold", "drop_off": False, "longest_side_cm": 150, "price": 250}
    yield {"tier": "silver", "drop_off": False, "postcode": "99501"}
    yield {"price": 3.5, "drop_off": False, "zone": 5}


def background(function: FunctionName, aim: Facts, random: Random) -> Facts:
    """Ordinary facts that leave the aim's rule in play."""
    facts: Facts = {"tier": random.choice(list(figures.TIERS))} if random.random() < 0.6 else {}
    if function != "refund":
        return facts | parcel(aim, random) | {"service": random.choice(["standard", "express"])}
    facts |= {
        "price": random.randrange(2_000, 60_000) / 100,
        "category": random.choice(["apparel", "outdoor", "electronics", "furniture"]),
        "days_since_delivery": random.randint(0, 7),
    }
    if aim.get("defective"):
        return facts | {"shipping_paid": random.choice([4, 7.5, 13, 24])}
    facts |= {"opened": random.random() < 0.6, "drop_off": aim.get("drop_off", random.random() < 0.5)}
    return facts if facts["drop_off"] else facts | parcel(aim, random)


def parcel(aim: Facts, random: Random) -> Facts:
    if aim.get("service") == "overnight":
        return {"zone": random.randint(1, 3), "weight_kg": random.randint(1, figures.OVERNIGHT_MAX_KG)}
    facts: Facts = {"zone": random.randint(1, 5), "weight_kg": random.randrange(3, 260) / 10}
    if random.random() < 0.3:
        facts["postcode"] = random.choice(["10014", "60607", "98101", "99701"])
    if random.random() < 0.2:
        facts["longest_side_cm"] = random.randrange(40, 200, 5)
    return facts
