"""Parquet and Arrow files, of which only the chosen columns are read."""

import importlib.util
import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rocwise.core.capacity import free_memory
from rocwise.data.files.content import Content, Format
from rocwise.data.files.table import Batch, RawTable, typed_batch

_BATCH_ROWS = 2**20
_BATCH_CELLS = 1_000_000, 20_000_000
# Polars takes about so much memory for each cell of a batch, and keeps it.
_BYTES_PER_CELL = 100


def _batch_rows(n_columns: int) -> int:
    """Return a power of two, as row groups often are. Each batch reads its row groups whole."""
    cells = int(np.clip(free_memory() // _BYTES_PER_CELL, *_BATCH_CELLS))
    return min(_BATCH_ROWS, 1 << (cells // n_columns >> 1).bit_length())


@contextmanager
def _refusing_damage(content: Content, kind: Format) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise content.damaged(f"{kind.title()} file", error) from error


def scan(source: Path | bytes, kind: Format) -> pl.LazyFrame:
    if kind == "arrow stream":
        return pl.read_ipc_stream(source if isinstance(source, bytes) else source.absolute()).lazy()
    readable: io.BytesIO | Path | str
    if isinstance(source, bytes):
        readable = io.BytesIO(source)
    else:
        # Polars maps a path whole, which `ulimit` may refuse. It reads a URI in parts.
        readable = source.resolve().as_uri() if os.name == "posix" else source.absolute()
    scanner = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
    return scanner(readable, glob=False, hive_partitioning=False)


def open_columnar(content: Content, kind: Format) -> RawTable:
    """Read the schema; the rows follow as batches are asked for."""
    source = content.unpacked()
    with _refusing_damage(content, kind):
        frame = scan(source, kind)
        schema = frame.collect_schema()
    names = schema.names()

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        size = _batch_rows(len(positions))
        with _refusing_damage(content, kind):
            categorical = {
                at: _categorical(partial(_arrow_chunks, source, kind, at, names[at]), size)
                for at in positions
                if schema[names[at]] == pl.Categorical and importlib.util.find_spec("pyarrow")
            }
            others = frame.select(pl.nth(at) for at in positions if at not in categorical)
            for start in range(0, frame.select(pl.len()).collect().item(), size):
                part = others.slice(start, size).cast({pl.Categorical: pl.String}).collect()
                columns = [
                    next(categorical[at]) if at in categorical else part[names[at]]
                    for at in positions
                ]
                yield typed_batch(columns, positions, start)

    return RawTable(names, batches, likely_decimal=".")


def _arrow_chunks(source: Path | bytes, kind: Format, at: int, name: str) -> Iterator[Any]:
    """Yield a column as PyArrow reads it, a row group at a time."""
    import pyarrow as pa
    from pyarrow import parquet

    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        if kind == "parquet":
            file = parquet.ParquetFile(stream)
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, [name])[0].chunks
        elif kind == "arrow":
            file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(included_fields=[at]))
            yield from (file.get_batch(i)[0] for i in range(file.num_record_batches))
        else:
            yield from (batch[at] for batch in pa.ipc.open_stream(stream))


def _categorical(chunks: Callable[[], Iterator[Any]], size: int) -> Iterator[pl.Series]:
    """Yield a categorical from pandas or R in batches, with the order that Polars would drop."""
    ordered = takewhile(lambda chunk: getattr(chunk.type, "ordered", False), chunks())
    orders = {tuple(chunk.dictionary.to_pylist()) for chunk in ordered}
    # Row groups with different dictionaries leave the order open.
    dtype = pl.Enum(orders.pop()) if len(orders) == 1 else pl.String
    waiting = pl.Series(dtype=dtype)
    for chunk in chunks():
        if hasattr(chunk, "dictionary"):
            waiting.append(pl.Series(chunk.dictionary).cast(dtype).gather(pl.Series(chunk.indices)))
        else:
            waiting.append(pl.Series(chunk).cast(dtype))
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
    yield waiting
