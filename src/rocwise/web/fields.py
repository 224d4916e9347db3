"""The fields of a form, and the arguments that their entries stand for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any

from rocwise.core.errors import InputError, listing
from rocwise.data.column import Upload

_LISTS = ("choices", "columns", "labels", "order")
_SEPARATOR = re.compile(r"[;,]|(?<=\d)\s+(?=-?\d)")
_QUOTED_OR_WORD = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|\w+""")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")
# Other cutoffs stay text: a category, or a detection limit such as <0.08.
_NUMBER = re.compile(r"\s*[-−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
TICKED = "yes"
# What a switch starts with, and no heading or choice does.
SWITCH = "\t"


@dataclass(frozen=True, slots=True)
class Field:
    """One control. Left empty, it sets nothing.

    Attributes
    ----------
    name, argument
        What its entry is called, and the argument that it sets if that is another.
    start, usual
        Its first entry, and the default that shows while it is empty.
    choices
        The label of each value. That of "" is the default's.
    switches
        Further entries of a list, with their labels, which only bring other fields into view.
    group
        Its heading under "More options". Without one it shows at once.
    of, each
        The field that it is about. With `each`, it has a value for each of that field's columns.
    when
        Another field, and the entries of it under which this one applies.
    fewest
        The labels that a column must have for this field to be of use.
    suggested
        The attribute of the file's `Overview` that fills it until the user chooses.
    """

    name: str
    label: str
    kind: str = "number"
    hint: str = ""
    start: str = ""
    usual: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    switches: Mapping[str, str] = field(default_factory=dict)
    required: bool = False
    group: str = ""
    of: str | None = None
    each: bool = False
    when: tuple[str, Sequence[str]] | None = None
    fewest: int = 1
    suggested: str | None = None
    argument: str | None = None


@dataclass(frozen=True, slots=True)
class Form:
    """The fields of an analysis or a calculator, and the function that takes their arguments."""

    name: str
    title: str
    purpose: str
    run: Callable[..., Any]
    fields: Sequence[Field]
    reading: Sequence[Field] = ()

    @property
    def reads_file(self) -> bool:
        return bool(self.reading)

    def to_dict(self) -> dict[str, Any]:
        """Describe the form for the page's script."""
        return {
            "name": self.name,
            "title": self.title,
            "purpose": self.purpose,
            "reading": [each.name for each in self.reading],
            "fields": [asdict(each) for each in self.fields],
        }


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
        entry, name = entries.get(each.name, ""), each.argument or each.name
        if entry in ([], {}) or (isinstance(entry, str) and not entry.strip()):
            if _is_needed(each, entries):
                typed = each.kind in ("number", "whole", "numbers", "pair", "cutoff")
                action = "Enter a value" if typed else "Make a choice"
                raise InputError(f'{action} under "{each.label}".', each.name)
        elif each.kind == "table" and isinstance(entry, dict):
            arguments[name] = find(entry.get("file"))
            if entry.get("sheet"):
                arguments[f"{name}_sheet"] = str(entry["sheet"])
        elif (each.each or each.kind == "classes") and isinstance(entry, dict):
            arguments[name] = {key: _argument(each, part) for key, part in entry.items()}
        elif entry not in list(each.switches):
            arguments[name] = _argument(each, entry)
    return arguments


def _is_needed(field: Field, entries: Mapping[str, Any]) -> bool:
    """Say whether a field must be filled: it is required, or a switch was set for its sake."""
    if field.when is None:
        return field.required
    entry = entries.get(field.when[0], "")
    return entry in field.when[1] and (field.required or entry.startswith(SWITCH))


def with_labels(message: str, fields: Sequence[Field]) -> str:
    """Call arguments such as `score_order` by their labels. Quoted text is the user's own."""
    labels = {field.name: f'"{field.label}"' for field in fields if not field.name.isalpha()}
    return _QUOTED_OR_WORD.sub(lambda found: labels.get(found[0], found[0]), message)


def _argument(field: Field, entry: Any) -> Any:
    items = entry if field.kind in _LISTS else [entry]
    if field.kind == "table" or not (
        isinstance(items, list) and all(isinstance(item, str) for item in items)
    ):
        raise InputError(f'"{field.label}" was not sent as it should be. Reload.', field.name)
    known = [TICKED] if field.kind == "flag" else [value for value in field.choices if value]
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
            texts = entry.replace(";", " ").replace(", ", " ").split()
            if field.kind == "pair" and len(texts) != 2:
                raise InputError("Enter two numbers, like 0.9; 0.95.", field.name)
            return tuple(read_number(field.name, text) for text in texts)
        case "texts":
            if re.search(r"\d,\d", entry):
                raise InputError("Separate values with ; and write decimals like 9.9.", field.name)
            return [text.strip() for text in _SEPARATOR.split(entry) if text.strip()]
        case "flag" | "switch":
            return entry == TICKED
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
