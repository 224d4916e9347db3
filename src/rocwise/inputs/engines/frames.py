"""The rows of a lazy frame, in chunks."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import polars as pl

from rocwise.errors import InputError
from rocwise.inputs.column import Column, Role
from rocwise.inputs.engines.engine import Chunk
from rocwise.inputs.request import Request, spec_name
from rocwise.inputs.series import find_column, from_polars, refuse_long_decimals


class Selection(NamedTuple):
    """The columns of a frame that a request wants: their positions, and each slot's use of them."""

    positions: Sequence[int]
    slots: Mapping[Hashable, tuple[int, str, Role]]

    @classmethod
    def of(cls, request: Request, names: Sequence[str]) -> Self:
        places: dict[int, int] = {}
        slots = {}
        for slot, (spec, role) in request.wanted().items():
            at = places.setdefault(names.index(find_column(str(spec), names)), len(places))
            name = slot[1] if isinstance(slot, tuple) else spec_name(spec, str(slot))
            slots[slot] = (at, name, role)
        return cls(list(places), slots)

    def chunk(self, frame: pl.DataFrame, locate: Callable[[int], str]) -> Chunk:
        """Return rows of the selected columns."""
        columns = {
            slot: _column(frame.to_series(at).alias(name), role)
            for slot, (at, name, role) in self.slots.items()
        }
        return Chunk(columns, locate)

    def numbered(self, frames: Iterable[pl.DataFrame]) -> Iterator[Chunk]:
        start = 0
        for frame in frames:
            yield self.chunk(frame, partial(_row, start))
            start += len(frame)


def _row(start: int, position: int) -> str:
    return f"row {start + position}"


def _column(series: pl.Series, role: Role) -> Column:
    """Convert a chunk, refusing what only the whole column could settle."""
    if role != "label" and series.dtype in (pl.String, pl.Categorical):
        order = (
            "Set score_order to its labels, lowest first, or cast" if role == "score" else "Cast"
        )
        raise InputError(
            f"{series.name} is text. {order} it to a number in the lazy frame.",
            "score_order" if role == "score" else "data",
        )
    if role != "label" and isinstance(series.dtype, pl.Decimal):
        refuse_long_decimals(series)
        # Text gives the nearest float, where a division by a power of ten may not.
        whole = not series.dtype.scale
        series = series.cast(pl.Int128) if whole else series.cast(pl.String).cast(pl.Float64)
    return from_polars(series, role)


def polars_chunks(request: Request, cells: int) -> Generator[Chunk, None, None]:
    frame: pl.LazyFrame = request.data
    selection = Selection.of(request, frame.collect_schema().names())
    selected = frame.select(pl.nth(selection.positions))
    rows = max(1, cells // len(selection.slots))
    yield from selection.numbered(selected.collect_batches(chunk_size=rows, engine="streaming"))


def duckdb_chunks(request: Request, cells: int) -> Generator[Chunk, None, None]:
    relation = request.data
    selection = Selection.of(request, relation.columns)
    selected = relation.project(", ".join(f"#{at + 1} AS c{at}" for at in selection.positions))
    # An ENUM has an order, which its Arrow form does not carry.
    orders: dict[Any, Any] = {
        name: pl.Enum(dict(kind.children)["values"])
        for name, kind in zip(selected.columns, selected.types, strict=True)
        if kind.id == "enum"
    }
    with selected.to_arrow_reader(max(1, cells // len(selection.slots))) as batches:
        yield from selection.numbered(pl.DataFrame(batch).cast(orders) for batch in batches)
