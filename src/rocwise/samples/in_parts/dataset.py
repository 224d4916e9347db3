"""The `Dataset` of rows that stay outside memory."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import Mass
from rocwise.core.scale import Threshold
from rocwise.data.engines.detect import EngineKind, needs_memory
from rocwise.data.engines.engine import ItemStore, changed_error
from rocwise.data.engines.ranges import RANGES_PER_CURVE, RangePlan, combine
from rocwise.data.engines.stored import StoredRows, store_rows
from rocwise.data.request import DataRequest
from rocwise.data.rows import CheckedRows
from rocwise.samples.dataset import BOOTSTRAP, Dataset, Paired, Subgroups
from rocwise.samples.in_parts.pairing import paired_sums, part_called
from rocwise.samples.in_parts.source import LazySource, summarize
from rocwise.samples.in_parts.weights import WeightedMarker, WeightedRows, weighted_pieces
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
    # Whether the scores will be compared, for which the ranges keep each part's block.
    paired: bool = True
    _called: dict[Hashable, Array] = field(default_factory=dict)

    @cached_property
    def scores(self) -> list[str]:
        return list(self.rows.condensed.several("score"))

    @property
    def weighted(self) -> bool:
        return self.rows.condensed.design.weight is not None

    @cached_property
    def plan(self) -> RangePlan:
        return RangePlan.of(self.rows, by=self.by)

    @cached_property
    def ranges(self) -> ItemStore:
        rows, plan = self.rows, self.plan
        merge = partial(combine, self.weighted or (len(self.scores) > 1 and self.paired))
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
        rows = self.rows
        return paired_sums(rows.engine, rows.parts, self.ranges, self.plan, self.sources)

    def called_together(self, thresholds: Mapping[str, Threshold]) -> Array:
        """Return those of every group, from one pass over the rows."""
        key = tuple((name, rule.position) for name, rule in thresholds.items())
        if key not in self._called:
            rules = {self.scores.index(name): rule for name, rule in thresholds.items()}
            parts, work = self.rows.parts, partial(part_called, self.plan, rules)
            self._called[key] = np.sum(parts.map(work, list(parts.notes)), axis=0)
        return self._called[key]

    @cached_property
    def by_group(self) -> "_Curves":
        return _Curves(self.rows, self.mass, by=0)

    @cached_property
    def _weighted_groups(self) -> Mapping[int, WeightedRows]:
        return weighted_pieces(self.rows, self.plan, self.ranges, self.sources)

    def weighted_rows(self, group: int) -> WeightedRows:
        return self._weighted_groups[group]


@dataclass(frozen=True, eq=False)
class LazyDataset:
    """All rows, or the group at some place. `condensed` counts them, but has no scores."""

    curves: _Curves
    condensed: Dataset
    place: int = 0

    @property
    def sample(self) -> Sample:
        return self.condensed.sample

    @property
    def sizes(self) -> tuple[int, int]:
        return self.condensed.sizes

    @property
    def rows(self) -> CheckedRows | None:
        return self.condensed.rows

    def marker(self, name: str) -> Marker:
        score, plan = self.curves.scores.index(name), self.curves.plan
        source = self.curves.sources[plan.curve(score, self.place)]
        scale = plan.keyings[score].scale
        if not self.curves.weighted:
            return Marker(name, source, scale)
        fetch = partial(self.curves.weighted_rows, self.place)
        return WeightedMarker(name, source, scale, place=score, subjects=self.sizes, fetch=fetch)

    def paired(self, *, resampled: bool, purpose: str = BOOTSTRAP) -> Paired:
        curves, rows = self.curves, self.curves.rows
        if resampled:
            raise needs_memory(rows.kind, purpose, "method" if purpose == BOOTSTRAP else "data")
        markers = [self.marker(name) for name in curves.scores]
        markers[0].require_two_per_class()
        if curves.weighted:
            return Paired(markers, *curves.weighted_rows(self.place).joint(self.sizes))
        sums = curves.sums[self.place]
        return Paired(markers, Joint.of_strata(self.sizes, sums, DELONG), [*sums[:, 0]])

    def called_together(self, thresholds: Mapping[str, Threshold]) -> Array:
        called: Array = self.curves.called_together(thresholds)[self.place]
        return called

    def group(self, rows: CheckedRows) -> "LazyDataset":
        labels, (own,) = self.curves.rows.condensed["by"].labels or (), rows["by"].labels or ()
        return LazyDataset(self.curves.by_group, in_memory(rows), labels.index(own))

    def groups(self, place: int = 0) -> Subgroups:
        groups = self.condensed.groups(place)
        curves = _Curves(self.curves.rows, self.curves.mass, by=place, paired=False)
        datasets = {
            name: LazyDataset(curves, condensed, at)
            for at, (name, condensed) in enumerate(groups.datasets.items())
        }
        return Subgroups(groups.column, datasets)


def in_parts(request: DataRequest, kind: EngineKind) -> LazyDataset:
    rows = store_rows(request, kind)
    condensed = in_memory(rows.condensed)
    mass = sum(each.mass.sum().item() for each in condensed.strata if each.mass is not None)
    return LazyDataset(_Curves(rows, mass), condensed)
