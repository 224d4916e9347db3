"""Rows in groups, and the AUC of each score within each group."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.averages import estimate_by
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.groups import by_need
from rocwise.core.arrays import Array
from rocwise.core.deferred import Deferred, reduced
from rocwise.core.errors import InputError, UndefinedError, counted
from rocwise.core.scale import Scale
from rocwise.data.engines.detect import beyond_memory, needs_memory
from rocwise.data.labels import one_class_error
from rocwise.data.load import read_rows
from rocwise.data.request import DataOptions, DataRequest, Need, Spec, needs_of
from rocwise.data.rows import CheckedRows
from rocwise.samples.memory import MemoryDataset, in_memory, sample_of
from rocwise.samples.sample import Sample
from rocwise.samples.within import GroupTable
from rocwise.stats.averages.mean_auc import FEW_GROUPS, GroupMean
from rocwise.stats.curves.auc_intervals import EstimatedAuc

if TYPE_CHECKING:
    from rocwise.samples.in_parts.dataset import LazyDataset
    from rocwise.samples.in_parts.within import GroupsInParts

# Centred on twentieths, so that the common values 0, 0.5 and 1 stand clear of the edges.
EDGES = (np.arange(22) - 0.5) / 20


def _histogram(aucs: Array) -> Array:
    return np.histogram(aucs, EDGES)[0]


@dataclass(frozen=True, eq=False)
class Grouped:
    """The mean of each score over the groups that hold both classes, which `ids` identifies.

    `labels` names the ids, if they are codes. `sizes` counts the subjects of all groups. `unlisted`
    is the refusal to list the groups, if they cannot be.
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
    unlisted: InputError | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {x: getattr(self, x) for x in ("evidence", "used", "histograms")}

    @cached_property
    def used(self) -> tuple[int, int]:
        """The positive and the negative subjects of the groups in the mean."""
        mean = next(iter(self.means.values()))
        return round(mean.n_positive.sum()), round(mean.n_negative.sum())

    @cached_property
    def histograms(self) -> dict[str, Array]:
        """For each score, the groups whose AUC is between each two `EDGES`."""
        return {name: reduced(_histogram, each.aucs) for name, each in self.means.items()}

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


def _in_memory(rows: CheckedRows) -> tuple[GroupTable, list[Scale]]:
    outcome, column, design = rows["truth"], rows["within"], rows.design
    scores = list(rows.several("score").values())
    if rows.kept is not None:
        kept = rows.kept.nonzero()[0]
        outcome, column, design = outcome.take(kept), column.take(kept), design.take(kept)
        scores = [each.take(kept) for each in scores]
    scaled = [(each.values, each.scale) for each in scores]
    return GroupTable.of(column.values, outcome.values, scaled, design), [x for _, x in scaled]


@dataclass(frozen=True, eq=False)
class GroupedRows:
    """The rows as they were loaded. Beyond memory they are counted by kind, and `parts` has them.

    The methods take these rows, or one of their subgroups.
    """

    loaded: CheckedRows
    parts: "GroupsInParts | None" = None

    def _place(self, rows: CheckedRows) -> int | None:
        if rows is self.loaded:
            return None
        return (self.loaded["by"].labels or ()).index(*rows["by"].labels or ())

    def measure(self, rows: CheckedRows, weights: str) -> Grouped:
        sample, column, design = sample_of(rows), rows["within"], rows.design
        positive = rows["truth"].values
        if rows.kept is not None:
            positive, design = positive[rows.kept], design.select(rows.kept)
        m = design.select(positive).n_subjects
        if not all(sizes := (m, design.n_subjects - m)):
            raise one_class_error(sample.truth, *sizes, dropped=bool(sample.n_dropped))
        labels, unlisted = None, None
        if self.parts is None:
            table, scales = _in_memory(rows)
            if column.labels:
                kind = object if isinstance(column.labels[0], str) else None
                labels = np.array(column.labels, kind)
        else:
            table, scales = self.parts.table(self._place(rows)), self.parts.scales
            if isinstance(table.ids, Deferred) or not self.parts.verbatim:
                purpose = "Listing groups that are very many, or whose ids are not whole numbers,"
                unlisted = needs_memory(self.parts.stored.kind, purpose)
        if not len(table.ids):
            raise UndefinedError(
                f"None of the {counted(table.n_skipped, 'group')} of {column.name} has both "
                "classes, so none has an AUC. Set `within` to a column that several rows share.",
                "within",
            )
        worth = table.positives + table.negatives if weights == "rows" else table.positives
        worth = worth > 0 if weights == "equal" else worth
        shares, names = worth / worth.sum(), rows.several("score")
        means = [GroupMean(x, shares, table.n_positive, table.n_negative) for x in table.aucs]
        return Grouped(
            "id" if column.name == "within" else column.name,
            weights,
            dict(zip(names, means, strict=True)),
            dict(zip(names, scales, strict=True)),
            table.ids,
            labels,
            table.n_skipped,
            sizes,
            sample,
            unlisted,
        )

    def clustered(self, rows: CheckedRows, name: str) -> "MemoryDataset | LazyDataset":
        """Return the rows with the groups as clusters, under this name."""
        dataset = in_memory(rows)
        dataset = replace(dataset, sample=replace(dataset.sample, cluster=name))
        if self.parts is None:
            return replace(dataset, design=dataset.design._replace(cluster=rows["within"].values))
        whole = self.parts.dataset
        return replace(whole if rows is self.loaded else whole.group(rows), condensed=dataset)


def load_grouped_rows(
    truth: Spec, scores: Mapping[str, Spec], within: Spec, options: DataOptions, by: Spec = None
) -> GroupedRows:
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
    request = DataRequest(needs, options)
    if kind := beyond_memory(request):
        from rocwise.samples.in_parts.within import GroupsInParts

        parts = GroupsInParts(request, kind)
        return GroupedRows(parts.stored.condensed, parts)
    return GroupedRows(read_rows(request))
