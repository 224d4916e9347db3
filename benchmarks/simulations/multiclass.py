"""Averages of AUCs over several classes."""

import numpy as np

import rocwise as rw
from simulations.populations import shift
from simulations.standard import Part, covers, from_100, grid

AVERAGES = ("hand-till", "macro", "weighted")


def several_classes(rng, sizes, auc, sd=1.0, shared=0.0):
    """Each class's AUC is 0.05 under the last one's. Rows share `shared` of their noise."""
    truth = np.arange(len(sizes)).repeat(sizes)
    aucs = auc - 0.05 * np.arange(len(sizes))
    while True:
        noise = rng.normal(size=(len(sizes) + 1, len(truth)))
        noise = np.sqrt(1 - shared) * noise[1:] + np.sqrt(shared) * noise[0]
        scores = {
            k: np.where(truth == k, shift(each, sd) + sd * noise[k], noise[k])
            for k, each in enumerate(aucs)
        }
        yield {
            f"Multiclass, {average}": covers(
                rw.multiclass(truth, scores, average=average).auc,
                np.average(aucs, weights=sizes if average == "weighted" else None),
            )
            for average in AVERAGES
        }


DESIGNS = [
    *grid([(20, 20, 20), (20, 50, 200), (30,) * 5, (100, 150, 300)], [0.75, 0.98]),
    *grid([(1, 100, 100), (3, 200, 200), (200, 200, 5), (2, 4, 8, 50, 200)], [0.9], [1, 2], [0.5]),
    ((100, 100, 100), 0.9, 2),
]
# These played no part in choosing a rule.
FRESH = [((5,) * 8, 0.97), ((10, 40), 0.9, 1.5, 0.3), ((6, 60, 60, 60), 0.8, 0.5)]
PARTS = {
    "multiclass": Part(
        several_classes,
        DESIGNS + FRESH,
        from_100,
        quick={((3, 200, 200), 0.9, 1, 0.5): 1.5},
        most=2000,
        fresh=FRESH,
    )
}
