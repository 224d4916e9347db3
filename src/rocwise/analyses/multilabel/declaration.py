"""`multilabel`: its options, command and form."""

from rocwise.options import data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option

AVERAGE = Option(
    "average",
    "Average",
    "choice",
    "Over labels, equally or by their positives, or over all cells at once.",
    "macro",
    choices={
        "macro": "Each label equally (macro)",
        "weighted": "Each label by its positives (weighted)",
        "micro": "All cells as one curve (micro)",
    },
    main=True,
    hint="",
)
_AS_TEXT = {"kind": "texts", "of": None, "fewest": 1, "placeholder": "LABEL"}

MULTILABEL = Analysis(
    command="multilabel",
    function="multilabel",
    title="Several labels",
    purpose="How well does a model detect each of several labels that a row may have at once?",
    groups={
        "Outcome and scores": (
            data.TRUTH.but(
                label="Labels",
                kind="columns",
                help="The column of one label's true outcome.",
                hint="A column of outcomes for each label.",
                suggested=None,
            ),
            data.SCORES.but(
                help="The column of one label's score, in the order of the labels.",
                hint="Tick one for each label, in the same order.",
                suggested=None,
            ),
            data.POSITIVE.but(**_AS_TEXT),
            data.NEGATIVE.but(
                help="The other class, if there are more values. Cells in neither are left out. "
                "Blank cells are called (blank).",
                hint=None,
                main=False,
                **_AS_TEXT,
            ),
            data.DIRECTION.but(main=False),
            data.SCORE_ORDER,
            data.BY,
        ),
        "Average and interval": (AVERAGE, inference.LEVEL, inference.METHOD),
        "Sampling": data.SAMPLING,
        **data.SHARED_GROUPS,
        "File": data.FILE,
    },
    examples=("photos.csv --truth cat --truth dog --score p_cat --score p_dog",),
)
