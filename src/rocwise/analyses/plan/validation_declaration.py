"""`plan.validation`: its options, command and calculator."""

from dataclasses import replace

from rocwise.analyses.plan import declaration as shared
from rocwise.core.errors import InputError, check_number, check_positive
from rocwise.options.inference import LEVEL, SEED
from rocwise.options.option import Option

# No risk model in use has log odds with a mean or SD beyond this.
_LARGEST = 30


def _check_log_odds(name: str, value: object) -> float:
    number = (check_positive if name.endswith("sd") else check_number)(name, value)
    if abs(number) > _LARGEST:
        raise InputError(
            f"`{name}` is {number:g}, but log odds seldom pass 10, and the limit is {_LARGEST}. "
            "It is that of log(risk / (1 - risk)).",
            name,
        )
    return number


def _width(name: str, label: str, default: float) -> Option:
    return shared.WIDTH.but(
        name=f"{name}_width",
        label=f"Total width: {label.replace('observed/expected', 'O/E')}",
        help=f"The whole interval of the {label}.",
        default=default,
        check=shared.WIDTH.check if name == "auc" else check_positive,
        start="",
    )


WIDTHS = {
    "auc": _width("auc", "AUC", 0.1),
    "slope": _width("slope", "calibration slope", 0.2),
    "observed_expected": _width("observed_expected", "observed/expected ratio", 0.2),
}
_PILOT_ROWS = tuple(
    each.but(singular="risk", help="The column of the model's risks.")
    if each.name == "scores"
    else each
    for each in shared.PILOT_ROWS
    if each.name not in ("direction", "score_order")
)

PLAN_VALIDATION = replace(
    shared.planner(
        "validation",
        "Size: validation of risks",
        "How many subjects give a precise external validation of a model's risks?",
        {
            "Aim": (
                shared.PREVALENCE.but(
                    help="The share of positives that you expect.", main=True, start="0.10"
                ),
                shared.AUC.but(start="0.80"),
                *WIDTHS.values(),
                LEVEL,
                shared.DROPOUT,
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
                shared.PILOT.but(help="Take the distribution of the risks from a pilot study."),
                *_PILOT_ROWS,
            ),
            "Simulation": (shared.SIMULATE, SEED),
        },
        (
            "--prevalence 0.1 --auc 0.8",
            "--pilot cohort.csv --truth event --risk model --slope-width 0.3",
        ),
        extras=(shared.SIMULATE, SEED, *_PILOT_ROWS),
    ),
    runner="rocwise.analyses.plan.validation:run",
)
