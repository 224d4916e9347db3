"""`risk` with a follow-up. Its numbers are held against R in tests/peers."""

import json
import pickle

import numpy as np
import polars as pl
import pytest

import rocwise as rw

FILE = "examples/cohort.csv"
CALL = {"time": "years", "horizon": 5, "positive": "died", "censored": "alive"}


def validated(data=FILE, **options):
    return rw.risk("status", "risk_5y", data=data, **CALL | options)


def test_the_report_accounts_for_the_censored(cli):
    result = validated()
    timed = rw.survival(
        "status", "risk_5y", data=FILE, time="years", horizons=5, positive="died", censored="alive"
    ).horizons[5]
    assert result.models["risk_5y"].auc == timed.aucs["risk_5y"]
    document = pickle.loads(pickle.dumps(result)).to_document()
    assert f"{timed.n_censored} had been censored" in document.findings[0]
    assert any("let censoring depend on risk_5y" in note for note in document.notes)
    printed = cli(*result.provenance.command.split()[1:], "--json").json
    assert printed.pop("record")["options"]["censoring"] == "cox"
    assert printed == json.loads(json.dumps(result.without_record()))
    assert printed["followed"]["n_at_risk"] == timed.n_at_risk


def test_right_risks_are_calibrated_when_censoring_depends_on_them():
    rng = np.random.default_rng(0)
    score = rng.normal(size=30_000)
    event, leaving = rng.exponential(2.5 * np.exp(-score)), rng.exponential(1.6 * 2.0**-score)
    risk, time = -np.expm1(-np.exp(score) / 2.5), np.minimum(event, leaving)
    cox, biased = (
        rw.risk(event <= leaving, risk, time=time, horizon=1, censoring=x).models["risk"]
        for x in (None, "kaplan-meier")
    )
    assert cox.observed_expected.low < 1 < cox.observed_expected.high
    assert cox.slope.low < 1 < cox.slope.high
    assert biased.observed_expected.high < 0.96


def test_each_group_has_its_own_censoring():
    group = pl.when(pl.col("years") < 0.1).then(0).otherwise(1 + (pl.col("age") > 50))
    rows = pl.read_csv(FILE).with_columns(group=group)
    result = validated(rows, by="group")
    alone = validated(rows.filter(group=2)).models["risk_5y"]
    assert result.groups["2"].models["risk_5y"].brier == alone.brier
    assert any("group = 0" in note and "Nobody was followed" in note for note in result.notes)


def test_copies_in_one_cluster_add_no_precision():
    rows = pl.read_csv(FILE).with_row_index()
    once, twice = (
        validated(each, cluster=cluster, censoring="kaplan-meier")
        for each, cluster in ((rows, None), (pl.concat([rows, rows]), "index"))
    )
    for name in ("auc", "brier", "slope", "observed_expected"):
        first, second = (getattr(each.models["risk_5y"], name) for each in (once, twice))
        assert second.value == pytest.approx(first.value, rel=1e-6)
        # A cluster's leverage is divided out twice in the variance, and a subject's once.
        assert second.se == pytest.approx(first.se, rel=1 / 130)


def test_without_censoring_the_estimates_are_the_plain_ones():
    rows = pl.read_csv(FILE).with_columns(status=1)
    timed = validated(rows, positive=None, censored=None).to_frame()
    plain = rw.risk(rows["years"] <= 5, rows["risk_5y"]).to_frame()
    names = ["auc", "slope", "intercept", "observed_expected", "brier", "mean_error"]
    assert timed[names].row(0) == pytest.approx(plain[names].row(0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": None}, "horizon needs the column"),
        ({"time": None, "horizon": None}, "censored needs the column"),
        (dict.fromkeys(CALL) | {"censoring": "cox"}, "censoring needs the column"),
        ({"horizon": None}, "Set horizon"),
        ({"horizon": 50}, "Nobody was followed"),
        ({"prevalence": 0.1}, "Leave prevalence out"),
        ({"sample_weight": np.ones(400)}, "cannot honour"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(rw.InputError, match=message):
        validated(**options)


def test_the_curve_has_no_lower_limit_where_no_event_was_seen():
    risk = np.linspace(0.001, 0.9, 200)
    event = (risk > 0.3) & (np.arange(200) % 3 > 0)
    model = rw.risk(event, risk, time=np.where(event, 1, 3), horizon=2).models["risk"]
    curve = model.calibration_curve
    assert (curve.low == 0).tolist() == (curve.predicted < risk[event].min()).tolist()
