"""`rocwise compare` and `rocwise multiclass`."""

from typing import Annotated

import typer

from rocwise.cli import data_options as data
from rocwise.cli.file_options import Decimal, Encoding, File, Header, MissingCode, Sheet
from rocwise.cli.output import FigureName, Json, Level, Plot, Report, emit
from rocwise.core.errors import InputError


def compare(
    file: File,
    truth: data.Truth = None,
    score: data.Scores = None,
    by: Annotated[str | None, data.column("Compare one score between these subgroups.")] = None,
    positive: data.Positive = None,
    negative: data.Negative = None,
    direction: data.Direction = None,
    score_order: data.ScoreOrder = None,
    frequency: data.Frequency = None,
    sample_weight: data.SampleWeight = None,
    cluster: data.Cluster = None,
    margin: Annotated[
        float | None, typer.Option(help="The loss of AUC that still counts as non-inferior.")
    ] = None,
    gate: Annotated[
        bool,
        typer.Option("--gate", help="Exit 1 unless the first score is shown non-inferior."),
    ] = False,
    level: Level = 0.95,
    method: Annotated[str, typer.Option(help="auto, delong or bootstrap.")] = "auto",
    adjust: data.Adjust = "holm",
    alternative: Annotated[str, typer.Option(help="two-sided, greater or less.")] = "two-sided",
    resamples: Annotated[
        int | None, typer.Option(help="Number of resamples for the bootstrap; 2000 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of the bootstrap; 0 by default.")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    plot: Plot = None,
    figure: FigureName = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Compare scores on the same rows, or gate a release.

    \b
    Examples:
      rocwise compare study.csv --truth outcome --score crp --score pct --positive died
      rocwise compare holdout.parquet --truth y --score new --score old --margin 0.005 --gate
    """
    given, scores = dict(locals()), score or []
    data.require_columns(file, truth=truth, score=scores)
    if gate and margin is None:
        raise InputError("A gate needs the loss of AUC that you accept, such as 0.005.", "margin")
    if gate and (len(scores) != 2 or by is not None):
        raise InputError(
            "A gate takes two scores, the new and then the old, and no groups.", "score"
        )
    if by is not None and len(scores) > 1:
        raise InputError("Groups are compared on one score. For several, use analyze.", "by")

    from rocwise.api import comparisons

    arguments = data.python_arguments(given, scores)
    if by is None:
        result = comparisons.compare(scores=scores, **arguments)
    else:
        result = comparisons.compare_groups(score=scores[0], **arguments)
    emit(result, as_json=as_json, plot=plot, figure=figure, reports=report)
    if gate:
        verdict = result.pairs[0].verdict
        passed = verdict == "non-inferior"
        typer.echo(f"Gate {'passed' if passed else 'failed'}: {verdict}.", err=True)
        raise typer.Exit(0 if passed else 1)


def multiclass(
    file: File,
    truth: data.Truth = None,
    score: Annotated[
        list[str] | None,
        typer.Option(metavar="[CLASS=]COL", help="The score of one class. Repeat for each."),
    ] = None,
    average: Annotated[str, typer.Option(help="hand-till, macro or weighted.")] = "hand-till",
    direction: data.Direction = None,
    frequency: data.Frequency = None,
    sample_weight: data.SampleWeight = None,
    cluster: data.Cluster = None,
    level: Level = 0.95,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    plot: Plot = None,
    figure: FigureName = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Give the AUC of each of several classes, and their average.

    \b
    Example:
      rocwise multiclass pets.csv --truth animal --score cat=p_cat --score dog=p_dog --score fox
    """
    given = dict(locals())
    data.require_columns(file, truth=truth, score=score)
    columns = {each.partition("=")[0]: each.split("=", 1)[-1] for each in score or ()}
    if len(columns) < len(score or ()):
        raise InputError("A class has more than one score. Give one for each.", "score")

    from rocwise.analyses.multiclass.function import multiclass as run

    result = run(scores=columns, **data.python_arguments(given, list(columns)))
    emit(result, as_json=as_json, plot=plot, figure=figure, reports=report)
