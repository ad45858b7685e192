"""Pair the rows of two runs, and the questions of two rows.

A label says only what set a variant apart in its own run, so rows are paired by what their variants are.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Generic, TypeVar

from ...frozen import Frozen
from .results import Row

T = TypeVar("T")
Key = Callable[[T], Hashable]

# For each way in which rows can differ, the keys by which to recognise a row in another run, with the surest first.
AXES: tuple[tuple[Key[Row], ...], ...] = (
    (lambda row: row.level,),
    (lambda row: row.architecture,),
    (lambda row: row.model,),
    (
        lambda row: row.profile.prompt,
        lambda row: row.profile.prompt_digest,
        lambda row: row.profile.prompt.rpartition("/")[2],
    ),
    (lambda row: row.profile.folder, lambda row: row.profile.store_digest, lambda row: row.profile.store),
)


class Pairing(Frozen, Generic[T]):
    """The items that were paired, in the order of the second list, and those of each list that were not."""

    pairs: list[tuple[T, T]]
    only_before: list[T]
    only_after: list[T]


def pair_up(before: Sequence[T], after: Sequence[T], keys: Iterable[Key[T]]) -> Pairing[T]:
    """Pair two lists by each key in turn. Two items pair if no other that is still unpaired has the same key."""
    only_before = dict(enumerate(before))
    only_after = dict(enumerate(after))
    pairs = {}
    for key in keys:
        candidates = unique_positions(only_before, key)
        for value, position in unique_positions(only_after, key).items():
            if value in candidates:
                pairs[position] = (only_before.pop(candidates[value]), only_after.pop(position))
    in_order = [pairs[position] for position in sorted(pairs)]
    return Pairing(in_order, list(only_before.values()), list(only_after.values()))


def unique_positions(items: Mapping[int, T], key: Key[T]) -> dict[Hashable, int]:
    """Return the position of each item by its key, without the items that share a key."""
    positions = defaultdict(list)
    for position, item in items.items():
        positions[key(item)].append(position)
    return {value: found[0] for value, found in positions.items() if len(found) == 1}


def pair_rows(before: Sequence[Row], after: Sequence[Row]) -> Pairing[Row]:
    """Pair two runs' rows on the axes that either run varies.

    Any other axis is free to differ, since it is what the diff is about: the same architectures on a new model pair up.
    """
    if len(before) == len(after) == 1:
        return Pairing([(before[0], after[0])], [], [])
    return pair_up(before, after, row_keys(before, after))


def row_keys(before: Sequence[Row], after: Sequence[Row]) -> Iterator[Key[Row]]:
    """Yield the keys for rows, from the strictest to the loosest. A bot pairs only with a bot."""
    for are_bots in (False, True):
        runs = [[row for row in rows if row.profile.is_bot == are_bots] for rows in (before, after)]
        varied = [keys for keys in AXES if any(len(set(map(keys[0], rows))) > 1 for rows in runs)]
        for parts in product(*varied):
            # The label tells apart two variants that are otherwise alike, such as one model at two servers.
            yield partial(row_key, are_bots, (*parts, lambda row: row.variant))
            yield partial(row_key, are_bots, parts)


def row_key(are_bots: bool, parts: Sequence[Key[Row]], row: Row) -> Hashable:
    """Return a row's key or, for a row of the other kind, a key that matches nothing."""
    return tuple(part(row) for part in parts) if row.profile.is_bot == are_bots else object()


class Question(Frozen):
    """A question's id, and the hash of what it asks, which is "" if that is not known."""

    id: str
    digest: str


def pair_questions(before: Sequence[Question], after: Sequence[Question]) -> Pairing[Question]:
    """Pair the questions that ask the same thing, even if their ids have moved, as a new line in a file can move them.

    Where either side does not say what it asked, the id alone has to do.
    """
    unknown_ids = {question.id for question in (*before, *after) if not question.digest}
    keys: list[Key[Question]] = [
        lambda question: question.id if question.id in unknown_ids else question,
        lambda question: question.digest or object(),
    ]
    return pair_up(before, after, keys)
