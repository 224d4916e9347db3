"""The values of a column as codes, and which of them are absent."""

from collections.abc import Mapping

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.notes import Caution
from rocwise.core.sorting import sort_order
from rocwise.data.column import Column
from rocwise.data.labels import Label, shown

_FEW_ENTRIES = 4
_USUAL_CODES = [sign * (10.0**digits - 1) for digits in range(2, 9) for sign in (1, -1)]
_USUAL_CODES += [-9, 99.9, 999.9, -99.9, -999.9]


def absent(column: Column) -> Mask | None:
    values = column.values
    # The minimum is NaN if any value is, and needs no memory.
    if values.dtype.kind != "f" or not len(values) or not np.isnan(values.min()):
        return column.missing
    return np.isnan(values) if column.missing is None else np.isnan(values) | column.missing


def as_floats(column: Column) -> Floats:
    """Return numbers, with NaN where they are missing."""
    values, gaps = column.values.astype(float), absent(column)
    return values if gaps is None else np.where(gaps, np.nan, values)


def likely_codes(column: Column, *, in_file: bool = True) -> list[str]:
    """Return a note for each code such as 999 that is repeated far outside the other values."""
    values = column.values if column.missing is None else column.values[~column.missing]
    if column.labels is not None or not len(values):
        return []
    if not np.isin([np.fmin.reduce(values), np.fmax.reduce(values)], _USUAL_CODES).any():
        return []
    is_code = np.isin(values, _USUAL_CODES)
    others = values[~is_code & np.isfinite(values)]
    if not len(others):
        return []
    low, high = float(others.min()), float(others.max())
    codes, counts = np.unique(values[is_code], return_counts=True)
    fix = "set `missing_code` to {}" if in_file else "replace {} by NaN"
    return [
        Caution(
            f"Column {column.name!r} has {shown(code)} more than once, far outside its other "
            f"values. If that means missing, {fix.format(shown(code))}."
        )
        for code in map(float, codes[counts > 1])
        if code < 0 <= low or max(low - code, code - high) > (high - low) / 2
    ]


def recoded(column: Column, codes: Mapping[str, int], labels: Mapping[str, Label]) -> Array:
    """Return the code of each row's label, or -1."""
    pairs = [(raw, code) for key, code in codes.items() for raw in labels[key].raw]
    kind = np.int16 if max(codes.values(), default=0) < 2**15 else np.int32
    values = column.values
    if not pairs:
        return np.full(len(values), -1, kind)
    raws, targets = (np.array(each) for each in zip(*sorted(pairs), strict=True))
    if values.dtype.kind in "iu" and values.min() >= 0 and values.max() <= len(values) + 2**16:
        lookup = np.full(int(values.max()) + 1, -1, kind)
        lookup[raws] = targets
        found = lookup.take(values)
    else:
        places = raws.astype(values.dtype).searchsorted(values).clip(max=len(raws) - 1)
        found = np.where(raws[places] == values, targets[places], -1).astype(kind)
    if column.missing is not None:
        found[column.missing] = -1
    return found


def looked_up(table: Array, codes: Array) -> Array:
    """Return `table.take(codes)`. If few entries are not zero, comparisons find them faster."""
    if len(marked := table.nonzero()[0]) > _FEW_ENTRIES:
        return table.take(codes)
    found = np.zeros(len(codes), table.dtype)
    for code in marked.tolist():
        found += codes == code if table.dtype == bool else (codes == code) * table[code]
    return found


def dense_codes(values: Array) -> tuple[Array, Array]:
    """Return the distinct values, and each entry's place among them."""
    if (
        values.dtype.kind in "iu"
        and len(values)
        and 0 <= values.min() <= values.max() < 4 * len(values)
    ):
        present = np.zeros(int(values.max()) + 1, dtype=bool)
        present[values] = True
        return present.nonzero()[0], (np.cumsum(present) - 1).take(values)
    order, ordered = sort_order(values)
    is_new = np.r_[True, ordered[1:] != ordered[:-1]][: len(values)]
    codes = np.empty(len(values), dtype=np.intp)
    codes[order] = np.cumsum(is_new) - 1
    return ordered[is_new], codes
