"""The power of a fully crossed reader study, from a pilot (Hillis, Obuchowski and Berbaum 2011)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.stats.readers import Panel, pooled

MOST_CASES = 1_000_000
UPPER_LEVEL = 0.8
# Stands in for infinity, which SciPy's noncentral t does not take.
_MOST_DF = 1e6
_NO_OVERLAP = 1e-12


class Components(NamedTuple):
    """The variance of one reader's difference between two arms.

    `readers` is the part that no number of cases removes, and may be estimated below zero. Over
    the number of cases, `own` is the error variance and `shared` the covariance of two readers.
    `most_readers` is the one-sided limit of `readers` at `UPPER_LEVEL`.
    """

    readers: float
    own: float
    shared: float
    most_readers: float = 0.0

    @classmethod
    def of(cls, panel: Panel, overlap: Panel, arms: Sequence[int]) -> "Components":
        """Take them from a pilot, whose covariances would be `overlap` if one case's were all 1."""
        from scipy.special import chdtri

        whole, n = panel.spread(arms), len(panel.own)
        (own, total), (of_own, of_total) = ((x.own.sum(axis=0), x.total) for x in (panel, overlap))
        own, shared = (
            pooled(found / np.where(expected > _NO_OVERLAP, expected, np.inf), arms)
            for found, expected in ((own, of_own), (total - own, of_total - of_own))
        )
        readers = whole.observed - whole.own + max(whole.shared, 0)
        df = whole.contrasts * (n - 1)
        most = readers + whole.observed * (df / float(chdtri(df, UPPER_LEVEL)) - 1)
        return cls(readers, own, min(max(shared, 0), own), most)


class ReaderPower(NamedTuple):
    """A test of a difference that is `effect` from its null value, with `tail` on each side."""

    components: Components
    effect: float
    tail: float
    sides: int
    fixed: bool

    def reached(self, n_readers: int, cases: Array) -> Floats:
        from scipy.special import nctdtr, stdtrit

        readers, own, shared, _ = self.components
        apart = ((0 if self.fixed else max(readers, 0)) + (own - shared) / cases) / n_readers
        variance = apart + shared / cases
        df = (n_readers - 1) * (variance / np.maximum(apart, variance * 1e-9)) ** 2
        df = np.where(self.fixed, _MOST_DF, np.minimum(df, _MOST_DF))
        critical, centre = stdtrit(df, self.tail), self.effect / np.sqrt(variance)
        # Far in a tail SciPy gives NaN: there the test always rejects, or never does.
        power: Floats = np.nan_to_num(nctdtr(df, -centre, critical), nan=1.0)
        if self.sides == 2:
            power += np.nan_to_num(nctdtr(df, centre, critical), nan=0.0)
        return power.clip(max=1.0)

    def cases(self, n_readers: int, power: float, fewest: int) -> int | None:
        """Return the fewest cases that reach the power, or None.

        More cases can lower the power, by lowering the degrees of freedom, so this scans.
        """
        low, high = fewest, MOST_CASES
        while True:
            sizes = np.unique(np.geomspace(low, high, 60).round()).astype(int)
            enough = self.reached(n_readers, sizes) >= power
            if not enough.any():
                return None
            first = int(enough.argmax())
            if not first or sizes[first] - sizes[first - 1] == 1:
                return int(sizes[first])
            low, high = sizes[first - 1], sizes[first]
