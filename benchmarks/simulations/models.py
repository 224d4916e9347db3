"""Models fitted by `fit`. The truth is that of the model fitted to all rows, on new rows."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

import rocwise as rw
from simulations.populations import QUANTILES, outcome, shift
from simulations.standard import EQUAL_DIFFER, Part, covers, from_100, happened

NORMAL = ndtri(QUANTILES[50::100])


def fitted_line(model):
    intercept, *slopes = (each.value for each in model.coefficients.values())
    return intercept, np.array(slopes)


def sampled(rng, truth, mean, sampling):
    """Unit normal predictors. Clusters are of 5 rows of one class, and share half the variance."""
    noise, options = rng.normal(size=(len(truth), len(mean))), {}
    if sampling == "clusters":
        options["cluster"] = cluster = np.arange(len(truth)) // 5
        noise = (noise + rng.normal(size=noise.shape)[cluster]) / math.sqrt(2)
    if sampling == "weights":
        options["sample_weight"] = rng.lognormal(0, 0.7, len(truth))
    return noise + truth[:, None] * mean, options


def logistic(rng, sizes, auc, n_predictors, sampling="plain", folds=5):
    truth, mean = outcome(sizes), np.full(n_predictors, shift(auc) / math.sqrt(n_predictors))
    while True:
        table, options = sampled(rng, truth, mean, sampling)
        found = rw.fit(truth, table, folds=folds, **options).models["logistic"]
        intercept, slopes = fitted_line(found)
        gap, spread, point = mean @ slopes, np.linalg.norm(slopes), found.operating_point
        yield {
            "Fit: AUC over folds": covers(found.auc, ndtr(gap / spread / math.sqrt(2))),
            "Fit: coefficient": covers(found.coefficients["x1"], mean[0]),
            "Fit: sensitivity at 0.5": covers(point.sensitivity, ndtr((intercept + gap) / spread)),
            "Fit: specificity at 0.5": covers(point.specificity, ndtr(-intercept / spread)),
        }


def held_out(rng, sizes, auc, n_predictors):
    """A test table as large as the training one, whose number of positives is random."""
    truth, mean = outcome(sizes), np.full(n_predictors, shift(auc) / math.sqrt(n_predictors))
    share = truth.mean()
    while True:
        later = (rng.random(len(truth)) < share).astype(int)
        table, rows = (rng.normal(each[:, None] * mean) for each in (truth, later))
        found = rw.fit(truth, table, test=(later, rows)).models["logistic"]
        intercept, slopes = fitted_line(found)
        gap, spread = mean @ slopes, np.linalg.norm(slopes)
        log_odds = intercept + np.array([gap + spread * NORMAL, spread * NORMAL])

        def excess(offset, log_odds=log_odds):
            return expit(log_odds + offset).mean(axis=1) @ [share, 1 - share] - share

        yield {
            "Fit: AUC on a test table": covers(found.auc, ndtr(gap / spread / math.sqrt(2))),
            "Fit: calibration slope on a test table": covers(
                found.calibration.slope, gap / spread**2
            ),
            "Fit: calibration intercept on a test table": covers(
                found.calibration.intercept, brentq(excess, -99, 99)
            ),
        }


class Learner(ClassifierMixin, BaseEstimator):
    """Classifiers on some of the columns, without scikit-learn's checks, which take the time."""

    def __init__(self, kind="discriminant", columns=None):
        self.kind, self.columns = kind, columns

    def __sklearn_clone__(self):
        return Learner(self.kind, self.columns)

    def get_params(self, deep=True):
        return {"kind": self.kind, "columns": self.columns}

    def _part(self, table):
        return table if self.columns is None else table[:, slice(*self.columns)]

    def fit(self, table, truth):
        self.table_, self.truth_ = table, truth = self._part(table), truth
        if self.kind == "discriminant":
            centred = table - table.mean(axis=0)
            self.slopes_ = np.linalg.solve(centred.T @ centred, centred.T @ truth)
        if self.kind == "tree":
            tree = DecisionTreeClassifier(min_samples_leaf=10, random_state=0)
            self.tree_ = tree.fit(table.astype(np.float32), truth, check_input=False).tree_
        return self

    def decision_function(self, table):
        table = self._part(table)
        if self.kind == "discriminant":
            return table @ self.slopes_
        if self.kind == "tree":
            return self.tree_.predict(table.astype(np.float32, order="C"))[:, 1]
        nearness = table @ self.table_.T - np.square(self.table_).sum(axis=1) / 2
        return self.truth_[nearness.argmax(axis=1)]


# The two models, and the AUC of each predictor alone.
CONTESTS = {
    "added marker": (Learner(), Learner(columns=(0, 2)), [0.68, 0.68, 0.68]),
    "added noise": (Learner(), Learner(columns=(0, 2)), [0.7, 0.7, 0.5, 0.5]),
    "equal halves": (Learner(columns=(0, 3)), Learner(columns=(3, 6)), [0.62] * 6),
    "tree": (Learner(), Learner("tree"), [0.75, 0.65, 0.5]),
    "noise, nearest": (Learner(), Learner("nearest"), [0.5] * 3),
}


def true_auc(learner, mean, rng, n_rows):
    """Exact for a linear score; otherwise measured on 20 times as many new rows."""
    if learner.kind == "discriminant":
        gap = learner.decision_function(mean[None])[0]
        return ndtr(gap / np.linalg.norm(learner.slopes_) / math.sqrt(2))
    later = outcome((10 * n_rows, 10 * n_rows))
    return rw.auc(later, learner.decision_function(rng.normal(later[:, None] * mean)))


def contest(rng, sizes, name):
    *learners, aucs = CONTESTS[name]
    truth, mean = outcome(sizes), np.array([shift(auc) for auc in aucs])
    while True:
        table = rng.normal(truth[:, None] * mean)
        fit = rw.fit(truth, table, models=dict(zip("ab", learners, strict=True)))
        true = [true_auc(each.fit(table, truth), mean, rng, len(truth)) for each in learners]
        (pair,) = fit.comparison.pairs
        found = {
            "Fit: AUC over folds, other models": covers(fit.models["b"].auc, true[1]),
            "Fit: difference over folds": covers(pair.difference, true[0] - true[1]),
        }
        if not mean.any():
            same = happened(pair.p_value >= 0.05, EQUAL_DIFFER)
            found["Fit: equal models not called different"] = same
        yield found


LOGISTIC = [
    ((20, 180), 0.5, 3),
    ((50, 50), 0.5, 1),
    ((50, 50), 0.7, 20),
    ((30, 30), 0.85, 1),
    ((100, 100), 0.7, 3, "clusters"),
    ((100, 100), 0.7, 3, "weights"),
    ((100, 100), 0.6, 5, "plain", 10),
    ((500, 500), 0.8, 3),
    ((1500, 1500), 0.5, 2),
    ((1200, 1200), 0.518, 1),
    ((1300, 1300), 0.518, 1),
    ((1500, 1500), 0.7, 20),
]
TEST_TABLES = [((50, 50), 0.8, 20), ((30, 300), 0.75, 3), ((500, 500), 0.8, 3)]
CONTESTED = [((50, 50), name) for name in ("added noise", "equal halves", "noise, nearest")]
CONTESTED += [((100, 100), "tree"), ((150, 150), "added marker")]
CONTESTED += [((1500, 1500), name) for name in ("added marker", "added noise")]


def is_large(sizes, auc, n_predictors, sampling="plain", folds=5):
    return from_100(sizes) and sampling == "plain"


PARTS = {
    "model": Part(
        logistic, LOGISTIC, is_large, {((1500, 1500), 0.7, 20): 1.2}, batch=200, most=600
    ),
    "model-test-table": Part(held_out, TEST_TABLES, from_100, most=2000),
    "model-comparison": Part(
        contest, CONTESTED, from_100, {((50, 50), "added noise"): 1.3}, batch=200, most=400
    ),
}
