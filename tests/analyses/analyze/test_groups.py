"""The groups of a study: as studies, as rows of `tidy()`, and in the report."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw

RNG = np.random.default_rng(3)
ILL = RNG.random(600) < 0.4
ROWS = pl.DataFrame(
    {
        "y": ILL,
        "x": RNG.normal(ILL),
        "z": RNG.normal(ILL / 2),
        "sex": RNG.choice(["0", "1"], 600),
        "smoker": RNG.choice(["0", "1"], 600),
        "site": RNG.integers(26, size=600),
    }
)


@pytest.mark.parametrize("data", [ROWS, ROWS.lazy()], ids=["memory", "parts"])
def test_a_group_of_any_column_is_at_the_cutoff_of_all_rows(data):
    study = rw.analyze("y", ["x", "z"], data=data, by=["sex", "smoker"], validate=False)
    own = ROWS.filter(pl.col("smoker") == "1")
    expected = (own.filter("y")["x"] >= study.all_rows[0].cutoff).mean()
    group, tidy = study.groups["smoker:1"], study.tidy()
    rows = tidy.filter(
        pl.col("against").is_null(), measure="sensitivity", score="x", by="smoker", group="1"
    )

    assert list(study.groups) == ["sex:0", "sex:1", "smoker:0", "smoker:1"]
    assert rows["value"].to_list() == pytest.approx([expected])
    assert group.curves[0].operating_point.sensitivity.value == pytest.approx(expected)
    gap = rw.auc(own["y"], own["x"]) - rw.auc(own["y"], own["z"])
    assert group.comparison.pairs[0].difference.value == pytest.approx(gap)
    assert tidy.filter(between="groups", measure="auc").height == 4


def test_only_rows_that_chose_a_cutoff_are_marked_and_no_two_are_alike():
    options = {"grey_zone": (0.9, 0.9), "min_specificity": 0.8, "partial_specificity": (0.8, 1)}
    options |= {"edges": [0, 1], "validate": True, "resamples": 100}
    study = rw.analyze("y", ["x", "z"], data=ROWS[:300], test=ROWS[300:], by="sex", **options)
    at_cutoffs = [each for each in study.entries if "cutoff" in each.details]

    assert {(x.sample, x.chosen) for x in at_cutoffs} == {("data", True), ("test", False)}
    assert not study.tidy().drop("value", "low", "high", "se", "p_value").is_duplicated().any()


def test_a_groups_own_cutoff_is_an_attribute_and_is_not_printed():
    study = rw.analyze("y", "x", data=ROWS, by="sex")
    own = {each.operating_point.printed_cutoff for each in study.curves}
    own.discard(study.all_rows[0].operating_point.printed_cutoff)

    assert own
    assert not any(f">= {cutoff} " in str(study) for cutoff in own)
    assert "Corrected for optimism (sex" not in str(study)


def test_a_group_is_named_and_does_not_say_that_its_cutoffs_were_given():
    rows = ROWS.with_columns(pl.col("z") > 0)
    study = rw.analyze("y", ["x", "z"], data=rows, by="sex", validate=False)
    document = study.groups["1"].to_document()

    assert "(sex: 1)" in document.title
    assert "investigators" not in " ".join(document.methods)
    assert {each.score for each in study.groups["1"].entries if each.chosen} == {"x"}


def test_many_groups_get_a_forest_plot():
    document = rw.analyze("y", "x", data=ROWS, by="site").to_document()

    assert [each.name for each in document.report_figures()[:2]] == ["forest", "roc"]
    assert document.figure("roc").title == "ROC curve"
    assert document.figure("roc-groups").on_request


def test_the_methods_own_up_to_rows_without_a_group():
    rows = ROWS.with_columns(pl.when(pl.int_range(600) >= 30).then("sex"))
    document = rw.analyze("y", "x", data=rows, by="sex", validate=False).to_document()

    assert "No value was missing" not in " ".join(document.methods)
    assert "sex was missing for 30 subjects" in " ".join(document.findings)


def test_a_curve_and_a_table_of_counts_have_a_record():
    curve = rw.roc("y", "x", data=ROWS, direction="lower").to_dict()["record"]
    table = rw.confusion(tp=9, fp=2, fn=1, tn=8).to_dict()["record"]

    assert curve["inputs"] == [{"name": "data", "rows": 600}]
    assert (curve["options"]["direction"], table["options"]["tp"]) == ("lower", 9)
