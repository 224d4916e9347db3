import contextlib
import gc
import multiprocessing
import threading
import weakref

import brute
import numpy as np
import pytest

import rocwise as rw
from rocwise.core import sorting, threads


def test_nested_work_keeps_its_order_and_raises_its_errors():
    def inner(start):
        return threads.map_threads(lambda each: start + 10 // each, [1, 2, 5], elements=1e9)

    assert threads.map_threads(inner, range(50), elements=1e9) == [
        [k + 10, k + 5, k + 2] for k in range(50)
    ]
    with pytest.raises(ZeroDivisionError):
        threads.map_threads(lambda each: 1 // each, [3, 2, 1, 0, 1], elements=1e9)


def large_interval():
    truth, score = brute.normal_sample(200_000, 900_000, decimals=6)
    return rw.roc(truth, score, sample_weight=1 + np.abs(score)).interval()


def test_answers_do_not_depend_on_the_cores(monkeypatch):
    found = []
    for count in (1, 8):
        for module in (threads, sorting):
            monkeypatch.setattr(module, "cores", lambda count=count: count)
        found.append(large_interval())
    assert found[0] == found[1]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_has_threads_of_its_own():
    expected, context = large_interval(), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(large_interval()))
    child.start()
    assert answers.get(timeout=60) == expected
    child.join()


def test_streams_nest_and_keep_their_threads(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    seen = set()

    def inner(k):
        seen.add(threading.current_thread())
        return list(threads.stream_threads(lambda j: k + j, range(3), elements=1e9))

    for _ in range(20):
        found = threads.stream_threads(inner, range(3), elements=1e9)
        assert list(found) == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
    assert len(seen) <= 2


def test_a_stream_that_nobody_reads_does_not_hold_up_the_next(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    started = []
    # As after an interrupt in its reader, whose traceback a notebook keeps.
    left = threads.stream_threads(started.append, range(1000), elements=1e9)
    next(left)
    assert list(threads.stream_threads(abs, range(1000), elements=1e9)) == list(range(1000))
    assert len(started) < 20


def test_a_stream_raises_its_first_error_and_stops(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    started = []

    def work(k):
        started.append(k)
        if k >= 3:
            raise ValueError(k)

    with pytest.raises(ValueError, match=r"^3$"):
        list(threads.stream_threads(work, range(1000), elements=1e9))
    assert len(started) < 20


def test_the_error_is_that_of_the_first_item_that_fails(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    last_has_failed = threading.Event()

    def work(k):
        if k == 1:
            last_has_failed.wait(10)
        if k == 2:
            last_has_failed.set()
        if k:
            raise ValueError(k)

    for _ in range(20):
        last_has_failed.clear()
        with pytest.raises(ValueError, match=r"^1$"):
            threads.map_threads(work, range(3), elements=1e9)


def test_an_error_keeps_nothing_alive(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 1)
    held = []

    def work(k):
        held.append(weakref.ref(values := np.zeros(3)))
        raise ValueError(len(values))

    gc.disable()
    try:
        with contextlib.suppress(ValueError):
            threads.map_threads(work, range(2), elements=1e9)
        assert held[0]() is None
    finally:
        gc.enable()
