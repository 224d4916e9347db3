"""The differences among several AUCs, or other measures: each pair, and one overall test."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.common.auc_estimates import hypothesis
from rocwise.analyses.common.estimate import Estimate, Test, with_interval
from rocwise.analyses.common.result import INTERNAL, FrozenMapping, Result, frame
from rocwise.analyses.compare.at_cutoff import CLASS_RATES, RATE_LABELS, AtCutoffs
from rocwise.analyses.compare.measures import NamedMeasure
from rocwise.analyses.cutoff.operating_point import TableOptions
from rocwise.core.arrays import Floats
from rocwise.datasets.sample import Sample
from rocwise.document import Cell, Document, Provenance, PValue, Section, Table
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ADJUST, ALTERNATIVE, LEVEL, RESAMPLES, SEED
from rocwise.stats import several
from rocwise.stats.difference import Difference, Known, Term
from rocwise.stats.many_pairs import Differences, all_differences
from rocwise.stats.measured import Measured
from rocwise.stats.normal import critical_value, p_value, probit

if TYPE_CHECKING:
    from polars import DataFrame

# The power for which an inconclusive verdict suggests a size.
SETTLING_POWER = 0.8
# Over this many pairs, nothing takes them one by one unless they are asked for.
MANY_PAIRS = 10_000
_MOST_CORRELATED = 1_000
_VERDICTS = ("inconclusive", "non-inferior", "inferior")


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
    def table_options(self) -> TableOptions:
        """How the tables at a cutoff are measured: as in `at_cutoff`, or else by default."""
        return self.at_cutoff or TableOptions(self.level, None, PROPORTION_METHOD.default)

    def provenance(self, sample: Sample) -> Provenance:
        return sample.provenance(self.seed if self.method == "bootstrap" else None)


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


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Named `EstimatedAuc`s, or `Measured` terms of another measure, and how they move together.

    Scores on the same rows have a `covariance`. Groups that share clusters have `shared`, which
    computes theirs, since it grows as the square of the groups. Other groups are independent.
    `replicates` holds a column of resampled AUCs for each, for the bootstrap method. `designed`
    holds the scores, or the terms, if their rows are clustered or weighted.
    """

    evidence: Mapping[str, Any]
    n_positive: Sequence[int]
    options: ComparisonOptions
    covariance: Floats | None = None
    replicates: Floats | None = None
    rankings: Sequence[bytes | None] = ()
    shared: Callable[[], Floats] | None = None
    designed: Sequence[Any] = ()
    at_cutoffs: AtCutoffs | None = None

    @property
    def independent(self) -> bool:
        return self.covariance is None and self.shared is None

    @cached_property
    def _covariance(self) -> Floats | None:
        return self.shared() if self.shared else self.covariance

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.evidence), 2)

    @cached_property
    def _entries(self) -> list[tuple[str, Term]]:
        return list(self.evidence.items())

    def _is_constant(self, evidence: Term) -> bool:
        """Return whether a score ties all rows. In one group of several, that may be chance."""
        return (
            self.covariance is not None
            and self.options.measure is None
            and evidence.variance == 0
            and abs(evidence.value - 0.5) < 1e-12
        )

    def _gap(self, i: int, j: int) -> Difference:
        curves = self._entries[i][1], self._entries[j][1]
        terms: list[Term] = [*curves]
        constant = [self._is_constant(each) for each in curves]
        if sum(constant) == 1:
            terms[constant.index(True)] = Known(0.5)
        covariance = None if self._covariance is None else float(self._covariance[i, j])
        twins = bool(self.rankings and self.rankings[i] and self.rankings[i] == self.rankings[j])
        gap = Difference(terms[0], terms[1], covariance, twins)
        if isinstance(gap.first, Measured):
            gap = gap._replace(widening=gap.first.widening)
        if self.designed and self.options.method != "delong":
            return gap._replace(allowance=self.designed[i].allowance_against(self.designed[j]))
        return gap

    def twin_keys(self) -> list[bytes]:
        """Return `rankings` for any measure: equal for scores whose curves cannot differ."""
        places = range(len(self.evidence))
        firsts = (next((i for i in range(j) if self._gap(i, j).exact), j) for j in places)
        return [str(first).encode() for first in firsts]

    @cached_property
    def _at_once(self) -> Differences | None:
        """The default differences, if there are many and none is a special case."""
        curves, keys = list(self.evidence.values()), [key for key in self.rankings if key]
        special = self.designed or len(set(keys)) < len(keys) or any(map(self._is_constant, curves))
        special = special or (self.options.measure is not None and not self.independent)
        if special or self.options.method != "auto" or self.n_pairs <= MANY_PAIRS:
            return None
        return all_differences(curves, self._covariance, critical_value(self.options.level))

    def _pair(self, place: int, i: int, j: int) -> Pair:
        first, second, gap = self._entries[i][0], self._entries[j][0], self._gap(i, j)
        options, critical = self.options, critical_value(self.options.level)
        se, method = gap.se, gap.method
        if options.measure is not None:
            method = method.replace("delong", "influence")
        z: float | None
        if self.replicates is not None:
            limits, se, z = gap.bootstrap(self.replicates[:, i] - self.replicates[:, j], critical)
            method = "bootstrap" if gap.exact else "bootstrap+mover"
        elif options.method == "delong":
            limits, method = gap.wald_limits(critical), "delong"
            z = gap.value / se if se else None if gap.value else 0.0
        elif (found := self._at_once) is not None:
            limits = float(found.low[place]), float(found.high[place])
            z = float(found.statistic[place])
        else:
            limits, z = gap.limits(critical), gap.statistic(critical)
        estimate = Estimate(gap.value, *limits, se, options.level, method)
        p, notes = None if z is None else p_value(z, options.alternative), []
        if not gap.se and options.measure is not None:
            if gap.exact:
                notes.append(f"{first} and {second} agree on every row that the measure rests on.")
        elif not gap.se and gap.value:
            notes.append(
                f"The estimated variance of {first} minus {second} is zero, so DeLong's test is "
                + ('undefined. Use `method` "auto".' if z is None else "replaced by Newcombe's.")
            )
        elif not gap.se and self.covariance is not None:
            p = 1.0
            notes.append(
                f"{first} and {second} rank the rows identically, as far as the classes go."
            )
        pair = Pair(
            first=first,
            second=second,
            difference=estimate,
            statistic=z,
            p_value=p,
            notes=(*notes,),
            label=options.label,
        )
        if options.margin is None or (self.are_yes_no(first, second) and not options.measure):
            return pair
        return self._judged(replace(pair, verdict_on=(pair.label,)), gap, self.n_positive[i])

    def are_yes_no(self, *names: str) -> bool:
        """Return whether the curves are all yes/no tests, which a margin judges on both rates."""
        return self.at_cutoffs is not None and self.at_cutoffs.yes_no.issuperset(names)

    def _judged(self, pair: Pair, gap: Difference, n_positive: int) -> Pair:
        margin, found = self.options.margin or 0.0, pair.difference
        start = f"{pair.first} against {pair.second} is inconclusive."
        if (
            self.options.method == "delong"
            and not gap.se
            and (gap.value or not gap.first.variance + gap.second.variance)
        ):
            note = f'{start} An interval with no variance shows nothing; use `method` "auto".'
            return replace(pair, verdict="inconclusive", notes=(*pair.notes, note))
        if margin > (most := getattr(gap.first, "most", 1.0)) - 1e-9:
            note = f"The margin spans the measure's whole range ({most:g}), so nothing can fail."
            pair = replace(pair, notes=(*pair.notes, note))
        if code := _verdict(found.low, found.high, margin):
            return replace(pair, verdict=_VERDICTS[code])
        z = critical_value(self.options.level) + probit(SETTLING_POWER)
        if (
            growth := gap.growth_to_settle(margin, z, wald=self.options.method == "delong")
        ) is None:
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

    def _adjusted(self, p_values: Floats) -> Floats:
        return several.holm(p_values) if self.options.adjust == "holm" else p_values

    def _with_adjusted(self, pairs: Sequence[Pair]) -> list[Pair]:
        p_values = np.array([1.0 if pair.p_value is None else pair.p_value for pair in pairs])
        return [
            replace(pair, adjusted_p_value=pair.p_value and p)
            for pair, p in zip(pairs, self._adjusted(p_values).tolist(), strict=True)
        ]

    def _rate_pairs(self, at: AtCutoffs, rate: str) -> dict[tuple[str, str], Pair]:
        level, margin, pairs = self.options.level, self.options.margin, []
        critical = critical_value(level)
        for first, second in combinations(at.cutoffs, 2):
            if (gap := at.gap(rate, first, second)) is not None:
                z, limits, method = gap.statistic(critical), gap.limits(critical), gap.method
                pair = Pair(
                    first=first,
                    second=second,
                    difference=Estimate(gap.value, *limits, gap.se, level, method),
                    statistic=z,
                    p_value=p_value(z, self.options.alternative),
                    label=RATE_LABELS[rate] if rate.endswith("pv") else rate,
                )
                if margin is not None and rate in CLASS_RATES and self.are_yes_no(first, second):
                    pair = replace(pair, verdict=verdict_of(*limits, margin), verdict_on=(rate,))
                pairs.append(pair)
        return {(pair.first, pair.second): pair for pair in self._with_adjusted(pairs)}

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
        places = enumerate(combinations(range(len(self.evidence)), 2))
        pairs = self._with_adjusted([self._pair(place, i, j) for place, (i, j) in places])
        return tuple(self._with_rates(pairs, self.at_cutoffs) if self.at_cutoffs else pairs)

    def to_frame(self) -> "DataFrame":
        columns: dict[str, Any]
        on_rates = self.options.margin is not None and self.are_yes_no(*self.evidence)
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

        names, margin = pl.Series(list(self.evidence)), self.options.margin
        p_values = several.normal_p(found.statistic, self.options.alternative)
        columns = {"first": names.gather(found.first), "second": names.gather(found.second)}
        columns |= {"difference": found.value, "low": found.low, "high": found.high}
        columns |= {"p_value": p_values, "adjusted_p_value": self._adjusted(p_values)}
        if margin is None:
            return frame(columns).with_columns(verdict=None, verdict_on=None)
        codes = _verdict(found.low, found.high, margin)
        judged = frame(columns | {"verdict": pl.Series(_VERDICTS).gather(codes)})
        return judged.with_columns(verdict_on=pl.lit(self.options.label))

    def _largest_z(self) -> float:
        if self._at_once is not None:
            return float(abs(self._at_once.statistic).max())
        return max(abs(pair.statistic or 0.0) for pair in self.pairs)

    @cached_property
    def overall(self) -> Test:
        count, method, label = len(self.evidence), self.options.method, self.options.label
        equal = "all AUCs are equal" if self.options.measure is None else f"no {label} differs"
        if count < 2:
            note = "Fewer than two groups have an interval, so there is nothing to compare."
            return Test(None, None, method, equal, notes=(note,))
        if count == 2 and (method != "delong" or self.options.alternative != "two-sided"):
            pair = self.pairs[0]
            stated = hypothesis(f"difference in {label}", "0", self.options.alternative)
            return Test(pair.statistic, pair.p_value, pair.difference.method, stated)
        stated = f"{equal}, two-sided"
        curves = list(self.evidence.values())
        note = "A difference has zero estimated variance, so the overall test is undefined."
        if self.options.measure is not None:
            found = several.bonferroni_overall(self._largest_z(), count)
        elif method != "delong":
            found = several.default_overall(
                curves,
                None if self.independent else lambda: self._covariance,
                None if self.shared and self.n_pairs > MANY_PAIRS else self._largest_z,
            )
        elif self.shared and len(curves) > _MOST_CORRELATED:
            found = several.Overall(method)
            note = (
                f"DeLong's overall test takes at most {_MOST_CORRELATED:,} groups that share "
                'clusters. Use `method` "auto".'
            )
        else:
            found = several.classic_overall(curves, self._covariance)
        notes = (note,) if found.statistic is None else ()
        return Test(found.statistic, found.p_value, found.method, stated, df=found.df, notes=notes)
