"""Rows in groups, and the AUC of each score within each group."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocwise.analyses.common.averages import estimate_by
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.groups import by_need
from rocwise.core.arrays import Array
from rocwise.core.counts import flip
from rocwise.core.errors import InputError, UndefinedError, counted
from rocwise.core.scale import Scale
from rocwise.data.checks import CheckedColumn
from rocwise.data.codes import dense_codes
from rocwise.data.labels import one_class_error
from rocwise.data.load import load_rows
from rocwise.data.request import DataOptions, DataRequest, Need, Spec, needs_of
from rocwise.data.rows import CheckedRows
from rocwise.samples.memory import sample_of
from rocwise.samples.sample import Sample
from rocwise.stats.averages.mean_auc import FEW_GROUPS, GroupMean
from rocwise.stats.averages.ranking import GROUP_LIMIT, aucs_within, weighted_aucs_within
from rocwise.stats.curves.auc_intervals import EstimatedAuc


@dataclass(frozen=True, eq=False)
class Grouped:
    """The mean of each score over the groups that hold both classes, which `ids` identifies.

    `labels` names the ids, if they are codes. `sizes` counts the subjects of all groups.
    """

    within: str
    weights: str
    means: Mapping[str, GroupMean]
    scales: Mapping[str, Scale]
    ids: Array
    labels: Array | None
    n_skipped: int
    sizes: tuple[int, int]
    sample: Sample

    @cached_property
    def evidence(self) -> dict[str, EstimatedAuc]:
        """Each score's mean with its variance, unless there is only one group."""
        return {name: x.estimated() for name, x in self.means.items() if len(self.ids) > 1}

    def estimate(self, name: str, level: float, method: str) -> Estimate | BareEstimate:
        if name not in self.evidence:
            return BareEstimate(self.means[name].value)
        return estimate_by(self.evidence[name], level, method)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.n_skipped:
            notes.append(
                f"Skipped {counted(self.n_skipped, 'group')} of {self.within} with only one class, "
                f"out of {self.n_skipped + len(self.ids):,}: such a group has no AUC."
            )
        if len(self.ids) < 2:
            notes.append("Only 1 group has both classes, and an interval over groups needs 2.")
        elif len(self.ids) < FEW_GROUPS:
            notes.append(
                f"The {len(self.ids)} groups are few, so an interval over them may fall a little "
                "short of its level."
            )
        return notes


def _codes(column: CheckedColumn) -> tuple[Array, Array | None]:
    """Return small whole numbers for the groups, and the ids they stand for if those differ."""
    ids, labels = column.values, None
    if column.labels:
        labels = np.array(column.labels, object if isinstance(column.labels[0], str) else None)
    if ids.dtype.kind in "iu" and ids.min() >= 0 and ids.max() < GROUP_LIMIT:
        return ids, labels
    present, codes = dense_codes(ids)
    return codes, present if labels is None else labels[present]


def load_grouped_rows(
    truth: Spec, scores: Mapping[str, Spec], within: Spec, options: DataOptions, by: Spec = None
) -> CheckedRows:
    cluster = options.get("cluster")
    if cluster is within or (
        isinstance(cluster, str) and isinstance(within, str) and cluster == within
    ):
        options = options | {"cluster": None}
    elif cluster is not None:
        raise InputError(
            "The interval is over the groups of `within`, which it takes as independent, so it "
            "cannot honour another `cluster`. Leave it out.",
            "cluster",
        )
    needs = [Need("truth", "outcome", truth), *needs_of("score", "score", scores)]
    needs += [Need("within", "identifier", within), *by_need(by)]
    return load_rows(DataRequest(needs, options), "An AUC within groups")


def measure_groups(rows: CheckedRows, weights: str) -> Grouped:
    sample, design, named = sample_of(rows), rows.design, rows.several("score")
    outcome, column = rows["truth"], rows["within"]
    if rows.kept is not None:
        kept = rows.kept.nonzero()[0]
        outcome, column, design = outcome.take(kept), column.take(kept), design.take(kept)
        named = {name: each.take(kept) for name, each in named.items()}
    is_positive, mass = outcome.values, design.mass
    m = design.select(is_positive).n_subjects
    if not all(sizes := (m, design.n_subjects - m)):
        raise one_class_error(sample.truth, *sizes, dropped=bool(sample.n_dropped))
    codes, labels = _codes(column)
    found = {}
    for name, score in named.items():
        values = score.values if score.scale.direction == "higher" else flip(score.values)
        found[name] = (
            aucs_within(codes, is_positive, values)
            if mass is None
            else weighted_aucs_within(codes, is_positive, values, mass)
        )
    first = next(iter(found.values()))
    used = (~np.isnan(first.aucs)).nonzero()[0]
    if not len(used):
        raise UndefinedError(
            f"None of the {counted(len(first.aucs), 'group')} of {column.name} has both classes, "
            "so none has an AUC. Set `within` to a column that several rows share.",
            "within",
        )
    ids, positives, negatives = (each.take(used) for each in first[:3])
    worth = (
        np.ones(len(used)) if weights == "equal" else positives + negatives * (weights == "rows")
    )
    shares = worth / worth.sum()
    if design.weight is not None:
        present, places = dense_codes(codes)
        subjects = 1 if design.frequency is None else design.frequency
        positives, negatives = (
            np.bincount(places, mask * subjects, len(present)).take(used).astype(np.int64)
            for mask in (is_positive, ~is_positive)
        )
    means = {
        name: GroupMean(each.aucs.take(used), shares, positives, negatives)
        for name, each in found.items()
    }
    scales = {name: score.scale for name, score in named.items()}
    skipped = len(first.aucs) - len(used)
    within = "id" if column.name == "within" else column.name
    return Grouped(within, weights, means, scales, ids, labels, skipped, sizes, sample)
