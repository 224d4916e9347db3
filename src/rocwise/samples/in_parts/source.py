"""The `Source` of a score whose ranges are in a store."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocwise.core.counts import Mass, ScoreCounts, ScoreRange
from rocwise.core.deferred import pickled_error
from rocwise.core.source import Outcome, Summary
from rocwise.data.engines.detect import EngineKind, needs_memory
from rocwise.data.engines.engine import ItemStore
from rocwise.data.engines.ranges import Range
from rocwise.stats.curves import auc as areas

_CACHED_KEYS = 2**16


class Offsets(NamedTuple):
    """The mass of each class in stricter ranges, by the number of a range, and in all."""

    before: Mapping[int, tuple[Mass, Mass]]
    totals: tuple[Mass, Mass]

    def placed(self, number: int, item: Range) -> ScoreRange:
        return ScoreRange(item.counts, *self.before[number], *self.totals)


def _on_range(
    work: Callable[[ScoreRange], Outcome], offsets: Offsets, number: int, item: Range
) -> Outcome:
    return work(offsets.placed(number, item))


def _hashed_ranks(firsts: Mapping[int, int], number: int, item: Range) -> int:
    """Return a sum of hashes, one for each rank that each part holds, given each range's first."""
    keys, total = np.union1d(*(tally.keys for tally in item.counts)), 0
    for part, own in item.blocks:
        for each in own:
            ranks = pl.Series(firsts[number] + keys.searchsorted(each))
            total += int(ranks.hash(part).to_numpy().sum())
    return total


class LazySource:
    """One curve's ranges. A pickled copy keeps their summary only."""

    lazy = True
    rows = None

    def __init__(self, kind: EngineKind, store: ItemStore, numbers: Sequence[int]) -> None:
        self._kind = kind
        self._store: ItemStore | None = store
        self._summary = areas.merge([store.notes[number] for number in numbers])
        before, positives, negatives = {}, 0, 0
        for number in numbers:
            before[number] = (positives, negatives)
            positives += store.notes[number].n_positive
            negatives += store.notes[number].n_negative
        self.totals: tuple[Mass, Mass] = (positives, negatives)
        self.offsets = Offsets(before, self.totals)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_store": None, "offsets": Offsets({}, self.totals)}

    def __deepcopy__(self, memo: Any) -> "LazySource":
        return self

    def summary(self) -> Summary:
        return self._summary

    def map_ranges(self, work: Callable[[ScoreRange], Outcome]) -> list[Outcome]:
        return self._map(partial(_on_range, work, self.offsets))

    def _map(self, work: Callable[[int, Range], Outcome]) -> list[Outcome]:
        if self._store is None:
            raise pickled_error()
        return self._store.map(work, list(self.offsets.before))

    def ranks_digest(self) -> int:
        """Return what is equal for curves of which each part holds the same dense ranks."""
        assert self._store is not None
        sizes = [self._store.notes[number].n_distinct for number in self.offsets.before]
        firsts = dict(zip(self.offsets.before, accumulate(sizes, initial=0), strict=False))
        return sum(self._map(partial(_hashed_ranks, firsts))) % 2**64

    def counts(self, purpose: str) -> ScoreCounts:
        raise needs_memory(self._kind, purpose)


def summarize(item: Range) -> Summary:
    return areas.merge([areas.summarize_range(each) for each in item.counts.ranges(_CACHED_KEYS)])
