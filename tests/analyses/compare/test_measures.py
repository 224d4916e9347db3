import json
import pickle
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

import rocwise as rw


def sensitivity(y, score, sample_weight=None):
    fpr, tpr, _ = roc_curve(y, score, sample_weight=sample_weight, drop_intermediate=False)
    return tpr[fpr <= 0.1 + 1e-12].max()


def partial_area(y, score, sample_weight=None):
    standardized = roc_auc_score(y, score, sample_weight=sample_weight, max_fpr=0.2)
    return 0.02 + (2 * standardized - 1) * 0.18


MEASURES = [
    ({"measure": "partial-auc", "partial_specificity": (0.8, 1)}, partial_area),
    ({"measure": "average-precision"}, average_precision_score),
    ({"measure": "sensitivity", "specificity": 0.9}, sensitivity),
]
each_measure = pytest.mark.parametrize(("options", "peer"), MEASURES)


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(2)
    y, shared = rng.random(900) < 0.35, rng.normal(size=900)
    a, b = (shift * y + shared + 0.5 * rng.normal(size=900) for shift in (1.6, 1.3))
    design = {"w": rng.choice([1, 3], 900), "id": np.arange(900) // 5}
    return pl.DataFrame({"y": y, "a": a, "b": b, "g": rng.choice(["f", "m"], 900), **design})


@each_measure
@pytest.mark.parametrize(
    "design", [{}, {"sample_weight": "w"}, {"frequency": "w", "cluster": "id"}]
)
def test_differences_match_scikit_learn_and_agree_with_their_tests(rows, options, peer, design):
    def value(part, score):
        return peer(part["y"], part[score], sample_weight=part["w"] if design else None)

    options = options | design | {"data": rows}
    paired = rw.compare("y", ["a", "b"], **options)
    groups = rw.compare_groups("y", "a", by="g", **options)
    assert paired.pairs[0].difference.value == pytest.approx(value(rows, "a") - value(rows, "b"))
    assert groups.pairs[0].difference.value == pytest.approx(
        value(rows.filter(g="f"), "a") - value(rows.filter(g="m"), "a")
    )
    assert paired.summary().row(0)[3] == pytest.approx(value(rows, "a"))
    p = paired.pairs[0].p_value
    for alpha in (p * 0.9, min(p * 1.1, 0.5)):
        gap = rw.compare("y", ["a", "b"], level=1 - alpha, **options).pairs[0].difference
        assert (gap.low > 0) == (p < alpha)
    for found in (paired, groups):
        assert json.dumps(found.to_dict(), allow_nan=False) == json.dumps(
            pickle.loads(pickle.dumps(found)).to_dict()
        )
        assert found.to_document().figures()


@each_measure
def test_the_standard_error_is_near_the_bootstraps(rows, options, peer):
    y, a, b = (rows[name].to_numpy() for name in "yab")
    draws = np.random.default_rng(0).integers(900, size=(150, 900))
    spread = np.std([peer(y[at], a[at]) - peer(y[at], b[at]) for at in draws])
    se = rw.compare(y, {"a": a, "b": b}, **options).pairs[0].difference.se
    assert se == pytest.approx(spread, rel=0.25)


@each_measure
def test_a_score_is_no_worse_than_its_own_transform(rows, options, peer):
    scores = {"a": rows["a"], "exp": rows["a"].exp()}
    (pair,) = rw.compare(rows["y"], scores, margin=0.001, **options).pairs
    assert (pair.verdict, pair.p_value) == ("non-inferior", 1)


@each_measure
def test_the_margin_and_the_overall_test_follow_the_measure(rows, options, peer):
    scores = {"b": rows["b"], "a": rows["a"], "constant": np.ones(900)}
    found = rw.compare(rows["y"], scores, **options)
    assert found.overall.p_value == pytest.approx(3 * min(pair.p_value for pair in found.pairs))
    low = found.pairs[0].difference.low
    short, enough = (
        rw.compare("y", ["b", "a"], data=rows, margin=-low * share, **options).pairs[0]
        for share in (0.99, 1.01)
    )
    assert (short.verdict, enough.verdict) == ("inconclusive", "non-inferior")
    assert short.positives_needed > rows["y"].sum()


def test_the_gate_follows_the_measure(rows, tmp_path, cli):
    rows.write_csv(file := tmp_path / "rows.csv")
    words = ["compare", file, "--truth", "y", "--score", "b", "--score", "a", "--gate"]
    assert cli(*words, "--margin", 0.1).status == 0
    assert (
        cli(*words, "--margin", 0.1, "--measure", "sensitivity", "--specificity", 0.9).status == 1
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"measure": "partial-auc"}, "needs one range"),
        ({"measure": "sensitivity"}, "specificity"),
        ({"specificity": 0.9}, "has no part"),
        ({"measure": "average-precision", "partial_sensitivity": (0.9, 1)}, "has no part"),
        ({"measure": "average-precision", "method": "delong"}, "is for the AUC"),
        ({"measure": "f1"}, "average-precision"),
    ],
)
def test_options_that_do_not_fit_are_refused(rows, options, words):
    with pytest.raises(rw.InputError, match=words):
        rw.compare("y", ["a", "b"], data=rows, **options)


def test_rows_outside_memory_are_refused_by_name(rows):
    with pytest.raises(rw.InputError, match="average precision needs all rows in memory"):
        rw.compare("y", ["a", "b"], data=rows.lazy(), measure="average-precision")


def test_notes_say_when_a_verdict_or_an_estimate_shows_nothing(rows):
    compare = partial(rw.compare, "y", ["a", "b"], data=rows)
    wide = compare(measure="partial-auc", partial_specificity=(0.95, 1), margin=0.05)
    assert "nothing can fail" in " ".join(wide.notes)
    assert "too few negatives" in " ".join(compare(measure="sensitivity", specificity=0.9999).notes)


@each_measure
def test_textbook_differences_are_near_the_bootstraps_percentiles(rows, options, peer):
    y, a, b = (rows[name].to_numpy() for name in "yab")
    draws = np.random.default_rng(0).integers(900, size=(150, 900))
    gaps = [peer(y[at], a[at]) - peer(y[at], b[at]) for at in draws]
    found = rw.compare(y, {"a": a, "b": b}, method="textbook", level=0.8, **options)
    gap = found.pairs[0].difference
    # A 10% quantile of 150 draws has a standard error of 0.14 SD.
    expected = pytest.approx(np.quantile(gaps, [0.1, 0.9]), abs=0.5 * np.std(gaps))
    assert [gap.low, gap.high] == expected
    groups = rw.compare_groups("y", "a", by="g", data=rows, method="textbook", **options)
    for each in (found, groups):
        assert "rocwise's own" not in " ".join(each.to_document().methods)
        is_wald = options["measure"] == "average-precision"
        assert ("bootstrap" in each.pairs[0].difference.method) != is_wald


def test_the_guard_for_a_tied_step_is_named_only_under_ties(rows):
    compare = partial(rw.compare, "y", ["a", "b"], measure="sensitivity", specificity=0.9)
    assert "tied-step" not in compare(data=rows).pairs[0].difference.method
    tied = compare(data=rows.with_columns(pl.col("a", "b").round(1)))
    assert "+tied-step" in tied.pairs[0].difference.method
    assert "half its square" in " ".join(tied.to_document().methods)
