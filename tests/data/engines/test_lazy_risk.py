"""`risk` beyond memory gives the answers of the same rows in memory."""

import pickle

import numpy as np
import polars as pl
import pytest

import rocwise as rw

THRESHOLDS = [0.1, 0.3, 0.6]


def cohort(n=1_000):
    random = np.random.default_rng(2)
    log_odds = random.normal(-1, 1.2, n)
    truth = random.random(n) < 1 / (1 + np.exp(-0.8 * log_odds))
    new = 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame(
        {
            "truth": truth.astype(np.int8),
            "new": new,
            "old": (new + random.normal(0, 0.15, n)).clip(0, 1).round(2).astype(np.float32),
            "site": random.choice(["north", "south", "west"], n, p=[0.8, 0.197, 0.003]),
            "times": random.integers(0, 4, n),
            "weight": random.choice([1, 1, 2.5, 30], n),
            "thinned": np.where(truth, 1, 20),
        }
    )


def assert_agrees(found, expected, place="result"):
    if isinstance(expected, dict):
        assert list(found) == list(expected), place
        for key in expected.keys() - {"notes", "record", "rows"}:
            assert_agrees(found[key], expected[key], f"{place}.{key}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_agrees(*pair, f"{place}[{at}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-12), place
    else:
        assert found == expected, place


def both(rows, risks, data=None, **options):
    found, expected = (
        rw.risk("truth", risks, data=each, thresholds=THRESHOLDS, **options)
        for each in (rows.lazy() if data is None else data, rows)
    )
    assert_agrees(found.to_dict(), expected.to_dict())
    return found, expected


def test_every_kind_of_input(lazy):
    rows = cohort()
    found, _ = both(rows, "new", lazy(rows))

    errors = (rows["new"] - rows["truth"]).to_numpy() ** 2
    assert found.models["new"].brier.value == pytest.approx(errors.mean(), rel=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"by": "site"},
        {"method": "textbook"},
        {"frequency": "times"},
        {"sample_weight": "thinned"},
        {"sample_weight": "weight", "frequency": "times", "by": "site"},
        {"prevalence": 0.05},
        {"prevalence": 0.05, "sample_weight": "weight"},
    ],
)
def test_pairs_under_each_design(options):
    found, expected = both(cohort(), ["new", "old"], **options)

    assert str(pickle.loads(pickle.dumps(found))) == str(expected)
    assert found.notes == expected.notes


def test_sorted_rows_with_gaps_and_awkward_risks():
    rows = cohort().sort("truth", "new")
    rows = rows.with_columns(
        pl.when(pl.int_range(pl.len()) % 50 > 0).then(100 * pl.col("new")).alias("risk %"),
        constant=0.25,
        separating=0.1 + 0.8 * pl.col("truth"),
        rare=(pl.col("new") ** 6 - 1e-7).clip(0),
    )
    found, _ = both(rows, ["risk %", "constant", "separating", "rare"], missing="drop")

    others = np.sort(rows.drop_nulls().filter(pl.col("rare") > 0)["rare"])
    assert f"inwards by {others[int(np.ceil(len(others) / 10)) - 1]:.3g}" in " ".join(found.notes)
    assert found.models["separating"].slope is None


def test_refusals():
    rows = cohort().with_columns(points=50 * pl.col("new")).lazy()
    with pytest.raises(rw.InputError, match=r"points runs from .* outside\. If these are percen"):
        rw.risk("truth", "points", data=rows)
    with pytest.raises(rw.InputError, match=r"with .?cluster.? needs all rows in memory"):
        rw.risk("truth", "new", data=rows, cluster="times")
    with pytest.raises(rw.InputError, match=r"horizon.? needs all rows in memory"):
        rw.risk("truth", "new", data=rows, time="weight", horizon=2)
