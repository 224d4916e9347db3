"""The variance models, against SciPy, brute force and each other."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from rocwise.stats.curves.auc_intervals import hanley_mcneil_variance
from rocwise.stats.planning.variance import Scores, curve_variance, joint_excess, model_variance

aucs = st.floats(0.02, 0.995)


@given(aucs, aucs, st.floats(-0.995, 0.995))
def test_bivariate_normal_matches_scipy(first, second, r):
    joint = multivariate_normal(cov=[[1, r], [r, 1]]).cdf(norm.ppf([first, second]))
    assert joint_excess(first, second, r) == pytest.approx(joint - first * second, abs=1e-8)


@given(aucs, st.integers(2, 10**6), st.integers(2, 10**6))
def test_hanley_mcneil_is_the_variance_of_the_summary_interval(auc, m, n):
    planned = curve_variance("hanley-mcneil", auc, 1).at(m, n)
    assert planned == pytest.approx(hanley_mcneil_variance(auc, m, n), rel=1e-9)


def test_continuous_is_mann_and_whitneys_variance_at_one_half():
    assert curve_variance("continuous", 0.5, 1).at(7, 12) == pytest.approx((7 + 12 + 1) / 12 / 84)


def test_continuous_matches_simulated_moments():
    # From 40,000 simulated studies of 20 + 50, made by separate code.
    first, second = (curve_variance("continuous", auc, 2).at(20, 50) for auc in (0.85, 0.75))
    difference = model_variance("continuous", Scores((0.85, 0.75), 2, 0.6)).at(20, 50)
    assert first == pytest.approx(0.003727, abs=5e-7)
    assert (first + second - difference) / 2 == pytest.approx(0.002293, abs=5e-7)


@pytest.mark.parametrize("sd_ratio", [0.5, 1, 2])
def test_binormal_is_the_delta_method_on_intercept_and_slope(sd_ratio):
    def area(a, b):
        return norm.cdf(a / math.hypot(1, b))

    b, m, n, step = 1 / sd_ratio, 30, 90, 1e-5
    a = norm.ppf(0.85) * math.hypot(1, b)
    by_a = (area(a + step, b) - area(a - step, b)) / (2 * step)
    by_b = (area(a, b + step) - area(a, b - step)) / (2 * step)
    expected = by_a**2 * ((1 + a * a / 2) / m + b * b / n) + (by_b * b) ** 2 * (1 / m + 1 / n) / 2
    assert curve_variance("binormal", 0.85, sd_ratio).at(m, n) == pytest.approx(expected, rel=1e-7)
