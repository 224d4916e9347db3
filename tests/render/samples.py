"""Synthetic Documents for the renderers' tests, and the programs that some of them need."""

import os
import shutil

import numpy as np
import pytest

from rocwise.document import (
    Axis,
    Bars,
    Calculator,
    CutoffTable,
    Document,
    Exact,
    Facts,
    Figure,
    Forest,
    Interval,
    Line,
    Points,
    Provenance,
    PValue,
    Ribbon,
    Rule,
    Section,
    Table,
)

UNIT = np.array([0.0, 1.0])


def program(*names):
    """Return the path of a program. Without it a test is skipped, or in CI fails."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return path


def roc_figure(labels=("crp: AUC 0.750 (0.650 to 0.830)",), power=0.33, points=60):
    x = np.linspace(0, 1, points)
    layers = [Line(UNIT, UNIT, series=None), Ribbon(x, x ** (power * 1.5), x ** (power / 1.5))]
    layers += [Line(x, x ** (power + i / 30), label, i) for i, label in enumerate(labels)]
    layers.append(Points(x[12:13], x[12:13] ** power))
    axes = Axis("1 − specificity", (0, 1)), Axis("Sensitivity", (0, 1))
    return Figure("roc", "ROC curve", *axes, layers, "Synthetic.", True, "lower right")


def distribution(name="crp", ticks=None):
    edges = np.arange(6.0) + 0.5
    layers = [
        Bars(edges, np.array([5, 3, 1, 1, 0]) / 10, "Negatives", 0),
        Bars(edges, np.array([0, 1, 2, 3, 4]) / 10, "Positives", 1),
        Rule(3, "Cutoff"),
    ]
    return Figure("scores", "Scores", Axis(name, ticks=ticks), Axis("Share"), layers)


def forest(names=("crp", "lactate")):
    layers = [Forest([(name, Interval(0.75, 0.65, 0.83)) for name in names]), Rule(0.5)]
    return Figure("forest", "AUCs", Axis("AUC", (0.4, 1)), Axis(""), layers)


def cutoff_table(name="crp", rows=5, total=None):
    """With five rows, the cutoffs of `distribution`."""
    tp, fp = np.resize([4, 7, 9, 10, 10], rows), np.resize([0, 1, 2, 5, 10], rows)
    cutoffs = np.linspace(5, 1, rows)
    with np.errstate(invalid="ignore"):
        npv = (10 - fp) / (20 - fp - tp)
    columns = {"cutoff": cutoffs, "tp": tp, "fp": fp, "fn": 10 - tp, "tn": 10 - fp}
    columns |= {"sensitivity": tp / 10, "specificity": 1 - fp / 10}
    columns |= {"ppv": tp / (tp + fp), "npv": npv}
    return CutoffTable(name, name, ">=", columns, 2, total or rows, cutoffs, distribution(name))


def study(name="crp", inputs=(), **changes):
    """A Document with every kind of block and cell, in which `name` is a user's label."""
    auc = Interval(0.889515, 0.867767, 0.911263)
    facts = Facts([("Score", name), ("Rows", 12345), ("AUC", auc), ("Cutoff", Exact(0.1234567))])
    table = Table(
        [name, "Positives", "AUC (95% CI)", "LR+ (95% CI)", "p"],
        [
            [name, 527, auc, Interval(float("inf"), 2.5, float("inf")), PValue(3e-12)],
            ["other", 279, Interval(0.5, None, None), None, PValue(0.25)],
        ],
    )
    parts = {
        "title": f"ROC analysis of {name}",
        "sections": [Section(f"About {name}", [facts]), Section("Accuracy", [table, name])],
        "notes": [f"A note on {name}."],
        "methods": [f"We studied {name}.", "Intervals follow DeLong et al. (1988)."],
        "references": ["DeLong ER, et al. Biometrics 1988;44:837-845."],
        "figures": lambda: [roc_figure([name]), distribution(name)],
        "cutoff_tables": lambda most: [cutoff_table(name)],
        "calculator": Calculator(0.889515, 527, 279, 0.95, 0.011096, 0.867767, 0.911263),
        "provenance": Provenance(f"rocwise analyze --score {name}", "rw.analyze()", 7, inputs),
    }
    return Document(**parts | changes)
