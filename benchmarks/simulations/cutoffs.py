"""The measures at a cutoff, the curve at a fixed rate, and the band."""

import math
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

import rocwise as rw
from simulations.populations import (
    SHAPES,
    SIZES_FROM_20,
    Population,
    correlated,
    outcome,
    shift,
    true_measures,
)
from simulations.standard import (
    BAND,
    DISCRETE_TABLES,
    FEW_CLUSTERS,
    ORDER_STATISTICS,
    STANDARD,
    Part,
    Standard,
    covers,
    from_100,
    grid,
    happened,
)

# The weight of the rows that a kind of sample mostly leaves out.
THINNING = {"thinned": 5, "two-phase": 5, "sparse two-phase": 40}
RATIOS = ("lr_positive", "lr_negative", "odds_ratio")
# Where the data cannot tell the value, an honest interval is wide.
LEVEL_ONLY = Standard(STANDARD.least)


def logit(share):
    return np.log(share) - np.log1p(-share)


def measured(title, own, stated, rates, share, standard):
    """Observe every measure of a table, and the predictive values at a prevalence of 5%."""
    true, rare = true_measures(*rates, share), true_measures(*rates, 0.05)
    found = {
        name: covers(getattr(own, name), value, standard, np.log if name in RATIOS else float)
        for name, value in true.items()
    }
    for name in ("ppv", "npv"):
        estimate = getattr(stated, name)
        found[f"{name} at a stated prevalence"] = covers(estimate, rare[name], standard, logit)
    return {f"{title}, {name}": each for name, each in found.items()}


def table(rng, sizes, rates):
    """A cross-section of `sizes` on average, so that the table's own prevalence is random too."""
    (se, sp), share = rates, sizes[0] / sum(sizes)
    chances = [share * se, share * (1 - se), (1 - share) * sp, (1 - share) * (1 - sp)]
    standard = DISCRETE_TABLES.at_threshold(sum(sizes) * min(chances))

    @cache
    def observed(*counts):
        cells = dict(zip(("tp", "fn", "tn", "fp"), counts, strict=True))
        points = rw.confusion(**cells), rw.confusion(**cells, prevalence=0.05)
        return measured("2×2", *points, rates, share, standard)

    while True:
        yield observed(*rng.multinomial(sum(sizes), chances).tolist())


def designed_rows(rng, kind, size, mean):
    """Return rows whose scores are N(0, 1) and N(mean, 1), half of them positive, with options."""
    if kind in THINNING:
        most = THINNING[kind]
        truth = rng.integers(2, size=2 * most * size)
        score = rng.normal(mean * truth)
        weight = np.where(truth if kind == "thinned" else score > mean, 1, most)
        kept = rng.random(len(truth)) < 1 / weight
        return truth[kept], score[kept], {"sample_weight": weight[kept]}
    rows = np.ceil(rng.lognormal(1.5, 1, size)).astype(int) if kind == "unequal" else 6
    if kind == "one large":
        rows = [10 * size] + [10] * (size - 1)
    cluster = np.arange(size).repeat(rows)
    truth = cluster % 2 if kind == "pure" else rng.integers(2, size=len(cluster))
    # A site shifts both classes alike; a reader moves them apart or together.
    shared = rng.normal(size=size)[cluster] * (2 * truth - 1 if kind == "readers" else 1)
    score = mean * truth + math.sqrt(0.3) * shared + math.sqrt(0.7) * rng.normal(size=len(truth))
    return truth, score, {"cluster": cluster}


def designed(rng, kind, size, auc):
    mean = shift(auc)
    at_90, rates = ndtr(mean - ndtri(0.9)), (ndtr(mean / 2), ndtr(mean / 2))
    while True:
        truth, score, options = designed_rows(rng, kind, size, mean)
        curve, title = rw.roc(truth, score, **options), "Clusters or weights"
        point = curve.at(mean / 2, prevalence=0.05)
        found = measured(title, point, point, rates, 0.05, STANDARD)
        yield {name: each for name, each in found.items() if name.endswith((*RATIOS, "lence"))} | {
            f"{title}, sensitivity_at": covers(curve.sensitivity_at(0.9), at_90, ORDER_STATISTICS),
            f"{title}, specificity_at": covers(curve.specificity_at(0.9), at_90, ORDER_STATISTICS),
        }


def validated(rng, sizes, auc, shape, minimum=None):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        seed = int(rng.integers(2**32))
        validation = curve.validate_best(min_sensitivity=minimum, resamples=200, seed=seed)
        sensitivity, specificity = population.rates(validation.cutoff.value)
        yield {
            "validate_best, sensitivity": covers(validation.sensitivity, sensitivity),
            "validate_best, specificity": covers(validation.specificity, specificity),
        }


def validated_design(rng, kind, size, auc):
    mean = shift(auc)
    while True:
        truth, score, options = designed_rows(rng, kind, size, mean)
        seed = int(rng.integers(2**32))
        found = rw.roc(truth, score, **options).validate_best(resamples=100, seed=seed)
        cutoff, title = found.cutoff.value, "Clusters or weights, validate_best"
        yield {
            f"{title}, sensitivity": covers(found.sensitivity, ndtr(mean - cutoff)),
            f"{title}, specificity": covers(found.specificity, ndtr(cutoff)),
        }


def true_tpr(population, fpr):
    """Return the population's curve; that of a rating joins its points with straight lines."""
    if population.shape == "exponential":
        return fpr ** (1 / population.mean)
    if population.shape == "rating":
        cuts = np.r_[np.inf, population.cuts[::-1], -np.inf]
        return np.interp(fpr, ndtr(-cuts), ndtr(population.mean - cuts))
    return ndtr((population.mean + ndtri(fpr)) / population.sd)


def fixed_rate(rng, sizes, auc, shape, fixed):
    population, truth = Population(shape, auc), outcome(sizes)
    sensitivity = true_tpr(population, 1 - fixed)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        found = covers(curve.sensitivity_at(fixed), sensitivity, ORDER_STATISTICS)
        if fixed ** sizes[1] > 0.5:
            yield {"sensitivity_at, too few negatives": happened(found.held, LEVEL_ONLY)}
            continue
        if shape == "rating":
            # The value is a real cutoff's, and the interval must reach from it to the line.
            yield {"sensitivity_at, five ratings": happened(found.held, LEVEL_ONLY)}
            continue
        reverse = covers(curve.specificity_at(fixed), 1 - population.fpr(fixed), ORDER_STATISTICS)
        yield {"sensitivity_at": found, "specificity_at": reverse}


def band(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        band = rw.roc(truth, population.draw(rng, truth)).band()
        tpr = true_tpr(population, band.fpr)
        held = happened(((band.low <= tpr) & (tpr <= band.high)).all(), BAND)
        # Its width ratio is that of the limits at a false positive rate of 0.2.
        low, high, true = (each[200] for each in (band.low, band.high, tpr))
        yield {
            "Band, the whole curve": held._replace(error=(low + high) / 2 - true, width=high - low)
        }


def designed_rates(rng, kind, size, rates):
    """The proportions of a table whose rows are clustered or weighted."""
    cutoff = ndtri(rates[1])
    standard = FEW_CLUSTERS if size < 25 and kind not in THINNING else STANDARD
    true = true_measures(*rates, 0.5)
    while True:
        truth, score, options = designed_rows(rng, kind, size, cutoff + ndtri(rates[0]))
        point = rw.roc(truth, score, **options).at(cutoff)
        yield {
            f"Clusters or weights, {name}": covers(getattr(point, name), true[name], standard)
            for name in ("sensitivity", "specificity", "ppv", "npv")
        }


def at_prevalence(rng, layout, sizes, aucs, correlation):
    """The differences of two tests' predictive values at a stated prevalence of 5%."""
    truth, cutoff = outcome(sizes), ndtri(0.85)
    true = [true_measures(*Population("normal", auc).rates(cutoff), 0.05) for auc in aucs]
    asked = {"cutoff": cutoff, "prevalence": 0.05}
    while True:
        scores = correlated(rng, truth, aucs, correlation)
        if layout == "paired":
            study = rw.analyze(truth, scores, **asked)
        else:
            groups = np.repeat([0, 1], len(truth))
            study = rw.analyze(np.tile(truth, 2), np.hstack([*scores.values()]), by=groups, **asked)
        gaps = study.comparison.pairs[0].at_cutoff
        yield {
            f"At a stated prevalence, {layout}: difference in {name}": covers(
                gaps[name] and gaps[name].difference, true[0][name] - true[1][name]
            )
            for name in ("ppv", "npv")
        }


RATES = [(0.6, 0.7), (0.8, 0.9), (0.9, 0.99), (0.98, 0.95)]
KINDS = ["pure", "sites", "readers", "unequal", "two-phase", "thinned"]
DESIGNED_RATES = [
    *grid(KINDS[:4], [12, 30], [(0.7, 0.95)]),
    *grid(["unequal", "two-phase"], [150], [(0.9, 0.8)]),
    ("one large", 50, (0.8, 0.8)),
    ("sparse two-phase", 20, (0.85, 0.9)),
]
AT_PREVALENCE = [
    ("paired", (30, 60), (0.85, 0.85), 0.95),
    ("paired", (30, 200), (0.8, 0.95), 0.5),
    ("paired", (200, 300), (0.85, 0.8), 0.8),
    ("groups", (40, 80), (0.8, 0.95), 0),
]
PARTS = {
    "rates-designs": Part(
        designed_rates,
        DESIGNED_RATES,
        lambda kind, size, rates: size >= 100,
        most=1200,
        independent=False,
        fresh=DESIGNED_RATES,
    ),
    "at-prevalence": Part(
        at_prevalence,
        AT_PREVALENCE,
        lambda layout, sizes, *_: from_100(sizes),
        most=1200,
        fresh=AT_PREVALENCE,
    ),
    "table": Part(
        table,
        grid([*SIZES_FROM_20, (50, 50), (500, 2000)], RATES),
        from_100,
        quick={((100, 100), (0.8, 0.9)): 1.15},
        most=2400,
    ),
    "table-designs": Part(
        designed,
        [*grid(KINDS, [30, 150], [0.8]), ("one large", 50, 0.8), ("sparse two-phase", 20, 0.9)],
        lambda kind, size, auc: size >= 100,
        most=1200,
        independent=False,
    ),
    "validate-best": Part(
        validated,
        [
            *grid([*SIZES_FROM_20, (400, 400)], [0.5, 0.8, 0.95], SHAPES[:2]),
            *grid([(30, 60), (150, 150)], [0.8], ["exponential"], [0.9]),
        ],
        from_100,
        quick={((100, 100), 0.8, "normal"): 1.25},
        most=2400,
    ),
    "validate-designs": Part(
        validated_design,
        [
            *grid(["pure", "unequal", "two-phase"], [30], [0.75]),
            *grid(["sites", "thinned"], [120], [0.75]),
        ],
        lambda kind, size, auc: size >= 100,
        most=1200,
        independent=False,
    ),
    "fixed-rate": Part(
        fixed_rate,
        [
            *grid([(20, 20), (30, 600), (200, 20), (100, 100)], [0.85], SHAPES, [0.9]),
            *grid([(300, 300), (2000, 2000)], [0.7, 0.9], SHAPES[:2], [0.8, 0.95]),
            ((2000, 2000), 0.85, "rating", 0.9),
            ((2000, 500), 0.99, "normal", 0.9999),
            ((500, 5000), 0.9, "normal", 0.99),
        ],
        from_100,
        quick={((300, 300), 0.7, "normal", 0.8): 1.2},
        most=2400,
    ),
    "band": Part(
        band,
        [
            *grid([(20, 20), (30, 600), (600, 30), (100, 100), (1000, 1000)], [0.7], SHAPES),
            *grid([(50, 150), (3000, 300), (5000, 5000)], [0.5, 0.95], ["normal"]),
        ],
        from_100,
        quick={((1000, 1000), 0.7, "normal"): 1.75},
        most=2400,
    ),
}
