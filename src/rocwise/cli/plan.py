"""`rocwise plan`: the size of a study."""

# ruff: noqa: PT028  (`test` is a command, not a pytest test)

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from rocwise.cli import data_options as data
from rocwise.cli.file_options import Decimal, Encoding, Header, MissingCode, Sheet
from rocwise.cli.output import Json, Plot, Report, Seed, announce, emit
from rocwise.core.errors import InputError

app = typer.Typer(
    help="Plan the size of a study.\n\nPick the command by the claim that the study is to make. "
    "Give an option several values, as in --auc 0.7,0.8, for a what-if table.\n\n"
    "\b\nExample:\n  rocwise plan width --auc 0.7 --width 0.05",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _values(text: str, metavar: str = "NUMBER") -> Any:
    return typer.Option(metavar=metavar, help=text)


# An option that takes one value or several: repeated, or with commas between them.
Values = list[str] | None

Auc = Annotated[Values, _values("The AUC that you expect.")]
Width = Annotated[Values, _values("Total width of the interval: 0.1 for plus or minus 0.05.")]
Power = Annotated[Values, _values("Power to reach, such as 0.8.")]
Positives = Annotated[Values, _values("Positives in the study: finds their width or power.")]
Level = Annotated[Values, _values("Confidence level; default 0.95.")]
Assurance = Annotated[Values, _values("Share of studies that must reach the width, such as 0.9.")]
Alpha = Annotated[Values, _values("Significance level; default 0.05.")]
Sides = Annotated[Values, _values("One-sided or two-sided test; default 2.", "1|2")]
Ratio = Annotated[Values, _values("Negatives per positive, as 4 or 1:4; default 1.")]
Prevalence = Annotated[Values, _values("Share of positives in a cohort, in place of --ratio.")]
Negatives = Annotated[Values, _values("Negatives, in place of --ratio, with --n-positive.")]
Dropout = Annotated[Values, _values("Share of enrolled subjects who will not be analysed.")]
WidthVariance = Annotated[
    Values,
    _values(
        "hanley-mcneil, continuous or binormal; default the first, where it is enough.", "MODEL"
    ),
]
TestVariance = Annotated[
    Values, _values("continuous (default), or the textbook binormal or hanley-mcneil.", "MODEL")
]
SdRatio = Annotated[Values, _values("SD of the positives' scores over the negatives'; default 1.")]
Pilot = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        help="Take the variance from a pilot study. --truth to --missing-code describe its file.",
    ),
]
Simulate = Annotated[
    bool, typer.Option("--simulate", help="Check the plan by analysing simulated studies.")
]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the plans as CSV.")]

_NAMES = ("variance", "method")
_PILOT_OPTIONS = (
    "truth",
    "score",
    "positive",
    "negative",
    "direction",
    "score_order",
    "frequency",
    "sheet",
    "decimal",
    "header",
    "encoding",
    "missing_code",
)
# No list of values starts with a bare 0 and goes on with a whole number, or has one like 050.
_COMMA_IN_A_NUMBER = re.compile(r"^0,[1-9]\d*$|,0\d")


def _number(option: str, text: str) -> float | str:
    if option == "ratio" and ":" in text:
        return text
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"{option} is {text!r}, which is not a number. Write it like 0.7, with commas between "
            "several values.",
            option,
        ) from None


def _parse(option: str, texts: list[str]) -> list[float | str]:
    for text in texts:
        if _COMMA_IN_A_NUMBER.search(text):
            raise InputError(
                f"{option} is {text!r}, but a comma separates values. Write numbers like 0.7 and "
                "1000.",
                option,
            )
    items = [item.strip() for text in texts for item in text.split(",")]
    return [item if option in _NAMES else _number(option, item) for item in items]


def _read_pilot(file: str | None, options: dict[str, Any], outputs: dict[str, Any]) -> object:
    if file is None:
        for option in options:
            raise InputError(f"{option} describes a pilot study, so name its file too.", "pilot")
        return None
    scores = options.get("score", [])
    data.require_columns(file, truth=options.get("truth"), score=scores)
    import rocwise

    arguments = data.python_arguments(options | outputs | {"file": file}, scores)
    if len(scores) == 1:
        return rocwise.roc(score=scores[0], **arguments)
    return rocwise.compare(scores=scores, **arguments)


def _run(question: str, arguments: dict[str, Any]) -> None:
    """Run the planner `question` with a command's arguments, and print or write its plans."""
    from rocwise import plan

    simulate, seed, csv, plot, reports, as_json = (
        arguments.pop(name) for name in ("simulate", "seed", "csv", "plot", "report", "as_json")
    )
    file = arguments.pop("pilot", None)
    given = {name: value for name, value in arguments.items() if value not in (None, [])}
    for_pilot = {name: given.pop(name) for name in _PILOT_OPTIONS if name in given}
    options: dict[str, object] = {
        name: value if isinstance(value, bool) else _parse(name, value)
        for name, value in given.items()
    }
    if question != "accuracy":
        outputs = {"table": csv, "plot": plot, "report": reports}
        options |= {"seed": seed, "pilot": _read_pilot(file, for_pilot, outputs)}
    table = plan.what_if(getattr(plan, question), **options)
    if file is not None:
        table = table._with_pilot_options({"pilot": file, **for_pilot})
    if simulate:
        table = table.with_simulation(seed)
    if csv is not None:
        table.to_csv(csv)
        announce(csv)
    emit(table if table.varied else table.plans[0], as_json=as_json, plot=plot, reports=reports)


@app.command(short_help='"The AUC is 0.70 (0.675 to 0.725)": the precision of one AUC.')
def width(
    auc: Auc = None,
    width: Width = None,
    n_positive: Positives = None,
    level: Level = None,
    assurance: Assurance = None,
    ratio: Ratio = None,
    prevalence: Prevalence = None,
    n_negative: Negatives = None,
    dropout: Dropout = None,
    variance: WidthVariance = None,
    sd_ratio: SdRatio = None,
    pilot: Pilot = None,
    truth: data.Truth = None,
    score: data.Scores = None,
    positive: data.Positive = None,
    negative: data.Negative = None,
    direction: data.Direction = None,
    score_order: data.ScoreOrder = None,
    frequency: data.Frequency = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    simulate: Simulate = False,
    seed: Seed = 0,
    csv: Csv = None,
    plot: Plot = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Subjects for a confidence interval of a given width on one AUC.

    To show that an AUC beats a value, use `plan test`; for two AUCs, `plan compare`.

    \b
    Examples:
      rocwise plan width --auc 0.7 --width 0.05
      rocwise plan width --auc 0.7 --width 0.05 --assurance 0.9
      rocwise plan width --auc 0.7,0.8 --width 0.05,0.1 --csv sizes.csv
    """
    _run("width", dict(locals()))


@app.command(short_help='"The AUC is above 0.70": one AUC against a reference.')
def test(
    auc: Auc = None,
    reference: Annotated[Values, _values("The AUC under the null hypothesis; default 0.5.")] = None,
    power: Power = None,
    n_positive: Positives = None,
    alpha: Alpha = None,
    sides: Sides = None,
    ratio: Ratio = None,
    prevalence: Prevalence = None,
    n_negative: Negatives = None,
    dropout: Dropout = None,
    variance: TestVariance = None,
    sd_ratio: SdRatio = None,
    pilot: Pilot = None,
    truth: data.Truth = None,
    score: data.Scores = None,
    positive: data.Positive = None,
    negative: data.Negative = None,
    direction: data.Direction = None,
    score_order: data.ScoreOrder = None,
    frequency: data.Frequency = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    simulate: Simulate = False,
    seed: Seed = 0,
    csv: Csv = None,
    plot: Plot = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Subjects to show that one AUC differs from a fixed reference value.

    If the reference is another score's AUC, to be measured in the study, use `plan compare`.

    \b
    Example:
      rocwise plan test --auc 0.8 --reference 0.7 --power 0.9 --ratio 2
    """
    _run("test", dict(locals()))


@app.command(short_help='"The new score is better, or no worse": two AUCs.')
def compare(
    auc1: Annotated[Values, _values("The first AUC; with --margin, the new score's.")] = None,
    auc2: Annotated[Values, _values("The second AUC; with --margin, the standard's.")] = None,
    power: Power = None,
    n_positive: Positives = None,
    alpha: Alpha = None,
    sides: Sides = None,
    paired: Annotated[
        bool | None,
        typer.Option(
            "--paired/--no-paired",
            help="Every subject has both scores, or two samples.",
            show_default=False,
        ),
    ] = None,
    correlation: Annotated[Values, _values("Of the two scores within a class; default 0.")] = None,
    margin: Annotated[Values, _values("Plan for non-inferiority, with this margin.")] = None,
    ratio: Ratio = None,
    prevalence: Prevalence = None,
    n_negative: Negatives = None,
    dropout: Dropout = None,
    variance: TestVariance = None,
    sd_ratio: SdRatio = None,
    pilot: Pilot = None,
    truth: data.Truth = None,
    score: data.Scores = None,
    positive: data.Positive = None,
    negative: data.Negative = None,
    direction: data.Direction = None,
    score_order: data.ScoreOrder = None,
    frequency: data.Frequency = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    simulate: Simulate = False,
    seed: Seed = 0,
    csv: Csv = None,
    plot: Plot = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Subjects to tell two AUCs apart, or to show that the first is no worse than the second.

    \b
    Examples:
      rocwise plan compare --auc1 0.85 --auc2 0.75 --correlation 0.5 --power 0.8
      rocwise plan compare --auc1 0.8 --auc2 0.8 --margin 0.05 --correlation 0.6 --power 0.9
    """
    _run("compare", dict(locals()))


@app.command(short_help='"Sensitivity is 90% (85% to 95%)": precision at one cutoff.')
def accuracy(
    sensitivity: Annotated[Values, _values("The sensitivity that you expect.")] = None,
    specificity: Annotated[Values, _values("The specificity that you expect.")] = None,
    width: Width = None,
    n_positive: Positives = None,
    level: Level = None,
    assurance: Assurance = None,
    ratio: Ratio = None,
    prevalence: Prevalence = None,
    n_negative: Negatives = None,
    dropout: Dropout = None,
    method: Annotated[
        Values, _values("buderer or wilson; default the first, where it is enough.", "NAME")
    ] = None,
    simulate: Simulate = False,
    seed: Seed = 0,
    csv: Csv = None,
    plot: Plot = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Subjects for intervals of a given width on sensitivity, specificity or both.

    \b
    Example:
      rocwise plan accuracy --sensitivity 0.9 --specificity 0.85 --width 0.2 --prevalence 0.2
    """
    _run("accuracy", dict(locals()))
