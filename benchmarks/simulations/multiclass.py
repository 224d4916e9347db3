"""Averages of AUCs over several classes."""

import numpy as np

import rocwise as rw
from simulations.populations import shift
from simulations.standard import (
    Part,
    covers,
    from_100,
    grid,
)


def several_classes(rng, sizes, auc):
    truth = np.arange(len(sizes)).repeat(sizes)
    aucs = auc - 0.05 * np.arange(len(sizes))
    while True:
        scores = {k: rng.normal(shift(each) * (truth == k)) for k, each in enumerate(aucs)}
        yield {
            f"Multiclass, {average}": covers(
                rw.multiclass(truth, scores, average=average).auc,
                np.average(aucs, weights=sizes if average == "weighted" else None),
            )
            for average in ("hand-till", "macro", "weighted")
        }


PARTS = {
    "multiclass": Part(
        several_classes, grid([(20, 20, 20), (20, 50, 200), (30,) * 5], [0.75, 0.9, 0.98]), from_100
    )
}
