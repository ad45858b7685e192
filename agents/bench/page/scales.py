"""Map values to positions along an axis, and choose round numbers for its ticks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ....frozen import Frozen

ROUND_FACTORS = (1, 2, 5, 10)
LOGARITHMIC_SPREAD = 30  # Values that differ by more than this factor would crowd one end of a linear axis.


class Scale(Frozen):
    """An axis that runs from its first tick, at the pixel `start`, to its last, at `end`."""

    ticks: Sequence[float]
    start: float
    end: float
    is_logarithmic: bool = False

    @classmethod
    def covering(cls, values: Sequence[float], start: float, end: float, max_steps: int) -> "Scale":
        """Return a scale from zero or, for values that are far apart, a logarithmic one."""
        highest = max(values, default=0) or 1
        lowest = min(values, default=0)
        if lowest > 0 and highest / lowest > LOGARITHMIC_SPREAD:
            powers = range(math.floor(math.log10(lowest)), math.ceil(math.log10(highest)) + 1)
            round_numbers = [factor * 10.0**power for power in powers for factor in ROUND_FACTORS[:-1]]
            first = bisect_right(round_numbers, lowest) - 1
            last = bisect_left(round_numbers, highest)
            return cls(round_numbers[max(first, 0) : last + 1], start, end, is_logarithmic=True)
        smallest_step = highest / max_steps
        magnitude = 10.0 ** math.floor(math.log10(smallest_step))
        step = next(factor * magnitude for factor in ROUND_FACTORS if factor * magnitude >= smallest_step)
        return cls([step * index for index in range(math.ceil(highest / step) + 1)], start, end)

    def position(self, value: float) -> float:
        transform = math.log10 if self.is_logarithmic else float
        low, high = transform(self.ticks[0]), transform(self.ticks[-1])
        share = (transform(value) - low) / (high - low) if high > low else 0.5
        return round(self.start + share * (self.end - self.start), 1)
