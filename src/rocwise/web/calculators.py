"""The calculators: forms of numbers alone, whose entries live in the page's address."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import rocwise as rw
from rocwise.analyses.common.result import Result
from rocwise.web.analyses import LEVEL
from rocwise.web.fields import Field, Form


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
        Field(
            "ratio", "Ratio", "ratio", "Negatives for each positive, such as 4 or 1:4.", usual="1"
        ),
        Field("dropout", "Dropout", hint="The share who will not be analysed.", usual="0"),
        Field(
            "prevalence", "Prevalence", hint="For a cohort, in place of the ratio.", group="Further"
        ),
        Field("n_positive", "Positives", "whole", instead, group="Further"),
        Field("n_negative", "Negatives", "whole", "In place of the ratio.", group="Further"),
    ]


_LEVEL = replace(LEVEL, group="")
_AUC = Field("auc", "Expected AUC", start="0.70", required=True)
_WIDTH = Field("width", "Total width", hint="0.05 is plus or minus 0.025.", start="0.05")
_ASSURANCE = Field(
    "assurance",
    "Assurance",
    hint="The share of studies that must reach the width.",
    group="Further",
)
_TEST = [
    Field("power", "Power", start="0.80"),
    Field("alpha", "Alpha", hint="Significance level.", usual="0.05"),
    Field("sides", "Test", "whole", choices={"": "Two-sided", "1": "One-sided"}, group="Further"),
]
_VARIANCES = {
    "": "Automatic",
    "continuous": "Exact, for normal scores",
    "hanley-mcneil": "Hanley and McNeil",
    "binormal": "Obuchowski and McClish",
}
_SCORES = [
    Field("variance", "Variance of the AUC", "choice", choices=_VARIANCES, group="Further"),
    Field("sd_ratio", "SD of positives over SD of negatives", usual="1", group="Further"),
]
_SIMULATE = Field("simulate", "Check by simulating studies", "flag", group="Further")
_INTERVALS = {"": "Automatic", "hanley-mcneil": "Hanley and McNeil", "newcombe": "Newcombe"}
_PROPORTIONS = {"": "Wilson", "clopper-pearson": "Clopper and Pearson (exact)"}
_FORMULAS = {"": "Automatic", "buderer": "Buderer", "wilson": "Wilson"}

CALCULATORS = [
    Form(
        "interval",
        "AUC interval",
        "A confidence interval from a published AUC and its two group sizes.",
        lambda **arguments: rw.auc_interval(**arguments),
        [
            Field("auc", "AUC", start="0.85", required=True),
            _LEVEL,
            _count("n_positive", "Positives", 100, "With the condition."),
            _count("n_negative", "Negatives", 100, "Without it."),
            Field("method", "Method", "choice", choices=_INTERVALS, group="Further"),
        ],
    ),
    Form(
        "confusion",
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
            Field("method", "Intervals", "choice", choices=_PROPORTIONS, group="Further"),
        ],
    ),
    Form(
        "width",
        "Size: AUC precision",
        "How many subjects give a confidence interval of a given width on one AUC?",
        _planner("width"),
        [_AUC, _WIDTH, *_groups("width"), LEVEL, _ASSURANCE, *_SCORES, _SIMULATE],
    ),
    Form(
        "test",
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
    Form(
        "compare",
        "Size: two AUCs",
        "How many subjects tell two scores apart, or show that a new one is no worse?",
        _planner("compare"),
        [
            Field("auc1", "New AUC", start="0.85", required=True),
            Field("auc2", "Standard AUC", start="0.75", required=True),
            Field(
                "paired",
                "Does every subject have both scores?",
                "switch",
                choices={"": "Not decided", "yes": "Yes", "no": "No, two samples"},
            ),
            Field(
                "correlation",
                "Correlation",
                hint="Of the scores within a class.",
                usual="0",
                when=("paired", ["", "yes"]),
            ),
            Field("margin", "Margin", hint="Only for non-inferiority."),
            *_TEST,
            *_groups("power"),
            *_SCORES,
            _SIMULATE,
        ],
    ),
    Form(
        "accuracy",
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
            Field("method", "Formula", "choice", choices=_FORMULAS, group="Further"),
            _SIMULATE,
        ],
    ),
]
