"""`rocwise interval` and `rocwise confusion`: results from published numbers."""

from typing import Annotated

import typer

from rocwise.cli.analyze import Prevalence
from rocwise.cli.output import Json, Level, emit


def interval(
    auc: Annotated[float, typer.Option(help="The AUC, from 0 to 1.")],
    n_positive: Annotated[int, typer.Option(help="Number of positives (n1 in AUC_LOWER).")],
    n_negative: Annotated[int, typer.Option(help="Number of negatives (n2 in AUC_LOWER).")],
    level: Level = 0.95,
    method: Annotated[str, typer.Option(help="auto, hanley-mcneil or newcombe.")] = "auto",
    as_json: Json = False,
) -> None:
    """Give the interval of an AUC from its value and the group sizes.

    \b
    Example:
      rocwise interval --auc 0.889515 --n-positive 527 --n-negative 279
    """
    from rocwise.analyses.cutoff.function import auc_interval

    sizes = {"n_positive": n_positive, "n_negative": n_negative}
    emit(auc_interval(auc, **sizes, level=level, method=method), as_json=as_json)


def confusion(
    tp: Annotated[int, typer.Option(help="True positives.")],
    fp: Annotated[int, typer.Option(help="False positives.")],
    fn: Annotated[int, typer.Option(help="False negatives.")],
    tn: Annotated[int, typer.Option(help="True negatives.")],
    prevalence: Prevalence = None,
    level: Level = 0.95,
    method: Annotated[str, typer.Option(help="wilson or clopper-pearson.")] = "wilson",
    as_json: Json = False,
) -> None:
    """Give every measure of a 2x2 table, with its interval.

    \b
    Example:
      rocwise confusion --tp 221 --fp 114 --fn 58 --tn 413
    """
    from rocwise.analyses.cutoff.function import confusion as run

    point = run(tp=tp, fp=fp, fn=fn, tn=tn, level=level, prevalence=prevalence, method=method)
    emit(point, as_json=as_json)
