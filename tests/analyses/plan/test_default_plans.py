"""When a default plan leaves the textbook, and what it says of samples, groups and widths."""

import math
import shlex

import brute
import numpy as np
import pytest
from scipy.stats import binom, binomtest

import rocwise as rw


def wilson_width(right, size):
    low, high = binomtest(right, size).proportion_ci(method="wilson")
    return high - low


def hanley_mcneil_width(auc, m, n):
    q1, q2 = auc / (2 - auc) - auc**2, 2 * auc**2 / (1 + auc) - auc**2
    return 2 * 1.959964 * math.sqrt((auc * (1 - auc) + (m - 1) * q1 + (n - 1) * q2) / (m * n))


@pytest.mark.parametrize("sensitivity", [0.99, 0.97, 0.95, 0.9])
@pytest.mark.parametrize("width", [0.1, 0.2])
def test_a_default_accuracy_plan_reaches_its_width(sensitivity, width):
    m = rw.plan.accuracy(sensitivity=sensitivity, width=width).n_positive
    narrow = [k for k in range(m // 2, m + 1) if np.ptp(brute.wilson_brown(k, m)) <= width]
    assert binom.pmf(narrow, m, sensitivity).sum() >= 0.4


@pytest.mark.parametrize("aim", [{"width": 0.1}, {"n_positive": 17}])
def test_a_default_auc_plan_reaches_its_width(aim):
    plan = rw.plan.width(auc=0.98, **aim)
    assert 0.4 < plan.simulate(studies=2_000).chance < 0.7
    assert (plan.textbook.n_positive, plan.textbook.n_negative) == (17, 17)
    assert "17 + 17" in plan.notes[0]


@pytest.mark.parametrize("ratio", [0.25, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"assurance": 0.8},
        {"variance": "hanley-mcneil"},
        {"variance": "continuous", "sd_ratio": 2},
        {"variance": "binormal"},
        {"pilot": rw.roc([0, 0, 1, 0, 1, 1], range(6))},
    ],
)
def test_hanley_and_mcneils_size_is_in_every_output(options, ratio):
    m = next(m for m in range(9, 999) if hanley_mcneil_width(0.9, m, math.ceil(m * ratio)) <= 0.15)
    plan = rw.plan.width(auc=0.9, width=0.15, ratio=ratio, **options)
    theirs = plan.textbook or plan
    assert (theirs.method, theirs.n_positive) == ("hanley-mcneil", m)
    row = next(line for line in repr(plan).splitlines() if line.startswith("Hanley-McNeil"))
    assert str(m) in row.split()


def test_a_table_of_kept_and_raised_plans_is_reproduced(cli):
    table = rw.plan.what_if(rw.plan.width, auc=[0.7, 0.98], width=0.1)
    assert [plan.method for plan in table.plans] == ["hanley-mcneil", "continuous"]
    assert table.to_frame()["hanley_mcneil_n_total"][1] == 34
    command = shlex.split(table.to_document().provenance.command)[1:]
    assert cli(*command, "--json").json == table.to_dict()


def test_a_design_too_extreme_to_simulate_says_so():
    plan = rw.plan.width(auc=0.99999, width=0.00002)
    assert "past what can be simulated" in plan.notes[0]


def test_assurance_says_why_it_needs_fewer():
    plan = rw.plan.width(auc=0.9, width=0.1, ratio=4, assurance=0.8)
    assert plan.n_total < plan.textbook.n_total
    assert "overstates the variance" in plan.notes[-1]


def test_a_ratio_may_be_written_as_positives_to_negatives(cli):
    words = ("plan", "width", "--auc", 0.7, "--width", 0.05, "--json", "--ratio")
    assert cli(*words, "1:4").json == cli(*words, "4").json
    assert rw.plan.width(auc=0.7, n_positive=900, ratio="3 : 1").n_negative == 300
    for text in ("1:0", "1:2:3", "a:b", "-1:-4", "1:inf", "1:nan", ":"):
        with pytest.raises(rw.InputError, match="such as 1:4"):
            rw.plan.width(auc=0.7, width=0.05, ratio=text)


def test_an_alpha_given_as_the_level_is_queried():
    for call in (
        lambda: rw.plan.width(auc=0.7, width=0.05, level=0.05),
        lambda: rw.auc_interval(0.8, n_positive=50, n_negative=50, level=0.05),
        lambda: rw.confusion(tp=9, fp=2, fn=1, tn=8, level=0.05),
    ):
        with pytest.raises(rw.InputError, match=r"write 0\.95"):
            call()


def test_separate_samples_are_both_enrolled():
    options = {"auc1": 0.85, "auc2": 0.75, "n_positive": 145, "dropout": 0.1}
    apart, together = (rw.plan.compare(paired=each, **options) for each in (False, True))
    assert (apart.n_enrolled, together.n_enrolled) == (646, 323)
    assert "646 subjects will be enrolled" in apart.statement
    assert "646" not in together.statement
    assert "646 in two separate samples" in rw.plan.compare(**options).statement
    with pytest.raises(rw.InputError, match="separate samples have none"):
        rw.plan.compare(paired=False, correlation=0.5, **options)


def test_enrolment_is_given_by_group_unless_chance_decides_it():
    options = {"auc": 0.7, "n_positive": 400, "dropout": 0.2}
    plan = rw.plan.width(ratio=3, **options)
    assert plan.enrolled_by_group == (500, 1500)
    assert "500 positive and 1,500 negative" in plan.statement
    assert rw.plan.width(prevalence=0.25, **options).enrolled_by_group is None


def test_both_widths_are_given():
    plan = rw.plan.accuracy(
        sensitivity=0.9, specificity=0.85, n_positive=50, ratio=4, method="wilson"
    )
    expected = {"sensitivity": wilson_width(45, 50), "specificity": wilson_width(170, 200)}
    assert dict(plan.widths) == pytest.approx(expected)
    assert f"{expected['specificity']:.4f}" in repr(plan)


@pytest.mark.parametrize("ratio", ["1:1,5", "1,5:1", 1])
def test_the_groups_to_enrol_add_up(ratio):
    plan = rw.plan.width(auc=0.7, n_positive=402, ratio=ratio, dropout=0.13)
    assert plan.n_negative == {"1:1,5": 603, "1,5:1": 268, 1: 402}[ratio]
    assert sum(plan.enrolled_by_group) == plan.n_enrolled == -(-100 * plan.n_total // 87)
