"""The options that say which rows and columns are analysed, and how their file is read."""

from collections.abc import Mapping
from typing import Any

from rocwise.core.errors import InputError
from rocwise.data.names import BLANK
from rocwise.options.claims import CLAIMS
from rocwise.options.option import GIVEN, Option


def _check_names(name: str, value: Any) -> dict[str, str]:
    texts = value.values() if isinstance(value, Mapping) else [None]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise InputError(
            f"`{name}` maps a column or label to some text, such as {{'crp': 'CRP (mg/L)'}}.", name
        )
    return {str(key): text.strip() for key, text in value.items()}


TRUTH = Option(
    "truth",
    "Outcome",
    "column",
    "The column of the true outcome.",
    required=True,
    hint="",
    suggested="truth",
)
SCORES = Option(
    "scores",
    "Scores",
    "columns",
    "The column of a marker or a model's score.",
    singular="score",
    required=True,
    hint="Pick several to compare them.",
    suggested="score",
)
POSITIVE = Option(
    "positive",
    "Positive class",
    "labels",
    "The class to detect, unless it is 1, true or yes.",
    hint="The one to detect; by default 1, true or yes.",
    of="truth",
    main=True,
)
NEGATIVE = Option(
    "negative",
    "Negative class",
    "labels",
    "The other class, if there are more labels. Rows in neither are left out. Blank "
    "cells are called (blank).",
    of="truth",
    main=True,
    fewest=3,
    hint="The other class, if there are more labels. Rows in neither are left out.",
    more_labels={BLANK: "Blank cells"},
)
DIRECTION = Option(
    "direction",
    "Positives tend to score",
    "choice",
    "Which scores point to the positive class.",
    "higher",
    choices={"higher": "Higher", "lower": "Lower"},
    of="scores",
    each=True,
    main=True,
    hint="",
)
SCORE_ORDER = Option(
    "score_order",
    "Order of the categories",
    "order",
    "The labels of a text score, lowest first.",
    of="scores",
    each=True,
    main=True,
    hint="Click them from lowest to highest.",
)
BY = Option("by", "Subgroups", "column", "The column of subgroups.", main=True, hint="")
OUTCOME = (TRUTH, POSITIVE, NEGATIVE)
OUTCOME_AND_SCORES = (*OUTCOME, SCORES, DIRECTION, SCORE_ORDER)

CLUSTER = Option("cluster", "Clusters", "column", "The column of the subject or site of a row.")
SAMPLE_WEIGHT = Option(
    "sample_weight", "Sampling weights", "column", "The column of sampling weights."
)
FREQUENCY = Option(
    "frequency", "Frequencies", "column", "The column of how many subjects a row stands for."
)
SAMPLING = (CLUSTER, SAMPLE_WEIGHT, FREQUENCY)

SHEET = Option(
    "sheet",
    "Sheet",
    "sheet",
    "The sheet of a workbook; by default the one with the columns.",
    main=True,
    hint="",
    suggested="sheet",
)
HEADER = Option(
    "header",
    "Header row",
    "text",
    "The number of the row of column names, or none.",
    placeholder="ROW|none",
)
MISSING_CODE = Option(
    "missing_code",
    "Codes for missing",
    "texts",
    "A value that means missing, such as 999. Blanks and NA always do.",
    hint="Such as 999; -1. Blanks and NA always count.",
    placeholder="VALUE",
)
NOT_MISSING = Option(
    "not_missing",
    "Not missing",
    "texts",
    "A word such as NA that is a category here, and does not mean missing.",
    hint="Such as NA, where it is a category.",
    placeholder="WORD",
)
DECIMAL = Option(
    "decimal",
    "Decimal mark",
    "choice",
    "For a number such as 1,234, which could be either.",
    choices={".": "Point (1.5)", ",": "Comma (1,5)"},
)
ENCODING = Option(
    "encoding",
    "Encoding",
    "text",
    "The code page of a file that is not UTF-8, such as cp1250.",
    placeholder="NAME",
)
FILE = (SHEET, HEADER, MISSING_CODE, NOT_MISSING, DECIMAL, ENCODING)

TEST = Option("test", "Test table", "table", "A table of other subjects, to judge on.")
TEST_SHEET = Option(
    "test_sheet", "Sheet of the test table", "sheet", "The sheet of the test workbook.", of="test"
)
TEST_HEADER = HEADER.but(
    name="test_header",
    label="Header row of the test table",
    help="The test table's row of column names, or none; by default as in the first table.",
    when=("test", GIVEN),
)
TEST_TABLE = (TEST_SHEET, TEST_HEADER)

NAMES = Option(
    "names",
    "Printed names",
    "names",
    "What to print for a column or label, as in 'crp=CRP (mg/L)'.",
    check=_check_names,
    singular="name",
    placeholder="COL=NAME",
    hint="Such as CRP (mg/L). A unit in parentheses follows each cutoff.",
)
# What every analysis of rows takes, and its result applies.
SHARED = (*CLAIMS, NAMES)
SHARED_GROUPS = {"Claims": CLAIMS, "Report": (NAMES,)}
DESCRIBE = Option(
    "describe",
    "Characteristics",
    "columns",
    "A column for the table of characteristics by outcome, such as age.",
    hint="For a table by outcome. A missing value here drops no row.",
)
# Those groups, for an analysis that also describes its subjects.
DESCRIBED_GROUPS = SHARED_GROUPS | {"Report": (DESCRIBE, NAMES)}
