"""The `Dataset` of rows that stay outside memory."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.scale import Threshold
from rocwise.data.engines.detect import EngineKind, needs_memory
from rocwise.data.engines.engine import ItemStore, changed_error
from rocwise.data.engines.ranges import RANGES_PER_CURVE, RangePlan, combine
from rocwise.data.engines.stored import StoredRows, store_rows
from rocwise.data.request import DataRequest
from rocwise.datasets.dataset import BOOTSTRAP, Dataset, Paired, Subgroups
from rocwise.datasets.lazy_source import LazySource, summarize
from rocwise.datasets.marker import Marker
from rocwise.datasets.memory import in_memory
from rocwise.datasets.pairing import covariance_parts, part_called
from rocwise.datasets.sample import Sample


@dataclass(frozen=True, eq=False)
class _Curves:
    """The curves of all scores, sorted together once: on all rows, or in the groups of `by`."""

    rows: StoredRows
    n_subjects: int
    by: int | None = None

    @cached_property
    def scores(self) -> list[str]:
        return list(self.rows.condensed.several("score"))

    @cached_property
    def plan(self) -> RangePlan:
        return RangePlan.of(self.rows, by=self.by)

    @cached_property
    def ranges(self) -> ItemStore:
        rows, plan = self.rows, self.plan
        merge = partial(combine, len(self.scores) > 1 and self.by is None)
        senders = [(rows.parts, plan.scatter)]
        ranges = rows.engine.exchange(senders, merge, summarize, tasks=plan.n_tasks)
        arrived = sum(each.n_positive + each.n_negative for each in ranges.notes.values())
        if arrived != len(self.scores) * self.n_subjects:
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

    def marker(self, name: str) -> Marker:
        score, plan = self.curves.scores.index(name), self.curves.plan
        source = self.curves.sources[plan.curve(score, self.place)]
        return Marker(name, source, plan.keyings[score].scale)

    def paired(self, *, resampled: bool, purpose: str = BOOTSTRAP) -> Paired:
        curves, rows = self.curves, self.curves.rows
        if resampled:
            raise needs_memory(rows.kind, purpose, "method" if purpose == BOOTSTRAP else "data")
        markers = [self.marker(name) for name in curves.scores]
        markers[0].require_two_per_class()
        sources = list(curves.sources.values())
        parts = covariance_parts(rows.engine, rows.parts, curves.ranges, curves.plan, sources)
        return Paired(markers, parts[0] + parts[1], parts)

    def called_together(self, thresholds: Mapping[str, Threshold]) -> Array:
        curves, parts = self.curves, self.curves.rows.parts
        rules = {curves.scores.index(name): rule for name, rule in thresholds.items()}
        total: Array = np.sum(
            parts.map(partial(part_called, curves.plan, rules), list(parts.notes)), axis=0
        )
        return total

    def groups(self, place: int = 0) -> Subgroups:
        groups = self.condensed.groups(place)
        curves = _Curves(self.curves.rows, self.curves.n_subjects, by=place)
        datasets = {
            name: LazyDataset(curves, condensed, at)
            for at, (name, condensed) in enumerate(groups.datasets.items())
        }
        return Subgroups(groups.column, datasets)


def in_parts(request: DataRequest, kind: EngineKind) -> LazyDataset:
    rows = store_rows(request, kind)
    condensed = in_memory(rows.condensed)
    return LazyDataset(_Curves(rows, sum(condensed.sizes)), condensed)
