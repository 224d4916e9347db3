"""What is said once about an analysis. Its command and its form follow from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any

from rocwise.options.option import Option
from rocwise.options.pooling import POOLING


@dataclass(frozen=True, kw_only=True, eq=False)
class Analysis:
    """An analysis, as its users meet it.

    Attributes
    ----------
    command
        The words after `rocwise`, such as "plan width".
    function
        The public function, such as "plan.width". Its keywords are the options, less `extras`.
    title, purpose
        A few words for the page, and a sentence on the question that it answers.
    groups
        The options, under the headings of the help and the form.
    examples
        Commands for the help, less the leading `rocwise` and `command`.
    rows
        The option that takes the main file, or None for a calculator.
    runner, extras
        "module:name" of a function that the front ends call with `function` and the arguments, and
        the options that only it takes.
    what_if
        The options of which the command takes several values, for a table of results.
    plots, csv
        Whether the result has figures; and the option that writes its `to_csv`, if it has one.
    """

    command: str
    function: str
    title: str
    purpose: str
    groups: Mapping[str, Sequence[Option]]
    examples: Sequence[str]
    rows: str | None = "data"
    runner: str | None = None
    extras: Sequence[Option] = ()
    what_if: Sequence[Option] = ()
    plots: bool = True
    csv: Option | None = None

    @cached_property
    def options(self) -> dict[str, Option]:
        return {option.name: option for group in self.groups.values() for option in group}

    @property
    def drops_missing(self) -> bool:
        return self.rows == "data" and "truth" in self.options

    def option(self, name: str) -> Option | None:
        """Return the option of this keyword; "score" finds "scores"."""
        singular = (each for each in self.options.values() if each.singular == name)
        return self.options.get(name) or next(singular, None)

    def run(self, **arguments: Any) -> Any:
        """Run it for a front end, where incomplete rows are dropped and counted."""
        function = attrgetter(self.function)(import_module("rocwise"))
        if self.drops_missing:
            arguments["missing"] = "drop"
        if any(arguments.get(each.name) for each in POOLING if each in self.extras):
            return resolve_name("rocwise.analyses.pool.runner:run")(self, arguments)
        if self.runner is None:
            return function(**arguments)
        return resolve_name(self.runner)(function, **arguments)
