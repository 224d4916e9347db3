"""What every command prints and writes, and the options that ask for it."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from rocwise.cli.arguments import read_value
from rocwise.core.errors import InputError, respell
from rocwise.options.analysis import Analysis
from rocwise.options.claims import EACH_GROUP
from rocwise.options.option import Option
from rocwise.options.pooling import POOLING

if TYPE_CHECKING:
    from rocwise.analyses.common.result import Result, Tabular

_PLOT = Option("plot", "", "text", "Write a figure: .png, .tiff, .svg or .pdf.", placeholder="FILE")
_FIGURE = Option(
    "figure",
    "",
    "text",
    "The name of the figure to write; by default the first.",
    placeholder="NAME",
)
_REPORT = Option(
    "report",
    "",
    "texts",
    "Write a report: .html, .docx, .xlsx, .md, .json, or the estimates as .csv.",
    placeholder="FILE",
)
_JSON = Option("json", "", "flag", "Print strict JSON, with unrounded numbers.")
_GATE = Option(
    "gate",
    "",
    "flag",
    "Exit 1 unless every claim is met. A .md report is then short, for a pull request.",
)


def options_of(analysis: Analysis) -> list[Option]:
    table = [] if analysis.csv is None else [analysis.csv]
    gate = [_GATE] if EACH_GROUP.name in analysis.options else []
    plots = [_PLOT, _FIGURE] if analysis.plots else []
    return [*plots, _REPORT, *table, _JSON, *gate]


def _flags(analysis: Analysis) -> dict[str, str]:
    options = (*analysis.options.values(), *options_of(analysis))
    return {name: each.flag for each in options for name in (each.name, each.singular) if name}


@contextmanager
def naming_flags(analysis: Analysis, words: Mapping[str, Any]) -> Iterator[None]:
    """Let errors name options by their flags, and say how to find a column that was not named."""
    try:
        yield
    except InputError as error:
        flags = _flags(analysis)
        message = respell(error.marked, flags)
        if error.option in flags and flags[error.option] not in message:
            message += f"\nOption: {flags[error.option]}"
        option = analysis.option(error.option or "")
        file = words.get("data") or next(iter(words.get("pilot", ())), None)
        if file and option and option.kind in ("column", "columns") and not words[option.name]:
            from rocwise.analyses.common.call import command_line

            message += "\nTo see the columns and a command ready to paste, run:\n  "
            message += command_line(["rocwise", "columns", file])
        raise InputError(message) from error


def read_outputs(
    analysis: Analysis, words: Mapping[str, Any], arguments: Mapping[str, Any]
) -> dict[str, Any]:
    """Return what is to be written, checked now so that a mistake does not cost a long analysis."""
    outputs = {
        "table" if each is analysis.csv else each.name: read_value(each, words[each.name])
        for each in options_of(analysis)
        if words[each.name]
    }
    if "figure" in outputs and "plot" not in outputs:
        raise InputError("`figure` says what to draw, so name the file with `plot` too.", "plot")
    if "table" in outputs and any(x in analysis.extras and x.name in arguments for x in POOLING):
        raise InputError("A pooled result has no table of cutoffs. Leave out `table`.", "table")
    if "gate" in outputs and arguments.keys().isdisjoint({"goal", "margin"}):
        raise InputError(
            "`gate` needs a claim: a `goal` such as auc=0.8, or a `margin` such as auc=0.005.",
            "gate",
        )
    if outputs.keys() <= {"json", "gate"}:
        return outputs
    from rocwise.render.save import check_report, check_target

    tables = ["data", *(name for name, each in analysis.options.items() if each.kind == "table")]
    inputs: list[Path | bytes] = []
    for table in filter(None, map(arguments.get, tables)):
        inputs += [table] if isinstance(table, Path) else [Path("/dev/stdin"), table.content]
    for path in outputs.get("report", ()):
        check_report(path, inputs, has_tidy=EACH_GROUP.name in analysis.options)
    if "plot" in outputs:
        check_target(outputs["plot"], "figure", inputs)
    if "table" in outputs:
        check_target(outputs["table"], "table", inputs)
        if Path(outputs["table"]).resolve() in (
            Path(x).resolve() for x in outputs.get("report", ())
        ):
            raise InputError(
                f"{outputs['table']} is named for two different tables. Give each its own file.",
                "report",
            )
    return outputs


def emit(analysis: Analysis, result: "Result", outputs: Mapping[str, Any]) -> None:
    """Write the files that were asked for, then print the result."""
    if "table" in outputs:
        cast("Tabular", result).to_csv(outputs["table"])
        _announce(outputs["table"])
    if outputs.keys() & {"plot", "report"} or "json" not in outputs:
        document = result.to_document().respelled(_flags(analysis))
    if "plot" in outputs:
        from rocwise.render.save import save_figure

        save_figure(document, outputs["plot"], outputs.get("figure"))
        _announce(outputs["plot"])
    for path in outputs.get("report", ()):
        from rocwise.render.save import save_report

        save_report(document, result, path, summary="gate" in outputs)
        _announce(path)
    if "json" in outputs:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from rocwise.render.terminal import show

        show(document)


def _announce(path: str) -> None:
    print(f"Wrote {path}", file=sys.stderr)
