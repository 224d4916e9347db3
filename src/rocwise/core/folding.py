"""Which spellings are the same label."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(\.0*)?")
_BOOLEANS = {"true": "1", "false": "0"}


def fold_text(label: object) -> str:
    """Return a label without letter case or surrounding spaces."""
    return unicodedata.normalize("NFKC", str(label).strip()).casefold()


def fold_texts(labels: Iterable[str]) -> list[str]:
    """Return `fold_text` of many texts, without a Python call for each."""
    normal = map(partial(unicodedata.normalize, "NFKC"), map(str.strip, labels))
    return list(map(str.casefold, normal))


def fold(label: object) -> str:
    """Return what is left of a label when 1, 1.0 and TRUE are the same too."""
    text = fold_text(label).replace("−", "-")
    # Other numerals stay as written, since 3.1 and 3.10, or 7 and 007, may be different codes.
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    return _BOOLEANS.get(text, text)
