"""Each positive's place among the negatives of its own group, and the groups themselves."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import run_edges, running_total
from rocwise.core.sorting import in_pieces, places_among, select, sort_order
from rocwise.core.threads import map_threads
from rocwise.stats.inference.normal import crossing

CURVE_POINTS = 2_001
_FAR = 8.0
ROUNDING = 1e-9
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def mid_ranks(values: Array, mass: Floats | None) -> tuple[Array, Array, Floats]:
    """Return the sorting order, the sorted values, and the share below each, a tie being half."""
    order, ordered = sort_order(values)
    running = np.arange(len(order) + 1.0) if mass is None else running_total(mass.take(order))
    edges = run_edges(ordered)
    ends = running if edges is None else running.take(edges)
    shares = (ends[1:] + ends[:-1]) / (2 * running[-1])
    return order, ordered, shares if edges is None else shares.repeat(np.diff(edges))


def unsorted(values: Array, order: Array) -> Array:
    found = np.empty_like(values)

    def put(rows: slice) -> None:
        found[order[rows]] = values[rows]

    in_pieces(put, len(order))
    return found


def by_group(values: Floats, groups: Array | None) -> Floats:
    """Return keys that sort by group, then by value. The values must have no far outliers."""
    if groups is None:
        return values
    keys, step = np.empty(len(values)), 2 * np.ptp(values) + 1
    in_pieces(lambda rows: np.add(groups[rows] * step, values[rows], out=keys[rows]), len(keys))
    return keys


def bands(index: Floats, cells: Array | None, m: int, size: Callable[[int], float]) -> Array:
    """Cut each cell along `index` into bands of about `size(its negatives)` negatives.

    The first `m` rows are positives. Rows with the same index stay together.
    """
    order, keys = sort_order(by_group(index, cells))
    firsts = [0] if cells is None else running_total(np.bincount(cells))[:-1].tolist()
    is_negative, starts = order >= m, []
    for start, stop in pairwise([*firsts, len(keys)]):
        own = select(keys[start:stop], is_negative[start:stop])
        count = max(1, int(len(own) / size(len(own))))
        # A run of equal values goes to the side of an even cut that holds most of it.
        cuts = np.arange(1, count) * len(own) / count
        low, high = (own.searchsorted(own[cuts.astype(int)], side) for side in _SIDES)
        above = np.unique(np.where(cuts - low <= high - cuts, low, high))
        above = above[(above > 0) & (above < len(own))]
        middles = own[above - 1] + (own[above] - own[above - 1]) * (0.5 + 1e-6)
        starts += [[start], keys.searchsorted(middles, "right")]
    lengths = np.diff(np.concatenate([*starts, [len(keys)]]))
    return unsorted(np.arange(len(lengths), dtype=np.int32).repeat(lengths), order)


class Ranked(NamedTuple):
    """One class, sorted by group and then by value, with the mass before each row."""

    order: Array
    keys: Floats
    running: Array | None
    sizes: Array

    @classmethod
    def of(cls, keys: Floats, mass: Floats | None, sizes: Array) -> "Ranked":
        order, keys = sort_order(keys)
        return cls(order, keys, None if mass is None else running_total(mass.take(order)), sizes)

    def mass_before(self, places: Array) -> Array:
        return places if self.running is None else self.running.take(places)

    @property
    def totals(self) -> Array:
        return np.diff(self.mass_before(running_total(self.sizes)))

    def each(self, by_group: Array) -> Array:
        """Return the value of each row's group."""
        return by_group if len(by_group) == 1 else by_group.repeat(self.sizes)

    def shares(self, places: Array, other: "Ranked") -> Floats:
        """Return the share of its group that lies before each of the places of `other`'s rows."""
        before, totals = self.mass_before(running_total(self.sizes)[:-1]), self.totals
        shares: Floats = self.mass_before(places) - other.each(before.astype(np.float64))
        shares /= other.each(np.where(totals > 0, totals, 1))
        return shares

    def own_shares(self) -> Floats:
        """Return each row's mid-rank in its group, from 0 to 1, in the order of the rows."""
        low, high = (self.shares(self.keys.searchsorted(self.keys, x), self) for x in _SIDES)
        return unsorted((low + high) / 2, self.order)

    def sums(self, values: Floats) -> Floats:
        """Return each group's sum of the sorted values, times their masses."""
        if self.running is not None:
            values = values * np.diff(self.running)
        groups = np.arange(len(self.sizes)).repeat(self.sizes)
        return np.bincount(groups, values, len(self.sizes)).astype(float, copy=False)


class Placements(NamedTuple):
    """The shares of its group's negatives that each sorted positive beats, and beats or ties.

    `beaten` is the share of its group's positives that beat each sorted negative, a tie being half.
    """

    positives: Ranked
    negatives: Ranked
    beats: Floats
    beats_or_ties: Floats
    beaten: Floats

    @classmethod
    def of(cls, values: Floats, groups: Array | None, m: int, mass: Floats | None) -> "Placements":
        """Place the first `m` rows among the others. Their groups must all hold negatives."""
        keys, count = by_group(values, groups), 1 if groups is None else int(groups.max()) + 1

        def ranked(rows: slice) -> Ranked:
            own = keys[rows]
            sizes = [len(own)] if groups is None else np.bincount(groups[rows], minlength=count)
            return Ranked.of(own, None if mass is None else mass[rows], np.asarray(sizes))

        positives, negatives = map_threads(ranked, (slice(m), slice(m, None)), elements=len(keys))

        def passed(places: Array) -> Floats:
            lengths = np.diff(places, prepend=0, append=len(negatives.keys))
            return positives.shares(np.arange(len(lengths)).repeat(lengths), negatives)

        below = places_among(negatives.keys, positives.keys)
        beats = beats_or_ties = negatives.shares(below, positives)
        lost = passed(below)
        if (negatives.keys.take(below, mode="clip") == positives.keys).any():
            up_to = negatives.keys.searchsorted(positives.keys, "right")
            beats_or_ties, lost = negatives.shares(up_to, positives), (lost + passed(up_to)) / 2
        return cls(positives, negatives, beats, beats_or_ties, 1 - lost)

    @property
    def places(self) -> Floats:
        return (
            self.beats
            if self.beats is self.beats_or_ties
            else (self.beats + self.beats_or_ties) / 2
        )

    def influences(self, *, independent: bool) -> tuple[float, Floats, Floats]:
        """Return the AUC, and the influence of each positive and negative in the rows' order."""
        positives, negatives, places = self.positives, self.negatives, self.places
        won, mass = positives.sums(places), positives.totals
        total, m, n = mass.sum(), np.maximum(positives.sizes, 1), negatives.sizes
        auc = float(np.clip(won.sum() / total, 0, 1))
        # A group's own mean hides part of its negatives' spread, and all of a single one's.
        centre = np.where(n > 1, won / np.where(mass > 0, mass, 1), auc)
        factor = n / np.maximum(n - 1, 1) * (1 - 1 / n.sum())
        if independent and len(n) > 1:
            # The spread of the positives' places already holds a group's only positive in full.
            factor *= 1 - 1 / m
        scale = np.sqrt(factor) * mass / total / np.where(n > 0, negatives.totals, 1)
        of_negatives = (self.beaten - negatives.each(centre)) * negatives.each(scale)
        of_positives = (places - auc) / total
        return auc, unsorted(of_positives, positives.order), unsorted(of_negatives, negatives.order)

    def densities(self, values: Floats, *, normal: bool) -> Floats:
        """Return the density of its group's negatives at each positive, in the rows' order.

        The kernel is uniform, with Silverman's bandwidth for the negatives' `values`. Unless
        they are `normal` scores, their quartiles keep long tails from widening it.
        """
        positives, negatives, spread = self.positives, self.negatives, float(values.std())
        if not normal:
            spread = min(spread, float(np.ptp(np.quantile(values, (0.25, 0.75)))) / 1.34) or spread
        half = 0.9 * 3**0.5 * spread * len(values) ** -0.2
        low, high = (
            negatives.shares(places_among(negatives.keys, positives.keys + step), positives)
            for step in (-half, half)
        )
        return unsorted((high - low) / (2 * half or 1), positives.order)

    def curve(self, area: float | None) -> tuple[Floats, Floats]:
        """Return the false positive rates of a grid, and the share of the positives found at each.

        A positive that ties with negatives is found evenly over their span, as on any ROC curve.
        In small groups, one in n + 1 beats all n negatives by chance. So given an `area`, each is
        found over its own one of the n + 1 gaps, and the curve is then shifted to have that area.
        """
        fpr, running = np.linspace(0, 1, CURVE_POINTS), self.positives.running
        mass = np.ones(len(self.beats)) if running is None else np.diff(running)
        starts, stops = 1 - self.beats_or_ties, 1 - self.beats
        if area is not None:
            gap = self.positives.each(1 / (self.negatives.sizes + 1))
            starts, stops = starts * (1 - gap), stops * (1 - gap) + gap
        first, last = (
            np.ceil(end * (CURVE_POINTS - 1) - 1e-9).astype(np.intp) for end in (starts, stops)
        )
        first = np.where(last > first, first + 1, first)
        rise = mass / (last - first + 1)
        slopes = np.bincount(first, rise, CURVE_POINTS + 1)
        slopes -= np.bincount(last + 1, rise, CURVE_POINTS + 1)
        tpr = np.maximum(slopes.cumsum(), 0).cumsum()[:-1]
        tpr /= tpr[-1]
        return fpr, tpr if area is None else _with_area(fpr, tpr, area)


def _with_area(fpr: Floats, tpr: Floats, area: float) -> Floats:
    """Shift a curve on the probit scale, as a binormal curve moves, until it has this area."""
    from scipy.special import ndtr, ndtri

    probits = ndtri(tpr)

    def excess(shift: float) -> float:
        return float(np.trapezoid(ndtr(probits + shift), fpr) - area)

    shifted: Floats = ndtr(probits + crossing(excess, -_FAR, _FAR))
    return shifted
