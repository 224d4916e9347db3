"""The covariance of AUCs on the same rows (DeLong, DeLong and Clarke-Pearson 1988).

Each range tells each part the influence of the distinct keys that the part sent it. The part still
has its rows side by side, so no row needs a key and no join has to meet a common score.
"""

from collections import defaultdict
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
    curves: Mapping[int, tuple[Offsets, Mass]], number: int, item: Range
) -> Iterator[tuple[int, Reply]]:
    if (curve := curves.get(number // RANGES_PER_CURVE)) is not None:
        offsets, losses = curve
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


def _shares(
    plan: RangePlan, sizes: Mapping[int, Sequence[int]], blocks: list[_OwnPart | Reply]
) -> dict[int, Floats]:
    """Return one part's `stratum_sums` for each of its groups that is in `sizes`."""
    ((number, part),) = (each for each in blocks if isinstance(each, _OwnPart))
    replies = defaultdict(list)
    for reply in sorted(each for each in blocks if isinstance(each, Reply)):
        replies[reply.range_number // RANGES_PER_CURVE].append(reply)
    members = {k: rows for k, rows in plan.members(number, part).items() if k in sizes}
    influences = {
        group: [np.empty((len(part.scores), len(rows))) for rows in classes]
        for group, classes in members.items()
    }
    for curve, keys, classes in plan.curves(number, part):
        score, group = divmod(curve, plan.n_groups)
        for side, rows in enumerate(classes if group in members else ()):
            influences[group][side][score] = replied(keys.take(rows), replies[curve], side)
    return {
        k: stratum_sums(Linearized(list(map(part.design.take, rows)), influences[k]), sizes[k])
        for k, rows in members.items()
    }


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


def paired_sums(
    engine: Engine,
    parts: ItemStore,
    ranges: ItemStore,
    plan: RangePlan,
    sources: Mapping[int, LazySource],
) -> dict[int, Floats]:
    """Return the `stratum_sums` of the scores' AUCs in each group that has both classes."""
    usable = {curve: each for curve, each in sources.items() if all(each.totals)}
    curves = {curve: (x.offsets, x.summary().double_losses) for curve, x in usable.items()}
    sizes = {curve % plan.n_groups: list(map(int, x.totals)) for curve, x in usable.items()}
    senders: list[tuple[ItemStore, Scatter]] = [(ranges, partial(_replies, curves)), (parts, _held)]
    shares = engine.exchange(senders, partial(_shares, plan, sizes), dict, tasks=len(parts.notes))
    by_group = defaultdict(list)
    for share in shares.notes.values():
        for group, sums in share.items():
            by_group[group].append(sums)
    return {group: np.sum(own, axis=0) for group, own in by_group.items()}
