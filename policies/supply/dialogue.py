"""Follow a customer's messages to the figure that the last one asks for, and the facts given so far."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..calculation import FunctionName, StatedFacts, Value
from ..numbers import NUMBER, read_number
from .calculator import calculate
from .extraction import read_facts, read_function, tidy
from .facts import ACCEPTED, FACTS, FUNCTIONS, REQUIRED

# Asked about a rule, and not for a figure, unless the message also gives a measure.
ABOUT_A_RULE = re.compile(
    r"polic|window|benefit|perk|\brules?\b|restocking|surcharge|cut-?off|exchange|how long do i have|\btiers\b"
    r"|^(do you|where|how (do|can) i)|what does \w+ (get|give|include)|(much|price|cost).{0,20}(membership|year|join)"
    r"|membership (cost|fee|price)|tell me about|(when|how) .{0,20}refunds? (paid|arrive)"
)
NEW_PRICE = r"\b(paid|cost|price|was|what if|what about|and for|actually)\b"
MEASURES = {"zone", "weight_kg", "price", "days_since_delivery", "order_hour", "longest_side_cm", "postcode"}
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
}
OPTIONAL = {
    "tier": "a membership tier",
    "service": "a faster service",
    "postcode": "a postcode",
    "longest_side_cm": "a large size",
    "order_total": "an order total",
    "order_hour": "the time of the order",
    "defective": "a fault",
}
DETAILS: dict[str | tuple[str, Value], str] = {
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


@dataclass(frozen=True)
class Question:
    function: FunctionName
    stated: StatedFacts
    account: StatedFacts = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{FUNCTIONS[self.function].title} for {self.details}?"

    @property
    def facts(self) -> dict[str, Value]:
        # An item with a price is an order of at least that much.
        known = {"order_total": self.stated.get("price") if "category" in self.stated else None, **self.stated}
        if "zone" not in known or "order" in known:
            known = self.account | known
        known |= {"tier": self.account["tier"]} if self.account else {}
        return {name: value for name in ACCEPTED[self.function] if (value := known.get(name)) is not None}

    @property
    def policy(self) -> str:
        return "returns" if self.function == "refund" else "shipping"

    @property
    def details(self) -> str:
        phrases = ((DETAILS.get((name, value)) or DETAILS.get(name, "{}"), value) for name, value in self.facts.items())
        return ", ".join(phrase.format(value) for phrase, value in phrases)

    @property
    def condition(self) -> str:
        """How the item is, and how it comes back."""
        told = {name: self.facts.get(name, False) for name in ("opened", "defective", "drop_off")}
        return ", ".join(DETAILS[fact] for fact in told.items())

    def with_facts(self, facts: StatedFacts) -> "Question":
        return replace(self, stated=self.stated | facts)

    def missing(self) -> list[str]:
        """The facts still needed. One that would not change the figure is not asked for."""
        facts = self.facts
        unsettled = [name for name in ACCEPTED[self.function] if name in self.stated and name not in facts]
        absent = list(dict.fromkeys([*(name for name in REQUIRED[self.function] if name not in facts), *unsettled]))
        if absent or self.function != "refund":
            return absent
        # A way of returning is not needed once the customer has described the parcel they will post.
        trials: dict[str, Value] = {"opened": True, "shipping_paid": 1}
        trials |= {} if "zone" in self.stated else {"drop_off": True}
        try:
            working = calculate("refund", facts)
            for name, value in trials.items():
                if name not in facts and calculate("refund", facts | {name: value}).answer != working.answer:
                    absent.append(name)
        except ValueError:
            return []
        label = REQUIRED["shipping_fee"] if "shipping" in working.needs else ()
        return absent or [name for name in label if name not in facts]

    def request_for_facts(self) -> str:
        """Having to ask anyway, it also asks for what could change the figure and has not been said."""
        missing, facts = self.missing(), self.facts
        optional = [name for name in OPTIONAL if name in ACCEPTED[self.function] and name not in (*facts, *missing)]
        if self.function == "refund":
            optional = [name for name in optional if (name in ("postcode", "longest_side_cm")) == ("zone" in missing)]
        also = f"If any of these applies, please tell me: {', '.join(OPTIONAL[name] for name in optional)}."
        asked = [REQUESTS.get(name, f"Which {FACTS[name].label} do you mean?") for name in missing]
        return " ".join([*asked, *([also] if optional and missing else [])])


def read_question(messages: Iterable[str], account: StatedFacts | None = None) -> Question | str:
    """The figure that the last message asks for or, if it asks for none, the words to look up."""
    question = Question("shipping_fee", {}, account or {})
    last: Question | str = ""
    for message in messages:
        text = tidy(message)
        facts = (bare_answer(text, question) if last is question else {}) or read_facts(text)
        if "price" in question.facts and facts.keys() <= {"price", "order_total"} and not re.search(NEW_PRICE, text):
            facts = {}  # "$176? That seems low" quotes our figure back; it does not change the price.
        if facts.keys() == {"order"} and last is not question and not read_function(text):
            facts = {}  # An order's number alone asks for no figure.
        function, measured = intent(text, facts, question), MEASURES & facts.keys()
        if facts and not (function or measured) and isinstance(last, str) and ABOUT_A_RULE.search(last):
            last = f"{last} {text}"
        elif (facts or function) and (measured or not ABOUT_A_RULE.search(text)):
            function = function or question.function
            last = question = Question(function, carried(question, function, facts) | facts, question.account)
        else:
            last = text
    return last


def intent(text: str, facts: StatedFacts, question: Question) -> FunctionName | None:
    function = read_function(text)
    about_an_item = question.function == "refund" or facts.keys() & {"days_since_delivery", "opened", "defective"}
    about_sending = re.search(r"\b(ship|send|deliver)(ping|ing|y)?\b", text) and "shipping_paid" not in facts
    new_parcel = function == "shipping_fee" and facts.keys() >= {"zone", "weight_kg"} and "drop_off" not in facts
    could_be_either = function == "shipping_fee" or (facts and not function)
    if about_an_item and could_be_either and not (new_parcel or about_sending):
        return "refund"
    if not function and about_sending and (facts or re.search(r"\b(want|need|like) to\b", text)):
        return "shipping_fee" if question.function == "refund" or not facts else question.function
    return function


def carried(question: Question, function: FunctionName, facts: StatedFacts) -> StatedFacts:
    """A follow-up keeps what was said. A question about another parcel or item keeps only who is asking."""
    known = dict(question.stated)
    changed = {name for name in REQUIRED[function] if name in facts and known.get(name, facts[name]) != facts[name]}
    complete = len(REQUIRED[function]) > 1 and all(name in facts for name in REQUIRED[function])
    another_order = "order" in facts and known.get("order", facts["order"]) != facts["order"]
    another_subject = (function == "refund") != (question.function == "refund")
    if another_order or another_subject or (complete and changed) or "category" in changed:
        return {name: value for name, value in known.items() if name == "tier"}
    if "zone" in facts and facts["zone"] != known.get("zone", facts["zone"]):
        known.pop("postcode", None)
    return known


def bare_answer(text: str, question: Question) -> StatedFacts:
    """A lone number, or a yes or no, answers the first thing that was asked for."""
    wanted = next(iter(question.missing()), None)
    if wanted in ("opened", "drop_off", "defective"):
        match = re.match(r"(?:(yes|yeah|yep)|no|nope)\b", text)
        return {wanted: match[1] is not None} | read_facts(text) if match else {}
    match = re.fullmatch(rf"(?:it'?s |about )?\$?{NUMBER}\.?", text)
    numeric = MEASURES - {"postcode"} | {"shipping_paid"}
    return {wanted: read_number(match[1])} if match and wanted and wanted in numeric else {}
