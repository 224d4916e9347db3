"""Objects come back from a scratch file as they went in."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rocwise.data.engines import scratch

NUMBERS = np.arange(6_000)


@pytest.fixture(params=["in memory", "in a file", "in a file, without preadv"])
def store(request, monkeypatch):
    if request.param != "in memory":
        monkeypatch.setattr(scratch, "_UNSPILLED_BYTES", 1)
    if "without" in request.param:
        monkeypatch.delattr(scratch.os, "preadv", raising=False)
    return scratch.Scratch()


def test_arrays_of_every_layout(store):
    arrays = [NUMBERS.astype(kind) for kind in ("?", "u1", ">i4", "f2", "g", "U4", "O", "M8[s]")]
    arrays += [NUMBERS[::-1], NUMBERS[::2], NUMBERS[7:], NUMBERS.reshape(-1, 1), NUMBERS[:0]]
    arrays += [NUMBERS.reshape(3, -1).T, np.broadcast_to(2.5, 6_000)]
    store.add(4, arrays)
    store.add(4, "next")

    found, second = store.get(4)
    assert second == "next"
    for each, expected in zip(found, arrays, strict=True):
        np.testing.assert_array_equal(each, expected, strict=True)


def test_long_arrays_from_several_threads(store):
    arrays = [np.arange(at, 30_001 + 7 * at) / 3 for at in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.add, range(40), arrays))
    for at, expected in enumerate(arrays):
        np.testing.assert_array_equal(store.get(at)[0], expected)


def test_an_array_that_is_there_twice_stays_one(store):
    store.add(0, (NUMBERS, NUMBERS))
    ((first, second),) = store.get(0)
    assert first is second
    assert store.n_bytes[0] < 1.1 * NUMBERS.nbytes


@pytest.mark.parametrize("rows", [slice(0, 0), slice(5, 900), slice(5_990, 7_000), slice(None)])
def test_slices_of_an_unread_array(store, rows):
    store.add(0, {"before": NUMBERS / 2, "numbers": NUMBERS})
    unread = store.get(0, unread=True)[0]["numbers"][rows]
    assert len(unread) == len(NUMBERS[rows])
    np.testing.assert_array_equal(np.asarray(unread), NUMBERS[rows], strict=True)


@pytest.mark.parametrize("other", ["i8", "i4", "f4"])
def test_unread_arrays_are_joined_as_others_are(store, other):
    def joined(first, second):
        return np.concatenate([first[5:900][7:], np.arange(3), second[9:], first[:0], first[:11]])

    store.add(0, arrays := (NUMBERS, -NUMBERS.astype(other)))
    found = joined(*store.get(0, unread=True)[0])
    np.testing.assert_array_equal(found, joined(*arrays), strict=True)


@pytest.mark.skipif(not hasattr(scratch.os, "preadv"), reason="needs preadv")
def test_reads_that_stop_early(monkeypatch):
    monkeypatch.setattr(scratch, "_UNSPILLED_BYTES", 1)
    store, read = scratch.Scratch(), scratch.os.preadv
    store.add(0, NUMBERS / 7)
    monkeypatch.setattr(
        scratch.os, "preadv", lambda file, into, start: read(file, [into[0][:1_001]], start)
    )
    np.testing.assert_array_equal(store.get(0)[0], NUMBERS / 7)

    store.files[0].stream.truncate(100)
    with pytest.raises(EOFError):
        store.get(0)
