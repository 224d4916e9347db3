"""The form of each analysis, which follows from its declaration."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from rocwise.analyses.catalog import ANALYSES
from rocwise.core.errors import InputError, respell
from rocwise.options.analysis import Analysis
from rocwise.options.data import FILE
from rocwise.options.measures import MEASURES
from rocwise.options.option import GIVEN, Option
from rocwise.web.fields import ANY, NO, YES, Field

# What starts a switch, and no heading or choice.
_SWITCH = "\t"
_OWN_VALUE = "A value that I enter"
# The measures that a goal or a margin can be for, as their list calls them.
CLAIMED = {name: each.heading for name, each in MEASURES.items() if each.better}
_MEASURE = re.compile(rf"\b({'|'.join(CLAIMED)})\b")


@dataclass(frozen=True)
class Form:
    """An analysis and its fields, in an order in which each follows those that it depends on."""

    analysis: Analysis
    fields: Sequence[Field]

    @property
    def name(self) -> str:
        return self.analysis.command.replace(" ", "-")

    @property
    def reading(self) -> list[Field]:
        """The fields that say how the file is read."""
        names = {option.name for option in FILE}
        return [each for each in self.fields if each.name in names]

    def worded(self, error: InputError) -> InputError:
        """Return an error that calls options by their labels, and names the field's argument."""
        option = self.analysis.option(error.option or "")
        message = respell(error.marked, self.labels)
        if option and option.kind == "bounds":
            message = _MEASURE.sub(lambda found: MEASURES[found[0]].label, message)
        return InputError(message, option.name if option else error.option)

    @property
    def labels(self) -> dict[str, str]:
        """What a message calls each analysis and each option, even one of another form."""
        options = (
            each for form in (*ANALYSES[::-1], self.analysis) for each in form.options.values()
        )
        offered = [each for each in options if each.only != "command"]
        labels = {name: x.label for x in offered for name in (x.singular, x.name) if name}
        labels |= {each.command: each.title for each in ANALYSES}
        return {name: f'"{label}"' for name, label in labels.items()}

    def to_dict(self) -> dict[str, Any]:
        """Describe the form for the page's script. Only a calculator has an address."""
        analysis = self.analysis
        return {
            "name": self.name,
            "address": None if analysis.rows else analysis.command.split()[-1],
            "title": analysis.title,
            "purpose": analysis.purpose,
            "reading": [each.name for each in self.reading],
            "fields": [asdict(each) for each in self.fields],
        }


def form_of(analysis: Analysis) -> Form:
    offered = [
        (group, option)
        for group, options in analysis.groups.items()
        for option in options
        if option.only != "command" and option.name != analysis.rows
    ]
    options = {option.name: option for _, option in offered}
    fields = [each for group, option in offered for each in _fields(option, group, options)]
    # The sheet decides what all other fields offer, and a switch is followed by what it asks for.
    places = {each.name: place for place, each in enumerate(fields)}
    fields.sort(
        key=lambda each: (
            each.kind != "sheet",
            places[each.when[0] if each.when and each.needed_by else each.name],
        )
    )
    return Form(analysis, _in_order(fields))


def _entry(value: object) -> str:
    """Return a value as a form holds it."""
    if isinstance(value, bool):
        return YES if value else NO
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _hint(option: Option) -> str:
    if option.hint is not None:
        return option.hint
    return "" if option.help.lower() == f"the {option.label.lower()}." else option.help


def _switches(name: str, options: Mapping[str, Option]) -> dict[str, str]:
    """Return the entries that other options add to the list of this one."""
    added = (each.instead_of for each in options.values() if each.instead_of)
    return {_SWITCH + label: label for target, label in added if target == name}


def _when(option: Option, options: Mapping[str, Option]) -> tuple[str, list[str]] | None:
    name, entries = None, []
    if option.when and option.when[0] in options:
        name, values = option.when
        entries = list(map(_entry, values))
        if values is GIVEN:
            has_rules = options[name].kind == "cutoff" and options[name].choices
            entries = [_SWITCH + _OWN_VALUE if has_rules else ANY]
        elif None in values:  # A switch leaves the option unset too.
            entries += _switches(name, options)
    if option.instead_of:
        name, label = option.instead_of
        entries.insert(0, _SWITCH + label)
    return (name, entries) if name else None


def _fields(option: Option, group: str, options: Mapping[str, Option]) -> Iterator[Field]:
    kind, about = option.kind, options.get(option.of or "")
    if kind == "sheet" and about:
        return  # The list of its table has the sheets.
    required = option.required or (option.suggested is not None and kind != "sheet")
    shown = required or option.main or option.instead_of is not None
    choices = {YES: "Yes", NO: "No"} if kind == "switch" else option.choices
    default = "" if kind == "flag" else _entry(option.default)
    sheets = (each for each in options.values() if each.kind == "sheet" and each.of == option.name)
    field = Field(
        name=option.name,
        argument=option.stands_for or option.name,
        label=option.label,
        kind=kind,
        hint=_hint(option),
        group="" if shown else group,
        required=required,
        start=option.start,
        default=default,
        unset=option.unset or ("Automatic" if choices else "None"),
        choices=choices,
        switches=_switches(option.name, options),
        more_labels=option.more_labels,
        of=about.name if about else None,
        # The scores of classes go by the name of the class, and all point the same way.
        each=option.each and about is not None and about.kind != "classes",
        when=_when(option, options),
        needed_by=option.instead_of and _SWITCH + option.instead_of[1],
        unless=option.unless and (option.unless[0], _SWITCH + option.unless[1]),
        fewest=option.fewest,
        suggested=option.suggested,
        sheet=next((each.name for each in sheets), None),
    )
    if kind == "choices" and option.default:
        # With nothing ticked, the default would be used unseen.
        yield replace(field, start=option.default, default="", required=True)
    elif kind == "cutoff" and choices:
        # A list of the rules, whose last entry asks for a value.
        given = _SWITCH + _OWN_VALUE
        yield replace(
            field, kind="choice", each=False, switches={**field.switches, given: _OWN_VALUE}
        )
        yield replace(
            field,
            name=f"{option.name}_value",
            label=f"{option.label} value",
            hint="In the units of the score.",
            choices={},
            switches={},
            when=(option.name, [given]),
            needed_by=given,
        )
    else:
        yield field


def _in_order(fields: Sequence[Field]) -> list[Field]:
    named = {each.name: each for each in fields}
    placed: dict[str, Field] = {}

    def place(field: Field) -> None:
        for name in (field.of, field.when and field.when[0], field.unless and field.unless[0]):
            if name:
                place(named[name])
        placed.setdefault(field.name, field)

    for each in fields:
        place(each)
    return list(placed.values())


FORMS = {form.name: form for form in map(form_of, ANALYSES)}
# The form that opens first, and that the examples and typed counts fill.
USUAL = FORMS["analyze"]
READING = [each for option in FILE for each in _fields(option, "", {})]
