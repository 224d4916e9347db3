"""The measures of a curve other than the AUC, as terms of a difference."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from rocwise.core.counts import Steps
from rocwise.stats.curves.areas import PartialArea, WithInfluence, arcsine
from rocwise.stats.curves.order_statistics import ORDER_STATISTICS
from rocwise.stats.inference.differences import Difference, Joint
from rocwise.stats.inference.influence import Gradient, Linearized
from rocwise.stats.inference.method import Guard, Method
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import Estimated, Limits, Term, Uncertainty

# The level of the interval that an `Anchored` rate is given.
ANCHOR = 0.95
_ANCHOR_Z = critical_value(ANCHOR)
# A rate that falls short of its minimum by less than this does so by rounding.
_ROUNDING = 1e-13

_SMOOTHED = (
    "the curve's slope is taken over the 95% interval of the specificity, and the variance that "
    "this smooths away is added; rocwise's own method"
)
_TIED_STEP = Guard(
    "tied-step",
    "tied step",
    "Where ties or a heavy weight made a step of the curve near the specificity, half its square "
    "was added to the variance of that sensitivity",
)


def sensitivity_at(specificity: float, steps: Steps) -> float:
    reached = steps.fp.searchsorted((1 - specificity + _ROUNDING) * steps.n_negative, "right")
    return float(steps.tp[reached - 1] / steps.n_positive) if reached else 0.0


def specificity_at(sensitivity: float, steps: Steps) -> float:
    first = steps.tp.searchsorted((sensitivity - _ROUNDING) * steps.n_positive)
    return float(1 - steps.fp[first] / steps.n_negative)


class SensitivityAt(NamedTuple):
    """The linear part of the sensitivity at a specificity, for classes of these effective sizes.

    A negative moves the cutoff, and so the sensitivity by the curve's slope. That cannot be
    estimated at one point, so it is taken over the 95% interval of the specificity.
    """

    specificity: float
    sizes: tuple[float, float]

    @property
    def _window(self) -> PartialArea:
        at, n = self.specificity, self.sizes[1]
        margin = _ANCHOR_Z * math.sqrt(at * (1 - at) / n) + 1 / n
        return PartialArea("specificity", max(0, at - margin), min(1, at + margin))

    def gradient(self, steps: Steps) -> Gradient:
        called = steps.fp <= (1 - self.specificity + _ROUNDING) * steps.n_negative
        window = self._window
        area, width = window.gradient(steps), window.high - window.low
        return Gradient(called / steps.n_positive, area.fp_before / width, area.fp / width)

    def roughness(self, steps: Steps) -> tuple[float, float]:
        """Return the variance that the influences omit, and the part due to a tied step.

        One part is what the window smooths away. The other is for the largest step in the window,
        which each score gains or loses whole: without it, ratings are covered 37% of the time.
        """
        window, gradient, (m, n) = self._window, self.gradient(steps), self.sizes
        reached = 1 - steps.fp / steps.n_negative
        near = (window.low <= reached) & (reached <= window.high)
        step = float(steps.gain.max(where=near, initial=0) / steps.n_positive)
        slope = float(np.sum(gradient.fp_before + gradient.fp) * steps.n_negative)
        smoothed = slope**2 * (window.high - window.low) / (6 * n)
        tied = (step**2 - 1 / m**2) / 2 if step > 1 / m + _ROUNDING else 0.0
        return smoothed + 1 / (2 * m * m) + tied, tied


@dataclass(frozen=True, eq=False)
class Anchored:
    """A rate whose limits at the level `ANCHOR` come from order statistics.

    A test needs limits at many levels, and those are scaled from these on the arcsine scale.
    `roughness` and `tied` are from `SensitivityAt`, and the influences as in `WithInfluence`.
    """

    value: float
    anchor: Limits
    uncertainty: Uncertainty
    events: float
    roughness: float
    tied: float
    found: Linearized
    crossed: Linearized | None
    within: Limits = (0.0, 1.0)

    def limits(self, z: float) -> Limits:
        scale = arcsine(1.0)
        centre, *ends = map(scale.forward, (self.value, *self.anchor))
        low, high = (scale.back(centre + (end - centre) * z / _ANCHOR_Z) for end in ends)
        return min(low, self.value), max(high, self.value)

    def how(self, z: float) -> Method:
        return Method(ORDER_STATISTICS)

    def grown(self, factor: float) -> "Anchored":
        anchor, spread = self.limits(_ANCHOR_Z / math.sqrt(factor)), self.uncertainty.grown(factor)
        return replace(self, anchor=anchor, uncertainty=spread, events=self.events * factor)

    def textbook(self) -> Estimated:
        return Estimated(self.value, self.uncertainty.textbook(), within=self.within)


class _SensitivityDifference(Difference):
    def how(self, z: float) -> Method:
        method, spread = super().how(z), self.uncertainty
        tied = sum(x.tied for x in (self.first, self.second) if isinstance(x, Anchored))
        if not (tied and spread.variance):
            return method
        without = replace(self, paired=spread._replace(variance=max(0, spread.variance - tied)))
        return method if without.limits(z) == self.limits(z) else method.guarded(_TIED_STEP)


class _JointSensitivities(Joint):
    def difference(self, terms: Sequence[Term], i: int, j: int) -> Difference:
        gap = super().difference(terms, i, j)
        return _SensitivityDifference(**{x.name: getattr(gap, x.name) for x in fields(gap)})


def joint(each: Sequence[WithInfluence | Anchored], twins: Sequence[Hashable]) -> Joint:
    """Return that of measures of the same rows. Equal `twins` mark equal curves."""
    found = Joint.of_each([(x.found, x.crossed) for x in each])._replace(twins=twins)
    rough = [x.roughness for x in each if isinstance(x, Anchored)]
    if not rough:
        return found
    added = np.array([[one == other for one in twins] for other in twins]) * np.array(rough)
    source = found.source._replace(words=f"{found.source.words} ({_SMOOTHED})")
    return _JointSensitivities(*found._replace(covariance=found.covariance + added, source=source))
