"""A Document as a Word file, with tables ruled as journals set them."""

import datetime
import io
import itertools
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import NamedTuple

import docx
from docx.document import Document as WordFile
from docx.enum.section import WD_SECTION
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.image.image import Image
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.table import CT_Tc
from docx.shared import Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph

from rocwise.document import (
    Document,
    Facts,
    Figure,
    FlowChart,
    Section,
    Table,
    count_main,
    is_subheading,
)
from rocwise.render.abridge import abridge
from rocwise.render.images import image_bytes
from rocwise.render.text import (
    caption,
    cell_lines,
    cell_text,
    clean,
    numeric_columns,
    origin_lines,
    shorten,
    split_columns,
    typeset,
)

_FONT = "Times New Roman"
_TEXT_WIDTH = Inches(6.5)
_COLUMN_WIDTH, _COLUMN_GAP = Inches(3.15), Inches(0.2)
_LEAST_SCALE = 0.54
_MOST_FIGURES = 12


class _Layout(NamedTuple):
    """A way to set a table. Widths are in digits of its type, which are half as wide as high."""

    points: int
    stacked: bool
    padding: int
    longest_words: int

    @property
    def line(self) -> int:
        return _TEXT_WIDTH // Pt(self.points / 2)


# The most readable first. `stacked` puts limits under their estimate.
_LAYOUTS = (
    _Layout(9, False, 3, 28),
    _Layout(8, False, 2, 18),
    _Layout(8, True, 2, 18),
    _Layout(7, True, 2, 18),
)
_TABLE_STYLES = {9: "Table Text", 8: "Small Table Text", 7: "Smallest Table Text"}


class _Part(NamedTuple):
    """A table that fits the page: its text, its columns' widths, and which align right."""

    rows: Sequence[Sequence[str]]
    sizes: Sequence[int]
    right: Sequence[bool]
    headed: bool
    footnote: str
    layout: _Layout


def word_bytes(document: Document) -> bytes:
    """Return the manuscript's paragraphs, tables, figure and references, then the supplement."""
    document = abridge(document)
    file = _blank(clean(document.title))
    if document.findings:
        file.add_heading("Results")
        for text in document.findings:
            file.add_paragraph(typeset(text))
    if document.methods:
        file.add_heading("Statistical methods")
        for text in document.method_paragraphs():
            file.add_paragraph(typeset(text))
    if not document.findings:
        file.add_heading("Results")
    numbers = _numbers()
    for section in document.sections:
        _section(file, section, numbers, document.title)
    figures = document.report_figures()
    n_main = count_main(figures) if document.findings or document.supplement else len(figures)
    _figures(file, figures[:n_main], _numbers(), scale=0.8 if document.findings else 1)
    if document.references:
        file.add_heading("References")
        for reference in document.references:
            file.add_paragraph(clean(reference), "Small Table Text")
    if document.supplement or figures[n_main:]:
        file.add_heading("Supplement")
    numbers = _numbers("S")
    for section in document.supplement:
        _section(file, section, numbers, document.title)
    _figures(file, figures[n_main:], _numbers("S"), scale=0.65)
    if document.findings:
        file.add_heading("For the authors, not for print")
    level = 2 if document.findings else 1
    if document.notes:
        file.add_heading("Notes", level)
        for note in document.notes:
            file.add_paragraph(clean(note), "List Bullet")
    origin = document.provenance
    file.add_heading("Reproduce this result", level)
    for line in origin_lines(origin):
        file.add_paragraph(line)
    for call in filter(None, (origin.command, origin.code)):
        file.add_paragraph("\n".join(map(clean, call.splitlines())), "Code")
    output = io.BytesIO()
    file.save(output)
    return output.getvalue()


def _numbers(prefix: str = "") -> Iterator[str]:
    return (f"{prefix}{number}" for number in itertools.count(1))


def _blank(title: str) -> WordFile:
    file = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = shorten(title, 200), "", ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    page = file.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    for name in (*_TABLE_STYLES.values(), "Code"):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    # Size, space before and space after, in points.
    for name, (size, before, after) in {
        "Normal": (10.5, 0, 6),
        "Title": (17, 0, 12),
        "Heading 1": (13, 16, 6),
        "Heading 2": (11, 12, 4),
        "Caption": (10, 12, 4),
        "Table Text": (9, 1, 1),
        "Small Table Text": (8, 1, 1),
        "Smallest Table Text": (7, 1, 1),
        "Code": (8, 0, 6),
    }.items():
        style = file.styles[name]
        for fonts in style.element.xpath("w:rPr/w:rFonts"):
            fonts.getparent().remove(fonts)  # A theme's font would win over ours.
        style.font.name = "Courier New" if name == "Code" else _FONT
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1
    file.styles["Caption"].font.bold = False
    file.add_paragraph(title, "Title")
    return file


def _caption(paragraph: Paragraph, label: str, text: str, *, above: bool) -> None:
    paragraph.style = "Caption"
    paragraph.add_run(label).bold = True
    paragraph.add_run(" " + typeset(text))
    paragraph.paragraph_format.keep_with_next = above
    paragraph.paragraph_format.keep_together = True


def _section(file: WordFile, section: Section, numbers: Iterator[str], title: str) -> None:
    """Write one numbered table, in lettered parts if need be. Facts become its footnote."""
    tables = [block for block in section.blocks if isinstance(block, Table)]
    facts = [item for each in section.blocks if isinstance(each, Facts) for item in each.items]
    if tables:
        parts = [part for table in tables for part in _parts(table, headed=True)]
    else:
        parts = _parts(Table(["", ""], facts), headed=False) if facts else []
    if not parts and section.heading:
        file.add_heading(clean(section.heading), 2)
    number = next(numbers) if parts else ""
    for index, part in enumerate(parts):
        letter = ascii_lowercase[index] if index < len(ascii_lowercase) else f"-{index + 1}"
        label = f"Table {number}{letter * (len(parts) > 1)}."
        _caption(file.add_paragraph(), label, section.heading or title, above=True)
        _table(file, part)
        if part.footnote:
            file.add_paragraph(typeset(part.footnote), "Small Table Text")
    if tables and facts:
        footnote = " ".join(f"{label}: {cell_text(cell).rstrip('.')}." for label, cell in facts)
        file.add_paragraph(typeset(footnote), "Small Table Text")
    for text in (block for block in section.blocks if isinstance(block, str)):
        file.add_paragraph(typeset(text)).paragraph_format.space_before = Pt(6)


def _parts(table: Table, *, headed: bool) -> list[_Part]:
    """Return a table in the layout that needs the fewest parts."""
    found = []
    for layout in _LAYOUTS:
        found.append(_split(table, headed, layout))
        if len(found[-1]) == 1:
            break
    return min(found, key=len)


def _split(table: Table, headed: bool, layout: _Layout) -> list[_Part]:
    right = numeric_columns(table) if headed else [False, False]
    body = [
        ["\n".join(map(typeset, cell_lines(cell, stacked=layout.stacked))) for cell in row]
        for row in table.rows
    ]
    headings = [typeset(heading) for heading in table.headings]
    filled = [row for row in body if not is_subheading(row)]
    longest = layout.longest_words if headed else 60
    sizes = [
        layout.padding + _column_size(heading, [row[at] for row in filled], right[at], longest)
        for at, heading in enumerate(headings)
    ]
    parts = split_columns(sizes, layout.line, 0) if headed else [[0, 1]]
    return [
        _Part(
            [[row[index] for index in shown] for row in ([headings, *body] if headed else body)],
            [sizes[index] for index in shown],
            [right[index] for index in shown],
            headed,
            table.footnote if shown is parts[-1] else "",
            layout,
        )
        for shown in parts
    ]


def _column_size(heading: str, texts: Sequence[str], numeric: bool, longest_words: int) -> int:
    lines = (line for text in texts for line in text.splitlines())
    # Spaces, points and brackets are a little over half as wide as digits.
    longest = max((len(t) - sum(map(t.count, " .,()t-")) * 2 // 5 for t in lines), default=1)
    word = max(map(len, heading.split()), default=0) + 1
    return max(word, longest if numeric else min(longest + 1, longest_words))


def _table(file: WordFile, part: _Part) -> None:
    rows, sizes, right, headed, _, layout = part
    table = file.add_table(0, len(sizes))
    table.autofit = False
    for column, size in zip(table.columns, sizes, strict=True):
        column.width = Inches(_TEXT_WIDTH.inches * size * min(1.6 / layout.line, 1 / sum(sizes)))
    style = file.styles[_TABLE_STYLES[layout.points]].style_id
    element = file.element.body.tbl_lst[-1]
    margins = OxmlElement("w:tblCellMar")
    # In twentieths of a point, with a sixth of the padding to spare.
    margin = {qn("w:w"): str(4 * layout.padding * layout.points), qn("w:type"): "dxa"}
    margins.extend(OxmlElement(f"w:{side}", margin) for side in ("left", "right"))
    element.tblPr.insert_element_before(margins, "w:tblLook")
    for index, texts in enumerate(rows):
        row = table.add_row()
        row_element = element[-1]
        is_heading, is_last = headed and index == 0, index == len(rows) - 1
        row_element.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        if is_heading:
            row_element.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        if heads_rows := headed and not is_heading and is_subheading(texts):
            row.cells[0].merge(row.cells[-1])
        # A merged row holds one cell.
        for cell, held, text, numeric in zip(
            row.cells, row_element.tc_lst, texts, right, strict=False
        ):
            paragraph = cell.paragraphs[0]
            held.p_lst[0].style = style  # By its id: a look-up by name costs more than the cell.
            run = paragraph.add_run(text)
            run.bold, run.italic = is_heading or heads_rows or None, heads_rows or None
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if numeric else None
            paragraph.paragraph_format.keep_with_next = heads_rows or (
                (len(rows) < 18 or index < 5 or index > len(rows) - 3)
                and (not is_last or bool(part.footnote))
            )
            sides = {"top": index == 0, "bottom": is_heading or is_last}
            _rule(held, [side for side, is_ruled in sides.items() if is_ruled])


def _rule(cell: CT_Tc, sides: Sequence[str]) -> None:
    if sides:
        borders = OxmlElement("w:tcBorders")
        for side in sides:
            borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
        cell.get_or_add_tcPr().append(borders)


def _start_columns(file: WordFile, count: int) -> None:
    file.add_section(WD_SECTION.CONTINUOUS)
    (columns,) = file.element.xpath("w:body/w:sectPr/w:cols")
    columns.attrib.update({qn("w:num"): str(count), qn("w:space"): str(_COLUMN_GAP.twips)})


def _figures(
    file: WordFile, figures: Sequence[Figure], numbers: Iterator[str], scale: float = 1
) -> None:
    if scale < 1 and figures and any(isinstance(x, FlowChart) for x in figures[-1].layers):
        # A diagram of text is not legible when it is set small.
        _figures(file, figures[:-1], numbers, scale)
        _figures(file, figures[-1:], numbers)
        return
    images = [image_bytes(figure, "png") for figure in figures[:_MOST_FIGURES]]
    widest = max((Image.from_blob(each).width for each in images), default=0)
    # Figures that are set small stand in two columns, if that leaves them legible.
    paired = scale < 1 and len(images) > 1 and widest * _LEAST_SCALE <= _COLUMN_WIDTH
    if paired:
        _start_columns(file, 2)
    for figure, image, number in zip(figures, images, numbers, strict=False):
        holder = file.add_paragraph()
        holder.paragraph_format.space_before = Pt(12)
        holder.paragraph_format.keep_with_next = True
        picture = holder.add_run().add_picture(io.BytesIO(image))
        shrink = min(
            scale,
            (_COLUMN_WIDTH if paired else _TEXT_WIDTH) / picture.width,
            Inches(8) / picture.height,
        )
        picture.width, picture.height = (
            Inches(side.inches * shrink) for side in (picture.width, picture.height)
        )
        file.element.xpath("//wp:docPr")[-1].set("descr", clean(figure.title))
        # In columns, LibreOffice keeps a picture with its caption only within one paragraph.
        if paired:
            holder.add_run().add_break()
        below = holder if paired else file.add_paragraph()
        _caption(below, f"Figure {number}.", " ".join(caption(figure)), above=False)
    if paired:
        _start_columns(file, 1)
    if len(figures) > _MOST_FIGURES:
        file.add_paragraph(
            f"These are the first {_MOST_FIGURES} of {len(figures):,} figures. "
            "The options --plot and --figure write any of them."
        )
