"""The number of independent subjects that a proportion of clustered or weighted rows is worth."""

import numpy as np

from rocwise.core.arrays import Mask
from rocwise.core.source import Stratum
from rocwise.stats.allowance import Allowance
from rocwise.stats.influence import Linearized, effective_size, n_units
from rocwise.stats.normal import critical_value
from rocwise.stats.proportions import wilson_limits
from rocwise.stats.student import t_from_z


def share_size(
    stratum: Stratum,
    hits: Mask,
    level: float,
    crossed: tuple[Stratum, Mask] | None = None,
    *,
    weight_follows_hit: bool = False,
) -> float:
    """Return Korn and Graubard's (1998) effective size, less what the `Allowance` takes.

    `crossed` are rows, with their hits, like those that the stratum may lack; see `Allowance.of`.
    The size is at most the subjects, since a heavy row might have gone the other way, unless
    `weight_follows_hit`: a predictive value's hits are one class, which may have one weight.
    """
    if not stratum.n_rows:
        return 0.0
    mass, subjects = stratum.mass, stratum.n_subjects
    total = stratum.n_rows if mass is None else mass.sum()
    share = float((np.count_nonzero(hits) if mass is None else (mass * hits).sum()) / total)
    varies = n_units(stratum) > 1 and hits.any() and not hits.all()
    found = share_influences(
        share, total, stratum if varies else stratum._replace(cluster=None), hits
    )
    sums = found.cluster_sums() if found.clustered else None
    allowance = Allowance.of(found, crossed and share_influences(share, total, *crossed), sums)
    if not varies:
        return allowed_size(share, effective_size(stratum), allowance, level)
    most: float = subjects
    if weight_follows_hit and stratum.weight is not None:
        most = float(total / stratum.weight.min())
    size = size_at_variance(share, (sums or found).variance() * allowance.inflation, subjects, most)
    return allowed_size(share, size, allowance, level)


def share_influences(share: float, total: float, rows: Stratum, hits: Mask) -> Linearized:
    return Linearized([rows], [(hits - share)[None] / total])


def size_at_variance(share: float, variance: float, subjects: float, most: float) -> float:
    # Over n - 1, as the variance is, so that independent subjects of equal weight give back n.
    spread = share * (1 - share) * subjects / (subjects - 1)
    return most if variance * most <= spread else spread / variance


def allowed_size(share: float, size: float, allowance: Allowance, level: float) -> float:
    """Return a size, less what Student's t and unseen rows take."""
    z = critical_value(level)
    size *= (z / t_from_z(z, allowance.df)) ** 2
    if any(allowance.unseen):
        # The size at which Wilson's interval reaches each widened limit.
        for limit in allowance.widened(wilson_limits(share, size, z), share, z):
            reached = min(max(limit, share / 20), 1 - (1 - share) / 20)
            if reached != share:
                size = min(size, z * z * reached * (1 - reached) / (reached - share) ** 2)
    return size
