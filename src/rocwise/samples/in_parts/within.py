"""The `GroupTable` of rows that stay outside memory.

Groups are hashed into buckets, and each bucket is measured as rows in memory are. A group that is
too large for a bucket is a curve of its own, and is cut into ranges of scores.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.deferred import Deferred, StoredPieces, by_piece
from rocwise.core.scale import Scale
from rocwise.data.engines.detect import EngineKind
from rocwise.data.engines.engine import ItemStore
from rocwise.data.engines.keys import Identifiers
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RANGES_PER_CURVE, RangePlan, combine
from rocwise.data.engines.stored import StoredRows, store_rows
from rocwise.data.request import DataRequest
from rocwise.samples.in_parts.buckets import Buckets, bucket_tables, recast, widened
from rocwise.samples.in_parts.dataset import LazyDataset, dataset_of
from rocwise.samples.in_parts.source import summarize
from rocwise.samples.within import GroupTable
from rocwise.stats.curves import auc as areas

# Up to this many AUCs are brought back, and any more stay where they were found.
MOST_COLLECTED = 2**22


def _large_census(buckets: Buckets, number: int, part: Part) -> tuple[Array, Identifiers]:
    """Return the subjects in each cell of `large_rows`, and each spelling of their identifiers."""
    own, size = buckets.large_rows(number, part), 4 * buckets.plan.n_groups * len(buckets.large)
    ids = own.identifiers["within"]
    spellings = 0 if ids.spellings is None else ids.spellings
    spelled = buckets.large.searchsorted(ids.keys) << 32 | spellings
    firsts = np.unique(spelled, return_index=True)[1]
    return np.bincount(own.kind, own.frequency, size), ids.take(firsts)


def _large_subjects(parts: ItemStore, buckets: Buckets) -> Array | None:
    """Return those of each class of each curve, unless they are its mass. Refuse two spellings."""
    sampled = (each.sampled for each in parts.notes.values())
    if all(x.weight is None and x.identifiers["within"].spellings is None for x in sampled):
        return None
    census, ids = zip(*parts.map(partial(_large_census, buckets), list(parts.notes)), strict=True)
    Identifiers.joined(ids).refuse_two_spellings(buckets.name, "within")
    subjects: Array = np.sum(census, axis=0).astype(np.int64).reshape(-1, 4)[:, :2]
    return subjects


def _large_blocks(buckets: Buckets, plan: RangePlan, number: int, part: Part) -> Any:
    return plan.scatter(number, buckets.large_rows(number, part))


def _large_tables(stored: StoredRows, buckets: Buckets) -> dict[int, list[GroupTable]]:
    """Return a table of one row, or of none, for each large group in each subgroup."""
    parts, n_large = stored.parts, len(buckets.large)
    n_curves, counted = buckets.plan.n_groups * n_large, _large_subjects(parts, buckets)
    cells = np.arange(4 * n_curves, dtype=np.min_scalar_type(4 * n_curves))
    plan = buckets.plan._replace(cells=dict.fromkeys(parts.notes, cells), n_groups=n_curves)
    surveys = {
        number: replace(survey, sampled=buckets.large_rows(number, survey.sampled))
        for number, survey in parts.notes.items()
    }
    plan = plan.cut(surveys, stored.sizes)
    senders = [(parts, partial(_large_blocks, buckets, plan))]
    ranges = stored.engine.exchange(senders, partial(combine, False), summarize, tasks=plan.n_tasks)
    summaries, tables = defaultdict(list), defaultdict(list)
    for number, summary in ranges.notes.items():
        summaries[number // RANGES_PER_CURVE].append(summary)
    for curve in [each for each in summaries if each < n_curves]:
        found = [areas.merge(summaries[plan.curve(at, curve)]) for at in range(len(plan.keyings))]
        subgroup, place = divmod(curve, n_large)
        m, n = found[0].n_positive, found[0].n_negative
        used = int(m > 0 and n > 0)
        key, *mass = (np.full(used, x) for x in (buckets.large[place], m, n))
        positives, negatives = mass if counted is None else np.tile(counted[curve], (used, 1)).T
        aucs = [np.full(used, areas.auc(x) if used else 0.0) for x in found]
        tables[subgroup].append(
            GroupTable(key, mass[0], mass[1], positives, negatives, aucs, 1 - used)
        )
    return tables


def _table(number: int, table: GroupTable) -> GroupTable:
    return table


def _pieces(more: Mapping[int, Sequence[GroupTable]], number: int, table: GroupTable) -> Any:
    return [each for each in (table, *more.get(number, ())) if len(each.ids)]


def _tables(stored: StoredRows, by: int | None) -> dict[int, GroupTable]:
    """Return the table of all rows at 0, or that of each subgroup at its place."""
    buckets = Buckets.of(stored, by)
    most_collected = MOST_COLLECTED // (n_scores := len(buckets.plan.keyings))
    store = bucket_tables(stored, buckets, most_collected)
    tables = _large_tables(stored, buckets) if len(buckets.large) else defaultdict(list)
    numbers = defaultdict(list)
    for number in store.notes:
        numbers[int(buckets.starts.searchsorted(number, "right")) - 1].append(number)
    if sum(note.n_used for note in store.notes.values()) <= most_collected:
        found = {at: x.table for at, x in store.notes.items() if x.table is not None}
        if longer := [number for number in store.notes if number not in found]:
            found |= zip(longer, store.map(_table, longer), strict=True)
        for subgroup, own in numbers.items():
            tables[subgroup] += [found[number] for number in own]
        numbers.clear()
    joint = {at: recast(GroupTable.joined(own), widened) for at, own in tables.items()}
    for subgroup, own in numbers.items():
        large = tables[subgroup]
        counts = [store.notes[at][:2] for at in own] + [(len(x.ids), x.n_skipped) for x in large]
        n_used, n_skipped = np.sum(counts, axis=0).tolist()
        root = Deferred(StoredPieces(store.map, own, partial(_pieces, {own[0]: large}), n_used))
        *columns, aucs = (by_piece(itemgetter(at), root) for at in range(6))
        ids, positives, negatives, m, n = (by_piece(widened, each) for each in columns)
        aucs = [by_piece(itemgetter(at), aucs) for at in range(n_scores)]
        joint[subgroup] = GroupTable(ids, positives, negatives, m, n, aucs, n_skipped)
    return joint


class GroupsInParts:
    """The stored rows of a request with `within`."""

    def __init__(self, request: DataRequest, kind: EngineKind) -> None:
        self.stored = store_rows(request, kind)
        self._tables: dict[int | None, dict[int, GroupTable]] = {}

    @cached_property
    def dataset(self) -> LazyDataset:
        """The rows with the groups as clusters."""
        rows = self.stored.condensed
        rows = replace(rows, account=replace(rows.account, cluster=rows["within"].name))
        return dataset_of(self.stored._replace(condensed=rows))

    @property
    def scales(self) -> list[Scale]:
        return [each.scale for each in self.dataset.curves.plan.keyings]

    @property
    def verbatim(self) -> bool:
        surveys = self.stored.parts.notes.values()
        return all(each.sampled.identifiers["within"].verbatim for each in surveys)

    def table(self, subgroup: int | None) -> GroupTable:
        """Return that of all rows, or of the subgroup of `by` at some place."""
        if (by := None if subgroup is None else 0) not in self._tables:
            self._tables[by] = _tables(self.stored, by)
        return self._tables[by][subgroup or 0]
