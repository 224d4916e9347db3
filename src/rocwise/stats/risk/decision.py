"""Net benefit at each threshold, and its difference between two models, with intervals.

Either is a sum of shares of the subjects, each with its worth. So its limits are MOVER's (Zou and
Donner 2008) on Wilson's limits of those shares, scaled to the variance under the design.
"""

import math
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.scale import as_stored
from rocwise.stats.allowance import Limits
from rocwise.stats.curve import net_benefit
from rocwise.stats.proportions import wilson_limits
from rocwise.stats.risk.outcomes import Bins, Outcomes, Spread

_LOOKUP = 2**14
# At this many subjects or fewer, Wilson's limit stops too far short of none.
_FEW = 2.5

# A difference takes this share of what MOVER adds to Wald's squared margins. With all of it, one
# that rests on a few rows is half as wide again as it need be.
_PAIRED_PADDING = 0.5


class TreatedShare(NamedTuple):
    """A share of `size` subjects, and the net benefit if it were all of them."""

    share: float
    size: float
    worth: float


class Benefit(NamedTuple):
    value: float
    spread: Spread
    shares: list[TreatedShare]
    within: Limits
    padding: float = 1.0
    method: str = "mover"

    def limits(self, z: float) -> Limits:
        allowance, squares, variance = self.spread.allowance, [0.0, 0.0], 0.0
        t = allowance.critical(z)
        for share, size, worth in self.shares:
            low, high = wilson_limits(share, size, t)
            low, high = low * (share * size > _FEW), high if (1 - share) * size > _FEW else 1.0
            squares[worth < 0] += (worth * (share - low)) ** 2
            squares[worth > 0] += (worth * (high - share)) ** 2
            variance += worth * worth * share * (1 - share) / size
        scale = self.spread.variance / variance if variance > 1e-14 * sum(squares) else 1.0
        plain = t * t * variance
        down, up = (math.sqrt(scale * (plain + self.padding * (each - plain))) for each in squares)
        ends = max(self.within[0], self.value - down), min(self.within[1], self.value + up)
        return allowance.widened(ends, self.value, z, self.within)


def _reached(risk: Array, thresholds: Floats) -> Array:
    """Return how many of the ascending thresholds each risk is at or above."""
    stored = np.array([as_stored(each, risk.dtype) for each in thresholds.tolist()], dtype=float)
    risk = risk.astype(float, copy=False)
    if len(risk) < _LOOKUP:
        return stored.searchsorted(risk, "right")
    # A search for every row is slow, and only those near a threshold need one.
    table = stored.searchsorted(np.arange(_LOOKUP + 1) / _LOOKUP, "right")
    table[(stored * _LOOKUP).astype(np.intp)] = -1
    counts = table.take((risk * _LOOKUP).astype(np.intp))
    near = (counts < 0).nonzero()[0]
    counts[near] = stored.searchsorted(risk[near], "right")
    return counts


def _benefits(
    outcomes: Outcomes, cells: Bins, thresholds: Floats, calls: dict[int, Array]
) -> list[Benefit]:
    """`calls` maps a sign to the bins that count with it at each threshold."""
    prevalence, class_mass = outcomes.prevalence, cells.mass.sum(axis=1)
    rates = {
        sign: np.einsum("kb,cb->ck", x, cells.mass) / class_mass[:, None]
        for sign, x in calls.items()
    }
    fpr, tpr = np.sum([sign * each for sign, each in rates.items()], axis=0)
    values = net_benefit(tpr, fpr, prevalence, thresholds)
    # What one treated negative is worth, and one treated positive.
    worth = np.array([net_benefit(1, 1, each, thresholds) for each in (0, 1)]).T
    treated = sum(sign * each for sign, each in calls.items())
    pulls = worth[..., None] * np.asarray(treated)[:, None] - values[:, None, None]
    spreads = cells.spreads(pulls / outcomes.total)
    shares: list[list[TreatedShare]] = [[] for _ in thresholds]
    for side, part in enumerate((1 - prevalence, prevalence)):
        # With fixed classes a share is of one class; otherwise it is of all subjects.
        own = 1.0 if outcomes.fixed_classes else part
        size = outcomes.sizes[1 - side] / own
        for sign, rate in rates.items():
            columns = (
                (rate[side].clip(0, 1) * own).tolist(),
                (sign * worth[:, side] * part / own).tolist(),
            )
            for found, share, gain in zip(shares, *columns, strict=True):
                found.append(TreatedShare(share, size, gain))
    # The value is a mean of what each row is worth.
    worths = np.hstack([sign * worth for sign in calls])
    ranges = zip(worths.min(axis=1).tolist(), worths.max(axis=1).tolist(), strict=True)
    return list(map(Benefit, values.tolist(), spreads, shares, ranges))


def benefits(outcomes: Outcomes, risk: Array, thresholds: Floats) -> list[Benefit]:
    """Return the net benefit of treating at or above each of the ascending thresholds."""
    cells = Bins(outcomes, _reached(risk, thresholds))
    treated = cells.bins > np.arange(len(thresholds))[:, None]
    return _benefits(outcomes, cells, thresholds, {1: treated})


def benefit_differences(
    outcomes: Outcomes, first: Array, second: Array, thresholds: Floats
) -> list[Benefit]:
    """Return the first model's net benefit less the second's, from the rows treated by only one."""
    base = len(thresholds) + 1
    cells = Bins(outcomes, _reached(first, thresholds) * base + _reached(second, thresholds))
    one, other = (each > np.arange(base - 1)[:, None] for each in np.divmod(cells.bins, base))
    found = _benefits(outcomes, cells, thresholds, {1: one & ~other, -1: other & ~one})
    return [each._replace(padding=_PAIRED_PADDING, method="wald+mover") for each in found]
