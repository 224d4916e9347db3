"""The workbook's sheet of cutoffs.

XlsxWriter makes the sheet and its headings. The rows are added to its XML afterwards, a row at a
time, which is several times faster than a call for each cell.
"""

import html
import io
import math
import re
import zipfile
from collections.abc import Iterator, Sequence

from xlsxwriter.utility import xl_range

from rocwise.document import CutoffTable
from rocwise.render.cells import HEADING, LARGEST_WHOLE, Book
from rocwise.render.explorer import COUNTS, measure_labels
from rocwise.render.text import clean, exact, number, shorten


class CutoffSheet:
    """Adds the sheet to a book; `fill` completes the book's finished bytes."""

    def __init__(self, book: Book, tables: Sequence[CutoffTable]) -> None:
        self._tables = tables
        self._keys = [key for key in tables[0].columns if key != "cutoff"]
        labels = measure_labels(tables[0])
        names = (labels.get(key, key) for key in self._keys)
        headings = ["Curve", "Positive when score", "Cutoff", *names, "Reported"]
        rows = sum(len(table.positions) for table in tables)
        sheet = book.sheet("Cutoffs")
        self._member = f"xl/worksheets/sheet{sheet.index + 1}.xml"
        self._extent = xl_range(0, 0, rows, len(headings) + 1)
        styles = {
            "count": book.style(num_format="#,##0"),
            "share": book.style(num_format="0.000"),
            "right": book.style(align="right"),
            "centre": book.style(align="center"),
        }
        # A blank cell in each style shows, in the finished sheet, the number that the style got.
        self._styles = dict.fromkeys(styles, "")
        for column, style in enumerate(styles.values()):
            sheet.write_blank(1, column, None, style)
        sheet.set_column(0, 0, 24)
        sheet.set_column(1, len(headings) - 1, 13)
        sheet.set_row(0, 32 if tables[0].prevalence is None else 48)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, len(headings) - 1)
        for column, name in enumerate(headings):
            book.text(sheet, 0, column, name, align="center" if column else "left", **HEADING)
        self.note = None
        if (total := sum(table.total for table in tables)) > rows:
            self.note = f"The Cutoffs sheet is thinned to {rows:,} of {total:,} cutoffs."
            self.note += " The CSV export holds them all."
            book.text(sheet, 0, len(headings) + 1, self.note, bold=True, font_color="#B45309")

    def fill(self, workbook: bytes) -> bytes:
        output = io.BytesIO()
        with (
            zipfile.ZipFile(io.BytesIO(workbook)) as old,
            zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as new,
        ):
            for name in old.namelist():
                content = old.read(name)
                if name == self._member:
                    head, end, tail = content.decode().partition("</sheetData>")
                    head, _, blanks = head.partition('<row r="2"')
                    numbers = re.findall(r'<c r="\w+" s="(\d+)"', blanks)
                    self._styles = dict(zip(self._styles, numbers, strict=True))
                    head = re.sub('(?<=<dimension ref=")[^"]*', self._extent, head)
                    content = "".join([head, *self._rows(), end, tail]).encode()
                new.writestr(name, content)
        return output.getvalue()

    def _text(self, text: str, style: str | None = None) -> str:
        index = self._styles[style] if style else 0
        # To Excel, _x0041_ is an escape for a letter.
        safe = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", html.escape(shorten(clean(text), 400)))
        return f'<c s="{index}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'

    def _cutoff(self, cutoff: str | float) -> str:
        if isinstance(cutoff, str):
            return self._text(cutoff, "right")
        if not math.isfinite(cutoff) or (isinstance(cutoff, int) and abs(cutoff) > LARGEST_WHOLE):
            return self._text(exact(cutoff), "right")
        return f"<c><v>{cutoff!r}</v></c>"

    def _rows(self) -> Iterator[str]:
        count, share = (f'<c s="{self._styles[name]}"><v>%r</v></c>' for name in ("count", "share"))
        undefined = {
            share % value: self._text(number(value), "right")
            for value in (math.nan, math.inf, -math.inf)
        }
        row = 1
        for table in self._tables:
            columns = [table.columns[key] for key in self._keys]
            cells = "".join(
                count if key in COUNTS and column.dtype.kind != "f" else share
                for key, column in zip(self._keys, columns, strict=True)
            )
            start = self._text(table.name) + self._text(table.operator, "centre")
            lists = (column.tolist() for column in (table.columns["cutoff"], *columns))
            for index, (cutoff, *values) in enumerate(zip(*lists, strict=True)):
                measures = cells % tuple(values)
                if "n" in measures:  # Of nan or inf.
                    for cell, text in undefined.items():
                        measures = measures.replace(cell, text)
                mark = self._text("yes", "centre") if index == table.chosen else ""
                row += 1
                yield f'<row r="{row}">{start}{self._cutoff(cutoff)}{measures}{mark}</row>'
