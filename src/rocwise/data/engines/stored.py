"""Read and check the rows of a request, once, on the engine for its kind of data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rocwise.core.capacity import free_memory
from rocwise.core.errors import InputError
from rocwise.data.column import Columns, as_file
from rocwise.data.engines import engine as settings
from rocwise.data.engines.condensed import condensed_rows
from rocwise.data.engines.detect import EngineKind, needs_memory
from rocwise.data.engines.engine import Engine, ItemStore, Sizes
from rocwise.data.engines.frames import duckdb_chunks, polars_chunks
from rocwise.data.engines.local import LocalEngine
from rocwise.data.engines.parts import RowKind, digest
from rocwise.data.engines.paths import FileStream
from rocwise.data.request import DataRequest
from rocwise.data.rows import CheckedRows

_ROLES = ("outcome", "count", "weight", "score", "number", "group", "identifier")
# With less memory free, parts are shorter, although they then send more blocks.
_AMPLE_BYTES = 2**30


class StoredRows(NamedTuple):
    """Parts in a store. Each kind of their rows has one of the `positions` in `condensed`."""

    kind: EngineKind
    engine: Engine
    sizes: Sizes
    parts: ItemStore
    condensed: CheckedRows
    positions: Mapping[RowKind, int]


def store_rows(request: DataRequest, kind: EngineKind) -> StoredRows:
    """Take an outcome with any frequency, or two columns of counts, and what goes with them."""
    for need in request.all_needs:
        if need.role not in _ROLES:
            raise needs_memory(kind, need.option, need.option)
        if not need.is_named:
            raise InputError(
                f"`{need.option}` is given as values, which cannot be matched to rows that are "
                "read in parts. Add them to data, and name that column.",
                need.option,
            )
    sizes, files = settings.CLUSTER_SIZES if kind == "spark" else settings.SIZES, None
    # Parts are put in the order of any groups, on several threads at once.
    has_groups = any(need.option == "within" for need in request.all_needs)
    if kind != "spark" and (has_groups or free_memory() < _AMPLE_BYTES):
        sizes = sizes._replace(part_cells=sizes.part_cells // 2)
    engine: Engine
    if kind == "spark":
        from rocwise.data.engines.spark import SparkEngine

        engine = SparkEngine(request, sizes.chunk_cells)
    elif kind in ("polars", "duckdb"):
        chunks = polars_chunks if kind == "polars" else duckdb_chunks
        engine = LocalEngine(chunks(request, sizes.chunk_cells))
    else:
        files = FileStream(request)
        engine = LocalEngine(files.chunks())
    parts = engine.read(partial(digest, request.without_data(), sizes))
    origin = Columns(()) if files is None else files.origin()
    rows, positions = condensed_rows(request.without_data(), list(parts.notes.values()), origin)
    if file := as_file(request.data):
        assert rows.account.table is not None
        table = rows.account.table._replace(name=file.name)
        rows = replace(rows, account=replace(rows.account, table=table))
    return StoredRows(kind, engine, sizes, parts, rows, positions)
