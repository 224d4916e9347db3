"""Parquet and Arrow files, of which only the chosen columns are read."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from rocwise.inputs.files.content import Content, Format
from rocwise.inputs.files.table import Batch, Table, typed_batch


@contextmanager
def _refusing_damage(content: Content, kind: Format) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise content.damaged(f"{kind.title()} file", error) from error


def open_columnar(content: Content, kind: Format) -> Table:
    """Read the schema; the columns follow as one batch."""
    source = content.unpacked()
    readable = io.BytesIO(source) if isinstance(source, bytes) else source.absolute()
    with _refusing_damage(content, kind):
        if kind == "parquet":
            frame = pl.scan_parquet(readable, glob=False, hive_partitioning=False)
        elif kind == "arrow":
            frame = pl.scan_ipc(readable, glob=False, hive_partitioning=False)
        else:
            frame = pl.read_ipc_stream(readable).lazy()
        names = frame.collect_schema().names()

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        with _refusing_damage(content, kind):
            chosen = frame.select(pl.nth(positions)).collect()
        yield typed_batch(chosen.get_columns(), positions)

    return Table(names, batches, likely_decimal=".")
