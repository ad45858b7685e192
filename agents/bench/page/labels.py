"""Place a chart's labels so that none covers a point or another label."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

from ....frozen import Frozen

HEIGHT = 15
# A name is drawn stretched or squeezed to the width that these give it, so no font can make two overlap.
NARROW_CHARACTERS = frozenset(" .,:;·'|/()-fijlrtI")
WIDE_CHARACTERS = frozenset("mwMW")
POINT_RADIUS = 7
RING_SPACING = 9


class Box(Frozen):
    """A rectangle, by its centre and its size."""

    x: float
    y: float
    width: float
    height: float = HEIGHT

    def overlaps(self, other: "Box") -> bool:
        is_level = 2 * abs(self.y - other.y) < self.height + other.height
        return is_level and 2 * abs(self.x - other.x) < self.width + other.width + 4

    def holds(self, other: "Box") -> bool:
        fits_across = 2 * abs(self.x - other.x) + other.width <= self.width
        return fits_across and 2 * abs(self.y - other.y) + other.height <= self.height

    def nearest_to(self, x: float, y: float) -> tuple[float, float]:
        """Return the point of the box that is nearest to another point."""
        across = min(max(x, self.x - self.width / 2), self.x + self.width / 2)
        down = min(max(y, self.y - self.height / 2), self.y + self.height / 2)
        return round(across, 1), round(down, 1)


def width_of(text: str) -> float:
    """Return about how many pixels wide a label is."""
    return round(sum(map(character_width, text)), 1)


def character_width(character: str) -> float:
    if character in WIDE_CHARACTERS or unicodedata.east_asian_width(character) in "WF":
        return 12
    if character in NARROW_CHARACTERS:
        return 4.4
    return 9 if character.isupper() else 7.4


def point_box(x: float, y: float) -> Box:
    return Box(x, y, 2 * POINT_RADIUS, 2 * POINT_RADIUS)


def place(labels: Sequence[tuple[str, Box]], obstacles: Sequence[Box], area: Box, rings: int) -> list[Box | None]:
    """Return the nearest free place in an area for each text and its point, or None if none is within some `rings`."""
    taken = list(obstacles)
    places = []
    for text, point in labels:
        width = width_of(text)
        reach = 2 * (POINT_RADIUS + rings * RING_SPACING)
        surroundings = Box(point.x, point.y, reach + 2 * width + 8, reach + 2 * HEIGHT + 8)
        nearby = [box for box in taken if box.overlaps(surroundings)]
        candidates = (box for box in places_around(point, width, rings) if area.holds(box))
        found = next((box for box in candidates if not any(map(box.overlaps, nearby))), None)
        places.append(found)
        if found:
            taken.append(found)
    return places


def places_around(point: Box, width: float, rings: int) -> Iterator[Box]:
    """Yield places for a label, in rings around its point. In each ring, those to the sides come first."""
    for ring in range(rings):
        gap = POINT_RADIUS + 3 + ring * RING_SPACING
        count = 8 + 4 * ring
        angles = (2 * math.pi * index / count for index in range(count))
        for angle in sorted(angles, key=lambda angle: round(abs(math.sin(angle)), 6)):
            across, down = math.cos(angle), math.sin(angle)
            side = max(-1, min(1, 3 * across))
            x = point.x + gap * across + side * width / 2
            y = point.y + (gap + HEIGHT / 2) * down
            yield Box(round(x, 1), round(y, 1), width)
