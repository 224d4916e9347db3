"""All scores at one horizon."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.entries import summary_frame
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.names import Names
from rocwise.analyses.common.result import FrozenMapping, Result, plain
from rocwise.analyses.compare.result import MOST_PAIRS_IN_JSON
from rocwise.analyses.curve.figures import roc_figure
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.survival.cohort import printed_cohort
from rocwise.analyses.survival.curve import TimedRoc
from rocwise.analyses.survival.estimates import AtHorizon
from rocwise.analyses.survival.tables import differences_sections, estimates_table
from rocwise.core.notes import about
from rocwise.document import Document, Facts, Figure, Section
from rocwise.samples.marker import cutoff_text

if TYPE_CHECKING:
    from polars import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Horizon(AtHorizon, Result):
    """The curves at one `time`, and their differences. They are computed when first asked for."""

    @property
    def n_events(self) -> int:
        """The number of events up to and at this time."""
        return self.census.n_events

    @property
    def n_competing(self) -> int:
        """The number of competing events up to and at this time."""
        return self.census.n_competing

    @property
    def n_censored(self) -> int:
        """The number censored up to and at this time."""
        return self.census.n_censored

    @property
    def n_at_risk(self) -> int:
        """The number followed beyond this time."""
        return self.census.n_at_risk

    @cached_property
    def curves(self) -> Mapping[str, TimedRoc]:
        """The curve of each score."""
        return FrozenMapping({score.name: TimedRoc(score, self) for score in self.scores})

    @property
    def aucs(self) -> Mapping[str, Estimate | BareEstimate]:
        """Each AUC with its interval, where one can exist."""
        return self.measured.estimates

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """Every pair of scores, in the order given; none if the AUCs have no intervals."""
        return self.measured.pairs

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        own = [note for x in self.curves.values() for note in (*x.notes, *x.cutoff_notes)]
        own += [note for pair in self.measured.shown_pairs for note in pair.notes]
        return (*self.size_notes(), *(about(f"At {self.label}", note) for note in own))

    def summary(self) -> "DataFrame":
        """Return each curve's name, sizes, AUC and limits as a Polars frame."""
        sizes = ((each.n_positive, each.n_negative) for each in self.curves.values())
        return summary_frame({"name": list(self.curves)}, sizes, self.aucs.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "time": self.time,
            **self.census._asdict(),
            "curves": {name: curve.brief_dict() for name, curve in self.curves.items()},
            "pairs": plain(self.pairs) if self.measured.n_pairs <= MOST_PAIRS_IN_JSON else None,
            "notes": list(self.notes),
        }

    def figure(self, names: Names) -> Figure:
        traces = [curve.trace(names) for curve in self.curves.values()]
        figure = roc_figure(traces, name=f"roc-{cutoff_text(self.time)}")
        moment = printed_cohort(self.cohort, names).moment(self.time)
        caption = f"Those with the event by {moment} are set against all others. {figure.caption}"
        return replace(figure, title=f"{figure.title} at {moment}", caption=caption, main=True)

    def to_document(self) -> Document:
        measures, names = {"AUC": self.measured}, Names()
        return Document(
            title=f"ROC curves at {self.label}",
            sections=[
                Section(
                    "",
                    [Facts(self.cohort.census_facts(self.time)), estimates_table(measures, names)],
                ),
                *differences_sections(measures, names),
            ],
            notes=self.notes,
            figures=lambda: [self.figure(names)],
            provenance=self.cohort.sample.provenance(),
        )
