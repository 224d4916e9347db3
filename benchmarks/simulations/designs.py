"""Clustered and weighted rows.

A sampler returns the outcome, two independent standard normal noises and the data options.
"""

import math
from functools import partial

import numpy as np
from scipy.special import ndtri

import rocwise as rw
from simulations.populations import Population, shift, true_measures
from simulations.standard import (
    EQUAL_DIFFER,
    FEW_CLUSTERS,
    GATE_AT_MARGIN,
    STANDARD,
    Part,
    covers,
    grid,
    happened,
)

CLUSTER_SIZES = {
    "30 small": lambda rng: rng.integers(1, 10, 30),
    "300 small": lambda rng: rng.integers(1, 10, 300),
    "12 of 100": lambda rng: [100] * 12,
    "500 and 49 of 10": lambda rng: [500] + [10] * 49,
    "40 lognormal": lambda rng: np.ceil(rng.lognormal(1.5, 1.5, 40)).astype(int),
    "2 of 300 and 30 of 5": lambda rng: [300] * 2 + [5] * 30,
    "25 Pareto": lambda rng: np.minimum(5 * (1 + rng.pareto(1.1, 25)), 1000).astype(int),
    "7 of 150": lambda rng: [150] * 7,
    "30 pairs": lambda rng: [2] * 30,
    "20 of 5 to 100": lambda rng: np.arange(5, 101, 5),
    "60 geometric": lambda rng: rng.geometric(0.12, 60),
    "15 of 10 to 80": lambda rng: rng.integers(10, 80, 15),
}
FEW = ("12 of 100", "7 of 150", "20 of 5 to 100", "15 of 10 to 80")
MARGIN = 0.05


def clustered_rows(rng, sizes, kind, correlation):
    """Clusters hold one class ("pure") or both, each with its own shift or a "shared" one."""
    sizes = CLUSTER_SIZES[sizes](rng)
    cluster = np.arange(len(sizes)).repeat(sizes)
    truth = rng.integers(2, size=len(cluster))
    if kind == "pure":
        truth = truth[cluster]
    effects = rng.normal(size=(2, len(sizes), 2))[:, cluster, truth * (kind != "shared")]
    own = rng.normal(size=effects.shape)
    options = {"cluster": cluster}
    if kind == "weighted":
        options["sample_weight"] = rng.choice([5, 20], len(cluster))
    return truth, math.sqrt(correlation) * effects + math.sqrt(1 - correlation) * own, options


def weighted_rows(rng, kind, cohort, prevalence, share, auc):
    """Sample a cohort. Two phases take all in the negatives' top tenth, and `share` of the rest."""
    truth, noise = (rng.random(cohort) < prevalence).astype(int), rng.normal(size=(2, cohort))
    if kind == "lognormal":
        return truth, noise, {"sample_weight": rng.lognormal(0, share, cohort)}
    score = noise[0] + shift(auc) * truth
    if kind == "screened":
        score = 0.6 * score + 0.8 * rng.normal(size=cohort)
    weight = np.where(truth if kind == "down-sampled" else score > ndtri(0.9), 1, 1 / share)
    if kind == "three tiers":
        weight[(weight > 1) & (score > 0)] = share**-0.5
    if kind == "two-phase, thinned":
        weight[truth == 0] *= 4
    kept = rng.random(cohort) * weight < 1
    return truth[kept], noise[:, kept], {"sample_weight": weight[kept]}


def aucs(title, sample, auc, prevalence, standard):
    difference = standard._replace(mean_width=1.35) if title == "Clusters" else standard
    while True:
        truth, noise, options = sample()
        other = 0.6 * noise[0] + 0.8 * noise[1]
        scores = {
            "worse": other + shift(auc - MARGIN) * truth,
            "score": noise[0] + shift(auc) * truth,
            "equal": other + shift(auc) * truth,
        }
        comparison = rw.compare(truth, scores, adjust="none", **options)
        worse, _, equal = comparison.pairs
        # Asking for the verdict would also search for the size that settles it, which is slow.
        fails = worse.difference.low <= -MARGIN
        yield {
            "AUC": covers(comparison.aucs["score"], auc, standard),
            "paired difference": covers(worse.difference, -MARGIN, difference),
            "gate at the margin fails": happened(fails, GATE_AT_MARGIN),
            "equal scores not called different": happened(equal.p_value >= 0.05, EQUAL_DIFFER),
        }


def bootstrap(title, sample, auc, prevalence, standard):
    while True:
        truth, noise, options = sample()
        curve = rw.roc(truth, noise[0] + shift(auc) * truth, **options)
        found = curve.interval(method="bootstrap", resamples=400)
        yield {"AUC, bootstrap": covers(found, auc, standard)}


def measures(title, sample, auc, prevalence, standard):
    population = Population("normal", auc)
    true_areas, cutoff = population.areas(prevalence), population.mean / 2
    true = true_measures(*population.rates(cutoff), prevalence)
    held = partial(covers, standard=standard)
    while True:
        truth, noise, options = sample()
        curve = rw.roc(truth, noise[0] + shift(auc) * truth, **options)
        point = curve.at(cutoff)
        found = {
            "partial AUC": held(curve.partial_auc(specificity=(0.7, 0.9)), true_areas[1]),
            "average precision": held(curve.precision_recall().interval(), true_areas[3]),
            "lr_positive": held(point.lr_positive, true["lr_positive"], scale=np.log),
        }
        names = ("sensitivity", "specificity", "ppv", "npv", "youden")
        yield found | {name: held(getattr(point, name), true[name]) for name in names}


def titled(studies, title, *design):
    for found in studies(title, *design):
        yield {f"{title}: {name}": observation for name, observation in found.items()}


def clusters(studies, rng, sizes, kind, correlation, auc):
    sample = partial(clustered_rows, rng, sizes, kind, correlation)
    return titled(studies, "Clusters", sample, auc, 0.5, FEW_CLUSTERS if sizes in FEW else STANDARD)


def weights(studies, rng, kind, cohort, prevalence, share, auc):
    sample = partial(weighted_rows, rng, kind, cohort, prevalence, share, auc)
    return titled(studies, "Weights", sample, auc, prevalence, STANDARD)


def one_curve(rng, *design):
    """Only the AUC and sensitivity of a design of either kind, which is quick."""
    auc = design[-1]
    population = Population("normal", auc)
    cutoff = population.mean / 2
    while True:
        if design[0] in CLUSTER_SIZES:
            truth, noise, options = clustered_rows(rng, *design[:-1])
        else:
            truth, noise, options = weighted_rows(rng, *design)
        curve = rw.roc(truth, noise[0] + shift(auc) * truth, **options)
        sensitivity = curve.at(cutoff).sensitivity
        yield {
            "Hardest designs: AUC": covers(curve.interval(), auc),
            "Hardest designs: sensitivity": covers(sensitivity, population.rates(cutoff)[0]),
        }


HARDEST = {("500 and 49 of 10", "mixed", 0.3, 0.75): 1.6, ("two-phase", 5000, 0.02, 0.02, 0.7): 1.2}
UNEQUAL = ["12 of 100", "500 and 49 of 10", "40 lognormal"]
CLUSTERS = [
    *grid(["30 small"], ["pure", "weighted"], [0.5], [0.7, 0.9]),
    *grid(["300 small"], ["pure", "mixed"], [0.5], [0.8]),
    *grid(UNEQUAL, ["mixed"], [0.3], [0.75]),
    *grid(UNEQUAL, ["shared"], [0.3], [0.9]),
    ("12 of 100", "mixed", 0.02, 0.9),
    ("12 of 100", "shared", 0.3, 0.95),
    ("40 lognormal", "pure", 0.3, 0.8),
    ("2 of 300 and 30 of 5", "mixed", 0.15, 0.85),
    ("7 of 150", "shared", 0.2, 0.8),
    ("25 Pareto", "weighted", 0.5, 0.7),
    ("30 pairs", "pure", 0.7, 0.85),
    ("20 of 5 to 100", "shared", 0.4, 0.92),
    ("60 geometric", "mixed", 0.4, 0.88),
    ("15 of 10 to 80", "mixed", 0.2, 0.7),
]
WEIGHTS = [
    *grid(["two-phase"], [5000], [0.02], [0.02], [0.7, 0.9]),
    *grid(["two-phase"], [4000], [0.05], [0.05], [0.8, 0.95]),
    ("two-phase", 2000, 0.5, 0.25, 0.8),
    ("down-sampled", 10_000, 0.02, 0.02, 0.85),
    ("lognormal", 200, 0.5, 1.5, 0.8),
    ("lognormal", 600, 0.5, 0.5, 0.8),
    ("screened", 3000, 0.08, 0.04, 0.88),
    ("three tiers", 3000, 0.04, 0.03, 0.75),
    ("two-phase, thinned", 8000, 0.03, 0.04, 0.85),
    ("two-phase", 1000, 0.15, 0.1, 0.92),
]
FRESH_WEIGHTS = [("screened", 2000, 0.2, 0.15, 0.72), ("lognormal", 400, 0.25, 1.0, 0.9)]
PARTS = {"hardest-designs": Part(one_curve, list(HARDEST), lambda *_: False, quick=HARDEST)}
for suffix, studies in (("-auc", aucs), ("-bootstrap", bootstrap), ("", measures)):
    PARTS[f"clusters{suffix}"] = Part(
        partial(clusters, studies),
        CLUSTERS,
        lambda sizes, *_: sizes == "300 small",
        most=2000,
        independent=False,
    )
    PARTS[f"weights{suffix}"] = Part(
        partial(weights, studies),
        WEIGHTS + FRESH_WEIGHTS,
        lambda kind, cohort, prevalence, *_: (
            (cohort, prevalence) in ((600, 0.5), (2000, 0.5), (10_000, 0.02))
        ),
        most=2000,
        independent=False,
        fresh=FRESH_WEIGHTS,
    )
