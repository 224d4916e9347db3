"""Concordance of a score with censored times (Harrell et al. 1982; Uno et al. 2011).

Each row has a *stage*: the number of distinct event times that it outlasted. An event is usable
with every row of a higher stage, and concordant with those of them that it ranks ahead of.
"""

from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import run_edges, running_total
from rocwise.core.sorting import gather
from rocwise.stats.inference.influence import Linearized, n_units
from rocwise.stats.inference.recipe import effective_rows
from rocwise.stats.survival.censoring import FollowUp

_ROW_BITS = 32


def _wins(stages: Array, weights: Floats) -> tuple[Floats, Floats]:
    """Return each row's later rows of a higher stage, and the weight of earlier ones of a lower.

    Two stages first differ at one bit. So rows are split stably at each bit from the highest, and
    at each split a running total counts the pairs that it parts. That total runs across all groups
    of equal leading bits; what it takes from other groups depends on the stage alone, and is taken
    off at the end.
    """
    n, bits = len(stages), int(stages.max()).bit_length()
    state, counter = stages.astype(np.int64) << _ROW_BITS, np.arange(n)
    state |= counter
    later, earlier = np.zeros(n, np.int64), np.zeros(n)
    for bit in reversed(range(bits)):
        is_high = (state & (1 << (bit + _ROW_BITS))) != 0
        low, high = (~is_high).nonzero()[0], is_high.nonzero()[0]
        order = np.concatenate((low, high))
        state, weights = state.take(order), weights.take(order)
        later, earlier = later.take(order), earlier.take(order)
        low -= counter[: len(low)]
        high -= counter[: len(high)]
        later[: len(low)] -= low
        earlier[len(low) :] += running_total(weights[: len(low)]).take(high)
    # The splits leave the stages in the order of their reversed bits.
    reversal = np.zeros(1, np.int64)
    for _ in range(bits):
        reversal = np.concatenate((2 * reversal, 2 * reversal + 1))
    groups = reversal.take(state >> _ROW_BITS)
    sizes, masses = np.bincount(groups, None, 1 << bits), np.bincount(groups, weights, 1 << bits)
    counts, totals = sizes, masses
    highs_through, lows_before = np.zeros(1 << bits, np.int64), np.zeros(1 << bits)
    for bit in reversed(range(bits)):
        half = 1 << bit
        highs_through.reshape(-1, 2, half)[:, 0] += counts[half:].cumsum()
        lows_before.reshape(-1, 2, half)[:, 1] += running_total(totals[:half])[:-1]
        counts, totals = counts[:half] + counts[half:], totals[:half] + totals[half:]
    found, rows = np.empty((2, n)), state & ((1 << _ROW_BITS) - 1)
    found[0][rows] = later + highs_through.repeat(sizes)
    found[1][rows] = earlier - lows_before.repeat(sizes)
    return found[0], found[1]


def _ties(keys: Array, stages: Array, weights: Floats) -> tuple[Array, Floats] | None:
    """Return what `_wins` does, among rows of equal keys. Their stages must never rise."""
    if (runs := run_edges(keys)) is None:
        return None
    is_edge = np.r_[True, stages[1:] != stages[:-1], True]
    is_edge[runs] = True
    cells, running = is_edge.nonzero()[0], running_total(weights)
    run_sizes, cell_sizes = np.diff(runs), np.diff(cells)
    return (
        cells[:-1].repeat(cell_sizes) - runs[:-1].repeat(run_sizes),
        running.take(runs[1:]).repeat(run_sizes) - running.take(cells[1:]).repeat(cell_sizes),
    )


class UsablePairs(NamedTuple):
    """The pairs of one kind of concordance, whatever the score. Arrays are in order of time.

    `weights` are those of the events, and 0 for other rows. `later` counts the rows of a higher
    stage, and `earlier` is the weight of the events of a lower one. `n_ended` is None unless the
    weights rest on the censoring.
    """

    follow_up: FollowUp
    stages: Array
    weights: Floats
    later: Array
    earlier: Floats
    n_ended: int | None

    @classmethod
    def of(cls, follow_up: FollowUp, n_ended: int | None = None) -> "UsablePairs":
        """Return Harrell's pairs or, for events among the first `n_ended` rows, Uno's."""
        n, events = len(follow_up.times), follow_up.is_event[:n_ended].nonzero()[0]
        weights = np.zeros(n)
        weights[events] = 1.0 if n_ended is None else follow_up.weights.take(events) ** 2
        edges = run_edges(follow_up.times.take(events))
        starts = (events if edges is None else events.take(edges[1:] - 1)) + 1
        sizes = np.diff(starts, prepend=0, append=n)
        return cls(
            follow_up,
            np.arange(len(sizes)).repeat(sizes),
            weights,
            np.append(n - starts, 0).repeat(sizes),
            np.append(0.0, running_total(weights).take(starts)).repeat(sizes),
            n_ended,
        )

    def measure(self, places: Array, keys: Array) -> tuple[float, Floats]:
        """Return the concordance, and each row's influence on it over both of its roles.

        `places` puts the rows in order of the sorted `keys`, with the latest first among ties.
        """
        n, stages, weights = len(keys), gather(self.stages, places), gather(self.weights, places)
        ranked = _wins(stages, weights)
        for wins, ties in zip(ranked, _ties(keys, stages, weights) or (), strict=False):
            wins += ties / 2
        as_event, as_other = np.empty((2, n))
        as_event[places], as_other[places] = ranked
        total = float(np.sum(self.weights * self.later))
        value = float(np.sum(self.weights * as_event)) / total
        as_event = self.weights * (as_event - value * self.later) / total
        if value in (0, 1) or keys[0] == keys[-1]:
            return value, np.zeros(n)
        errors = as_event + (as_other - value * self.earlier) / total
        if self.n_ended is not None:
            errors += self.follow_up.censoring_errors(2 * as_event, self.n_ended)
        return value, errors

    def effective_sizes(self, errors: Floats) -> tuple[float, float] | None:
        """Return Kish's number of events, and the mean number of rows that each is compared with.

        With under two independent units on either side there are none.
        """
        design, shares = self.follow_up.design, self.weights * self.later
        kinds = shares > 0, self.earlier > 0
        strata = [design.select(kind) for kind in kinds]
        if min(map(n_units, strata)) < 2:
            return None
        m = float(shares.sum() ** 2 / np.sum(shares * shares))
        n = float(shares.sum() / np.sum(self.weights, where=kinds[0]))
        if design.cluster is not None:
            worth = effective_rows(Linearized(strata, [errors[None, kind] for kind in kinds]))
            m, n = min(m, worth[0]), min(n, worth[1])
        return m, n
