"""`fit`: its options, command and form."""

from functools import partial

from rocwise.analyses.risk.declaration import THRESHOLDS
from rocwise.core.errors import check_share, check_whole
from rocwise.options import data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option

MOST_FOLDS = 100
MOST_REPEATS = 100
_UNTESTED = ("test", (None,))

MODELS = Option(
    "models",
    "Models",
    "choices",
    "The model to fit.",
    ("logistic",),
    choices={"logistic": "Logistic regression", "forest": "Random forest"},
    singular="model",
    hint="",
    main=True,
)
FOLDS = Option(
    "folds",
    "Folds of cross-validation",
    "whole",
    "The folds of cross-validation.",
    5,
    partial(check_whole, least=2, most=MOST_FOLDS),
)

CUTOFF = Option(
    "cutoff",
    "Probability cutoff",
    "number",
    "The probability above which a row is called positive.",
    0.5,
    check_share,
)

FIT = Analysis(
    command="fit",
    function="fit",
    title="Fit a model",
    purpose="How well do several predictors do together, on rows that the model has not seen?",
    groups={
        "Outcome and predictors": (
            *data.OUTCOME,
            Option(
                "predictors",
                "Predictors",
                "columns",
                "A column of numbers or categories.",
                singular="predictor",
                required=True,
            ),
            Option(
                "baseline",
                "Baseline model",
                "columns",
                "A predictor of the model that the other predictors are to add to.",
                of="predictors",
                main=True,
                hint="To see what the other predictors add, pick those of the existing model.",
            ),
            MODELS,
            data.BY.but(help="Judge the models in each group of this column too."),
        ),
        "Decisions": (CUTOFF, THRESHOLDS.but(main=False)),
        "Categories": (
            Option(
                "categorical",
                "Numbers that are categories",
                "columns",
                "A predictor whose numbers are codes of categories.",
                of="predictors",
            ),
            Option(
                "reference",
                "Reference category",
                "label",
                "The category of a predictor that the others are compared with.",
                of="predictors",
                each=True,
                unset="Automatic",
            ),
            data.SCORE_ORDER.but(
                help="A predictor's categories, in order.", of="predictors", main=False
            ),
        ),
        "Validation": (
            FOLDS.but(when=_UNTESTED),
            Option(
                "repeats",
                "Repeats",
                "whole",
                "How often the folds are drawn; by default up to 10, by size.",
                check=partial(check_whole, least=1, most=MOST_REPEATS),
                when=_UNTESTED,
            ),
            data.TEST.but(help="Judge the models on this table, in place of folds."),
            *data.TEST_TABLE,
        ),
        "Intervals and tests": (
            inference.LEVEL,
            inference.METHOD,
            inference.ADJUST,
            inference.SEED.but(check=partial(check_whole, least=0, most=2**32 - 1)),
        ),
        "Sampling": data.SAMPLING,
        **data.SHARED_GROUPS,
        "File": data.FILE,
    },
    examples=(
        "mice.csv --truth obese --predictor weight --model logistic --model forest",
        "train.csv --truth y --predictor age --predictor crp --test later.csv",
        "study.csv --truth y --predictor age --predictor crp --baseline age --cutoff 0.2",
    ),
    csv=Option(
        "table", "Held-out scores", "text", "Write the held-out scores as CSV.", placeholder="FILE"
    ),
)
