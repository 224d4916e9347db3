"""`analyze`: its options, command and form."""

from typing import Any

from rocwise.core.errors import InputError
from rocwise.options import cutoffs, data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.areas import PARTIAL_SENSITIVITY, PARTIAL_SPECIFICITY
from rocwise.options.option import GIVEN, Option
from rocwise.options.pooling import POOLING


def _check_grey_zone(name: str, value: Any) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(
            f"`{name}` takes the least sensitivity and the least specificity, such as (0.95, 0.9).",
            name,
        )
    return cutoffs.check_rate(name, value[0]), cutoffs.check_rate(name, value[1])


_COUNTS = ("truth", "Counts of each class, in two columns")
_STACKED = ("truth", "A column of scores for each class")
# The page picks columns and labels from different lists, where a command takes either as text.
_CLASS_COLUMNS = tuple(
    Option(
        f"{name}_columns",
        f"Scores of {name}s",
        "columns",
        "",
        only="page",
        stands_for=name,
        instead_of=_STACKED,
    )
    for name in ("positive", "negative")
)

ANALYZE = Analysis(
    command="analyze",
    function="analyze",
    title="ROC curves and cutoffs",
    purpose="How well does a score tell two classes apart, and at which cutoff?",
    groups={
        "Outcome and scores": (
            # A table of counts has no outcome, and one with a column for each class no score.
            data.TRUTH.but(required=False),
            data.POSITIVE,
            data.NEGATIVE,
            *_CLASS_COLUMNS,
            data.SCORES.but(required=False, unless=_STACKED),
            data.DIRECTION,
            data.SCORE_ORDER,
            data.BY.but(
                kind="columns",
                help="A column of subgroups. Each further one gives its own set.",
                unless=_STACKED,
            ),
        ),
        "Table of counts": (
            Option(
                "positive_counts",
                "Counts of positives",
                "column",
                "The column of positives.",
                instead_of=_COUNTS,
                hint="",
            ),
            Option(
                "negative_counts",
                "Counts of negatives",
                "column",
                "The column of negatives.",
                instead_of=_COUNTS,
                hint="",
            ),
        ),
        "Cutoff": (
            cutoffs.CUTOFF_FOR_EACH,
            Option(
                "exploratory",
                "Picked from these data",
                "flag",
                "Report the given cutoff as exploratory, and not as set beforehand.",
                False,
                main=True,
                when=("cutoff", GIVEN),
            ),
            *cutoffs.OF_RULES,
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
                when=("cutoff", (None, *cutoffs.RULES)),
            ),
        ),
        "Indeterminate results": (
            Option(
                "indeterminate",
                "Labels for no result",
                "texts",
                "A cell of a score that means no result, such as equivocal or invalid.",
                hint="Such as equivocal; invalid. They get a 3×2 table and two bounds.",
                placeholder="LABEL",
            ),
        ),
        "Validation": (
            data.TEST.but(help="A table of other subjects, on whom the cutoffs are judged."),
            *data.TEST_TABLE,
        ),
        "More about the curve": (
            Option(
                "likelihood_ratios",
                "Likelihood ratios by band",
                "flag",
                "Give one for each category of a score, or for each band between its edges.",
                False,
            ),
            Option(
                "edges",
                "Edges of bands",
                "numbers",
                "The scores at which bands meet, for their likelihood ratios.",
                of="scores",
                each=True,
                hint="For likelihood ratios, such as 10; 50. A band includes its lower edge.",
            ),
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
            cutoffs.PROPORTION_METHOD.but(
                name="proportion_method",
                help="The interval of proportions; by default wilson-brown, or wilson under the "
                "textbook method.",
                hint="Automatic is Wilson with Brown's modification, or plain under Textbook.",
                default=None,
                unset="Automatic",
                choices={
                    name: label
                    for name, label in cutoffs.PROPORTION_METHOD.choices.items()
                    if name != "textbook"
                },
            ),
            inference.REFERENCE,
            inference.ADJUST,
            *inference.RESAMPLING,
        ),
        "Pooling": POOLING,
        "Sampling": data.SAMPLING,
        **data.DESCRIBED_GROUPS,
        "File": data.FILE,
    },
    examples=(
        "study.xlsx --truth outcome --score crp --positive died --plot roc.png",
        "first.csv --truth died --score crp --score pct --cutoff crp=50 --test second.csv",
        "dosage.csv --score dose --positive-counts dies --negative-counts lives",
        "one_column_for_each_class.csv --positive Patients --negative Controls",
    ),
    extras=(*_CLASS_COLUMNS, *POOLING),
    csv=Option(
        "table", "All cutoffs", "text", "Write every cutoff's measures as CSV.", placeholder="FILE"
    ),
)
