"""What a model costs and how much it holds: from the profile, or else from the data that genai-prices ships with."""

from typing import TYPE_CHECKING

from ....transcripts.values import Price
from ..profiles import Profile

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

MILLION = 10**6


def price(profile: Profile, model: str, input_tokens: int) -> Price | None:
    """Some providers charge more for a long request, so the rates are asked for at its size."""
    if given := profile.prices:
        cached = given.input if given.cached is None else given.cached
        return Price(given.input, given.output, cached, given.cache_write)
    tokens = max(input_tokens, 1)
    fresh = look_up(profile, model, tokens)
    read = look_up(profile, model, tokens, read=tokens)
    written = look_up(profile, model, tokens, written=tokens)
    if not (fresh and read and written):
        return None
    costs = (fresh.input_price, fresh.output_price, read.input_price, written.input_price)
    return Price(*(round(float(cost) * MILLION / tokens, 6) for cost in costs))


def context(profile: Profile, model: str) -> int | None:
    found = look_up(profile, model, 1)
    return found.model.context_window if found else None


def look_up(profile: Profile, model: str, tokens: int, read: int = 0, written: int = 0) -> "PriceCalculation | None":
    """By the server's address, because a model of the same name costs something else, or nothing, elsewhere."""
    if not profile.base_url.startswith("https://"):
        return None
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(input_tokens=tokens, cache_read_tokens=read, cache_write_tokens=written, output_tokens=tokens)
        return calc_price(usage, model.removeprefix("models/"), provider_api_url=profile.base_url)
    except (LookupError, ValueError):
        return None
