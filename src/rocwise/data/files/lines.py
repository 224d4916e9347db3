"""A text file as blocks of whole lines, in UTF-8 and with line feeds alone."""

import codecs
from collections.abc import Generator, Iterator

from rocwise.core.errors import InputError
from rocwise.data.files.content import Content

BLOCK = 2**22
LONGEST_LINE = 2**24


def _decoded(content: Content, encoding: str, done: int = 0) -> Iterator[bytes]:
    with content.open() as stream:
        stream.seek(done)
        blocks = iter(lambda: stream.read(BLOCK), b"")
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))


def _utf8_blocks(content: Content) -> Iterator[bytes]:
    encoding = content.encoding or "utf-8"
    # The bytes so far, for as long as they are ASCII and so the same in any code page.
    plain: int | None = None if content.encoding else 0
    try:
        try:
            for block in _decoded(content, encoding):
                plain = plain + len(block) if plain is not None and block.isascii() else None
                yield block
        except UnicodeError:
            if plain is None:
                raise
            encoding = content.assume_code_page()
            yield from _decoded(content, encoding, plain)
    except UnicodeError as error:
        raise content.not_text(encoding) from error


def line_blocks(content: Content) -> Generator[bytes, None, None]:
    """Yield the file in blocks that end with a line feed, but for an unfinished last line."""
    rest, first = b"", True
    for block in _utf8_blocks(content):
        if b"\x00" in block:
            raise InputError(
                f"{content.name} is not a table in a format that rocwise reads: it has bytes such "
                "as NUL. Save it as CSV (UTF-8) or .xlsx or, if it is UTF-16 text, set `encoding` "
                "to 'utf-16-le' or 'utf-16-be'.",
                "encoding",
            )
        if first:
            block, first = block.removeprefix(codecs.BOM_UTF8), False
        block = rest + block
        # A carriage return at the very end may be half of a Windows line end.
        cut = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        lines, rest = block[:cut], block[cut:]
        if len(rest) > LONGEST_LINE:
            raise InputError(
                f"{content.name} has a line of over {LONGEST_LINE >> 20} MB. "
                "Save the table with one row to a line, or as Parquet.",
                "data",
            )
        if lines:
            yield _line_feeds(lines)
    # Old Windows programs end a file with Ctrl-Z.
    if rest := rest.removesuffix(b"\x1a"):
        yield _line_feeds(rest)


def _line_feeds(lines: bytes) -> bytes:
    return lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in lines else lines
