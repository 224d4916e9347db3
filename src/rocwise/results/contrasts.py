"""The differences among several AUCs: each pair, and one overall test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.arrays import Floats
from rocwise.document import Cell, Document, PValue, Section, Table
from rocwise.errors import InputError, check_choice, check_share
from rocwise.results.auc_inference import hypothesis
from rocwise.results.base import Result
from rocwise.results.estimate import Estimate, Test, with_interval
from rocwise.results.marker import Marker, check_resampling
from rocwise.source import RankedRows
from rocwise.stats import several
from rocwise.stats.difference import Difference, z_at_zero
from rocwise.stats.intervals import FEW_EVENTS, Evidence, Limits, hull
from rocwise.stats.normal import ALTERNATIVES, critical_value, last_true, p_value, probit
from rocwise.stats.resampling import percentile_limits

METHODS = ("auto", "delong", "bootstrap")
# The overall test of paired curves needs this many events for each degree of freedom.
_EVENTS_PER_DF = 3
# The power for which an inconclusive verdict suggests a size.
SETTLING_POWER = 0.8
_MOST_DOUBLINGS = 40


class Paired(NamedTuple):
    """Scores on the same rows, with the covariance of their AUCs.

    `parts` splits it into the positives' and the negatives' share, where that is possible.
    `rankings` may give each score a key that is equal for those that order all rows alike.
    """

    markers: Sequence[Marker]
    covariance: Floats
    parts: Sequence[Floats] | None = None
    rows: Sequence[RankedRows] | None = None
    rankings: Sequence[bytes | None] = ()


@dataclass(frozen=True)
class Comparing:
    """The options of a comparison, checked."""

    level: float = 0.95
    method: str = "auto"
    adjust: str = "holm"
    alternative: str = "two-sided"
    margin: float | None = None
    resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        check_share("level", self.level)
        check_choice("method", self.method, METHODS)
        check_choice("adjust", self.adjust, ("holm", "none"))
        check_choice("alternative", self.alternative, ALTERNATIVES)
        resamples, seed = check_resampling(self.resamples, self.seed)
        vars(self).update(resamples=resamples, seed=seed)
        if self.margin is not None and check_share("margin", self.margin, ends=True) > 0.5:
            raise InputError(
                f"margin is {self.margin:g}. It is a loss of AUC, such as 0.01.", "margin"
            )


@dataclass(frozen=True, repr=False, kw_only=True)
class Pair(Result):
    """The AUC of `first` minus that of `second`.

    Attributes
    ----------
    statistic, p_value, adjusted_p_value
        The test of no difference. None if the named method has no variance to test with.
    verdict
        With a margin: "non-inferior" if the interval lies above minus the margin, "inferior" if
        it lies below, and otherwise "inconclusive".
    positives_needed
        For an inconclusive verdict, roughly how many positives in all would settle it.
    """

    first: str
    second: str
    difference: Estimate
    statistic: float | None
    p_value: float | None
    adjusted_p_value: float | None = None
    verdict: str | None = None
    positives_needed: int | None = None
    notes: tuple[str, ...] = ()

    def to_document(self) -> Document:
        return Document(title="", sections=[Section("", [pairs_table([self])])], notes=self.notes)


def pairs_table(pairs: Sequence[Pair]) -> Table:
    headings = ["Pair", with_interval("Difference in AUC", pairs[0].difference.level), "p"]
    adjusted = any(pair.adjusted_p_value != pair.p_value for pair in pairs)
    judged = pairs[0].verdict is not None
    rows = []
    for pair in pairs:
        row: list[Cell] = [f"{pair.first} minus {pair.second}", pair.difference.to_cell()]
        row.append(PValue(pair.p_value))
        rows.append(row + [PValue(pair.adjusted_p_value)] * adjusted + [pair.verdict] * judged)
    return Table(headings + ["Holm p"] * adjusted + ["Verdict"] * judged, rows)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Named AUCs and how they move together. Without `covariance` they are independent.

    `replicates` holds a column of resampled AUCs for each, for the bootstrap method.
    """

    evidence: Mapping[str, Evidence]
    n_positive: Sequence[int]
    options: Comparing
    covariance: Floats | None = None
    replicates: Floats | None = None
    rankings: Sequence[bytes | None] = ()

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.evidence), 2)

    @cached_property
    def _entries(self) -> list[tuple[str, Evidence]]:
        return list(self.evidence.items())

    def _bootstrap(self, i: int, j: int, gap: Difference) -> tuple[Estimate, float]:
        assert self.replicates is not None
        level, gaps = self.options.level, self.replicates[:, i] - self.replicates[:, j]
        thin, critical = gap.method == "mover", critical_value(level)

        def limits(z: float) -> Limits:
            own = hull(percentile_limits(gaps, z), (gap.value, gap.value))
            return hull(own, gap.mover_limits(z)) if thin else own

        spread, largest = float(gaps.std(ddof=1)), -probit(0.5 / (len(gaps) + 1))
        z = z_at_zero(gap.value, limits, critical, largest)
        if abs(z) >= largest:
            # Beyond the last resample, only their spread can say how far away zero is.
            beyond = [abs(gap.value) / spread] if spread else []
            beyond += [abs(gap.statistic(critical))] if thin or not spread else []
            z = math.copysign(max(abs(z), min(beyond)), z)
        method = "bootstrap+mover" if thin else "bootstrap"
        return Estimate(gap.value, *limits(critical), spread, level, method), z

    def _pair(self, i: int, j: int) -> Pair:
        (first, one), (second, other) = self._entries[i], self._entries[j]
        options, critical = self.options, critical_value(self.options.level)
        covariance = 0.0 if self.covariance is None else float(self.covariance[i, j])
        twins = bool(self.rankings and self.rankings[i] and self.rankings[i] == self.rankings[j])
        gap = Difference(one, other, covariance, twins)
        z: float | None
        if options.method == "bootstrap":
            estimate, z = self._bootstrap(i, j, gap)
        elif options.method == "delong":
            limits = gap.delong_limits(critical)
            estimate = Estimate(gap.value, *limits, gap.se, options.level, "delong")
            z = gap.value / gap.se if gap.se else None if gap.value else 0.0
        else:
            estimate = Estimate(gap.value, *gap.limits(critical), gap.se, options.level, gap.method)
            z = gap.statistic(critical)
        p, notes = None if z is None else p_value(z, options.alternative), []
        if not gap.se and gap.value:
            notes.append(
                f"The estimated variance of {first} minus {second} is zero, so DeLong's test is "
                + ('undefined. Use method "auto".' if z is None else "replaced by Newcombe's.")
            )
        elif not gap.se and self.covariance is not None:
            p = 1.0
            notes.append(
                f"{first} and {second} rank the rows identically, as far as the classes go."
            )
        pair = Pair(
            first=first, second=second, difference=estimate, statistic=z, p_value=p, notes=(*notes,)
        )
        return pair if options.margin is None else self._judged(pair, gap, self.n_positive[i])

    def _growth_to_settle(self, gap: Difference, margin: float) -> float | None:
        """Return how many times larger a sample would show the same difference off the margin."""
        z = critical_value(self.options.level) + probit(SETTLING_POWER)

        def settles(doublings: float) -> bool:
            grown = gap.grown(2**doublings)
            low, high = (
                grown.delong_limits(z) if self.options.method == "delong" else grown.limits(z)
            )
            return low > -margin or high < -margin

        return 2 ** last_true(settles, _MOST_DOUBLINGS, 0) if settles(_MOST_DOUBLINGS) else None

    def _judged(self, pair: Pair, gap: Difference, n_positive: int) -> Pair:
        margin, found = self.options.margin or 0.0, pair.difference
        start = f"{pair.first} against {pair.second} is inconclusive."
        if self.options.method == "delong" and not gap.se and (gap.value or not gap.first.se):
            note = f'{start} An interval with no variance shows nothing; use method "auto".'
            return replace(pair, verdict="inconclusive", notes=(*pair.notes, note))
        if found.low > -margin or found.high < -margin:
            return replace(pair, verdict="non-inferior" if found.low > -margin else "inferior")
        if (growth := self._growth_to_settle(gap, margin)) is None:
            note = f"{start} If the difference stays as it is, no number of positives settles it."
            return replace(pair, verdict="inconclusive", notes=(*pair.notes, note))
        needed = max(n_positive + 1, int(float(f"{n_positive * growth:.2g}")))
        note = (
            f"{start} If the difference stays as it is, about {needed:,} positives (now "
            f"{n_positive:,}), with negatives in proportion, have an {SETTLING_POWER:.0%} chance "
            f"of showing it {'non-inferior' if gap.value > -margin else 'inferior'}."
        )
        notes = (*pair.notes, note)
        return replace(pair, verdict="inconclusive", positives_needed=needed, notes=notes)

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        pairs = [self._pair(i, j) for i, j in combinations(range(len(self.evidence)), 2)]
        adjusted = np.array([1.0 if pair.p_value is None else pair.p_value for pair in pairs])
        if self.options.adjust == "holm":
            adjusted = several.holm(adjusted)
        return tuple(
            replace(pair, adjusted_p_value=pair.p_value and p)
            for pair, p in zip(pairs, adjusted.tolist(), strict=True)
        )

    def _chi_square(self) -> tuple[float, int] | None:
        evidence = list(self.evidence.values())
        aucs = np.array([each.auc for each in evidence])
        if self.covariance is not None:
            return several.delong_chi_square(aucs, self.covariance)
        if self.options.method == "delong":
            return several.cochran_q(aucs, np.array([each.variance for each in evidence]))
        return several.homogeneity(evidence), len(evidence) - 1

    @cached_property
    def overall(self) -> Test:
        count, method = len(self.evidence), self.options.method
        if count < 2:
            note = "Fewer than two groups have an interval, so there is nothing to compare."
            return Test(None, None, method, "all AUCs are equal", notes=(note,))
        if count == 2:
            pair = self.pairs[0]
            stated = hypothesis("difference in AUC", "0", self.options.alternative)
            if method != "delong" or self.options.alternative != "two-sided":
                return Test(pair.statistic, pair.p_value, pair.difference.method, stated)
        stated = "all AUCs are equal, two-sided"
        fewest = min(each.events * each.uses_logit for each in self.evidence.values())
        thin = fewest < max(FEW_EVENTS, _EVENTS_PER_DF * (count - 1))
        paired = self.covariance is not None
        found = None if paired and thin and method != "delong" else self._chi_square()
        if found is not None:
            name = "delong" if method == "delong" else "hotelling" if paired else "homogeneity"
            p = several.chi_square_p(*found)
            if name == "hotelling":
                smallest = min(min(each[2:4]) for each in self.evidence.values())
                p = several.hotelling_p(*found, smallest)
            return Test(found[0], p, name, stated, df=found[1])
        if method == "delong":
            note = "A difference has zero estimated variance, so the overall test is undefined."
            return Test(None, None, method, stated, notes=(note,))
        z = max(abs(pair.statistic or 0.0) for pair in self.pairs)
        return Test(z, min(1.0, p_value(z) * self.n_pairs), "bonferroni", stated)
