"""What `risk` refuses: options that do not fit together, and columns that are not risks."""

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, counted
from rocwise.data.request import DataOptions, Spec
from rocwise.data.rows import CheckedRows

MOST_RISKS = 20
# Of models and their pairs, over all subgroups.
MOST_RESULTS = 5_000


def check_request(n_models: int, options: DataOptions) -> None:
    if n_models > MOST_RISKS:
        raise InputError(
            f"There are {n_models:,} risks, and the limit is {MOST_RISKS}. Split them.", "risks"
        )
    for option in ("direction", "score_order"):
        if options.get(option) not in (None, "higher"):
            raise InputError(
                f"A risk is the probability of the positive class, so `{option}` does not apply. "
                "Leave it out, and set `positive` to the class that the risks are of.",
                option,
            )


def check_follow_up(
    time: Spec, horizon: float | None, prevalence: float | None, **of_censoring: object
) -> None:
    """Refuse the options of a follow-up unless they come together."""
    for name, value in {"horizon": horizon, **of_censoring}.items():
        if time is None and value is not None:
            raise InputError(f"`{name}` needs the column of follow-up times. Set `time`.", "time")
    if time is not None and horizon is None:
        raise InputError("Set `horizon` to the time that the risks were predicted for.", "horizon")
    if time is not None and prevalence is not None:
        raise InputError(
            "A follow-up gives its own share of events by the horizon. Leave `prevalence` out.",
            "prevalence",
        )


def check_groups(column: str, n_groups: int, n_models: int) -> None:
    most = MOST_RESULTS // (n_models * (n_models + 1) // 2)
    if n_groups > most:
        raise InputError(
            f"{column} has {n_groups:,} groups, and with {counted(n_models, 'model')} the limit is "
            f"{most:,}. Merge small groups, or give the column as `cluster`.",
            "by",
        )


def _likely_cause(values: Array, n_outside: int) -> str:
    lowest, highest = values.min(), values.max()
    if n_outside * 20 <= len(values) or (
        values[(values < 0) | (values > 1)].std() == 0 < n_outside - 1
    ):
        return "Correct those cells or, if they stand for missing values, leave them blank."
    if lowest >= 0 and highest <= 100:
        return "If these are percentages, divide them by 100. If they are a marker, fit a model."
    if lowest < 0 and max(-lowest, highest) < 50:
        return "If these are log odds (logits), convert them with 1 / (1 + exp(-x))."
    return "If this is a marker or a points score, fit a model to it first."


def check_risks(rows: CheckedRows) -> None:
    """Refuse any risk outside 0 to 1 among the analysed rows."""
    for name, (_, values, *_) in rows.several("risks").items():
        if values.min(initial=0) < 0 or values.max(initial=0) > 1:
            outside = ((values < 0) | (values > 1)).nonzero()[0]
            raise InputError(
                f"A risk lies from 0 to 1, but {name} runs from {values.min():.9g} to "
                f"{values.max():.9g}, with {counted(len(outside), 'value')} outside (first in row "
                f"{rows.numbers(outside[:1])[0]}). {_likely_cause(values, len(outside))}",
                "risks",
            )
