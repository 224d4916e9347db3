"""Fetch the columns of a request from a file, a frame or the arguments themselves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocwise.core.errors import InputError, listing
from rocwise.data.column import Columns, Upload, as_file, library
from rocwise.data.file_part import FilePart
from rocwise.data.imputations import refuse_stacked
from rocwise.data.names import find_column, find_places, twins_error
from rocwise.data.request import DataRequest, Need
from rocwise.data.values import to_column


def _frame_columns(data: Any, wanted: Iterable[Need]) -> Iterator[Any]:
    if not isinstance(data, Mapping) and not (library(data) and hasattr(data, "columns")):
        raise InputError(
            f"data is a {type(data).__name__}. Pass a path, or a pandas, Polars, Arrow, DuckDB or "
            "Spark frame.",
            "data",
        )
    names = list(data if isinstance(data, Mapping) else getattr(data, "column_names", data.columns))
    texts = [str(each) for each in names]
    counts, own = Counter(texts), dict(zip(texts, names, strict=True))
    refuse_stacked(data, texts, lambda name: to_column(data[own[name]], name, "label"))
    for name in (str(need.spec) for need in wanted):
        if counts[name] == 1:
            yield data[own[name]]
        elif library(data) != "pandas":
            yield data[own[find_column(name, texts)]]
        else:
            first, *twins = (data.iloc[:, at] for at in find_places(name, texts))
            if not all(map(first.equals, twins)):
                raise twins_error(name, texts)
            yield first


def _check_indexes(values: Mapping[str, Any]) -> None:
    """Refuse pandas columns whose rows would be paired by position against their indexes."""
    indexed = [
        (name, each.index)
        for name, each in values.items()
        if library(each) == "pandas" and hasattr(each, "index")
    ]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different indexes, so their rows may not match. "
                "Align them with .reindex(), or pass .to_numpy() to pair them by position."
            )


def _from_file(file: Path | Upload, request: DataRequest, needs: Iterable[Need]) -> Columns:
    from rocwise.data.files.reading import read_columns

    wanted = [(str(need.spec), request.read_as(need)) for need in needs]
    if isinstance(file, FilePart):
        return file.read(wanted, request.file_options)
    return read_columns(file, wanted, request.file_options)


def gather(request: DataRequest) -> Columns:
    """Return a column for each of a request's needs."""
    data, needs = request.data, request.all_needs
    named = [need for need in needs if need.is_named]
    if data is None and named:
        raise InputError(
            f"{named[0].option} is {named[0].spec!r}, but there is no data to find that column in. "
            "Set data, or pass the values.",
            "data",
        )
    if data is not None and not named:
        raise InputError("data is given, but no column of it is named. Name them.", "data")
    file = None if data is None else as_file(data)
    table = None if file is None else _from_file(file, request, named)
    read = iter(table.columns if table else ())
    columns, in_memory, of_frame = [], {}, _frame_columns(data, named)
    for need in needs:
        if table and need.is_named:
            columns.append(next(read))
        else:
            values = next(of_frame) if need.is_named else need.spec
            columns.append(to_column(values, name := need.title, request.read_as(need)))
            in_memory[name if name not in in_memory else need.option] = values
    if len({len(column.values) for column in columns}) > 1:
        lengths = listing(f"{each.name} has {len(each.values):,}" for each in columns)
        raise InputError(f"The columns differ in length: {lengths} values. Pass one for each row.")
    _check_indexes(in_memory)
    return replace(table, columns=columns) if table else Columns(columns)
