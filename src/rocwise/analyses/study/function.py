"""The whole analysis, as the command line and the page run it."""

from contextlib import suppress
from typing import Any, Unpack

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.resampling_options import Resampling
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.comparisons import group_comparison, paired_comparison
from rocwise.analyses.compare.declaration import DIFFERENCE_METHOD
from rocwise.analyses.compare.pairs import ComparisonOptions
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.study.declaration import ANALYZE
from rocwise.analyses.study.each_curve import CurveOptions
from rocwise.analyses.study.result import MOST_DETAILED, Study
from rocwise.core.errors import InputError, UndefinedError
from rocwise.core.scale import Cutoff
from rocwise.data.column import STACKED, as_file
from rocwise.data.request import DataOptions, Spec, named_scores, several
from rocwise.datasets.load import load_dataset
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ADJUST, LEVEL, REFERENCE
from rocwise.render.progress import track

MOST_CURVES = 20_000


@declared(ANALYZE)
def analyze(
    truth: Spec = None,
    scores: Any = None,
    *,
    by: Spec = None,
    positive_counts: Spec = None,
    negative_counts: Spec = None,
    cutoff: Cutoff | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    cost_ratio: float | None = None,
    prevalence: float | None = None,
    level: float = LEVEL.default,
    method: str = "auto",
    proportion_method: str = PROPORTION_METHOD.default,
    adjust: str = ADJUST.default,
    reference: float = REFERENCE.default,
    validate: bool | None = None,
    grey_zone: tuple[float, float] | None = None,
    partial_specificity: tuple[float, float] | None = None,
    partial_sensitivity: tuple[float, float] | None = None,
    precision_recall: bool | None = None,
    band: bool = False,
    binormal: bool = False,
    net_benefit: bool = False,
    resamples: int | None = None,
    seed: int | None = None,
    **options: Unpack[DataOptions],
) -> Study:
    """Analyse one or more scores: AUC, test, cutoff, and their comparison.

    Parameters
    ----------
    truth, scores
        The outcome, and one score, a list of column names or a `{name: values}` mapping.
        Leave both out for a file with one column of values for each class: `positive` and
        `negative` then name the columns.
    by
        A column of subgroups, each of which gets its own curve.
    positive_counts, negative_counts
        In place of `truth`, for a table with the number of each class at each score.
    cutoff
        A score, or a rule of `Roc.best`, which also explains `min_sensitivity`,
        `min_specificity`, `cost_ratio` and `prevalence`. The default is Youden's.
    method, proportion_method
        The interval of the AUC (see `Roc.interval`), and of proportions (see `Roc.at`).
        Differences follow "delong" and "bootstrap", and otherwise use their default.
    reference
        The AUC to test against.
    validate
        Whether to correct a chosen cutoff for optimism. By default it is done when the smaller
        class has under 2,000 rows and there are at most 12 curves.
    grey_zone
        The least sensitivity to rule out and the least specificity to rule in.
    partial_specificity, partial_sensitivity
        A range, such as (0.9, 1), over which to give the partial AUC.
    precision_recall
        Whether to give the average precision; by default when positives are under 10%.
    band, binormal, net_benefit
        Whether to add the `Roc` result of that name.
    resamples, seed
        For the bootstrap and `validate`; by default 2,000 and 0. Refused if neither can run.
    **options
        See `DataOptions`.
    """
    reporting = CurveOptions(
        cutoff=cutoff,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        cost_ratio=cost_ratio,
        prevalence=prevalence,
        level=level,
        method=method,
        proportion_method=proportion_method,
        reference=reference,
        validate=validate,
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
    )
    stacked: list[str] = []
    classes = several(options.get("positive")), several(options.get("negative"))
    if truth is None and scores is None and all(classes) and as_file(options.get("data")):
        (truth, scores), stacked = STACKED, [str(name) for names in classes for name in names]
    if scores is None:
        raise InputError("Name at least one score with `scores`.", "scores")
    named = named_scores(scores, options.get("data"))
    counts = (positive_counts, negative_counts)
    dataset = load_dataset(truth, named, options, by=by, counts=counts, stacked=stacked)
    sample, comparison, remarks = dataset.sample, None, []
    if len(named) > 1:
        # Too few subjects to compare still have their AUCs, and a note on each curve says why.
        with suppress(UndefinedError):
            comparison = paired_comparison(dataset, comparing)
    if comparison is None:
        whole = [Roc(dataset.marker(name), sample) for name in named]
    else:
        whole = list(comparison.curves.values())
    entries: list[tuple[Roc, str | None, str]] = [(curve, None, curve.score) for curve in whole]
    by_score = {}
    if by is not None:
        groups = dataset.groups()
        if (count := len(groups.datasets) * len(named)) > MOST_CURVES:
            raise InputError(
                f"That makes {count:,} curves, and the limit is {MOST_CURVES:,}. Use fewer "
                "scores or groups.",
                "by",
            )
        entries = [(curve, None, f"{curve.score}, all rows") for curve in whole]
        for name in named:
            by_score[name] = group_comparison(groups, name, sample, comparing)
            entries += [
                (curve, group, f"{name}, " * (len(named) > 1) + f"{groups.column} = {group}")
                for group, curve in by_score[name].curves.items()
            ]
        if len(named) == 1:
            (comparison,) = by_score.values()
    detailed = len(entries) <= MOST_DETAILED
    if not detailed:
        remarks.append(
            f"With over {MOST_DETAILED} curves, each has its summary and what was asked for. The "
            f"JSON has the rest, and the slider and the workbook the first {MOST_DETAILED}."
        )
    reports = tuple(
        reporting.report(*entry, detailed=detailed)
        for entry in track(entries, len(entries), "Curves")
    )
    resampled = method == "bootstrap" or any(each.validation for each in reports)
    if not resampled and (unused := reporting.resampling.given):
        # Other data would have used them, so the call itself is sound.
        remarks.append(
            f"No cutoff of these data was validated, so {' and '.join(unused)} had no use."
        )
    n_whole = 0 if by is None else len(whole)
    return Study(
        curves=reports[n_whole:],
        all_rows=reports[:n_whole],
        comparison=comparison,
        group_comparisons=FrozenMapping(by_score),
        sample=sample,
        _sizes=dataset.sizes,
        _level=level,
        _remarks=tuple(remarks),
        _resamples=resamples,
        provenance=sample.provenance(seed if resampled else None),
    )
