"""The partial AUC and the average precision."""

import rocwise as rw
from simulations.populations import SHAPES, SIZES_FROM_20, Population, outcome
from simulations.standard import Part, covers, from_100, grid

RANGES = [("specificity", (0.9, 1)), ("specificity", (0.7, 0.9)), ("sensitivity", (0.8, 1))]


def partial_areas(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    true = population.areas(truth.mean())[:3]
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        yield {
            f"Partial AUC, {focus} {low} to {high}": covers(
                curve.partial_auc(**{focus: (low, high)}), value
            )
            for (focus, (low, high)), value in zip(RANGES, true, strict=True)
        }


def average_precision(rng, sizes, auc, shape):
    """The classes' sizes vary by chance, as they do wherever the sample's prevalence is used."""
    population, prevalence = Population(shape, auc), sizes[0] / sum(sizes)
    own, stated = population.areas(prevalence)[3:]
    while True:
        truth = rng.random(sum(sizes)) < prevalence
        curve = rw.roc(truth, population.draw(rng, truth))
        yield {
            "Average precision": covers(curve.precision_recall().interval(), own),
            "Average precision at prevalence 2%": covers(
                curve.precision_recall(0.02).interval(), stated
            ),
        }


DESIGNS = grid([*SIZES_FROM_20, (100, 1000), (500, 500)], [0.6, 0.8, 0.95], SHAPES[:4])
DESIGNS += [
    ((60, 40), 0.85, "narrow"),
    ((35, 55), 0.7, "normal"),
    ((300, 50), 0.9, "exponential"),
    ((150, 8000), 0.88, "normal"),
    ((1000, 6000), 0.75, "exponential"),
]
PARTS = {
    "partial-auc": Part(
        partial_areas,
        DESIGNS,
        from_100,
        quick={((100, 100), 0.95, "normal"): 1.5, ((200, 20), 0.6, "narrow"): 1.3},
        most=2400,
    ),
    "average-precision": Part(
        average_precision,
        DESIGNS,
        from_100,
        quick={((100, 1000), 0.8, "normal"): 1.1, ((200, 20), 0.8, "normal"): 1.55},
        most=2400,
    ),
}
