"""The rows of a lazy frame, in chunks."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import polars as pl

from rocwise.errors import InputError
from rocwise.forks import require_polars
from rocwise.inputs.column import Column, Role
from rocwise.inputs.engines.engine import Chunk
from rocwise.inputs.request import Request, spec_name
from rocwise.inputs.series import (
    arrow_series,
    find_column,
    from_polars,
    refuse_long_decimals,
)

# DuckDB's Arrow form of these wraps around, or is opaque, so they travel as text.
_LONG_INTEGERS = ("hugeint", "uhugeint", "bignum", "varint")


class Selection(NamedTuple):
    """The columns of a frame that a request wants: their positions, and each slot's use of them."""

    positions: Sequence[int]
    slots: Mapping[Hashable, tuple[int, str, Role]]

    @classmethod
    def of(cls, request: Request, names: Sequence[str]) -> Self:
        require_polars()
        places: dict[int, int] = {}
        slots = {}
        for slot, (spec, role) in request.wanted().items():
            at = places.setdefault(names.index(find_column(str(spec), names)), len(places))
            name = slot[1] if isinstance(slot, tuple) else spec_name(spec, str(slot))
            slots[slot] = (at, name, role)
        return cls(list(places), slots)

    def from_arrow(self, batch: Any) -> list[pl.Series]:
        names = {at: name for at, name, _ in self.slots.values()}
        return [arrow_series(values, names[at]) for at, values in enumerate(batch.columns)]

    def chunk(self, series: Sequence[pl.Series], locate: Callable[[int], str]) -> Chunk:
        """Return rows of the selected columns."""
        columns = {
            slot: _column(series[at].alias(name), role)
            for slot, (at, name, role) in self.slots.items()
        }
        return Chunk(columns, locate)

    def numbered(self, batches: Iterable[Sequence[pl.Series]]) -> Iterator[Chunk]:
        start = 0
        for series in batches:
            yield self.chunk(series, partial(_row, start))
            start += len(series[0])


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
    batches = selected.collect_batches(chunk_size=rows, engine="streaming")
    yield from selection.numbered(batch.get_columns() for batch in batches)


def _as_in_duckdb(series: pl.Series, kind: Any) -> pl.Series:
    """Give a column back what its Arrow form has lost: an order, or its digits."""
    if kind.id == "enum":
        return series.cast(pl.Enum(dict(kind.children)["values"]))
    if kind.id not in _LONG_INTEGERS:
        return series
    for dtype in (pl.Int128, pl.UInt128):
        if (numbers := series.cast(dtype, strict=False)).null_count() == series.null_count():
            return numbers
    raise InputError(
        f"Column {series.name!r} has whole numbers with too many digits to be held exactly. "
        "Replace them by their ranks, or cast them to text if they are labels."
    )


def duckdb_chunks(request: Request, cells: int) -> Generator[Chunk, None, None]:
    relation = request.data
    selection = Selection.of(request, relation.columns)
    kinds = [relation.types[at] for at in selection.positions]
    selected = relation.project(
        ", ".join(
            f"#{at + 1}{'::VARCHAR' * (kind.id in _LONG_INTEGERS)} AS c{at}"
            for at, kind in zip(selection.positions, kinds, strict=True)
        )
    )
    with selected.to_arrow_reader(max(1, cells // len(selection.slots))) as batches:
        yield from selection.numbered(
            list(map(_as_in_duckdb, selection.from_arrow(batch), kinds)) for batch in batches
        )
