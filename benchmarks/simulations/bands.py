"""The likelihood ratio of a band of scores, and the chance of the positive class in it."""

from functools import cache

import numpy as np
from scipy.special import ndtr

import rocwise as rw
from simulations.cutoffs import designed_rows, logit
from simulations.populations import shift
from simulations.standard import DISCRETE_TABLES, STANDARD, Part, covers, from_100, grid

# Edges as distances from the midpoint of the two classes' means.
EDGES = {"three": (-0.5, 0.5), "five": (-1.2, -0.4, 0.4, 1.2), "narrow": (0, 0.2)}
PREVALENCE = 0.1


def shares(edges, mean):
    return np.diff(ndtr(np.r_[-np.inf, edges, np.inf] - mean))


def observed(title, found, ratios, standard):
    chances = ratios / (ratios + (1 - PREVALENCE) / PREVALENCE)
    places = {"lowest": 0, "middle": len(ratios) // 2, "highest": -1}
    return {
        f"{title}, {name} of the {where} band": covers(estimates[at], true[at], standard, scale)
        for where, at in places.items()
        for name, estimates, true, scale in (
            ("ratio", found.ratios, ratios, np.log),
            ("probability", found.probabilities, chances, logit),
        )
    }


def independent(rng, sizes, auc, kind):
    mean = shift(auc)
    edges = mean / 2 + np.array(EDGES[kind])
    positives, negatives = shares(edges, mean), shares(edges, 0)
    bands = np.arange(len(edges) + 1)
    standard = DISCRETE_TABLES.at_threshold(min(*sizes[0] * positives, *sizes[1] * negatives))

    @cache
    def bands_of(counts):
        curve = rw.roc(np.repeat([1, 0], len(bands)), np.tile(bands, 2), frequency=np.array(counts))
        found = curve.likelihood_ratios(bands[1:], prevalence=PREVALENCE)
        return observed("Bands", found, positives / negatives, standard)

    while True:
        drawn = map(rng.multinomial, sizes, (positives, negatives))
        yield bands_of(tuple(np.concatenate(list(drawn)).tolist()))


def designed(rng, kind, size, auc):
    mean = shift(auc)
    edges = mean / 2 + np.array(EDGES["three"])
    ratios = shares(edges, mean) / shares(edges, 0)
    while True:
        truth, score, options = designed_rows(rng, kind, size, mean)
        found = rw.roc(truth, score, **options).likelihood_ratios(edges, prevalence=PREVALENCE)
        yield observed("Bands under clusters or weights", found, ratios, STANDARD)


PARTS = {
    "bands": Part(
        independent,
        grid([(20, 20), (20, 200), (41, 72), (150, 300)], [0.7, 0.9], EDGES),
        from_100,
        quick={((150, 300), 0.7, "three"): 1.25},
        most=1200,
    ),
    "bands-designed": Part(
        designed,
        [
            *grid(["sites", "unequal", "readers"], [30], [0.8]),
            *grid(["two-phase", "sites"], [150], [0.8]),
        ],
        lambda kind, size, auc: size >= 100,
        most=1200,
    ),
}
