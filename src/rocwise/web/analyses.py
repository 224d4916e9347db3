"""The forms that analyse a file. Like the command line, they drop and count incomplete rows."""

from typing import Any

import rocwise as rw
from rocwise.analyses.common.result import Result
from rocwise.web.fields import Field, Form

# No heading or rule starts with a tab.
_COUNTS, _GIVEN = "\tcounts", "\tgiven"
_RULES = {
    "": "Largest Youden index",
    "closest": "Closest to the top left corner",
    "cost": "Least cost",
    "f1": "Largest F1",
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
_MARKS = {"": "Automatic", ".": "Point (1.5)", ",": "Comma (1,5)"}


def _study(**arguments: Any) -> Result:
    return rw.analyze(missing="drop", **arguments)


def _fit(**arguments: Any) -> Result:
    return rw.fit(missing="drop", **arguments)


LEVEL = Field("level", "Confidence level", usual="0.95", group="Further")
READING = [
    Field("sheet", "Sheet", "sheet", suggested="sheet"),
    Field("missing_code", "Codes for missing", "texts", "Such as 999; -1.", group="File"),
    Field("header", "Row of headings", "text", "Its number, or none.", group="File"),
    Field("encoding", "Encoding", "text", "Such as cp1250 or gbk.", group="File"),
    Field("decimal", "Decimal mark", "choice", choices=_MARKS, group="File"),
]
_CLASSES = [
    Field("positive", "Positive class", "labels", "The one to detect.", of="truth"),
    Field("negative", "Negative class", "labels", "Others are left out.", of="truth", fewest=3),
]
_CLUSTER = Field("cluster", "Clusters", "column", "Rows of one subject.", group="Design")
_SCORES = [
    Field(
        "truth",
        "Outcome",
        "column",
        required=True,
        suggested="truth",
        switches={_COUNTS: "Counts of each class, in two columns"},
    ),
    Field(
        "positive_counts", "Counts of positives", "column", required=True, when=("truth", [_COUNTS])
    ),
    Field(
        "negative_counts", "Counts of negatives", "column", required=True, when=("truth", [_COUNTS])
    ),
    *_CLASSES,
    Field(
        "scores",
        "Scores",
        "columns",
        "Pick several to compare them.",
        required=True,
        suggested="score",
    ),
    Field(
        "direction",
        "Positives tend to score",
        "choice",
        choices={"higher": "higher", "lower": "lower"},
        start="higher",
        of="scores",
        each=True,
    ),
    Field(
        "score_order",
        "Order of the categories",
        "order",
        "Click them from lowest to highest.",
        of="scores",
        each=True,
    ),
    Field(
        "cutoff",
        "Cutoff",
        "choice",
        choices=_RULES,
        switches={
            "\tout": "Rule out: keep a least sensitivity",
            "\tin": "Rule in: keep a least specificity",
            _GIVEN: "A value that I enter",
        },
    ),
    Field(
        "cutoff_value",
        "Cutoff value",
        "cutoff",
        "In the units of the score.",
        required=True,
        when=("cutoff", [_GIVEN]),
        argument="cutoff",
    ),
    Field(
        "min_sensitivity",
        "Least sensitivity",
        when=("cutoff", ["\tout", "closest", "cost", "f1"]),
    ),
    Field(
        "min_specificity",
        "Least specificity",
        when=("cutoff", ["\tin", "closest", "cost", "f1"]),
    ),
    Field(
        "cost_ratio", "Cost of a missed case", hint="In false positives.", when=("cutoff", ["cost"])
    ),
    Field("by", "Subgroups", "column"),
    Field("prevalence", "Prevalence", hint="If not the sample's.", group="Further"),
    Field("grey_zone", "Grey zone", "pair", "Such as 0.95; 0.9.", group="Further"),
    Field("partial_specificity", "Partial AUC", "pair", "Such as 0.9; 1.", group="Further"),
    LEVEL,
    Field("method", "Interval of the AUC", "choice", choices=_METHODS, group="Further"),
    Field("band", "Confidence band around the curve", "flag", group="Further"),
    Field("binormal", "Smooth (binormal) curve", "flag", group="Further"),
    Field("net_benefit", "Decision curve, for predicted risks", "flag", group="Further"),
    _CLUSTER,
    Field("sample_weight", "Sampling weights", "column", group="Design"),
    Field("frequency", "Frequencies", "column", group="Design"),
]
_FIT = [
    Field("truth", "Outcome", "column", required=True, suggested="truth"),
    *_CLASSES,
    Field("predictors", "Predictors", "columns", required=True),
    Field("models", "Models", "choices", start="logistic", choices=_MODELS, required=True),
    Field(
        "categorical", "Numbers that are categories", "columns", of="predictors", group="Further"
    ),
    Field(
        "reference",
        "Reference category",
        "label",
        of="predictors",
        each=True,
        usual="Automatic",
        group="Further",
    ),
    Field("folds", "Folds of cross-validation", "whole", usual="5", group="Further"),
    Field("test", "Test table", "table", "In place of cross-validation.", group="Further"),
    LEVEL,
    _CLUSTER,
    Field("seed", "Seed", "whole", usual="0", group="Further"),
]
ANALYSES = [
    Form(
        "analyze",
        "ROC curves and cutoffs",
        "One or more scores against an outcome.",
        _study,
        [*READING, *_SCORES],
        READING,
    ),
    Form(
        "fit", "Fit a model", "Combine predictors into one score.", _fit, [*READING, *_FIT], READING
    ),
]
