"""Every figure in Kestrel Supply's policies. A test checks that the documents give the same ones."""

from decimal import Decimal

from ...frozen import Frozen

# The upper limit of each weight band, in kilograms.
WEIGHT_BANDS = (2, 5, 10, 20)
# By zone, the rate in dollars for each weight band.
BASE_RATES = {
    zone: tuple(map(Decimal, rates.split()))
    for zone, rates in {
        1: "4.00  6.00  9.00 14.00",
        2: "5.00  7.50 11.00 17.00",
        3: "6.50  9.00 13.00 20.00",
        4: "8.00 11.00 15.50 24.00",
        5: "9.50 13.00 18.00 28.00",
    }.items()
}
PER_EXTRA_KG = Decimal("1.25")
MAX_KG = 40

MULTIPLIERS = {"standard": Decimal(1), "express": Decimal("1.5"), "overnight": Decimal("2.5")}
# Business days to deliver, by service and then by zone.
DAYS = {
    "standard": {1: 2, 2: 3, 3: 4, 4: 5, 5: 7},
    "express": {1: 1, 2: 2, 3: 2, 4: 3, 5: 4},
    "overnight": {1: 1, 2: 1, 3: 1},
}
OVERNIGHT_MAX_KG = 10

OVERSIZE_CM = 120
OVERSIZE_SURCHARGE = Decimal("9.00")
OVERSIZE_DAYS = 1
# A postcode that begins with one of these is remote.
REMOTE_PREFIXES = ("98", "99")
REMOTE_SURCHARGE = Decimal("14.00")
REMOTE_DAYS = 2
# The order total from which Gold members pay no base rate for standard shipping.
GOLD_FREE_FROM = Decimal("100.00")


class Category(Frozen):
    """The return rules for one kind of goods.

    `window` is the number of days in which they can be returned for a change of mind, or None if they cannot be.
    `defect_window` is the number of days in which they can be returned for a defect.
    """

    window: int | None
    restocking_percent: int
    defect_window: int = 90


CATEGORIES = {
    "apparel": Category(window=45, restocking_percent=0),
    "outdoor": Category(window=30, restocking_percent=5),
    "electronics": Category(window=15, restocking_percent=12),
    "furniture": Category(window=7, restocking_percent=20),
    "perishable": Category(window=None, restocking_percent=0, defect_window=3),
}


class TierBenefits(Frozen):
    """What a membership tier gives.

    `discount_percent` comes off the shipping rate, and `extra_days` are added to a return window. `restocking_share` is
    the part of a restocking fee that the member pays. An order placed before the hour `cut_off` leaves the same day.
    """

    discount_percent: int
    extra_days: int
    restocking_share: Decimal
    cut_off: int


TIERS = {
    "none": TierBenefits(discount_percent=0, extra_days=0, restocking_share=Decimal(1), cut_off=14),
    "bronze": TierBenefits(discount_percent=10, extra_days=0, restocking_share=Decimal(1), cut_off=14),
    "silver": TierBenefits(discount_percent=20, extra_days=7, restocking_share=Decimal("0.5"), cut_off=16),
    "gold": TierBenefits(discount_percent=35, extra_days=15, restocking_share=Decimal(0), cut_off=18),
}
