"""Values from statsmodels, pROC, dcurves and cvAUC, on third-party data."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import rocwise as rw
from rocwise.analyses.fit import function as fitting


def near(case, name):
    return pytest.approx(case["expected"][name], **case["tolerance"])


def fit_case(reference, case, **options):
    given = case["inputs"]
    if "train" in given:
        options["test"] = reference.data(given["data"])
    data = reference.data(given.get("train", given["data"]))
    return rw.fit(
        given["label"], given["features"], data=data, positive=given["positive"], **options
    )


@pytest.mark.parametrize("name", ["pima_train", "asah", "delong_1988"])
def test_coefficients_match_statsmodels(reference, name):
    case = reference.case(f"logistic.{name}")
    found = fit_case(reference, case).models["logistic"].coefficients.values()
    assert [each.value for each in found] == near(case, "coefficients")
    assert [each.se for each in found] == near(case, "standard_errors")


def test_the_test_tables_auc_and_comparison_match_proc(reference):
    case = reference.case("logistic.pima.test_auc")
    glucose = make_pipeline(make_column_transformer(("passthrough", ["glu"])), LogisticRegression())
    fit = fit_case(reference, case, models={"all": "logistic", "glucose": glucose})
    model, pair = fit.models["all"], fit.comparison.pairs[0]
    assert model.auc.value == near(case, "auc")
    assert model.auc.se**2 == near(case, "variance")
    # pROC gives DeLong's plain test; the default interval is wider on the same variance.
    z = pair.difference.value / pair.difference.se
    assert z == near(case, "z_vs_glu")
    assert 2 * norm.sf(z) == near(case, "p_vs_glu")


def test_net_benefit_matches_dcurves(reference):
    case = reference.case("net_benefit.pima")
    curve = fit_case(reference, case).models["logistic"].roc
    benefit = curve.net_benefit(case["inputs"]["thresholds"])
    assert benefit.net_benefit.tolist() == near(case, "model")
    assert benefit.treat_all.tolist() == near(case, "treat_all")


class AsGiven(BaseEstimator):
    def fit(self, table, truth):
        return self

    def decision_function(self, table):
        return table[:, 0]


@pytest.mark.parametrize("name", ["ledell.admissions", "cvauc.asah.s100b", "cvauc.asah.ndka"])
def test_the_mean_over_folds_matches_cvauc(reference, monkeypatch, name):
    case = reference.case(name)
    given = case["inputs"]
    table = pl.read_csv(reference.data(given["data"]))
    if "fold" not in table.columns:
        table = table.with_columns(fold=pl.int_range(pl.len()) % 5)
    labels, fold = np.unique(table["fold"], return_inverse=True)
    monkeypatch.setattr(fitting, "assign_folds", lambda *_: fold)
    options = {"data": table, "positive": given["positive"], "folds": len(labels), "repeats": 1}
    found = rw.fit(given["label"], [given["score"]], models=AsGiven(), **options).models["AsGiven"]
    assert found.auc.value == near(case, "cv_auc")
    if name == "ledell.admissions":
        # Each fold has about 5 positives, and cvAUC measures them from their own mean.
        assert 1 < found.auc.se**2 / case["expected"]["se"] ** 2 < 1.3
