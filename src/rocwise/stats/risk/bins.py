"""The uncertainty of many measures whose influence depends only on a row's class and bin."""

from functools import cached_property
from typing import Any

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.deferred import ends
from rocwise.core.source import Stratum
from rocwise.stats.inference.influence import ClusterSums
from rocwise.stats.inference.recipe import Limits, Uncertainty
from rocwise.stats.risk.outcomes import Outcomes

# The most sums over clusters that are held at once.
_MOST_TOTALS = 2**21
# The guard for heavy rows reads the weights in this many steps of their logarithm.
_WEIGHT_STEPS = 32


class Bins:
    """Rows counted by class and bin.

    `mass` has a row for the negatives and one for the positives, and a column for each bin that
    holds any. `bins` are the codes of those.
    """

    def __init__(self, outcomes: Outcomes, codes: Array) -> None:
        """`codes` are integers from 0, in an array that is used up."""
        self._outcomes = outcomes
        codes <<= 1
        codes += outcomes.positive
        self._codes, self._width = codes, (int(codes.max()) >> 1) + 1
        mass = self._totals(outcomes.mass)
        self.bins = np.flatnonzero(mass.any(axis=0))
        self.mass = mass[:, self.bins]

    def _totals(self, values: Array | None) -> Floats:
        return np.bincount(self._codes, values, 2 * self._width).reshape(-1, 2).T.astype(float)

    def means(self, values: Floats) -> Floats:
        """Return the mean of a value of the rows in each bin."""
        mass = self._outcomes.mass
        totals = self._totals(values if mass is None else values * mass)[:, self.bins]
        means: Floats = totals.sum(axis=0) / self.mass.sum(axis=0)
        return means

    def _centred(self, influences: Floats) -> Floats:
        if not self._outcomes.fixed_classes:
            return influences
        means = np.einsum("kcb,cb->kc", influences, self.mass) / self.mass.sum(axis=1)
        centred: Floats = influences - means[..., None]
        return centred

    def _by_code(self, influences: Floats) -> Floats:
        table = np.zeros((self._width, 2, len(influences)))
        table[self.bins] = influences.T
        return table.reshape(2 * self._width, -1)

    def uncertainties(self, influences: Floats) -> list[Uncertainty]:
        """Return those of k measures, given a (k, 2, bins) table of their influence values."""
        outcomes = self._outcomes
        if outcomes.factor is not None:
            tables = self._by_code(influences).T
            return [outcomes.of_influences(each.take(self._codes)) for each in tables]
        found = self._of_subjects if outcomes.design.cluster is None else self._of_clusters
        return list(map(outcomes.finished, found(self._centred(influences))))

    def _of_subjects(self, influences: Floats) -> list[Uncertainty]:
        outcomes, powers = self._outcomes, [self.mass, self.mass]
        if (weight := outcomes.design.weight) is not None:
            squares = weight * outcomes.mass
            powers = [self._totals(x)[:, self.bins] for x in (squares, squares * weight * weight)]
        squared = influences * influences
        pairs = zip((squared, squared * squared), powers, strict=True)
        sums = np.array([np.einsum("kcb,cb->kc", *each) for each in pairs])[..., ::-1]
        if not outcomes.fixed_classes:
            sums = sums.sum(axis=2, keepdims=True)
        return [
            Uncertainty.of_sums(list(zip(outcomes.subjects, *each, strict=True)))
            for each in sums.swapaxes(0, 1).tolist()
        ]

    def _cluster_tables(self) -> list[Any]:
        """Return a sparse (clusters, codes) table of mass for each stratum."""
        from scipy.sparse import coo_array

        outcomes, tables = self._outcomes, []
        codes = outcomes.by_stratum(self._codes)
        shape = outcomes.shares.shape[1], 2 * self._width
        for rows, own in zip(outcomes.strata, codes, strict=True):
            assert rows.cluster is not None
            mass: Floats = np.ones(len(own)) if rows.mass is None else np.asarray(rows.mass, float)
            table = coo_array((mass, (rows.cluster, own)), shape)
            # Repeated cells add up in a product, so they need not be sorted and merged first.
            table.has_canonical_format = True
            tables.append(table.tocsr())
        return tables

    def _of_clusters(self, influences: Floats) -> list[Uncertainty]:
        tables, shares, found = self._cluster_tables(), self._outcomes.shares, []
        step = max(1, _MOST_TOTALS // shares.size)
        for start in range(0, len(influences), step):
            own = self._by_code(influences[start : start + step])
            totals = [np.ascontiguousarray((table @ own).T) for table in tables]
            for each in zip(*totals, strict=True):
                found.append(Uncertainty.of(ClusterSums([x[None] for x in each], shares)))
        return found

    @cached_property
    def _by_weight(self) -> tuple[Floats, Floats]:
        """The (2, bins, steps) subjects in each step of weight, and its (2, steps) mean weight."""
        design = self._outcomes.design
        assert design.weight is not None
        logs = np.log(design.weight)
        least, most = ends(logs)
        # A weight on the edge of a step, as the heaviest is, must not fall below it by rounding.
        per_log = (_WEIGHT_STEPS - 1 + 1e-9) / (most - least or 1)
        codes = ((logs - least) * per_log).astype(np.intp)
        codes += self._codes * _WEIGHT_STEPS
        counts, mass = (
            np.bincount(codes, each, 2 * self._width * _WEIGHT_STEPS)
            .reshape(self._width, 2, -1)[self.bins]
            .swapaxes(0, 1)
            .astype(float)
            for each in (design.frequency, design.mass)
        )
        return counts, mass.sum(axis=1) / counts.sum(axis=1).clip(1)

    def unseen(self, kinds: Array, influences: Floats) -> list[Limits]:
        """Return `Outcomes.unseen` for k measures, to each of which the bins are of a few kinds.

        `kinds` is (k, bins), and `influences` is (k, 2, kinds).
        """
        if self._outcomes.textbook or not self._outcomes.has_heavy_rows:
            return [(0.0, 0.0)] * len(kinds)
        (counts, weights), found = self._by_weight, []
        for own, table in zip(kinds, influences, strict=True):
            merged = (own == np.arange(table.shape[1])[:, None]) @ counts
            side, kind, step = held = merged.nonzero()
            rows = Stratum(len(side), merged[held], weights[side, step])
            few = Outcomes(side == 1, rows, self._outcomes.fixed_classes)
            found.append(few.unseen(table[side, kind], table[1 - side, kind]))
        return found
