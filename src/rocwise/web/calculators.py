"""The calculators: forms of numbers alone, whose entries live in the page's address."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import rocwise as rw
from rocwise.results.base import Result
from rocwise.web.fields import LEVEL, Field, Task


def _planner(name: str) -> Callable[..., Result]:
    def run(*, simulate: bool = False, **arguments: Any) -> Result:
        plan = getattr(rw.plan, name)(**arguments)
        result: Result = plan.with_simulation() if simulate else plan
        return result

    return run


def _count(name: str, label: str, start: int, hint: str = "") -> Field:
    return Field(name, label, "whole", hint, str(start), required=True)


def _groups(aim: str) -> list[Field]:
    instead = f"Clear the {aim} and enter this to find the {aim} of a given study."
    return [
        Field("ratio", "Ratio", hint="Negatives for each positive.", usual="1"),
        Field("dropout", "Dropout", hint="The share who will not be analysed.", usual="0"),
        Field("prevalence", "Prevalence", hint="For a cohort, in place of the ratio.", more=True),
        Field("n_positive", "Positives", "whole", instead, more=True),
        Field("n_negative", "Negatives", "whole", "In place of the ratio.", more=True),
    ]


_LEVEL = replace(LEVEL, more=False)
_AUC = Field("auc", "Expected AUC", start="0.70", required=True)
_WIDTH = Field("width", "Total width", hint="0.05 is plus or minus 0.025.", start="0.05")
_ASSURANCE = Field(
    "assurance", "Assurance", hint="The share of studies that must reach the width.", more=True
)
_TEST = [
    Field("power", "Power", start="0.80"),
    Field("alpha", "Alpha", hint="Significance level.", usual="0.05"),
    Field("sides", "Test", "whole", choices={"": "Two-sided", "1": "One-sided"}, more=True),
]
_VARIANCES = {
    "": "Automatic",
    "continuous": "Exact, for normal scores",
    "hanley-mcneil": "Hanley and McNeil",
    "binormal": "Obuchowski and McClish",
}
_SCORES = [
    Field("variance", "Variance of the AUC", "text", choices=_VARIANCES, more=True),
    Field("sd_ratio", "SD of positives over SD of negatives", usual="1", more=True),
]
_SIMULATE = Field("simulate", "Check by simulating studies", "flag", more=True)
_INTERVALS = {"": "Automatic", "hanley-mcneil": "Hanley and McNeil", "newcombe": "Newcombe"}
_PROPORTIONS = {"": "Wilson", "clopper-pearson": "Clopper and Pearson (exact)"}
_FORMULAS = {"": "Automatic", "buderer": "Buderer", "wilson": "Wilson"}

CALCULATORS = {
    "interval": Task(
        "AUC interval",
        "A confidence interval from a published AUC and its two group sizes.",
        lambda **arguments: rw.auc_interval(**arguments),
        [
            Field("auc", "AUC", start="0.85", required=True),
            _LEVEL,
            _count("n_positive", "Positives", 100, "With the condition."),
            _count("n_negative", "Negatives", 100, "Without it."),
            Field("method", "Method", "text", choices=_INTERVALS, more=True),
        ],
    ),
    "confusion": Task(
        "2×2 table",
        "Sensitivity, specificity, predictive values and likelihood ratios from four counts.",
        lambda **arguments: rw.confusion(**arguments),
        [
            _count("tp", "True positives", 90),
            _count("fp", "False positives", 20),
            _count("fn", "False negatives", 10),
            _count("tn", "True negatives", 80),
            Field("prevalence", "Prevalence", hint="If not that of the table."),
            _LEVEL,
            Field("method", "Intervals", "text", choices=_PROPORTIONS, more=True),
        ],
    ),
    "width": Task(
        "Size: AUC precision",
        "How many subjects give a confidence interval of a given width on one AUC?",
        _planner("width"),
        [_AUC, _WIDTH, *_groups("width"), LEVEL, _ASSURANCE, *_SCORES, _SIMULATE],
    ),
    "test": Task(
        "Size: test of one AUC",
        "How many subjects show that an AUC differs from a reference value?",
        _planner("test"),
        [
            replace(_AUC, start="0.80"),
            Field("reference", "Reference AUC", start="0.70", usual="0.5"),
            *_TEST,
            *_groups("power"),
            *_SCORES,
            _SIMULATE,
        ],
    ),
    "compare": Task(
        "Size: two AUCs",
        "How many subjects tell two scores apart, or show that a new one is no worse?",
        _planner("compare"),
        [
            Field("auc1", "New AUC", start="0.85", required=True),
            Field("auc2", "Standard AUC", start="0.75", required=True),
            Field("correlation", "Correlation", hint="Of the scores within a class.", usual="0"),
            Field("margin", "Margin", hint="Only for non-inferiority."),
            *_TEST,
            *_groups("power"),
            *_SCORES,
            _SIMULATE,
        ],
    ),
    "accuracy": Task(
        "Size: sensitivity and specificity",
        "How many subjects give intervals of a given width on sensitivity and specificity?",
        _planner("accuracy"),
        [
            Field("sensitivity", "Sensitivity", hint="That you expect.", start="0.90"),
            Field("specificity", "Specificity", hint="That you expect.", start="0.85"),
            replace(_WIDTH, hint="0.1 is plus or minus 0.05.", start="0.10"),
            _LEVEL,
            *_groups("width"),
            _ASSURANCE,
            Field("method", "Formula", "text", choices=_FORMULAS, more=True),
            _SIMULATE,
        ],
    ),
}
