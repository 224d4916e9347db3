"""Run NumPy work on the machine's cores, with results in a fixed order."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Under this many array elements, starting threads costs more than it saves.
THREADED_FROM = 100_000

_thread = threading.local()


def cores() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _mark_worker() -> None:
    _thread.is_worker = True


def stream_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], *, elements: float
) -> Iterator[Outcome]:
    """Yield `work(item)` in order. `elements` is the size of the whole job.

    Work that is already on a worker thread stays there, so nested calls do not multiply threads.
    """
    if elements < THREADED_FROM or len(items) < 2 or hasattr(_thread, "is_worker"):
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(cores(), len(items)), initializer=_mark_worker) as pool:
        yield from pool.map(work, items)


def map_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], *, elements: float
) -> list[Outcome]:
    """Return `work(item)` for every item; see `stream_threads`."""
    return list(stream_threads(work, items, elements=elements))


def both(first: Callable[[], None], second: Callable[[], None]) -> None:
    """Run one task here and the other on a new thread, even from within a worker."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        elsewhere = pool.submit(second)
        first()
        elsewhere.result()
