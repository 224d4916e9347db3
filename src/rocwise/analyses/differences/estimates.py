"""Several estimates of one measure: their intervals, their pairs, and one overall test."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.auc_estimates import hypothesis
from rocwise.analyses.common.entries import Entry, entries_of
from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.analyses.common.result import FrozenMapping, frame
from rocwise.analyses.differences.at_cutoff import AtCutoffs
from rocwise.analyses.differences.margins import judged, with_rates
from rocwise.analyses.differences.pairs import (
    HOLM,
    VERDICTS,
    ComparisonOptions,
    Pair,
    adjusted_p_values,
    verdict_code,
    with_adjusted,
)
from rocwise.core.arrays import Floats
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference import overall_tests as several
from rocwise.stats.inference.differences import Difference, Joint
from rocwise.stats.inference.many_pairs import Differences, all_differences
from rocwise.stats.inference.method import DELONG, Component, Method, describe
from rocwise.stats.inference.normal import critical_value, p_value
from rocwise.stats.inference.recipe import Estimated, Term

if TYPE_CHECKING:
    from polars import DataFrame

# Over this many pairs, nothing takes them one by one unless they are asked for.
MANY_PAIRS = 10_000
# The pairs grow as the square of the estimates, so output shows them only up to this number.
MOST_PAIRS_SHOWN = 300
_MOST_CORRELATED = 1_000
_WELCH = Component(
    "welch", "Welch's t", "Student's t on {variance}, with Welch's degrees of freedom"
)
_OVERALL_METHODS = {
    "delong": "a chi-square test (DeLong et al. 1988)",
    "cochran": "Cochran's Q (Cochran 1954)",
    "hotelling": "DeLong's chi-square statistic (DeLong et al. 1988), referred to Hotelling's "
    "T-squared distribution at the size of the smaller class",
    "homogeneity": "a chi-square test of homogeneity, which is Cochran's Q (Cochran 1954) on the "
    "statistics behind the groups' intervals",
    "bonferroni": "the smallest pairwise p-value with Bonferroni's correction",
    "overlap": "the overlap of the groups' intervals, with Bonferroni's correction",
}


def _welch(*both: Term) -> float | None:
    """Return the degrees of freedom of pROC's unpaired test, for AUCs on DeLong's variance."""
    aucs = [x for x in both if isinstance(x, EstimatedAuc) and x.uncertainty.source == DELONG]
    spread = sum(x.variance**2 / (x.n_positive + x.n_negative - 1) for x in aucs)
    return sum(x.variance for x in aucs) ** 2 / spread if len(aucs) == 2 and spread else None


@dataclass(frozen=True, eq=False)
class Estimates:
    """Named estimates of one measure: their intervals, their pairs, and the overall test.

    Attributes
    ----------
    joint
        How estimates of the same units vary together, or None for independent ones. Groups that
        share clusters give a function for it, since it grows as the square of their number.
    n_positive
        The positives behind each, from which an inconclusive verdict suggests a size.
    replicates
        A column of resampled values for each, if the differences take percentile limits.
    """

    terms: Mapping[str, Term]
    options: ComparisonOptions
    joint: Joint | Callable[[], Joint] | None = None
    n_positive: Sequence[int] = ()
    replicates: Floats | None = None
    at_cutoffs: AtCutoffs | None = None

    @cached_property
    def _joint(self) -> Joint | None:
        return self.joint() if callable(self.joint) else self.joint

    @cached_property
    def _names(self) -> list[str]:
        return list(self.terms)

    @cached_property
    def _terms(self) -> list[Term]:
        return list(self.terms.values())

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.terms), 2)

    @cached_property
    def intervals(self) -> Mapping[str, Estimate]:
        """Each estimate with its own interval."""
        level, classic = self.options.level, self.options.is_classic
        items = self.terms.items()
        return FrozenMapping(
            {k: Estimate.of(x.textbook() if classic else x, level) for k, x in items}
        )

    def are_yes_no(self, *names: str) -> bool:
        """Return whether these curves are all yes/no tests, which a margin judges on both rates."""
        return self.at_cutoffs is not None and self.at_cutoffs.yes_no >= {*names}

    @cached_property
    def _at_once(self) -> Differences | None:
        """The default differences, if there are many and none is a special case."""
        if self.n_pairs <= MANY_PAIRS or self.options.method != "auto":
            return None
        if joint := self._joint:
            keys = [key for key in joint.twins if key is not None]
            if joint.unseen is not None or joint.constant or len(set(keys)) < len(keys):
                return None
        return all_differences(self._terms, joint, critical_value(self.options.level))

    def _difference(self, i: int, j: int) -> Difference:
        if self._joint is None:
            return Difference(self._terms[i], self._terms[j])
        return self._joint.difference(self._terms, i, j)

    def _by_method(self, gap: Difference, i: int, j: int) -> tuple[Difference | Estimated, Method]:
        """Return the difference as the options ask for it, and its method."""
        found: Difference | Estimated = gap
        if self.replicates is not None:
            resampled = self.replicates[:, i] - self.replicates[:, j]
            found = gap.bootstrap(resampled, textbook=self.options.is_classic)
        elif self.options.is_classic:
            found, both = gap.textbook(), (gap.first, gap.second)
            if self.options.method == "textbook" and self.joint is None and (df := _welch(*both)):
                spread = found.uncertainty._replace(df=df)
                return replace(found, uncertainty=spread), Method(_WELCH, spread.source)
        return found, found.how(critical_value(self.options.level))

    def _pair(self, place: int, i: int, j: int) -> Pair:
        first, second, gap = self._names[i], self._names[j], self._difference(i, j)
        options, critical = self.options, critical_value(self.options.level)
        (found, how), notes = self._by_method(gap, i, j), []
        z: float | None
        if (every := self._at_once) is not None:
            limits = float(every.low[place]), float(every.high[place])
            z = float(every.statistic[place])
        else:
            limits = found.limits(critical)
            undefined = options.is_classic and found.value and not found.se
            z = None if undefined else found.statistic(0.0, critical)
        p = None if z is None else p_value(z, options.alternative)
        if not gap.se and gap.value:
            notes.append(
                f"The estimated variance of {first} minus {second} is zero, so the usual test is "
                + ('undefined. Use `method` "auto".' if z is None else "replaced by MOVER's.")
            )
        elif not gap.se and isinstance(self.joint, Joint):
            p, alike = 1.0, "rank the rows identically, as far as the classes go"
            if options.measure is not None:
                alike = "agree on every row that the measure rests on"
            notes.append(f"{first} and {second} {alike}.")
        difference = Estimate.by(how, gap.value, limits, found.se, options.level)
        pair = Pair(
            first=first,
            second=second,
            difference=replace(difference, term=gap.textbook() if options.is_classic else gap),
            statistic=z,
            p_value=p,
            notes=(*notes,),
            label=options.label,
        )
        if options.margin is None or (options.measure is None and self.are_yes_no(first, second)):
            return pair
        return judged(pair, gap, options, self.n_positive[i] if self.n_positive else None)

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        places = enumerate(combinations(range(len(self.terms)), 2))
        pairs = with_adjusted([self._pair(place, i, j) for place, (i, j) in places], self.options)
        return tuple(with_rates(pairs, self.at_cutoffs, self.options) if self.at_cutoffs else pairs)

    def pairs_of_first(self) -> list[Pair]:
        """Return the first's pairs alone, unadjusted and at no cutoff."""
        return [self._pair(j - 1, 0, j) for j in range(1, len(self.terms))]

    def entries(self, measure: str, sizes: tuple[int, int], **common: Any) -> Iterator[Entry]:
        """Yield the estimates, all of the same rows, and their pairs. `common` is for `Entry`."""
        return entries_of(measure, self.intervals, self.pairs, sizes, **common)

    def to_frame(self) -> "DataFrame":
        columns: dict[str, Any]
        on_rates = self.options.margin is not None and any(map(self.are_yes_no, self.terms))
        if on_rates or (found := self._at_once) is None:
            pairs = self.pairs
            columns = {key: [getattr(pair, key) for pair in pairs] for key in ("first", "second")}
            for name, end in (("difference", "value"), ("low", "low"), ("high", "high")):
                columns[name] = [getattr(pair.difference, end) for pair in pairs]
            for name in ("p_value", "adjusted_p_value", "verdict"):
                columns[name] = [getattr(pair, name) for pair in pairs]
            on = [" and ".join(pair.verdict_on) or None for pair in pairs]
            return frame(columns | {"verdict_on": on})
        import polars as pl

        names, margin = pl.Series(list(self.terms)), self.options.margin
        p_values = several.normal_p(found.statistic, self.options.alternative)
        columns = {"first": names.gather(found.first), "second": names.gather(found.second)}
        columns |= {"difference": found.value, "low": found.low, "high": found.high}
        columns |= {
            "p_value": p_values,
            "adjusted_p_value": adjusted_p_values(p_values, self.options),
        }
        if margin is None:
            return frame(columns).with_columns(verdict=None, verdict_on=None)
        codes = verdict_code(found.low, found.high, margin)
        table = frame(columns | {"verdict": pl.Series(VERDICTS).gather(codes)})
        return table.with_columns(verdict_on=pl.lit(self.options.label))

    def _largest_z(self) -> float:
        if self._at_once is not None:
            return float(abs(self._at_once.statistic).max())
        return max(abs(pair.statistic or 0.0) for pair in self.pairs)

    def _covariance(self) -> Floats | None:
        if (joint := self._joint) is None:
            return None
        classic = self.options.is_classic and joint.classic is not None
        return joint.classic if classic else joint.covariance

    @cached_property
    def overall(self) -> Test:
        """The test that all are equal. Two estimates have their pair's."""
        options, count, label = self.options, len(self.terms), self.options.label
        equal = "all AUCs are equal" if options.measure is None else f"no {label} differs"
        if count < 2:
            note = "Fewer than two groups have an interval, so there is nothing to compare."
            return Test(None, None, options.method, equal, notes=(note,))
        if count == 2 and (options.method != "delong" or options.alternative != "two-sided"):
            pair, stated = (
                self.pairs[0],
                hypothesis(f"difference in {label}", "0", options.alternative),
            )
            found = pair.difference
            return Test(pair.statistic, pair.p_value, found.method, stated, how=found.how)
        aucs = [each for each in self._terms if isinstance(each, EstimatedAuc)]
        note = "A difference has zero estimated variance, so the overall test is undefined."
        if options.measure is not None or len(aucs) < count:
            test = several.bonferroni_overall(self._largest_z(), count)
        elif not options.is_classic:
            test = several.default_overall(
                aucs,
                None if self.joint is None else self._covariance,
                None if callable(self.joint) and self.n_pairs > MANY_PAIRS else self._largest_z,
            )
        elif callable(self.joint) and count > _MOST_CORRELATED:
            test = several.Overall("delong")
            note = (
                f"DeLong's overall test takes at most {_MOST_CORRELATED:,} groups that share "
                'clusters. Use `method` "auto".'
            )
        else:
            test = several.classic_overall(aucs, self._covariance())
        notes, stated = (note,) if test.statistic is None else (), f"{equal}, two-sided"
        return Test(test.statistic, test.p_value, test.method, stated, df=test.df, notes=notes)

    @property
    def shown_pairs(self) -> tuple[Pair, ...]:
        return self.pairs if self.n_pairs <= MOST_PAIRS_SHOWN else ()

    def methods(self, between: str, *, overall: bool = True, label: str = "") -> list[str]:
        """Return the sentences on the differences `between` such things as "the groups of sex"."""
        options, pairs = self.options, self.shown_pairs
        what = "AUCs were" if options.measure is None else f"The {label or options.label} was"
        sentences = describe(
            f"{what} compared between {between} by", (x.difference.how for x in pairs)
        )
        if self.replicates is not None:
            sentences.append(f"There were {options.resamples:,} resamples (seed {options.seed}).")
        if pairs:
            sides = "two-sided" if options.alternative == "two-sided" else "one-sided"
            sentences.append(f"Tests are {sides}.")
        if overall and self.n_pairs > 1 and self.overall.p_value is not None:
            what = "all AUCs" if options.measure is None else "all of them"
            how = _OVERALL_METHODS[self.overall.method]
            sentences.append(f"Equality of {what} was tested by {how}.")
        return [*sentences, HOLM] if len(pairs) > 1 and options.adjust == "holm" else sentences
