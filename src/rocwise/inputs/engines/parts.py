"""Check chunks of rows, and pack them into parts that hold numbers only."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from rocwise.arrays import Array, Mask
from rocwise.errors import InputError
from rocwise.inputs.codes import recoded
from rocwise.inputs.column import Columns
from rocwise.inputs.engines.engine import Chunk, Sizes
from rocwise.inputs.engines.scores import ScoreSurvey
from rocwise.inputs.labels import Label, distinct_in, fold, labels_of, rows_with
from rocwise.inputs.request import Request
from rocwise.inputs.rows import COUNTS, MOST_GROUPS, Rows
from rocwise.inputs.series import MISSING_WORDS

# The outcomes that the two columns of a table of counts stand for.
COUNTED_LABELS = ("1", "0")
# The place of each label's first row is kept for outcomes with up to this many.
_FEW_LABELS = 8

# A folded label, or None for a cell with nothing in it.
Key: TypeAlias = str | None


class Part(NamedTuple):
    """Complete rows. `truth` and `group` are codes into the lists of the part's `Survey`.

    A score comes in pieces, since its type is settled only when all rows have been seen.
    """

    truth: Array
    group: Array | None
    frequency: Array | None
    scores: list[list[Array]]

    def take(self, rows: Array) -> "Part":
        """Return the rows at some rising positions."""
        starts = np.cumsum([0, *map(len, self.scores[0])])
        own = np.split(rows, rows.searchsorted(starts[1:-1]))
        scores = [
            [piece[at - start] for piece, at, start in zip(pieces, own, starts, strict=False)]
            for pieces in self.scores
        ]
        group, frequency = (None if each is None else each[rows] for each in self[1:3])
        return Part(self.truth[rows], group, frequency, scores)


@dataclass
class Survey:
    """What is known of a part without its rows.

    `rows` counts by outcome, group and the column that is missing, if any. `places` words where
    an outcome is first seen, with or without a missing column. `subjects` counts complete rows.
    """

    names: dict[str, str] = field(default_factory=dict)
    outcomes: dict[Key, int] = field(default_factory=lambda: {None: 0})
    groups: dict[Key, int] = field(default_factory=lambda: {None: 0})
    labels: dict[str, Label] = field(default_factory=dict)
    group_names: dict[str, str] = field(default_factory=dict)
    group_orders: set[tuple[str, ...] | None] = field(default_factory=set)
    rows: Counter[tuple[Key, Key, str | None]] = field(default_factory=Counter)
    places: dict[tuple[Key, str | None], str] = field(default_factory=dict)
    subjects: Counter[tuple[Key, Key]] = field(default_factory=Counter)
    scores: list[ScoreSurvey] = field(default_factory=list)
    n_rows: int = 0
    sampled: Part | None = None


def add_labels(known: dict[str, Label], more: Mapping[str, Label], name: str) -> None:
    for key, label in more.items():
        text, before, _ = known.get(key) or (label.text, 0, ())
        known[key] = Label(text, before + label.n_rows, ())
    if len(known) > MOST_GROUPS:
        raise InputError(
            f"{name} has over {MOST_GROUPS:,} distinct values, but an outcome has two.", "truth"
        )


def _coded(known: dict[Key, int], keys: Iterable[str]) -> Array:
    """Return the codes of some keys, giving new ones the next, and then the code of None."""
    codes = [known.setdefault(key, len(known)) for key in keys]
    return np.array([*codes, 0], np.min_scalar_type(len(known)))


class _ChunkRows(Rows):
    """One chunk under the rules of rows in memory, adding what it finds to a survey."""

    def __init__(self, request: Request, chunk: Chunk, survey: Survey) -> None:
        super().__init__(request, (dict(chunk.columns), Columns(())))
        self._locate, self._survey = chunk.locate, survey

    def place(self, mask: Mask) -> str:
        return self._locate(int(mask.argmax()))

    def _outcomes(self) -> Array:
        if self.request.truth is None:
            return np.zeros(self.n_rows, np.uint8)
        column, survey = self.columns["truth"], self._survey
        found = distinct_in(column)
        self._refuse_swapped(column, len(found[0]))
        labels = labels_of(column, found)
        add_labels(survey.labels, labels, column.name)
        lookup = _coded(survey.outcomes, labels)
        codes = np.zeros(self.n_rows, lookup.dtype)
        if many := len(labels) > _FEW_LABELS:
            places = {key: at for at, key in enumerate(labels) if key not in MISSING_WORDS}
            codes = lookup.take(recoded(column, places, labels))
        for code, (key, label) in zip(lookup, labels.items(), strict=False):
            if not many or key in MISSING_WORDS:
                rows = rows_with(column, [label])
                codes += rows * code
                survey.places.setdefault((key, None), self.place(rows))
        if column.missing is not None and column.missing.any():
            survey.places.setdefault((None, None), self.place(column.missing))
        return codes

    def _groups(self) -> Array | None:
        if "by" not in self.columns:
            return None
        column, survey = self.columns["by"], self._survey
        _, codes, names = self.grouping("by")
        keys = [fold(name) for name in names]
        survey.group_names = dict(zip(keys, names, strict=True)) | survey.group_names
        survey.group_orders.add(tuple(column.labels or ()) if column.ordered else None)
        return _coded(survey.groups, keys).take(codes)

    def _tally(
        self, truth: Array, group: Array | None, mass: Array | None = None
    ) -> Iterator[tuple[Key, Key, int]]:
        """Yield each outcome and group that occur together, with their rows or mass."""
        outcomes, groups = list(self._survey.outcomes), list(self._survey.groups)
        cells = truth if group is None else group * np.intp(len(outcomes)) + truth
        totals = np.bincount(cells, mass)
        for cell in totals.nonzero()[0].tolist():
            yield outcomes[cell % len(outcomes)], groups[cell // len(outcomes)], int(totals[cell])

    def _complete(self, part: Part) -> Part:
        """Count the rows that lack a value, and return the others."""
        survey, gone = self._survey, np.zeros(self.n_rows, dtype=bool)
        for name, missing in self._missing.items():
            # A row is dropped for one reason, but a refusal counts every column's gaps.
            at = (missing & ~gone if self.request.drops_missing else missing).nonzero()[0]
            truth, group = part.truth[at], None if part.group is None else part.group[at]
            for outcome, key, count in self._tally(truth, group):
                survey.rows[outcome, key, name] += count
                if (outcome, name) not in survey.places:
                    first = at[(truth == survey.outcomes[outcome]).argmax()]
                    survey.places[outcome, name] = self._locate(int(first))
            gone |= missing
        return part.take((~gone).nonzero()[0]) if self._missing else part

    def part(self) -> Part:
        survey, request = self._survey, self.request
        survey.names = {slot: c.name for slot, c in self.columns.items() if isinstance(slot, str)}
        truth = self._outcomes()
        scores = [self.score(name) for name in request.scores]
        group = self._groups()
        options = COUNTS if request.truth is None else ("frequency",)
        weights = [mass for option in options if (mass := self.weights(option)) is not None]
        # Weights ride along as further scores, so that they lose the same rows.
        columns = [[each] for each in (*(score.values for score in scores), *weights)]
        truth, group, _, columns = self._complete(Part(truth, group, None, columns))
        values, weights = columns[: len(scores)], [mass for (mass,) in columns[len(scores) :]]
        for outcome, key, count in self._tally(truth, group):
            survey.rows[outcome, key, None] += count
            if not weights:
                survey.subjects[outcome, key] += count
        part = Part(truth, group, weights[0] if weights else None, values)
        if request.truth is None:
            sides = zip(_coded(survey.outcomes, COUNTED_LABELS), weights, strict=False)
            part = _joined([Part(truth + code, group, mass, values) for code, mass in sides])
        if part.frequency is not None:
            for outcome, key, count in self._tally(part.truth, part.group, part.frequency):
                survey.subjects[outcome, key] += count
            part = part if part.frequency.all() else part.take(part.frequency.nonzero()[0])
        survey.scores = survey.scores or [ScoreSurvey() for _ in scores]
        for name, found, score, pieces in zip(
            request.scores, survey.scores, scores, part.scores, strict=True
        ):
            found.add(self.columns["score", name].name, score.scale, pieces)
        return part


def _joined(parts: list[Part]) -> Part:
    truth, group, frequency, scores = zip(*parts, strict=True)
    return Part(
        np.concatenate(truth),
        None if group[0] is None else np.concatenate(group),
        None if frequency[0] is None else np.concatenate(frequency),
        [[piece for pieces in each for piece in pieces] for each in zip(*scores, strict=True)],
    )


def _finished(pieces: list[Part], survey: Survey, sizes: Sizes) -> tuple[Part, Survey]:
    part = _joined(pieces)
    n_rows = len(part.truth)
    # At random, since every n-th row could fall in step with a pattern in the data.
    drawn = np.random.default_rng(0).random(-(-n_rows // sizes.sampled_one_in)) * n_rows
    sampled = part.take(np.sort(drawn.astype(np.intp)))
    return part, replace(survey, n_rows=n_rows, sampled=sampled)


def digest(
    request: Request, sizes: Sizes, chunks: Iterable[Chunk]
) -> Iterator[tuple[Part, Survey]]:
    """Yield the parts of a stream of chunks, each with its survey."""
    pieces, survey, n_cells = [], Survey(), 0
    for chunk in (piece for whole in chunks for piece in whole.split(sizes.chunk_cells)):
        try:
            pieces.append(_ChunkRows(request, chunk, survey).part())
        except InputError as error:
            if error.option not in ("truth", "by", "score_order"):
                raise
            counted_in = f" (The check stopped at a batch of {chunk.n_rows:,} rows.)"
            raise InputError(f"{error}{counted_in}", error.option) from None
        n_cells += chunk.n_rows * len(chunk.columns)
        if n_cells >= sizes.part_cells:
            yield _finished(pieces, survey, sizes)
            pieces, survey, n_cells = [], Survey(), 0
    if pieces:
        yield _finished(pieces, survey, sizes)
