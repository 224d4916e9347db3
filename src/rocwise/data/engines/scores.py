"""One type and one scale for a score that was read in pieces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.core.scale import Scale


@dataclass
class ScoreSurvey:
    """The scales and types of the pieces so far, and their largest integer by magnitude."""

    name: str = ""
    scales: list[Scale] = field(default_factory=list)
    types: set[np.dtype[Any]] = field(default_factory=set)
    widest: int = 0

    def add(self, name: str, scale: Scale, pieces: Iterable[Array]) -> None:
        self.name = name
        if scale not in self.scales:
            self.scales.append(scale)
        for piece in filter(len, pieces):
            self.types.add(piece.dtype)
            if piece.dtype.kind in "iu":
                self.widest = max(self.widest, int(piece.min()), int(piece.max()), key=abs)


class Keying(NamedTuple):
    """The way from the pieces of a score to its keys."""

    name: str
    scale: Scale
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, surveys: Sequence[ScoreSurvey]) -> "Keying":
        name, scales = surveys[0].name, [scale for each in surveys for scale in each.scales]
        if any(scale.order != scales[0].order for scale in scales):
            raise InputError(
                f"The categories of {name} are not the same throughout. Set `score_order` to its "
                "labels, lowest first.",
                "score_order",
            )
        limits = {stand_in: text for scale in scales for stand_in, text in scale.limits.items()}
        dtype = np.result_type(*{kind for each in surveys for kind in each.types} or [np.float64])
        widest = max((each.widest for each in surveys), key=abs)
        if dtype.kind == "f" and abs(widest) > 2**53:
            dtype = np.dtype(np.uint64 if widest >= 2**63 else np.int64)
        return cls(name, Scale(scales[0].direction, scales[0].order, limits), dtype)

    def keys(self, pieces: Sequence[Array]) -> Array:
        """Return a new array of the keys of all pieces."""
        return self.scale.to_keys(np.concatenate([*map(self._cast, pieces)]))

    def scores(self, pieces: Sequence[Array]) -> Array:
        cast = [*map(self._cast, pieces)]
        return np.asarray(cast[0]) if len(cast) == 1 else np.concatenate(cast)

    def _cast(self, piece: Array) -> Array:
        if piece.dtype == self.dtype:
            return piece
        with np.errstate(invalid="ignore"):
            cast = (piece := np.asarray(piece)).astype(self.dtype)
        if not np.array_equal(cast, piece):
            raise InputError(
                f"{self.name} has whole numbers beyond 2^53, and other values that no 64-bit type "
                "holds exactly beside them. Subtract a constant, or replace them by their ranks."
            )
        return cast
