"""The options of resampling, and the percentile bootstrap of a measure of one curve."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import Estimate
from rocwise.core.arrays import Floats
from rocwise.core.counts import Steps
from rocwise.core.errors import InputError
from rocwise.core.source import RankedRows
from rocwise.options.inference import METHOD, RESAMPLES, SEED
from rocwise.render.progress import track
from rocwise.samples.marker import Marker
from rocwise.stats.inference.method import PERCENTILE, Method
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import hull
from rocwise.stats.inference.resampling import (
    OfBatch,
    Units,
    one_by_one,
    paired_replicates,
    percentile_limits,
)


class Resampling(NamedTuple):
    """`resamples` and `seed` as the user gave them: None where left out."""

    resamples: int | None
    seed: int | None

    def settled(self) -> tuple[int, int]:
        """Return both, checked and with their defaults."""
        resamples, seed = self
        return (
            RESAMPLES.default if resamples is None else RESAMPLES.checked(resamples),
            SEED.default if seed is None else SEED.checked(seed),
        )

    @property
    def given(self) -> list[str]:
        return [name for name, value in self._asdict().items() if value is not None]

    def refuse(self, fix: str) -> None:
        """Raise if either was given, for a call that resamples nothing."""
        for name in self.given:
            raise InputError(
                f"`{name}` has no effect, because nothing here is resampled. {fix}, or leave "
                f"`{name}` out.",
                name,
            )


class Percentile(NamedTuple):
    resamples: int
    seed: int

    @classmethod
    def of(cls, method: str, resamples: int | None, seed: int | None) -> "Percentile | None":
        """Return the bootstrap if `method` is "textbook"; otherwise refuse its options."""
        resampling = Resampling(resamples, seed)
        if METHOD.checked(method) == "textbook":
            return cls(*resampling.settled())
        resampling.refuse('Set `method` to "textbook"')
        return None

    def replicates(self, measure: OfBatch, marker: Marker) -> Floats:
        units = Units.of(marker.steps("The bootstrap"), marker.source.rows)
        return units.replicates(*self, track, measure)

    def of_each(
        self, measure: OfBatch, markers: Iterable[Marker], rows: Sequence[RankedRows]
    ) -> Floats:
        """Return a column for each curve: of the same resampled `rows`, or else resampled apart."""
        if rows:
            return paired_replicates(rows, *self, track, measure)
        columns = [
            self._replace(seed=self.seed + (place << 54)).replicates(measure, marker)
            for place, marker in enumerate(markers)
        ]
        return np.column_stack([column[: min(map(len, columns))] for column in columns])

    def estimate(
        self, statistic: Callable[[Steps], float], marker: Marker, value: float, level: float
    ) -> Estimate:
        found = self.replicates(partial(one_by_one, statistic), marker)
        limits = hull(percentile_limits(found, critical_value(level)), (value, value))
        drawn = "clusters" if marker.design_option == "cluster" else "each class"
        words = (
            f"{PERCENTILE.words}, with {self.resamples:,} resamples of {drawn} (seed {self.seed})"
        )
        how = Method(PERCENTILE._replace(words=words))
        return Estimate.by(how, value, limits, float(found.std(ddof=1)), level)
