"""Subgroups for any analysis: the same analysis on each group of `by`, and how it is reported."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.estimate import BareEstimate, Estimate, text_of
from rocwise.core.errors import UndefinedError, listing
from rocwise.core.notes import BelowChance
from rocwise.data.checks import EVENT
from rocwise.data.names import NO_GROUP
from rocwise.data.request import Need, Spec, spec_name
from rocwise.data.rows import CheckedRows
from rocwise.document import Cell, Figure, Section
from rocwise.render.progress import track
from rocwise.render.text import in_words

Found = TypeVar("Found")

# The results paragraph gives this many groups one by one, and speaks of this many scores.
_MOST_TOLD = 3


def by_need(by: Spec) -> list[Need]:
    """Return the need for the column of subgroups, if one is given."""
    return [] if by is None else [Need("by", "group", by, spec_name(by, "group"))]


def positive_of_all(rows: CheckedRows) -> str:
    """Return "12 / 40" for rows whose `truth` is an outcome or a status."""
    design = rows.design
    positives = np.sum(
        (rows["truth"].values == EVENT) * (1 if design.frequency is None else design.frequency)
    )
    return f"{int(positives):,} / {design.n_subjects:,}"


def _emptied(rows: CheckedRows) -> list[str]:
    """Return the groups whose rows were all dropped, or have no weight."""
    by, weight = rows["by"], rows.design.weight
    left = np.ones(rows.n_rows, bool) if weight is None else weight > 0
    for lost in rows.dropped.values():
        left[lost] = False
    codes = np.setdiff1d(by.values[~left], by.values[left]) if not left.all() else ()
    return [label for code in codes if (label := (by.labels or ())[code]) != NO_GROUP]


def subgroup_notes(notes: Sequence[str], aucs: Iterable[Estimate | BareEstimate]) -> Sequence[str]:
    """Return a subgroup's notes. It warns of an AUC under 0.5 only if a whole interval is."""
    others = [note for note in notes if not isinstance(note, BelowChance)]
    if len(others) < len(notes) and any(x.high is not None and x.high < 0.5 for x in aucs):
        return notes
    return others


class GroupSize(NamedTuple):
    """The column of the subgroups' table that says how large each is."""

    heading: str
    of: Callable[[CheckedRows], str]


POSITIVE_OF_ALL = GroupSize("Positive / all", positive_of_all)


@dataclass(frozen=True, eq=False)
class Groups(Generic[Found]):
    """A result for each group of a column. `sizes` also has those that are too thin for one."""

    column: str | None = None
    results: Mapping[str, Found] = field(default_factory=dict)
    sizes: Mapping[str, str] = field(default_factory=dict)
    size_heading: str = POSITIVE_OF_ALL.heading
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        rows: CheckedRows,
        analyse: Callable[[CheckedRows], Found],
        size: GroupSize = POSITIVE_OF_ALL,
    ) -> "Groups[Found]":
        """Analyse each group of the rows as they were loaded.

        A group for which `analyse` raises `UndefinedError` gets a note, and has no result.
        """
        if not rows.several("by"):
            return cls()
        by, results, sizes, notes = rows["by"], {}, {}, []
        if rows.groups_are_the_clusters():
            rows = rows.without("cluster")
            notes.append(
                f"Each group of {by.name} is one cluster. So its own intervals are for that "
                "group alone, and take its rows as independent."
            )
        for label, part in track(rows.groups(), len(by.labels or ()), "Groups"):
            sizes[label] = size.of(part)
            try:
                results[label] = analyse(part)
            except UndefinedError as error:
                notes.append(f"{by.name} = {label} is in the overall results only. {error.marked}")
        for label in _emptied(rows):
            sizes[label] = "0"
            notes.append(f"Every row of {by.name} = {label} was left out, so it has no results.")
        return cls(by.name, results, sizes, size.heading, notes)

    @property
    def thin(self) -> list[str]:
        return [label for label in self.sizes if label not in self.results]

    def _name(self, words: EntryWords, label: str) -> str:
        return words.names.label(self.column or "", label)

    def sections(self, words: EntryWords, entries: Sequence[Entry]) -> Iterator[Section]:
        """Yield the table of the groups' main estimates, and that of their differences."""
        by = words.names.heading(self.column or "")
        starts: dict[str | None, list[Cell]] = {
            label: [self._name(words, label), size] for label, size in self.sizes.items()
        }
        note = "A group without estimates has too few data; see the notes." if self.thin else ""
        own = [each for each in entries if each.against is None]
        yield Section(f"By {by}", [words.table([by, self.size_heading], starts, own, note)])
        by_pair: dict[str, list[Entry]] = {}
        for entry in (each for each in entries if each.against is not None):
            by_pair.setdefault(words.subject(entry), []).append(entry)
        # Pairs share a table if they have the same measures.
        tables: dict[frozenset[str], list[Entry]] = {}
        for pairs in by_pair.values():
            tables.setdefault(frozenset(map(words.measure, pairs)), []).extend(pairs)
        starts = {label: start[:1] for label, start in starts.items()}
        for pairs in tables.values():
            subject = listing(dict.fromkeys(map(words.subject, pairs)), _MOST_TOLD)
            yield Section(f"Differences by {by}: {subject}", [words.table([by], starts, pairs)])

    def findings(self, words: EntryWords, entries: Sequence[Entry]) -> list[str]:
        """Return the paragraph on the first main measure in the groups."""
        by = words.names.short(self.column or "")
        told: dict[str, list[Entry]] = {}
        for entry in entries:
            if entry.against is None and words.measure(entry) == words.measure(entries[0]):
                told.setdefault(words.subject(entry), []).append(entry)

        def stated(entry: Entry) -> str:
            group = self._name(words, entry.group or "")
            return f"{text_of(entry.estimate)} for {group}"

        sentences = []
        for subject, own in list(told.items())[:_MOST_TOLD]:
            what = f"the {words.measure(own[0])}" + (f" of {subject}" if subject else "")
            if len(own) <= _MOST_TOLD:
                sentences.append(f"By {by}, {what} was {in_words([*map(stated, own)])}.")
            else:
                least, *_, most = sorted(own, key=lambda each: each.estimate.value)
                sentences.append(
                    f"Over {len(own):,} groups of {by}, {what} ranged from {stated(least)} to "
                    f"{stated(most)}."
                )
        return [" ".join(sentences)] if sentences else []

    def _but_thin(self, words: EntryWords) -> str:
        thin = listing((self._name(words, label) for label in self.thin), 20)
        return f" but {thin}, which had too few data" if thin else ""

    def methods(self, words: EntryWords) -> str:
        by = words.names.short(self.column or "")
        if not self.results:
            return f"No group of {by} had enough data for an analysis of its own."
        return f"The analysis was repeated within each group of {by}{self._but_thin(words)}."

    def figures(self, words: EntryWords, entries: Sequence[Entry]) -> Iterator[Figure]:
        """Yield a forest plot for each main measure that has intervals, with all rows last."""
        by = words.names.short(self.column or "")
        figures: dict[str, list[tuple[str, Entry]]] = {}
        kinds = Counter(measure for measure, _ in {(x.measure, words.measure(x)) for x in entries})
        for entry in entries:
            if entry.against is None:
                label = "All" if entry.group is None else self._name(words, entry.group)
                slug = "forest" if entry.measure == "auc" else f"forest-{entry.measure}"
                slug = slug.replace("_", "-")
                slug += f"-{entry.at:g}" if kinds[entry.measure] > 1 else ""
                figures.setdefault(slug, []).append((label, entry))
        for slug, rows in figures.items():
            if all(entry.estimate.low is None for _, entry in rows):
                continue
            order = {entry.score: at for at, (_, entry) in reversed(list(enumerate(rows)))}
            rows.sort(key=lambda row: order[row[1].score])
            yield words.forest(slug, f"{words.heading(rows[0][1])} by {by}", rows)
