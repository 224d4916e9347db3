"""The options of an outcome that is followed over time."""

from typing import Any

from rocwise.data.names import BLANK, NOBODY
from rocwise.options.option import Option


def _lone_name(name: str, value: Any) -> Any:
    is_lone = isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], str)
    return value[0] if is_lone else value


TIME = Option(
    "time",
    "Follow-up time",
    "columns",
    "The column of the time from entry to the event or to the end of follow-up, or of the date "
    "then. Of several, each row takes the first that is filled.",
    check=_lone_name,
    main=True,
    hint="A length, or the date of exit. Of several, a row takes the first that is filled.",
)
START = Option(
    "start",
    "Date of entry",
    "column",
    "The column of the date of entry, if the follow-up time is the date of exit.",
    main=True,
    hint="Only if the follow-up time is a date.",
)
TIME_UNIT = Option(
    "time_unit",
    "Unit of time",
    "choice",
    "The unit of the horizons and of the report. By default days for dates and durations, and "
    "otherwise any that the column's name states.",
    choices={"days": "Days", "months": "Months", "years": "Years"},
    unset="Automatic",
)
DATE_ORDER = Option(
    "date_order",
    "Order of a date",
    "choice",
    "For dates such as 01/02/2024, which could be read two ways.",
    choices={
        "day-first": "Day first (31/01/24)",
        "month-first": "Month first (01/31/24)",
        "year-first": "Year first (24/01/31)",
    },
)
CENSORED = Option(
    "censored",
    "Censored",
    "labels",
    "The status of those with no event, unless it is 0, false or no. Others are competing events. "
    "Blank cells are called (blank).",
    of="truth",
    main=True,
    more_labels={BLANK: "Blank cells", NOBODY: "Nobody was censored"},
    hint="No event by the end of follow-up. Any other status is a competing event.",
)
CENSORING = Option(
    "censoring",
    "Model of censoring",
    "choice",
    "The model behind the censoring weights. By default Cox's, on the scores; with the textbook "
    "method, Kaplan-Meier's.",
    choices={"cox": "Cox, on the scores", "kaplan-meier": "Kaplan-Meier"},
    unset="Automatic",
)
CENSORING_COVARIATES = Option(
    "censoring_covariates",
    "Censoring also depends on",
    "columns",
    "A further column for the Cox model of censoring, such as age or sex. Text is "
    "taken as categories.",
    singular="censoring_covariate",
    when=("censoring", (None, "cox")),
)
