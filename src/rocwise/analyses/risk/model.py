"""What is measured of one model's risks, and of two models' on the same rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import BareEstimate, Estimate, cell_of, with_interval
from rocwise.analyses.common.result import INTERNAL, Result, plain
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.risk.figures import RiskCurves, calibration_figure, decision_figure
from rocwise.core.arrays import Floats
from rocwise.document import Cell, Document, Facts, PValue, Section
from rocwise.options.measures import MEASURES

ERRORS = {"mean_error": "Mean calibration error", "error_90": "90th percentile of that error"}

Sizes: TypeAlias = tuple[int, int]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Performance(RiskCurves, Result):
    """How well risks match the outcomes, and what acting on them is worth.

    Attributes
    ----------
    intercept
        With the slope held at 1: 0 is right, and under 0 means that the risks are too high.
    slope
        1 is right, and under 1 means that the risks are too extreme. None if they are all equal,
        or separate the classes.
    observed_expected
        The positives over the sum of the risks; None if that is zero.
    brier, scaled_brier
        The mean squared error, and the share of the prevalence's own that the model removes.
    mean_error, error_90
        The mean and the 90th percentile of the distance between a risk and the calibration curve.
    net_benefit
        For each threshold, the net true positives per subject from treating at or above it.
    """

    auc: Estimate
    intercept: Estimate | BareEstimate
    slope: Estimate | BareEstimate | None
    observed_expected: Estimate | BareEstimate | None
    scaled_brier: Estimate | BareEstimate
    mean_error: float
    error_90: float
    notes: tuple[str, ...]
    # Each of `RISK_MEASURES`, which is also an attribute.
    overall: Mapping[str, Estimate | BareEstimate | None] = field(metadata=INTERNAL)
    log_odds: tuple[Floats, Floats] = field(metadata=INTERNAL)

    if TYPE_CHECKING:

        @property
        def brier(self) -> Estimate | BareEstimate: ...

    def __post_init__(self) -> None:
        vars(self).update(self.overall)

    @property
    def estimates(self) -> dict[str, Estimate | BareEstimate | None]:
        """Each estimate but the net benefit, by the name of its measure."""
        own = ("auc", "intercept", "slope", "observed_expected", "brier", "scaled_brier")
        return {measure: getattr(self, measure) for measure in (*own, *self.overall)}

    def entries(self, sizes: Sizes, horizon: float | None = None, **common: Any) -> Iterator[Entry]:
        """Yield its rows of `tidy()`. `common` has further fields of `Entry`."""
        for measure, estimate in self.estimates.items():
            if estimate is not None:
                main = measure != "scaled_brier"
                yield Entry(measure, self.name, estimate, sizes, at=horizon, main=main, **common)
        for at, estimate in self.net_benefit.items():
            yield Entry("net_benefit", self.name, estimate, sizes, at=at, main=False, **common)

    def cells(self) -> dict[str, Cell]:
        """Return the measures by printed name."""
        cells = {MEASURES[name].heading: cell_of(x) for name, x in self.estimates.items()}
        return cells | {label: getattr(self, name) for name, label in ERRORS.items()}

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **plain(self.estimates), **super().to_dict()}

    def to_document(self) -> Document:
        return Document(
            title=with_interval(f"Predicted risks: {self.name}", self.auc.level),
            sections=[Section("", [Facts(list(self.cells().items()))])],
            notes=self.notes,
            figures=lambda: [calibration_figure([self]), decision_figure([self])],
        )


@dataclass(frozen=True, repr=False)
class Gap(Result):
    """A measure of the first model minus that of the second, with the test of no difference.

    The p-values are adjusted over the pairs of models, not over measures or thresholds.
    """

    difference: Estimate
    p_value: float | None
    adjusted_p_value: float | None

    def to_document(self) -> Document:
        facts = Facts([("Difference", self.difference.to_cell()), ("p", PValue(self.p_value))])
        return Document(title="", sections=[Section("", [facts])])


def gap_entries(
    pair: Pair,
    overall: Mapping[str, Gap | None],
    net_benefit: Mapping[float, Gap],
    sizes: Sizes,
    horizon: float | None = None,
    **common: Any,
) -> Iterator[Entry]:
    """Yield a pair's rows of `tidy()`: its difference in AUC, then in the other measures."""
    gaps: list[tuple[str, float | None, Pair | Gap]] = [("auc", horizon, pair)]
    gaps += [(measure, horizon, gap) for measure, gap in overall.items() if gap]
    gaps += [("net_benefit", at, gap) for at, gap in net_benefit.items()]
    for measure, at, gap in gaps:
        own: dict[str, Any] = common | {"at": at, "main": measure != "net_benefit"}
        yield Entry(measure, pair.first, gap.difference, sizes, pair.second, gap.p_value, **own)
