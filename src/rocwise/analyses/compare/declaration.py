"""`compare` and `compare_groups`: their options, command and form."""

from rocwise.analyses.grouped.declaration import WEIGHTS, WITHIN
from rocwise.options import areas, claims, cutoffs, data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.measures import MEASURES
from rocwise.options.option import Option
from rocwise.options.pooling import POOLING

_METHODS = inference.AUC_METHOD.choices
DIFFERENCE_METHOD = inference.AUC_METHOD.but(
    label="Interval of a difference",
    help='The interval of a difference. "textbook" gives the classic method for every number.',
    choices={name: _METHODS[name] for name in ("auto", "textbook", "delong", "bootstrap")},
)
_BY = data.BY.but(
    help="Compare one score between the groups of this column, or several scores within each.",
    label="Groups",
    hint="One score is compared between them; several are compared within each.",
)
MEASURE = Option(
    "measure",
    "Measure",
    "choice",
    "What is compared. A bare margin follows it.",
    "auc",
    main=True,
    hint="",
    choices={name.replace("_", "-"): x.choice for name, x in MEASURES.items() if x.choice},
)

COMPARE = Analysis(
    command="compare",
    function="compare",
    title="Compare scores or groups",
    purpose="Is one score better than another, or no worse? Is it as good in every group?",
    groups={
        "Outcome and scores": (
            *data.OUTCOME,
            data.SCORES.but(hint="Tick the new one first: a difference is first minus next."),
            data.DIRECTION,
            data.SCORE_ORDER,
            _BY,
        ),
        "What to compare": (MEASURE, *areas.MEASURE_OPTIONS),
        "Within users or queries": (
            WITHIN.but(
                required=False, help="Compare the mean AUC within the groups of this column."
            ),
            WEIGHTS.but(main=False),
        ),
        "At a cutoff": (
            cutoffs.CUTOFF_FOR_EACH.but(
                help="Also compare at a value of the score, or at the one that a rule finds.",
                unset="None",
            ),
            *cutoffs.OF_RULES,
        ),
        "Claims": (claims.GOAL, claims.MARGIN.but(main=True), claims.EACH_GROUP),
        "Intervals and tests": (
            inference.LEVEL,
            DIFFERENCE_METHOD,
            inference.ALTERNATIVE,
            inference.ADJUST,
            *inference.RESAMPLING,
        ),
        "Pooling": POOLING,
        "Sampling": data.SAMPLING,
        "Report": (data.NAMES,),
        "File": data.FILE,
    },
    extras=POOLING,
    examples=(
        "study.csv --truth outcome --score crp --score pct --positive died",
        "holdout.parquet --truth y --score new --score old --margin 0.005 --gate",
        "study.csv --truth outcome --score crp --score pct --cutoff crp=50 --cutoff pct=0.5",
        "holdout.parquet --truth y --score new --score old --by region --goal auc=0.7 "
        "--each-group --gate",
        "holdout.csv --truth y --score new --score old --measure sensitivity --specificity 0.99",
    ),
    runner="rocwise.analyses.compare.function:run",
)
