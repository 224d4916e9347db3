"""The analysed rows of data outside memory, as `Deferred` arrays."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.deferred import Deferred, StoredPieces, by_piece
from rocwise.core.sorting import PIECE
from rocwise.core.source import Stratum
from rocwise.data.codes import looked_up
from rocwise.data.engines.engine import ItemStore
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RangePlan
from rocwise.data.engines.stored import StoredRows

# The arrays of some rows, in an order that their maker knows. None is one that was not given.
Block = Sequence[Array | None]

# An item's number is that of its group, and then that of its first part.
_ITEMS_PER_GROUP = 2**44


class Rows(NamedTuple):
    positive: Mask
    design: Stratum
    scores: Sequence[Array]


def part_block(plan: RangePlan, number: int, part: Part) -> Block:
    """Return a part's classes, frequencies and weights, and then each score."""
    pairs = zip(plan.keyings, part.scores, strict=True)
    positive = looked_up(plan.cells[number] & 1 == 0, part.kind)
    return [positive, part.frequency, part.weight, *(x.scores(own) for x, own in pairs)]


def taken(block: Block, rows: Array | slice) -> Block:
    if isinstance(rows, slice):
        return [None if each is None else each[rows] for each in block]
    return [None if each is None else each.take(rows, mode="clip") for each in block]


def joined(blocks: list[tuple[int, Block]]) -> Block:
    """Join blocks in the order of their parts, so that sums round alike each time."""
    columns = zip(*(block for _, block in sorted(blocks, key=itemgetter(0))), strict=True)
    return [None if each[0] is None else np.concatenate(each) for each in columns]


def rows_of(block: Any) -> Rows:
    positive, frequency, weight, *scores = block
    return Rows(positive, Stratum(len(positive), frequency, weight), scores)


def _pieces(number: int, block: Any) -> Iterator[Block]:
    for start in range(0, len(block[0]), PIECE):
        yield taken(block, slice(start, start + PIECE))


def _analysed(plan: RangePlan, number: int, part: Part) -> Iterator[Block]:
    block, left_out = part_block(plan, number, part), plan.left_out(number, part)
    return _pieces(number, block if left_out is None else taken(block, (~left_out).nonzero()[0]))


def _by_group(
    plan: RangePlan, places: Mapping[int, int], strides: Sequence[int], number: int, part: Part
) -> Iterator[tuple[int, tuple[int, Block]]]:
    block = part_block(plan, number, part)
    for group, classes in plan.members(number, part).items():
        receiver = group * _ITEMS_PER_GROUP + places[number] // strides[group]
        yield receiver, (number, taken(block, np.concatenate(classes)))


def _length(block: Any) -> int:
    return len(block[0])


class RowsInParts:
    """The analysed rows of each group of a plan. Those of several are brought together once."""

    def __init__(self, stored: StoredRows, plan: RangePlan) -> None:
        self._stored, self._plan = stored, plan

    @cached_property
    def _counts(self) -> Array:
        """How many rows of each group were read and kept."""
        counts = np.zeros(4 * self._plan.n_groups)
        for number, survey in self._stored.parts.notes.items():
            np.add.at(counts, self._plan.cells[number][::2], survey.totals[:, 0])
        found: Array = counts.reshape(-1, 4)[:, :2].sum(axis=1).astype(np.int64)
        return found

    def _deferred(self, pieces: StoredPieces) -> Rows:
        survey = next(iter(self._stored.parts.notes.values()))
        given = [True, *(x is not None for x in survey.sampled.design[1:3])]
        given += [True] * len(survey.scores)
        root = Deferred(pieces)
        return rows_of(
            [by_piece(itemgetter(at), root) if x else None for at, x in enumerate(given)]
        )

    @cached_property
    def _whole(self) -> Rows:
        parts, plan = self._stored.parts, self._plan
        split, n_rows = partial(_analysed, plan), int(self._counts[0])
        return self._deferred(StoredPieces(parts.map, list(parts.notes), split, n_rows))

    @cached_property
    def _groups(self) -> tuple[ItemStore, Mapping[int, list[int]]]:
        parts, plan = self._stored.parts, self._plan
        places = {number: place for place, number in enumerate(parts.notes)}
        # A group with a tenth of the rows gets an item for every ten parts.
        counts = self._counts
        scatter = partial(_by_group, plan, places, (counts.sum() // counts.clip(1)).tolist())
        store = self._stored.engine.exchange(
            [(parts, scatter)], joined, _length, tasks=len(places), kept=True
        )
        numbers = defaultdict(list)
        for number in store.notes:
            numbers[number // _ITEMS_PER_GROUP].append(number)
        return store, numbers

    def group(self, place: int) -> Rows:
        if self._plan.n_groups == 1:
            return self._whole
        store, numbers = self._groups
        n_rows = sum(store.notes[number] for number in numbers[place])
        return self._deferred(StoredPieces(store.map, numbers[place], _pieces, n_rows))
