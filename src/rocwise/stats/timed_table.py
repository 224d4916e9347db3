"""The precision of a 2×2 table whose weights come from the estimated censoring."""

import math

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.sorting import select
from rocwise.stats.censoring import FollowUp
from rocwise.stats.share_size import share_size
from rocwise.stats.two_by_two import PROPORTIONS, Precision


def timed_precision(
    follow_up: FollowUp,
    n_ended: int,
    places: tuple[Array, Array],
    called: tuple[Mask, Mask],
    level: float,
) -> Precision:
    """Return the sizes at known weights, scaled by what estimating those does to each variance.

    `places` in time and `called` are those of the positives, then of the negatives.
    """
    weights = follow_up.weights_at(n_ended)
    design, known = follow_up.design._replace(weight=weights), weights > 0
    is_positive, is_called = np.zeros((2, len(weights)), dtype=bool)
    is_positive[places[0]] = True
    is_called[places[0]], is_called[places[1]] = called
    right = is_called == is_positive
    domains = (is_positive, known & ~is_positive, is_called, known & ~is_called, known)
    sizes, rates = {}, []
    for name, domain in zip(PROPORTIONS, domains, strict=True):
        rows, hits = design.select(domain), select(right, domain)
        # Where both classes count, an event is lighter than a row still at risk, unless it is late.
        mixed = name not in PROPORTIONS[:2]
        crossed = (rows, ~hits) if mixed else None
        sizes[name] = share_size(rows, hits, level, crossed, weight_follows_hit=mixed)
        if hits.any() and not hits.all():
            pulls: Floats = weights * domain * (right - np.average(hits, weights=rows.weight))
            errors = follow_up.allowing(pulls, n_ended)
            before, after = follow_up.covariance(np.array([pulls, errors])).diagonal()
            sizes[name] *= float(before / after) if before and after else 1.0
            rates += [errors] * (not mixed)
    if len(rates) < 2:
        return Precision(sizes)
    (first, both), (_, second) = follow_up.covariance(np.array(rates))
    return Precision(sizes, float(both / math.sqrt(first * second)) if first and second else 0.0)
