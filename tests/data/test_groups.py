"""Asking for subgroups never changes the overall result."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocwise as rw

RNG = np.random.default_rng(14)
TRUTH = RNG.integers(0, 2, 120)
TABLE = pl.DataFrame(
    {
        "y": TRUTH,
        "risk": 1 / (1 + np.exp(0.5 - TRUTH - RNG.normal(size=120))),
        "sex": ["F", "M", "F", None, "M", "NA", "F", "(Missing)"] * 15,
        "ward": [1.0, 2.0, 1.0, np.nan, 2.0, None, 1.0, None] * 15,
        "dose": [0.5, 1.5, 2.5] * 40,
        "bmi": RNG.normal(25, 3, 120).round(1),
    }
)
KNOWN = pl.col("sex").is_in(["F", "M"]).fill_null(value=False)
LACKING = TABLE.filter(~KNOWN)
IN_MEMORY_AND_IN_PARTS = pytest.mark.parametrize("data", [TABLE, TABLE.lazy()])


@IN_MEMORY_AND_IN_PARTS
@pytest.mark.parametrize("by", ["sex", "ward"])
@pytest.mark.parametrize("missing", ["raise", "drop"])
def test_rows_without_a_group_stay_in_the_study(data, by, missing):
    study = rw.analyze("y", "risk", by=by, data=data, missing=missing)
    whole, groups = study.all_rows[0], study.curves
    assert whole.auc.value == pytest.approx(roc_auc_score(TRUTH, TABLE["risk"]))
    assert [each.group for each in groups][2:] == ["(missing)"]
    assert groups[2].auc.value == pytest.approx(roc_auc_score(LACKING["y"], LACKING["risk"]))
    assert f"{by} is missing in 45 rows" in " ".join(study.notes)


@pytest.mark.parametrize(
    ("data", "options"),
    [(TABLE, {}), (TABLE.lazy(), {}), (TABLE, {"measure": "average-precision"})],
)
def test_rows_without_a_group_are_in_no_test(data, options):
    found = rw.compare_groups("y", "risk", by="sex", data=data, **options)
    known = rw.compare_groups("y", "risk", by="sex", data=TABLE.filter(KNOWN), **options)
    assert [(pair.first, pair.second) for pair in found.pairs] == [("F", "M")]
    assert found.pairs[0].adjusted_p_value == pytest.approx(known.pairs[0].p_value)
    assert found.overall.p_value == pytest.approx(known.overall.p_value)
    assert found.estimates["(missing)"].low < found.estimates["(missing)"].value


def test_risks_without_a_group_stay_in_the_validation():
    found = rw.risk("y", "risk", by="sex", data=TABLE)
    assert found.to_dict()["models"] == rw.risk("y", "risk", data=TABLE).to_dict()["models"]
    assert list(found.groups) == ["F", "M", "(missing)"]
    assert found.groups["(missing)"].n_positive == LACKING["y"].sum()


@IN_MEMORY_AND_IN_PARTS
def test_there_is_no_empty_group_of_rows_dropped_for_another_reason(data):
    data = data.with_columns(risk=pl.when(KNOWN).then("risk"))
    study = rw.analyze("y", "risk", by="sex", data=data, missing="drop")
    assert "(missing)" not in str(study)


@IN_MEMORY_AND_IN_PARTS
def test_a_measurement_or_an_empty_column_is_refused(data):
    commas = data.with_columns(pl.col("bmi").cast(pl.String).str.replace(".", ",", literal=True))
    for table in (data, commas):
        with pytest.raises(rw.InputError, match="bmi looks like a measurement"):
            rw.analyze("y", "risk", by="bmi", data=table)
    with pytest.raises(rw.InputError, match="sex is missing in every row"):
        rw.analyze("y", "risk", by="sex", data=data.with_columns(sex=pl.lit("")))
    assert list(rw.compare_groups("y", "risk", by="dose", data=data).curves) == [
        "0.5",
        "1.5",
        "2.5",
    ]


def test_a_measurement_is_judged_by_its_subjects():
    with pytest.raises(rw.InputError, match="bmi looks like a measurement"):
        rw.risk("y", "risk", by="bmi", data=TABLE)
    counted = TABLE.head(12).with_columns(n=10)
    assert len(rw.compare_groups("y", "risk", by="dose", frequency="n", data=counted).curves) > 1


def test_rows_without_a_group_are_no_part_of_a_pilot():
    pilots = (
        rw.compare_groups("y", "risk", by="sex", data=x) for x in (TABLE, TABLE.filter(KNOWN))
    )
    found, known = (rw.plan.compare(pilot=each, power=0.8).n_total for each in pilots)
    assert found == known


def test_the_headings_of_columns(tmp_path):
    TABLE.write_csv(tmp_path / "table.csv")
    assert "ColumnKind" not in str(rw.columns(tmp_path / "table.csv"))
