"""Folds, test tables, and the intervals that come from them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

import rocwise as rw
from rocwise.core import threads
from rocwise.stats.models import estimators
from rocwise.stats.models.folds import assign_folds

UNPENALISED = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-13)


def sample(seed=0, n=200, p=3):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(n, p))
    return (rng.random(n) < expit(table[:, 0] - 0.5)).astype(int), table


def folds_of(fit):
    return fit.to_frame()["fold"].to_numpy()


def test_held_out_scores_equal_cross_val_predict_on_the_same_folds():
    truth, table = sample()
    fit = rw.fit(truth, table, models=["logistic", "forest"], folds=3, repeats=1, seed=7)
    forest = RandomForestClassifier(min_samples_leaf=3, random_state=7)
    fold = folds_of(fit)
    for name, peer in (("logistic", UNPENALISED), ("forest", forest)):
        split = PredefinedSplit(fold)
        expected = cross_val_predict(peer, table, truth, cv=split, method="predict_proba")[:, 1]
        model = fit.models[name]
        areas = [roc_auc_score(truth[fold == k], expected[fold == k]) for k in (1, 2, 3)]
        assert model.scores == pytest.approx(expected, abs=1e-8)
        assert model.fold_aucs == pytest.approx(areas)
        assert model.auc.value == pytest.approx(np.mean(areas))
        assert model.roc.auc == pytest.approx(roc_auc_score(truth, expected))
        assert model.operating_point.tp == np.sum((expected > 0.5) & (truth == 1))
        assert model.operating_point.tn == np.sum((expected <= 0.5) & (truth == 0))


def wins(scores, truth):
    """Return (models, positives, negatives) of 1, 0.5 or 0."""
    return (1 + np.sign(scores[:, truth == 1, None] - scores[:, None, truth == 0])) / 2


def test_the_textbook_has_ledells_variance_and_no_factor():
    truth, table = sample()
    fit = rw.fit(truth, table, baseline="x2", repeats=1, method="textbook", thresholds=0.3)
    scores, fold = np.array([each.scores for each in fit.models.values()]), folds_of(fit)
    curves = np.zeros((2, 200))
    for out in (fold == k for k in range(1, 6)):
        won = wins(scores[:, out], truth[out])
        won -= won.mean(axis=(1, 2), keepdims=True)
        for label, axis in ((1, 2), (0, 1)):
            curves[:, out & (truth == label)] = won.mean(axis=axis) / np.mean(truth[out] == label)
    errors = [np.sqrt(np.mean(each**2) / 200) for each in (curves[0], curves[0] - curves[1])]
    model, added = fit.models["logistic"], fit.added_value["logistic"]

    for found, se in zip((model.auc, added.difference), errors, strict=True):
        assert (found.se, found.high - found.value) == pytest.approx((se, 1.959964 * se))
    assert model.roc.interval() == model.auc
    assert model.roc.test().statistic == pytest.approx((model.auc.value - 0.5) / errors[0])
    given = rw.roc(truth, model.scores).at(0.5, method="textbook")
    assert model.operating_point.sensitivity == given.sensitivity
    assert "stability" not in str(fit.to_dict()) + " ".join(fit.to_document().methods)


def test_variances_are_those_of_mean_placements_times_the_stability_factor():
    truth, table = sample()
    peers, rng = [UNPENALISED, GaussianNB()], np.random.default_rng(0)
    fit = rw.fit(truth, table, models={"a": "logistic", "b": GaussianNB()}, folds=4, repeats=3)
    contrasts = np.array([[1, 0], [0, 1], [1, -1]])
    held_out, shares, areas, everyone = np.zeros((3, 200)), np.zeros(200), [], []
    dealt = np.array([assign_folds(truth == 1, None, 4, rng) for _ in range(3)])
    for fold in dealt:
        for out in (fold == k for k in range(4)):
            models = [each.fit(table[~out], truth[~out]) for each in peers]
            scores = np.array([each.predict_proba(table)[:, 1] for each in models])
            everyone.append(np.tensordot(contrasts, wins(scores, truth), 1))
            own = np.tensordot(contrasts, wins(scores[:, out], truth[out]), 1)
            areas.append(own.mean(axis=(1, 2)))
            for label, axis in ((1, 2), (0, 1)):
                rows = out & (truth == label)
                held_out[:, rows] += own.mean(axis=axis) / rows.sum() / 12
                shares[rows] += 1 / rows.sum() / 12
    influence = held_out - np.outer(np.mean(areas, axis=0), shares)
    variance = among = total = 0
    for label, axis in ((1, 3), (0, 2)):
        size, placed = np.sum(truth == label), np.mean(everyone, axis=axis)
        variance += influence[:, truth == label].var(axis=1, ddof=1) * size
        placed -= placed.mean(axis=2, keepdims=True)
        turns = dealt[:, None, truth == label] + np.array([0, 4, 8])[:, None, None]
        placed = np.take_along_axis(placed, turns, 0)
        placed -= placed.mean(axis=2, keepdims=True)
        among += placed.var(axis=0, ddof=1).mean(axis=1) / size
        total += placed.var(axis=2).mean(axis=0) / size
    factors = 1 + np.minimum(4 * among / total, 4 / 3 + 2 / 3) / (1 - among / total * 2 / 3)
    found = [*(each.auc for each in fit.models.values()), fit.comparison.pairs[0].difference]
    assert [each.value for each in found] == pytest.approx(np.mean(areas, axis=0))
    assert [each.se**2 for each in found] == pytest.approx(variance * factors)
    assert found[2].method.endswith("+stability")
    assert fit.comparison.to_dict()["curves"]["a"]["auc"] == found[0].value
    alone = rw.fit(truth, table, folds=4, repeats=3).models["logistic"]
    assert alone.auc.se == pytest.approx(found[0].se)
    given = rw.roc(truth, alone.scores).at(0.5).sensitivity
    assert alone.operating_point.sensitivity.se == pytest.approx(given.se * factors[0] ** 0.5)


def test_the_pooled_curve_shows_the_models_interval_and_no_other():
    model = rw.fit(*sample(n=60), level=0.9).models["logistic"]
    assert model.roc.interval(0.9) == model.auc
    assert model.roc.test(model.auc.low).p_value == pytest.approx(0.1)
    with pytest.raises(rw.InputError, match="as independent"):
        model.roc.interval(method="delong")


def test_in_small_data_the_seed_moves_the_auc_far_less_than_its_error():
    truth, table = sample(n=100, p=5)
    aucs = [rw.fit(truth, table, seed=seed).models["logistic"].auc for seed in range(12)]
    assert np.std([each.value for each in aucs]) < aucs[0].se / 5


def test_repeats_deal_clusters_of_different_sizes_anew():
    cluster, rng = np.arange(20).repeat(np.arange(1, 21)), np.random.default_rng(0)
    first, second = (assign_folds(cluster % 2 == 1, cluster, 5, rng) for _ in range(2))
    assert len(set(zip(first, second, strict=True))) > 5


def test_pure_noise_is_near_a_half_and_covered():
    rng = np.random.default_rng(0)
    fits = (rw.fit(np.arange(80) % 2, rng.normal(size=(80, 5)), repeats=2) for _ in range(300))
    aucs = [each.models["logistic"].auc for each in fits]
    assert np.mean([each.value for each in aucs]) == pytest.approx(0.5, abs=0.02)
    assert np.mean([each.low <= 0.5 <= each.high for each in aucs]) >= 0.92


def test_a_rows_own_outcome_never_reaches_its_score():
    truth, table = sample()
    fold = folds_of(rw.fit(truth, table))
    # Only rows of one fold have this category, so that fold can have learned nothing of it.
    rows = np.r_[np.flatnonzero((fold == 1) & (truth == 1))[:4], np.argmax((fold == 1) > truth)]
    marked = np.column_stack([table, np.isin(np.arange(200), rows)])
    plain, extra = (rw.fit(truth, each).models["logistic"] for each in (table, marked))
    assert extra.coefficients["x4"].value > 0.5
    assert extra.scores[fold == 1] == pytest.approx(plain.scores[fold == 1], abs=1e-9)


def test_selection_in_a_pipeline_happens_inside_the_fold():
    table = np.random.default_rng(0).normal(size=(100, 900))
    pipeline = make_pipeline(SelectKBest(k=20), GaussianNB())
    auc = rw.fit(np.arange(100) % 2, table, models=pipeline).models["GaussianNB"].auc
    assert auc.low < 0.5 < auc.high
    assert not hasattr(pipeline[0], "scores_")


def test_clusters_stay_whole_so_that_recognising_them_gains_nothing():
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(60), 5)
    truth, table = cluster % 2, rng.normal(size=(60, 3))[cluster]
    models = {"nearest": KNeighborsClassifier(1)}
    fit = rw.fit(truth, table, models=models, cluster=cluster)
    assert rw.fit(truth, table, models=models).models["nearest"].auc.value > 0.95
    assert fit.models["nearest"].auc.low < 0.5 < fit.models["nearest"].auc.high
    assert not np.ptp(folds_of(fit).reshape(60, 5), axis=1).any()


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 25)), min_size=1, max_size=80),
    st.integers(2, 6),
    st.booleans(),
)
def test_the_units_of_each_class_are_spread_evenly(rows, folds, clustered):
    positive, labels = map(np.array, zip(*rows, strict=True))
    unit = np.unique(labels, return_inverse=True)[1] if clustered else np.arange(len(rows))
    fold = assign_folds(positive, unit if clustered else None, folds, np.random.default_rng(0))
    for own in (positive, ~positive):
        assert np.ptp([len(set(unit[own & (fold == k)])) for k in range(folds)]) <= 1


def test_frequency_equals_repeated_rows():
    truth, table = sample(n=60)
    count, weight = np.arange(60) % 4, 1 + np.arange(60) % 3
    models = ["logistic", ExtraTreeClassifier()]
    counted = rw.fit(truth, table, models=models, frequency=count, sample_weight=weight)
    rows = np.arange(60).repeat(count)
    repeated = rw.fit(truth[rows], table[rows], models=models, sample_weight=weight[rows])
    assert counted.without_record() == repeated.without_record()


def test_equal_weights_and_one_row_for_each_cluster_change_no_auc():
    truth, table = sample()
    plain = rw.fit(truth, table).models["logistic"].auc
    for design in ({"sample_weight": np.full(200, 7.0)}, {"cluster": np.arange(200)}):
        auc = rw.fit(truth, table, **design).models["logistic"].auc
        assert (auc.value, auc.low) == pytest.approx((plain.value, plain.low))


def test_weights_reach_a_pipeline_and_the_auc():
    truth, table = sample()
    weight = np.random.default_rng(1).uniform(1, 9, 200)
    models = {"own": "logistic", "peer": make_pipeline(StandardScaler(), UNPENALISED)}
    own, peer = rw.fit(truth, table, models=models, sample_weight=weight).models.values()
    assert own.scores == pytest.approx(peer.scores, abs=1e-8)
    assert own.roc.auc == pytest.approx(roc_auc_score(truth, own.scores, sample_weight=weight))


def test_a_test_table_in_any_form_gives_the_comparison_of_its_scores(tmp_path):
    (truth, table), (later, rows) = sample(), sample(1, n=150)
    train, test = (
        pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y)
        for y, x in [(truth, table), (later, rows)]
    )
    test[["y", "c", "b", "a"]].to_csv(tmp_path / "test.csv", sep=";", index=False)
    peers = {"logistic": UNPENALISED, "GaussianNB": GaussianNB()}
    scores = {
        name: each.fit(table, truth).predict_proba(rows)[:, 1] for name, each in peers.items()
    }
    expected, models = rw.compare(later, scores), ["logistic", GaussianNB()]
    for fit in (
        rw.fit(truth, table, models=models, test=(later, rows)),
        rw.fit("y", ["a", "b", "c"], data=train, models=models, test=test),
        rw.fit(train.y, train[["a", "b", "c"]], models=models, test=tmp_path / "test.csv"),
    ):
        assert fit.models["logistic"].auc.value == pytest.approx(
            roc_auc_score(later, scores["logistic"])
        )
        assert fit.models["logistic"].auc.low == pytest.approx(expected.aucs["logistic"].low)
        assert fit.comparison.pairs[0].p_value == pytest.approx(expected.pairs[0].p_value)
        assert "not for training again" in fit.notes[-1]


def test_test_categories_are_matched_by_name():
    train = {"y": [1, 0] * 3, "site": list("aabbcc"), "n": [10, 30, 20, 20, 30, 10]}
    test = {"y": [1, 0, 1, 0], "site": ["C", "b", "c ", "b"], "n": [1, 1, 1, 1]}
    fit = rw.fit("y", ["site"], data=train, frequency="n", test=test)
    assert fit.models["logistic"].scores == pytest.approx([0.75, 0.5, 0.75, 0.5])


def test_a_pipeline_that_picks_columns_gets_them_by_name():
    encoder = make_column_transformer(
        (OneHotEncoder(drop="first"), ["diet"]), remainder="passthrough"
    )
    models = {"own": "logistic", "peer": make_pipeline(encoder, UNPENALISED)}
    fit = rw.fit("obese", ["weight", "diet"], data=rw.example("mice"), models=models)
    assert fit.models["own"].scores == pytest.approx(fit.models["peer"].scores, abs=1e-8)
    assert fit.comparison.pairs[0].p_value == 1


def test_a_classifier_without_probabilities_has_an_auc_and_no_calibration():
    fit = rw.fit(*sample(), models=[LinearSVC(), LinearSVC(C=0.01)])
    model = fit.models["LinearSVC (2)"]
    assert model.auc.low > 0.5
    assert model.calibration is model.operating_point is model.coefficients is None
    assert [figure.name for figure in fit.to_document().figures()] == ["roc"]
    assert "no probabilities" in str(fit)


@pytest.mark.parametrize(("model", "n"), [("logistic", 150_000), ("forest", 2_000)])
def test_results_do_not_depend_on_the_cores(monkeypatch, model, n):
    truth, table = sample(n=n)
    monkeypatch.setattr(estimators, "TREES", 12)
    found = []
    for cores in (1, 3):
        for module in (threads, estimators):
            monkeypatch.setattr(module, "cores", lambda cores=cores: cores)
        fit = rw.fit(truth, table, models=model, folds=2, repeats=1)
        found.append((fit.to_dict(), fit.models[model].scores.tobytes()))
    assert found[0] == found[1]


def test_the_seed_decides_folds_and_unseeded_estimators():
    def scores(seed):
        fit = rw.fit(*sample(), models=ExtraTreeClassifier(), seed=seed)
        return fit.models["ExtraTreeClassifier"].scores.tolist()

    assert scores(1) == scores(1) != scores(2)
