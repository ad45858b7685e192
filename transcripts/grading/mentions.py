"""Find the figures in a text, and tell from the words around each what it stands for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

# What a figure stands for. A total outranks a result. A part or an addend belongs to the calculation, and an aside
# to some other case than the customer's.
Role = Literal["total", "result", "unlabelled", "conditional", "part", "addend", "aside", "vague"]

NUMBER = r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,3}(?:\.\d{1,6})?|\d{1,12}(?:\.\d{1,6})?)(?![.,]?\d)"
MONEY = re.compile(rf"(?:\$|usd) ?{NUMBER}|{NUMBER} ?(?:dollars?\b|usd\b|\$)")
DAYS = re.compile(rf"{NUMBER}[ -](?:(?:more|extra|additional|business|working)[ -])*days?\b")
NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
OPERAND = r"\(?\$?\d[\d.,]{0,12}%?\)?(?: \(?[a-z]+\)?){0,3}"
SUM = re.compile(rf"{OPERAND}(?: ?[-+−×x/] ?{OPERAND}){{1,8}} ?= ?")

SENTENCE_BREAK = r"(?<=[.!?;])(?<!incl\.)\s+|\n| — |, (?=is that|does that|shall i|would you|ok(?:ay)?\?)"
TOTAL = r"\b(?:total(?:s|l?ing)?|final|altogether|overall|in all|answer)\b"
RESULTS = {
    "amount": r"fee|costs?|pay|charged?|price|comes|owe|refund(?:ed)?|get|receive|is",
    "shipping_fee": r"fee|costs?|pay|charged?|price|shipping|comes|owe",
    "delivery_days": r"takes?|arrives?|delivery|delivered|expect|time",
    "refund": r"refund(?:ed)?|get|receive|back|credit(?:ed)?",
}
ANY_PART = r"base|surcharges?|discount|subtotal|sav(?:es?|ings?)|remote|oversize"
PARTS = {
    "amount": "subtotal",
    "shipping_fee": rf"{ANY_PART}|rate|order(?! total)|basket|multiplier|year|membership|label",
    "delivery_days": rf"{ANY_PART}|cut-?off|late|delay|ago|window",
    "refund": rf"{ANY_PART}|fees?|restocking|label|shipping|price|paid|costs?|rate|deduct\w*|item",
}
ADDED = r"\b(?:adds?|added|plus|minus|less|extra|additional|more|also)\b|[+−] ?$"
ASIDE = (
    r"\b(?:if you (?:were|had|upgrad\w+)|without|normally|usually|otherwise"
    r"|non-?members?|earlier|would have|(?:down |drops |up )from(?= $))\b"
)
DENIED = r"(?:\bnot|n't|\bno longer|\binstead of|\brather than)(?: \w+)? $"
ROUGH = r"(?:\b(?:about|around|roughly|approximately|at least|at most|up to|over|under|than|or|(?:start\w*) at)|~) ?$"
RANGE = r"\bbetween\b|\d[-–]$|\d (?:to|–) $"
UNSURE = r"\b(?:might|maybe|perhaps|either|not sure|whether|unable)\b|(?:n't|not|to) confirm|\?$"
CONDITION = r"\b(?:if|unless|assuming|provided|as long as)\b"
UNFINISHED = (
    r"[-–]\$?\d|,? ?(?:to \$?\d|(?:or|plus|minus|less|before|excluding|not including|each|per (?!parcel))\b|[+×−])"
)
QUALIFIER = (
    r"\b(?:with|after|incl(?:uding)?|for|from|on|of|as|since|to|by)\b.*?(?=[,:]|\b(?:is|are|will|would|you)\b|$)"
)


@dataclass(frozen=True)
class Mention:
    """A figure in a text, and what it stands for there."""

    value: Decimal
    role: Role


def figures_in(text: str, function: str) -> set[Decimal]:
    """Return every figure in the unit of the calculator function `function`, whatever it stands for."""
    return {value_of(match) for match in figure_pattern(function).finditer(plain_text(text))}


def mentions(text: str, function: str) -> Iterator[Mention]:
    """Yield each figure in a text with its role. Of a written-out sum, only the result counts."""
    for sentence in re.split(SENTENCE_BREAK, SUM.sub("", plain_text(text))):
        unsure = re.search(UNSURE, sentence)
        conditional = re.search(CONDITION, sentence)
        start = 0
        for match in figure_pattern(function).finditer(sentence):
            before = sentence[start : match.start()][-200:]
            after = sentence[match.end() : match.end() + 60]
            if start:  # In "a $14.00 remote surcharge: $32.00", the first words label the figure before.
                before = re.sub(rf"^(?: \w+)?(?: (?:{PARTS[function]}))+\b", "", before)
            in_range = re.search(RANGE, sentence[max(0, match.start() - 30) : match.start()])
            role = "vague" if unsure or in_range else role_of(before, match[0], after, function)
            if conditional and role != "aside":
                role = "conditional"
            yield Mention(value_of(match), role)
            start = match.end()


def role_of(before: str, figure: str, after: str, function: str) -> Role:
    """Return a figure's role, judged from the words before and after it."""
    part = rf"\b(?:{PARTS[function]})\b"
    # "So the fee with your discount is" speaks of the fee.
    unqualified = re.sub(QUALIFIER, "", re.sub(r"\([^)]*\)|(?<=is )the full ", "", before))
    clause = re.split(r"[,(]|\b(?:and|but)\b", unqualified)[-1]
    subject = re.split(r"\b(?:the|your|you)\b", clause)[-1]
    if re.search(ASIDE, re.split(r"\bbut\b", before)[-1]) or re.search(DENIED, before):
        return "aside"
    if re.match(rf" (?:for )?{ASIDE}", after):
        return "aside"
    if re.search(ADDED, clause) or re.search(ADDED, figure):
        return "addend"
    if re.search(part, subject) or re.search(r"(?:\b(?:your|the|an?|by) |-)$", before):
        return "part"
    if re.match(rf" (?:off\b|longer|later|more|less|back for|(?:(?!with|after|in\b)\w+ )?{part})", after):
        return "part"
    if re.search(ROUGH, before) or re.match(UNFINISHED, after):
        return "vague"
    if re.search(TOTAL, subject) or re.match(rf" (?:in )?{TOTAL}", after) or re.match(r" ?(?:so|therefore)\b", clause):
        return "total"
    return "result" if re.search(rf"\b(?:{RESULTS[function]})\b", subject) else "unlabelled"


def plain_text(text: str) -> str:
    """Return `text` in lower case, without Markdown, and with number words as digits."""
    text = text.lower().replace("’", "'").replace(" * ", " × ")
    text = re.sub(r"[*_`#\\]", "", text)
    text = re.sub(r"[ \t|]+", " ", text)
    text = re.sub(r"(?m)^ ?(?:[-•]|\d+\.) |^ ", "", text)
    return re.sub(rf"\b({'|'.join(NUMBER_WORDS)})\b", lambda word: str(NUMBER_WORDS.index(word[1]) + 1), text)


def figure_pattern(function: str) -> re.Pattern[str]:
    """Return the pattern for a figure in the unit of a calculator function: days or dollars."""
    return DAYS if function == "delivery_days" else MONEY


def value_of(match: re.Match[str]) -> Decimal:
    """Return the number that a figure's pattern matched."""
    return Decimal(next(group for group in match.groups() if group).replace(",", ""))
