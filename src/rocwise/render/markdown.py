"""A Document as GitHub's Markdown, in the order of a screen. Users' text is never markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from rocwise.document import Cell, Document, Facts, Figure, Section, Table, is_subheading
from rocwise.render.abridge import abridge
from rocwise.render.text import caption, cell_text, clean, numeric_columns, origin_lines, typeset

# An underscore inside a word, and the sign in "<0.0001", mean nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]|~&$#{]|<(?![\d\s])|(?<![^\W_])_|_(?![^\W_])")
_STARTS_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=>]))")
# GitHub makes links, mentions and emoji even of escaped text. A word joiner is not seen.
_LINKED = re.compile(r"[@#](?=\w)|:(?=//|[\w+-]+:)|\bwww(?=\.)", re.IGNORECASE)
# GitHub takes 65,536 characters in a comment.
_LONGEST_COMMENT = 65_000
_WORD_JOINER = "\u2060"


def to_markdown(
    document: Document, pictures: Sequence[tuple[Figure, str]] = (), n_figures: int = 0
) -> str:
    """Return the whole report. `pictures` has each figure shown, with the name of its file."""
    document = abridge(document)
    parts = list(_opening(document, pictures[:1]))
    for section in (*document.later_sections(), *document.supplement):
        parts += _section(section)
    parts += _list("Notes", document.remarks())
    if pictures[1:]:
        parts.append("## More figures")
    for number, picture in enumerate(pictures[1:], 2):
        parts += _figure(number, *picture)
    if len(pictures) < n_figures:
        parts.append(f"These are the first {len(pictures)} of {n_figures:,} figures.")
    parts += _section(Section("Methods", document.method_paragraphs()))
    parts += _list("References", document.references)
    origin = document.provenance
    parts += _section(Section("Reproduce this result", origin_lines(origin)))
    parts += map(_code, filter(None, (origin.command, origin.code)))
    return "\n\n".join(parts) + "\n"


def to_summary(document: Document) -> str:
    """Return the title, warnings, main table and results paragraphs, as for a pull request."""
    text = "\n\n".join(_opening(abridge(document), ())) + "\n"
    if len(encoded := text.encode()) <= _LONGEST_COMMENT:
        return text
    kept = encoded[:_LONGEST_COMMENT].rpartition(b"\n")[0].decode()
    return f"{kept}\n\nThe rest is in the full report.\n"


def _opening(document: Document, pictures: Sequence[tuple[Figure, str]]) -> Iterator[str]:
    if document.title:
        yield f"# {_inline(document.title)}"
    for text in document.cautions():
        yield f"> **Warning.** {_inline(text)}"
    for section in document.main_sections():
        yield from _section(section)
    for picture in pictures:
        yield from _figure(1, *picture)
    yield from _section(Section("Results", document.findings))


def _inline(cell: Cell) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", typeset(cell_text(cell)).strip())
    return _LINKED.sub(rf"\g<0>{_WORD_JOINER}", escaped)


def _paragraph(text: str) -> str:
    return _STARTS_BLOCK.sub(r"\1\\", _inline(text), count=1)


def _list(heading: str, texts: Sequence[str]) -> list[str]:
    return [f"## {heading}", "\n".join(f"- {_paragraph(x)}" for x in texts)] if texts else []


def _section(section: Section) -> Iterator[str]:
    if section.heading and section.blocks:
        yield f"## {_inline(section.heading)}"
    for block in filter(None, section.blocks):
        if isinstance(block, Facts):
            yield _table(Table(["", ""], block.items))
        elif isinstance(block, Table):
            yield _table(block)
            if block.footnote:
                yield _paragraph(block.footnote)
        else:
            yield _paragraph(block)


def _table(table: Table) -> str:
    rules = ["--:" if numeric else ":--" for numeric in numeric_columns(table)]
    rows: list[Iterable[str]] = [map(_inline, table.headings), rules]
    for row in table.rows:
        name, *values = map(_inline, row)
        rows.append([f"**{name}**" if name and is_subheading(row) else name, *values])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _figure(number: int, figure: Figure, file: str) -> list[str]:
    title, more = map(_inline, caption(figure))
    return [f"![Figure {number}]({quote(file)})", f"**Figure {number}. {title}** {more}".rstrip()]


def _code(text: str) -> str:
    return "\n".join(f"    {clean(line)}" for line in text.splitlines())
