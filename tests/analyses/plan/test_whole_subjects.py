"""Rounding, allocation, and the smallest size that meets an aim."""

import math
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import rocwise as rw

aucs = st.integers(55, 95).map(lambda hundredths: hundredths / 100)
ratios = st.sampled_from([0.1, 0.25, 0.7, 1, 1.1, 2, 10])
widths = st.sampled_from([1e-5, 0.003, 0.05, 0.1, 0.15])
powers = st.sampled_from([0.7, 0.8, 0.95])
textbook = st.sampled_from(["hanley-mcneil", "binormal"])


def one_fewer(planner, plan, **options):
    return planner(n_positive=plan.n_positive - 1, **options)


@given(aucs, widths, ratios, textbook | st.just("continuous"))
def test_one_positive_fewer_misses_the_width(auc, width, ratio, variance):
    options = {"auc": auc, "ratio": ratio, "variance": variance}
    plan = rw.plan.width(width=width, **options)
    assert plan.width <= width < one_fewer(rw.plan.width, plan, **options).width
    assert plan.n_negative == math.ceil(Fraction(str(ratio)) * plan.n_positive)


@given(aucs, st.sampled_from([-0.04, 1e-4, 0.03]), powers, ratios, textbook, st.booleans())
def test_one_positive_fewer_misses_the_power(auc, gap, power, ratio, variance, two_curves):
    options = {"ratio": ratio, "variance": variance}
    if two_curves:
        planner, options = rw.plan.compare, options | {"auc1": auc, "auc2": auc + gap}
    else:
        planner, options = rw.plan.test, options | {"auc": auc, "reference": auc + gap}
    plan = planner(power=power, **options)
    assert plan.power >= power > one_fewer(planner, plan, **options).power


@given(aucs, st.sampled_from([-0.005, 1e-5, 0.003]), powers, ratios)
def test_one_positive_fewer_misses_the_default_power(auc, gap, power, ratio):
    options = {"auc": auc, "reference": auc + gap, "ratio": ratio}
    plan = rw.plan.test(power=power, **options)
    assert plan.power >= power > one_fewer(rw.plan.test, plan, **options).power


@given(aucs, aucs, widths, ratios, st.sampled_from(["buderer", "wilson"]))
def test_one_positive_fewer_misses_the_accuracy(sensitivity, specificity, width, ratio, method):
    options = {"sensitivity": sensitivity, "specificity": specificity, "ratio": ratio}
    plan = rw.plan.accuracy(width=width, method=method, **options)
    assert plan.width <= width < one_fewer(rw.plan.accuracy, plan, method=method, **options).width


@given(aucs, aucs, widths, st.sampled_from([0.001, 0.07, 0.2, 0.5, 0.93]))
def test_a_cohort_has_buderers_total_and_enough_of_each_group(sensitivity, specificity, width, p):
    plan = rw.plan.accuracy(
        sensitivity=sensitivity,
        specificity=specificity,
        width=width,
        prevalence=p,
        method="buderer",
    )
    m, n = (
        share * (1 - share) * (2 * 1.959963984540054 / width) ** 2
        for share in (sensitivity, specificity)
    )
    assume(plan.n_total < 10**12)
    assert plan.n_positive >= m
    assert plan.n_negative >= n
    assert plan.n_total == max(
        math.ceil(m / p), math.ceil(n / (1 - p)), math.ceil(m) + math.ceil(n)
    )


def test_billions_are_found():
    plan = rw.plan.width(auc=0.7, width=1e-5)
    assert plan.n_positive == pytest.approx(830 * 5000**2, rel=0.002)


@pytest.mark.parametrize(
    ("options", "n_negative"),
    [
        ({"n_positive": 50, "ratio": 1.1}, 55),
        ({"n_positive": 30, "ratio": 5 / 3}, 50),
        ({"n_positive": 30, "prevalence": 0.3}, 70),
        ({"n_positive": 30, "prevalence": 1 / 3}, 60),
        ({"n_positive": 41, "n_negative": 72}, 72),
    ],
)
def test_negatives_are_rounded_exactly(options, n_negative):
    assert rw.plan.width(auc=0.7, **options).n_negative == n_negative


def test_dropout_is_rounded_exactly_and_stated():
    plan = rw.plan.width(auc=0.7, n_positive=7, ratio=2, dropout=0.3)
    assert (plan.n_total, plan.n_enrolled) == (21, 30)
    assert "30% dropout, 30 subjects will be enrolled" in plan.statement


def test_no_group_is_planned_too_small_for_an_interval():
    plan = rw.plan.width(auc=0.999, width=0.9, ratio=0.1, variance="hanley-mcneil")
    assert (plan.n_positive, plan.n_negative) == (11, 2)


def test_width_at_a_size_is_that_of_the_summary_interval():
    plan = rw.plan.width(auc=0.889515, n_positive=527, n_negative=279, variance="hanley-mcneil")
    assert plan.width == pytest.approx(0.911263 - 0.867767, abs=1e-6)


def test_the_continuous_answer_stands_beside_hanley_mcneil():
    plan = rw.plan.width(auc=0.7, width=0.05, ratio=0.25, variance="hanley-mcneil")
    normal = {"auc": 0.7, "ratio": 0.25, "variance": "continuous"}
    assert (plan.n_positive, plan.n_negative) == (1724, 431)
    assert rw.plan.width(n_positive=1724, **normal).width == pytest.approx(0.0545, abs=1e-4)
    assert plan.cross_check.statement == rw.plan.width(width=0.05, **normal).statement
    assert f"{plan.cross_check.n_total:,}" in repr(plan)
    assert "set `variance` to 'continuous'" in plan.notes[0]
