"""What reproduces a call that reads rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any

from rocwise.analyses.common.call import provenance
from rocwise.core.arrays import Array
from rocwise.data.column import as_file, file_argument
from rocwise.datasets.sample import Sample
from rocwise.document import Provenance

_DATA_DEFAULTS = {"direction": "higher", "missing": "raise"}


def _is_literal(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_literal, value.values()))
    if isinstance(value, list | tuple):
        return len(value) <= 1_000 and all(map(_is_literal, value))
    return type(value) in (str, int, float, bool, type(None))


def dropped_rows(sample: Sample, table: str = "") -> list[tuple[str, Array]]:
    """Return each reason with its rows, where they are known."""
    return [(each.reason + table, each.rows) for each in sample.exclusions if len(each.rows)]


def reproduce(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    sample: Sample,
    command: str | None = None,
) -> Provenance:
    """Describe a call by its arguments, with its data options under "options".

    There is a command only when the rows come from a file and every column is named.
    """
    given = {name: value for name, value in arguments.items() if name != "options"}
    given |= arguments["options"]
    file, seed = as_file(given.pop("data", None)), given.get("seed")
    if file is None or isinstance(given.get("scores"), Mapping) or not _is_literal(given):
        return Provenance(seed=seed, inputs=sample.inputs, dropped=dropped_rows(sample))
    defaults = {name: each.default for name, each in signature(function).parameters.items()}
    defaults |= _DATA_DEFAULTS
    changed = {
        name: value for name, value in given.items() if value not in ([], (), defaults.get(name))
    }
    changed["data"] = file_argument(file)
    call = provenance(function.__name__, changed, command=command, seed=seed, inputs=sample.inputs)
    return replace(call, dropped=dropped_rows(sample))
