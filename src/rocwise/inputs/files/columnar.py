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

    def column(at: int) -> pl.Expr:
        order = _order(source, kind, names[at]) if schema[names[at]] == pl.Categorical else ()
        return pl.nth(at).cast(pl.Enum(order)) if order else pl.nth(at)

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        chosen = [column(at) for at in positions]
        size = _BATCH_CELLS // len(positions)
        with _refusing_damage(content, kind):
            for start in range(0, frame.select(pl.len()).collect().item(), size):
                part = frame.slice(start, size).select(chosen).collect()
                yield typed_batch(part.get_columns(), positions, start)

    return Table(names, batches, likely_decimal=".")


def _order(source: Path | bytes, kind: Format, name: str) -> Sequence[str]:
    """Return the order of an ordered categorical from pandas or R, which Polars drops."""
    if importlib.util.find_spec("pyarrow") is None:
        return ()
    import pyarrow as pa
    from pyarrow import feather, parquet

    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        if kind == "arrow stream":
            column = pa.ipc.open_stream(stream).read_all()[name]
        else:
            column = (parquet if kind == "parquet" else feather).read_table(stream, columns=[name])[
                0
            ]
    if not pa.types.is_dictionary(column.type) or not column.type.ordered:
        return ()
    orders = {tuple(chunk.dictionary.to_pylist()) for chunk in column.chunks}
    # Row groups with different dictionaries leave the order open.
    return orders.pop() if len(orders) == 1 else ()
