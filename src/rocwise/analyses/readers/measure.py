"""What is measured of each reader: the AUC, or a rate at a cutoff."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.readers.design import Design
from rocwise.core.arrays import Array
from rocwise.core.counts import ScoreCounts, Tally
from rocwise.core.errors import InputError
from rocwise.core.scale import Scale
from rocwise.options.measures import MEASURES
from rocwise.options.typed import read_number
from rocwise.stats.curves.auc_intervals import EstimatedAuc, newcombe_limits
from rocwise.stats.cutoffs.proportions import (
    WILSON,
    WILSON_BROWN,
    wilson_brown_limits,
    wilson_limits,
)
from rocwise.stats.inference.method import DELONG, NEWCOMBE, Method
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import SmallSample, Uncertainty
from rocwise.stats.readers import Block, Panel, influences, placements


class ReaderMeasure(NamedTuple):
    """`cutoffs` has each arm's as it was given, and `last_called` the last key that it calls."""

    name: str
    cutoffs: Sequence[Any] = ()
    last_called: Array | None = None

    @property
    def label(self) -> str:
        return MEASURES[self.name].label

    @property
    def classes(self) -> Sequence[int]:
        """The classes that it rests on: 0 for the positives, 1 for the negatives."""
        return {"auc": (0, 1), "sensitivity": (0,), "specificity": (1,)}[self.name]

    def of(self, block: Block, *, jackknife: bool = False) -> Panel:
        outcomes: Sequence[Array]
        if self.last_called is None:
            outcomes = placements(block)
        else:
            last = self.last_called[:, None, None]
            outcomes = block.positives <= last, block.negatives > last
        cases = sum(block.sizes) if jackknife else None
        values, parts = zip(*(influences(outcomes[x], cases) for x in self.classes), strict=True)
        return Panel.of(values[0], np.concatenate(parts, axis=-1))

    def score_interval(
        self, value: float, sizes: Sequence[float], *, textbook: bool = False
    ) -> SmallSample:
        """Return the score interval of one reader with so many positive and negative cases."""
        if self.name == "auc":
            return SmallSample(NEWCOMBE, partial(newcombe_limits, value, sizes[0], sizes[1]))
        name, limits = (WILSON, wilson_limits) if textbook else (WILSON_BROWN, wilson_brown_limits)
        return SmallSample(name, partial(limits, value, sizes[self.classes[0]]))

    def of_one(
        self, value: float, variance: float, sizes: Sequence[float], level: float, textbook: bool
    ) -> Estimate:
        """Return one reader's result, with the interval of an AUC or of a proportion."""
        if self.name == "auc":
            auc = EstimatedAuc(value, Uncertainty(variance, source=DELONG), *sizes)
            return Estimate.of(auc.textbook() if textbook else auc, level)
        score = self.score_interval(value, sizes, textbook=textbook)
        se = math.sqrt(value * (1 - value) / sizes[self.classes[0]])
        return Estimate.by(
            Method(score.interval), value, score.limits(critical_value(level)), se, level
        )


def _as_rating(cutoff: Any, scale: Scale, option: str) -> Any:
    """Read a number that the command line passes as text, unless it names a rating."""
    is_name = scale.order is not None or cutoff in scale.limits.values()
    return read_number(option, cutoff) if isinstance(cutoff, str) and not is_name else cutoff


def _last_called(design: Design, arms: slice, cutoff: Any, whose: str, option: str) -> Any:
    keys = np.concatenate([each[arms].ravel() for block in design.blocks for each in block])
    distinct = Tally(Tally.of(keys).keys)
    called = int(design.scale.threshold(cutoff).called_among(ScoreCounts(distinct, distinct))[0])
    if not 0 < called < len(distinct.keys):
        first, last = design.scale.to_cutoffs(distinct.keys[[-1, 0]])
        raise InputError(
            f"The cutoff {cutoff} calls {'all' if called else 'none'} of {whose} readings "
            f"positive: they run from {first} to {last}. Set `{option}` to one that divides them.",
            option,
        )
    return distinct.keys[called - 1]


def check_cutoffs(
    names: Sequence[str], cutoff: Any, standalone: Any, standalone_cutoff: Any
) -> None:
    rates = [name for name in names if name != "auc"]
    for option, given in (("cutoff", cutoff), ("standalone_cutoff", standalone_cutoff)):
        if not rates and given is not None:
            raise InputError(
                f"An AUC has no `{option}`. Leave it out, or set `measure` to sensitivity or "
                "specificity.",
                option,
            )
    if rates and cutoff is None:
        raise InputError(
            f"A {rates[0]} needs `cutoff`, the first rating that is a positive call: 1, if calls "
            "are 0 or 1.",
            "cutoff",
        )
    if standalone is None and standalone_cutoff is not None:
        raise InputError("`standalone_cutoff` needs `standalone`, the algorithm.", "standalone")


def measure_of(design: Design, name: str, cutoff: Any, standalone_cutoff: Any) -> ReaderMeasure:
    if name == "auc":
        return ReaderMeasure(name)
    n, cutoff = len(design.modalities), _as_rating(cutoff, design.scale, "cutoff")
    cutoffs = [cutoff] * n
    keys = [_last_called(design, slice(n), cutoff, "the", "cutoff")] * n
    if design.algorithm:
        own = cutoff if standalone_cutoff is None else standalone_cutoff
        own = _as_rating(own, design.scale, "standalone_cutoff")
        last = _last_called(design, slice(n, None), own, "the algorithm's", "standalone_cutoff")
        cutoffs += [own] * len(design.algorithm)
        keys += [last] * len(design.algorithm)
    return ReaderMeasure(name, tuple(cutoffs), np.array(keys))
