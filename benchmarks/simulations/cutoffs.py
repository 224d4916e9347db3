"""The measures at a cutoff, and the band."""

import numpy as np

import rocwise as rw
from simulations.populations import (
    QUANTILES,
    SHAPES,
    SIZES_FROM_20,
    Population,
    outcome,
    true_measures,
)
from simulations.standard import (
    BAND,
    Part,
    covers,
    from_100,
    grid,
    happened,
)


def table(rng, sizes):
    m, n = sizes
    while True:
        se, sp = rng.uniform(0.5, 0.99, 2)
        tp, tn = int(rng.binomial(m, se)), int(rng.binomial(n, sp))
        cells = {"tp": tp, "fn": m - tp, "tn": tn, "fp": n - tn}
        own, stated = rw.confusion(**cells), rw.confusion(**cells, prevalence=0.05)
        true, rare = true_measures(se, sp, m / (m + n)), true_measures(se, sp, 0.05)
        yield {f"2×2, {name}": covers(getattr(own, name), true[name]) for name in true} | {
            f"2×2, {name} at a stated prevalence": covers(getattr(stated, name), rare[name])
            for name in ("ppv", "npv")
        }


def validated(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        validation = curve.validate_best(resamples=500)
        sensitivity, specificity = population.rates(validation.cutoff.value)
        yield {
            "validate_best, sensitivity": covers(validation.sensitivity, sensitivity),
            "validate_best, specificity": covers(validation.specificity, specificity),
        }


def band(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        band = rw.roc(truth, population.draw(rng, truth)).band()
        tpr = np.interp(band.fpr, population.fpr(QUANTILES), QUANTILES)
        yield {
            "Band, the whole curve": happened(((band.low <= tpr) & (tpr <= band.high)).all(), BAND)
        }


PARTS = {
    "table": Part(table, grid([*SIZES_FROM_20, (50, 50)]), from_100),
    "validate-best": Part(validated, grid(SIZES_FROM_20, [0.6, 0.8, 0.95], SHAPES[:2]), from_100),
    "band": Part(band, grid(SIZES_FROM_20, [0.6, 0.8, 0.95], SHAPES[:4]), from_100),
}
