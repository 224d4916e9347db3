"""How a cutoff that was chosen from the data holds up on new subjects."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocwise.analyses.common.estimate import Estimate, with_interval
from rocwise.analyses.common.result import INTERNAL, Result
from rocwise.analyses.cutoff.choice import best_cutoffs, table_at, threshold_of
from rocwise.analyses.cutoff.operating_point import TableOptions
from rocwise.analyses.cutoff.rounding import printed
from rocwise.core.errors import UndefinedError
from rocwise.document import Block, Document, Facts, Section, Table
from rocwise.render.progress import track
from rocwise.samples.marker import Marker
from rocwise.stats.cutoffs.choice import LEAST_USABLE, MOSTLY_USABLE, Criterion, repeat_choice
from rocwise.stats.cutoffs.proportions import proportion
from rocwise.stats.cutoffs.two_by_two import measures
from rocwise.stats.inference.method import Component
from rocwise.stats.inference.resampling import Units


@dataclass(frozen=True, repr=False)
class CutoffEstimate(Estimate):
    """An `Estimate` of a cutoff. Its value and limits are observed scores, and so may be names."""

    value: Any
    low: Any
    high: Any
    text: str = field(default="", kw_only=True, compare=False, metadata=INTERNAL)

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
        The chosen cutoff's own rates less their optimism, with intervals for its true accuracy.
    """

    cutoff: CutoffEstimate
    sensitivity: Estimate
    specificity: Estimate
    resamples: int
    seed: int
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        marker: Marker,
        criterion: Criterion,
        table_options: TableOptions,
        resamples: int,
        seed: int,
    ) -> "Validation":
        level = table_options.level
        steps = marker.steps("Validating a cutoff")
        marker.require_two_per_class()
        best = best_cutoffs(marker, criterion)
        units = Units.of(steps, marker.source.rows)
        trials = repeat_choice(units, criterion, resamples, seed, track)
        if (counted := len(trials.steps)) < int(LEAST_USABLE * resamples):
            raise UndefinedError(
                "The cutoff cannot be validated: hardly any resample has both classes and a "
                "cutoff that meets the minimums."
            )
        chosen, keys = best.keys[:1], steps.keys[trials.step_limits(level)]
        ends = np.r_[min(keys[0], chosen[0]), max(keys[1], chosen[0])]
        named = np.r_[chosen, ends[::-1] if marker.scale.direction == "higher" else ends]
        value, low, high = marker.name_cutoffs(named)
        text = "{} ({} to {})".format(*printed(marker, named))
        cells, precision = table_at(marker, threshold_of(marker, best), level, best)
        apparent, precision, rates = measures(*cells, None), table_options.settled(precision), []
        optimism = trials.optimism(steps) if has_choice(marker) else [0.0, 0.0]
        for name, excess in zip(("sensitivity", "specificity"), optimism, strict=True):
            share = max(0.0, float(apparent[name]) - excess)
            rate = proportion(share, precision.sizes[name], level, table_options.method)
            method = table_options.proportion_method(name, precision)
            interval = Component("optimism-corrected", "corrected for optimism", method.words)
            rates.append(table_options.estimate(rate, method._replace(interval=interval)))
        notes: tuple[str, ...] = () if has_choice(marker) else (no_choice_note(marker),)
        if counted < MOSTLY_USABLE * resamples:
            notes += (
                f"Only {counted:,} of {resamples:,} resamples count towards the validation; "
                "the others had no cutoff that meets the minimums, or lacked a class.",
            )
        cutoff = CutoffEstimate(value, low, high, None, level, "bootstrap-percentile", text=text)
        return cls(cutoff, rates[0], rates[1], resamples, seed, notes)

    def methods(self) -> list[str]:
        return [
            f"To correct for optimism, the choice was repeated on {self.resamples:,} bootstrap "
            f"resamples (seed {self.seed}), and each rate was lowered by any mean excess of its "
            "value on a resample over that of the same cutoff on the data (Harrell et al. 1996). "
            "Resamples were drawn within each class, or of whole clusters if there are any. The "
            "corrected rate has the interval of a proportion, and the cutoff the percentiles of "
            "its resampled values."
        ]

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


def has_choice(marker: Marker) -> bool:
    """Whether the score has more than one cutoff that divides the rows."""
    source = marker.source
    # In memory, one class usually settles it without a pass over the rows.
    if not source.lazy and any(len(tally.keys) > 2 for tally in source.counts("")):
        return True
    return source.summary().n_distinct > 2


def no_choice_note(marker: Marker) -> str:
    return f"{marker.name} offers no choice of cutoffs, so there is no optimism to correct."
