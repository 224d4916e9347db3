"""Compare scores by their mean AUC within users or queries."""

from dataclasses import replace
from typing import NamedTuple

from rocwise.analyses.common.averages import estimate_by
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.differences.pairs import ComparisonOptions, Estimates
from rocwise.analyses.grouped.groups import measure_groups
from rocwise.analyses.grouped.wording import group_methods
from rocwise.core.errors import UndefinedError
from rocwise.data.rows import CheckedRows
from rocwise.samples.memory import in_memory
from rocwise.stats.averages.mean_auc import joint_means

_POOLED = "The ROC curves and their own AUCs are of all rows together."


class MeanWithin(NamedTuple):
    label: str
    description: str
    name: str = "grouped-auc"


def comparison_within(rows: CheckedRows, weights: str, options: ComparisonOptions) -> Comparison:
    """Compare the means. The curves are those of all rows, with the groups as clusters."""
    grouped = measure_groups(rows, weights)
    if not grouped.evidence:
        raise UndefinedError(
            f"Only 1 group of {grouped.within} has both classes, and a comparison over groups "
            "needs 2. Leave out `within`.",
            "within",
        )
    dataset = in_memory(rows)
    sample = replace(dataset.sample, cluster=grouped.within)
    clustered = dataset.design._replace(cluster=rows["within"].values)
    dataset = replace(dataset, sample=sample, design=clustered)
    estimates = {
        name: estimate_by(x, options.level, options.method) for name, x in grouped.evidence.items()
    }
    sentences = group_methods(grouped, estimates.values())
    measure = MeanWithin(f"mean AUC within {grouped.within}", " ".join([*sentences, _POOLED]))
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
    contrasts = Estimates(grouped.evidence, replace(options, measure=measure), joint, sizes)
    comparison = Comparison(
        FrozenMapping(curves),
        None,
        contrasts,
        sample,
        tuple(grouped.notes),
        provenance=options.provenance(sample),
        _estimates=FrozenMapping(estimates),
    )
    return comparison if options.margin is None else comparison.as_yes_no_tests(dataset)
