"""Bad input to the planners is named."""

import pytest

import rocwise as rw

GOOD = {
    "width": {"auc": 0.7, "width": 0.05},
    "test": {"auc": 0.8, "reference": 0.78, "power": 0.8},
    "compare": {"auc1": 0.8, "auc2": 0.78, "power": 0.8},
    "accuracy": {"sensitivity": 0.9, "width": 0.1},
}


@pytest.mark.parametrize(
    ("question", "changes", "option", "message"),
    [
        ("width", {"auc": 70}, "auc", "write 0.7"),
        ("width", {"auc": 1}, "auc", "below 1"),
        ("width", {"auc": 1e-300}, "auc", "from 1e-06"),
        ("width", {"auc": None}, "auc", "missing"),
        ("width", {"auc": "0.7"}, "auc", "finite number"),
        ("width", {"auc": [0.7, 0.8]}, "auc", "what_if"),
        ("width", {"width": 5}, "width", "write 0.05"),
        ("width", {"width": None}, "width", "Neither width nor n_positive"),
        ("width", {"width": 1e-9}, None, "more than 1,000,000,000,000,000"),
        ("width", {"n_positive": 50}, "width", "Both width and n_positive"),
        ("width", {"width": None, "n_positive": 1}, "n_positive", "at least 2"),
        ("width", {"width": None, "n_positive": 3, "ratio": 0.1}, "n_positive", "from 11"),
        ("width", {"n_negative": 50}, "n_negative", "goes with n_positive"),
        ("width", {"level": 95}, "level", "write 0.95"),
        ("width", {"level": 0.05}, "level", "write 0.95"),
        ("width", {"ratio": 0}, "ratio", "above 0"),
        ("width", {"ratio": 1, "prevalence": 0.2}, "prevalence", "Both ratio and prevalence"),
        ("width", {"prevalence": 20}, "prevalence", "write 0.2"),
        ("width", {"dropout": 1}, "dropout", "nobody"),
        ("width", {"dropout": -0.1}, "dropout", "from 0 to 1"),
        ("width", {"variance": "delong"}, "variance", "'continuous'"),
        ("width", {"sd_ratio": 2}, "variance", "does not use"),
        ("width", {"assurance": 90}, "assurance", "write 0.9"),
        ("width", {"assurance": 0.9, "variance": "binormal"}, "variance", "normal scores"),
        ("width", {"seed": -1}, "seed", "whole number"),
        (
            "width",
            {"width": None, "n_positive": 2, "prevalence": 0.1, "assurance": 0.9},
            "n_positive",
            "too many cohorts",
        ),
        ("test", {"auc": 0.78}, "auc", "no difference"),
        ("test", {"power": 0.04}, "power", "above alpha"),
        ("test", {"power": 80}, "power", "write 0.8"),
        ("test", {"alpha": 0.95}, "alpha", "write 0.05"),
        ("test", {"sides": 3}, "sides", "1 or 2"),
        ("compare", {"auc1": 0.78}, "auc2", "set margin"),
        ("compare", {"correlation": 1.2}, "correlation", "below 1"),
        ("compare", {"correlation": 1}, "correlation", "below 1"),
        ("compare", {"auc1": 0.75, "auc2": 0.8, "margin": 0.05}, "margin", "no study can"),
        ("compare", {"auc1": 0.8, "auc2": 0.85, "margin": 0.05}, "margin", "no study can"),
        ("compare", {"margin": -0.05}, "margin", "above 0"),
        ("compare", {"margin": 0.9}, "margin", "every AUC"),
        ("accuracy", {"sensitivity": None}, "sensitivity", "Neither"),
        ("accuracy", {"specificity": 85}, "specificity", "write 0.85"),
        ("accuracy", {"method": "buderer", "assurance": 0.9}, "method", "Wilson"),
    ],
)
def test_bad_input_is_named(question, changes, option, message):
    with pytest.raises(rw.InputError, match=message) as raised:
        getattr(rw.plan, question)(**GOOD[question] | changes)
    assert raised.value.option == option


def test_a_simulation_past_its_limits_is_refused():
    with pytest.raises(rw.InputError, match="at most 250,000"):
        rw.plan.width(auc=0.7, width=1e-5).simulate()
    with pytest.raises(rw.InputError, match="studies is"):
        rw.plan.width(auc=0.7, width=0.05).simulate(studies=10**7)


def test_a_table_past_its_limits_is_refused():
    with pytest.raises(rw.InputError, match="at most 500"):
        rw.plan.what_if(rw.plan.width, auc=0.7, n_positive=range(2, 10**9))
    with pytest.raises(rw.InputError, match="no values"):
        rw.plan.what_if(rw.plan.width, auc=[], width=0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--auc", "70", "--width", "0.05"), "write 0.7"),
        (("--auc", "0,7", "--width", "0.05"), "a comma separates values"),
        (("--auc", "0.7", "--n-positive", "1,000"), "a comma separates values"),
        (("--auc", "seventy", "--width", "0.05"), "not a number"),
        (("--auc", "0.7,", "--width", "0.05"), "not a number"),
        (("--auc", "nan", "--width", "0.05"), "finite"),
        (("--auc", "0.7", "--width", "0.05", "--truth", "y"), "--pilot"),
        (("--pilot", "pilot.csv", "--width", "0.05"), "--truth"),
    ],
)
def test_the_command_names_bad_input(cli, arguments, message):
    run = cli("plan", "width", *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
