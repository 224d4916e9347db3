"""What a message or a suggestion tells the user to do works."""

import re
import subprocess
import sys

import pytest
from data.files.writers import (
    by_polars,
    by_readstat,
    cells,
    read,
    refusal,
    scores,
    text,
    upload,
    xlsx,
)

import rocwise as rw


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, [7, 90, 34, 12]) for name in ("PatientID", "id_code", "Unnamed: 0", "rownames")),
        ("", [7, 90, 34, 12]),
        ("X", [1, 2, 3, 4]),
    ],
)
def test_an_identifier_is_never_the_suggested_score(name, values):
    rows = [(name, "y", "lipid"), *zip(values, [0, 1, 0, 1], [1, 5, 1, 2], strict=True)]
    assert rw.columns(upload(text(rows))).score == "lipid"
    assert rw.columns(upload(text(row[:2] for row in rows))).score is None


@pytest.mark.parametrize(
    "content",
    ["a,b\n1.5,2\n2.5,7\n3,9\n", "y,x\n1,low\n0,high\n1,mid\n", "y,x\n1,2.5\n1,4\n0,\n"],
)
def test_no_command_is_suggested_that_would_fail(content, cli, tmp_path):
    (tmp_path / "a.csv").write_text(content, "utf-8")
    shown = cli("columns", tmp_path / "a.csv").out
    assert "No analysis is suggested" in shown
    assert "rocwise analyze" not in shown


def test_the_suggested_call_runs(tmp_path):
    (tmp_path / "a.csv").write_text("y,risk,x\n1,2.5,3\n1,4,5\n0,,1\n0,,\n", "utf-8")
    study = eval(repr(rw.columns(tmp_path / "a.csv")).splitlines()[-1].strip())
    assert study.curves[0].auc.value == 1


@pytest.mark.parametrize("cell", ["\t?", "?\u200b", "not\xa0done", "not  done", "weiß nicht"])
def test_the_advised_missing_code_works_as_shown(cell):
    content = scores(1, 2, cell, 4)
    shown = re.search("has '(.*)' in row 4", str(refusal(content)))[1]
    assert cells(read(content, missing_code=[shown]).columns[1]) == [1, 2, None, 4]


def test_one_class_against_many_is_told_what_to_name():
    with pytest.raises(rw.InputError, match="Set positive as well, to one or several of 'a', 'b';"):
        rw.auc(["a", "Normal", "b"], [1, 2, 3], negative="Normal")


def test_formats_that_only_look_like_tables(tmp_path):
    assert "ARFF" in str(refusal("% Synthetic\n\n@RELATION a\n@attribute x real\n@data\n1,2\n"))
    assert "(.por)" in str(refusal(by_readstat([("A", "B"), (1, 2)], "write_por", tmp_path)))


@pytest.mark.parametrize("write", [text, xlsx, lambda rows: by_polars(rows, "write_parquet")])
@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([3, 999, 40, 999], ["999"]),
        ([-99, 3, 400, -99, 9999, 9999], ["-99", "9999"]),
        ([3, 999, 40], []),
        ([50, 99, 97, 99], []),
        ([3, 999, 999, 1200], []),
    ],
)
def test_a_repeated_code_far_from_the_other_values(write, values, codes):
    content = write([("truth", "score"), *((i % 2, x) for i, x in enumerate(values))])
    for notes in (read(content).notes, rw.columns(upload(content)).notes):
        assert re.findall(r"set `missing_code` to (-?\d+)", " ".join(notes)) == codes
    assert read(content, missing_code=codes).notes == ()


def test_a_long_cell_is_read_and_the_limit_of_the_csv_module_stays(tmp_path):
    (tmp_path / "a.csv").write_text(f'y,x,z\n1,2,"{"a" * 200_000}\nb"\n0,1,c\n', "utf-8")
    program = (
        "import csv, sys, rocwise; limit = csv.field_size_limit(); "
        "print(rocwise.auc('y', 'x', data=sys.argv[1]), csv.field_size_limit() - limit)"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "a.csv"], capture_output=True)
    assert done.stdout.split() == [b"1.0", b"0"]
