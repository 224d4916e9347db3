"""`grouped_auc`: its options, command and form."""

from rocwise.options import data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option

WITHIN = Option(
    "within",
    "Within each",
    "column",
    "The column of the user or query within which rows are ranked.",
    required=True,
)
WEIGHTS = Option(
    "weights",
    "Each group counts",
    "choice",
    "How much each group counts in the mean.",
    "equal",
    choices={"equal": "Equally", "rows": "By its rows", "positives": "By its positives"},
    main=True,
    hint="",
)
_SCORE = data.SCORES.but(name="score", label="Score", kind="column", singular=None, hint="")

GROUPED_AUC = Analysis(
    command="grouped-auc",
    function="grouped_auc",
    title="AUC within users or queries",
    purpose="How well does a model rank the rows of one user or query, on average?",
    groups={
        "Outcome and scores": (
            *data.OUTCOME,
            _SCORE,
            data.DIRECTION.but(of="score"),
            data.SCORE_ORDER.but(of="score"),
            WITHIN,
            data.BY,
        ),
        "Average and interval": (WEIGHTS, inference.LEVEL, inference.METHOD),
        "Sampling": (data.SAMPLE_WEIGHT, data.FREQUENCY),
        **data.SHARED_GROUPS,
        "File": data.FILE,
    },
    examples=("clicks.parquet --truth clicked --score model --within user",),
)
