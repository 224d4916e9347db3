"""The uncertainty of statistics of weighted rows that come in parts.

It is made of sums over rows. One pass finds the typical weight, and a second the rows above it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.source import Stratum
from rocwise.stats.cutoffs.effective_size import ShareSize, share_influences
from rocwise.stats.cutoffs.two_by_two import PROPORTIONS, Cells, Domains, Precision, measures
from rocwise.stats.inference.influence import Linearized, effective_size
from rocwise.stats.inference.recipe import Uncertainty
from rocwise.stats.inference.unsampled import Moments, heavy_sums, unseen_moves

# The arguments of `Uncertainty.of`, and a function that yields them for each statistic of a part.
Influences: TypeAlias = tuple[Linearized, Linearized | None]
Statistics: TypeAlias = Callable[[Any], Iterable[Influences]]


class WeightedParts(Protocol):
    @property
    def lightest(self) -> Sequence[float]:
        """The least weight in each class."""

    @property
    def varied(self) -> bool:
        """Whether weights differ within a class."""

    def summed(self, work: Callable[[Any], Any]) -> Floats:
        """Return the sum of `work(part)`, which must pickle."""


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


def _moments(statistics: Statistics, part: Any) -> list[list[Moments]]:
    return [Moments.of(found) for found, _ in statistics(part)]


def _heavy_sums(statistics: Statistics, wholes: list[list[Moments]], part: Any) -> list[Floats]:
    return [heavy_sums(*each, whole) for each, whole in zip(statistics(part), wholes, strict=True)]


def summed_uncertainties(parts: WeightedParts, statistics: Statistics) -> list[DesignUncertainty]:
    """Return that of each statistic. All have equally many strata, and none is empty."""
    sums = parts.summed(partial(_moments, statistics)).tolist()
    wholes = [list(map(Moments._make, strata)) for strata in sums]
    heavy = parts.summed(partial(_heavy_sums, statistics, wholes))
    return list(map(DesignUncertainty.of_moments, wholes, heavy))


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


def table_of_parts(parts: WeightedParts, calls: Calls, level: float) -> tuple[Cells, Precision]:
    """Return the table of a rule, and `Precision.of_rows`."""
    (fn, tp), (tn, fp) = parts.summed(partial(_cells, calls)).tolist()
    cells = Cells(tp, fp, fn, tn)
    values, totals = measures(*cells, None), Precision.of_counts(cells).sizes
    shares = [
        _Share(name, float(values[name]), total, bool(0 < values[name] < 1))
        for name, total in totals.items()
        if total
    ]
    found = summed_uncertainties(
        parts, partial(_share_influences, calls, shares, parts.lightest, parts.varied)
    )
    sizes = dict.fromkeys(PROPORTIONS, ShareSize(0.0, 0.0, 0.0))
    for share, each in zip(shares, found, strict=True):
        (subjects,), (most,), spread = each.subjects, each.units, each.uncertainty
        if share.varies:
            one_each = not parts.varied and share.name in ("ppv", "npv")
            most = share.total / min(parts.lightest) if one_each else subjects
        else:
            spread = Uncertainty(0.0, unseen=spread.unseen)
        sizes[share.name] = ShareSize.of(share.value, spread, subjects, most, level)
    return cells, Precision.of_sizes(sizes)
