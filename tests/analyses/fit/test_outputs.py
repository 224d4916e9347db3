"""The command, the reports and the refusals."""

import json
import pickle
import shlex
import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

import rocwise as rw

MICE = pl.read_csv(rw.example("mice"))
COMMAND = ["--truth", "obese", "--predictor", "weight", "--predictor", "diet"]


@pytest.fixture(scope="module")
def fit():
    return rw.fit("obese", ["weight"], data=rw.example("mice"), models=["logistic", GaussianNB()])


def test_a_fit_pickles_prints_and_is_strict_json(fit):
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()
    json.dumps(fit.to_dict(), allow_nan=False)
    model = fit.models["logistic"]
    for shown in (fit, fit.comparison, model, model.roc):
        assert f"{model.auc.value:.3f} ({model.auc.low:.3f} to" in str(shown)
        assert f"{model.auc.value:.3f}" in shown._repr_html_()
    assert "Brier" in str(model.calibration)


def test_methods_cite_what_was_run(fit):
    for document in (fit.to_document(), fit.comparison.to_document()):
        assert "stability factor" in " ".join(document.methods)
        assert any(paper.startswith("Nadeau") for paper in document.references)
    assert "separation" not in " ".join(fit.to_document().methods)


def test_the_printed_method_of_a_difference_names_the_stability_factor(fit):
    for shown in (fit, fit.comparison):
        (line,) = (x for x in str(shown).splitlines() if x.strip().startswith("Method "))
        assert "stability factor" in line


def test_the_logistic_figure_draws_the_coefficients_over_every_mouse(fit):
    figures = {each.name: each for each in fit.to_document().figures()}
    assert list(figures) == [
        "roc",
        "logistic",
        "calibration",
        "net-benefit",
        "calibration-1",
        "calibration-2",
    ]
    line, obese, lean = figures["logistic"].layers
    intercept, slope = (each.value for each in fit.models["logistic"].coefficients.values())
    assert line.y == pytest.approx(1 / (1 + np.exp(-intercept - slope * line.x)))
    assert sorted(obese.x) == sorted(MICE.filter(obese="yes")["weight"])
    assert len(obese.x) + len(lean.x) == len(MICE)


def test_a_model_worse_than_chance_is_not_told_to_set_direction():
    train = {"y": [0] * 10 + [1, 0] + [1] * 10, "x": np.arange(22)}
    fit = rw.fit("y", ["x"], data=train, test=train | {"x": -train["x"]})
    assert fit.models["logistic"].auc.value < 0.5
    assert "direction" not in " ".join(fit.notes + fit.models["logistic"].roc.notes)


def test_the_command_prints_the_librarys_result_and_writes_files(cli, tmp_path):
    report, table = tmp_path / "fit.html", tmp_path / "scores.csv"
    run = cli("fit", rw.example("mice"), *COMMAND, "--json", "--report", report, "--table", table)
    expected = rw.fit("obese", ["weight", "diet"], data=rw.example("mice"))
    assert run.json | {"record": None} == expected.to_dict() | {"record": None}
    assert "Odds ratio" in report.read_text(encoding="utf-8")
    assert pl.read_csv(table).rows() == expected.to_frame().rows()


def test_the_printed_command_reproduces_a_fit_on_a_test_table(cli, tmp_path):
    for name, part in (("train.csv", MICE[:80]), ("test.csv", MICE[80:])):
        part.write_csv(tmp_path / name)
    fit = rw.fit(
        "obese",
        ["weight", "diet"],
        data=tmp_path / "train.csv",
        test=tmp_path / "test.csv",
        reference={"diet": "standard"},
    )
    words = shlex.split(fit.to_document().provenance.command)
    assert cli(*words[1:], "--json").json | {"record": None} == fit.to_dict() | {"record": None}


def test_the_command_never_writes_over_the_test_table(cli, tmp_path):
    test = tmp_path / "test.csv"
    MICE[:50].with_columns(pl.col("weight") + 0.01).write_csv(test)
    before = test.read_bytes()
    assert cli("fit", rw.example("mice"), *COMMAND, "--test", test, "--table", test).status == 2
    assert test.read_bytes() == before


def test_the_command_drops_and_counts_missing_rows(cli):
    names = ["--truth", "outcome", "--positive", "sepsis", "--predictor", "crp"]
    assert cli("fit", rw.example("markers"), *names, "--json").json["n_dropped"] == 4


def test_the_training_file_is_refused_as_the_test_table(cli, tmp_path):
    copy = shutil.copy(rw.example("mice"), tmp_path)
    run = cli("fit", rw.example("mice"), *COMMAND, "--test", copy)
    assert run.status == 2
    assert "more than chance explains" in run.err


def changed(**columns):
    return MICE.with_columns(**columns)


ROW = pl.int_range(pl.len())


@pytest.mark.parametrize(
    ("arguments", "option", "words"),
    [
        ({"direction": "lower"}, "direction", "Leave direction out"),
        ({"models": "tree"}, "models", "'logistic', 'forest'"),
        ({"models": []}, "models", "from 1 to"),
        ({"models": LinearRegression()}, "models", "Use a classifier"),
        ({"models": MultinomialNB(), "data": changed(weight=-1.0)}, "models", "could not be fit"),
        ({"models": KNeighborsClassifier(), "sample_weight": "length"}, "sample_weight", "cannot"),
        ({"folds": 1}, "folds", "at least 2"),
        ({"folds": 30}, "folds", "at most 26"),
        ({"cluster": "diet"}, "folds", "2 clusters with"),
        ({"folds": 3, "test": MICE[:50]}, "folds", "takes the place"),
        ({"repeats": 2, "test": MICE[:50]}, "repeats", "takes the place"),
        ({"repeats": 0}, "repeats", "at least 1"),
        ({"reference": {"diet": "keto"}}, "reference", "its categories are 'high fat'"),
        ({"reference": {"site": "a"}}, "reference", "the predictors are"),
        ({"reference": "standard"}, "reference", "mapping"),
        ({"test_sheet": "later"}, "test_sheet", "needs a workbook"),
        ({"test": MICE[:50].drop("diet")}, "test", "test table: There is no column 'diet'"),
        ({"test": changed(diet=pl.lit("keto"))}, "test", "'keto', which no training row"),
        ({"test": changed(weight=pl.lit("big"))}, "test", "in training it is numbers"),
        ({"test": (MICE["obese"], np.ones((120, 3)))}, "test", "with 2 predictors"),
        ({"predictors": []}, "predictors", "at least one"),
        ({"predictors": ["weight", "Obese"]}, "predictors", "is the outcome"),
        ({"categorical": "site"}, "categorical", "the predictors are"),
        ({"data": changed(diet=pl.format("m{}", ROW))}, "predictors", "identifier"),
        ({"data": changed(weight=1 / (ROW - 3))}, "predictors", "inf in row 3"),
        ({"data": changed(diet=pl.when(ROW > 0).then("diet"))}, "missing", "1 missing value"),
        ({"data": changed(n=10**9), "frequency": "n"}, "frequency", "Fit on a sample"),
        ({"data": MICE.lazy()}, "data", "collect"),
    ],
)
def test_refusals_name_the_cause(arguments, option, words):
    with pytest.raises(rw.InputError, match=words) as refused:
        rw.fit("obese", **{"predictors": ["weight", "diet"], "data": MICE} | arguments)
    assert refused.value.option == option
