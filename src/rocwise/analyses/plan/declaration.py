"""The planners: their options, commands and calculators."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from rocwise.core.errors import InputError, check_number, check_positive, check_share, check_whole
from rocwise.options import cutoffs, data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option
from rocwise.options.typed import read_number
from rocwise.stats.planning.allocation import LARGEST_STUDY, SMALLEST_GROUP

_MOST_UNEQUAL = 10**9


def _within(name: str, value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise InputError(
            f"`{name}` is {value:.12g}, but a plan needs it from {low:.12g} to {high:.12g}.", name
        )
    return value


def check_assumed(name: str, value: object) -> float:
    """Return an AUC, a sensitivity or a specificity that leaves something to estimate."""
    if value is None:
        raise InputError(f"`{name}` is missing. Set it to the value that you expect.", name)
    return _within(name, check_share(name, value), 1e-6, 0.999999)


def _check_assurance(name: str, value: object) -> float:
    return _within(name, check_share(name, value), 0.01, 0.999)


def _check_alpha(name: str, value: object) -> float:
    alpha = check_share(name, value)
    if alpha >= 0.5:
        raise InputError(
            f"`{name}` is {alpha:g}, but it must be below 0.5. For a confidence level of "
            f"{alpha:g}, write {1 - alpha:g}.",
            name,
        )
    return alpha


def _check_sides(name: str, value: object) -> int:
    sides = check_number(name, value)
    if sides not in (1, 2):
        raise InputError(f"`{name}` is {sides:g}. Set it to 1 or 2.", name)
    return int(sides)


def _check_ratio(name: str, value: object) -> float:
    """Return the negatives per positive, from a number or from text such as "1:4"."""
    if isinstance(value, str):
        try:
            parts = (read_number(name, part) for part in value.split(":"))
            positives, negatives = (Fraction(str(part)) for part in parts)
        except ValueError:
            positives = negatives = Fraction(0)
        if min(positives, negatives) <= 0:
            raise InputError(
                f"`{name}` is {value!r}. Give the negatives per positive, such as 4, or positives "
                "to negatives, such as 1:4.",
                name,
            )
        value = float(min(negatives / positives, Fraction(10**300)))
    return _within(name, check_positive(name, value), 1 / _MOST_UNEQUAL, _MOST_UNEQUAL)


def _check_cohort(name: str, value: object) -> float:
    return _within(name, check_share(name, value), 1 / _MOST_UNEQUAL, 1 - 1 / _MOST_UNEQUAL)


def _check_dropout(name: str, value: object) -> float:
    if (share := check_share(name, value, ends=True)) == 1:
        raise InputError(f"`{name}` is 1, which leaves nobody. For 1%, write 0.01.", name)
    return share


def _check_correlation(name: str, value: object) -> float:
    correlation = check_number(name, value)
    if not -1 < correlation < 1:
        raise InputError(
            f"`{name}` is {correlation:g}, but it must be above -1 and below 1. It is between "
            "the two scores within a class.",
            name,
        )
    return correlation


def _check_sd_ratio(name: str, value: object) -> float:
    return _within(name, check_positive(name, value), 0.01, 100)


def assumed(name: str, label: str, help: str, start: str) -> Option:
    """Return the option of an AUC, a sensitivity or a specificity that a plan assumes."""
    return Option(name, label, "number", help, check=check_assumed, main=True, start=start)


AUC = assumed("auc", "Expected AUC", "The AUC that you expect.", "0.70")
WIDTH = Option(
    "width",
    "Total width",
    "number",
    "The whole interval: 0.1 for plus or minus 0.05.",
    check=check_share,
    main=True,
    start="0.05",
)
ASSURANCE = Option(
    "assurance",
    "Assurance",
    "number",
    "The share of studies that must reach the width, such as 0.9.",
    check=_check_assurance,
)
POWER = Option(
    "power", "Power", "number", "The power to reach.", check=check_share, main=True, start="0.80"
)
ALPHA = Option("alpha", "Alpha", "number", "The significance level.", 0.05, _check_alpha, main=True)
SIDES = Option(
    "sides",
    "Test",
    "whole",
    "The sides of the test.",
    2,
    _check_sides,
    {"2": "Two-sided", "1": "One-sided"},
)
N_POSITIVE = Option(
    "n_positive",
    "Positives",
    "whole",
    "In place of the width or the power, to find that of a given study.",
    check=partial(check_whole, least=SMALLEST_GROUP, most=LARGEST_STUDY),
)
N_NEGATIVE = N_POSITIVE.but(
    name="n_negative",
    label="Negatives",
    help="In place of the ratio, when the positives are given.",
)
RATIO = Option(
    "ratio",
    "Ratio",
    "ratio",
    "Negatives per positive, as 4 or 1:4; by default 1.",
    check=_check_ratio,
    main=True,
)
PREVALENCE = cutoffs.PREVALENCE.but(
    help="The share of positives in a cohort, in place of the ratio.", check=_check_cohort
)
DROPOUT = Option(
    "dropout",
    "Dropout",
    "number",
    "The share of enrolled subjects who will not be analysed.",
    0.0,
    _check_dropout,
    main=True,
)
VARIANCE = Option(
    "variance",
    "Variance of the AUC",
    "choice",
    "The model of the AUC's variance; by default continuous.",
    choices={
        "continuous": "Continuous (normal scores)",
        "hanley-mcneil": "Hanley and McNeil",
        "binormal": "Obuchowski and McClish",
    },
)
SD_RATIO = Option(
    "sd_ratio",
    "SD ratio",
    "number",
    "The SD of the positives' scores over the negatives'; by default 1.",
    check=_check_sd_ratio,
)
SIMULATE = Option("simulate", "Check by simulation", "flag", "Analyse simulated studies.", False)
PILOT = Option("pilot", "Pilot", "table", "Take the variance from a pilot study.", only="command")
PILOT_ROWS = tuple(
    each.but(required=False, only="command")
    for each in (*data.OUTCOME_AND_SCORES, data.FREQUENCY, *data.FILE)
)

ALLOCATION = (RATIO, DROPOUT, PREVALENCE, N_POSITIVE, N_NEGATIVE)
_PILOT_GROUP = {"Pilot study": (PILOT, *PILOT_ROWS)}
_CHECKING = {"Simulation": (SIMULATE, inference.SEED)}


def planner(
    question: str,
    title: str,
    purpose: str,
    groups: Mapping[str, Sequence[Option]],
    examples: Sequence[str],
    extras: Sequence[Option] = (SIMULATE, *PILOT_ROWS),
) -> Analysis:
    """Declare a planner, whose command takes several values of any number or model."""
    options = [each for group in groups.values() for each in group if each.only is None]
    kinds = ("number", "whole", "ratio", "choice")
    return Analysis(
        command=f"plan {question}",
        function=f"plan.{question}",
        title=title,
        purpose=purpose,
        groups=groups,
        examples=examples,
        rows=None,
        runner="rocwise.analyses.plan.what_if:run",
        extras=extras,
        what_if=[each for each in options if each.kind in kinds and each is not inference.SEED],
        csv=Option("csv", "Plans", "text", "Write the plans as CSV.", placeholder="FILE"),
    )


PLAN_WIDTH = planner(
    "width",
    "Size: AUC precision",
    "How many subjects give an interval of a given width on one AUC?",
    {
        "Aim": (AUC, WIDTH, inference.LEVEL, ASSURANCE),
        "Groups": ALLOCATION,
        "Scores": (
            VARIANCE.but(
                help="By default hanley-mcneil, where that size is enough.",
                hint="By default Hanley and McNeil's, where that size is enough.",
            ),
            SD_RATIO,
        ),
        **_PILOT_GROUP,
        **_CHECKING,
    },
    (
        "--auc 0.7 --width 0.05",
        "--auc 0.7 --width 0.05 --assurance 0.9",
        "--auc 0.7,0.8 --width 0.05,0.1 --csv sizes.csv",
    ),
)
PLAN_TEST = planner(
    "test",
    "Size: test of one AUC",
    "How many subjects show that an AUC differs from a reference value?",
    {
        "Aim": (
            AUC.but(start="0.80"),
            inference.REFERENCE.but(check=check_assumed, main=True, start="0.70"),
            POWER,
            ALPHA,
            SIDES,
        ),
        "Groups": ALLOCATION,
        "Scores": (VARIANCE, SD_RATIO),
        **_PILOT_GROUP,
        **_CHECKING,
    },
    ("--auc 0.8 --reference 0.7 --power 0.9 --ratio 2",),
)
PLAN_COMPARE = planner(
    "compare",
    "Size: two AUCs",
    "How many subjects tell two scores apart, or show that a new one is no worse?",
    {
        "Aim": (
            assumed("auc1", "New AUC", "The first AUC; with a margin, the new score's.", "0.85"),
            assumed("auc2", "Standard AUC", "The second AUC.", "0.75"),
            Option(
                "paired",
                "Every subject has both scores",
                "switch",
                "Whether every subject has both scores, or each AUC has its own sample.",
                main=True,
                unset="Not decided",
                hint="If not, each AUC has its own sample.",
            ),
            Option(
                "correlation",
                "Correlation",
                "number",
                "Of the two scores within a class; by default 0.",
                check=_check_correlation,
                main=True,
                when=("paired", (None, True)),
            ),
            inference.MARGIN.but(help="Only for non-inferiority.", check=check_share, main=True),
            POWER,
            ALPHA,
            SIDES,
        ),
        "Groups": ALLOCATION,
        "Scores": (VARIANCE, SD_RATIO),
        **_PILOT_GROUP,
        **_CHECKING,
    },
    (
        "--auc1 0.85 --auc2 0.75 --correlation 0.5 --power 0.8",
        "--auc1 0.8 --auc2 0.8 --margin 0.05 --correlation 0.6 --power 0.9",
    ),
)
SENSITIVITY = assumed("sensitivity", "Sensitivity", "The sensitivity that you expect.", "0.90")
SPECIFICITY = assumed("specificity", "Specificity", "The specificity that you expect.", "0.85")
PLAN_ACCURACY = planner(
    "accuracy",
    "Size: sensitivity and specificity",
    "How many subjects give intervals of a given width on sensitivity and specificity?",
    {
        "Aim": (
            SENSITIVITY,
            SPECIFICITY,
            WIDTH.but(start="0.10"),
            inference.LEVEL.but(main=True),
            ASSURANCE,
            Option(
                "method",
                "Formula",
                "choice",
                "By default buderer, where that size is enough.",
                choices={"buderer": "Buderer", "wilson": "Wilson"},
                hint="By default Buderer's, where that size is enough.",
            ),
        ),
        "Groups": ALLOCATION,
        **_CHECKING,
    },
    ("--sensitivity 0.9 --specificity 0.85 --width 0.2 --prevalence 0.2",),
    extras=(SIMULATE, inference.SEED),
)


_GOALS = {
    rate: assumed(
        f"min_{rate}", f"Goal for {rate}", f"The {rate} that must be shown to be exceeded.", start
    )
    for rate, start in (("sensitivity", "0.80"), ("specificity", "0.75"))
}

PLAN_GOAL = planner(
    "goal",
    "Size: performance goal",
    "How many subjects show that sensitivity, specificity or both beat a goal?",
    {
        "Aim": (
            SENSITIVITY,
            _GOALS["sensitivity"],
            SPECIFICITY,
            _GOALS["specificity"],
            POWER,
            ALPHA,
            SIDES,
        ),
        "Groups": ALLOCATION,
        "Simulation": (SIMULATE, inference.SEED),
    },
    (
        "--sensitivity 0.9 --min-sensitivity 0.8 --power 0.8",
        "--sensitivity 0.9 --min-sensitivity 0.8 --specificity 0.85 --min-specificity 0.75 "
        "--power 0.9 --prevalence 0.2",
    ),
    extras=(SIMULATE, inference.SEED),
)


# No risk model in use has log odds with a mean or SD beyond this.
_LARGEST_LOG_ODDS = 30


def _check_log_odds(name: str, value: object) -> float:
    number = (check_positive if name.endswith("sd") else check_number)(name, value)
    if abs(number) > _LARGEST_LOG_ODDS:
        raise InputError(
            f"`{name}` is {number:g}, but log odds seldom pass 10, and the limit is "
            f"{_LARGEST_LOG_ODDS}. It is that of log(risk / (1 - risk)).",
            name,
        )
    return number


def _width(name: str, label: str, default: float, short: str = "") -> Option:
    return WIDTH.but(
        name=f"{name}_width",
        label=f"Total width: {short or label}",
        help=f"The whole interval of the {label}.",
        default=default,
        check=WIDTH.check if name == "auc" else check_positive,
        start="",
    )


WIDTHS = {
    "auc": _width("auc", "AUC", 0.1),
    "slope": _width("slope", "calibration slope", 0.2),
    "observed_expected": _width("observed_expected", "observed/expected ratio", 0.2, "O/E ratio"),
}
_PILOT_ROWS = tuple(
    each.but(singular="risk", help="The column of the model's risks.")
    if each.name == "scores"
    else each
    for each in PILOT_ROWS
    if each.name not in ("direction", "score_order")
)

PLAN_VALIDATION = replace(
    planner(
        "validation",
        "Size: validation of risks",
        "How many subjects give a precise external validation of a model's risks?",
        {
            "Aim": (
                PREVALENCE.but(
                    help="The share of positives that you expect.", main=True, start="0.10"
                ),
                AUC.but(start="0.80"),
                *WIDTHS.values(),
                inference.LEVEL,
                DROPOUT,
            ),
            "Predicted log odds": tuple(
                Option(
                    f"log_odds_{name.lower()}",
                    f"{name} of the log odds",
                    "number",
                    "Of the model's normal log odds; by default fitted to the AUC and prevalence.",
                    check=_check_log_odds,
                )
                for name in ("Mean", "SD")
            ),
            "Pilot study": (
                PILOT.but(help="Take the distribution of the risks from a pilot study."),
                *_PILOT_ROWS,
            ),
            "Simulation": (SIMULATE, inference.SEED),
        },
        (
            "--prevalence 0.1 --auc 0.8",
            "--pilot cohort.csv --truth event --risk model --slope-width 0.3",
        ),
        extras=(SIMULATE, inference.SEED, *_PILOT_ROWS),
    ),
    runner="rocwise.analyses.plan.validation:run",
)
PLANS = (PLAN_WIDTH, PLAN_TEST, PLAN_COMPARE, PLAN_ACCURACY, PLAN_GOAL, PLAN_VALIDATION)
