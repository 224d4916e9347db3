"""Differences of AUCs, and the tests among several."""

import numpy as np

import rocwise as rw
from simulations.populations import AUC_PAIRS, PAIRED_SIZES, correlated, outcome
from simulations.standard import (
    EQUAL_DIFFER,
    Part,
    covers,
    from_100,
    grid,
    happened,
)


def paired(rng, sizes, aucs, correlation, sd):
    truth = outcome(sizes)
    while True:
        (pair,) = rw.compare(truth, correlated(rng, truth, aucs, correlation, sd)).pairs
        found = {"Paired difference": covers(pair.difference, aucs[0] - aucs[1])}
        if aucs[0] == aucs[1]:
            found["Two equal scores not called different"] = happened(
                pair.p_value >= 0.05, EQUAL_DIFFER
            )
        yield found


def unpaired(rng, sizes, aucs, sd):
    truth = outcome(sizes)
    by = np.repeat([0, 1], len(truth))
    while True:
        score = np.concatenate(list(correlated(rng, truth, aucs, 0, sd).values()))
        (pair,) = rw.compare_groups(np.tile(truth, 2), score, by=by).pairs
        yield {"Unpaired difference": covers(pair.difference, aucs[0] - aucs[1])}


def overall(rng, sizes, auc, count):
    truth = outcome(sizes)
    while True:
        scores = correlated(rng, truth, [auc] * count, 0.5)
        independent = np.concatenate(list(correlated(rng, truth, [auc] * count, 0).values()))
        by = np.arange(count).repeat(len(truth))
        groups = rw.compare_groups(np.tile(truth, count), independent, by=by)
        yield {
            "3 or 8 equal scores not called different": happened(
                rw.compare(truth, scores).overall.p_value >= 0.05, EQUAL_DIFFER
            ),
            "3 or 8 equal groups not called different": happened(
                groups.overall.p_value >= 0.05, EQUAL_DIFFER
            ),
        }


def resampled_difference(rng, sizes, aucs, correlation):
    truth = outcome(sizes)
    while True:
        scores = correlated(rng, truth, aucs, correlation)
        (pair,) = rw.compare(truth, scores, method="bootstrap", resamples=1000).pairs
        yield {"Paired difference, bootstrap": covers(pair.difference, aucs[0] - aucs[1])}


PARTS = {
    "paired": Part(paired, grid(PAIRED_SIZES, AUC_PAIRS, [0, 0.5, 0.9, 0.99], [1, 2]), from_100),
    "unpaired": Part(unpaired, grid(PAIRED_SIZES, AUC_PAIRS, [1, 2]), from_100),
    "overall": Part(overall, grid([(20, 20), (50, 50), (30, 300)], [0.6, 0.85], [3, 8]), from_100),
    "paired-bootstrap": Part(
        resampled_difference, grid([(25, 25), (20, 200)], AUC_PAIRS[:3], [0, 0.9]), from_100
    ),
}
