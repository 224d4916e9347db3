"""The AUC of rows, or within each of many groups, from one sort of integers.

A row becomes one integer: its group, then bits that sort as its score does, then its class. They
are never sorted as floats; see `core.sorting.pack_places`.
"""

import math
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import Steps, flip, run_edges, running_total
from rocwise.core.sorting import PIECE, in_pieces, pack_places, sort, sort_order
from rocwise.core.threads import cores, map_threads
from rocwise.stats.curves.auc import WEIGHT_ROUNDING, area, double_losses

# Groups are whole numbers under this.
GROUP_LIMIT = 2**31
_SPAN = 2 * PIECE
# The weights of several spans are fetched together, before other work pushes them out of the cache.
_SPANS_AT_ONCE = 4
_CACHED_BYTES = 2**24


class GroupAucs(NamedTuple):
    """The rising numbers of the groups that hold both classes, their mass of each, and AUCs."""

    groups: Array
    n_positive: Array
    n_negative: Array
    aucs: Floats
    n_skipped: int


def _ordered(scores: Array) -> Array:
    """Return unsigned integers of the same width, which sort and tie as the scores do."""
    size = scores.itemsize
    if scores.dtype.kind == "u":
        return scores
    sign = np.dtype(f"i{size}").type(-(2 ** (8 * size - 1)))
    bits = scores.view(sign.dtype)
    if scores.dtype.kind == "f" and bits.min(initial=0) < 0:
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


def _positive_places(packed: Array) -> Array:
    places: Array = (packed.astype(np.uint8) & 1).view(bool).nonzero()[0]
    return places


def _ties(packed: Array) -> tuple[Array, Array]:
    """Return where the positives start in each tie between the classes, and its pairs."""
    starts = ((packed[1:] ^ packed[:-1]) == 1).nonzero()[0] + 1
    negatives = starts - packed.searchsorted(packed[starts - 1])
    return starts, negatives * (packed.searchsorted(packed[starts], "right") - starts)


def _count(packed: Array, shift: int) -> tuple[GroupAucs, Mask]:
    """Measure sorted rows whose group is above `shift` bits. Return too where the classes tie."""
    edges = run_edges(codes := (packed >> shift).view(np.int64))
    edges = np.arange(len(packed) + 1) if edges is None else edges
    positives_below = running_total((packed & 1).view(np.int64))
    m = np.diff(positives_below.take(edges))
    used = ((m > 0) & (m < np.diff(edges))).nonzero()[0]
    starts, stops, m = edges.take(used), edges[1:].take(used), m.take(used)
    n, running = (sizes := stops - starts) - m, running_total(positives_below[:-1])
    # Mann and Whitney's count, in which a tie is a win so far.
    below = running.take(stops) - running.take(starts) - sizes * positives_below.take(starts)
    double_wins, tied = 2 * ((pairs := m * n) - below) + m * (m - 1), np.zeros(len(m), bool)
    places, tied_pairs = _ties(packed)
    if len(places):
        before = running_total(tied_pairs)
        ties = before.take(places.searchsorted(stops)) - before.take(places.searchsorted(starts))
        double_wins, tied = double_wins - ties, ties > 0
    n_skipped = len(edges) - 1 - len(used)
    return GroupAucs(codes.take(starts), m, n, double_wins / (2 * pairs), n_skipped), tied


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


def _spans(ordered: Array, shift: int) -> list[slice]:
    """Cut sorted values into pieces, but not among those that are equal without `shift` bits."""
    if len(ordered) <= _SPAN:
        return [slice(0, len(ordered))]
    firsts = ordered[::_SPAN] >> shift << shift
    cuts = np.unique(ordered.searchsorted(firsts)).tolist()
    return [slice(*span) for span in pairwise([*cuts, len(ordered)])]


def _with_classes(is_positive: Mask, scores: Array) -> Array:
    """Return each score above its class. Raise `ArithmeticError` if scores have no bit to spare."""
    least = float(scores.min())
    # Without a negative score, as among probabilities, the class takes the room of the sign.
    signless = scores.dtype.kind != "u" and least >= 0
    full, factor = scores.itemsize == 8 and not signless, 1.0
    packed = np.empty(len(scores), "i8" if full else f"u{scores.itemsize if signless else 8}")
    if full:
        largest = max(-least, float(scores.max()))
        limit = 2.0**1000 if scores.dtype.kind == "f" else 2**61
        if largest >= limit or scores.dtype.kind == "u":
            raise OverflowError
        # Floats under 2 leave their exponent's first bit unused, and halving is exact.
        factor = 2.0 ** -max(0, math.frexp(largest)[1])

    def pack(rows: slice) -> None:
        part, out = scores[rows], packed[rows]
        if full and part.dtype.kind == "f":
            with np.errstate(under="raise"):
                np.multiply(part, factor, out=out.view(np.float64))
            # From sign and size to two's complement, as in `_ordered`.
            negative = out >> 63
            out <<= 1
            out ^= negative
            out -= negative
        else:
            bits = part.view(out.dtype) if signless or full else _ordered(part)
            np.left_shift(bits, 1, out=out, dtype=out.dtype)
        out |= is_positive[rows]

    in_pieces(pack, len(packed))
    return packed


def has_many_ties(scores: Array) -> bool:
    """Return whether a sample of the scores has ties, which are faster to group than to pair."""
    seen = np.sort(scores[:: 1 + len(scores) // 1_000])
    return int(np.count_nonzero(seen[1:] == seen[:-1])) > 2


def _auc_if_sorted(is_positive: Mask, scores: Array) -> float | None:
    rising = scores[0] < scores[-1]
    before = np.less if rising else np.greater
    # A glance at the first rows spares unsorted scores the full comparison.
    if not all(before(part[:-1], part[1:]).all() for part in (scores[:50], scores)):
        return None
    places = is_positive.nonzero()[0]
    m, n = len(places), len(scores) - len(places)
    below = int(places.sum(dtype=np.uint64)) - m * (m - 1) // 2
    return area(2 * (m * n - below if rising else below), m, n)


def auc_of_rows(is_positive: Mask, scores: Array) -> float:
    """Return the AUC of rows of both classes, with a higher score for a positive."""
    if (found := _auc_if_sorted(is_positive, scores)) is not None:
        return found
    try:
        packed = _with_classes(is_positive, _sortable(scores))
    except ArithmeticError:
        packed = _with_classes(is_positive, _ranks(scores))

    def count(span: slice) -> tuple[int, int, int]:
        places = _positive_places(part := packed[span])
        m, n, ties = len(places), len(part) - len(places), int(_ties(part)[1].sum())
        # Mann and Whitney's count, in which a tie is a win so far.
        return m, n, 2 * (m * n - int(places.sum())) + m * (m - 1) + ties

    sort(packed)
    m = n = losses = 0
    for positives, negatives, own in map_threads(count, _spans(packed, 1), elements=len(packed)):
        m, n, losses = m + positives, n + negatives, losses + own + 2 * m * negatives
    return area(losses, m, n)


def _untangled(packed: Array, scores: Array, low_bits: int) -> Array:
    """Put right the rows that differ only in their `low_bits`. Return those tied with the last."""
    is_close = np.zeros(len(packed) + 1, bool)
    np.less_equal((packed[1:] ^ packed[:-1]).view(np.uint64), low_bits, out=is_close[1:-1])
    places = (is_close[1:] | is_close[:-1]).nonzero()[0]
    keys = flip(scores.take((packed.take(places) & low_bits) >> 1))
    order = keys.argsort(kind="stable")
    packed[places], keys = packed.take(places.take(order)), keys.take(order)
    tied: Array = places[1:][keys[1:] == keys[:-1]]
    return tied


def weighted_steps(is_positive: Mask, scores: Array, weight: Array) -> list[Steps]:
    """Return the curve of rows with weights above zero, in pieces and without its keys.

    Here a row becomes the leading bits of its falling score, then its number, then its class.
    """
    scores, packed = _sortable(scores), np.empty(len(scores), np.int64)
    low_bits = 2 ** (shift := len(scores).bit_length() + 1) - 1

    def pack(rows: slice) -> None:
        below = np.arange(2 * rows.start, 2 * (rows.start + len(packed[rows])), 2)
        below |= is_positive[rows]
        pack_places(scores[rows], below, low_bits, packed[rows], falling=True)

    def climb(part: Array, tied: Array, run: Array) -> Steps:
        gain = run.take(places := _positive_places(part))
        run[places] = 0
        fp = fp_before = (across := running_total(run)).take(places)
        if len(tied):
            edges = np.delete(np.arange(len(part) + 1), tied)
            sizes = np.diff(before := places.searchsorted(edges))
            gain = np.add.reduceat(gain, before.take(rising := sizes.nonzero()[0]))
            fp_before, fp = across.take(edges.take(rising)), across.take(edges.take(rising + 1))
        tp = running_total(gain)
        return Steps(scores[:0], gain, tp[1:], fp_before, fp, tp[-1], across[-1])

    def climb_all(parts: list[Array]) -> list[Steps]:
        tied = [_untangled(part, scores, low_bits) for part in parts]
        if weight.nbytes <= _CACHED_BYTES:
            # A pass in order fills the cache several times faster than the jumps that follow.
            weight.max()
        runs = [weight.take((part & low_bits) >> 1, mode="wrap") for part in parts]
        return list(map(climb, parts, tied, runs))

    in_pieces(pack, len(packed))
    sort(packed)
    parts = [packed[span] for span in _spans(packed, shift)]
    step = min(_SPANS_AT_ONCE, math.ceil(len(parts) / cores()))
    shares = [parts[at : at + step] for at in range(0, len(parts), step)]
    pieces = [*chain(*map_threads(climb_all, shares, elements=len(packed)))]
    tp, fp = (
        running_total(np.array(x)).tolist() for x in zip(*(x[-2:] for x in pieces), strict=True)
    )
    return [piece.placed(tp[at], fp[at], tp[-1], fp[-1]) for at, piece in enumerate(pieces)]


def weighted_auc_of_rows(is_positive: Mask, scores: Array, weight: Array) -> float:
    """Return `auc_of_rows` of rows that each have a weight above zero."""
    pieces = weighted_steps(is_positive, scores, weight)
    m, n = map(float, pieces[0][-2:])
    return area(math.fsum(map(double_losses, pieces)), m, n)


def aucs_within(groups: Array, is_positive: Mask, scores: Array) -> GroupAucs:
    """Return the exact AUC within each group, with a higher score for a positive."""
    scores = _sortable(scores)
    kept = min(8 * scores.itemsize, 63 - max(1, int(groups.max()).bit_length()))
    lost, packed = 8 * scores.itemsize - kept, np.empty(len(scores), np.uint64)

    def pack(rows: slice) -> None:
        part = packed[rows]
        part[:] = groups[rows]
        part <<= kept
        bits = _ordered(scores[rows])
        part |= bits >> lost if lost else bits
        part <<= 1
        part |= is_positive[rows]

    in_pieces(pack, len(packed))
    sort(packed)
    spans = _spans(packed, kept + 1)
    counted = map_threads(lambda span: _count(packed[span], kept + 1), spans, elements=len(packed))
    columns = zip(*((*own[:4], tied) for own, tied in counted), strict=True)
    codes, m, n, aucs, tied = map(np.concatenate, columns)
    if lost and tied.any():
        # The lost bits may have made these ties, so their groups are counted again by rank.
        rows = np.isin(groups, codes[tied]).nonzero()[0]
        if _merges_scores(doubtful := scores.take(rows), lost):
            aucs[tied] = aucs_within(groups[rows], is_positive[rows], _ranks(doubtful)).aucs
    return GroupAucs(codes, m, n, aucs, sum(own.n_skipped for own, _ in counted))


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
    used = ((m > 0) & (n > 0)).nonzero()[0]
    aucs = np.add.reduceat(positives * (below + shares / 2), firsts)[used] / m[used]
    # Rounding must not give a perfect or a constant score a variance.
    halves = (2 * aucs).round() / 2
    aucs = np.where(abs(aucs - halves) < WEIGHT_ROUNDING, halves, aucs)
    return GroupAucs(codes[firsts[used]], m[used], n[used], aucs, len(m) - len(used))
