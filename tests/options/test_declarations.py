"""A declaration, its function and its command say the same."""

import inspect
import shlex
from operator import attrgetter

import pytest

import rocwise as rw
from rocwise.analyses.catalog import ANALYSES
from rocwise.cli.arguments import read_arguments
from rocwise.cli.commands import AnalysisCommand
from rocwise.core.errors import respell

each_analysis = pytest.mark.parametrize("analysis", ANALYSES, ids=lambda each: each.command)
MICE = ("obese", "weight")


@each_analysis
def test_the_signature_has_the_declared_options_and_defaults(analysis):
    parameters = dict(inspect.signature(attrgetter(analysis.function)(rw)).parameters)
    data_options = (
        rw.AnalysisOptions.__optional_keys__ if parameters.pop("options", None) else set()
    )
    declared = {name: x for name, x in analysis.options.items() if x not in analysis.extras}

    assert parameters.keys() == declared.keys() - (data_options - parameters.keys())
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty:
            assert declared[name].required, name
        else:
            assert parameter.default == declared[name].default, name


@each_analysis
def test_the_examples_in_the_help_are_well_formed(analysis):
    for example in analysis.examples:
        context = AnalysisCommand(analysis).make_context("rocwise", shlex.split(example))
        assert read_arguments(analysis, context.params)


@each_analysis
def test_the_help_lists_every_option_under_its_group(analysis, cli):
    rest = cli(*analysis.command.split(), "--help").out
    for heading, group in analysis.groups.items():
        rest = rest[rest.index(f"\n{heading}:\n") :]
        for option in group:
            assert option.only == "page" or f"\n  {option.flag}" in rest


def test_a_message_names_an_option_as_its_user_knows_it(cli):
    with pytest.raises(rw.InputError, match=r"^min_sensitivity is 90, but"):
        rw.analyze(*MICE, data=rw.example("mice"), min_sensitivity=90)
    words = ("--truth", "obese", "--score", "weight", "--min-sensitivity", 90)
    assert "Error: --min-sensitivity is 90, but" in cli("analyze", rw.example("mice"), *words).err


def test_a_label_in_backticks_is_not_taken_for_an_option():
    message = "`positive` is '`level`'. Set `positive`."
    assert respell(message, {"positive": "P", "level": "L"}) == "P is '`level`'. Set P."


def test_a_curve_is_saved_styled_and_named(tmp_path):
    curve = rw.roc(*MICE, data=rw.example("mice"))
    curve.save(tmp_path / "curve.html")
    axes = curve.plot(label="Weight", c="red", linestyle=":")

    assert "ROC curve of weight" in (tmp_path / "curve.html").read_text(encoding="utf-8")
    assert float(curve.interval()) == curve.auc
    (line,) = (each for each in axes.lines if each.get_label() == "Weight")
    assert (line.get_color(), line.get_linestyle()) == ("red", ":")
    with pytest.raises(rw.InputError, match="this figure has 2"):
        rw.compare("obese", ["weight", "length"], data=rw.example("mice")).plot(label="Both")
