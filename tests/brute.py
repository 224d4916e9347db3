"""Slow, obvious implementations that the real ones are held against, and data to try them on."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from scipy.stats import binomtest, gamma


def pair_scores(positives, negatives):
    positives, negatives = np.asarray(positives)[:, None], np.asarray(negatives)[None, :]
    return (positives > negatives) + (positives == negatives) / 2


def split(truth, values):
    truth, values = np.asarray(truth, dtype=bool), np.asarray(values)
    return values[truth], values[~truth]


def auc(truth, score, weight=None):
    wins = pair_scores(*split(truth, score))
    weights = np.outer(*split(truth, np.ones(len(score)) if weight is None else weight))
    return (wins * weights).sum() / weights.sum()


def delong_covariance(truth, scores):
    wins = np.array([pair_scores(*split(truth, score)) for score in scores])
    _, m, n = wins.shape
    return np.atleast_2d(np.cov(wins.mean(axis=2)) / m + np.cov(wins.mean(axis=1)) / n)


def influences(statistic, weight):
    """Return each row's weight times the derivative of `statistic(weight)`, by differences."""
    steps = np.diag(weight * 1e-6)
    return np.array([statistic(weight + step) - statistic(weight - step) for step in steps]) / 2e-6


def design_variance(errors, truth, cluster):
    """Return Obuchowski's variance from the rows' influences."""
    truth, names = np.asarray(truth, dtype=bool), np.unique(cluster)
    x, y = (
        np.array([errors[side & (cluster == c)].sum() for c in names]) for side in (truth, ~truth)
    )
    held = [len(set(cluster[truth])), len(set(cluster[~truth])), len(names)]
    sums = [x @ x, y @ y, 2 * x @ y]
    return sum(count / (count - 1) * total for count, total in zip(held, sums, strict=True))


def tables(truth, score):
    """Return (cutoff, sensitivity, specificity) in exact fractions, strictest first."""
    positives, negatives = split(truth, score)
    return [
        (
            cutoff,
            Fraction(int((positives >= cutoff).sum()), len(positives)),
            Fraction(int((negatives < cutoff).sum()), len(negatives)),
        )
        for cutoff in sorted(set(np.asarray(score).tolist()), reverse=True)
    ]


def normal_sample(m, n, shift=1.0, seed=0, decimals=None):
    truth = np.repeat([1, 0], [m, n])
    score = np.random.default_rng(seed).normal(size=m + n) + shift * truth
    return truth, score if decimals is None else score.round(decimals)


@st.composite
def samples(draw, scores=1):
    """Small samples, rich in ties, with at least two of each class."""
    truth = np.array(
        draw(st.permutations([1, 1, 0, 0, *draw(st.lists(st.integers(0, 1), max_size=26))]))
    )
    value = st.integers(-draw(st.sampled_from([1, 4, 50])), 3).map(lambda whole: whole / 4)
    column = st.lists(value, min_size=len(truth), max_size=len(truth))
    return truth, *(np.array(draw(column)) for _ in range(scores))


def wilson_brown(hits, size, level=0.95):
    """Return SciPy's Wilson limits with the Poisson ends of Brown, Cai and DasGupta (2001)."""
    low, high = binomtest(hits, size).proportion_ci(level, "wilson")
    most = 2 if size <= 50 else 3
    if 0 < hits <= most:
        low = gamma.ppf(1 - level, hits) / size
    if 0 < size - hits <= most:
        high = 1 - gamma.ppf(1 - level, size - hits) / size
    return low, high
