"""All that a study reports about one curve."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rocwise.analyses.common.auc_inference import method_name
from rocwise.analyses.common.estimate import BareEstimate, Estimate, Test, percent, with_interval
from rocwise.analyses.common.result import Result, plain
from rocwise.analyses.curve.areas import PartialAuc, PrecisionRecall
from rocwise.analyses.curve.result import Roc, direction_words
from rocwise.analyses.curve.whole_curve import Band, Binormal, NetBenefit
from rocwise.analyses.cutoff.choice import GreyZone
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.cutoff.validation import Validation
from rocwise.document import Block, Cell, Document, Facts, PValue, Section, Table


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CurveReport(Result):
    """One score in one group. What was not asked for, or cannot exist, is None.

    Attributes
    ----------
    roc
        The curve itself, for further questions.
    auc, classic
        The AUC by the chosen method, and by "delong" and "hanley-mcneil".
    """

    roc: Roc
    group: str | None
    label: str
    auc: Estimate | BareEstimate
    classic: Mapping[str, Estimate] = field(default_factory=dict)
    test: Test | None = None
    operating_point: OperatingPoint | None = None
    validation: Validation | None = None
    grey_zone: GreyZone | None = None
    partial_aucs: tuple[PartialAuc, ...] = ()
    average_precision: Estimate | BareEstimate | None = None
    band: Band | None = None
    binormal: Binormal | None = None
    net_benefit: NetBenefit | None = None
    notes: tuple[str, ...] = ()
    precision_recall: PrecisionRecall

    @property
    def score(self) -> str:
        return self.roc.score

    @property
    def n_positive(self) -> int:
        return self.roc.n_positive

    @property
    def n_negative(self) -> int:
        return self.roc.n_negative

    @property
    def n_dropped(self) -> int:
        return self.roc.n_dropped

    def to_dict(self) -> dict[str, Any]:
        own = {
            name: value for name, value in vars(self).items() if name[0] != "_" and name != "roc"
        }
        extra = {"tie_bounds": self.roc.tie_bounds}
        return self.roc.brief_dict() | {name: plain(value) for name, value in (own | extra).items()}

    def _area_blocks(self) -> list[Block]:
        auc = self.auc
        direction = ("Direction", direction_words(self.roc.marker, self.roc.sample))
        if isinstance(auc, BareEstimate):
            return [Facts([direction, ("AUC", auc.value)])]
        facts: list[tuple[str, Cell]] = [direction]
        if self.test is not None:
            facts.append((f"p ({self.test.hypothesis})", PValue(self.test.p_value)))
        rows: list[list[Cell]] = [[method_name(auc.method), auc.to_cell(), auc.se]]
        rows += [
            [f"{method_name(method)}, for comparison", each.to_cell(), each.se]
            for method, each in self.classic.items()
            if method != auc.method
        ]
        return [Table(["Interval", with_interval("AUC", auc.level), "SE"], rows), Facts(facts)]

    def _other_areas(self) -> list[Block]:
        rows: list[list[Cell]] = [[each.label, each.to_cell(4)] for each in self.partial_aucs]
        if self.average_precision is not None:
            share = percent(float(f"{self.precision_recall.prevalence:.3g}"))
            rows.append(
                [f"Average precision at prevalence {share}", self.average_precision.to_cell()]
            )
        heading = with_interval("Estimate", self.auc.level) if self.auc.level else "Estimate"
        return [Table(["Measure", heading], rows)] if rows else []

    def sections(self, *, labelled: bool, brief: bool = False) -> list[Section]:
        """Return its sections, with the curve's name in the headings if there are several.

        `brief` leaves out those that a study's summary stands for, and keeps what was asked for.
        """
        point = self.operating_point
        if brief and point and point.prevalence is None:
            point = None
        parts = {
            "Area under the curve": None if brief else self._area_blocks(),
            "Other areas": self._other_areas(),
            "Cutoff": point and point.blocks(),
            "Cutoff, corrected for optimism": self.validation and self.validation.blocks(),
            "Grey zone": self.grey_zone and self.grey_zone.blocks(),
            "Simultaneous band": self.band and self.band.blocks(),
            "Binormal fit": self.binormal and self.binormal.blocks(),
            "Net benefit": self.net_benefit and self.net_benefit.blocks(),
        }
        suffix = f": {self.label}" if labelled else ""
        return [Section(heading + suffix, blocks) for heading, blocks in parts.items() if blocks]

    def to_document(self) -> Document:
        sections = self.sections(labelled=False)
        return Document(title=f"ROC analysis of {self.label}", sections=sections, notes=self.notes)
