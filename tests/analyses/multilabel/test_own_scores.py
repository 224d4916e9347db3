"""Each class or label has its own score, and its own count of observations."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw

TABLE = pl.DataFrame({"a": [0, 1, 0, 1], "b": [1, 1, 0, 0], "p": [0.1, 0.4, 0.5, 0.9]})
MATRIX = TABLE.to_numpy()


@pytest.mark.parametrize("kind", ["file", "frame", "series", "views", "list"])
def test_one_column_is_not_the_score_of_two(kind, tmp_path):
    TABLE.write_csv(file := tmp_path / "rows.csv")
    data, scores = {
        "file": (file, ["p", " P"]),
        "frame": (TABLE, ["p", "P"]),
        "series": (TABLE, [TABLE["p"], TABLE["p"]]),
        "views": (TABLE, [MATRIX[:, 2], MATRIX[:, 2]]),
        "list": (TABLE, [[1, 2, 3, 4]] * 2),
    }[kind]
    with pytest.raises(rw.InputError, match="score of both '0' and '1'"):
        rw.multiclass("a", dict(enumerate(scores)), data=data)
    with pytest.raises(rw.InputError, match="score of both 'a' and 'b'"):
        rw.multilabel(["a", "b"], dict(zip("ab", scores, strict=True)), data=data)


def test_equal_values_equal_names_and_opposite_directions_are_fine():
    p = TABLE["p"]
    assert rw.multiclass(TABLE["a"], {0: np.ones(4), 1: np.ones(4)}).auc.value == 0.5
    assert rw.multiclass(TABLE["a"], {0: 1 - p.alias("p"), 1: p}).auc.value == 0.75
    opposite = {"0": "lower", "1": "higher"}
    assert rw.multiclass(TABLE["a"], {0: p, 1: p}, direction=opposite).auc.value == 0.75


def test_the_methods_count_the_cells_that_each_label_has():
    truth = np.array([[0, 1, 0, 1, -1, -1], [1, 0, 1, 0, 0, -1]]).T
    result = rw.multilabel(truth, np.arange(12).reshape(6, 2), positive=1, negative=0)
    assert "For each label, 4 to 5 observations" in result.to_document().methods[0]
