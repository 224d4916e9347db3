"""The fields of a form, and the arguments that their entries stand for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from rocwise.errors import InputError
from rocwise.results.base import Result

Typed: TypeAlias = Literal["number", "whole", "pair", "text", "texts", "choices", "flag", "file"]
# Lists that the page fills from the file that is open.
Picked: TypeAlias = Literal["sheet", "column", "columns", "labels", "direction", "order"]

_LISTS = ("choices", "columns", "labels", "order")
_SEPARATOR = re.compile(r"[;,]|(?<=\d)\s+(?=-?\d)")
_QUOTED_OR_WORD = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|\w+""")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True, slots=True)
class Field:
    """One control. `name` is the argument that it sets; left empty, it sets nothing.

    `start` is its first entry, and `usual` the default that shows while it is empty. `choices`
    maps values to their labels. With `more`, it is folded away under "More options".
    """

    name: str
    label: str
    kind: Typed | Picked = "number"
    hint: str = ""
    start: str = ""
    usual: str = ""
    choices: Mapping[str, str] | None = None
    required: bool = False
    more: bool = False


@dataclass(frozen=True, slots=True)
class Task:
    """A form, and the function that takes its arguments."""

    title: str
    purpose: str
    run: Callable[..., Result]
    fields: Sequence[Field]


LEVEL = Field("level", "Confidence level", usual="0.95", more=True)


def read_fields(fields: Sequence[Field], entries: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments that were entered. Nothing but these fields can reach a function."""
    for name in entries.keys() - {field.name for field in fields}:
        raise InputError(f"This form has no field {name!r}. Reload the page.")
    arguments = {}
    for field in fields:
        entry = entries.get(field.name, "")
        if entry == [] or (isinstance(entry, str) and not entry.strip()):
            if field.required:
                action = "Enter a number" if field.kind in ("number", "whole") else "Make a choice"
                raise InputError(f'{action} under "{field.label}".', field.name)
            continue
        per_score = field.kind in ("direction", "order") and isinstance(entry, dict)
        parts = entry.values() if per_score else [entry]
        if not all(_is_text(part, listed=field.kind in _LISTS) for part in parts):
            raise InputError(f"{field.label} was not sent as text. Reload the page.", field.name)
        arguments[field.name] = _argument(field, entry)
    return arguments


def with_labels(message: str, fields: Sequence[Field]) -> str:
    """Call arguments such as `score_order` by their labels. Quoted text is the user's own."""
    labels = {field.name: f'"{field.label}"' for field in fields if not field.name.isalpha()}
    return _QUOTED_OR_WORD.sub(lambda found: labels.get(found[0], found[0]), message)


def _is_text(entry: object, *, listed: bool) -> bool:
    items = entry if listed else [entry]
    return isinstance(items, list) and all(isinstance(item, str) for item in items)


def _argument(field: Field, entry: Any) -> Any:
    match field.kind:
        case "number" | "whole":
            return read_number(field.name, entry, whole=field.kind == "whole")
        case "pair":
            texts = entry.replace(";", " ").replace(", ", " ").split()
            if len(texts) != 2:
                raise InputError("Enter two numbers, like 0.9; 0.95.", field.name)
            return tuple(read_number(field.name, text) for text in texts)
        case "texts":
            if re.search(r"\d,\d", entry):
                raise InputError("Separate values with ; and write decimals like 9.9.", field.name)
            return [text.strip() for text in _SEPARATOR.split(entry) if text.strip()]
        case "flag":
            return True
        case "labels" if len(entry) == 1:
            return entry[0]
    return entry


def read_number(option: str, entry: str, *, whole: bool = False) -> int | float:
    """Read a number as people type it: 0.95, 0,95, 95% or, for a count, 1,200."""
    text = entry.strip().replace("−", "-")
    if _THOUSANDS.fullmatch(text):
        if not whole:
            either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
            raise InputError(f"{text} could be {either}. Write one of those.", option)
        text = text.replace(",", "")
    elif whole and _THOUSANDS.fullmatch(text.replace(".", ",")):
        raise InputError(f"{text} is unclear as a count. Write it in digits alone.", option)
    if re.fullmatch(r"-?\d{1,20}", text):
        return int(text)
    try:
        value = Decimal(text.removesuffix("%").replace(",", "."))
        return float(value / 100 if text.endswith("%") else value)
    except (ArithmeticError, ValueError):
        example = "120" if whole else "0.85"
        raise InputError(f"{entry!r} is not a number. Write it like {example}.", option) from None
