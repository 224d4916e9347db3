"""What a statistician hands on: the statement, tables, figures, files and commands."""

import csv
import dataclasses
import json
import pickle
import shlex
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pytest

import rocwise as rw

CALLS = [
    ("width", {"auc": 0.7, "width": 0.05, "ratio": 2, "dropout": 0.1}),
    ("width", {"auc": 0.8, "n_positive": 30, "n_negative": 45, "assurance": 0.8, "seed": 3}),
    ("test", {"auc": 0.8, "reference": 0.78, "power": 0.9, "sides": 1, "sd_ratio": 2}),
    ("compare", {"auc1": 0.8, "auc2": 0.8, "margin": 0.02, "correlation": 0.6, "power": 0.8}),
    ("width", {"auc": 0.98, "width": 0.1}),
    ("accuracy", {"sensitivity": 0.99, "specificity": 0.98, "width": 0.1}),
    ("compare", {"auc1": 0.8, "auc2": 0.78, "paired": False, "power": 0.8, "ratio": "1:3"}),
    ("accuracy", {"specificity": 0.9, "width": 0.1, "prevalence": 0.3, "level": 0.9}),
]


@pytest.fixture(params=CALLS, ids=lambda call: call[0])
def plan(request):
    question, options = request.param
    return getattr(rw.plan, question)(**options)


def test_a_plan_is_an_ordinary_result(plan, tmp_path):
    with pytest.raises(dataclasses.FrozenInstanceError):
        plan.n_total = 1
    restored = pickle.loads(pickle.dumps(plan))
    assert restored == plan
    assert restored.simulate(studies=20) == plan.simulate(studies=20)
    assert f"{plan.n_total:,}" in repr(plan)
    assert f"{plan.n_total:,}" in plan._repr_html_()
    assert plan.to_document().references
    plan.save(tmp_path / "plan.json")
    assert json.loads((tmp_path / "plan.json").read_text(encoding="utf-8")) == plan.to_dict()


def test_the_recorded_command_and_code_give_the_same_plan(plan, cli):
    provenance = plan.to_document().provenance
    assert cli(*shlex.split(provenance.command)[1:], "--json").json == plan.to_dict()
    assert eval(provenance.code.splitlines()[-1]) == plan


def test_the_figure_marks_the_plan_on_its_line(plan):
    (figure,) = plan.to_document().figures()
    line, marked = figure.layers[:2]
    reached = plan.width or plan.power
    assert (marked.x.tolist(), marked.y.tolist()) == ([reached], [plan.n_total])
    assert np.interp(plan.n_total, line.y, line.x) == reached
    assert (line.x[-1] > line.x[0]) == (plan.power is not None)


def test_the_statement_has_every_assumption():
    options = {"auc1": 0.81, "auc2": 0.82, "margin": 0.03, "correlation": 0.6, "sd_ratio": 1.5}
    plan = rw.plan.compare(power=0.85, prevalence=0.2, dropout=0.15, **options)
    for words in (
        f"{plan.n_positive:,} positive and {plan.n_negative:,} negative",
        "85% power",
        "first AUC is non-inferior to the second with a margin of 0.03",
        "one-sided test at alpha 0.025",
        "two-sided 95% confidence interval",
        "first AUC of 0.81",
        "second AUC of 0.82",
        "correlation of 0.6",
        "1.5 times",
        "prevalence of 0.2",
        "15% dropout",
        "DeLong et al. 1988",
    ):
        assert words in plan.statement


def test_a_simulated_plan_states_its_seed():
    assert (
        "10,000 studies on normal scores, seed 4"
        in rw.plan.test(auc=0.9, power=0.8, seed=4).statement
    )


def test_a_what_if_table_has_every_combination(tmp_path):
    table = rw.plan.what_if(rw.plan.width, auc=np.array([0.7, 0.8]), width=[0.05, 0.1])
    frame = table.to_frame()
    assert table.varied == ("auc", "width")
    assert frame.select("auc", "target_width", "n_positive").rows()[1::2] == [
        (0.7, 0.1, 208),
        (0.8, 0.1, 151),
    ]
    assert frame["continuous_n_total"][0] == table.plans[0].cross_check.n_total
    assert eval(table.to_document().provenance.code.splitlines()[-1]) == table
    axes = table.plot()
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["AUC 0.7", "AUC 0.8"]
    plt.close(axes.figure)


def test_a_table_may_mix_models(cli):
    models = ["hanley-mcneil", "continuous", "binormal"]
    table = rw.plan.what_if(rw.plan.width, auc=0.8, n_positive=[50, 100], variance=models)
    assert table.to_frame()["sd_ratio"].to_list()[:3] == [None, 1, 1]
    assert table.to_frame()["continuous_width"][0] == table.plans[1].width
    command = shlex.split(table.to_document().provenance.command)[1:]
    assert cli(*command, "--json").json["plans"][0] == table.plans[0].to_dict()


def test_the_command_prints_and_writes_a_table(cli, tmp_path):
    files = {flag: tmp_path / name for flag, name in [("--csv", "a.csv"), ("--report", "a.html")]}
    words = [word for pair in files.items() for word in pair]
    run = cli("plan", "width", "--auc", "0.7,0.8", "--width", 0.05, "--width", 0.1, *words)
    with files["--csv"].open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert run.status == 0
    assert "1,660" in run.out
    assert [row["n_total"] for row in rows[:2]] == ["1660", "416"]
    assert len(rows) == 4
    assert "830 positive" in files["--report"].read_text(encoding="utf-8")


def test_the_command_simulates_on_request(cli):
    words = ("plan", "accuracy", "--sensitivity", 0.9, "--width", 0.2, "--simulate", "--seed", 2)
    expected = rw.plan.accuracy(sensitivity=0.9, width=0.2).simulate(2)
    assert cli(*words, "--json").json["simulation"] == expected.to_dict()
    assert f"{expected.chance:.3f}" in cli(*words).out


@pytest.mark.parametrize("question", ["width", "test", "compare", "accuracy"])
def test_the_first_example_in_the_help_runs(cli, question):
    lines = map(str.split, cli("plan", question, "--help").out.splitlines())
    example = next(words for words in lines if words[:1] == ["rocwise"])
    assert "For the protocol" in cli(*example[1:]).out


def test_a_formula_plan_loads_nothing_heavy():
    command = ["-X", "importtime", "-m", "rocwise", "plan", "width", "--auc=0.7", "--width=0.05"]
    run = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "continuous" in run.stdout
    assert "numpy" in loaded
    assert not loaded & {"scipy", "polars", "matplotlib", "sklearn", "numpy.random"}


def test_a_one_sided_margin_states_its_own_alpha_and_interval():
    plan = rw.plan.compare(auc1=0.8, auc2=0.8, margin=0.02, power=0.8, sides=1)
    assert "one-sided test at alpha 0.05" in plan.statement
    assert "two-sided 90% confidence interval" in plan.statement


def test_a_report_gives_the_statement_once_and_names_its_lines(tmp_path):
    plan = rw.plan.width(auc=0.7, width=0.05)
    plan.save(tmp_path / "plan.html")
    assert (tmp_path / "plan.html").read_text(encoding="utf-8").count("A sample of 830") == 1
    (figure,) = plan.to_document().figures()
    names = [layer.label for layer in figure.layers if layer.label]
    assert names == ["Variance: Hanley-McNeil", "Variance: continuous"]


@pytest.mark.parametrize(
    "words",
    [
        "width --score albumin --direction lower --auc 0.75 --width 0.1,0.2",
        "compare --score crp --score procalcitonin --auc1 0.7 --auc2 0.72 --power 0.8",
    ],
)
def test_the_report_of_a_plan_from_a_pilot_holds_the_command(words, cli, tmp_path):
    pilot = ["--pilot", rw.example("markers"), "--truth", "outcome", "--positive", "sepsis"]
    first = cli("plan", *words.split(), *pilot, "--json", "--report", tmp_path / "plan.xlsx")
    lines = (str(cell.value) for cell in openpyxl.load_workbook(tmp_path / "plan.xlsx").active["A"])
    (command,) = (line for line in lines if line.startswith("rocwise plan"))
    assert cli(*shlex.split(command)[1:], "--json").json == first.json


def test_a_simulation_says_that_it_does_not_draw_from_the_pilot():
    pilot = rw.roc("obese", "weight", data=rw.example("mice"))
    plan = rw.plan.width(pilot=pilot, width=0.2).with_simulation(studies=10)
    notes = plan.with_simulation(studies=10).notes
    assert sum("simulated scores are normal" in note for note in notes) == 1


def test_a_plan_and_a_table_of_plans_have_a_record():
    options = {"min_sensitivity": 0.8, "power": 0.8}
    record = rw.plan.goal(sensitivity=0.9, **options).to_dict()["record"]
    table = rw.plan.what_if(rw.plan.goal, sensitivity=[0.9, 0.95], **options).to_dict()["record"]

    assert (record["version"], record["function"]) == (rw.__version__, "plan.goal")
    assert record["options"].items() >= (options | {"sensitivity": 0.9, "alpha": 0.05}).items()
    assert table["options"] == record["options"] | {"sensitivity": [0.9, 0.95]}
