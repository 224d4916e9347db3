"""Scores judged against times to an event."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.result import FrozenMapping, Report, plain
from rocwise.analyses.compare.result import MOST_PAIRS_IN_JSON, MOST_PAIRS_SHOWN
from rocwise.analyses.survival import tables, wording
from rocwise.analyses.survival.concordance import Concordance, ConcordancePair, Concordances
from rocwise.analyses.survival.figures import auc_over_time
from rocwise.analyses.survival.horizon import Horizon
from rocwise.core.notes import capped
from rocwise.document import Document, Facts, Figure, Section, Table
from rocwise.samples.follow_up import Cohort
from rocwise.samples.marker import cutoff_text

if TYPE_CHECKING:
    from polars import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Survival(Report):
    """The ROC curves of scores at each horizon, and their concordance.

    Attributes
    ----------
    horizons
        A `Horizon` for each time, earliest first.
    """

    horizons: Mapping[float, Horizon]
    _concordances: Concordances
    cohort: Cohort
    _remarks: tuple[str, ...]

    @cached_property
    def concordance(self) -> Mapping[str, Concordance]:
        """Harrell's and Uno's concordance of each score."""
        every = self._concordances
        return FrozenMapping({x.name: Concordance(x.name, every) for x in every.scores})

    @property
    def concordance_pairs(self) -> tuple[ConcordancePair, ...]:
        """The differences in concordance of every pair of scores, in the order given."""
        return self._concordances.pairs

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.cohort.sample.n_dropped

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        notes = [*self.cohort.notes, *self._remarks, wording.assumption(self.cohort)]
        if (count := self._concordances.harrell.n_pairs) > MOST_PAIRS_SHOWN:
            notes.append(f"The {count:,} pairs are too many to show. Python has them all.")
        return capped(notes + [note for each in self.horizons.values() for note in each.notes])

    def summary(self) -> "DataFrame":
        """Return a row for each horizon and score, with sizes, AUC and limits, in a frame."""
        import polars as pl

        return pl.concat(
            each.summary().select(pl.lit(float(time)).alias("horizon"), pl.all())
            for time, each in self.horizons.items()
        )

    def to_dict(self) -> dict[str, Any]:
        sample, listed = (
            self.cohort.sample,
            self._concordances.harrell.n_pairs <= MOST_PAIRS_IN_JSON,
        )
        return {
            "time": self.cohort.time,
            "positive": sample.positive,
            "censored": sample.negative or None,
            "competing": self.cohort.competing or None,
            "censoring": self.cohort.censoring,
            "censoring_covariates": list(self.cohort.modelled[1]),
            "horizons": plain(self.horizons),
            "concordance": plain(self.concordance),
            "concordance_pairs": plain(self.concordance_pairs) if listed else None,
            "n_dropped": self.n_dropped,
            "dropped": plain(sample.exclusions),
            "notes": list(self.notes),
        }

    def _figures(self) -> list[Figure]:
        return [auc_over_time(self.horizons), *(x.figure() for x in self.horizons.values())]

    def to_document(self) -> Document:
        cohort, horizons = self.cohort, list(self.horizons.values())
        concordance = self._concordances.labelled
        measures = {f"AUC at {x.label}": x.measured for x in horizons} | concordance
        points = {
            f"At {each.label}": [p for x in each.curves.values() if (p := x.operating_point)]
            for each in horizons
        }
        every_point = [point for own in points.values() for point in own]
        methods = wording.methods(horizons, list(measures.values()), every_point)
        counts = {cutoff_text(time): cohort.census_cells(time) for time in self.horizons}
        census = Table(
            [f"Horizon ({cohort.time})", *next(iter(counts.values()))],
            [[time, *cells.values()] for time, cells in counts.items()],
            "Counts are from entry up to and at the horizon.",
        )
        return Document(
            title="Time-dependent ROC analysis",
            findings=wording.findings(horizons, concordance),
            sections=[
                Section("Follow-up", [census]),
                Section("Discrimination", [tables.estimates_table(measures)]),
                *tables.differences_sections(measures),
                *tables.cutoff_sections(points),
            ],
            supplement=[Section("Who was analysed", [Facts(cohort.facts())])],
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=self._figures,
            provenance=self.provenance,
        )
