"""Workbook cells whose stored value is not what they stand for."""

import io
import re
import zipfile

import pytest
import xlsxwriter
from data.files.writers import cells, ods, read, refusal, xlsx

ROWS = [("truth", "score"), (1, 2), (0, 777), (1, 3)]


def rewritten(content, member, change):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, change(part.decode()) if name == member else part)
    return stream.getvalue()


def by_xlsxwriter(edit):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(ROWS):
            sheet.write_row(at, 0, row)
        edit(book, sheet)
    return stream.getvalue()


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_the_zero_that_stands_in_for_a_result(mode):
    def edit(book, sheet):
        book.set_calc_mode(mode)
        sheet.write_formula("B3", "=B2*2")

    assert "'score' has a formula in row 3" in str(refusal(by_xlsxwriter(edit)))


def test_a_calculated_zero_is_a_zero():
    def edit(book, sheet):
        sheet.write_formula("B3", "=B2-2", value=0)
        sheet.write_formula("B4", "=B2+1", value=3)
        sheet.write_formula("C2", "=B2")

    assert cells(read(by_xlsxwriter(edit)).columns[1]) == [2, 0, 3]
    saved = rewritten(
        by_xlsxwriter(lambda book, sheet: sheet.write_formula("B3", "=B2-2")),
        "xl/workbook.xml",
        lambda xml: xml.replace(' fullCalcOnLoad="1"', ""),
    )
    assert cells(read(saved).columns[1]) == [2, 0, 3]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: xml.replace("><", ">\n <").replace("<v>\n </v>", "<v/>"),
    ],
    ids=["prefixed", "no places", "indented"],
)
def test_a_formula_without_a_result_in_any_xml(change):
    book = rewritten(xlsx([*ROWS, (0, "=B2")]), "xl/worksheets/sheet1.xml", change)
    assert "'score' has a formula in row 5" in str(refusal(book))


def ods_with(attributes, shown):
    inner = "" if shown is None else f"<text:p>{shown}</text:p>"
    cell = f"<table:table-cell {attributes}>{inner}</table:table-cell>"
    old = r"<table:table-cell[^>]*\"777\".*?</table:table-cell>"
    return rewritten(ods(ROWS), "content.xml", lambda xml: re.sub(old, cell, xml))


ZERO = 'office:value-type="float" office:value="0"'
BLANK = 'table:formula="of:=1/0" office:value-type="string" office:string-value=""'


@pytest.mark.parametrize("attributes", [ZERO, BLANK])
@pytest.mark.parametrize("error", ["#DIV/0!", "#WERT!", "Err:502"])
def test_an_ods_error(attributes, error):
    assert f"{error!r} in row 3" in str(refusal(ods_with(attributes, error)))


def test_other_ods_formulas():
    assert cells(read(ods_with(ZERO, "#N/A")).columns[1]) == [2, None, 3]
    assert cells(read(ods_with(ZERO, "0.00")).columns[1]) == [2, 0, 3]
    assert cells(read(ods_with('table:formula="of:=T(1)"', "")).columns[1]) == [2, None, 3]
    assert "formula in row 3" in str(refusal(ods_with('table:formula="of:=1"', None)))


@pytest.mark.parametrize("shown_as", ["[h]:mm", "yyyy-mm-dd"])
@pytest.mark.parametrize("number", [1e10, -1e9, 1e300, -693594, 2958466])
def test_an_absurd_date_is_read_past_or_placed(shown_as, number):
    def edit(book, sheet):
        sheet.write_number("C3", number, book.add_format({"num_format": shown_as}))

    content = by_xlsxwriter(edit)
    if shown_as == "[h]:mm" and abs(number) >= 1e9:
        assert "Row 3 of sheet 'Sheet1' has a number" in str(refusal(content))
    else:
        assert cells(read(content).columns[1]) == [2, 777, 3]
