"""The engine of one machine: threads, and scratch files."""

import mmap
import pickle
import tempfile
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from operator import itemgetter
from typing import IO, Any, NamedTuple

from rocwise.core.errors import InputError
from rocwise.core.source import Outcome
from rocwise.core.threads import stream_threads
from rocwise.data.column import Columns
from rocwise.data.engines.capacity import free_memory
from rocwise.data.engines.engine import Combine, Describe, Digest, Scatter
from rocwise.render.progress import track

# Scratch up to this size stays in memory.
_UNSPILLED_BYTES = 2**24
# Less work than this is not worth a thread, and the work on one part or range takes no more.
_THREADED_BYTES = 2**20
_WORKER_BYTES = 2**28


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing fails to write what nobody will read.
    with suppress(OSError):
        file.close()


class Scratch:
    """Numbered lists of objects, in a file that is its owner's alone and goes with the process."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_UNSPILLED_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        self._end = 0
        # Where each object of a list starts, and where it ends.
        self._bounds: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self.n_bytes: defaultdict[int, int] = defaultdict(int)
        weakref.finalize(self, _discard, self._file)

    def add(self, number: int, content: Any) -> None:
        with self._lock:
            start = self._file.seek(self._end)
            try:
                pickle.dump(content, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"Scores cannot be written to {tempfile.gettempdir()} for sorting: "
                    f"{error.strerror}. Make room there, or set the environment variable TMPDIR "
                    "to another folder."
                ) from error
            self._end = self._file.tell()
            self._bounds[number].extend((start, self._end))
            self.n_bytes[number] += self._end - start

    def _load(self, start: int, end: int) -> Any:
        if self._end <= _UNSPILLED_BYTES:
            with self._lock:
                self._file.seek(start)
                return pickle.load(self._file)
        # Forked processes share a file's position, so it is read through a map.
        skipped = start % mmap.ALLOCATIONGRANULARITY
        size, offset = end - start + skipped, start - skipped
        with mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=offset) as mapped:
            return pickle.loads(memoryview(mapped)[skipped:])

    def get(self, number: int) -> list[Any]:
        bounds = self._bounds[number]
        return list(map(self._load, bounds[::2], bounds[1::2]))


class LocalStore(NamedTuple):
    """Items that are combined anew for each use, which costs less than writing them down."""

    scratch: Scratch
    combine: Combine
    notes: Mapping[int, Any]

    def map(
        self,
        work: Callable[[int, Any], Outcome],
        numbers: Sequence[int],
        description: str = "Going along the curve",
    ) -> list[Outcome]:
        size = sum(self.scratch.n_bytes[number] for number in numbers)
        workers = 1 if size < _THREADED_BYTES else max(1, free_memory() // _WORKER_BYTES)
        turns = threading.Semaphore(workers)

        def on_item(number: int) -> Outcome:
            with turns:
                return work(number, self.combine(self.scratch.get(number)))

        outcomes = stream_threads(on_item, numbers, elements=size * (workers > 1))
        return list(track(outcomes, len(numbers), description))

    def only(self, numbers: Sequence[int]) -> "LocalStore":
        return self._replace(notes={number: self.notes[number] for number in numbers})


class LocalEngine(NamedTuple):
    chunks: Generator[Columns, None, None]

    def read(self, digest: Digest) -> LocalStore:
        scratch, notes = Scratch(), {}
        # One item is written while the next is read.
        with closing(self.chunks), ThreadPoolExecutor(1) as writer:
            written = writer.submit(lambda: None)
            for number, (item, note) in enumerate(digest(self.chunks)):
                written.result()
                written, notes[number] = writer.submit(scratch.add, number, item), note
            written.result()
        return LocalStore(scratch, itemgetter(0), notes)

    def exchange(
        self,
        senders: Sequence[tuple[LocalStore, Scatter]],
        combine: Combine,
        describe: Describe,
        *,
        tasks: int,
        kept: bool = False,
    ) -> LocalStore:
        scratch = Scratch()
        for store, scatter in senders:

            def send(number: int, item: Any, scatter: Scatter = scatter) -> None:
                for receiver, block in scatter(number, item):
                    scratch.add(receiver, block)

            store.map(send, list(store.notes), "Sorting")
        received, numbers = LocalStore(scratch, combine, {}), sorted(scratch.n_bytes)
        store = LocalStore(Scratch(), itemgetter(0), {}) if kept else received

        def noted(number: int, item: Any) -> Any:
            if kept:
                store.scratch.add(number, item)
            return describe(item)

        notes = received.map(noted, numbers, "Merging")
        return store._replace(notes=dict(zip(numbers, notes, strict=True)))
