"""The tested difference of two estimates, their table, and the options of a comparison."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from rocwise.analyses.common.estimate import Estimate, with_interval
from rocwise.analyses.common.percentile import Percentile
from rocwise.analyses.common.result import INTERNAL, Result
from rocwise.analyses.cutoff.operating_point import TableOptions
from rocwise.analyses.differences.at_cutoff import RATE_LABELS
from rocwise.analyses.differences.measures import NamedMeasure, bootstraps
from rocwise.core.arrays import Floats
from rocwise.document import Cell, Document, Provenance, PValue, Section, Table, subheading
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.options.inference import ADJUST, ALTERNATIVE, LEVEL, RESAMPLES, SEED
from rocwise.render.text import capitalised
from rocwise.samples.sample import Sample
from rocwise.stats.inference import overall_tests as several
from rocwise.stats.inference.method import Method
from rocwise.stats.inference.normal import critical_value, p_value
from rocwise.stats.inference.recipe import Limits, Uncertainty

HOLM = "Pairwise p-values were adjusted (Holm 1979); the intervals were not."
VERDICTS = ("inconclusive", "non-inferior", "inferior")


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

    def exact(self) -> "ComparisonOptions":
        """Return these options with Clopper and Pearson's limits for proportions."""
        return replace(self, at_cutoff=replace(self.table_options, method="clopper-pearson"))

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
    # Under a verdict that takes the rates in, that of this measure alone: "" if it is not judged.
    verdict_alone: str | None = field(default=None, metadata=INTERNAL)

    @property
    def own_verdict(self) -> str | None:
        """The verdict on `difference` itself, if the margin applies to it."""
        return self.verdict if self.verdict_alone is None else self.verdict_alone or None

    def to_document(self) -> Document:
        sections = [Section("", [differences_table([*pair_rows([self]), *rate_rows([self])])])]
        return Document(title="", sections=sections, notes=self.notes)


def verdict_code(low: Any, high: Any, margin: float) -> Any:
    """Return the place in `VERDICTS` for the limits of one pair, or of many."""
    return (low > -margin) + 2 * (high < -margin)


def verdict_of(low: float, high: float, margin: float) -> str:
    return VERDICTS[int(verdict_code(low, high, margin))]


class Testable(Protocol):
    """A difference with an interval at any z, and the test that inverts it."""

    @property
    def value(self) -> float: ...

    @property
    def uncertainty(self) -> Uncertainty: ...

    def limits(self, z: float) -> Limits: ...

    def how(self, z: float) -> Method: ...

    def statistic(self, reference: float, critical: float) -> float: ...


def adjusted_p_values(p_values: Floats, options: ComparisonOptions) -> Floats:
    return several.holm(p_values) if options.adjust == "holm" and len(p_values) > 1 else p_values


def with_adjusted(pairs: Sequence[Pair], options: ComparisonOptions) -> list[Pair]:
    """Return the pairs with their p-values adjusted over them all."""
    p_values = np.array([1.0 if pair.p_value is None else pair.p_value for pair in pairs])
    return [
        replace(pair, adjusted_p_value=pair.p_value and p)
        for pair, p in zip(pairs, adjusted_p_values(p_values, options).tolist(), strict=True)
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


class DifferenceRow(NamedTuple):
    """`subject` is such as "new minus old". A difference that does not exist has no `pair`."""

    subject: str
    measure: str
    pair: Pair | None


def _subject(pair: Pair, name: Callable[[str], str]) -> str:
    return f"{name(pair.first)} minus {name(pair.second)}"


def pair_rows(
    pairs: Iterable[Pair], name: Callable[[str], str] = str, label: str | None = None
) -> Iterator[DifferenceRow]:
    """Yield each pair's own difference. `name` gives the printed name of a score or group."""
    return (DifferenceRow(_subject(pair, name), label or pair.label, pair) for pair in pairs)


def rate_rows(pairs: Iterable[Pair], name: Callable[[str], str] = str) -> Iterator[DifferenceRow]:
    """Yield the differences in rates of those pairs that have cutoffs."""
    for pair in pairs:
        for rate, each in (pair.at_cutoff or {}).items():
            yield DifferenceRow(_subject(pair, name), RATE_LABELS[rate], each)


def differences_table(rows: Iterable[tuple[str, str, Pair | None]], footnote: str = "") -> Table:
    """Return a row for each pair or, if there are several measures, for each of them under it."""
    subjects: dict[str, list[tuple[str, Pair | None]]] = {}
    for subject, measure, pair in rows:
        subjects.setdefault(subject, []).append((measure, pair))
    every = [row for own in subjects.values() for row in own]
    measures, pairs = {measure for measure, _ in every}, [pair for _, pair in every if pair]
    several = len(measures) > 1
    difference = "Difference" if several else f"Difference in {every[0][0]}"
    headings = ["Measure" if several else "Pair"]
    headings += [with_interval(difference, pairs[0].difference.level), "p"]
    if adjusted := any(pair.adjusted_p_value != pair.p_value for pair in pairs):
        headings.append("Holm p")
    if judged := any(pair.own_verdict for pair in pairs):
        headings.append("Verdict")

    def cells(measure: str, pair: Pair | None) -> list[Cell]:
        if pair is None:
            return [None] * (len(headings) - 1)
        row: list[Cell] = [pair.difference.to_cell(), PValue(pair.p_value)]
        if adjusted:
            row.append(PValue(pair.adjusted_p_value))
        if judged:
            on = pair.label if several else measure
            row.append(f"{pair.own_verdict} in {on}" if pair.own_verdict else "")
        return row

    table: list[list[Cell]] = []
    for subject, own in subjects.items():
        if several:
            table.append(subheading(subject, len(headings)))
        for measure, pair in own:
            start = capitalised(measure) if several else subject
            table.append([start, *cells(measure, pair)])
    if several and adjusted:
        footnote = f"Holm's adjustment is over the pairs of one measure. {footnote}".rstrip()
    return Table(headings, table, footnote)
