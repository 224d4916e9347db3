"""`compare` and `compare_groups`: their options, command and form."""

from rocwise.options import data, inference
from rocwise.options.analysis import Analysis

_METHODS = inference.AUC_METHOD.choices
DIFFERENCE_METHOD = inference.AUC_METHOD.but(
    label="Interval of a difference",
    help="The interval of a difference.",
    choices={name: _METHODS[name] for name in ("auto", "delong", "bootstrap")},
)
_BY = data.BY.but(
    help="Compare one score between the groups of this column.",
    label="Groups",
    hint="To compare one score between them.",
)

COMPARE = Analysis(
    command="compare",
    function="compare",
    title="Compare scores or groups",
    purpose="Is one score better than another, or no worse? Is it as good in every group?",
    groups={
        "Outcome and scores": (*data.OUTCOME_AND_SCORES, _BY),
        "Non-inferiority": (inference.MARGIN.but(main=True), inference.GATE),
        "Intervals and tests": (
            inference.LEVEL,
            DIFFERENCE_METHOD,
            inference.ALTERNATIVE,
            inference.ADJUST,
            *inference.RESAMPLING,
        ),
        "Sampling": data.SAMPLING,
        "File": data.FILE,
    },
    examples=(
        "study.csv --truth outcome --score crp --score pct --positive died",
        "holdout.parquet --truth y --score new --score old --margin 0.005 --gate",
    ),
    runner="rocwise.analyses.compare.runner:run",
    extras=(_BY, inference.GATE),
)
