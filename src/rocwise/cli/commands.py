"""The command of an analysis, built from its declaration."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from rocwise.cli import output
from rocwise.cli.arguments import read_arguments
from rocwise.options.analysis import Analysis
from rocwise.options.option import LIST_KINDS, Option

_PLACEHOLDERS = {
    "number": "NUMBER",
    "whole": "N",
    "numbers": "A,B,C",
    "pair": "A,B",
    "ratio": "NUMBER",
    "cutoff": "RULE|VALUE",
    "column": "COL",
    "columns": "COL",
    "classes": "[CLASS=]COL",
    "label": "LABEL",
    "labels": "LABEL",
    "order": "A,B,C",
    "table": "FILE",
    "sheet": "NAME",
}
_FILES = "FILE is CSV, Excel, Parquet, JSON Lines, SPSS, Stata or SAS, or - for standard input."


def _parameter(option: Option) -> click.Option:
    """Every option collects all its uses, so that a second one is never silently the winner."""
    text = option.help
    if option.kind in ("flag", "switch"):
        flags = option.flag + (f"/--no-{option.flag[2:]}" if option.kind == "switch" else "")
        return click.Option(
            [flags, option.name], is_flag=True, multiple=True, default=(), help=text
        )
    if option.default is not None and option.kind != "numbers":
        usual = option.default[0] if option.kind in LIST_KINDS else option.default
        text += f" Default: {usual}."
    if option.kind in LIST_KINDS and option.kind not in ("order", "numbers"):
        text += " Repeatable."
    listed = option.choices and option.kind != "cutoff"
    placeholder = (
        "|".join(option.choices) if listed else _PLACEHOLDERS.get(option.kind, option.placeholder)
    )
    metavar = f"[COL=]{placeholder}" if option.each else placeholder
    return click.Option([option.flag, option.name], multiple=True, metavar=metavar, help=text)


class AnalysisCommand(click.Command):
    """A command whose help lists the options in named groups."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        groups = {**analysis.groups, "Output": output.options_of(analysis)}
        self.groups: Mapping[str, Sequence[click.Parameter]] = {
            heading: [_parameter(option) for option in group if option.only != "page"]
            for heading, group in groups.items()
        }
        reads_file = analysis.rows == "data"
        examples = (f"  rocwise {analysis.command} {each}" for each in analysis.examples)
        paragraphs = [analysis.purpose, _FILES] if reads_file else [analysis.purpose]
        super().__init__(
            analysis.command.split()[-1],
            params=[
                *([click.Argument(["data"], metavar="FILE")] if reads_file else []),
                *(parameter for group in self.groups.values() for parameter in group),
            ],
            help="\n\n".join([*paragraphs, "\n".join(["\b\nExamples:", *examples])]),
            short_help=analysis.purpose,
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, parameters in self.groups.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [row for each in parameters if (row := each.get_help_record(ctx))]
                )

    def invoke(self, ctx: click.Context) -> Any:
        with output.naming_flags(self.analysis, ctx.params):
            arguments = read_arguments(self.analysis, ctx.params)
            outputs = output.read_outputs(self.analysis, ctx.params, arguments)
            result = self.analysis.run(**arguments)
            output.emit(self.analysis, result, outputs)
        from rocwise.render.text import clean

        if (command := getattr(result, "command", "")) and "json" not in outputs:
            # Printed apart from the document, which would wrap it.
            print(f"\nTo start from:\n  {clean(command)}")
        if "gate" in outputs:
            click.echo("\n".join(map(clean, result.gate_lines())), err=True)
            ctx.exit(0 if result.passed else 1)
