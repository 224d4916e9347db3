"""Check chunks of rows, and pack them into parts that hold numbers only."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError
from rocwise.core.sorting import CountingSort
from rocwise.core.source import Stratum
from rocwise.data.checks import CheckedColumn, Checks
from rocwise.data.codes import dense_codes, looked_up, recoded
from rocwise.data.column import Column, Columns, explaining
from rocwise.data.engines.engine import Finish, Sizes, split
from rocwise.data.engines.keys import Identifiers, buckets
from rocwise.data.engines.scores import ScoreSurvey
from rocwise.data.labels import Label, rows_with
from rocwise.data.request import DataRequest
from rocwise.data.rows import FEW_CLUSTERS

# Up to this many labels, a comparison for each is faster than a table of them.
_FEW_LABELS = 8
# Every kind of row is usually among the first few.
_FIRST_ROWS = 2**12
# Few enough that the end of every run stays in the cache while rows are put in order.
N_RUNS = 2**8


class RowKind(NamedTuple):
    """All that decides what becomes of a row: its labels, and any other value that it lacks."""

    outcome: str | None
    groups: tuple[str | None, ...]
    gaps: tuple[int, ...]


class Part(NamedTuple):
    """Rows that have every score. A score comes in pieces, whose type is settled later.

    `kind` is twice a row's code in the part's survey. A table of counts has each row twice, and 1
    is added for its negatives. `identifiers` are by option, such as "cluster".
    """

    kind: Array
    frequency: Array | None
    weight: Array | None
    scores: list[list[Array]]
    identifiers: Mapping[str, Identifiers]

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> "Part":
        if len(parts) == 1:
            return parts[0]
        kind, frequency, weight, scores, ids = zip(*parts, strict=True)
        return cls(
            np.concatenate(kind),
            None if frequency[0] is None else np.concatenate(frequency),
            None if weight[0] is None else np.concatenate(weight),
            [[piece for pieces in each for piece in pieces] for each in zip(*scores, strict=True)],
            {option: Identifiers.joined([x[option] for x in ids]) for option in ids[0]},
        )

    @property
    def design(self) -> Stratum:
        """The frequencies and weights. Clusters have no dense codes here."""
        return Stratum(len(self.kind), self.frequency, self.weight)

    def picked(self, pick: Callable[[Array], Array]) -> "Part":
        """Return what `pick` takes from each column of a part whose scores are in one piece."""

        def own(values: Any) -> Any:
            return None if values is None else pick(values)

        ids = {
            option: Identifiers(own(keys), own(spellings), verbatim)
            for option, (keys, spellings, verbatim) in self.identifiers.items()
        }
        scores = [[own(whole)] for (whole,) in self.scores]
        return Part(own(self.kind), own(self.frequency), own(self.weight), scores, ids)

    def between(self, start: int, stop: int) -> "Part":
        return self.picked(itemgetter(slice(start, stop)))

    def take(self, rows: Array) -> "Part":
        """Return the rows at some positions, which must rise if a score has several pieces."""
        starts = np.cumsum([0, *map(len, self.scores[0])])
        own = np.split(rows, rows.searchsorted(starts[1:-1]))
        own[1:] = map(np.subtract, own[1:], starts[1:])
        scores = [
            [piece.take(at) for piece, at in zip(pieces, own, strict=True)]
            for pieces in self.scores
        ]
        design = self.design.take(rows)
        identifiers = {option: each.take(rows) for option, each in self.identifiers.items()}
        return Part(self.kind.take(rows), design.frequency, design.weight, scores, identifiers)


@dataclass
class PartSurvey:
    """What is known of a part without its rows.

    `totals` has, for the code of each kind, its rows, its sum in each column of counts, and then
    its mass if there are sampling weights. `places` words where an outcome is first seen with some
    gaps. `clusters` has the keys of each code's clusters, up to `FEW_CLUSTERS` of them. `runs` has
    the edges of the `N_RUNS` runs of a part that is stored in the order of its groups.
    """

    names: list[str] = field(default_factory=list)
    kinds: dict[RowKind, int] = field(default_factory=dict)
    totals: Array = field(default_factory=lambda: np.empty(0))
    places: dict[tuple[str | None, tuple[int, ...]], str] = field(default_factory=dict)
    group_orders: set[tuple[int, tuple[str, ...] | None]] = field(default_factory=set)
    scores: list[ScoreSurvey] = field(default_factory=list)
    clusters: dict[int, Array] = field(default_factory=dict)
    n_rows: int = 0
    sampled: Part | None = None
    runs: Array | None = None

    def add(self, kinds: Sequence[RowKind], totals: Array) -> Array:
        """Count more rows of some kinds, and return the codes of those kinds."""
        codes = np.array([self.kinds.setdefault(kind, len(self.kinds)) for kind in kinds])
        before = self.totals.reshape(-1, totals.shape[1])
        self.totals = np.pad(before, ((0, len(self.kinds) - len(before)), (0, 0)))
        np.add.at(self.totals, codes, totals)
        return codes


class _Labelled(NamedTuple):
    """Each row's code into `texts`, of which the first, None, is for an empty cell."""

    codes: Array
    texts: list[str | None]

    def at(self, rows: Array) -> list[str | None]:
        return [self.texts[code] for code in self.codes[rows].tolist()]


def _outcomes(column: Column, labels: Mapping[str, Label]) -> _Labelled:
    if len(labels) > _FEW_LABELS:
        places = {key: at for at, key in enumerate(labels) if column.labels or key != "nan"}
        codes = recoded(column, places, labels) + 1
    else:
        codes = np.zeros(len(column.values), np.uint8)
        for code, label in enumerate(labels.values(), 1):
            codes += rows_with(column, [label]) * np.uint8(code)
    return _Labelled(codes, [None, *(label.text for label in labels.values())])


def _sizes(cells: Array) -> Array:
    if (n_cells := int(cells.max()) + 1) > _FEW_LABELS:
        return np.bincount(cells)
    return np.array([np.count_nonzero(cells == cell) for cell in range(n_cells)])


def _first_rows(cells: Array, n_cells: int) -> Array:
    """Return the first row in each cell, in the order of the rows."""
    first = np.full(int(cells.max()) + 1, -1)
    for head in (cells[:_FIRST_ROWS], cells):
        first[head[::-1]] = np.arange(len(head))[::-1]
        if np.count_nonzero(first >= 0) == n_cells:
            break
    return np.sort(first[first >= 0])


def _surveyed(
    chunk: Columns,
    labelled: Sequence[_Labelled],
    gaps: Mapping[int, Mask],
    counts: Sequence[Array],
    survey: PartSurvey,
) -> Array:
    """Add the rows of a chunk to a survey, and return twice the code of each one's kind."""
    outcomes, *groups = labelled
    cells, n_cells = outcomes.codes, len(outcomes.texts)
    for place, column in enumerate(groups):
        cells = cells + column.codes * np.intp(n_cells)
        n_cells *= len(column.texts)
        if place:
            held, codes = dense_codes(cells)
            cells, n_cells = codes.astype(np.intp), len(held)
    if gaps:
        cells = cells.astype(np.intp)
        at = np.logical_or.reduce(list(gaps.values())).nonzero()[0]
        own = cells[at]
        for mask in gaps.values():
            own = dense_codes(2 * own + mask[at])[1]
        cells[at] = own + n_cells
    totals = np.column_stack([_sizes(cells), *(np.bincount(cells, mass) for mass in counts)])
    first = _first_rows(cells, int(np.count_nonzero(totals[:, 0])))
    lacking = [tuple(at for at, mask in gaps.items() if mask[row]) for row in first.tolist()]
    labels = zip(*(column.at(first) for column in labelled), strict=True)
    kinds = [RowKind(own[0], own[1:], lacks) for own, lacks in zip(labels, lacking, strict=True)]
    for kind, row in zip(kinds, first.tolist(), strict=True):
        if (kind.outcome, kind.gaps) not in survey.places:
            survey.places[kind.outcome, kind.gaps] = chunk.where(row)
    codes = survey.add(kinds, totals[cells[first]])
    lookup = np.zeros(len(totals), np.min_scalar_type(2 * len(survey.kinds)))
    lookup[cells[first]] = 2 * codes
    return looked_up(lookup, cells)


def _part(request: DataRequest, chunk: Columns, survey: PartSurvey) -> Part:
    """Check a chunk as rows in memory are, but leave its classes until all rows have been seen."""
    checks, complete = Checks(request, chunk), np.ones(len(chunk.columns[0].values), dtype=bool)
    outcomes, groups = _Labelled(np.zeros(len(complete), np.uint8), [None]), []
    scores: list[CheckedColumn] = []
    counts, gaps, weight, identifiers = [], {}, None, {}
    for at, (need, column) in enumerate(zip(request.all_needs, chunk.columns, strict=True)):
        if need.role == "outcome":
            column = checks.with_blanks(need, column)
            outcomes = _outcomes(column, checks.outcome_labels(need, column))
            continue
        checked = checks.checked(at)
        if need.role == "count":
            counts.append(checked.values)
            if need.option == "frequency" and not checked.values.all():
                gaps[at] = checked.values == 0
        elif need.role == "weight":
            weight = checked.values
            if not weight.all():
                gaps[at] = weight == 0
                complete &= ~gaps[at]
        elif need.role == "identifier":
            identifiers[need.option] = Identifiers.of(checked, need.option)
            if checked.missing is not None:
                gaps[at] = checked.missing
                complete &= ~checked.missing
        elif checked.labels is not None:
            groups.append(_Labelled(checked.values + 1, [None, *checked.labels]))
            survey.group_orders.add((at, tuple(column.labels or ()) if column.ordered else None))
        else:
            scores.append(checked)
            if checked.missing is not None:
                # To drop a row one gap is enough, which keeps the kinds few.
                gaps[at] = checked.missing & complete if request.drops_missing else checked.missing
                complete &= ~checked.missing
    masses = [] if weight is None else [weight * sum(counts) if counts else weight]
    kind = _surveyed(chunk, (outcomes, *groups), gaps, counts + masses, survey)
    sides = []
    for side, mass in enumerate([*counts] or [None]):
        kept = complete if mass is None else complete & (mass > 0)
        values = [[score.values] for score in scores]
        whole = Part(kind + 1 if side else kind, mass, weight, values, identifiers)
        sides.append(whole if kept.all() else whole.take(kept.nonzero()[0]))
    part = Part.joined(sides)
    survey.names = [column.name for column in chunk.columns]
    survey.scores = survey.scores or [ScoreSurvey() for _ in scores]
    for found, score, pieces in zip(survey.scores, scores, part.scores, strict=True):
        found.add(score.name, score.scale, pieces)
    return part


def _some_clusters(part: Part) -> dict[int, Array]:
    if "cluster" not in part.identifiers:
        return {}
    codes, keys, found = part.kind // 2, part.identifiers["cluster"].keys, {}
    order, sizes = codes.argsort(kind="stable"), np.bincount(codes)
    for code, rows in enumerate(np.split(order, sizes.cumsum()[:-1])):
        # A glance at some rows spares many clusters the full count.
        seen = np.unique(keys[rows[:: 1 + len(rows) // _FIRST_ROWS]])
        found[code] = (seen if len(seen) >= FEW_CLUSTERS else np.unique(keys[rows]))[:FEW_CLUSTERS]
    return found


def runs_of(keys: Array) -> Array:
    return buckets(keys, N_RUNS)


def _in_runs(part: Part) -> tuple[Part, Array | None]:
    """Return the rows in the order of their groups' runs, and the edges of those runs.

    Scores whose type changes within the part cannot be joined yet, so their rows stay as they are.
    """
    if any(len({piece.dtype for piece in pieces}) > 1 for pieces in part.scores):
        return part, None
    sort = CountingSort(runs_of(part.identifiers["within"].keys), N_RUNS)
    part = part._replace(scores=[[np.concatenate(x)] if x[1:] else x for x in part.scores])
    return part.picked(sort.ordered), sort.edges


def _finished(pieces: list[Part], survey: PartSurvey, sizes: Sizes) -> tuple[Part, PartSurvey]:
    part = Part.joined(pieces)
    pieces.clear()
    n_rows = len(part.kind)
    # At random, since every n-th row could fall in step with a pattern in the data.
    drawn = np.random.default_rng(0).random(-(-n_rows // sizes.sampled_one_in)) * n_rows
    sampled = part.take(np.sort(drawn.astype(np.intp)))
    survey = replace(survey, n_rows=n_rows, sampled=sampled, clusters=_some_clusters(part))
    if "within" in part.identifiers:
        part, survey.runs = _in_runs(part)
    return part, survey


def digest(request: DataRequest, sizes: Sizes, chunks: Iterable[Columns]) -> Iterator[Finish]:
    """Check a stream of chunks, and yield the calls that make its parts, each with its survey."""
    pieces, survey, n_cells = [], PartSurvey(), 0
    for chunk in (piece for whole in chunks for piece in split(whole, sizes.chunk_cells)):
        n_rows = len(chunk.columns[0].values)
        try:
            with explaining(chunk.assumed):
                pieces.append(_part(request, chunk, survey))
        except InputError as error:
            if error.option not in ("truth", "by", "score_order"):
                raise
            counted_in = f" (The check stopped at a batch of {n_rows:,} rows.)"
            raise InputError(f"{error.marked}{counted_in}", error.option) from None
        n_cells += n_rows * len(chunk.columns)
        if n_cells >= sizes.part_cells:
            yield partial(_finished, pieces, survey, sizes)
            pieces, survey, n_cells = [], PartSurvey(), 0
    if pieces:
        yield partial(_finished, pieces, survey, sizes)
