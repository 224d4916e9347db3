"""Differences of AUCs, the gate, and the tests among several."""

import numpy as np

import rocwise as rw
from simulations.populations import Population, correlated, outcome
from simulations.standard import (
    EQUAL_DIFFER,
    GATE_AT_MARGIN,
    Part,
    covers,
    from_100,
    grid,
    happened,
)


def observed(title, pair, true):
    """Observe the interval, with the test of equal AUCs or the gate at the true loss."""
    found = {title: covers(pair.difference, true)}
    if true == 0:
        found[f"{title}: equal AUCs not called different"] = happened(
            pair.p_value >= 0.05, EQUAL_DIFFER
        )
    else:
        found[f"{title}: gate at the margin fails"] = happened(
            pair.difference.low <= true, GATE_AT_MARGIN
        )
    return found


def paired(rng, sizes, aucs, correlation, sd, title="Paired difference", **options):
    truth = outcome(sizes)
    while True:
        (pair,) = rw.compare(truth, correlated(rng, truth, aucs, correlation, sd), **options).pairs
        yield observed(title, pair, aucs[0] - aucs[1])


def paired_bootstrap(rng, *design):
    return paired(rng, *design, "Paired difference, bootstrap", method="bootstrap", resamples=1000)


def paired_shapes(rng, sizes, auc, shape, other):
    """Two unrelated scores of unlike shapes, of which the first has the lower AUC."""
    truth = outcome(sizes)
    first, second = sorted((Population(shape, auc), Population(other, auc)), key=lambda p: p.auc)
    while True:
        scores = {"first": first.draw(rng, truth), "second": second.draw(rng, truth)}
        (pair,) = rw.compare(truth, scores).pairs
        yield observed("Paired difference, unlike shapes", pair, first.auc - second.auc)


def unpaired(rng, sizes, other_sizes, aucs, sd, title="Unpaired difference", **options):
    truths = outcome(sizes), outcome(other_sizes)
    by = np.repeat([0, 1], [len(truth) for truth in truths])
    while True:
        scores = [
            correlated(rng, truth, [auc], 0, sd)["0"]
            for truth, auc in zip(truths, aucs, strict=True)
        ]
        found = rw.compare_groups(np.concatenate(truths), np.concatenate(scores), by=by, **options)
        yield observed(title, found.pairs[0], aucs[0] - aucs[1])


def unpaired_bootstrap(rng, *design):
    title = "Unpaired difference, bootstrap"
    return unpaired(rng, *design, title, method="bootstrap", resamples=1000)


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


# The first score is never the better, so that each design also tries the test or the gate.
AUCS = [(0.7, 0.7), (0.9, 0.9), (0.65, 0.8), (0.88, 0.9), (0.9, 0.98), (0.7, 0.98)]
RARE_POSITIVES = ((100, 2000), (0.93, 0.95), 0.95, 2)
CLOSE_SCORES = ((20, 200), (0.9, 0.98), 0.99, 2)
PAIRED = [
    *grid([(10, 10), (20, 200), (50, 50), (100, 100)], AUCS, [0, 0.9, 0.99], [2]),
    *grid([(25, 25), (300, 300)], AUCS, [0.5], [1]),
    RARE_POSITIVES,
]
UNPAIRED = [
    *(
        (sizes, sizes, aucs, 2)
        for sizes, aucs in grid([(10, 10), (25, 25), (20, 200), (100, 100)], AUCS)
    ),
    *grid([(15, 60), (150, 150)], [(400, 400)], AUCS[:4], [1]),
]
FRESH_PAIRED = [
    ((35, 140), (0.82, 0.93), 0.7, 1.5),
    ((120, 120), (0.96, 0.96), 0.8, 1),
    ((400, 60), (0.74, 0.78), 0.95, 0.5),
]
PARTS = {
    "paired": Part(
        paired,
        PAIRED + FRESH_PAIRED,
        from_100,
        fresh=FRESH_PAIRED,
        quick={RARE_POSITIVES: 1.3, CLOSE_SCORES: 1.6},
    ),
    "paired-shapes": Part(
        paired_shapes,
        grid([(35, 70), (120, 240)], [0.72, 0.93], ["exponential", "rating"], ["narrow"]),
        from_100,
    ),
    "paired-bootstrap": Part(
        paired_bootstrap,
        [*grid([(20, 200), (100, 100)], AUCS[::2], [0, 0.9], [2]), RARE_POSITIVES],
        from_100,
    ),
    "unpaired": Part(
        unpaired,
        UNPAIRED,
        lambda sizes, other_sizes, *_: min(*sizes, *other_sizes) >= 100,
        quick={((100, 100), (100, 100), (0.88, 0.9), 2): 1.15},
    ),
    "unpaired-bootstrap": Part(
        unpaired_bootstrap, grid([(20, 60), (100, 100)], [(100, 100)], AUCS[::2], [2]), from_100
    ),
    "overall": Part(overall, grid([(20, 20), (50, 50), (30, 300)], [0.6, 0.85], [3, 8]), from_100),
}
