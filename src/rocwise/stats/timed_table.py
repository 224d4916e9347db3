"""The precision of a 2×2 table whose weights come from the estimated censoring."""

import math

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.stats.censoring import FollowUp
from rocwise.stats.two_by_two import PROPORTIONS, Precision


def timed_precision(
    follow_up: FollowUp,
    n_ended: int,
    places: tuple[Array, Array],
    called: tuple[Mask, Mask],
    known: Precision,
) -> Precision:
    """Scale the sizes that hold for `known` weights by what estimating them does to each variance.

    `places` in time and `called` are those of the positives, then of the negatives.
    """
    weights = follow_up.weights_at(n_ended)
    is_positive, is_called = np.zeros((2, len(weights)), dtype=bool)
    is_positive[places[0]] = True
    is_called[places[0]], is_called[places[1]] = called
    right = is_called == is_positive
    domains = (is_positive, ~is_positive, is_called, ~is_called, np.ones_like(right))
    sizes, rates = dict(known.sizes), []
    for name, domain in zip(PROPORTIONS, domains, strict=True):
        mass: Floats = weights * domain
        if 0 < (hits := np.sum(mass * right)) < (total := mass.sum()):
            pulls = mass * (right - hits / total)
            errors = follow_up.allowing(pulls, n_ended)
            before, after = follow_up.covariance(np.array([pulls, errors])).diagonal()
            sizes[name] *= float(before / after) if before and after else 1.0
            rates += [errors] * (name in PROPORTIONS[:2])
    if len(rates) < 2:
        return Precision(sizes)
    (first, both), (_, second) = follow_up.covariance(np.array(rates))
    return Precision(sizes, float(both / math.sqrt(first * second)) if first and second else 0.0)
