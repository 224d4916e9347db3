"""Differences in sensitivity, specificity and predictive values between yes/no tests.

A table of masses is indexed by class (positives first), then by each test's call (no, then yes).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.source import Stratum
from rocwise.stats.allowance import Allowance, swapped, weights_vary
from rocwise.stats.difference import z_at_zero
from rocwise.stats.influence import Linearized
from rocwise.stats.intervals import Limits, sum_margins
from rocwise.stats.normal import last_true
from rocwise.stats.proportions import Bounded
from rocwise.stats.two_by_two import Cells, predictive_value
from rocwise.stats.weighed import Weighed

# The cells of one test's table that each rate is a share of.
_DOMAINS = {
    "sensitivity": np.array([[1, 1], [0, 0]]),
    "specificity": np.array([[0, 0], [1, 1]]),
    "ppv": np.array([[0, 1], [0, 1]]),
    "npv": np.array([[1, 0], [1, 0]]),
}
_RIGHT = np.array([[0, 1], [1, 0]])
RATES = tuple(_DOMAINS)
_CLASSES = {"sensitivity": [0], "specificity": [1], "ppv": [0, 1], "npv": [0, 1]}
# With fewer right or wrong calls by one test alone, Kosinski's test rejects up to 17% of the time.
_FEW_DISCORDANT = 3
_ROUNDING = 1e-12


def rate_influences(
    rate: str, table: Array, prevalence: float | None = None
) -> tuple[float, Floats] | None:
    """Return one test's rate, and the influence on it of each cell; None if it is undefined."""
    domain, masses = _DOMAINS[rate], table.sum(axis=1, keepdims=True)
    if prevalence is not None:
        domain = domain * np.array([[prevalence], [1 - prevalence]]) / masses
    if not (total := float((table * domain).sum())):
        return None
    value = float((table * domain * _RIGHT).sum()) / total
    influences = domain * (_RIGHT - value) / total
    if prevalence is not None:
        # The share of each class is then fixed, so only the calls within it vary.
        influences -= (table * influences).sum(axis=1, keepdims=True) / masses
    return value, influences


def tango_variance(gained: float, lost: float, size: float, gap: float) -> float:
    """Return the variance of a paired difference of shares, were it `gap` (Tango 1998).

    `gained` and `lost` are the shares on which only the first, and only the second, is right.
    """
    linear = (2 - gained + lost) * gap - gained - lost
    likeliest = (math.sqrt(max(0, linear * linear + 8 * lost * gap * (1 - gap))) - linear) / 4
    return (2 * likeliest + gap * (1 - gap)) / size


class PairedCalls(NamedTuple):
    """The right and the wrong calls of one kind: by both tests, and by each alone."""

    right: tuple[float, float, float]
    wrong: tuple[float, float, float]

    @property
    def sparse(self) -> bool:
        return min(sum(calls[1:]) for calls in self) < _FEW_DISCORDANT

    def variance(self, gap: float) -> float:
        """Return the variance of the difference of predictive values, were it `gap`.

        At 0 this is Kosinski's (2013); elsewhere his pooled value is split by `gap`. As in Tango's,
        it is at least that of the discordant calls that such a gap needs.
        """
        (right, *own_right), (wrong, *own_wrong) = self
        m, n = (right + wrong + a + b for a, b in zip(own_right, own_wrong, strict=True))
        pooled = (2 * right + sum(own_right)) / (m + n)
        p = min(max(pooled + gap * n / (m + n), gap, 0), 1 + gap, 1)
        q = p - gap
        apart = p * (1 - p) / m + q * (1 - q) / n
        shared = right * (1 - p) * (1 - q) + wrong * p * q
        if self.sparse:
            # The calls in common are then taken to be right as often as all calls.
            shared = min(shared, (right + wrong) * math.sqrt(abs(p * (1 - p) * q * (1 - q))))
        step = max(pooled, 1 - pooled) * 2 / (m + n)
        return max(apart - 2 * shared / (m * n), abs(gap) * (1 - abs(gap)) * step)


class ScoreDifference(NamedTuple):
    """A difference with a score test: `variance` gives its variance at any true value."""

    value: float
    se: float
    method: str
    variance: Callable[[float], float]
    allowance: Allowance = Allowance()

    def _score_limits(self, z: float) -> Limits:
        def accepted(gap: float) -> bool:
            return (self.value - gap) ** 2 <= z * z * self.variance(gap)

        def limit(end: float) -> float:
            # The search is told which side of zero to end on, so that it agrees with the test.
            if self.value * end >= 0:
                return last_true(accepted, self.value, end)
            return (
                last_true(accepted, 0, end) if accepted(0) else last_true(accepted, self.value, 0)
            )

        return limit(-1.0), limit(1.0)

    def limits(self, z: float) -> Limits:
        return self.allowance.limits(self._score_limits, self.value, z, within=(-1, 1))

    def statistic(self, critical: float) -> float:
        if self.value and self.allowance == Allowance():
            return self.value / math.sqrt(self.variance(0))
        return z_at_zero(self.value, self.limits, critical)


class MoverDifference(NamedTuple):
    """A difference whose limits are recovered from those of its terms (Zou and Donner 2008).

    Each term gives its estimate with the limits at any z. For two independent proportions this is
    Newcombe's (1998) hybrid score interval.
    """

    first: Callable[[float], Bounded]
    second: Callable[[float], Bounded]
    correlation: float
    method: str
    allowance: Allowance = Allowance()

    @property
    def value(self) -> float:
        return self.first(1.0).value - self.second(1.0).value

    @property
    def se(self) -> float:
        first, second = ((term(1.0).se or 0.0, 0.0) for term in (self.first, self.second))
        return sum_margins(first, second, -self.correlation)[0]

    def _recovered(self, z: float) -> Limits:
        first, second = self.first(z), self.second(z)
        down, up = sum_margins(first.margins, second.margins[::-1], -self.correlation)
        value = first.value - second.value
        return max(-1.0, value - down), min(1.0, value + up)

    def limits(self, z: float) -> Limits:
        return self.allowance.limits(self._recovered, self.value, z, within=(-1, 1))

    def statistic(self, critical: float) -> float:
        return z_at_zero(self.value, self.limits, critical)


class CellInfluences(NamedTuple):
    """The influence of each class's four cells on a statistic that rests on the classes `sides`."""

    by_cell: Floats
    sides: Sequence[int]

    def of_rows(
        self, strata: Sequence[Stratum], others: Sequence[Stratum] | None, cells: Sequence[Array]
    ) -> tuple[Linearized, Linearized | None]:
        """Return the arguments of `Allowance.of`. `others` are `swapped`, if weights vary."""

        def linearized(rows: Sequence[Stratum], cells: Sequence[Array]) -> Linearized:
            influences = [self.by_cell[side].take(cells[side])[None] for side in self.sides]
            return Linearized([rows[side] for side in self.sides], influences)

        return linearized(strata, cells), linearized(others, cells[::-1]) if others else None


def pair_cells(first: Sequence[Mask], second: Sequence[Mask]) -> list[Array]:
    """Return the cell of each row, from 0 to 3, given two tests' calls of each class."""
    return [2 * one + other for one, other in zip(first, second, strict=True)]


def cell_masses(strata: Sequence[Stratum], cells: Sequence[Array]) -> Array:
    masses = [np.bincount(own, rows.mass, 4) for rows, own in zip(strata, cells, strict=True)]
    return np.reshape(masses, (2, 2, 2))


def weigh_cells(
    strata: Sequence[Stratum], cells: Sequence[Array], influences: CellInfluences
) -> Weighed:
    """Return the uncertainty of rows in memory, given their `pair_cells`."""
    others = swapped(strata) if weights_vary(strata) else None
    return Weighed.of(*influences.of_rows(strata, others, cells))


def _worth(table: Array, influences: Floats, sides: Sequence[int], weighed: Weighed) -> float:
    """Return the subjects that a unit of mass is worth."""
    subjects, masses = sum(weighed.subjects), table[sides].sum(axis=(1, 2))
    spread = float((table * influences**2).sum()) * subjects / (subjects - 1)
    if spread * table.sum() < _ROUNDING:
        return float(np.min(weighed.units / masses))
    most = float(np.max(weighed.subjects / masses))
    return most if weighed.variance * most <= spread else spread / weighed.variance


def _paired_influences(
    rate: str, table: Array, prevalence: float | None
) -> tuple[float, Floats, Floats] | None:
    """Return the difference in a rate, and the influence of each cell on each test's rate."""
    first, second = (rate_influences(rate, table.sum(axis=axis), prevalence) for axis in (2, 1))
    if first is None or second is None:
        return None
    value = first[0] - second[0] if abs(first[0] - second[0]) > _ROUNDING**1.2 else 0.0
    return value, first[1][:, :, None], second[1][:, None, :]


def _at_prevalence(
    rate: str, table: Array, prevalence: float, allowance: Allowance
) -> MoverDifference:
    """Return the difference of predictive values at a stated prevalence, of independent subjects.

    The correlation is that of the table with a half added to each cell (Agresti and Min 2005),
    since tests that happen to agree on every row need not agree on all.
    """
    padded = table + 0.5
    found = _paired_influences(rate, padded, prevalence)
    assert found is not None
    _, one, other = found
    scale = math.sqrt((padded * one**2).sum() * (padded * other**2).sum())
    first, second = (
        partial(predictive_value, rate, Cells(tp, fp, fn, tn), 0.0, prevalence)
        for (fn, tp), (tn, fp) in (table.sum(axis=axis).tolist() for axis in (2, 1))
    )
    correlation = float((padded * one * other).sum()) / scale
    return MoverDifference(first, second, correlation, "mover-paired", allowance)


def paired_difference(
    rate: str,
    table: Array,
    weigh: Callable[[CellInfluences], Weighed] | None = None,
    prevalence: float | None = None,
) -> ScoreDifference | MoverDifference | None:
    """Return the first test's rate minus the second's, or None if either is undefined.

    Under clusters or weights, `weigh` goes through the rows. The table is then scaled to the
    independent subjects that would give the same variance.
    """
    if (found := _paired_influences(rate, table, prevalence)) is None:
        return None
    value, influences = found[0], found[1] - found[2]
    variance, allowance = float((table * influences**2).sum()), Allowance()
    if weigh is not None:
        weighed = weigh(CellInfluences(influences.reshape(2, 4), _CLASSES[rate]))
        variance, allowance = weighed.variance, weighed.allowance
        if prevalence is not None:
            # The ratio of the classes then has no part in the rate, so each takes its own size.
            units = (weighed.units / table.sum(axis=(1, 2)))[:, None, None]
            table, influences = table * units, influences / units
        table = table * _worth(table, influences, _CLASSES[rate], weighed)
    if prevalence is not None:
        return _at_prevalence(rate, table, prevalence, allowance)
    if rate in ("specificity", "npv"):
        table = table[::-1, ::-1, ::-1]
    right, wrong = ((each[1][1], each[1][0], each[0][1]) for each in table.tolist())
    se = math.sqrt(max(variance, 0))
    if rate in ("ppv", "npv"):
        calls = PairedCalls(right, wrong)
        method = "kosinski-sparse" if calls.sparse else "kosinski"
        return ScoreDifference(value, se, method, calls.variance, allowance)
    size = float(table[0].sum())
    tango = partial(tango_variance, right[1] / size, right[2] / size, size)
    return ScoreDifference(value, se, "tango", tango, allowance)
