"""The rows of a large file, or of the files in a folder, in chunks."""

import os
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote

import numpy as np
import polars as pl

from rocwise.core.errors import InputError, counted, listing
from rocwise.core.notes import Caution, about
from rocwise.data.codes import absent
from rocwise.data.column import Column, Columns, as_file
from rocwise.data.engines.detect import estimated_rows
from rocwise.data.files.columnar import scan
from rocwise.data.files.content import identify
from rocwise.data.files.missing import MissingCodes
from rocwise.data.files.reading import Carried, iter_columns, no_rows
from rocwise.data.names import find_column, name_key
from rocwise.data.request import DataRequest
from rocwise.render.progress import track

_ENDINGS = {"Parquet": (".parquet", ".pq"), "CSV": (".csv", ".tsv", ".csv.gz", ".tsv.gz")}
# These tables keep the files of deleted rows beside the current ones.
_TABLE_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_PROGRESS_STEPS = 1_000
_MOST_NOTES = 20


def _unlistable(error: OSError) -> NoReturn:
    raise InputError(f"{error.filename} cannot be listed: {error.strerror}.", "data") from error


def _visible_files(folder: Path, repeats: list[Path]) -> Iterator[Path]:
    """Yield the files at any depth, but for names that start with . or _, as Spark does.

    Links come last, and one to a folder that has been gone through is added to `repeats`.
    """
    seen, waiting, linked_files = set(), [folder], []
    for root in waiting:
        for text, folders, names in os.walk(root, onerror=_unlistable):
            if (real := (place := Path(text)).resolve()) in seen:
                repeats.append(place)
                folders.clear()
                continue
            seen.add(real)
            _refuse_table(place)
            folders[:] = sorted(x for x in folders if x[0] != "." and (x[0] != "_" or "=" in x))
            waiting += filter(Path.is_symlink, map(place.joinpath, folders))
            for file in (place / name for name in sorted(names) if name[0] not in "._"):
                if file.is_symlink():
                    linked_files.append(file)
                else:
                    yield file
    yield from linked_files


def _refuse_table(folder: Path) -> None:
    for table, log in _TABLE_LOGS.items():
        if any(folder.glob(log)):
            raise InputError(
                f"{folder} is a {table} table, whose files may hold deleted rows. Open it with "
                "Polars, DuckDB or Spark, and pass that frame.",
                "data",
            )


def _folder_files(folder: Path) -> tuple[list[Path], list[str]]:
    """Return the data files of a folder, each once, and what the user should know of the choice."""
    repeats: list[Path] = []
    visible = list(_visible_files(folder, repeats))
    found = {
        kind: own
        for kind, endings in _ENDINGS.items()
        if (own := [file for file in visible if file.name.lower().endswith(endings)])
    }
    if len(found) != 1:
        holding = "both Parquet and CSV files" if found else "no Parquet or CSV file"
        raise InputError(
            f"{folder} is a folder with {holding}. Name a file, or a folder of one kind.", "data"
        )
    ((kind, candidates),) = found.items()
    if copies := set(candidates) & {file.with_name(f"{file.name}.gz") for file in candidates}:
        raise InputError(
            f"{min(copies)} is there unpacked too, so its rows would count twice. Keep one.", "data"
        )
    by_target: dict[Hashable, Path] = {}
    for file in candidates:
        # Hard links share an inode, where the file system has them.
        status = _status(file)
        target = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(file)
        if by_target.setdefault(target, file) != file:
            repeats.append(file)
    files = list(by_target.values())
    note = f"Read {counted(len(files), f'{kind} file')} in {folder} as one table"
    others = [file.relative_to(folder) for file in sorted(set(visible) - set(candidates))]
    notes = [note + (f", and left out {listing(others)}." if others else ".")]
    if repeats:
        links = listing(each.relative_to(folder) for each in repeats)
        notes.append(f"Left out links to rows that are read already: {links}.")
    return files, notes


def _status(file: Path) -> os.stat_result:
    try:
        return file.stat()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.", "data") from error


def _stamp(file: Path) -> tuple[int, int]:
    status = _status(file)
    return status.st_size, status.st_mtime_ns


@contextmanager
def _progress(expected: int, description: str) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the rows read so far, of about `expected`."""
    steps = track(range(_PROGRESS_STEPS), _PROGRESS_STEPS, description)
    shown = next(steps)

    def reach(n_rows: int) -> None:
        nonlocal shown
        while shown < min(_PROGRESS_STEPS * n_rows // max(expected, 1), _PROGRESS_STEPS - 1):
            shown = next(steps)

    try:
        yield reach
    finally:
        list(steps)


def _row(table: Columns, of: str, position: int) -> str:
    return table.where(position) + of


class FileStream:
    """The chunks of a request whose data is a path. Its notes are whole once it has been read."""

    def __init__(self, request: DataRequest) -> None:
        path = as_file(request.data)
        assert isinstance(path, Path)
        self._request, self._path = request, path
        self._files, self._notes = _folder_files(path) if path.is_dir() else ([path], [])
        self._wanted = [(str(need.spec), request.read_as(need)) for need in request.all_needs]
        self._carried: Carried = {}
        self._assumed: dict[str, None] = {}
        # Files may differ in the letter case of a name, and the first one's is kept.
        self._names: dict[int, str] = {}
        # For each column of numbers, a Parquet file that has it as text, and one that does not.
        self._stored_as: dict[tuple[str, bool], Path] = {}

    def _column_notes(self) -> list[str]:
        return [note for reader in self._carried.values() for note in reader.notes()]

    def origin(self) -> Columns:
        """Return the files and the notes on them, without columns."""
        first = sorted(self._notes, key=lambda note: not isinstance(note, Caution))[:_MOST_NOTES]
        notes = [*first, *dict.fromkeys(self._column_notes())]
        if (more := len(self._notes) - _MOST_NOTES) > 0:
            notes.append(f"{counted(more, 'further note')} on single files left out.")
        return Columns((), notes=notes, files=tuple(self._files), assumed=list(self._assumed))

    def chunks(self) -> Generator[Columns, None, None]:
        stamps = {file: _stamp(file) for file in self._files}
        # Spark writes an empty CSV file for a partition without rows.
        filled = [f for f, (size, _) in stamps.items() if size or f.suffix in _ENDINGS["Parquet"]]
        n_rows = 0
        with _progress(sum(map(estimated_rows, filled)), f"Reading {self._path.name}") as reach:
            for file in filled:
                for chunk in self._chunks(file):
                    yield chunk
                    reach(n_rows := n_rows + len(chunk.columns[0].values))
                if _stamp(file) != stamps[file]:
                    raise InputError(f"{file} changed while it was read. Run it again.", "data")
        if not n_rows:
            raise no_rows(self._path)

    def _partition(self, file: Path) -> dict[int, tuple[str, list[str]]]:
        """Return the wanted columns that folders such as `site=Oslo` give, with any label."""
        folders = file.relative_to(self._path).parent.parts
        pairs = (map(unquote, each.split("=", 1)) for each in folders if "=" in each)
        given = {name_key(name): (name, value) for name, value in pairs}
        codes = MissingCodes(self._request.file_options.missing_code)
        columns = {}
        for at, (spec, role) in enumerate(self._wanted):
            if role == "label" and name_key(spec) in given:
                name, value = given[name_key(spec)]
                columns[at] = (name, [] if value == _HIVE_NULL or value in codes else [value])
        return columns

    def _refuse_mixed_types(self, file: Path, schema: pl.Schema, column: Column) -> None:
        """Refuse text beside numbers, on which no rule for percentages or limits could be held."""
        is_text = schema[find_column(column.name, schema.names())] in (pl.String, pl.Categorical)
        if (key := (name_key(column.name), is_text)) in self._stored_as:
            return
        if (gaps := absent(column)) is not None and gaps.all():
            return
        self._stored_as[key] = file
        if other := self._stored_as.get((name_key(column.name), not is_text)):
            raise InputError(
                f"Column {column.name!r} is text in some files and numbers in others: see {file} "
                f"and {other}. Give it one type in all of them.",
                "data",
            )

    def _chunks(self, file: Path) -> Iterator[Columns]:
        wanted, fixed = self._wanted, self._partition(file)
        if len(fixed) == len(wanted):
            fixed = {}
        stored = {at: each for at, each in enumerate(wanted) if at not in fixed}
        of = "" if file == self._path else f" of {file}"
        options = self._request.file_options
        is_part = bool(of) and identify(file)[1] == "parquet"
        schema = cache(lambda: scan(file, "parquet").collect_schema())
        try:
            for table in iter_columns(file, list(stored.values()), options, self._carried):
                columns = dict(zip(stored, table.columns, strict=True))
                n_rows = len(table.columns[0].values)
                for at, (_, role) in stored.items():
                    if role != "label" and n_rows and is_part:
                        self._refuse_mixed_types(file, schema(), columns[at])
                for at, (name, labels) in fixed.items():
                    missing = None if labels else np.ones(n_rows, dtype=bool)
                    columns[at] = Column(name, np.zeros(n_rows, np.uint8), missing, labels)
                named = [
                    replace(column, name=self._names.setdefault(at, column.name))
                    for at, column in sorted(columns.items())
                ]
                yield replace(table, columns=named, locate=partial(_row, table, of))
        except InputError as error:
            if error.args == no_rows(file).args:
                return
            if not of or str(file) in str(error):
                raise
            raise InputError(f"In {file}: {error.marked}", error.option) from None
        self._assumed |= dict.fromkeys(table.assumed)
        own = (note for note in table.notes if note not in self._column_notes())
        self._notes += [about(f"In {file}", note) if of else note for note in own]
