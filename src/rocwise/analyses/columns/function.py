"""`rw.columns`: what a file holds."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rocwise.analyses.analyze.declaration import ANALYZE
from rocwise.analyses.columns.result import ColumnSummary, Overview
from rocwise.analyses.common.call import describe_call
from rocwise.core.errors import InputError
from rocwise.data.column import FileOptions, Upload, as_file, explaining
from rocwise.data.labels import choose_classes, merge_spellings
from rocwise.data.request import DataOptions, several
from rocwise.samples.load import load_dataset

_TRUTH_NAME = r"outcome|truth|label|class|target|status|diagnos|disease|event|dead|died|^y(_true)?$"
_SCORE_NAME = r"score|prob|pred|risk|marker|rating"
_IDENTIFIER = (
    r"(^|[\W_])(id|no\.?|nr\.?|number|row|patient|subject|case|sample|record|reader|fold|year)$"
    r"|(^|[\W_])id[\W_]|^(index|idx|obs|seqn|mrn|#|row.?names?|unnamed: 0|\.\.\.1)$"
    r"|(pat|patient|subj|subject|case|sample|record|study|user|row)id$|^[pse]id$|^__index"
)
_MOST_ATTEMPTS = 3
_NO_SUGGESTION = (
    "No analysis is suggested, since that takes an outcome with two values and a score that is "
    "numbers. For more labels, set `positive` and `negative`; for a score in words, `score_order`; "
    "for a table of counts, `positive_counts` and `negative_counts`. With one column of values for "
    "each class, give only `positive` and `negative`, as the names of those columns."
)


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
    from rocwise.analyses.columns.summary import first_batches, preview, summarize
    from rocwise.data.files.reading import no_rows, open_table

    if (file := as_file(data)) is None:
        raise InputError(f"data is a {type(data).__name__}. Set it to the path of a file.", "data")
    name = file.name if isinstance(file, Upload) else str(file)
    codes = several(missing_code)
    options = FileOptions(
        sheet=sheet, decimal=decimal, missing_code=codes, header=header, encoding=encoding
    )
    table = open_table(file, (), options)
    positions = [at for at, heading in enumerate(table.names) if heading]
    with explaining(table.assumed):
        batches, complete = first_batches(table, positions)
    if not batches:
        raise no_rows(file)
    notes = [*table.assumed, *table.notes]
    summaries = tuple(
        summarize(table, at, [batch.cells[at] for batch in batches], options, notes)
        for at in positions
    )
    given: DataOptions = {
        "sheet": table.sheet if len(table.sheets) > 1 else None,
        "decimal": decimal,
        "missing_code": codes or None,
        "header": header,
        "encoding": encoding,
    }
    n_rows = sum(len(batch.rows) for batch in batches)
    usable = [each for each in summaries if table.names.count(each.name) == 1 and not each.problem]
    truth = score = positive = None
    reader_notes = tuple(dict.fromkeys(notes))
    command, code, obstacle = "", "", _NO_SUGGESTION
    for attempt in islice(_suggestions(usable, n_rows), _MOST_ATTEMPTS):
        try:
            if complete:
                own = given | {"data": file, "positive": attempt[2], "missing": "drop"}
                load_dataset(attempt[0], {attempt[1]: attempt[1]}, own)
        except InputError as error:
            obstacle = f"No analysis is suggested. {error.marked}"
            continue
        truth, score, positive = attempt
        arguments = {"truth": truth, "scores": score, "data": file, "positive": positive, **given}
        if any(each.n_missing for each in usable if each.name in (truth, score)):
            arguments["missing"] = "drop"
        command, code = describe_call(ANALYZE, arguments, positional=("truth", "scores"))
        break
    else:
        notes.append(obstacle)
    if positive is not None:
        notes.append(
            f"The suggestion takes {positive!r}, the rarer label of {truth!r}, as the class to "
            "detect. Check that it is."
        )
    return Overview(
        file=name,
        sheet=table.sheet,
        sheets=tuple(table.sheets),
        n_rows=n_rows,
        reader_notes=reader_notes,
        complete=complete,
        columns=summaries,
        preview=tuple(preview(batches[0])),
        truth=truth,
        score=score,
        positive=positive,
        command=command,
        notes=tuple(notes),
        _code=code,
    )


def _suggestions(
    summaries: Sequence[ColumnSummary], n_rows: int
) -> Iterator[tuple[str, str, str | None]]:
    """Yield a truth, a score and, if its labels need one, a positive class, the likeliest first."""
    from rocwise.data.files.header import is_numbered

    def named(column: ColumnSummary, pattern: str) -> bool:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
        return re.search(pattern, words, re.IGNORECASE) is not None

    def is_plain(column: ColumnSummary) -> bool:
        labels = merge_spellings([(text, text, count) for text, count in column.labels.items()])
        try:
            choose_classes(column.name, labels, [], [], {}, str)
        except InputError:
            return False
        return True

    def span(column: ColumnSummary) -> float:
        """Return how many whole numbers a column spans, if no two rows share one; otherwise 0."""
        low, high = column.low, column.high
        if isinstance(low, str | None) or isinstance(high, str | None) or low % 1 or high % 1:
            return 0
        return (high - low + 1) * (column.n_distinct == n_rows - column.n_missing)

    def is_identifier(column: ColumnSummary) -> bool:
        is_row_name = is_numbered(column.name) and not all(is_numbered(x.name) for x in summaries)
        counts_rows = span(column) == n_rows > 3 or (span(column) > 0 and is_row_name)
        return named(column, _IDENTIFIER) or (counts_rows and not named(column, _SCORE_NAME))

    truths = sorted(
        (each for each in summaries if each.n_distinct == 2 and not named(each, _IDENTIFIER)),
        key=lambda each: (
            not named(each, _TRUTH_NAME),
            named(each, "sex|gender"),
            not is_plain(each),
        ),
    )
    scores = sorted(
        (
            x
            for x in summaries
            if x.kind in ("numbers", "ordered labels") and x.n_distinct > 1 and not is_identifier(x)
        ),
        key=lambda x: (not named(x, _SCORE_NAME), n_rows > 30 and span(x) > 0, -x.n_distinct),
    )
    for truth in truths[:1]:
        positive = None if is_plain(truth) else min(truth.labels, key=truth.labels.__getitem__)
        yield from ((truth.name, each.name, positive) for each in scores if each is not truth)
