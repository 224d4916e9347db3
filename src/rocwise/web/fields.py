"""The fields of a form, and the arguments that their entries stand for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocwise.core.errors import InputError, listing
from rocwise.data.column import Upload
from rocwise.options.claims import read_bounds
from rocwise.options.option import Kind
from rocwise.options.typed import read_number, split_numbers

YES, NO = "yes", "no"
# Under `when`: any entry that is not empty.
ANY = "\t*"

_LISTS = ("choices", "columns", "labels", "order")
_TYPED = ("number", "whole", "numbers", "pair", "ratio", "text", "texts", "cutoff", "bounds")
_SEPARATOR = re.compile(r"[;,]|(?<=\d)\s+(?=-?\d)")
# Other cutoffs stay text: a category, or a detection limit such as <0.08.
_NUMBER = re.compile(r"\s*[-−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    """One control, with its values as text. Left empty, it sets nothing. See `Option`.

    Attributes
    ----------
    name, argument, sheet
        What its entry is called, the argument that it sets, and that of a table's sheet.
    group
        Its heading under "More options". Without one it shows at once.
    switches
        Further entries of its list, with their labels, which only bring other fields into view.
    when, needed_by, unless
        Another field with the entries under which this one applies; the one of those under which
        it must be filled; and a field with the entry under which it does not apply.
    """

    name: str
    argument: str
    label: str
    kind: Kind
    hint: str = ""
    group: str = ""
    required: bool = False
    start: str | Sequence[str] = ""
    default: str = ""
    unset: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    switches: Mapping[str, str] = field(default_factory=dict)
    more_labels: Mapping[str, str] = field(default_factory=dict)
    of: str | None = None
    each: bool = False
    when: tuple[str, Sequence[str]] | None = None
    needed_by: str | None = None
    unless: tuple[str, str] | None = None
    fewest: int = 1
    suggested: str | None = None
    sheet: str | None = None

    def is_needed(self, entries: Mapping[str, Any]) -> bool:
        if self.unless and entries.get(self.unless[0]) == self.unless[1]:
            return False
        if self.when is None:
            return self.required
        entry = entries.get(self.when[0], "")
        applies = bool(entry) if ANY in self.when[1] else (entry or "") in self.when[1]
        return entry == self.needed_by or (self.required and applies)


def read_fields(
    fields: Sequence[Field], entries: Mapping[str, Any], find: Callable[[object], Upload]
) -> dict[str, Any]:
    """Return the arguments that were entered. Nothing but these fields can reach a function.

    `find` gives the file that a token stands for.
    """
    names = [each.name for each in fields]
    for name in entries.keys() - names:
        raise InputError(f"This form has no entry {name!r}. It has {listing(names, 50)}.")
    arguments: dict[str, Any] = {}
    for each in fields:
        entry = entries.get(each.name, "")
        if entry in ([], {}) or (isinstance(entry, str) and not entry.strip()):
            if each.is_needed(entries):
                action = "Enter a value" if each.kind in _TYPED else "Make a choice"
                raise InputError(f'{action} under "{each.label}".', each.name)
        elif each.kind == "table" and isinstance(entry, dict):
            arguments[each.argument] = find(entry.get("file"))
            if each.sheet and entry.get("sheet"):
                arguments[each.sheet] = str(entry["sheet"])
        elif (each.each or each.kind in ("classes", "names")) and isinstance(entry, dict):
            arguments[each.argument] = {key: _argument(each, part) for key, part in entry.items()}
        elif entry not in list(each.switches):
            arguments[each.argument] = _argument(each, entry)
    return arguments


def _argument(field: Field, entry: Any) -> Any:
    items = entry if field.kind in _LISTS else [entry]
    is_text = isinstance(items, list) and all(isinstance(item, str) for item in items)
    if field.kind == "table" or not is_text:
        raise InputError(f'"{field.label}" was not sent as it should be. Reload.', field.name)
    known = [YES] if field.kind == "flag" else list(field.choices)
    for item in items if known else ():
        if item not in known:
            message = f'"{field.label}" cannot be {item!r}. It takes {listing(map(repr, known))}.'
            raise InputError(message, field.name)
    match field.kind:
        case "number" | "whole":
            return read_number(field.name, entry, whole=field.kind == "whole")
        case "ratio" if ":" not in entry:
            return read_number(field.name, entry)
        case "cutoff" if _NUMBER.fullmatch(entry):
            return read_number(field.name, entry)
        case "pair" | "numbers":
            texts = split_numbers(field.name, entry, positive=not field.each)
            if field.kind == "pair" and len(texts) != 2:
                raise InputError("Enter two numbers, like 0.9; 0.95.", field.name)
            return tuple(read_number(field.name, text) for text in texts)
        case "texts":
            if re.search(r"\d,\d", entry):
                raise InputError("Separate values with ; and write decimals like 9.9.", field.name)
            return [text.strip() for text in _SEPARATOR.split(entry) if text.strip()]
        case "bounds":
            return _bounds(field, entry.split(";"))
        case "flag" | "switch":
            return entry == YES
        case "labels" if len(entry) == 1:
            return entry[0]
    return entry


def _bounds(field: Field, lines: Sequence[str]) -> float | dict[str, float]:
    """Read the lines of a goal or a margin, whose faults are named as the page shows them."""
    measures, _, numbers = zip(*(line.strip().rpartition("=") for line in lines), strict=True)
    if not all(numbers):
        raise InputError("Enter a value beside each measure.", field.name)
    # A margin may be a bare number.
    if not all(measures) and (lines[1:] or field.name != "margin"):
        raise InputError("Choose a measure beside each value.", field.name)
    if len(set(measures)) < len(measures):
        raise InputError("Choose each measure only once.", field.name)
    return read_bounds(field.name, lines)
