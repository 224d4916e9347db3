"""What a comparison can compare, other than the AUC. To add one, write a `Measure`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

from rocwise.analyses.common.estimate import Estimate, percent
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.declaration import MEASURE_OPTIONS
from rocwise.analyses.curve.areas import PartialAuc, PrecisionRecall
from rocwise.analyses.cutoff.choice import rate_at
from rocwise.analyses.cutoff.wording import AT_MINIMUM
from rocwise.core.counts import Steps
from rocwise.core.errors import InputError
from rocwise.core.source import RankedRows
from rocwise.datasets.marker import Marker
from rocwise.stats import areas
from rocwise.stats.allowance import crossed_rows
from rocwise.stats.difference import WIDENING
from rocwise.stats.influence import Gradient, Linearized
from rocwise.stats.measured import ANCHOR, Measured, SensitivityAt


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
        """The sentence on it and its interval, for the methods."""


@runtime_checkable
class Measure(NamedMeasure, Protocol):
    """One number of a curve. Its differences, tests, margin and tables follow from this."""

    def estimate(self, marker: Marker, level: float) -> Estimate:
        """Return it with its own interval."""

    def measured(self, marker: Marker, rows: RankedRows | None, found: Estimate) -> Measured:
        """Return it as a term, given its estimate at the level `ANCHOR`.

        `rows` is None only for a group of independent subjects, which needs no row's influence.
        """


def measure_each(
    measure: Measure, markers: Mapping[str, Marker], level: float, rows: Sequence[RankedRows] = ()
) -> tuple[Mapping[str, Estimate], dict[str, Measured]]:
    """Return the estimate and the term of each curve. Scores on the same rows give their `rows`."""
    estimates, terms = {}, {}
    for place, (name, marker) in enumerate(markers.items()):
        anchor = measure.estimate(marker, ANCHOR)
        estimates[name] = anchor if level == ANCHOR else measure.estimate(marker, level)
        terms[name] = measure.measured(marker, rows[place] if rows else marker.source.rows, anchor)
    return FrozenMapping(estimates), terms


def _influences(
    marker: Marker, rows: RankedRows | None, gradient: Callable[[Steps], Gradient]
) -> tuple[Linearized, Linearized | None]:
    steps = marker.steps("A comparison")
    return Linearized.of(steps, gradient(steps), rows), rows and crossed_rows(rows, gradient)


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
            f"{self.bounds[1]:g} (McClish 1989), with an arcsine interval on its linearised "
            "variance, widened for extreme subjects that the sample may lack (rocwise's own "
            "method)."
        )

    def estimate(self, marker: Marker, level: float) -> Estimate:
        # Its note is about the standardised area.
        return replace(PartialAuc.both(marker, self.focus, self.bounds, level)[0], notes=())

    def measured(self, marker: Marker, rows: RankedRows | None, found: Estimate) -> Measured:
        (low, high), (m, n) = self.bounds, marker.effective_sizes

        def raw_gradient(steps: Steps) -> Gradient:
            parts = areas.PartialArea(self.focus, low, high).gradient(steps)
            return Gradient(*(part * (high - low) for part in parts[:3]))  # type: ignore[arg-type]

        size = min(m, n * (1 - low)) if self.focus == "specificity" else min(m * (1 - low), n)
        influences = _influences(marker, rows, raw_gradient)
        # The own intervals of an area over sensitivity are so skewed that half is 30% too wide.
        widening = WIDENING if self.focus == "specificity" else WIDENING / 2
        return Measured(
            found.value,
            (found.low, found.high),
            *influences,
            size,
            most=high - low,
            widening=widening,
        )


class AveragePrecisionMeasure(NamedTuple):
    name: str = "average-precision"
    label: str = "average precision"
    description: str = (
        "The average precision is at each curve's own prevalence, with a logit interval on its "
        "linearised variance, widened for extreme subjects that the sample may lack (rocwise's own "
        "method)."
    )

    def estimate(self, marker: Marker, level: float) -> Estimate:
        return PrecisionRecall(marker, None).interval(level)

    def measured(self, marker: Marker, rows: RankedRows | None, found: Estimate) -> Measured:
        share = areas.AveragePrecision(PrecisionRecall(marker, None).prevalence, estimated=True)
        influences = _influences(marker, rows, share.gradient)
        size = min(marker.effective_sizes)
        return Measured(found.value, (found.low, found.high), *influences, size)


class Sensitivity(NamedTuple):
    specificity: float
    name: str = "sensitivity"
    description: str = AT_MINIMUM

    @property
    def label(self) -> str:
        return f"sensitivity at {percent(self.specificity)} specificity"

    def estimate(self, marker: Marker, level: float) -> Estimate:
        return rate_at(marker, "sensitivity", self.specificity, level)

    def measured(self, marker: Marker, rows: RankedRows | None, found: Estimate) -> Measured:
        m, n = marker.effective_sizes
        linear = SensitivityAt(self.specificity, (m, n))
        return Measured(
            found.value,
            (found.low, found.high),
            *_influences(marker, rows, linear.gradient),
            size=min(m, n * min(self.specificity, 1 - self.specificity)),
            roughness=linear.roughness(marker.steps("A comparison")),
        )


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
    return AveragePrecisionMeasure() if name == "average-precision" else None
