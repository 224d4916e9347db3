"""The call that made a result, written out as a command and as Python."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from rocwise.document import Provenance

# Lists that the command line takes one item at a time, under a singular name.
_FLAGS = {"scores": "score", "predictors": "predictor", "models": "model"}
# Pairs of numbers, which it takes joined by a comma.
_PAIRS = ("partial_specificity", "partial_sensitivity", "grey_zone")
_POSITIONAL = ("truth", "score", "scores", "predictors")


def _items(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def flag_of(name: str) -> str:
    return "--" + _FLAGS.get(name, name).replace("_", "-")


def _words(name: str, value: object) -> list[str]:
    flag = flag_of(name)
    if isinstance(value, bool) and name not in ("positive", "negative"):
        return [flag if value else "--no-" + flag[2:]]
    if isinstance(value, Mapping):
        pairs = [(key, each) for key, item in value.items() for each in _items(item)]
        return [word for key, each in pairs for word in (flag, f"{key}={each}")]
    if name in _PAIRS and isinstance(value, list | tuple):
        return [flag, ",".join(map(str, value))]
    return [word for item in _items(value) for word in (flag, str(item))]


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


def provenance(
    function: str,
    arguments: Mapping[str, object],
    *,
    command: str | None = None,
    seed: int | None = None,
    inputs: tuple[Path, ...] = (),
) -> Provenance:
    """Write out a call of `rw.<function>` whose arguments are names, numbers and file names.

    Arguments that are None are left out. `command` is the name on the command line, if another.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    words = ["rocwise", *(command or function).split(".")]
    if "data" in given:
        words.append(str(given["data"]))
    for name, value in given.items():
        # The command line always drops missing rows.
        if name not in ("data", "missing"):
            words += _words(name, value)
    # A table of counts has no truth, so its scores go by keyword.
    leading = _POSITIONAL if "truth" in given else ()
    parts = [repr(given[name]) for name in leading if name in given]
    parts += [f"{name}={value!r}" for name, value in given.items() if name not in leading]
    code = f"import rocwise as rw\n\nrw.{function}({', '.join(parts)})"
    return Provenance(command_line(words), code, seed, inputs)
