"""Cutoffs of a curve: a given one, the best one, and a grey zone."""

from dataclasses import dataclass, replace

import numpy as np

from rocwise.counts import Cutoffs
from rocwise.document import Block, Document, Facts, Section, Table
from rocwise.errors import InputError, UndefinedError, check_choice, check_positive, check_share
from rocwise.results.base import Result
from rocwise.results.estimate import percent, with_interval
from rocwise.results.marker import Marker
from rocwise.results.operating_point import Measuring, OperatingPoint
from rocwise.scale import Cutoff, Threshold
from rocwise.source import RankedRows
from rocwise.stats.cutoffs import RULES, Criterion
from rocwise.stats.two_by_two import Cells, Precision

_RULE_WORDS = {
    "youden": "the largest Youden index",
    "closest": "the point closest to the top left corner",
    "cost": "the least expected cost",
    "f1": "the largest F1",
    "sensitivity": "the highest sensitivity",
    "specificity": "the highest specificity",
}


def criterion_of(
    rule: str | None,
    min_sensitivity: float | None,
    min_specificity: float | None,
    cost_ratio: float | None,
    prevalence: float | None,
) -> Criterion:
    """Check the options of a choice, and name the rule where they imply it."""
    if min_sensitivity is not None:
        min_sensitivity = check_share("min_sensitivity", min_sensitivity, ends=True)
    if min_specificity is not None:
        min_specificity = check_share("min_specificity", min_specificity, ends=True)
    if rule is not None:
        check_choice("rule", rule, RULES)
    elif cost_ratio is not None:
        rule = "cost"
    elif (min_sensitivity is None) == (min_specificity is None):
        rule = "youden"
    else:
        rule = "sensitivity" if min_sensitivity is None else "specificity"
    if cost_ratio is not None and rule != "cost":
        raise InputError(
            f'cost_ratio has no part in the rule {rule!r}. Use the rule "cost", or leave it out.',
            "cost_ratio",
        )
    return Criterion(
        rule,
        min_sensitivity,
        min_specificity,
        1.0 if cost_ratio is None else check_positive("cost_ratio", cost_ratio),
        None if prevalence is None else check_share("prevalence", prevalence),
    )


def _minimums(criterion: Criterion) -> str:
    least = {"sensitivity": criterion.min_sensitivity, "specificity": criterion.min_specificity}
    return " and ".join(f"{name} at least {at:g}" for name, at in least.items() if at is not None)


def _described(criterion: Criterion) -> str:
    words = _RULE_WORDS[criterion.rule]
    if criterion.rule == "cost":
        words += f" (a false negative costs {criterion.cost_ratio:g} times a false positive)"
    if criterion.rule in ("cost", "f1") and criterion.prevalence is not None:
        words += f" at prevalence {percent(criterion.prevalence)}"
    minimums = _minimums(criterion)
    return f"{words} with {minimums}" if minimums else words


def _measured_by_rows(
    rows: RankedRows, threshold: Threshold, measuring: Measuring
) -> OperatingPoint:
    called, totals = [], []
    for stratum, order, first in zip(
        rows.strata, rows.orders, threshold.called_among(rows.by_row), strict=True
    ):
        is_called = np.zeros(len(order), dtype=bool)
        is_called[order[: int(first)]] = True
        called.append(is_called)
        mass = 1 if stratum.mass is None else stratum.mass
        totals += [(side * mass).sum().item() for side in (is_called, ~is_called)]
    tp, fn, fp, tn = totals
    precision = Precision.of_rows(rows, (called[0], called[1]), measuring.level)
    return measuring.point(Cells(tp, fp, fn, tn), precision)


def _measured(
    marker: Marker, threshold: Threshold, measuring: Measuring, known: Cutoffs | None = None
) -> OperatingPoint:
    """Measure a rule. `known` starts with its counts, which saves a pass."""
    if (rows := marker.source.rows) is not None:
        return _measured_by_rows(rows, threshold, measuring)
    tp, fp = marker.called(threshold) if known is None else (known.tp[0].item(), known.fp[0].item())
    m, n = marker.source.totals
    return measuring.point(Cells(tp, fp, m - tp, n - fp))


def point_at(
    marker: Marker, cutoff: Cutoff, inclusive: bool, measuring: Measuring
) -> OperatingPoint:
    threshold = marker.scale.threshold(cutoff, inclusive=inclusive)
    if marker.scale.order is not None:
        cutoff = marker.scale.order[int(threshold.position)]
    elif not isinstance(cutoff, str):
        cutoff = threshold.position
    point = _measured(marker, threshold, measuring)
    return replace(point, cutoff=cutoff, rule=marker.rule(cutoff, inclusive=inclusive))


def best_cutoffs(marker: Marker, criterion: Criterion) -> Cutoffs:
    best = criterion.best(marker.source.map_ranges(criterion.shortlist), *marker.source.totals)
    if not len(best.keys):
        raise UndefinedError(
            f"No cutoff of {marker.name} has {_minimums(criterion)}. Lower the minimum.",
            "min_specificity",
        )
    return best


def best_point(marker: Marker, criterion: Criterion, measuring: Measuring) -> OperatingPoint:
    best = best_cutoffs(marker, criterion)
    tied = marker.name_cutoffs(best.keys)
    threshold = Threshold(marker.scale, marker.scale.to_scores(best.keys[:1]).item())
    point = _measured(marker, threshold, measuring, best)
    notes = point.notes
    if criterion.rule == "cost" and criterion.merit(best.tp, best.fp, *marker.source.totals)[0] < 0:
        notes += ("At these costs, calling nobody positive is cheaper than any cutoff.",)
    return replace(
        point,
        cutoff=tied[0],
        rule=marker.rule(tied[0]),
        chosen_by=_described(criterion),
        tied_cutoffs=tied,
        notes=notes,
    )


@dataclass(frozen=True, repr=False)
class GreyZone(Result):
    """Two cutoffs: one sensitive enough to rule out, and one specific enough to rule in.

    Attributes
    ----------
    rule_out
        A row that this point does not call positive is ruled out.
    rule_in
        A row that this point calls positive is ruled in.
    undecided
        The share of rows between the two.
    """

    rule_out: OperatingPoint
    rule_in: OperatingPoint
    undecided: float
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, marker: Marker, min_sensitivity: float, min_specificity: float, measuring: Measuring
    ) -> "GreyZone":
        out = best_point(marker, criterion_of(None, min_sensitivity, None, None, None), measuring)
        into = best_point(marker, criterion_of(None, None, min_specificity, None, None), measuring)
        between = out.tp + out.fp - into.tp - into.fp
        if between > 0:
            return cls(out, into, between / sum(marker.source.totals))
        note = "There is no grey zone: either cutoff alone meets both minimums."
        return cls(out, into, 0.0, (note,))

    def blocks(self) -> list[Block]:
        level = self.rule_in.accuracy.level
        headings = [with_interval(name, level) for name in ("Sensitivity", "Specificity")]
        points = {"Rule out unless": self.rule_out, "Rule in when": self.rule_in}
        rows = [[f"{words} {point.rule}", *point.rate_cells()] for words, point in points.items()]
        return [Table(["Decision", *headings], rows), Facts([("Share undecided", self.undecided)])]

    def to_document(self) -> Document:
        return Document(title="Grey zone", sections=[Section("", self.blocks())], notes=self.notes)
