"""A text file as blocks of whole lines, in UTF-8 and with line feeds alone."""

import codecs
import math
import re
from collections.abc import Generator, Iterator

from rocwise.errors import InputError
from rocwise.inputs.files.content import Content

BLOCK = 2**22
LONGEST_LINE = 2**24

_SAMPLE = 2**16
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _encoding(block: bytes) -> str | None:
    """Name the encoding of the first block that is not plain ASCII."""
    from charset_normalizer import from_bytes

    # The sample starts near the first telling byte and ends between two characters.
    telling = re.search(rb"[\x00\x80-\xff]", block)
    start = max(0, telling.start() - 64) // 2 * 2 if telling else 0
    sample = block[start : start + _SAMPLE]
    if len(sample) == _SAMPLE or len(block) == BLOCK:
        while len(sample) > 2 and not sample[-2:].isascii():
            sample = sample[:-2]
    wide = sample[:256].count(0) > len(sample[:256]) / 8 or sample[:2] in _UTF16_MARKS
    candidates = ["utf_16", "utf_16_le", "utf_16_be"] if wide else ["utf_8", "cp1252"]
    matches = from_bytes(sample, cp_isolation=candidates, threshold=math.inf)
    # Valid UTF-8 is UTF-8, however odd it looks: by looks alone, a lone ≤ passes for Windows-1252.
    best = matches["utf_8"] if any(x.encoding == "utf_8" for x in matches) else matches.best()
    return best.encoding if best else None


def _utf8_blocks(content: Content) -> Iterator[bytes]:
    decoder, encoding = None, None
    not_text = InputError(
        f"{content.name} is not a table in a format that rocwise reads: it has bytes that are not "
        "UTF-8, UTF-16 or Windows-1252 text, such as NUL. Save it as CSV (UTF-8) or .xlsx.",
        "data",
    )
    with content.open() as stream:
        try:
            while block := stream.read(BLOCK):
                if decoder is None and (not block.isascii() or b"\x00" in block):
                    if (encoding := _encoding(block)) is None:
                        raise not_text
                    decoder = codecs.getincrementaldecoder(encoding)()
                if decoder is not None:
                    block = decoder.decode(block).encode()
                    if b"\x00" in block:
                        raise not_text
                yield block
            if decoder is not None:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise InputError(
                f"{content.name} starts as {encoding} text, but is cut short or goes on in another "
                "encoding. Save it again as CSV (UTF-8).",
                "data",
            ) from error


def line_blocks(content: Content) -> Generator[bytes, None, None]:
    """Yield the file in blocks that end with a line feed, but for an unfinished last line."""
    rest, first = b"", True
    for block in _utf8_blocks(content):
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
