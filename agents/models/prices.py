"""What a model costs and how much it holds: from the profile, or else from the data that genai-prices ships with."""

from typing import TYPE_CHECKING

from ...transcripts.values import Price
from .profiles import Profile

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

MILLION = 10**6


def price(profile: Profile, model: str, input_tokens: int) -> Price | None:
    """Some providers charge more for a long request, so the rates are asked for at its size."""
    if given := profile.prices:
        return Price(given.input, given.output, given.input if given.cached is None else given.cached)
    tokens = max(input_tokens, 1)
    fresh, cached = look_up(profile, model, tokens, 0), look_up(profile, model, tokens, tokens)
    if not (fresh and cached):
        return None
    costs = (fresh.input_price, fresh.output_price, cached.input_price)
    return Price(*(round(float(cost) * MILLION / tokens, 6) for cost in costs))


def context(profile: Profile, model: str) -> int | None:
    found = look_up(profile, model, 1, 0)
    return found.model.context_window if found else None


def look_up(profile: Profile, model: str, tokens: int, cached: int) -> "PriceCalculation | None":
    """By the server's address, because a model of the same name costs something else, or nothing, elsewhere."""
    if not profile.base_url.startswith("https://"):
        return None
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(input_tokens=tokens, cache_read_tokens=cached, output_tokens=tokens)
        return calc_price(usage, model.removeprefix("models/"), provider_api_url=profile.base_url)
    except (LookupError, ValueError):
        return None
