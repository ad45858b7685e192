"""Find a model's prices and context size, from its profile or from the data that ships with genai-prices."""

from typing import TYPE_CHECKING

from ....transcripts.values import Price
from ..profiles import Profile

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import PriceCalculation

MILLION = 10**6


def price(profile: Profile, model: str, input_tokens: int) -> Price | None:
    """Return a model's rates, or None if they are unknown. Prices in the profile come first.

    Some providers charge more for a long request, so the rates are worked out from the cost of a request of this size.
    """
    configured = profile.prices
    if configured:
        cached_rate = configured.input if configured.cached is None else configured.cached
        return Price(configured.input, configured.output, cached_rate, configured.cache_write)
    tokens = max(input_tokens, 1)
    uncached = calculate_cost(profile, model, tokens)
    cache_read = calculate_cost(profile, model, tokens, cache_read_tokens=tokens)
    cache_write = calculate_cost(profile, model, tokens, cache_write_tokens=tokens)
    if not (uncached and cache_read and cache_write):
        return None
    return Price(
        input=rate_per_million(uncached.input_price, tokens),
        output=rate_per_million(uncached.output_price, tokens),
        cached=rate_per_million(cache_read.input_price, tokens),
        cache_write=rate_per_million(cache_write.input_price, tokens),
    )


def rate_per_million(cost: "Decimal", tokens: int) -> float:
    return round(float(cost) * MILLION / tokens, 6)


def context_size(profile: Profile, model: str) -> int | None:
    """Return the size of a model's context window in tokens, if genai-prices knows it."""
    calculation = calculate_cost(profile, model, tokens=1)
    return calculation.model.context_window if calculation else None


def calculate_cost(
    profile: Profile, model: str, tokens: int, cache_read_tokens: int = 0, cache_write_tokens: int = 0
) -> "PriceCalculation | None":
    """Return the cost of a call with `tokens` of input and as many of output, or None if the model is unknown.

    The provider is found by the server's address, because a model of the same name costs something else, or nothing,
    on another server.
    """
    if not profile.base_url.startswith("https://"):
        return None
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=tokens,
            cache_read_tokens=cache_read_tokens,
            cache_write_tokens=cache_write_tokens,
            output_tokens=tokens,
        )
        return calc_price(usage, model.removeprefix("models/"), provider_api_url=profile.base_url)
    except (LookupError, ValueError):
        return None
