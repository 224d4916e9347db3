"""The `Dataset` of rows that stay outside memory."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import Mass
from rocwise.core.deferred import pickled_error
from rocwise.core.scale import Threshold
from rocwise.data.codes import dense_codes
from rocwise.data.engines.detect import EngineKind, needs_memory
from rocwise.data.engines.engine import ItemStore, changed_error
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RANGES_PER_CURVE, RangePlan, combine
from rocwise.data.engines.stored import StoredRows, store_rows
from rocwise.data.request import DataRequest
from rocwise.data.rows import CheckedRows
from rocwise.samples.dataset import BOOTSTRAP, Dataset, Paired, Subgroups, with_twins
from rocwise.samples.in_parts.clusters import Pieces
from rocwise.samples.in_parts.design import DesignMarker, DesignRows, design_pieces
from rocwise.samples.in_parts.pairing import paired_sums, part_called
from rocwise.samples.in_parts.rows import Rows, RowsInParts
from rocwise.samples.in_parts.source import LazySource, summarize
from rocwise.samples.marker import Marker
from rocwise.samples.memory import in_memory
from rocwise.samples.sample import Sample
from rocwise.stats.inference.differences import Joint
from rocwise.stats.inference.method import DELONG


@dataclass(frozen=True, eq=False)
class _Curves:
    """The curves of all scores, sorted together once: on all rows, or in the groups of `by`."""

    rows: StoredRows
    mass: Mass
    by: int | None = None
    _called: dict[Hashable, Array] = field(default_factory=dict)
    _designs: dict[tuple[int, bool], DesignRows] = field(default_factory=dict)

    @cached_property
    def scores(self) -> list[str]:
        needs = self.rows.condensed.request.needs
        return [need.title for need in needs if need.role in ("score", "number")]

    @property
    def weighted(self) -> bool:
        return self.rows.condensed.design.weight is not None

    @cached_property
    def plan(self) -> RangePlan:
        return RangePlan.of(self.rows, by=self.by)

    @cached_property
    def ranges(self) -> ItemStore:
        rows, plan = self.rows, self.plan
        designed = self.weighted or rows.condensed.account.cluster is not None
        merge = partial(combine, designed or len(self.scores) > 1)
        senders = [(rows.parts, plan.scatter)]
        ranges = rows.engine.exchange(senders, merge, summarize, tasks=plan.n_tasks)
        arrived = sum(each.n_positive + each.n_negative for each in ranges.notes.values())
        expected = len(self.scores) * self.mass
        if abs(arrived - expected) > self.weighted * 1e-8 * expected:
            raise changed_error()
        return ranges

    @cached_property
    def sources(self) -> Mapping[int, LazySource]:
        numbers = defaultdict(list)
        for number in self.ranges.notes:
            numbers[number // RANGES_PER_CURVE].append(number)
        return {
            curve: LazySource(self.rows.kind, self.ranges, own) for curve, own in numbers.items()
        }

    @cached_property
    def sums(self) -> Mapping[int, Floats]:
        return paired_sums(self.rows, self.plan, self.ranges, self.sources)

    def called_together(self, thresholds: Mapping[str, Threshold]) -> Array:
        """Return those of every group, from one pass over the rows."""
        key = tuple((name, rule.position) for name, rule in thresholds.items())
        if key not in self._called:
            rules = {self.scores.index(name): rule for name, rule in thresholds.items()}
            parts, work = self.rows.parts, partial(part_called, self.plan, rules)
            self._called[key] = np.sum(parts.map(work, list(parts.notes)), axis=0)
        return self._called[key]

    @cached_property
    def deferred(self) -> RowsInParts:
        return RowsInParts(self.rows, self.plan)

    @cached_property
    def by_group(self) -> "_Curves":
        return _Curves(self.rows, self.mass, by=0)

    @cached_property
    def pieces(self) -> Pieces:
        return design_pieces(self.rows, self.plan, self.ranges, self.sources)

    def design_rows(self, group: int, clustered: bool) -> DesignRows:
        if (key := (group, clustered)) not in self._designs:
            self._designs[key] = DesignRows(
                self.pieces, group, len(self.scores), clustered=clustered
            )
        return self._designs[key]


def _part_order(plan: RangePlan, score: int, group: int, number: int, part: Part) -> bytes:
    """Return a digest of the order in which a score puts one group's rows of a part."""
    if (classes := plan.members(number, part).get(group)) is None:
        return b""
    keys = plan.keyings[score].keys(part.scores[score]).take(np.concatenate(classes))
    return sha256(dense_codes(keys)[1].tobytes()).digest()


@dataclass(frozen=True, eq=False)
class LazyDataset:
    """All rows, or the group at some place. `condensed` counts them, but has no scores."""

    stored: _Curves | None
    condensed: Dataset
    place: int = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"stored": None}

    def __deepcopy__(self, memo: Any) -> "LazyDataset":
        return self

    @property
    def curves(self) -> _Curves:
        if self.stored is None:
            raise pickled_error()
        return self.stored

    @property
    def sample(self) -> Sample:
        return self.condensed.sample

    @property
    def sizes(self) -> tuple[int, int]:
        return self.condensed.sizes

    @property
    def rows(self) -> CheckedRows | None:
        return self.condensed.rows

    @property
    def _clustered(self) -> bool:
        """A group that is one cluster is analysed without it."""
        return self.sample.cluster is not None

    @property
    def deferred(self) -> Rows:
        return self.curves.deferred.group(self.place)

    def ranking(self, name: str) -> Hashable:
        """The order within each part, and the ranks that each part holds, settle the whole."""
        curves, score = self.curves, self.curves.scores.index(name)
        parts, work = curves.rows.parts, partial(_part_order, curves.plan, score, self.place)
        orders = sha256(b"".join(parts.map(work, list(parts.notes)))).digest()
        return orders, curves.sources[curves.plan.curve(score, self.place)].ranks_digest()

    def marker(self, name: str) -> Marker:
        score, plan = self.curves.scores.index(name), self.curves.plan
        source = self.curves.sources[plan.curve(score, self.place)]
        scale = plan.keyings[score].scale
        if not (self.curves.weighted or self._clustered):
            return Marker(name, source, scale)
        fetch = partial(self.curves.design_rows, self.place, self._clustered)
        return DesignMarker(
            name,
            source,
            scale,
            place=score,
            subjects=self.sizes,
            clustered=self._clustered,
            fetch=fetch,
        )

    def paired(self, *, resampled: bool, purpose: str = BOOTSTRAP) -> Paired:
        curves, rows = self.curves, self.curves.rows
        if resampled:
            raise needs_memory(rows.kind, purpose, "method" if purpose == BOOTSTRAP else "data")
        markers = [self.marker(name) for name in curves.scores]
        markers[0].require_two_per_class()
        if markers[0].design_option:
            joint, parts = curves.design_rows(self.place, self._clustered).joint(self.sizes)
        else:
            sums = curves.sums[self.place]
            joint, parts = Joint.of_strata(self.sizes, sums, DELONG), [*sums[:, 0]]
        return Paired(markers, with_twins(joint, self, markers), parts)

    def called_together(self, thresholds: Mapping[str, Threshold]) -> Array:
        called: Array = self.curves.called_together(thresholds)[self.place]
        return called

    def group(self, rows: CheckedRows) -> "LazyDataset":
        labels, (own,) = self.curves.rows.condensed["by"].labels or (), rows["by"].labels or ()
        return LazyDataset(self.curves.by_group, in_memory(rows), labels.index(own))

    def groups(self, place: int = 0) -> Subgroups:
        groups = self.condensed.groups(place)
        curves = _Curves(self.curves.rows, self.curves.mass, by=place)
        datasets = {
            name: LazyDataset(curves, condensed, at)
            for at, (name, condensed) in enumerate(groups.datasets.items())
        }
        return Subgroups(
            groups.column, datasets, self._clustered and curves.pieces.share_clusters()
        )


def in_parts(request: DataRequest, kind: EngineKind) -> LazyDataset:
    return dataset_of(store_rows(request, kind))


def dataset_of(rows: StoredRows) -> LazyDataset:
    condensed = in_memory(rows.condensed)
    mass = sum(each.mass.sum().item() for each in condensed.strata if each.mass is not None)
    return LazyDataset(_Curves(rows, mass), condensed)
