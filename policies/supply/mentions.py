"""Find each place where a message gives a fact, with regular expressions. The text must have been normalized."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..calculation import Value
from ..numbers import AMOUNT, NUMBER, read_money, read_number
from .question import FASTEST


class Mention(NamedTuple):
    """A value for a fact, and the position in the text at which it is given."""

    position: int
    fact: str
    value: Value


class Phrase(NamedTuple):
    """Words that give a fact a `value`. After a negation they give it `negated_value`, if there is one."""

    fact: str
    value: Value
    pattern: str
    negated_value: Value | None = None


# The position given to a mention that any other outranks, such as a negated one: "Silver, not Gold" is Silver.
WEAK = -1

# For each category, the words for its goods.
GOODS = {
    "apparel": "apparel|cloth(?:es|ing)|jacket|coat|boot|shoe|sneaker|shirt|sweater|dress|jeans|trousers|hat"
    "|jumper|hoodie|fleece|parka|raincoat|pants|glove|sock|scarf|trainer|skirt|shorts|sandal",
    "outdoor": "outdoor|tent|backpack|stove|sleeping bag|kayak|hammock|lantern|rucksack|camping gear",
    "electronics": "electronic|headphone|earbud|camera|laptop|computer|phone|tablet|tv|monitor|speaker"
    "|projector|printer|keyboard|headset|earphone|smartwatch|drone"
    "|ipad|console|kettle|blender|toaster|lamp|charger|mouse|router",
    "furniture": "furniture|desk|chair|shelf|shelves|bookshelf|bookcase|sofa|couch|table|bed|dresser|stool|wardrobe",
    "perishable": "perishable|coffee(?! (?:table|maker|machine|grinder|mug))|cheese|flower|food|fruit|chocolate"
    "|bouquet|roses|tulips|lilies",
}
# What may follow the name of a tier: the end, anything but a word, or one of these words. "Silver necklace" is no tier.
AFTER_A_TIER = (
    r"(?= ?(?:$|[^a-z ]|(?:member\w*|tier|customer|status|account|here|now|and|but|so|in|i|im|my|how|what|to|for"
    r"|by|with|instead|then|please|zone|zip|postcode|express|standard|overnight|ship\w*|return\w*|refund|order\w*)\b))"
)
DEFECT_WORDS = (
    r"defect(?:ive)?|broken?|faulty|damaged|cracked|torn|spoile?[dt]"
    r"|mou?ldy|rotten|snapped|busted|ripped|dented|kaput|shattered|smashed"
    r"|(?:(?:does|do|wo)n'?t|not|stopped) (?:work\w*+(?! (?:out|for))|turn on|power (?:up|on))"
    r"|won'?t (?:light|ignite|start|charge(?! me))"
)
PHRASES = (
    *(Phrase("tier", tier, tier + AFTER_A_TIER, negated_value="none") for tier in ("bronze", "silver", "gold")),
    *(Phrase("tier", tier, f"i(?:'?m| am) {tier}") for tier in ("bronze", "silver", "gold")),
    Phrase("tier", "none", r"(?:expired|lapsed|ran out|cancell?ed my \w+)"),
    Phrase("tier", "none", r"(?:not an? |no |non-? ?|without (?:an? )?)member(?:ship)?s?|guest"),
    Phrase("service", "standard", "standard|regular|ground"),
    Phrase("service", "express", "express|expedited"),
    Phrase("service", FASTEST, "fastest|quickest|soonest|how (?:fast|quick|quickly|soon) can"),
    Phrase("service", "overnight", "over ?ni(?:ght|te)|next[- ]day"),
    *(Phrase("category", category, f"(?:{words})s?") for category, words in GOODS.items()),
    Phrase(
        "opened",
        True,
        "open(?:ed)?|used|unboxed|unpacked|worn|wore"
        "|built|assembled|pitched|tried (?:it|them)|set it up|sat in it|out (?:of )?the box",
        negated_value=False,
    ),
    Phrase(
        "opened",
        False,
        "unopened|sealed|unused|unworn|still (?:in (?:the|its) (?:box|packaging|plastic)|wrapped|boxed)"
        "|never (?:came|come|been) out",
        negated_value=True,
    ),
    Phrase("defective", True, DEFECT_WORDS, negated_value=False),
    Phrase("defective", False, "nothing(?:'s| is)? wrong|works fine|changed? (?:of|my) mind"),
    Phrase(
        "drop_off",
        True,
        r"drop\w*(?: \w+)?[- ]?off|counters?"
        r"|in[- ](?:person|store)|(?:bring|walk|take) (?:it|them) in|to (?:the|your|a) (?:store|shop)",
        negated_value=False,
    ),
    Phrase(
        "drop_off",
        False,
        r"(?:post|mail)(?:ed|ing)?(?! ?code)|label|ship\w* \w+ back|(?:to|i) ship (?:it|them)",
        negated_value=True,
    ),
    Phrase("days_since_delivery", 0, r"(?:came|arrived|delivered|got it|received it)(?: \w+)? (?:today|this morning)"),
    Phrase("order_hour", 12, "noon|midday"),
)
NEGATIVE_WORDS = (
    r"not|no|nothing|never|cannot|without|instead of|rather than|\w+n't|(?:do|does|did|ca|wo|is|was|has|have)nt"
)
# A negative word at the end of a text, or followed by up to three words that do not start another clause.
ENDS_IN_NEGATION = re.compile(rf"\b(?:{NEGATIVE_WORDS})(?: (?!but|and)\w+){{0,3}} $")

# For each fact that is measured, the spellings of each unit, with the factor that converts it to the fact's own unit.
UNITS = {
    "weight_kg": {
        "kgs?|kilos?|kilograms?": "1",
        "g|grams?": "0.001",
        "lbs?|pounds?": "0.45359237",
        "oz|ounces?": "0.028349523",
    },
    "longest_side_cm": {
        "cm|centimet(?:er|re)s?": "1",
        "m|met(?:er|re)s?": "100",
        "inch(?:es)?|in long": "2.54",
        "ft|feet|foot": "30.48",
    },
    "days_since_delivery": {"days?": "1", "weeks?|wks?": "7", "months?": "30"},
}
# The words that come before a fact's number, as in "zone 5" and "day 12".
NUMBER_LABELS = {"zone": "zone|z", "days_since_delivery": "day"}
# Five digits that are not an amount of money or a weight.
POSTCODE = re.compile(r"(?<![\d$.])(?<!\$ )\d{5}\b(?![.,]\d{1,2}\b| ?(?:dollars|usd|g|grams|kg)\b)")
POSTCODE_START = re.compile(r"\b(?:postcode|zip)(?: code)? (?:start|begin)\w*(?: with)? (\d{2,4})\b")

# A unit, or the half of a day, after a number.
NOT_MONEY = r" ?(?:k|g\b|lb|pound|oz|ounce|cm|m\b|met|day|week|[ap]m)"
# An amount of money. Each alternative has one group, which holds the number.
MONEY = re.compile(
    rf"(?:\$|usd) ?{AMOUNT}"  # "$20"
    rf"|{AMOUNT} ?(?:\$(?! ?\d)|dollars?|bucks|usd)"  # "20$" or "20 dollars"
    rf"|(?<![\d.,$])(\d{{1,9}}[.,]\d\d|\d{{1,3}}[.,]\d{{3}}[.,]\d\d)\b(?!{NOT_MONEY})"  # "20.00" or "1.299,00"
    rf"|(?:paid|spent|costs?|price)(?: (?:me|was|about|like|around))* {AMOUNT}(?![.,]\d|{NOT_MONEY})"  # "paid 20"
    rf"|(?<=plus |[ ]and |with ){AMOUNT}(?= (?:for |in )?(?:shipping|postage|delivery))"  # "plus 5 shipping"
    rf"|(?<=shipping was ){AMOUNT}(?![.,]\d|{NOT_MONEY})"  # "shipping was 5"
)
# The words around an amount that show what it is: "$9 for shipping", "shipping was $9", "my basket is $90".
SHIPPING_AFTER = re.compile(r" (?:for |in |of )?(?:shipping|postage|delivery)")
SHIPPING_BEFORE = re.compile(r"(?:shipping|postage|delivery)(?: (?!an? )\w+){0,2}:? $")
ORDER_TOTAL_WORDS = re.compile(r"order|basket|cart|total|worth|spend|spent|buying")

AFTER_MIDDAY = re.compile(r" (?:in the (?:afternoon|evening)|tonight)")
TIME_OF_DAY = re.compile(
    r"\b(?P<before>before )?(?P<hour>\d\d?)"
    r"(?=[:.]\d\d ?[ap]|:\d\d\b| ?[ap]\.?m\b)"  # A number is an hour only if minutes, "am" or "pm" follow.
    r"(?:[:.](?P<minutes>\d\d))? ?(?:(?P<a_or_p>[ap])\.?m\b)?"
)


def find_mentions(text: str) -> list[Mention]:
    """Return every mention of a fact, in the order of the text, except that weak ones come first."""
    mentions = [
        *find_phrases(text),
        *find_measurements(text),
        *find_labelled_numbers(text),
        *find_postcodes(text),
        *find_money(text),
        *find_hours(text),
        # A fault may have shown yesterday in an item that came weeks ago.
        *(Mention(WEAK, "days_since_delivery", 1) for _ in re.findall(r"\byesterday\b", text)),
    ]
    return sorted(mentions, key=lambda mention: mention.position)


def find_phrases(text: str) -> Iterator[Mention]:
    """Yield the facts that are given in words, such as "sealed" or "not a member"."""
    for phrase in PHRASES:
        for match in re.finditer(rf"\b(?:{phrase.pattern})\b", text):
            # "I don't want the tent" is still about a tent.
            if phrase.fact == "category" or not ENDS_IN_NEGATION.search(text_before(match, 40)):
                yield Mention(match.start(), phrase.fact, phrase.value)
            elif phrase.negated_value is not None:
                yield Mention(WEAK, phrase.fact, phrase.negated_value)


def find_measurements(text: str) -> Iterator[Mention]:
    """Yield each weight, length and period, converted to kilograms, centimetres or days."""
    for fact, units in UNITS.items():
        quantity = rf"{NUMBER}[ -]?({'|'.join(units)})\b"
        measurement = (
            rf"(?<!\bin )(?<!within ){quantity}"  # "In 3 days" is not the time since delivery.
            rf"(?:(?: and)? (?!\d+[ -]?\2){quantity})?"  # A second part in another unit, as in "2 kg 500 g".
            r"(?!(?:(?<=day)|(?<=days)) (?:late|over|shipping|delivery))"
        )
        for match in re.finditer(measurement, text):
            parts = re.findall(quantity, match[0])
            total = sum(convert(digits, unit, units) for digits, unit in parts)
            # A part of a day does not count, so "a week and a half" is 10 days.
            yield Mention(match.start(), fact, int(total) if fact == "days_since_delivery" else round(total, 3))


def convert(digits: str, unit: str, units: Mapping[str, str]) -> int | float:
    """Return a number times the factor that `units` gives for its unit."""
    factor = next(factor for spellings, factor in units.items() if re.fullmatch(spellings, unit))
    return read_number(digits, factor)


def find_labelled_numbers(text: str) -> Iterator[Mention]:
    """Yield the numbers that follow a label, as in "zone 5", "zone is 5" and "z:5"."""
    for fact, label in NUMBER_LABELS.items():
        for match in re.finditer(rf"\b(?:{label})(?: is)?[ :#=-]{{0,2}}(\d{{1,4}})\b", text):
            yield Mention(match.start(), fact, int(match[1]))


def find_postcodes(text: str) -> Iterator[Mention]:
    for match in POSTCODE.finditer(text):
        yield Mention(match.start(), "postcode", match[0])
    for match in POSTCODE_START.finditer(text):
        yield Mention(match.start(), "postcode", match[1])


def find_money(text: str) -> Iterator[Mention]:
    """Yield each amount as the shipping paid or as a price, by the words around it. A price may also be the total."""
    for match in MONEY.finditer(text):
        amount = read_money(next(group for group in match.groups() if group))
        before = text_before(match, 30)
        after = text[match.end() : match.end() + 30]
        if SHIPPING_AFTER.match(after) or (SHIPPING_BEFORE.search(before) and not ORDER_TOTAL_WORDS.search(after)):
            yield Mention(match.start(), "shipping_paid", amount)
            continue
        yield Mention(match.start(), "price", amount)
        if ORDER_TOTAL_WORDS.search(before + after):
            yield Mention(match.start(), "order_total", amount)


def find_hours(text: str) -> Iterator[Mention]:
    """Yield each time of day as the hour of the order, on the 24-hour clock."""
    text = AFTER_MIDDAY.sub(" pm", text).replace(" in the morning", " am")
    for match in TIME_OF_DAY.finditer(text):
        hour = int(match["hour"])
        if match["a_or_p"] == "a":
            hour %= 12
        elif match["a_or_p"] == "p":
            hour = hour % 12 + 12
        if match["before"] and match["minutes"] in (None, "00"):
            hour -= 1  # "Before 2pm" is in the hour that begins at 13:00.
        yield Mention(match.start(), "order_hour", hour)


def text_before(match: re.Match[str], length: int) -> str:
    """Return up to `length` characters that come just before a match."""
    return match.string[max(0, match.start() - length) : match.start()]
