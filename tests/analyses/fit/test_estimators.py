"""The user's own scikit-learn estimators, and the process that they share."""

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

import rocwise as rw
from rocwise.stats.models.algebra import serial_algebra

RNG = np.random.default_rng(0)
TRUTH = np.arange(120) % 2
TABLE, WEIGHT = RNG.normal(TRUTH[:, None], size=(120, 2)), RNG.uniform(1, 9, 120)


def scores(model, **options):
    fit = rw.fit(TRUTH, TABLE, models={"own": model}, folds=2, repeats=1, **options)
    return fit.models["own"].scores.tolist()


def test_a_frozen_estimator_is_refused_wherever_it_sits():
    frozen = pytest.importorskip("sklearn.frozen").FrozenEstimator(GaussianNB().fit(TABLE, TRUTH))
    for model in (frozen, make_pipeline(StandardScaler(), frozen), CalibratedClassifierCV(frozen)):
        with pytest.raises(rw.InputError, match="cannot be trained again"):
            scores(model)


def test_metadata_routing_takes_the_weights_where_they_go_without_it():
    pipeline = make_pipeline(StandardScaler(), make_pipeline(LogisticRegression()))
    expected = scores(pipeline, sample_weight=WEIGHT)
    assert expected != scores(pipeline)
    with sklearn.config_context(enable_metadata_routing=True):
        assert scores(pipeline, sample_weight=WEIGHT) == expected
        asking = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=False),
            LogisticRegression().set_fit_request(sample_weight=True),
        )
        assert scores(asking, sample_weight=WEIGHT) == expected
        asking[0].set_fit_request(sample_weight=True)
        assert scores(asking, sample_weight=WEIGHT) != expected


def test_weights_that_routing_keeps_from_the_classifier_are_refused():
    with sklearn.config_context(enable_metadata_routing=True):
        deaf = LogisticRegression().set_fit_request(sample_weight=False)
        with pytest.raises(rw.InputError, match="sample_weight"):
            scores(make_pipeline(StandardScaler(), deaf), sample_weight=WEIGHT)


@pytest.mark.parametrize("cv", [KFold(2, shuffle=True), ShuffleSplit(2, test_size=0.5)])
def test_the_seed_reaches_a_shuffled_splitter(cv):
    calibrated = CalibratedClassifierCV(GaussianNB(), cv=cv)
    search = GridSearchCV(calibrated, {"method": ["sigmoid"]}, cv=cv)
    for model in (calibrated, make_pipeline(StandardScaler(), search)):
        assert scores(model) == scores(model)
    assert cv.random_state is None


def test_fits_that_overlap_in_time_give_blas_its_threads_back():
    def threads():
        return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    def fewest():
        return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    with threadpool_limits(2, user_api="blas"):
        before, first, second = threads(), serial_algebra(), serial_algebra()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert fewest() == 1
        second.__exit__(None, None, None)
        assert fewest() == before
