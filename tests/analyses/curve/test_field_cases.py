"""Synthetic inputs for faults that other ROC tools have had. The answers are by brute force."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rocwise as rw

CASES = json.loads(Path(__file__).with_name("field_cases.json").read_bytes())


def number(value):
    return float(value) if value in ("inf", "-inf") else value


def curve_of(name):
    given = CASES[name]["input"]
    options = given.get("options", {})
    if "count_rows" in given:
        truth, score, counts = np.transpose(given["count_rows"]).astype(np.int32)
        return rw.roc(truth.repeat(counts), score.repeat(counts))
    weights = given.get("weights")
    return rw.roc(
        given["truth"],
        np.array([number(each) for each in given["score"]], dtype=options.get("score_dtype")),
        positive=options.get("positive"),
        score_order=options.get("score_levels"),
        sample_weight=weights and np.array(weights, dtype=options["weights_dtype"]),
    )


def comparison_of(name, **options):
    given = CASES[name]["input"]
    return rw.compare(given["truth"], {"a": given["score"], "b": given["score2"]}, **options)


def points(rows):
    rates = ("sensitivity", "specificity")
    return [
        (number(row["cutoff"]), *(float(Fraction(row[rate])) for rate in rates)) for row in rows
    ]


def answer(name, key):
    curve, options = curve_of(name), CASES[name]["input"].get("options", {})
    if key.startswith("partial_auc"):
        bounds = (1 - options["fpr_range"][1], 1)
        return curve.partial_auc(specificity=bounds, standardize=key.endswith("mcclish")).value
    if key in ("auc2", "difference", "delong_var_difference", "z", "p_two_sided"):
        found = comparison_of(name, method="delong")
        pair = found.pairs[0]
        return {
            "auc2": found.curves["b"].auc,
            "difference": pair.difference.value,
            "delong_var_difference": pair.difference.se**2,
            "z": pair.statistic,
            "p_two_sided": pair.p_value,
        }[key]
    return {
        "auc": lambda: curve.auc,
        "delong_var": lambda: curve.interval(method="delong").se ** 2,
        "average_precision": lambda: curve.precision_recall().average_precision,
        "distinct_cutoffs": lambda: len(curve.cutoffs),
    }[key]()


@pytest.mark.parametrize(
    ("name", "key"), [(name, key) for name in CASES for key in CASES[name]["expect"]]
)
def test_field_case(name, key):
    expected, curve = CASES[name]["expect"][key], curve_of(name)
    if key == "curve":
        found = zip(curve.cutoffs.tolist(), curve.sensitivity, curve.specificity, strict=True)
        assert list(found) == points(expected)
    elif key == "best_cutoffs":
        tied = [curve.at(cutoff) for cutoff in curve.best().tied_cutoffs]
        assert [(p.cutoff, p.sensitivity.value, p.specificity.value) for p in tied] == points(
            expected
        )
    else:
        assert answer(name, key) == pytest.approx(expected, rel=1e-12, abs=1e-15)


def test_notes():
    assert "direction" in curve_of("direction-guessed").notes[0]
    assert "score has only two values" in curve_of("class-calls-passed-as-scores").notes[0]
    under = curve_of("partial-auc-under-diagonal").partial_auc(
        specificity=(0.6, 1), standardize=True
    )
    assert "under 0.5" in under.notes[0]
    assert "rank the rows identically" in comparison_of("identical-markers").notes[0]
    assert "AUC" in comparison_of("curve-test-read-as-auc-test").overall.hypothesis


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_a_separated_sample_has_an_interval_with_width(method):
    found = curve_of("perfect-separation-interval").interval(method=method)
    assert 0.5 < found.low < 0.7
    assert found.high == 1


def test_intervals_stay_inside_the_unit():
    curve = curve_of("interval-passes-one")
    assert (
        curve.interval(method="delong").low,
        curve.interval(method="delong").high,
    ) == pytest.approx((0.8491276940520258, 1))
    assert curve.interval(method="logit").high == pytest.approx(0.9976834417553208)


def test_a_group_of_one_has_an_auc_but_no_interval():
    given = CASES["one-positive-only"]["input"]
    with pytest.raises(rw.InputError, match=r"1 positive.*at least 2 per class are needed"):
        curve_of("one-positive-only").interval()
    study = rw.analyze(given["truth"], given["score"])
    assert (study.curves[0].auc.value, study.curves[0].auc.low) == (0.8, None)
    assert "1 positive" in study.notes[0]


def test_the_rule_includes_its_cutoff():
    curve = curve_of("greater-versus-greater-or-equal")
    assert (curve.at(3).rule, curve.at(3).tp, curve.at(3).fp) == ("score >= 3", 5, 1)
    assert curve.at(3, inclusive=False).tp == 2


def test_a_target_sensitivity_that_is_not_on_the_curve():
    curve = rw.roc([1] * 7 + [0] * 6, [2, 5, 5, 7, 8, 9, 10, 1, 3, 4, 5, 5, 6])
    point = curve.best(min_sensitivity=0.8)
    assert (point.cutoff, point.sensitivity.value, point.specificity.value) == (5, 6 / 7, 0.5)


def test_one_sided_tests_share_their_tail():
    def p(method, alternative):
        return (
            comparison_of("one-sided-test-wrong-tail", method=method, alternative=alternative)
            .pairs[0]
            .p_value
        )

    assert p("delong", "greater") == pytest.approx(0.07161745376233486)
    assert p("delong", "less") == pytest.approx(0.9283825462376651)
    assert max(p("bootstrap", "greater"), p("auto", "greater")) < 0.5


@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
def test_zero_variance_gives_no_bare_zero(method):
    found = comparison_of("difference-with-zero-variance", method=method)
    assert found.pairs[0].p_value is None if method == "delong" else found.pairs[0].p_value > 0.01
    assert any("variance" in note and "zero" in note for note in found.notes)
    assert comparison_of("identical-markers", method=method).pairs[0].p_value == 1


@pytest.mark.parametrize(
    ("truth", "score", "options", "message"),
    [
        ([1, 0, 1, 0, 1], [0.8, 0.3, np.nan, np.nan, 0.5], {}, r"score has 2 missing values.*drop"),
        (["cancer", "healthy"], [1, 0], {}, r"cancer.*healthy.*Set positive"),
        (
            [0.9, 0.2, 0.7, 0.4, 0.6, 0.1],
            [1, 0, 1, 0, 0, 1],
            {},
            r"6 distinct values.*has 2.*swapped",
        ),
        ([0, 0, 1, 1, 2, 2], range(6), {}, r"3 distinct values \(0, 1, 2\)"),
        ([1, 1, 0, 0], [4, 1, 3, 2], {"sample_weight": [3, -1, 1, 1]}, r"negative.*weights"),
        (
            pd.Series([1, 0]),
            pd.Series([1, 0], index=[1, 0]),
            {},
            "truth and score have different indexes",
        ),
    ],
)
def test_refusals(truth, score, options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.auc(truth, score, **options)
