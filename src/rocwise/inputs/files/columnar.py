"""Parquet and Arrow files, of which only the chosen columns are read."""

import importlib.util
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from rocwise.inputs.files.content import Content, Format
from rocwise.inputs.files.table import Batch, Table, typed_batch

_BATCH_CELLS = 20_000_000


@contextmanager
def _refusing_damage(content: Content, kind: Format) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise content.damaged(f"{kind.title()} file", error) from error


def open_columnar(content: Content, kind: Format) -> Table:
    """Read the schema; the rows follow as batches are asked for."""
    source = content.unpacked()
    readable = io.BytesIO(source) if isinstance(source, bytes) else source.absolute()
    with _refusing_damage(content, kind):
        if kind == "parquet":
            frame = pl.scan_parquet(readable, glob=False, hive_partitioning=False)
        elif kind == "arrow":
            frame = pl.scan_ipc(readable, glob=False, hive_partitioning=False)
        else:
            frame = pl.read_ipc_stream(readable).lazy()
        schema = frame.collect_schema()
    names = schema.names()

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        size = _BATCH_CELLS // len(positions)
        with _refusing_damage(content, kind):
            categorical = {
                at: _categorical(source, kind, names[at])
                for at in positions
                if schema[names[at]] == pl.Categorical and importlib.util.find_spec("pyarrow")
            }
            others = frame.select(pl.nth(at) for at in positions if at not in categorical)
            for start in range(0, frame.select(pl.len()).collect().item(), size):
                part = others.slice(start, size).cast({pl.Categorical: pl.String}).collect()
                columns = [
                    categorical[at].slice(start, size) if at in categorical else part[names[at]]
                    for at in positions
                ]
                yield typed_batch(columns, positions, start)

    return Table(names, batches, likely_decimal=".")


def _categorical(source: Path | bytes, kind: Format, name: str) -> pl.Series:
    """Read a categorical from pandas or R with PyArrow, because Polars drops its order."""
    import pyarrow as pa
    from pyarrow import feather, parquet

    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        if kind == "arrow stream":
            column = pa.ipc.open_stream(stream).read_all()[name]
        else:
            module = parquet if kind == "parquet" else feather
            column = module.read_table(stream, columns=[name])[0]
    if not pa.types.is_dictionary(column.type):
        return pl.Series(column)
    orders = {tuple(chunk.dictionary.to_pylist()) for chunk in column.chunks}
    texts = [pl.Series(x.dictionary).gather(pl.Series(x.indices)) for x in column.chunks]
    series = pl.concat([pl.Series(dtype=pl.String), *texts])
    # Row groups with different dictionaries leave the order open.
    is_ordered = column.type.ordered and len(orders) == 1
    return series.cast(pl.Enum(orders.pop())) if is_ordered else series
