"""The default `Difference` of every pair at once, for when there are too many to take in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.threads import map_threads
from rocwise.stats.difference import LARGEST_Z, ROUNDING, WIDENING, Term, mover_reach, widened

# Limits are nearly straight in z, so a statistic is interpolated between these.
_Z = np.r_[np.arange(0, 5, 0.125), np.geomspace(5, LARGEST_Z, 25)]
_BLOCK = 2**14


class Differences(NamedTuple):
    """Columns with a row for each pair, in the order of `itertools.combinations`."""

    first: Array
    second: Array
    value: Floats
    low: Floats
    high: Floats
    statistic: Floats


def all_differences(terms: Sequence[Term], covariance: Floats | None, z: float) -> Differences:
    """Return the exact limits at `z`, and statistics that agree with them and err by about 0.01."""
    nodes = np.union1d(_Z, [z])
    size, at_z = len(nodes), int(nodes.searchsorted(z))
    values, variances, few = np.array([(t.value, t.variance, t.few_events) for t in terms]).T
    # Small groups often repeat one another.
    own = {term: [term.mover_limits(node) for node in nodes.tolist()] for term in set(terms)}
    lows, highs = np.array([own[term] for term in terms]).transpose(2, 0, 1)
    downs, ups = (values[:, None] - lows).ravel(), (highs - values[:, None]).ravel()
    if covariance is not None:
        criticals = np.ravel([[term.critical(node) for node in nodes.tolist()] for term in terms])
    firsts, seconds = np.triu_indices(len(terms), 1)

    def block(start: int) -> Floats:
        i, j = firsts[start : start + _BLOCK], seconds[start : start + _BLOCK]
        value, correlation = values[i] - values[j], np.zeros(len(i))
        if covariance is not None:
            both, scale = variances[i] + variances[j], np.sqrt(variances[i] * variances[j])
            variance = both - 2 * covariance[i, j]
            se = np.sqrt(variance * (variance > ROUNDING * both))
            telling = (scale > 0) & ((se > 0) | (value == 0))
            np.divide(covariance[i, j], scale, out=correlation, where=telling)
            share = np.where(se == 0, value != 0, WIDENING)
            share[few[i] + few[j] > 0] = 1

        def reach(falls: Array, rises: Array, node: Array | int) -> Floats:
            falls, rises = falls * size + node, rises * size + node
            mover: Floats = mover_reach(downs.take(falls), ups.take(rises), correlation)
            if covariance is None:
                return mover
            return widened(np.maximum(criticals[falls], criticals[rises]) * se, mover, share)

        down, up = reach(i, j, at_z), reach(j, i, at_z)
        larger, smaller, gap = np.where(value > 0, i, j), np.where(value > 0, j, i), abs(value)
        clear = np.where(value > 0, down, up) < gap
        inside, outside = np.where(clear, at_z, 0), np.where(clear, size - 1, at_z)
        for _ in range(max(at_z, size - at_z).bit_length()):
            middle = (inside + outside) >> 1
            short = reach(larger, smaller, middle) < gap
            inside, outside = np.where(short, middle, inside), np.where(short, outside, middle)
        near, far = reach(larger, smaller, inside), reach(larger, smaller, outside)
        part = np.divide(gap - near, far - near, out=np.ones(len(i)), where=far > near).clip(0, 1)
        statistic = nodes[inside] + part * (nodes[outside] - nodes[inside])
        low, high = (value - down).clip(min=-1), (value + up).clip(max=1)
        return np.array([value, low, high, statistic * np.sign(value)])

    blocks = map_threads(block, range(0, len(firsts), _BLOCK), elements=len(firsts))
    return Differences(firsts, seconds, *np.concatenate(list(blocks), axis=1))
