"""`confusion`: its options, command and form."""

from functools import partial

from rocwise.core.errors import check_whole
from rocwise.options import cutoffs, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option


def _cell(name: str, label: str, help: str, start: str) -> Option:
    check = partial(check_whole, least=0)
    return Option(name, label, "whole", help, check=check, required=True, start=start)


CONFUSION = Analysis(
    command="confusion",
    function="confusion",
    title="2×2 table",
    purpose="What are the sensitivity, specificity and predictive values of four counts?",
    groups={
        "Counts": (
            _cell("tp", "True positives", "Positives that the test called positive.", "90"),
            _cell("fp", "False positives", "Negatives that it called positive.", "20"),
            _cell("fn", "False negatives", "Positives that it called negative.", "10"),
            _cell("tn", "True negatives", "Negatives that it called negative.", "80"),
        ),
        "Measures": (
            cutoffs.PREVALENCE.but(main=True),
            inference.LEVEL.but(main=True),
            cutoffs.PROPORTION_METHOD,
        ),
    },
    examples=("--tp 221 --fp 114 --fn 58 --tn 413",),
    rows=None,
    plots=False,
)
