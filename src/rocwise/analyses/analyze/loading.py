"""Load a table of a study, with its characteristics and its indeterminate results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.held_out import Reading
from rocwise.core.errors import InputError
from rocwise.data.engines.detect import beyond_memory, needs_memory
from rocwise.data.load import read_rows
from rocwise.data.request import Need
from rocwise.samples.dataset import Dataset
from rocwise.samples.load import request_for
from rocwise.samples.memory import in_memory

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
