"""The shorter decimals that make the same calls as an observed score, for printing a cutoff."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import partial

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.counts import Mass, ScoreRange
from rocwise.core.scale import Cutoff, Threshold
from rocwise.samples.marker import Marker, cutoff_text

# The caller's own decimal context may have fewer digits than a float.
_EXACT = Context(prec=40)


def _candidates(marker: Marker, cutoff: Cutoff) -> Iterator[float]:
    """Return a score rounded to the nearest and to its laxer side, fewest decimals first."""
    if not isinstance(cutoff, float) or not np.isfinite(cutoff) or marker.scale.order is not None:
        return
    exact = Decimal(repr(cutoff))
    laxer = ROUND_FLOOR if marker.scale.direction == "higher" else ROUND_CEILING
    for places in range(-int(exact.as_tuple().exponent)):
        step = Decimal(f"1e-{places}")
        yield from dict.fromkeys(
            float(exact.quantize(step, how, _EXACT)) for how in (ROUND_HALF_EVEN, laxer)
        )


def keys_beside(keys: Array, part: ScoreRange) -> Array:
    """Return the keys of a range that follow these, and its first, which may follow another's."""
    tallies = (tally.keys for tally in part.counts if len(tally.keys))
    return np.concatenate(
        [own.take(np.r_[0, own.searchsorted(keys, "right")], mode="clip") for own in tallies]
    )


def roundings(
    marker: Marker, keys: Array, beside: Sequence[Array] | None = None
) -> list[Iterator[float]]:
    """Return for each observed key the decimals that give its table, shortest first.

    `beside` has the `keys_beside` of each range, which saves a pass.
    """
    near = np.unique(np.concatenate(beside or marker.source.map_ranges(partial(keys_beside, keys))))

    def of(key: np.generic, cutoff: Cutoff) -> Iterator[float]:
        following = near[near.searchsorted(key, "right") :][:1]
        rules = (Threshold(marker.scale, each) for each in _candidates(marker, cutoff))
        return (
            float(rule.position)
            for rule in rules
            if not rule.rejects(key) and all(map(rule.rejects, following))
        )

    return list(map(of, keys, marker.name_cutoffs(keys)))


def _called(rules: Iterable[Threshold], part: ScoreRange) -> list[tuple[Mass, Mass]]:
    return [rule.called(part) for rule in rules]


def narrowed(marker: Marker, cutoff: Cutoff, shorter: Sequence[float] | None) -> tuple[float, ...]:
    """Return those of the roundings, by default of all, that give the cutoff's table here too."""
    shorter = list(_candidates(marker, cutoff)) if shorter is None else shorter
    if not shorter:
        return ()
    scale = marker.scale
    rules = [Threshold(scale, each) for each in (scale.position(cutoff), *shorter)]
    own, *others = zip(*marker.source.map_ranges(partial(_called, rules)), strict=True)
    return tuple(each for each, calls in zip(shorter, others, strict=True) if calls == own)


def shortest(cutoff: Cutoff, shorter: Iterable[float]) -> str:
    return cutoff_text(next(iter(shorter), cutoff))


def printed(marker: Marker, keys: Array) -> list[str]:
    """Return each observed key as the shortest decimal that gives its table."""
    return list(map(shortest, marker.name_cutoffs(keys), roundings(marker, keys)))
