import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import rocwise as rw

BOTH = {"sensitivity": 0.9, "min_sensitivity": 0.8, "specificity": 0.85, "min_specificity": 0.7}


def exact_power(sizes, assumed, goal, alpha=0.025):
    return binom.sf(binom.isf(alpha, sizes, goal), sizes, assumed)


def stays_from(powers, target):
    """Return the size after the last one that misses. The first power is that of size 0."""
    return np.flatnonzero(powers < target)[-1] + 1


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from([0.2, 0.55, 0.8, 0.95, 0.99]),
    st.sampled_from([0.35, 0.6, 0.9]),
    st.sampled_from([0.6, 0.8, 0.99]),
    st.sampled_from([1, 2]),
)
def test_the_size_is_the_first_from_which_power_stays_up(goal, gain, power, sides):
    assumed = goal + gain * (1 - goal)
    plan = rw.plan.goal(sensitivity=assumed, min_sensitivity=goal, power=power, sides=sides)
    powers = exact_power(np.arange(4 * plan.n_positive + 50), assumed, goal, 0.05 / sides)
    assert plan.n_positive == max(2, stays_from(powers, power))
    assert plan.power == pytest.approx(powers[plan.n_positive])


def test_the_first_size_to_reach_the_power_is_not_taken():
    plan = rw.plan.goal(specificity=0.9, min_specificity=0.8, power=0.8)
    assert np.argmax(exact_power(np.arange(200), 0.9, 0.8) >= 0.8) < plan.n_negative


@pytest.mark.parametrize("ratio", [1, 3, 0.5])
def test_two_goals_have_their_power_together(ratio):
    m = np.arange(1500)
    powers = exact_power(m, 0.9, 0.8) * exact_power(np.ceil(m * ratio), 0.85, 0.7)
    assert rw.plan.goal(**BOTH, power=0.9, ratio=ratio).n_positive == stays_from(powers, 0.9)


def test_a_cohort_averages_over_its_positives():
    first, second = (exact_power(np.arange(1201), *each) for each in ((0.9, 0.8), (0.85, 0.7)))
    powers = np.array(
        [
            binom.pmf(np.arange(n + 1), n, 0.25) @ (first[: n + 1] * second[n::-1])
            for n in range(0, 1201, 4)
        ]
    )
    plan = rw.plan.goal(**BOTH, power=0.8, prevalence=0.25)
    assert plan.n_positive == stays_from(powers, 0.8)
    assert plan.power == pytest.approx(powers[plan.n_positive])
    assert plan.simulate().chance == pytest.approx(plan.power, abs=0.015)


def test_the_passing_mark_is_that_of_the_exact_interval():
    plan = rw.plan.goal(sensitivity=0.9, min_sensitivity=0.8, n_positive=100)
    lows = [
        rw.confusion(tp=tp, fn=100 - tp, fp=1, tn=1, method="clopper-pearson").sensitivity.low
        for tp in range(80, 101)
    ]
    assert f"At least {80 + np.argmax(np.array(lows) > 0.8)} of the 100" in plan.statement
    assert pickle.loads(pickle.dumps(plan)).to_dict() == plan.to_dict()


def test_the_command_makes_a_table_and_a_figure(cli, tmp_path):
    words = ["--sensitivity", "0.9,0.95", "--min-sensitivity", 0.8, "--power", 0.8, "--simulate"]
    found = cli("plan", "goal", *words, "--plot", tmp_path / "size.svg", "--json").json
    sizes = [stays_from(exact_power(np.arange(500), each, 0.8), 0.8) for each in (0.9, 0.95)]
    assert [plan["n_positive"] for plan in found["plans"]] == sizes
    assert "Power" in (tmp_path / "size.svg").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "no goal"),
        ({"sensitivity": 0.9}, "not its goal"),
        ({"min_specificity": 0.9}, "specificity.* is missing"),
        ({"sensitivity": 0.8, "min_sensitivity": 0.8}, "must lie below"),
        ({"sensitivity": 90, "min_sensitivity": 80}, "sensitivity"),
        ({"sensitivity": 0.8001, "min_sensitivity": 0.8}, "so near its goal"),
        (BOTH | {"prevalence": 1e-7}, "more than 10,000,000"),
    ],
)
def test_bad_aims_are_refused(options, words):
    with pytest.raises(rw.InputError, match=words):
        rw.plan.goal(power=0.8, **options)
