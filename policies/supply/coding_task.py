"""The coding task: write the calculator from the policies, against 5 public tests and 60 hidden ones."""

from functools import cache

from ..calculation import FunctionName
from ..cases import Case, CodingTask
from .cases import STANDARD_CASES
from .generator import generate

FILE = "kestrel.py"
TASK = f"""\
Please write `{FILE}`, with these three functions. They must follow every rule in the shipping, returns and \
membership policies.

```python
def shipping_fee(zone, weight_kg, service="standard", postcode="", longest_side_cm=0, tier="none", order_total=0)
def delivery_days(zone, weight_kg=1, service="standard", postcode="", longest_side_cm=0, tier="none", order_hour=9)
def refund(price, category, days_since_delivery, opened=False, defective=False, shipping_paid=0, tier="none",
           drop_off=False, zone=1, weight_kg=1, postcode="", longest_side_cm=0)
```

They are called with keywords, and return dollars rounded to the cent, or business days. Names are in lower case: \
`service` is standard, express or overnight; `tier` is none, bronze, silver or gold; `category` is apparel, outdoor, \
electronics, furniture or perishable. `order_hour` is from 0 to 23. The last four arguments of `refund` describe the \
parcel that is posted back when `drop_off` is false. No test passes a parcel that cannot ship."""

PUBLIC_IDS = ("band-limit", "silver-remote", "late-remote", "opened-camera", "posted-tent")
PUBLIC_CASES = tuple(case for case in STANDARD_CASES if case.id in PUBLIC_IDS)
HIDDEN_CASE_COUNTS: dict[FunctionName, int] = {"shipping_fee": 20, "delivery_days": 14, "refund": 26}
# This seed's cases catch each of the mistakes that Kestrel's own tests put into a solution.
SEED = 163


@cache
def hidden_cases() -> tuple[Case, ...]:
    """Return the cases that a solution is graded on. They are generated, and each tests a rule or a boundary."""
    candidates = list(generate(200, SEED))
    cases: list[Case] = []
    for function, count in HIDDEN_CASE_COUNTS.items():
        cases_of_function = [case for case in candidates if case.function == function]
        cases += cases_of_function[:count]
    return tuple(cases)


CODING_TASK = CodingTask(FILE, TASK, PUBLIC_CASES, hidden_cases, typical_case="silver-laptop")
