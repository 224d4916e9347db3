"""The engine of a Spark cluster. Spark keeps and shuffles bytes; NumPy on its workers sorts.

Objects travel as rows of a DataFrame, pickled and cut into fragments, so that no row and no Arrow
batch is large whatever the size of a part.
"""

import gc
import os
import pickle
import sys
import uuid
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache, partial, reduce
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from rocwise.core.errors import InputError
from rocwise.core.forks import fork_error
from rocwise.core.source import Outcome
from rocwise.core.threads import reuse_freed_memory
from rocwise.data.column import Columns
from rocwise.data.engines.engine import Combine, Cut, Describe, Digest, Scatter, changed_error
from rocwise.data.engines.frames import Selection
from rocwise.data.request import DataRequest

_SCHEMA = "number long, sender long, fragment long, bytes binary"
_ARROW_SCHEMA = pa.schema(
    [*((name, pa.int64()) for name in ("number", "sender", "fragment")), ("bytes", pa.binary())]
)
_FRAGMENT_BYTES = 2**12
_BATCH_FRAGMENTS = 2**10
# The senders in a store, and the number under which an `InputError` makes its way to the driver.
_ITEM, _NOTE, _REFUSAL = 0, 1, -1
_PARTS_PER_PARTITION = 2**24
_BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch"
_BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"

Batches: TypeAlias = Iterable[pa.RecordBatch]


class _Parcel(NamedTuple):
    number: int
    sender: int
    pickled: bytes

    @classmethod
    def of(cls, number: int, sender: int, content: Any) -> "_Parcel":
        return cls(number, sender, pickle.dumps(content, pickle.HIGHEST_PROTOCOL))


def _packed(parcels: Iterable[_Parcel]) -> Iterator[pa.RecordBatch]:
    rows = []
    for number, sender, pickled in parcels:
        for start in range(0, len(pickled), _FRAGMENT_BYTES):
            rows.append((number, sender, start, pickled[start : start + _FRAGMENT_BYTES]))
            if len(rows) == _BATCH_FRAGMENTS:
                yield pa.record_batch(list(zip(*rows, strict=True)), schema=_ARROW_SCHEMA)
                rows = []
    if rows:
        yield pa.record_batch(list(zip(*rows, strict=True)), schema=_ARROW_SCHEMA)


def _unpacked(batches: Batches) -> Iterator[_Parcel]:
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    for (number, sender), fragments in groupby(rows, key=lambda row: row[:2]):
        pickled = b"".join(row[3] for row in fragments)
        if number == _REFUSAL:
            raise pickle.loads(pickled)
        yield _Parcel(number, sender, pickled)


@cache
def _prepare_worker(n_modules: int) -> None:
    # Spark collects garbage after each task, and going through the imports outlasts a short one.
    # The argument makes this run again after further imports.
    gc.freeze()
    reuse_freed_memory()


def _stage(frame: DataFrame, work: Callable[[Batches], Iterable[_Parcel]]) -> DataFrame:
    """Run `work` on each partition. Bad input is passed on, since Spark would retry a failure."""
    # Spark shares the cache of equal plans, although the rows behind them may have changed.
    unique = uuid.uuid4().int >> 65

    def parcels(batches: Batches) -> Iterator[_Parcel]:
        _prepare_worker(len(sys.modules))
        try:
            yield from work(batches)
        except InputError as error:
            yield _Parcel.of(_REFUSAL, unique ^ _task().taskAttemptId(), error)

    return frame.mapInArrow(lambda batches: _packed(parcels(batches)), _SCHEMA)


def _task() -> TaskContext:
    task = TaskContext.get()
    assert task is not None
    return task


def _collected(frame: DataFrame) -> dict[int, Any]:
    parcels = _unpacked(frame.toArrow().to_batches())
    return {number: pickle.loads(pickled) for number, _, pickled in sorted(parcels)}


def _stored(number: int, item: Any, note: Any) -> Iterator[_Parcel]:
    yield (parcel := _Parcel.of(number, _ITEM, item))
    yield _Parcel.of(number, _NOTE, (zlib.crc32(parcel.pickled), note))


def _release(frame: DataFrame, owner: int) -> None:
    # The session may have stopped, and taken its cache along.
    with suppress(Exception):
        if os.getpid() == owner:
            frame.unpersist()


class SparkStore:
    """Items on the workers' disks. If Spark has to rebuild one, it must come out the same."""

    whole: "SparkStore"

    def __init__(self, frame: DataFrame) -> None:
        self._frame = frame = frame.persist(StorageLevel.DISK_ONLY)
        self._owner = os.getpid()
        weakref.finalize(self, _release, frame, self._owner).atexit = False
        entries = _collected(frame.where(f"sender = {_NOTE} OR number = {_REFUSAL}"))
        self._checksums = {number: checksum for number, (checksum, _) in entries.items()}
        self.notes: Mapping[int, Any] = {number: note for number, (_, note) in entries.items()}

    def stage(
        self, work: Callable[[int, Any], Iterable[_Parcel]], numbers: Sequence[int]
    ) -> DataFrame:
        if os.getpid() != self._owner:
            raise fork_error("a Spark session")
        checksums = {number: self._checksums[number] for number in numbers}

        def on_items(batches: Batches) -> Iterator[_Parcel]:
            for number, _, pickled in _unpacked(batches):
                if number in checksums:
                    if zlib.crc32(pickled) != checksums[number]:
                        raise changed_error()
                    yield from work(number, pickle.loads(pickled))

        wanted = f"sender = {_ITEM} AND number BETWEEN {numbers[0]} AND {numbers[-1]}"
        return _stage(self._frame.where(f"{wanted} OR number = {_REFUSAL}"), on_items)

    def map(self, work: Callable[[int, Any], Outcome], numbers: Sequence[int]) -> list[Outcome]:
        def outcome(number: int, item: Any) -> list[_Parcel]:
            return [_Parcel.of(number, _NOTE, work(number, item))]

        outcomes = _collected(self.stage(outcome, numbers))
        if len(outcomes) < len(numbers):
            raise changed_error()
        return list(outcomes.values())

    def only(self, numbers: Sequence[int]) -> "SparkStore":
        view = copy(self)
        view.notes = {number: self.notes[number] for number in numbers}
        # The items are released with the store that made them.
        view.whole = self
        return view


def _chunks(selection: Selection, cells: int, batches: Batches) -> Iterator[Columns]:
    """Join Spark's short batches, on each of which the checks would cost more than the work."""

    def joined(waiting: list[pa.RecordBatch]) -> Columns:
        series = selection.from_arrow(pa.Table.from_batches(waiting))
        return selection.chunk(series, lambda _: "a row")

    waiting, n_cells = [], 0
    for batch in batches:
        waiting.append(batch)
        n_cells += len(batch) * len(selection.uses)
        if n_cells >= cells:
            yield joined(waiting)
            waiting, n_cells = [], 0
    if waiting:
        yield joined(waiting)


def _may_run_python(frame: DataFrame) -> bool:
    """Return whether the query calls Python, or hides its plan as on Spark Connect."""
    if not hasattr(frame, "_jdf"):
        return True
    plan = frame._jdf.queryExecution().executedPlan().toString()  # noqa: SLF001
    return any(step in plan for step in ("Python", "InPandas", "InArrow"))


@contextmanager
def _rows_not_weighed(frame: DataFrame) -> Iterator[None]:
    """Lift Spark's limit on the bytes of a batch, unless the user has set either of its limits.

    Spark checks it after every row, which takes longer than all else that it does with the row.
    Its limit on the rows still keeps the batches of a few columns small. But a model that the
    query itself runs in Python may be given wide rows, such as images.
    """
    settings, is_lifted = frame.sparkSession.conf, False
    # A managed service may refuse to change a setting.
    with suppress(AnalysisException):
        is_default = all(settings.get(x, None) is None for x in (_BATCH_BYTES, _BATCH_ROWS))
        if is_default and not _may_run_python(frame):
            settings.set(_BATCH_BYTES, 2**31 - 1)
            is_lifted = True
    try:
        yield
    finally:
        if is_lifted:
            settings.unset(_BATCH_BYTES)


def _sent(scatter: Scatter, origin: int, number: int, item: Any) -> Iterator[_Parcel]:
    for receiver, block in scatter(number, item):
        yield _Parcel.of(receiver, origin << 60 | number, block)


def _runs(cut: Cut, n_runs: int, number: int, item: Any) -> Iterator[tuple[int, Any]]:
    return ((run, x) for run in range(n_runs) if (x := cut(number, item, run)) is not None)


def _received(combine: Combine, describe: Describe, batches: Batches) -> Iterator[_Parcel]:
    for number, parcels in groupby(_unpacked(batches), key=lambda parcel: parcel.number):
        item = combine([pickle.loads(parcel.pickled) for parcel in parcels])
        yield from _stored(number, item, describe(item))


class SparkEngine:
    def __init__(self, request: DataRequest, chunk_cells: int) -> None:
        frame: DataFrame = request.data
        if frame.isStreaming:
            raise InputError(
                "data is a Spark stream, which has no end. Pass one batch, with foreachBatch.",
                "data",
            )
        selection = Selection.of(request, frame.columns)
        # By position, so that no name is ever read as SQL.
        renamed = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
        self._frame = renamed.select(*(f"c{at}" for at in selection.positions))
        self._chunks = partial(_chunks, selection, chunk_cells)

    def read(self, digest: Digest) -> SparkStore:
        chunks = self._chunks

        def parts(batches: Batches) -> Iterator[_Parcel]:
            first = _task().partitionId() * _PARTS_PER_PARTITION
            for number, finish in enumerate(digest(chunks(batches)), first):
                yield from _stored(number, *finish())

        with _rows_not_weighed(self._frame):
            return SparkStore(_stage(self._frame, parts))

    def exchange(
        self,
        senders: Sequence[tuple[SparkStore, Scatter]],
        combine: Combine,
        describe: Describe,
        *,
        tasks: int,
        kept: bool = False,
    ) -> SparkStore:
        blocks = (
            store.stage(partial(_sent, scatter, origin), list(store.notes))
            for origin, (store, scatter) in enumerate(senders)
        )
        delivered = reduce(DataFrame.union, blocks).repartition(tasks, "number")
        ordered = delivered.sortWithinPartitions("number", "sender", "fragment")
        return SparkStore(_stage(ordered, partial(_received, combine, describe)))

    def regroup(
        self, parts: SparkStore, cut: Cut, n_runs: int, combine: Combine, describe: Describe
    ) -> SparkStore:
        senders = [(parts, partial(_runs, cut, n_runs))]
        return self.exchange(senders, combine, describe, tasks=n_runs)
