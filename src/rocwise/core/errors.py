"""The error for bad input, and the checks on arguments that several layers share."""

import math
import numbers
import re
from collections.abc import Callable, Collection, Iterable, Mapping

# An option's name in backticks, unless it stands in quoted text, which is the user's own.
_QUOTED_OR_OPTION = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|`([a-z][a-z_0-9]*)`""")


def respell(text: str, names: Mapping[str, str], *, keep_marks: bool = False) -> str:
    """Call each `option` in a message or a note by its entry in `names`, or else by its keyword."""
    unnamed = 0 if keep_marks else 2
    return _QUOTED_OR_OPTION.sub(lambda at: names.get(at[2], at[unnamed]) if at[2] else at[0], text)


class InputError(ValueError):
    """Bad input. The message names the cause and the fix.

    `option` is the argument that would fix it, by its Python name; the page puts the message next
    to that field. `marked` is the message with the names of options in backticks, which the command
    line turns into flags and the page into labels.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(respell(message, {}))
        self.marked, self.option = message, option

    def append(self, *sentences: str) -> None:
        """Add to the message of an error that is on its way up."""
        self.marked = " ".join([self.marked, *sentences])
        self.args = (respell(self.marked, {}),)


class UndefinedError(InputError):
    """A sound request that these data cannot answer, such as an interval for a group of one."""


def listing(items: Iterable[object], limit: int = 10) -> str:
    """Join items for a message, cut off after `limit`."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def counted(count: float, noun: str) -> str:
    """Return '1 row' or '2,000 rows'."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            f"`{option}` is {value!r}. Set it to one of {listing(map(repr, choices))}.", option
        )


def check_among(option: str, names: Iterable[str], known: Collection[str], nouns: str) -> None:
    """Refuse names that are not among the `known` ones, which are such as "predictors"."""
    if strays := [name for name in names if name not in known]:
        raise InputError(
            f"`{option}` names {listing(map(repr, strays))}, but the {nouns} are "
            f"{listing(map(repr, known))}.",
            option,
        )


def check_number(option: str, value: object) -> float:
    """Return `value` as a float, refusing text, booleans, NaN and infinities."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"`{option}` is {value!r}. Set it to a finite number.", option)
    return float(value)


def check_share(option: str, value: object, *, ends: bool = False) -> float:
    """Return a number between 0 and 1; the two ends are allowed only when `ends` is set."""
    share = check_number(option, value)
    if 0 < share < 1 or (ends and share in (0, 1)):
        return share
    span = "from 0 to 1" if ends else "above 0 and below 1"
    hint = f" For {share:g}%, write {share / 100:g}." if 1 < share < 100 else ""
    raise InputError(f"`{option}` is {share:g}, but it must be {span}.{hint}", option)


def check_positive(option: str, value: object) -> float:
    """Return a number above zero."""
    number = check_number(option, value)
    if number <= 0:
        raise InputError(f"`{option}` is {number:g}, but it must be above 0.", option)
    return number


def check_numbers(
    option: str, given: object, check: Callable[[str, object], float], *, most: int
) -> list[float]:
    """Return one number or several, distinct and in order, with whole ones as integers."""
    given = given.tolist() if hasattr(given, "tolist") else given
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    found = sorted({check(option, each) for each in values})
    if not 0 < len(found) <= most:
        raise InputError(f"`{option}` has {len(found):,} values. Give from 1 to {most}.", option)
    return [int(each) if each.is_integer() else each for each in found]


def check_whole(option: str, value: object, *, least: int, most: int = 2**53) -> int:
    """Return a whole number from `least` to `most`."""
    number = check_number(option, value)
    if not number.is_integer() or number < least:
        raise InputError(
            f"`{option}` is {value}, but it must be a whole number, at least {least}.", option
        )
    if number > most:
        raise InputError(f"`{option}` is {value}, but it must be at most {most:,}.", option)
    return int(number)
