"""Which texts name the same cluster, case or user."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.core.folding import fold_texts
from rocwise.data.column import Column

TWO_SPELLINGS_FIX = "If one, spell them alike; if two, replace the ids by numbers."
_WITH_A_POINT = re.compile(r"\s*(-?\d+)\.0+\s*")


def without_points(labels: Sequence[str]) -> Sequence[str]:
    """Return 7.0 as 7, since pandas saves whole numbers so in a table that has a blank."""
    if ".0" not in "".join(labels):
        return labels
    return [found[1] if (found := _WITH_A_POINT.fullmatch(x)) else x for x in labels]


def spelling(label: str) -> str:
    return normalize("NFC", label.strip())


def identifier_codes(column: Column, option: str, lacking: frozenset[str]) -> Array:
    """Return one code into `labels` for each identifier, or -1 for a word of `lacking`.

    Typed ids such as p1 and P1 are one, and hashed ones are two, so such a pair is refused.
    Only clusters are joined, which moves no estimate and leaves every interval valid.
    """
    labels = without_points(column.labels or ())
    keys = fold_texts(labels)
    if len(set(keys)) == len(keys) and lacking.isdisjoint(keys):
        return column.values
    present = column.values if column.missing is None else column.values[~column.missing]
    lookup = np.full(len(keys), -1)
    firsts: dict[str, int] = {}
    for at in np.bincount(present).nonzero()[0].tolist():
        if keys[at] in lacking:
            continue
        lookup[at] = first = firsts.setdefault(keys[at], at)
        if first == at or option == "cluster":
            continue
        if spelling(one := labels[first].strip()) != spelling(labels[at]):
            raise InputError(
                f"{column.name} holds both {one!r} and {labels[at].strip()!r}, which may be one "
                f"id or two. {TWO_SPELLINGS_FIX}",
                option,
            )
    return lookup.take(column.values)
