"""`rw.columns`: what a file holds."""

import os
import re
from collections.abc import Sequence

from rocwise.errors import InputError
from rocwise.inputs.column import FileOptions, Upload, file_argument
from rocwise.inputs.gather import as_file
from rocwise.inputs.labels import choose_classes, merge_spellings
from rocwise.inputs.request import several
from rocwise.results.call import provenance
from rocwise.results.overview import ColumnSummary, Overview

_TRUTH_NAME = r"outcome|truth|label|class|target|status|diagnos|disease|event|dead|died|^y(_true)?$"
_SCORE_NAME = r"score|prob|pred|risk|marker"
_IDENTIFIER = r"(^|[\W_])(id|no|nr|number|index|row|patient|subject|year)$"


def columns(
    data: str | os.PathLike[str] | Upload,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    missing_code: str | float | Sequence[str | float] | None = None,
    header: int | str | None = None,
    encoding: str | None = None,
) -> Overview:
    """Describe the columns of a file, and suggest a first analysis.

    Parameters
    ----------
    data
        The path of a file in any format that `analyze` reads.
    sheet
        The sheet of a workbook. The default is the largest.
    decimal
        `"."` or `","`, for numbers such as 1,234 that could be either.
    missing_code
        One or more further values that mean missing, such as 999.
    header
        The number of the row with the column names, from 1, or `"none"`.
    encoding
        The code page of a file that is not UTF-8, such as `"cp1250"` or `"gbk"`.

    Returns
    -------
    Overview
        Each column's kind, labels or range and missing count, and the first rows.
    """
    from rocwise.inputs.files.header import is_word
    from rocwise.inputs.files.reading import no_rows, open_table
    from rocwise.inputs.files.summary import first_batches, preview, summarize

    if (file := as_file(data)) is None:
        raise InputError(f"data is a {type(data).__name__}. Set it to the path of a file.", "data")
    name = file.name if isinstance(file, Upload) else str(file)
    codes = several(missing_code)
    options = FileOptions(
        sheet=sheet, decimal=decimal, missing_code=codes, header=header, encoding=encoding
    )
    table = open_table(file, (), options)
    positions = [at for at, heading in enumerate(table.names) if heading]
    batches, complete = first_batches(table, positions)
    if not batches:
        raise no_rows(file)
    summaries = tuple(
        summarize(table, at, [batch.cells[at] for batch in batches], options) for at in positions
    )
    truth, score, positive = _suggest([x for x in summaries if table.names.count(x.name) == 1])
    call = provenance(
        "analyze",
        {
            "truth": truth or "COLUMN",
            "scores": score or "COLUMN",
            "data": re.sub("^-(?=.)", "./-", file_argument(file)),
            "positive": positive,
            "sheet": table.sheet if len(table.sheets) > 1 else None,
            "decimal": decimal,
            "missing_code": codes or None,
            "header": header,
            "encoding": encoding,
        },
    )
    notes = list(table.notes)
    if not any(map(is_word, table.names)):
        notes.append("The headings are all numbers. If they are data, add a header row above them.")
    if positive is not None:
        notes.append(
            f"The suggestion takes {positive!r}, the rarer label of {truth!r}, as the class to "
            "detect. Check that it is."
        )
    return Overview(
        file=name,
        sheet=table.sheet,
        sheets=tuple(table.sheets),
        n_rows=sum(len(batch.rows) for batch in batches),
        complete=complete,
        columns=summaries,
        preview=tuple(preview(batches[0])),
        truth=truth,
        score=score,
        positive=positive,
        command=call.command or "",
        notes=tuple(notes),
        _code=call.code or "",
    )


def _suggest(summaries: Sequence[ColumnSummary]) -> tuple[str | None, str | None, str | None]:
    """Return a likely truth, score and, if its labels need one, positive class."""

    def named(column: ColumnSummary, pattern: str) -> bool:
        return re.search(pattern, column.name, re.IGNORECASE) is not None

    def is_plain(column: ColumnSummary) -> bool:
        labels = merge_spellings([(text, text, count) for text, count in column.labels.items()])
        try:
            choose_classes(column.name, labels, [], [], {}, str)
        except InputError:
            return False
        return True

    truth = max(
        (each for each in summaries if each.n_distinct == 2 and not each.problem),
        key=lambda each: (named(each, _TRUTH_NAME), not named(each, "sex|gender"), is_plain(each)),
        default=None,
    )
    score = max(
        (x for x in summaries if x.kind in ("numbers", "ordered labels") and x is not truth),
        key=lambda x: (not named(x, _IDENTIFIER), named(x, _SCORE_NAME), x.n_distinct),
        default=None,
    )
    if truth is None:
        return None, score.name if score else None, None
    positive = None if is_plain(truth) else min(truth.labels, key=truth.labels.__getitem__)
    return truth.name, score.name if score else None, positive
