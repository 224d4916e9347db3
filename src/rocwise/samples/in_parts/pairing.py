"""Give each row its influence on the AUCs (DeLong, DeLong and Clarke-Pearson 1988).

Each range tells each part the influence of the distinct keys that the part sent it. The part still
has its rows side by side, with their weights and clusters, so no row needs a key and no join has to
meet a common score.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import Mass, ScoreCounts, Tally, run_edges
from rocwise.core.scale import Threshold
from rocwise.core.sorting import sort_order
from rocwise.core.source import Stratum
from rocwise.data.engines.engine import Describe, ItemStore, Scatter
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RANGES_PER_CURVE, Range, RangePlan
from rocwise.data.engines.stored import StoredRows
from rocwise.samples.calls import calls_of, mass_called
from rocwise.samples.in_parts.source import LazySource, Offsets
from rocwise.stats.inference.differences import stratum_sums
from rocwise.stats.inference.influence import Linearized, range_influences

# A piece's number is that of its group, and then that of its part.
PIECES_PER_GROUP = 2**44
# A placement this close to the mean differs from it by rounding alone.
_ROUNDING = 1e-14
_KEYS_AT_ONCE = 2**17


class Reply(NamedTuple):
    """The influence of a subject at each of a block's keys, for the positives and the negatives.

    Under weights each has a second row: the influence of a subject of the other class there.
    """

    range_number: int
    influences: Sequence[Floats]


def _fill(found: Floats, keys: Array, replies: Sequence[Floats]) -> None:
    """Give each key, on the last axis, what the replies say of it. They follow the sorted keys."""
    order, ordered = sort_order(keys)
    sizes = None if (edges := run_edges(ordered)) is None else np.diff(edges)
    del keys, ordered, edges
    for at, own in enumerate(found):
        at_keys = np.concatenate([each[at] for each in replies]) if replies[1:] else replies[0][at]
        own[order] = at_keys if sizes is None else at_keys.repeat(sizes)


class Piece(NamedTuple):
    """One group's rows in one part, by class. `keys` and `replies` have an entry for each score."""

    group: int
    sampled: Sequence[Stratum]
    clusters: Sequence[Array]
    keys: Sequence[Sequence[Array]]
    replies: Sequence[Sequence[Reply]] = ()

    @property
    def strata(self) -> list[Stratum]:
        """The rows with their weights, which are 1 if none were given."""
        return [
            x._replace(weight=np.ones(x.n_rows)) if x.weight is None else x for x in self.sampled
        ]

    def calls(self, score: int, rule: Threshold | None) -> list[Mask]:
        """Return the calls of each class. No rule calls nobody."""
        return [
            np.zeros(len(keys), bool)
            if rule is None
            else calls_of(rule.scale.to_scores(keys), rule)
            for keys in self.keys[score]
        ]

    def influences(self, *, crossed: bool = False) -> tuple[list[Floats], list[Floats]]:
        """Return each class's (scores, rows) influences and, if asked, the crossed ones."""
        sides = [np.empty((1 + crossed, len(self.keys), each.n_rows)) for each in self.sampled]
        for score, (keys, replies) in enumerate(zip(self.keys, self.replies, strict=True)):
            for side, found in enumerate(sides):
                _fill(found[:, score], keys[side], [each.influences[side] for each in replies])
        return [each[0] for each in sides], [each[1] for each in sides[::-1] if crossed]


def _pieces(plan: RangePlan, number: int, part: Part) -> Iterator[tuple[int, Piece]]:
    keys = [keying.keys(each) for keying, each in zip(plan.keyings, part.scores, strict=True)]
    ids = part.identifiers.get("cluster") or part.identifiers.get("within")
    for group, members in plan.members(number, part).items():
        if any(map(len, members)):
            clusters = list(map(ids.keys.take, members)) if ids else []
            own = [list(map(each.take, members)) for each in keys]
            piece = Piece(group, list(map(part.design.take, members)), clusters, own)
            yield group * PIECES_PER_GROUP + number, piece


def _replies(
    n_groups: int,
    weighted: bool,
    curves: Mapping[int, tuple[Offsets, Mass]],
    number: int,
    item: Range,
) -> Iterator[tuple[int, Reply]]:
    offsets, losses = curves[curve := number // RANGES_PER_CURVE]
    if not all(offsets.totals):
        return
    placed = offsets.placed(number, item)

    def as_either_class(tally: Tally) -> Floats:
        found = np.empty((2, len(tally.keys)))
        for start in range(0, len(tally.keys), _KEYS_AT_ONCE):
            own = Tally(tally.keys[rows := slice(start, start + _KEYS_AT_ONCE)])
            both = np.array(range_influences(placed, ScoreCounts(own, own), losses))
            both[np.abs(both) * np.array(offsets.totals)[:, None] < _ROUNDING] = 0
            found[:, rows] = both
        return found

    def by_block(side: int, at_keys: Floats) -> list[Floats]:
        keys = [block.keys[side] for block in item.blocks]
        edges = np.cumsum([*map(len, keys)])
        _fill(found := np.empty((len(at_keys), edges[-1])), np.concatenate(keys), [at_keys])
        return np.split(found, edges[:-1], axis=1)

    if weighted:
        positives = by_block(0, as_either_class(item.counts.positives))
        negatives = by_block(1, as_either_class(item.counts.negatives)[::-1])
    else:
        both = enumerate(range_influences(placed, item.counts, losses))
        positives, negatives = (by_block(side, each[None]) for side, each in both)
    for block, *sides in zip(item.blocks, positives, negatives, strict=True):
        yield curve % n_groups * PIECES_PER_GROUP + block.part, Reply(number, sides)


def _answered(n_groups: int, keep: Callable[[Piece], Any], blocks: list[Piece | Reply]) -> Any:
    (piece,) = (each for each in blocks if isinstance(each, Piece))
    replies: list[list[Reply]] = [[] for _ in piece.keys]
    for reply in sorted(each for each in blocks if isinstance(each, Reply)):
        replies[reply.range_number // RANGES_PER_CURVE // n_groups].append(reply)
    return keep(piece._replace(replies=replies))


def answer_pieces(
    rows: StoredRows,
    plan: RangePlan,
    ranges: ItemStore,
    sources: Mapping[int, LazySource],
    keep: Callable[[Piece], Any],
    describe: Describe,
) -> tuple[ItemStore, dict[int, list[int]]]:
    """Store what `keep` makes of each piece with its replies, and return each group's numbers."""
    curves = {at: (each.offsets, each.summary().double_losses) for at, each in sources.items()}
    weighted = rows.condensed.design.weight is not None
    senders: list[tuple[ItemStore, Scatter]] = [
        (ranges, partial(_replies, plan.n_groups, weighted, curves)),
        (rows.parts, partial(_pieces, plan)),
    ]
    combine = partial(_answered, plan.n_groups, keep)
    store = rows.engine.exchange(senders, combine, describe, tasks=len(rows.parts.notes))
    numbers = defaultdict(list)
    for number in store.notes:
        numbers[number // PIECES_PER_GROUP].append(number)
    return store, dict(numbers)


def piece_sums(sizes: Sequence[int], piece: Piece) -> Floats:
    """Return a piece's `stratum_sums`, for classes of these sizes in all."""
    return stratum_sums(Linearized(piece.sampled, piece.influences()[0]), sizes)


def part_called(plan: RangePlan, rules: Mapping[int, Threshold], number: int, part: Part) -> Array:
    """Return one part's share of `Dataset.called_together` in each group, given rules by score."""
    calls = [
        calls_of(rule.scale.to_scores(plan.keyings[score].keys(part.scores[score])), rule)
        for score, rule in rules.items()
    ]
    cells, mass = plan.cells[number].take(part.kind), part.design.mass
    if plan.n_groups == 1:
        return mass_called(calls, (cells == 0, cells == 1), mass)[None]
    found = np.zeros((plan.n_groups, 2, len(calls), len(calls)))
    for group, classes in plan.members(number, part).items():
        rows = np.concatenate(classes)
        positive = np.arange(len(rows)) < len(classes[0])
        own = [each.take(rows) for each in calls]
        found[group] = mass_called(own, (positive, ~positive), None if mass is None else mass[rows])
    return found


def _group_sums(sizes: Mapping[int, Sequence[int]], piece: Piece) -> Floats | None:
    return piece_sums(sizes[piece.group], piece) if all(sizes[piece.group]) else None


def paired_sums(
    rows: StoredRows, plan: RangePlan, ranges: ItemStore, sources: Mapping[int, LazySource]
) -> dict[int, Floats]:
    """Return the `stratum_sums` of the scores' AUCs in each group that has both classes."""
    sizes = {curve % plan.n_groups: list(map(int, x.totals)) for curve, x in sources.items()}
    store, numbers = answer_pieces(rows, plan, ranges, sources, partial(_group_sums, sizes), copy)
    return {
        group: np.sum([store.notes[number] for number in own], axis=0)
        for group, own in numbers.items()
        if all(sizes[group])
    }
