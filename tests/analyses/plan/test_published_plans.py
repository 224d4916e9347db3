"""Sizes and powers printed in papers and in the PASS manuals."""

import pytest

import rocwise as rw

PASS = {"ratio": 2, "variance": "binormal"}


@pytest.mark.parametrize(
    ("auc", "width", "each"),
    [(0.7, 0.05, 830), (0.6, 0.05, 976), (0.9, 0.05, 314), (0.7, 0.1, 208), (0.8, 0.1, 151)],
)
def test_pass_sizes_for_a_width(auc, width, each):
    plan = rw.plan.width(auc=auc, width=width)
    assert (plan.n_positive, plan.n_negative, plan.n_total) == (each, each, 2 * each)


@pytest.mark.parametrize(
    ("auc", "one_curve", "two_curves"), [(0.825, 1582, 1937), (0.85, 381, 480), (0.9, 85, 117)]
)
def test_pass_sizes_for_a_test(auc, one_curve, two_curves):
    one = rw.plan.test(auc=auc, reference=0.8, power=0.9, **PASS)
    two = rw.plan.compare(auc1=0.8, auc2=auc, correlation=0.6, power=0.9, **PASS)
    assert (one.n_positive, one.n_negative) == (one_curve, 2 * one_curve)
    assert (two.n_positive, two.n_negative) == (two_curves, 2 * two_curves)


@pytest.mark.parametrize(
    ("auc", "n_positive", "power"),
    [
        (0.825, 20, 0.04806),
        (0.825, 500, 0.43207),
        (0.825, 2000, 0.95496),
        (0.85, 100, 0.34913),
        (0.85, 250, 0.73689),
        (0.9, 50, 0.65634),
        (0.9, 100, 0.94738),
    ],
)
def test_pass_powers(auc, n_positive, power):
    plan = rw.plan.test(auc=auc, reference=0.8, n_positive=n_positive, **PASS)
    assert plan.power == pytest.approx(power, abs=1e-5)


def test_pass_validation_with_a_fractional_ratio():
    plan = rw.plan.test(auc=0.8495, reference=0.7995, power=0.5, ratio=1.5, variance="binormal")
    assert (plan.n_positive, plan.n_negative) == (162, 243)
    assert plan.power == pytest.approx(0.50262, abs=1e-5)


@pytest.mark.parametrize(
    ("auc1", "auc2", "printed"), [(0.7, 0.75, (652, 897, 1131)), (0.825, 0.9, (176, 239, 298))]
)
def test_hanley_and_mcneil_table_3(auc1, auc2, printed):
    table = rw.plan.what_if(
        rw.plan.compare,
        auc1=auc1,
        auc2=auc2,
        power=[0.8, 0.9, 0.95],
        sides=1,
        variance="hanley-mcneil",
    )
    # The table was made with two-decimal quantiles, and drops the fraction.
    assert [plan.n_positive for plan in table.plans] == pytest.approx(printed, abs=2)


@pytest.mark.parametrize(
    ("options", "total"),
    [
        ({"sensitivity": 0.8, "prevalence": 0.1, "width": 0.14}, 1255),  # Hajian-Tilaki 2014
        ({"sensitivity": 0.95, "prevalence": 0.0022, "width": 0.2}, 8295),  # van Hal et al. 2025
        ({"sensitivity": 0.9, "prevalence": 0.2, "width": 0.2}, 173),  # Buderer 1996
        ({"specificity": 0.85, "prevalence": 0.2, "width": 0.2}, 62),
        ({"sensitivity": 0.9, "specificity": 0.85, "prevalence": 0.2, "width": 0.2}, 173),
    ],
)
def test_buderer_totals(options, total):
    plan, default = rw.plan.accuracy(method="buderer", **options), rw.plan.accuracy(**options)
    assert (default.textbook or default).n_total == total
    # Only 31% of cohorts of 8,295 would reach the width.
    assert (default.n_total == total) == (total != 8295)
    assert plan.n_total == plan.n_positive + plan.n_negative == total
    assert "Buderer 1996" in plan.statement
    assert "rounded up once" in plan.statement


@pytest.mark.parametrize(("sides", "word", "unrounded"), [(2, "two", 14.46), (1, "one", 11.34)])
def test_sidedness_changes_the_size_and_is_stated(sides, word, unrounded):
    plan = rw.plan.test(auc=0.75, power=0.8, sides=sides, **PASS)
    assert plan.n_positive - 1 < unrounded < plan.n_positive
    assert f"{word}-sided" in plan.statement
    assert "Obuchowski and McClish 1997" in plan.statement


def test_textbook_comparison_names_its_reference_curve():
    plan = rw.plan.compare(auc1=0.9, auc2=0.8, correlation=0.6, power=0.9, **PASS)
    assert plan.n_positive == 95
    assert "the first AUC as the reference" in plan.statement
