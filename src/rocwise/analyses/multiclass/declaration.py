"""`multiclass`: its options, command and form."""

from rocwise.options import data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option

AVERAGE = Option(
    "average",
    "Average",
    "choice",
    "Over pairs of classes, or of each class against the rest.",
    "hand-till",
    choices={
        "hand-till": "Over pairs of classes (Hand and Till)",
        "macro": "Each against the rest",
        "weighted": "Each against the rest, weighted by size",
    },
    main=True,
)

MULTICLASS = Analysis(
    command="multiclass",
    function="multiclass",
    title="Several classes",
    purpose="How well does a model with a score for each class tell three or more apart?",
    groups={
        "Outcome and scores": (
            data.TRUTH,
            data.SCORES.but(
                kind="classes",
                help="The column of one class's score.",
                of="truth",
                hint="For each class, the column of its score.",
                suggested=None,
            ),
            data.DIRECTION.but(label="A class tends to score", main=False),
            data.BY,
        ),
        "Average and interval": (AVERAGE, inference.LEVEL, inference.METHOD),
        "Sampling": data.SAMPLING,
        **data.SHARED_GROUPS,
        "File": data.FILE,
    },
    examples=("pets.csv --truth animal --score cat=p_cat --score dog=p_dog --score fox",),
)
