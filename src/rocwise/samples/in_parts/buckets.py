"""Hash groups into buckets, and measure each bucket as rows in memory are."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.sorting import PIECE, scrambled
from rocwise.data.engines.engine import ItemStore
from rocwise.data.engines.keys import Identifiers
from rocwise.data.engines.parts import N_RUNS, Part, runs_of
from rocwise.data.engines.ranges import RangePlan, range_length
from rocwise.data.engines.stored import StoredRows
from rocwise.samples.in_parts.rows import Block, joined, part_block, rows_of, taken
from rocwise.samples.within import GroupTable

# Up to this many keys, a comparison with each is faster than a search.
_FEW_LARGE = 32
# The least that a piece should have for a bucket, on average.
_ROWS_PER_RUN = 2**10


def _narrow(values: Array) -> Array:
    """Most counts fit in a byte, which spares the scratch file half of a table."""
    if values.dtype.kind not in "iu":
        return values
    ends = values.min(initial=0), values.max(initial=0)
    kind = np.result_type(*map(np.min_scalar_type, ends))
    return values.astype(kind) if kind.itemsize < 8 else values


def widened(values: Array) -> Array:
    """Return stored integers in a type that no sum or product overflows."""
    return values.astype(np.int64, copy=False) if values.dtype.kind in "iu" else values


def recast(table: GroupTable, cast: Callable[[Array], Array]) -> GroupTable:
    """Cast the ids and the counts of a table. Columns that are one array stay one."""
    distinct = {id(each): each for each in table[:5]}
    found = {key: cast(each) for key, each in distinct.items()}
    ids, positives, negatives, m, n = (found[id(each)] for each in table[:5])
    return GroupTable(ids, positives, negatives, m, n, table.aucs, table.n_skipped)


class Buckets(NamedTuple):
    """Where each row goes. `starts` has the first bucket of each subgroup of `by`, and the end.

    `large` has the rising keys of the groups that go into no bucket.
    """

    plan: RangePlan
    starts: Array
    large: Array
    name: str

    @classmethod
    def of(cls, stored: StoredRows, by: int | None) -> "Buckets":
        plan, surveys = RangePlan.of(stored, by=by), stored.parts.notes
        n_rows = sum(each.n_rows for each in surveys.values())
        length = range_length(n_rows, stored.sizes, N_RUNS // 2)
        step = max(1, length // stored.sizes.sampled_one_in)
        sampled = [each.sampled.identifiers["within"].keys for each in surveys.values()]
        keys, counts = np.unique(np.concatenate(sampled), return_counts=True)
        cells = np.concatenate([plan.cells[at][x.sampled.kind] for at, x in surveys.items()])
        n_buckets = np.bincount(cells >> 2, minlength=plan.n_groups) // step + 1
        starts, name = np.r_[0, n_buckets.cumsum()], stored.condensed["within"].name
        return cls(plan, starts, keys[counts > step // 2], name)

    def is_large(self, keys: Array) -> Array:
        if not len(self.large):
            return np.zeros(len(keys), bool)
        if len(self.large) <= _FEW_LARGE:
            return np.isin(keys, self.large, kind="sort")
        found: Array = self.large.take(self.large.searchsorted(keys), mode="clip") == keys
        return found

    def _in_order(self, cells: Array, block: Any) -> tuple[list[int], Block]:
        """Return where each bucket starts, and the rows in that order. Others come after all."""
        keys, end = block[0], int(self.starts[-1])
        own = cells >> 2 if self.plan.n_groups > 1 else 0
        hashes = (scrambled(keys) >> 32).view(np.int64)
        buckets = (hashes * np.diff(self.starts)[own] >> 32) + self.starts[own]
        buckets = buckets.astype(kind := np.min_scalar_type(end))
        np.maximum(buckets, ((cells == 2) | self.is_large(keys)) * kind.type(end), out=buckets)
        order = buckets.argsort(kind="stable")
        edges = buckets.searchsorted(np.arange(end + 1, dtype=kind), sorter=order).tolist()
        return edges, taken(block, order[: edges[-1]])

    def block(self, number: int, part: Part) -> Any:
        ids = part.identifiers["within"]
        return [ids.keys, ids.spellings, *part_block(self.plan, number, part)]

    def scatter(self, number: int, part: Part) -> Iterator[tuple[int, tuple[int, Block]]]:
        cells, block = self.plan.cells[number].take(part.kind), self.block(number, part)
        # Rows are put in order a piece at a time, which stays in the cache.
        step = max(PIECE, _ROWS_PER_RUN * int(self.starts[-1]))
        pieces = [
            self._in_order(cells[rows], taken(block, rows))
            for rows in (slice(at, at + step) for at in range(0, len(cells), step))
        ]
        for at in range(self.starts[-1]):
            runs = [taken(own, slice(x[at], x[at + 1])) for x, own in pieces if x[at] < x[at + 1]]
            if runs:
                yield at, (number, joined(list(enumerate(runs))))

    def measured(self, block: Any) -> GroupTable:
        Identifiers(*block[:2]).refuse_two_spellings(self.name, "within")
        positive, design, scores = rows_of(block[2:])
        scaled = [(x, keying.scale) for x, keying in zip(scores, self.plan.keyings, strict=True)]
        return recast(GroupTable.of(block[0], positive, scaled, design), _narrow)

    def of_blocks(self, blocks: list[tuple[int, Any]]) -> GroupTable:
        """Return the table of what `scatter` sent to a bucket."""
        ids = Identifiers.joined([Identifiers(block[0], block[1]) for _, block in sorted(blocks)])
        return self.measured([*ids[:2], *joined([(at, block[2:]) for at, block in blocks])])

    def large_rows(self, number: int, part: Part) -> Part:
        """Return the rows of large groups, with the cell of their curve and class as `kind`."""
        wanted = self.is_large(part.identifiers["within"].keys)
        if (left_out := self.plan.left_out(number, part)) is not None:
            wanted &= ~left_out
        own, cells = part.take(wanted.nonzero()[0]), self.plan.cells[number].astype(np.intp)
        kind = ((cells >> 2) * len(self.large) * 4 + (cells & 1)).take(own.kind)
        if len(self.large) > 1:
            kind += 4 * self.large.searchsorted(own.identifiers["within"].keys)
        return own._replace(kind=kind)


class _Runs(NamedTuple):
    """Buckets that take whole runs of the parts, whose rows are then not sent one by one.

    `edges` has where each bucket starts in each part, and `crowded` those with a large group.
    Parts number their kinds of rows in their own ways, of which there are usually few. `joint`
    takes all the ways as part 0, in which the kinds of a part start at its entry in `shifts`.
    """

    buckets: Buckets
    edges: Mapping[int, list[int]]
    crowded: set[int]
    joint: Buckets
    shifts: Mapping[int, int]

    @classmethod
    def of(cls, buckets: Buckets, runs: Mapping[int, Array]) -> "_Runs":
        plan, n_buckets = buckets.plan, int(buckets.starts[-1])
        firsts = np.arange(n_buckets + 1) * N_RUNS // n_buckets
        edges = {number: own[firsts].tolist() for number, own in runs.items()}
        crowded = firsts.searchsorted(runs_of(buckets.large), "right") - 1
        ways = {cells.tobytes(): cells for cells in plan.cells.values()}
        starts = dict(zip(ways, accumulate(map(len, ways.values()), initial=0), strict=False))
        shifts = {number: starts[cells.tobytes()] for number, cells in plan.cells.items()}
        joint = buckets._replace(plan=plan._replace(cells={0: np.concatenate([*ways.values()])}))
        return cls(buckets, edges, set(crowded.tolist()), joint, shifts)

    def cut(self, number: int, part: Part, bucket: int) -> tuple[int, Part] | None:
        run = part.between(*self.edges[number][bucket : bucket + 2])
        if bucket in self.crowded or 2 in self.buckets.plan.cells[number].tolist():
            run = run.picked(np.asarray)
            kept = self.buckets.plan.cells[number].take(run.kind) != 2
            kept &= ~self.buckets.is_large(run.identifiers["within"].keys)
            run = run.take(kept.nonzero()[0])
        return (number, run) if len(run.kind) else None

    def measured(self, runs: list[tuple[int, Part]]) -> GroupTable:
        numbers, parts = zip(*sorted(runs), strict=True)
        kind = np.min_scalar_type(len(self.joint.plan.cells[0]))
        shifts = np.array([self.shifts[x] for x in numbers], kind)
        whole = Part.joined(parts) if parts[1:] else parts[0].picked(np.asarray)
        whole = whole._replace(kind=whole.kind + shifts.repeat([len(x.kind) for x in parts]))
        return self.joint.measured(self.joint.block(0, whole))


class TableNote(NamedTuple):
    """The groups of a table that have an AUC and that lack one, and the table if it is short."""

    n_used: int
    n_skipped: int
    table: GroupTable | None

    @classmethod
    def of(cls, most_used: int, table: GroupTable) -> "TableNote":
        return cls(len(table.ids), table.n_skipped, table if len(table.ids) <= most_used else None)


def bucket_tables(stored: StoredRows, buckets: Buckets, most_noted: int) -> ItemStore:
    """Return the table of each bucket, with notes that hold up to `most_noted` groups in all.

    Where it can, a bucket takes whole runs of the parts.
    """
    parts, engine, n_buckets = stored.parts, stored.engine, int(buckets.starts[-1])
    note = partial(TableNote.of, most_noted // n_buckets)
    runs = {number: survey.runs for number, survey in parts.notes.items()}
    if buckets.plan.n_groups > 1 or n_buckets > N_RUNS or any(x is None for x in runs.values()):
        senders, tasks = [(parts, buckets.scatter)], buckets.plan.n_tasks
        return engine.exchange(senders, buckets.of_blocks, note, tasks=tasks, kept=True)
    by_runs = _Runs.of(buckets, runs)
    return engine.regroup(parts, by_runs.cut, n_buckets, by_runs.measured, note)
