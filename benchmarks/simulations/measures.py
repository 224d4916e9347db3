"""Differences at a cutoff, and in measures other than the AUC."""

from functools import partial

import numpy as np
from scipy.special import ndtri

import rocwise as rw
from simulations.designs import CLUSTER_SIZES, clustered_rows, weighted_rows
from simulations.populations import Population, correlated, shift, true_measures
from simulations.standard import (
    EQUAL_DIFFER,
    GATE_AT_MARGIN,
    ORDER_STATISTICS,
    STANDARD,
    Part,
    covers,
    grid,
    happened,
)

MEASURES = {
    "partial AUC": {"measure": "partial-auc", "partial_specificity": (0.9, 1)},
    "partial AUC over sensitivity": {"measure": "partial-auc", "partial_sensitivity": (0.8, 1)},
    "average precision": {"measure": "average-precision"},
    "sensitivity at a specificity": {"measure": "sensitivity", "specificity": 0.9},
}
SPECIFICITY = 0.9


def observed(title, pair, true, standard=STANDARD, *, gated=True):
    """Observe the interval, with the test of no difference or the gate at the true loss."""
    if pair is None:
        return {}
    true = round(true, 12)
    found = {title: covers(pair.difference, true, standard)}
    if true == 0:
        found[f"{title}: equal not called different"] = happened(pair.p_value >= 0.05, EQUAL_DIFFER)
    elif gated:
        found[f"{title}: gate at the margin fails"] = happened(
            pair.difference.low <= true, GATE_AT_MARGIN
        )
    return found


def cohort(rng, sizes):
    """Draw the outcomes, as predictive values and precision rest on a random prevalence."""
    while min((truth := rng.random(sum(sizes)) < sizes[0] / sum(sizes)).sum(), (~truth).sum()) < 2:
        pass
    return truth


def same_rows(rng, sizes, aucs, correlation):
    truth = cohort(rng, sizes)
    return truth, correlated(rng, truth, aucs, correlation), {}


def designed_rows(rng, design, aucs, _):
    if design[0] in CLUSTER_SIZES:
        truth, noise, options = clustered_rows(rng, *design)
    else:
        truth, noise, options = weighted_rows(rng, *design, aucs[1])
    first = 0.6 * noise[0] + 0.8 * noise[1] + shift(aucs[0]) * truth
    return truth, {"0": first, "1": noise[0] + shift(aucs[1]) * truth}, options


def comparer(rng, layout, design, aucs, correlation):
    """Return the prevalence, and a function that draws a study and compares it."""
    plain = not isinstance(design[0], str)
    prevalence = design[0] / sum(design) if plain else 0.5 if len(design) == 3 else design[2]
    sample = partial(same_rows if plain else designed_rows, rng, design, aucs, correlation)

    def compare(**asked):
        truth, scores, options = sample()
        if layout == "paired":
            return rw.compare(truth, scores, **options, **asked).pairs
        # The first group has a third of the rows, and shares any clusters with the second.
        second = rng.random(len(truth)) > 1 / 3
        score = np.where(second, scores["1"], scores["0"])
        return rw.compare_groups(truth, score, by=second, **options, **asked).pairs

    return prevalence, compare


def at_cutoff(rng, layout, design, aucs, correlation, specificity):
    prevalence, compare = comparer(rng, layout, design, aucs, correlation)
    cutoff = ndtri(specificity)
    first, second = (
        true_measures(*Population("normal", auc).rates(cutoff), prevalence) for auc in aucs
    )
    asked = {"0": cutoff, "1": cutoff} if layout == "paired" else cutoff
    while True:
        found = {}
        for pair in compare(cutoff=asked):
            for rate, gap in pair.at_cutoff.items():
                title = f"At a cutoff, {layout}: {rate}"
                found |= observed(title, gap, first[rate] - second[rate], gated=False)
        yield found


def true_value(measure, auc, prevalence):
    population = Population("normal", auc)
    partial_area, _, over_sensitivity, precision, _ = population.areas(prevalence)
    values = partial_area, over_sensitivity, precision, population.rates(ndtri(SPECIFICITY))[0]
    return dict(zip(MEASURES, values, strict=True))[measure]


def other_measure(rng, layout, design, aucs, correlation, measure):
    prevalence, compare = comparer(rng, layout, design, aucs, correlation)
    first, second = (true_value(measure, auc, prevalence) for auc in aucs)
    standard = ORDER_STATISTICS if measure.startswith("sensitivity") else STANDARD
    while True:
        pairs = compare(**MEASURES[measure])
        title = f"Difference in {measure}, {layout}"
        yield observed(title, pairs[0] if pairs else None, first - second, standard)


def ratings(rng, sizes, false_rates):
    """Five-point ratings, each with a step that ends near the specificity asked for."""
    population = Population("normal", 0.85)
    cuts = [ndtri(1 - np.array([0.5, 0.3, rate, 0.02])) for rate in false_rates]
    first, second = (population.rates(each[each >= ndtri(SPECIFICITY)][0])[0] for each in cuts)
    title = "Difference in sensitivity at a specificity, ratings"
    while True:
        truth, scores, _ = same_rows(rng, sizes, [0.85] * 2, 0.8)
        rated = {name: at.searchsorted(scores[name]) for name, at in zip(scores, cuts, strict=True)}
        (pair,) = rw.compare(truth, rated, **MEASURES["sensitivity at a specificity"]).pairs
        yield observed(title, pair, first - second, ORDER_STATISTICS)


def is_large(layout, design, *_):
    return not isinstance(design[0], str) and min(design) >= (100 if layout == "paired" else 300)


ONE_LARGE_CLUSTER = ("500 and 49 of 10", "mixed", 0.3)
SMALL_CLUSTERS = ("30 small", "weighted", 0.5)
TWO_PHASE = ("two-phase", 4000, 0.05, 0.05)
CLOSE_TESTS = ("paired", (41, 72), (0.85, 0.85), 0.95, 0.8)
RARE_POSITIVES = ("paired", (100, 2000), (0.93, 0.95), 0.95)
AT_CUTOFF = [
    CLOSE_TESTS,
    ("paired", (20, 200), (0.9, 0.98), 0.5, 0.95),
    ("paired", (300, 300), (0.8, 0.85), 0.7, 0.8),
    ("paired", ONE_LARGE_CLUSTER, (0.8, 0.8), None, 0.8),
    ("paired", TWO_PHASE, (0.75, 0.85), None, 0.8),
    ("groups", (30, 300), (0.98, 0.98), 0, 0.9),
    ("groups", (400, 400), (0.8, 0.9), 0, 0.8),
    ("groups", SMALL_CLUSTERS, (0.8, 0.8), None, 0.7),
]
HARD = [
    ("paired", (40, 80), (0.85, 0.85), 0.5),
    RARE_POSITIVES,
    ("paired", (300, 600), (0.8, 0.8), 0.7),
    ("paired", TWO_PHASE, (0.75, 0.85), None),
    ("paired", SMALL_CLUSTERS, (0.75, 0.85), None),
    ("groups", (400, 800), (0.8, 0.85), 0),
]
PARTS = {
    # A step in doubt is all or nothing, so no size makes these large.
    "measures-ratings": Part(
        ratings, grid([(300, 600)], [(0.099, 0.099), (0.105, 0.095)]), lambda *_: False, most=1200
    ),
    "at-cutoff": Part(at_cutoff, AT_CUTOFF, is_large, quick={CLOSE_TESTS: 1.6}, most=1600),
    "measures": Part(
        other_measure,
        [(*design, measure) for design, measure in grid(HARD, MEASURES)],
        is_large,
        quick={(*RARE_POSITIVES, "partial AUC"): 1.3},
        most=1600,
    ),
}
