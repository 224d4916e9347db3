"""Intervals under sampling weights, for rows that stay outside memory.

The ranges hold summed weights, which give the curve. Its uncertainty needs each row's own weight,
so the ranges send the influences of their keys back to the parts, as for a paired comparison.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import Mass, ScoreCounts
from rocwise.core.scale import Threshold
from rocwise.core.source import Stratum
from rocwise.data.engines.engine import ItemStore, Scatter
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RANGES_PER_CURVE, Range, RangePlan
from rocwise.data.engines.stored import StoredRows
from rocwise.samples.calls import calls_of
from rocwise.samples.in_parts.pairing import Reply, replied
from rocwise.samples.in_parts.source import LazySource, Offsets, pickled_error
from rocwise.samples.marker import Marker
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.cutoffs.rate_differences import CellInfluences, cell_masses, pair_cells
from rocwise.stats.cutoffs.two_by_two import Cells, Precision
from rocwise.stats.inference.differences import Joint, stratum_sums
from rocwise.stats.inference.in_parts import (
    DesignUncertainty,
    Influences,
    summed_uncertainties,
    table_of_parts,
)
from rocwise.stats.inference.influence import Linearized, range_influences
from rocwise.stats.inference.method import DELONG, INFLUENCE
from rocwise.stats.inference.unsampled import swapped

# A piece's number is that of its group, and then that of its part.
_PIECES_PER_GROUP = 2**44
# A placement this close to the mean differs from it by rounding alone.
_ROUNDING = 1e-14


class _Piece(NamedTuple):
    """One group's rows in one part. `keys` and `replies` have an entry for each score."""

    strata: Sequence[Stratum]
    keys: Sequence[Sequence[Array]]
    replies: Sequence[Sequence[Reply]] = ()

    def calls(self, score: int, rule: Threshold | None) -> list[Mask]:
        """Return the calls of each class. No rule calls nobody."""
        return [
            np.zeros(len(keys), bool)
            if rule is None
            else calls_of(rule.scale.to_scores(keys), rule)
            for keys in self.keys[score]
        ]

    def influences(self) -> tuple[list[Floats], list[Floats]]:
        """Return each class's (scores, rows) influences, and the crossed ones."""
        positives, negatives = (
            np.stack(
                [replied(x[side], y, side) for x, y in zip(self.keys, self.replies, strict=True)], 1
            )
            for side in (0, 1)
        )
        return [positives[0], negatives[0]], [negatives[1], positives[1]]


def _pieces(plan: RangePlan, number: int, part: Part) -> Iterator[tuple[int, _Piece]]:
    keys = [keying.keys(each) for keying, each in zip(plan.keyings, part.scores, strict=True)]
    for group, members in plan.members(number, part).items():
        if any(map(len, members)):
            own = [list(map(each.take, members)) for each in keys]
            yield (
                group * _PIECES_PER_GROUP + number,
                _Piece(list(map(part.design.take, members)), own),
            )


def _replies(
    n_groups: int, curves: Mapping[int, tuple[Offsets, Mass]], number: int, item: Range
) -> Iterator[tuple[int, Reply]]:
    offsets, losses = curves[curve := number // RANGES_PER_CURVE]
    if not all(offsets.totals):
        return
    placed = offsets.placed(number, item)
    for part, own in item.blocks:
        sides = []
        for tally in own:
            both = np.array(range_influences(placed, ScoreCounts(tally, tally), losses))
            both[np.abs(both) * np.array(offsets.totals)[:, None] < _ROUNDING] = 0
            sides.append(both)
        yield curve % n_groups * _PIECES_PER_GROUP + part, Reply(number, (sides[0], sides[1][::-1]))


def _answered(n_groups: int, blocks: list[_Piece | Reply]) -> _Piece:
    (piece,) = (each for each in blocks if isinstance(each, _Piece))
    replies: list[list[Reply]] = [[] for _ in piece.keys]
    for reply in sorted(each for each in blocks if isinstance(each, Reply)):
        replies[reply.range_number // RANGES_PER_CURVE // n_groups].append(reply)
    return piece._replace(replies=replies)


def _weight_ends(piece: _Piece) -> list[tuple[float, float]]:
    weights = (each.weight for each in piece.strata if each.weight is not None)
    return [(each.min(initial=np.inf), each.max(initial=0)) for each in weights]


def weighted_pieces(
    rows: StoredRows, plan: RangePlan, ranges: ItemStore, sources: Mapping[int, LazySource]
) -> dict[int, "WeightedRows"]:
    """Return the rows of each group, with their influences."""
    curves = {at: (each.offsets, each.summary().double_losses) for at, each in sources.items()}
    senders: list[tuple[ItemStore, Scatter]] = [
        (ranges, partial(_replies, plan.n_groups, curves)),
        (rows.parts, partial(_pieces, plan)),
    ]
    combine = partial(_answered, plan.n_groups)
    store = rows.engine.exchange(senders, combine, _weight_ends, tasks=len(rows.parts.notes))
    numbers = defaultdict(list)
    for number in store.notes:
        numbers[number // _PIECES_PER_GROUP].append(number)
    return {group: WeightedRows(store, own, len(plan.keyings)) for group, own in numbers.items()}


def _on_piece(work: Callable[[_Piece], Any], number: int, piece: _Piece) -> Any:
    return work(piece)


def _auc_influences(
    terms: Sequence[tuple[int, ...]], lightest: Sequence[float] | None, piece: _Piece
) -> Iterator[Influences]:
    """Yield those of each term: one score, or the difference of two."""
    own, crossed = piece.influences()
    others = swapped(piece.strata, lightest) if lightest else None

    def of(sides: list[Floats], first: int, *second: int) -> list[Floats]:
        return [each[[first]] - each[[*second]] if second else each[[first]] for each in sides]

    for term in terms:
        found = Linearized(piece.strata, of(own, *term))
        yield found, Linearized(others, of(crossed, *term)) if others else None


def _stratum_sums(sizes: Sequence[int], piece: _Piece) -> Floats:
    return stratum_sums(Linearized(piece.strata, piece.influences()[0]), sizes)


def _band_calls(
    score: int, stricter: Threshold | None, laxer: Threshold | None, piece: _Piece
) -> tuple[Sequence[Stratum], list[Mask]]:
    calls = [~each for each in piece.calls(score, stricter)]
    if laxer is not None:
        calls = list(map(np.logical_and, calls, piece.calls(score, laxer)))
    return piece.strata, calls


def _pair_table(rules: Sequence[tuple[int, Threshold]], piece: _Piece) -> Array:
    return cell_masses(piece.strata, pair_cells(*(piece.calls(*rule) for rule in rules)))


def _cell_influences(
    rules: Sequence[tuple[int, Threshold]],
    influences: CellInfluences,
    lightest: Sequence[float] | None,
    piece: _Piece,
) -> list[Influences]:
    cells = pair_cells(*(piece.calls(*rule) for rule in rules))
    others = swapped(piece.strata, lightest) if lightest else None
    return [influences.of_rows(piece.strata, others, cells)]


class WeightedRows:
    """The pieces of one group. A pickled copy keeps what is known of the AUCs only."""

    def __init__(self, store: ItemStore, numbers: Sequence[int], n_scores: int) -> None:
        self._store: ItemStore | None = store
        self._numbers, self._n_scores = numbers, n_scores
        ends = np.array([store.notes[number] for number in numbers])
        self.lightest: list[float] = ends[..., 0].min(axis=0).tolist()
        self.varied = bool((ends[..., 1].max(axis=0) > self.lightest).any())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"aucs": self.aucs, "_store": None}

    def __deepcopy__(self, memo: Any) -> "WeightedRows":
        return self

    def summed(self, work: Callable[[_Piece], Any]) -> Floats:
        if self._store is None:
            raise pickled_error()
        total: Floats = np.sum(self._store.map(partial(_on_piece, work), self._numbers), axis=0)
        return total

    @property
    def _crossing(self) -> Sequence[float] | None:
        return self.lightest if self.varied else None

    @cached_property
    def aucs(self) -> dict[tuple[int, ...], DesignUncertainty]:
        """The uncertainty of each score's AUC, and of the difference of every two."""
        terms = [term for size in (1, 2) for term in combinations(range(self._n_scores), size)]
        found = summed_uncertainties(self, partial(_auc_influences, terms, self._crossing))
        return dict(zip(terms, found, strict=True))

    def joint(self, sizes: Sequence[int]) -> tuple[Joint, list[Floats]]:
        """Return the `joint` and the `parts` of `Paired`, for classes of these sizes."""
        sums = self.summed(partial(_stratum_sums, sizes))
        joint = Joint.of_strata(sizes, sums, INFLUENCE if self.varied else DELONG)
        if self.varied:
            unseen = np.zeros((self._n_scores, self._n_scores, 2))
            for term, found in self.aucs.items():
                moves = found.uncertainty.unseen
                unseen[term[-1], term[0]], unseen[term[0], term[-1]] = moves[::-1], moves
            joint = joint._replace(unseen=unseen)
        return joint, [*sums[:, 0]]

    def cell_uncertainty(
        self, rules: Sequence[tuple[int, Threshold]], influences: CellInfluences
    ) -> DesignUncertainty:
        return summed_uncertainties(
            self, partial(_cell_influences, rules, influences, self._crossing)
        )[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightedMarker(Marker):
    """The score at some place in a request. `fetch` is put off until an interval needs the rows."""

    place: int
    subjects: tuple[int, int]
    fetch: Callable[[], WeightedRows]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"fetch": None, "_rows": self._rows}

    def __deepcopy__(self, memo: Any) -> "WeightedMarker":
        return self

    @cached_property
    def _rows(self) -> WeightedRows:
        return self.fetch()

    @property
    def design_option(self) -> str:
        return "sample_weight"

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return self.subjects

    @cached_property
    def effective_sizes(self) -> tuple[float, float]:
        m, n = self._rows.aucs[self.place,].units
        return m, n

    @cached_property
    def evidence(self) -> EstimatedAuc:
        self.require_two_per_class()
        found = self._rows.aucs[self.place,]
        m, n = found.units
        if self._rows.varied:
            return EstimatedAuc(self.auc, found.uncertainty, m, n)
        return EstimatedAuc.of_variance(self.auc, found.uncertainty.variance, *self.sizes)

    def design_table(
        self, stricter: Threshold | None, laxer: Threshold | None, level: float
    ) -> tuple[Cells, Precision]:
        return table_of_parts(self._rows, partial(_band_calls, self.place, stricter, laxer), level)

    def pair_table(
        self, rule: Threshold, other: Marker, other_rule: Threshold
    ) -> tuple[Array, Callable[[CellInfluences], DesignUncertainty]]:
        assert isinstance(other, WeightedMarker)
        rules = (self.place, rule), (other.place, other_rule)
        rows = self._rows
        return rows.summed(partial(_pair_table, rules)), partial(rows.cell_uncertainty, rules)
