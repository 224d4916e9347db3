"""Scorers against scikit-learn's own metrics on the column that belongs to the class."""

import pickle

import joblib
import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.base import clone
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifierCV,
)
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import rocwise as rw

RANDOM = np.random.default_rng(0)
ILL = RANDOM.random(150) < 0.4
X = RANDOM.normal(size=(150, 2)) + ILL[:, None]
WEIGHTS = RANDOM.random(150) + 0.1


def made(function=rw.auc, **options):
    return metrics.make_scorer(function, response_method="predict_proba", **options)


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB(), LinearSVC()])
@pytest.mark.parametrize(
    ("ill", "well", "positive"),
    [
        ("cancer", "healthy", "cancer"),
        ("sick", "healthy", "SICK"),
        ("Yes", "no", None),
        (1, -1, None),
        (True, False, None),
        (0, 1, 0),
    ],
)
def test_the_scorer_finds_the_class_wherever_it_sorts(model, ill, well, positive):
    y, folds = np.where(ILL, ill, well), [(np.arange(90), np.arange(90, 150))]
    for measure, theirs in (("auc", "roc_auc"), ("average-precision", "average_precision")):
        scorer = pickle.loads(pickle.dumps(rw.scorer(positive, measure)))
        found = cross_val_score(model, X, y, scoring=scorer, cv=folds, error_score="raise")
        assert found == pytest.approx(cross_val_score(model, X, ILL, scoring=theirs, cv=folds))


def test_partial_area_sensitivity_and_one_class_against_the_rest():
    y = np.where(ILL, "cancer", RANDOM.choice(["benign", "healthy"], 150))
    model = LogisticRegression().fit(X, y)
    risks = model.predict_proba(X)[:, 1]
    assert rw.scorer("cancer")(model, X, y) == pytest.approx(metrics.roc_auc_score(ILL, risks))
    raw = rw.scorer("cancer", "partial-auc", partial_specificity=(0.8, 1))(model, X, y)
    mcclish = metrics.roc_auc_score(ILL, risks, max_fpr=0.2)
    assert raw == pytest.approx(0.02 + (2 * mcclish - 1) * 0.18)
    fpr, tpr, _ = metrics.roc_curve(ILL, risks, drop_intermediate=False)
    found = rw.scorer("cancer", "sensitivity", specificity=0.87)(model, X, y)
    assert found == pytest.approx(tpr[fpr <= 0.13].max())
    with pytest.raises(rw.InputError, match="3 classes"):
        rw.scorer()(model, X, y)


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_passes_its_weights_to_the_scorer(routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        model, theirs = LogisticRegression(), metrics.get_scorer("roc_auc")
        if routing:
            model.set_fit_request(sample_weight=True)
            theirs.set_score_request(sample_weight=True)
        scoring = {"ours": rw.scorer(), "theirs": theirs}
        search = GridSearchCV(model, {"C": [1]}, scoring=scoring, refit=False, error_score="raise")
        found = search.fit(X, ILL, sample_weight=WEIGHTS).cv_results_
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_theirs"])


def test_the_scorer_refuses_what_it_cannot_honour():
    y = np.where(ILL, "cancer", "healthy")
    model = LogisticRegression().fit(X, y)
    for call, message in [
        (lambda: rw.scorer()(model, X, y), "never guessed"),
        (lambda: rw.scorer("tumour")(model, X, y), "holds only"),
        (lambda: rw.scorer("cancer")(model, X, ILL), "the model's classes are"),
        (lambda: rw.scorer()(LinearRegression().fit(X, ILL), X, ILL), "classes_"),
        (lambda: rw.scorer(specificity=0.9), "does not use specificity"),
        (lambda: rw.scorer(measure="partial-auc"), "needs partial_specificity"),
    ]:
        with pytest.raises(rw.InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("ill", "well", "scorer"),
    [
        ("cancer", "healthy", made(positive="cancer")),
        ("cancer", "healthy", made(negative="healthy")),
        ("cancer", "healthy", made(lambda y, s: rw.auc(y, s, positive="cancer"))),
        ("cancer", "healthy", made(lambda y, s: rw.roc(y, s, positive="cancer").auc)),
        ("cancer", "healthy", made()),
        ("Yes", "no", made()),
        (0, 1, made(positive=0)),
    ],
)
def test_make_scorer_never_gives_one_minus_the_auc(ill, well, scorer):
    y = np.where(ILL, ill, well)
    with pytest.raises(rw.InputError, match="pos_label"):
        scorer(LogisticRegression().fit(X, y), X, y)


def test_calls_that_pair_the_class_with_its_scores_are_left_alone():
    y = np.where(ILL, "Yes", "no")
    model = LogisticRegression().fit(X, y)
    risks = model.predict_proba(X)[:, 0]
    found = [
        rw.auc(y, risks),
        made(pos_label="Yes")(model, X, y),
        made(positive="no")(model, X, y),
        made(direction="lower")(model, X, y),
        made(lambda y, s: rw.auc(y, 1 - s))(model, X, y),
    ]
    assert found == pytest.approx([metrics.roc_auc_score(ILL, risks)] * 5)


def test_ridge_is_told_to_use_folds():
    with pytest.raises(rw.InputError, match="Set its cv"):
        RidgeClassifierCV(scoring=rw.scorer()).fit(X, ILL)
    ours, theirs = (
        RidgeClassifierCV(scoring=x, cv=3).fit(X, ILL) for x in (rw.scorer(), "roc_auc")
    )
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


def search(scoring, n_jobs=None):
    return GridSearchCV(GaussianNB(), {}, scoring=scoring, cv=2, n_jobs=n_jobs, error_score="raise")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("ill", "well"), [(1, 2), ("cancer", "healthy")])
@pytest.mark.parametrize(
    "model",
    [
        lambda scoring: LogisticRegressionCV(Cs=[1], cv=2, scoring=scoring),
        lambda scoring: VotingClassifier([("a", search(scoring))]),
        lambda scoring: VotingClassifier(
            [("a", LogisticRegressionCV(Cs=[1], cv=2, scoring=scoring))]
        ),
        lambda scoring: StackingClassifier([("a", GaussianNB())], search(scoring), cv=2),
        lambda scoring: BaggingClassifier(search(scoring), 1, bootstrap=False, random_state=0),
        lambda scoring: OneVsRestClassifier(search(scoring)),
        lambda scoring: OneVsOneClassifier(search(scoring)),
        lambda scoring: HistGradientBoostingClassifier(
            max_iter=1, early_stopping=True, scoring=scoring
        ),
    ],
)
def test_the_class_is_found_inside_estimators_that_recode_labels(model, ill, well):
    scorer, found, expected = rw.scorer(ill, "average-precision"), [], []

    def both(estimator, rows, y, **_):
        # The ill sort first, so they are the first class under any code.
        risks = estimator.predict_proba(rows)[:, 0]
        expected.append(metrics.average_precision_score(y == estimator.classes_[0], risks))
        found.append(scorer(estimator, rows, y))
        return found[-1]

    model(both).fit(X, np.where(ILL, ill, well))
    assert found
    assert found == pytest.approx(expected)


def voting(inner, n_jobs):
    return VotingClassifier([("a", inner)], n_jobs=n_jobs)


def stacking(inner, n_jobs):
    return StackingClassifier([("a", inner)], cv=2, n_jobs=n_jobs)


def bagging(inner, n_jobs):
    return BaggingClassifier(inner, 2, bootstrap=False, random_state=0, n_jobs=n_jobs)


# Under the codes 0 and 1, the label 1 would name the other class.
ILL_FIRST, PRECISION = np.where(ILL, 1, 2), rw.scorer(1, "average-precision")
JOBS = [(2, None), (None, 2), (2, 2)]


@pytest.mark.parametrize(
    ("ensemble", "outer", "inner", "backend"),
    [
        *((x, *jobs, "threading") for x in (voting, stacking, bagging) for jobs in JOBS),
        (voting, 2, None, "loky"),
    ],
)
def test_the_labels_of_an_ensemble_reach_its_workers(ensemble, outer, inner, backend):
    expected = search(made(metrics.average_precision_score, pos_label=0))
    with joblib.parallel_config(backend):
        found = ensemble(search(PRECISION, inner), outer).fit(X, ILL_FIRST).estimators_[0]
    expected = ensemble(expected, None).fit(X, ILL_FIRST).estimators_[0]
    assert found.best_score_ == pytest.approx(expected.best_score_, abs=1e-9)


@pytest.mark.parametrize("inner", [None, 2])
@pytest.mark.parametrize("ensemble", [OneVsRestClassifier, OneVsOneClassifier])
def test_labels_that_do_not_reach_a_worker_are_refused(ensemble, inner):
    with joblib.parallel_config("threading"):
        with pytest.raises(rw.InputError, match="on the search inside it"):
            ensemble(search(PRECISION, inner), n_jobs=2).fit(X, ILL_FIRST)
        found = ensemble(search(PRECISION, 2)).fit(X, ILL_FIRST).estimators_[0]
    assert found.best_score_ == pytest.approx(search("average_precision").fit(X, ILL).best_score_)


def test_a_search_cloned_out_of_an_ensemble_forgets_its_labels():
    inside = voting(search(PRECISION, 2), None)
    with joblib.parallel_config("threading"):
        found = clone(inside.fit(X, ILL_FIRST).estimators_[0]).fit(X, ILL.astype(int))
    assert found.best_score_ == pytest.approx(search("average_precision").fit(X, ILL).best_score_)
