"""The part of a result that judges goals and margins on its entries."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rocwise.analyses.common.claim_words import ClaimWords
from rocwise.analyses.common.claims import MET, Claim, Margin, Scope, bare, judge_claims
from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.result import Report, plain
from rocwise.core.errors import listing, respell
from rocwise.core.notes import Caution
from rocwise.document import Document
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample
from rocwise.stats.cutoffs.two_values import MOST_VALUES, is_nearly_two_valued


def scope_of(markers: Iterable[Marker], groups: Iterable[tuple[str, str]]) -> Scope:
    """Return the scope of claims on these scores."""
    counts = {x.name: (x, x.source.summary().n_distinct) for x in markers}
    yes_no = frozenset(name for name, (_, count) in counts.items() if count == 2)

    def is_near(marker: Marker, count: int) -> bool:
        if count == 3 and yes_no:
            return True
        if not 2 < count <= MOST_VALUES:
            return False
        masses = np.diff(marker.cutoffs.tp + marker.cutoffs.fp, prepend=0)
        return is_nearly_two_valued(masses, sum(marker.sizes))

    near = frozenset(name for name, each in counts.items() if is_near(*each))
    return Scope(tuple(groups), yes_no=yes_no, nearly_yes_no=near)


def _without_rates(claims: Sequence[Claim], scope: Scope) -> Iterator[Caution]:
    """Warn of each yes/no test that a bare margin holds against a measurement, at no cutoff."""
    pairs = {(x.score, x.against) for x in claims if x.against is not None}
    pairs -= {(x.score, x.against) for x in claims if "cutoff" in x.entry.details}
    for name in sorted(scope.yes_no.intersection(chain(*pairs))):
        yield Caution(
            f"{name} has two values, so a margin on the whole curve can hide a loss of sensitivity "
            "or specificity. `compare` judges both if each score has a `cutoff`."
        )


def _left_out(claims: Sequence[Claim], entries: Sequence[Entry]) -> Iterator[Caution]:
    """Warn where claims are judged on less than a reader would think."""
    terms = Counter(x.group for x in entries)
    averaged = (x for x in claims if x.score is None and x.estimate is not None)
    if short := dict.fromkeys(
        f"{x.by} = {x.group}" for x in averaged if terms[x.group] < terms[None]
    ):
        yield Caution(
            f"For {listing(short)}, the claimed average lacks classes or labels that have no AUC "
            "there."
        )
    if any("indeterminate" in each.details for each in entries):
        yield Caution("The claims are for conclusive results, and leave out indeterminate ones.")


@dataclass(frozen=True, repr=False, eq=False)
class Claiming(Report):
    """A report that can have claims."""

    _claims: tuple[Claim, ...] = field(default=(), kw_only=True)
    _claim_notes: tuple[str, ...] = field(default=(), kw_only=True)

    if TYPE_CHECKING:

        @property
        def entries(self) -> Sequence[Entry]: ...

        @property
        def sample(self) -> Sample: ...

    @property
    @abstractmethod
    def _words(self) -> EntryWords: ...

    def _claimed_entries(self, margin: Margin) -> Sequence[Entry]:
        """Return the entries, less any differences that cost much and that no claim is about."""
        return self.entries

    def _scope(self) -> Scope:
        return Scope()

    @property
    def claims(self) -> tuple[Claim, ...]:
        """A `Claim` for each goal and margin, at each score, horizon, threshold and group."""
        return self._claims

    @property
    def passed(self) -> bool | None:
        """Whether every claim is met; None without claims."""
        return all(each.verdict == MET for each in self._claims) if self._claims else None

    def with_claims(self, options: Mapping[str, Any]) -> Self:
        """Return this with the verdicts on checked values of `goal`, `margin` and `each_group`."""
        goal, margin, each_group = map(options.get, ("goal", "margin", "each_group"))
        if goal is None and margin is None:
            return self
        scope = self._scope()
        entries = self._claimed_entries(margin)
        claims = judge_claims(entries, goal, margin, bool(each_group), scope)
        hidden = () if bare(margin) is None else _without_rates(claims, scope)
        return replace(self, _claims=claims, _claim_notes=(*hidden, *_left_out(claims, entries)))

    def _also_sampled(self) -> str:
        """Return what a larger study needs more of besides subjects, such as "readers"."""
        return "clusters" if self.sample.cluster else ""

    @property
    def _claim_words(self) -> ClaimWords:
        return ClaimWords(self._claims, self._words, self._also_sampled(), self.sample.n_dropped)

    def gate_lines(self) -> list[str]:
        warnings = (f"Warning: {respell(note, {})}" for note in self._claim_notes)
        return [*self._claim_words.gate(), *warnings]

    def _claims_dict(self) -> dict[str, Any]:
        return {"claims": plain(self._claims), "passed": self.passed}

    def _opened_by_claims(self, document: Document) -> Document:
        return self._claim_words.opening(document) if self._claims else document
