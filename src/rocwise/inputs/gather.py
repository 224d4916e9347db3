"""Fetch the columns of a request from a file, a frame or the arguments themselves."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocwise.errors import InputError, listing
from rocwise.inputs.column import Column, Columns, FileOptions, Role, Upload
from rocwise.inputs.engines.detect import BeyondMemoryError, beyond_memory
from rocwise.inputs.request import Request, Spec, spec_name
from rocwise.inputs.series import find_column
from rocwise.inputs.values import library, to_column


def as_file(data: Any) -> Path | Upload | None:
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser()
    return data if isinstance(data, Upload) else None


def option_of(slot: Hashable) -> str:
    return str(slot[0] if isinstance(slot, tuple) else slot)


def _frame_column(data: Any, name: str | int) -> Any:
    if not isinstance(data, Mapping) and not (library(data) and hasattr(data, "columns")):
        raise InputError(
            f"data is a {type(data).__name__}. Pass a path, or a pandas, Polars, Arrow, DuckDB or "
            "Spark frame.",
            "data",
        )
    names = list(data if isinstance(data, Mapping) else getattr(data, "column_names", data.columns))
    texts = [str(each) for each in names]
    return data[names[texts.index(find_column(str(name), texts))]]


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


def _read_file(
    file: Path | Upload, wanted: list[tuple[Spec, Role]], options: FileOptions
) -> Columns:
    from rocwise.inputs.files import read_columns

    return read_columns(file, [(str(spec), role) for spec, role in wanted], options)


def gather(request: Request) -> tuple[dict[Hashable, Column], Columns]:
    """Return the columns by their slot in `Request.wanted`, and the facts of the whole table."""
    data, wanted = request.data, request.wanted()
    named = {slot: each for slot, each in wanted.items() if isinstance(each[0], str | int)}
    if data is None and named:
        slot, (spec, _) = next(iter(named.items()))
        raise InputError(
            f"{option_of(slot)} is {spec!r}, but there is no data to find that column in. Set "
            "data, or pass the values.",
            "data",
        )
    if data is not None and not named:
        raise InputError("data is given, but no column of it is named. Name them.", "data")
    table = Columns(())
    columns: dict[Hashable, Column] = {}
    if (file := as_file(data)) is None and request.file_options != FileOptions():
        raise InputError(
            "sheet, header, encoding, decimal and missing_code apply only to a file. Omit them."
        )
    if data is not None and (kind := beyond_memory(file or data, len(named))):
        raise BeyondMemoryError(kind)
    if file is not None:
        table = _read_file(file, list(named.values()), request.file_options)
        columns = dict(zip(named, table.columns, strict=True))
    in_memory = {}
    for slot, (spec, role) in wanted.items():
        if slot not in columns:
            values = _frame_column(data, spec) if slot in named else spec
            name = slot[1] if isinstance(slot, tuple) else spec_name(spec, str(slot))
            columns[slot] = to_column(values, name, role)
            in_memory[name if name not in in_memory else option_of(slot)] = values
    if len({len(column.values) for column in columns.values()}) > 1:
        lengths = listing(f"{each.name} has {len(each.values):,}" for each in columns.values())
        raise InputError(f"The columns differ in length: {lengths} values. Pass one for each row.")
    _check_indexes(in_memory)
    return columns, replace(table, columns=())
