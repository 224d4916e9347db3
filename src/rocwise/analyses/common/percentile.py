"""The textbook's interval for a measure of one curve: the percentile bootstrap."""

from collections.abc import Callable
from typing import NamedTuple

from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.common.resampling_options import Resampling
from rocwise.core.arrays import Floats
from rocwise.core.counts import Steps
from rocwise.datasets.marker import Marker
from rocwise.options.inference import METHOD
from rocwise.render.progress import track
from rocwise.stats.measured import replicates
from rocwise.stats.method import PERCENTILE, Method
from rocwise.stats.normal import critical_value
from rocwise.stats.recipe import hull
from rocwise.stats.resampling import Units, percentile_limits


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

    def replicates(self, statistic: Callable[[Steps], float], marker: Marker) -> Floats:
        units = Units.of(marker.steps("The bootstrap"), marker.source.rows)
        return replicates(statistic, units, *self, track)

    def estimate(
        self, statistic: Callable[[Steps], float], marker: Marker, value: float, level: float
    ) -> Estimate:
        found = self.replicates(statistic, marker)
        limits = hull(percentile_limits(found, critical_value(level)), (value, value))
        drawn = "clusters" if marker.design_option == "cluster" else "each class"
        words = (
            f"{PERCENTILE.words}, with {self.resamples:,} resamples of {drawn} (seed {self.seed})"
        )
        how = Method(PERCENTILE._replace(words=words))
        return Estimate.by(how, value, limits, float(found.std(ddof=1)), level)
