"""`plan.validation`."""

import math
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from simulations.plans import followed_cohort

import rocwise as rw

FILE = Path(__file__).parents[3] / "examples" / "risks.csv"


def slope_size(log_odds):
    """Riley's equation, from the three elements of the information."""
    a, b, c = (np.mean(log_odds**k * expit(log_odds) * expit(-log_odds)) for k in range(3))
    return a / ((0.1 / 1.959964) ** 2 * (a * c - b * b))


def test_sizes_match_pmvalsampsize(reference):
    case = reference.case("plan.validation")
    plan, expected = rw.plan.validation(**case["inputs"]), case["expected"]
    assert plan.sizes["auc"] == expected["auc"]
    assert plan.sizes["observed_expected"] == pytest.approx(expected["observed_expected"], abs=1)
    assert plan.n_total == plan.sizes["slope"] == pytest.approx(expected["slope"], rel=0.03)
    assert "prevalence of 0.0523" in plan.notes[0]


def test_the_fitted_log_odds_have_the_auc_and_prevalence():
    plan = rw.plan.validation(prevalence=0.1, auc=0.8, dropout=0.2)
    mean, sd = map(float, re.search(r"mean (\S+), SD (\S+),", plan.statement).groups())
    rng = np.random.default_rng(0)
    log_odds = rng.normal(mean, sd, 400_000)
    truth = rng.random(len(log_odds)) < expit(log_odds)

    assert (truth.mean(), rw.auc(truth, log_odds)) == pytest.approx((0.1, 0.8), abs=0.004)
    assert plan.n_total == pytest.approx(slope_size(log_odds), rel=0.02)
    assert plan.n_enrolled == math.ceil(plan.n_total / 0.8)
    assert plan.to_document().references[0].startswith("Riley")
    assert pickle.loads(pickle.dumps(plan)).to_dict()["sizes"] == dict(plan.sizes)


def test_a_plan_reaches_its_widths_in_about_half_of_studies():
    assert 0.4 <= rw.plan.validation(prevalence=0.4, auc=0.8).simulate(studies=200).chance <= 0.6


def test_a_pilot_gives_the_log_odds(cli):
    pilot = rw.risk("event", "new", data=FILE)
    plan = rw.plan.validation(pilot=pilot)
    assert plan.sizes["slope"] == pytest.approx(
        slope_size(logit(pl.read_csv(FILE)["new"].to_numpy())), abs=1.5
    )
    assert plan.assumptions["prevalence"] == pilot.prevalence
    words = ("--pilot", FILE, "--truth", "event", "--risk", "new", "--json")
    assert cli("plan", "validation", *words).json == plan.to_dict()


def test_a_plan_from_a_censored_pilot_reaches_its_widths_under_that_censoring():
    rng = np.random.default_rng(0)
    pilot = followed_cohort(rng, 20_000, 1.0, 1)
    plan = rw.plan.validation(pilot=pilot, auc_width=0.02, slope_width=0.1)

    (model,) = followed_cohort(rng, plan.n_total, 1.0, 1).models.values()

    for name in ("slope", "observed_expected"):
        assert getattr(model, name).high - getattr(model, name).low == pytest.approx(
            plan.widths[name], rel=0.06
        )
    assert model.auc.high - model.auc.low < 1.03 * plan.widths["auc"]
    assert "censored by then" in plan.statement
    with pytest.raises(rw.InputError, match="censored pilot"):
        plan.simulate()


def test_a_clustered_pilot_is_refused():
    rows = pl.read_csv(FILE).with_columns(site=pl.int_range(pl.len()) % 30)
    with pytest.raises(rw.InputError, match="independent subjects"):
        rw.plan.validation(pilot=rw.risk("event", "new", data=rows, cluster="site"))


def test_several_values_make_a_table():
    table = rw.plan.what_if(rw.plan.validation, prevalence=0.2, auc=0.8, slope_width=[0.2, 0.1])
    columns = table.to_frame()
    assert columns["target_slope_width"].to_list() == [0.2, 0.1]
    assert columns["slope_n_total"][1] == pytest.approx(4 * columns["slope_n_total"][0], abs=4)
    assert table.to_document().figures()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prevalence": None}, "prevalence is missing"),
        ({"auc": None}, "auc is missing"),
        ({"auc": 0.5}, "more than 0.5"),
        ({"auc": 0.999999}, "No usable"),
        ({"log_odds_mean": -2}, "or neither"),
        ({"log_odds_mean": -2, "log_odds_sd": 0}, "above 0"),
        ({"slope_width": 1e-9}, "Raise slope_width"),
        ({"pilot": [0.1, 0.2]}, "rw.risk"),
    ],
)
def test_bad_assumptions_are_refused(options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.plan.validation(**{"prevalence": 0.1, "auc": 0.8} | options)
