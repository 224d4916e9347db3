"""A measure of risks needs only its function and its row, as CONTRIBUTING.md says."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import rocwise as rw
from rocwise.options.measures import MEASURES, MeasureKind
from rocwise.stats.risk import overall

FILE = Path(__file__).parents[3] / "examples" / "risks.csv"
ROWS = pl.read_csv(FILE)
TRUTH = ROWS["event"].to_numpy()
LOSSES = {x: -np.log(np.where(TRUTH, ROWS[x], 1 - ROWS[x])) for x in ("new", "old")}


@pytest.fixture(autouse=True)
def added(monkeypatch):
    monkeypatch.setitem(MEASURES, "surprise", MeasureKind("mean surprise", "lower", "log"))
    monkeypatch.setitem(overall.RISK_MEASURES, "surprise", None)

    @overall.risk_measure("The mean surprise is the log loss.")
    def surprise(outcomes, risk):
        return overall.mean_loss(outcomes, lambda y: -np.log(np.where(y, risk, 1 - risk)))


def test_it_gets_an_interval_pairs_subgroups_and_its_place_in_the_report():
    result = rw.risk("event", ["new", "old"], data=FILE, by="site", thresholds=0.2)
    found, gap = result.models["new"].surprise, result.pairs[0].surprise.difference
    north, gaps = ROWS.filter(site="north"), LOSSES["new"] - LOSSES["old"]

    assert found.value == pytest.approx(metrics.log_loss(TRUTH, ROWS["new"]))
    assert found.se == pytest.approx(LOSSES["new"].std(ddof=1) / 30, rel=1e-3)
    assert found.low * found.high == pytest.approx(found.value**2)
    assert (gap.value, gap.se) == pytest.approx((gaps.mean(), gaps.std(ddof=1) / 30), rel=1e-3)
    assert result.metrics()["surprise.old.site_north"] == pytest.approx(
        metrics.log_loss(north["event"], north["old"])
    )
    assert len(result.tidy().filter(measure="surprise")) == 3 * 4
    assert result.to_dict()["pairs"][0]["surprise"]["difference"]["value"] == gap.value
    assert pickle.loads(pickle.dumps(result)).models["new"].surprise == found

    document = result.to_document()
    assert f"the mean surprise {found.value:.3f}" in document.findings[1]
    assert sum("Mean surprise" in repr(each) for each in document.sections) == 4
    assert "The mean surprise is the log loss." in document.methods
    assert any(each.startswith("The mean surprise has") for each in document.methods)
    assert "forest-surprise" in [each.name for each in document.figures()]


def test_an_infinite_value_is_none_with_a_note():
    risks = {"sure": np.where(np.arange(900) == TRUTH.argmax(), 0, ROWS["new"]), "old": ROWS["old"]}
    result = rw.risk(TRUTH, risks, thresholds=0.2)

    assert result.models["sure"].surprise is None
    assert result.pairs[0].surprise is None
    assert result.tidy().filter(measure="surprise")["score"].to_list() == ["old"]
    assert "mean surprise of sure is infinite" in " ".join(result.notes)
    assert json.dumps(result.to_dict(), allow_nan=False)
    assert "Mean surprise" in str(result)
