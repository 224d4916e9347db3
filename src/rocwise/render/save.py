"""Reports, figures and tables as files: whole or not at all, and never over the input."""

import contextlib
import io
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, listing
from rocwise.core.forks import require_polars
from rocwise.document import Document

if TYPE_CHECKING:
    from polars import DataFrame

OutputKind: TypeAlias = Literal["report", "figure", "table"]
Target: TypeAlias = str | os.PathLike[str]

# The formats of each kind of file, by suffix.
FORMATS: Mapping[OutputKind, Mapping[str, str]] = {
    "report": {
        ".html": "html",
        ".htm": "html",
        ".xlsx": "xlsx",
        ".docx": "docx",
        ".json": "json",
        ".md": "md",
        ".csv": "csv",
    },
    "figure": {".png": "png", ".tiff": "tiff", ".tif": "tiff", ".svg": "svg", ".pdf": "pdf"},
    "table": {".csv": "csv"},
}
_OPTIONS: Mapping[OutputKind, str | None] = {"report": "report", "figure": "plot", "table": None}
# What a spreadsheet would run. A plain number, or signs alone such as "++", it would not.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^([+-]+|[+-](inf|\d*\.?\d+([eE][+-]?\d+)?))$"
_NO_TIDY = (
    "A .csv report is the table of estimates of an analysis such as analyze or compare, and this "
    "result has none. Use .xlsx for a spreadsheet, or .json."
)
_MOST_FIGURES, _SCREEN_DPI = 16, 150


class Reported(Protocol):
    """What a report needs of a result, beside its document."""

    def to_dict(self) -> dict[str, Any]: ...


@runtime_checkable
class HasTidy(Protocol):
    def tidy(self) -> "DataFrame": ...


def _is_input(target: Path, source: Path | bytes) -> bool:
    if isinstance(source, Path):
        return source.exists() and target.samefile(source)
    return (
        target.is_file() and target.stat().st_size == len(source) and target.read_bytes() == source
    )


def check_target(path: Target, kind: OutputKind, inputs: Sequence[Path | bytes] = ()) -> str:
    """Return the format that `path` names, refusing a path that cannot or must not be written.

    An input that came through a pipe has no path, and is known by its bytes.
    """
    target, option = Path(path).expanduser(), _OPTIONS[kind]
    try:
        if target.exists() and any(_is_input(target, each) for each in inputs):
            raise InputError(
                f"{target} is the input file, and the {kind} would replace it. "
                "Choose another name.",
                option,
            )
        if target.is_dir():
            raise InputError(f"{target} is a folder. Name a file for the {kind}.", option)
        if target.suffix.lower() not in FORMATS[kind]:
            raise InputError(
                f"The ending of {target.name!r} is not that of a {kind}. "
                f"Use one of {listing(FORMATS[kind])}.",
                option,
            )
        if not target.parent.is_dir():
            raise InputError(
                f"The folder {target.parent} does not exist. Create it, or choose another.", option
            )
    except OSError as error:
        raise _unwritable(target, kind, error.strerror) from error
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise _unwritable(target, kind, "Permission denied")
    return FORMATS[kind][target.suffix.lower()]


def check_report(path: Target, inputs: Sequence[Path | bytes] = (), *, has_tidy: bool) -> None:
    """Refuse a report that could not be written, before any work is spent on it."""
    if check_target(path, "report", inputs) == "csv" and not has_tidy:
        raise InputError(_NO_TIDY, "report")


def _unwritable(path: Target, kind: OutputKind, reason: str | None) -> InputError:
    return InputError(
        f"{path} cannot be written: {reason}. Close it if it is open in another program, "
        "or choose another place.",
        _OPTIONS[kind],
    )


@contextlib.contextmanager
def _replacing(path: Target, kind: OutputKind) -> Iterator[BinaryIO]:
    """Open a draft beside `path`, which takes its place once it is complete."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".rocwise-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, kind, error.strerror or str(error)) from error
    finally:
        draft.unlink(missing_ok=True)


def report_bytes(document: Document, result: Reported, kind: str) -> bytes:
    """Return a report that is one file: "html", "xlsx", "docx", "csv" or "json"."""
    if kind == "csv":
        if not isinstance(result, HasTidy):
            raise InputError(_NO_TIDY, "report")
        return table_bytes({column.name: column for column in result.tidy()})
    if kind == "html":
        from rocwise.render.html import to_report

        return to_report(document).encode(errors="backslashreplace")
    if kind == "xlsx":
        from rocwise.render.workbook import workbook_bytes

        return workbook_bytes(document)
    if kind == "docx":
        from rocwise.render.word import word_bytes

        return word_bytes(document)
    return (json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n").encode()


def markdown_files(document: Document, name: str) -> dict[str, bytes]:
    """Return a Markdown report and then its figures, by file name: x.md, x-roc.png and so on."""
    from rocwise.render.images import image_bytes
    from rocwise.render.markdown import to_markdown

    figures = document.report_figures()
    pictures = [(each, f"{Path(name).stem}-{each.name}.png") for each in figures[:_MOST_FIGURES]]
    text = to_markdown(document, pictures, len(figures))
    images = {file: image_bytes(figure, "png", _SCREEN_DPI) for figure, file in pictures}
    return {name: text.encode(), **images}


def save_report(
    document: Document, result: Reported, path: Target, *, summary: bool = False
) -> None:
    """Write a report in the format that the suffix of `path` names. `summary` shortens Markdown."""
    target, inputs = Path(path), document.provenance.inputs
    kind = check_target(target, "report", inputs)
    if kind == "md" and summary:
        from rocwise.render.markdown import to_summary

        files = {target.name: to_summary(document).encode()}
    elif kind == "md":
        files = markdown_files(document, target.name)
        for name in list(files)[1:]:
            check_target(target.with_name(name), "figure", inputs)
    else:
        files = {target.name: report_bytes(document, result, kind)}
    # No file takes its place before all are written, and the report is the last to do so.
    with contextlib.ExitStack() as drafts:
        for name, content in files.items():
            file = drafts.enter_context(_replacing(target.with_name(name), "report"))
            file.write(content)
            file.flush()


def save_figure(document: Document, path: Target, name: str | None = None) -> None:
    """Write one of the document's figures; PNG and TIFF have 300 dots to the inch."""
    kind = check_target(path, "figure", document.provenance.inputs)
    figure = document.figure(name)
    from rocwise.render.images import image_bytes

    content = image_bytes(figure, kind)
    with _replacing(path, "figure") as file:
        file.write(content)


def save_table(columns: Mapping[str, Array], path: Target, inputs: Sequence[Path] = ()) -> None:
    """Write columns as CSV. NaN is blank, and text that a spreadsheet would run follows a `'`."""
    check_target(path, "table", inputs)
    with _replacing(path, "table") as file:
        _write_csv(columns, file)


def table_bytes(columns: Mapping[str, Any]) -> bytes:
    """Return what `save_table` writes."""
    output = io.BytesIO()
    _write_csv(columns, output)
    return output.getvalue()


def _write_csv(columns: Mapping[str, Any], file: BinaryIO) -> None:
    import polars as pl

    require_polars()

    def inert(texts: pl.Series) -> pl.Series:
        runs = texts.str.contains(_FORMULA) & ~texts.str.contains(_HARMLESS)
        return ("'" + texts).zip_with(runs.fill_null(False), texts)

    names = inert(pl.Series(list(columns), dtype=pl.String))
    accented = names.str.contains(r"[^\x00-\x7f]").any()
    series = {}
    for name, values in zip(names, columns.values(), strict=True):
        mixed = isinstance(values, np.ndarray) and values.dtype == object
        column = pl.Series(values.tolist() if mixed else values, strict=False)
        if column.dtype == pl.String:
            column = inert(column)
            accented = accented or column.str.contains(r"[^\x00-\x7f]").any()
        series[name] = column.fill_nan(None) if column.dtype.is_float() else column
    # Excel reads UTF-8 only after a byte order mark.
    pl.DataFrame(series).write_csv(file, include_bom=accented)
