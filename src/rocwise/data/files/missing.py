"""The further values that the user says mean missing."""

import contextlib
import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from rocwise.data.column import Column
from rocwise.data.files.table import visible


def _as_number(text: str) -> float | None:
    with contextlib.suppress(ValueError):
        # A comma before three digits may separate thousands, so it matches as text alone.
        return float(re.sub(r",(?!\d{3}$)", ".", text.replace("−", "-")))
    return None


class MissingCodes:
    """Codes match as text in any letter case, and as numbers: 999 is also 999.0."""

    def __init__(self, codes: Sequence[str | float]) -> None:
        self.texts = {visible(str(code)).lower() for code in codes}
        self.numbers = [number for number in map(_as_number, self.texts) if number is not None]

    def __contains__(self, text: str) -> bool:
        if not self.texts:
            return False
        folded = visible(text).lower()
        return folded in self.texts or _as_number(folded) in self.numbers

    def mark(self, column: Column) -> Column:
        """Return a typed column with its coded values marked as missing."""
        if not self.texts:
            return column
        if column.labels is not None:
            coded = np.isin(column.values, [i for i, x in enumerate(column.labels) if x in self])
        elif column.values.dtype.kind == "f":
            with np.errstate(over="ignore"):
                coded = np.isin(column.values, np.array(self.numbers, column.values.dtype))
        else:
            whole = {int(text) for text in self.texts if re.fullmatch(r"[+-]?\d+", text)}
            whole |= {int(x) for x in self.numbers if x.is_integer() and abs(x) < 2**53}
            coded = np.zeros(len(column.values), bool)
            for code in whole:
                coded |= column.values == code
        missing = coded if column.missing is None else coded | column.missing
        return dataclasses.replace(column, missing=missing, coded=coded)
