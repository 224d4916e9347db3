"""A Document cut to what a person can read, saying what was left out."""

import dataclasses
import html
from collections.abc import Sequence

from rocwise.core.errors import counted
from rocwise.core.notes import reworded
from rocwise.document import Block, Cell, Document, Facts, Section, Table
from rocwise.render.text import cell_text, shorten

# Sizes are in bytes of HTML.
_SECTIONS, _ONE_TABLE, _PROSE = 550_000, 250_000, 40_000
_MARKUP = 30
_MOST_COLUMNS = 60
_LONGEST_CELL, _LONGEST_PARAGRAPH = 400, 4_000
_ELSEWHERE = "The Excel and JSON reports hold them all."


def abridge(document: Document) -> Document:
    """Return the document with under 700 kB of text; any usual one comes back unchanged."""
    sections, room = _sections(document.sections, _SECTIONS)
    return dataclasses.replace(
        document,
        title=shorten(document.title, _LONGEST_CELL),
        findings=_paragraphs(document.findings, "paragraph"),
        sections=sections,
        supplement=_sections(document.supplement, room)[0],
        notes=_paragraphs([*document.cautions(), *document.remarks()], "note"),
        methods=_paragraphs(document.methods, "sentence"),
        references=_paragraphs(document.references, "reference"),
    )


def _sections(whole: Sequence[Section], room: int) -> tuple[list[Section], int]:
    """Return the sections that fit, and the room that is left."""
    sections: list[Section] = []
    for section in whole:
        if room <= 0:
            rest = counted(len(whole) - len(sections), "more section")
            sections.append(Section("", [f"Not shown here: {rest}. {_ELSEWHERE}"]))
            break
        heading = shorten(section.heading, _LONGEST_CELL)
        room -= _size([heading]) + 3 * _MARKUP
        blocks: list[Block] = []
        for index, block in enumerate(section.blocks):
            if room <= 0 and index:
                blocks.append(f"The rest of this section is not shown here. {_ELSEWHERE}")
                break
            kept, size = _block(block, min(room, _ONE_TABLE))
            blocks += kept
            room -= size + 5 * _MARKUP
        sections.append(Section(heading, blocks, section.background))
    return sections, room


def _size(cells: Sequence[Cell]) -> int:
    return sum(len(html.escape(cell_text(cell)).encode()) + _MARKUP for cell in cells)


def _rows(rows: Sequence[Sequence[Cell]], room: int) -> tuple[list[list[Cell]], int]:
    kept: list[list[Cell]] = []
    used = 0
    for row in rows:
        cells = row[:_MOST_COLUMNS]
        kept.append([shorten(c, _LONGEST_CELL) if isinstance(c, str) else c for c in cells])
        used += _size(kept[-1]) + _MARKUP
        if used > room:
            break
    return kept, used


def _block(block: Block, room: int) -> tuple[list[Block], int]:
    if isinstance(block, str):
        text = shorten(block, _LONGEST_PARAGRAPH)
        return [text], _size([text])
    blocks: list[Block]
    if isinstance(block, Facts):
        total = len(block.items)
        rows, used = _rows(block.items, room)
        blocks = [Facts([(str(label), cell) for label, cell in rows])]
    else:
        total = len(block.rows)
        (headings,), above = _rows([block.headings], room)
        rows, used = _rows(block.rows, room - above)
        footnote = shorten(block.footnote, _LONGEST_PARAGRAPH)
        used += above + _size([footnote])
        blocks = [Table([str(heading) for heading in headings], rows, footnote)]
        if len(headings) < len(block.headings):
            blocks.append(_first(len(headings), len(block.headings), "columns"))
    if len(rows) < total:
        blocks.append(_first(len(rows), total, "rows"))
    return blocks, used


def _first(shown: int, total: int, things: str) -> str:
    return f"These are the first {shown:,} of {total:,} {things}. {_ELSEWHERE}"


def _paragraphs(texts: Sequence[str], noun: str) -> list[str]:
    kept: list[str] = []
    room = _PROSE
    for text in texts:
        if room <= 0:
            rest = counted(len(texts) - len(kept), f"more {noun}")
            return [*kept, f"Not shown here: {rest}. The Excel report holds them all."]
        kept.append(reworded(text, shorten(text, _LONGEST_PARAGRAPH)))
        room -= _size(kept[-1:])
    return kept
