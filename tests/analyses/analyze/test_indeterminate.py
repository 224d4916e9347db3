"""Indeterminate results against the same table recoded by hand."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocwise as rw

rng = np.random.default_rng(0)
ILL = np.arange(120) < 50
ROWS = pl.DataFrame(
    {
        "ill": ILL,
        "true": (rng.normal(size=120) + ILL).round(2),
        "other": (rng.normal(size=120) + ILL).round(2),
        "fails": rng.random(120) < 0.1 + 0.2 * ILL,
        "site": np.array(["invalid", "b"])[np.arange(120) % 2],
        "patient": np.arange(120) // 3,
        "weight": rng.integers(1, 4, 120),
    }
).with_columns(crp=pl.when("fails").then(pl.lit("Invalid")).otherwise(pl.col("true").cast(str)))
ASKED = {"indeterminate": "invalid", "cutoff": 0.5}


def recoded(rows, value, **options):
    rows = rows.with_columns(crp=pl.when("fails").then(value).otherwise("true"))
    return rw.roc("ill", "crp", data=rows, **options).at(0.5)


@pytest.mark.parametrize(
    "design", [{}, {"cluster": "patient"}, {"sample_weight": "weight"}, {"frequency": "weight"}]
)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_bounds_are_the_tables_of_recoded_results(design, direction):
    options, far = design | {"direction": direction}, {"higher": 9, "lower": -9}[direction]
    (curve,) = rw.analyze("ill", "crp", data=ROWS, **ASKED, **options).curves
    found, rest = (
        curve.indeterminate,
        rw.roc("ill", "true", data=ROWS.filter(fails=False), **options),
    )
    counts = ROWS["weight"] if "frequency" in design else pl.Series([1] * 120)

    assert found.as_positive.to_dict() == recoded(ROWS, far, **options).to_dict()
    assert found.as_negative.to_dict() == recoded(ROWS, -far, **options).to_dict()
    assert found.n_positive == counts.filter(ROWS["fails"] & ROWS["ill"]).sum()
    assert found.n_negative == counts.filter(ROWS["fails"] & ~ROWS["ill"]).sum()
    assert curve.auc.value == pytest.approx(rest.auc)


def test_every_form_of_the_score_gives_one_answer(cli, tmp_path):
    coded = ROWS.with_columns(crp=pl.when("fails").then(-9).otherwise("true"))
    mixed = [x if not gone else "invalid" for x, gone in ROWS.select("true", "fails").rows()]
    words = pl.when("fails").then("crp").when(pl.col("true") >= 0.5).then(pl.lit("positive"))
    words = ROWS.with_columns(crp=words.otherwise(pl.lit("negative")))
    ROWS.write_csv(tmp_path / "a.csv", separator=";")
    words.write_csv(tmp_path / "b.csv")
    ordered = {"indeterminate": "invalid", "score_order": ["negative", "positive"]}
    studies = [
        rw.analyze(ILL, mixed, **ASKED),
        rw.analyze("ill", "crp", data=pd.DataFrame(ROWS.to_dict(as_series=False)), **ASKED),
        rw.analyze("ill", "crp", data=coded, indeterminate=[-9], cutoff=0.5),
        rw.analyze("ill", "crp", data=tmp_path / "a.csv", **ASKED),
        rw.analyze("ill", "crp", data=words, **ordered),
        *(
            rw.analyze("ill", "crp", data=x, indeterminate="invalid")
            for x in (words, tmp_path / "b.csv")
        ),
    ]
    expected = recoded(ROWS, 9)
    for study in studies:
        found = study.curves[0].indeterminate.as_positive
        assert (found.sensitivity, found.specificity) == (
            expected.sensitivity,
            expected.specificity,
        )
    flags = ["--truth", "ill", "--score", "crp", "--cutoff", 0.5, "--indeterminate", "invalid"]
    found = cli("analyze", tmp_path / "a.csv", *flags, "--by", "site", "--json").json
    assert found["all_rows"][0]["indeterminate"]["as_positive"]["tp"] == expected.tp
    assert list(found["groups"]) == ["b", "invalid"]


def test_groups_other_scores_and_a_test_table_have_their_own():
    first, test = ROWS.gather_every(2).with_columns(site=pl.col("patient") % 2), ROWS[1::2]
    test = test.with_columns(site=pl.col("patient") % 2)
    study = rw.analyze("ill", ["crp", "other"], data=first, test=test, by="site", **ASKED)
    crp, other = study.all_rows

    assert study.curves[1].indeterminate.as_negative.fn == recoded(first.filter(site=1), -9).fn
    assert crp.held_out.indeterminate.as_positive.fp == recoded(test, 9).fp
    assert (other.indeterminate.n_positive, other.indeterminate.n_negative) == (0, 0)
    assert other.indeterminate.as_positive.tp == len(first.filter("ill", pl.col("other") >= 0.5))
    assert set(study.tidy()["indeterminate"]) == {None, "as positive", "as negative"}
    json.dumps(study.to_dict(), allow_nan=False)


def test_the_printed_rule_gives_the_table_of_all_who_were_tested():
    scores = {"a": [1, 2, 3.01, 5.77, 8, 9, 5.5], "b": [1, 2, 3, 4, 5, 6, "invalid"]}
    study = rw.analyze([0, 0, 0, 1, 1, 1, 0], scores, indeterminate="invalid", validate=False)
    point = study.curves[0].indeterminate.as_positive
    assert (point.tp, point.fp) == (3, 0)
    assert 5.5 < float(point.printed_cutoff) <= 5.77


def test_each_centre_of_a_file_has_its_own(cli, tmp_path):
    ROWS.write_csv(tmp_path / "a.csv")
    flags = ["--truth", "ill", "--score", "crp", "--cutoff", 0.5, "--indeterminate", "invalid"]
    found = cli("analyze", tmp_path / "a.csv", *flags, "--centre", "weight", "--json").json
    own = pl.DataFrame(found["parts"]["2"]).filter(
        measure="specificity", indeterminate="as positive"
    )
    assert own["value"].item() == recoded(ROWS.filter(weight=2), 9).specificity.value


def test_the_report_has_the_three_by_two_table_and_keeps_them_in_the_flow():
    rows = ROWS.with_columns(pl.when(pl.col("patient") != 0).then("crp"))
    with pytest.raises(rw.InputError, match="3 missing values"):
        rw.analyze("ill", "crp", data=rows, **ASKED)
    document = rw.analyze("ill", "crp", data=rows, missing="drop", **ASKED).to_document()
    rows = rows.drop_nulls()
    call = pl.when("fails").then(1).when(pl.col("true") >= 0.5).then(0).otherwise(2)
    table = [[len(rows.filter(call == x, ill=ill)) for ill in (True, False)] for x in range(3)]
    (section,) = (x for x in document.sections if x.heading == "Indeterminate results")
    flow = document.figure("flow")
    lines = [line for box in flow.layers[0].boxes for line in box.lines]

    assert [row[1:] for row in section.blocks[0].rows[1:]] == table
    assert {"In the data (n = 120)", "Excluded (n = 3)", "Tested (n = 117)"} < set(lines)
    assert f"crp >= 0.5: {table[0][0]} / {table[2][0]} / {table[1][0]}" in lines
    assert not flow.on_request


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS.lazy(), {}, "indeterminate needs all rows in memory"),
        (ROWS.filter("fails"), {}, "no result that is not indeterminate"),
        (ROWS, {"indeterminate": "equivocal"}, "'Invalid'.*not a number.*set indeterminate"),
    ],
)
def test_refuses_with_the_cause(rows, options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.analyze("ill", "crp", data=rows, **ASKED | options)
