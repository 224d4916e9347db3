"""Scores sorted and ties grouped, once, for every statistic to read.

Scores are held as *keys*: recoded without loss so that ascending order runs from the strictest
cutoff to the most lenient. A row is called positive when its key is at most the cutoff's key.
*Mass* is a number of subjects (int64), or a total of sampling weights (float64).
"""

from typing import NamedTuple, Self, TypeAlias

import numpy as np

from rocwise.arrays import Array
from rocwise.threads import both, cores, map_threads

Mass: TypeAlias = int | float

# Long work goes in pieces of this many entries, whose temporary arrays stay in the cache.
PIECE = 2**16
_LARGEST = np.finfo(np.float64).max


def flip(values: Array, out: Array | None = None) -> Array:
    """Reverse the order of numbers exactly. Flipping twice gives them back."""
    flipped: Array = (np.negative if values.dtype.kind == "f" else np.invert)(values, out=out)
    return flipped


def running_total(mass: Array) -> Array:
    """Return the mass before each entry of the last axis, and then the total."""
    kind = np.float64 if mass.dtype.kind == "f" else np.int64
    running = np.empty((*mass.shape[:-1], mass.shape[-1] + 1), dtype=kind)
    running[..., 0] = 0
    np.cumsum(mass, axis=-1, out=running[..., 1:])
    return running


def run_edges(keys: Array) -> Array | None:
    """Return where each run of equal keys starts, then the length; None if no keys are equal."""
    is_edge = np.ones(len(keys) + 1, dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_edge[1:-1])
    return None if is_edge.all() else is_edge.nonzero()[0]


def sort(values: Array, threads: int | None = None) -> None:
    """Sort in place, on all cores: split at the median, and give each half to a thread."""
    threads = threads or (cores() if len(values) > 6 * PIECE else 1)
    if threads < 2 or len(values) < 6 * PIECE:
        values.sort()
        return
    middle = len(values) // 2
    values.partition(middle)
    both(lambda: sort(values[:middle], threads // 2), lambda: sort(values[middle:], threads // 2))


def sort_order(keys: Array) -> tuple[Array, Array]:
    """Return the order that sorts `keys`, and the sorted keys.

    Sorting values is several times faster than `argsort`, so each row's number is packed under
    the leading bits of its key. The rare keys that differ only in the lost bits are put right
    by a merge sort, which is linear on nearly sorted data.
    """
    if len(keys) < 2_000 or keys.dtype.itemsize > 8:
        order = keys.argsort(kind="stable")
        return order, keys[order]
    # An infinity with bits packed under it would be NaN.
    packed = np.clip(keys, -_LARGEST, _LARGEST, dtype=np.float64).view(np.int64)
    row_mask = (1 << len(keys).bit_length()) - 1
    packed &= ~row_mask
    packed |= np.arange(len(keys), dtype=np.min_scalar_type(-row_mask))
    sort(packed.view(np.float64))
    packed &= row_mask
    ordered = keys.take(packed)
    if (ordered[1:] < ordered[:-1]).any():
        repair = ordered.argsort(kind="stable")
        return packed.take(repair), ordered.take(repair)
    return packed, ordered


def _places(among: Array, keys: Array) -> Array:
    """Return `among.searchsorted(keys)` for sorted keys, on all cores if they are many."""
    if len(keys) <= 4 * PIECE:
        return among.searchsorted(keys)

    def search(start: int) -> Array:
        piece = keys[start : start + PIECE]
        first, last = among.searchsorted(piece[[0, -1]])
        places: Array = among[first:last].searchsorted(piece) + first
        return places

    return np.concatenate(map_threads(search, range(0, len(keys), PIECE), elements=len(keys)))


class Tally(NamedTuple):
    """The distinct keys of one class in ascending order, with their mass.

    `running` is the mass before each key and then the total, or None when each key is one subject.
    """

    keys: Array
    running: Array | None = None

    @classmethod
    def of_sorted(cls, keys: Array) -> Self:
        """Group the ties among the sorted keys of single subjects."""
        edges = run_edges(keys)
        return cls(keys) if edges is None else cls(keys[edges[:-1]], edges)

    @classmethod
    def of(cls, keys: Array, mass: Array | None = None) -> "Tally":
        """Sort and group keys. Without `mass` the sort is in place, so pass a copy."""
        if mass is None:
            sort(keys)
            return cls.of_sorted(keys)
        order, keys = sort_order(keys)
        return cls.of_sorted(keys).weighed(mass.take(order))

    def weighed(self, mass: Array) -> "Tally":
        """Give each of the subjects counted, in sorted order, its own mass."""
        running = running_total(mass)
        return Tally(self.keys, running if self.running is None else running.take(self.running))

    @property
    def total(self) -> Mass:
        return len(self.keys) if self.running is None else self.running[-1].item()

    def mass_before(self, positions: Array) -> Array:
        return positions if self.running is None else self.running.take(positions)

    def between(self, start: int, stop: int) -> "Tally":
        if self.running is None:
            return Tally(self.keys[start:stop])
        return Tally(self.keys[start:stop], self.running[start : stop + 1] - self.running[start])


class Steps(NamedTuple):
    """The rising segments of a ROC curve: one for each distinct key that holds a positive.

    At step k the curve climbs `gain[k]` to reach `tp[k]`, while the false positives go from
    `fp_before[k]` to `fp[k]`; those two differ only at a tie between the classes. Resampled steps
    have a leading axis on every array but `keys`, and the totals are columns.
    """

    keys: Array
    gain: Array
    tp: Array
    fp_before: Array
    fp: Array
    n_positive: Mass | Array
    n_negative: Mass | Array

    def reweigh(self, positive_mass: Array, negative_mass: Array) -> "Steps":
        """Give new masses to what these steps count: whole subjects, in sorted order."""
        positives, negatives = running_total(positive_mass), running_total(negative_mass)
        if len(self.keys) == positive_mass.shape[-1]:
            gain, tp = positive_mass, positives[..., 1:]
        else:
            tp = positives.take(self.tp, axis=-1)
            gain = np.diff(tp, axis=-1, prepend=0)
        fp_before = negatives.take(self.fp_before, axis=-1)
        fp = fp_before if self.fp is self.fp_before else negatives.take(self.fp, axis=-1)
        return Steps(self.keys, gain, tp, fp_before, fp, positives[..., -1:], negatives[..., -1:])


class Cutoffs(NamedTuple):
    """Distinct keys in ascending order, with the mass of each class called positive at each."""

    keys: Array
    tp: Array
    fp: Array

    @classmethod
    def join(cls, parts: "list[Cutoffs]") -> "Cutoffs":
        if len(parts) == 1:
            return parts[0]
        joined = cls(*map(np.concatenate, zip(*parts, strict=True)))
        if joined.tp.dtype.kind == "f":
            # Each range rounds its own totals of weights, which must still never fall.
            for total in joined[1:]:
                np.maximum.accumulate(total, out=total)
        return joined

    def take(self, chosen: Array | slice) -> "Cutoffs":
        return Cutoffs(self.keys[chosen], self.tp[chosen], self.fp[chosen])


class ScoreCounts(NamedTuple):
    """Both classes of one score, whole or within a range of keys."""

    positives: Tally
    negatives: Tally

    def steps(self) -> Steps:
        positives, negatives = self
        keys = positives.keys
        before = _places(negatives.keys, keys)
        fp = fp_before = negatives.mass_before(before)
        if len(negatives.keys):
            tied = negatives.keys.take(before, mode="clip") == keys
            if tied.any():
                fp = negatives.mass_before(before + tied)
        if positives.running is None:
            gain, tp = np.ones(len(keys), dtype=np.int64), np.arange(1, len(keys) + 1)
        else:
            gain, tp = np.diff(positives.running), positives.running[1:]
        return Steps(keys, gain, tp, fp_before, fp, positives.total, negatives.total)

    def cutoffs(self) -> Cutoffs:
        """Merge the classes into one table with a row for every distinct key."""
        positives, negatives = self
        keys = np.concatenate((positives.keys, negatives.keys))
        # A stable sort finds the two sorted runs and merges them in one pass.
        order = keys.argsort(kind="stable")
        keys = keys.take(order)
        seen_positives = np.cumsum(order < len(positives.keys))
        seen = np.arange(1, len(keys) + 1)
        edges = run_edges(keys)
        if edges is not None:
            seen = edges[1:]
            keys, seen_positives = keys[edges[:-1]], seen_positives[seen - 1]
        return Cutoffs(
            keys,
            positives.mass_before(seen_positives),
            negatives.mass_before(seen - seen_positives),
        )

    def ranges(self, size: int) -> "list[ScoreRange]":
        """Cut into consecutive ranges, each with about `size` keys of the larger class."""
        positives, negatives = self
        totals = (positives.total, negatives.total)
        if max(len(positives.keys), len(negatives.keys)) <= size:
            return [ScoreRange(self, 0, 0, *totals)]
        larger = max(positives.keys, negatives.keys, key=len)
        smaller = negatives.keys if larger is positives.keys else positives.keys
        # Cutting along the smaller class as well bounds the ranges of a separated sample.
        bounds = np.union1d(larger[size::size], smaller[4 * size :: 4 * size])
        starts = [np.r_[0, tally.keys.searchsorted(bounds), len(tally.keys)] for tally in self]
        offsets = [tally.mass_before(at).tolist() for tally, at in zip(self, starts, strict=True)]
        return [
            ScoreRange(
                ScoreCounts(
                    positives.between(starts[0][i], starts[0][i + 1]),
                    negatives.between(starts[1][i], starts[1][i + 1]),
                ),
                offsets[0][i],
                offsets[1][i],
                *totals,
            )
            for i in range(len(bounds) + 1)
        ]


class ScoreRange(NamedTuple):
    """A range of keys, with the mass in stricter ranges and the totals of the whole curve."""

    counts: ScoreCounts
    positives_before: Mass
    negatives_before: Mass
    n_positive: Mass
    n_negative: Mass

    def steps(self) -> Steps:
        """Return this range's part of the whole curve's steps."""
        own = self.counts.steps()
        fp_before = own.fp_before + self.negatives_before
        fp = fp_before if own.fp is own.fp_before else own.fp + self.negatives_before
        tp = own.tp + self.positives_before
        return Steps(own.keys, own.gain, tp, fp_before, fp, self.n_positive, self.n_negative)

    def cutoffs(self) -> Cutoffs:
        """Return this range's part of the whole curve's cutoffs."""
        keys, tp, fp = self.counts.cutoffs()
        tp += self.positives_before
        fp += self.negatives_before
        return Cutoffs(keys, tp, fp)
