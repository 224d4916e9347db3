"""The pooled result of several imputations, centres or folds."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rocwise.analyses.common.claims import Margin, Scope
from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import FrozenMapping, plain
from rocwise.analyses.pool.matching import Match, Pooling
from rocwise.analyses.pool.report import PooledReport
from rocwise.data.account import Exclusion
from rocwise.document import Document
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame

_FURTHER_COLUMNS = {
    "imputations": ("missing_information",),
    "centres": ("prediction_low", "prediction_high", "tau"),
    "folds": (),
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Pooled(AnalysisResult):
    """The result of `pool`. Its numbers are in `tidy()`.

    Attributes
    ----------
    parts
        The result of each imputation, centre or fold, by name.
    all_rows
        From a command's `--centre`: the analysis of all rows together. Otherwise None.
    """

    parts: Mapping[str, AnalysisResult]
    all_rows: AnalysisResult | None = None
    _pooling: Pooling
    _matches: Sequence[Match]
    # Why each centre that has no result has none.
    _thin: Mapping[str, str]
    _remarks: Sequence[str] = ()
    # The column that the rows were split by, if it is known.
    _column: str = ""

    @property
    def over(self) -> str:
        """What was pooled: "imputations", "centres" or "folds"."""
        return self._pooling.over

    @property
    def level(self) -> float:
        return self._pooling.level

    @property
    def _first(self) -> AnalysisResult:
        return self.all_rows or next(iter(self.parts.values()))

    @property
    def by(self) -> str | None:
        """The column of the parts' subgroups, or None."""
        return self._first.by

    @cached_property
    def groups(self) -> Mapping[str, Self]:
        """The pooled result of each subgroup."""
        found, several = {}, len({x.by for x in self.entries if x.by}) > 1
        for by, group in dict.fromkeys((x.by, x.group) for x in self.entries if x.group):
            label = f"{by}:{group}" if several else group
            parts = {name: x.groups[label] for name, x in self.parts.items() if label in x.groups}
            if len(parts) > 1:
                added = (
                    (name, replace(each.parts[name], by=None, group=None))
                    for each in self._matches
                    if (each.entry.by, each.entry.group) == (by, group)
                    for name in each.added
                )
                pooling = self._pooling
                matches = tuple(pooling.extended(pooling.matches(parts), added, [*parts.values()]))
                own = replace(
                    self, parts=FrozenMapping(parts), _matches=matches, _claims=(), _claim_notes=()
                )
                whole = self.all_rows and self.all_rows.groups.get(label)
                found[label] = replace(own, all_rows=whole, provenance=self._provenance_in(own))
        return FrozenMapping(found)

    @cached_property
    def sample(self) -> Sample:
        """The rows of all parts, with those of imputations counted once."""
        if self.all_rows or self.over == "imputations":
            return self._first.sample
        samples, lost = [each.sample for each in self.parts.values()], Counter[str]()
        for each in (x for sample in samples for x in sample.exclusions):
            lost[each.reason] += each.count
        none, times = np.empty(0, np.int64), self._pooling.repeats
        return replace(
            samples[0],
            exclusions=tuple(Exclusion(why, round(n / times), none) for why, n in lost.items()),
            remarks=tuple(dict.fromkeys(x for each in samples for x in each.remarks)),
        )

    @property
    def _words(self) -> EntryWords:
        return self._first._words._replace(names=self._names, level=self.level)

    def _nameable(self) -> Mapping[str, Collection[str]]:
        found: dict[str, list[str]] = {}
        for part in (self._first, *self.parts.values()):
            for column, labels in part._nameable().items():
                found[column] = list(dict.fromkeys([*found.get(column, ()), *labels]))
        return found | {self._column: [*self.parts, *self._thin]} if self._column else found

    def _scope(self) -> Scope:
        if self.all_rows:
            return self.all_rows._scope()
        scopes = [each._scope() for each in self.parts.values()]
        yes_no = frozenset.intersection(*(each.yes_no for each in scopes))
        # A stray cell may be in one part only.
        votes = Counter(x for each in scopes for x in each.yes_no | each.nearly_yes_no)
        return scopes[0]._replace(
            groups=tuple(dict.fromkeys(x for each in scopes for x in each.groups)),
            yes_no=yes_no,
            nearly_yes_no=frozenset(x for x in votes if 2 * votes[x] >= len(scopes)) - yes_no,
        )

    def _claimed_entries(self, margin: Margin) -> list[Entry]:
        """Return the pooled entries and, with no value, those that could not be pooled."""
        return [
            replace(
                each.entry,
                estimate=BareEstimate(np.nan),
                chosen=any(x.chosen for x in each.parts.values()),
            )
            if each.reason
            else each.entry
            for each in self._matches
        ]

    def _also_sampled(self) -> str:
        return self.over if self.over == "centres" else self._first._also_sampled()

    def _entries(self) -> Iterator[Entry]:
        return (each.entry for each in self._matches if not each.reason)

    def tidy(self) -> "DataFrame":
        """Return a row for each pooled estimate and difference, with `n_parts`.

        Imputations add `missing_information`. Centres add `prediction_low`, `prediction_high` and
        `tau`, their SD on the scale of pooling.
        """
        import polars as pl

        types = {"n_parts": pl.Int64} | dict.fromkeys(_FURTHER_COLUMNS[self.over], pl.Float64)
        further = (
            pl.Series(name, [getattr(x.estimate, name) for x in self.entries], dtype)
            for name, dtype in types.items()
        )
        return super().tidy().with_columns(further)

    @property
    def _report(self) -> PooledReport:
        return PooledReport(
            self._pooling,
            self.parts,
            self._matches,
            self._thin,
            self.all_rows and replace(self.all_rows, _names=self._names),
            self._names.sample(self.sample),
            self._words,
            self._column,
        )

    def _notes(self) -> list[str]:
        return [*self._remarks, *self._report.notes()]

    def _to_dict(self) -> dict[str, Any]:
        return {
            "over": self.over,
            "level": self.level,
            "estimates": plain(self.tidy().to_dicts()),
            "parts": {name: plain(each.tidy().to_dicts()) for name, each in self.parts.items()},
            "not_analysed": list(self._thin),
            "all_rows": self.all_rows and self.all_rows.without_record(),
        }

    def without_record(self) -> dict[str, Any]:
        groups = {label: each.without_record() for label, each in self.groups.items()}
        return super().without_record() | {"groups": groups}

    def _document(self) -> Document:
        return self._report.document()
