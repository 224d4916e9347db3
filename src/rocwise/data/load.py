"""The one way from a request to checked rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rocwise.core.folding import fold
from rocwise.data.column import as_file
from rocwise.data.engines.detect import beyond_memory, needs_memory
from rocwise.data.gather import gather
from rocwise.data.labels import labels_of
from rocwise.data.names import MISSING_WORDS
from rocwise.data.request import DataRequest
from rocwise.data.rows import CheckedRows, check_rows
from rocwise.data.times import Timing


def load_rows(request: DataRequest, purpose: str, timing: Timing | None = None) -> CheckedRows:
    """Return the checked rows. Data that are read in parts are refused, naming `purpose`."""
    if kind := beyond_memory(request):
        raise needs_memory(kind, purpose)
    return read_rows(request, timing)


def read_rows(request: DataRequest, timing: Timing | None = None) -> CheckedRows:
    """Return the checked rows of data that are known to fit in memory."""
    request = with_own_orders(request)
    table = gather(request)
    return check_rows(*timing.joined(request, table)) if timing else check_rows(request, table)


def column_names(request: DataRequest, purpose: str) -> list[str]:
    """Return the names of all columns of the data. Those of the needs help to find the header."""
    if kind := beyond_memory(request):
        raise needs_memory(kind, purpose)
    if (file := as_file(data := request.data)) is None:
        gather(request)  # Refuses what is no table.
        names: Any = getattr(data, "column_names", getattr(data, "columns", data))
        return [] if names is None else list(map(str, names))
    from rocwise.data.files.reading import open_table

    wanted = [str(need.spec) for need in request.all_needs if need.is_named]
    return list(open_table(file, wanted, request.file_options).names)


def with_own_orders(request: DataRequest) -> DataRequest:
    """Apply one `score_order` for several scores to those that use its labels."""
    order = request.options.get("score_order")
    if order is None or isinstance(order, Mapping) or len(request.scores) == 1:
        return request
    keys, using = set(map(fold, order)), {}
    columns = gather(request).columns
    for at, name in request.scores.items():
        found = labels_of(columns[at]).keys() - MISSING_WORDS
        if found <= keys or any(key[0].isalpha() for key in found & keys):
            using[name] = order
    return replace(request, options=request.options | {"score_order": using}) if using else request
