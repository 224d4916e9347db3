"""How the statistics of groups, or of the two classes, move together when they share clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.stats.inference.influence import ClusterSums
from rocwise.stats.inference.recipe import cluster_influences

# Influences that cancel within each cluster leave a smaller error than this, by rounding alone.
_ROUNDING = 1e-13


def _inverse_norms(products: Floats) -> Floats:
    norms = np.sqrt(products.diagonal())
    inverse: Floats = 1 / np.where(norms > _ROUNDING, norms, np.inf)
    return inverse


def correlations(products: Floats) -> Floats:
    """Return those of shares, given the products of their influences. A constant one has none."""
    scale = _inverse_norms(products)
    return products * scale * scale[:, None]


class GroupProducts(NamedTuple):
    """Sums over clusters for every two groups, on whose statistics a cluster has influences a, b.

    `classic` sums ab. With the leverage divided out, the others sum ab, a²b² and a³b. All add over
    any split of the clusters.
    """

    clusters: int
    classic: Floats
    products: Floats
    even: Floats
    odd: Floats

    @classmethod
    def of(cls, groups: Sequence[ClusterSums], clusters: Sequence[Array]) -> "GroupProducts":
        """Take each group's sums for one statistic, and the identifiers of their clusters."""
        from scipy.sparse import csr_array

        held, codes = np.unique(np.concatenate(clusters), return_inverse=True)
        starts = np.cumsum([0, *map(len, clusters)])
        plain, units = (
            csr_array((np.concatenate(rows), codes, starts), shape=(len(groups), len(held)))
            for rows in (
                [np.sum(each.totals, axis=0)[0] for each in groups],
                [cluster_influences(each)[0] for each in groups],
            )
        )
        squares = units.power(2)
        pairs = (plain, plain), (units, units), (squares, squares), (units.power(3), units)
        return cls(len(held), *((left @ right.T).toarray() for left, right in pairs))

    def correlation(self) -> Floats:
        return correlations(self.classic)

    def scaled(self, errors: Floats) -> tuple[Floats, Floats, Floats]:
        """Return `products`, `even` and `odd` for statistics with these standard errors."""
        b = errors * _inverse_norms(self.products)
        a = b[:, None]
        return self.products * a * b, self.even * (a * b) ** 2, self.odd * a**3 * b
