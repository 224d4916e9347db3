"""The options that state what a study claims: goals, margins, and whether in each group."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from rocwise.core.errors import InputError, check_number, check_positive, check_share, listing
from rocwise.options.measures import MEASURES
from rocwise.options.option import GIVEN, Option
from rocwise.options.typed import read_number


def read_bounds(option: str, entries: Iterable[str]) -> float | dict[str, float]:
    """Read entries such as `sensitivity=0.8`, or a margin's one bare number."""
    pairs = [entry.split("=", 1) for entry in entries if entry.strip()]
    if option == "margin" and len(pairs) == 1 and len(pairs[0]) == 1:
        return read_number(option, pairs[0][0])
    if any(len(x) < 2 or "=" in x[1] for x in pairs) or len(dict(pairs)) < len(pairs):
        raise InputError(
            f"Give `{option}` one value for each measure, as in sensitivity=0.8. Repeat the option "
            "for each or, in a form, separate them with ;",
            option,
        )
    return {measure: read_number(option, number) for measure, number in pairs}


def _by_measure(check: Callable[[str, str, Any], float], name: str, value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping) or not value:
        raise InputError(f"`{name}` takes a value for each measure, such as auc=0.8.", name)
    bounds = {}
    for given, bound in value.items():
        measure = str(given).strip().lower().replace("-", "_").replace(" ", "_")
        if measure not in MEASURES or not MEASURES[measure].better:
            known = listing((key for key, kind in MEASURES.items() if kind.better), 30)
            raise InputError(
                f"`{name}` has {given!r}, which is no measure with a better direction. Those are "
                f"{known}.",
                name,
            )
        if measure in bounds:
            raise InputError(f"`{name}` has {measure} twice. Give it once.", name)
        bounds[measure] = check(measure, name, bound)
    return bounds


def _check_goal(measure: str, name: str, value: Any) -> float:
    if (scale := MEASURES[measure].scale) == "log":
        return check_positive(name, value)
    return check_share(name, value) if scale == "logit" else check_number(name, value)


def check_loss(name: str, value: object) -> float:
    """Return a margin of non-inferiority."""
    margin = check_share(name, value, ends=True)
    if margin > 0.5:
        raise InputError(
            f"`{name}` is {margin:g}. It is a loss that you accept, such as 0.01.", name
        )
    return margin


def _check_margin(name: str, value: Any) -> float | dict[str, float]:
    if not isinstance(value, Mapping):
        return check_loss(name, value)
    return _by_measure(lambda _, name, each: check_loss(name, each), name, value)


def _check_flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"`{name}` is {value!r}. Set it to True or False.", name)
    return bool(value)


def check_each_group(arguments: Mapping[str, Any]) -> None:
    """Refuse `each_group` where it would have no effect, before any rows are read."""
    if arguments.get("each_group"):
        if arguments.get("goal") is None and arguments.get("margin") is None:
            raise InputError("`each_group` needs a claim. Set `goal` or `margin`.", "each_group")
        if arguments.get("by") is None:
            raise InputError("`each_group` needs the groups. Set `by`.", "each_group")


GOAL = Option(
    "goal",
    "Goals",
    "bounds",
    "A value that a measure is claimed to beat, as in sensitivity=0.8.",
    check=partial(_by_measure, _check_goal),
    placeholder="MEASURE=VALUE",
    unset="Choose a measure…",
    hint="The value that it must beat, such as 0.8.",
)
MARGIN = Option(
    "margin",
    "Margin",
    "bounds",
    "The loss that still counts as no worse for the first score, as in auc=0.005.",
    check=_check_margin,
    placeholder="[MEASURE=]VALUE",
    unset="The main measure",
    hint="The loss that still counts as no worse for the first, such as 0.05.",
)
EACH_GROUP = Option(
    "each_group",
    "In each group",
    "flag",
    "The claims must also hold in each subgroup.",
    False,
    _check_flag,
    when=("by", GIVEN),
)
CLAIMS = (GOAL, MARGIN, EACH_GROUP)
