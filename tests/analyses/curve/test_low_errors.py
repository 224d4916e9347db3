import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pairwise import directions, generators
from scipy import stats
from sklearn.metrics import det_curve, roc_curve

import rocwise as rw


def crossing(truth, score, weight=None):
    fpr, tpr, _ = roc_curve(truth, score, sample_weight=weight, drop_intermediate=False)
    return np.interp(1, fpr + tpr, fpr)


@given(generators, directions, st.sampled_from([1, 2, 5, 1000]), st.booleans())
def test_the_rate_is_where_the_straight_lines_cross(rng, direction, n_values, weighed):
    truth, score = np.r_[0, 0, 1, 1, rng.integers(0, 2, 20)], rng.integers(0, n_values, 24)
    weight = rng.uniform(0.1, 5, 24) if weighed else None
    found = rw.roc(truth, score, direction=direction, sample_weight=weight).equal_error_rate()
    expected = crossing(truth, score if direction == "higher" else -score, weight)
    assert found.value == pytest.approx(expected, abs=1e-12)
    assert 0 <= found.low <= found.value <= found.high <= 1


def test_many_rows_in_memory_and_in_parts():
    rng = np.random.default_rng(1)
    truth = rng.random(300_000) < 0.5
    score = rng.normal(size=300_000) + 3 * truth
    found = rw.roc(truth, score).equal_error_rate()
    assert found.value == pytest.approx(crossing(truth, score), abs=1e-12)
    # Where the slope is 1, the rate is the mean of two independent proportions.
    se = np.sqrt(found.value * (1 - found.value) / 300_000)
    assert found.high - found.low == pytest.approx(3.92 * se, rel=0.1)
    lazy = rw.roc("y", "x", data=pl.LazyFrame({"y": truth, "x": score})).equal_error_rate()
    assert (lazy.value, lazy.low) == pytest.approx((found.value, found.low))


def test_without_errors_the_limit_is_wilsons_for_the_smaller_class():
    found = rw.roc([1] * 30 + [0] * 500, -np.arange(530)).equal_error_rate(level=0.9)
    wilson = stats.binomtest(0, 30).proportion_ci(0.9, "wilson")
    assert (found.value, found.low, found.high) == pytest.approx((0, 0, wilson.high), abs=1e-6)
    with pytest.raises(rw.UndefinedError, match="1 positive"):
        rw.roc([1, 0, 0], [3, 2, 1]).equal_error_rate()


def test_the_figures_pass_through_every_cutoff():
    rng = np.random.default_rng(2)
    truth = rng.random(3000) < 0.3
    score = (rng.normal(size=3000) + 2 * truth).round(1)
    fpr, fnr, _ = det_curve(truth, score)
    fpr, fnr = fpr[(fpr > 0) & (fnr > 0)], fnr[(fpr > 0) & (fnr > 0)]
    document = rw.roc(truth, score).to_document()
    det, log = document.figure("det"), document.figure("roc-log")
    for line, points in (
        (det.layers[1], stats.norm.ppf([fpr, fnr])),
        (log.layers[1], (fpr, 1 - fnr)),
    ):
        gaps = np.hypot(line.x[:, None] - points[0], line.y[:, None] - points[1])
        assert gaps.min(axis=0).max() < 1e-4
    assert {"1%", "10%"} < set(det.x.ticks.values())
    for place, name in det.x.ticks.items():
        assert place == pytest.approx(stats.norm.ppf(float(name[:-1]) / 100), abs=1e-4)
    assert (log.x.log, log.y.log, log.x.limits) == (True, True, (1e-4, 1))
