"""Against riskRegression and survival on synthetic cohorts, which `follow_up.R` wrote."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rocwise as rw

CASES = Path(__file__).with_name("follow_up.jsonl").read_text(encoding="utf-8").splitlines()
CALL = {"time": "time", "positive": 1, "censored": 0, "censoring": "kaplan-meier"}


@pytest.fixture(params=range(4), ids=["plain", "competing", "tied", "competing and tied"])
def case(request):
    found = json.loads(CASES[request.param])
    return found | {"call": CALL | {"data": pl.DataFrame(found["rows"], strict=False)}}


def test_risks_at_a_horizon(case):
    result = rw.risk("status", ["new", "old"], horizon=case["horizon"], **case["call"])
    models, gap = list(result.models.values()), result.pairs[0].brier.difference
    for name in ("auc", "brier", "scaled_brier"):
        assert [getattr(x, name).value for x in models] == pytest.approx(case[name], abs=1e-9)
    for name in ("auc", "brier"):
        assert [getattr(x, name).se for x in models] == pytest.approx(case[f"{name}_se"], rel=0.01)
    for name in ("observed_expected", "slope", "intercept"):
        assert getattr(models[0], name).value == pytest.approx(case[name], abs=1e-6)
    assert models[0].net_benefit[0.3].value == pytest.approx(case["net_benefit"], abs=1e-9)
    assert result.prevalence == pytest.approx(case["observed"], abs=1e-9)
    assert gap.value == pytest.approx(case["brier_difference"], abs=1e-9)
    assert gap.se == pytest.approx(case["brier_difference_se"], rel=0.01)


def test_one_risk_for_all_leaves_the_error_of_the_cumulative_incidence(case):
    half = np.full(len(case["rows"]["time"]), 0.5)
    model = rw.risk("status", {"half": half}, horizon=case["horizon"], **case["call"]).models[
        "half"
    ]
    assert model.observed_expected.se == pytest.approx(2 * case["observed_se"], rel=0.01)


def test_harrells_concordance(case):
    result = rw.survival("status", "new", horizons=case["horizon"], **case["call"])
    found = result.concordance["new"].harrell
    assert found.value == pytest.approx(case["harrell"], abs=1e-9)
    assert found.se == pytest.approx(case["harrell_se"], rel=0.01)
