"""Pick the facts of a question out of a customer's own words, by patterns alone."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..calculation import FunctionName, StatedFacts, Value
from ..numbers import NUMBER, read_number

SMALL_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
TENS = {"twenty": "2", "thirty": "3", "forty": "4"}
WEIGHTS = {"kgs?|kilos?|kilograms?": "1", "g|grams?": "0.001", "lbs?|pounds?": "0.45359237"}
LENGTHS = {"cm|centimet(?:er|re)s?": "1", "m|met(?:er|re)s?": "100", "inch(?:es)?|in long": "2.54", "ft|feet": "30.48"}
PERIODS = {"days?": "1", "weeks?": "7", "months?": "30"}
GOODS = {
    "apparel": "apparel|cloth(?:es|ing)|jacket|coat|boot|shoe|sneaker|shirt|sweater|dress|jeans|trousers|hat",
    "outdoor": "outdoor|tent|backpack|stove|sleeping bag|kayak|hammock|lantern",
    "electronics": "electronic|headphone|earbud|camera|laptop|computer|phone|tablet|tv|monitor|speaker",
    "furniture": "furniture|desk|chair|shelf|shelves|bookshelf|bookcase|sofa|couch|table|bed",
    "perishable": "perishable|coffee(?! (?:table|maker|machine|grinder|mug))|cheese|flower|food|fruit|chocolate",
}
# A "silver necklace" is no tier.
AS_A_TIER = (
    r"(?= ?(?:$|[^a-z ]|(?:member\w*|tier|customer|status|account|here|now|and|but|so|in|i|im|my|how|what|to|for"
    r"|by|with|instead|then|please|zone|zip|postcode|express|standard|overnight|ship\w*|return\w*|refund|order\w*)\b))"
)
# A phrase sets its fact to the value beside it. After a negation it sets the opposite, if there is one.
PHRASES: tuple[tuple[str, Value, Value | None, str], ...] = (
    *(("tier", tier, "none", tier + AS_A_TIER) for tier in ("bronze", "silver", "gold")),
    ("tier", "none", None, r"(?:expired|lapsed|ran out|cancell?ed my \w+)"),
    ("tier", "none", None, r"(?:not an? |no |non-? ?|without (?:an? )?)member(?:ship)?s?|guest"),
    ("service", "standard", None, "standard|regular|ground"),
    ("service", "express", None, "express|expedited"),
    ("service", "overnight", None, "overnight|next[- ]day"),
    *(("category", name, None, f"(?:{words})s?") for name, words in GOODS.items()),
    ("opened", True, False, "open(?:ed)?|used|unboxed|unpacked|worn|wore"),
    ("opened", False, True, "unopened|sealed|unused|unworn"),
    (
        "defective",
        True,
        False,
        r"defect(?:ive)?|broken?|faulty|damaged|cracked|torn|spoile?[dt]"
        r"|(?:(?:does|do|wo)n'?t|not|stopped) (?:work\w*|turn on)",
    ),
    ("defective", False, None, "nothing(?:'s| is)? wrong|works fine|changed? (?:of|my) mind"),
    ("drop_off", True, False, r"drop\w*(?: \w+)?[- ]?off|counter|in[- ](?:person|store)"),
    ("drop_off", False, True, r"(?:post|mail)(?:ed|ing)?(?! ?code)|label|ship\w* \w+ back"),
    ("days_since_delivery", 0, None, "(?:came|arrived|delivered|got it|received it) today"),
    ("days_since_delivery", 1, None, "yesterday"),
    ("order_hour", 12, None, "noon|midday"),
)
DENIALS = r"not|no|nothing|never|cannot|without|instead of|rather than|\w+n't|(?:do|does|did|ca|wo|is|was|has|have)nt"
NEGATION = re.compile(rf"\b(?:{DENIALS})(?: (?!but|and)\w+){{0,3}} $")
CORRECTION = re.compile(r"\b(?:no|wait|sorry|actually|i mean|make that|instead|but|now)\b")
HINTS = {"longest_side_cm": r"(?<!not )\boversized?\b", "postcode": r"(?<!not )\bremote (?!control)"}
SEVERAL_ITEMS = r"\b(?:return\w*|bought|of the) (?:[2-9]|10) \$\d|\d each\b"
FUNCTIONS: dict[FunctionName, str] = {
    "refund": r"refund|return|money back|(?:get|send|take|post|mail|ship)\w*(?: \w+)? back",
    "delivery_days": r"how (?:long|soon|fast|many (?:\w+ )?days)|when (?:will|would|does)|\beta\b|delivery time"
    r"|\bdays (?:to|for|until)\b",
    "shipping_fee": r"how much|\bcosts?\b|\bfees?\b|charge|\bprice|\brate\b|quote",
}


def read_function(message: str) -> FunctionName | None:
    """Which figure the message asks for, if it says."""
    return next((name for name, pattern in FUNCTIONS.items() if re.search(pattern, message.lower())), None)


def read_facts(message: str) -> StatedFacts:
    """Every fact that the message touches on. It is None where the words do not settle its value."""
    return dict(facts_in(message))


@lru_cache(maxsize=4096)  # The offline model reads the whole dialogue again for each call.
def facts_in(message: str) -> StatedFacts:
    text = tidy(message)
    stated = [*phrases(text), *measures(text), *amounts(text), *hours(text)]
    facts: StatedFacts = {name: None for name, hint in HINTS.items() if re.search(hint, text)}
    places: dict[str, int] = {}
    for place, name, value in sorted(stated, key=lambda found: found[0]):
        # A denial (place -1) yields to anything, and a value to its correction. Any other two leave a doubt.
        settled = places.get(name, -1) < 0 or facts[name] == value or CORRECTION.search(text, places[name], place)
        if name == "longest_side_cm" and not settled:
            facts[name] = max(float(facts[name] or 0), value, key=float)
        else:
            facts[name] = value if settled or (name, value) == ("tier", "none") else None
        places[name] = place
    if order := re.search(r"\bks-? ?(\d{4})\b", text):
        facts["order"] = f"KS-{order[1]}"
    return facts | ({"price": None} if re.search(SEVERAL_ITEMS, text) else {})


def tidy(message: str) -> str:
    text = " ".join(message.lower().replace("’", "'").split())
    text = re.sub(r"\bhalf an? (?=kilo|kg|met)", "0.5 ", text)
    text = re.sub(r"\ban? (?=(?:day|week|month) ago|kilo)", "1 ", text)
    text = re.sub(rf"\b({'|'.join(SMALL_NUMBERS)})\b", lambda word: str(SMALL_NUMBERS.index(word[1])), text)
    text = re.sub(r"\b(twenty|thirty|forty)(?:[ -](\d)\b)?", lambda tens: TENS[tens[1]] + (tens[2] or "0"), text)
    text = re.sub(r"(?:order|tracking|reference) ?(?:number|no\.?|id|#)(?: is)?[ :#]*(?!ks)\w*\d", "order", text)
    # Of "130 x 40 x 20 cm", only the longest side counts.
    sides = r"\b\d{1,4}(?:\.\d+)?(?: ?(?:cm)? ?[x×] ?\d{1,4}(?:\.\d+)?){1,2}"
    return re.sub(sides, lambda box: max(re.findall(r"[\d.]+", box[0]), key=float), text)


Found = tuple[int, str, Value]


def phrases(text: str) -> Iterator[Found]:
    for name, value, opposite, pattern in PHRASES:
        for match in re.finditer(rf"\b(?:{pattern})\b", text):
            if name == "category" or not NEGATION.search(text[max(0, match.start() - 40) : match.start()]):
                yield match.start(), name, value
            elif opposite is not None:
                yield -1, name, opposite  # In "Silver, not Gold" the denial must not win.


def measures(text: str) -> Iterator[Found]:
    for name, units in (("weight_kg", WEIGHTS), ("longest_side_cm", LENGTHS), ("days_since_delivery", PERIODS)):
        one = rf"{NUMBER}[ -]?({'|'.join(units)})\b"
        # "2 kg 500 g" is one weight, and "in 3 days" is not the time since delivery.
        for match in re.finditer(rf"(?<!\bin )(?<!within ){one}(?:(?: and)? (?!\d+[ -]?\2){one})?", text):
            parts = re.findall(one, match[0])
            scaled = (
                read_number(n, factor) for n, unit in parts for key, factor in units.items() if re.fullmatch(key, unit)
            )
            yield match.start(), name, round(sum(scaled), 6)
    for name, label in (("zone", "zone|z"), ("days_since_delivery", "day")):
        for match in re.finditer(rf"\b(?:{label})(?: is)?[ :#=-]{{0,2}}(\d{{1,4}})\b", text):
            yield match.start(), name, int(match[1])
    for match in re.finditer(r"(?<![\d$.])(?<!\$ )\d{5}\b(?![.,]\d{1,2}\b| ?(?:dollars|usd|g|grams|kg)\b)", text):
        yield match.start(), "postcode", match[0]


def amounts(text: str) -> Iterator[Found]:
    """A sum of money is the shipping paid, an order's total or a price, by the words around it."""
    with_cents = r"(?<![\d.$])(\d{1,9}\.\d\d)\b(?! ?(?:k|g\b|lb|pound|cm|m\b|met|[ap]m))"
    paid = r"(?:paid|costs?|price) (\d{1,9})\b(?![.,]\d)"
    for match in re.finditer(rf"\$ ?{NUMBER}|{NUMBER} ?(?:\$(?! ?\d)|dollars?|bucks|usd)|{with_cents}|{paid}", text):
        before, after = text[max(0, match.start() - 30) : match.start()], text[match.end() :][:30]
        value = read_number(next(group for group in match.groups() if group))
        carriage = "(?:shipping|postage|delivery)"
        if re.match(rf" (?:for |in |of )?{carriage}", after) or re.search(rf"{carriage}(?: \w+){{0,2}}:? $", before):
            yield match.start(), "shipping_paid", value
            continue
        yield match.start(), "price", value
        if re.search(r"order|basket|cart|total|worth|spend|spent|buying", before + after):
            yield match.start(), "order_total", value


def hours(text: str) -> Iterator[Found]:
    text = re.sub(r" (?:in the (?:afternoon|evening)|tonight)", " pm", text).replace(" in the morning", " am")
    for match in re.finditer(
        r"\b(before )?(\d\d?)(?=[:.]\d\d ?[ap]|:\d\d\b| ?[ap]\.?m\b)(?:[:.](\d\d))? ?(?:([ap])\.?m\b)?", text
    ):
        before, hour, minutes, half = match.groups()
        stated = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        yield match.start(), "order_hour", stated - bool(before and minutes in (None, "00"))
