"""Harrell's and Uno's concordance of each score, and their differences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rocwise.analyses.common.entries import Entry, entries_of
from rocwise.analyses.common.estimate import BareEstimate, Estimate, with_interval
from rocwise.analyses.common.result import FrozenMapping, Result
from rocwise.analyses.differences.pairs import ComparisonOptions, Pair, differences_table, pair_rows
from rocwise.analyses.survival.estimates import ScoreMeasure, TimedEstimates
from rocwise.core.threads import map_threads
from rocwise.document import Document, Facts, Section
from rocwise.samples.follow_up import Cohort, RankedScore
from rocwise.stats.survival.concordance import UsablePairs


@dataclass(frozen=True, eq=False)
class Concordances:
    """Both kinds for all scores, each computed when first asked for."""

    cohort: Cohort
    horizon: float
    scores: tuple[RankedScore, ...]
    options: ComparisonOptions

    def _measured(self, label: str, n_ended: int | None) -> TimedEstimates:
        pairs = UsablePairs.of(self.cohort.follow_up, n_ended)

        def measure(score: RankedScore) -> ScoreMeasure:
            value, errors = pairs.measure(score.places, score.keys)
            return ScoreMeasure(value, errors, pairs.effective_sizes(errors))

        found = map_threads(measure, self.scores, elements=len(pairs.stages))
        named = {score.name: each for score, each in zip(self.scores, found, strict=True)}
        return TimedEstimates.of(named, self.cohort.follow_up.joint, self.options, label)

    @cached_property
    def harrell(self) -> TimedEstimates:
        return self._measured("Harrell's C", None)

    @cached_property
    def uno(self) -> TimedEstimates:
        return self._measured("Uno's C", self.cohort.follow_up.ended_by(self.horizon))

    @cached_property
    def by_score(self) -> Mapping[str, "Concordance"]:
        return FrozenMapping({x.name: Concordance(x.name, self) for x in self.scores})

    def entries(self) -> Iterator[Entry]:
        harrell, uno, is_event = self.harrell, self.uno, self.cohort.follow_up.is_event
        sizes = int(is_event.sum()), int((~is_event).sum())
        yield from entries_of("harrell", harrell.estimates, harrell.pairs, sizes)
        n_events = self.cohort.census(self.horizon).n_events
        sizes = n_events, len(is_event) - n_events
        yield from entries_of("uno", uno.estimates, uno.pairs, sizes, at=self.horizon, main=False)

    def methods(self, cohort: Cohort) -> str:
        return (
            "Concordance is Harrell's over all follow-up (Harrell et al. 1982) and Uno's up to "
            f"{cohort.moment(self.horizon)} (Uno et al. 2011), whose Kaplan-Meier weights assume "
            "censoring independent of the scores"
        ) + ("; both are among pairs with no earlier competing event." if cohort.competing else ".")

    def labelled(self, cohort: Cohort) -> dict[str, TimedEstimates]:
        moment = cohort.moment(self.horizon)
        return {"Harrell's C": self.harrell, f"Uno's C up to {moment}": self.uno}

    @cached_property
    def pairs(self) -> tuple["ConcordancePair", ...]:
        # Uno's has fewer events, and so may have no interval where Harrell's has.
        unos = self.uno.pairs or (None,) * len(self.harrell.pairs)
        return tuple(
            ConcordancePair(**vars(harrell), uno=uno)
            for harrell, uno in zip(self.harrell.pairs, unos, strict=True)
        )


@dataclass(frozen=True, repr=False, eq=False)
class Concordance(Result):
    """How often, of two subjects, the one with the earlier event had the riskier score."""

    score: str
    _all: Concordances = field(repr=False)

    @property
    def harrell(self) -> Estimate | BareEstimate:
        """Harrell's C, over all follow-up. What it estimates depends on the censoring."""
        return self._all.harrell.estimates[self.score]

    @property
    def uno(self) -> Estimate | BareEstimate:
        """Uno's C, for events up to the last horizon, which independent censoring does not move."""
        return self._all.uno.estimates[self.score]

    def to_dict(self) -> dict[str, Any]:
        return {"harrell": self.harrell.to_dict(), "uno": self.uno.to_dict()}

    def to_document(self) -> Document:
        facts = [
            (with_interval(label, each.options.level), each.estimates[self.score].to_cell())
            for label, each in self._all.labelled(self._all.cohort).items()
        ]
        return Document(
            title=f"Concordance of {self.score}", sections=[Section("", [Facts(facts)])]
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class ConcordancePair(Pair):
    """The `Pair` of Harrell's C, with that of Uno's as `uno`."""

    uno: Pair | None

    @property
    def harrell(self) -> Pair:
        """This pair itself, by the name of its kind."""
        return self

    def to_document(self) -> Document:
        table = differences_table(pair_rows(filter(None, (self, self.uno))))
        return Document(title="", sections=[Section("", [table])], notes=self.notes)
