"""The cells of a workbook. Numbers are unrounded numbers, and text is never a formula."""

import io
import math
import numbers
from typing import Any

import xlsxwriter

from rocwise.document import Cell, Exact, Interval, PValue
from rocwise.render.text import clean, decimals_for, exact, interval_decimals, number, shorten

HEADING = {"bold": True, "bottom": 1, "bg_color": "#EEF2F6", "text_wrap": True}
# Excel keeps 15 digits, and would merge neighbouring cutoffs above this. They are written as text.
LARGEST_WHOLE = 10**15
_LONGEST_TEXT = 32_767
_PROSE_COLUMNS, _PROSE_LETTERS = 5, 100


def has_limits(cell: Cell) -> bool:
    return isinstance(cell, Interval) and (cell.low, cell.high) != (None, None)


class Book:
    """A workbook whose cells are written by their type, with formats made once."""

    def __init__(self, output: io.BytesIO) -> None:
        # In memory, so that no patient data reaches a temporary file.
        self.book = xlsxwriter.Workbook(output, {"in_memory": True})
        self._formats: dict[tuple[Any, ...], Any] = {}

    def style(self, **properties: Any) -> Any:
        key = tuple(properties.items())
        if key not in self._formats:
            self._formats[key] = self.book.add_format(properties)
        return self._formats[key]

    def text(self, sheet: Any, row: int, column: int, text: str, **style: Any) -> None:
        safe = shorten(clean(text), _LONGEST_TEXT)
        if safe.startswith("<r>") and safe.endswith("</r>"):
            safe += " "  # XlsxWriter would take it for its own rich-text XML.
        sheet.write_string(row, column, safe, self.style(**style) if style else None)

    def cell(
        self, sheet: Any, row: int, column: int, cell: Cell, decimals: int = 3, align: str = "right"
    ) -> None:
        if isinstance(cell, str):
            return self.text(sheet, row, column, cell)
        if isinstance(cell, Interval):
            parts = (cell.value, cell.low, cell.high) if has_limits(cell) else (cell.value,)
            for offset, part in enumerate(parts):
                self.cell(sheet, row, column + offset, part, interval_decimals(cell), align)
            return None
        value = cell.value if isinstance(cell, PValue | Exact) else cell
        if value is None or not math.isfinite(value):
            return self.text(sheet, row, column, number(value), align=align)
        if isinstance(cell, Exact):
            if isinstance(value, numbers.Integral) and abs(value) > LARGEST_WHOLE:
                return self.text(sheet, row, column, exact(value), align=align)
            pattern = "General"
        elif isinstance(value, numbers.Integral):
            pattern = "#,##0"
        elif 0 < abs(value) < 1e-4 or abs(value) >= 1e9:
            pattern = "0.00E+00"
        else:
            places = decimals_for(value, 4 if isinstance(cell, PValue) else decimals)
            pattern = "0." + "0" * places if places else "0"
        sheet.write_number(row, column, value, self.style(num_format=pattern, align=align))
        return None

    def paragraph(self, sheet: Any, row: int, text: str) -> None:
        style: dict[str, Any] = {"text_wrap": True, "valign": "top"}
        sheet.merge_range(row, 0, row, _PROSE_COLUMNS - 1, "", self.style(**style))
        sheet.set_row(row, min(409, 15 * (len(text) // _PROSE_LETTERS + 1) + 2))
        self.text(sheet, row, 0, text, **style)

    def sheet(self, name: str) -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet
