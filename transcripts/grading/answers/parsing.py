"""Work out the type of an answer that someone wrote down."""

import re
from functools import lru_cache

from ..prose import in_digits, without_markup
from .amounts import amounts_in
from .moments import dates_in, times_in
from .protocol import Answer, Found
from .words import FreeText, Name, YesOrNo, is_name

YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
# What may stand around a figure without making it free text, as in "Monday 4 May", "$12 per month" or "4 devices".
BEFORE_FIGURE = re.compile(r"(?:\w+day,? |within |up to )?", re.IGNORECASE)
AFTER_FIGURE = re.compile(r"(?: [a-z]+)?(?:(?: per | an? | ?/ ?)[a-z]+)?")


@lru_cache(maxsize=1024)
def parse_answer(written: str) -> Answer:
    """Return a written answer as the first type that fits all of it. A bare number has no unit."""
    text = without_markup(written).strip().removesuffix(".")
    if text.lower() in YES_OR_NO:
        return YesOrNo(YES_OR_NO[text.lower()])
    digits = in_digits(text)
    for find_figures in (dates_in, times_in, amounts_in):
        figures = {found.value for found in find_figures(digits) if is_whole_answer(found, digits)}
        if len(figures) == 1:
            return figures.pop()
    return Name(text) if is_name(text) else FreeText(text)


def is_whole_answer(figure: Found, text: str) -> bool:
    return bool(BEFORE_FIGURE.fullmatch(text, 0, figure.start) and AFTER_FIGURE.fullmatch(text, figure.end))
