"""A Document as text. A table too wide for the terminal continues below; no number is cut."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from rocwise.document import Document, Facts, Section, Table, is_subheading
from rocwise.render.text import cell_text, clean, numeric_columns, split_columns

_GAP = "  "
_INDENT = "  "
_PROSE_WIDTH = 100
# A line, and its Rich style.
_Line = tuple[str, str]
_BLANK = ("", "")


def screen_width() -> int:
    """Return the width of the terminal, or 80 for a pipe or a file."""
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    return max(40, shutil.get_terminal_size().columns) if is_terminal else 80


def to_text(document: Document, width: int = 80, saving: str = 'save("report.html")') -> str:
    """Return what a screen shows, as plain text. `saving` is the way to get the methods."""
    return "\n".join(text for text, _ in _lines(document, width, saving))


def show(document: Document) -> None:
    """Print a command's result, with bold headings if standard output is a terminal."""
    saving = "--report report.html"
    if not sys.stdout.isatty():
        print(_encodable(to_text(document, saving=saving)))
        return
    from rich.console import Console
    from rich.text import Text

    lines = _lines(document, screen_width(), saving)
    styled = Text("\n").join(Text(_encodable(text), style=style) for text, style in lines)
    Console().print(styled, soft_wrap=True)


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _wrap(text: str, width: int, first: str = "", rest: str | None = None) -> list[str]:
    return textwrap.wrap(
        text,
        min(width, _PROSE_WIDTH),
        initial_indent=first,
        subsequent_indent=first if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    ) or [first.rstrip()]


def _lines(document: Document, width: int, saving: str) -> list[_Line]:
    title = _wrap(clean(document.title), width) if document.title else []
    parts = [[(text, "bold") for text in title]]
    parts.append(_list("Warnings", document.cautions(), width, "bold yellow"))
    results = Section("Results", document.findings)
    later = (*document.later_sections(), *document.supplement)
    for section in (*document.main_sections(), results, *later):
        if not section.background:
            parts += _section(section, width)
    for section in (each for each in later if each.background):
        facts = [block for block in section.blocks if isinstance(block, Facts)]
        parts += _section(Section(section.heading, facts), width)
    parts.append(_list("Notes", document.remarks(), width, "bold"))
    if document.findings and document.methods:
        closing = f"For the methods, figures and references: {saving}"
        parts.append([(text, "dim") for text in _wrap(closing, width)])
    return [line for part in parts if part for line in [_BLANK, *part]][1:]


def _list(heading: str, notes: Sequence[str], width: int, style: str) -> list[_Line]:
    lines = [x for note in notes for x in _wrap(clean(note), width, _INDENT + "- ", _INDENT * 2)]
    return [(heading, style), *((text, "") for text in lines)] if lines else []


def _section(section: Section, width: int) -> Iterator[list[_Line]]:
    indent = _INDENT if section.heading else ""
    heading = _wrap(clean(section.heading), width) if section.heading else []
    pending, room = [(text, "bold") for text in heading], width - len(indent)
    for block in filter(None, section.blocks):
        if isinstance(block, Facts):
            body = [(text, "") for text in _facts(block, room)]
        elif isinstance(block, Table):
            body = _table(block, room)
            if block.footnote:
                body += [(text, "dim") for text in _wrap(clean(block.footnote), room)]
        else:
            body = [(text, "") for text in _wrap(clean(block), room)]
        yield pending + [((indent + text).rstrip(), style) for text, style in body]
        pending = []


def _pad(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _facts(facts: Facts, width: int) -> Iterator[str]:
    labels = [clean(label) for label, _ in facts.items]
    left = max((size for size in map(cell_len, labels) if size <= width // 2), default=0)
    for label, (_, cell) in zip(labels, facts.items, strict=True):
        text = cell_text(cell)
        values = _wrap(text, width - left - len(_GAP)) if isinstance(cell, str) else [text]
        names = [label]
        if cell_len(label) > left:
            yield from _wrap(label, width)
            names = []
        for name, value in zip_longest(names, values, fillvalue=""):
            yield _pad(name, left) + _GAP + value


def _table(table: Table, width: int) -> list[_Line]:
    """Return the table, with its words wrapped narrower if that saves continuing it below."""
    found = []
    for longest in dict.fromkeys((max(20, width // 2 - 4), min(28, width // 2), 20)):
        found.append(list(_laid_out(table, width, longest)))
        if _BLANK not in found[-1]:
            break
    return min(found, key=len)


def _laid_out(table: Table, width: int, longest_words: int) -> Iterator[_Line]:
    right = numeric_columns(table)
    body = [row for row in table.rows if not is_subheading(row)]
    columns = [[cell_text(row[index]) for row in body] for index in range(len(right))]
    headings = [clean(heading) for heading in table.headings]
    # Words may wrap; numbers may not.
    cells = [
        [[text] if numeric else _wrap(text, longest_words) for text in column]
        for column, numeric in zip(columns, right, strict=True)
    ]
    sizes = [max((cell_len(text) for cell in each for text in cell), default=1) for each in cells]
    heads = [[heading] for heading in headings]
    if sum(map(max, sizes, map(cell_len, headings))) + len(_GAP) * (len(sizes) - 1) > width:
        heads = [_wrap(text, max(size, 9)) for text, size in zip(headings, sizes, strict=True)]
    sizes = [max(size, *map(cell_len, head)) for size, head in zip(sizes, heads, strict=True)]

    def row(shown: Sequence[int], stacks: Sequence[Sequence[str]]) -> Iterator[str]:
        for texts in zip_longest(*stacks, fillvalue=""):
            pairs = zip(shown, texts, strict=True)
            yield _GAP.join(_pad(text, sizes[index], right[index]) for index, text in pairs)

    for number, shown in enumerate(split_columns(sizes, width, len(_GAP))):
        if number:
            yield _BLANK
        depth = max(len(heads[index]) for index in shown)
        lowered = [[""] * (depth - len(heads[index])) + heads[index] for index in shown]
        yield from ((text, "") for text in row(shown, lowered))
        yield _GAP.join("-" * sizes[index] for index in shown), "dim"
        places = iter(range(len(body)))
        for each in table.rows:
            if is_subheading(each):
                yield from ((text, "bold") for text in _wrap(cell_text(each[0]) + ":", width))
                continue
            at = next(places)
            if len(shown) == 1 or any(columns[index][at] for index in shown[1:]):
                yield from ((text, "") for text in row(shown, [cells[x][at] for x in shown]))
