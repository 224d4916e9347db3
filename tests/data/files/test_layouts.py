"""Layouts that could shift a column, hide a row or pass a summary off as data."""

import bz2
import lzma
from unittest import mock

import pytest
from data.files.writers import cells, read, refusal, row_numbers, text, upload, xlsx

import rocwise as rw
from rocwise.data.files import lines

COUNTS = [("dose", "score"), ("dies", "count"), ("lives", "count")]


@pytest.mark.parametrize(
    "content",
    [
        '"truth" "score" "x"\n"1" 1 2.5 "a b"\n"2" 0 NA "c"\n"3" 0 1 "d"\n',
        '"truth" "score" "x"\n1 2.5 "a b"\n0  "c"\n0 1 "d"\n',
        '"truth" "score" "x"\n1 2.5 "a\nb"\n0  "c"\n0 1 "d"\n',
        "truth\tscore\n1\t1\t2.5\n2\t0\tNA\n7\t0\t1\n",
    ],
    ids=["default", "blank for NA", "two lines", "unquoted"],
)
def test_r_write_table(content):
    assert [cells(x) for x in read(content).columns] == [["1", "0", "0"], [2.5, None, 1]]


@pytest.mark.parametrize(
    "content",
    [
        '"score"\t"truth"\t"note"\n"1"\t2.5\t1\t\n"2"\t3.5\t0\t\n',
        "score,truth,note\n1,2.5,1,\n2,3.5,0,\n",
        "truth,score\n1,1,2.5\n2,0,3.5\n",
        '"id" "when" "truth" "score"\n"a" 2024-01-01 10:00 1 2\n"b" 2024-01-02 10:00 0 3\n',
    ],
)
def test_what_may_be_row_names_never_shifts_the_columns(content):
    assert "row.names = FALSE" in str(refusal(content))


@pytest.mark.parametrize("block", [1024, 2**22])
def test_a_spare_last_field_must_stay_blank(block):
    content = "truth,score\n" + "1,2,\n" * 500
    with mock.patch.object(lines, "BLOCK", block):
        columns = read(content + "0,3\n")
        assert (cells(columns.columns[1]), columns.notes) == ([2] * 500 + [3], ())
        assert "Row 502 has 3 fields, but the header has 2" in str(refusal(content + "0,3,5\n"))


@pytest.mark.parametrize("above", [2, 500])
@pytest.mark.parametrize("last", ["0;3;;", "0;3;see notes"])
def test_cells_under_empty_headings_are_remarks_wherever_they_come(above, last):
    columns = read("truth;score;;\n" + "1;2\n" * above + last + "\n")
    assert cells(columns.columns[1]) == [2] * above + [3]


@pytest.mark.parametrize(
    "content",
    [
        'x,truth,score\n"big,1,2.5\nb,0,3\nscar of 5",1,4\nd,0,1\n',
        'truth\tscore\tx\n1\t2.5\t"big\n0\t3\tb\n1\t4\tone"\n0\t1\tb\n',
        'truth,score,x\nill,2.5,"big\nwell,NA,b\nill,4,one"\nwell,1,b\n',
        'truth,score,x\nill,NA,"big\n\nill,4,one"\nwell,1,b\n',
    ],
)
def test_two_stray_quotes_hide_no_rows(content):
    assert 'Row 2 opens a quote (") that runs on to row 4' in str(refusal(content))


def test_a_remark_of_two_lines_with_commas_is_one_cell():
    assert row_numbers(read('truth,score,x\n1,2,"cough\nfever, rash, pain"\n0,1,c\n')) == [2, 4]


@pytest.mark.parametrize("write", [text, xlsx])
def test_a_remark_under_the_outcome_is_left_out(write):
    columns = read(write([("truth", "score"), (1, 2), (0, 3), ("Source: synthetic", None)]))
    assert row_numbers(columns) == [2, 3]
    assert "row 4" in columns.notes[0]


@pytest.mark.parametrize("label", ["SD", "no sign of disease"])
def test_a_last_row_with_a_label_of_other_rows_is_data(label):
    assert row_numbers(read(f"truth,score\n{label},2\nPD,3\n{label},\n")) == [2, 3, 4]


def test_a_sum_dragged_under_every_column():
    content = "dose,dies,lives\n1,2,3\n2,3,4\n3,1,1\n4,2,2\n10,8,10\n"
    assert "Row 6 is a Total row" in str(refusal(content, COUNTS))
    ratings = "dose,dies,lives\n0,1,3\n1,1,2\n2,2,1\n3,4,6\n"
    assert cells(read(ratings, COUNTS).columns[0]) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("truth,score\n,mg/L\n1,2\n0,3\n", "If the row holds units, delete it"),
        ("truth,score\n1,2\ntruth,score\n0,3\n", "row 3. Delete this row, which repeats"),
        (bz2.compress(b"truth,score\n1,2\n"), "is packed with bzip2"),
        (lzma.compress(b"truth,score\n1,2\n"), "is packed with bzip2, xz"),
    ],
)
def test_the_cause_is_named(content, message):
    assert message in str(refusal(content))


def test_a_column_that_is_not_found_names_the_sheets():
    book = xlsx(Notes=[("x",)], Lab=[("truth", "scores"), (1, 2)])
    assert "That is sheet 'Lab'; the sheets are 'Notes', 'Lab'" in str(refusal(book))


def test_columns_describes_the_rows_that_analyze_reads():
    overview = rw.columns(upload("id,sex,y,crp\na,f,1,2\nb,m,0,3\nc,m,1,4\nTotal,,2,9\n"))
    assert (overview.n_rows, overview.columns[3].high) == (3, 4)
    assert "row 5" in overview.notes[0]


def test_columns_suggests_no_name_that_two_columns_have():
    assert rw.columns(upload("risk,risk,crp,y\n1,2,3,0\n2,3,4,1\n3,1,5,1\n")).score == "crp"
