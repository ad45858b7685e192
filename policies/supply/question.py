"""A customer's question to Kestrel Supply: the facts known so far, and those that are still to be asked for."""

import re
from contextlib import suppress
from dataclasses import field

from ...frozen import Frozen, replace
from ..calculation import Facts, FunctionName, StatedFacts, Step, Value
from .calculator import calculate, shippable_parcel
from .facts import ACCEPTED_FACTS, FUNCTIONS, REQUIRED_FACTS
from .figures import MAX_KG
from .normalization import normalize
from .short_answers import read_short_answers

# How to ask for each fact.
REQUESTS = {
    "zone": "Which zone are you in, from 1 to 5?",
    "weight_kg": "How many kilograms does the parcel weigh?",
    "price": "What did you pay for it in all?",
    "category": "Is it apparel, outdoor gear, electronics, furniture or perishable?",
    "days_since_delivery": "How many days ago was it delivered?",
    "opened": "Have you opened it?",
    "drop_off": "Will you drop it off at a counter, rather than post it?",
    "shipping_paid": "What did you pay for shipping?",
    "defective": "Is anything wrong with it?",
    "postcode": "What is your postcode?",
    "longest_side_cm": "How many centimetres is its longest side?",
    "service": "Do you want standard, express or overnight?",
    "tier": "Which membership tier do you have?",
    "order_total": "What does the order come to?",
    "order_hour": "At what time will you order?",
}
# The facts that have a default but could change the figure, and how to refer to each.
OPTIONAL_FACTS = {
    "tier": "a membership tier",
    "service": "a faster service",
    "postcode": "a postcode",
    "longest_side_cm": "a large size",
    "order_total": "an order total",
    "order_hour": "the time of the order",
}
# How to describe each fact. A template is looked up by the fact's name and value, then by its name alone.
DESCRIPTIONS: dict[str | tuple[str, Value], str] = {
    "zone": "zone {}",
    "weight_kg": "{} kg",
    "postcode": "postcode {}",
    "longest_side_cm": "{} cm long",
    "order_total": "a ${:,.2f} order",
    "order_hour": "ordered at {}:00",
    "price": "a price of ${:,.2f}",
    "days_since_delivery": "day {}",
    "shipping_paid": "${:,.2f} shipping paid",
    "tier": "{} tier",
    ("tier", "none"): "no membership",
    ("opened", True): "opened",
    ("opened", False): "unopened",
    ("defective", True): "defective",
    ("defective", False): "nothing wrong",
    ("drop_off", True): "dropped off",
    ("drop_off", False): "posted back",
}
TOO_LATE = "I'm sorry, it is too late to return it, unless it is faulty or a membership gives you longer."
TOO_LATE_FOR_A_FAULT = "Unfortunately it was delivered too long ago for that, so no refund is due."
ONLY_IF_SPOILED = "If it arrived spoiled, please tell me so."
# The value of `service` for a customer who asks for whichever is quickest.
FASTEST = "fastest"
# The fact that a number with no unit corrects, as in "oops, it's 5.5".
MAIN_NUMBERS: dict[FunctionName, str] = {"shipping_fee": "weight_kg", "delivery_days": "zone"}
# Words that show that an amount is meant as a new price.
NEW_PRICE = re.compile(r"\b(paid|cost|price|was|what if|what about|and for|actually)\b", re.IGNORECASE)
WINDOW_SECTIONS = ("returns/Return windows", "returns/Defective items", "membership/More days to return")


class SupplyQuestion(Frozen):
    """Kestrel Supply's implementation of the `Question` protocol.

    `stated` holds the facts from the customer's messages, and `account` those from their account if they are signed in.
    """

    function: FunctionName
    stated: StatedFacts
    account: StatedFacts = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{FUNCTIONS[self.function].title} for {self.details}?"

    @property
    def facts(self) -> dict[str, Value]:
        """The facts to calculate with: those that were stated clearly, and those from the account."""
        known = dict(self.stated)
        if "order" in known and "price" in known:
            known["order_total"] = known["price"]  # An order has one item, and its price comes from the record.
        elif "category" in known:
            # An item with a price is an order of at least that much.
            known.setdefault("order_total", known.get("price"))
        # The account's address applies, unless the customer names a zone and is not asking about one of their orders.
        if "zone" not in known or "order" in known:
            known = self.account | known
        if self.account:
            known["tier"] = self.account["tier"]  # The account overrides any tier that the customer claims.
        facts = {name: value for name in ACCEPTED_FACTS[self.function] if (value := known.get(name)) is not None}
        if facts.get("service") == FASTEST:
            facts["service"] = fastest_service(facts)
        return facts

    @property
    def policy(self) -> str:
        """The name of the policy that the question chiefly belongs to."""
        return "returns" if self.function == "refund" else "shipping"

    @property
    def details(self) -> str:
        """The facts in words, such as "zone 5, 8 kg"."""
        details = ", ".join(describe_fact(name, value) for name, value in self.facts.items())
        return f"each parcel, with {details}" if self.is_for_one_of_several else details

    @property
    def is_for_one_of_several(self) -> bool:
        return "parcels" in self.stated

    @property
    def condition(self) -> str:
        """The state of a returned item and how it comes back, such as "opened, dropped off"."""
        facts = self.facts
        names = [name for name in ("opened", "defective", "drop_off") if name in facts] or ["defective"]
        return ", ".join(DESCRIPTIONS[name, facts.get(name, False)] for name in names)

    def with_facts(self, facts: StatedFacts) -> "SupplyQuestion":
        """Return the same question with some facts added or replaced."""
        return replace(self, stated=self.stated | facts)

    def followed_by(self, function: FunctionName, facts: StatedFacts, message: str) -> "SupplyQuestion":
        """Return the question after a message. Another parcel or item keeps only the tier from the earlier facts."""
        if facts.keys() <= {"price", "order_total"} and "price" in self.facts and not NEW_PRICE.search(message):
            facts = {}  # "$176? That seems low" quotes the agent's figure back, and does not change the price.
        if not facts and function == self.function and MAIN_NUMBERS.get(function) in self.stated:
            facts = read_short_answers(normalize(message), [MAIN_NUMBERS[function]], {})
        changed = {name for name, value in facts.items() if self.stated.get(name, value) != value}
        kept = dict(self.stated)
        if self.is_other_subject(function, facts, changed):
            kept = {name: value for name, value in kept.items() if name == "tier"}
        elif "zone" in changed:
            kept.pop("postcode", None)
        return SupplyQuestion(function, kept | facts, self.account)

    def is_other_subject(self, function: FunctionName, facts: StatedFacts, changed: set[str]) -> bool:
        """Return whether some facts, of which some have `changed`, are about another order, parcel or item."""
        is_refund = function == "refund"
        if is_refund != (self.function == "refund") or "order" in changed:
            return True
        if "order" in self.stated:
            return "order" not in facts
        if is_refund and "category" in changed:
            return True
        # Giving every required fact again, with a change, starts afresh. One fact alone is only a follow-up.
        required = set(REQUIRED_FACTS[function])
        return len(required) > 1 and required <= facts.keys() and bool(required & changed)

    def settled_steps(self) -> list[Step]:
        """Return the steps that the missing facts cannot change: a return's window, and whether it is still open."""
        facts = self.facts
        if self.function != "refund" or "category" not in facts or self.stated.get("defective", False) is not False:
            return []
        try:
            steps = calculate("refund", {"price": 1, "days_since_delivery": 0, **facts}).steps
        except ValueError:
            return []
        window_steps = [step for step in steps if step.section in WINDOW_SECTIONS]
        return window_steps if "days_since_delivery" in facts else window_steps[:-1]

    @property
    def is_too_late(self) -> bool:
        """Whether an item can no longer be returned, whatever it cost."""
        if self.function != "refund" or not self.facts.keys() >= {"category", "days_since_delivery"}:
            return False
        with suppress(ValueError):
            return not calculate("refund", {**self.facts, "price": 1, "drop_off": True}).answer
        return False

    def alternative(self) -> "SupplyQuestion | None":
        """Return the question to answer if this one has no answer, as express stands in for overnight."""
        return self.with_facts({"service": "express"}) if self.facts.get("service") == "overnight" else None

    def missing_facts(self) -> list[str]:
        """Return the names of the facts to ask for: required ones first, then any that were left in doubt."""
        facts = self.facts
        required = REQUIRED_FACTS[self.function]
        mentioned = [name for name in ACCEPTED_FACTS[self.function] if name in self.stated and name not in required]
        missing = [name for name in (*required, *mentioned) if name not in facts]
        if missing or self.function != "refund":
            return missing
        return self.missing_refund_facts()

    def missing_refund_facts(self) -> list[str]:
        """Return the facts that a refund needs beyond the required ones. One that would not change it is left out."""
        facts = self.facts
        # Each fact is tried with a value other than its default, to see whether the refund changes.
        trial_values: dict[str, Value] = {"opened": True, "shipping_paid": 1}
        if "zone" not in self.stated:  # A customer who has described a parcel is going to post it.
            trial_values["drop_off"] = True
        missing = []
        try:
            working = calculate("refund", facts)
            for name, value in trial_values.items():
                if name not in facts and calculate("refund", facts | {name: value}).answer != working.answer:
                    missing.append(name)
        except ValueError:
            return []
        if missing or "shipping" not in working.needs:
            return missing
        # The item is posted back, and the cost of the label depends on the parcel.
        return [name for name in REQUIRED_FACTS["shipping_fee"] if name not in facts]

    def request_for_facts(self) -> str:
        """Return a reply that asks for the missing facts, or an empty string if none is missing.

        Since the customer has to answer anyway, the reply also lists the optional facts that could change the figure.
        """
        missing = self.missing_facts()
        if not missing:
            return ""
        if float(self.facts.get("weight_kg", 0)) > MAX_KG:
            return f"I'm sorry, nothing with a weight above {MAX_KG} kg ships."
        if self.is_too_late:
            return TOO_LATE_FOR_A_FAULT if self.facts.get("defective") else TOO_LATE
        if self.facts.get("category") == "perishable" and not self.stated.get("defective"):
            return ONLY_IF_SPOILED
        sentences = [REQUESTS[name] for name in missing]
        optional = [OPTIONAL_FACTS[name] for name in self.optional_facts(missing)]
        if optional:
            sentences.append(f"If any of these applies, please tell me: {', '.join(optional)}.")
        if self.function == "refund" and "defective" not in self.stated and "zone" not in missing:
            sentences.append("If it is faulty, please tell me that too.")
        return " ".join(sentences)

    def optional_facts(self, missing: list[str]) -> list[str]:
        """Return the names of the optional facts that are worth raising along with the `missing` ones."""
        covered = {*self.facts, *missing}
        names = [name for name in OPTIONAL_FACTS if name in ACCEPTED_FACTS[self.function] and name not in covered]
        if self.function != "refund":
            return names
        # A refund is asked about in two rounds: first the item, and then the parcel that it is posted back in.
        if self.facts.get("defective"):
            return []
        parcel_facts = ("postcode", "longest_side_cm")
        if "zone" in missing:
            return [name for name in names if name in parcel_facts]
        return [name for name in names if name not in parcel_facts]


def fastest_service(facts: Facts) -> str:
    """Return overnight for a parcel that can go by it, and otherwise express."""
    try:
        shippable_parcel({**facts, "service": "overnight"})
    except ValueError:
        return "express"
    return "overnight"


def facts_requested(reply: str) -> list[str]:
    """Return the facts that a reply asks for in the very words of `request_for_facts`, in the order that it asks."""
    positions = {name: reply.find(request) for name, request in REQUESTS.items()}
    return sorted((name for name in positions if positions[name] >= 0), key=positions.__getitem__)


def describe_fact(name: str, value: Value) -> str:
    """Return a fact in a few words, such as "8 kg"."""
    template = DESCRIPTIONS.get((name, value)) or DESCRIPTIONS.get(name, "{}")
    return template.format(value)
