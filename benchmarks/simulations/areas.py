"""The partial AUC and the average precision."""

import rocwise as rw
from simulations.populations import SHAPES, SIZES_FROM_20, Population, outcome
from simulations.standard import Part, covers, from_100, grid


def area_estimates(curve):
    return {
        "Partial AUC, specificity 0.9 to 1": curve.partial_auc(specificity=(0.9, 1)),
        "Partial AUC, specificity 0.7 to 0.9": curve.partial_auc(specificity=(0.7, 0.9)),
        "Partial AUC, sensitivity 0.8 to 1": curve.partial_auc(sensitivity=(0.8, 1)),
        "Average precision": curve.precision_recall().interval(),
        "Average precision at prevalence 2%": curve.precision_recall(0.02).interval(),
    }


def areas(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    true = population.areas(truth.mean())
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        found = zip(area_estimates(curve).items(), true, strict=True)
        yield {name: covers(estimate, value) for (name, estimate), value in found}


PARTS = {"areas": Part(areas, grid(SIZES_FROM_20, [0.6, 0.8, 0.95], SHAPES[:4]), from_100)}
