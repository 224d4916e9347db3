"""Plans deliver what they promise, in studies drawn here and analysed by the public functions."""

import math

import brute
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest, norm

import rocwise as rw
from rocwise.core import threads
from rocwise.stats.planning import precision
from rocwise.stats.planning.simulation import batch_statistics

STUDIES = 2_000


def draw(random, m, n, aucs, correlation=0.0, sd_ratio=1.0):
    truth = np.arange(m + n) < m
    matrix = np.where(np.eye(len(aucs)), 1.0, correlation)
    noise = random.standard_normal((m + n, len(aucs))) @ np.linalg.cholesky(matrix).T
    shifted = noise * sd_ratio + norm.ppf(aucs) * math.hypot(1, sd_ratio)
    return truth, np.where(truth[:, None], shifted, noise).T


def assert_share(meets, promised):
    """Compare with a share of the studies, to within 3.5 standard errors of both simulations."""
    random = np.random.default_rng(7)
    share = np.mean([meets(random) for _ in range(STUDIES)])
    error = math.sqrt(promised * (1 - promised) * (1 / STUDIES + 1 / 10_000))
    assert share == pytest.approx(promised, abs=3.5 * error)


@given(st.integers(0, 2**32), st.integers(4, 60), st.sampled_from([0.0, 1.0, 9.0]))
def test_the_batch_kernel_equals_the_real_analysis(seed, size, shift):
    random = np.random.default_rng(seed)
    positives = random.integers(2, size - 1, 3)
    truths = np.arange(size) < positives[:, None]
    scores = random.standard_normal((2, 3, size)) + random.standard_normal(size) + shift * truths

    aucs, covariances, _ = batch_statistics(scores.copy(), positives)

    for study, (truth, m) in enumerate(zip(truths, positives, strict=True)):
        real = rw.compare(truth, {"a": scores[0, study], "b": scores[1, study]})
        p, q = real.covariance_parts()
        assert aucs[:, study].tolist() == [curve.auc for curve in real.curves.values()]
        assert covariances[..., study] == pytest.approx(p / m + q / (size - m), abs=1e-14)


@pytest.mark.parametrize(
    ("auc", "reference", "ratio", "sides"),
    [
        (0.9, 0.5, 1, 2),
        (0.95, 0.85, 0.25, 2),
        (0.75, 0.6, 10, 1),
        (0.8, 0.9, 2, 2),
        (0.65, 0.6, 1, 2),
    ],
)
def test_a_default_test_has_its_power(auc, reference, ratio, sides):
    options = {"auc": auc, "reference": reference, "ratio": ratio, "sides": sides}
    plan = rw.plan.test(power=0.8, **options)
    side = "greater" if auc > reference else "less"

    def meets(random):
        truth, (score,) = draw(random, plan.n_positive, plan.n_negative, [auc])
        return rw.roc(truth, score).test(reference, side).p_value < 0.05 / sides

    assert plan.power >= 0.8 > rw.plan.test(n_positive=plan.n_positive - 1, **options).power
    assert_share(meets, plan.power)


@pytest.mark.parametrize(
    ("aucs", "correlation", "margin", "ratio"),
    [((0.95, 0.8), 0.5, None, 0.25), ((0.9, 0.9), 0.8, 0.08, 2)],
)
def test_a_default_paired_comparison_has_its_power(aucs, correlation, margin, ratio):
    plan = rw.plan.compare(
        auc1=aucs[0], auc2=aucs[1], correlation=correlation, margin=margin, ratio=ratio, power=0.8
    )

    def meets(random):
        truth, (new, old) = draw(random, plan.n_positive, plan.n_negative, aucs, correlation)
        (pair,) = rw.compare(truth, {"new": new, "old": old}, margin=margin).pairs
        return pair.verdict == "non-inferior" if margin else pair.difference.low > 0

    assert_share(meets, plan.power)


def test_a_tiny_plan_is_the_first_size_with_the_power():
    powers = [rw.plan.test(auc=0.95, n_positive=m).power for m in range(2, 7)]
    assert [power >= 0.7 for power in powers] == [False, True, False, False, True]
    assert rw.plan.test(auc=0.95, power=0.7).n_positive == 3


def test_no_correlation_also_plans_for_separate_samples():
    plan = rw.plan.compare(auc1=0.9, auc2=0.65, power=0.8)

    def meets(random):
        truth, scores = draw(random, plan.n_positive, plan.n_negative, (0.9, 0.65))
        by = np.repeat(["a", "b"], plan.n_total)
        (pair,) = rw.compare_groups(np.tile(truth, 2), scores.ravel(), by=by).pairs
        return pair.difference.low > 0

    assert "separate samples" in plan.statement
    assert_share(meets, plan.power)


@pytest.mark.parametrize("aucs", [(0.85, 0.75), (0.72, 0.7)])
def test_a_default_comparison_ignores_the_order_of_the_curves(aucs):
    one, other = (
        rw.plan.compare(auc1=first, auc2=second, correlation=0.5, power=0.8)
        for first, second in (aucs, aucs[::-1])
    )
    assert (one.n_positive, one.power) == (other.n_positive, other.power)


@pytest.mark.parametrize(
    ("auc", "width", "options"),
    [(0.7, 0.05, {}), (0.9, 0.1, {"prevalence": 0.1}), (0.85, 0.15, {"ratio": 50, "sd_ratio": 2})],
)
def test_assurance_is_delivered(auc, width, options):
    plan = rw.plan.width(auc=auc, width=width, assurance=0.9, **options)

    def meets(random):
        m = plan.n_positive
        if "prevalence" in options:
            m = random.binomial(plan.n_total, options["prevalence"])
        sd_ratio = options.get("sd_ratio", 1)
        truth, (score,) = draw(random, m, plan.n_total - m, [auc], sd_ratio=sd_ratio)
        interval = rw.roc(truth, score).interval()
        return interval.high - interval.low <= width

    assert plan.width <= width
    assert_share(meets, 0.9)


def test_the_usual_plan_is_close_to_a_coin_toss():
    # Separate code found 0.638 at 830 + 830 and 0.923 at 855 + 855, in 40,000 studies each.
    assert rw.plan.width(auc=0.7, width=0.05).simulate().chance == pytest.approx(0.638, abs=0.02)
    assert 848 <= rw.plan.width(auc=0.7, width=0.05, assurance=0.9).n_positive <= 855


def test_a_cohort_needs_more_for_assurance_than_fixed_groups():
    fixed, cohort = (
        rw.plan.width(auc=0.7, width=0.25, assurance=0.9, **allocation)
        for allocation in ({"ratio": 4}, {"prevalence": 0.2})
    )
    assert cohort.n_total > 1.02 * fixed.n_total


def test_simulation_exposes_a_textbook_plan():
    plan = rw.plan.test(auc=0.9, power=0.8, variance="hanley-mcneil")

    def meets(random):
        truth, (score,) = draw(random, plan.n_positive, plan.n_negative, [0.9])
        return rw.roc(truth, score).interval().low > 0.5

    simulation = plan.simulate()
    assert plan.power >= 0.8 > simulation.high
    assert_share(meets, simulation.chance)


def test_simulation_depends_on_the_seed_and_not_on_the_cores(monkeypatch):
    def outcome(cores, seed):
        monkeypatch.setattr(threads, "cores", lambda: cores)
        precision._planning_widths.cache_clear()
        plan = rw.plan.width(auc=0.8, n_positive=40, assurance=0.8, prevalence=0.3, seed=seed)
        return plan.width, plan.simulate(seed, studies=3_000).chance

    assert outcome(1, seed=1) == outcome(5, seed=1) != outcome(5, seed=2)


def narrow_chance(share, size, width):
    """Sum the binomial over every count, with the default interval."""
    limits = [brute.wilson_brown(k, size) for k in range(size + 1)]
    return binom.pmf(range(size + 1), size, share) @ [high - low <= width for low, high in limits]


def test_accuracy_with_assurance_is_the_first_size_by_brute_force():
    plan = rw.plan.accuracy(sensitivity=0.93, specificity=0.9, width=0.25, assurance=0.8)
    chances = {
        size: narrow_chance(0.93, size, 0.25) * narrow_chance(0.9, size, 0.25)
        for size in range(15, plan.n_positive + 1)
    }
    assert [size for size, chance in chances.items() if chance >= 0.8] == [plan.n_positive]
    assert plan.simulate().chance == pytest.approx(chances[plan.n_positive], abs=0.015)


def test_accuracy_with_assurance_treats_the_positives_of_a_cohort_as_random():
    plan = rw.plan.accuracy(sensitivity=0.9, width=0.35, prevalence=0.5, assurance=0.9)
    narrow = [0.0, *(narrow_chance(0.9, size, 0.35) for size in range(1, plan.n_total + 1))]

    def chance(total):
        return binom.pmf(range(total + 1), total, 0.5) @ narrow[: total + 1]

    assert chance(plan.n_total) >= 0.9 > chance(plan.n_total - 2)
    assert plan.simulate().chance == pytest.approx(chance(plan.n_total), abs=0.012)


def test_accuracy_with_assurance_holds_in_a_huge_cohort():
    plan = rw.plan.accuracy(specificity=0.99, width=0.0002, prevalence=0.6, assurance=0.9)
    assert plan.simulate().chance == pytest.approx(0.9, abs=0.012)


def test_buderers_shortfall_under_wilson_is_shown():
    plan = rw.plan.accuracy(sensitivity=0.95, width=0.2, method="buderer")
    interval = binomtest(19, 20).proportion_ci(method="wilson")
    at_twenty = rw.plan.accuracy(sensitivity=0.95, n_positive=20, method="wilson")
    assert at_twenty.width == pytest.approx(interval.high - interval.low)
    assert plan.n_positive < 20 < plan.cross_check.n_positive
    assert "set `method` to 'wilson'" in plan.notes[0]


def test_the_formula_for_two_aucs_expects_the_variance_that_delong_estimates():
    m, n, aucs = 4, 5, (0.8, 0.6)
    random = np.random.default_rng(0)
    shifts = math.sqrt(2) * norm.ppf(aucs)[:, None, None, None]
    wins = random.normal(size=(2, 40_000, m, 1)) + shifts > random.normal(size=(2, 40_000, 1, n))
    gaps = wins[0].astype(float) - wins[1]
    estimates = gaps.mean(2).var(1, ddof=1) / m + gaps.mean(1).var(1, ddof=1) / n
    reach = norm.ppf(0.975) * math.sqrt(estimates.mean())
    expected = (0.2 - reach) / gaps.mean((1, 2)).std()
    design = rw.plan.compare(auc1=0.8, auc2=0.6, n_positive=1000).design._replace(seed=None)
    assert norm.ppf(design.reached(m, n)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("size", [6, 20, 60])
def test_assured_widths_allow_for_browns_limits(size):
    for assurance in (0.5, 0.7, 0.9):
        width = rw.plan.accuracy(sensitivity=0.9, n_positive=size, assurance=assurance).width
        assert narrow_chance(0.9, size, width - 1e-6) < assurance
        assert narrow_chance(0.9, size, width + 1e-6) >= assurance
