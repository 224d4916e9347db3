"""Cut every curve into ranges of scores, and bring the counts of each range together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.counts import ScoreCounts, Tally
from rocwise.data.codes import looked_up
from rocwise.data.engines.engine import Sizes
from rocwise.data.engines.parts import Part, PartSurvey
from rocwise.data.engines.scores import Keying
from rocwise.data.engines.stored import StoredRows

# A range's number is that of its curve, and then its place along the curve.
RANGES_PER_CURVE = 2**28
# Ranges grow with the data once there would be more than this many.
_AMPLE_RANGES = 2**10


def range_length(n_rows: int, sizes: Sizes, ample: int = _AMPLE_RANGES) -> int:
    """Return how many of so many rows to bring together in one place."""
    return int(np.clip(n_rows // ample, *sizes.range_rows))


class RangeBlock(NamedTuple):
    """What one part has in one range. Ties are merged, so no score, however common, swells it."""

    part: int
    counts: ScoreCounts


class BlockKeys(NamedTuple):
    """The keys of each class in a `RangeBlock`."""

    part: int
    keys: Sequence[Array]


class Range(NamedTuple):
    """The counts in a range and, if rows need their influences, the blocks that they came from."""

    counts: ScoreCounts
    blocks: Sequence[BlockKeys]


class RangePlan(NamedTuple):
    """Which range each row belongs to. There is a curve for each score in each group.

    `cells` turns the kinds of each part's rows into four times their group plus their class: 0 for
    positive, 1 for negative and 2 for neither. `bounds` has the keys at which the later ranges of
    a curve start.
    """

    keyings: Sequence[Keying]
    cells: Mapping[int, Array]
    n_groups: int
    bounds: Mapping[int, Array]
    n_tasks: int

    @classmethod
    def of(cls, stored: StoredRows, *, by: int | None) -> "RangePlan":
        surveys, rows = stored.parts.notes, stored.condensed
        table, n_groups = np.tile(np.array([0, 1], np.uint16), (rows.n_rows, 1)), 1
        for truth in rows.several("truth").values():
            table[:, 0] = ~truth.values
        if by is not None:
            groups = list(rows.several("by").values())[by].values
            table += 4 * groups.clip(0).astype(np.uint16)[:, None]
            n_groups = int(groups.max()) + 1
        if rows.kept is not None:
            table[~rows.kept] = 2
        cells = {
            number: table[[stored.positions[kind] for kind in survey.kinds]].ravel()
            for number, survey in surveys.items()
        }
        keyings = list(map(Keying.of, zip(*(s.scores for s in surveys.values()), strict=True)))
        return cls(keyings, cells, n_groups, {}, 0).cut(surveys, stored.sizes)

    def cut(self, surveys: Mapping[int, PartSurvey], sizes: Sizes) -> "RangePlan":
        """Return the plan with bounds from the rows that were sampled."""
        n_keys = sum(survey.n_rows for survey in surveys.values()) * len(self.keyings)
        length = range_length(n_keys, sizes)
        bounds = self._quantiles(surveys, max(1, length // sizes.sampled_one_in))
        return self._replace(bounds=bounds, n_tasks=n_keys // length + 1)

    def _quantiles(self, surveys: Mapping[int, PartSurvey], step: int) -> dict[int, Array]:
        """Return every `step`-th sampled key of the curves that have so many."""
        sampled = defaultdict(list)
        for number, survey in surveys.items():
            assert survey.sampled is not None
            for curve, keys, rows in self.curves(number, survey.sampled):
                sampled[curve].append(keys.take(np.concatenate(rows)))
        ordered = ((curve, np.sort(np.concatenate(keys))) for curve, keys in sampled.items())
        return {curve: np.unique(keys[step::step]) for curve, keys in ordered if len(keys) > step}

    def curve(self, score: int, group: int) -> int:
        return score * self.n_groups + group

    def left_out(self, number: int, part: Part) -> Mask | None:
        """Return the rows of a part that are in neither class, or None if it can have none."""
        neither = self.cells[number] == 2
        return looked_up(neither, part.kind) if neither.any() else None

    def members(self, number: int, part: Part) -> dict[int, tuple[Array, Array]]:
        """Return the positive and the negative rows of each group in a part."""
        cells = self.cells[number].take(part.kind)
        if self.n_groups == 1:
            return {0: ((cells == 0).nonzero()[0], (cells == 1).nonzero()[0])}
        order = cells.argsort(kind="stable")
        starts = np.r_[0, np.bincount(cells, minlength=4 * self.n_groups).cumsum()]
        return {
            group: (order[first:middle], order[middle:last])
            for group in (starts[2::4] - starts[:-1:4]).nonzero()[0].tolist()
            for first, middle, last in [starts[4 * group : 4 * group + 3]]
        }

    def curves(self, number: int, part: Part) -> Iterator[tuple[int, Array, tuple[Array, Array]]]:
        """Yield each curve of a part, with the keys of all rows and the rows of each class."""
        members = self.members(number, part)
        for score, (keying, pieces) in enumerate(zip(self.keyings, part.scores, strict=True)):
            keys = keying.keys(pieces)
            for group, rows in members.items():
                yield self.curve(score, group), keys, rows

    def scatter(self, number: int, part: Part) -> Iterator[tuple[int, RangeBlock]]:
        """Sort a part, and yield its block for each range."""
        mass = part.design.mass
        for curve, keys, rows in self.curves(number, part):
            tallies = [Tally.of(keys.take(at), None if mass is None else mass[at]) for at in rows]
            bounds = self.bounds.get(curve, keys[:0])
            spans = (
                pairwise([0, *tally.keys.searchsorted(bounds).tolist(), len(tally.keys)])
                for tally in tallies
            )
            for place, own in enumerate(zip(*spans, strict=True), curve * RANGES_PER_CURVE):
                if any(start < stop for start, stop in own):
                    cut = (_cut(tally, *span) for tally, span in zip(tallies, own, strict=True))
                    yield place, RangeBlock(number, ScoreCounts(*cut))


def _cut(tally: Tally, start: int, stop: int) -> Tally:
    cut = tally.between(start, stop)
    return Tally(cut.keys) if isinstance(cut.total, int) and cut.total == len(cut.keys) else cut


def _merged(tallies: Sequence[Tally]) -> Tally:
    if len(tallies) == 1:
        return tallies[0]
    total = sum(each.total for each in tallies)
    if isinstance(total, int) and total <= 2 * sum(len(each.keys) for each in tallies):
        # Sorting keys alone is several times faster than sorting them with their mass.
        repeated = [k if running is None else k.repeat(np.diff(running)) for k, running in tallies]
        return Tally.of(np.concatenate(repeated))
    mass = [np.diff(each.mass_before(np.arange(len(each.keys) + 1))) for each in tallies]
    return Tally.of(np.concatenate([each.keys for each in tallies]), np.concatenate(mass))


def combine(keep_blocks: bool, blocks: list[RangeBlock]) -> Range:
    # In a fixed order, sums of weights round alike each time.
    blocks = sorted(blocks, key=lambda block: block.part)
    counts = ScoreCounts(*map(_merged, zip(*(block.counts for block in blocks), strict=True)))
    kept = blocks if keep_blocks else ()
    return Range(counts, [BlockKeys(part, [x.keys for x in own]) for part, own in kept])
