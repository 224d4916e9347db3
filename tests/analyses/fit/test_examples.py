"""The bundled data and the example scripts."""

import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

import rocwise as rw

FOLDER = Path(__file__).parents[3] / "examples"
PUBLISHED = {"dosage": 0.846834, "hanley-mcneil": 0.893}


@pytest.mark.parametrize("name", rw.EXAMPLES)
def test_every_example_runs_with_its_arguments(name):
    study = rw.analyze(data=rw.example(name), validate=False, **rw.EXAMPLES[name].arguments)
    assert all(curve.auc.low > 0.5 for curve in study.curves)
    if name in PUBLISHED:
        assert study.curves[0].auc.value == pytest.approx(PUBLISHED[name], abs=5e-4)


def test_an_unknown_example_lists_the_others():
    with pytest.raises(rw.InputError, match="'mice', 'markers'"):
        rw.example("rats")


def test_the_generator_writes_the_synthetic_files(tmp_path):
    runpy.run_path(FOLDER / "generate.py")["write"](tmp_path)
    for name in ("mice.csv", "markers.csv", "holdout.csv"):
        assert (tmp_path / name).read_bytes().split() == (FOLDER / name).read_bytes().split()


@pytest.mark.parametrize(("name", "words"), [("mice", "forest: AUC"), ("demo", "Wolberg")])
def test_a_script_prints_and_draws(name, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(FOLDER / f"{name}.py")
    pyplot.close("all")
    assert words in capsys.readouterr().out
    assert (tmp_path / f"{name}-roc.png").stat().st_size > 10_000
