"""Sorting, searching and gathering long arrays, on all cores."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.threads import cores, map_threads

# Long work goes in pieces of this many entries, whose temporary arrays stay in the cache.
PIECE = 2**16
_BELOW_THE_SIGN = 2**63 - 1
# 2^64 over the golden ratio. It is odd, so multiplying by it never joins two keys.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scrambled(keys: Array) -> Array:
    """Return distinct keys for distinct keys, spread evenly over the unsigned integers."""
    mixed: Array = np.multiply(keys, _GOLDEN, dtype=np.uint64, casting="unsafe")
    return mixed


def in_pieces(work: Callable[[slice], object], length: int) -> None:
    """Call `work` on consecutive slices, on all cores."""
    pieces = [slice(start, start + PIECE) for start in range(0, length, PIECE)]
    map_threads(work, pieces, elements=length)


def gather(values: Array, places: Array) -> Array:
    """Return `values[places]`, on all cores."""
    if len(places) <= PIECE:
        return values.take(places)
    found = np.empty(len(places), values.dtype)
    in_pieces(lambda rows: values.take(places[rows], out=found[rows], mode="clip"), len(places))
    return found


def scatter(values: Array, repeats: Array, places: Array) -> Array:
    """Return an array that has `values.repeat(repeats)` at `places`, on all cores."""
    found = np.empty(len(places), values.dtype)
    totals = (int(repeats[at : at + PIECE].sum()) for at in range(0, len(values), PIECE))
    starts = [0, *accumulate(totals)]

    def put(rows: slice) -> None:
        at = rows.start // PIECE
        found[places[starts[at] : starts[at + 1]]] = values[rows].repeat(repeats[rows])

    in_pieces(put, len(values))
    return found


def sort(values: Array, threads: int = 0) -> None:
    """Sort in place, on all cores: split at the median, and give each half to a thread."""
    if len(values) < 4 * PIECE or (threads := threads or cores()) < 2:
        values.sort()
        return
    middle = len(values) // 2
    values.partition(middle)
    halves = (values[:middle], values[middle:])
    map_threads(partial(sort, threads=threads // 2), halves, elements=len(values))


def pack_places(
    keys: Array, places: Array, mask: int, out: Array, *, falling: bool = False
) -> None:
    """Write integers that sort as `keys` do, with their last bits, `mask`, replaced by `places`.

    With `falling`, the order is the reverse. They must be sorted as integers. As floats, zeros
    would turn into denormals, which compare equal after any library built with fast math is loaded.
    """
    bits = keys.astype(np.float64, copy=False).view(np.int64)
    # From sign and size to two's complement, where the two zeros are one.
    negative = bits >> 63
    np.bitwise_and(bits, _BELOW_THE_SIGN & ~mask, out=out)
    out ^= negative
    first, second = (negative, out) if falling else (out, negative)
    np.subtract(first, second, out=out)
    out |= places


def sort_order(keys: Array, *, stable: bool = True) -> tuple[Array, Array]:
    """Return the order that sorts `keys`, and the sorted keys. `stable` keeps ties in order.

    Sorting values is several times faster than `argsort`, so each row's number is packed under
    the leading bits of its key. The rare keys that differ only in the lost bits are put right
    by a merge sort, which is linear on nearly sorted data.
    """
    if len(keys) < 2_000 or keys.dtype.itemsize > 8:
        order = keys.argsort(kind="stable" if stable else None)
        return order, keys[order]
    packed, row_mask = np.empty(len(keys), np.int64), (1 << len(keys).bit_length()) - 1

    def pack(rows: slice) -> None:
        part = packed[rows]
        pack_places(keys[rows], np.arange(rows.start, rows.start + len(part)), row_mask, part)

    in_pieces(pack, len(keys))
    sort(packed)
    order, ordered = np.empty_like(packed), np.empty_like(keys)

    def unpack(rows: slice) -> None:
        keys.take(
            np.bitwise_and(packed[rows], row_mask, out=order[rows]), out=ordered[rows], mode="clip"
        )

    in_pieces(unpack, len(keys))
    if len(inverted := (ordered[1:] < ordered[:-1]).nonzero()[0]):
        # A few inversions are mended within their runs of equal leading bits; many, all at once.
        places: Array | slice = slice(None)
        if len(inverted) < len(keys) // 32:
            leading = packed[inverted] & ~row_mask
            leading = leading[np.r_[True, leading[1:] != leading[:-1]]]
            starts = packed.searchsorted(leading)
            lengths = packed.searchsorted(leading | row_mask, "right") - starts
            places = (starts - lengths.cumsum() + lengths).repeat(lengths) + np.arange(
                lengths.sum()
            )
        repair = ordered[places].argsort(kind="stable")
        order[places], ordered[places] = order[places][repair], ordered[places][repair]
    return order, ordered


class CountingSort:
    """Puts arrays in the stable order of codes from 0, in half the time of `argsort` and `take`.

    SciPy does this when it stores a sparse matrix by columns: here one with an entry in each row,
    in the column of that row's code.
    """

    # Where each code starts, and then the end. It is known once an array has been ordered.
    edges: Array

    def __init__(self, codes: Array, n_codes: int) -> None:
        self._shape, kind = (len(codes), n_codes), np.int32 if len(codes) < 2**31 else np.int64
        self._places = codes.astype(kind, copy=False), np.arange(len(codes) + 1, dtype=kind)

    def ordered(self, values: Array) -> Array:
        from scipy.sparse import csr_array

        entries: Any = (values.view(f"u{values.itemsize}"), *self._places)
        matrix = csr_array(entries, self._shape).tocsc()
        self.edges = matrix.indptr
        found: Array = matrix.data.view(values.dtype)
        return found


def _merged_places(among: Array, keys: Array) -> Array:
    """Return `among.searchsorted(keys)` for sorted keys.

    If they are many, it is faster to round both to 31 bits and sort them together. That places a
    key too early where it ties only by rounding, and just those keys are searched for.
    """
    if len(keys) < 2_000 or not 0 < len(among) < 6 * len(keys) or among.itemsize > 8:
        return among.searchsorted(keys)
    least = min(float(among[0]), float(keys[0]))
    span = max(float(among[-1]), float(keys[-1])) - least
    if not 1e-200 < span < 1e200:
        return among.searchsorted(keys)
    both = np.concatenate((keys, among), dtype=np.float64)
    both -= least
    both *= (2**31 - 2) / span
    packed = both.astype(np.int32).view(np.uint32)
    packed <<= 1
    packed[len(keys) :] |= 1
    packed.sort()
    places: Array = (packed & 1 == 0).nonzero()[0]
    places -= np.arange(len(keys))
    early = (among.take(places, mode="clip") < keys).nonzero()[0]
    places[early] = among.searchsorted(keys[early])
    return places


def places_among(among: Array, keys: Array) -> Array:
    """Return `among.searchsorted(keys)` for sorted keys, on all cores if they are many."""
    if len(keys) <= PIECE:
        return _merged_places(among, keys)
    places = np.empty(len(keys), np.intp)

    def search(rows: slice) -> None:
        first, last = among.searchsorted(keys[rows][[0, -1]])
        np.add(_merged_places(among[first:last], keys[rows]), first, out=places[rows])

    in_pieces(search, len(keys))
    return places


def bins_of(edges: Array, keys: Array) -> Array:
    """Return `edges.searchsorted(keys)` for finite keys in any order, on all cores.

    Among many edges it is faster to look up the first edge in a key's part of an even grid. Only
    the keys that lie beyond the next edge too are searched for.
    """
    if len(keys) <= PIECE or not len(edges) or not 1e-200 < np.ptp(edges) < 1e200:
        return edges.searchsorted(keys)
    places, scale = np.empty(len(keys), np.intp), PIECE / np.ptp(edges)

    def on_grid(values: Array) -> Array:
        steps: Array = (values - edges[0]) * scale
        return steps.clip(0, PIECE).astype(np.intp)

    firsts, ended = on_grid(edges).searchsorted(np.arange(PIECE + 1)), np.append(edges, np.inf)

    def search(rows: slice) -> None:
        found = firsts.take(on_grid(own := keys[rows]), out=places[rows], mode="clip")
        found += ended.take(found) < own
        early = (ended.take(found) < own).nonzero()[0]
        found[early] = edges.searchsorted(own[early])

    in_pieces(search, len(keys))
    return places


def _in_selections(
    work: Callable[[slice, Array, slice], object], mask: Mask, starts: list[int]
) -> None:
    """Call `work` on each piece, with the places that it marks and their slice among all such."""

    def on_piece(rows: slice) -> None:
        at = rows.start // PIECE
        work(rows, mask[rows].nonzero()[0], slice(starts[at], starts[at + 1]))

    in_pieces(on_piece, len(mask))


def _selection_starts(mask: Mask) -> list[int]:
    counts = (int(np.count_nonzero(mask[at : at + PIECE])) for at in range(0, len(mask), PIECE))
    return [0, *accumulate(counts)]


def select(values: Array, mask: Mask) -> Array:
    """Return `values[mask]`, several times faster and with no index array of that length."""
    if len(values) <= PIECE:
        return values.compress(mask)
    starts = _selection_starts(mask)
    chosen = np.empty(starts[-1], values.dtype)
    _in_selections(
        lambda rows, at, own: values[rows].take(at, out=chosen[own], mode="clip"), mask, starts
    )
    return chosen


def add_selected(totals: Array, mask: Mask, values: Array) -> None:
    """Do `totals[mask] += values`, in the manner of `select`."""
    starts = _selection_starts(mask)
    _in_selections(lambda rows, at, own: np.add.at(totals[rows], at, values[own]), mask, starts)
