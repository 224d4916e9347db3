"""Several classes, when one is rare or absent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import rocwise as rw

PEERS = {
    "hand-till": ("ovo", "macro"),
    "macro": ("ovr", "macro"),
    "weighted": ("ovr", "weighted"),
}


def sample(*sizes, gap=1.5):
    truth = np.arange(len(sizes)).repeat(sizes)
    odds = np.exp(np.random.default_rng(0).normal(gap * np.eye(len(sizes))[truth]))
    return truth, odds / odds.sum(axis=1, keepdims=True)


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("average", PEERS)
def test_a_class_of_one_row_counts_in_the_average(average):
    truth, chances = sample(40, 1, 60)
    found = rw.multiclass(truth, dict(enumerate(chances.T)), average=average)
    kind, mean = PEERS[average]
    expected = roc_auc_score(truth, chances, multi_class=kind, average=mean)
    assert found.auc.low < found.auc.value == pytest.approx(expected)
    assert found.aucs["1"].value == pytest.approx(roc_auc_score(truth == 1, chances[:, 1]))
    assert found.to_frame()["low"].is_null().to_list() == [False, True, False]
    assert "Class '1' counts in the average, but has no interval" in found.notes[0]
    assert found.auc.method.endswith("+mover") == (
        "Wilson 1927" in str(found.to_document().methods)
    )
    assert found.auc.method.endswith("+mover") or average == "weighted"


@pytest.mark.parametrize("gone", ["never there", "dropped"])
def test_an_absent_class_is_left_out_with_a_note(gone):
    truth, chances = sample(40, 5, 60, 30)
    kept, scores = truth != 1, dict(enumerate(chances.T))
    expected = rw.multiclass(truth[kept], {k: scores[k][kept] for k in (0, 2, 3)})
    if gone == "dropped":
        found = rw.multiclass(truth, scores, sample_weight=kept * 1.0)
    else:
        found = rw.multiclass(truth[kept], {k: score[kept] for k, score in scores.items()})
    assert (found.auc.value, found.auc.low) == pytest.approx((expected.auc.value, expected.auc.low))
    assert (list(found.curves), found.to_dict()["absent"]) == (["0", "2", "3"], ["1"])
    assert "No row is of class '1', so the average is over the other 3 classes." in found.notes


def test_one_class_alone_is_refused():
    with pytest.raises(rw.InputError, match="No row of truth is of class 'b', 'c'"):
        rw.multiclass(["a", "a"], {"a": [1, 2], "b": [1, 2], "c": [2, 1]})


def test_single_rows_alone_have_no_interval(tmp_path):
    found = rw.multiclass(["a", "b", "c"], dict(zip("abc", np.eye(3), strict=True)))
    assert (found.auc.value, found.auc.low) == (1, None)
    found.save(tmp_path / "report.html")
    assert "% CI" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_rare_class_widens_the_average_only_as_far_as_it_counts():
    truth, chances = sample(500, 3, 500)
    found = rw.multiclass(truth, dict(enumerate(chances.T)), average="weighted").auc
    assert width(found) == pytest.approx(3.92 * found.se, rel=0.03)


def test_two_separated_classes_have_the_interval_of_one_auc():
    truth, chances = sample(20, 20, gap=20)
    scores = {0: -np.log(chances[:, 1]), 1: np.log(chances[:, 1])}
    expected = rw.roc(truth, scores[1]).interval()
    assert rw.multiclass(truth, scores).auc.low == pytest.approx(expected.low)


@pytest.mark.parametrize("average", PEERS)
def test_the_textbook_interval_of_two_classes_is_delongs(average):
    truth, chances = sample(15, 25)
    scores = {0: -chances[:, 1], 1: chances[:, 1]}
    found = rw.multiclass(truth, scores, average=average, method="textbook")
    expected = rw.roc(truth, scores[1]).interval(method="delong")
    for each in (found.auc, found.aucs["0"]):
        assert (each.low, each.high) == pytest.approx((expected.low, expected.high))


def test_an_ordinary_study_meets_no_guard():
    truth, chances = sample(60, 80, 100, gap=1)
    found = rw.multiclass(truth, dict(enumerate(chances.T)))
    assert found.auc.method == "influence-logit"
    assert "rocwise's own" not in " ".join(found.to_document().methods)


@given(
    st.lists(st.integers(2, 30), min_size=2, max_size=4), st.floats(0, 5), st.sampled_from([*PEERS])
)
def test_intervals_are_nested(sizes, gap, average):
    truth, chances = sample(*sizes, gap=gap)
    scores = dict(enumerate(chances.T))
    inner, outer = (rw.multiclass(truth, scores, average=average, level=x).auc for x in (0.8, 0.95))
    assert 0 <= outer.low <= inner.low <= inner.value <= inner.high <= outer.high <= 1
