"""Identifiers as 64-bit keys, which agree between chunks that never meet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.core.folding import fold_texts
from rocwise.core.sorting import PIECE, scrambled, sort_order
from rocwise.data.checks import CheckedColumn
from rocwise.data.identifiers import TWO_SPELLINGS_FIX, spelling, without_points

# A number that is no int64 is keyed by its bits with these flipped. That keeps such numbers
# distinct, and away from the integers that have the same bits, as -1 has those of 2^64 - 1.
_FLIPPED = np.int64(0x6A09E667F3BCC909)


def _spelled_and_folded(labels: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    texts = pl.Series(labels, dtype=pl.String)
    if not texts.str.contains("[^!-~]").any():
        # ASCII without spaces has one form, and needs no Python call for each id.
        return texts, texts.str.to_lowercase()
    return pl.Series([*map(spelling, labels)]), pl.Series(fold_texts(labels))


def _of_texts(texts: pl.Series) -> Array:
    """Return a hash of each text, or the number that it spells, as another chunk may read it."""
    keys = texts.hash(0).to_numpy().view(np.int64)
    for dtype in (pl.UInt64, pl.Int64) if texts.str.contains("^-?[0-9]+$").any() else ():
        numbers = texts.cast(dtype, strict=False)
        is_number = (numbers.cast(pl.String) == texts).fill_null(False).to_numpy()
        keys = np.where(is_number, _of_numbers(numbers.fill_null(0).to_numpy()), keys)
    return keys


def _of_numbers(values: Array) -> Array:
    if values.dtype == np.uint64:
        bits = values.view(np.int64)
        return np.where(bits < 0, bits ^ _FLIPPED, bits)
    if values.dtype.kind != "f":
        return values.astype(np.int64, copy=False)
    values = values.astype(np.float64, copy=False)
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return np.where(whole == values, whole, values.view(np.int64) ^ _FLIPPED)


def _narrowed(keys: Array) -> Array:
    """Most keys fit in half of the bytes, and each is written and read several times."""
    fit = keys.min(initial=0) >= -(2**31) and keys.max(initial=0) < 2**31
    return keys.astype(np.int32) if fit else keys


class Identifiers(NamedTuple):
    """The key of each row's cluster or user: a whole number itself, or a hash of folded text.

    `spellings` tells p1 from P1, where such a pair is refused. It is 0 for a folded text, and None
    if all are. `verbatim` says that every key is the identifier itself.
    """

    keys: Array
    spellings: Array | None = None
    verbatim: bool = False

    @classmethod
    def of(cls, column: CheckedColumn, option: str) -> "Identifiers":
        if not column.labels:
            keys, values = _of_numbers(column.values), column.values
            same = values.dtype.kind == "i" or ((keys == values) | np.isnan(values)).all()
            return cls(_narrowed(keys), None, bool(same))
        spelled, folded = _spelled_and_folded(without_points(column.labels))
        keys = _of_texts(folded)
        if option == "cluster" or spelled.equals(folded):
            verbatim = option == "within" and folded.equals(pl.Series(keys).cast(pl.String))
            return cls(_narrowed(keys).take(column.values), None, verbatim)
        spellings = (_of_texts(spelled) - keys).astype(np.uint32)
        return cls(keys.take(column.values), spellings.take(column.values))

    @classmethod
    def joined(cls, each: Sequence["Identifiers"]) -> "Identifiers":
        keys = np.concatenate([own.keys for own in each])
        if all(own.spellings is None for own in each):
            return cls(keys, None, all(own.verbatim for own in each))
        spellings = [np.zeros(len(x), np.uint32) if own is None else own for x, own, _ in each]
        return cls(keys, np.concatenate(spellings))

    def take(self, rows: Array) -> "Identifiers":
        keys, spellings, verbatim = self
        spellings = None if spellings is None else spellings.take(rows)
        return Identifiers(keys.take(rows), spellings, verbatim)

    def refuse_two_spellings(self, name: str, option: str) -> None:
        """Call this where all the rows of an identifier have come together."""
        if self.spellings is None:
            return
        order, keys = sort_order(self.keys)
        if np.diff(self.spellings.take(order))[keys[1:] == keys[:-1]].any():
            raise InputError(
                f"{name} holds ids that differ only in letter case or form, such as p1 and P1, "
                f"which may be one id or two. {TWO_SPELLINGS_FIX}",
                option,
            )


def buckets(keys: Array, n_buckets: int) -> Array:
    """Return the bucket of each key. It rises with the `scrambled` key."""
    found = np.empty(len(keys), np.int32)
    for rows in (slice(at, at + PIECE) for at in range(0, len(keys), PIECE)):
        hashes = scrambled(keys[rows])
        hashes >>= 32
        hashes *= n_buckets
        np.right_shift(hashes, 32, out=found[rows], casting="unsafe")
    return found
