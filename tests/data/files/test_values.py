"""What cells are read as."""

import io
import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from data.files.writers import (
    by_polars,
    by_readstat,
    cells,
    ods,
    read,
    row_numbers,
    scores,
    text,
    xls,
    xlsx,
)

from rocwise.core.errors import InputError
from rocwise.data.files.typed import from_polars
from rocwise.data.names import find_column


def values(*written, separator=";", **options):
    return cells(read(scores(*written, separator=separator), **options).columns[1])


def predictor(*written):
    return cells(read(scores(*written), [("score", "predictor")]).columns[0])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "0,123"], [1.234, 0.123]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["12,34,567", "1"], [1234567, 1]),
        (["7%", "0", "12,5 %"], [0.07, 0, 0.125]),
        (["inf", "-Inf", "1e308", "0e0"], [math.inf, -math.inf, 1e308, 0]),
        (["TRUE", "false", "1"], [1, 0, 1]),
        (["9007199254740993", "9007199254740992", "NA", "-1"], [2**53 + 1, 2**53, None, -1]),
        (["18446744073709551615", "1.0"], [2**64 - 1, 1]),
        (["1e300", "0.5"], [1e300, 0.5]),
    ],
)
def test_numbers(written, expected):
    assert values(*written) == expected


def test_decimal_settles_a_column_that_reads_two_ways():
    assert values("1,234", "12", decimal=",") == [1.234, 12]
    assert values("1,234", "12", decimal=".") == [1234, 12]


def test_a_point_is_decimal_in_a_comma_separated_file():
    assert values("1.234", "2.500", separator=",") == [1.234, 2.5]


def test_late_fractions_are_not_rounded():
    assert values(*["1"] * 5000, "0,5")[-1] == 0.5


def test_missing_code_matches_text_and_numbers():
    written = ["999", "999,0", "-9,5", "N.D.", "2,5"]
    assert values(*written, missing_code=["999", -9.5, "n.d."]) == [None] * 4 + [2.5]
    assert values("-99", "<1", "2", missing_code=[-99])[0] is None
    assert values("999", "5%", missing_code=[999]) == [None, 0.05]
    assert values(2**53 + 1, 2**53, missing_code=[2**53]) == [2**53 + 1, None]


@pytest.mark.parametrize("write", [text, xlsx, lambda rows: by_polars(rows, "write_parquet")])
def test_missing_code_applies_to_every_column_and_format(write):
    rows = [("truth", "score"), (9, 0.5), (1, 999.0)]
    truth, score = read(write(rows), missing_code=["9.0", "999"]).columns
    assert cells(truth)[0] is None
    assert cells(truth)[1] in (1, "1")
    assert cells(score) == [0.5, None]


def test_labels_are_kept_as_written():
    truth, _ = read("truth,score\nNone,1\n-,2\n ,3\nNA,4\nNone,5\n").columns
    assert cells(truth) == ["None", "-", None, "NA", "None"]
    assert truth.labels == ["None", "-", "NA"]


def test_more_labels_than_a_byte_holds():
    names = [f"site {i}" for i in range(1700)]
    assert cells(read(scores(*names), [("score", "label")]).columns[0]) == names


def test_limits_rank_beyond_the_measured_values():
    columns = read(scores("< 0,08", "0,08", "500", ">500", "<0,08"))
    score = columns.columns[1]
    low, high = math.nextafter(0.08, 0), math.nextafter(500, 501)
    assert cells(score) == [low, 0.08, 500, high, low]
    assert score.limits == {low: "<0.08", high: ">500"}
    assert "2 values given as <0.08, ranked below" in columns.notes[0]
    assert "1 value given as >500, ranked above" in columns.notes[1]


def test_two_limits_at_one_end_are_tied():
    columns = read(scores("<1", "≤2", "3"))
    assert cells(columns.columns[1]) == [math.nextafter(2, 0)] * 2 + [3]
    assert "<1, <=2, ranked below all measured values, tied as <=2" in columns.notes[0]


def test_a_late_limit_in_a_workbook_is_not_lost():
    rows = [("truth", "score"), *[(1, 0.5)] * 1500, (0, "<0.01")]
    assert list(read(xlsx(rows)).columns[1].limits.values()) == ["<0.01"]


def test_stored_numbers_have_no_decimal_convention():
    book = xlsx([("truth", "score"), (1, 1.234), (0, "1.234")])
    assert cells(read(book, decimal=",").columns[1]) == [1.234, 1234]


def test_predictors_are_numbers_or_categories():
    assert predictor("1,5", "", "2") == [1.5, None, 2]
    assert predictor("low", "high", "3") == ["low", "high", "3"]
    assert predictor("nan", "nan", "low")[-1] == "low"


def test_a_column_may_be_asked_for_twice_and_in_any_order():
    wanted = [("SCORE", "score"), ("truth", "label"), ("score", "label"), ("score", "score")]
    columns = read("truth,Score\na,1.50\n", wanted).columns
    assert [cells(column) for column in columns] == [[1.5], ["a"], ["1.50"], [1.5]]
    assert columns[0].name == "Score"


@pytest.mark.parametrize("write", [text, xlsx, xls, ods])
def test_rows_are_numbered_as_the_user_sees_them(write):
    blank = (None, None, None)
    rows = [
        blank,
        ("Title",),
        ("id", "truth", "score"),
        (1, 1, 2),
        blank,
        (2, None, None),
        (3, 0, 1),
    ]
    columns = read(write(rows))
    assert row_numbers(columns) == [4, 6, 7]
    assert cells(columns.columns[1]) == [2, None, 1]
    assert row_numbers(pickle.loads(pickle.dumps(columns))) == [4, 6, 7]


def test_rows_after_a_cell_of_two_lines():
    assert row_numbers(read('truth,score,x\n1,2,"a\nb"\n0,1,c\n')) == [2, 4]


def test_short_rows_are_noted():
    columns = read("truth,score\n1,2\n0\n1,3\n")
    assert cells(columns.columns[1]) == [2, None, 3]
    assert "1 row had fewer fields than the header (first in row 3)" in columns.notes[0]


def test_a_first_cell_that_looks_like_compressed_data():
    assert cells(read("truth,score\nx^2,1\n").columns[0]) == ["x^2"]


def test_merged_cells_stand_for_each_of_their_rows():
    def merge(book):
        for area in ("A1:A2", "A3:A4", "A5:A6"):
            book["Data"].merge_cells(area)

    rows = [("truth", "Lab"), (None, "score"), ("ill", 1), (None, 2), ("well", 3), (None, 4)]
    assert cells(read(xlsx(rows, merge)).columns[0]) == ["ill", "ill", "well", "well"]


def test_sheet_picks_one_and_hidden_sheets_do_not_compete():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    book = xlsx(edit=hide, New=[("truth", "score"), (1, 2)], Old=[("truth", "score"), (1, 3)])
    assert cells(read(book).columns[1]) == [2]
    assert cells(read(book, sheet="old").columns[1]) == [3]


@pytest.mark.parametrize("method", ["write_sav", "write_dta"])
def test_value_labels_and_their_codes(method, tmp_path):
    rows = [("truth", "score"), (2, 1), (1, 2), (None, 2), (3, 1)]
    labels = {"truth": {1: "Alive", 2: "Dead"}, "score": {1: "low", 2: "high"}}
    file = by_readstat(rows, method, tmp_path, variable_value_labels=labels)
    truth, score = read(file).columns
    assert cells(truth) == ["Dead", "Alive", None, "3"]
    assert truth.aliases["Dead"] == "2"
    assert cells(score) == [1, 2, 2, 1]
    assert cells(read(file, missing_code=[2]).columns[0]) == [None, "Alive", None, "3"]
    assert cells(read(file, [("score", "predictor")]).columns[0]) == ["low", "high", "high", "low"]


def test_declared_missing_codes(tmp_path):
    rows = [("truth", "score"), (9, 1.5), (1, 999.0), (0, 2.5)]
    declared = {"truth": [9], "score": [{"lo": 900, "hi": 999}]}
    truth, score = read(by_readstat(rows, "write_sav", tmp_path, missing_ranges=declared)).columns
    assert (cells(truth), cells(score)) == ([None, 1, 0], [1.5, None, 2.5])


@pytest.mark.parametrize("method", ["to_parquet", "to_feather"])
def test_an_ordered_categorical_keeps_its_order(method):
    grades = pd.Categorical(["high", "low", None], ["low", "mid", "high"], ordered=True)
    stream = io.BytesIO()
    getattr(pd.DataFrame({"truth": [1, 0, 1], "score": grades}), method)(stream)
    score = read(stream.getvalue()).columns[1]
    assert (score.ordered, list(score.labels)) == (True, ["low", "mid", "high"])
    assert cells(score) == ["high", "low", None]


@pytest.mark.parametrize(
    ("series", "role", "expected"),
    [
        (pl.Series([1.5, None, math.nan]), "score", [1.5, None, None]),
        (pl.Series([2**63 + 1, None], dtype=pl.UInt64), "score", [2**63 + 1, None]),
        (pl.Series([2**63 + 1, None], dtype=pl.Int128), "score", [2**63 + 1, None]),
        (pl.Series([True, None, False]), "label", [True, None, False]),
        (pl.Series([True, False]), "score", [1, 0]),
        (pl.Series([Decimal("1.250"), None]), "score", [1.25, None]),
        (pl.Series(["b", None, "a"], dtype=pl.Categorical), "label", ["b", None, "a"]),
        (pl.Series(["b", None], dtype=pl.Enum(["a", "b"])), "score", ["b", None]),
        (pl.Series(["1.250", "NA"]), "score", [1.25, None]),
        (pl.Series([None, None]), "label", [None, None]),
        (pl.Series([], dtype=pl.String), "label", []),
        (pl.Series([], dtype=pl.String), "predictor", []),
    ],
)
def test_typed_columns(series, role, expected):
    assert cells(from_polars(series, role)) == expected


def test_typed_numbers_are_not_copied():
    array = np.arange(5, dtype=np.float32)
    assert np.shares_memory(from_polars(pl.Series(array), "score").values, array)


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (pl.Series([1]).cast(pl.Date), "holds dates"),
        (pl.Series([[1.0]]), "has the type List"),
        (pl.Series([2**70 + 1, 1], dtype=pl.Int128), "too many digits"),
        (pl.Series([Decimal("0.1"), Decimal("0.10000000000000000001")]), "would be merged"),
    ],
)
def test_typed_columns_that_are_no_score(series, message):
    with pytest.raises(InputError, match=message):
        from_polars(series, "score")


def test_an_exact_name_comes_first():
    assert find_column("CRP", ["crp", "CRP"]) == "CRP"
    assert find_column("crp level", ["id", "CRP\nLevel "]) == "CRP\nLevel "


def test_a_merged_remark_beside_the_header_hides_no_rows():
    rows = [("truth", "score", "Synthetic data"), (1, 2), (0, 3), (1, 4)]
    assert cells(read(xlsx(rows, lambda b: b["Data"].merge_cells("C1:C3"))).columns[1]) == [2, 3, 4]


def test_json_numbers_have_no_decimal_convention():
    lines = '{"truth": 1, "score": 1.234}\n{"truth": 0, "score": "1.234"}\n'
    assert cells(read(lines, decimal=",").columns[1]) == [1.234, 1234]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_json_lines_keep_every_digit_and_may_lack_a_key(gap):
    lines = ['{"truth": true}', '{"score": 9007199254740993, "truth": "b"}', '{"score": 1}']
    columns = read(gap.join(lines))
    assert cells(columns.columns[0]) == ["true", "b", None]
    assert cells(columns.columns[1]) == [None, 2**53 + 1, 1]
    assert row_numbers(columns) == [1, 1 + len(gap), 1 + 2 * len(gap)]


@pytest.mark.parametrize("engine", ["odf", "xlsxwriter"])
def test_the_merged_index_that_pandas_writes(engine):
    table = pd.DataFrame({"truth": ["a", "a", "b", "b"], "id": [1, 2, 3, 4], "score": [5, 6, 7, 8]})
    stream = io.BytesIO()
    table.set_index(["truth", "id"]).to_excel(stream, engine=engine)
    assert cells(read(stream.getvalue()).columns[0]) == ["a", "a", "b", "b"]


@pytest.mark.parametrize("write", [text, xlsx])
def test_a_footer_is_left_out_but_a_subject_without_data_is_not(write):
    rows = [("id", "truth", "score"), ("P1", "ill", 2), ("Patient 2", None, None)]
    columns = read(write([*rows, ("Mean", None, 2), ("Source: synthetic", None, None)]))
    assert cells(columns.columns[1]) == [2, None]
    assert columns.notes == ("Left out as a summary or remark under the table: rows 4, 5.",)


@pytest.mark.parametrize("method", ["write_csv", "write_parquet", "write_ndjson"])
def test_a_name_is_never_a_pattern(method):
    file = by_polars([("^a$", "b", "c"), (1, "x", 2), (None, "y", 3)], method)
    assert cells(read(file, [("^a$", "score"), ("b", "label")]).columns[0]) == [1, None]


def test_rows_between_blank_lines():
    assert row_numbers(read("truth,score\n\n1,2\n,\n\n\n0,1\n\n")) == [3, 7]


def test_the_missing_value_that_spss_exports_to_excel():
    assert cells(read(xlsx([("truth", "score"), (1, "#NULL!"), (0, 2)])).columns[1]) == [None, 2]


def test_marks_of_no_width_make_no_new_label():
    assert read("truth,score\na,1\n\ufeffa,2\na\u200b,3\n").columns[0].labels == ["a"]


def test_a_labelled_code_among_measurements_is_noted_and_missing_by_its_label(tmp_path):
    rows = [("truth", "score"), (1, 2.5), (0, 999.0)]
    labels = {"score": {999: "Not done"}}
    file = by_readstat(rows, "write_sav", tmp_path, variable_value_labels=labels)
    assert "999 ('Not done'), read as measured" in read(file).notes[0]
    columns = read(file, missing_code=["not done"])
    assert (cells(columns.columns[1]), columns.notes) == ([2.5, None], ())


def test_options_reach_text_that_has_value_labels(tmp_path):
    rows = [("truth", "score"), (1, "1,234"), (0, "x"), (0, "2")]
    file = by_readstat(rows, "write_sav", tmp_path, variable_value_labels={"score": {"x": "none"}})
    assert cells(read(file, decimal=",", missing_code=["x"]).columns[1]) == [1.234, None, 2]
    with pytest.raises(InputError, match="'x' in row 2"):
        read(file)
