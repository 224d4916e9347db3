"""Workbooks and Word files, read back by other programs."""

import dataclasses
import io
import subprocess

import docx
import numpy as np
import openpyxl
import pytest
from render.samples import cutoff_table, program, study

from rocwise.document import Facts, Interval, Section, Table
from rocwise.render import workbook
from rocwise.render.word import word_bytes


def read(document):
    return openpyxl.load_workbook(io.BytesIO(workbook.workbook_bytes(document)))


def rows(sheet):
    return {row[0]: row[1:] for row in sheet.iter_rows(values_only=True)}


def test_the_summary_holds_unrounded_numbers():
    book = read(study())
    assert book.sheetnames == ["Summary", "Cutoffs", "ROC chart", "Calculator"]
    summary = rows(book["Summary"])
    assert summary["Rows"][0] == 12345
    assert summary["AUC"][:3] == (0.889515, 0.867767, 0.911263)
    assert summary["Cutoff"][0] == 0.1234567
    assert summary["other"][:8] == (279, 0.5, None, None, "undefined", None, None, 0.25)


def test_the_cutoffs_are_listed_and_the_chart_is_native():
    book = read(study())
    table = list(book["Cutoffs"].iter_rows(values_only=True))
    assert table[3] == (
        "crp",
        ">=",
        3,
        9,
        2,
        1,
        8,
        0.9,
        0.8,
        pytest.approx(9 / 11),
        pytest.approx(8 / 9),
        "yes",
    )
    assert table[5][10] == "undefined"
    (chart,) = book["ROC chart"]._charts
    assert isinstance(chart, openpyxl.chart.ScatterChart)
    assert len(chart.series) == 2


@pytest.mark.parametrize("label", ["=1+1", "{=1+1}", "http://example.org", "007", "<r>&</r>"])
def test_a_label_stays_text(label):
    book = read(study(label))
    cells = [cell for name in book.sheetnames[:3] for row in book[name] for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert rows(book["Summary"])["Score"][0].strip() == label
    assert book["Cutoffs"]["A2"].value.strip() == label


def test_cutoffs_that_excel_would_round_are_kept_as_text():
    table = cutoff_table()
    columns = {**table.columns, "cutoff": 2**60 - np.arange(5)}
    book = read(study(cutoff_tables=lambda most: [dataclasses.replace(table, columns=columns)]))
    assert book["Cutoffs"]["C3"].value == str(2**60 - 1)


def test_too_many_cutoffs_are_thinned_and_the_sheet_says_so(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_CUTOFFS", 100)
    book = read(study(cutoff_tables=lambda most: [cutoff_table("a", most, 2_000_000)] * 2))
    assert book["Cutoffs"].max_row == 101
    assert any("100 of 4,000,000 cutoffs" in str(cell.value) for cell in book["Cutoffs"][1])


def test_libreoffice_recalculates_the_calculator(tmp_path):
    office = program("soffice", "libreoffice")
    (tmp_path / "written.xlsx").write_bytes(workbook.workbook_bytes(study()))
    # openpyxl drops the stored values, so only the formulas can give the limits.
    edited = read(study(figures=tuple))
    edited.save(tmp_path / "start.xlsx")
    edited["Calculator"]["B4"], edited["Calculator"]["B7"] = 0.7, 0.05
    edited["Calculator"]["B5"] = edited["Calculator"]["B6"] = 830
    edited.save(tmp_path / "edited.xlsx")
    for name, auc in (("high.xlsx", 0.95), ("low.xlsx", 0.05)):
        edited["Calculator"]["B4"] = auc
        edited["Calculator"]["B5"] = edited["Calculator"]["B6"] = 5
        edited.save(tmp_path / name)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "out"]
    command = [office, profile, *convert, *(path.name for path in tmp_path.glob("*.xlsx"))]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)

    def limits(name):
        sheet = rows(openpyxl.load_workbook(tmp_path / "out" / name, data_only=True)["Calculator"])
        return sheet["Lower limit"][0], sheet["Upper limit"][0]

    cutoffs = openpyxl.load_workbook(tmp_path / "out" / "written.xlsx")["Cutoffs"]
    assert [cell.value for cell in cutoffs[4][:5]] == ["crp", ">=", 3, 9, 2]
    assert cutoffs["H4"].number_format == "0.000"
    # The worked examples of Real Statistics and of PASS.
    assert limits("start.xlsx") == pytest.approx((0.867767, 0.911263), abs=5e-7)
    assert limits("edited.xlsx") == pytest.approx((0.675, 0.725), abs=5e-5)
    assert (limits("low.xlsx")[0], limits("high.xlsx")[1]) == (0, 1)


def test_a_word_file_holds_tables_figures_and_methods():
    file = docx.Document(io.BytesIO(word_bytes(study("<w:p>\x00&"))))
    texts = [paragraph.text for paragraph in file.paragraphs]
    assert "We studied <w:p>\\x00&. Intervals follow DeLong et al. (1988)." in texts
    assert "Table 2. Accuracy" in texts
    assert "Figure 1. ROC curve. Synthetic." in texts
    assert file.tables[1].cell(1, 2).text == "0.890 (0.868 to 0.911)"
    assert len(file.inline_shapes) == 2


def test_a_table_wider_than_the_page_continues_in_another():
    table = Table(["Score", *"ABCDEFGH"], [["crp", *[Interval(0.7, 0.6, 0.8)] * 8]])
    content = word_bytes(study(sections=[Section("Wide", [table])], figures=tuple))
    headings = [
        [c.text for c in t.rows[0].cells] for t in docx.Document(io.BytesIO(content)).tables
    ]
    assert headings == [["Score", *"ABCD"], ["Score", *"EFGH"]]


def test_a_viewer_that_does_not_calculate_shows_the_limits():
    content = io.BytesIO(workbook.workbook_bytes(study()))
    sheet = rows(openpyxl.load_workbook(content, data_only=True)["Calculator"])
    assert (sheet["Lower limit"][0], sheet["Upper limit"][0]) == (0.867767, 0.911263)


def test_a_number_without_limits_gets_no_columns_for_them():
    power = Interval(0.8012, None, None, 4)
    blocks = [Facts([("Power", power)]), Table(["Plan", "Width", "Total"], [["a", power, 12]])]
    summary = rows(read(study(sections=[Section("", blocks)]))["Summary"])
    assert summary["Power"][:2] == (0.8012, None)
    assert summary["Plan"][:3] == ("Width", "Total", None)
    assert summary["a"][:3] == (0.8012, 12, None)


def test_a_word_table_always_has_a_caption_and_typeset_rules():
    table = Table(["Score", "Rule"], [["crp", ">="], ["albumin", "<="]])
    content = word_bytes(study(sections=[Section("", [table])], figures=tuple))
    file = docx.Document(io.BytesIO(content))
    assert "Table 1. ROC analysis of crp" in [paragraph.text for paragraph in file.paragraphs]
    assert [cell.text for cell in file.tables[0].columns[1].cells] == ["Rule", "≥", "≤"]
