"""Comparisons of scores on the same rows, and of groups."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from rocwise.analyses.common.claims import Goal, Margin, bare, exact_proportions
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.groups import Groups
from rocwise.analyses.common.percentile import Resampling
from rocwise.analyses.common.report import ReportOptions
from rocwise.analyses.compare.comparisons import group_comparison, paired_comparison
from rocwise.analyses.compare.declaration import COMPARE, MEASURE
from rocwise.analyses.compare.report import CutoffOrigins
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.compare.within import comparison_within
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.cutoff.choice import best_cutoffs
from rocwise.analyses.cutoff.request import CutoffRequest
from rocwise.analyses.cutoff.rounding import narrowed
from rocwise.analyses.cutoff.validation import has_choice
from rocwise.analyses.differences.at_cutoff import yes_no_cutoff
from rocwise.analyses.differences.measures import (
    Measure,
    PartialAreaMeasure,
    bootstraps,
    measure_each,
    measure_of,
)
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.grouped.declaration import WEIGHTS
from rocwise.analyses.grouped.groups import load_grouped_rows
from rocwise.core.errors import InputError
from rocwise.core.scale import Cutoff
from rocwise.data.request import Spec, named_columns, named_scores, spec_name
from rocwise.data.tensors import from_tensor
from rocwise.options.inference import ADJUST, ALTERNATIVE, LEVEL, METHOD
from rocwise.samples.load import load_dataset
from rocwise.samples.marker import Marker


def _settled(method: str, measure: Measure | None, resampling: Resampling) -> tuple[int, int]:
    if measure is not None and method not in METHOD.choices:
        raise InputError(
            f'`method` "{method}" is for the AUC, not the {measure.label}. Leave it out.', "method"
        )
    if not bootstraps(method, measure):
        wanted = "textbook" if bootstraps("textbook", measure) else "bootstrap"
        fix = "Choose another `measure`" if measure and wanted == "bootstrap" else None
        resampling.refuse(fix or f'Set `method` to "{wanted}"')
    return resampling.settled()


def _check_can_fail(measure: Measure | None, margin: Margin) -> None:
    if isinstance(measure, PartialAreaMeasure) and isinstance(margin, Mapping):
        most = measure.bounds[1] - measure.bounds[0]
        if margin.get("partial_auc", 0) > most - 1e-9:
            raise InputError(
                f"The {measure.label} is a raw area of at most {most:g}, so no score could lose "
                "more than `margin`. Give a smaller one, in those units.",
                "margin",
            )


def _named_scores(scores: Any, data: Any) -> dict[str, Spec]:
    """Return the scores by name. Those of a matrix are x1, x2 and so on."""
    matrix = from_tensor(scores, "scores")
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2:
        return named_scores(scores, data)
    if matrix.shape[1] > len(matrix):
        raise InputError(
            f"`scores` has the shape {matrix.shape}. Give a row for each subject and a column for "
            "each score, or a {name: values} mapping.",
            "scores",
        )
    # The tolerance is that of 16-bit floats.
    if matrix.dtype.kind == "f" and matrix[:, 1:].size and np.allclose(matrix.sum(1), 1, atol=0.01):
        raise InputError(
            "Each row of `scores` adds up to 1, as the classes of one model do. To compare models, "
            "give each one's column of the positive class; for several classes, use multiclass.",
            "scores",
        )
    return named_columns(matrix, data, "scores")


def _check_divides(marker: Marker, cutoff: Cutoff) -> None:
    """Refuse a margin on the rates of a yes/no test at a cutoff that ignores its answers."""
    if (yes := yes_no_cutoff([marker])) is not None:
        given, own = (marker.called(marker.scale.threshold(each)) for each in (cutoff, yes))
        if given != own:
            raise InputError(
                f"{marker.name} has two values, so `margin` is for its sensitivity and "
                f"specificity, but {marker.rule(cutoff)} gives every row the same call. Leave out "
                "`cutoff` and the options that choose one.",
                "cutoff",
            )


def _cutoffs(
    request: CutoffRequest, markers: Sequence[Marker], margin: float | None
) -> tuple[dict[str, Cutoff], CutoffOrigins, list[str]]:
    """Return each score's cutoff, where they came from, and the notes on the request."""
    notes, cutoffs, chosen = request.check(markers), {}, {}
    criteria = {marker.name: request.criterion(marker.name) for marker in markers}
    for marker in markers:
        if (criterion := criteria[marker.name]) is None:
            cutoffs[marker.name] = request.given(marker)
        else:
            cutoffs[marker.name] = marker.name_cutoffs(best_cutoffs(marker, criterion).keys[:1])[0]
            if has_choice(marker):
                chosen[marker.name] = narrowed(marker, cutoffs[marker.name], None)
        if margin is not None:
            _check_divides(marker, cutoffs[marker.name])
    return cutoffs, CutoffOrigins(criteria, tuple(chosen), chosen), notes


@declared(COMPARE)
def compare(
    truth: Spec,
    scores: Any,
    *,
    by: Spec = None,
    cutoff: Cutoff | Mapping[str, Cutoff] | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    cost_ratio: float | None = None,
    measure: str = MEASURE.default,
    partial_specificity: tuple[float, float] | None = None,
    partial_sensitivity: tuple[float, float] | None = None,
    specificity: float | None = None,
    within: Spec = None,
    weights: str = WEIGHTS.default,
    level: float = LEVEL.default,
    method: str = "auto",
    adjust: str = ADJUST.default,
    alternative: str = ALTERNATIVE.default,
    goal: Goal = None,
    margin: Margin = None,
    resamples: int | None = None,
    seed: int | None = None,
    **options: Unpack[ReportOptions],
) -> Comparison:
    """Compare two or more scores on the same rows: by their AUCs, or by another measure.

    Parameters
    ----------
    scores
        A list of column names, a `{name: values}` mapping, or a matrix or tensor, whose columns
        are called x1, x2 and so on.
    by
        A column of subgroups. `groups` then has the same comparison within each, at the cutoffs
        of all rows. To compare the groups themselves, see `compare_groups`.
    cutoff, min_sensitivity, min_specificity, cost_ratio
        A value or a rule, for all scores or as a mapping by score, as in `analyze`. Each pair then
        has `at_cutoff`. Scores with two values have it anyway.
    measure
        "auc"; "partial-auc", the raw area over the range `partial_specificity` or
        `partial_sensitivity`; "average-precision"; or "sensitivity", at `specificity`.
    within, weights
        Compare the mean AUC within users or queries, as `grouped_auc` finds it. `estimates` and
        `pairs` then hold that mean; `curves` and `aucs` stay those of all rows.
    method
        "auto" is Student's t on DeLong's variance with Satterthwaite's degrees of freedom; between
        independent groups it is MOVER. "textbook" is the classic method for every number. For the
        AUC there are also "delong" and "bootstrap".
    resamples, seed
        For the bootstrap only, which takes 2,000 and 0 by default.
    adjust
        "holm" or "none", for the p-values of several pairs.
    alternative
        "two-sided", or "greater" or "less" for the first score of each pair.
    goal, margin
        See `AnalysisOptions`. A bare `margin` also gives every pair a `verdict`. If only one of a
        pair has two values, it covers both rates too, given cutoffs.
    **options
        See `AnalysisOptions`. A row that is missing in one score is dropped for all.
    """
    compared = measure_of(measure, partial_specificity, partial_sensitivity, specificity)
    _check_can_fail(compared, margin)
    drawn = _settled(method, compared, Resampling(resamples, seed))
    loss = bare(margin)
    comparing = ComparisonOptions(level, method, adjust, alternative, loss, *drawn, compared)
    comparing = comparing.exact() if exact_proportions(goal, options) else comparing
    named = _named_scores(scores, options.get("data"))
    if len(named) < 2:
        raise InputError(
            "A comparison needs two or more `scores`. Add another.",
            "scores",
        )
    request = CutoffRequest(list(named), cutoff, min_sensitivity, min_specificity, cost_ratio)
    if within is not None:
        others = {
            "measure": compared,
            "method": method not in METHOD.choices,
            "cutoff": request.is_stated,
        }
        for option in filter(others.get, others):
            raise InputError(
                f"`within` compares the mean AUC of groups by one method, so `{option}` has no "
                "part in it. Leave out either.",
                option,
            )
        rows = load_grouped_rows(truth, named, within, options, by)
        whole = comparison_within(rows, rows.loaded, weights, comparing)
        in_group = partial(comparison_within, rows, weights=weights, options=comparing, whole=whole)
        return whole.with_groups(Groups.of(rows.loaded, in_group))
    if weights != WEIGHTS.default:
        raise InputError("`weights` is for the groups of `within`. Set that too.", "within")
    dataset = load_dataset(truth, named, options, by=by)
    whole = paired_comparison(dataset, comparing)
    if request.is_stated:
        markers = [each.marker for each in whole.curves.values()]
        cutoffs, origins, notes = _cutoffs(request, markers, loss)
        whole = whole.at_cutoffs(cutoffs, dataset).explained(origins, notes)
    if by is None or dataset.rows is None:
        return whole
    return whole.with_groups(
        Groups.of(dataset.rows, lambda x: paired_comparison(dataset.group(x), comparing, whole))
    )


@declared(COMPARE)
def compare_groups(
    truth: Spec,
    score: Spec,
    *,
    by: Spec,
    cutoff: Cutoff | Mapping[str, Cutoff] | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    cost_ratio: float | None = None,
    measure: str = MEASURE.default,
    partial_specificity: tuple[float, float] | None = None,
    partial_sensitivity: tuple[float, float] | None = None,
    specificity: float | None = None,
    level: float = LEVEL.default,
    method: str = "auto",
    adjust: str = ADJUST.default,
    alternative: str = ALTERNATIVE.default,
    goal: Goal = None,
    margin: Margin = None,
    resamples: int | None = None,
    seed: int | None = None,
    **options: Unpack[ReportOptions],
) -> Comparison:
    """Compare one score between the groups of `by`.

    The other parameters are those of `compare`, less `within`. `groups` has each group alone, and
    `tidy()` also has the estimates of all rows. All groups share one cutoff, which a rule chooses
    on all rows. A group with fewer than two of either class gets a note, and is left out of the
    pairs.
    """
    compared = measure_of(measure, partial_specificity, partial_sensitivity, specificity)
    _check_can_fail(compared, margin)
    drawn = _settled(method, compared, Resampling(resamples, seed))
    loss = bare(margin)
    comparing = ComparisonOptions(level, method, adjust, alternative, loss, *drawn, compared)
    comparing = comparing.exact() if exact_proportions(goal, options) else comparing
    if by is None:
        raise InputError("Name the groups with `by`.", "by")
    name = spec_name(score, "score")
    request = CutoffRequest([name], cutoff, min_sensitivity, min_specificity, cost_ratio)
    dataset = load_dataset(truth, {name: score}, options, by=by)
    whole, groups, estimate = dataset.marker(name), dataset.groups(), None
    if request.is_stated:
        cutoffs, origins, notes = _cutoffs(request, [whole], loss)
        comparison = group_comparison(groups, name, dataset.sample, comparing, cutoffs[name])
        comparison = comparison.explained(origins, notes)
    else:
        comparison = group_comparison(groups, name, dataset.sample, comparing)
    if compared is not None and not whole.too_thin:
        estimate = measure_each(compared, {name: whole}, level, (), comparing.percentile)[0][name]
    return comparison.with_whole(Roc(whole, dataset.sample), estimate, groups.datasets)


def run(
    compare: Callable[..., Comparison],
    *,
    scores: Sequence[str],
    by: str | None = None,
    **arguments: Any,
) -> Comparison:
    """Run the one command and form: a single score with `by` is compared between its groups."""
    if by is None or len(scores) > 1:
        return compare(scores=scores, by=by, **arguments)
    within, weights = arguments.pop("within", None), arguments.pop("weights", WEIGHTS.default)
    if within is not None or weights != WEIGHTS.default:
        raise InputError("`within` and `weights` compare scores. Give two or more.", "scores")
    return compare_groups(score=scores[0], by=by, **arguments)
