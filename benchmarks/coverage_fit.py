"""Measure how often `fit`'s 95% intervals cover the truth, and print a Markdown table.

    python benchmarks/coverage_fit.py [--samples 1000] [--forest-samples 300] [--trees 20]

The data are synthetic. On pure noise the true AUC is 0.5, and two models truly differ by 0.
"Uninflated" is the same interval without Nadeau and Bengio's factor.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri
from sklearn.ensemble import RandomForestClassifier

import rocwise as rw
from rocwise.stats.models.folds import inflation


class Design(NamedTuple):
    n_positive: int
    n_negative: int
    predictors: int
    folds: int = 5
    cluster_size: int = 1
    weighted: bool = False

    def __str__(self):
        words = f"{self.n_positive} + {self.n_negative} rows, {self.predictors} predictors"
        words += f", {self.folds} folds" * (self.folds != 5)
        words += f", clusters of {self.cluster_size}" * (self.cluster_size > 1)
        return words.replace(" 1 predictors", " 1 predictor") + ", weighted" * self.weighted


LOGISTIC = [
    Design(15, 15, 1),
    Design(20, 180, 3),
    Design(50, 50, 1),
    Design(50, 50, 10),
    Design(100, 100, 5, folds=2),
    Design(100, 100, 5, folds=10),
    Design(500, 500, 20),
    Design(100, 100, 3, cluster_size=5),
    Design(100, 100, 3, weighted=True),
]
WITH_FOREST = [Design(30, 30, 3), Design(100, 100, 5)]


def fit_noise(design, rng, models):
    truth = np.repeat([1, 0], [design.n_positive, design.n_negative])
    table, options = rng.normal(size=(len(truth), design.predictors)), {}
    if design.cluster_size > 1:
        options["cluster"] = cluster = np.arange(len(truth)) // design.cluster_size
        table += rng.normal(size=table.shape)[cluster]
    if design.weighted:
        options["sample_weight"] = rng.lognormal(0, 0.7, len(truth))
    seed = int(rng.integers(2**31))
    return rw.fit(truth, table, models=models, folds=design.folds, seed=seed, **options)


def row(design, name, estimates, truth):
    value, low, high, se = np.array([(e.value, e.low, e.high, e.se) for e in estimates]).T
    margin = ndtri(0.975) * se / np.sqrt(inflation(design.folds))
    if truth == 0.5:
        inside = value.clip(1e-9, 1 - 1e-9)
        narrow = (
            expit(logit(inside) + side * margin / (inside * (1 - inside))) for side in (-1, 1)
        )
    else:
        narrow = (value - margin, value + margin)
    covered = [np.mean((a <= truth) & (truth <= b)) for a, b in ((low, high), narrow)]
    cells = [design, name, f"{len(value):,}", f"{value.mean():.3f}", *map("{:.1%}".format, covered)]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--forest-samples", type=int, default=300)
    parser.add_argument("--trees", type=int, default=20, help="fewer than fit's 100, for speed")
    given, rng = parser.parse_args(), np.random.default_rng(0)
    print("| Pure noise | Estimate | Samples | Mean | Coverage | Uninflated |")
    print("|---|---|--:|--:|--:|--:|")
    for design in LOGISTIC if given.samples else ():
        fits = [fit_noise(design, rng, "logistic") for _ in range(given.samples)]
        row(design, "logistic", [each.models["logistic"].auc for each in fits], 0.5)
    forest = RandomForestClassifier(given.trees, min_samples_leaf=3)
    models = {"logistic": "logistic", "forest": forest}
    for design in WITH_FOREST if given.forest_samples else ():
        fits = [fit_noise(design, rng, models) for _ in range(given.forest_samples)]
        row(design, "forest", [each.models["forest"].auc for each in fits], 0.5)
        row(design, "difference", [each.comparison.pairs[0].difference for each in fits], 0)


if __name__ == "__main__":
    main()
