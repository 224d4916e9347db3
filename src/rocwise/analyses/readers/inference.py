"""The means of a reader study, their differences and the overall test."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test
from rocwise.analyses.compare.pairs import Pair, verdict_of
from rocwise.analyses.readers.design import ONLY_MODALITY, Design
from rocwise.analyses.readers.measure import ReaderMeasure
from rocwise.document import Facts
from rocwise.stats.intervals import hull, logit_limits, wald_limits
from rocwise.stats.normal import critical_value, p_value
from rocwise.stats.readers import Panel, equal_means, most_df
from rocwise.stats.several import holm
from rocwise.stats.student import t_from_z, z_from_t

WITH_SCORE = "+score"


@dataclass(frozen=True, repr=False, kw_only=True)
class ReaderMean(Estimate):
    """The readers' mean, with its degrees of freedom: None where the normal is used."""

    df: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class ReaderPair(Pair):
    """A difference of means. `statistic` is t on `df` degrees of freedom, or z if that is None."""

    df: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class FTest(Test):
    """A test whose `statistic` is F, on `df` and `denominator_df` degrees of freedom."""

    denominator_df: float

    def to_facts(self) -> Facts:
        first, (_, statistic), *rest = super().to_facts().items
        return Facts([first, (f"F ({self.df} and {self.denominator_df:.1f} df)", statistic), *rest])


def _finite(df: float) -> float | None:
    return None if math.isinf(df) else df


class Inference(NamedTuple):
    """The readers' results, and what is asked of them."""

    design: Design
    measure: ReaderMeasure
    panel: Panel
    fixed: bool
    level: float

    @property
    def most_df(self) -> float:
        rarer = min(self.design.sizes[which] for which in self.measure.classes)
        return most_df(rarer - len(self.design.blocks))

    @property
    def method(self) -> str:
        name = "obuchowski-rockette" + ("-fixed" if self.fixed else "-hillis")
        return name + "+few-cases" * math.isfinite(self.most_df)

    def _variance(self, arms: Sequence[int]) -> tuple[float, float]:
        """Return the variance and the degrees of freedom of one arm's mean, or of a difference."""
        spread = self.panel.spread(arms)
        variance, df = spread.of_mean(self.fixed)
        return variance, min(df, spread.contrasts * self.most_df)

    def value(self, arm: int) -> float:
        return float(self.panel.values[arm].mean())

    def as_one_reader(self, arm: int) -> Estimate:
        """Return an arm's mean as if a single reader had read all blocks, as an algorithm has."""
        blocks, n = self.design.blocks, len(self.design.readers)
        sizes = [
            n * n / sum(each.n_readers**2 / max(each.sizes[which], 1) for each in blocks)
            for which in (0, 1)
        ]
        variance = float(self.panel.total[arm, arm]) / n**2
        return self.measure.of_one(self.value(arm), variance, sizes, self.level)

    def mean(self, arm: int) -> ReaderMean:
        value, (variance, df) = self.value(arm), self._variance([arm])
        if not variance:
            note = (
                f"The {self.measure.label} of {self.design.arms[arm]} has no estimated variance, "
                "so its interval is that of a single reader."
            )
            one = self.as_one_reader(arm)
            return ReaderMean(
                value, one.low, one.high, 0.0, one.level, one.method, (note,), df=None
            )
        se, critical = math.sqrt(variance), t_from_z(critical_value(self.level), df)
        limits, method = logit_limits(value, se, critical), f"{self.method}+logit"
        sizes = np.mean(self.design.sizes_by_reader, axis=0)
        if self.measure.has_few_errors(value, sizes):
            # The mean is worth this many readers with cases of their own.
            worth = np.clip(self.panel.own[:, arm, arm].mean() / variance, 1, len(self.panel.own))
            score = self.measure.of_one(value, 0.0, (sizes * worth).tolist(), self.level)
            limits, method = hull(limits, (score.low, score.high)), method + WITH_SCORE
        return ReaderMean(value, *limits, se, self.level, method, df=_finite(df))

    def _pair(self, names: Sequence[str], arms: Sequence[int], pooled: Sequence[int]) -> ReaderPair:
        value, (first, second) = self.value(arms[0]) - self.value(arms[1]), names
        variance, df = self._variance(pooled)
        difference: Estimate | BareEstimate = BareEstimate(value)
        t, p, notes = None, 1.0 if abs(value) < 1e-12 else None, []
        if se := math.sqrt(variance):
            limits = wald_limits(value, se, t_from_z(critical_value(self.level), df), -1)
            difference = Estimate(value, *limits, se, self.level, self.method)
            t, p = value / se, p_value(z_from_t(value / se, df))
        else:
            notes.append(f"{first} minus {second} has no estimated variance, and so no interval.")
        return ReaderPair(
            first=first,
            second=second,
            difference=difference,  # type: ignore[arg-type]
            statistic=t,
            p_value=p,
            df=_finite(df),
            notes=tuple(notes),
            label=self.measure.label,
        )

    def _pairs(self, reference: int | None) -> Iterator[ReaderPair]:
        names, algorithm = self.design.modalities, self.design.algorithm
        for at, name in enumerate(names if algorithm else ()):
            own = min(at, len(algorithm) - 1)
            people = f"{ONLY_MODALITY} ({name})" if names[1:] else ONLY_MODALITY
            arms = len(names) + own, at
            yield self._pair((algorithm[own], people), arms, arms)
        order = sorted(range(len(names)), key=lambda at: at == reference)
        for i, j in combinations(order, 2):
            yield self._pair((names[i], names[j]), (i, j), order)

    def pairs(
        self, reference: int | None, margin: float | None, adjust: str
    ) -> Iterator[ReaderPair]:
        pairs = list(self._pairs(reference))
        p_values = np.array([pair.p_value or 1.0 for pair in pairs])
        adjusted = holm(p_values) if adjust == "holm" else p_values
        for pair, p in zip(pairs, adjusted.tolist(), strict=True):
            found = pair.difference
            low, high = (found.low, found.high) if found.se else (-1, 1)
            verdict = None if margin is None else verdict_of(low, high, margin)
            yield replace(pair, adjusted_p_value=pair.p_value and p, verdict=verdict)

    def overall(self) -> Test:
        arms = self.design.main_arms
        compared = "all modalities" if self.design.modalities[1:] else "algorithm and readers"
        stated, method = f"{compared} have the same {self.measure.label}", self.method
        if len(arms) == 1:
            note = "There is one modality, so there is nothing to compare."
            return Test(None, None, method, notes=(note,))
        variance, df = self._variance(arms)
        means, contrasts = np.array([self.value(arm) for arm in arms]), len(arms) - 1
        if not variance:
            note = "The differences have no estimated variance, so there is no statistic."
            return Test(None, 1.0 if np.ptp(means) < 1e-12 else None, method, stated, notes=(note,))
        statistic, p = equal_means(means, variance, df)
        if math.isinf(df):
            return Test(statistic * contrasts, p, method, stated, contrasts)
        return FTest(statistic, p, method, stated, contrasts, denominator_df=df)
