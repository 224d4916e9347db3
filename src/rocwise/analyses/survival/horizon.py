"""All scores at one horizon."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import FrozenMapping, Result, plain
from rocwise.analyses.compare.result import MOST_PAIRS_IN_JSON, summary_frame
from rocwise.analyses.curve.figures import roc_figure
from rocwise.analyses.cutoff.request import CutoffRequest
from rocwise.analyses.differences.pairs import ComparisonOptions, Pair
from rocwise.analyses.survival.curve import TimedRoc
from rocwise.analyses.survival.measured import ScoreMeasure, TimedEstimates
from rocwise.analyses.survival.tables import differences_sections, estimates_table
from rocwise.core.errors import counted
from rocwise.document import Cell, Document, Facts, Figure, Section
from rocwise.samples.follow_up import Census, Cohort, RankedScore, TimedMarker
from rocwise.samples.marker import cutoff_text
from rocwise.stats.survival.censoring import LEAST_REPRESENTED

if TYPE_CHECKING:
    from polars import DataFrame

# The intervals were shown to hold from this many events, and this many still at risk.
FEWEST = 20


@dataclass(frozen=True, repr=False, eq=False)
class Horizon(Result):
    """The curves at one `time`, and their differences. They are computed when first asked for."""

    time: float
    cohort: Cohort
    scores: Sequence[RankedScore]
    request: CutoffRequest
    options: ComparisonOptions

    @cached_property
    def census(self) -> Census:
        return self.cohort.census(self.time)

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

    @property
    def label(self) -> str:
        return self.cohort.moment(self.time)

    def marker(self, score: RankedScore) -> TimedMarker:
        return TimedMarker.of(score, self.cohort.follow_up, self.time)

    @cached_property
    def measured(self) -> TimedEstimates:
        def measure(marker: TimedMarker) -> ScoreMeasure:
            sizes = None if marker.too_thin else marker.effective_rows
            return ScoreMeasure(marker.auc, marker.errors, sizes)

        follow_up = self.cohort.follow_up
        joint_of = partial(follow_up.auc_joint, n_ended=follow_up.ended_by(self.time))
        found = {score.name: measure(self.marker(score)) for score in self.scores}
        return TimedEstimates.of(found, joint_of, self.options)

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

    def size_notes(self) -> list[str]:
        return self._few_notes() + self._weight_notes()

    def _weight_notes(self) -> list[str]:
        follow_up, notes = self.cohort.follow_up, []
        n_ended = follow_up.ended_by(self.time)
        if (share := follow_up.represented(n_ended)) < LEAST_REPRESENTED:
            notes.append(
                f"At {self.label}, the weights stand for only {share:.0%} of the subjects. Some "
                "kinds of subject are hardly ever followed that long, so the estimates may be "
                "biased. Take an earlier horizon"
                + (
                    ", or leave out of `censoring_covariates` any column, such as the date of "
                    "entry, that fixes the length of follow-up."
                    if self.cohort.modelled[1]
                    else "."
                )
            )
        if count := follow_up.n_truncated(n_ended):
            notes.append(
                f"At {self.label}, the model of censoring gave {counted(count, 'subject')} almost "
                "no chance of being followed, and such weights were truncated. Censoring may not "
                "follow that model, and the estimates may be biased."
            )
        return notes

    def _few_notes(self) -> list[str]:
        if not self.measured.compared.terms:
            return [f"At {self.label}: {self.marker(self.scores[0]).too_thin}"]
        if min(self.n_events, self.n_at_risk) >= FEWEST:
            return []
        return [
            f"At {self.label}, with {counted(self.n_events, 'event')} and {self.n_at_risk:,} still "
            f"at risk, the intervals may be too narrow: they hold from {FEWEST} of each."
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        own = [note for x in self.curves.values() for note in (*x.notes, *x.cutoff_notes)]
        own += [note for pair in self.measured.shown_pairs for note in pair.notes]
        return (*self.size_notes(), *(f"At {self.label}: {note}" for note in own))

    def summary(self) -> "DataFrame":
        """Return each curve's name, sizes, AUC and limits as a Polars frame."""
        return summary_frame({"name": list(self.curves)}, self.curves.values(), self.aucs.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "time": self.time,
            **self.census._asdict(),
            "curves": {name: curve.brief_dict() for name, curve in self.curves.items()},
            "pairs": plain(self.pairs) if self.measured.n_pairs <= MOST_PAIRS_IN_JSON else None,
            "notes": list(self.notes),
        }

    def census_facts(self) -> list[tuple[str, Cell]]:
        *ended, rest = self.cohort.census_cells(self.time).items()
        return [*((f"{label} by {self.label}", n) for label, n in ended), rest]

    def figure(self) -> Figure:
        traces = [curve.trace() for curve in self.curves.values()]
        figure = roc_figure(traces, name=f"roc-{cutoff_text(self.time)}")
        legend = figure.caption.removeprefix(f"{figure.title}.")
        caption = f"Those with the event by then are set against all others.{legend}"
        return replace(figure, title=f"{figure.title} at {self.label}", caption=caption)

    def to_document(self) -> Document:
        measures = {"AUC": self.measured}
        return Document(
            title=f"ROC curves at {self.label}",
            sections=[
                Section("", [Facts(self.census_facts()), estimates_table(measures)]),
                *differences_sections(measures),
            ],
            notes=self.notes,
            figures=lambda: [self.figure()],
            provenance=self.cohort.sample.provenance(),
        )
