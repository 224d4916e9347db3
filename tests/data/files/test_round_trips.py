"""Generated tables come back as they were written, whole or in parts."""

import csv
from unittest import mock

import pytest
from data.files.writers import WANTED, cells, read, row_numbers, scores, text, upload, xlsx
from hypothesis import given, settings
from hypothesis import strategies as st

from rocwise.core.errors import InputError
from rocwise.data.column import FileOptions
from rocwise.data.files import lines
from rocwise.data.files.reading import iter_columns

WORDS = st.text("abcXYZ éüñß€°µ,;|\t\"'#", min_size=1, max_size=8).map(str.strip).filter(bool)
REMARKS = st.tuples(WORDS, st.sampled_from(["", "\nmore"])).map("".join)
NUMBERS = st.none() | st.floats(allow_nan=False) | st.integers(-999, 999).map(float)
TABLES = st.lists(st.tuples(REMARKS, WORDS, NUMBERS), min_size=1, max_size=30)
HEADER = ("remark", "truth", "score")


def parts(content, wanted=WANTED):
    with mock.patch.object(lines, "BLOCK", 64):
        return list(iter_columns(upload(content), wanted, FileOptions()))


@settings(max_examples=300)
@given(
    TABLES,
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([256, 2**22]),
)
def test_text_round_trips(table, separator, mark, end, encoding, quoting, block):
    rows = [(a, b, "" if x is None else repr(x).replace(".", mark)) for a, b, x in table]
    written = text([HEADER, *rows], separator, "\r\n", quoting).replace("\r\n", end)
    with mock.patch.object(lines, "BLOCK", block):
        truth, score = read(written.encode(encoding), decimal=mark).columns
    assert cells(truth) == [label for _, label, _ in table]
    assert cells(score) == [number for *_, number in table]


@settings(max_examples=25)
@given(st.lists(st.tuples(WORDS, st.integers(-(10**9), 10**9).map(lambda x: x / 1000)), min_size=1))
def test_workbooks_round_trip(table):
    truth, score = read(xlsx([("truth", "score"), *table])).columns
    assert list(zip(cells(truth), cells(score), strict=True)) == table


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1), st.sampled_from(["", ",", " "]))
def test_whole_numbers_round_trip(numbers, thousands):
    written = scores(*(f"{number:,}".replace(",", thousands) for number in numbers))
    assert cells(read(written, decimal=".").columns[1]) == numbers


@given(TABLES)
def test_parts_add_up_to_the_whole(table):
    content = text([HEADER, *table])
    whole, pieces = read(content), parts(content)
    for at, column in enumerate(whole.columns):
        assert [x for piece in pieces for x in cells(piece.columns[at])] == cells(column)
    assert [row for piece in pieces for row in row_numbers(piece)] == row_numbers(whole)


def test_the_last_part_has_all_notes_and_limits():
    content = scores("<1", *["2"] * 50, "<1", ">9")
    pieces = parts(content)
    assert len(pieces) > 3
    assert pieces[-1].notes == read(content).notes
    assert pieces[-1].columns[1].limits == read(content).columns[1].limits


@pytest.mark.parametrize(
    ("first", "last", "message"),
    [
        ("<1", "<2", "much later"),
        ("<1", "0.5", "'<1' in row 2 and '0.5' in row 53"),
        ("0.5", "0,5", "mixes decimal marks"),
        ("1.234", "0,5", "no other cell settles it"),
    ],
)
def test_a_later_part_may_not_contradict_an_earlier_one(first, last, message):
    with pytest.raises(InputError, match=message):
        parts(scores(first, *["3"] * 50, last))


def test_totals_are_found_across_parts():
    with pytest.raises(InputError, match="Row 52 is a Total row"):
        parts("score,n\n" + "1,2\n" * 50 + ",100\n", [("score", "score"), ("n", "count")])


def test_a_whole_read_lets_the_last_cell_settle_the_decimal_mark():
    with mock.patch.object(lines, "BLOCK", 64):
        assert cells(read(scores("1.234", *["3"] * 50, "0,5")).columns[1])[0] == 1234


def test_the_first_accent_may_come_late():
    content = ("truth,score\n" + "a,1\n" * 50 + "décédé,2\n").encode("cp1252")
    with mock.patch.object(lines, "BLOCK", 64):
        assert cells(read(content).columns[0])[-1] == "décédé"
