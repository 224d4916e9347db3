"""`survival`: its options, command and form."""

from collections.abc import Iterable
from typing import Any

from rocwise.core.errors import InputError, check_positive
from rocwise.options import cutoffs, data, follow_up, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option
from rocwise.options.pooling import POOLING

MOST_HORIZONS = 200


def _check_horizons(name: str, value: Any) -> list[float]:
    value = value.tolist() if hasattr(value, "tolist") else value
    given = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not 0 < len(given) <= MOST_HORIZONS:
        raise InputError(f"`{name}` has {len(given):,} times. Give 1 to {MOST_HORIZONS}.", name)
    horizons = sorted({check_positive(name, each) for each in given})
    return [int(each) if each.is_integer() else each for each in horizons]


HORIZONS = Option(
    "horizons",
    "Horizons",
    "numbers",
    "The times at which to judge the scores, in the unit of time.",
    check=_check_horizons,
    singular="horizon",
    required=True,
    hint="Such as 1; 5, in the unit of the follow-up time. For dates that is days, unless set.",
)

SURVIVAL = Analysis(
    command="survival",
    function="survival",
    title="Time to an event",
    purpose="How well does a marker foretell an event by a given time, when follow-up varies?",
    groups={
        "Outcome and scores": (
            data.TRUTH.but(label="Status", help="The column of the status when follow-up ended."),
            data.POSITIVE.but(label="Event", help="The event, unless it is 1, true or yes."),
            follow_up.CENSORED,
            follow_up.TIME.but(required=True),
            follow_up.START,
            follow_up.TIME_UNIT,
            follow_up.DATE_ORDER,
            HORIZONS,
            data.SCORES.but(suggested=None),
            data.DIRECTION.but(
                label="Early events tend to score", help="Which scores point to an early event."
            ),
            data.SCORE_ORDER,
            data.BY,
        ),
        "Cutoff": (
            cutoffs.CUTOFF_FOR_EACH,
            *cutoffs.OF_RULES,
        ),
        "Censoring": (follow_up.CENSORING, follow_up.CENSORING_COVARIATES),
        "Intervals and tests": (inference.LEVEL, inference.METHOD, inference.ADJUST),
        "Pooling": POOLING,
        "Sampling": (data.CLUSTER,),
        **data.DESCRIBED_GROUPS,
        "File": data.FILE,
    },
    extras=POOLING,
    examples=(
        "cohort.csv --truth died --time years --score bilirubin --score age --horizon 1,5",
        "cohort.csv --truth status --positive relapse --censored alive --time days --score size "
        "--horizon 365",
        "cohort.csv --truth died --start entry --time exit --time-unit years --score age "
        "--horizon 5",
    ),
)
