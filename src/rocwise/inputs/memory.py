"""The `Dataset` of rows in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from rocwise.arrays import Array, Mask
from rocwise.inputs.codes import dense_codes
from rocwise.inputs.dataset import Groups
from rocwise.inputs.labels import one_class_error
from rocwise.inputs.memory_source import MemorySource, Ranking
from rocwise.inputs.request import Request
from rocwise.inputs.rows import COUNTS, Grouping, Rows, Score
from rocwise.results.contrasts import Paired
from rocwise.results.marker import Marker
from rocwise.results.sample import Sample
from rocwise.sorting import select
from rocwise.source import RankedRows, Stratum
from rocwise.stats.auc import area, double_losses
from rocwise.stats.influence import Linearized, auc_gradient
from rocwise.stats.intervals import FEW_EVENTS, events
from rocwise.threads import map_threads, stream_threads

# With fewer subjects in a class, different scores may order them alike by chance.
_TELLING_SIZE = 20


@dataclass(frozen=True, eq=False)
class MemoryDataset:
    """Whole columns, with masks of the positive and the negative rows that are analysed."""

    sample: Sample
    masks: tuple[Mask, Mask]
    scores: Mapping[str, Score]
    design: Stratum
    by: Grouping | None = None
    rows: Rows | None = None

    @property
    def _is_plain(self) -> bool:
        return all(part is None for part in self.design[1:])

    @cached_property
    def _selected(self) -> tuple[tuple[Stratum, Stratum], Array | None]:
        """The strata, and the cluster that each of their dense codes stands for."""
        size = 0 if self._is_plain else self.design.n_rows
        positives, negatives = map_threads(self.design.select, self.masks, elements=size)
        if positives.cluster is None or negatives.cluster is None:
            return (positives, negatives), None
        clusters, codes = dense_codes(np.concatenate((positives.cluster, negatives.cluster)))
        positives = positives._replace(cluster=codes[: positives.n_rows])
        return (positives, negatives._replace(cluster=codes[positives.n_rows :])), clusters

    @property
    def strata(self) -> tuple[Stratum, Stratum]:
        return self._selected[0]

    @property
    def sizes(self) -> tuple[int, int]:
        return self.strata[0].n_subjects, self.strata[1].n_subjects

    def ranked(self, name: str) -> tuple[Marker, Ranking]:
        values, scale = self.scores[name]
        ranking = Ranking(values, scale, self.masks, self.strata)
        needs_rows = self.design.weight is not None or self.design.cluster is not None
        source = MemorySource(ranking.counts, ranking if needs_rows else None)
        return Marker(name, source, scale), ranking

    def marker(self, name: str) -> Marker:
        if not self._is_plain:
            return self.ranked(name)[0]
        values, scale = self.scores[name]
        return Marker(name, MemorySource.of_subjects(values, scale, self.masks), scale)

    def linearized(self, name: str) -> tuple[Marker, RankedRows, Linearized]:
        """Return a score with the influence of each row on its AUC."""
        marker, ranking = self.ranked(name)
        rows = ranking.rows
        steps = rows.positions if self.design.mass is None else ranking.counts.steps()
        marker = replace(marker, known_auc=area(double_losses(steps), *marker.source.totals))
        return marker, rows, Linearized.of_rows(rows, auc_gradient(steps))

    def paired(self, *, resampled: bool) -> Paired:
        names = list(self.scores)
        influences = [np.empty((len(names), stratum.n_rows)) for stratum in self.strata]

        def place(index: int) -> tuple[Marker, RankedRows | None]:
            marker, rows, own = self.linearized(names[index])
            for matrix, influence in zip(influences, own.influences, strict=True):
                matrix[index] = influence[0]
            return marker, rows if resampled else None

        size = self.design.n_rows * len(names)
        markers, rows = zip(*stream_threads(place, range(len(names)), elements=size), strict=True)
        markers[0].require_two_per_class()
        joint = Linearized(self.strata, influences)
        parts = None if joint.clustered else joint.stratum_covariances()
        covariance = joint.covariance() if parts is None else parts[0] + parts[1]
        rankings = [self._ranking_key(each, markers[0].effective_sizes) for each in markers]
        return Paired(markers, covariance, parts, rows if resampled else None, rankings)

    def _ranking_key(self, marker: Marker, sizes: tuple[float, float]) -> bytes | None:
        """Return a digest of the order of all rows, where few events make it worth knowing."""
        if min(sizes) < _TELLING_SIZE or events(marker.auc, *sizes) >= FEW_EVENTS:
            return None
        values, scale = self.scores[marker.name]
        keys = scale.to_keys(select(values, self.masks[0] | self.masks[1]))
        return sha256(dense_codes(keys)[1].tobytes()).digest()

    def take(self, chosen: Array, sample: Sample) -> "MemoryDataset":
        return MemoryDataset(
            sample,
            (self.masks[0].take(chosen), self.masks[1].take(chosen)),
            {
                name: Score(each.values.take(chosen), each.scale)
                for name, each in self.scores.items()
            },
            self.design.take(chosen),
        )

    def groups(self) -> Groups:
        assert self.by is not None
        assert self.rows is not None
        column, codes, names = self.by
        order = codes.argsort(kind="stable")
        starts = codes.take(order).searchsorted(np.arange(len(names) + 1))
        dropped = {why: (rows, codes[rows]) for why, rows in self.rows.dropped.items()}
        datasets = {}
        for code, name in enumerate(names):
            own = {why: rows[groups == code] for why, (rows, groups) in dropped.items()}
            sample = replace(self.sample, exclusions=self.rows.exclusions(own))
            datasets[name] = self.take(order[starts[code] : starts[code + 1]], sample)
        everyone = self._selected[1]
        if everyone is None:
            return Groups(column, datasets)
        clusters = {
            name: everyone.searchsorted(held)
            for name, each in datasets.items()
            if (held := each._selected[1]) is not None
        }
        shared = sum(map(len, clusters.values())) > len(everyone)
        return Groups(column, datasets, clusters if shared else None)


def _from_rows(rows: Rows) -> MemoryDataset:
    positive, negative, *names = rows.classes()
    scores = {name: rows.score(name) for name in rows.request.scores}
    by = rows.grouping("by") if "by" in rows.columns else None
    design = rows.design()
    sample = rows.describe(rows.columns["truth"].name, *names)
    if rows.left_out is not None:
        positive, negative = positive & ~rows.left_out, negative & ~rows.left_out
    return MemoryDataset(sample, (positive, negative), scores, design, by, rows)


def _from_counts(rows: Rows) -> MemoryDataset:
    """Stack a table's rows twice: once for its positives, and once for its negatives."""
    frequency = np.concatenate([np.asarray(rows.weights(option)) for option in COUNTS])
    scores = {name: rows.score(name) for name in rows.request.scores}
    by = rows.grouping("by") if "by" in rows.columns else None
    design = rows.design()
    sample = rows.describe("a table of counts", *(rows.columns[option].name for option in COUNTS))
    twice = np.tile(np.arange(rows.n_rows), 2)
    kept = frequency > 0
    if rows.left_out is not None:
        kept &= ~rows.left_out[twice]
    is_positive = np.arange(len(twice)) < rows.n_rows
    return MemoryDataset(
        sample,
        (kept & is_positive, kept & ~is_positive),
        {name: Score(values[twice], scale) for name, (values, scale) in scores.items()},
        design.take(twice)._replace(frequency=frequency),
        by and by._replace(codes=by.codes[twice]),
        rows,
    )


def in_memory(request: Request) -> MemoryDataset:
    rows = Rows(request)
    dataset = _from_counts(rows) if request.truth is None else _from_rows(rows)
    if not all(mask.any() for mask in dataset.masks):
        sample = dataset.sample
        raise one_class_error(sample.truth, *dataset.sizes, dropped=bool(sample.n_dropped))
    return dataset
