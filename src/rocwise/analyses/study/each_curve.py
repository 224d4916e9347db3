"""Work out what a study reports about one curve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from rocwise.analyses.common.auc_estimates import auc_estimate
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.common.resampling_options import Resampling
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.curve.areas import PartialAuc
from rocwise.analyses.curve.result import Roc, curve_notes
from rocwise.analyses.cutoff.choice import best_point, criterion_of, point_at
from rocwise.analyses.cutoff.grey_zone import GreyZone
from rocwise.analyses.cutoff.operating_point import TableOptions
from rocwise.analyses.cutoff.validation import Validation, has_choice, no_choice_note
from rocwise.analyses.study.curve_report import CurveReport
from rocwise.core.errors import InputError, UndefinedError
from rocwise.core.scale import Cutoff
from rocwise.options.cutoffs import CUTOFF
from rocwise.stats.cutoffs import Criterion

Outcome = TypeVar("Outcome")

# Unless asked for, the optimism of a cutoff is shown only where it is large enough to matter,
# and precision only where positives are rare.
VALIDATED_BELOW = 2_000
RARE_SHARE = 0.1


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

    cutoff: Cutoff | None
    min_sensitivity: float | None
    min_specificity: float | None
    cost_ratio: float | None
    prevalence: float | None
    level: float
    method: str
    proportion_method: str
    reference: float
    validate: bool | None
    grey_zone: tuple[float, float] | None
    partial_specificity: tuple[float, float] | None
    partial_sensitivity: tuple[float, float] | None
    precision_recall: bool | None
    band: bool
    binormal: bool
    net_benefit: bool
    resampling: Resampling

    def __post_init__(self) -> None:
        """Check the options against each other now, before a large file is read."""
        if self._criterion() is None and self.validate:
            raise InputError("A cutoff that was given has no optimism to validate.", "validate")
        if self.method != "bootstrap" and (self.validate is False or self._criterion() is None):
            self.resampling.refuse('Set `method` to "bootstrap" or validate a chosen cutoff')

    def _table_options(self) -> TableOptions:
        return TableOptions(self.level, self.prevalence, self.proportion_method)

    def _ranges(self) -> dict[str, tuple[float, float]]:
        given = {"specificity": self.partial_specificity, "sensitivity": self.partial_sensitivity}
        return {focus: bounds for focus, bounds in given.items() if bounds is not None}

    def _criterion(self) -> Criterion | None:
        """Return how to choose the cutoff, or None if it was given."""
        choosing = (self.min_sensitivity, self.min_specificity, self.cost_ratio)
        if self.cutoff is None or self.cutoff in CUTOFF.choices:
            rule = None if self.cutoff is None else str(self.cutoff)
            return criterion_of(rule, *choosing, self.prevalence)
        if any(option is not None for option in choosing):
            raise InputError(
                "`min_sensitivity`, `min_specificity` and `cost_ratio` choose a cutoff, but one is "
                "given. Leave out one or the other.",
                "cutoff",
            )
        return None

    def _given_cutoff(self, curve: Roc) -> Cutoff:
        cutoff, scale = self.cutoff, curve.marker.scale
        assert cutoff is not None
        if (
            not isinstance(cutoff, str)
            or scale.order is not None
            or cutoff in scale.limits.values()
        ):
            return cutoff
        for number in (int, float):
            try:
                return number(cutoff)
            except ValueError:
                continue
        raise InputError(
            f"`cutoff` is {cutoff!r}. Give a number, such as 0.5, or a rule: "
            f"{', '.join(CUTOFF.choices)}.",
            "cutoff",
        )

    def _inference(self, curve: Roc, attempt: Attempts) -> dict[str, Any]:
        if curve.marker.too_thin:
            return {"auc": BareEstimate(curve.auc)}
        level, method = self.level, self.method
        auc = attempt(lambda: auc_estimate(curve.marker, level, method, *self.resampling.settled()))
        classic = ("delong", "hanley-mcneil") if curve.marker.source.rows is None else ("delong",)
        test_method = "delong" if method == "delong" else "auto"
        return {
            "auc": auc or BareEstimate(curve.auc),
            "classic": FrozenMapping({name: curve.interval(level, name) for name in classic}),
            "test": attempt(lambda: curve.test(self.reference, method=test_method)),
        }

    def _cutoff(self, curve: Roc, attempt: Attempts, *, detailed: bool) -> dict[str, Any]:
        marker, criterion, table_options = curve.marker, self._criterion(), self._table_options()
        if criterion is None:
            cutoff = self._given_cutoff(curve)
            return {
                "operating_point": attempt(lambda: point_at(marker, cutoff, True, table_options))
            }
        point, validation = attempt(lambda: best_point(marker, criterion, table_options)), None
        due = self.validate is None and not marker.too_thin and min(marker.sizes) < VALIDATED_BELOW
        if not has_choice(marker):
            attempt.notes += [no_choice_note(marker)] * bool(self.validate)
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
        marker, level = curve.marker, self.level
        precision_recall = curve.precision_recall(self.prevalence)
        found: dict[str, Any] = {"precision_curve": precision_recall, "partial_aucs": ()}
        m, n = marker.source.totals
        rare = min(m / (m + n), precision_recall.prevalence) < RARE_SHARE
        if rare if self.precision_recall is None else self.precision_recall:
            found["average_precision"] = precision_recall.estimate(level)
        if (least := self.grey_zone) is not None:
            found["grey_zone"] = attempt(lambda: GreyZone.of(marker, *least, self._table_options()))
        for focus, bounds in self._ranges().items():
            both = attempt(partial(PartialAuc.both, marker, focus, bounds, level)) or ()
            found["partial_aucs"] += both
            attempt.notes += [note for each in both for note in each.notes]
        if self.band:
            found["band"] = attempt(lambda: curve.band(level))
        if self.binormal:
            found["binormal"] = attempt(curve.binormal)
        if self.net_benefit:
            found["net_benefit"] = curve.net_benefit(prevalence=self.prevalence)
        return found

    def report(self, curve: Roc, group: str | None, label: str, *, detailed: bool) -> CurveReport:
        """Return the report. Unless `detailed`, a cutoff is validated only on request."""
        attempt = Attempts(curve_notes(curve.marker), in_subgroup=group is not None)
        found = self._inference(curve, attempt)
        found |= self._cutoff(curve, attempt, detailed=detailed) | self._extras(curve, attempt)
        notes = tuple(dict.fromkeys(attempt.notes))
        return CurveReport(roc=curve, group=group, label=label, notes=notes, **found)
