"""A Document as an Excel workbook: summary, cutoffs, chart and calculator."""

import dataclasses
import io
from typing import Any

import numpy as np

from rocwise.document import (
    MOST_DROPPED,
    Calculator,
    Document,
    Facts,
    Figure,
    Line,
    Table,
    is_subheading,
)
from rocwise.render.cells import HEADING, Book, has_limits
from rocwise.render.cutoff_sheet import CutoffSheet
from rocwise.render.palette import COLOURS, GUIDE
from rocwise.render.text import (
    clean,
    numeric_columns,
    origin_lines,
    shorten,
)

# A sheet holds ten times as many, but that file is over 100 MB and slow to open.
MOST_CUTOFFS = 100_000
_MOST_CHART_LINES = 255  # All that Excel allows.
_CHART_DASHES = ("solid", "dash", "round_dot", "dash_dot", "long_dash")


def workbook_bytes(document: Document) -> bytes:
    """Return the summary, and the cutoffs, chart and calculator if the document has them."""
    output = io.BytesIO()
    book = Book(output)
    book.book.set_properties({"title": shorten(clean(document.title), 200)})
    summary = book.sheet("Summary")
    tables = document.cutoff_tables(MOST_CUTOFFS)
    if sum(len(table.positions) for table in tables) > MOST_CUTOFFS:
        tables = document.cutoff_tables(max(MOST_CUTOFFS // len(tables), 10))
    cutoffs = CutoffSheet(book, tables) if tables else None
    thinned = [cutoffs.note] if cutoffs and cutoffs.note else []
    _summary(book, summary, dataclasses.replace(document, notes=[*document.notes, *thinned]))
    for figure in document.figures():
        if any(isinstance(layer, Line) for layer in figure.layers):
            _chart(book, figure)
            break
    if document.calculator is not None:
        _calculator(book, document.calculator)
    if document.provenance.dropped:
        _dropped(book, document)
    book.book.close()
    return cutoffs.fill(output.getvalue()) if cutoffs else output.getvalue()


def _summary(book: Book, sheet: Any, document: Document) -> None:
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 40)
    sheet.set_column(1, 60, 16)
    book.text(sheet, 0, 0, document.title, bold=True, font_size=15)
    origin = document.provenance
    calls = [*origin_lines(origin), origin.command]
    calls += (origin.code or "").splitlines()
    sections = (*document.sections, *document.supplement, *document.details())
    parts = [
        ("Warnings", document.cautions()),
        ("Results", document.findings),
        *((section.heading, section.blocks) for section in sections),
        ("Notes", document.remarks()),
        ("Methods", document.methods),
        ("References", document.references),
        ("Reproduce this result", [call for call in calls if call]),
    ]
    row = 1
    for heading, blocks in parts:
        if heading and blocks:
            book.text(sheet, row + 1, 0, heading, bold=True, font_size=12, font_color="#00629B")
            row += 2
        for block in blocks:
            if isinstance(block, str):
                book.paragraph(sheet, row, block)
                row += 1
            elif isinstance(block, Facts):
                row = _facts(book, sheet, row, block) + 1
            else:
                row = _table(book, sheet, row, block) + 1
                if block.footnote:
                    book.paragraph(sheet, row - 1, block.footnote)
                    row += 1


def _facts(book: Book, sheet: Any, row: int, facts: Facts) -> int:
    limits = any(has_limits(cell) for _, cell in facts.items)
    if limits:
        for column, name in enumerate(("", "Value", "Lower limit", "Upper limit")):
            book.text(sheet, row, column, name, align="right", **HEADING)
        row += 1
    for label, cell in facts.items:
        book.text(sheet, row, 0, label, text_wrap=True)
        book.cell(sheet, row, 1, cell, align="right" if limits else "left")
        row += 1
    return row


def _table(book: Book, sheet: Any, row: int, table: Table) -> int:
    column = 0
    for index, numeric in enumerate(numeric_columns(table)):
        cells = [each[index] for each in table.rows]
        limits = any(map(has_limits, cells))
        names = [table.headings[index], *(("Lower limit", "Upper limit") if limits else ())]
        # The indent keeps words clear of the numbers to their left.
        place: dict[str, Any] = {"align": "right"} if numeric else {"indent": min(index, 1)}
        for offset, name in enumerate(names):
            book.text(sheet, row, column + offset, name, **place, **HEADING)
        for offset, cell in enumerate(cells, 1):
            if isinstance(cell, str):
                bold = is_subheading(table.rows[offset - 1])
                book.text(sheet, row + offset, column, cell, **place, text_wrap=True, bold=bold)
            else:
                book.cell(sheet, row + offset, column, cell)
        column += len(names)
    return row + 1 + len(table.rows)


def _dropped(book: Book, document: Document) -> None:
    sheet = book.sheet("Dropped rows")
    sheet.set_column(1, 1, 60)
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(("Row", "Dropped where")):
        book.text(sheet, 0, column, name, **HEADING)
    line = 1
    for reason, rows in document.provenance.dropped:
        for number in rows[:MOST_DROPPED].tolist():
            sheet.write_number(line, 0, number)
            book.text(sheet, line, 1, reason)
            line += 1
        if len(rows) > MOST_DROPPED:
            book.text(sheet, line, 1, f"And {len(rows) - MOST_DROPPED:,} more where {reason}")
            line += 1


def _chart(book: Book, figure: Figure) -> None:
    sheet = book.sheet("ROC chart" if figure.name.startswith("roc") else "Chart")
    chart = book.book.add_chart({"type": "scatter", "subtype": "straight"})
    lines = [layer for layer in figure.layers if isinstance(layer, Line)]
    first = 11  # The points stand to the right of the chart.
    for index, line in enumerate(lines[:_MOST_CHART_LINES]):
        column = first + 2 * index
        drawn = np.isfinite(line.x) & np.isfinite(line.y)
        book.text(sheet, 0, column, line.label or "Reference", bold=True)
        for at, axis, values in ((column, figure.x, line.x), (column + 1, figure.y, line.y)):
            sheet.set_column(at, at, 20)
            book.text(sheet, 1, at, axis.label, **HEADING)
            sheet.write_column(2, at, values[drawn].tolist())
        last = 1 + max(int(drawn.sum()), 1)
        stroke = {"color": GUIDE, "width": 0.75, "dash_type": "dash"}
        if line.series is not None:
            colour = COLOURS[line.series % len(COLOURS)]
            dash = _CHART_DASHES[line.series % len(_CHART_DASHES)]
            stroke = {"color": colour, "width": 1.75, "dash_type": dash}
        chart.add_series(
            {
                "name": [sheet.name, 0, column],
                "categories": [sheet.name, 2, column, last, column],
                "values": [sheet.name, 2, column + 1, last, column + 1],
                "line": stroke,
            }
        )
    for offset, (axis, setter) in enumerate(
        [(figure.x, chart.set_x_axis), (figure.y, chart.set_y_axis)]
    ):
        low, high = axis.limits or (None, None)
        scale = {"min": low, "max": high, "log_base": 10 if axis.log else None}
        name = [sheet.name, 1, first + offset]
        setter({"name": name, "major_gridlines": {"visible": False}, **scale})
    unnamed = [index for index, line in enumerate(lines[:_MOST_CHART_LINES]) if not line.label]
    chart.set_legend({"position": "bottom", "delete_series": unnamed})
    chart.set_title({"none": True})
    chart.set_size({"width": 600, "height": 640 if figure.square else 440})
    cut = len(lines) > _MOST_CHART_LINES
    more = f" (the first {_MOST_CHART_LINES} of {len(lines):,} lines)" if cut else ""
    book.text(sheet, 0, 0, figure.title + more, bold=True, font_size=13)
    sheet.insert_chart(2, 0, chart)
    sheet.print_area(0, 0, 36, first - 2)


def _calculator(book: Book, start: Calculator) -> None:
    sheet = book.sheet("Calculator")
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 40)
    sheet.set_column(1, 4, 16)
    book.text(sheet, 0, 0, "Confidence interval of an AUC", bold=True, font_size=15)
    book.paragraph(
        sheet,
        1,
        "Change the yellow cells. This is the large-sample interval of Hanley and McNeil (1982). "
        "It needs only the AUC and the group sizes, so it can differ from the interval on the "
        "Summary sheet. It is too narrow in small groups or near an AUC of 1.",
    )
    share = {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": 1}
    size = {"validate": "integer", "criteria": ">=", "value": 2}
    inputs = [
        ("AUC", start.auc, share),
        ("Number of positives", start.n_positive, size),
        ("Number of negatives", start.n_negative, size),
        ("Alpha", round(1 - start.level, 12), share),
    ]
    for row, (label, value, rule) in enumerate(inputs, 3):
        book.text(sheet, row, 0, label)
        sheet.write_number(row, 1, value, book.style(bg_color="#FFF7D6", border=1))
        sheet.data_validation(row, 1, row, 1, rule)
    variance = "(B4*(1-B4)+(B5-1)*(B4/(2-B4)-B4^2)+(B6-1)*(2*B4^2/(1+B4)-B4^2))/(B5*B6)"
    outputs = [
        ("Standard error", f"=SQRT({variance})", start.se),
        ("Lower limit", "=MAX(0,B4-NORMSINV(1-B7/2)*B9)", start.low),
        ("Upper limit", "=MIN(1,B4+NORMSINV(1-B7/2)*B9)", start.high),
    ]
    style = book.style(num_format="0.000000", bold=True)
    for row, (label, formula, result) in enumerate(outputs, 8):
        book.text(sheet, row, 0, label, bold=True)
        sheet.write_formula(row, 1, formula, style, result)
