"""Detection limits such as <0.08, which rank beyond every measured value."""

import math
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError, counted, listing
from rocwise.data.files.notation import Parsed
from rocwise.data.files.table import RawCell, RawCells, number_text


class _Bound(NamedTuple):
    """A limit or a measured value, negated on the upper side so that both sides read alike."""

    value: float
    inclusive: bool
    cell: RawCell


class Side:
    """The limits at one end of a column, and the measured value nearest to that end."""

    def __init__(self, name: str, *, upper: bool) -> None:
        self.name = name
        self.sign = -1 if upper else 1
        self.signs = (">", "≥", ">=") if upper else ("<", "≤", "<=")
        self.end = "above" if upper else "below"
        self.limits: dict[tuple[float, bool], _Bound] = {}
        self.measured: _Bound | None = None
        self.count = 0
        self.settled: _Bound | None = None

    def add(self, parsed: Parsed, measured: Floats, cells: RawCells) -> None:
        """Take note of a batch. `measured` is its values, with NaN in place of the limits."""
        extreme = (np.fmin if self.sign > 0 else np.fmax).reduce(measured, initial=np.nan)
        value = self.sign * float(extreme)
        if not math.isnan(value) and (self.measured is None or value < self.measured.value):
            self.measured = _Bound(value, True, cells[int(np.argmax(measured == extreme))])
        for sign in self.signs:
            positions = parsed.limits[parsed.signs == sign] if len(parsed.limits) else parsed.limits
            self.count += len(positions)
            for limit, first in zip(
                *np.unique(parsed.values[positions], return_index=True), strict=True
            ):
                key = (self.sign * float(limit), sign != self.signs[0])
                self.limits.setdefault(key, _Bound(*key, cells[positions[first]]))

    def settle(self, other: "Side") -> tuple[float, str] | None:
        """Return the stand-in value and its name, or refuse limits that cannot be ranked."""
        if not self.limits:
            return None
        widest = self.limits[max(self.limits)]
        rivals = [self.measured] if self.measured else []
        rivals += [each._replace(value=-each.value) for each in other.limits.values()]
        for rival in rivals:
            touching = rival.value == widest.value and rival.inclusive and widest.inclusive
            if rival.value < widest.value or touching:
                raise InputError(
                    f"Column {self.name!r} has {widest.cell} and {rival.cell}, so which of the two "
                    "is lower is unknown. Give every value beyond the limit as that limit, or "
                    "replace the limit by a number."
                )
        if self.settled is not None and self.settled != widest:
            raise InputError(
                f"Column {self.name!r} has {self.settled.cell} and, much later, {widest.cell}. "
                "In a file read in parts, write all of them as the wider limit."
            )
        self.settled = widest
        return self.sign * math.nextafter(widest.value, -math.inf), self._label(widest)

    def _label(self, bound: _Bound) -> str:
        return self.signs[2 * bound.inclusive] + number_text(self.sign * bound.value + 0.0)

    def note(self) -> str:
        """Say how the limits were ranked."""
        labels = [self._label(self.limits[key]) for key in sorted(self.limits)]
        tied = f", tied as {labels[-1]}" if len(labels) > 1 else ""
        return (
            f"Column {self.name!r} has {counted(self.count, 'value')} given as {listing(labels)}, "
            f"ranked {self.end} all measured values{tied}."
        )
