"""No subject is taken for a heading, and no heading or summary for a subject."""

import csv
import gzip

import numpy as np
import openpyxl
import pytest
import xlsxwriter

import rocwise as rw

TRUTH = [1, 0, 1, 1, 0, 0, 1, 0, 1, 0]
SCORE = [1.5, 2.5, 7.1, 6.2, 3.3, 0.4, 3.1, 6.6, 9.5, 1.7]
NAMES = ["Ann", "Bob", "Cy", "Dee", "Eve", "Flo", "Gus", "Hal", "Ida", "Jo"]
AUC = np.mean(
    [p > n for p in np.compress(TRUTH, SCORE) for n in np.compress(np.equal(TRUTH, 0), SCORE)]
)
NUMBERED = ("column 1", "column 2")
CLASSES = {"positive": "Patients", "negative": "Controls"}
VALUES = [[5, 1], [6, 2], [3, 4], [7, 3], [12, 1], [4, 6]]


def saved(folder, rows, ending="csv"):
    path = folder / f"table.{ending}"
    if ending == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="\t" if ending == "tsv" else ",").writerows(rows)
    return path


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("labels", [(0, 1), ("no", "yes")])
@pytest.mark.parametrize(
    "third",
    [["Oslo", *["Rome", "Bern", "Rome"] * 3], ["unknown", *range(40, 49)], ["3a", *[1, 2, 3] * 3]],
)
def test_an_odd_word_does_not_make_the_first_subject_a_header(tmp_path, ending, labels, third):
    rows = [[labels[y], s, x] for y, s, x in zip(TRUTH, SCORE, third, strict=True)]
    assert rw.auc(*NUMBERED, data=saved(tmp_path, rows, ending)) == pytest.approx(AUC)


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_first_subject_without_a_score_is_counted(tmp_path, blank):
    rows = [["yes", blank, "Zoe"]]
    rows += [[("no", "yes")[y], s, x] for y, s, x in zip(TRUTH, SCORE, NAMES, strict=True)]
    assert rw.columns(saved(tmp_path, rows)).columns[1].n_missing == 1


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
def test_a_title_over_no_header(tmp_path, ending):
    path = saved(tmp_path, [["The sepsis study"], [], *zip(TRUTH, SCORE, strict=True)], ending)
    assert rw.auc(*NUMBERED, data=path) == pytest.approx(AUC)


def test_a_header_that_may_be_data_is_named_in_the_error(tmp_path):
    path = saved(tmp_path, [["high", "yes"], ["low", "no"], ["mid", "yes"], ["mid", "no"]])
    with pytest.raises(rw.InputError, match="set header to 'none'"):
        rw.roc("column 2", "column 1", data=path, score_order=["low", "mid", "high"])


def test_the_header_of_pandas_beside_its_index(tmp_path):
    path = saved(tmp_path, [["", 0, 1], *zip(range(10), TRUTH, SCORE, strict=True)])
    assert [column.name for column in rw.columns(path).columns] == ["column 1", "0", "1"]
    assert rw.auc("0", "1", data=path) == pytest.approx(AUC)


@pytest.mark.parametrize("form", [{}, {"delimiter": "\t", "comments": ""}])
def test_the_header_of_savetxt(tmp_path, form):
    np.savetxt(tmp_path / "a.txt", np.column_stack((TRUTH, SCORE)), "%g", header="y s", **form)
    assert rw.auc("y", "s", data=tmp_path / "a.txt") == pytest.approx(AUC)


def test_a_summary_marked_on_its_right_is_left_out(tmp_path):
    rows = [["Patients", "Controls", "Note"], *([*x, ""] for x in VALUES), [6.2, 2.8, "Mean"]]
    (curve,) = rw.analyze(data=saved(tmp_path, rows), **CLASSES).curves
    assert (curve.n_positive, curve.n_negative) == (6, 6)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Patients", "Controls"], *VALUES, [37 / 6, 17 / 6]], "row 8, which is the mean"),
        ([["Patients", "Controls"], *VALUES, [], [6.17, 2.83], [3.19, 1.94]], "row 9, which is"),
        (
            [
                ["ID", "Patients", "Controls"],
                *([name, *row] for name, row in zip(NAMES, VALUES, strict=False)),
                ["Median", 5.5, 2.5],
                ["Lower 95% CI", 3, 1],
            ],
            "Row 8 is marked 'Median'",
        ),
        ([["Patients", "", "Controls", ""], *(row * 2 for row in VALUES)], "column 2, beside"),
    ],
)
def test_columns_for_each_class_refuse_what_would_miscount(tmp_path, ending, rows, message):
    with pytest.raises(rw.InputError, match=message):
        rw.analyze(data=saved(tmp_path, rows, ending), **CLASSES)


def test_a_rating_that_equals_the_mean_is_a_subject(tmp_path):
    rows = [["Patients", "Controls"], [1, 1], [2, 1], [4, 3], [5, 3], [], [3, 2]]
    (curve,) = rw.analyze(data=saved(tmp_path, rows), **CLASSES).curves
    assert curve.n_positive == 5


def test_an_uncalculated_array_formula_covers_all_its_columns(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "x", "twice y", "twice x"])
        sheet.write_column(1, 0, TRUTH)
        sheet.write_column(1, 1, SCORE)
        sheet.write_array_formula("C2:D11", "{=A2:B11*2}")
    with pytest.raises(rw.InputError, match="never saved"):
        rw.auc("y", "twice x", data=tmp_path / "a.xlsx")


def test_a_part_of_a_folder_counts_once(tmp_path):
    part = saved(tmp_path, [["y", "s"], *zip(TRUTH, SCORE, strict=True)])
    (tmp_path / "again.csv").hardlink_to(part)
    assert rw.roc("y", "s", data=tmp_path).n_positive == 5
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(part.read_bytes()))
    with pytest.raises(rw.InputError, match="would count twice"):
        rw.roc("y", "s", data=tmp_path)
