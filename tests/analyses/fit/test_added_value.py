"""A baseline, a cutoff and predictions for new rows."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

import rocwise as rw

MICE = pl.read_csv(rw.example("mice"))
TRUTH = (MICE["obese"] == "yes").to_numpy()
NAMES = ["weight", "length", "diet"]
TABLE = MICE.select("weight", "length", pl.col("diet") == "standard").to_numpy().astype(float)


def fit(predictors=NAMES, **options):
    return rw.fit("obese", predictors, **{"data": MICE} | options)


def unpenalised(table):
    return LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(table, TRUTH)


def test_a_useless_marker_does_not_pad_the_difference_in_net_benefit():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(1000, 3))
    truth = rng.random(1000) < 1 / (1 + np.exp(1 - table[:, :2].sum(axis=1)))
    found = rw.fit(truth, table, baseline=["x1", "x2"], thresholds=0.3, repeats=1)
    risks = {name: model.scores for name, model in found.models.items()}
    (fixed,) = rw.risk(truth, risks, thresholds=0.3).pairs
    added = found.added_value["logistic"]
    assert added.brier.difference.se > 1.5 * fixed.brier.difference.se
    ratio = added.net_benefit[0.3].difference.se / fixed.net_benefit[0.3].difference.se
    assert ratio**2 == pytest.approx(1.5)


def test_the_baseline_is_the_smaller_model_on_the_same_folds():
    found = fit(baseline="weight", repeats=2)
    full, alone = (fit(each, repeats=2).models["logistic"] for each in (NAMES, ["weight"]))
    added = found.added_value["logistic"]

    assert found.models["logistic (baseline)"].scores == pytest.approx(alone.scores)
    assert added.difference.value == pytest.approx(full.auc.value - alone.auc.value)
    plain = rw.risk(TRUTH, {"full": full.scores, "alone": alone.scores}).pairs[0]
    for own, given in [
        (added.brier, plain.brier),
        (added.net_benefit[0.3], plain.net_benefit[0.3]),
    ]:
        assert own.difference.value == pytest.approx(given.difference.value)
        assert own.difference.se > given.difference.se
        assert own.difference.method.endswith("+stability")
    losses = [log_loss(TRUTH, unpenalised(x).predict_proba(x)) for x in (TABLE[:, :1], TABLE)]
    statistic, test = 2 * len(TRUTH) * (losses[0] - losses[1]), added.likelihood_ratio
    assert (test.statistic, test.df, test.p_value) == pytest.approx(
        (statistic, 2, chi2.sf(statistic, 2))
    )
    assert "Added value of length, diet" in str(pickle.loads(pickle.dumps(found)))
    assert found.to_dict()["added_value"]["logistic"]["likelihood_ratio"]["df"] == 2


def test_on_a_test_table_the_measures_are_those_of_risk():
    found = fit(data=MICE[:70], test=MICE[70:], baseline=["weight"], thresholds=[0.2, 0.4])
    plain = rw.risk(TRUTH[70:], found.predict(MICE[70:]), thresholds=[0.2, 0.4])
    own, given = found.models["logistic"].performance, plain.models["logistic"]

    assert own.slope.low == pytest.approx(given.slope.low)
    assert own.calibration_curve.high == pytest.approx(given.calibration_curve.high)
    added = found.added_value["logistic"]
    assert added.net_benefit[0.4].p_value == pytest.approx(plain.pairs[0].net_benefit[0.4].p_value)


def test_over_folds_a_model_has_no_interval_but_its_auc():
    found = fit(repeats=1).models["logistic"].performance
    assert found.brier.low is found.net_benefit[0.2].low is found.calibration_curve.low is None


def test_each_model_has_its_own_baseline():
    models = {"logistic": "logistic", "bayes": GaussianNB(), "ridge": RidgeClassifier()}
    found = fit(models=models, baseline="weight", repeats=1, cluster=np.arange(120) // 2)
    added = found.added_value
    assert [each.second for each in added.values()] == [f"{name} (baseline)" for name in models]
    assert added["ridge"].brier is None is not added["bayes"].brier
    assert added["logistic"].likelihood_ratio is None
    assert "no likelihood ratio test" in str(found)
    assert not any("ridge" in name for name in found.predict(MICE).columns)


def test_the_cutoff_gives_the_table():
    found = fit(cutoff=0.2, repeats=1)
    model = found.models["logistic"]
    assert model.operating_point.fp == np.sum((model.scores > 0.2) & ~TRUTH)
    assert "probability > 0.2" in str(found)


def test_predictions_are_those_of_models_trained_on_all_rows(tmp_path):
    found = fit(models={"logistic": "logistic", "bayes": GaussianNB()}, repeats=1)
    rows = np.flatnonzero(TABLE[:, 2])[:5]
    new = (
        MICE[rows]
        .drop("obese")
        .with_columns(pl.col("length").replace(MICE[int(rows[0]), "length"], None))
    )
    new.write_csv(tmp_path / "new.csv")
    complete = new["length"].is_not_null().to_numpy()

    for data in (new, tmp_path / "new.csv", new.to_pandas()):
        risks = pickle.loads(pickle.dumps(found)).predict(data)
        for name, model in [
            ("logistic", unpenalised(TABLE)),
            ("bayes", GaussianNB().fit(TABLE, TRUTH)),
        ]:
            assert risks[name].is_not_null().to_list() == complete.tolist()
            expected = model.predict_proba(TABLE[rows[complete]])[:, 1]
            assert risks[name].drop_nulls().to_numpy() == pytest.approx(expected)
    of_matrix = rw.fit(TRUTH, TABLE, repeats=1).predict(TABLE[:1])["logistic"][0]
    assert of_matrix == pytest.approx(unpenalised(TABLE).predict_proba(TABLE[:1])[0, 1])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (MICE.drop("length"), "length"),
        (MICE.with_columns(diet=pl.lit("vegan")), "no training row"),
        (TABLE[:, :2], "2 columns"),
    ],
)
def test_new_rows_must_match(data, message):
    with pytest.raises(rw.InputError, match=message):
        fit(repeats=1).predict(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "age"}, "predictors too"),
        ({"baseline": NAMES}, "nothing is added"),
        ({"cutoff": 20}, "write 0.2"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rw.InputError, match=message):
        fit(**options)


def test_a_lone_risk_is_pointed_to_risk():
    weight = TABLE[:, 0]
    assert "`risk` analysis" in rw.fit(TRUTH, {"p": weight / 50}, repeats=1).notes[0]
    assert "risk analysis" not in str(rw.fit(TRUTH, {"p": weight}, repeats=1))
