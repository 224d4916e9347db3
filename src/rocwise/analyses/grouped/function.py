"""The mean AUC within users or queries."""

from typing import Unpack

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.groups import Groups
from rocwise.analyses.common.report import AnalysisOptions
from rocwise.analyses.grouped.declaration import GROUPED_AUC, WEIGHTS
from rocwise.analyses.grouped.groups import load_grouped_rows
from rocwise.analyses.grouped.result import GroupedAuc
from rocwise.data.request import Spec, spec_name
from rocwise.data.rows import CheckedRows
from rocwise.options.inference import LEVEL, METHOD


@declared(GROUPED_AUC)
def grouped_auc(
    truth: Spec,
    score: Spec,
    *,
    within: Spec,
    by: Spec = None,
    weights: str = WEIGHTS.default,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    **options: Unpack[AnalysisOptions],
) -> GroupedAuc:
    """Return the mean of the AUCs within groups, with an interval over the groups.

    Parameters
    ----------
    within
        The user, query or session of each row. A group with one class is skipped, and counted.
    by
        The column of subgroups. A user with rows in several counts in each, with those rows.
    weights
        How much a group counts: "equal", or by its "rows" or its "positives".
    method
        "auto", or "textbook" for the estimate ± z·SE with no guard.
    **options
        See `AnalysisOptions`. Sampling weights and frequencies apply within a group, and to its
        rows and positives. The groups are the clusters, so another `cluster` is refused.
    """
    name = spec_name(score, "score")
    rows = load_grouped_rows(truth, {name: score}, within, options, by)

    def analyse(part: CheckedRows) -> GroupedAuc:
        grouped = rows.measure(part, weights)
        return GroupedAuc(name, level, method, grouped, provenance=grouped.sample.provenance())

    return analyse(rows.loaded).with_groups(Groups.of(rows.loaded, analyse))
