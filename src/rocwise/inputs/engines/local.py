"""The engine of one machine: threads, and scratch files."""

import pickle
import tempfile
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from rocwise.errors import InputError
from rocwise.inputs.engines.capacity import free_memory
from rocwise.inputs.engines.engine import Chunk, Combine, Digest, Scatter
from rocwise.render.progress import track
from rocwise.source import Outcome
from rocwise.threads import THREADED_FROM, stream_threads

# Scratch up to this size stays in memory.
_UNSPILLED_BYTES = 2**24
# The most that the work on one part or range takes.
_WORKER_BYTES = 2**29

# Where an object starts in a scratch file, and its length.
Place: TypeAlias = tuple[int, int]


class Scratch:
    """Objects in a file that only its owner can read, and that goes when the process does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_UNSPILLED_BYTES, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def put(self, item: Any) -> Place:
        pickled = memoryview(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        with self._lock:
            start = self._file.seek(self.size)
            try:
                while (done := self._file.tell() - start) < len(pickled):
                    self._file.write(pickled[done:])
            except OSError as error:
                raise InputError(
                    f"Sorted scores cannot be written to {tempfile.gettempdir()}: "
                    f"{error.strerror}. Make room there, or set the environment variable TMPDIR "
                    "to another folder."
                ) from error
            self.size += len(pickled)
        return start, len(pickled)

    def get(self, start: int, length: int) -> Any:
        with self._lock:
            self._file.seek(start)
            pickled = self._file.read(length)
        return pickle.loads(pickled)


def _run(
    work: Callable[[int], Outcome], numbers: Sequence[int], size: int, description: str
) -> list[Outcome]:
    """Do `size` bytes of work on as many threads as the cores and the memory allow."""
    if len(numbers) < 2 or size < 8 * THREADED_FROM:
        return [work(number) for number in numbers]
    turns = threading.Semaphore(max(1, free_memory() // _WORKER_BYTES))

    def in_turn(number: int) -> Outcome:
        with turns:
            return work(number)

    return list(track(stream_threads(in_turn, numbers, elements=size), len(numbers), description))


class LocalShelf(NamedTuple):
    scratch: Scratch
    places: Mapping[int, Place]
    notes: Mapping[int, Any]

    @classmethod
    def of(cls, scratch: Scratch, entries: Mapping[int, tuple[Place, Any]]) -> "LocalShelf":
        places = {number: place for number, (place, _) in entries.items()}
        return cls(scratch, places, {number: note for number, (_, note) in entries.items()})

    def map(
        self,
        work: Callable[[int, Any], Outcome],
        numbers: Sequence[int],
        description: str = "Going along the curve",
    ) -> list[Outcome]:
        def on_item(number: int) -> Outcome:
            return work(number, self.scratch.get(*self.places[number]))

        size = sum(self.places[number][1] for number in numbers)
        return _run(on_item, numbers, size, description)


class LocalEngine(NamedTuple):
    chunks: Iterable[Chunk]

    def read(self, digest: Digest) -> LocalShelf:
        scratch = Scratch()
        entries = [(scratch.put(item), note) for item, note in digest(self.chunks)]
        return LocalShelf.of(scratch, dict(enumerate(entries)))

    def exchange(
        self, senders: Sequence[tuple[LocalShelf, Scatter]], combine: Combine, *, tasks: int
    ) -> LocalShelf:
        blocks, combined = Scratch(), Scratch()
        # There can be millions of blocks, so their places are packed: start, length, start, ...
        sent: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        lock = threading.Lock()
        for shelf, scatter in senders:

            def send(number: int, item: Any, scatter: Scatter = scatter) -> None:
                for receiver, block in scatter(number, item):
                    place = blocks.put(block)
                    with lock:
                        sent[receiver].extend(place)

            shelf.map(send, list(shelf.notes), "Sorting")

        def receive(number: int) -> tuple[Place, Any]:
            places = sent[number]
            item, note = combine(list(map(blocks.get, places[::2], places[1::2])))
            return combined.put(item), note

        numbers = sorted(sent)
        entries = _run(receive, numbers, blocks.size, "Merging")
        return LocalShelf.of(combined, dict(zip(numbers, entries, strict=True)))
