"""The options of every command that reads rows, and how they become Python arguments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from rocwise.cli.file_options import data_argument
from rocwise.core.errors import InputError


def column(help: str) -> Any:
    return typer.Option(metavar="COL", help=help)


Truth = Annotated[str | None, column("Column of the true outcome.")]
Scores = Annotated[list[str] | None, column("Column of the marker or model score. Repeatable.")]
Positive = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL", help="The class to detect, unless it is 1, true or yes. Repeatable."
    ),
]
Negative = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="The other class, if there are more labels. Repeatable."),
]
Direction = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[COL=]higher|lower",
        help="Which scores point to the positive class; default higher. Repeatable.",
    ),
]
ScoreOrder = Annotated[
    list[str] | None,
    typer.Option(metavar="[COL=]A,B,C", help="The labels of a text score, lowest first."),
]
Frequency = Annotated[str | None, column("Column of how many subjects a row stands for.")]
SampleWeight = Annotated[str | None, column("Column of sampling weights.")]
Cluster = Annotated[str | None, column("Column of the subject or site, for related rows.")]
By = Annotated[str | None, column("Column of subgroups.")]
Adjust = Annotated[str, typer.Option(metavar="holm|none", help="Adjustment of several p-values.")]

_OUTPUT = ("as_json", "plot", "figure", "report", "table", "gate")


def require_columns(file: str, **options: object) -> None:
    """Refuse a call that lacks a column, and point to the command that lists them."""
    from rocwise.analyses.common.call import command_line

    for option, value in options.items():
        if not value:
            raise InputError(
                f"--{option} is missing. To see the columns and a command ready to paste, run:\n"
                f"  {command_line(['rocwise', 'columns', file])}"
            )


def _by_score(values: Sequence[str], scores: Sequence[str]) -> dict[str | None, list[str]]:
    """Sort `COL=value` and bare values by their score."""
    found: dict[str | None, list[str]] = {}
    for value in values:
        owner = max(
            (name for name in scores if value.startswith(f"{name}=")), key=len, default=None
        )
        found.setdefault(owner, []).append(value if owner is None else value[len(owner) + 1 :])
    return found


def _direction(values: Sequence[str], scores: Sequence[str]) -> Any:
    found = _by_score(values, scores)
    bare = found.pop(None, ["higher"])
    if not found and len(bare) == 1:
        return bare[0]
    if not found and len(bare) == len(scores):
        return dict(zip(scores, bare, strict=True))
    if any(len(each) > 1 for each in (bare, *found.values())):
        raise InputError(
            "Give one direction for all scores, one for each in their order, or COL=lower.",
            "direction",
        )
    return {name: found.get(name, bare)[0] for name in scores}


def _score_order(values: Sequence[str], scores: Sequence[str]) -> Any:
    # Labels that hold a comma are given one to an option.
    orders = {
        owner: labels if len(labels) > 1 else [label.strip() for label in labels[0].split(",")]
        for owner, labels in _by_score(values, scores).items()
    }
    if None in orders and len(orders) > 1:
        raise InputError("Name the score of every order, as COL=A,B,C.", "score_order")
    return orders.get(None, orders)


def pair(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        first, second = map(float, text.split(","))
    except ValueError:
        raise InputError(
            f"{option} is {text!r}. Give two numbers, such as 0.9,1.", option
        ) from None
    return first, second


def python_arguments(given: Mapping[str, Any], scores: Sequence[str]) -> dict[str, Any]:
    """Return a command's parameters as keywords of its function, less the scores and outputs.

    Files to write are checked here, so that a mistake in one does not cost a long analysis.
    """
    from rocwise.render.save import check_target

    data = data_argument(given["file"])
    inputs = (data,) if isinstance(data, Path) else (Path("/dev/stdin"), data.content)
    targets = {
        "figure": [given.get("plot")],
        "table": [given.get("table")],
        "report": given["report"],
    }
    for kind, paths in targets.items():
        for path in filter(None, paths or ()):
            check_target(path, kind, inputs)  # type: ignore[arg-type]
    skipped = ("file", "score", *_OUTPUT)
    arguments = {
        name: value
        for name, value in given.items()
        if name not in skipped and value not in (None, [])
    }
    for name in ("positive", "negative"):
        if len(arguments.get(name, ())) == 1:
            arguments[name] = arguments[name][0]
    for name, parse in (("direction", _direction), ("score_order", _score_order)):
        if name in arguments:
            arguments[name] = parse(arguments[name], scores)
    return arguments | {"data": data, "missing": "drop"}
