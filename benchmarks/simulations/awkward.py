"""Every default on awkward scores, clusters and weights, beyond the designs that chose the recipe.

A world draws a study `times` its usual size. Its truth is that of a study 500 times as large.
These test the least coverage only; `--each` prints their width ratios.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_curve

import rocwise as rw
from simulations.standard import (
    EQUAL_DIFFER,
    FEW_CLUSTERS,
    GATE_AT_MARGIN,
    ORDER_STATISTICS,
    STANDARD,
    Part,
    covers,
    happened,
)

PREVALENCE = 0.1
# Two equal scores and a weaker one.
STRENGTHS = np.array([[1], [1], [0.8]])


class Study(NamedTuple):
    truth: np.ndarray
    scores: np.ndarray
    cluster: np.ndarray | None = None
    sample_weight: np.ndarray | None = None

    def sampled(self, rng, chance):
        kept = rng.random(len(chance)) < chance
        return Study(self.truth[kept], self.scores[:, kept], None, 1 / chance[kept])


def classes(m, n, times):
    return np.arange((m + n) * times) < m * times


def scores_of(rng, signal, shared=0):
    common = rng.normal(size=len(signal))
    return STRENGTHS * signal + shared + 0.8 * common + 0.6 * rng.normal(size=(3, len(signal)))


def cauchy(rng, times):
    truth = classes(60, 240, times)
    noise = scores_of(rng, 0 * truth) / np.abs(rng.normal(size=len(truth)))
    return Study(truth, STRENGTHS * 5 * truth + noise)


def half_silent(rng, times):
    truth = classes(50, 500, times)
    return Study(truth, scores_of(rng, 4 * truth * (rng.random(len(truth)) < 0.6)))


def mislabelled(rng, times):
    truth = classes(150, 150, times)
    return Study(truth, scores_of(rng, 4 * (truth ^ (rng.random(len(truth)) < 0.02))))


def undetectable(rng, times):
    truth = classes(40, 160, times)
    return Study(truth, np.exp(scores_of(rng, 1.6 * truth).clip(1)))


def ratings(rng, times):
    truth = classes(30, 120, times)
    return Study(truth, np.digitize(scores_of(rng, 2.2 * truth), [0.5, 1, 1.3, 2.5]))


def rounded_risks(rng, times):
    truth = classes(200, 2000, times)
    signal = truth * rng.gamma(3, 1, len(truth))
    return Study(truth, expit(3 * scores_of(rng, signal) - 6).round(2))


def two_eyes(rng, times):
    cluster = np.arange(200 * times) // 2
    liability, level = rng.normal(size=(2, 100 * times))[:, cluster]
    truth = liability + 0.5 * rng.normal(size=len(cluster)) > 0.7
    return Study(truth, scores_of(rng, 3.5 * truth, 1.5 * level), cluster)


def heavy_users(rng, times):
    """Sizes have a power law, and a user with more rows is easier to predict."""
    sizes = (1 + rng.pareto(1.1, 300 * times)).clip(max=200).astype(int)
    cluster = np.arange(len(sizes)).repeat(sizes)
    level, liability = rng.normal(size=(2, len(sizes)))[:, cluster]
    truth = rng.random(len(cluster)) < expit(liability - 1.3)
    signal = truth * (1 + 0.2 * np.log(sizes[cluster]))
    return Study(truth, scores_of(rng, signal, 0.6 * level), cluster)


def lesions(rng, times):
    """A patient's rows are all of one class."""
    ill = classes(15, 60, times)
    cluster = np.arange(len(ill)).repeat(rng.geometric(np.where(ill, 0.2, 0.4)))
    level = rng.normal(size=len(ill))[cluster]
    return Study(ill[cluster], scores_of(rng, 2.2 * ill[cluster], level), cluster)


def eight_sites(rng, times):
    """Sites differ in size, in prevalence and in how well each score works."""
    cluster = np.arange(8 * times).repeat(rng.integers(20, 200, 8 * times))
    truth = rng.random(len(cluster)) < rng.beta(2, 4, 8 * times)[cluster]
    own = 0.25 * rng.normal(size=(3, 8 * times))[:, cluster]
    signal = truth * rng.normal(1.8, 0.4, 8 * times)[cluster]
    return Study(truth, scores_of(rng, signal, own * truth), cluster)


def lognormal_weights(rng, times):
    truth = classes(150, 450, times)
    return Study(truth, scores_of(rng, 2 * truth), None, rng.lognormal(0, 1.2, len(truth)))


def hard_to_reach(rng, times):
    """Those in whom the scores work least are the least often sampled."""
    truth = classes(400, 1600, times)
    ease = rng.random(len(truth))
    return Study(truth, scores_of(rng, truth * (0.5 + 2.5 * ease))).sampled(rng, 0.03 + ease**2 / 2)


def hard_negatives(rng, times):
    """Every positive is kept, and negatives by their score under an earlier model."""
    truth = classes(200, 4000, times)
    study = Study(truth, scores_of(rng, 1.8 * truth))
    earlier = study.scores.mean(axis=0) + 0.3 * rng.normal(size=len(truth))
    return study.sampled(rng, np.where(truth, 1, 0.04 + 0.96 * expit(3 * earlier - 5)))


def households(rng, times):
    """Each cluster has one weight, from three strata."""
    cluster = np.arange(150 * times).repeat(rng.integers(1, 7, 150 * times))
    level = rng.normal(size=150 * times)[cluster]
    weight = rng.choice([1, 3, 12], 150 * times, p=[0.6, 0.3, 0.1])[cluster]
    truth = rng.random(len(cluster)) < expit(level / 2 - 1)
    return Study(truth, scores_of(rng, 1.6 * truth, 0.7 * level), cluster, weight)


WORLDS = {
    world.__name__.replace("_", " "): world
    for world in (
        *(cauchy, half_silent, mislabelled, undetectable, ratings, rounded_risks),
        *(two_eyes, heavy_users, lesions, eight_sites),
        *(lognormal_weights, hard_to_reach, hard_negatives, households),
    )
}


class Population(NamedTuple):
    """The first score's curve, with its cutoffs from the highest down."""

    fpr: np.ndarray
    tpr: np.ndarray
    cutoffs: np.ndarray
    gap: float
    average_precision: float

    def rates(self, cutoff):
        place = np.searchsorted(-self.cutoffs, -cutoff, "right") - 1
        return self.tpr[place], 1 - self.fpr[place]

    def area(self, end):
        inside = np.append(self.fpr[self.fpr < end], end)
        heights = np.append(self.tpr[self.fpr < end], np.interp(end, self.fpr, self.tpr))
        return np.trapezoid(heights, inside)


@cache
def population(name):
    truth, scores, _, weight = WORLDS[name](np.random.default_rng(0), 500)
    first, _, weaker = scores
    gap = rw.auc(truth, weaker, sample_weight=weight) - rw.auc(truth, first, sample_weight=weight)
    precision = average_precision_score(truth, first, sample_weight=weight)
    return Population(*roc_curve(truth, first, sample_weight=weight), gap, precision)


def standard_of(name):
    return FEW_CLUSTERS if name == "eight sites" else STANDARD


def aucs(rng, name):
    true, standard = population(name), standard_of(name)
    auc = true.area(1)
    while True:
        truth, scores, cluster, weight = WORLDS[name](rng, 1)
        named = dict(zip(("equal", "first", "weaker"), scores[[1, 0, 2]], strict=True))
        found = rw.compare(truth, named, cluster=cluster, sample_weight=weight)
        equal, _, unequal = found.pairs
        gap = unequal.difference
        seen = {
            "AUC": covers(found.aucs["first"], auc, standard),
            "difference": covers(gap, -true.gap, standard),
            "equal scores do not differ": happened(equal.p_value >= 0.05, EQUAL_DIFFER),
            "gate holds, worse": happened(gap.high >= -true.gap, GATE_AT_MARGIN),
            "gate holds, better": happened(gap.low <= -true.gap, GATE_AT_MARGIN),
        }
        yield {f"Awkward designs: {key}": observation for key, observation in seen.items()}


def simulate(rng, name):
    true, held = population(name), partial(covers, standard=standard_of(name))
    cutoff = true.cutoffs[np.argmax(true.tpr - true.fpr)]
    sensitivity, specificity = true.rates(cutoff)
    hits, alarms = PREVALENCE * sensitivity, (1 - PREVALENCE) * (1 - specificity)
    true_area, at_90 = true.area(0.2), np.interp(0.1, true.fpr, true.tpr)
    while True:
        truth, scores, cluster, weight = WORLDS[name](rng, 1)
        curve = rw.roc(truth, scores[0], cluster=cluster, sample_weight=weight)
        point, validated = (
            curve.at(cutoff, prevalence=PREVALENCE),
            curve.validate_best(resamples=100),
        )
        chosen = true.rates(validated.cutoff.value)
        area = curve.partial_auc(specificity=(0.8, 1), standardize=False)
        seen = {
            "sensitivity": held(point.sensitivity, sensitivity),
            "specificity": held(point.specificity, specificity),
            "PPV": held(point.ppv, hits / (hits + alarms)),
            "NPV": held(point.npv, (1 - PREVALENCE - alarms) / (1 - hits - alarms)),
            "sensitivity_at": covers(curve.sensitivity_at(0.9), at_90, ORDER_STATISTICS),
            "validated sensitivity": held(validated.sensitivity, chosen[0]),
            "validated specificity": held(validated.specificity, chosen[1]),
            "partial AUC": held(area, true_area),
            "average precision": held(curve.precision_recall().interval(), true.average_precision),
        }
        yield {f"Awkward designs: {key}": observation for key, observation in seen.items()}


DESIGNS = [(name,) for name in WORLDS]
PARTS = {
    name: Part(studies, DESIGNS, lambda name: False, most=2000)
    for name, studies in (("awkward-auc", aucs), ("awkward", simulate))
}
