"""`risk`: its options, command and form."""

from functools import partial

from rocwise.core.errors import check_numbers, check_positive, check_share
from rocwise.options import cutoffs, data, follow_up, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import GIVEN, Option
from rocwise.options.pooling import POOLING

MOST_THRESHOLDS = 200
_FOLLOWED = ("time", GIVEN)


THRESHOLDS = Option(
    "thresholds",
    "Risk thresholds",
    "numbers",
    "The risks at which one would treat, such as 0.1,0.2; by default 0.01 to 0.99.",
    check=partial(check_numbers, check=check_share, most=MOST_THRESHOLDS),
    hint="The risks at which one would treat, such as 0.1; 0.2.",
    main=True,
)

HORIZON = Option(
    "horizon",
    "Horizon",
    "number",
    "The time that the risks were predicted for, in the unit of time.",
    check=check_positive,
)

RISK = Analysis(
    command="risk",
    function="risk",
    title="Validate predicted risks",
    purpose="Are a model's predicted risks right, and would acting on them help?",
    groups={
        "Outcome and risks": (
            data.TRUTH,
            data.POSITIVE,
            follow_up.TIME.but(
                unset="None: every outcome is known",
                hint="Needed if some were followed for less time than the risks are for.",
            ),
            data.NEGATIVE.but(when=("time", (None,))),
            follow_up.CENSORED.but(when=_FOLLOWED),
            follow_up.START.but(when=_FOLLOWED),
            HORIZON.but(main=True, when=_FOLLOWED),
            data.SCORES.but(
                name="risks",
                singular="risk",
                label="Predicted risks",
                help="The column of a model's risk of the positive class, from 0 to 1, or to 100 "
                "if its name has a %.",
                hint="From 0 to 1. Pick several to compare them.",
            ),
            data.BY.but(help="The column of sites or subgroups, to validate in each."),
            THRESHOLDS,
            cutoffs.PREVALENCE.but(
                help="The population's share of positives. A case-control sample needs it.",
                main=True,
                when=("time", (None,)),
            ),
        ),
        "Follow-up with censoring": (
            follow_up.TIME_UNIT.but(when=_FOLLOWED),
            follow_up.DATE_ORDER.but(when=_FOLLOWED),
            follow_up.CENSORING.but(when=_FOLLOWED),
            follow_up.CENSORING_COVARIATES,
        ),
        "Intervals and tests": (inference.LEVEL, inference.METHOD, inference.ADJUST),
        "Pooling": POOLING,
        "Sampling": data.SAMPLING,
        **data.DESCRIBED_GROUPS,
        "File": data.FILE,
    },
    extras=POOLING,
    examples=(
        "cohort.csv --truth event --risk model --report validation.docx",
        "cohort.csv --truth event --risk new --risk old --by site --thresholds 0.1,0.2",
        "cohort.csv --truth died --risk five_year --time years --horizon 5",
    ),
)
