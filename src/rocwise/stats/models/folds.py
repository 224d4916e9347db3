"""Stratified folds, repeated in small data, and the chance that training adds to their AUC."""

from collections.abc import Sequence

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.stats.curves.auc import double_below
from rocwise.stats.inference.influence import Linearized
from rocwise.stats.inference.method import Component, Guard

# The usual repeats hold out this many units of the smaller class, unless that costs too many rows.
_ENOUGH_UNITS = 2_500
_AFFORDABLE_ROWS = 100_000
_USUAL_FITS = 50
# The units of each class that a fold needs for a variance.
FEWEST_IN_A_FOLD = 2
# The most rows of each class that every fold's model scores.
_PROBE_ROWS = 500
# Near-equal models differ in AUC and Brier score mostly by their training. They differ in net
# benefit mostly by the outcomes of the rows that cross the threshold, which its variance holds.
MOST_BENEFIT_INFLATION = 1.5

LEDELL = Component("ledell", "LeDell", "LeDell's variance (LeDell et al. 2015)")
STABILITY = Guard(
    "stability",
    "the stability factor",
    "To allow for training, variances were multiplied by a stability factor, which grows with the "
    "disagreement among the folds' models, up to a correction for the overlap of their training "
    "sets (Nadeau and Bengio 2003)",
)


def usual_repeats(fewest_units: int, n_rows: int, folds: int, *, flexible: bool) -> int:
    """Return how often to repeat the folds: 10 times 5 in small data, and once in large data.

    A `flexible` model may remember its training rows, so its stability shows only in a repeat.
    """
    wanted = max(_ENOUGH_UNITS // fewest_units, 2 if flexible else 1)
    return max(1, min(-(-_USUAL_FITS // folds), wanted, _AFFORDABLE_ROWS // n_rows))


def assign_folds(
    positive: Mask, cluster: Array | None, folds: int, rng: np.random.Generator
) -> Array:
    """Return each row's fold. A cluster, given by dense codes, stays whole.

    Units are shuffled, lined up as all positive, mixed and all negative, and dealt out in turn.
    So the units that hold a class are spread evenly, for both classes at once.
    """
    if cluster is None:
        shuffled = rng.permutation(len(positive))
        order = (~positive).take(shuffled).argsort(kind="stable")
    else:
        sizes, positives = np.bincount(cluster), np.bincount(cluster, positive)
        shuffled = rng.permutation(len(sizes))
        kind = ((positives == 0).astype(int) + (positives < sizes))[shuffled]
        order = np.lexsort((-sizes[shuffled], -positives[shuffled], kind))
        # Each round of the deal has clusters of like size, and gives them out at random.
        order = order[np.lexsort((order, np.arange(len(order)) // folds, kind[order]))]
    dealt, fold = shuffled.take(order), np.empty(len(order), np.int8)
    for number in range(folds):
        fold[dealt[number::folds]] = number
    return fold if cluster is None else fold.take(cluster)


def probe_rows(positive: Mask, rng: np.random.Generator) -> Array:
    """Return a sample of each class, on which the folds' models are set side by side."""
    classes = map(np.flatnonzero, (positive, ~positive))
    return np.concatenate(
        [rng.choice(rows, min(len(rows), _PROBE_ROWS), replace=False) for rows in classes]
    )


def mean_influence(
    folds: Sequence[tuple[float, Sequence[tuple[Array, Floats]], Sequence[float]]],
    n_rows: int,
    *,
    textbook: bool = False,
) -> Floats:
    """Return each row's influence on the mean of the folds' AUCs (LeDell et al. 2015).

    A fold is its AUC, each class's rows with their influence on it, and each class's mass.
    """
    mean, influence = np.mean([auc for auc, *_ in folds]), np.zeros(n_rows)
    for auc, parts, totals in folds:
        # Placements are measured from the overall mean: a small fold's own would absorb them.
        for (rows, part), total in zip(parts, totals, strict=True):
            influence[rows] += part + (0 if textbook else auc - mean) / total
    return influence / len(folds)


def ledell_covariance(found: Linearized) -> Floats:
    """Return the plain sum of products of the influences; for clusters, Obuchowski's covariance."""
    if found.clustered:
        return found.covariance()
    parts = zip(found.strata, found.stratum_covariances(), strict=True)
    return np.asarray(sum(part * (1 - 1 / rows.n_subjects) for rows, part in parts))


def inflation(
    placements: list[Floats], sizes: tuple[float, float], folds: int, repeats: int
) -> float:
    """Return the factor by which training raises the variance of a cross-validated AUC.

    DeLong's variance takes the rows as independent, but each row also moves the models that score
    the others. That covariance is at most the variance of a row's placement from one training
    sample to another, which the jackknife puts at `folds` times its variance among the folds'
    models. Nadeau and Bengio's (2003) term sets the ceiling.

    `placements` has a (models, rows) array for each class; for a difference of AUCs, differences.
    With repeats, a row's models are those that held it out. Otherwise they are all the folds',
    which errs on the wide side for a model that remembers its training rows.
    """
    among = total = 0.0
    for each, size in zip(placements, sizes, strict=True):
        deviations = each - each.mean(axis=1, keepdims=True)
        among += deviations.var(axis=0, ddof=int(repeats > 1)).mean() / size
        total += np.square(deviations).mean() / size
    unstable = min(1.0, float(among / total)) if total else 0.0
    # With few repeats their term alone covers 88% where a weak slope changes sign by fold.
    added = min(folds * unstable, folds / (folds - 1) + min(1, 2 / repeats))
    # That is a share of one model's variance, part of which a mean over repeats has lost.
    return 1 + added / (1 - unstable * (1 - 1 / repeats))


def placements(scores: Floats, positive: Mask, held_out: Array) -> list[Floats]:
    """Return what `inflation` takes, from the (models, rows) scores that every model gives.

    `held_out` is (repeats, rows): the model that was not trained on that row.
    """

    def beaten(own: Mask, sign: int) -> Floats:
        pairs = zip(sign * scores[:, own], np.sort(sign * scores[:, ~own]), strict=True)
        below = [double_below(row, rest) for row, rest in pairs]
        shares: Floats = np.array(below) / (2 * np.count_nonzero(~own))
        shares -= shares.mean(axis=1, keepdims=True)
        return np.take_along_axis(shares, held_out[:, own], 0) if len(held_out) > 1 else shares

    return [beaten(positive, 1), beaten(~positive, -1)]


def inflated(covariance: Floats, factors: Floats) -> Floats:
    """Inflate each variance by the diagonal of `factors`, and each difference's by the rest."""
    own = covariance.diagonal()
    gaps = (own + own[:, None] - 2 * covariance) * factors
    own = own * factors.diagonal()
    found: Floats = (own + own[:, None] - gaps) / 2
    return found
