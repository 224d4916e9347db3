"""The covariance of AUCs on the same rows (DeLong, DeLong and Clarke-Pearson 1988).

Each range tells each part the influence of the distinct keys that the part sent it. The part still
has its rows side by side, so no row needs a key and no join has to meet a common score.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import Mass, Tally
from rocwise.core.scale import Threshold
from rocwise.core.sorting import sort_order
from rocwise.data.engines.engine import Engine, ItemStore, Scatter
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RANGES_PER_CURVE, Range, RangePlan
from rocwise.samples.calls import calls_of, mass_called
from rocwise.samples.in_parts.source import LazySource, Offsets
from rocwise.stats.inference.differences import stratum_sums
from rocwise.stats.inference.influence import Linearized, range_influences


class Reply(NamedTuple):
    """The influence of a subject at each of a block's keys, for the positives and the negatives."""

    range_number: int
    influences: Sequence[Floats]


class _OwnPart(NamedTuple):
    number: int
    part: Part


def _replies(
    curves: Sequence[tuple[Offsets, Mass]], number: int, item: Range
) -> Iterator[tuple[int, Reply]]:
    offsets, losses = curves[number // RANGES_PER_CURVE]
    placed = offsets.placed(number, item)
    for part, own in item.blocks:
        yield part, Reply(number, range_influences(placed, own, losses))


def _held(number: int, part: Part) -> list[tuple[int, _OwnPart]]:
    return [(number, _OwnPart(number, part))]


def replied(keys: Array, replies: Sequence[Reply], side: int) -> Floats:
    """Give each row of one class, on the last axis, what the sorted replies say of its key."""
    order, ordered = sort_order(keys)
    found = np.concatenate([reply.influences[side] for reply in replies] or [np.empty(0)], axis=-1)
    if (edges := Tally.of_sorted(ordered).running) is not None:
        found = found.repeat(np.diff(edges), axis=-1)
    influences = np.empty_like(found)
    influences[..., order] = found
    return influences


def _shares(plan: RangePlan, sizes: tuple[int, int], blocks: list[_OwnPart | Reply]) -> Floats:
    """Return one part's `stratum_sums`."""
    ((number, part),) = (each for each in blocks if isinstance(each, _OwnPart))
    replies: list[list[Reply]] = [[] for _ in part.scores]
    for reply in sorted(each for each in blocks if isinstance(each, Reply)):
        replies[reply.range_number // RANGES_PER_CURVE].append(reply)
    influences: list[Floats] = []
    for score, keys, members in plan.curves(number, part):
        influences = influences or [np.empty((len(replies), len(rows))) for rows in members]
        for side, rows in enumerate(members):
            influences[side][score] = replied(keys.take(rows), replies[score], side)
    return stratum_sums(Linearized(list(map(part.design.take, members)), influences), sizes)


def part_called(plan: RangePlan, rules: Mapping[int, Threshold], number: int, part: Part) -> Array:
    """Return one part's share of `Dataset.called_together`, given the rules by score."""
    calls = [
        calls_of(rule.scale.to_scores(plan.keyings[score].keys(part.scores[score])), rule)
        for score, rule in rules.items()
    ]
    cells = plan.cells[number].take(part.kind)
    return mass_called(calls, (cells == 0, cells == 1), part.design.mass)


def paired_sums(
    engine: Engine,
    parts: ItemStore,
    ranges: ItemStore,
    plan: RangePlan,
    sources: Sequence[LazySource],
) -> Floats:
    """Return the `stratum_sums` of the sources' AUCs."""
    curves = [(source.offsets, source.summary().double_losses) for source in sources]
    m, n = sources[0].totals
    senders: list[tuple[ItemStore, Scatter]] = [(ranges, partial(_replies, curves)), (parts, _held)]
    combine = partial(_shares, plan, (int(m), int(n)))
    shares = engine.exchange(senders, combine, np.asarray, tasks=len(parts.notes))
    sums: Floats = np.sum(list(shares.notes.values()), axis=0)
    return sums
