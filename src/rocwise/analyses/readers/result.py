"""The result of a reader study, and its tables."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from rocwise.analyses.common.claims import Scope
from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import Estimate, Test, with_interval
from rocwise.analyses.common.names import Names
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import frame, plain
from rocwise.analyses.differences.pairs import differences_table, pair_rows
from rocwise.analyses.readers import wording
from rocwise.analyses.readers.design import Design, ReaderWords, absences
from rocwise.analyses.readers.figures import figures
from rocwise.analyses.readers.inference import Inference, ReaderMean, ReaderPair
from rocwise.core.notes import Caution, about
from rocwise.document import Cell, Document, Facts, Interval, Provenance, Section, Table
from rocwise.options.measures import MEASURES
from rocwise.samples.sample import Sample
from rocwise.stats.readers import FEW_READERS

if TYPE_CHECKING:
    from polars import DataFrame

# The name of each component, in the `ReaderWords` of the report.
_COMPONENTS = {
    "reader": "{who}",
    "reader_by_modality": "{who} by {0.modality}",
    "error": "Error (cases)",
    "cov1": "Cov1: one {0.reader}, two {0.modalities}",
    "cov2": "Cov2: two {0.readers}, one {0.modality}",
    "cov3": "Cov3: two {0.readers}, two {0.modalities}",
}


def _entries_of(found: Inference) -> Iterator[Entry]:
    design, measure = found.design, found.measure
    cutoffs = [x if isinstance(x, str) else float(x) for x in measure.cutoffs]
    cutoff_of = dict(zip(design.panels, cutoffs, strict=False))
    cutoff_of |= zip(design.arms, cutoffs, strict=False)

    def entry(name: str, estimate: Estimate, against: str | None = None, **more: str) -> Entry:
        arms = {"cutoff": name, "against_cutoff": against}
        details = {key: cutoff_of[arm] for key, arm in arms.items() if arm in cutoff_of}
        at = None if isinstance(cutoff := details.get("cutoff"), str) else cutoff
        return Entry(
            measure.name, name, estimate, design.sizes, against, at=at, details=details | more
        )

    for name, estimate in {**found.modalities, **found.standalone}.items():
        yield entry(name, estimate)
    for pair in found.pairs:
        yield replace(entry(pair.first, pair.difference, pair.second), p_value=pair.p_value)
    for at, (reader, own) in enumerate(found.readers.items()):
        for (name, estimate), (m, n) in zip(
            own.items(), design.cell_sizes[:, at].tolist(), strict=False
        ):
            yield replace(entry(name, estimate, reader=reader), sizes=(m, n), main=False)


def _as_dict(found: Inference) -> dict[str, Any]:
    cutoffs = dict(zip(found.design.arms, found.measure.cutoffs, strict=False))
    names = ("modalities", "standalone", "pairs", "overall", "readers", "components")
    return {"cutoffs": plain(cutoffs)} | {name: plain(getattr(found, name)) for name in names}


def _readers_table(found: Inference) -> Section:
    rows: list[list[Cell]] = [
        [name, *(each.to_cell() for each in results.values())]
        for name, results in [*found.readers.items(), ("Mean", found.modalities)]
    ]
    if alone := [each.to_cell() for each in found.standalone.values()]:
        rows.append(["Algorithm alone", *alone * (len(found.modalities) // len(alone))])
    who = found.design.terms.reader
    heading = with_interval(f"Each {who}'s {found.measure.label}", found.level)
    return Section(heading, [Table([who.capitalize(), *found.modalities], rows)])


def _cases_read(design: Design) -> Section:
    sizes = design.cell_sizes[: len(design.modalities)].swapaxes(0, 1)
    rows: list[list[Cell]] = [
        [name, *(f"{m:,} / {m + n:,}" for m, n in own)]
        for name, own in zip(design.readers, sizes, strict=True)
    ]
    headings = [design.terms.reader.capitalize(), *design.modalities]
    return Section(f"Cases {design.terms.read}: positive / all", [Table(headings, rows)])


def _supplement(results: tuple[Inference, ...]) -> Iterator[Section]:
    design, several = results[0].design, len(results) > 1
    terms, who = design.terms, design.terms.reader.capitalize()
    facts = [*design.sample.facts(*design.sizes), (f"{who}s", len(design.readers))]
    if len(design.blocks) > 1:
        facts.append(("Blocks", len(design.blocks)))
    yield Section(f"Cases and {terms.readers}", [Facts(facts)], background=True)
    if design.n_absent:
        yield _cases_read(design)
    components = [each.components for each in results]
    rows: list[list[Cell]] = [
        [
            _COMPONENTS[name].format(terms, who=who),
            *(Interval(each[name], None, None, 6) for each in components),
        ]
        for name in components[0]
    ]
    headings = [MEASURES[x.measure.name].heading for x in results] if several else ["Estimate"]
    footnote = "Unbiased estimates, so a small one can be negative."
    yield Section("Variance components", [Table(["Component", *headings], rows, footnote)])
    for found in results:
        if found.overall.statistic is not None:
            heading = f"Overall test of {found.measure.label}" if several else "Overall test"
            yield Section(heading, [found.overall.to_facts()])


@dataclass(frozen=True, repr=False, eq=False)
class ReaderStudy(AnalysisResult):
    """The readers' mean with each modality, and the differences.

    With several measures, the attributes are those of the first, and `tidy()` has them all.
    """

    _results: tuple[Inference, ...]

    @property
    def inference(self) -> Inference:
        return self._results[0]

    @property
    def sample(self) -> Sample:
        return self.inference.design.sample

    @property
    def level(self) -> float:
        """The confidence level."""
        return self.inference.level

    @property
    def margin(self) -> float | None:
        """The loss that still counts as non-inferior."""
        return self.inference.margin

    @property
    def modalities(self) -> Mapping[str, ReaderMean]:
        """The readers' mean with each modality, as an `Estimate` that also has `df`."""
        return self.inference.modalities

    @property
    def standalone(self) -> Mapping[str, Estimate]:
        """The algorithm's result, by its name; empty without one."""
        return self.inference.standalone

    @property
    def pairs(self) -> tuple[ReaderPair, ...]:
        """Any algorithm minus the readers, and then each pair of modalities. Each has `df`."""
        return self.inference.pairs

    @property
    def overall(self) -> Test:
        """The test that all modalities are equal; with one, that it equals the algorithm."""
        return self.inference.overall

    @property
    def readers(self) -> Mapping[str, Mapping[str, Estimate]]:
        """Each reader's result with each modality: `readers[reader][modality]`."""
        return self.inference.readers

    @property
    def components(self) -> Mapping[str, float]:
        """The variances "reader", "reader_by_modality" and "error", and "cov1" to "cov3"."""
        return self.inference.components

    @property
    def n_positive(self) -> int:
        """The number of positive cases."""
        return self.inference.design.sizes[0]

    @property
    def n_negative(self) -> int:
        """The number of negative cases."""
        return self.inference.design.sizes[1]

    def summary(self) -> "DataFrame":
        """Return the sizes, estimate and limits of each modality and of an algorithm."""
        found = {**self.modalities, **self.standalone}
        sizes = {key: [getattr(self, key)] * len(found) for key in ("n_positive", "n_negative")}
        return frame({"name": list(found)} | sizes | self._ends(list(found.values())))

    def to_frame(self) -> "DataFrame":
        """Return each reader's result with each modality as a Polars frame."""
        rows = [(who, *item) for who, each in self.readers.items() for item in each.items()]
        readers, modalities, estimates = map(list, zip(*rows, strict=True))
        return frame({"reader": readers, "modality": modalities} | self._ends(estimates))

    def _ends(self, estimates: list[Estimate]) -> dict[str, list[Any]]:
        ends = {self.inference.measure.name: "value", "low": "low", "high": "high"}
        return {name: [getattr(each, end) for each in estimates] for name, end in ends.items()}

    def _entries(self) -> Iterator[Entry]:
        for found in self._results:
            yield from _entries_of(found)

    @cached_property
    def _printed(self) -> tuple[Inference, ...]:
        """The results under the names and terms of the report."""
        own = self.inference.design
        if self._names == Names() and ReaderWords.of(own.reader_column) == own.terms:
            return self._results
        design = own.named(self._names)
        return tuple(replace(each, design=design) for each in self._results)

    def _nameable(self) -> Mapping[str, Collection[str]]:
        design = self.inference.design
        # A wide sheet has these in the names of its columns.
        headings = {design.reader_column: (*design.readers, design.standalone), design.score: ()}
        headings[design.modality_column] = design.modalities
        return {x: list(filter(None, own)) for x, own in headings.items() if x} | {
            **self.sample.columns
        }

    def _notes(self) -> Iterator[str]:
        design = self._printed[0].design
        yield from absences(design)
        for found in self._printed:
            for mean in found.modalities.values():
                yield from mean.notes
            for pair in found.pairs:
                yield from (about(pair.label, x) if self._results[1:] else x for x in pair.notes)
            for arm, name in enumerate(found.design.arms):
                if found.measure.name == "auc" and found.value(arm) < 0.5:
                    yield Caution(
                        f"The AUC of {name} is under 0.5. Check `direction` and `positive`."
                    )
        if not self.inference.fixed and (count := len(design.readers)) < FEW_READERS:
            yield (
                f"{count} {design.terms.readers} say little about how {design.terms.readers} vary, "
                f"so the intervals may not hold their level. {FEW_READERS} or more are needed for "
                "that."
            )

    def _to_dict(self) -> dict[str, Any]:
        first, *others = self._results
        return {
            "measure": first.measure.name,
            "fixed_readers": first.fixed,
            "n_blocks": len(first.design.blocks),
            "n_readings": first.design.n_readings,
            "n_absent": first.design.n_absent,
            "readers_left_out": list(first.design.left_out),
            **_as_dict(first),
            "other_measures": {each.measure.name: _as_dict(each) for each in others},
            **{name: getattr(self, name) for name in ("margin", "n_positive", "n_negative")},
        }

    def _also_sampled(self) -> str:
        return "" if self.inference.fixed else self.inference.design.terms.readers

    def _scope(self) -> Scope:
        return super()._scope()._replace(pairs=[(x.first, x.second) for x in self.pairs])

    def called(self, call: Provenance, shared: Mapping[str, Any]) -> Self:
        study = super().called(call, shared)
        study.inference.design.named(study._names)  # noqa: SLF001 (Refuses a name used twice.)
        return study

    @property
    def _words(self) -> EntryWords:
        # An algorithm's arms are named after a reader and a modality together.
        own, printed = self.inference.design, self.inference.design.named(self._names)
        pairs = zip(own.arms + own.panels, printed.arms + printed.panels, strict=True)
        arms = {("", raw): name for raw, name in pairs}
        return EntryWords(replace(self._names, labels={**arms, **self._names.labels}), self.level)

    def _document(self) -> Document:
        results = self._printed
        sections = list(map(_readers_table, results))
        if self.pairs:
            rows = pair_rows(pair for each in results for pair in each.printed_pairs)
            sections.append(Section("Differences", [differences_table(rows)]))
        return Document(
            title=results[0].design.terms.title,
            findings=wording.findings(results),
            sections=sections,
            supplement=list(_supplement(results)),
            methods=wording.methods(results),
            figures=lambda: figures(results),
        )
