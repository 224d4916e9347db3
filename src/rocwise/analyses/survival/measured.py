"""One measure of several scores on the same follow-up: each estimate, and each pair."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.pairs import ComparisonOptions, Pair
from rocwise.analyses.compare.result import MOST_PAIRS_SHOWN
from rocwise.core.arrays import Floats
from rocwise.stats.differences import Joint
from rocwise.stats.intervals import EstimatedAuc
from rocwise.stats.normal import critical_value, p_value
from rocwise.stats.several import holm


class ScoreMeasure(NamedTuple):
    """A score's value, each row's influence on it, and the effective sizes of the two classes.

    There are no sizes if no interval can exist.
    """

    value: float
    errors: Floats
    sizes: Sequence[float] | None


@dataclass(frozen=True, eq=False)
class TimedEstimates:
    """Keeps nothing as long as the rows. `evidence` has every score, or none."""

    values: Mapping[str, float]
    evidence: Mapping[str, EstimatedAuc]
    joint: Joint | None
    options: ComparisonOptions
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
            return cls(values, {}, None, options, label)
        joint = joint_of(np.array([each.errors for each in found.values()]))
        evidence = {
            name: EstimatedAuc.under(each.value, joint.uncertainty(place), *each.sizes or ())
            for place, (name, each) in enumerate(found.items())
        }
        return cls(values, evidence, joint, options, label)

    @cached_property
    def estimates(self) -> Mapping[str, Estimate | BareEstimate]:
        if not self.evidence:
            return FrozenMapping({name: BareEstimate(x) for name, x in self.values.items()})
        level, textbook = self.options.level, self.options.method == "textbook"
        return FrozenMapping(
            {
                name: Estimate.of(each.textbook() if textbook else each, level)
                for name, each in self.evidence.items()
            }
        )

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.evidence), 2)

    @property
    def shown_pairs(self) -> tuple[Pair, ...]:
        return self.pairs if self.n_pairs <= MOST_PAIRS_SHOWN else ()

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        if self.joint is None or not self.n_pairs:
            return ()
        level, terms, pairs = self.options.level, list(self.evidence.values()), []
        for (i, first), (j, second) in combinations(enumerate(self.evidence), 2):
            paired = self.joint.difference(terms, i, j)
            gap = paired.textbook() if self.options.method == "textbook" else paired
            z = gap.statistic(0, critical_value(level))
            pairs.append(
                Pair(
                    first=first,
                    second=second,
                    difference=Estimate.of(gap, level),
                    statistic=z,
                    p_value=p_value(z),
                    label=self.label,
                )
            )
        found = np.array([pair.p_value for pair in pairs])
        adjusted = holm(found) if self.options.adjust == "holm" else found
        return tuple(
            replace(pair, adjusted_p_value=p)
            for pair, p in zip(pairs, adjusted.tolist(), strict=True)
        )
