"""`rw.columns`: what a file holds."""

import os
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from rocwise.analyses.analyze.declaration import ANALYZE
from rocwise.analyses.columns.result import Overview
from rocwise.analyses.columns.suggestions import Suggester, Suggestion
from rocwise.analyses.common.call import describe_call
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.survival.declaration import SURVIVAL
from rocwise.core.errors import InputError
from rocwise.data.column import FileOptions, Upload, as_file, explaining
from rocwise.data.labels import refuse_joined
from rocwise.data.load import read_rows
from rocwise.data.request import DataOptions, DataRequest, missing_words, several
from rocwise.data.times import Timing
from rocwise.samples.load import load_dataset

_MOST_ATTEMPTS = 3
_MOST_ROWS_TRIED = 100_000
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
    not_missing: str | Sequence[str] | None = None,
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
    not_missing
        Words such as "NA" that are a category here, and not missing.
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
    lacking = missing_words(not_missing)
    table = open_table(file, (), options)
    positions = [at for at, heading in enumerate(table.names) if heading]
    with explaining(table.assumed):
        batches, complete = first_batches(table, positions)
    if not batches:
        raise no_rows(file)
    notes = [*table.assumed, *table.notes]
    summaries = tuple(
        summarize(table, at, [batch.cells[at] for batch in batches], options, notes, lacking)
        for at in positions
    )
    given: DataOptions = {
        "sheet": table.sheet if len(table.sheets) > 1 else None,
        "decimal": decimal,
        "missing_code": codes or None,
        "not_missing": not_missing,
        "header": header,
        "encoding": encoding,
    }
    n_rows = sum(len(batch.rows) for batch in batches)
    usable = list({each.name: each for each in summaries if not each.problem}.values())
    reader_notes = tuple(dict.fromkeys(notes))
    chosen, command, code, note = None, "", "", _NO_SUGGESTION
    for each in usable:
        try:
            refuse_joined(each.name, each.labels)
        except InputError as error:
            note = f"No analysis is suggested. {error.marked}"
    reading: DataOptions = given | {"data": file, "missing": "drop"}
    for attempt in islice(Suggester(usable, n_rows).suggestions(), _MOST_ATTEMPTS):
        try:
            chosen = _tried(attempt, reading, n_rows if complete else None)
        except InputError as error:
            note = f"No analysis is suggested. {error.marked}"
            if attempt.analysis is not ANALYZE:
                chosen = attempt
                note = f"These columns suit the analysis {chosen.analysis.command}. {error.marked}"
            continue
        arguments = {**chosen.arguments, "data": file, **given}
        used = [x for value in chosen.arguments.values() for x in several(value)]
        if any(each.n_missing for each in usable if each.name in used):
            arguments["missing"] = "drop"
        command, code = describe_call(chosen.analysis, arguments, positional=("truth", "scores"))
        note = chosen.note
        break
    suggested = chosen.arguments if chosen else {}
    names = {key: value for key, value in suggested.items() if isinstance(value, str)}
    return Overview(
        file=name,
        sheet=table.sheet,
        sheets=tuple(table.sheets),
        n_rows=n_rows,
        reader_notes=reader_notes,
        complete=complete,
        columns=summaries,
        preview=tuple(preview(batches[0])),
        analysis=chosen.analysis.command if chosen else None,
        arguments=FrozenMapping(suggested),
        truth=names.get("truth"),
        score=names.get("scores", names.get("score")),
        positive=names.get("positive"),
        command=command,
        notes=(*notes, note) if note else tuple(notes),
        _code=code,
    )


def _tried(suggestion: Suggestion, reading: DataOptions, n_rows: int | None) -> Suggestion:
    """Return a suggestion with any horizon, or raise what it would. `n_rows` is None if unknown."""
    analysis, arguments, _ = suggestion
    if analysis is ANALYZE:
        if n_rows is not None:
            options = reading | {"positive": arguments.get("positive")}
            load_dataset(arguments["truth"], {arguments["scores"]: arguments["scores"]}, options)
        return suggestion
    if analysis is SURVIVAL and n_rows is not None:
        arguments = arguments | {"horizons": [_round_median(arguments, reading)]}
    for option in analysis.options.values():
        if option.required and option.name not in arguments:
            raise InputError(f"Set `{option.name}`, which could not be told from the names.")
    if n_rows is not None and n_rows <= _MOST_ROWS_TRIED:
        analysis.run(**arguments, **reading)
    return suggestion._replace(arguments=arguments)


def _round_median(arguments: dict[str, Any], reading: DataOptions) -> float:
    """Return the median time to one digit or, from 365 days, in whole years."""
    timing = Timing(arguments["time"], arguments.get("start"))
    request = DataRequest(timing.needs(reading["data"]), reading)
    time = read_rows(request, timing).analysed()["time"]
    median = float(np.median(time.values))
    rounded = (
        median // 365 * 365 if time.unit == "days" and median >= 365 else float(f"{median:.1g}")
    )
    rounded = min(rounded, float(time.values.max()))
    return int(rounded) if rounded.is_integer() else rounded
