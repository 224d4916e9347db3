"""A 2×2 table with its measures."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import Estimate, cell_of, percent, with_interval
from rocwise.analyses.common.percentile import Percentile, Resampling
from rocwise.analyses.common.result import INTERNAL, Report, frame
from rocwise.analyses.cutoff.rounding import shortest
from rocwise.core.counts import Mass
from rocwise.core.errors import listing
from rocwise.core.scale import Cutoff
from rocwise.document import Block, Cell, Document, Facts, Section, Table
from rocwise.options.cutoffs import PREVALENCE, PROPORTION_METHOD
from rocwise.options.inference import LEVEL
from rocwise.stats.cutoffs.choice import Criterion
from rocwise.stats.cutoffs.effective_size import on_effective_size
from rocwise.stats.cutoffs.proportions import PROPORTION_INTERVALS, Bounded
from rocwise.stats.cutoffs.two_by_two import (
    PROPORTIONS,
    Cells,
    Precision,
    bounded_measures,
    measures,
)
from rocwise.stats.inference.method import Component, Method, describe

if TYPE_CHECKING:
    from polars import DataFrame

MEASURE_LABELS = {
    "sensitivity": "Sensitivity (recall)",
    "specificity": "Specificity",
    "ppv": "PPV (precision)",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "lr_positive": "LR+",
    "lr_negative": "LR-",
    "odds_ratio": "Odds ratio",
    "youden": "Youden's J",
    "f1": "F1",
    "mcc": "MCC",
}
_IN_TIDY = ("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative")
_SAMPLES_OWN = "Accuracy, F1 and MCC are the sample's own, not at the stated prevalence."
_ZERO_CELL = "A cell is zero, so the odds ratio's limits add 0.5 to each cell."
_ZERO_COUNT = "A likelihood ratio is 0 or infinite, so its limits add 0.5 to each cell."
_RECOVERED = "limits recovered from those of sensitivity and specificity"
_MOVER_RATIO = Component("mover", "MOVER", f"{_RECOVERED} (Donner and Zou 2012)")
_MOVER_SUM = Component("mover", "MOVER", f"{_RECOVERED} (Zou and Donner 2008)")
_SIMEL = Component("simel", "log", "the log interval (Simel et al. 1991)")
_WALD = Component("wald", "Wald", "the Wald interval")
_WOOLF = Component("woolf", "Woolf", "the log interval (Woolf 1955)")
# The notes on measures that a study's tables leave out.
UNPRINTED_NOTES = (_SAMPLES_OWN, _ZERO_CELL)


def ratio_cell(ratio: Estimate | None) -> Cell:
    return None if ratio is None else ratio.to_cell(2)


@dataclass(frozen=True, repr=False, kw_only=True)
class OperatingPoint(Report):
    """The confusion matrix at one cutoff, and every measure of it.

    A measure that is undefined is None, and `notes` says why.

    Attributes
    ----------
    cutoff, rule
        The cutoff in the score's own units, and the rule in words, such as `crp >= 12.5`.
        Both are None for a table given as four counts. Both keep every digit, while a chosen
        cutoff is printed as the shortest decimal that gives the same table.
    tp, fp, fn, tn
        Counts of subjects, or totals of their sampling weights.
    ppv, npv
        The predictive values: at `prevalence` if one was stated, otherwise at the sample's own.
    chosen_by, tied_cutoffs
        For a cutoff chosen from the data: how, and all that are equally good, strictest first.
    sensitivity_at, specificity_at
        With `min_specificity` or `min_sensitivity`: the curve at that minimum, as `Roc` gives it.
    """

    cutoff: Cutoff | None = None
    rule: str | None = None
    tp: Mass
    fp: Mass
    fn: Mass
    tn: Mass
    sensitivity: Estimate | None
    specificity: Estimate | None
    ppv: Estimate | None
    npv: Estimate | None
    accuracy: Estimate
    lr_positive: Estimate | None
    lr_negative: Estimate | None
    odds_ratio: Estimate | None
    youden: Estimate | None
    f1: float | None
    mcc: float | None
    prevalence: float | None
    chosen_by: str | None = None
    tied_cutoffs: tuple[Cutoff, ...] = ()
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    sensitivity_at: Estimate | None = None
    specificity_at: Estimate | None = None
    notes: tuple[str, ...] = ()
    inclusive: bool = field(default=True, compare=False, metadata=INTERNAL)
    criterion: Criterion | None = field(default=None, compare=False, metadata=INTERNAL)
    score: str = field(default="", compare=False, metadata=INTERNAL)
    unit: str = field(default="", compare=False, metadata=INTERNAL)
    operator: str = field(default="", compare=False, metadata=INTERNAL)
    # The decimals that give the same table, shortest first; and `tied_cutoffs` as printed.
    roundings: tuple[float, ...] = field(default=(), compare=False, metadata=INTERNAL)
    printed_ties: tuple[str, ...] = field(default=(), compare=False, metadata=INTERNAL)

    @property
    def printed_cutoff(self) -> str:
        return "" if self.cutoff is None else shortest(self.cutoff, self.roundings)

    def printed_rule(self, name: str | None = None, unit: str = "") -> str:
        """Return the rule as it is printed, such as "CRP >= 27 mg/L"."""
        name = self.score if name is None else name
        return f"{name} {self.operator} {self.printed_cutoff} {unit or self.unit}".strip()

    def entries(
        self,
        score: str | None,
        sizes: tuple[int | None, int | None],
        *,
        main: Collection[str] = ("sensitivity", "specificity"),
        **common: Any,
    ) -> Iterator[Entry]:
        """Yield the four rates and the likelihood ratios, then the curve at each minimum.

        `common` has further fields of `Entry`. By default `at` is the cutoff, and `chosen` is
        whether this point chose it.
        """
        details, cutoff = common.pop("details", {}), self.cutoff
        own: dict[str, Any] = {
            "at": None if isinstance(cutoff, str) else cutoff,
            "chosen": self.criterion is not None,
            "details": details if cutoff is None else {**details, "cutoff": cutoff},
        }
        for name in _IN_TIDY:
            if estimate := getattr(self, name):
                yield Entry(name, score, estimate, sizes, main=name in main, **own | common)
        for name, estimate, other, least in (
            ("sensitivity", self.sensitivity_at, "specificity", self.min_specificity),
            ("specificity", self.specificity_at, "sensitivity", self.min_sensitivity),
        ):
            if estimate:
                own = {"details": {**details, other: least}, "main": False, "chosen": False}
                yield Entry(name, score, estimate, sizes, **common | own)

    def to_frame(self) -> "DataFrame":
        """Return the measures with their limits, one to a row, as a Polars frame."""
        found = [getattr(self, name) for name in MEASURE_LABELS]
        return frame(
            {
                "measure": list(MEASURE_LABELS),
                "value": [getattr(each, "value", each) for each in found],
                **{end: [getattr(each, end, None) for each in found] for end in ("low", "high")},
            }
        )

    def rate_cells(self) -> list[Cell]:
        return [cell_of(self.sensitivity), cell_of(self.specificity)]

    def minimum_methods(self) -> list[str]:
        rates = (x.how for x in (self.sensitivity_at, self.specificity_at) if x)
        opening = "The interval of a sensitivity at a fixed specificity, or the reverse, is from"
        return describe(opening, rates)

    def minimum_facts(self, *, bare: bool = False) -> list[tuple[str, Cell]]:
        """Return the curve at each minimum, which is what to quote. `bare` names no level."""
        rates = (
            ("Sensitivity at {} specificity", self.min_specificity, self.sensitivity_at),
            ("Specificity at {} sensitivity", self.min_sensitivity, self.specificity_at),
        )
        return [
            (name if bare else with_interval(name, rate.level), rate.to_cell())
            for label, least, rate in rates
            if least is not None and rate is not None
            for name in [label.format(percent(least))]
        ]

    def blocks(self) -> list[Block]:
        facts: list[tuple[str, Cell]] = []
        if self.rule is not None:
            facts.append(("Called positive when", self.printed_rule()))
        if self.chosen_by is not None:
            facts.append(("Chosen by", self.chosen_by))
        if len(self.tied_cutoffs) > 1:
            facts.append(("Equally good", listing(self.printed_ties)))
        facts += self.minimum_facts()
        matrix = Table(
            ["", "Truly positive", "Truly negative"],
            [["Called positive", self.tp, self.fp], ["Called negative", self.fn, self.tn]],
        )
        rows: list[list[Cell]] = []
        for name, label in MEASURE_LABELS.items():
            found = getattr(self, name)
            if self.prevalence is not None and name in ("ppv", "npv"):
                label = f"{name.upper()} at prevalence {percent(self.prevalence)}"
            rows.append([label, found.to_cell() if isinstance(found, Estimate) else found])
        table = Table(["Measure", with_interval("Estimate", self.accuracy.level)], rows)
        return [Facts(facts), matrix, table] if facts else [matrix, table]

    @property
    def _recovered(self) -> bool:
        return bool(self.youden and self.youden.how and self.youden.how.interval == _MOVER_SUM)

    def proportion_methods(self) -> list[str]:
        """Return the sentences on the intervals of its proportions."""
        own = PROPORTIONS if self.prevalence is None else ("sensitivity", "specificity", "accuracy")
        found = (getattr(self, name) for name in own)
        return describe("Proportions at a cutoff have", (each.how for each in found if each))

    def methods(self, *, brief: bool = False) -> list[str]:
        """Return the sentences on its intervals; `brief` omits Youden's J and the odds ratio."""
        sentences = self.proportion_methods()
        ratios = [each.how for each in (self.lr_positive, self.lr_negative) if each]
        # The guards are those of the proportions, which have said them.
        sentences += describe("Likelihood ratios have", ratios)[:1]
        if ratios and self.accuracy.method.split("+")[0] == "wilson" and self._recovered:
            sentences.append(
                "For that, Wilson's limits were modified for very few hits or misses (Brown et "
                "al. 2001)."
            )
        others = {"Youden's J has": self.youden, "The odds ratio has": self.odds_ratio}
        for opening, each in () if brief else others.items():
            sentences += describe(opening, [each.how if each else None])[:1]
        sentences += self.minimum_methods()
        if self.prevalence is not None:
            sentences.append(
                f"Predictive values and their limits are for a prevalence of "
                f"{percent(self.prevalence)}, by Bayes' rule on the likelihood ratios."
            )
        return sentences

    def to_document(self) -> Document:
        return Document(
            title="Confusion matrix",
            sections=[Section("", self.blocks())],
            notes=self.notes,
            methods=self.methods(),
            references=cited_in(self.methods()),
            provenance=self.provenance,
        )


@dataclass(frozen=True)
class TableOptions:
    """How to measure a table: the options of `confusion`, `Roc.at` and `Roc.best`, checked.

    `inflation` multiplies every variance, for scores that come from cross-validation. `textbook`
    asks for the classic methods but for the proportions, and `method` "textbook" for all.
    """

    level: float
    prevalence: float | None
    method: str
    inflation: float = 1.0
    textbook: bool = False
    resampling: Resampling = field(default=Resampling(None, None))

    def __post_init__(self) -> None:
        LEVEL.checked(self.level)
        PROPORTION_METHOD.checked(self.method)
        PREVALENCE.checked(self.prevalence)
        if self.method == "textbook":
            object.__setattr__(self, "method", "wilson")
            object.__setattr__(self, "textbook", True)

    @property
    def percentile(self) -> Percentile | None:
        """The bootstrap that is the textbook's interval for a measure of the whole curve."""
        return Percentile(*self.resampling.settled()) if self.textbook else None

    def settled(self, precision: Precision) -> Precision:
        """Return the sizes that the limits are to rest on."""
        return (precision.textbook() if self.textbook else precision).inflated(self.inflation)

    def proportion_method(self, name: str, precision: Precision) -> Method:
        """Return the method of one of `PROPORTIONS`."""
        interval = PROPORTION_INTERVALS[self.method]
        if precision.designed is None:
            return Method(interval)
        # Accuracy rests on all rows, so its variance names that of the design.
        spread = precision.designed["accuracy"].uncertainty
        sizes = precision.designed.values()
        by_t = not self.textbook and any(x.for_limits < x.for_variance for x in sizes)
        method = on_effective_size(interval, spread.source, by_t=by_t)
        return method.guarded(*precision.designed[name].guards)

    def estimate(self, found: Bounded, method: Method) -> Estimate:
        return Estimate.by(method, found.value, (found.low, found.high), found.se, self.level)

    def point(self, cells: Cells, precision: Precision | None = None) -> OperatingPoint:
        """Measure a table. `precision` is that of independent subjects unless given."""
        precision = self.settled(precision or Precision.of_counts(cells))
        bounded = bounded_measures(
            cells, precision, self.prevalence, self.level, self.method, textbook=self.textbook
        )
        found: dict[str, Any] = dict.fromkeys(MEASURE_LABELS)
        for name, each in bounded.items():
            found[name] = self.estimate(each, self._method_of(name, cells, precision))
        for name, value in measures(*cells, None).items():
            if name in ("f1", "mcc") and not math.isnan(value):
                found[name] = float(value)
        notes = self._notes(
            cells, [MEASURE_LABELS[name] for name in MEASURE_LABELS if found[name] is None]
        )
        return OperatingPoint(**cells._asdict(), **found, prevalence=self.prevalence, notes=notes)

    def _method_of(self, name: str, cells: Cells, precision: Precision) -> Method:
        by_bayes = self.prevalence is not None and name in ("ppv", "npv")
        if name in PROPORTIONS and not by_bayes:
            return self.proportion_method(name, precision)
        if name == "odds_ratio":
            interval = _WOOLF._replace(name="woolf-adjusted") if 0 in cells else _WOOLF
        elif name == "youden":
            interval = _WALD if self.textbook else _MOVER_SUM
        else:
            interval = _SIMEL if self.textbook else _MOVER_RATIO
        rates = (self.proportion_method(rate, precision) for rate in PROPORTIONS[:2])
        return Method(interval).guarded(*(guard for each in rates for guard in each.guards))

    def _notes(self, cells: Cells, undefined: list[str]) -> tuple[str, ...]:
        notes = []
        if self.prevalence is None:
            notes.append(
                f"Predictive values rest on the sample's own prevalence, "
                f"{100 * (cells.tp + cells.fn) / sum(cells):.3g}%. If the sample is not a cross-"
                "section of those who will be tested, set `prevalence`."
            )
        else:
            notes.append(_SAMPLES_OWN)
        if 0 in cells:
            notes += [_ZERO_CELL, _ZERO_COUNT] if self.textbook else [_ZERO_CELL]
        if undefined:
            notes.append(
                f"Undefined, because a row or column of the table is empty: {listing(undefined)}."
            )
        return tuple(notes)
