import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pairwise import Tensor, directions, generators, pairwise_auc, pools, wins
from scipy import sparse
from sklearn.metrics import roc_auc_score

import rocwise as rw

AVERAGES = ["macro", "weighted", "micro"]


def tables(n=300, k=3):
    rng = np.random.default_rng(1)
    truth = (rng.random((n, k)) < np.linspace(0.2, 0.5, k)).astype(int)
    return truth, (truth + rng.normal(size=(n, k)) + rng.normal(size=(n, 1))).round(1)


@given(generators, pools, directions, st.sampled_from(AVERAGES), st.booleans())
def test_averages_match_brute_force_with_gaps(rng, pool, direction, average, weighed):
    truth = (rng.random((15, 4)) < rng.choice([0, 0.1, 0.5, 1], 4)).astype(float)
    truth[rng.random((15, 4)) < 0.15] = np.nan
    truth[:2, 0], scores = (0, 1), rng.choice(pool, (15, 4))
    weight = rng.uniform(0.5, 3, 15) if weighed else np.ones(15)
    options = {"direction": direction, "sample_weight": weight if weighed else None}
    result = rw.multilabel(truth, scores, average=average, missing="drop", **options)
    used = [k for k in range(4) if {0, 1} <= set(truth[:, k])]
    aucs = [pairwise_auc(truth[:, k], scores[:, k], direction, weight) for k in used]
    expected = {
        "macro": np.mean(aucs),
        "weighted": np.average(aucs, weights=weight @ (truth[:, used] == 1)),
        "micro": pairwise_auc(truth.ravel(), scores.ravel(), direction, weight.repeat(4)),
    }
    assert result.auc.value == pytest.approx(expected[average], abs=1e-14)
    assert result.skipped == tuple(str(k) for k in range(4) if k not in used)
    assert result.summary()["auc"].drop_nulls().to_list() == pytest.approx(aucs)
    assert result.n_cells_dropped == np.isnan(truth).sum()
    assert result.auc.low is None or result.auc.low <= result.auc.value <= result.auc.high


@pytest.mark.parametrize("average", AVERAGES)
def test_the_value_is_scikit_learns_and_the_error_the_jackknifes(average):
    truth, scores = tables()
    auc = rw.multilabel(truth, scores, average=average).auc
    assert auc.value == pytest.approx(roc_auc_score(truth, scores, average=average))

    def without(row):
        y, x = np.delete(truth, row, 0), np.delete(scores, row, 0)
        if average == "micro":
            return rw.auc(y.ravel(), x.ravel())
        aucs = [wins(*pair).mean() for pair in zip(y.T, x.T, strict=True)]
        return np.average(aucs, weights=y.sum(0) if average == "weighted" else None)

    assert auc.se == pytest.approx(np.std([*map(without, range(300))]) * 299**0.5, rel=0.01)


@pytest.mark.parametrize("n", [14, 300])
def test_copies_of_one_label_are_worth_no_more_than_it(n):
    truth, scores = (each[:, 2:] for each in tables(n))
    alone = rw.roc(truth, scores).interval()
    auc = rw.multilabel(truth.repeat(5, 1), scores.repeat(5, 1)).auc
    assert (auc.value, auc.se) == pytest.approx((alone.value, alone.se))
    assert auc.low - 1e-12 <= alone.low < alone.high <= auc.high + 1e-12
    assert n < 20 or (auc.low, auc.high) == pytest.approx((alone.low, alone.high))
    classic = rw.multilabel(truth.repeat(5, 1), scores.repeat(5, 1), method="textbook")
    delong = rw.roc(truth, scores).interval(method="delong")
    for each in (classic.auc, classic.aucs["0"]):
        assert (each.low, each.high) == pytest.approx((delong.low, delong.high))


def test_frequencies_and_clusters():
    truth, scores = tables(90)
    counts = np.arange(90) % 3
    repeated = rw.multilabel(truth.repeat(counts, 0), scores.repeat(counts, 0), average="weighted")
    counted = rw.multilabel(truth, scores, frequency=counts, average="weighted")
    assert (counted.auc.value, counted.auc.se) == pytest.approx(
        (repeated.auc.value, repeated.auc.se)
    )
    for average in AVERAGES:
        twice = truth.repeat(2, 0), scores.repeat(2, 0)
        options = {"average": average, "method": "textbook"}
        clustered = rw.multilabel(*twice, cluster=np.arange(180) // 2, **options)
        assert clustered.auc.se == pytest.approx(rw.multilabel(truth, scores, **options).auc.se)


def test_every_kind_of_table_gives_the_same():
    truth, scores = tables(40)
    names, expected = ["cat", "dog", "fox"], roc_auc_score(truth, scores)
    y, x = (pd.DataFrame(each, columns=names) for each in (truth, scores))
    both = pd.concat([y, x.add_prefix("p_")], axis=1)
    for result in (
        rw.multilabel(truth.tolist(), scores.tolist()),
        rw.multilabel(sparse.csr_array(truth), Tensor(scores, requires_grad=True)),
        rw.multilabel(2 * truth - 1, np.asfortranarray(scores)),
        rw.multilabel(np.where(truth, "seen", "not"), x, positive="seen"),
        rw.multilabel(y, x[names[::-1]]),
        rw.multilabel(pl.from_pandas(y), scores),
        rw.multilabel(names, ["p_dog", "p_cat", "p_fox"], data=both),
        rw.multilabel(y, x.set_axis(["first", "second", "third"], axis=1)),
        rw.multilabel(names, {"fox": "p_fox", "cat": "p_cat", "dog": "p_dog"}, data=both),
        rw.multilabel(y, x.assign(dog=-x.dog), direction={"dog": "lower"}),
    ):
        assert result.auc.value == pytest.approx(expected)
    with pytest.raises(rw.InputError, match="'cat' would be scored by 'p_dog'"):
        rw.multilabel(y, x.set_axis(["p_dog", "p_cat", "p_vixen"], axis=1))


def test_classes_are_settled_for_the_whole_table():
    truth, scores = np.array([[0, -1, 0], [1, 1, 0], [0, 1, 0]]), np.arange(9).reshape(3, 3)
    with pytest.raises(rw.InputError, match=r"'-1' is first in truth\[:, 1\], row 0"):
        rw.multilabel(truth, scores)
    result = rw.multilabel(truth, scores, positive=1, negative=0)
    assert (result.auc.value, result.skipped, result.n_cells_dropped) == (0.5, ("1", "2"), 1)
    assert "Skipped 2 labels with only one class, and so no AUC: '1', '2'." in result.notes


def test_refusals():
    truth, scores = tables(10)
    gap = np.where(np.arange(30).reshape(10, 3) == 7, np.nan, scores)
    for arguments, options, message in (
        ((truth, gap), {}, r"score of 1 has 1 missing value \(first in row 2\)"),
        ((truth + 0 * gap, scores), {}, r"truth\[:, 1\] has 1 missing"),
        ((truth, scores[:, :2]), {}, "3 columns and scores has 2"),
        ((truth, scores[:9]), {}, "10 rows and scores has 9"),
        ((truth[:, 0], scores), {}, "multiclass"),
        ((scores, truth), {}, "an outcome has two"),
        ((0 * truth, scores), {}, "No label has both"),
        ((truth, scores), {"average": "samples"}, "'macro'"),
        ((truth, scores), {"average": "micro", "direction": {"0": "lower"}}, "one direction"),
        ((truth, scores), {"cluster": [None, *range(9)]}, "cluster has 1 missing"),
    ):
        with pytest.raises(rw.InputError, match=message):
            rw.multilabel(*arguments, **options)


@pytest.mark.parametrize("wrap", [np.asfortranarray, lambda table: dict(enumerate(table.T))])
def test_a_waiting_interval_is_of_the_data_as_they_were(wrap):
    truth, scores = tables()
    weight = np.linspace(1, 2, 300)
    expected = pickle.loads(pickle.dumps(rw.multilabel(truth, scores, sample_weight=weight).auc))
    given = wrap(truth == 1), wrap(scores)
    result = rw.multilabel(*given, sample_weight=weight)
    for array in (weight, given[0][0], given[1][0]):
        array[:] = 1
    assert type(expected) is rw.Estimate
    assert expected == result.auc == dataclasses.replace(result.auc)


def test_the_result_is_shown_saved_and_pickled(tmp_path):
    truth, scores = tables()
    truth[:, 0] = 0
    result = pickle.loads(pickle.dumps(rw.multilabel(truth, scores)))
    assert result.aucs["2"] == rw.roc(truth[:, 2], scores[:, 2]).interval()
    assert result.summary().row(0) == ("0", 0, 300, None, None, None)
    assert "Skipped 1 label" in str(result)
    result.save(tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["auc"]["low"] == result.auc.low
    assert [each.name for each in result.to_document().figures()] == ["roc", "forest"]
