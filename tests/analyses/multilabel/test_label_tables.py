"""How a table of outcomes meets one of scores."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw

TRUTH = np.eye(3, dtype=int).repeat(2, axis=0)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ("cat dog fox", "p_cat dog_score fox_p"),
        ("hasCat hasDog isFox", "CatScore dogProb fox"),
        ("pleural_effusion lung_mass edema", "effusion mass oedema"),
    ],
)
def test_an_order_that_words_contradict_is_refused(labels, names):
    truth, scores = (pl.DataFrame(TRUTH, schema=each.split()) for each in (labels, names))
    assert rw.multilabel(truth, scores).auc.value == 1
    with pytest.raises(rw.InputError, match="By their order"):
        rw.multilabel(truth, scores[:, [2, 0, 1]])


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (TRUTH[:5], "truth has 6 rows and scores has 5"),
        ([np.c_[1 - each, each] for each in TRUTH.T], "predict_proba .* np.column_stack"),
        (pl.DataFrame(TRUTH).lazy(), r"scores.collect\(\)"),
    ],
)
def test_a_table_of_another_kind_is_told_its_fix(scores, message):
    with pytest.raises(rw.InputError, match=message):
        rw.multilabel(TRUTH, scores)
