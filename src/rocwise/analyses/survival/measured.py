"""One measure of several scores on the same follow-up: each estimate, and each pair."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocwise.analyses.common.auc_estimates import default_estimate
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.pairs import ComparisonOptions, Contrasts, Pair
from rocwise.analyses.compare.result import MOST_PAIRS_SHOWN
from rocwise.core.arrays import Floats
from rocwise.stats.censoring import FollowUp
from rocwise.stats.intervals import EstimatedAuc

# A score's value; its evidence, unless no interval can exist; and each row's influence on it.
Found = tuple[float, EstimatedAuc | None, Floats]


@dataclass(frozen=True, eq=False)
class TimedEstimates:
    """Keeps nothing as long as the rows. `evidence` has every score, or none."""

    values: Mapping[str, float]
    evidence: Mapping[str, EstimatedAuc]
    covariance: Floats | None
    options: ComparisonOptions
    label: str

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        found: Iterable[Found],
        follow_up: FollowUp,
        options: ComparisonOptions,
        label: str = "AUC",
    ) -> "TimedEstimates":
        values, evidence, errors = zip(*found, strict=True)
        held = {name: each for name, each in zip(names, evidence, strict=True) if each is not None}
        covariance = follow_up.covariance(np.array(errors)) if len(held) > 1 else None
        return cls(dict(zip(names, values, strict=True)), held, covariance, options, label)

    @cached_property
    def estimates(self) -> Mapping[str, Estimate | BareEstimate]:
        if not self.evidence:
            return FrozenMapping({name: BareEstimate(x) for name, x in self.values.items()})
        level = self.options.level
        return FrozenMapping(
            {name: default_estimate(x, level) for name, x in self.evidence.items()}
        )

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.evidence), 2)

    @property
    def shown_pairs(self) -> tuple[Pair, ...]:
        return self.pairs if self.n_pairs <= MOST_PAIRS_SHOWN else ()

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        if self.covariance is None:
            return ()
        sizes = [round(each.n_positive) for each in self.evidence.values()]
        pairs = Contrasts(self.evidence, sizes, self.options, self.covariance).pairs
        return tuple(replace(_named(pair), label=self.label) for pair in pairs)


def _named(pair: Pair) -> Pair:
    """Name the variance for what it is here, which is not DeLong's."""
    method = pair.difference.method.replace("delong", "influence")
    notes = tuple(note.replace("DeLong's", "the usual") for note in pair.notes)
    return replace(pair, difference=replace(pair.difference, method=method), notes=notes)
