"""Plans that take their variance from data."""

import math

import numpy as np
import pytest

import rocwise as rw

TRUTH = [1] * 8 + [0] * 8
SCORES = {
    "new": [9, 8, 7, 6, 3, 10, 11, 5.5, 1, 2, 4, 5, 6.5, 0, 7.5, 3.5],
    "old": [5, 2, 9, 7, 8, 3, 6, 10, 4, 7.5, 1, 6.5, 2.5, 8.5, 0, 5.5],
}
Z = 1.959963984540054


def placements(score):
    """Return the positives' and the negatives' placements, by comparing every pair."""
    wins = np.subtract.outer(score[:8], score[8:]) > 0
    return wins.mean(axis=1), wins.mean(axis=0)


@pytest.fixture(scope="module")
def large():
    """Normal scores with AUCs of 0.814 and 0.749, SD ratio 2 and correlation 0.6."""
    truth = np.arange(60_000) < 20_000
    noise = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], len(truth))
    scores = np.where(truth[:, None], 2 * noise + [2, 1.5], noise)
    return rw.compare(truth, {"new": scores[:, 0], "old": scores[:, 1]})


def test_width_uses_the_pilots_placements_at_the_requested_ratio():
    p, q = (each.var(ddof=1) for each in placements(SCORES["new"]))
    plan = rw.plan.width(pilot=rw.roc(TRUTH, SCORES["new"]), width=0.1, ratio=3)
    assert plan.n_positive == math.ceil((2 * Z / 0.1) ** 2 * (p + q / 3))
    assert plan.n_negative == 3 * plan.n_positive
    assert "pilot sample of 8 positives and 8 negatives" in plan.statement
    assert any("itself uncertain" in note for note in plan.notes)


def test_a_comparison_uses_the_pilots_covariance_at_the_requested_ratio():
    new, old = placements(SCORES["new"]), placements(SCORES["old"])
    p, q = ((one - other).var(ddof=1) for one, other in zip(new, old, strict=True))
    gap = new[0].mean() - old[0].mean()
    plan = rw.plan.compare(pilot=rw.compare(TRUTH, SCORES), power=0.8, ratio=3)
    # A study this small is refined by simulation, so it only lies near the formula.
    # A t test needs Z²/2 more subjects than a z test (Guenther 1981).
    formula = ((Z + 0.8416) / gap) ** 2 * (p + q / 3) + Z**2 / 2
    assert plan.n_positive == pytest.approx(formula, rel=0.05)
    assert plan.n_negative == 3 * plan.n_positive
    assert "Every subject has both scores" in plan.statement
    assert "with new first and old second" in plan.statement


def test_a_pilot_of_separate_groups_has_no_covariance():
    pilot = rw.compare_groups(TRUTH * 2, SCORES["new"] + SCORES["old"], by=["a"] * 16 + ["b"] * 16)
    variance = sum(part.var(ddof=1) for score in SCORES.values() for part in placements(score))
    first, second = (curve.auc for curve in pilot.curves.values())
    plan = rw.plan.compare(pilot=pilot, power=0.99, alpha=0.001)
    expected = ((3.290527 + 2.326348) / (first - second)) ** 2 * variance
    assert plan.n_positive == math.ceil(expected)
    assert "separate samples" in plan.statement


@pytest.mark.parametrize("ratio", [0.25, 4])
def test_a_large_pilot_agrees_with_the_model_that_made_it(large, ratio):
    curve, model = large.curves["new"], {"variance": "continuous", "sd_ratio": 2}
    two = {"auc1": 0.85, "auc2": 0.83, "power": 0.9}
    for planner, options, pilot, stated in [
        (rw.plan.width, {"auc": 0.9, "width": 0.03}, curve, model),
        (rw.plan.test, {"auc": 0.8, "reference": 0.78, "power": 0.9}, curve, model),
        (rw.plan.compare, two, large, model | {"correlation": 0.6}),
        (rw.plan.compare, two | {"correlation": 0.6}, curve, model),
    ]:
        expected = planner(ratio=ratio, **options, **stated).n_total
        plan = planner(ratio=ratio, pilot=pilot, **options)
        assert plan.n_total == pytest.approx(expected, rel=0.05)


def test_simulation_takes_the_shape_of_the_pilot(large):
    plan = rw.plan.compare(pilot=large, power=0.8)
    scores = plan.design.scores
    assert (scores.sd_ratio, scores.correlation) == pytest.approx((2, 0.6), rel=0.03)
    assert plan.simulate(studies=4_000).chance == pytest.approx(0.8, abs=0.03)


def test_pilots_that_cannot_serve_are_refused():
    curve, both = rw.roc(TRUTH, SCORES["new"]), rw.compare(TRUTH, SCORES)
    alike = rw.compare(TRUTH, {"a": SCORES["new"], "b": SCORES["new"]})
    three = rw.compare(TRUTH, SCORES | {"third": range(16)})
    for planner, options, message in [
        (rw.plan.test, {"pilot": rw.roc(TRUTH, TRUTH)}, "no variance"),
        (rw.plan.test, {"pilot": both}, "comparison of 2 curves"),
        (rw.plan.test, {"pilot": "pilot.csv"}, "pilot is a str"),
        (rw.plan.test, {"pilot": curve, "variance": "binormal"}, "pilot and variance"),
        (rw.plan.test, {"pilot": curve, "sd_ratio": 2}, "pilot and sd_ratio"),
        (rw.plan.width, {"pilot": curve, "assurance": 0.9}, "In place of the pilot"),
        (rw.plan.compare, {"pilot": three}, "comparison of 3 curves"),
        (rw.plan.compare, {"pilot": curve}, "auc2 is missing"),
        (rw.plan.compare, {"pilot": both, "correlation": 0.5}, "pilot gives the correlation"),
        (rw.plan.compare, {"pilot": alike, "margin": 0.05}, "rank its subjects alike"),
    ]:
        with pytest.raises(rw.InputError, match=message):
            planner(n_positive=500, **options)


def test_the_command_reads_a_pilot_and_never_writes_over_it(cli, tmp_path):
    path = tmp_path / "pilot.csv"
    rows = "".join(f"{t},{a},{b}\n" for t, a, b in zip(TRUTH, *SCORES.values(), strict=True))
    path.write_text(text := f"y,new,old\n{rows}1,NA,NA\n", encoding="utf-8")
    pilot = ("--pilot", path, "--truth", "y", "--score", "new")

    one = cli("plan", "width", *pilot, "--width", 0.1, "--json").json
    two = cli("plan", "compare", *pilot, "--score", "old", "--n-positive", 500, "--json").json
    overwriting = cli("plan", "width", *pilot, "--width", 0.1, "--csv", path)

    assert one["n_total"] == rw.plan.width(pilot=rw.roc(TRUTH, SCORES["new"]), width=0.1).n_total
    assert "Dropped 1 row" in " ".join(one["notes"])
    assert two["power"] == rw.plan.compare(pilot=rw.compare(TRUTH, SCORES), n_positive=500).power
    assert overwriting.status == 2
    assert path.read_text(encoding="utf-8") == text
