"""JSON Lines: one object to a line, whose keys are the columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import polars as pl

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.data.files.content import Content
from rocwise.data.files.layout import split_lines
from rocwise.data.files.lines import line_blocks
from rocwise.data.files.table import Batch, RawCells, RawTable


class _Number(str):
    """A JSON number as it is written, to be converted by the same rules as any other cell."""


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def _objects(block: bytes, first_row: int) -> Iterator[tuple[int, dict[str, Any]]]:
    for row, line in enumerate(split_lines(block), first_row):
        if not line.strip():
            continue
        try:
            entry = _DECODER.decode(line)
        except (ValueError, RecursionError):
            entry = None
        if not isinstance(entry, dict):
            raise InputError(
                f"Row {row} is not one whole JSON object: {line.strip()[:100]!r}. Write one object "
                "to a line (JSON Lines); if the file is cut short, save or download it again.",
                "data",
            )
        yield row, entry


def _cells(values: Sequence[object], rows: Array) -> RawCells:
    texts = [x if x is None or isinstance(x, str) else json.dumps(x) for x in values]
    # JSON can spell half of a character, which no text may hold.
    texts = [x and x.encode(errors="backslashreplace").decode() for x in texts]
    stored = np.array([float(x) if isinstance(x, _Number) else np.nan for x in values])
    return RawCells(pl.Series(texts, dtype=pl.String), rows, stored)


def _by_line(block: bytes, first_row: int, names: Mapping[int, str]) -> Batch:
    entries = list(_objects(block, first_row))
    rows = np.array([row for row, _ in entries], np.int64)
    cells = {at: _cells([x.get(name) for _, x in entries], rows) for at, name in names.items()}
    return Batch(cells, rows)


def _at_once(block: bytes, first_row: int, names: Mapping[int, str]) -> Batch | None:
    """Let Polars read a block, unless it has blank lines, NaN or an error to be placed."""
    rows = range(first_row, first_row + block.count(b"\n") + (not block.endswith(b"\n")))
    if not block.startswith(b"{") or block.count(b"\n{") != len(rows) - 1:
        return None
    try:
        frame = pl.read_ndjson(block, schema=dict.fromkeys(names.values(), pl.String))
    except pl.exceptions.PolarsError:
        return None
    cells = {at: RawCells(frame[name].alias(""), rows) for at, name in names.items()}
    return Batch(cells, rows) if frame.height == len(rows) else None


def open_json_lines(content: Content, wanted: Sequence[str], decimal: str | None) -> RawTable:
    """Take the column names from the first block. A line without a key has a blank there."""
    keys: dict[str, Any] = {}
    with closing(line_blocks(content)) as blocks:
        for _, entry in _objects(next(blocks, b""), 1):
            keys |= entry
            if wanted and all(name in keys for name in wanted):
                break
    if not keys:
        raise content.empty()
    names = list(keys)

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        chosen, first_row = {at: names[at] for at in positions}, 1
        for block in line_blocks(content):
            # Polars does not tell numbers from strings, and a decimal comma is for strings alone.
            batch = None if decimal == "," else _at_once(block, first_row, chosen)
            yield batch or _by_line(block, first_row, chosen)
            first_row += block.count(b"\n")

    return RawTable(names, batches, assumed=content.assumed, likely_decimal=".")
