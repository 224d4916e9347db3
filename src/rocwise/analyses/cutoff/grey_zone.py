"""A cutoff to rule out, a cutoff to rule in, and the zone between them."""

from dataclasses import dataclass, field

from rocwise.analyses.common.estimate import Estimate, cell_of, percent, with_interval
from rocwise.analyses.common.result import INTERNAL, Result
from rocwise.analyses.cutoff.choice import best_point, criterion_of, point_like, tables_between
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions, ratio_cell
from rocwise.core.counts import Mass
from rocwise.core.scale import Direction
from rocwise.document import Block, Cell, Document, Facts, Section, Table
from rocwise.samples.marker import Marker

# What a score is, beside the cutoff, when it rules out and when it rules in.
SIDE_WORDS = {"higher": ("below", "at or above"), "lower": ("above", "at or below")}


@dataclass(frozen=True, repr=False)
class Zone(Result):
    """The subjects who are ruled out, left undecided or ruled in.

    Attributes
    ----------
    positives, negatives, share
        Their counts, or the totals of their sampling weights; and their share of all subjects.
    likelihood_ratio
        The share of the positives in the zone over that of the negatives.
    predictive_value
        The chance of the negative class for those ruled out, and otherwise of the positive class.
    """

    positives: Mass
    negatives: Mass
    share: float
    likelihood_ratio: Estimate | None
    predictive_value: Estimate | None

    @classmethod
    def of(cls, point: OperatingPoint, *, called: bool) -> "Zone":
        """Return those whom a point calls positive, or the others."""
        m, n = (point.tp, point.fp) if called else (point.fn, point.tn)
        share = (m + n) / (point.tp + point.fp + point.fn + point.tn)
        if called:
            return cls(m, n, share, point.lr_positive, point.ppv)
        return cls(m, n, share, point.lr_negative, point.npv)

    def cells(self) -> list[Cell]:
        counts: list[Cell] = [self.positives, self.negatives, self.share]
        return [*counts, ratio_cell(self.likelihood_ratio), cell_of(self.predictive_value)]

    def to_document(self) -> Document:
        labels = ("Positives", "Negatives", "Share", "Likelihood ratio", "Predictive value")
        facts = Facts(list(zip(labels, self.cells(), strict=True)))
        return Document(title="", sections=[Section("", [facts])])


@dataclass(frozen=True, repr=False, kw_only=True)
class GreyZone(Result):
    """Two cutoffs: one sensitive enough to rule out, and one specific enough to rule in.

    Attributes
    ----------
    rule_out
        A row that this point does not call positive is ruled out.
    rule_in
        A row that this point calls positive is ruled in.
    undecided
        The share of rows between the two.
    ruled_out, between, ruled_in
        Each `Zone`. Where one cutoff meets both minimums, `between` is None and all rows are
        decided at that of `rule_in`.
    """

    rule_out: OperatingPoint
    rule_in: OperatingPoint
    undecided: float
    ruled_out: Zone
    between: Zone | None
    ruled_in: Zone
    notes: tuple[str, ...] = ()
    direction: Direction = field(metadata=INTERNAL)

    @classmethod
    def of(
        cls,
        marker: Marker,
        min_sensitivity: float,
        min_specificity: float,
        table_options: TableOptions,
    ) -> "GreyZone":
        out, into = (
            best_point(marker, criterion_of(None, least[0], least[1], None, None), table_options)
            for least in ((min_sensitivity, None), (None, min_specificity))
        )
        rates = (out.specificity_at, into.sensitivity_at)
        notes = [note for rate in rates if rate for note in rate.notes]
        if not (apart := out.tp + out.fp > into.tp + into.fp):
            notes.insert(0, "There is no grey zone: either cutoff alone meets both minimums.")
        return cls._divided(marker, out, into, table_options, tuple(notes), apart=apart)

    def judged_on(self, marker: Marker, table_options: TableOptions) -> "GreyZone":
        """Return the same two cutoffs on other rows."""
        out, into = (point_like(marker, x, table_options) for x in (self.rule_out, self.rule_in))
        return self._divided(marker, out, into, table_options, (), apart=self.between is not None)

    @classmethod
    def _divided(
        cls,
        marker: Marker,
        out: OperatingPoint,
        into: OperatingPoint,
        table_options: TableOptions,
        notes: tuple[str, ...],
        *,
        apart: bool,
    ) -> "GreyZone":
        between, lax = None, out if apart else into
        if apart:
            rules = [marker.scale.threshold(x.cutoff, inclusive=x.inclusive) for x in (into, out)]
            table = tables_between(marker, rules, table_options.level)[1]
            between = Zone.of(table_options.point(*table), called=True)
        return cls(
            rule_out=out,
            rule_in=into,
            undecided=between.share if between else 0.0,
            ruled_out=Zone.of(lax, called=False),
            between=between,
            ruled_in=Zone.of(into, called=True),
            notes=notes,
            direction=marker.scale.direction,
        )

    def decisions(self, unit: str = "") -> tuple[str, str]:
        """Return when a score rules out and when it rules in, such as "below 0.5"."""
        points = self.rule_out if self.between else self.rule_in, self.rule_in
        out, into = (
            f"{side} {point.printed_cutoff} {unit}".rstrip()
            for side, point in zip(SIDE_WORDS[self.direction], points, strict=True)
        )
        return out, into

    def table(self, unit: str = "") -> Table:
        level, prevalence = self.rule_in.accuracy.level, self.rule_in.prevalence
        out, into = self.decisions(unit)
        lax = self.rule_out if self.between else self.rule_in
        rows: list[list[Cell]] = [
            [f"Rule out if {out}", *self.ruled_out.cells(), lax.rate_cells()[0]],
            *([["Grey zone", *self.between.cells(), ""]] if self.between else []),
            [f"Rule in if {into}", *self.ruled_in.cells(), self.rule_in.rate_cells()[1]],
        ]
        measures = ("Likelihood ratio", "Predictive value", "Sensitivity or specificity")
        stated = "" if prevalence is None else f", at a prevalence of {percent(prevalence)}"
        return Table(
            ["Decision", "Positives", "Negatives", "Share"]
            + [with_interval(name, level) for name in measures],
            rows,
            "The predictive value is of the negative class for ruling out, and otherwise of the "
            f"positive class{stated}. Sensitivity is given for ruling out, and specificity for "
            "ruling in.",
        )

    def minimum_facts(self, *, bare: bool = False) -> list[tuple[str, Cell]]:
        return [fact for x in (self.rule_out, self.rule_in) for fact in x.minimum_facts(bare=bare)]

    def blocks(self) -> list[Block]:
        facts = self.minimum_facts()
        return [self.table(), Facts(facts)] if facts else [self.table()]

    def methods(self) -> list[str]:
        return [
            f"The cutoff to rule out was the one with {self.rule_out.chosen_by}, and the cutoff to "
            f"rule in the one with {self.rule_in.chosen_by}; scores between them form the grey "
            "zone. The intervals at each are for that very cutoff.",
            *self.rule_in.minimum_methods(),
        ]

    def to_document(self) -> Document:
        return Document(title="Grey zone", sections=[Section("", self.blocks())], notes=self.notes)
