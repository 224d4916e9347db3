"""`rocwise analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from rocwise.cli import data_options as data
from rocwise.cli.file_options import Decimal, Encoding, File, Header, MissingCode, Sheet
from rocwise.cli.output import FigureName, Json, Level, Plot, Report, announce, emit

Prevalence = Annotated[
    float | None, typer.Option(help="Prevalence for predictive values; default the sample's own.")
]


def _flag(names: str, help: str) -> object:
    return typer.Option(names, help=help, show_default=False)


def _pair(help: str) -> object:
    return typer.Option(metavar="A,B", help=help)


def analyze(
    file: File,
    truth: data.Truth = None,
    score: data.Scores = None,
    positive: data.Positive = None,
    negative: data.Negative = None,
    direction: data.Direction = None,
    score_order: data.ScoreOrder = None,
    by: data.By = None,
    positive_counts: Annotated[str | None, data.column("Positives in a table of counts.")] = None,
    negative_counts: Annotated[str | None, data.column("Negatives in a table of counts.")] = None,
    frequency: data.Frequency = None,
    sample_weight: data.SampleWeight = None,
    cluster: data.Cluster = None,
    cutoff: Annotated[
        str | None,
        typer.Option(
            metavar="RULE|NUMBER", help="youden (default), closest, cost, f1, or a score."
        ),
    ] = None,
    min_sensitivity: Annotated[float | None, typer.Option(help="Least for the cutoff.")] = None,
    min_specificity: Annotated[float | None, typer.Option(help="Least for the cutoff.")] = None,
    cost_ratio: Annotated[
        float | None, typer.Option(help="Cost of a false negative over that of a false positive.")
    ] = None,
    prevalence: Prevalence = None,
    validate: Annotated[
        bool | None,
        _flag(
            "--validate/--no-validate", "Correct the cutoff for optimism; default in small data."
        ),
    ] = None,
    grey_zone: Annotated[
        str | None, _pair("Least sensitivity to rule out and specificity to rule in: 0.95,0.9.")
    ] = None,
    partial_specificity: Annotated[str | None, _pair("Range of a partial AUC: 0.9,1.")] = None,
    partial_sensitivity: Annotated[str | None, _pair("Range of a partial AUC: 0.9,1.")] = None,
    precision_recall: Annotated[
        bool | None,
        _flag(
            "--precision-recall/--no-precision-recall",
            "Give the average precision; default when positives are under 10%.",
        ),
    ] = None,
    band: Annotated[bool, _flag("--band", "Add a simultaneous confidence band.")] = False,
    binormal: Annotated[bool, _flag("--binormal", "Fit the binormal curve.")] = False,
    net_benefit: Annotated[bool, _flag("--net-benefit", "Add the decision curve.")] = False,
    level: Level = 0.95,
    method: Annotated[
        str, typer.Option(help="auto, delong, logit, hanley-mcneil, newcombe or bootstrap.")
    ] = "auto",
    proportion_method: Annotated[str, typer.Option(help="wilson or clopper-pearson.")] = "wilson",
    reference: Annotated[float, typer.Option(help="The AUC to test against.")] = 0.5,
    adjust: data.Adjust = "holm",
    resamples: Annotated[
        int | None, typer.Option(help="For the bootstrap and --validate; 2000 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Of those resamples; 0 by default.")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    plot: Plot = None,
    figure: FigureName = None,
    report: Report = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every cutoff's measures as CSV.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give the ROC curve, its AUC with an interval, and a cutoff.

    Several scores are compared with each other, and so are the groups of --by.

    \b
    Examples:
      rocwise analyze study.xlsx --truth outcome --score crp --positive died --plot roc.png
      rocwise analyze dosage.csv --score dose --positive-counts dies --negative-counts lives
      rocwise analyze one_column_for_each_class.csv --positive Patients --negative Controls
    """
    given = dict(locals())
    if truth or score or not (positive and negative):
        data.require_columns(file, truth=truth or positive_counts or negative_counts, score=score)
    for option in ("grey_zone", "partial_specificity", "partial_sensitivity"):
        given[option] = data.pair(option, given[option])

    from rocwise.analyses.study.function import analyze as run
    from rocwise.render.save import save_table

    study = run(scores=score, **data.python_arguments(given, score or ()))
    if table is not None:
        save_table(study._table(), table, study.sample.inputs)
        announce(table)
    emit(study, as_json=as_json, plot=plot, figure=figure, reports=report)
