"""The results of a yes/no test need no order."""

import polars as pl
import pytest

import rocwise as rw

TRUTH = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
CALLS = [1, 1, 1, 0, 1, 1, 0, 0, 0, None]


@pytest.mark.parametrize("words", [("neg", "POS"), ("No", "Yes"), ("not detected", "detected")])
@pytest.mark.parametrize("form", ["polars", "pandas", "lazy", "csv", "parquet"])
def test_words_give_the_table_of_zero_and_one(words, form, tmp_path):
    data = pl.DataFrame({"y": TRUTH, "t": [None if x is None else words[x] for x in CALLS]})
    if form in ("csv", "parquet"):
        getattr(data, f"write_{form}")(data := tmp_path / f"rows.{form}")
    elif form != "polars":
        data = data.lazy() if form == "lazy" else data.to_pandas()
    study = rw.analyze("y", "t", data=data, missing="drop")
    point = study.curves[0].operating_point

    assert (point.tp, point.fp, point.fn, point.tn) == (3, 2, 1, 3)
    assert f"t = {words[1].lower()} had" in " ".join(study.to_document().findings)


def test_zero_and_one_get_no_advice_to_pass_probabilities():
    assert "probabilities" not in str(rw.analyze(TRUTH, CALLS, missing="drop"))


@pytest.mark.parametrize("late", [0, 2000])
def test_a_third_result_still_needs_an_order(late):
    data = pl.DataFrame({"t": ["pos", "neg"] * (1 + late) + ["equivocal"]})
    with pytest.raises(rw.InputError, match="score_order"):
        rw.roc(pl.Series([1, 0] * (1 + late) + [1]), data["t"])
