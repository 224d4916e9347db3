"""Categories that are written with digits: bands such as <40 or 40-60, grades such as 3+ or 3a."""

import math
import re
from collections.abc import Collection

MOST_BANDED_CATEGORIES = 20

_NUMBER = r"-?\d+(?:[.,]\d+)?"
_BAND = re.compile(
    rf"[<>≤≥]=?\s*{_NUMBER}.*|{_NUMBER}\s*(?:\+|(?:-|–|to)\s*<?\s*{_NUMBER})\D*|\d[a-e]\d?",
    re.IGNORECASE,
)
_MEASURED = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?\s*%?", re.IGNORECASE)
_GRADE = re.compile(r"(?:\d|10)(?:[.,]0)?")


def are_bands(texts: Collection[str]) -> bool:
    """Say whether distinct texts are categories, and not measurements with a limit or a slip."""
    texts = [text.strip() for text in texts]
    numbers = list(filter(_MEASURED.fullmatch, texts))
    # Beside plain numbers, <1 may well be a detection limit.
    if numbers and any(text.startswith(("<", "≤")) for text in texts):
        return False
    return (
        len(texts) <= MOST_BANDED_CATEGORIES
        and any(map(_BAND.fullmatch, texts))
        and all(map(_GRADE.fullmatch, numbers))
    )


def band_order(text: str) -> tuple[float, int]:
    """Return a key that puts <40 before 40-60, and that before >60 and any word."""
    number, sign = re.search(_NUMBER, text), text.strip()[:1]
    if number is None:
        return math.inf, 0
    return float(number[0].replace(",", ".")), (sign in ">≥") - (sign in "<≤")
