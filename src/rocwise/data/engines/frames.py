"""The rows of a lazy frame, in chunks."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import polars as pl

from rocwise.core.errors import InputError
from rocwise.core.forks import require_polars
from rocwise.data.column import Column, Columns, FileOptions, ReadAs
from rocwise.data.files.readers import is_yes_no
from rocwise.data.files.typed import arrow_series, from_polars, refuse_long_decimals
from rocwise.data.imputations import refuse_stacked
from rocwise.data.names import find_column
from rocwise.data.request import DataRequest
from rocwise.data.values import to_column

# DuckDB's Arrow form of these wraps around, or is opaque, so they travel as text.
_LONG_INTEGERS = ("hugeint", "uhugeint", "bignum", "varint")


def _some_distinct(frame: Any, name: str) -> list[Any]:
    """Return enough of the values in a lazy frame's column to show whether it has several."""
    if isinstance(frame, pl.LazyFrame):
        return frame.select(pl.col(name).unique().head(3)).collect().to_series().to_list()
    at = list(frame.columns).index(name)
    if hasattr(frame, "sparkSession"):
        renamed = frame.toDF(*(f"c{each}" for each in range(len(frame.columns))))
        return [row[0] for row in renamed.select(f"c{at}").distinct().take(3)]
    return [row[0] for row in frame.project(f"#{at + 1}").distinct().limit(3).fetchall()]


class Selection(NamedTuple):
    """The positions of the columns that a request wants, and each need's place among them."""

    positions: Sequence[int]
    uses: Sequence[tuple[int, str, ReadAs]]

    @classmethod
    def of(cls, request: DataRequest, names: Sequence[str]) -> Self:
        require_polars()
        distinct = partial(_some_distinct, request.data)
        refuse_stacked(request.data, names, lambda name: to_column(distinct(name), name, "label"))
        places: dict[int, int] = {}
        uses = []
        for need in request.all_needs:
            at = places.setdefault(names.index(find_column(str(need.spec), names)), len(places))
            uses.append((at, need.title, request.read_as(need)))
        return cls(list(places), uses)

    def from_arrow(self, batch: Any) -> list[pl.Series]:
        names = {at: name for at, name, _ in self.uses}
        return [arrow_series(values, names[at]) for at, values in enumerate(batch.columns)]

    def chunk(self, series: Sequence[pl.Series], locate: Callable[[int], str]) -> Columns:
        """Return rows of the selected columns."""
        columns = [_column(series[at].alias(name), role) for at, name, role in self.uses]
        return Columns(columns, locate=locate)

    def numbered(self, batches: Iterable[Sequence[pl.Series]]) -> Iterator[Columns]:
        start = 0
        for series in batches:
            yield self.chunk(series, partial(_row, start))
            start += len(series[0])


def _row(start: int, position: int) -> str:
    return f"row {start + position}"


def _column(series: pl.Series, role: ReadAs) -> Column:
    """Convert a chunk, refusing what only the whole column could settle."""
    if role != "label" and series.dtype in (pl.String, pl.Categorical):
        if role == "score" and is_yes_no(series.cast(pl.String), FileOptions()):
            return from_polars(series, role)
        order = (
            "Set `score_order` to its labels, lowest first, or cast" if role == "score" else "Cast"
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


def polars_chunks(request: DataRequest, cells: int) -> Generator[Columns, None, None]:
    frame: pl.LazyFrame = request.data
    selection = Selection.of(request, frame.collect_schema().names())
    selected = frame.select(pl.nth(selection.positions))
    rows = max(1, cells // len(selection.uses))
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


def duckdb_chunks(request: DataRequest, cells: int) -> Generator[Columns, None, None]:
    relation = request.data
    selection = Selection.of(request, relation.columns)
    kinds = [relation.types[at] for at in selection.positions]
    selected = relation.project(
        ", ".join(
            f"#{at + 1}{'::VARCHAR' * (kind.id in _LONG_INTEGERS)} AS c{at}"
            for at, kind in zip(selection.positions, kinds, strict=True)
        )
    )
    with selected.to_arrow_reader(max(1, cells // len(selection.uses))) as batches:
        yield from selection.numbered(
            list(map(_as_in_duckdb, selection.from_arrow(batch), kinds)) for batch in batches
        )
