"""How a cutoff that was chosen from the data holds up on new subjects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise.arrays import Floats
from rocwise.document import Block, Document, Facts, Section, Table
from rocwise.errors import UndefinedError, check_share
from rocwise.results.base import Result
from rocwise.results.choice import best_cutoffs
from rocwise.results.estimate import Estimate, with_interval
from rocwise.results.marker import Marker, check_resampling, cutoff_text
from rocwise.stats.cutoffs import Criterion, out_of_bag
from rocwise.stats.intervals import hull
from rocwise.stats.normal import critical_value
from rocwise.stats.proportions import wilson_limits
from rocwise.stats.resampling import Units


@dataclass(frozen=True, repr=False)
class CutoffEstimate(Estimate):
    """An `Estimate` of a cutoff. Its value and limits are observed scores, and so may be names."""

    value: Any
    low: Any
    high: Any

    @property
    def text(self) -> str:
        value, low, high = map(cutoff_text, (self.value, self.low, self.high))
        return f"{value} ({low} to {high})"

    def to_document(self) -> Document:
        facts = Facts([(with_interval("Cutoff", self.level), self.text)])
        return Document(title="", sections=[Section("", [facts])])


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """What to expect of a cutoff that was chosen from the data, on new subjects.

    Attributes
    ----------
    cutoff
        The chosen cutoff, and how it varies over resamples.
    sensitivity, specificity
        Means over the rows that each resample left out. Their intervals are for the true
        accuracy of the chosen cutoff.
    """

    cutoff: CutoffEstimate
    sensitivity: Estimate
    specificity: Estimate
    resamples: int
    seed: int
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, marker: Marker, criterion: Criterion, level: float, resamples: int, seed: int
    ) -> "Validation":
        resamples, seed = check_resampling(resamples, seed)
        level = check_share("level", level)
        steps = marker.steps("Validating a cutoff")
        marker.require_two_per_class()
        chosen, tp, fp = best_cutoffs(marker, criterion).take(slice(1))
        trials = out_of_bag(Units.of(steps, marker.source.rows), criterion, resamples, seed)
        if len(trials) < resamples // 10:
            raise UndefinedError(
                "The cutoff cannot be validated: hardly any resample has a cutoff that meets the "
                "minimums and leaves out rows of both classes."
            )
        tails = [(1 - level) / 2, (1 + level) / 2]
        keys = steps.keys[np.quantile(trials[:, 0], tails, method="nearest").astype(int)]
        ends = np.r_[min(keys[0], chosen[0]), max(keys[1], chosen[0])]
        low, high = marker.name_cutoffs(ends[::-1] if marker.scale.direction == "higher" else ends)
        value = marker.name_cutoffs(chosen)[0]
        (m, n), sizes = marker.source.totals, marker.effective_sizes
        sensitivity = _left_out_rate(tp[0] / m, sizes[0], trials[:, 1], trials[:, 3], level)
        specificity = _left_out_rate(1 - fp[0] / n, sizes[1], trials[:, 2], trials[:, 4], level)
        notes: tuple[str, ...] = ()
        if len(trials) < 0.95 * resamples:
            notes = (
                f"Only {len(trials):,} of {resamples:,} resamples count towards the validation; "
                "the others had no cutoff that meets the minimums, or left out no row of a class.",
            )
        cutoff = CutoffEstimate(value, low, high, None, level, "bootstrap-percentile")
        return cls(cutoff, sensitivity, specificity, resamples, seed, notes)

    def blocks(self) -> list[Block]:
        rows: Any = [
            ["Cutoff", self.cutoff.text],
            ["Sensitivity", self.sensitivity.to_cell()],
            ["Specificity", self.specificity.to_cell()],
        ]
        return [Table(["On new subjects", with_interval("Expected", self.cutoff.level)], rows)]

    def to_document(self) -> Document:
        sections = [Section("", self.blocks())]
        return Document(title="Validation of the cutoff", sections=sections, notes=self.notes)


def _left_out_rate(
    apparent: float, size: float, left_out: Floats, drawn: Floats, level: float
) -> Estimate:
    """Return the mean rate on the rows left out, with limits for the chosen cutoff's own rate.

    They span Wilson's intervals around that mean, around the apparent rate, and around the
    apparent rate less the optimism seen in the resamples.
    """
    mean, z = float(left_out.mean()), critical_value(level)
    rates = np.clip([mean, apparent, apparent - (drawn.mean() - mean)], 0, 1).tolist()
    low, high = hull(*(wilson_limits(rate, size, z) for rate in rates))
    return Estimate(mean, low, high, None, level, "out-of-bag")
