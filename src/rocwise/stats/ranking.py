"""The AUC within each of many groups, from one sort of integers.

A row becomes one integer: its group, then bits that sort as its score does, then its class. They
are never sorted as floats; see `core.sorting.pack_places`.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import run_edges, running_total
from rocwise.core.sorting import PIECE, in_pieces, sort, sort_order
from rocwise.core.threads import map_threads

# Groups are whole numbers under this.
GROUP_LIMIT = 2**31


class GroupAucs(NamedTuple):
    """Each group's number, its mass of each class, and its AUC, which is NaN if it lacks one."""

    groups: Array
    n_positive: Array
    n_negative: Array
    aucs: Floats


def _ordered(scores: Array) -> Array:
    """Return unsigned integers of the same width, which sort and tie as the scores do."""
    size = scores.itemsize
    if scores.dtype.kind == "u":
        return scores
    sign = np.dtype(f"i{size}").type(-(2 ** (8 * size - 1)))
    bits = scores.view(sign.dtype)
    if scores.dtype.kind == "f":
        # From sign and size to two's complement, where the two zeros are one.
        negative = bits >> (8 * size - 1)
        bits = bits & ~sign
        bits ^= negative
        bits -= negative
    ordered: Array = (bits ^ sign).view(f"u{size}")
    return ordered


def _ranks(scores: Array) -> Array:
    order, ordered = sort_order(scores)
    ranks = np.zeros(len(scores), np.uint32 if len(scores) <= 2**32 else np.uint64)
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    return ranks


def _packed(is_positive: Mask, scores: Array, lost: int) -> Array:
    """Return the scores less their last `lost` bits, with the class below them."""
    packed = _ordered(scores).astype(np.uint64)
    if lost:
        packed >>= lost
    packed <<= 1
    packed |= is_positive
    return packed


def _ties(packed: Array) -> tuple[Array, Array]:
    """Return where the positives start in each tie between the classes, and its pairs."""
    starts = ((packed[1:] ^ packed[:-1]) == 1).nonzero()[0] + 1
    negatives = starts - packed.searchsorted(packed[starts - 1])
    return starts, negatives * (packed.searchsorted(packed[starts], "right") - starts)


def _count(packed: Array, edges: Array) -> tuple[Array, Array, Floats, Mask]:
    """Return the positives, negatives and AUC between edges, and whether the classes tie there."""
    places = (packed.astype(np.uint8) & 1).view(bool).nonzero()[0]
    before = places.searchsorted(edges)
    m = np.diff(before)
    n = np.diff(edges) - m
    # Mann and Whitney's count, in which a tie is a win so far.
    double_wins = 2 * (np.diff(running_total(places)[before]) - m * edges[:-1]) - m * (m - 1)
    starts, pairs = _ties(packed)
    tied = np.diff(running_total(pairs)[starts.searchsorted(edges)]) if len(starts) else 0 * m
    with np.errstate(invalid="ignore"):
        return m, n, (double_wins - tied) / (2 * m * n), tied > 0


def _merges_scores(scores: Array, lost: int) -> bool:
    """Return whether different scores are the same without their last bits."""
    bits = np.sort(_ordered(scores))
    changed = bits[1:] ^ bits[:-1]
    return bool(((changed > 0) & (changed < 1 << lost)).any())


def _sortable(scores: Array) -> Array:
    if scores.dtype.kind in "iu" and scores.itemsize == 8 and len(scores):
        # Small whole numbers differ only in their last bits.
        least = scores.min()
        if int(scores.max()) - int(least) < 2**32:
            near: Array = (scores - least).astype(np.uint32)
            return near
    return _ranks(scores) if scores.itemsize > 8 else scores


def auc_of_rows(is_positive: Mask, scores: Array) -> float:
    """Return the AUC of rows of both classes, with a higher score for a positive."""
    scores = _sortable(scores)
    lost = int(scores.itemsize == 8)
    packed = _packed(is_positive, scores, lost)
    packed.sort()
    *_, aucs, tied = _count(packed, np.array([0, len(packed)]))
    if lost and tied[0] and _merges_scores(scores, lost):
        return auc_of_rows(is_positive, _ranks(scores))
    return float(aucs[0])


def aucs_within(groups: Array, is_positive: Mask, scores: Array) -> GroupAucs:
    """Return the exact AUC of every group that has a row, with a higher score for a positive."""
    scores = _sortable(scores)
    kept = min(8 * scores.itemsize, 63 - max(1, int(groups.max()).bit_length()))
    lost, packed = 8 * scores.itemsize - kept, np.empty(len(scores), np.uint64)

    def pack(rows: slice) -> None:
        part = np.left_shift(groups[rows], kept + 1, packed[rows], dtype="u8", casting="unsafe")
        part |= _packed(is_positive[rows], scores[rows], lost)

    def count(span: tuple[int, int]) -> tuple[Array, ...]:
        part = packed[slice(*span)]
        codes = (part >> (kept + 1)).view(np.int64)
        edges = run_edges(codes)
        edges = np.arange(len(part) + 1) if edges is None else edges
        return codes[edges[:-1]], *_count(part, edges)

    in_pieces(pack, len(packed))
    sort(packed)
    cuts = np.unique(packed.searchsorted(packed[::PIECE] >> (kept + 1) << (kept + 1)))
    spans = list(pairwise([*cuts.tolist(), len(packed)]))
    parts = zip(*map_threads(count, spans, elements=len(packed)), strict=True)
    *columns, tied = map(np.concatenate, parts)
    found = GroupAucs(*columns)
    if lost and tied.any():
        # The lost bits may have made these ties, so their groups are counted again by rank.
        rows = np.isin(groups, found.groups[tied]).nonzero()[0]
        if _merges_scores(doubtful := scores.take(rows), lost):
            found.aucs[tied] = aucs_within(groups[rows], is_positive[rows], _ranks(doubtful)).aucs
    return found


def weighted_aucs_within(groups: Array, is_positive: Mask, scores: Array, mass: Array) -> GroupAucs:
    """Return `aucs_within` of rows that each have a mass above zero."""
    order, keys = sort_order(groups.astype(np.int64) << 32 | _ranks(scores).astype(np.int64))
    starts = np.r_[True, keys[1:] != keys[:-1]].nonzero()[0]
    mass, is_positive, codes = mass.take(order), is_positive.take(order), keys[starts] >> 32
    positives, negatives = (np.add.reduceat(mass * x, starts) for x in (is_positive, ~is_positive))
    firsts = np.r_[True, codes[1:] != codes[:-1]].nonzero()[0]
    lengths = np.diff(firsts, append=len(codes))
    m, n = np.add.reduceat(positives, firsts), np.add.reduceat(negatives, firsts)
    # Each group's shares sum to zero, so the running total keeps its digits over many groups.
    shares = negatives / np.where(n > 0, n, 1).repeat(lengths)
    steps = shares.copy()
    steps[firsts + lengths - 1] -= n > 0
    below = running_total(steps)[:-1]
    below -= below[firsts].repeat(lengths)
    aucs = np.full(len(m), np.nan)
    wins = np.add.reduceat(positives * (below + shares / 2), firsts)
    np.divide(wins, m, out=aucs, where=(m > 0) & (n > 0))
    return GroupAucs(codes[firsts], m, n, aucs.clip(0, 1))
