"""Logistic regression against scikit-learn, closed forms and brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

import rocwise as rw


def sample(seed=0, n=300, p=3):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(n, p))
    return (rng.random(n) < expit(table[:, 0] - 0.5)).astype(int), table


def logistic(*arguments, **options):
    return rw.fit(*arguments, **options).models["logistic"]


def values(model, part="value"):
    return np.array([getattr(each, part) for each in model.coefficients.values()])


def peer(table, truth, weight=None):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-13)
    return model.fit(table, truth, sample_weight=weight)


def with_ones(table):
    return np.column_stack([np.ones(len(table)), table])


@pytest.mark.parametrize("n", [300, 70_000])
def test_coefficients_and_errors_match_scikit_learn(n):
    truth, table = sample(n=n)
    expected = peer(table, truth)
    risk, x = expected.predict_proba(table)[:, 1], with_ones(table)
    errors = np.sqrt(np.linalg.inv(x.T * (risk * (1 - risk)) @ x).diagonal())
    model = logistic(truth, table)
    assert values(model) == pytest.approx([*expected.intercept_, *expected.coef_[0]], abs=1e-8)
    assert values(model, "se") == pytest.approx(errors, rel=1e-7)


def test_a_category_gives_the_odds_ratio_of_its_table_with_woolfs_interval():
    data = {"y": [1, 0, 1, 0], "smoker": ["yes", "yes", "no", "no"], "n": [30, 20, 15, 45]}
    model = logistic("y", ["smoker"], data=data, frequency="n", level=0.9)
    ratio = model.odds_ratios["smoker: yes vs no"]
    margin = 1.6448536269514722 * np.sqrt(1 / 30 + 1 / 20 + 1 / 15 + 1 / 45)
    expected = 4.5 * np.exp([0, -margin, margin])
    assert [ratio.value, ratio.low, ratio.high] == pytest.approx(expected, rel=1e-7)
    assert len(model.roc.cutoffs) <= 2 * 5
    flipped = logistic("y", ["smoker"], data=data, frequency="n", score_order=["yes", "no"])
    assert flipped.odds_ratios["smoker: no vs yes"].value == pytest.approx(1 / 4.5)


def test_numbers_named_as_categorical_equal_their_text():
    truth, table = sample()
    site = np.digitize(table[:, 0], [-0.5, 0.5])
    coded = logistic(truth, {"site": site}, categorical="site")
    assert list(coded.odds_ratios) == ["site: 1 vs 0", "site: 2 vs 0"]
    assert coded.auc == logistic(truth, {"site": np.array(["a", "B ", "c"])[site]}).auc


@pytest.mark.parametrize("clustered", [False, True])
def test_weights_and_clusters_give_the_sandwich(clustered):
    truth, table = sample()
    rng = np.random.default_rng(1)
    weight = rng.uniform(1, 9, 300)
    cluster = rng.permutation(300) // 5 if clustered else None
    expected = peer(table, truth, weight)
    risk, x = expected.predict_proba(table)[:, 1], with_ones(table)
    pulls = x * (weight * (truth - risk))[:, None]
    if clustered:
        pulls = np.array([pulls[cluster == each].sum(axis=0) for each in range(60)])
    bread = np.linalg.inv(x.T * (weight * risk * (1 - risk)) @ x)
    sandwich = bread @ pulls.T @ pulls @ bread * len(pulls) / (len(pulls) - 1)
    model = logistic(truth, table, sample_weight=weight, cluster=cluster, method="textbook")
    assert values(model)[1:] == pytest.approx(expected.coef_[0], abs=1e-8)
    assert values(model, "se") == pytest.approx(np.sqrt(sandwich.diagonal()), rel=1e-7)

    units, cap = pulls @ bread * np.sqrt(300 / 299), np.inf
    if clustered:
        units = pulls @ bread / (1 - np.bincount(cluster, weight) / weight.sum())[:, None]
        masses = [np.bincount(cluster, weight * (truth == label)) for label in (0, 1)]
        cap = min(each.sum() ** 2 / (each @ each) for each in masses) - 1
    variance = np.sum(units**2, axis=0)
    df = np.minimum(2 * variance**2 / (len(units) * np.var(units**2, axis=0, ddof=1)), cap)
    student = stats.t(df, values(model), np.sqrt(variance))
    default = logistic(truth, table, sample_weight=weight, cluster=cluster)
    assert values(default, "low") == pytest.approx(student.ppf(0.025), rel=1e-6)
    p_values = 2 * np.minimum(student.cdf(0), student.sf(0))
    assert list(default.p_values.values()) == pytest.approx(p_values, rel=1e-5)


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(-12, 12), st.sampled_from([0, 1e3, 1e6]))
def test_units_and_origin_change_only_the_coefficient(seed, power, origin):
    truth, table = sample(seed, n=120)
    moved = table.copy()
    moved[:, 0] = (origin - table[:, 0]) * 10.0**power
    plain, scaled = logistic(truth, table), logistic(truth, moved)
    assert scaled.scores == pytest.approx(plain.scores, abs=1e-7)
    assert values(scaled)[1] * -(10.0**power) == pytest.approx(values(plain)[1], rel=1e-6)


def test_a_far_outlier_is_not_taken_for_separation():
    truth, table = sample(p=1)
    expected = peer(table, truth).coef_[0, 0]
    model = logistic(np.r_[truth, 1], np.r_[table[:, 0], 1e7])
    assert values(model)[1] == pytest.approx(expected, rel=1e-6)
    assert not any("eparation" in note for note in model.notes)


def test_complete_separation_gives_firths_estimates_without_intervals():
    x = np.arange(20.0)
    truth, design = x > 9, with_ones(x)

    def loss(beta):
        risk = expit(design @ beta)
        penalty = np.linalg.slogdet(design.T * (risk * (1 - risk)) @ design)[1] / 2
        return -log_expit((2 * truth - 1) * (design @ beta)).sum() - penalty

    options = {"xatol": 1e-8, "fatol": 1e-14}
    expected = minimize(loss, [-1, 0.1], method="Nelder-Mead", options=options).x
    model = logistic(truth, {"dose": x})
    assert values(model) == pytest.approx(expected, rel=1e-4)
    assert model.odds_ratios["dose"].low is None
    assert model.p_values["dose"] is None
    assert model.auc.value == model.auc.high == 1 > model.auc.low
    assert any(note.startswith("Separation: dose") for note in model.notes)


@pytest.mark.parametrize("n", [300, 40_000])
@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_category_with_one_outcome_is_named_and_spares_the_other_terms(rare, n):
    truth, table = sample(n=n, p=1)
    site = np.array(["m"] * n)
    site[np.flatnonzero(truth)[:6]] = rare
    model = logistic(truth, {"x": table[:, 0], "site": site})
    note = next(note for note in model.notes if note.startswith("Separation"))
    assert note.startswith("Separation: site: ")
    assert model.coefficients["x"].low > 0


def test_firths_estimate_for_a_table_with_an_empty_cell_adds_a_half_to_each():
    data = {"y": [1, 1, 0], "x": [1, 0, 0], "n": [8, 12, 30]}
    ratio = logistic("y", ["x"], data=data, frequency="n").odds_ratios["x"]
    assert ratio.value == pytest.approx(8.5 * 30.5 / (0.5 * 12.5), rel=1e-4)


def test_redundant_predictors_get_no_coefficient_and_change_nothing():
    truth, table = sample(p=2)
    padded = np.column_stack([table, 0.1 * table[:, 0] - table[:, 1] + 3, np.full(300, 0.7)])
    model = logistic(truth, padded)
    assert model.coefficients["x3"] is model.odds_ratios["x4"] is None
    assert model.scores == pytest.approx(logistic(truth, table).scores, abs=1e-9)
    assert "No coefficient for x3, x4" in model.notes[0]


def test_more_predictors_than_rows_still_give_held_out_scores():
    rng = np.random.default_rng(0)
    model = logistic(np.arange(30) % 2, rng.normal(size=(30, 50)))
    assert model.auc.low < 0.5 < model.auc.high
    assert any("Separation" in note for note in model.notes)


def test_calibration_matches_a_regression_on_the_held_out_log_odds():
    truth, table = sample()
    model = logistic(truth, table)
    log_odds = np.log(model.scores / (1 - model.scores))
    found = model.calibration
    assert found.slope.value == pytest.approx(peer(log_odds[:, None], truth).coef_[0, 0])
    assert expit(log_odds + found.intercept.value).sum() == pytest.approx(truth.sum())
    assert found.brier == pytest.approx(np.mean((model.scores - truth) ** 2))


def test_calibration_has_intervals_only_on_a_test_table():
    truth, table = sample()
    folded = rw.fit(truth, table)
    assert folded.models["logistic"].calibration.slope.low is None
    assert folded.models["logistic"].calibration.intercept.low is None
    assert "have no interval" in " ".join(folded.notes)
    model = rw.fit(truth[::2], table[::2], test=(truth[1::2], table[1::2])).models["logistic"]
    log_odds = np.log(model.scores / (1 - model.scores))
    plain = rw.fit(truth[1::2], {"x": log_odds}).models["logistic"].coefficients["x"]
    classic = rw.fit(truth[::2], table[::2], test=(truth[1::2], table[1::2]), method="textbook")
    assert classic.models["logistic"].calibration.slope.se == pytest.approx(plain.se, rel=1e-5)
    risk = expit(log_odds + model.calibration.intercept.value)
    sandwich = (truth[1::2] - risk).std(ddof=1) * len(risk) ** 0.5 / np.sum(risk * (1 - risk))
    assert model.calibration.intercept.se == pytest.approx(sandwich, rel=1e-6)
