"""Scores judged against times to an event."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.entries import Entry, entries_of
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import plain
from rocwise.analyses.compare.result import MOST_PAIRS_IN_JSON
from rocwise.analyses.differences.estimates import MOST_PAIRS_SHOWN
from rocwise.analyses.survival import tables, wording
from rocwise.analyses.survival.cohort import printed_cohort
from rocwise.analyses.survival.concordance import Concordance, ConcordancePair, Concordances
from rocwise.analyses.survival.figures import auc_over_time
from rocwise.analyses.survival.horizon import Horizon
from rocwise.document import Document, Facts, Figure, Section, Table
from rocwise.samples.follow_up import Cohort
from rocwise.samples.marker import Marker, cutoff_text
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Survival(AnalysisResult):
    """The ROC curves of scores at each horizon, and their concordance.

    Attributes
    ----------
    horizons
        A `Horizon` for each time, earliest first.
    groups
        With `by`: a `Survival` for each group that reaches every horizon, with its own weights.
    """

    horizons: Mapping[float, Horizon]
    _concordances: Concordances
    cohort: Cohort
    _remarks: tuple[str, ...] = ()

    @property
    def concordance(self) -> Mapping[str, Concordance]:
        """Harrell's and Uno's concordance of each score."""
        return self._concordances.by_score

    @property
    def concordance_pairs(self) -> tuple[ConcordancePair, ...]:
        """The differences in concordance of every pair of scores, in the order given."""
        return self._concordances.pairs

    @property
    def sample(self) -> Sample:
        return self.cohort.sample

    @property
    def level(self) -> float:
        return self._concordances.options.level

    @property
    def _words(self) -> EntryWords:
        return EntryWords(self._names, self.level, printed_cohort(self.cohort, self._names).unit)

    def _settled(self) -> Mapping[str, Any]:
        return {"censoring": self.cohort.censoring, "time_unit": self.cohort.unit or None}

    def _markers(self) -> Iterator[Marker]:
        first = self.horizons[min(self.horizons)]
        return map(first.marker, first.scores)

    def _entries(self) -> Iterator[Entry]:
        for time, horizon in self.horizons.items():
            sizes = horizon.n_events, horizon.n_at_risk + horizon.n_competing
            yield from entries_of("auc", horizon.aucs, horizon.pairs, sizes, at=time)
            for curve in horizon.curves.values():
                if point := curve.operating_point:
                    yield from point.entries(curve.score, sizes, main=(), at=time, timed=True)
        yield from self._concordances.entries()

    def _notes(self) -> list[str]:
        notes = [*self.cohort.notes, *self._remarks, wording.assumption(self.cohort)]
        if (count := self._concordances.harrell.n_pairs) > MOST_PAIRS_SHOWN:
            notes.append(f"The {count:,} pairs are too many to show. Python has them all.")
        return notes + [note for each in self.horizons.values() for note in each.notes]

    def summary(self) -> "DataFrame":
        """Return a row for each horizon and score, with sizes, AUC and limits, in a frame."""
        import polars as pl

        return pl.concat(
            each.summary().select(pl.lit(float(time)).alias("horizon"), pl.all())
            for time, each in self.horizons.items()
        )

    def _to_dict(self) -> dict[str, Any]:
        sample, listed = self.sample, self._concordances.harrell.n_pairs <= MOST_PAIRS_IN_JSON
        return {
            "time": self.cohort.time,
            "time_unit": self.cohort.unit or None,
            "positive": sample.positive,
            "censored": sample.negative or None,
            "competing": self.cohort.competing or None,
            "censoring": self.cohort.censoring,
            "censoring_covariates": list(self.cohort.modelled[1]),
            "horizons": plain(self.horizons),
            "concordance": plain(self.concordance),
            "concordance_pairs": plain(self.concordance_pairs) if listed else None,
        }

    def _figures(self) -> list[Figure]:
        curves = (each.figure(self._names) for each in self.horizons.values())
        return [auc_over_time(self.horizons, self._names), *curves]

    def _document(self) -> Document:
        names, horizons = self._names, list(self.horizons.values())
        cohort = printed_cohort(self.cohort, names)
        concordance = self._concordances.labelled(cohort)
        moments = {cohort.moment(each.time): each for each in horizons}
        measures = {f"AUC at {at}": each.measured for at, each in moments.items()} | concordance
        points = {
            f"At {at}": [p for x in each.curves.values() if (p := x.operating_point)]
            for at, each in moments.items()
        }
        every_point = [point for own in points.values() for point in own]
        methods = wording.methods(
            horizons, self._concordances, list(measures.values()), every_point, names
        )
        if self.groups:
            methods.append(wording.group_methods(cohort, horizons[-1].time))
        counts = {cutoff_text(time): cohort.census_cells(time) for time in self.horizons}
        census = Table(
            [f"Horizon ({cohort.unit or cohort.time})", *next(iter(counts.values()))],
            [[time, *cells.values()] for time, cells in counts.items()],
            "Counts are from entry up to and at the horizon.",
        )
        return Document(
            title="Time-dependent ROC analysis",
            findings=wording.findings(horizons, concordance, names),
            sections=[
                Section("Discrimination", [tables.estimates_table(measures, names)]),
                Section("Follow-up", [census]),
                *tables.differences_sections(measures, names),
                *tables.cutoff_sections(points, names),
            ],
            supplement=[Section("Who was analysed", [Facts(cohort.facts())])],
            methods=methods,
            figures=self._figures,
        )
