"""The forms that analyse a file. Like the command line, they drop and count incomplete rows."""

import re
from typing import Any

import rocwise as rw
from rocwise.errors import InputError
from rocwise.results.base import Result
from rocwise.web.fields import LEVEL, Field, Task, read_number

# Other cutoffs stay text: a category, or a detection limit such as <0.08.
_NUMBER = re.compile(r"\s*[-−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
_RULES = {
    "": "Automatic (Youden index)",
    "closest": "Closest to the top left corner",
    "f1": "Largest F1",
    "given": "A value that I enter",
}
_METHODS = {
    "": "Automatic",
    "delong": "DeLong",
    "bootstrap": "Bootstrap",
    "logit": "Logit",
    "hanley-mcneil": "Hanley and McNeil",
    "newcombe": "Newcombe",
}
_MODELS = {"logistic": "Logistic regression", "forest": "Random forest"}


def _study(*, rule: str | None = None, **arguments: Any) -> Result:
    if rule == "given" and "cutoff" not in arguments:
        raise InputError("Enter the cutoff, or choose a rule that finds one.", "cutoff")
    if rule not in (None, "given"):
        arguments["cutoff"] = rule
    elif _NUMBER.fullmatch(arguments.get("cutoff", "")) and "score_order" not in arguments:
        arguments["cutoff"] = read_number("cutoff", arguments["cutoff"])
    return rw.analyze(missing="drop", **arguments)


def _fit(**arguments: Any) -> Result:
    return rw.fit(missing="drop", **arguments)


def _column(name: str, label: str, hint: str) -> Field:
    return Field(name, label, "column", hint, more=True)


# How the file is read.
READING = [
    Field("sheet", "Sheet", "sheet"),
    Field(
        "missing_code",
        "Codes for missing",
        "texts",
        "Such as 999; -1. Blanks and NA always count.",
        more=True,
    ),
    Field(
        "decimal",
        "Decimal mark",
        "text",
        choices={"": "Automatic", ".": "Point (1.5)", ",": "Comma (1,5)"},
        more=True,
    ),
]
_OUTCOME = [
    Field("truth", "Outcome", "column", required=True),
    Field("positive", "Positive class", "labels", "The one to detect."),
    Field("negative", "Negative class", "labels", "Rows in neither class are left out."),
]
_SCORES = [
    Field("scores", "Scores", "columns", "Pick several to compare them.", required=True),
    Field("direction", "Positives tend to score", "direction"),
    Field("score_order", "Order of the categories", "order", "Click them from lowest to highest."),
    Field("rule", "Cutoff", "text", choices=_RULES),
    Field("cutoff", "Cutoff value", "text", "In the units of the score."),
    Field("by", "Subgroups", "column"),
    Field(
        "prevalence", "Prevalence", hint="For predictive values, if not the sample's.", more=True
    ),
    Field("min_sensitivity", "Least sensitivity", hint="Of the cutoff, such as 0.9.", more=True),
    Field("min_specificity", "Least specificity", more=True),
    Field("cost_ratio", "Cost of a missed case", hint="In false positives.", more=True),
    Field(
        "grey_zone",
        "Grey zone",
        "pair",
        "Least sensitivity to rule out and specificity to rule in, such as 0.95; 0.9.",
        more=True,
    ),
    Field(
        "partial_specificity", "Partial AUC", "pair", "Specificities, such as 0.9; 1.", more=True
    ),
    LEVEL,
    Field("method", "Interval of the AUC", "text", choices=_METHODS, more=True),
    Field("band", "Confidence band around the curve", "flag", more=True),
    Field("binormal", "Smooth (binormal) curve", "flag", more=True),
    Field("net_benefit", "Decision curve, for predicted risks", "flag", more=True),
]
_DESIGN = [
    _column("cluster", "Clusters", "Rows of one subject or site share a value."),
    _column("sample_weight", "Sampling weights", "For a survey or a two-phase design."),
    _column("frequency", "Frequencies", "A row stands for this many subjects."),
]

ANALYSES = {
    "study": Task(
        "Scores",
        "One row for each subject, with an outcome and one or more scores.",
        _study,
        [*READING, *_OUTCOME, *_SCORES, *_DESIGN],
    ),
    "counts": Task(
        "Counts",
        "One row for each score, with how many positives and negatives had it.",
        _study,
        [
            *READING,
            Field("positive_counts", "Counts of positives", "column", required=True),
            Field("negative_counts", "Counts of negatives", "column", required=True),
            *_SCORES,
        ],
    ),
    "fit": Task(
        "Fit a model",
        "Combine predictors into one score, judged on rows that the model has not seen.",
        _fit,
        [
            *READING,
            *_OUTCOME,
            Field("predictors", "Predictors", "columns", required=True),
            Field("models", "Models", "choices", start="logistic", choices=_MODELS, required=True),
            Field("categorical", "Numbers that are categories", "columns", more=True),
            Field("folds", "Folds of cross-validation", "whole", usual="5", more=True),
            Field("test", "Test table", "file", "In place of cross-validation.", more=True),
            Field("test_sheet", "Sheet of the test table", "text", more=True),
            LEVEL,
            _DESIGN[0],
            Field("seed", "Seed", "whole", usual="0", more=True),
        ],
    ),
}
