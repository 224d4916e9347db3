"""`rocwise fit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from rocwise.cli import data_options as data
from rocwise.cli.file_options import Decimal, Encoding, File, Header, MissingCode, Sheet
from rocwise.cli.output import FigureName, Json, Level, Plot, Report, Seed, announce, emit
from rocwise.core.errors import InputError, listing


def _references(texts: Sequence[str], predictors: Sequence[str]) -> dict[str, str]:
    """Read COL=LABEL, where either may hold an equals sign, as in age=>=65."""
    found: dict[str, str] = {}
    for text in texts:
        names = [name for name in predictors if text.startswith(f"{name}=")]
        if not names:
            raise InputError(
                f"reference is {text!r}. Write COL=LABEL, where COL is one of "
                f"{listing(map(repr, predictors))}.",
                "reference",
            )
        if (name := max(names, key=len)) in found:
            raise InputError(f"{name} has two reference categories. Give one.", "reference")
        found[name] = text[len(name) + 1 :]
    return found


def fit(
    file: File,
    truth: data.Truth = None,
    predictor: Annotated[
        list[str] | None, data.column("Column of numbers or categories. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="logistic|forest", help="The model; default logistic. Repeatable."),
    ] = None,
    folds: Annotated[int, typer.Option(help="Folds of cross-validation.")] = 5,
    repeats: Annotated[
        int | None, typer.Option(help="How often to draw the folds; default up to 10, by size.")
    ] = None,
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Judge the models on this table, in place of folds."),
    ] = None,
    test_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Sheet of the test workbook.")
    ] = None,
    categorical: Annotated[
        list[str] | None, data.column("A predictor whose numbers are categories. Repeatable.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="COL=LABEL", help="A predictor's reference category. Repeatable."),
    ] = None,
    score_order: Annotated[
        list[str] | None,
        typer.Option(metavar="COL=A,B,C", help="A predictor's categories, in order."),
    ] = None,
    positive: data.Positive = None,
    negative: data.Negative = None,
    frequency: data.Frequency = None,
    sample_weight: data.SampleWeight = None,
    cluster: data.Cluster = None,
    level: Level = 0.95,
    adjust: data.Adjust = "holm",
    seed: Seed = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    plot: Plot = None,
    figure: FigureName = None,
    report: Report = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the held-out scores as CSV.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit models to predictors, and judge them on unseen rows.

    The figures are roc, logistic, calibration and net-benefit.

    \b
    Examples:
      rocwise fit mice.csv --truth obese --predictor weight --model logistic --model forest
      rocwise fit train.csv --truth y --predictor age --predictor crp --test later.csv
    """
    given = dict(locals())
    data.require_columns(file, truth=truth, predictor=predictor)

    from rocwise.analyses.fit.function import fit as run
    from rocwise.render.save import save_table

    given["predictors"], given["models"] = given.pop("predictor"), given.pop("model")
    given["reference"] = _references(reference or (), predictor or ()) or None
    result = run(**data.python_arguments(given, predictor or ()))
    if table is not None:
        save_table(result._table(), table, result.provenance.inputs)
        announce(table)
    emit(result, as_json=as_json, plot=plot, figure=figure, reports=report)
