"""The intervals of one AUC."""

import rocwise as rw
from simulations.populations import AUCS, SHAPES, SIZES, SIZES_FROM_20, Population, outcome
from simulations.standard import CLASSIC, STANDARD, Part, covers, from_100, grid


def one_auc(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        yield {
            f"AUC, {method}": covers(
                curve.interval(method=method),
                population.auc,
                STANDARD if method == "auto" else CLASSIC,
            )
            for method in ("auto", "delong", "hanley-mcneil", "newcombe")
        }


def resampled(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        yield {"AUC, bootstrap": covers(curve.interval(method="bootstrap", resamples=1000), auc)}


PARTS = {
    "auc": Part(
        one_auc, grid(SIZES, AUCS, SHAPES), from_100, quick={((100, 100), 0.75, "normal"): 1.25}
    ),
    "auc-bootstrap": Part(resampled, grid(SIZES_FROM_20, [0.6, 0.8, 0.95], SHAPES[:2]), from_100),
}
