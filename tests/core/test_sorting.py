"""The faster sorts and searches give exactly what NumPy's own do."""

import numpy as np
import pytest

from rocwise.core.sorting import CountingSort, bins_of, places_among, sort_order

RECODINGS = {
    "floats": np.positive,
    "float32": np.float32,
    "ties": lambda x: x.round(2),
    "one value": np.zeros_like,
    "crowded": lambda x: np.exp(20 * x),
    "infinite": lambda x: np.where(np.abs(x) > 3, x * np.inf, x),
    "vast": lambda x: x * 3e307,
    "tiny": lambda x: x * 1e-320,
    "bytes": lambda x: (x * 20).astype(np.int8),
    "beyond floats": lambda x: 2**62 + (x * 3_000).astype(np.int64),
    "unsigned": lambda x: np.abs(x).view(np.uint64) << 1,
}


@pytest.mark.parametrize("recode", RECODINGS.values(), ids=RECODINGS)
@pytest.mark.parametrize(("n_among", "n_keys"), [(9_000, 4_000), (3, 4_000), (50_000, 70_000)])
def test_places_are_those_of_a_binary_search(recode, n_among, n_keys):
    random = np.random.default_rng(0)
    among, keys = (np.sort(recode(random.normal(size=n))) for n in (n_among, n_keys))
    assert np.array_equal(places_among(among, keys), among.searchsorted(keys))


@pytest.mark.parametrize("kind", ["floats", "ties", "one value", "crowded"])
@pytest.mark.parametrize("n_edges", [0, 1, 3_000])
def test_bins_are_those_of_a_binary_search(kind, n_edges):
    keys = RECODINGS[kind](np.random.default_rng(0).normal(size=70_000))
    edges = np.sort(keys[:n_edges])
    assert np.array_equal(bins_of(edges, keys), edges.searchsorted(keys))


@pytest.mark.parametrize("recode", [*RECODINGS.values(), np.signbit], ids=[*RECODINGS, "signs"])
@pytest.mark.parametrize(("n_rows", "n_codes"), [(0, 3), (1, 1), (40, 256), (9_000, 7)])
def test_a_counting_sort_is_a_stable_sort(recode, n_rows, n_codes):
    random = np.random.default_rng(0)
    codes, values = random.integers(0, n_codes, n_rows), recode(random.normal(size=2 * n_rows))[::2]
    values.flags.writeable = False
    sort = CountingSort(codes, n_codes)

    expected = values[codes.argsort(kind="stable")]
    np.testing.assert_array_equal(sort.ordered(values), expected, strict=True)
    assert sort.edges.tolist() == [0, *np.bincount(codes, minlength=n_codes).cumsum()]


@pytest.mark.parametrize("recode", RECODINGS.values(), ids=RECODINGS)
def test_the_order_is_that_of_a_stable_sort(recode):
    # Rounding leaves zeros of both signs.
    keys = recode(np.random.default_rng(0).normal(size=9_000))
    order, ordered = sort_order(keys)
    assert np.array_equal(order, keys.argsort(kind="stable"))
    assert np.array_equal(ordered, np.sort(keys))
