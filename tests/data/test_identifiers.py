"""Which texts name the same cluster or group."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocwise as rw

TRUTH, SCORE = [1, 0] * 4, [5, 1, 2, 4, 7, 3, 6, 8]
NUMBERS = [0, 0, 1, 1, 2, 2, 3, 3]


def clustered(ids, **options):
    return rw.roc(TRUTH, SCORE, cluster=ids, **options).interval()


def grouped(ids, **options):
    return rw.grouped_auc(TRUTH, SCORE, within=ids, **options).auc


@pytest.mark.parametrize("analysis", [clustered, grouped])
@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
class TestTextIds:
    def test_what_looks_alike_is_one(self, analysis, kind):
        ids = ["a", " a ", "\u00e9", "e\u0301", "7", "7", "007", "007"]
        assert analysis(kind(ids)) == analysis(NUMBERS)

    def test_a_whole_number_may_have_a_point(self, analysis, kind):
        ids = ["1", "1.0", "-10.00", " -10", "1.01", "1.01", "1.010", "1.010"]
        assert analysis(kind(ids)) == analysis(NUMBERS)

    def test_missing_words_may_differ_in_case(self, analysis, kind):
        found = analysis(kind(["NA", "na", "b", "b", "c", "c", "d", "d"]), missing="drop")
        assert found == analysis([None, None, *NUMBERS[2:]], missing="drop")


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
def test_letter_case_joins_clusters_and_is_refused_in_groups(kind):
    ids = kind(["aB", "aB", "Ab", "Ab", "c", "c", "d", "d"])
    assert clustered(ids) == clustered([0, 0, 0, 0, 1, 1, 2, 2])
    with pytest.raises(rw.InputError, match="both 'aB' and 'Ab', which may be one id or two"):
        grouped(ids)


def test_an_unused_category_is_no_conflict():
    ids = pd.Series(pd.Categorical(list("aabbccdd"), categories=list("Aabcd")))
    assert grouped(ids) == grouped(NUMBERS)


def test_a_file_follows_the_rule(tmp_path):
    pl.DataFrame({"y": TRUTH, "s": SCORE, "id": list("aaAAccdd")}).write_csv(tmp_path / "a.csv")
    with pytest.raises(rw.InputError, match="one id or two"):
        rw.grouped_auc("y", "s", within="id", data=tmp_path / "a.csv")
