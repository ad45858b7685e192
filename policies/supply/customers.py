"""Kestrel Supply's customers, who are all birds, and what they have ordered.

An order's age is counted back from the store's own today, which never moves, so no return window ever closes.
"""

from dataclasses import dataclass
from decimal import Decimal

from .facts import Tier, Value


@dataclass(frozen=True)
class Order:
    """`days` is the time since delivery, or None for a parcel that is still on its way."""

    id: str
    item: str
    category: str
    price: float
    shipping_paid: float
    weight_kg: float
    longest_side_cm: int
    days: int | None

    @property
    def paid(self) -> Decimal:
        return Decimal(str(self.price)) + Decimal(str(self.shipping_paid))

    @property
    def age(self) -> str:
        return "not delivered yet" if self.days is None else f"delivered {self.days} days ago"

    def __str__(self) -> str:
        money = f"price ${self.price:.2f}, ${self.shipping_paid:.2f} shipping paid"
        parcel = f"{self.weight_kg:g} kg, {self.longest_side_cm} cm long"
        return f"Order {self.id} ({self.item}): {self.category}, {money}, {parcel}, {self.age}."


@dataclass(frozen=True)
class Customer:
    id: str
    tier: Tier
    zone: int
    postcode: str
    orders: tuple[Order, ...]

    @property
    def summary(self) -> str:
        tier = "no membership" if self.tier == "none" else self.tier.title()
        return f"{tier}, zone {self.zone}, postcode {self.postcode}"

    def order(self, id: str) -> Order | None:
        digits = id.strip().upper().removeprefix("#").removeprefix("KS").strip("- ")
        return next((order for order in self.orders if order.id == f"KS-{digits}"), None)

    def facts(self, order: Order) -> dict[str, Value]:
        """All that the store knows towards a refund. How the item is, and how it comes back, only the customer does."""
        known = ("price", "category", "shipping_paid", "weight_kg", "longest_side_cm")
        account: dict[str, Value] = {"tier": self.tier, "zone": self.zone, "postcode": self.postcode}
        return {name: getattr(order, name) for name in known} | {"days_since_delivery": order.days or 0} | account


def customer(id: str, tier: Tier, zone: int, postcode: str, *orders: Order) -> tuple[str, Customer]:
    return id, Customer(id, tier, zone, postcode, orders)


# fmt: off
CUSTOMERS = dict([
    customer("avocet", "none", 1, "10014",
             Order("KS-1001", "camera", "electronics", 200, 4, 1.2, 25, 10),
             Order("KS-1002", "rain jacket", "apparel", 89, 4, 0.8, 40, 46)),
    customer("bittern", "none", 2, "60607",
             Order("KS-1003", "tent", "outdoor", 180, 11, 6, 70, 12),
             Order("KS-1004", "box of cheese", "perishable", 42, 5, 1.5, 30, 2)),
    customer("curlew", "none", 4, "99201",
             Order("KS-1005", "office chair", "furniture", 150, 38, 14, 95, 5),
             Order("KS-1006", "headphones", "electronics", 120, 22, 0.6, 22, 18)),
    customer("dunlin", "bronze", 4, "98660",
             Order("KS-1007", "backpack", "outdoor", 129.5, 21.2, 2, 65, 30),
             Order("KS-1008", "wool sweater", "apparel", 74, 21.2, 0.7, 35, None)),
    customer("egret", "bronze", 2, "43004",
             Order("KS-1009", "speaker", "electronics", 95, 6.75, 3, 35, 60)),
    customer("fulmar", "bronze", 3, "73301",
             Order("KS-1010", "hiking boots", "apparel", 140, 5.85, 1.8, 38, 20),
             Order("KS-1011", "bag of coffee", "perishable", 24, 5.85, 1, 25, 6)),
    customer("gannet", "silver", 3, "80202",
             Order("KS-1012", "laptop", "electronics", 349.99, 7.2, 4, 45, 20),
             Order("KS-1013", "camping stove", "outdoor", 64, 5.2, 1.4, 28, 40)),
    customer("heron", "silver", 5, "98101",
             Order("KS-1014", "monitor", "electronics", 260, 28.4, 8, 75, 9),
             Order("KS-1015", "down coat", "apparel", 210, 21.6, 1.5, 50, 50)),
    customer("ibis", "silver", 1, "19104",
             Order("KS-1016", "bookshelf", "furniture", 175, 20.2, 19, 180, 13)),
    customer("jackdaw", "gold", 2, "55401",
             Order("KS-1017", "standing desk", "furniture", 420, 0, 24, 150, 18),
             Order("KS-1018", "earbuds", "electronics", 79, 3.25, 0.2, 12, 31)),
    customer("kittiwake", "gold", 5, "99501",
             Order("KS-1019", "kayak", "outdoor", 640, 14, 22, 300, 44),
             Order("KS-1020", "flowers", "perishable", 55, 20.18, 1, 60, 2)),
    customer("lapwing", "gold", 3, "30303",
             Order("KS-1021", "tablet", "electronics", 310, 0, 0.9, 30, 25),
             Order("KS-1022", "hammock", "outdoor", 58, 4.23, 1.1, 40, None)),
])
# fmt: on
