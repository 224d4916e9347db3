"""The whole analysis, as the command line and the page run it."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from rocwise.analyses.analyze.cohort import Analyst
from rocwise.analyses.analyze.declaration import ANALYZE
from rocwise.analyses.analyze.each_curve import CurveOptions
from rocwise.analyses.analyze.indeterminate import with_indeterminate
from rocwise.analyses.analyze.loading import check_other_subjects, label_notes, load_table
from rocwise.analyses.analyze.report.paper import Paper
from rocwise.analyses.analyze.result import Study
from rocwise.analyses.common.characteristics import describe_needs
from rocwise.analyses.common.claims import Goal, exact_proportions
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.held_out import Reading, in_test_table, options_of_test
from rocwise.analyses.common.percentile import Resampling
from rocwise.analyses.common.report import MarginOptions
from rocwise.analyses.compare.declaration import DIFFERENCE_METHOD
from rocwise.analyses.cutoff.request import CutoffRequest
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.core.errors import InputError
from rocwise.core.scale import Cutoff
from rocwise.data.column import STACKED, as_file
from rocwise.data.names import name_key
from rocwise.data.request import Spec, named_scores, several, spec_name
from rocwise.options.inference import ADJUST, LEVEL, REFERENCE


def _named_groups(by: Any, data: Any) -> dict[str, Spec]:
    """Return the columns of `by`. A list names several, unless it repeats as labels do."""
    if by is None:
        return {}
    if data is not None and isinstance(by, list | tuple) and all(isinstance(x, str) for x in by):
        columns = {name_key(each): each for each in by}
        if len(columns) == len(by) or len(by) == 2:
            return named_scores(list(columns.values()), data, "by")
    return named_scores(by, data, "by") if isinstance(by, Mapping) else {spec_name(by, "by"): by}


@declared(ANALYZE)
def analyze(
    truth: Spec = None,
    scores: Any = None,
    *,
    by: Any = None,
    test: Any = None,
    test_sheet: str | None = None,
    test_header: int | str | None = None,
    positive_counts: Spec = None,
    negative_counts: Spec = None,
    cutoff: Cutoff | Mapping[str, Cutoff] | None = None,
    exploratory: bool = False,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    cost_ratio: float | None = None,
    prevalence: float | None = None,
    indeterminate: Any = None,
    describe: Any = None,
    level: float = LEVEL.default,
    method: str = "auto",
    proportion_method: str | None = None,
    adjust: str = ADJUST.default,
    reference: float = REFERENCE.default,
    validate: bool | None = None,
    grey_zone: tuple[float, float] | None = None,
    likelihood_ratios: bool = False,
    edges: Sequence[Cutoff] | Mapping[str, Sequence[Cutoff]] | None = None,
    partial_specificity: tuple[float, float] | None = None,
    partial_sensitivity: tuple[float, float] | None = None,
    precision_recall: bool | None = None,
    band: bool = False,
    binormal: bool = False,
    net_benefit: bool = False,
    resamples: int | None = None,
    seed: int | None = None,
    goal: Goal = None,
    **options: Unpack[MarginOptions],
) -> Study:
    """Analyse one or more scores: AUC, test, cutoff, and their comparison.

    Parameters
    ----------
    truth, scores
        The outcome, and one score, a list of column names or a `{name: values}` mapping.
        Leave both out for a file with one column of values for each class: `positive` and
        `negative` then name the columns.
    by
        A column of subgroups, or a list of columns with a set of subgroups each. A group gets its
        own curve, and its table at the cutoff of all rows.
    test, test_sheet, test_header
        Other subjects, on whom the cutoffs are judged: a path or a frame with the same columns, or
        a pair `(truth, scores)`; a workbook's sheet; and a file's own `header`.
    positive_counts, negative_counts
        In place of `truth`, for a table with the number of each class at each score.
    cutoff
        A score, or a rule of `Roc.best`, which also explains `min_sensitivity`,
        `min_specificity`, `cost_ratio` and `prevalence`. The default is Youden's. A mapping
        gives each score its own; one number for several must lie in the range of each.
    exploratory
        Whether the given cutoffs were picked by looking at these rows. They are then reported as
        chosen from the data, and not as set by the investigators.
    indeterminate
        The cells of a score that mean "no result", such as "equivocal". Those rows are left out
        of the curves, and each of `curves` has them in its `indeterminate`.
    describe
        Columns for a table of characteristics by outcome. A missing value there drops no row.
    method, proportion_method
        The interval of the AUC (see `Roc.interval`), and of proportions (see `confusion`):
        by default "wilson-brown", or "wilson" where `method` is "textbook".
        Differences follow "delong" and "bootstrap", and otherwise use their default.
    reference
        The AUC to test against.
    validate
        Whether to correct a chosen cutoff for optimism. By default it is done when the smaller
        class has under 2,000 rows and there are at most 12 scores and no `test`; in the groups
        of `by`, at most 12 curves.
    grey_zone
        The least sensitivity to rule out and the least specificity to rule in.
    likelihood_ratios, edges
        Whether to give every score's `Roc.likelihood_ratios`; and the edges of the bands, for all
        scores or by score. A score that has edges gets its ratios unasked.
    partial_specificity, partial_sensitivity
        A range, such as (0.9, 1), over which to give the partial AUC.
    precision_recall
        Whether to give the average precision; by default when positives are under 10%.
    band, binormal, net_benefit
        Whether to add the `Roc` result of that name.
    resamples, seed
        For the bootstrap and `validate`; by default 2,000 and 0. Refused if neither can run.
    goal, **options
        See `AnalysisOptions`.
    """
    stacked: list[str] = []
    classes = several(options.get("positive")), several(options.get("negative"))
    if truth is None and scores is None and all(classes) and as_file(options.get("data")):
        (truth, scores), stacked = STACKED, [str(name) for side in classes for name in side]
    if scores is None:
        raise InputError("Name at least one score with `scores`.", "scores")
    of_test = options_of_test(test, test_sheet, test_header)
    named = named_scores(scores, options.get("data"))
    if exact_proportions(goal, options):
        if proportion_method not in (None, "clopper-pearson"):
            raise InputError(
                "A `goal` for a proportion is tested by the exact binomial, whose limits are "
                "Clopper and Pearson's. Leave out `proportion_method`.",
                "proportion_method",
            )
        proportion_method = "clopper-pearson"
    if precision_recall is None and "average_precision" in (goal or ()):
        precision_recall = True
    reporting = CurveOptions(
        request=CutoffRequest(
            list(named), cutoff, min_sensitivity, min_specificity, cost_ratio, prevalence
        ),
        exploratory=exploratory,
        level=level,
        method=method,
        proportion_method=proportion_method,
        reference=reference,
        validate=False if validate is None and test is not None else validate,
        likelihood_ratios=likelihood_ratios,
        edges=edges,
        grey_zone=grey_zone,
        partial_specificity=partial_specificity,
        partial_sensitivity=partial_sensitivity,
        precision_recall=precision_recall,
        band=band,
        binormal=binormal,
        net_benefit=net_benefit,
        resampling=Resampling(resamples, seed),
    )
    resamples, seed = reporting.resampling.settled()
    comparing = ComparisonOptions(
        level,
        method if method in DIFFERENCE_METHOD.choices else "auto",
        adjust,
        resamples=resamples,
        seed=seed,
        at_cutoff=reporting.table_options,
    )
    groups = _named_groups(by, options.get("data"))
    reading = Reading(truth, named, options, groups, (positive_counts, negative_counts), stacked)
    described, labels = describe_needs(describe, options.get("data")), several(indeterminate)
    (dataset, tested), judged = load_table(reading, described, labels), None
    tables = {"": dataset.rows}
    remarks: list[str] = []
    first = Analyst(reporting, comparing, len(groups)).cohort(dataset)
    first = with_indeterminate(first, tested, reporting.table_options)
    if test is not None:
        with in_test_table(
            shares_header=options.get("header") is not None and "header" not in of_test
        ):
            other = reading.of_test(test, of_test)
            by_name = [x if x.is_named else x._replace(spec=x.title) for x in described]
            rows, tested = load_table(other, by_name, labels)
        tables = {"Derivation": dataset.rows, "Validation": rows.rows}
        remarks += check_other_subjects(dataset, rows, (reading, other))
        with in_test_table():
            judged = Analyst(reporting, comparing, len(groups), first).cohort(rows)
            judged = with_indeterminate(judged, tested, reporting.table_options)
        remarks += label_notes(first, judged)
        first = first.judged_on(judged)
    resampled = reporting.bootstraps or any(each.validation for each in first.reports)
    if not resampled and (unused := reporting.resampling.given):
        # Other data would have used them, so the call itself is sound.
        remarks.append(
            f"No cutoff of these data was validated, so {' and '.join(unused)} had no use."
        )
    has_outcome = truth is not None and not stacked
    return Study(
        _unnamed=Paper(first, judged, level, has_outcome, resamples),
        _remarks=tuple(remarks),
        provenance=first.sample.provenance(
            seed if resampled else None, None if judged is None else judged.sample
        ),
    ).describing(tables)
