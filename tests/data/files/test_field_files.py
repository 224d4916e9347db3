"""Synthetic files in the forms that users keep. The right values are scikit-learn's."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocwise as rw

FIELD = Path(__file__).parent / "field"
AT_A_YEAR = "--score marker --horizon 365 --method textbook"
CNSR = f"survival cnsr.csv --truth CNSR --time AVAL {AT_A_YEAR}"
DEATHS = (
    "survival two_times.csv --truth vital_status --positive dead --censored alive "
    f"--time days_to_death {AT_A_YEAR}"
)
FINDINGS = (
    "multilabel blank_negative.csv --truth a --truth b --score p_a --score p_b --positive 1 "
    "--negative 0"
)


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.chdir(FIELD)
    return lambda command: cli(*shlex.split(command))


@pytest.mark.parametrize(
    "command",
    [
        f"{CNSR} --positive 0 --censored 1",
        f"{DEATHS} --time days_to_last_follow_up",
        f"survival dates.csv --truth status --start entry --time exit {AT_A_YEAR}",
        f"survival closed_at_horizon.csv --truth status --time days {AT_A_YEAR}",
    ],
)
def test_each_form_of_one_cohort_gives_its_auc(run, command):
    (horizon,) = json.loads(run(f"{command} --json").out)["horizons"].values()
    assert horizon["curves"]["marker"]["auc"] == pytest.approx(0.774279, abs=5e-7)


def test_a_difference_of_dates_gives_that_auc():
    rows = pl.read_csv(FIELD / "dates.csv", try_parse_dates=True)
    time = rows["exit"] - rows["entry"]
    result = rw.survival(rows["status"], rows["marker"], time=time, horizons=365, method="textbook")
    assert result.horizons[365].aucs["marker"].value == pytest.approx(0.774279, abs=5e-7)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (CNSR, "Which value is the event?"),
        (DEATHS, "add it to --time"),
        ("analyze two_visits.csv --truth outcome --score marker", "No row has both outcome and"),
        ("multilabel tags.csv --truth tags --score p_a --score p_b", "joined by a bar"),
        ("multiclass tags.csv --truth tags --score a=p_a --score b=p_b", "joined by a bar"),
        ("analyze tags.csv --truth tags --score p_a", "joined by a bar"),
    ],
)
def test_a_refusal_names_the_layout(run, command, message):
    found = run(command)
    assert (found.status, message in found.err) == (2, True), found.err


def test_comments_above_the_header_are_skipped(tmp_path):
    overview = rw.columns(FIELD / "cbio.txt")
    assert (overview.n_rows, overview.columns[0].name) == (120, "PATIENT_ID")
    (tmp_path / "a.csv").write_text("#,y,x\n1,0,<2\n2,1,4\n3,0,3\n4,1,5\n")
    assert [each.name for each in rw.columns(tmp_path / "a.csv").columns] == ["#", "y", "x"]


def test_twin_columns_are_one_if_they_are_identical(tmp_path):
    rows = pd.read_csv(FIELD / "same_name.csv").set_axis(["y", "score", "score"], axis=1)
    expected = pytest.approx(roc_auc_score(rows["y"], rows.iloc[:, 1]))
    for data in (FIELD / "same_name.csv", rows):
        assert rw.roc("y", "score", data=data).auc == expected
        assert rw.analyze("y", "column 2", data=data).curves[0].auc.value == expected
    rows.iloc[-1, 2] = 9
    rows.to_csv(tmp_path / "a.csv", index=False)
    for data in (tmp_path / "a.csv", rows):
        with pytest.raises(rw.InputError, match="pick one as 'column 2'"):
            rw.roc("y", "score", data=data)
        assert rw.roc("y", "column 2", data=data).auc == expected
        assert rw.roc("y", "column 3", data=data).auc != expected


def test_an_accumulator_refuses_a_column_for_each_class():
    rows, total = pl.read_csv(FIELD / "onehot.csv").to_numpy(), rw.Accumulator()
    with pytest.raises(rw.InputError, match="pooled into one curve"):
        total.update(rows[:, :2], rows[:, 2:])
    total.update(rows[:, 1], rows[:, 3])
    assert total.result().auc == pytest.approx(0.842801, abs=5e-7)


@pytest.mark.parametrize("blank", ["''", "'(blank)'"])
def test_blank_findings_are_negative_when_named(run, blank):
    found = json.loads(run(f"{FINDINGS} --negative {blank} --json").out)
    assert found["auc"]["value"] == pytest.approx(0.799975, abs=5e-7)


def test_blank_findings_are_otherwise_left_out():
    call = {"data": FIELD / "blank_negative.csv", "positive": 1, "negative": 0, "missing": "drop"}
    rows = rw.multilabel(["a", "b"], ["p_a", "p_b"], **call).tidy().drop_nulls("score")
    assert (rows["n_positive"] + rows["n_negative"]).unique().sort().to_list() == [45, 53]


TRUTH = [1, None, 1, None, 9, 0, 1, None]
SCORE = [5, 1, 3, 4, 0, 2, 7, 6]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_missing_code_is_not_a_blank(tmp_path, ending):
    getattr(pl.DataFrame({"y": TRUTH, "x": SCORE}), f"write_{ending}")(path := tmp_path / "a")
    curve = rw.roc(
        "y", "x", data=path, positive=1, negative=[0, ""], missing_code=9, missing="drop"
    )
    assert (curve.n_negative, curve.auc) == (4, 9 / 12)


def test_blanks_in_memory_and_in_parts():
    rows, named = pl.DataFrame({"y": TRUTH, "x": SCORE}), {"positive": 1, "negative": [0, ""]}
    total = rw.Accumulator(**named)
    total.update(np.array(TRUTH, float), SCORE)
    curves = [rw.roc("y", "x", data=x, **named) for x in (rows, rows.lazy(), rows.to_pandas())]
    assert {x.auc for x in (*curves, total.result(), rw.roc(TRUTH, SCORE, **named))} == {9 / 12}
    with pytest.raises(rw.InputError, match="negative is 'typo'"):
        rw.roc(["a", "", "a", ""], [1, 2, 3, 4], negative="typo")


@pytest.mark.parametrize("named", ["--censored ''", "--censored '' --positive 1"])
def test_a_blank_status_is_censored_when_named(run, tmp_path, named):
    rows = pl.read_csv(FIELD / "closed_at_horizon.csv")
    rows.with_columns(pl.col("status").replace(0, None)).write_csv(path := tmp_path / "a.csv")
    command = f"survival '{path}' --truth status --time days {AT_A_YEAR} --json"
    assert '--censored to "(blank)"' in run(command).err
    (horizon,) = json.loads(run(f"{command} {named}").out)["horizons"].values()
    assert horizon["curves"]["marker"]["auc"] == pytest.approx(0.774279, abs=5e-7)


def test_a_category_spelled_na_can_be_kept(run, tmp_path):
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"y": random.integers(0, 2, 90), "x": random.random(90), "region": ["EU", "NA", None] * 30}
    )
    rows.write_csv(path := tmp_path / "a.csv")
    for data in (path, rows, rows.lazy()):
        study = rw.analyze("y", "x", data=data, by="region", not_missing="NA")
        assert list(study.groups) == ["EU", "NA", "(missing)"]
    assert "NA (30)" in run(f"columns '{path}' --not-missing NA").out
    model = rw.fit("y", ["x", "region"], data=path, not_missing="NA", missing="drop")
    assert model.n_positive + model.n_negative == 60
    assert np.isnan(model.predict(path)).sum() == 30
    with pytest.raises(rw.InputError, match="only words that would otherwise mean missing"):
        rw.roc("y", "x", data=path, not_missing="EU")


@pytest.mark.parametrize(
    ("file", "start"),
    [
        ("readings.csv", "readers --truth truth --score score --reader reader --case case --modal"),
        ("cnsr.csv", "survival --truth CNSR --positive 0 --censored 1 --score marker --time AVAL"),
        ("dates.csv", "survival --truth status --score marker --time exit --start entry"),
        ("cbio.txt", "survival --truth OS_STATUS --positive 1:DECEASED --censored 0:LIVING"),
        ("two_times.csv", "survival --truth vital_status --positive dead --censored alive"),
        ("wide.csv", "readers --truth truth --wide {reader}_{modality}"),
        ("same_name.csv", "analyze --truth y --score score"),
        (rw.example("cohort"), "survival --truth status --positive died --censored alive"),
        (rw.example("readings"), "readers --truth cancer --score rating --reader reader"),
        (rw.example("photos"), "multilabel --truth cat --truth dog"),
        (rw.example("markers"), "analyze --truth outcome"),
    ],
)
def test_columns_suggests_the_analysis_that_fits(run, file, start):
    overview = rw.columns(file)
    _, analysis, path, *words = shlex.split(overview.command)
    assert " ".join([analysis, *words]).startswith(start)
    assert overview.to_dict()["analysis"] == analysis
    assert run(shlex.join([analysis, path, *words])).status == 0


def test_the_event_among_three_codes_is_not_guessed(tmp_path):
    (tmp_path / "a.csv").write_text("status,dtime,x\n0,5,1.5\n1,7,2\n2,3,3\n2,9,1\n")
    found = rw.columns(tmp_path / "a.csv")
    assert (found.arguments, found.command) == (
        {"truth": "status", "scores": "x", "time": "dtime"},
        "",
    )


def test_follow_up_is_never_a_score_nor_are_readings_pooled(tmp_path):
    pl.read_csv(FIELD / "closed_at_horizon.csv").drop("marker").write_csv(tmp_path / "a.csv")
    pl.read_csv(FIELD / "readings.csv").drop("modality").write_csv(tmp_path / "b.csv")
    pl.read_csv(FIELD / "readings.csv").rename({"case": "acc"}).write_csv(tmp_path / "c.csv")
    found = [rw.columns(tmp_path / name) for name in ("a.csv", "b.csv", "c.csv")]
    assert [x.analysis for x in found] == ["survival", "readers", "readers"]
    assert not any(x.command for x in found)
    assert "joined by a bar" in rw.columns(FIELD / "tags.csv").notes[-1]
