"""Work out what a study reports about one curve."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from rocwise.analyses.analyze.curve_report import CurveReport, Place
from rocwise.analyses.common.auc_estimates import auc_estimate
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.common.percentile import Resampling
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.curve.areas import PartialAuc
from rocwise.analyses.curve.result import Roc, curve_notes
from rocwise.analyses.cutoff.bands import LikelihoodRatios
from rocwise.analyses.cutoff.choice import point_like
from rocwise.analyses.cutoff.grey_zone import GreyZone
from rocwise.analyses.cutoff.operating_point import TableOptions
from rocwise.analyses.cutoff.request import CutoffRequest, check_scores, check_shared, of_score
from rocwise.analyses.cutoff.validation import Validation, has_choice, no_choice_note
from rocwise.core.errors import InputError, UndefinedError
from rocwise.data.request import several
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.samples.marker import Marker
from rocwise.stats.curves.areas import RARE_SHARE
from rocwise.stats.cutoffs.choice import VALIDATED_BELOW

Outcome = TypeVar("Outcome")


@dataclass
class Attempts:
    """Runs the parts of a report and collects their notes.

    A part that the data cannot give becomes a note, unless it was asked for of the whole sample.
    """

    notes: list[str]
    in_subgroup: bool

    def __call__(self, work: Callable[[], Outcome], *, asked: bool = True) -> Outcome | None:
        try:
            part = work()
        except UndefinedError as error:
            if asked and not self.in_subgroup:
                raise
            self.notes.append(error.marked)
            return None
        self.notes += getattr(part, "notes", ())
        return part


@dataclass(frozen=True, kw_only=True)
class CurveOptions:
    """The options of `analyze` that concern each curve."""

    request: CutoffRequest
    exploratory: bool
    level: float
    method: str
    proportion_method: str | None
    reference: float
    validate: bool | None
    grey_zone: tuple[float, float] | None
    likelihood_ratios: bool
    edges: Any
    partial_specificity: tuple[float, float] | None
    partial_sensitivity: tuple[float, float] | None
    precision_recall: bool | None
    band: bool
    binormal: bool
    net_benefit: bool
    resampling: Resampling

    def __post_init__(self) -> None:
        """Check the options against each other now, before a large file is read."""
        check_scores("edges", self.edges, self.request.scores)
        if self.exploratory and all(map(self.request.criterion, self.request.scores)):
            raise InputError(
                "`exploratory` is for a `cutoff` that is given; one that a rule finds always is.",
                "exploratory",
            )
        if not self.request.chooses and self.validate:
            raise InputError("A cutoff that was given has no optimism to validate.", "validate")
        if not self.bootstraps and (self.validate is False or not self.request.chooses):
            self.resampling.refuse('Set `method` to "bootstrap" or validate a chosen cutoff')

    @property
    def bootstraps(self) -> bool:
        """Whether any interval is by the bootstrap."""
        if self.method != "textbook":
            return self.method == "bootstrap"
        least = self.request.min_sensitivity, self.request.min_specificity, self.grey_zone
        return bool(self._ranges()) or any(each is not None for each in least)

    def check(self, markers: Sequence[Marker]) -> list[str]:
        """Refuse a value for all scores that misses one of them; return notes on other misses."""
        for edge in () if isinstance(self.edges, Mapping) else several(self.edges):
            check_shared("edges", edge, markers)
        return self.request.check(markers)

    @property
    def table_options(self) -> TableOptions:
        textbook = self.method == "textbook"
        method = self.proportion_method or ("wilson" if textbook else PROPORTION_METHOD.default)
        return TableOptions(
            self.level,
            self.request.prevalence,
            method,
            textbook=textbook,
            resampling=self.resampling,
        )

    def _ranges(self) -> dict[str, tuple[float, float]]:
        given = {"specificity": self.partial_specificity, "sensitivity": self.partial_sensitivity}
        return {focus: bounds for focus, bounds in given.items() if bounds is not None}

    def _inference(self, curve: Roc, attempt: Attempts) -> dict[str, Any]:
        if curve.marker.too_thin:
            return {"auc": BareEstimate(curve.auc)}
        level, method = self.level, self.method
        auc = attempt(lambda: auc_estimate(curve.marker, level, method, *self.resampling.settled()))
        classic = ("delong",) if curve.marker.design_option else ("delong", "hanley-mcneil")
        test_method = "delong" if method in ("textbook", "delong") else "auto"
        return {
            "auc": auc or BareEstimate(curve.auc),
            "classic": FrozenMapping({name: curve.interval(level, name) for name in classic}),
            "test": attempt(lambda: curve.test(self.reference, method=test_method)),
        }

    def _cutoff(self, curve: Roc, attempt: Attempts, *, detailed: bool) -> dict[str, Any]:
        marker, table_options, validation = curve.marker, self.table_options, None
        point = attempt(lambda: self.request.point(marker, table_options))
        if (criterion := self.request.criterion(marker.name)) is None:
            return {"operating_point": point, "is_picked": self.exploratory}
        due = self.validate is None and not marker.too_thin and min(marker.sizes) < VALIDATED_BELOW
        if not has_choice(marker):
            attempt.notes += [no_choice_note(marker)] if self.validate else []
        elif point and (self.validate or (due and detailed and not marker.source.lazy)):
            validation = attempt(
                lambda: Validation.of(marker, criterion, table_options, *self.resampling.settled()),
                asked=bool(self.validate),
            )
        elif point and due:
            fix = "Load the rows into memory" if marker.source.lazy else "Set `validate`"
            attempt.notes.append(
                f"A cutoff chosen from so few rows looks better than it is. {fix} to correct that."
            )
        return {"operating_point": point, "validation": validation}

    def _extras(self, curve: Roc, attempt: Attempts) -> dict[str, Any]:
        marker, level, edges = curve.marker, self.level, of_score(self.edges, curve.score)
        percentile = self.table_options.percentile
        method = "textbook" if percentile else "auto"
        precision_recall = curve.precision_recall(self.request.prevalence)
        found: dict[str, Any] = {"precision_curve": precision_recall, "partial_aucs": ()}
        m, n = marker.source.totals
        rare = min(m / (m + n), precision_recall.prevalence) < RARE_SHARE
        if rare if self.precision_recall is None else self.precision_recall:
            found["average_precision"] = precision_recall.estimate(level, method)
        if self.likelihood_ratios or edges is not None:
            bands = partial(LikelihoodRatios.of, marker, edges, self.table_options)
            found["likelihood_ratios"] = attempt(bands)
        for focus, bounds in self._ranges().items():
            both = attempt(partial(PartialAuc.both, marker, focus, bounds, level, percentile)) or ()
            found["partial_aucs"] += both
            attempt.notes += [note for each in both for note in each.notes]
        if self.band:
            found["band"] = attempt(lambda: curve.band(level, method))
        if self.binormal:
            found["binormal"] = attempt(curve.binormal)
        if self.net_benefit:
            found["net_benefit"] = curve.net_benefit(prevalence=self.request.prevalence)
        return found

    def _report(
        self,
        curve: Roc,
        place: Place,
        label: str,
        whole: CurveReport | None,
        attempt: Attempts,
        found: dict[str, Any],
    ) -> CurveReport:
        if whole is not None and (shared := whole.operating_point) is not None:
            own = found.get("operating_point")
            same = own and (own.cutoff, own.roundings) == (shared.cutoff, shared.roundings)
            if own is None or own.criterion is not None or not same:
                # Its notes are those of the group's own table over again.
                own = Attempts([], True)(
                    lambda: point_like(curve.marker, shared, self.table_options, subset=True)
                )
            found["at_overall_cutoff"] = own
        found |= self._inference(curve, attempt) | self._extras(curve, attempt)
        notes = tuple(dict.fromkeys(attempt.notes))
        found |= {"by": place.by, "group": place.group, "label": label}
        return CurveReport(roc=curve, reference=self.reference, notes=notes, **found)

    def report(
        self, curve: Roc, place: Place, label: str, whole: CurveReport | None, *, detailed: bool
    ) -> CurveReport:
        """Return the report. A group has its score's on all rows, as `whole`.

        Unless `detailed`, a cutoff is validated only on request.
        """
        attempt = Attempts(curve_notes(curve.marker), in_subgroup=whole is not None)
        found = self._cutoff(curve, attempt, detailed=detailed)
        if (least := self.grey_zone) is not None:
            found["grey_zone"] = attempt(
                lambda: GreyZone.of(curve.marker, *least, self.table_options)
            )
        return self._report(curve, place, label, whole, attempt, found)

    def held_out(
        self,
        curve: Roc,
        place: Place,
        label: str,
        chosen: CurveReport | None,
        whole: CurveReport | None,
    ) -> CurveReport:
        """Return the report of test rows at the cutoffs of `chosen`, which a new group lacks."""
        attempt = Attempts(curve_notes(curve.marker), in_subgroup=whole is not None)
        marker, table_options = curve.marker, self.table_options
        found: dict[str, Any] = {}
        if chosen is not None and (point := chosen.operating_point) is not None:
            found["operating_point"] = attempt(lambda: point_like(marker, point, table_options))
        if chosen is not None and (zone := chosen.grey_zone) is not None:
            found["grey_zone"] = attempt(lambda: zone.judged_on(marker, table_options))
        return self._report(curve, place, label, whole, attempt, found)
