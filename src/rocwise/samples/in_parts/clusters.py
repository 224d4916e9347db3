"""Add up the influences of rows by cluster, however many clusters there are and however large.

Each piece sums its own rows of a cluster, and sends that sum to the cluster's bucket. So a bucket
has whole clusters, and gets at most one sum for each from any piece.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.sorting import scrambled, sort_order
from rocwise.data.codes import dense_codes
from rocwise.data.engines.engine import ItemStore
from rocwise.data.engines.keys import buckets
from rocwise.data.engines.ranges import range_length
from rocwise.data.engines.stored import StoredRows
from rocwise.samples.in_parts.pairing import PIECES_PER_GROUP, Piece
from rocwise.stats.inference.in_parts import ByClass, Sums, added
from rocwise.stats.inference.influence import ClusterSums


class GroupRows(NamedTuple):
    """The numbers of a group's pieces, its rows, and the mass of each class."""

    numbers: Sequence[int]
    n_rows: int
    masses: Sequence[float]


class BucketGroup(NamedTuple):
    """The keys of a group's clusters in one bucket, and their sums."""

    keys: Array
    sums: ClusterSums


class _ClusterBlock(NamedTuple):
    """Some clusters of one class in one piece. `sums` has their mass, then their influences."""

    piece: int
    side: int
    keys: Array
    sums: Floats


def _blocks(
    influences: Mapping[int, ByClass], n_buckets: int, number: int, piece: Piece
) -> Iterator[tuple[int, list[_ClusterBlock]]]:
    sent = defaultdict(list)
    for side, own in influences[piece.group](piece).items():
        if not len(keys := piece.clusters[side]):
            continue
        order, ordered = sort_order(scrambled(keys))
        starts = np.r_[True, ordered[1:] != ordered[:-1]].nonzero()[0]
        sums = np.ones((1 + len(own), len(keys)))
        own.take(order, axis=1, out=sums[1:], mode="clip")
        if (mass := piece.sampled[side].mass) is not None:
            sums *= mass.take(order)
        if len(starts) < len(keys):
            sums = np.add.reduceat(sums, starts, axis=1)
        keys = keys.take(order.take(starts))
        ends = buckets(keys, n_buckets).searchsorted(np.arange(n_buckets + 1)).tolist()
        for bucket, (start, stop) in enumerate(pairwise(ends)):
            if start < stop:
                block = _ClusterBlock(number, side, keys[start:stop], sums[:, start:stop])
                sent[bucket].append(block)
    yield from sent.items()


def _bucket_group(masses: Sequence[float], blocks: Sequence[_ClusterBlock]) -> BucketGroup:
    keys, codes = dense_codes(np.concatenate([each.keys for each in blocks]))
    codes += np.repeat([x.side * len(keys) for x in blocks], [len(x.keys) for x in blocks])
    sums = np.zeros((len(blocks[0].sums), 2 * len(keys)))
    for total, rows in zip(sums, zip(*(block.sums for block in blocks), strict=True), strict=True):
        np.add.at(total, codes, np.concatenate(rows))
    by_side = sums.reshape(len(sums), 2, -1)
    by_side[0] /= [[mass or 1] for mass in masses]
    return BucketGroup(keys, ClusterSums([by_side[1:, 0], by_side[1:, 1]], by_side[0]))


def _on_bucket(
    masses: Mapping[int, Sequence[float]],
    work: Callable[[Mapping[int, BucketGroup]], Sums],
    received: list[list[_ClusterBlock]],
) -> Sums:
    by_group: dict[int, list[_ClusterBlock]] = defaultdict(list)
    # In a fixed order, sums round alike each time.
    for blocks in sorted(received, key=lambda blocks: blocks[0].piece):
        by_group[blocks[0].piece // PIECES_PER_GROUP] += blocks
    return work({group: _bucket_group(masses[group], own) for group, own in by_group.items()})


class Pieces(NamedTuple):
    """The stored pieces of all groups."""

    rows: StoredRows
    store: ItemStore
    groups: Mapping[int, GroupRows]

    def over_clusters(
        self, influences: Mapping[int, ByClass], work: Callable[[Mapping[int, BucketGroup]], Sums]
    ) -> Sums:
        """Return the sum of `work` over the buckets, given the influences of some groups."""
        groups = {group: self.groups[group] for group in sorted(influences)}
        n_rows = sum(each.n_rows for each in groups.values())
        n_buckets = n_rows // range_length(n_rows, self.rows.sizes) + 1
        store = self.store.only([number for each in groups.values() for number in each.numbers])
        sums: Mapping[int, Sums] = self.rows.engine.exchange(
            [(store, partial(_blocks, influences, n_buckets))],
            partial(_on_bucket, {group: each.masses for group, each in groups.items()}, work),
            copy,
            tasks=n_buckets,
        ).notes
        return added(list(sums.values()))

    def share_clusters(self) -> bool:
        """Return whether any cluster has rows in several groups."""
        return self.over_clusters(dict.fromkeys(self.groups, no_influences), _repeats) > 0


def no_influences(piece: Piece) -> dict[int, Floats]:
    return {side: np.empty((0, each.n_rows)) for side, each in enumerate(piece.sampled)}


def _repeats(groups: Mapping[int, BucketGroup]) -> int:
    keys = np.concatenate([each.keys for each in groups.values()])
    return len(keys) - len(dense_codes(keys)[0])
