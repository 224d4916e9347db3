"""The call that made a result, as a command, as Python and as a record of its options."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from rocwise.data.column import as_file, file_argument
from rocwise.data.request import spec_name
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option
from rocwise.options.typed import COMMA_IN_A_NUMBER

_MOST_ITEMS = 1_000
_BY_NAME = ("classes", "names", "bounds")


def _for_windows(word: str) -> str:
    """Quote a word for the Command Prompt, where `>`, `&`, `|` and `^` act unless quoted."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # A variable's name is expanded even between quotes, so its first % goes outside them.
    parts = re.split(r"%(?=\w+%)", word)
    # Backslashes before a quote are doubled. So is a quote, which keeps the rest quoted.
    escaped = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", part).replace('"', '""') for part in parts)
    return "^%".join(f'"{part}"' if part or len(parts) == 1 else "" for part in escaped)


def command_line(words: list[str], system: str = os.name) -> str:
    """Join words, quoted for this system's shell."""
    return " ".join(map(_for_windows, words)) if system == "nt" else shlex.join(words)


def _is_literal(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_literal, value.values()))
    if isinstance(value, list | tuple):
        return len(value) <= _MOST_ITEMS and all(map(_is_literal, value))
    return type(value) in (str, int, float, bool, type(None))


def can_be_typed(analysis: Analysis, arguments: Mapping[str, Any]) -> bool:
    """Return whether a command could say the same: tables are files, and columns have names."""
    if analysis.rows is not None and as_file(arguments.get(analysis.rows)) is None:
        return False
    for name, value in arguments.items():
        option = analysis.option(name)
        if option is None or value is None:
            continue
        if option.kind == "table":
            if as_file(value) is None:
                return False
        elif not _is_literal(value) or (
            isinstance(value, Mapping) and not (option.each or option.kind in _BY_NAME)
        ):
            return False
    return True


def _setting(value: Any, *, is_column: bool = False) -> Any:
    """Return an argument in a form that holds no data. A column of values is called by its name."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _setting(item, is_column=is_column) for key, item in value.items()}
    if is_column:
        items = value if isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS else [None]
        if all(isinstance(x, str) for x in items) and len(set(items)) == len(items):
            return list(items)
        return f"<{spec_name(value, 'values')}>"
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_setting(item) for item in value]
    return repr(value)


def options_in_force(
    analysis: Analysis, arguments: Mapping[str, Any], seed: int | None
) -> dict[str, Any]:
    """Return the arguments for a result's record. A table is among its inputs, and only named."""
    found = {}
    for name, value in arguments.items():
        kind = option.kind if (option := analysis.option(name)) else None
        if kind == "table" and value is not None and not isinstance(value, str):
            found[name] = _path(value) if as_file(value) else f"<{type(value).__name__}>"
        elif name != "data":
            found[name] = _setting(value, is_column=kind in ("column", "columns", "classes"))
    return found | {"seed": seed} if "seed" in found and seed is not None else found


def _items(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _words(option: Option, value: object) -> list[str]:
    if option.kind in ("flag", "switch"):
        return [option.flag if value else "--no-" + option.flag[2:]]
    if isinstance(value, Mapping):
        texts = [f"{key}={each}" for key, item in value.items() for each in _items(item)]
    elif option.kind in ("pair", "numbers"):
        texts = [",".join(map(str, _items(value)))]
        if option.kind == "numbers" and COMMA_IN_A_NUMBER.search(texts[0]):
            texts = texts[0].split(",")
    else:
        texts = list(map(str, _items(value)))
    return [word for text in texts for word in (option.flag, text)]


def describe_call(
    analysis: Analysis,
    arguments: Mapping[str, Any],
    function: str | None = None,
    positional: Sequence[str] = (),
) -> tuple[str, str]:
    """Return the command and the Python code for arguments that `can_be_typed`."""
    given, words = {}, ["rocwise", *analysis.command.split()]
    if "data" in arguments:
        given["data"] = _path(arguments["data"])
        words.append(given["data"])
    for name, value in arguments.items():
        option = analysis.option(name)
        if name == "missing" and value == "drop":
            given[name] = value  # The command line always does.
        if option is None or value in (None, [], ()):
            continue
        # A calculator states its defaults, so that a protocol's call outlives them.
        if value != option.default or (analysis.rows is None and option.kind != "flag"):
            given[name] = _path(value) if option.kind == "table" else value
            words += _words(option, given[name])
    leading = list(takewhile(given.__contains__, positional))
    parts = [repr(given[name]) for name in leading]
    parts += [f"{name}={value!r}" for name, value in given.items() if name not in leading]
    code = f"import rocwise as rw\n\nrw.{function or analysis.function}({', '.join(parts)})"
    return command_line(words), code


def _path(table: Any) -> str:
    file = as_file(table)
    assert file is not None
    return re.sub("^-(?=.)", "./-", file_argument(file))
