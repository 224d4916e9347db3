"""Refuse a test table whose rows were, in part, trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, counted, listing
from rocwise.core.folding import fold
from rocwise.data.rows import CheckedRows
from rocwise.stats.models.shared_rows import beyond_chance

# With this many repeated rows, some would have differed in a part, were they different subjects.
_MANY_REPEATS = 30


class Subjects(NamedTuple):
    """The analysed rows of a table, with their `rows` numbers and the names of their clusters."""

    positive: Mask
    columns: Sequence[Array]
    weight: Array | None
    rows: Array
    clusters: set[str]
    cluster: str | None


def cluster_labels(rows: CheckedRows) -> set[str]:
    """Return the clusters of rows that are all analysed, by name."""
    return {fold(label) for each in rows.several("cluster").values() for label in each.labels or ()}


def _whole_rows(subjects: Subjects) -> Array:
    weight = [] if subjects.weight is None else [subjects.weight]
    return _digests([subjects.positive, *subjects.columns, *weight])


def _digests(columns: Sequence[Array]) -> Array:
    """Hash each row, to 7 digits, since saving a table may change the later ones."""
    digests = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        with np.errstate(over="ignore"):
            digests ^= (column.astype(np.float32) + np.float32(0)).view(np.uint32)
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(29)
    return digests


def _rows_identify(training: Subjects, test: Subjects, distinct: Array) -> bool:
    """Say whether either half of the predictors alone tells apart all the `distinct` rows.

    Subjects who agreed in everything by chance would come with some who agree in a half, or in all
    but the outcome. Without any, equal rows are copies, as after oversampling.
    """
    columns = {}
    for own, other in zip(training.columns, test.columns, strict=True):
        values = np.concatenate((own, other))[distinct]
        ranks = np.unique(values, return_inverse=True)[1]
        # A column such as log(x) adds nothing to x.
        columns[min(ranks.tobytes(), (ranks.max() - ranks).tobytes())] = values
    halves = list(columns.values())[::2], list(columns.values())[1::2]
    return all(half and len(np.unique(_digests(half))) >= 0.998 * len(distinct) for half in halves)


def check_held_out(training: Subjects, test: Subjects, trained: str, fix: str) -> tuple[str, ...]:
    """Raise `InputError` if the tables share subjects, and return a note if they may.

    `trained` is what was learnt from the training rows, and `fix` ends the message.
    """
    if shared := sorted(training.clusters & test.clusters):
        raise InputError(
            f"The training and test rows share {counted(len(shared), 'value')} of "
            f"{training.cluster} ({listing(shared)}), which would flatter {trained}. Keep "
            f"each cluster in one table, give different clusters different names, {fix}",
            "test",
        )
    digests = np.concatenate((_whole_rows(training), _whole_rows(test)))
    _, distinct, codes = np.unique(digests, return_index=True, return_inverse=True)
    own, other = np.split(codes, [len(training.rows)])
    counts = [np.bincount(each, minlength=len(distinct)) for each in (own, other)]
    seen = counts[0][other] > 0
    if not seen.any():
        return ()
    found = (
        f"A training row has the same outcome and values as {np.count_nonzero(seen):,} of the "
        f"{len(seen):,} test rows (first row {test.rows[seen.argmax()]})"
    )
    are_copies = _rows_identify(training, test, distinct)
    if (
        np.array_equal(counts[0], counts[1])
        or beyond_chance(*counts)
        or (are_copies and np.count_nonzero(counts[0] + counts[1] > 1) >= _MANY_REPEATS)
    ):
        raise InputError(
            f"{found}, which is more than chance explains. Judging on training rows would flatter "
            f"{trained}. Take those rows out of one table, {fix}",
            "test",
        )
    if max(each.max() for each in counts) == 1:
        return (f"{found}, and no row repeats within a table. Check that they are other subjects.",)
    if are_copies:
        return (f"{found}. Check that they are other subjects, and not copies.",)
    return ()
