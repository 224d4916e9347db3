"""`analyze`: its options, command and form."""

from typing import Any

from rocwise.core.errors import InputError
from rocwise.options import cutoffs, data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.areas import PARTIAL_SENSITIVITY, PARTIAL_SPECIFICITY
from rocwise.options.option import Option


def _check_grey_zone(name: str, value: Any) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(
            f"`{name}` takes the least sensitivity and the least specificity, such as (0.95, 0.9).",
            name,
        )
    return cutoffs.check_rate(name, value[0]), cutoffs.check_rate(name, value[1])


ANALYZE = Analysis(
    command="analyze",
    function="analyze",
    title="Scores",
    purpose="How well does a score tell two classes apart, and at which cutoff?",
    groups={
        "Outcome and scores": (
            # A table of counts has no outcome, and one with a column for each class no score.
            data.TRUTH.but(required=False, main=True),
            data.POSITIVE,
            data.NEGATIVE,
            data.SCORES.but(required=False, main=True),
            data.DIRECTION,
            data.SCORE_ORDER,
            data.BY,
        ),
        "Table of counts": (
            Option("positive_counts", "Counts of positives", "column", "The column of positives."),
            Option("negative_counts", "Counts of negatives", "column", "The column of negatives."),
        ),
        "Cutoff": (
            cutoffs.CUTOFF,
            cutoffs.MIN_SENSITIVITY,
            cutoffs.MIN_SPECIFICITY,
            cutoffs.COST_RATIO,
            cutoffs.PREVALENCE,
            Option(
                "grey_zone",
                "Grey zone",
                "pair",
                "The least sensitivity to rule out and the least specificity to rule in.",
                check=_check_grey_zone,
            ),
            Option(
                "validate",
                "Correct the cutoff for optimism",
                "switch",
                "Correct a chosen cutoff for optimism; by default in small data.",
            ),
        ),
        "More about the curve": (
            PARTIAL_SPECIFICITY,
            PARTIAL_SENSITIVITY,
            Option(
                "precision_recall",
                "Average precision",
                "switch",
                "Give the average precision; by default when positives are under 10%.",
            ),
            Option("band", "Confidence band", "flag", "Add a band around the whole curve.", False),
            Option("binormal", "Smooth curve", "flag", "Fit the binormal curve.", False),
            Option(
                "net_benefit", "Decision curve", "flag", "Add the decision curve of a risk.", False
            ),
        ),
        "Intervals and tests": (
            inference.LEVEL,
            inference.AUC_METHOD,
            cutoffs.PROPORTION_METHOD.but(name="proportion_method"),
            inference.REFERENCE,
            inference.ADJUST,
            *inference.RESAMPLING,
        ),
        "Sampling": data.SAMPLING,
        "File": data.FILE,
    },
    examples=(
        "study.xlsx --truth outcome --score crp --positive died --plot roc.png",
        "dosage.csv --score dose --positive-counts dies --negative-counts lives",
        "one_column_for_each_class.csv --positive Patients --negative Controls",
    ),
    csv=Option(
        "table", "Cutoffs", "text", "Write every cutoff's measures as CSV.", placeholder="FILE"
    ),
)
