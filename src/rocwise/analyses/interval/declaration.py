"""`auc_interval`: its options, command and form."""

from functools import partial

from rocwise.core.errors import check_whole
from rocwise.options import inference
from rocwise.options.analysis import Analysis
from rocwise.options.cutoffs import check_rate
from rocwise.options.option import Option

_METHODS = inference.AUC_METHOD.choices
_POSITIVES = Option(
    "n_positive",
    "Positives",
    "whole",
    "The subjects with the condition (n1 in AUC_LOWER).",
    hint="With the condition.",
    check=partial(check_whole, least=2),
    required=True,
    start="100",
)

INTERVAL = Analysis(
    command="interval",
    function="auc_interval",
    title="AUC interval",
    purpose="What is the interval of a published AUC, from its two group sizes?",
    groups={
        "Summary": (
            Option(
                "auc",
                "AUC",
                "number",
                "From 0 to 1.",
                None,
                check_rate,
                required=True,
                start="0.85",
            ),
            _POSITIVES,
            _POSITIVES.but(
                name="n_negative",
                label="Negatives",
                help="Those without it (n2).",
                hint="Without it.",
            ),
        ),
        "Interval": (
            inference.LEVEL.but(main=True),
            inference.AUC_METHOD.but(
                help='The interval of the AUC. "textbook" is Hanley and McNeil\'s.',
                choices={x: _METHODS[x] for x in ("auto", "textbook", "hanley-mcneil", "newcombe")},
            ),
        ),
    },
    examples=("--auc 0.889515 --n-positive 527 --n-negative 279",),
    rows=None,
    plots=False,
)
