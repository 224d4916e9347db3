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
from rocwise.core.source import Stratum
from rocwise.data.engines.engine import Engine, ItemStore, Scatter
from rocwise.data.engines.parts import Part
from rocwise.data.engines.ranges import RANGES_PER_CURVE, Range, RangePlan
from rocwise.datasets.calls import calls_of, mass_called
from rocwise.datasets.lazy_source import LazySource, Offsets
from rocwise.stats.influence import Linearized, range_influences


class _Reply(NamedTuple):
    """The influence of a subject at each of a block's keys, for the positives and the negatives."""

    range_number: int
    influences: tuple[Floats, Floats]


class _OwnPart(NamedTuple):
    number: int
    part: Part


def _replies(
    curves: Sequence[tuple[Offsets, Mass]], number: int, item: Range
) -> Iterator[tuple[int, _Reply]]:
    offsets, losses = curves[number // RANGES_PER_CURVE]
    placed = offsets.placed(number, item)
    for part, own in item.blocks:
        yield part, _Reply(number, range_influences(placed, own, losses))


def _held(number: int, part: Part) -> list[tuple[int, _OwnPart]]:
    return [(number, _OwnPart(number, part))]


def _shares(
    plan: RangePlan, sizes: tuple[int, int], blocks: list[_OwnPart | _Reply]
) -> list[Floats]:
    """Return one part's share of the covariance, from the positives and from the negatives."""
    ((number, part),) = (each for each in blocks if isinstance(each, _OwnPart))
    replies: list[list[_Reply]] = [[] for _ in part.scores]
    for reply in sorted(each for each in blocks if isinstance(each, _Reply)):
        replies[reply.range_number // RANGES_PER_CURVE].append(reply)
    influences: list[Floats] = []
    for score, keys, members in plan.curves(number, part):
        influences = influences or [np.empty((len(replies), len(rows))) for rows in members]
        for side, rows in enumerate(members):
            order, ordered = sort_order(keys.take(rows))
            found = np.concatenate([[], *(reply.influences[side] for reply in replies[score])])
            edges = Tally.of_sorted(ordered).running
            influences[side][score, order] = (
                found if edges is None else found.repeat(np.diff(edges))
            )
    # The strata have their whole size, so that the parts' shares add up. A weight is squared.
    strata = [
        Stratum(size, weight=None if part.frequency is None else np.sqrt(part.frequency[rows]))
        for size, rows in zip(sizes, members, strict=True)
    ]
    return Linearized(strata, influences).stratum_covariances()


def part_called(plan: RangePlan, rules: Mapping[int, Threshold], number: int, part: Part) -> Array:
    """Return one part's share of `Dataset.called_together`, given the rules by score."""
    calls = [
        calls_of(rule.scale.to_scores(plan.keyings[score].keys(part.scores[score])), rule)
        for score, rule in rules.items()
    ]
    cells = plan.cells[number].take(part.kind)
    return mass_called(calls, (cells == 0, cells == 1), part.frequency)


def covariance_parts(
    engine: Engine,
    parts: ItemStore,
    ranges: ItemStore,
    plan: RangePlan,
    sources: Sequence[LazySource],
) -> list[Floats]:
    """Return the positives' and the negatives' share of the covariance of the sources' AUCs."""
    curves = [(source.offsets, source.summary().double_losses) for source in sources]
    m, n = sources[0].totals
    senders: list[tuple[ItemStore, Scatter]] = [(ranges, partial(_replies, curves)), (parts, _held)]
    combine = partial(_shares, plan, (int(m), int(n)))
    shares = engine.exchange(senders, combine, list, tasks=len(parts.notes))
    return list(np.sum(list(shares.notes.values()), axis=0))
