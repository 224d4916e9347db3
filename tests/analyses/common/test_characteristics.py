"""The table of characteristics against Polars, in each analysis that has one."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import rocwise as rw

rng = np.random.default_rng(0)
ROWS = pl.DataFrame(
    {
        "died": np.arange(90) % 3 == 0,
        "risk": rng.uniform(0.1, 0.9, 90),
        "days": rng.uniform(1, 100, 90),
        "age": [None, *rng.normal(60, 9, 89).round()],
        "sex": ["NA", None, *rng.choice(["f", "m"], 88)],
        "stage": rng.integers(1, 5, 90),
        "count": rng.integers(0, 4, 90),
    }
)
COLUMNS = ["age", "sex", "stage"]
ANALYSES = [rw.analyze, rw.risk, partial(rw.survival, time="days", horizons=50)]


def by_polars(rows):
    age, known = rows["age"], rows.filter(pl.col("sex") != "NA")
    quartiles = (age.quantile(each, "linear") for each in (0.25, 0.5, 0.75))
    numbers = dict(zip(("q1", "median", "q3"), quartiles, strict=True))
    numbers |= {
        "n": age.count(),
        "n_missing": age.null_count(),
        "mean": age.mean(),
        "sd": age.std(),
    }
    return numbers, dict(known["sex"].value_counts().rows())


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_table_is_right_and_changes_no_result(analysis, tmp_path):
    ROWS.write_csv(path := tmp_path / "a.csv")
    found = analysis("died", "risk", data=path, describe=COLUMNS, names={"age": "Age (years)"})
    table = found.to_dict()["characteristics"]
    numbers, counts = by_polars(ROWS.filter("died"))
    age, sex = (next(iter(table[x]["by_outcome"].values())) for x in ("age", "sex"))

    assert (age, sex["counts"]) == (pytest.approx(numbers), counts)
    assert list(table["stage"]["all"]["counts"]) == ["1", "2", "3", "4"]
    assert found.tidy().equals(analysis("died", "risk", data=path).tidy())
    assert found.n_dropped == 0
    assert "Age (years)" in repr(found)
    assert f"{counts['f']} ({100 * counts['f'] / sum(counts.values()):.1f}%)" in repr(found)


def test_it_is_of_the_analysed_subjects_in_each_table():
    rows = ROWS.with_columns(pl.when(pl.col("days") > 10).then("risk"))
    options = {"describe": COLUMNS, "missing": "drop", "frequency": "count"}
    found = rw.analyze("died", "risk", data=rows[:45], test=rows[45:], **options).to_dict()
    for key, own in (("characteristics", rows[:45]), ("held_out_characteristics", rows[45:])):
        own = own.drop_nulls("risk")
        numbers, counts = by_polars(own[np.arange(len(own)).repeat(own["count"])])
        assert found[key]["age"]["all"] == pytest.approx(numbers)
        assert found[key]["sex"]["all"]["counts"] == counts


def test_a_column_of_identifiers_is_refused():
    rows = ROWS.with_columns(who=pl.format("p{}", pl.int_range(90)))
    with pytest.raises(rw.InputError, match="who has 90 labels"):
        rw.risk("died", "risk", data=rows, describe="who")


@pytest.mark.parametrize("analysis", ANALYSES)
def test_data_outside_memory_are_refused(analysis):
    with pytest.raises(rw.InputError, match="needs all rows in memory"):
        analysis("died", "risk", data=ROWS.lazy(), describe="age")
