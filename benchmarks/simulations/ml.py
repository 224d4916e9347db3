"""Means of AUCs over labels and over groups, and the equal error rate."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

import rocwise as rw
from simulations.populations import Population, outcome, shift
from simulations.standard import (
    EQUAL_DIFFER,
    FEW_CLUSTERS,
    GATE_AT_MARGIN,
    STANDARD,
    Part,
    covers,
    from_100,
    grid,
    happened,
)


def labels(rng, n, prevalences, auc, shared, sampling="plain"):
    """Labels share `shared` of their causes and of their noise. AUCs fall by 0.1 across them."""
    shares = np.resize(prevalences[1:], prevalences[0])
    aucs = auc - np.linspace(0, 0.1 * (1 - shared), len(shares))
    shifts, size = shift(aucs), 5 if sampling == "clusters" else 1

    def noise():
        common = rng.normal(size=(n // size, 1)).repeat(size, axis=0)
        return np.sqrt(shared) * common + np.sqrt(1 - shared) * rng.normal(size=(n, len(shares)))

    # A cell of the micro average is a positive or a negative of any label.
    true = {"macro": aucs, "weighted": aucs, "micro": np.average(aucs, weights=shares)}
    while True:
        truth, kept, options = noise() < ndtri(shares), np.ones(n, bool), {}
        if sampling == "clusters":
            options["cluster"] = np.arange(n) // size
        if sampling == "weights":
            kept = truth.any(axis=1) | (rng.random(n) < 0.2)
            options["sample_weight"] = np.where(truth.any(axis=1), 1, 5)[kept]
        scores, study = truth * shifts + noise(), {}
        used = truth.any(axis=0)
        for average in true if used.any() else ():
            auc = rw.multilabel(truth[kept], scores[kept], average=average, **options).auc
            weights = used if average == "macro" else shares
            value = true[average] if average == "micro" else np.average(aucs, weights=weights)
            study[f"Multilabel, {average}"] = covers(auc, value)
        yield study


def group_rows(rng, n_groups, size, spread):
    """Return rows in groups that each hold both classes; `spread` is the SD of the log size."""
    extra = np.round((size - 2) * rng.lognormal(-(spread**2) / 2, spread, n_groups)).astype(int)
    within = np.r_[np.tile(np.arange(n_groups), 2), np.arange(n_groups).repeat(extra)]
    return np.r_[outcome((n_groups, n_groups)), rng.random(extra.sum()) < 0.2], within


def standard(n_groups):
    return FEW_CLUSTERS if n_groups < 25 else STANDARD


def groups(rng, n_groups, size, spread, auc, variety):
    """Groups differ in their level and, with an SD of `variety`, in their separation."""
    mean = ndtri(auc) * np.sqrt(2 + variety**2)
    while True:
        truth, within = group_rows(rng, n_groups, size, spread)
        separation, level = rng.normal([[mean], [0]], [[variety], [3]], (2, n_groups))[:, within]
        score = level + separation * truth + rng.normal(size=len(truth))
        yield {
            f"Within groups, {weights}": covers(
                rw.grouped_auc(truth, score, within=within, weights=weights).auc,
                auc,
                standard(n_groups),
            )
            for weights in ("equal", "rows", "positives")
        }


def heavy_users(rng, n_groups, spread, slope):
    """Separation follows a group's log size, so the mean by rows rests on rare large groups."""

    def separation(sizes):
        return 1.2 + slope * np.log(sizes / 40)

    deviates = ndtri((np.arange(10**6) + 0.5) / 10**6)
    population = 2 + np.round(8 * np.exp(spread * deviates - spread**2 / 2))
    true = np.average(ndtr(separation(population) / np.sqrt(2)), weights=population)
    while True:
        truth, within = group_rows(rng, n_groups, 10, spread)
        score = separation(np.bincount(within))[within] * truth + rng.normal(size=len(truth))
        found = rw.grouped_auc(truth, score, within=within, weights="rows").auc
        yield {"Within groups, AUC follows size": covers(found, true)}


def gate_within(rng, n_groups, size, spread, auc, correlation, margin):
    """The new score loses exactly the margin, and its twin loses nothing."""
    shifts = shift(np.array([[auc - margin], [auc], [auc]]))
    while True:
        truth, within = group_rows(rng, n_groups, size, spread)
        noise = np.sqrt([[correlation], *[[1 - correlation]] * 3]) * rng.normal(
            size=(4, len(truth))
        )
        scores = dict(
            zip(("new", "old", "twin"), shifts * truth + noise[0] + noise[1:], strict=True)
        )
        weights = "rows" if spread else "equal"
        result = rw.compare(truth, scores, within=within, weights=weights, margin=margin)
        worse, _, equal = result.pairs
        yield {
            "Difference within groups": covers(worse.difference, -margin, standard(n_groups)),
            "Gate within groups holds": happened(worse.verdict != "non-inferior", GATE_AT_MARGIN),
            "Equal within groups": happened(equal.p_value >= 0.05, EQUAL_DIFFER),
        }


def equal_errors(rng, sizes, shape, auc, sampling="plain"):
    population, truth = Population(shape, auc), outcome(sizes)
    if shape == "rating":
        edges = np.r_[-np.inf, population.cuts, np.inf]
        misses, alarms = ndtr(edges - population.mean), ndtr(-edges)
        true = np.interp(0, misses - alarms, misses)
    else:
        true = 1 - brentq(lambda tpr: population.fpr(tpr) + tpr - 1, 1e-9, 1 - 1e-9)
    while True:
        score, kept, options = population.draw(rng, truth), np.ones(len(truth), bool), {}
        if sampling == "clusters":
            cluster = options["cluster"] = rng.integers(0, 30, len(truth))
            score = np.sqrt(0.7) * score + (1 - np.sqrt(0.7)) * population.mean * truth
            score += np.sqrt(0.3) * rng.normal(size=30)[cluster]
        if sampling == "weights":
            chance = np.where(score > population.mean / 2, 1, 0.2)
            kept = rng.random(len(truth)) < chance
            options["sample_weight"] = 1 / chance[kept]
        found = rw.roc(truth[kept], score[kept], **options).equal_error_rate()
        yield {"Equal error rate": covers(found, true)}


LABELS = [
    (60, (3, 0.05, 0.2, 0.5), 0.9, 0.3),
    (40, (3, 0.3), 0.98, 0.9),
    (100, (10, 0.03), 0.95, 0),
    (100, (6, 0.05), 0.9, 0.95),
    (300, (3, 0.01, 0.3, 0.3), 0.9, 0.3),
    (100, (3, 0.2), 0.85, 0.5, "clusters"),
    (400, (3, 0.05), 0.85, 0.3, "weights"),
    (500, (3, 0.3), 0.8, 0.6),
    (600, (3, 0.2, 0.5), 0.97, 0),
]
GROUPS = [
    *grid([5, 20], [2, 10], [0], [0.7, 0.95], [0]),
    *grid([8, 30], [60], [0, 1.5], [0.9], [0.3, 1]),
    *grid([100], [2, 6], [0.5], [0.99], [0.5]),
    *grid([300], [10], [0.5, 1.5], [0.7, 0.95], [0.7]),
]
GATES = [
    (10, 30, 0, 0.9, 0.8, 0.02),
    (30, 2, 0, 0.95, 0.9, 0.05),
    (40, 10, 1.5, 0.8, 0.9, 0.02),
    (200, 2, 0, 0.8, 0.9999, 0.005),
    (200, 10, 0.5, 0.75, 0.9, 0.005),
    (400, 6, 0, 0.95, 0.8, 0.01),
    (300, 2, 0, 0.75, 0.7, 0.03),
    (300, 12, 1.2, 0.7, 0.95, 0.005),
]
# These played no part in choosing a rule.
FRESH_LABELS = [(200, (30, 0.02), 0.85, 0.2), (150, (4, 0.02, 0.1), 0.75, 0.7)]
FRESH_GROUPS = [(50, 4, 1, 0.85, 0.5), (150, 20, 1, 0.97, 0.4)]
FRESH_GATES = [(100, 3, 0, 0.85, 0.99, 0.02), (60, 20, 1, 0.85, 0.7, 0.01)]
EQUAL_ERRORS = [
    *grid([(10, 10), (20, 200), (100, 100)], ["normal", "wide", "exponential"], [0.7, 0.98]),
    *grid([(25, 25), (200, 200)], ["rating"], [0.9]),
    *grid([(300, 3000), (3000, 300)], ["normal", "narrow"], [0.999]),
    *grid([(200, 400)], ["normal"], [0.9], ["clusters", "weights"]),
]
PARTS = {
    "multilabel": Part(
        labels,
        LABELS + FRESH_LABELS,
        lambda n, shares, *_: n * min(shares) >= 100,
        {LABELS[1]: 2.1},
        300,
        900,
        fresh=FRESH_LABELS,
    ),
    "within-groups": Part(
        groups,
        GROUPS + FRESH_GROUPS,
        lambda n, *_: n >= 100,
        {(20, 10, 0, 0.95, 0): 1.8},
        most=1200,
        independent=False,
        fresh=FRESH_GROUPS,
    ),
    "heavy-users": Part(
        heavy_users,
        grid([40, 200, 1000], [1, 1.8], [-0.2, 0.2]),
        lambda n, *_: n >= 1000,
        most=800,
        independent=False,
    ),
    "gate-within": Part(
        gate_within,
        GATES + FRESH_GATES,
        lambda n, *_: n >= 100,
        most=800,
        independent=False,
        fresh=FRESH_GATES,
    ),
    "equal-error-rate": Part(
        equal_errors, EQUAL_ERRORS, from_100, {((100, 100), "wide", 0.98): 1.3}, most=1200
    ),
}
