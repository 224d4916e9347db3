"""Each refusal names the cause, the place and the fix."""

import datetime
import gzip
import io
import sys
import zipfile

import pytest
from data.files.writers import (
    by_polars,
    by_readstat,
    cells,
    ods,
    read,
    refusal,
    scores,
    text,
    xls,
    xlsx,
)

from rocwise.data.column import Upload

HEADER = ("truth", "score")
ROWS = [HEADER, *((i % 2, i / 7) for i in range(300))]
COUNTS = [("dose", "score"), ("dies", "count"), ("lives", "count")]
TABLE = [("group", "dose", "dies", "lives"), ("a", 1, 3, 9), ("b", 2, 5, 4), ("c", 3, 7, 1)]


@pytest.mark.parametrize(
    ("written", "message", "option"),
    [
        (["1", "2", "haemolysed"], "'haemolysed' in row 4, which is not a number", "missing_code"),
        (["1,5", "2", "x"], "'x' in row 4, which is not a number", "missing_code"),
        (["1", "2", "None"], "'None' in row 4", "missing_code"),
        (["1", "2", "12 mg/L"], "'12 mg/L' in row 4", "missing_code"),
        (["1", "2", "1 2"], "'1 2' in row 4", "missing_code"),
        (["1", "2", "<LOD"], "'<LOD' in row 4", "missing_code"),
        (["1", "2", "1,23,4"], "'1,23,4' in row 4", "missing_code"),
        (["low", "high", "low"], "'low' in row 2, and is text: 'low', 'high'", "score_order"),
        ([f"{i} mg" for i in range(20)], "'0 mg' in row 2, and most of its cells are not", None),
        (["1", "01.05.2024"], "'01.05.2024' in row 3, which is a date", None),
        (["1", "3-Feb"], "'3-Feb' in row 3, which is a date", None),
        (["1", "1e-400"], "'1e-400' in row 3, which is beyond the range", None),
        (["1", "1e400"], "'1e400' in row 3, which is beyond the range", None),
        (
            ["12", "1,234"],
            "'1,234' in row 3, which is 1234 with a decimal point and 1.234",
            "decimal",
        ),
        (
            ["1.234", "12"],
            "'1.234' in row 2, which is 1.234 with a decimal point and 1234",
            "decimal",
        ),
        (["0.5", "0,5"], "mixes decimal marks: it has '0.5' in row 2 but '0,5' in row 3", None),
        (["5%", "5"], "'5%' in row 2 but '5' in row 3", None),
        (["TRUE", "2.5"], "'TRUE' in row 2 but '2.5' in row 3", None),
        (["<0.08", "1", "0.05"], "'<0.08' in row 2 and '0.05' in row 4", None),
        (["600", ">500"], "'>500' in row 3 and '600' in row 2", None),
        (["<=1", "1"], "'<=1' in row 2 and '1' in row 3", None),
        (["<5", ">3"], "'<5' in row 2 and '>3' in row 3", None),
        (["9007199254740993", "0.5"], "'9007199254740993' in row 2, which has too many", None),
    ],
)
def test_cells_that_are_no_score(written, message, option):
    error = refusal(scores(*written))
    assert str(error).startswith("Column 'score' ")
    assert message in str(error)
    assert error.option == option


def test_a_quoted_comma_is_ambiguous_even_between_commas():
    assert refusal(scores("1.234", "1,234", separator=",")).option == "decimal"


def test_a_cell_that_contradicts_decimal():
    assert "'0.5' in row 2, which is not a number when decimal is ','" in str(
        refusal(scores("0.5"), decimal=",")
    )


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (datetime.date(2024, 5, 1), "'2024-05-01' in row 4, which is a date"),
        (datetime.timedelta(hours=30), "'30:00' in row 4, which is a date or time"),
        ("#DIV/0!", "'#DIV/0!' in row 4, which is not a number"),
        (True, "'TRUE' in row 4 but '0.5' in row 2"),
        ("=B2*2", "a formula in row 4 whose result was never saved"),
    ],
)
def test_workbook_cells_that_are_no_score(cell, message):
    assert message in str(refusal(xlsx([HEADER, (1, 0.5), (0, 2), (1, cell)])))


@pytest.mark.parametrize("role", ["number", "count", "predictor"])
@pytest.mark.parametrize("cell", ["<1", "unknown"])
def test_counts_and_predictors_take_no_limit_or_word(role, cell):
    assert f"{cell!r} in row 4" in str(refusal(scores(2, 3, cell), [("score", role)]))


def test_dates_are_no_predictor():
    assert "is a date" in str(refusal(scores("2024-01-05", "2024-02-01"), [("score", "predictor")]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("truth,score,x\n1,2,a\n0,1,644.77,b\n1,3,c\n", "Row 3 has 4 fields, but the header has 3"),
        ("truth,score,x\n1,2,\n0,1,644.77,\n1,3,\n", "Row 3 has 4 fields"),
        ("truth,score,x\n1,2,5,\n0,3,5,\n1,4,\n", "Row 2 has 4 fields"),
        ("truth,score,\n1,2\n0,1,644.77\n1,3\n", "Row 3 has 3 fields"),
        ("truth,score,x\n1,2\n0,1,644.77,b\n1,3,c\n", "Row 3 has 4 fields"),
        ("id,truth,score\n1,1,0,5\n2,0,0,25\n", "Row 2 has 4 fields"),
        ('x,truth,score\na,1,2\nb "c,d",0,1\na,1,2\n', "Row 3 has 4 fields"),
        (
            "truth,score,x\n1,2,a\n0,1",
            "Row 3 has 2 fields, but the header has 3, and the file ends",
        ),
        ('truth,score,x\n1,2,"a\n0,1,b\n', 'Row 2 opens a quote (") that is never closed'),
        ('truth,score,x\n1,2,"a\n0,1,"b\n', 'Row 2 opens a quote (") that runs on to row 3'),
        ('truth,score,x\n1,2,a\n0,1,"\n1,3,"\n', 'Row 3 opens a quote (") that runs on to row 4'),
        ("truth,score,score\n1,2,3\n", "'score' (column 2), 'score' (column 3)"),
        ("truth,Score,SCORE\n1,2,3\n", "'score' fits more than one column"),
        ("Title\ntruth;scores\n1;2\n", "Did you mean 'scores'? The columns are 'truth', 'scores'"),
        ("1,2\n0,3\n", "There is no column 'truth'"),
        ('{"truth": 1, "score": 2}\n\n{"truth": 0, "sco', "Row 3 is not one whole JSON object"),
        ('[{"truth": 1, "score": 2}]', "Write one object to a line"),
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        ("\ufeff", "is empty"),
        ("truth,score\n", "has a header but no rows"),
        ("truth,score", "has a header but no rows"),
        (b"%PDF-1.7\n", "is a PDF document"),
        (b"<html><table>", "is a web page"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)), "is not a table"),
        (b"truth,score,x\n1,2,a\x00b\n", "such as NUL"),
        (bytes(1000), "is not a table"),
    ],
)
def test_files_that_are_no_table(content, message):
    assert message in str(refusal(content))


def test_a_duplicated_name_that_is_not_asked_for_does_no_harm():
    assert cells(read("x,x,truth,score\na,b,1,2\n").columns[1]) == [2]


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: gzip.compress(text(ROWS).encode()),
        lambda folder: xlsx(ROWS),
        lambda folder: xls(ROWS),
        lambda folder: ods(ROWS),
        lambda folder: by_polars(ROWS, "write_parquet"),
        lambda folder: by_polars(ROWS, "write_ipc"),
        lambda folder: by_polars(ROWS, "write_ipc_stream"),
        lambda folder: by_readstat(ROWS, "write_sav", folder),
        lambda folder: by_readstat(ROWS, "write_dta", folder),
        lambda folder: by_readstat(ROWS, "write_xport", folder),
    ],
    ids=["gzip", "xlsx", "xls", "ods", "parquet", "arrow", "stream", "sav", "dta", "xpt"],
)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_truncated_files(write, share, tmp_path):
    content = write(tmp_path)
    assert "cut short or damaged" in str(refusal(content[: int(len(content) * share) | 1]))


def test_files_of_the_wrong_type(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("word/document.xml", "")
    assert "is a zip archive, but not" in str(refusal(archive.getvalue()))
    assert "not really a .xlsx file" in str(refusal(Upload("a.xlsx", b"truth,score\n1,2\n")))
    assert "is a folder" in str(refusal(tmp_path))
    assert "There is no file" in str(refusal(tmp_path / "absent.csv"))
    assert "is empty" in str(refusal(xlsx([])))


def test_sheets():
    book = xlsx(First=ROWS[:3], Second=ROWS[:3])
    for error, message in (
        (refusal(book), "More than one sheet has these columns: 'First', 'Second'"),
        (refusal(book, sheet="Third"), "no sheet 'Third'. The sheets are 'First', 'Second'"),
        (refusal(text(ROWS), sheet="First"), "is not a workbook"),
    ):
        assert message in str(error)
        assert error.option == "sheet"


def test_decimal_is_a_point_or_a_comma():
    assert refusal(text(ROWS), decimal="comma").option == "decimal"


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    content = by_readstat(ROWS, "write_sav", tmp_path)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "the pyreadstat extra. Run pip install pyreadstat" in str(refusal(content))


@pytest.mark.parametrize("write", [text, xlsx])
@pytest.mark.parametrize(
    "total",
    [
        (None, "Total", 15, 14),
        (None, None, 15, 14),
        ("Total", None, 15, 14),
        ("Grand total", None, 16, 14),
        ("Sum", 6, 15, 14),
    ],
)
def test_a_row_of_totals(write, total):
    message = str(refusal(write([*TABLE, total, ("Source: synthetic",)]), COUNTS))
    assert "ow 5" in message
    assert "total" in message.lower()


@pytest.mark.parametrize("last", [("d", 4, 15, 14), ("d", None, 2, 2), ("total hip", 4, 1, 1)])
def test_a_last_row_that_only_resembles_totals(last):
    assert cells(read(text([*TABLE, last]), COUNTS).columns[1]) == [3, 5, 7, last[2]]


def test_a_merged_count_is_not_counted_twice():
    book = xlsx(TABLE, lambda book: book["Data"].merge_cells("C2:C3"))
    assert "'dies' has a merged cell that reaches into row 3" in str(refusal(book, COUNTS))


def test_a_stata_file_that_lost_a_name(tmp_path):
    content = by_readstat(ROWS, "write_dta", tmp_path).replace(b"score", bytes(5))
    assert "cut short or damaged" in str(refusal(content))


def test_one_value_label_for_two_codes(tmp_path):
    labels = {"truth": {0: "Ill", 1: "Ill"}}
    content = by_readstat(ROWS, "write_sav", tmp_path, variable_value_labels=labels)
    assert "the label 'Ill' for more than one code" in str(refusal(content))


def test_text_cut_inside_a_character():
    content = ("score,truth\n" + "1,é\n" * 20_000).encode()
    assert "is cut short" in str(refusal(content[:-2]))


def test_an_unsaved_formula_in_a_table_that_starts_further_right():
    rows = [(None, None, *row) for row in (HEADER, (1, 2), (0, "=D2*2"))]
    assert "'score' has a formula in row 3" in str(refusal(xlsx(rows)))
