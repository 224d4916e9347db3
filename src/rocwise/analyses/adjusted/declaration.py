"""`adjusted`: its options, command and form."""

from functools import partial

from rocwise.core.errors import check_number, check_numbers, check_share
from rocwise.options import data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option

MOST_LISTED = 200
SPECIFICITY = Option(
    "specificity",
    "Specificity of the cutoffs",
    "number",
    "The specificity that the cutoff keeps at every value of the covariates.",
    0.9,
    check_share,
    main=True,
)
TRANSFORM = Option(
    "transform",
    "Scale of the regression",
    "choice",
    "By default, splines within bands of the covariates. The other two are linear models.",
    "auto",
    choices={"auto": "Automatic", "none": "The score as it is", "normal-scores": "Normal scores"},
)

ADJUSTED = Analysis(
    command="adjusted",
    function="adjusted",
    title="Adjust for covariates",
    purpose="Does a marker tell the classes apart among people of the same age, sex or site?",
    groups={
        "Outcome, score and covariates": (
            *data.OUTCOME,
            data.SCORES.but(name="score", label="Score", kind="column", singular=None, hint=""),
            data.DIRECTION.but(of="score", each=False),
            data.SCORE_ORDER.but(of="score", each=False),
            Option(
                "covariates",
                "Covariates",
                "columns",
                "A column of numbers or categories to adjust for, such as age or site.",
                singular="covariate",
                required=True,
            ),
            SPECIFICITY,
            Option(
                "cutoffs_at",
                "Cutoffs at",
                "numbers",
                "The values of a covariate at which to list the cutoffs, such as 40,50,60.",
                check=partial(check_numbers, check=check_number, most=MOST_LISTED),
                of="covariates",
                each=True,
                main=True,
                hint="Such as 40; 50; 60. Left blank, five centiles.",
            ),
            data.BY,
        ),
        "Model": (
            Option(
                "categorical",
                "Numbers that are categories",
                "columns",
                "A covariate whose numbers are codes of categories.",
                of="covariates",
            ),
            TRANSFORM,
        ),
        "Intervals and tests": (
            inference.LEVEL,
            inference.METHOD.but(
                help='"textbook" is the linear covariate model, with Wald intervals.'
            ),
        ),
        "Sampling": data.SAMPLING,
        **data.SHARED_GROUPS,
        "File": data.FILE,
    },
    examples=(
        "clinic.csv --truth disease --score peptide --covariate age --report adjusted.docx",
        "study.csv --truth y --score psa --covariate age --covariate site --categorical site",
    ),
)
