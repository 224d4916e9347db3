"""`survival`: its options, command and form."""

from functools import partial

from rocwise.core.errors import check_numbers, check_positive
from rocwise.options import cutoffs, data, follow_up, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option
from rocwise.options.pooling import POOLING

MOST_HORIZONS = 200


HORIZONS = Option(
    "horizons",
    "Horizons",
    "numbers",
    "The times at which to judge the scores, in the unit of time.",
    check=partial(check_numbers, check=check_positive, most=MOST_HORIZONS),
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
