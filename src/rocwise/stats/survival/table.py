"""The precision of a 2×2 table whose weights come from the estimated censoring."""

import math

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.sorting import select
from rocwise.stats.cutoffs.effective_size import ShareSize
from rocwise.stats.cutoffs.two_by_two import PROPORTIONS, Precision
from rocwise.stats.inference.influence import Linearized, effective_size, n_units
from rocwise.stats.inference.recipe import Uncertainty
from rocwise.stats.survival.censoring import FollowUp


def timed_precision(
    follow_up: FollowUp,
    n_ended: int,
    places: tuple[Array, Array],
    called: tuple[Mask, Mask],
    level: float,
) -> Precision:
    """Return Korn and Graubard's (1998) effective size of each proportion.

    `places` in time and `called` are those of the positives, then of the negatives.
    """
    weights = follow_up.weights_at(n_ended)
    design, known = follow_up.design, weights > 0
    is_positive, is_called = np.zeros((2, len(weights)), dtype=bool)
    is_positive[places[0]] = True
    is_called[places[0]], is_called[places[1]] = called
    right = is_called == is_positive
    domains = (is_positive, known & ~is_positive, is_called, known & ~is_called, known)
    if design.cluster is None and known.all():
        return Precision({name: int(x.sum()) for name, x in zip(PROPORTIONS, domains, strict=True)})
    sizes, rates = {}, []
    for name, domain in zip(PROPORTIONS, domains, strict=True):
        rows, hits = design._replace(weight=weights).select(domain), select(right, domain)
        if n_units(rows) < 2 or hits.all() or not hits.any():
            size = effective_size(rows) if rows.n_rows else 0.0
            sizes[name] = ShareSize(size, size, size)
            continue
        assert rows.weight is not None
        total = float(rows.weight.sum())
        share = float(select(rows.weight, hits).sum()) / total
        derivatives = (right - share) / total
        derivatives *= weights
        derivatives *= domain
        errors = follow_up.whole_influence(derivatives, n_ended)[None]
        spread = Uncertainty.of(follow_up.linearized(errors, domain))
        if follow_up.cox is not None and design.cluster is None:
            # Weights that are taken as known leave a margin that stands in for Student's t.
            spread = Uncertainty(spread.variance)
        # No more than the subjects that there would have been without censoring.
        sizes[name] = ShareSize.of(share, spread, rows.n_rows, total, level)
        if name in PROPORTIONS[:2]:
            rates.append(errors[0])
    if len(rates) < 2:
        return Precision.of_sizes(sizes)
    (first, both), (_, second) = Linearized([design], [np.array(rates)]).covariance().tolist()
    return Precision.of_sizes(sizes, both / math.sqrt(first * second) if first and second else 0.0)
