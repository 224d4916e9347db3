"""`plan.goal`: its options, command and calculator."""

from rocwise.analyses.plan import declaration as shared
from rocwise.options.inference import SEED

_GOALS = {
    rate: shared.assumed(
        f"min_{rate}", f"Goal for {rate}", f"The {rate} that must be shown to be exceeded.", start
    )
    for rate, start in (("sensitivity", "0.80"), ("specificity", "0.75"))
}

PLAN_GOAL = shared.planner(
    "goal",
    "Size: performance goal",
    "How many subjects show that sensitivity, specificity or both beat a goal?",
    {
        "Aim": (
            shared.SENSITIVITY,
            _GOALS["sensitivity"],
            shared.SPECIFICITY,
            _GOALS["specificity"],
            shared.POWER,
            shared.ALPHA,
            shared.SIDES,
        ),
        "Groups": shared.ALLOCATION,
        "Simulation": (shared.SIMULATE, SEED),
    },
    (
        "--sensitivity 0.9 --min-sensitivity 0.8 --power 0.8",
        "--sensitivity 0.9 --min-sensitivity 0.8 --specificity 0.85 --min-specificity 0.75 "
        "--power 0.9 --prevalence 0.2",
    ),
    extras=(shared.SIMULATE, SEED),
)
