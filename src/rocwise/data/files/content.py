"""The bytes of a path or an upload, and the format that they are in."""

import codecs
import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Literal, TypeAlias, cast

from rocwise.core.errors import InputError
from rocwise.core.forks import require_polars
from rocwise.data.column import Upload

Format: TypeAlias = Literal[
    "text", "jsonl", "workbook", "parquet", "arrow", "arrow stream", "sav", "dta", "sas7bdat", "xpt"
]

# The most that is unpacked of a workbook, or of anything packed that must be held in memory.
MOST_UNPACKED = 2**30
_MOST_DIGESTED_COLUMNS = 2**27

_SIGNATURES: dict[Format, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "arrow": rb"ARROW1\x00",
    "arrow stream": rb"\xff\xff\xff\xff",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xpt": rb"HEADER RECORD\*{7}LIB",
}
_FOREIGN = {
    "a PDF document": rb"%PDF-",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "packed with bzip2, xz, Zstandard or 7-Zip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf",
    "a file of R": rb"RD[AX][23]\n|X\n\x00\x00",
    "an ARFF file of Weka": rb"(?i)(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s",
    "an SPSS portable file (.por)": rb"(?s).{40}ASCII SPSS PORT FILE|.{456,480}SPSSPORT",
}
# A licence may fill the first pages of an ARFF file.
_FOREIGN_SUFFIXES = {".arff": "an ARFF file of Weka", ".por": "an SPSS portable file (.por)"}
_CODE_PAGE_NOTE = (
    "The file is not UTF-8, so it was read as Windows-1252. If letters look wrong, set `encoding` "
    "to its code page, such as cp1250, cp1251 or gbk."
)
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Instruments often name their text exports .xls, so that suffix promises nothing.
_BINARY_SUFFIXES = (
    ".xlsx .xlsm .xlsb .ods .parquet .arrow .feather .ipc .sav .zsav .dta .sas7bdat .xpt"
)


@dataclass(frozen=True, slots=True)
class Content:
    """A file that can be read more than once.

    `encoding` is what the user or a byte-order mark says. `assumed` gains a note if neither does,
    and the text turns out not to be UTF-8.
    """

    name: str
    source: Path | bytes
    gzipped: bool = False
    encoding: str | None = None
    assumed: list[str] = field(default_factory=list)

    def assume_code_page(self) -> str:
        """Return the code page of Western Windows, and note that it is assumed."""
        if _CODE_PAGE_NOTE not in self.assumed:
            self.assumed.append(_CODE_PAGE_NOTE)
        return "cp1252"

    def not_text(self, encoding: str) -> InputError:
        """Return the error for bytes that an encoding does not have."""
        self.assumed.clear()
        return InputError(
            f"{self.name} is not a table in {encoding} text: it is cut short or in another "
            "encoding. Save it as CSV (UTF-8), or set `encoding` to its code page, such as cp1250, "
            "cp1251 or gbk.",
            "encoding",
        )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes. A failure to read them becomes an `InputError`."""
        source = self.source
        try:
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as raw:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if self.gzipped else raw
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.damaged("gzip file", error) from error
        except OSError as error:
            raise _unreadable(self.name, error) from error

    def sha256(self) -> str | None:
        """Return the digest of the stored bytes, unless they are a large file of columns.

        Only the wanted columns of such a file are read, and the rest may be far more.
        """
        with replace(self, gzipped=False).open() as stream:
            head, size = stream.read(8), stream.seek(0, io.SEEK_END)
            by_column = any(re.match(_SIGNATURES[kind], head) for kind in ("parquet", "arrow"))
            if by_column and size > _MOST_DIGESTED_COLUMNS:
                return None
            stream.seek(0)
            return hashlib.file_digest(cast(io.BytesIO, stream), "sha256").hexdigest()

    def unpacked(self) -> Path | bytes:
        """Return what a library that needs the whole file can open."""
        if not self.gzipped:
            return self.source
        self.check_unpacked_size()
        with self.open() as stream:
            return stream.read()

    def check_unpacked_size(self) -> None:
        """Refuse a file that unpacks to more than the limit, without holding it."""
        with self.open() as stream:
            if stream.seek(MOST_UNPACKED) == MOST_UNPACKED and stream.read(1):
                raise self.too_large("Unpack it, and name the file by its path.")

    def too_large(self, fix: str) -> InputError:
        """Return the error for a file that unpacks to more than the limit."""
        return InputError(f"{self.name} unpacks to over {MOST_UNPACKED >> 20:,} MB. {fix}", "data")

    def empty(self) -> InputError:
        """Return the error for a file with nothing in it."""
        return InputError(f"{self.name} is empty. Save or export it again.", "data")

    def damaged(self, kind: str, error: BaseException) -> InputError:
        """Return the error for a file that its library could not read."""
        reason = str(error).strip().partition("\n")[0][:200]
        return InputError(
            f"{self.name} is not a whole {kind}: it is cut short or damaged ({reason}). "
            "Save or download it again.",
            "data",
        )


def _unreadable(name: str, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file {name}. Check its name and folder.", "data")
    return InputError(
        f"{name} cannot be read: {error.strerror or error}. Check that it is yours to read, and "
        "close it in any program that has it open.",
        "data",
    )


def locate(file: Path | Upload) -> Content:
    """Return the bytes of a file, whatever their format."""
    if isinstance(file, Upload):
        return Content(file.name, file.content)
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder. Name a file in it.", "data")
        # A pipe can be read only once.
        return Content(str(file), file if file.is_file() else file.read_bytes())
    except OSError as error:
        raise _unreadable(str(file), error) from error


def _head(content: Content) -> bytes:
    with content.open() as stream:
        return stream.read(4096)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"`encoding` is {encoding!r}. Set it to the name of a code page, such as utf-8, "
            "cp1250, cp1251, gbk or shift-jis.",
            "encoding",
        ) from None
    return codecs.lookup(encoding).name


def identify(file: Path | Upload, encoding: str | None = None) -> tuple[Content, Format]:
    """Return a file's content and its format, which its first bytes tell better than its name."""
    require_polars()
    content = locate(file)
    head = _head(content)
    if head.startswith(b"\x1f\x8b"):
        content = Content(content.name, content.source, gzipped=True)
        head = _head(content)
        if isinstance(content.source, bytes):
            content.check_unpacked_size()
    if not head:
        raise content.empty()
    marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    content = replace(content, encoding=marked if encoding is None else _codec(encoding))
    for found, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return content, found
    suffix = Path(content.name.lower().removesuffix(".gz")).suffix
    for kind, signature in _FOREIGN.items():
        if re.match(signature, head) or _FOREIGN_SUFFIXES.get(suffix) == kind:
            raise InputError(f"{content.name} is {kind}. Save the table as CSV or .xlsx.", "data")
    if suffix in _BINARY_SUFFIXES.split():
        raise InputError(
            f"{content.name} is not really a {suffix} file, or it is damaged. Save it again or, "
            "if it is text, rename it to end in .csv.",
            "data",
        )
    is_json = re.match(rb'[\xef\xbb\xbf\xff\xfe\s]*(\[\s*)?\{\s*"', head.replace(b"\x00", b""))
    return content, "jsonl" if is_json or suffix in (".jsonl", ".ndjson") else "text"
