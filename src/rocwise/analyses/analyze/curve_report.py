"""All that a study reports about one curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test, percent, with_interval
from rocwise.analyses.common.result import INTERNAL, Result, plain
from rocwise.analyses.curve.areas import PartialAuc, PrecisionRecall
from rocwise.analyses.curve.result import Roc, direction_words
from rocwise.analyses.curve.whole_curve import Band, Binormal, NetBenefit
from rocwise.analyses.cutoff.bands import LikelihoodRatios
from rocwise.analyses.cutoff.grey_zone import GreyZone
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.cutoff.validation import Validation, has_choice
from rocwise.core.scale import Cutoff
from rocwise.document import Block, Cell, Document, Facts, PValue, Section, Table
from rocwise.stats.inference.method import describe


class Place(NamedTuple):
    """A score on all rows, or in one group of the column `by`."""

    score: str
    by: str | None = None
    group: str | None = None


def _printed_as(point: OperatingPoint | None, other: OperatingPoint | None) -> Any:
    if point is None or other is None or point.roundings == other.roundings:
        return point
    printed = (other.printed_cutoff, *point.printed_ties[1:])
    return replace(point, roundings=other.roundings, printed_ties=printed)


@dataclass(frozen=True, repr=False)
class Indeterminate(Result):
    """The subjects for whom a score gave no result.

    Attributes
    ----------
    n_positive, n_negative
        How many of them were in each class.
    as_positive, as_negative
        The table of all who were tested, at the cutoff of all rows, if these are all called
        positive, or all negative. None if there is no cutoff.
    """

    n_positive: int
    n_negative: int
    as_positive: OperatingPoint | None
    as_negative: OperatingPoint | None
    # The classes of all who were tested, and the reason that these have among the exclusions.
    sizes: tuple[int, int] = field(metadata=INTERNAL)
    reason: str = field(metadata=INTERNAL)

    @property
    def bounds(self) -> dict[str, OperatingPoint]:
        points = {"positive": self.as_positive, "negative": self.as_negative}
        return {side: point for side, point in points.items() if point}

    def blocks(self) -> list[Block]:
        facts = Facts([("Positives", self.n_positive), ("Negatives", self.n_negative)])
        rows = [[f"Counted as {side}", *x.rate_cells()] for side, x in self.bounds.items()]
        return [facts, Table(["", "Sensitivity", "Specificity"], rows)]

    def to_document(self) -> Document:
        return Document(title="Indeterminate results", sections=[Section("", self.blocks())])


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CurveReport(Result):
    """One score in one group. What was not asked for, or cannot exist, is None.

    Attributes
    ----------
    roc
        The curve itself, for further questions.
    auc, classic
        The AUC by the chosen method, and by "delong" and "hanley-mcneil".
    by, group
        The column of the groups and this one's label, or None for all rows.
    operating_point, at_overall_cutoff
        The table at this curve's own cutoff; and for a group, at the score's cutoff on all rows.
    held_out
        With a test table, the same score and group there, at the cutoffs of this report.
    """

    roc: Roc = field(compare=False, metadata=INTERNAL)
    by: str | None
    group: str | None
    label: str
    auc: Estimate | BareEstimate
    classic: Mapping[str, Estimate] = field(default_factory=dict)
    test: Test | None = None
    operating_point: OperatingPoint | None = None
    at_overall_cutoff: OperatingPoint | None = None
    held_out: "CurveReport | None" = None
    indeterminate: Indeterminate | None = None
    validation: Validation | None = None
    grey_zone: GreyZone | None = None
    likelihood_ratios: LikelihoodRatios | None = None
    partial_aucs: tuple[PartialAuc, ...] = ()
    average_precision: Estimate | BareEstimate | None = None
    band: Band | None = None
    binormal: Binormal | None = None
    net_benefit: NetBenefit | None = None
    notes: tuple[str, ...] = ()
    reference: float = field(metadata=INTERNAL)
    # Whether this is a group at a cutoff that all rows chose.
    shares_choice: bool = field(default=False, metadata=INTERNAL)
    # Whether the cutoff was given after a look at the data.
    is_picked: bool = field(default=False, metadata=INTERNAL)
    precision_curve: PrecisionRecall = field(compare=False, metadata=INTERNAL)

    @property
    def score(self) -> str:
        return self.roc.score

    @property
    def place(self) -> Place:
        return Place(self.score, self.by, self.group)

    @property
    def cutoff(self) -> Cutoff | None:
        return None if self.operating_point is None else self.operating_point.cutoff

    @property
    def n_positive(self) -> int:
        return self.roc.n_positive

    @property
    def n_negative(self) -> int:
        return self.roc.n_negative

    @property
    def n_dropped(self) -> int:
        return self.roc.n_dropped

    @property
    def reported(self) -> OperatingPoint | None:
        """The table that tables and figures show: a group's is at the cutoff of all rows."""
        return self.at_overall_cutoff or self.operating_point

    @property
    def was_chosen(self) -> bool:
        """Whether its cutoff was chosen from the data, among several."""
        point = self.operating_point
        by_rule = bool(point and point.criterion and has_choice(self.roc.marker))
        return self.shares_choice or self.is_picked or by_rule

    def on_its_own(self, whole: "CurveReport") -> "CurveReport":
        """Return a group's report as that of a table, at the cutoff of `whole`."""
        point, own, shared = self.at_overall_cutoff, self.operating_point, whole.operating_point
        notes = [note for note in self.notes if not own or note not in own.notes]
        if point and own and shared:
            # The curve at a minimum rests on no cutoff.
            kept = ("min_sensitivity", "min_specificity", "sensitivity_at", "specificity_at")
            point = replace(point, criterion=shared.criterion, **{x: getattr(own, x) for x in kept})
        return replace(
            self,
            by=None,
            group=None,
            label=self.score,
            operating_point=point,
            at_overall_cutoff=None,
            validation=None,
            shares_choice=whole.was_chosen,
            held_out=self.held_out and whole.held_out and self.held_out.on_its_own(whole.held_out),
            notes=(*notes, *(point.notes if point else ())),
        )

    def judged_on(self, test: "CurveReport | None", test_whole: "CurveReport") -> "CurveReport":
        """Return this with its counterpart in a test table, and cutoffs that print as they do."""
        shared = _printed_as(self.at_overall_cutoff, test_whole.operating_point)
        if test is None:
            return replace(self, at_overall_cutoff=shared)
        if (zone := self.grey_zone) and (judged := test.grey_zone):
            ends = ("rule_out", "rule_in")
            zone = replace(
                zone, **{x: _printed_as(getattr(zone, x), getattr(judged, x)) for x in ends}
            )
        own = _printed_as(self.operating_point, test.operating_point)
        return replace(
            self, held_out=test, operating_point=own, at_overall_cutoff=shared, grey_zone=zone
        )

    def to_dict(self) -> dict[str, Any]:
        extra = {"tie_bounds": plain(self.roc.tie_bounds)}
        return self.roc.brief_dict() | super().to_dict() | extra

    def _area_blocks(self) -> list[Block]:
        auc = self.auc
        direction = ("Direction", direction_words(self.roc.marker, self.roc.sample))
        if isinstance(auc, BareEstimate):
            return [Facts([direction, ("AUC", auc.value)])]
        facts: list[tuple[str, Cell]] = [direction]
        if self.test is not None:
            facts.append((f"p ({self.test.hypothesis})", PValue(self.test.p_value)))
        rows: list[list[Cell]] = [[auc.method_label, auc.to_cell(), auc.se]]
        rows += [
            [f"{each.method_label}, for comparison", each.to_cell(), each.se]
            for each in self.classic.values()
            if each.method != auc.method
        ]
        return [Table(["Interval", with_interval("AUC", auc.level), "SE"], rows), Facts(facts)]

    def other_areas(self) -> list[tuple[str, Cell]]:
        areas: list[tuple[str, Cell]] = [
            (each.label, each.to_cell(4)) for each in self.partial_aucs
        ]
        if self.average_precision is not None:
            stated = self.operating_point and self.operating_point.prevalence
            where = f" at prevalence {percent(stated)}" if stated else ""
            areas.append((f"Average precision{where}", self.average_precision.to_cell()))
        return areas

    def sections(self, *, labelled: bool, brief: bool = False) -> list[Section]:
        """Return its sections, with the curve's name in the headings if there are several.

        `brief` leaves out those that a study's tables stand for, and keeps what was asked for.
        """
        point = self.operating_point
        if brief and point and point.prevalence is None:
            point = None
        overall = None if brief or self.at_overall_cutoff is point else self.at_overall_cutoff
        areas = self.other_areas()
        parts: dict[str, Any] = {
            "Area under the curve": None if brief else self._area_blocks(),
            "Other areas": [Facts(areas)] if areas else None,
            "Cutoff": point and point.blocks(),
            "At the cutoff of all rows": overall and overall.blocks(),
            "Cutoff, corrected for optimism": self.validation and self.validation.blocks(),
            "Indeterminate results": self.indeterminate and self.indeterminate.blocks(),
            "Grey zone": self.grey_zone and self.grey_zone.blocks(),
            "Likelihood ratios": self.likelihood_ratios and [self.likelihood_ratios.table()],
            "Simultaneous band": self.band and self.band.blocks(),
            "Binormal fit": self.binormal and self.binormal.blocks(),
            "Net benefit": self.net_benefit and self.net_benefit.blocks(),
        }
        suffix = f": {self.label}" if labelled else ""
        return [Section(heading + suffix, blocks) for heading, blocks in parts.items() if blocks]

    def methods(self) -> list[str]:
        """Return the sentences on its table at the cutoff, and on the parts that were asked for."""
        sentences = self.operating_point.methods(brief=True) if self.operating_point else []
        for part in (self.validation, self.grey_zone, self.likelihood_ratios):
            sentences += part.methods() if part else []
        if self.partial_aucs:
            sentences.append("Partial areas are given raw and standardised (McClish 1989).")
            sentences += describe("Their intervals are by", (x.how for x in self.partial_aucs))
        if self.average_precision:
            sentences.append("Average precision is the sum of precision over the gains in recall.")
            sentences += describe("Its interval is by", [self.average_precision.how])
        sentences += self.band.methods() if self.band else []
        optional = {
            "The binormal curve is by maximum likelihood (Dorfman and Alf 1969).": self.binormal,
            "Net benefit is by decision curve analysis (Vickers and Elkin 2006).": self.net_benefit,
        }
        return sentences + [sentence for sentence, used in optional.items() if used]

    def to_document(self) -> Document:
        sections = self.sections(labelled=False)
        return Document(title=f"ROC analysis of {self.label}", sections=sections, notes=self.notes)


def test_methods(reports: Sequence[CurveReport]) -> list[str]:
    """Return the sentence on how these AUCs were tested."""
    opening = f"An AUC was tested against {reports[0].reference:g} by"
    tested = [(each.test.how, each.auc.how) for each in reports if each.test and each.test.how]
    if tested and all(own and how.words == own.words for how, own in tested):
        return [f"{opening} the test that inverts that interval."]
    return describe(f"{opening} inverting", (how for how, _ in tested))
