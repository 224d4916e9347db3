"""One ROC curve, and all that can be asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.auc_estimates import auc_estimate, auc_test
from rocwise.analyses.common.estimate import Estimate, Test, with_interval
from rocwise.analyses.common.percentile import Percentile, Resampling
from rocwise.analyses.common.result import Result, frame, plain, read_only, record
from rocwise.analyses.curve.areas import PartialAuc, PrecisionRecall
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.analyses.curve.low_errors import equal_error_rate, low_error_figures
from rocwise.analyses.curve.whole_curve import Band, Binormal, NetBenefit, default_trace
from rocwise.analyses.cutoff.bands import LikelihoodRatios
from rocwise.analyses.cutoff.choice import best_point, criterion_of, point_at, rate_at
from rocwise.analyses.cutoff.figures import ScoreAxis, distribution_figure, tradeoff_figure
from rocwise.analyses.cutoff.grey_zone import GreyZone
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.analyses.cutoff.table import cutoff_columns
from rocwise.analyses.cutoff.validation import Validation
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError
from rocwise.core.notes import BelowChance, Caution
from rocwise.core.scale import Cutoff, Direction
from rocwise.data.account import Exclusion
from rocwise.data.request import DESIGN
from rocwise.document import Cell, Document, Facts, Figure, Section
from rocwise.options.areas import check_range
from rocwise.options.cutoffs import PREVALENCE, PROPORTION_METHOD
from rocwise.options.inference import ALTERNATIVE, AUC_METHOD, LEVEL, METHOD, REFERENCE, SEED
from rocwise.samples.marker import LAZY_POINTS, Marker
from rocwise.samples.sample import Sample
from rocwise.stats.curves.auc import tie_bounds

if TYPE_CHECKING:
    from polars import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Roc(Result):
    """The ROC curve of one score. Everything is computed when first asked for."""

    marker: Marker
    sample: Sample

    @property
    def score(self) -> str:
        """The name of the score."""
        return self.marker.name

    @property
    def positive(self) -> str:
        """The label of the positive class."""
        return self.sample.positive

    @property
    def direction(self) -> Direction:
        """Whether a "higher" or a "lower" score points to the positive class."""
        return self.marker.scale.direction

    @property
    def auc(self) -> float:
        """The area under the curve; a tie counts one half."""
        return self.marker.auc

    @property
    def n_positive(self) -> int:
        """The number of positive subjects."""
        return self.marker.sizes[0]

    @property
    def n_negative(self) -> int:
        """The number of negative subjects."""
        return self.marker.sizes[1]

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.sample.n_dropped

    @property
    def dropped(self) -> tuple[Exclusion, ...]:
        """The rows left out, by reason."""
        return self.sample.exclusions

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        return (*self.sample.notes, *curve_notes(self.marker))

    @property
    def tie_bounds(self) -> tuple[float, float]:
        """The AUC with all ties lost, and with all ties won."""
        return tie_bounds(self.marker.source.summary())

    @cached_property
    def cutoffs(self) -> Array:
        """The distinct scores, strictest first; at most 10,000 of them for lazy data."""
        return read_only(self.marker.scale.to_cutoffs(self.marker.cutoffs.keys))

    @cached_property
    def sensitivity(self) -> Floats:
        """The sensitivity at each cutoff."""
        tp = self.marker.cutoffs.tp
        return read_only(tp / tp[-1])

    @cached_property
    def specificity(self) -> Floats:
        """The specificity at each cutoff."""
        fp = self.marker.cutoffs.fp
        return read_only((fp[-1] - fp) / fp[-1])

    def interval(
        self,
        level: float = LEVEL.default,
        method: str = "auto",
        *,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """Return the AUC with its confidence interval.

        Parameters
        ----------
        method
            "auto" is the logit interval on DeLong's variance, widened to contain Newcombe's when
            few subjects overlap; with clusters or weights it takes Student's t. "textbook" is
            DeLong's Wald interval, or Obuchowski's with clusters. The others are "delong" (the
            same), "logit", "hanley-mcneil", "newcombe" and "bootstrap" (BCa, stratified).
        resamples, seed
            For the bootstrap alone; by default 2,000 and 0.
        """
        AUC_METHOD.checked(method)
        resampling = Resampling(resamples, seed)
        if method != "bootstrap":
            resampling.refuse('Set `method` to "bootstrap"')
        return auc_estimate(self.marker, level, method, *resampling.settled())

    def test(
        self,
        reference: float = REFERENCE.default,
        alternative: str = ALTERNATIVE.default,
        method: str = "auto",
    ) -> Test:
        """Test whether the AUC equals `reference`.

        Parameters
        ----------
        alternative
            "two-sided", "greater" or "less".
        method
            "auto" never disagrees with `interval()`. "textbook", or "delong", is the Wald test.
            There is also "mann-whitney".
        """
        return auc_test(self.marker, reference, alternative, method)

    def at(
        self,
        cutoff: Cutoff,
        *,
        inclusive: bool = True,
        prevalence: float | None = None,
        level: float = LEVEL.default,
        method: str = PROPORTION_METHOD.default,
    ) -> OperatingPoint:
        """Return the confusion matrix and its measures at a cutoff.

        Parameters
        ----------
        inclusive
            Whether a score equal to the cutoff is called positive.
        prevalence
            The prevalence for the predictive values; by default the sample's own.
        method
            As in `confusion`.
        """
        return point_at(self.marker, cutoff, inclusive, TableOptions(level, prevalence, method))

    def best(
        self,
        rule: str | None = None,
        *,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        cost_ratio: float | None = None,
        prevalence: float | None = None,
        level: float = LEVEL.default,
        method: str = PROPORTION_METHOD.default,
    ) -> OperatingPoint:
        """Return the best cutoff: the strictest of those equally good.

        Its accuracy is optimistic, because the same rows chose it; see `validate_best`. For
        the curve itself at a minimum, see `sensitivity_at` and `specificity_at`.

        Parameters
        ----------
        rule
            "youden" (the default), "closest" (to the top left corner), "cost" or "f1".
        min_sensitivity, min_specificity
            Only cutoffs that reach these count. With one of them and no rule, the best cutoff is
            the one that is highest on the other measure.
        cost_ratio
            The cost of a false negative over that of a false positive, for "cost" (default 1).
        prevalence
            For the cost, F1 and the predictive values; by default the sample's own.
        """
        criterion = criterion_of(rule, min_sensitivity, min_specificity, cost_ratio, prevalence)
        return best_point(self.marker, criterion, TableOptions(level, prevalence, method))

    def sensitivity_at(
        self,
        specificity: float,
        *,
        level: float = LEVEL.default,
        method: str = METHOD.default,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """Return the best sensitivity of a cutoff that reaches `specificity`; 0 if none does.

        The interval is for the population's curve at that specificity, so unlike that of `best`
        it allows for the cutoff being estimated. `method` "textbook" gives the percentile
        bootstrap, for which `resamples` and `seed` are 2,000 and 0 by default.
        """
        percentile = Percentile.of(method, resamples, seed)
        return rate_at(self.marker, "sensitivity", specificity, level, percentile=percentile)

    def specificity_at(
        self,
        sensitivity: float,
        *,
        level: float = LEVEL.default,
        method: str = METHOD.default,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """Return the best specificity of a cutoff that reaches `sensitivity`.

        The interval is like that of `sensitivity_at`.
        """
        percentile = Percentile.of(method, resamples, seed)
        return rate_at(self.marker, "specificity", sensitivity, level, percentile=percentile)

    def equal_error_rate(
        self,
        *,
        level: float = LEVEL.default,
        method: str = METHOD.default,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """Return the error rate at which the straight-line curve has sensitivity = specificity.

        `plot(figure="det")` and `plot(figure="roc-log")` show low error rates. `method`,
        `resamples` and `seed` are those of `sensitivity_at`.
        """
        return equal_error_rate(self.marker, level, Percentile.of(method, resamples, seed))

    def grey_zone(
        self,
        *,
        min_sensitivity: float,
        min_specificity: float,
        prevalence: float | None = None,
        level: float = LEVEL.default,
        method: str = PROPORTION_METHOD.default,
    ) -> GreyZone:
        """Return a cutoff to rule out, a cutoff to rule in, and the three zones that they make."""
        table_options = TableOptions(level, prevalence, method)
        return GreyZone.of(self.marker, min_sensitivity, min_specificity, table_options)

    def likelihood_ratios(
        self,
        edges: Sequence[Cutoff] | None = None,
        *,
        prevalence: float | None = None,
        level: float = LEVEL.default,
        method: str = PROPORTION_METHOD.default,
    ) -> LikelihoodRatios:
        """Return the likelihood ratio of each band of scores, lowest band first.

        Parameters
        ----------
        edges
            The scores at which bands meet, lowest first; a band includes its lower edge. Without
            them each category, or each of at most 20 values, is a band.
        prevalence
            For the chance of the positive class in each band; by default the sample's own.
        """
        return LikelihoodRatios.of(self.marker, edges, TableOptions(level, prevalence, method))

    def validate_best(
        self,
        rule: str | None = None,
        *,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        cost_ratio: float | None = None,
        prevalence: float | None = None,
        level: float = LEVEL.default,
        method: str = PROPORTION_METHOD.default,
        resamples: int = 2000,
        seed: int = SEED.default,
    ) -> Validation:
        """Return the accuracy to expect of the cutoff of `best`, corrected for optimism."""
        criterion = criterion_of(rule, min_sensitivity, min_specificity, cost_ratio, prevalence)
        if prevalence is not None and criterion.rule not in ("cost", "f1"):
            raise InputError(
                '`prevalence` changes only the choice by "cost" or "f1". Leave it out.',
                "prevalence",
            )
        return Validation.of(
            self.marker, criterion, TableOptions(level, None, method), resamples, seed
        )

    def partial_auc(
        self,
        *,
        specificity: tuple[float, float] | None = None,
        sensitivity: tuple[float, float] | None = None,
        standardize: bool = False,
        level: float = LEVEL.default,
        method: str = METHOD.default,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> PartialAuc:
        """Return the area over a range of specificity or of sensitivity, such as (0.9, 1).

        With `standardize` it is McClish's form, in which 0.5 is chance and 1 is perfect. `method`,
        `resamples` and `seed` are those of `sensitivity_at`.
        """
        if (specificity is None) == (sensitivity is None):
            raise InputError("Give a range of either specificity or sensitivity, such as (0.9, 1).")
        focus = "sensitivity" if specificity is None else "specificity"
        bounds = check_range(focus, sensitivity if specificity is None else specificity)
        percentile = Percentile.of(method, resamples, seed)
        return PartialAuc.both(self.marker, focus, bounds, level, percentile)[bool(standardize)]

    def precision_recall(self, prevalence: float | None = None) -> PrecisionRecall:
        """Return the precision-recall curve, re-weighted to `prevalence` if it is given."""
        prevalence = PREVALENCE.checked(prevalence)
        return PrecisionRecall(self.marker, prevalence)

    def band(self, level: float = LEVEL.default, method: str = METHOD.default) -> Band:
        """Return a confidence band for the whole curve at once; "textbook" is Kolmogorov's."""
        return Band.of(self.marker, level, method)

    def binormal(self) -> Binormal:
        """Return the binormal curve fitted by maximum likelihood."""
        return Binormal.of(self.marker)

    def net_benefit(
        self, thresholds: Sequence[float] | None = None, *, prevalence: float | None = None
    ) -> NetBenefit:
        """Return the decision curve of a score that is a probability (default 0.01 to 0.99)."""
        return NetBenefit.of(self.marker, thresholds, prevalence)

    def variance_parts(self) -> tuple[float, float]:
        """Return p and q in DeLong's variance p / n_positive + q / n_negative, for planning."""
        self.marker.require_independent("Planning from a pilot", "Give an AUC instead.")
        self.marker.require_two_per_class()
        summary = self.marker.source.summary()
        m, n = summary[:2]
        return summary.positive_spread / (n * n * (m - 1)), summary.negative_spread / (
            m * m * (n - 1)
        )

    def to_frame(self, prevalence: float | None = None) -> "DataFrame":
        """Return every cutoff with its confusion matrix and measures, as a Polars frame."""
        prevalence = PREVALENCE.checked(prevalence)
        return frame(cutoff_columns(self.marker, self.marker.cutoffs, prevalence))

    def brief_dict(self) -> dict[str, Any]:
        names = ("score", "positive", "direction", "auc", "n_positive", "n_negative", "n_dropped")
        return {name: getattr(self, name) for name in names}

    def to_dict(self) -> dict[str, Any]:
        names = ("dropped", "tie_bounds", "notes", "cutoffs", "sensitivity", "specificity")
        sample, scale = self.sample, self.marker.scale
        options = {x: getattr(sample, x) for x in ("truth", "positive", "negative", *DESIGN)}
        options |= {"score": self.score, "direction": scale.direction, "score_order": scale.order}
        made = record(replace(sample.provenance(), function="roc", options=options))
        own = {name: getattr(self, name) for name in names} | {"record": made}
        return self.brief_dict() | {name: plain(value) for name, value in own.items()}

    def _trace(self) -> Trace:
        """Return what is printed and drawn. A cross-validated curve has its model's AUC here."""
        return default_trace(self.marker)

    def to_document(self) -> Document:
        marker, sample, trace = self.marker, self.sample, self._trace()
        facts: list[tuple[str, Cell]] = [
            *sample.facts(*marker.sizes),
            ("Direction", direction_words(marker, sample)),
            (
                "AUC" if marker.too_thin else with_interval("AUC", LEVEL.default),
                trace.auc.to_cell(),
            ),
        ]

        def figures() -> list[Figure]:
            axis = ScoreAxis(marker)
            return [
                roc_figure([trace]),
                distribution_figure(axis, sample, None, marker.name),
                tradeoff_figure(axis, None, marker.name),
                *low_error_figures([trace]),
            ]

        return Document(
            title=f"ROC curve of {marker.name}",
            sections=[Section("", [Facts(facts)])],
            notes=self.notes,
            figures=figures,
            provenance=sample.provenance(),
        )


def direction_words(marker: Marker, sample: Sample) -> str:
    return f"a {marker.scale.direction} {marker.name} points to {sample.positive}"


def curve_notes(marker: Marker) -> list[str]:
    """Return the notes about one curve, as opposed to those about the rows."""
    return ([marker.too_thin] if marker.too_thin else []) + score_notes(marker)


def below_chance(name: str, auc: float, direction: Direction) -> list[str]:
    """Return the note on an AUC under 0.5, if it is."""
    other = "lower" if direction == "higher" else "higher"
    note = BelowChance(
        f"The AUC of {name} is under 0.5. If a {other} score is known to point to the positive "
        f'class, set `direction` to "{other}"; it is never chosen from the data.'
    )
    return [note] if auc < 0.5 else []


def score_notes(marker: Marker) -> list[str]:
    """Return the notes about a score's values, each of which names it."""
    name, n_distinct = marker.name, marker.source.summary().n_distinct
    notes = below_chance(name, marker.auc, marker.scale.direction)
    if n_distinct == 1:
        notes.append(
            Caution(f"{name} has the same value in every row, so it cannot tell the classes apart.")
        )
    if n_distinct == 2 and marker.scale.order is None:
        subject = "The score" if name == "score" else f"{name}: the score"
        notes.append(
            f"{subject} has only two values, so its curve is a single point and its AUC is "
            "the mean of its sensitivity and specificity."
        )
    if marker.source.lazy and n_distinct > LAZY_POINTS:
        notes.append(
            f"The curve of {name} is thinned to at most {LAZY_POINTS:,} exact points of "
            f"{n_distinct:,}. The AUC and cutoffs use every row."
        )
    return notes
