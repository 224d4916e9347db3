"""Which data stay outside memory."""

import gzip
import sys
from pathlib import Path
from typing import Literal, TypeAlias

from rocwise.core.capacity import free_memory
from rocwise.core.errors import InputError
from rocwise.data.column import as_file
from rocwise.data.request import DataRequest

EngineKind: TypeAlias = Literal["polars", "duckdb", "spark", "folder", "file"]

# For each row of each column, one score in memory peaks near 16 bytes and a comparison near 30.
BYTES_PER_CELL = 48
_SAMPLED_BYTES = 2**20
_FRAMES: dict[EngineKind, tuple[str, str]] = {
    "polars": ("polars", "LazyFrame"),
    "duckdb": ("duckdb", "DuckDBPyRelation"),
    "spark": ("pyspark.sql", "DataFrame"),
}
_SUBJECTS: dict[EngineKind, str] = {
    "polars": "a Polars LazyFrame",
    "duckdb": "a DuckDB relation",
    "spark": "a Spark DataFrame",
    "folder": "a folder",
    "file": "a file that is too large for the free memory",
}
_FIXES: dict[EngineKind, str] = {
    "polars": "Pass data.collect(), or a sample of it.",
    "duckdb": "Pass data.pl(), or a sample of it.",
    "spark": "Pass data.toArrow(), or a sample of it.",
    "folder": "Put its rows, or a sample of them, in one file.",
    "file": "Use a sample of its rows, or more memory.",
}


def needs_memory(kind: EngineKind, purpose: str, option: str = "data") -> InputError:
    """Return the refusal of something that cannot be done in parts."""
    return InputError(
        f"{purpose} needs all rows in memory, but data is {_SUBJECTS[kind]}, which is read in "
        f"parts. {_FIXES[kind]}",
        option,
    )


def estimated_rows(file: Path) -> int:
    """Return about how many rows a file has, or 0 for a format that cannot be read in parts."""
    import polars as pl

    from rocwise.data.files.columnar import scan
    from rocwise.data.files.content import identify

    content, kind = identify(file)
    if kind in ("text", "jsonl"):
        with content.open() as stream:
            head = stream.read(_SAMPLED_BYTES)
            raw = stream.fileobj if isinstance(stream, gzip.GzipFile) else stream
            share = raw.tell() / file.stat().st_size
        return round(max(head.count(b"\n"), head.count(b"\r")) / share)
    if kind not in ("parquet", "arrow") or content.gzipped:
        return 0
    try:
        return int(scan(file, kind).select(pl.len()).collect().item())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        # Reading the file says what is wrong with it.
        return 0


def beyond_memory(request: DataRequest) -> EngineKind | None:
    """Return the kind of data that must be read in parts, or None if they can be loaded."""
    if request.data is None:
        return None
    if isinstance(file := as_file(request.data), Path):
        try:
            if not file.is_file():
                return "folder" if file.is_dir() else None
        except OSError:
            return None
        n_columns = sum(need.is_named for need in request.all_needs)
        needed = estimated_rows(file) * n_columns * BYTES_PER_CELL
        return "file" if needed > max(free_memory(), 2**26) else None
    for kind, (module, name) in _FRAMES.items():
        if isinstance(request.data, getattr(sys.modules.get(module), name, ())):
            return kind
    return None
