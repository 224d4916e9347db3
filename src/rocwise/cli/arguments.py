"""The words of a command as the arguments of its function, by each option's kind."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rocwise.core.errors import InputError, listing
from rocwise.options.analysis import Analysis
from rocwise.options.claims import read_bounds
from rocwise.options.option import LIST_KINDS, Option
from rocwise.options.typed import COMMA_IN_A_NUMBER, read_number

# 99,9 is one code with a decimal comma, but 99,999 and 999,-1 are lists.
_SEVERAL_CODES = re.compile(r"\d(,\s*-|,\s+|;\s*-?|,\d)\d")


def read_arguments(analysis: Analysis, words: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were given. `words` has every use of each."""
    arguments: dict[str, Any] = {}
    # Columns come first, as other options may give a value for each.
    for option in sorted(analysis.options.values(), key=lambda each: each.each):
        if texts := words.get(option.name):
            arguments[option.name] = (
                [read_value(option, [item]) for item in _items(option, texts)]
                if option in analysis.what_if
                else _for_each(option, texts, _columns(arguments.get(option.of or "", ())))
                if option.each
                else read_value(option, texts)
            )
        elif option.required:
            raise InputError(f"`{option.name}` is missing.", option.name)
    if "data" in words:
        arguments["data"] = _table(words["data"])
    return arguments


def read_value(option: Option, texts: Sequence[Any]) -> Any:
    """Return what all uses of one option stand for."""
    if len(set(texts) if option.kind == "flag" else texts) > 1 and option.kind not in LIST_KINDS:
        raise InputError(
            f"`{option.name}` is given {len(texts)} times, but it takes one value. Keep one, and "
            "run the command again for another."
        )
    text = texts[0]
    match option.kind:
        case "ratio" if ":" in text:
            return text
        case "number" | "whole" | "ratio":
            return read_number(option.name, text, whole=option.kind == "whole")
        case "numbers":
            return [read_number(option.name, item) for item in _items(option, texts)]
        case "pair":
            if len(items := text.split(",")) != 2:
                raise InputError(
                    f"`{option.name}` is {text!r}. Give two numbers, such as 0.9,1.", option.name
                )
            return tuple(read_number(option.name, item) for item in items)
        case "order" if len(texts) == 1:
            # Labels that hold a comma are given one at a time.
            return [label.strip() for label in text.split(",")]
        case "classes":
            columns = {each.partition("=")[0]: each.split("=", 1)[-1] for each in texts}
            if len(columns) < len(texts):
                raise InputError("A class has more than one score. Give one for each.", option.name)
            return columns
        case "names":
            pairs = [each.split("=", 1) for each in texts]
            if min(map(len, pairs)) < 2 or len(dict(pairs)) < len(pairs):
                raise InputError(
                    f"Give `{option.name}` once for each column or label, as in 'crp=CRP (mg/L)'.",
                    option.name,
                )
            return dict(pairs)
        case "bounds":
            return read_bounds(option.name, texts)
        case "texts" if option.name == "missing_code" and any(map(_SEVERAL_CODES.search, texts)):
            raise InputError(
                "`missing_code` takes one code. Repeat it for each, and write them like 99.99 and "
                "9999.",
                option.name,
            )
        case "table":
            return _table(text)
        case "labels" if len(texts) == 1:
            return text
    return list(texts) if option.kind in LIST_KINDS else text


def _table(name: str) -> Any:
    if name != "-":
        return Path(name)
    from rocwise.data.column import STANDARD_INPUT, Upload

    return Upload(STANDARD_INPUT, sys.stdin.buffer.read())


def _columns(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _items(option: Option, texts: Sequence[str]) -> list[str]:
    """Return several values, which are repeated or have commas between them."""
    for text in texts:
        if COMMA_IN_A_NUMBER.search(text):
            raise InputError(
                f"`{option.name}` is {text!r}, but a comma separates values. Write numbers like "
                "0.7 and 1000, or repeat the option for each value.",
                option.name,
            )
    return [item.strip() for text in texts for item in text.split(",")]


def _for_each(option: Option, texts: Sequence[str], columns: Sequence[str]) -> Any:
    """Read `COL=value` for some of the columns, and a bare value for the rest."""
    found: dict[str | None, list[str]] = {}
    for text in texts:
        owner = max(
            (name for name in columns if text.startswith(f"{name}=")), key=len, default=None
        )
        found.setdefault(owner, []).append(text if owner is None else text[len(owner) + 1 :])
    bare = found.pop(None, [])
    if bare and (option.kind == "label" or (found and option.kind == "order")):
        raise InputError(
            f"`{option.name}` is {bare[0]!r}. Start it with COL=, where COL is one of "
            f"{listing(map(repr, columns))}.",
            option.name,
        )
    if bare and found and set(found) == set(columns):
        raise InputError(
            f"Every column has its `{option.name}`, so {bare[0]!r} applies to none. Leave it out.",
            option.name,
        )
    if not found and option.kind == "choice" and len(bare) == len(columns) > 1:
        return dict(zip(columns, bare, strict=True))
    if not found:
        return read_value(option, bare)
    named = (name for name in columns if bare or name in found)
    return {name: read_value(option, found.get(name, bare)) for name in named}
