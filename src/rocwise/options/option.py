"""What is said once about an option, for Python, the command line and the page."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from rocwise.core.errors import check_choice

Kind: TypeAlias = Literal[
    "number",
    "whole",
    "numbers",  # a list of any length
    "pair",  # two numbers
    "ratio",  # a number, or text such as 1:4
    "text",
    "texts",
    "choice",
    "choices",
    "flag",  # off unless set
    "switch",  # on, off, or left to the analysis
    "cutoff",  # one of `choices`, or a value of the score
    "column",
    "columns",
    "classes",  # a column for each label of the column `of`
    "label",  # one label of the column `of`
    "labels",
    "order",  # all labels of a column, ranked
    "names",  # a printed name for any of the columns and labels in use
    "bounds",  # a number for each of some measures, or a bare one
    "table",  # a file of rows
    "sheet",  # a sheet of the table `of`, by default the main one
]
LIST_KINDS = (
    "numbers",
    "texts",
    "choices",
    "columns",
    "classes",
    "labels",
    "order",
    "names",
    "bounds",
)
# Under `when`: any value that the user gave.
GIVEN = (...,)


@dataclass(frozen=True, eq=False)
class Option:
    """One argument of an analysis.

    Attributes
    ----------
    name, label
        The keyword in Python, and the words on the page. The flag follows from the name.
    check
        Takes the name and a value, and returns the value or raises `InputError`.
    choices
        The values of a "choice", "choices" or "cutoff", each with its label.
    singular, placeholder
        The flag's name, where a list is given one item at a time; and what follows the flag in the
        help, where the kind does not say.
    of, each
        The option that this one is about. With `each`, a mapping may give a value for each of that
        option's columns.
    only, stands_for
        The one front end that offers it, if the other has its own way; and the keyword that an
        option of the page alone sets.
    main
        Whether the form shows it at once. A required option always is.
    start, unset, hint
        The first entry in a calculator; what a list calls no choice; the words under the field, if
        not `help`.
    when
        Another option, and the values of it (None for unset) under which this one is shown; or
        `GIVEN`, for any.
    instead_of, unless
        Another option, and an entry that its list gains, which asks for this one in its place; and
        such an entry under which this one is not shown.
    suggested
        The attribute of the file's `Overview` that fills it at first. The form then requires it.
    more_labels
        What it takes besides the labels of the column `of`, each with its words on the page.
    fewest
        The labels that the column `of` must have for this option to be of use.
    """

    name: str
    label: str
    kind: Kind
    help: str
    default: Any = None
    check: Callable[[str, Any], Any] | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    singular: str | None = None
    placeholder: str = "TEXT"
    of: str | None = None
    each: bool = False
    required: bool = False
    main: bool = False
    start: str = ""
    when: tuple[str, Collection[Any]] | None = None
    only: Literal["command", "page"] | None = None
    stands_for: str | None = None
    unset: str = ""
    hint: str | None = None
    instead_of: tuple[str, str] | None = None
    unless: tuple[str, str] | None = None
    suggested: str | None = None
    more_labels: Mapping[str, str] = field(default_factory=dict)
    fewest: int = 1

    @property
    def flag(self) -> str:
        return "--" + (self.singular or self.name).replace("_", "-")

    def but(self, **changes: Any) -> "Option":
        """Return this option as one analysis varies it."""
        return replace(self, **changes)

    def checked(self, value: Any) -> Any:
        """Return a value that passes the check. None passes wherever it is the default."""
        if value is None and self.default is None and not self.required:
            return None
        if self.each and isinstance(value, Mapping):
            return {name: self.passed(item) for name, item in value.items()}
        return self.passed(value)

    def passed(self, value: Any) -> Any:
        """Return one value that passes the check."""
        if self.check is not None:
            return self.check(self.name, value)
        if self.kind == "choice":
            check_choice(self.name, value, self.choices)
        return value
