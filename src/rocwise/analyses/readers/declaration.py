"""`readers` and `plan.readers`: their options, commands and forms."""

import re
from functools import partial
from typing import Any

from rocwise.analyses.plan import declaration as planning
from rocwise.core.errors import InputError, check_choice, check_number, check_share, check_whole
from rocwise.options import claims, data, inference
from rocwise.options.analysis import Analysis
from rocwise.options.option import Option

MOST_READERS = 1_000
_RATES = ("sensitivity", "specificity")

MEASURE = Option(
    "measure",
    "Measure of a reader",
    "choice",
    "What is compared.",
    "auc",
    choices={"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"},
    main=True,
    hint="",
)


def _check_measures(name: str, value: Any) -> str | list[str]:
    given = list(value) if isinstance(value, list | tuple) and value else [value]
    for each in given:
        check_choice(name, each, MEASURE.choices)
        if given.count(each) > 1:
            raise InputError(f"`{name}` has {each!r} twice. Give it once.", name)
    return given if given[1:] else str(given[0])


def _check_pattern(name: str, value: Any) -> str:
    fields = re.findall(r"\{(.*?)\}", value) if isinstance(value, str) else []
    if sorted(fields) not in (["reader"], ["modality"], ["modality", "reader"]):
        raise InputError(
            f"`{name}` is {value!r}. Write a column's name with {{reader}} and {{modality}} in "
            "their places, such as {reader}_{modality} for R1_aided.",
            name,
        )
    return str(value)


MEASURES = MEASURE.but(label="Measures", kind="choices", default=("auc",), check=_check_measures)
CUTOFF = Option(
    "cutoff",
    "Positive from",
    "cutoff",
    "The first rating that is a positive call, for sensitivity or specificity.",
    placeholder="VALUE",
    main=True,
    when=("measure", _RATES),
)
_WIDE = ("reader", "A column of ratings for each reader")
_READINGS = (
    *data.OUTCOME,
    data.SCORES.but(
        name="score",
        label="Rating",
        help="The column of the reader's rating; in a wide sheet, each such column.",
        singular=None,
        required=False,
        main=True,
        hint="One column; for a wide sheet, all of them or none.",
        suggested=None,
    ),
    data.DIRECTION.but(of="score", each=False),
    data.SCORE_ORDER.but(of="score", each=False),
    Option("reader", "Reader", "column", "The column of the reader.", main=True, hint=""),
    Option("case", "Case", "column", "The column of the case.", main=True, hint=""),
    Option(
        "modality",
        "Modality",
        "column",
        "The column of the way of reading, such as aided or unaided.",
        main=True,
        unless=_WIDE,
    ),
    Option(
        "wide",
        "Pattern of the readers' columns",
        "text",
        "The pattern of those columns' names, such as {reader}_{modality} for R1_aided.",
        check=_check_pattern,
        placeholder="PATTERN",
        instead_of=_WIDE,
    ),
)
_MODEL = (
    CUTOFF,
    Option(
        "fixed_readers",
        "Only these readers",
        "flag",
        "Conclude about these readers alone, not readers in general.",
        False,
    ),
    Option(
        "standalone",
        "Algorithm",
        "label",
        "The reader that is an algorithm, to compare with the mean of the others.",
        of="reader",
    ),
    CUTOFF.but(
        name="standalone_cutoff",
        label="Algorithm positive from",
        help="The algorithm's cutoff, if it is not the readers'.",
        main=False,
    ),
)
_COLUMNS = "--truth cancer --score rating --reader reader --case case --modality modality"

READERS = Analysis(
    command="readers",
    function="readers",
    title="Reader study",
    purpose="Do readers do better with one modality or aid than another, or than an algorithm?",
    groups={
        "Readings": (
            *_READINGS,
            data.BY.but(help="The column of subgroups of the cases, or of the readers."),
            data.CLUSTER.but(help="The column of the patient, if one has several cases."),
        ),
        "Measure and readers": (MEASURES, *_MODEL),
        "Comparison": (
            Option(
                "reference",
                "Reference modality",
                "label",
                "The modality that the others are measured against; by default the last by name.",
                of="modality",
            ),
            inference.METHOD,
            inference.ADJUST,
            inference.LEVEL,
        ),
        **data.SHARED_GROUPS,
        "Claims": (claims.GOAL, claims.MARGIN.but(main=True), claims.EACH_GROUP),
        "File": data.FILE,
    },
    examples=(
        f"readings.csv {_COLUMNS}",
        'sheet.xlsx --truth cancer --wide "{reader}_{modality}"',
        f"readings.csv {_COLUMNS} --measure sensitivity --measure specificity --cutoff 3",
    ),
)

PILOT_READINGS = (*_READINGS, MEASURE, *_MODEL, *data.FILE)
PLAN_READERS = Analysis(
    command="plan readers",
    function="plan.readers",
    title="Size: reader study",
    purpose="From a pilot, how many readers and cases show a difference between modalities?",
    groups={
        "Pilot study": (
            Option("pilot", "Pilot", "table", "The readings of a pilot study.", required=True),
            *_READINGS,
            MEASURE,
            *_MODEL,
        ),
        "Aim": (
            Option(
                "difference",
                "Difference to show",
                "number",
                "The true difference, such as 0.05; with a margin, new minus standard.",
                check=check_number,
                required=True,
            ),
            Option(
                "n_readers",
                "Readers",
                "whole",
                "The number of readers in the planned study.",
                check=partial(check_whole, least=2, most=MOST_READERS),
                required=True,
            ),
            planning.POWER.but(required=True, start=""),
            planning.ALPHA.but(help="The two-sided significance level.", main=False),
            inference.MARGIN.but(help="Only for non-inferiority.", check=check_share, main=True),
        ),
        "File": data.FILE,
    },
    examples=(f"--pilot readings.csv {_COLUMNS} --difference 0.05 --n-readers 8 --power 0.8",),
    rows="pilot",
    runner="rocwise.analyses.readers.planner:run",
    extras=PILOT_READINGS,
    csv=Option("csv", "Plans", "text", "Write cases against readers as CSV.", placeholder="FILE"),
)
