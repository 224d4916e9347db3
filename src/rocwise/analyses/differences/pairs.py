"""The differences among several AUCs, or other measures: each pair, and one overall test."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from rocwise.analyses.common.auc_estimates import hypothesis
from rocwise.analyses.common.estimate import Estimate, Test, with_interval
from rocwise.analyses.common.percentile import Percentile
from rocwise.analyses.common.result import INTERNAL, FrozenMapping, Result, frame
from rocwise.analyses.cutoff.operating_point import TableOptions
from rocwise.analyses.differences.at_cutoff import CLASS_RATES, RATE_LABELS, AtCutoffs
from rocwise.analyses.differences.measures import NamedMeasure, bootstraps
from rocwise.core.arrays import Floats
from rocwise.document import Cell, Document, Provenance, PValue, Section, Table
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ADJUST, ALTERNATIVE, LEVEL, RESAMPLES, SEED
from rocwise.samples.sample import Sample
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference import overall_tests as several
from rocwise.stats.inference.differences import Difference, Joint, growth_to_settle
from rocwise.stats.inference.many_pairs import Differences, all_differences
from rocwise.stats.inference.method import DELONG, Component, Method, describe
from rocwise.stats.inference.normal import critical_value, p_value, probit
from rocwise.stats.inference.recipe import Estimated, Limits, Term, Uncertainty

if TYPE_CHECKING:
    from polars import DataFrame

# The power for which an inconclusive verdict suggests a size.
SETTLING_POWER = 0.8
# Over this many pairs, nothing takes them one by one unless they are asked for.
MANY_PAIRS = 10_000
# The pairs grow as the square of the estimates, so output shows them only up to this number.
MOST_PAIRS_SHOWN = 300
_MOST_CORRELATED = 1_000
_VERDICTS = ("inconclusive", "non-inferior", "inferior")
HOLM = "Pairwise p-values were adjusted (Holm 1979); the intervals were not."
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


@dataclass(frozen=True)
class ComparisonOptions:
    """The options of a comparison."""

    level: float = LEVEL.default
    method: str = "auto"
    adjust: str = ADJUST.default
    alternative: str = ALTERNATIVE.default
    margin: float | None = None
    resamples: int = RESAMPLES.default
    seed: int = SEED.default
    measure: NamedMeasure | None = None
    at_cutoff: TableOptions | None = None

    @property
    def label(self) -> str:
        return "AUC" if self.measure is None else self.measure.label

    @property
    def is_classic(self) -> bool:
        """Whether intervals and tests are the classic ones, with no correction or guard."""
        return self.method in ("textbook", "delong")

    @property
    def table_options(self) -> TableOptions:
        """How the tables at a cutoff are measured: as in `at_cutoff`, or else by default."""
        method = "textbook" if self.method == "textbook" else PROPORTION_METHOD.default
        return self.at_cutoff or TableOptions(self.level, None, method)

    @property
    def percentile(self) -> Percentile | None:
        """The textbook's bootstrap, for the measures that have one."""
        return Percentile(self.resamples, self.seed) if self.method == "textbook" else None

    def provenance(self, sample: Sample) -> Provenance:
        return sample.provenance(self.seed if bootstraps(self.method, self.measure) else None)


@dataclass(frozen=True, repr=False, kw_only=True)
class Pair(Result):
    """The AUC, or another measure, of `first` minus that of `second`.

    Attributes
    ----------
    statistic, p_value, adjusted_p_value
        The test of no difference. None if the named method has no variance to test with.
    verdict
        With a margin: "non-inferior" if the interval lies above minus the margin, "inferior" if
        it lies below, and otherwise "inconclusive". Scores with two values are judged on both
        sensitivity and specificity, and get the worse verdict of the two.
    verdict_on
        The measures that have this verdict, such as ("sensitivity",).
    positives_needed
        For an inconclusive verdict, roughly how many positives in all would settle it.
    at_cutoff
        With cutoffs: a `Pair` for "sensitivity", "specificity", "ppv" and "npv", or None for a
        predictive value that one of the two lacks. Each rate's p-values are adjusted on their own.
    """

    first: str
    second: str
    difference: Estimate
    statistic: float | None
    p_value: float | None
    adjusted_p_value: float | None = None
    verdict: str | None = None
    verdict_on: tuple[str, ...] = ()
    positives_needed: int | None = None
    at_cutoff: Mapping[str, "Pair | None"] | None = None
    notes: tuple[str, ...] = ()
    label: str = field(default="AUC", metadata=INTERNAL)

    @property
    def verdict_text(self) -> str:
        """The verdict with its measure, such as "inferior in sensitivity"."""
        return f"{self.verdict} in {' and '.join(self.verdict_on or [self.label])}"

    def to_document(self) -> Document:
        tables = [rates_table([self])] if self.at_cutoff else []
        sections = [Section("", [*tables, pairs_table([self])])]
        return Document(title="", sections=sections, notes=self.notes)


def _verdict(low: Any, high: Any, margin: float) -> Any:
    """Return the place in `_VERDICTS` for the limits of one pair, or of many."""
    return (low > -margin) + 2 * (high < -margin)


def verdict_of(low: float, high: float, margin: float) -> str:
    return _VERDICTS[int(_verdict(low, high, margin))]


def _worst_of(pair: Pair, judged: Sequence[Pair]) -> Pair:
    """Return the pair with the worst verdict of its measures, since it must hold in each."""
    verdicts = {each.verdict for each in judged}
    worst = next(x for x in ("inferior", "inconclusive", "non-inferior") if x in verdicts)
    on = tuple(each.label for each in judged if each.verdict == worst)
    return replace(pair, verdict=worst, verdict_on=on)


def pairs_table(pairs: Sequence[Pair]) -> Table:
    difference = with_interval(f"Difference in {pairs[0].label}", pairs[0].difference.level)
    headings = ["Pair", difference, "p"]
    adjusted = any(pair.adjusted_p_value != pair.p_value for pair in pairs)
    judged = pairs[0].verdict is not None
    rows = []
    for pair in pairs:
        row: list[Cell] = [f"{pair.first} minus {pair.second}", pair.difference.to_cell()]
        row.append(PValue(pair.p_value))
        rows.append(row + [PValue(pair.adjusted_p_value)] * adjusted + [pair.verdict_text] * judged)
    return Table(headings + ["Holm p"] * adjusted + ["Verdict"] * judged, rows)


def rates_table(pairs: Sequence[Pair]) -> Table:
    """Return the differences of those pairs that have cutoffs."""
    rates = [(pair, *item) for pair in pairs for item in (pair.at_cutoff or {}).items()]
    adjusted = any(each and each.adjusted_p_value != each.p_value for *_, each in rates)
    headings = ["Pair", "Measure", with_interval("Difference", pairs[0].difference.level), "p"]
    judged = any(each and each.verdict for *_, each in rates)
    rows = []
    for pair, rate, each in rates:
        row: list[Cell] = [f"{pair.first} minus {pair.second}", RATE_LABELS[rate]]
        cells: list[Cell] = [None] * 3
        if each is not None:
            cells = [each.difference.to_cell(), PValue(each.p_value), PValue(each.adjusted_p_value)]
        rows.append(row + cells[: 2 + adjusted] + [(each and each.verdict) or ""] * judged)
    return Table(headings + ["Holm p"] * adjusted + ["Verdict"] * judged, rows)


def _welch(*both: Term) -> float | None:
    """Return the degrees of freedom of pROC's unpaired test, for AUCs on DeLong's variance."""
    aucs = [x for x in both if isinstance(x, EstimatedAuc) and x.uncertainty.source == DELONG]
    spread = sum(x.variance**2 / (x.n_positive + x.n_negative - 1) for x in aucs)
    return sum(x.variance for x in aucs) ** 2 / spread if len(aucs) == 2 and spread else None


class Testable(Protocol):
    """A difference with an interval at any z, and the test that inverts it."""

    @property
    def value(self) -> float: ...

    @property
    def uncertainty(self) -> Uncertainty: ...

    def limits(self, z: float) -> Limits: ...

    def how(self, z: float) -> Method: ...

    def statistic(self, reference: float, critical: float) -> float: ...


def _adjusted(p_values: Floats, options: ComparisonOptions) -> Floats:
    return several.holm(p_values) if options.adjust == "holm" and len(p_values) > 1 else p_values


def with_adjusted(pairs: Sequence[Pair], options: ComparisonOptions) -> list[Pair]:
    """Return the pairs with their p-values adjusted over them all."""
    p_values = np.array([1.0 if pair.p_value is None else pair.p_value for pair in pairs])
    return [
        replace(pair, adjusted_p_value=pair.p_value and p)
        for pair, p in zip(pairs, _adjusted(p_values, options).tolist(), strict=True)
    ]


def pairs_of(
    differences: Mapping[tuple[str, str], Testable], options: ComparisonOptions, label: str
) -> list[Pair]:
    """Return the tested pairs of a measure whose differences are estimated directly."""
    critical, pairs = critical_value(options.level), []
    for (first, second), gap in differences.items():
        how, se = gap.how(critical), gap.uncertainty.se
        low, high = limits = gap.limits(critical)
        # An interval with no width tests nothing.
        z = None if low == high and gap.value else gap.statistic(0, critical)
        pair = Pair(
            first=first,
            second=second,
            difference=Estimate.by(how, gap.value, limits, se, options.level),
            statistic=z,
            p_value=None if z is None else p_value(z, options.alternative),
            label=label,
        )
        pairs.append(pair)
    return with_adjusted(pairs, options)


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
        pair = Pair(
            first=first,
            second=second,
            difference=Estimate.by(how, gap.value, limits, found.se, options.level),
            statistic=z,
            p_value=p,
            notes=(*notes,),
            label=options.label,
        )
        if options.margin is None or (options.measure is None and self.are_yes_no(first, second)):
            return pair
        return replace(self._judged(pair, gap, i), verdict_on=(options.label,))

    def _judged(self, pair: Pair, gap: Difference, place: int) -> Pair:
        margin, found, classic = (
            self.options.margin or 0.0,
            pair.difference,
            self.options.is_classic,
        )
        start = f"{pair.first} against {pair.second} is inconclusive."
        own = (self._terms[self._names.index(x)].uncertainty.se for x in (pair.first, pair.second))
        if classic and not found.se and (gap.value or not any(own)):
            note = f'{start} An interval with no variance shows nothing; use `method` "auto".'
            return replace(pair, verdict="inconclusive", notes=(*pair.notes, note))
        if margin > (most := gap.within[1]) - 1e-9:
            note = f"The margin spans the measure's whole range ({most:g}), so nothing can fail."
            pair = replace(pair, notes=(*pair.notes, note))
        if (code := _verdict(found.low, found.high, margin)) or not self.n_positive:
            return replace(pair, verdict=_VERDICTS[code])
        z, n_positive = (
            critical_value(self.options.level) + probit(SETTLING_POWER),
            self.n_positive[place],
        )
        if (growth := growth_to_settle(gap.textbook() if classic else gap, margin, z)) is None:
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

    def _rate_pairs(self, at: AtCutoffs, rate: str) -> dict[tuple[str, str], Pair]:
        gaps = {
            names: gap for names in combinations(at.cutoffs, 2) if (gap := at.gap(rate, *names))
        }
        label = RATE_LABELS[rate] if rate.endswith("pv") else rate
        pairs = dict(zip(gaps, pairs_of(gaps, self.options, label), strict=True))
        if (margin := self.options.margin) is not None and rate in CLASS_RATES:
            for names, pair in pairs.items():
                if self.are_yes_no(*names):
                    verdict = verdict_of(pair.difference.low, pair.difference.high, margin)
                    pairs[names] = replace(pair, verdict=verdict, verdict_on=(rate,))
        return pairs

    def _with_rates(self, pairs: Sequence[Pair], at: AtCutoffs) -> Iterator[Pair]:
        by_rate = {rate: self._rate_pairs(at, rate) for rate in RATE_LABELS}
        for pair in pairs:
            names = pair.first, pair.second
            rates = {rate: found.get(names) for rate, found in by_rate.items()}
            notes = [
                f"{pair.first} or {pair.second} calls nobody {call}, so their {RATE_LABELS[rate]}s "
                "cannot be compared."
                for rate, call in (("ppv", "positive"), ("npv", "negative"))
                if rates[rate] is None
            ]
            both = at.cutoffs.keys() >= {*names}
            changed = replace(pair, at_cutoff=FrozenMapping(rates), notes=(*pair.notes, *notes))
            if judged := [each for each in (*rates.values(), pair) if each and each.verdict]:
                changed = _worst_of(changed, judged)
            yield changed if both else pair

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        places = enumerate(combinations(range(len(self.terms)), 2))
        pairs = with_adjusted([self._pair(place, i, j) for place, (i, j) in places], self.options)
        return tuple(self._with_rates(pairs, self.at_cutoffs) if self.at_cutoffs else pairs)

    def to_frame(self) -> "DataFrame":
        columns: dict[str, Any]
        on_rates = self.options.margin is not None and self.are_yes_no(*self.terms)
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
        columns |= {"p_value": p_values, "adjusted_p_value": _adjusted(p_values, self.options)}
        if margin is None:
            return frame(columns).with_columns(verdict=None, verdict_on=None)
        codes = _verdict(found.low, found.high, margin)
        judged = frame(columns | {"verdict": pl.Series(_VERDICTS).gather(codes)})
        return judged.with_columns(verdict_on=pl.lit(self.options.label))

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

    def methods(self, between: str, *, overall: bool = True) -> list[str]:
        """Return the sentences on the differences `between` such things as "the groups of sex"."""
        options, pairs = self.options, self.shown_pairs
        what = "AUCs were" if options.measure is None else f"The {options.label} was"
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
