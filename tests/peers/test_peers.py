"""Every quantity that rocwise shares with pROC and scikit-learn.

Each exception here is a convention that docs/validation.md explains.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import rocwise as rw

ANSWERS = Path(os.environ.get("ROCWISE_PEER_ANSWERS") or Path(__file__).with_name("answers.jsonl"))
CASES = [json.loads(line) for line in ANSWERS.read_bytes().splitlines()]


@pytest.fixture(params=range(len(CASES)))
def case(request):
    return CASES[request.param]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12)


def rows(case):
    data = dict(case["data"])
    return {"direction": data.pop("direction"), "data": data}


def test_areas_match_proc(case):
    curve, peer = rw.roc("truth", "score", **rows(case)), case["pROC"]
    interval = curve.interval(0.9, "delong")
    assert [curve.auc, interval.se**2] == close([peer["auc"], peer["variance"]])
    assert [interval.low, interval.high] == close(peer["interval"])
    assert [0, *curve.sensitivity] == close(peer["sensitivity"])
    assert [1, *curve.specificity] == close(peer["specificity"])
    for key, standardize in (("partial", False), ("standardized", True)):
        areas = [
            curve.partial_auc(**{focus: (0.6, 0.95)}, standardize=standardize).value
            for focus in ("specificity", "sensitivity")
        ]
        assert areas == close(peer[key])
    assert curve.test(method="mann-whitney").p_value == close(peer["mann_whitney"])


def test_cutoffs_match_proc(case):
    curve, peer = rw.roc("truth", "score", **rows(case)), case["pROC"]
    point = curve.at(case["data"]["score"][0])
    rates = [each and each.value for each in (point.ppv, point.npv, point.accuracy)]
    ours = np.array([point.tp, point.fp, point.fn, point.tn, *rates], dtype=float)
    np.testing.assert_allclose(ours, np.array(peer["at"], dtype=float), rtol=1e-12)
    for rule, options in (
        ("youden", {}),
        ("closest", {}),
        ("cost", {"cost_ratio": 3, "prevalence": 0.2}),
    ):
        best = curve.best(rule, **options)
        points = map(curve.at, best.tied_cutoffs)
        ours = [close([each.sensitivity.value, each.specificity.value]) for each in points]
        # pROC may call nobody positive, and rounding may hide some of its tied optima.
        theirs = [each for each in peer[rule] if each != [0, 1]]
        assert [each for each in theirs if each not in ours] == []
        if not theirs:
            se, sp = best.sensitivity.value, best.specificity.value
            assert {"youden": se + sp - 1, "cost": 0.6 * se - 0.8 * (1 - sp)}[rule] <= 1e-12


def test_comparisons_match_proc(case):
    peer = case["pROC"]
    paired = rw.compare("truth", ["score", "other"], method="delong", **rows(case)).pairs[0]
    unpaired = rw.compare_groups("truth", "score", by="half", method="delong", **rows(case)).pairs[
        0
    ]
    if paired.difference.se:
        assert [paired.statistic, paired.p_value] == close(peer["paired"])
        limits = [paired.difference.low, paired.difference.high]
        assert limits == close(np.clip(peer["paired_interval"], -1, 1))
    else:
        assert paired.p_value == (None if paired.difference.value else peer["paired"][1])
    if unpaired.difference.se:
        assert unpaired.statistic == close(peer["unpaired"])
    else:
        assert peer["unpaired"] is None  # Infinite, or not a number.


def test_weighted_results_match_scikit_learn(case):
    curve = rw.roc("truth", "score", sample_weight="weight", **rows(case))
    point, precision_recall = curve.at(case["data"]["score"][0]), curve.precision_recall()
    ours = {
        "auc": curve.auc,
        "standardized": curve.partial_auc(specificity=(0.75, 1), standardize=True).value,
        "average_precision": precision_recall.average_precision,
        "sensitivity": curve.sensitivity,
        "specificity": curve.specificity,
        "precision": precision_recall.precision,
        "f1": point.f1,
        "mcc": point.mcc or 0,
    }
    for name, expected in case["scikit-learn"].items():
        assert ours[name] == close(expected), name
