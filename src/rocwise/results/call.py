"""The call that made a result, written out as a command and as Python."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from rocwise.document import Provenance

# Lists that the command line takes one item at a time, under a singular name.
_FLAGS = {"scores": "score", "predictors": "predictor", "models": "model"}
_POSITIONAL = ("truth", "scores", "predictors")


def _words(name: str, value: object) -> list[str]:
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if isinstance(value, bool) and name not in ("positive", "negative"):
        return [flag if value else "--no-" + flag[2:]]
    if isinstance(value, Mapping):
        return [word for key, item in value.items() for word in (flag, f"{key}={item}")]
    items = value if isinstance(value, list | tuple) else [value]
    return [word for item in items for word in (flag, str(item))]


def provenance(
    function: str,
    arguments: Mapping[str, object],
    *,
    seed: int | None = None,
    inputs: tuple[Path, ...] = (),
) -> Provenance:
    """Write out a call of `rw.<function>` whose arguments are names, numbers and file names.

    Arguments that are None are left out.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    words = ["rocwise", *function.split(".")]
    if "data" in given:
        words.append(str(given["data"]))
    for name, value in given.items():
        # The command line always drops missing rows.
        if name not in ("data", "missing"):
            words += _words(name, value)
    command = shlex.join(words)
    if os.name == "nt":
        import subprocess

        command = subprocess.list2cmdline(words)
    parts = [repr(value) for name, value in given.items() if name in _POSITIONAL]
    parts += [f"{name}={value!r}" for name, value in given.items() if name not in _POSITIONAL]
    code = f"import rocwise as rw\n\nrw.{function}({', '.join(parts)})"
    return Provenance(command, code, seed, inputs)
