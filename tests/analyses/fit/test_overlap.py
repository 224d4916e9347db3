"""A test table must not hold what the models were trained on."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw


def table(n=300, seed=0, decimals=9):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    a, b = rng.normal(y, size=(2, n)).round(decimals)
    return pl.DataFrame({"y": y, "a": a, "b": b, "site": rng.choice(["x", "y"], n)})


def fit(train, test, **options):
    return rw.fit("y", ["a", "b", "site"], data=train, test=test, **options)


TRAIN, OTHER = table(), table(100, seed=1)


@pytest.mark.parametrize(
    "test",
    [
        TRAIN.reverse(),
        TRAIN[:12],
        pl.concat([TRAIN, OTHER]),
        pl.concat([OTHER, TRAIN[:15]]),
        TRAIN[:50].with_columns(pl.col("a").cast(pl.Float32), pl.col("site").str.to_uppercase()),
    ],
    ids=["shuffled", "subset", "superset", "some", "saved otherwise"],
)
def test_training_rows_are_refused(test):
    with pytest.raises(rw.InputError, match="more than chance explains") as refused:
        fit(TRAIN, test)
    assert refused.value.option == "test"


@pytest.mark.parametrize("decimals", [0, 1])
def test_rounded_training_rows_are_refused(decimals):
    train = table(decimals=decimals)
    with pytest.raises(rw.InputError, match="more than chance explains"):
        fit(train, train[:150] if decimals else train.reverse())


@pytest.mark.parametrize("decimals", [0, 1, 2])
@pytest.mark.parametrize("sizes", [(40, 40), (1000, 50), (100, 3000)])
def test_rows_that_are_equal_by_chance_pass(decimals, sizes):
    for seed in range(8):
        train, test = table(sizes[0], seed, decimals), table(sizes[1], seed + 100, decimals)
        assert len(fit(train, test).models["logistic"].scores) == sizes[1]


def test_rows_that_were_copied_before_the_split():
    oversampled = pl.concat([TRAIN, TRAIN.filter(y=1)]).sample(fraction=1, shuffle=True, seed=0)
    with pytest.raises(rw.InputError, match="more than chance explains"):
        fit(oversampled[:300], oversampled[300:])
    assert "not copies" in fit(TRAIN.vstack(TRAIN[:5]), OTHER.vstack(TRAIN[:3])).notes[0]


def test_one_shared_row_is_pointed_out():
    assert "1 of the 101 test rows (first row 100)" in fit(TRAIN, OTHER.vstack(TRAIN[:1])).notes[0]


def test_shared_clusters_are_refused_unless_their_rows_are_dropped():
    row = pl.int_range(pl.len())
    train, test = TRAIN.with_columns(id=row // 4), OTHER.with_columns(id=row // 4 + 73)
    with pytest.raises(rw.InputError, match=r"share 2 values of id \(73"):
        fit(train, test, cluster="id")
    test = test.with_columns(a=pl.when(row >= 8).then("a"))
    assert fit(train, test, cluster="id", missing="drop").models["logistic"].roc.n_dropped == 8
