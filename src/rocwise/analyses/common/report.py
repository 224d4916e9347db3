"""The result of an analysis of rows. All that analyses share follows from four methods."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from rocwise.analyses.common import characteristics
from rocwise.analyses.common.characteristics import Characteristics
from rocwise.analyses.common.citations import cited_in, closing
from rocwise.analyses.common.claiming import Claiming, scope_of
from rocwise.analyses.common.claims import Goal, Margin, Scope
from rocwise.analyses.common.entries import Entry, flat_metrics, tidy_frame
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.groups import Groups, subgroup_notes
from rocwise.analyses.common.names import Names
from rocwise.analyses.common.result import FrozenMapping, plain, record
from rocwise.core.notes import about, capped
from rocwise.data.request import DataOptions
from rocwise.data.rows import CheckedRows
from rocwise.document import Document, Figure, Provenance
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample

if TYPE_CHECKING:
    from polars import DataFrame


class ReportOptions(DataOptions, total=False):
    """`AnalysisOptions`, for a function that names `goal` and `margin` itself."""

    names: Mapping[str, str] | None
    each_group: bool


class MarginOptions(ReportOptions, total=False):
    """Those, for a function that names only `goal`."""

    margin: Margin


class AnalysisOptions(MarginOptions, total=False):
    """The options of every analysis: those of `DataOptions`, and these.

    Attributes
    ----------
    names
        What to print for a column or a label, such as `{"crp": "CRP (mg/L)"}`. A label that
        several columns have is written "column:label". Attributes and `tidy()` keep the data's own.
    goal
        The value that each score's measure is claimed to beat, such as `{"sensitivity": 0.8}`;
        with `margin`, only the first score's. The verdicts are in `claims` and `passed`.
    margin
        By how much the first score may be worse than each other one, such as `{"auc": 0.02}`. A
        bare number is for the measure compared or, if scores have two values, for both rates.
    each_group
        Whether the claims must also hold in each group of `by`.
    """

    goal: Goal


@dataclass(frozen=True, repr=False, eq=False)
class AnalysisResult(Claiming):
    """What every analysis of rows returns."""

    # A subclass has `sample` and `level`, and writes `_entries`, `_document`, `_to_dict` and
    # `_notes` for all rows. It prints every column and label through `_names`.
    _groups: Groups[Any] = field(default_factory=Groups, kw_only=True)
    _names: Names = field(default_factory=Names, kw_only=True)
    # By the name of their table, which is empty if there is only one.
    _characteristics: Mapping[str, Characteristics] = field(default_factory=dict, kw_only=True)

    if TYPE_CHECKING:

        @property
        def sample(self) -> Sample: ...

        @property
        def level(self) -> float: ...

    @abstractmethod
    def _entries(self) -> Iterable[Entry]:
        """Yield each estimate and each difference."""

    @abstractmethod
    def _document(self) -> Document:
        """Return the title, findings, tables, methods and figures. The rest is added."""

    @abstractmethod
    def _to_dict(self) -> dict[str, Any]:
        """Return the attributes that are this analysis's own."""

    def _notes(self) -> Iterable[str]:
        """Yield the notes, other than those on dropped rows."""
        return ()

    def _nameable(self) -> Mapping[str, Collection[str]]:
        """Return what `names` may name: each column in use, with its labels."""
        return self.sample.columns

    def _settled(self) -> Mapping[str, Any]:
        """Return the value in force of each option whose default depends on the data or others."""
        return {}

    def _markers(self) -> Iterable[Marker]:
        """Return the scores on all rows, where a score may have two values."""
        return ()

    def _scope(self) -> Scope:
        return scope_of(self._markers(), ((self.by or "", x) for x in self._groups.sizes))

    @property
    def _words(self) -> EntryWords:
        return EntryWords(self._names, self.level)

    @property
    def by(self) -> str | None:
        """The column of the subgroups, or None."""
        return self._groups.column

    @cached_property
    def groups(self) -> Mapping[str, Self]:
        """A result of the same kind for each group of `by` that has enough data for one."""
        return FrozenMapping(
            {
                label: replace(each, _names=self._names, provenance=self._provenance_in(each))
                for label, each in self._groups.results.items()
            }
        )

    def _provenance_in(self, group: Self) -> Provenance:
        return replace(self.provenance, command=None, code=None, dropped=group.provenance.dropped)

    @property
    def n_dropped(self) -> int:
        """The number of rows left out."""
        return self.sample.n_dropped

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        own = [*self.sample.notes, *self._claim_notes, *self._notes()]
        in_groups = (
            about(f"{self.by} = {label}", note)
            for label, each in self._groups.results.items()
            for note in subgroup_notes(each.notes, each._aucs())  # noqa: SLF001
            if note not in own and note not in each.sample.notes
        )
        return capped([*own, *self._groups.notes, *in_groups])

    def _aucs(self) -> Iterator[Estimate | BareEstimate]:
        yield from (x.estimate for x in self.entries if x.measure == "auc" and x.against is None)

    def _group_entries(self) -> Iterator[Entry]:
        for label, each in self._groups.results.items():
            yield from (replace(entry, by=self.by, group=label) for entry in each.entries)

    @cached_property
    def entries(self) -> Sequence[Entry]:
        return (*self._entries(), *self._group_entries())

    def tidy(self) -> "DataFrame":
        """Return a Polars frame with a row for each estimate and each difference."""
        return tidy_frame(self.entries)

    def metrics(self) -> dict[str, float]:
        """Return the values, limits and p-values of `tidy()` by name, for a tracker like MLflow."""
        return flat_metrics(self.entries)

    def with_groups(self, groups: Groups[Any]) -> Self:
        return self if groups.column is None else replace(self, _groups=groups)

    def describing(self, tables: Mapping[str, CheckedRows | None]) -> Self:
        """Return the result with the characteristics of the rows that have columns to describe."""
        asked = {name: x for name, x in tables.items() if x is not None and x.several("describe")}
        found = {name: Characteristics.of(rows) for name, rows in asked.items()}
        return replace(self, _characteristics=found) if found else self

    def called(self, call: Provenance, shared: Mapping[str, Any]) -> Self:
        settled = {"positive": self.sample.positive or None, **self._settled()}
        in_force = {name: x for name, x in settled.items() if call.options.get(name, x) is None}
        call = replace(call, options={**call.options, **in_force})
        given = shared.get("names")
        names = Names.of(given, self._nameable()) if given else Names()
        return replace(self, provenance=call, _names=names).with_claims(shared)

    def to_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON data, unrounded, with the record of their making."""
        return self.without_record() | {"record": plain(record(self.provenance))}

    def without_record(self) -> dict[str, Any]:
        groups = self._groups.results.items()
        keys = ("characteristics", "held_out_characteristics")
        described = zip(keys, self._characteristics.values(), strict=False)
        return self._to_dict() | {
            **{key: each.to_dict() for key, each in described},
            **self._claims_dict(),
            "by": self.by,
            "groups": {label: each.without_record() for label, each in groups},
            "n_dropped": self.n_dropped,
            "dropped": plain(self.sample.exclusions),
            "notes": list(self.notes),
        }

    def _with_group_parts(self, document: Document) -> Document:
        groups, words = self._groups, self._words
        shown = [each for each in self._group_entries() if each.main]
        hows = (each.estimate.how for each in shown)
        guards = dict.fromkeys(guard.sentence for how in hows if how for guard in how.guards)
        said = " ".join(document.methods)
        unsaid = [sentence for sentence in guards if sentence not in said]
        sections = [*document.sections, *groups.sections(words, shown)]

        def figures() -> list[Figure]:
            whole = [each for each in self._entries() if each.main] if shown else []
            own = {figure.name: figure for figure in document.figures()}
            # The groups' forest plot has the rows of any other of that name.
            own |= {figure.name: figure for figure in groups.figures(words, [*shown, *whole])}
            return list(own.values())

        return replace(
            document,
            findings=[*document.findings, *groups.findings(words, shown)],
            sections=sorted(sections, key=lambda section: section.background),
            methods=[*document.methods, groups.methods(words), *unsaid],
            figures=figures,
        )

    def to_document(self) -> Document:
        document = self._document()
        if self._groups.column is not None:
            document = self._with_group_parts(document)
        if described := self._characteristics.items():
            tables = (each.section(self._names, name) for name, each in described)
            document = replace(
                document,
                sections=[*document.sections, *tables],
                methods=[*document.methods, characteristics.METHODS],
            )
        document = self._opened_by_claims(document)
        methods = [*document.methods, closing(self.level)]
        return replace(
            document,
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            provenance=self.provenance,
        )
