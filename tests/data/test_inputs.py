from decimal import Decimal

import brute
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocwise as rw

TRUTH = [1, 1, 1, 1, 0, 0, 0, 0]
SCORE = [0.9, 0.7, 0.6, 0.3, 0.1, 0.2, 0.4, 0.65]
AUC = 13 / 16

COLUMNS = {
    "list": list,
    "tuple": tuple,
    "numpy": np.array,
    "objects": lambda values: np.array(values, dtype=object),
    "column vector": lambda values: np.array(values)[:, None],
    "pandas": pd.Series,
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas arrow": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([values[:3], values[3:]]),
}


@pytest.fixture(params=COLUMNS)
def column(request):
    return COLUMNS[request.param]


@pytest.mark.parametrize(
    "labels",
    [
        (0, 1),
        (-1, 1),
        (0.0, 1.0),
        (False, True),
        ("No", " YES "),
        ("negative", "Positive"),
        ("0", "1.0"),
    ],
)
def test_every_kind_of_column_and_plain_labels(column, labels):
    assert rw.auc(column([labels[each] for each in TRUTH]), column(SCORE)) == AUC


def test_missing_values_raise_or_are_dropped_and_counted(column):
    truth = column([*(("no", "yes")[each] for each in TRUTH), None, "NA", "yes"])
    score = column([*SCORE, 0.5, 0.5, None])
    with pytest.raises(rw.InputError, match=r'2 missing values.*1 missing value.*missing="drop"'):
        rw.auc(truth, score)
    curve = rw.roc(truth, score, missing="drop")
    assert (curve.auc, curve.n_dropped) == (AUC, 3)
    assert [each.rows.tolist() for each in curve.dropped] == [[8, 9], [10]]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_frames(make):
    data = make({"Outcome": TRUTH, "marker": SCORE})
    assert rw.auc("outcome", "marker", data=data) == AUC
    assert rw.auc("outcome", np.array(SCORE), data=data) == AUC
    with pytest.raises(rw.InputError, match="Did you mean 'marker'"):
        rw.auc("Outcome", "markr", data=data)


def test_paths(tmp_path):
    frame = pl.DataFrame({"y": TRUTH, "s": SCORE})
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet")
    assert rw.auc("y", "s", data=tmp_path / "a.csv") == AUC
    assert rw.auc("y", "s", data=str(tmp_path / "a.parquet")) == AUC


def test_a_masked_value_is_missing():
    score = np.ma.array([*SCORE, 5.0], mask=[False] * 8 + [True])
    assert rw.auc(np.array([*TRUTH, 0]), score, missing="drop") == AUC
    with pytest.raises(rw.InputError, match="1 missing"):
        rw.auc(np.array([*TRUTH, 0]), score)


def test_spellings_of_one_label_merge():
    truth = ["Poor", " poor", "POOR ", "\uff50oor", "Good", "good", "Good", "GOOD"]
    assert rw.auc(truth, SCORE, positive="poor") == AUC
    assert rw.auc(truth, SCORE, negative="good") == AUC
    assert rw.auc([1, "1.0", True, "TRUE", 0, "0", 0.0, "false"], SCORE) == AUC


def test_several_labels_in_a_class_and_the_rest_counted():
    truth = ["a", "b", "a", "b", "None", "None", "None", "None", "x"]
    curve = rw.roc(truth, [*SCORE, None], positive=["a", "b"], negative="none")
    assert (curve.auc, curve.n_dropped) == (AUC, 1)
    assert "neither positive nor negative" in curve.notes[0]


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint64", "float16", ">f8", "longdouble"])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_any_numeric_type(dtype, direction):
    values = [127, 7, 6, 3, 0, 2, 4, 6]
    expected = brute.auc(TRUTH, values)
    curve = rw.roc(TRUTH, np.array(values, dtype=dtype), direction=direction)
    assert curve.auc == (expected if direction == "higher" else 1 - expected)
    assert curve.cutoffs[0] == (127 if direction == "higher" else 0)
    assert curve.at(3.5).tp == (3 if direction == "higher" else 1)


def test_large_integers_stay_apart_beside_a_missing_value():
    big = 2**62
    score = [big + 3, big + 1, big + 2, big, None]
    for values in (score, pd.array(score, dtype="Int64"), pl.Series(score)):
        curve = rw.roc([1, 1, 0, 0, 1], values, missing="drop")
        assert curve.auc == 0.75
        assert curve.at(big + 3).tp == 1
    with pytest.raises(rw.InputError, match="keeps apart"):
        rw.auc([1, 0, 0], [big + 1, big, 0.5])
    assert rw.auc([1, 0], [Decimal("0.2"), Decimal("0.1")]) == 1


GRADES = ["severe", "severe", "mild", "None", "mild", "None"]
ORDER = ["None", "mild", "severe"]


@pytest.mark.parametrize(
    "score",
    [
        pd.Series(pd.Categorical(GRADES, ORDER, ordered=True)),
        pd.Categorical(GRADES, ORDER, ordered=True),
        pd.Series(
            pd.arrays.ArrowExtensionArray(pa.array(pd.Categorical(GRADES, ORDER, ordered=True)))
        ),
        pl.Series(GRADES, dtype=pl.Enum(ORDER)),
        pa.array(pd.Categorical(GRADES, ORDER, ordered=True)),
    ],
)
def test_an_ordered_categorical_brings_its_order(score):
    curve = rw.roc([1, 1, 1, 0, 0, 0], score)
    assert curve.cutoffs.tolist() == ORDER[::-1]
    assert curve.auc == brute.auc([1, 1, 1, 0, 0, 0], [2, 2, 1, 0, 1, 0])
    assert curve.at("MILD").rule == "score >= mild"


def test_one_order_for_several_scores_goes_to_the_text_ones():
    scores = {"grade": GRADES, "level": [3.5, 2, 1, 0, 5, 0.5]}
    found = rw.compare([1, 1, 1, 0, 0, 0], scores, score_order=ORDER)
    assert found.curves["grade"].cutoffs[0] == "severe"
    assert found.curves["level"].cutoffs[0] == 5


@pytest.mark.parametrize(
    ("truth", "score", "options", "message"),
    [
        ([1, 1], [1, 2], {}, "only one class: 2 positives and no negatives"),
        ([0, 0], [1, 2], {}, "only one class: 2 negatives and no positives"),
        (["a", "a"], [1, 2], {}, "only one class"),
        ([], [], {}, "no rows"),
        ([1, 2, 2], [1, 2, 3], {}, r"'1' \(1 row\), '2' \(2 rows\).*Set positive"),
        ([0, 1], [1, 2], {"positive": "yes"}, "positive is 'yes', but truth holds only"),
        ([0, 1], [1, 2], {"positive": 1, "negative": 1}, "both positive and negative"),
        (["a", "b", "c", "a", "b"], range(5), {"positive": "a"}, "'c' is first in row 2.*negative"),
        ([0, 1], [1, 2, 3], {}, "truth has 2, score has 3"),
        ([0, 1], np.eye(2), {}, r"predict_proba.*\[:, 1\]"),
        ([0, 1], pd.DataFrame(np.eye(2)), {}, "predict_proba"),
        ([0.1, 0.5, 0.7], [0, 1, 1], {}, "may be swapped"),
        ([0, 1], ["low", "high"], {}, "score is text.*order is needed"),
        ([0, 1], ["low", "high"], {"score_order": ["low"]}, "'high' .* score_order"),
        ([0, 1], ["a", "b"], {"score_order": ["a", "b", "A"]}, "repeats"),
        ([0, 1], [0.5, "pending"], {}, "'pending' in row 1"),
        ([0, 1], np.array(["2020", "2021"], "datetime64[Y]"), {}, "dates"),
        ([0, 1], {1, 2}, {}, "is a set"),
        ([0, 1], None, {}, "Pass a list"),
        ([0, 1], [1, 2], {"direction": "auto"}, "'higher', 'lower'"),
        ([0, 1], [1, 2], {"missing": "zero"}, "'raise', 'drop'"),
        ([0, 1], [1, 2], {"sheet": "x"}, "only to a file"),
        ("y", "s", {}, "no data"),
        ([0, 1], [1, 2], {"data": {"y": [1]}}, "no column of it is named"),
        ([0, 1], [1, 2], {"frequency": [1, 1.5]}, "not a whole number: 1.5 in row 1"),
        ([0, 1], [1, 2], {"sample_weight": [1, np.inf]}, "infinite"),
        ([0, 1], [1, 2], {"sample_weight": [1, np.nan], "missing": "drop"}, "missing in row 1"),
        ([0, 1], [1, 2], {"sample_weight": [1, 1e-200]}, "too small"),
        ([0, 1], [1, 2], {"frequency": [2**52, 2**52 + 2]}, "total is over"),
        ([0, 1], [None, None], {"missing": "drop"}, "score is missing in every row"),
        ([None, None], [1, 2], {"positive": "ill"}, "truth is missing in every row"),
        ([np.nan, np.nan], [1, 2], {"positive": 1}, "truth is missing in every row"),
        (np.array(["no", "yep"] + ["no"] * 2999 + ["yes"] * 2999), range(6000), {}, "'yep'"),
        ([0, 1], [1, 2], {"sample_weight": [1, 0]}, "only one class"),
    ],
)
def test_bad_input_names_its_cause(truth, score, options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.auc(truth, score, **options)


@pytest.mark.parametrize("bad", [(2, 0.5), (np.nan, 0.5), (1, np.nan), (0, np.nan)])
def test_the_small_array_path_refuses_what_the_general_one_does(bad):
    with pytest.raises(rw.InputError):
        rw.auc(np.array([*TRUTH, bad[0]]), np.array([*SCORE, bad[1]]))


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="Unknown option postive"):
        rw.roc(TRUTH, SCORE, postive=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rw.auc_interval(70, n_positive=9, n_negative=9), "For 70%, write 0.7"),
        (lambda: rw.auc_interval(0.7, n_positive=1, n_negative=9), "n_positive is 1"),
        (lambda: rw.auc_interval(0.7, n_positive=9, n_negative=9, level=95), "write 0.95"),
        (lambda: rw.roc(TRUTH, SCORE).interval(method="wald"), "'auto', 'textbook', 'delong'"),
        (lambda: rw.roc(TRUTH, SCORE).interval(level=1), "below 1"),
        (lambda: rw.roc(TRUTH, SCORE).interval(method="bootstrap", resamples=1), "at least 20"),
        (lambda: rw.roc(TRUTH, SCORE).test(0.7, method="mann-whitney"), "only of an AUC of 0.5"),
        (lambda: rw.roc(TRUTH, SCORE).at(np.nan), "Set it to a number"),
        (lambda: rw.roc(TRUTH, SCORE).best("youden", cost_ratio=2), "no part in the rule"),
        (lambda: rw.roc(TRUTH, SCORE).partial_auc(specificity=(1, 0.9)), "lower end first"),
        (lambda: rw.roc(TRUTH, SCORE).partial_auc(), "either specificity or sensitivity"),
        (lambda: rw.roc([0, 0, 1, 1], [0, 1, 2, 3]).interval(method="logit"), "does not exist"),
        (lambda: rw.confusion(tp=-1, fp=1, fn=1, tn=1), "tp is -1"),
        (lambda: rw.confusion(tp=0, fp=0, fn=0, tn=0), "All four"),
        (lambda: rw.compare(TRUTH, {"a": SCORE}), "two or more"),
        (lambda: rw.compare(TRUTH, {"a": SCORE, "b": SCORE}, direction={"c": "lower"}), "'c'"),
        (lambda: rw.roc_from_counts([1], positive_counts=[-1], negative_counts=[1]), "negative"),
    ],
)
def test_bad_arguments_name_their_cause(call, message):
    with pytest.raises(rw.InputError, match=message):
        call()


@pytest.mark.parametrize("name", ["cohort", "readings", "clinic", "risks", "photos"])
def test_each_analysis_has_its_example(name):
    assert rw.example(name).is_file()
