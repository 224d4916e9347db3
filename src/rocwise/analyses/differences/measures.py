"""What a comparison can compare, other than the AUC.

To add one, write a `Measure`, list it in `_WITHOUT_OPTIONS`, and give it a row with a `choice` in
options/measures.py. Subgroups, pairs, margins, `tidy()` and the report follow.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol, runtime_checkable

from rocwise.analyses.common.estimate import Estimate, percent
from rocwise.analyses.common.percentile import Percentile
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.curve.areas import PrecisionRecall
from rocwise.analyses.cutoff.choice import rate_at
from rocwise.core.arrays import Floats
from rocwise.core.counts import Steps
from rocwise.core.errors import InputError
from rocwise.core.source import RankedRows
from rocwise.options.areas import MEASURE_OPTIONS
from rocwise.samples.marker import Marker
from rocwise.stats.curves.areas import PartialArea, WithInfluence, influences
from rocwise.stats.curves.auc import resampled_areas
from rocwise.stats.curves.auc_intervals import events
from rocwise.stats.curves.measure_terms import (
    ANCHOR,
    Anchored,
    SensitivityAt,
    sensitivity_at,
)
from rocwise.stats.inference.recipe import Uncertainty
from rocwise.stats.inference.resampling import one_by_one

_PURPOSE = "A comparison"


class NamedMeasure(Protocol):
    """What the tables and sentences of a comparison say of its measure."""

    @property
    def name(self) -> str:
        """The value of `measure`, such as "average-precision"."""

    @property
    def label(self) -> str:
        """Its name in the middle of a sentence."""

    @property
    def description(self) -> str:
        """The sentence that defines it, for the methods."""


@runtime_checkable
class Measure(NamedMeasure, Protocol):
    """One number of a curve. Its differences, tests, margin and tables follow from this."""

    def measured(
        self, marker: Marker, rows: RankedRows | None, level: float
    ) -> tuple[Estimate, WithInfluence | Anchored]:
        """Return it with its own interval, and as a term of a difference.

        `rows` is None only for a group of independent subjects, which needs no row's influence.
        """


@runtime_checkable
class Resampled(Protocol):
    """A measure whose textbook interval is the percentile bootstrap, and not Wald's."""

    def statistic(self, steps: Steps) -> float: ...


def bootstraps(method: str, measure: NamedMeasure | None) -> bool:
    return method == "bootstrap" or (method == "textbook" and isinstance(measure, Resampled))


def measure_each(
    measure: Measure,
    markers: Mapping[str, Marker],
    level: float,
    rows: Sequence[RankedRows] = (),
    textbook: Percentile | None = None,
) -> tuple[Mapping[str, Estimate], dict[str, WithInfluence | Anchored]]:
    """Return the estimate and the term of each curve. Scores on the same rows give their `rows`."""
    estimates, terms = {}, {}
    for place, (name, marker) in enumerate(markers.items()):
        found, terms[name] = measure.measured(
            marker, rows[place] if rows else marker.source.rows, level
        )
        if textbook and isinstance(measure, Resampled):
            found = textbook.estimate(measure.statistic, marker, found.value, level)
        elif textbook:
            found = Estimate.of(terms[name].textbook(), level)
        estimates[name] = found
    return FrozenMapping(estimates), terms


def resample_each(
    measure: NamedMeasure | None,
    markers: Iterable[Marker],
    rows: Sequence[RankedRows],
    percentile: Percentile,
) -> Floats:
    """Return a column of resampled values for each curve, of a measure that `bootstraps`."""
    if isinstance(measure, Resampled):
        return percentile.of_each(partial(one_by_one, measure.statistic), markers, rows)
    return percentile.of_each(resampled_areas, markers, rows)


class PartialAreaMeasure(NamedTuple):
    focus: str
    bounds: tuple[float, float]
    name: str = "partial-auc"

    @property
    def label(self) -> str:
        return f"partial AUC at {self.focus} {self.bounds[0]:g} to {self.bounds[1]:g}"

    @property
    def description(self) -> str:
        return (
            f"The partial AUC is the raw area over {self.focus} {self.bounds[0]:g} to "
            f"{self.bounds[1]:g} (McClish 1989)."
        )

    def statistic(self, steps: Steps) -> float:
        return PartialArea(self.focus, *self.bounds).value(steps)

    def measured(
        self, marker: Marker, rows: RankedRows | None, level: float
    ) -> tuple[Estimate, WithInfluence]:
        term = PartialArea(self.focus, *self.bounds).measured(marker.steps(_PURPOSE), rows)
        return Estimate.of(term, level), term


class AveragePrecisionMeasure(NamedTuple):
    name: str = "average-precision"
    label: str = "average precision"
    description: str = "The average precision is at each curve's own prevalence."

    def measured(
        self, marker: Marker, rows: RankedRows | None, level: float
    ) -> tuple[Estimate, WithInfluence]:
        term = PrecisionRecall(marker, None).measured(rows)
        return Estimate.of(term, level), term


class Sensitivity(NamedTuple):
    specificity: float
    name: str = "sensitivity"
    description: str = "The sensitivity is the highest of a cutoff that reaches that specificity."

    @property
    def label(self) -> str:
        return f"sensitivity at {percent(self.specificity)} specificity"

    def statistic(self, steps: Steps) -> float:
        return sensitivity_at(self.specificity, steps)

    def measured(
        self, marker: Marker, rows: RankedRows | None, level: float
    ) -> tuple[Estimate, Anchored]:
        at, (m, n), steps = self.specificity, marker.effective_sizes, marker.steps(_PURPOSE)
        anchor, linear = rate_at(marker, "sensitivity", at, ANCHOR), SensitivityAt(at, (m, n))
        found = influences(linear.gradient, steps, rows)
        (roughness, tied), spread = linear.roughness(steps), Uncertainty.of(*found)
        term = Anchored(
            anchor.value,
            (anchor.low, anchor.high),
            spread._replace(variance=spread.variance + roughness),
            events(anchor.value, m, n * min(at, 1 - at)),
            roughness,
            tied,
            *found,
        )
        return anchor if level == ANCHOR else rate_at(marker, "sensitivity", at, level), term


_WITHOUT_OPTIONS: tuple[Measure, ...] = (AveragePrecisionMeasure(),)


def entry_key(measure: NamedMeasure | None) -> tuple[str, dict[str, str | float]]:
    """Return the `measure` and the `details` of its entries."""
    if isinstance(measure, Sensitivity):
        return "sensitivity", {"specificity": measure.specificity}
    return ("auc" if measure is None else measure.name.replace("-", "_")), {}


def measure_of(
    name: str,
    partial_specificity: tuple[float, float] | None,
    partial_sensitivity: tuple[float, float] | None,
    specificity: float | None,
) -> Measure | None:
    """Check the options of a measure against each other. The AUC is None."""
    given = (partial_specificity, partial_sensitivity, specificity)
    for option, value in zip(MEASURE_OPTIONS, given, strict=True):
        assert option.when is not None
        (wanted,) = option.when[1]
        if value is not None and name != wanted:
            raise InputError(
                f'`{option.name}` has no part in the measure "{name}". Set `measure` to '
                f'"{wanted}", or leave it out.',
                option.name,
            )
    if name == "partial-auc":
        if partial_specificity is not None and partial_sensitivity is None:
            return PartialAreaMeasure("specificity", partial_specificity)
        if partial_sensitivity is not None and partial_specificity is None:
            return PartialAreaMeasure("sensitivity", partial_sensitivity)
        raise InputError(
            "A partial AUC needs one range, such as 0.9 to 1. Set either `partial_specificity` or "
            "`partial_sensitivity`.",
            "partial_specificity",
        )
    if name == "sensitivity":
        if specificity is None:
            raise InputError(
                "Set `specificity`, such as 0.99, at which to compare the sensitivities. To "
                "compare them at a value of the score, set `cutoff` in place of `measure`.",
                "specificity",
            )
        return Sensitivity(specificity)
    return None if name == "auc" else {each.name: each for each in _WITHOUT_OPTIONS}[name]
