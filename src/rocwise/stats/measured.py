"""Any measure of a curve as a term of a `Difference`, given its interval and its influences."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.core.counts import Steps
from rocwise.stats.allowance import Allowance
from rocwise.stats.areas import PartialArea
from rocwise.stats.difference import WIDENING
from rocwise.stats.influence import Gradient, Linearized
from rocwise.stats.intervals import FEW_EVENTS, Limits
from rocwise.stats.normal import critical_value
from rocwise.stats.student import t_from_z

# The level of the interval that a term is given. It scales that one to any other.
ANCHOR = 0.95
_ANCHOR_Z = critical_value(ANCHOR)
# The curve's slope is taken over this many standard errors of the false positive rate each way.
_WINDOW = 1.5
# A step of the curve that ends within this many may fall on either side of the specificity.
_IN_DOUBT = 2.5


@dataclass(frozen=True, eq=False)
class Measured:
    """An estimate between 0 and `most`.

    Attributes
    ----------
    anchor
        Its own limits at the level `ANCHOR`.
    found, crossed
        The arguments of `Allowance.of`. Scores on the same rows have the same strata.
    size
        The effective subjects that it rests on, in the class that has fewer of them.
    roughness
        Variance that the influences leave out, and that no other score shares.
    growth
        How many times larger than the real one the sample is imagined.
    widening
        That of a `Difference` between two such terms.
    """

    value: float
    anchor: Limits
    found: Linearized
    crossed: Linearized | None
    size: float
    most: float = 1.0
    roughness: float = 0.0
    growth: float = 1.0
    widening: float = WIDENING

    @cached_property
    def variance(self) -> float:
        return (self.found.variance() + self.roughness) / self.growth

    @cached_property
    def allowance(self) -> Allowance:
        return Allowance.of(self.found, self.crossed)

    def allowance_against(self, other: "Measured") -> Allowance:
        return Allowance.between((self.found, self.crossed), (other.found, other.crossed))

    @property
    def few_events(self) -> bool:
        share = self.value / self.most
        return 2 * self.size * self.growth * min(share, 1 - share) < FEW_EVENTS

    def limits(self, z: float) -> Limits:
        """Return the anchor's limits, moved in proportion to z on the arcsine scale."""
        centre, *ends = (
            math.asin(math.sqrt(min(max(each / self.most, 0), 1)))
            for each in (self.value, *self.anchor)
        )
        scale = z / _ANCHOR_Z / math.sqrt(self.growth)
        low, high = (
            self.most * math.sin(min(max(centre + (end - centre) * scale, 0), math.pi / 2)) ** 2
            for end in ends
        )
        return min(low, self.value), max(high, self.value)

    def mover_limits(self, z: float) -> Limits:
        return self.limits(z)

    def critical(self, z: float) -> float:
        student = t_from_z(z, max(2, self.size * self.growth - 1))
        return max(student, self.allowance.grown(self.growth).critical(z))

    def grown(self, factor: float) -> "Measured":
        grown = replace(self, growth=self.growth * factor)
        # Neither needs another pass over the rows.
        vars(grown).update(variance=self.variance / factor, allowance=self.allowance)
        return grown


def covariance(terms: list[Measured], keys: list[bytes]) -> Floats:
    """Return the covariance of measures of the same rows. Equal `keys` mark equal curves."""
    sides = zip(*(term.found.influences for term in terms), strict=True)
    joint = Linearized(terms[0].found.strata, [np.vstack(side) for side in sides])
    twins = np.array(keys)[:, None] == np.array(keys)
    total: Floats = joint.covariance() + twins * np.array([term.roughness for term in terms])
    return total


class SensitivityAt(NamedTuple):
    """The linear part of the sensitivity at a specificity, for classes of these effective sizes.

    A negative moves the cutoff, and so the sensitivity by the curve's slope. Its influence is that
    on the mean of the curve over a window, as the slope at one point cannot be estimated.
    """

    specificity: float
    sizes: tuple[float, float]

    def _window(self, errors: float = _WINDOW) -> PartialArea:
        at, n = self.specificity, self.sizes[1]
        reach = errors * math.sqrt(at * (1 - at) / n) + 1 / n
        return PartialArea("specificity", max(0, at - reach), min(1, at + reach))

    def gradient(self, steps: Steps) -> Gradient:
        called = steps.fp <= (1 - self.specificity + 1e-13) * steps.n_negative
        return self._window().gradient(steps)._replace(positive=called / steps.n_positive)

    def roughness(self, steps: Steps) -> float:
        """Return the variance that the window smooths away, and that of the largest step in doubt.

        A tied step is gained or lost whole, by each score on its own. Without its share, ratings
        with a step near the specificity are covered 37% of the time.
        """
        window, doubt, (m, n) = self._window(), self._window(_IN_DOUBT), self.sizes
        gradient, reached = window.gradient(steps), 1 - steps.fp / steps.n_negative
        near = (doubt.low <= reached) & (reached <= doubt.high)
        jump = max(1 / m, float(steps.gain.max(where=near, initial=0) / steps.n_positive))
        slope = float(np.sum(gradient.fp_before + gradient.fp) * steps.n_negative)
        return slope**2 * (window.high - window.low) / (6 * n) + jump**2 / 2
