"""One measure of several scores on the same follow-up: each estimate, and each pair."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.differences.pairs import ComparisonOptions, Estimates, Pair
from rocwise.core.arrays import Floats
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.differences import Joint


class ScoreMeasure(NamedTuple):
    """A score's value, each row's influence on it, and the effective sizes of the two classes.

    There are no sizes if no interval can exist.
    """

    value: float
    errors: Floats
    sizes: Sequence[float] | None


@dataclass(frozen=True, eq=False)
class TimedEstimates:
    """Keeps nothing as long as the rows. `compared` has every score, or none."""

    values: Mapping[str, float]
    compared: Estimates
    label: str

    @classmethod
    def of(
        cls,
        found: Mapping[str, ScoreMeasure],
        joint_of: Callable[[Floats], Joint],
        options: ComparisonOptions,
        label: str = "AUC",
    ) -> "TimedEstimates":
        values = {name: each.value for name, each in found.items()}
        if any(each.sizes is None for each in found.values()):
            return cls(values, Estimates({}, options), label)
        joint = joint_of(np.array([each.errors for each in found.values()]))
        terms = {
            name: EstimatedAuc.under(each.value, joint.uncertainty(place), *each.sizes or ())
            for place, (name, each) in enumerate(found.items())
        }
        constant = frozenset(
            place
            for place, each in enumerate(terms.values())
            if not each.uncertainty.variance and math.isclose(each.value, 0.5)
        )
        return cls(values, Estimates(terms, options, joint._replace(constant=constant)), label)

    @property
    def options(self) -> ComparisonOptions:
        return self.compared.options

    @cached_property
    def estimates(self) -> Mapping[str, Estimate | BareEstimate]:
        bare = {name: BareEstimate(value) for name, value in self.values.items()}
        return self.compared.intervals or FrozenMapping(bare)

    @property
    def n_pairs(self) -> int:
        return self.compared.n_pairs

    @property
    def shown_pairs(self) -> tuple[Pair, ...]:
        return self.compared.shown_pairs and self.pairs

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        return tuple(replace(pair, label=self.label) for pair in self.compared.pairs)
