"""A look inside a zipped workbook before it is loaded, for what the loader would not report."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, TypeAlias
from xml.etree import ElementTree
from xml.parsers import expat

from rocwise.core.errors import InputError
from rocwise.data.files.content import MOST_UNPACKED, Content

# A sheet is loaded as a full rectangle, at 32 bytes a cell.
MOST_CELLS = 50_000_000
_MOST_COLUMNS = 2**14

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)>')
# The end of a formula, with no result after it or with 0.
_NO_RESULT = rb"[</:]f(?:\s[^<>]*/|/)?>\s*(?:</(?:\w+:)?c>|<(?:\w+:)?v(?: ?/>|>%b<))"
_ERROR = re.compile(r"#[^\W\d].*|[^\W\d]+:\d{3}")


# The first and last cell of a merged area, as (row, column) from 0.
Area: TypeAlias = tuple[tuple[int, int], tuple[int, int]]


@dataclass(slots=True)
class SheetSurvey:
    """How far a sheet's cells reach, and each column's last formula that has no saved result.

    `merged` is set where the loader cannot give the merged areas, and `errors` where it would
    give an error such as #DIV/0! as 0 or as a blank.
    """

    rows: int = 0
    columns: int = 0
    uncalculated: dict[int, int] = field(default_factory=dict)
    merged: list[Area] | None = None
    errors: list[tuple[Area, str]] = field(default_factory=list)

    def check_size(self, name: str, cells_loaded: int = 0) -> int:
        """Refuse a sheet that is too large to load; otherwise return the cells with it loaded."""
        if (cells := cells_loaded + self.rows * self.columns) > MOST_CELLS:
            raise InputError(
                f"Sheet {name!r} spans {self.rows:,} rows and {self.columns:,} columns, which "
                f"takes the workbook over {MOST_CELLS:,} cells. Delete any stray cell far from the "
                "table (Ctrl+End goes there), or save the sheet as CSV.",
                "sheet",
            )
        return cells


def survey_sheets(content: Content, stream: IO[bytes]) -> dict[str, SheetSurvey]:
    """Refuse an archive that is no workbook or too large, and survey its sheets."""
    try:
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
                raise content.too_large("Save the sheet as CSV.")
            if "xl/workbook.xml" in archive.namelist():
                stale = _awaits_calculation(archive)
                return {name: _survey(archive, path, stale) for name, path in _sheet_paths(archive)}
            if "content.xml" in archive.namelist():
                return _OdsSurvey().run(archive)
    except InputError:
        raise
    except (
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        RuntimeError,
        ElementTree.ParseError,
        expat.ExpatError,
    ) as error:
        raise content.damaged("workbook", error) from error
    raise InputError(
        f"{content.name} is a zip archive, but not an .xlsx or .ods workbook. "
        "Unpack it, or save the table as CSV or .xlsx.",
        "data",
    )


def _sheet_paths(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    members = {name.lower(): name for name in archive.namelist()}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        path = "xl/" + targets.get(link, "").lower().lstrip("/").removeprefix("xl/")
        if path in members:
            yield sheet.get("name", ""), members[path]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """Return whether a workbook says that its formulas were not calculated when it was saved."""
    return any(
        settings.get("fullCalcOnLoad") in ("1", "true")
        or settings.get("calcOnSave") in ("0", "false")
        for settings in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            "{*}calcPr"
        )
    )


def _survey(archive: zipfile.ZipFile, path: str, stale: bool) -> SheetSurvey:
    survey, xml, suspect = SheetSurvey(), b"", False
    no_result = re.compile(_NO_RESULT % (rb"(?:0|0\.0)?" if stale else b""))
    with archive.open(path) as member:
        while block := member.read(2**22):
            # The overlap restores a cell that the last block cut in two.
            xml = xml[-(2**14) :] + block
            if places := _FILLED_CELL.findall(xml):
                columns = map(_column_number, {letters for letters, _ in places})
                survey.columns = max(survey.columns, *columns)
                survey.rows = max(survey.rows, *map(int, {row for _, row in places}))
            if not suspect and (b"<f" in xml or b":f" in xml):
                suspect = no_result.search(xml) is not None
        # Parsing is slow, and so is left for a sheet that may need it.
        if suspect:
            member.seek(0)
            survey.uncalculated = _uncalculated(member, stale)
    return survey


def _uncalculated(xml: IO[bytes], stale: bool) -> dict[int, int]:
    """Return the last row of each column with a formula that has no result.

    Programs that cannot calculate store 0, so in a `stale` workbook a column of such is none.
    """
    empty: dict[int, int] = {}
    zeros: dict[int, int] = {}
    calculated: set[int] = set()
    row = 0
    for _, element in ElementTree.iterparse(xml):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 1)), 0
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column_number(letters.encode()) or column + 1
            if (formula := cell.find("{*}f")) is None or cell.get("t") in ("str", "inlineStr"):
                continue
            # An array formula stands in its first cell alone.
            end = formula.get("ref", "").partition(":")[2] if formula.get("t") == "array" else ""
            last = min(_column_number(end.rstrip("0123456789").encode()), _MOST_COLUMNS)
            columns = dict.fromkeys(range(column, max(column, last) + 1), row)
            if not (result := cell.findtext("{*}v")):
                empty |= columns
            elif stale and result in ("0", "0.0"):
                zeros |= columns
            else:
                calculated.update(columns)
        element.clear()
    return {column: row for column, row in zeros.items() if column not in calculated} | empty


class _OdsSurvey:
    """Follows the rows and cells of an .ods, where one element may stand for a million."""

    def __init__(self) -> None:
        self.sheets: dict[str, SheetSurvey] = {}
        self.sheet = SheetSurvey()
        self.row = self.next_row = self.column = 0
        # The open cell if it may hide an error, whether it has a result, and its text.
        self.suspect: Area | None = None
        self.has_result = False
        self.text = ""

    def run(self, archive: zipfile.ZipFile) -> dict[str, SheetSurvey]:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        with archive.open("content.xml") as member:
            parser.ParseFile(member)
        # All sheets of an .ods are loaded at once.
        cells = 0
        for name, sheet in self.sheets.items():
            cells = sheet.check_size(name, cells)
        return self.sheets

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def number(of: str) -> int:
            text = attributes.get(f"table:number-{of}", "")
            return int(text[:18]) if text.isdecimal() else 1

        if tag in ("table:table-cell", "table:covered-table-cell"):
            if (rows := number("rows-spanned")) > 1 and self.sheet.merged is not None:
                self.sheet.merged.append(
                    ((self.row, self.column), (self.row + rows - 1, self.column))
                )
            first = (self.row, self.column)
            self.column += number("columns-repeated")
            self.has_result = "office:value-type" in attributes
            if (
                "table:formula" in attributes
                or attributes.get("office:value") == "0"
                or (attributes.get("calcext:value-type") == "error")
            ):
                self.suspect = (first, (self.next_row - 1, self.column - 1))
            if self.has_result or self.suspect:
                self.sheet.rows = self.next_row
                self.sheet.columns = max(self.sheet.columns, self.column)
        elif tag == "text:p":
            self.has_result, self.text = True, ""
        elif tag == "table:table-row":
            self.row, self.column = self.next_row, 0
            self.next_row += number("rows-repeated")
        elif tag == "table:table":
            self.sheet = self.sheets[attributes.get("table:name", "")] = SheetSurvey(merged=[])
            self.next_row = 0

    def _text(self, text: str) -> None:
        if self.suspect and len(self.text) < 100:
            self.text += text

    def _end(self, tag: str) -> None:
        if self.suspect and tag.endswith("table-cell"):
            (_, left), (bottom, right) = self.suspect
            if not self.has_result:
                columns = range(left + 1, min(right + 1, _MOST_COLUMNS) + 1)
                self.sheet.uncalculated |= dict.fromkeys(columns, bottom + 1)
            elif _ERROR.fullmatch(text := self.text.strip()):
                self.sheet.errors.append((self.suspect, text))
            self.suspect, self.text = None, ""
