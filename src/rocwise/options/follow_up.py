"""The options of an outcome that is followed over time."""

from rocwise.options.option import Option

TIME = Option(
    "time",
    "Follow-up time",
    "column",
    "The column of the time from entry to the event, or to the end of follow-up.",
    main=True,
    hint="From entry to the event, or to the end of follow-up.",
)
TIME_UNIT = Option(
    "time_unit",
    "Unit of time",
    "choice",
    "The unit of the follow-up time and of the horizons, for the report. By default it is taken "
    "from the column's name, if that states one.",
    choices={"days": "Days", "months": "Months", "years": "Years"},
    unset="From the column's name",
)
CENSORED = Option(
    "censored",
    "Censored",
    "labels",
    "The status of those with no event, unless it is 0, false or no. Others are competing events.",
    of="truth",
    main=True,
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
