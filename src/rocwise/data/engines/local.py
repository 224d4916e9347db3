"""The engine of one machine: threads, and scratch files."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from operator import itemgetter
from typing import Any, NamedTuple

from rocwise.core.capacity import free_memory
from rocwise.core.source import Outcome
from rocwise.core.threads import in_order, new_pool, stream_threads
from rocwise.data.column import Columns
from rocwise.data.engines.engine import Combine, Cut, Describe, Digest, Finish, Scatter
from rocwise.data.engines.scratch import WRITERS, Scratch
from rocwise.render.progress import track

# Less work than this is not worth a thread, and the work on one part or range takes no more.
_THREADED_BYTES = 2**20
_WORKER_BYTES = 2**28
# Sorting or merging rows needs less: so many times their size, or an eighth of the above.
_GROWTH = 6


def _bytes_for_rows(n_bytes: int) -> int:
    return max(_GROWTH * n_bytes, _WORKER_BYTES // 8)


def _in_turns(
    work: Callable[[int], Outcome],
    numbers: Sequence[int],
    n_bytes: int,
    description: str,
    worker_bytes: int,
) -> list[Outcome]:
    """Call `work` on the numbers, with as many threads as there is memory for."""
    most = 1 if n_bytes < _THREADED_BYTES else free_memory() // worker_bytes
    outcomes = stream_threads(work, numbers, elements=n_bytes, most=most)
    return list(track(outcomes, len(numbers), description))


class LocalStore(NamedTuple):
    """Items that are combined anew for each use, which costs less than writing them down."""

    scratch: Scratch
    combine: Combine
    notes: Mapping[int, Any]
    worker_bytes: int = _WORKER_BYTES

    @classmethod
    def of_rows(cls, scratch: Scratch, notes: Mapping[int, Any]) -> "LocalStore":
        """Return a store whose items were written whole, and hold rows."""
        return cls(scratch, itemgetter(0), notes, _bytes_for_rows(scratch.largest))

    def map(
        self,
        work: Callable[[int, Any], Outcome],
        numbers: Sequence[int],
        description: str = "Going along the curve",
    ) -> list[Outcome]:
        def on_item(number: int) -> Outcome:
            return work(number, self.combine(self.scratch.get(number)))

        size = sum(self.scratch.n_bytes[number] for number in numbers)
        return _in_turns(on_item, numbers, size, description, self.worker_bytes)

    def only(self, numbers: Sequence[int]) -> "LocalStore":
        return self._replace(notes={number: self.notes[number] for number in numbers})


class LocalEngine(NamedTuple):
    chunks: Generator[Columns, None, None]

    def read(self, digest: Digest) -> LocalStore:
        scratch = Scratch()

        def write(numbered: tuple[int, Finish]) -> tuple[int, Any]:
            number, finish = numbered
            item, note = finish()
            scratch.add(number, item)
            return number, note

        # Items are finished and written while the next is read.
        with closing(self.chunks), new_pool(WRITERS) as writers:
            notes = dict(in_order(writers, write, enumerate(digest(self.chunks)), WRITERS))
        return LocalStore.of_rows(scratch, notes)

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

        need = _WORKER_BYTES if kept else _bytes_for_rows(scratch.largest)
        notes = received._replace(worker_bytes=need).map(noted, numbers, "Merging")
        return store._replace(notes=dict(zip(numbers, notes, strict=True)))

    def regroup(
        self, parts: LocalStore, cut: Cut, n_runs: int, combine: Combine, describe: Describe
    ) -> LocalStore:
        """Each run is read from the files of the parts, so no row is written again."""
        items = {number: parts.scratch.get(number, unread=True)[0] for number in parts.notes}
        scratch, notes = Scratch(), {}

        def bring_together(run: int) -> None:
            if blocks := [x for each in items.items() if (x := cut(*each, run)) is not None]:
                scratch.add(run, item := combine(blocks))
                notes[run] = describe(item)

        size = sum(parts.scratch.n_bytes.values())
        _in_turns(bring_together, range(n_runs), size, "Merging", _bytes_for_rows(size // n_runs))
        return LocalStore.of_rows(scratch, dict(sorted(notes.items())))
