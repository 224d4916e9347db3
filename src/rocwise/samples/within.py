"""Rows in memory as a table of their groups, such as users, with each score's AUC in each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import flip
from rocwise.core.scale import Scale
from rocwise.core.sorting import places_among
from rocwise.core.source import Stratum
from rocwise.data.codes import dense_codes
from rocwise.stats.averages.ranking import GROUP_LIMIT, aucs_within, weighted_aucs_within


class GroupTable(NamedTuple):
    """The groups that hold both classes: mass and subjects by class, and each score's AUCs."""

    ids: Array
    positives: Array
    negatives: Array
    n_positive: Array
    n_negative: Array
    aucs: Sequence[Floats]
    n_skipped: int

    @classmethod
    def of(
        cls,
        ids: Array,
        positive: Mask,
        scores: Sequence[tuple[Array, Scale]],
        design: Stratum,
    ) -> "GroupTable":
        codes, present, mass, found = ids, None, design.mass, []
        if ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= GROUP_LIMIT:
            present, codes = dense_codes(ids)
        for values, scale in scores:
            rising = values if scale.direction == "higher" else flip(values)
            found.append(
                aucs_within(codes, positive, rising)
                if mass is None
                else weighted_aucs_within(codes, positive, rising, mass)
            )
        groups, positives, negatives, _, n_skipped = found[0]
        m, n = positives, negatives
        if design.weight is not None:
            held, places = dense_codes(codes)
            used = places_among(held, groups)
            subjects = 1 if design.frequency is None else design.frequency
            m, n = (
                np.bincount(places, mask * subjects, len(held)).take(used).astype(np.int64)
                for mask in (positive, ~positive)
            )
        groups = groups if present is None else present.take(groups)
        return cls(groups, positives, negatives, m, n, [each.aucs for each in found], n_skipped)

    @classmethod
    def joined(cls, tables: Sequence["GroupTable"]) -> "GroupTable":
        def column(at: int) -> Array:
            return np.concatenate([x[at] for x in tables])

        ids, positives, negatives = map(column, range(3))
        # Without weights, the mass and the subjects of a class are one array.
        weighted = any(x.n_positive is not x.positives for x in tables)
        m, n = map(column, (3, 4)) if weighted else (positives, negatives)
        aucs = list(map(np.concatenate, zip(*(each.aucs for each in tables), strict=True)))
        return cls(ids, positives, negatives, m, n, aucs, sum(each.n_skipped for each in tables))
