"""Users' text in a figure: never read as mathematics, and set in fonts that have its letters."""

import functools
import os
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_found: list[FT2Font] = []


@functools.cache
def _font_files() -> list[str]:
    """List the fonts afresh: Matplotlib's own list lacks any installed since its first run."""

    def rank(path: str) -> tuple[bool, bool, str]:
        return "sans" not in path.lower(), "regular" not in path.lower(), path

    return sorted(font_manager.findSystemFonts(), key=rank)


def _fonts() -> Iterator[FT2Font]:
    # One font serves all the letters that it has, so that they match.
    yield from _found
    for path in _font_files():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # A font of last resort has a box for every letter.
        if font.scalable and not font.family_name.lstrip(".").startswith("Last"):
            yield font


@functools.cache
def _family_with(letter: str) -> str | None:
    """Return a font family for a letter, or None if Matplotlib's default or no font has it."""
    default = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    if default.get_char_index(ord(letter)):
        return None
    font = next((each for each in _fonts() if each.get_char_index(ord(letter))), None)
    if font is None:
        return None
    if font not in _found:
        font_manager.fontManager.addfont(os.fsdecode(font.fname))
        _found.append(font)
    return font.family_name


def as_written(*texts: str) -> dict[str, Any]:
    """Return the properties of a Matplotlib text that shows `texts` as they are."""
    letters = (letter for text in texts for letter in text if not letter.isascii())
    extra = dict.fromkeys(filter(None, map(_family_with, letters)))
    fonts = {"fontfamily": [*matplotlib.rcParams["font.family"], *extra]} if extra else {}
    return {"parse_math": False, **fonts}
