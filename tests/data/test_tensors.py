"""A tensor gives what its array gives, wherever it is kept."""

import numpy as np
import pytest
from pairwise import Tensor

import rocwise as rw

RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.integers(0, 3, 90)
LABELS = np.eye(3, dtype=int)[CLASSES]
SCORES = (LABELS + RANDOM.normal(size=(90, 3))).astype(np.float32)
ILL = LABELS[:, 0]


def on_gpu(values):
    dtype = "torch.bfloat16" if values.dtype.kind == "f" else "torch.int64"
    return Tensor(values, dtype, "cuda:0", requires_grad=values.dtype.kind == "f")


def by_column(form):
    return dict(enumerate(map(form, SCORES.T)))


CALLS = {
    "auc": lambda form: rw.auc(form(ILL), form(SCORES[:, :1])),
    "compare": lambda form: rw.compare(form(ILL), by_column(form)).pairs[0].difference,
    "multiclass": lambda form: rw.multiclass(form(CLASSES), by_column(form)).auc,
    "multilabel": lambda form: rw.multilabel(form(LABELS), form(SCORES), by=form(ILL)).auc,
    "adjusted": lambda form: rw.adjusted(ILL, SCORES[:, 0], covariates=form(SCORES[:, 1:])).auc,
    "fit": lambda form: rw.fit(form(ILL), form(SCORES), repeats=1).models["logistic"].auc,
    "predict": lambda form: rw.fit(ILL, SCORES, repeats=1).predict(form(SCORES)).rows(),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_tensor_on_a_gpu_gives_the_result_of_its_array(name):
    assert CALLS[name](on_gpu) == CALLS[name](np.asarray)


def test_a_matrix_of_scores_that_need_names_is_told_how_to_give_them():
    with pytest.raises(rw.InputError, match=r"enumerate\(proba.T\)"):
        rw.multiclass(np.where(ILL, "ill", "well"), on_gpu(SCORES))
