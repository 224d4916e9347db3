"""The options of intervals, tests and comparisons."""

from functools import partial

from rocwise.core.errors import InputError, check_share, check_whole
from rocwise.options.claims import check_loss
from rocwise.options.option import Option

MOST_RESAMPLES = 1_000_000


def _check_level(name: str, value: object) -> float:
    level = check_share(name, value)
    if level < 0.5:
        raise InputError(
            f"`{name}` is {level:g}, but a confidence level is at least 0.5. For an alpha of "
            f"{level:g}, write {1 - level:g}.",
            name,
        )
    return level


LEVEL = Option("level", "Confidence level", "number", "The confidence level.", 0.95, _check_level)
METHOD = Option(
    "method",
    "Method",
    "choice",
    'The intervals and tests: "textbook" is the classic method for each, with no guard.',
    "auto",
    choices={"auto": "Automatic", "textbook": "Textbook"},
)
AUC_METHOD = Option(
    "method",
    "Interval of the AUC",
    "choice",
    'The interval of the AUC. "textbook" gives the classic method for every number.',
    "auto",
    choices={
        **METHOD.choices,
        "delong": "DeLong",
        "logit": "Logit",
        "hanley-mcneil": "Hanley and McNeil",
        "newcombe": "Newcombe",
        "bootstrap": "Bootstrap",
    },
)
REFERENCE = Option(
    "reference", "Reference AUC", "number", "The AUC under the null hypothesis.", 0.5, check_share
)
ALTERNATIVE = Option(
    "alternative",
    "Alternative",
    "choice",
    "The side of the p-values, for the first of each pair.",
    "two-sided",
    choices={"two-sided": "Two-sided", "greater": "Greater", "less": "Less"},
)
ADJUST = Option(
    "adjust",
    "Adjustment of p-values",
    "choice",
    "How the p-values of several pairs are adjusted.",
    "holm",
    choices={"holm": "Holm", "none": "None"},
)
# That of a planner. An analysis has the one in claims.py.
MARGIN = Option(
    "margin",
    "Margin",
    "number",
    "The loss that still counts as non-inferior, such as 0.005.",
    check=check_loss,
)
RESAMPLES = Option(
    "resamples",
    "Resamples",
    "whole",
    "The number of bootstrap resamples.",
    2000,
    partial(check_whole, least=20, most=MOST_RESAMPLES),
)
SEED = Option(
    "seed", "Seed", "whole", "The seed of whatever is random.", 0, partial(check_whole, least=0)
)
# Where only some methods resample, None stands for "not given", so that the others can refuse it.
RESAMPLING = tuple(
    each.but(default=None, help=f"{each.help[:-1]}; by default {each.default}.")
    for each in (RESAMPLES, SEED)
)
