"""Clustered and weighted rows."""

import math

import numpy as np

import rocwise as rw
from simulations.populations import (
    Population,
    outcome,
    shift,
    true_measures,
)
from simulations.standard import (
    Part,
    covers,
    grid,
)


def clustered_rows(rng, n_clusters, kind):
    """Clusters of 1 to 9 rows that share half the variance; of one class each, or mixed."""
    cluster = np.arange(n_clusters).repeat(rng.integers(1, 10, n_clusters))
    truth = cluster % 2 if kind == "pure clusters" else rng.integers(2, size=len(cluster))
    noise = rng.normal(size=(2, n_clusters * 2))[:, 2 * cluster + truth * (kind != "pure clusters")]
    noise = (noise + rng.normal(size=(2, len(cluster)))) / math.sqrt(2)
    options = {"cluster": cluster}
    if kind == "weighted clusters":
        options["sample_weight"] = rng.choice([5, 20], len(cluster))
    return truth, noise, options


def weighted_rows(rng, auc, size):
    """A sample that keeps high scorers four times as often as low ones."""
    truth, noise = outcome((size * 8, size * 8)), rng.normal(size=(2, size * 16))
    weight = np.where(noise[0] + shift(auc) * truth > shift(auc) / 2, 5, 20)
    kept = rng.random(len(truth)) < 1 / weight
    return truth[kept], noise[:, kept], {"sample_weight": weight[kept]}


def designed(rng, kind, size, auc):
    population, title = Population("normal", auc), "Weights" if kind == "weights" else "Clusters"
    true_areas, cutoff = population.areas(0.5), population.mean / 2
    true = true_measures(*population.rates(cutoff), 0.5)
    while True:
        if kind == "weights":
            truth, noise, options = weighted_rows(rng, auc, 2 * size)
        else:
            truth, noise, options = clustered_rows(rng, size, kind)
        score = noise[0] + shift(auc) * truth
        other = 0.6 * noise[0] + 0.8 * noise[1] + shift(auc - 0.05) * truth
        comparison = rw.compare(truth, {"a": score, "b": other}, **options)
        curve = comparison.curves["a"]
        point = curve.at(cutoff)
        yield {
            f"{title}: AUC": covers(curve.interval(), auc),
            f"{title}: AUC, bootstrap": covers(
                curve.interval(method="bootstrap", resamples=500), auc
            ),
            f"{title}: paired difference": covers(comparison.pairs[0].difference, 0.05),
            f"{title}: partial AUC": covers(
                curve.partial_auc(specificity=(0.7, 0.9)), true_areas[1]
            ),
            f"{title}: average precision": covers(
                curve.precision_recall().interval(), true_areas[3]
            ),
            **{
                f"{title}: {name}": covers(getattr(point, name), true[name])
                for name in ("sensitivity", "ppv", "lr_positive", "youden")
            },
        }


KINDS = ["pure clusters", "mixed clusters", "weighted clusters", "weights"]
PARTS = {
    "designs": Part(
        designed, grid(KINDS, [30, 100], [0.7, 0.9]), lambda kind, size, auc: size >= 100
    )
}
