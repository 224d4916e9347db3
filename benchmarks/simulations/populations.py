"""Populations and sizes that several simulations share."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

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


def outcome(sizes):
    return np.repeat([1, 0], sizes)


def correlated(rng, truth, aucs, correlation, sd=1.0):
    noise = math.sqrt(correlation) * rng.normal(size=len(truth))
    noise = noise + math.sqrt(1 - correlation) * rng.normal(size=(len(aucs), len(truth)))
    return {
        str(place): each * np.where(truth, sd, 1) + shift(auc, sd) * truth
        for place, (each, auc) in enumerate(zip(noise, aucs, strict=True))
    }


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
