"""Load a table of a study, and check that a test table has other subjects with the same labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.common.held_out import Reading, Subjects, check_held_out, cluster_labels
from rocwise.core.errors import InputError, listing
from rocwise.data.column import as_file
from rocwise.data.engines.detect import beyond_memory, needs_memory
from rocwise.data.load import read_rows
from rocwise.data.names import name_key
from rocwise.data.request import Need
from rocwise.samples.dataset import Dataset
from rocwise.samples.load import request_for
from rocwise.samples.memory import MemoryDataset, in_memory

if TYPE_CHECKING:
    from rocwise.data.indeterminate import ResultRows


def load_table(
    reading: Reading, described: Sequence[Need], indeterminate: Sequence[Any]
) -> tuple[Dataset, "ResultRows | None"]:
    """Return the rows to analyse and, if some labels are `indeterminate`, all that were tested."""
    try:
        return _load(reading, described, indeterminate)
    except InputError as error:
        if error.option in ("missing_code", "score_order"):
            error.append("For a label that means that a test gave no result, set `indeterminate`.")
        raise


def _load(
    reading: Reading, described: Sequence[Need], indeterminate: Sequence[Any]
) -> tuple[Dataset, "ResultRows | None"]:
    if not described and not indeterminate:
        return reading.load(), None
    request = request_for(*reading)
    request = replace(request, needs=[*request.needs, *described])
    if kind := beyond_memory(request):
        option = "describe" if described else "indeterminate"
        raise needs_memory(kind, f"`{option}`", option)
    if not indeterminate:
        return in_memory(read_rows(request)), None
    from rocwise.data.indeterminate import read_tested  # It needs Polars.

    tested = read_tested(request, indeterminate)
    return in_memory(tested.with_results()), tested


def _subjects(dataset: MemoryDataset) -> Subjects:
    assert dataset.rows is not None
    kept = (dataset.masks[0] | dataset.masks[1]).nonzero()[0]
    rows = dataset.rows.analysed(kept % dataset.rows.n_rows)
    design = dataset.design.take(kept)
    columns = [each.values for each in rows.several("score").values()]
    return Subjects(
        dataset.masks[0][kept],
        columns,
        design.mass,
        rows.numbers(np.arange(len(kept))),
        cluster_labels(rows),
        rows.account.cluster,
    )


def label_notes(first: AnalysedTable, test: AnalysedTable) -> Iterator[str]:
    """Say where the test table's classes or groups are not those of the first table."""
    for side in ("positive", "negative"):
        one, other = (getattr(each.sample, side) for each in (first, test))
        if name_key(one) != name_key(other):
            yield (
                f"The {side} class is {other!r} in the test table, but {one!r} in the first. "
                "Check that they mean the same."
            )
    for column, groups in test.group_sizes.items():
        if new := [name for name in groups if name not in first.group_sizes[column]]:
            yield f"Only the test table has {column} = {listing(new)}."


def check_other_subjects(
    first: Dataset, test: Dataset, tables: tuple[Reading, Reading]
) -> tuple[str, ...]:
    """Raise `InputError` if the tables share subjects, and return a note if they may."""
    if isinstance(first, MemoryDataset) and isinstance(test, MemoryDataset):
        return check_held_out(
            _subjects(first), _subjects(test), "the cutoffs", "or leave `test` out."
        )
    one, other = (each.options.get("data") for each in tables)
    if one is other or (as_file(one) is not None and as_file(one) == as_file(other)):
        raise InputError("`test` is the table that chose the cutoffs. Give another.", "test")
    return ("The rows were read in parts, so the two tables were not checked for shared subjects.",)
