"""The options that pick a part of the curve."""

from collections.abc import Collection, Mapping

from rocwise.core.errors import InputError, check_share
from rocwise.options.option import Option


def check_range(option: str, given: object) -> tuple[float, float]:
    """Return a pair of shares, the lower first."""
    if (
        isinstance(given, str | set | Mapping)
        or not isinstance(given, Collection)
        or len(given) != 2
    ):
        raise InputError(f"`{option}` is {given!r}. Give two numbers, such as (0.9, 1).", option)
    low, high = (check_share(option, end, ends=True) for end in given)
    if low >= high:
        raise InputError(
            f"`{option}` runs from {low:g} to {high:g}. Give the lower end first.", option
        )
    return low, high


PARTIAL_SPECIFICITY = Option(
    "partial_specificity",
    "Partial AUC over specificity",
    "pair",
    "The range of a partial AUC, such as 0.9 and 1.",
    check=check_range,
)
PARTIAL_SENSITIVITY = PARTIAL_SPECIFICITY.but(
    name="partial_sensitivity", label="Partial AUC over sensitivity"
)
# What the measures of a comparison need, each shown with its own.
MEASURE_OPTIONS = (
    PARTIAL_SPECIFICITY.but(main=True, when=("measure", ("partial-auc",))),
    PARTIAL_SENSITIVITY.but(main=True, when=("measure", ("partial-auc",))),
    Option(
        "specificity",
        "Specificity",
        "number",
        "The specificity at which sensitivities are compared, such as 0.99.",
        check=check_share,
        main=True,
        when=("measure", ("sensitivity",)),
    ),
)
