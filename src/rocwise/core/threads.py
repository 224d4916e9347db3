"""Run NumPy work on the machine's cores, with results in a fixed order."""

from __future__ import annotations

import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Under this many array elements, threads cost more than they save.
THREADED_FROM = 100_000


class _Thread(threading.local):
    is_pooled = False
    is_one_of_many = False


_thread = _Thread()


def cores() -> int:
    """Return the number of cores that this thread may use: one, if its fellows fill the others."""
    if _thread.is_one_of_many:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def reuse_freed_memory() -> None:
    # glibc hands freed memory back at once until it has seen a larger block freed, and the page
    # faults on every temporary array can double a worker's time. This block is never touched.
    np.empty(2**25 - 2**16, np.uint8)


def new_pool(workers: int, *, fills_cores: bool = False) -> ThreadPoolExecutor:
    from concurrent.futures import ThreadPoolExecutor

    reuse_freed_memory()

    def start() -> None:
        _thread.is_pooled, _thread.is_one_of_many = True, fills_cores

    return ThreadPoolExecutor(workers, initializer=start)


@cache
def _helpers() -> ThreadPoolExecutor:
    return new_pool(cores())


# Threads are kept, since each new one would hold on to freed memory of its own.
_streamers = cache(new_pool)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_streamers.cache_clear)
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def map_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], *, elements: float
) -> list[Outcome]:
    """Return `work(item)` for every item. `elements` is the size of the whole job.

    The caller works through the items, and idle threads of a shared pool join in. So calls may
    nest, and a large item takes over the cores that small ones leave. If several items fail, the
    error is that of the first.
    """
    if elements < THREADED_FROM or len(items) < 2:
        return list(map(work, items))
    outcomes: dict[int, Outcome] = {}
    errors: dict[int, Exception] = {}
    waiting = deque(range(len(items)))

    def drain() -> None:
        try:
            for place in iter(partial(_next, waiting), None):
                outcomes[place] = work(items[place])
        except Exception as error:
            errors[place] = error
        finally:
            # After an error or an interrupt, nobody starts another item.
            waiting.clear()

    helpers = [_helpers().submit(drain) for _ in range(min(cores(), len(items)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        try:
            raise errors[min(errors)]
        finally:
            # A traceback refers to this frame, and the cycle would keep the work's arrays.
            errors.clear()
    return [outcomes[place] for place in range(len(items))]


def side_by_side(
    first: Callable[[], Item], second: Callable[[], Outcome], *, elements: float
) -> tuple[Item, Outcome]:
    """Return the outcomes of two calls, made as in `map_threads`."""
    found: list[Any] = map_threads(operator.call, (first, second), elements=elements)
    return found[0], found[1]


def _next(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def stream_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], *, elements: float, most: int = 2**30
) -> Iterator[Outcome]:
    """Yield the outcomes of `map_threads` as they come, for long work that shows its progress.

    At `most` so many items are worked on at once.
    """
    workers = min(cores(), most)
    if elements < THREADED_FROM or min(workers, len(items)) < 2:
        yield from map(work, items)
    elif _thread.is_pooled:
        # A pool's thread must not wait for others that may be waiting for it.
        yield from map_threads(work, items, elements=elements * (workers == cores()))
    else:
        fills_cores = workers == cores() and len(items) >= 4 * workers
        yield from in_order(_streamers(workers, fills_cores=fills_cores), work, items, 4 * workers)


def in_order(
    pool: ThreadPoolExecutor, work: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    """Like `pool.map`, but only so many items `ahead` of the reader.

    In a shared pool, other streams would wait for all of a long one, even an abandoned one.
    """
    queued: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            queued.append(pool.submit(work, item))
            if len(queued) > ahead:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        for each in queued:
            each.cancel()
