"""The uncertainty of statistics of weighted or clustered rows that come in parts.

It is made of sums over rows and over clusters. One pass finds the typical weight, and a second the
rows above it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.source import Stratum
from rocwise.stats.cutoffs.effective_size import ShareSize, share_influences
from rocwise.stats.cutoffs.two_by_two import PROPORTIONS, Cells, Domains, Precision, measures
from rocwise.stats.inference.influence import ClusterSums, Linearized, effective_size
from rocwise.stats.inference.recipe import ClusterPowers, Uncertainty
from rocwise.stats.inference.shared_clusters import correlations
from rocwise.stats.inference.unsampled import Moments, heavy_sums, unseen_moves

# The arguments of `Uncertainty.of`, and a function that yields them for each statistic of a part.
Influences: TypeAlias = tuple[Linearized, Linearized | None]
Statistics: TypeAlias = Callable[[Any], Iterable[Influences]]
# Returns the (k, rows) influences of a part's positives, at 0, and negatives, at 1, or of either.
ByClass: TypeAlias = Callable[[Any], Mapping[int, Floats]]
Sums = TypeVar("Sums")


def added(each: Sequence[Sums]) -> Sums:
    """Return the sum of numbers, of arrays, or of alike tuples and lists of those."""
    first, *others = cast(Sequence[Any], each)
    if not isinstance(first, tuple | list):
        return cast(Sums, sum(others, first))
    fields = [added(own) for own in zip(first, *others, strict=True)]
    return cast(Sums, getattr(first, "_make", list)(fields))


class DesignParts(Protocol):
    """Rows in parts. Without sampling weights, each has the weight 1."""

    @property
    def clustered(self) -> bool: ...

    @property
    def lightest(self) -> Sequence[float]:
        """The least weight in each class."""

    @property
    def varied(self) -> bool:
        """Whether weights differ within a class."""

    def summed(self, work: Callable[[Any], Sums]) -> Sums:
        """Return the sum of `work(part)`, which must pickle."""

    def over_clusters(self, influences: ByClass, work: Callable[[ClusterSums], Sums]) -> Sums:
        """Return the sum of `work(sums)` over sets of whole clusters."""


class DesignUncertainty(NamedTuple):
    """A statistic's uncertainty, with each stratum's subjects and its `effective_size`."""

    subjects: Sequence[float]
    units: Sequence[float]
    uncertainty: Uncertainty

    @classmethod
    def of(cls, found: Linearized, crossed: Linearized | None) -> "DesignUncertainty":
        subjects = [each.n_subjects for each in found.strata]
        units = list(map(effective_size, found.strata))
        return cls(subjects, units, Uncertainty.of(found, crossed))

    @classmethod
    def of_moments(cls, whole: Sequence[Moments], heavy: Floats) -> "DesignUncertainty":
        spread = Uncertainty.of_sums([(x.subjects, x.sum_w2u2, x.sum_w4u4) for x in whole])
        units = [min(x.subjects, x.sum_w**2 / x.sum_w2) for x in whole]
        unseen = unseen_moves(heavy, whole)
        return cls([x.subjects for x in whole], units, spread._replace(unseen=unseen))

    def in_clusters(self, sums: ClusterPowers) -> "DesignUncertainty":
        """Return that of the same rows in clusters, which change nothing if each holds only one."""
        spread, moments = self.uncertainty, sums.moments
        if 1 < moments.clusters < sum(self.subjects):
            spread = Uncertainty.of_clusters(sums)._replace(unseen=spread.unseen)
        return self._replace(units=(1 / moments.share_squares).tolist(), uncertainty=spread)


def _moments(statistics: Statistics, part: Any) -> list[list[Moments]]:
    return [Moments.of(found) for found, _ in statistics(part)]


def _heavy_sums(statistics: Statistics, wholes: list[list[Moments]], part: Any) -> list[Floats]:
    return [heavy_sums(*each, whole) for each, whole in zip(statistics(part), wholes, strict=True)]


def summed_moments(
    parts: DesignParts, statistics: Statistics
) -> Iterator[tuple[list[Moments], Floats]]:
    """Yield the arguments of `of_moments` for each statistic. None has an empty stratum."""
    wholes = parts.summed(partial(_moments, statistics))
    heavy = [np.zeros((len(whole), 2, 3)) for whole in wholes]
    if parts.varied or len(set(parts.lightest)) > 1:
        heavy = parts.summed(partial(_heavy_sums, statistics, wholes))
    return zip(wholes, heavy, strict=True)


# Returns the strata of a part, and the calls of each.
Calls: TypeAlias = Callable[[Any], tuple[Sequence[Stratum], Sequence[Mask]]]


class _Share(NamedTuple):
    name: str
    value: float
    total: float
    varies: bool


def _cells(calls: Calls, part: Any) -> list[Array]:
    return [np.bincount(called, rows.mass, 2) for rows, called in zip(*calls(part), strict=True)]


def _share_influences(
    calls: Calls, shares: Sequence[_Share], lightest: Sequence[float], varied: bool, part: Any
) -> Iterator[Influences]:
    domains = Domains.of(*calls(part), lightest)
    for name, value, total, varies in shares:
        linearized = partial(share_influences, value, total)
        crossed = linearized(*domains.crossed(name)) if varied or not varies else None
        yield linearized(*domains.own(name)), crossed


def _one_cell_each(calls: Calls, part: Any) -> dict[int, Floats]:
    return {side: np.array([~called, called], float) for side, called in enumerate(calls(part)[1])}


def _share_sums(
    shares: Sequence[_Share], cells: ClusterSums
) -> tuple[list[tuple[ClusterPowers, ClusterPowers]], Floats]:
    """Take the mass of each cluster in each cell of the table.

    Return each share's sums as one stratum, and class by class; then the products of the clusters'
    influences on sensitivity and specificity.
    """
    domains = Domains.of([Stratum(2)] * 2, [np.array([False, True])] * 2)
    masses, found, of_classes = np.concatenate(cells.totals), [], []
    for name, value, total, _ in shares:
        inside = np.zeros(len(masses))
        inside[domains.chosen[name]] = 1
        influences = share_influences(value, total, domains.everyone, domains.right).influences[0]
        sides = (masses * (inside * influences).T).reshape(2, 2, 1, -1).sum(axis=1)
        own = ClusterSums([sides.sum(axis=0)], np.einsum("i,ij->j", inside, masses)[None] / total)
        found.append((ClusterPowers.of(own), ClusterPowers.of(ClusterSums([*sides], cells.shares))))
        of_classes += [own.totals[0][0]] if name in PROPORTIONS[:2] else []
    return found, np.einsum("ik,jk->ij", of_classes, of_classes)


def _clustered_shares(
    parts: DesignParts, calls: Calls, shares: Sequence[_Share], apart: Sequence[DesignUncertainty]
) -> tuple[list[DesignUncertainty], float]:
    """Return the shares' uncertainty in clusters, and how sensitivity and specificity correlate."""
    sums, products = parts.over_clusters(
        partial(_one_cell_each, calls), partial(_share_sums, shares)
    )
    found, both = [], len(products) == 2
    for share, each, (own, by_class) in zip(shares, apart, sums, strict=True):
        found.append(each.in_clusters(own))
        spread = found[-1].uncertainty
        if own.moments.clusters < 2:
            spread = Uncertainty(0.0, unseen=spread.unseen)
        elif both and share.name in PROPORTIONS[2:] and spread.classic is not None:
            spread = Uncertainty.of_clusters(by_class)._replace(
                unseen=spread.unseen, classic=spread.classic
            )
        found[-1] = found[-1]._replace(uncertainty=spread)
    return found, float(correlations(products)[0, 1]) if both else 0.0


def table_of_parts(parts: DesignParts, calls: Calls, level: float) -> tuple[Cells, Precision]:
    """Return the table of a rule, and `Precision.of_rows`."""
    (fn, tp), (tn, fp) = (each.tolist() for each in parts.summed(partial(_cells, calls)))
    cells = Cells(tp, fp, fn, tn)
    values, totals = measures(*cells, None), Precision.of_counts(cells).sizes
    shares = [
        _Share(name, float(values[name]), total, bool(0 < values[name] < 1))
        for name, total in totals.items()
        if total
    ]
    statistics = partial(_share_influences, calls, shares, parts.lightest, parts.varied)
    found = [DesignUncertainty.of_moments(*each) for each in summed_moments(parts, statistics)]
    correlation = 0.0
    if parts.clustered:
        found, correlation = _clustered_shares(parts, calls, shares, found)
    sizes = dict.fromkeys(PROPORTIONS, ShareSize(0.0, 0.0, 0.0))
    for share, each in zip(shares, found, strict=True):
        (subjects,), (most,), spread = each.subjects, each.units, each.uncertainty
        if share.varies and (spread.variance or spread.classic is not None):
            one_each = not parts.varied and share.name in ("ppv", "npv")
            most = share.total / min(parts.lightest) if one_each else subjects
        else:
            spread = Uncertainty(0.0, unseen=spread.unseen)
        sizes[share.name] = ShareSize.of(share.value, spread, subjects, most, level)
    return cells, Precision.of_sizes(sizes, correlation)
