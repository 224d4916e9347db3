"""How often each interval holds the truth, on synthetic studies run through the public interface.

python benchmarks/coverage.py [PART ...] [--scale 0.25]

Prints a Markdown table, and exits 1 if a default misses its target.
"""

import argparse
import itertools
import math
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

import rocwise as rw

SIZES = [(10, 10), (15, 60), (25, 25), (20, 200), (50, 50), (200, 20), (100, 100), (30, 600)]
AUCS = [0.6, 0.75, 0.9, 0.95, 0.98]
SHAPES = ["normal", "wide", "narrow", "exponential", "rating"]
AUC_PAIRS = [(0.7, 0.7), (0.8, 0.65), (0.9, 0.75), (0.9, 0.9)]
AUC_PAIRS += [(0.95, 0.85), (0.98, 0.9), (0.98, 0.7), (0.9, 0.88)]
PAIRED_SIZES = [*SIZES[:5], (100, 100)]
SIZES_FROM_20 = [(20, 20), (20, 200), (200, 20), (100, 100)]
QUANTILES = (np.arange(100_000) + 0.5) / 100_000
RATING_CUTS = np.array([-1.2, -0.4, 0.4, 1.2])


def shift(auc, sd=1.0):
    return ndtri(auc) * math.hypot(1, sd)


class Population:
    """Scores of one shape. For a rating, `auc` is that of the five levels, ties counting half."""

    def __init__(self, shape, auc):
        self.shape, self.auc = shape, auc
        self.sd = {"wide": 2.0, "narrow": 0.5}.get(shape, 1.0)
        self.mean = auc / (1 - auc) if shape == "exponential" else shift(auc, self.sd)
        if shape == "rating":
            self.cuts = RATING_CUTS + self.mean / 2
            p, q = (np.diff(ndtr(np.r_[-np.inf, self.cuts - at, np.inf])) for at in (self.mean, 0))
            self.auc = p @ (np.cumsum(q) - q / 2)

    def draw(self, rng, truth):
        if self.shape == "exponential":
            return rng.exponential(np.where(truth, self.mean, 1))
        score = rng.normal(self.mean * truth, np.where(truth, self.sd, 1))
        return self.cuts.searchsorted(score) if self.shape == "rating" else score

    def rates(self, cutoff):
        """Return the true sensitivity and specificity of a continuous score."""
        if self.shape == "exponential":
            return math.exp(-cutoff / self.mean), -math.expm1(-cutoff)
        return ndtr((self.mean - cutoff) / self.sd), ndtr(cutoff)

    def fpr(self, tpr):
        if self.shape == "exponential":
            return tpr**self.mean
        return ndtr(self.sd * ndtri(tpr) - self.mean)

    def areas(self, prevalence):
        """Return the true values of what `area_estimates` estimates."""
        fpr = self.fpr(QUANTILES)
        precisions = (p * QUANTILES / (p * QUANTILES + (1 - p) * fpr) for p in (prevalence, 0.02))
        partials = [0.1 - fpr.clip(0, 0.1), 0.3 - fpr.clip(0.1, 0.3), (1 - fpr) * (QUANTILES > 0.8)]
        return [np.mean(each) for each in (*partials, *precisions)]


def area_estimates(curve):
    return {
        "Partial AUC, specificity 0.9 to 1": curve.partial_auc(specificity=(0.9, 1)),
        "Partial AUC, specificity 0.7 to 0.9": curve.partial_auc(specificity=(0.7, 0.9)),
        "Partial AUC, sensitivity 0.8 to 1": curve.partial_auc(sensitivity=(0.8, 1)),
        "Average precision": curve.precision_recall().interval(),
        "Average precision at prevalence 2%": curve.precision_recall(0.02).interval(),
    }


def holds(estimate, true):
    return estimate is None or estimate.low <= true <= estimate.high


def outcome(sizes):
    return np.repeat([1, 0], sizes)


def correlated(rng, truth, aucs, correlation, sd=1.0):
    noise = math.sqrt(correlation) * rng.normal(size=len(truth))
    noise = noise + math.sqrt(1 - correlation) * rng.normal(size=(len(aucs), len(truth)))
    return {
        str(place): each * np.where(truth, sd, 1) + shift(auc, sd) * truth
        for place, (each, auc) in enumerate(zip(noise, aucs, strict=True))
    }


def one_auc(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        yield {
            f"AUC, {method}": holds(curve.interval(method=method), population.auc)
            for method in ("auto", "delong", "hanley-mcneil", "newcombe")
        }


def paired(rng, sizes, aucs, correlation, sd):
    truth = outcome(sizes)
    while True:
        (pair,) = rw.compare(truth, correlated(rng, truth, aucs, correlation, sd)).pairs
        found = {"Paired difference": holds(pair.difference, aucs[0] - aucs[1])}
        if aucs[0] == aucs[1]:
            found["Two equal scores not called different"] = pair.p_value >= 0.05
        yield found


def unpaired(rng, sizes, aucs, sd):
    truth = outcome(sizes)
    by = np.repeat([0, 1], len(truth))
    while True:
        score = np.concatenate(list(correlated(rng, truth, aucs, 0, sd).values()))
        (pair,) = rw.compare_groups(np.tile(truth, 2), score, by=by).pairs
        yield {"Unpaired difference": holds(pair.difference, aucs[0] - aucs[1])}


def overall(rng, sizes, auc, count):
    truth = outcome(sizes)
    while True:
        scores = correlated(rng, truth, [auc] * count, 0.5)
        independent = np.concatenate(list(correlated(rng, truth, [auc] * count, 0).values()))
        by = np.arange(count).repeat(len(truth))
        groups = rw.compare_groups(np.tile(truth, count), independent, by=by)
        yield {
            "3 or 8 equal scores not called different": rw.compare(truth, scores).overall.p_value
            >= 0.05,
            "3 or 8 equal groups not called different": groups.overall.p_value >= 0.05,
        }


def areas(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    true = population.areas(truth.mean())
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        found = zip(area_estimates(curve).items(), true, strict=True)
        band = curve.band()
        tpr = np.interp(band.fpr, population.fpr(QUANTILES), QUANTILES)
        yield {name: holds(estimate, value) for (name, estimate), value in found} | {
            "Band, the whole curve": ((band.low <= tpr) & (tpr <= band.high)).all()
        }


def resampled(rng, sizes, auc, shape):
    population, truth = Population(shape, auc), outcome(sizes)
    while True:
        curve = rw.roc(truth, population.draw(rng, truth))
        validation = curve.validate_best(resamples=500)
        sensitivity, specificity = population.rates(validation.cutoff.value)
        yield {
            "AUC, bootstrap": holds(curve.interval(method="bootstrap", resamples=1000), auc),
            "validate_best, sensitivity": holds(validation.sensitivity, sensitivity),
            "validate_best, specificity": holds(validation.specificity, specificity),
        }


def resampled_difference(rng, sizes, aucs, correlation):
    truth = outcome(sizes)
    while True:
        scores = correlated(rng, truth, aucs, correlation)
        (pair,) = rw.compare(truth, scores, method="bootstrap", resamples=1000).pairs
        yield {"Paired difference, bootstrap": holds(pair.difference, aucs[0] - aucs[1])}


def true_measures(se, sp, share):
    return {
        "sensitivity": se,
        "specificity": sp,
        "ppv": share * se / (share * se + (1 - share) * (1 - sp)),
        "npv": (1 - share) * sp / ((1 - share) * sp + share * (1 - se)),
        "accuracy": share * se + (1 - share) * sp,
        "lr_positive": se / (1 - sp),
        "lr_negative": (1 - se) / sp,
        "odds_ratio": se * sp / ((1 - se) * (1 - sp)),
        "youden": se + sp - 1,
    }


def table(rng, sizes):
    m, n = sizes
    while True:
        se, sp = rng.uniform(0.5, 0.99, 2)
        tp, tn = int(rng.binomial(m, se)), int(rng.binomial(n, sp))
        cells = {"tp": tp, "fn": m - tp, "tn": tn, "fp": n - tn}
        own, stated = rw.confusion(**cells), rw.confusion(**cells, prevalence=0.05)
        true, rare = true_measures(se, sp, m / (m + n)), true_measures(se, sp, 0.05)
        yield {f"2×2, {name}": holds(getattr(own, name), true[name]) for name in true} | {
            f"2×2, {name} at a stated prevalence": holds(getattr(stated, name), rare[name])
            for name in ("ppv", "npv")
        }


def clustered_rows(rng, n_clusters, kind):
    """Clusters of 1 to 9 rows that share half the variance; of one class each, or mixed."""
    cluster = np.arange(n_clusters).repeat(rng.integers(1, 10, n_clusters))
    truth = cluster % 2 if kind == "pure clusters" else rng.integers(2, size=len(cluster))
    noise = rng.normal(size=(2, n_clusters * 2))[:, 2 * cluster + truth * (kind != "pure clusters")]
    noise = (noise + rng.normal(size=(2, len(cluster)))) / math.sqrt(2)
    options = {"cluster": cluster}
    if kind == "weighted clusters":
        options["sample_weight"] = rng.choice([5, 20], len(cluster))
    return truth, noise, options


def weighted_rows(rng, auc, size):
    """A sample that keeps high scorers four times as often as low ones."""
    truth, noise = outcome((size * 8, size * 8)), rng.normal(size=(2, size * 16))
    weight = np.where(noise[0] + shift(auc) * truth > shift(auc) / 2, 5, 20)
    kept = rng.random(len(truth)) < 1 / weight
    return truth[kept], noise[:, kept], {"sample_weight": weight[kept]}


def designed(rng, kind, size, auc):
    population, title = Population("normal", auc), "Weights" if kind == "weights" else "Clusters"
    true_areas, cutoff = population.areas(0.5), population.mean / 2
    true = true_measures(*population.rates(cutoff), 0.5)
    while True:
        if kind == "weights":
            truth, noise, options = weighted_rows(rng, auc, 2 * size)
        else:
            truth, noise, options = clustered_rows(rng, size, kind)
        score = noise[0] + shift(auc) * truth
        other = 0.6 * noise[0] + 0.8 * noise[1] + shift(auc - 0.05) * truth
        comparison = rw.compare(truth, {"a": score, "b": other}, **options)
        curve = comparison.curves["a"]
        point = curve.at(cutoff)
        yield {
            f"{title}: AUC": holds(curve.interval(), auc),
            f"{title}: AUC, bootstrap": holds(
                curve.interval(method="bootstrap", resamples=500), auc
            ),
            f"{title}: paired difference": holds(comparison.pairs[0].difference, 0.05),
            f"{title}: partial AUC": holds(
                curve.partial_auc(specificity=(0.7, 0.9)), true_areas[1]
            ),
            f"{title}: average precision": holds(
                curve.precision_recall().interval(), true_areas[3]
            ),
            **{
                f"{title}: {name}": holds(getattr(point, name), true[name])
                for name in ("sensitivity", "ppv", "lr_positive", "youden")
            },
        }


def several_classes(rng, sizes, auc):
    truth = np.arange(len(sizes)).repeat(sizes)
    aucs = auc - 0.05 * np.arange(len(sizes))
    while True:
        scores = {k: rng.normal(shift(each) * (truth == k)) for k, each in enumerate(aucs)}
        yield {
            f"Multiclass, {average}": holds(
                rw.multiclass(truth, scores, average=average).auc,
                np.average(aucs, weights=sizes if average == "weighted" else None),
            )
            for average in ("hand-till", "macro", "weighted")
        }


def model(rng, size, auc, n_predictors):
    """The truth is that of the logistic model fitted to all rows, on new normal predictors."""
    truth, mean = outcome((size, size)), np.full(n_predictors, shift(auc) / math.sqrt(n_predictors))
    normal = ndtri(QUANTILES[50::100])
    while True:
        found = rw.fit(truth, rng.normal(truth[:, None] * mean)).models["logistic"]
        estimates = list(found.coefficients.values())
        intercept, *slopes = (each.value for each in estimates)
        gap, spread = mean @ slopes, np.linalg.norm(slopes)
        log_odds = intercept + np.r_[gap + spread * normal, spread * normal]
        offset = brentq(lambda at, log_odds=log_odds: expit(log_odds + at).mean() - 0.5, -99, 99)
        yield {
            "Fit: AUC over folds": holds(found.auc, ndtr(gap / spread / math.sqrt(2))),
            "Fit: coefficient": estimates[1].low is None or holds(estimates[1], mean[0]),
            "Fit: sensitivity at 0.5": holds(
                found.operating_point.sensitivity, ndtr((intercept + gap) / spread)
            ),
            "Fit: calibration slope": holds(found.calibration.slope, gap / spread**2),
            "Fit: calibration intercept": holds(found.calibration.intercept, offset),
        }


class Part(NamedTuple):
    simulate: object
    factors: list
    samples: int


DESIGNS = ["pure clusters", "mixed clusters", "weighted clusters", "weights"]
PARTS = {
    "auc": Part(one_auc, [SIZES, AUCS, SHAPES], 2000),
    "paired": Part(paired, [PAIRED_SIZES, AUC_PAIRS, [0, 0.5, 0.9, 0.99], [1, 2]], 2000),
    "unpaired": Part(unpaired, [PAIRED_SIZES, AUC_PAIRS, [1, 2]], 2000),
    "overall": Part(overall, [[(20, 20), (50, 50), (30, 300)], [0.6, 0.85], [3, 8]], 2000),
    "areas": Part(areas, [SIZES_FROM_20, [0.6, 0.8, 0.95], SHAPES[:4]], 1000),
    "resampled": Part(resampled, [SIZES_FROM_20, [0.6, 0.8, 0.95], SHAPES[:2]], 1000),
    "resampled-difference": Part(
        resampled_difference, [[(25, 25), (20, 200)], AUC_PAIRS[:3], [0, 0.9]], 1000
    ),
    "table": Part(table, [[*SIZES_FROM_20, (50, 50)]], 5000),
    "designs": Part(designed, [DESIGNS, [30, 100], [0.7, 0.9]], 1000),
    "multiclass": Part(
        several_classes, [[(20, 20, 20), (20, 50, 200), (30,) * 5], [0.75, 0.9, 0.98]], 1000
    ),
    "model": Part(model, [[30, 150], [0.65, 0.85], [1, 5]], 1000),
}
# These are shown beside the default, and have no target.
CLASSIC = ("AUC, delong", "AUC, hanley-mcneil", "AUC, newcombe")


def run_design(job):
    name, place, design, samples = job
    rng = np.random.default_rng([list(PARTS).index(name), place])
    studies = list(itertools.islice(PARTS[name].simulate(rng, *design), samples))
    return {key: np.mean([study[key] for study in studies]) for key in studies[0]}


def least_share(name):
    return 0.935 if "not called" in name else 0.93 if name.startswith("Band") else 0.92


def meets_target(name, shares):
    if name in ("Paired difference", "Unpaired difference"):
        return np.mean(shares >= 0.92) >= 0.98 and shares.min() >= 0.87
    return shares.min() >= least_share(name) and (name != "AUC, auto" or shares.mean() <= 0.97)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="share of the usual samples")
    parser.add_argument("--workers", type=int)
    arguments, missed = parser.parse_args(), False
    print("| Interval | Designs × samples | Mean | Worst | Designs short | Target | Worst design |")
    print("|---|--:|--:|--:|--:|---|---|")
    with ProcessPoolExecutor(arguments.workers) as pool:
        for part in arguments.parts:
            samples = round(PARTS[part].samples * arguments.scale)
            designs = list(itertools.product(*PARTS[part].factors))
            jobs = [(part, place, design, samples) for place, design in enumerate(designs)]
            results = defaultdict(dict)
            for design, found in zip(designs, pool.map(run_design, jobs), strict=True):
                for name, share in found.items():
                    results[name][design] = share
            for name, by_design in results.items():
                shares = np.array(list(by_design.values()))
                verdict = (
                    "none" if name in CLASSIC else "met" if meets_target(name, shares) else "MISSED"
                )
                missed |= verdict == "MISSED"
                worst = ", ".join(map(str, min(by_design, key=by_design.get)))
                print(
                    f"| {name} | {len(shares)} × {samples:,} | {shares.mean():.1%} "
                    f"| {shares.min():.1%} | {np.sum(shares < least_share(name))} | "
                    f"{verdict} | {worst} |",
                    flush=True,
                )
    sys.exit(missed)


if __name__ == "__main__":
    main()
