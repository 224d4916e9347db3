"""The options that choose a cutoff, and that measure its 2×2 table."""

from functools import partial

from rocwise.core.errors import check_positive, check_share
from rocwise.options.option import Option

check_rate = partial(check_share, ends=True)

CUTOFF = Option(
    "cutoff",
    "Cutoff",
    "cutoff",
    "A value of the score, or a rule that finds one; by default youden.",
    choices={
        "youden": "Youden index, within limits",
        "closest": "Closest to the top left corner",
        "cost": "Least cost",
        "f1": "Largest F1",
    },
    main=True,
    unset="Largest Youden index",
    hint="",
)
CUTOFF_FOR_EACH = CUTOFF.but(of="scores", each=True)
MIN_SENSITIVITY = Option(
    "min_sensitivity",
    "Least sensitivity",
    "number",
    "The sensitivity that the cutoff must reach, such as 0.9.",
    check=check_rate,
)
MIN_SPECIFICITY = Option(
    "min_specificity",
    "Least specificity",
    "number",
    "The specificity that the cutoff must reach.",
    check=check_rate,
)
COST_RATIO = Option(
    "cost_ratio",
    "Cost of a missed case",
    "number",
    "The cost of a false negative, in false positives.",
    check=check_positive,
)
RULES = tuple(CUTOFF.choices)
# What the rules need. A form asks for it through the list of rules, so that the list stays true.
OF_RULES = (
    MIN_SENSITIVITY.but(
        when=("cutoff", RULES), instead_of=("cutoff", "Rule out: keep a least sensitivity")
    ),
    MIN_SPECIFICITY.but(
        when=("cutoff", RULES), instead_of=("cutoff", "Rule in: keep a least specificity")
    ),
    COST_RATIO.but(main=True, when=("cutoff", ("cost",))),
)
PREVALENCE = Option(
    "prevalence",
    "Prevalence",
    "number",
    "The share of positives among those to be tested, if not the sample's.",
    check=check_share,
)
PROPORTION_METHOD = Option(
    "method",
    "Interval of proportions",
    "choice",
    "The interval of proportions.",
    "wilson-brown",
    choices={
        "wilson-brown": "Wilson, with Brown's modification",
        "wilson": "Wilson",
        "clopper-pearson": "Clopper and Pearson (exact)",
        "textbook": "Textbook: Wilson, and log limits for ratios",
    },
)
