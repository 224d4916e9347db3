"""The ROC curve of one score at one horizon."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn

from rocwise.analyses.common.auc_estimates import hypothesis
from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test, with_interval
from rocwise.analyses.common.names import Names
from rocwise.analyses.common.result import Result, plain
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.analyses.curve.result import Roc, score_notes
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.analyses.survival.estimates import AtHorizon
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError, UndefinedError
from rocwise.core.scale import Cutoff, Direction
from rocwise.document import Cell, Document, Facts, Section
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ALTERNATIVE, LEVEL, METHOD, REFERENCE
from rocwise.samples.follow_up import RankedScore, TimedMarker
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.normal import p_value
from rocwise.stats.inference.recipe import Estimated

if TYPE_CHECKING:
    from polars import DataFrame

_OFFERED = "interval, test, at, best, sensitivity_at, specificity_at or to_frame"


def _refuse(name: str, *_: object, **__: object) -> NoReturn:
    raise InputError(f"{name} has no form that allows for censoring. At a horizon, use {_OFFERED}.")


@dataclass(frozen=True, repr=False, eq=False)
class TimedRoc(Result):
    """The cumulative/dynamic curve: events by the horizon, against everyone else.

    Its methods are those of `Roc`, and allow for the estimated censoring. The counts of a table are
    totals of weights: what would have been seen without censoring. Other methods are refused.
    """

    _ranked: RankedScore
    _horizon: AtHorizon

    @property
    def marker(self) -> TimedMarker:
        """The weighted rows. They are not kept, so that horizons cost no memory."""
        return self._horizon.marker(self._ranked)

    @property
    def _weighted(self) -> Roc:
        return Roc(self.marker, self._horizon.cohort.sample)

    @property
    def score(self) -> str:
        """The name of the score."""
        return self._ranked.name

    @property
    def direction(self) -> Direction:
        """Whether a "higher" or a "lower" score points to an event."""
        return self._ranked.scale.direction

    @property
    def horizon(self) -> float:
        """The time at which the classes are taken."""
        return self._horizon.time

    @property
    def auc(self) -> float:
        """The area under the curve; a tie counts one half."""
        return self._horizon.measured.values[self.score]

    @property
    def n_positive(self) -> int:
        """The number of events up to and at the horizon."""
        return self._horizon.census.n_events

    @property
    def n_negative(self) -> int:
        """The number still at risk after the horizon, or with a competing event by then."""
        return self._horizon.census.n_at_risk + self._horizon.census.n_competing

    @cached_property
    def _points(self) -> tuple[Array, Floats, Floats]:
        curve = self._weighted
        return curve.cutoffs, curve.sensitivity, curve.specificity

    @property
    def cutoffs(self) -> Array:
        """The distinct scores of those not censored by the horizon, strictest first."""
        return self._points[0]

    @property
    def sensitivity(self) -> Floats:
        """The sensitivity at each cutoff."""
        return self._points[1]

    @property
    def specificity(self) -> Floats:
        """The specificity at each cutoff."""
        return self._points[2]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about this score."""
        return tuple(score_notes(self.marker))

    def _estimated(self, method: str | None) -> EstimatedAuc | Estimated:
        method = method or self._horizon.options.method
        if method not in METHOD.choices:
            raise InputError(
                'Only "auto" and "textbook" allow for censoring. Leave `method` out.', "method"
            )
        found = self._horizon.measured.compared.terms.get(self.score) or self.marker.evidence
        assert isinstance(found, EstimatedAuc)
        return found.textbook() if method == "textbook" else found

    def _level(self, level: float | None) -> float:
        return float(LEVEL.checked(self._horizon.options.level if level is None else level))

    def interval(
        self,
        level: float | None = None,
        method: str | None = None,
        *,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """Return the AUC with its interval, by default at the level and method of the analysis.

        The weights for censoring stay those of the analysis.
        """
        for name, value in {"resamples": resamples, "seed": seed}.items():
            if value is not None:
                raise InputError(f"No bootstrap allows for censoring. Leave `{name}` out.", name)
        return Estimate.of(self._estimated(method), self._level(level))

    def test(
        self,
        reference: float = REFERENCE.default,
        alternative: str = ALTERNATIVE.default,
        method: str | None = None,
    ) -> Test:
        """Test whether the AUC equals `reference`. It never disagrees with `interval()`."""
        auc, reference = self._estimated(method), REFERENCE.checked(reference)
        stated = hypothesis("AUC", f"{reference:g}", ALTERNATIVE.checked(alternative))
        z, how = auc.statistic(reference), self.interval(method=method).how
        assert how is not None
        return Test(z, p_value(z, alternative), how.name, stated, how=how)

    def at(self, cutoff: Cutoff, *, level: float | None = None, **options: Any) -> OperatingPoint:
        """Return the table and its measures at a cutoff, with the options of `Roc.at`."""
        options.setdefault("method", self._table_method)
        return self._noted(self._weighted.at(cutoff, level=self._level(level), **options))

    def best(
        self, rule: str | None = None, *, level: float | None = None, **options: Any
    ) -> OperatingPoint:
        """Return the best cutoff, with the options of `Roc.best`. Its accuracy is optimistic."""
        options.setdefault("method", self._table_method)
        return self._noted(self._weighted.best(rule, level=self._level(level), **options))

    def sensitivity_at(self, specificity: float, *, level: float | None = None) -> Estimate:
        """Return the best sensitivity of a cutoff that reaches `specificity`; see `Roc`."""
        return self._weighted.sensitivity_at(specificity, level=self._level(level))

    def specificity_at(self, sensitivity: float, *, level: float | None = None) -> Estimate:
        """Return the best specificity of a cutoff that reaches `sensitivity`; see `Roc`."""
        return self._weighted.specificity_at(sensitivity, level=self._level(level))

    def to_frame(self, prevalence: float | None = None) -> "DataFrame":
        """Return every cutoff with its weighted table and measures, as a Polars frame."""
        return self._weighted.to_frame(prevalence)

    @property
    def _table_method(self) -> str:
        textbook = self._horizon.options.method == "textbook"
        return "textbook" if textbook else str(PROPORTION_METHOD.default)

    def _noted(self, point: OperatingPoint) -> OperatingPoint:
        note = f"The counts are weighted for censoring, at {self._horizon.label}."
        return replace(point, notes=(note, *point.notes))

    @cached_property
    def _reported(self) -> OperatingPoint | UndefinedError:
        options = TableOptions(self._level(None), None, self._table_method)
        try:
            return self._noted(self._horizon.request.point(self.marker, options))
        except UndefinedError as error:
            return error

    @property
    def operating_point(self) -> OperatingPoint | None:
        """The table at the cutoff of the analysis, or None if no cutoff meets its minimums."""
        return None if isinstance(self._reported, UndefinedError) else self._reported

    @property
    def cutoff_notes(self) -> list[str]:
        point = self._reported
        if isinstance(point, UndefinedError):
            return [point.marked]
        return [x for at in (point.sensitivity_at, point.specificity_at) if at for x in at.notes]

    @property
    def _estimate(self) -> Estimate | BareEstimate:
        return self._horizon.measured.estimates[self.score]

    def trace(self, names: Names) -> Trace:
        name, point = names.short(self.score), self.operating_point
        point = point and replace(point, score=name, unit=names.unit(self.score))
        return Trace(name, self.marker, self._estimate, point)

    def brief_dict(self) -> dict[str, Any]:
        names = ("score", "direction", "auc", "n_positive", "n_negative", "operating_point")
        found = {name: plain(getattr(self, name)) for name in names}
        return found | {"interval": self._estimate.to_dict()}

    def to_dict(self) -> dict[str, Any]:
        names = ("horizon", "notes", "cutoffs", "sensitivity", "specificity")
        return self.brief_dict() | {name: plain(getattr(self, name)) for name in names}

    def to_document(self) -> Document:
        horizon = self._horizon
        facts: list[tuple[str, Cell]] = [
            *horizon.cohort.census_facts(horizon.time),
            (with_interval("AUC", horizon.options.level), self._estimate.to_cell()),
        ]
        title = f"ROC curve of {self.score} at {horizon.label}"
        return Document(
            title=title,
            sections=[Section("", [Facts(facts)])],
            notes=(*horizon.size_notes(), *self.notes),
            figures=lambda: [replace(roc_figure([self.trace(Names())]), title=title)],
            provenance=horizon.cohort.sample.provenance(),
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name[0] != "_" and callable(getattr(Roc, name, None)):
                return partial(_refuse, name)
            return object.__getattribute__(self, name)
