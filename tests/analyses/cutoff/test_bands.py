"""Likelihood ratios by band, and the zones of a grey zone, against counting by hand."""

import brute
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocwise as rw

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 6), st.integers(1, 3)), max_size=30)


@settings(max_examples=60)
@given(
    ROWS,
    st.sets(st.sampled_from([-1, 1, 2.5, 3, 6]), min_size=1).map(sorted),
    st.sampled_from(["higher", "lower"]),
    st.sampled_from(["frequency", "sample_weight"]),
)
def test_a_band_includes_its_lower_edge_in_either_direction(rows, edges, direction, option):
    truth, score, mass = map(np.array, zip((True, 1, 1), (False, 0, 1), *rows, strict=True))
    found = rw.roc(truth, score, direction=direction, **{option: mass}).likelihood_ratios(edges)
    band = np.digitize(score, edges)
    m, n = (np.bincount(band[side], mass[side], len(edges) + 1) for side in (truth, ~truth))
    assert (found.positives, found.negatives) == (tuple(m), tuple(n))
    for ratio, top, bottom in zip(found.ratios, m / m.sum(), n / n.sum(), strict=True):
        if not top + bottom:
            assert ratio is None
            assert "no likelihood ratio" in found.notes[0]
        else:
            assert ratio.value == pytest.approx(top / bottom if bottom else np.inf)
            assert ratio.low <= ratio.value <= ratio.high


def test_ratings_need_no_edges():
    # Hanley and McNeil (1982), table I.
    abnormal, normal = np.array([3, 2, 2, 11, 33]), np.array([33, 6, 6, 11, 2])
    grades = ["surely not", "not", "unsure", "likely", "surely"]
    truth, frequency = [1] * 5 + [0] * 5, np.r_[abnormal, normal]
    for score, options in ((grades, {"score_order": grades}), ([1, 2, 3, 4, 5], {})):
        curve = rw.roc(truth, score * 2, frequency=frequency, **options)
        found = curve.likelihood_ratios(prevalence=0.1)
        ratios = (abnormal / 51) / (normal / 58)
        assert found.labels == tuple(map(str, score))
        assert [each.value for each in found.ratios] == pytest.approx(ratios)
        assert [each.value for each in found.probabilities] == pytest.approx(ratios / (ratios + 9))
        assert curve.likelihood_ratios([score[3]]).positives == (7, 44)
        assert found.to_frame()["ratio"].to_list() == pytest.approx(ratios)


def test_limits_in_large_samples_are_those_of_the_log_method():
    found = rw.roc(*brute.normal_sample(4000, 6000)).likelihood_ratios([0, 1])
    for ratio, m, n in zip(found.ratios, found.positives, found.negatives, strict=True):
        reach = np.exp(1.959964 * np.sqrt(1 / m - 1 / 4000 + 1 / n - 1 / 6000))
        expected = ratio.value / reach, ratio.value * reach
        assert (ratio.low, ratio.high) == pytest.approx(expected, rel=0.002)


def test_lazy_rows_give_the_same_bands():
    rows = pl.DataFrame(dict(zip("ys", brute.normal_sample(40, 60), strict=True)))
    first, second = (
        rw.roc("y", "s", data=x).likelihood_ratios([0, 1]) for x in (rows, rows.lazy())
    )
    assert first == second


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (None, "need edges"),
        ([], "from 1 to 99"),
        ([1, 0], "lowest first"),
        ([1, 1], "each once"),
        (["x"], "One of edges is 'x'"),
        ([np.nan], "a number"),
    ],
)
def test_bad_edges(edges, message):
    with pytest.raises(rw.InputError, match=message):
        rw.roc(*brute.normal_sample(20, 20)).likelihood_ratios(edges)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("least", [0.9, 0.3])
def test_the_printed_rules_give_the_zones(sign, least):
    truth, score = brute.normal_sample(60, 90)
    truth, score = truth.astype(bool), sign * score.round(1)
    curve = rw.roc(truth, score, direction="higher" if sign > 0 else "lower")
    zone = curve.grey_zone(min_sensitivity=least, min_specificity=least)
    words = {"below": np.less, "above": np.greater}
    words |= {"at or below": np.less_equal, "at or above": np.greater_equal}
    rules = (
        row[0].split(" if ")[1].rsplit(" ", 1) for row in zone.table().rows if " if " in row[0]
    )
    out, into = (words[side](score, float(cutoff)) for side, cutoff in rules)
    assert not (out & into).any()
    assert (zone.between is None) == (least == 0.3) == (out | into).all()
    for found, rows in ((zone.ruled_out, out), (zone.between, ~out & ~into), (zone.ruled_in, into)):
        if rows.any():
            m, n = (rows & truth).sum(), (rows & ~truth).sum()
            assert (found.positives, found.negatives, found.share) == (m, n, rows.mean())
            assert found.likelihood_ratio.value == pytest.approx((m / 60) / (n / 90))
            assert found.predictive_value.value == pytest.approx(
                (n if rows is out else m) / (m + n)
            )
