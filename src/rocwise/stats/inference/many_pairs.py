"""The default `Difference` of every pair at once, for when there are too many to take in turn."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.threads import map_threads
from rocwise.stats.inference.differences import (
    FEW_EVENTS,
    ROUNDING,
    USUAL_Z,
    Joint,
    mover_margin,
    row_events,
)
from rocwise.stats.inference.normal import SMALLEST_P, normal_cdf
from rocwise.stats.inference.recipe import LARGEST_Z, Term

# MOVER's limits are nearly straight in z, so its statistic is interpolated between these.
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


class _Mover:
    """Each term's distances to its limits, at many z."""

    def __init__(self, terms: Sequence[Term], z: float) -> None:
        self.nodes = np.union1d(_Z, [z, *USUAL_Z])
        self.at_z = int(self.nodes.searchsorted(z))
        # Small groups often repeat one another.
        own = {term: [term.limits(node) for node in self.nodes.tolist()] for term in set(terms)}
        lows, highs = np.array([own[term] for term in terms]).transpose(2, 0, 1)
        values = np.array([[term.value] for term in terms])
        self.downs, self.ups = (values - lows).ravel(), (highs - values).ravel()

    def of(self, i: Array, j: Array, value: Floats, correlation: Floats) -> Floats:
        """Return the half-widths down and up at z, and the absolute statistic."""
        nodes, size, at_z = self.nodes, len(self.nodes), self.at_z

        usual = nodes.searchsorted(USUAL_Z) if correlation.any() else ()

        def margin(falls: Array, rises: Array, node: Array | int) -> Floats:
            lower = (np.where(correlation > 0, np.minimum(each, node), node) for each in usual)
            return reduce(np.maximum, (at(falls, rises, each) for each in (node, *lower)))

        def at(falls: Array, rises: Array, node: Array | int) -> Floats:
            down, up = self.downs.take(falls * size + node), self.ups.take(rises * size + node)
            found: Floats = mover_margin(down, up, correlation)
            return found

        down, up = margin(i, j, at_z), margin(j, i, at_z)
        larger, smaller, gap = np.where(value > 0, i, j), np.where(value > 0, j, i), abs(value)
        clear = np.where(value > 0, down, up) < gap
        inside, outside = np.where(clear, at_z, 0), np.where(clear, size - 1, at_z)
        for _ in range(max(at_z, size - at_z).bit_length()):
            middle = (inside + outside) >> 1
            short = margin(larger, smaller, middle) < gap
            inside, outside = np.where(short, middle, inside), np.where(short, outside, middle)
        near, far = margin(larger, smaller, inside), margin(larger, smaller, outside)
        part = np.divide(gap - near, far - near, out=np.ones(len(i)), where=far > near).clip(0, 1)
        return np.array([down, up, nodes[inside] + part * (nodes[outside] - nodes[inside])])


def _student(
    joint: Joint, i: Array, j: Array, value: Floats, z: float
) -> tuple[Floats, Floats, Mask]:
    """Return what `_Mover.of` does, for Student's t; the correlations; and where it fails."""
    from scipy.special import ndtri, stdtr, stdtrit

    own, caps = joint.covariance.diagonal(), np.broadcast_to(joint.most_df, len(joint.df))
    both, scale, covariance = own[i] + own[j], np.sqrt(own[i] * own[j]), joint.covariance[i, j]
    variance = both - 2 * covariance
    se = np.sqrt(variance * (variance > ROUNDING * both))
    df, undefined = (
        np.minimum(joint.df[i, j], np.minimum(caps[i], caps[j])),
        (se == 0) & (value != 0),
    )
    t = np.divide(abs(value), se, out=np.where(undefined, np.inf, 0), where=se > 0)
    margin = -stdtrit(df, normal_cdf(-z)) * se
    statistic = np.where(undefined, LARGEST_Z, -ndtri(stdtr(df, -t).clip(SMALLEST_P)))
    correlation = np.divide(covariance, scale, out=np.zeros(len(i)), where=(scale > 0) & ~undefined)
    return np.array([margin, margin, statistic]), correlation.clip(-1, 1), undefined


def all_differences(terms: Sequence[Term], joint: Joint | None, z: float) -> Differences:
    """Return the exact limits at `z`, and statistics that agree with them and err by about 0.01.

    The joint may have no twins, no constant statistic and no unsampled rows.
    """
    values, events = np.array([(term.value, row_events(term)) for term in terms]).T
    mover, (least, most) = _Mover(terms, z), terms[0].within
    firsts, seconds = np.triu_indices(len(terms), 1)

    def block(start: int) -> Floats:
        i, j = firsts[start : start + _BLOCK], seconds[start : start + _BLOCK]
        value = values[i] - values[j]
        if joint is None:
            found = mover.of(i, j, value, np.zeros(len(i)))
        else:
            found, correlation, undefined = _student(joint, i, j, value, z)
            few = undefined | (np.minimum(events[i], events[j]) < FEW_EVENTS)
            guard = mover.of(i[few], j[few], value[few], correlation[few])
            found[:2, few] = np.maximum(found[:2, few], guard[:2])
            found[2, few] = np.minimum(found[2, few], guard[2])
        low, high = (value - found[0]).clip(least - most), (value + found[1]).clip(max=most - least)
        return np.array([value, low, high, found[2] * np.sign(value)])

    blocks = map_threads(block, range(0, len(firsts), _BLOCK), elements=len(firsts))
    return Differences(firsts, seconds, *np.concatenate(list(blocks), axis=1))
