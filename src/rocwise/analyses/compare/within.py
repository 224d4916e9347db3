"""Compare scores by their mean AUC within users or queries."""

from dataclasses import replace

from rocwise.analyses.common.averages import estimate_by
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.compare.wording import MeanWithin
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.differences.estimates import Estimates
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.grouped.groups import GroupedRows
from rocwise.core.errors import UndefinedError
from rocwise.data.rows import CheckedRows
from rocwise.stats.averages.mean_auc import joint_means


def comparison_within(
    source: GroupedRows,
    rows: CheckedRows,
    weights: str,
    options: ComparisonOptions,
    whole: Comparison | None = None,
) -> Comparison:
    """Compare the means. The curves are those of all rows, with the groups as clusters.

    For a subgroup, `whole` is the comparison of all rows.
    """
    grouped = source.measure(rows, weights)
    if not grouped.evidence:
        raise UndefinedError(
            f"Only 1 group of {grouped.within} has both classes, and a comparison over groups "
            "needs 2. Leave out `within`.",
            "within",
        )
    dataset = source.clustered(rows, grouped.within)
    sample = dataset.sample
    estimates = {
        name: estimate_by(x, options.level, options.method) for name, x in grouped.evidence.items()
    }
    values = [each.value for each in estimates.values()]
    rankings = [
        dataset.ranking(name) if values.count(x) > 1 else None
        for name, x in zip(estimates, values, strict=True)
    ]
    curves = {name: Roc(dataset.marker(name), sample) for name in estimates}

    def is_constant(name: str) -> bool:
        return estimates[name].value == 0.5 and curves[name].marker.source.summary().n_distinct == 1

    constant = [place for place, name in enumerate(estimates) if is_constant(name)]
    joint = joint_means(list(grouped.means.values()), rankings, constant)
    sizes = [grouped.sizes[0]] * len(values)
    contrasts = Estimates(
        grouped.evidence, replace(options, measure=MeanWithin(grouped)), joint, sizes
    )
    comparison = Comparison(
        FrozenMapping(curves),
        None,
        contrasts,
        sample,
        tuple(grouped.notes),
        provenance=options.provenance(sample),
        _estimates=FrozenMapping(estimates),
    )
    if whole is not None:
        return whole.of_group(comparison, dataset)
    return comparison if options.margin is None else comparison.as_yes_no_tests(dataset)
