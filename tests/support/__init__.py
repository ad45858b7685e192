"""What the tests share."""

import re
from pathlib import Path

import pytest

from kestrel.policies.supply.store import kestrel_supply

from .server import JSON, Step

QUESTION = "how much to send 8kg to zone 5? im silver, zip 98101"
AWKWARD = (
    "[/bold] list[int] <b>&amp; \x1b[31mred\x1b]0;title\x07 배송비는 얼마인가요? 📦\n"
    "second line'; drop table events; --"
)
WIRE = Path(__file__).parents[3] / "shared" / "wire"


def find_case(id):
    return kestrel_supply().find_case(id)


def recording(name):
    """A response recorded from a real server, as a step. The recordings are not part of the repository."""
    if not WIRE.exists():
        pytest.skip("there are no recordings here")
    head, body = (WIRE / f"{name}.txt").read_text().split("\n\n", 1)
    status = int(re.search(r"HTTP (\d+)", head)[1])
    return Step(status=status, raw=body, headers={} if body.startswith("data:") else JSON)
