"""JSON Lines: one object to a line, whose keys are the columns."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import polars as pl

from rocwise.errors import InputError
from rocwise.inputs.files.content import Content
from rocwise.inputs.files.layout import split_lines
from rocwise.inputs.files.lines import line_blocks
from rocwise.inputs.files.table import Batch, Cells, Table

# Numbers stay as they are written, to be converted by the same rules as any other cell.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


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


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def open_json_lines(content: Content, wanted: Sequence[str]) -> Table:
    """Take the column names from the first block. A line without a key has a blank there."""
    keys: dict[str, Any] = {}
    with closing(line_blocks(content)) as blocks:
        for _, entry in _objects(next(blocks, b""), 1):
            keys |= entry
            if wanted and all(name in keys for name in wanted):
                break
    if not keys:
        raise InputError(f"{content.name} is empty. Save or export it again.", "data")
    names = list(keys)

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        first_row = 1
        for block in line_blocks(content):
            rows, texts = [], {at: list[str | None]() for at in positions}
            for row, entry in _objects(block, first_row):
                rows.append(row)
                for at, column in texts.items():
                    column.append(_text(entry.get(names[at])))
            first_row += block.count(b"\n")
            numbers = np.array(rows, np.int64)
            yield Batch(
                {at: Cells(pl.Series(x, dtype=pl.String), numbers) for at, x in texts.items()},
                numbers,
            )

    return Table(names, batches, likely_decimal=".")
