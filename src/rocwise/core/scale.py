"""The way between a user's scores and the keys that they are counted by."""

import math
import numbers
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.counts import Mass, ScoreCounts, ScoreRange, flip
from rocwise.core.errors import InputError, listing
from rocwise.core.folding import fold

Direction: TypeAlias = Literal["higher", "lower"]
DIRECTIONS = ("higher", "lower")
Cutoff: TypeAlias = int | float | str


@dataclass(frozen=True)
class Scale:
    """Which way a score points, and the names of its values.

    With `order`, a score is a position in it. `limits` names the stand-ins of detection limits.
    """

    direction: Direction = "higher"
    order: tuple[Cutoff, ...] | None = None
    limits: Mapping[float, str] = field(default_factory=dict)

    @property
    def operator(self) -> Literal[">=", "<="]:
        return ">=" if self.direction == "higher" else "<="

    def to_keys(self, scores: Array) -> Array:
        """Turn scores into keys, in place."""
        return flip(scores, out=scores) if self.direction == "higher" else scores

    def to_scores(self, keys: Array) -> Array:
        return flip(keys) if self.direction == "higher" else keys

    def to_cutoffs(self, keys: Array) -> Array:
        """Return keys as the user knows them: numbers, or objects where values have names."""
        scores = self.to_scores(keys)
        if self.order is not None:
            named: Array = np.array(self.order, dtype=object)[scores]
            return named
        if not self.limits:
            return scores
        named = scores.astype(object)
        for stand_in, name in self.limits.items():
            named[scores == stand_in] = name
        return named

    def position(self, cutoff: object) -> int | float:
        """Return the score that a user's cutoff stands for."""
        if self.order is not None:
            names = [fold(name) for name in self.order]
            if fold(cutoff) in names:
                return names.index(fold(cutoff))
            raise InputError(
                f"`cutoff` is {cutoff!r}, but the score's categories are {listing(self.order)}. "
                "Set it to one of them.",
                "cutoff",
            )
        for stand_in, name in self.limits.items():
            if cutoff == name:
                return stand_in
        if not isinstance(cutoff, numbers.Real) or math.isnan(cutoff):
            raise InputError(f"`cutoff` is {cutoff!r}. Set it to a number.", "cutoff")
        return int(cutoff) if isinstance(cutoff, numbers.Integral) else float(cutoff)

    def threshold(self, cutoff: object, *, inclusive: bool = True) -> "Threshold":
        """Return the rule at a user's cutoff, unless a detection limit hides its outcome."""
        position = self.position(cutoff)
        for stand_in, name in self.limits.items():
            beyond = position < stand_in if name[0] in "<≤" else position > stand_in
            if beyond:
                raise InputError(
                    f"cutoff {cutoff} lies beyond the detection limit {name}, so those rows "
                    "could fall on either side of it. Choose a cutoff in the measured range.",
                    "cutoff",
                )
        return Threshold(self, position, inclusive)


def as_stored(cutoff: int | float, dtype: np.dtype[np.generic]) -> int | float:
    """Round a cutoff for float32 scores as NumPy and pandas do, so that 0.7 meets a stored 0.7."""
    return float(np.float32(cutoff)) if dtype == np.float32 and abs(cutoff) < 3e38 else cutoff


class Threshold(NamedTuple):
    """A rule that calls rows positive. Apart from `as_stored`, it compares exactly across types."""

    scale: Scale
    position: int | float
    inclusive: bool = True

    def rejects(self, key: np.generic) -> bool:
        score = self.scale.to_scores(np.asarray(key)).item()
        position = as_stored(self.position, key.dtype)
        if score == position:
            return not self.inclusive
        return bool(score < position) == (self.scale.direction == "higher")

    def called(self, part: ScoreRange) -> tuple[Mass, Mass]:
        return self.called_among(part.counts)

    def called_among(self, counts: ScoreCounts) -> tuple[Mass, Mass]:
        """Return the mass of the positives and of the negatives that it calls positive."""
        tp, fp = (
            tally.mass_before(np.array(bisect_left(tally.keys, True, key=self.rejects))).item()
            for tally in counts
        )
        return tp, fp
