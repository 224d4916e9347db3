"""What is measured of each reader: the AUC, or a rate at a cutoff."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.readers.design import Design
from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import ScoreCounts, Tally
from rocwise.core.errors import InputError
from rocwise.core.scale import Scale
from rocwise.core.source import Stratum
from rocwise.options.measures import MEASURES
from rocwise.options.typed import read_number
from rocwise.stats.curves.auc_intervals import EstimatedAuc, newcombe_limits
from rocwise.stats.cutoffs.effective_size import ShareSize, on_effective_size
from rocwise.stats.cutoffs.proportions import (
    CLOPPER_PEARSON,
    WILSON,
    WILSON_BROWN,
    clopper_pearson_limits,
    wilson_brown_limits,
    wilson_limits,
)
from rocwise.stats.inference.influence import Linearized
from rocwise.stats.inference.method import CLUSTERED, NEWCOMBE, Method
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import SmallSample, Uncertainty
from rocwise.stats.readers import Caseload, Centred, Panel, clustered_influences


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

    def centred(self, load: Caseload) -> list[Centred]:
        """Return one reader's outcomes, in each class that the measure rests on."""
        if self.last_called is None:
            outcomes = load.by_class(load.placements())
        else:
            found, missed = load.by_class(load.keys <= self.last_called[:, None])
            outcomes = found, ~missed
        return [Centred.of(outcomes[x], load.by_class(load.read)[x]) for x in self.classes]

    def of_classes(self, load: Caseload, values: Array) -> list[Array]:
        return [load.by_class(values)[which] for which in self.classes]

    def influences(
        self, design: Design, *, textbook: bool = False, jackknife: bool = False
    ) -> Iterator[tuple[Floats, Floats, Array]]:
        """Yield each reader's results, the influences on them, and the units that have those."""
        for load in design.caseloads:
            classes, cases = self.centred(load), len(load.cases) if jackknife else None
            if design.clusters is None:
                units = np.concatenate(self.of_classes(load, load.cases))
                yield classes[0].values, np.hstack([x.influences(cases) for x in classes]), units
            else:
                codes = self.of_classes(load, design.clusters[load.cases])
                yield classes[0].values, *clustered_influences(classes, codes, textbook=textbook)

    def panel(self, design: Design, *, textbook: bool = False, jackknife: bool = False) -> Panel:
        # Under the textbook method, a cluster has a unit for each class and one for both.
        n_units = design.n_cases if design.clusters is None else 3 * (design.clusters.max() + 1)
        return Panel.of(self.influences(design, textbook=textbook, jackknife=jackknife), n_units)

    def linearized(self, load: Caseload, clusters: Array) -> Iterator[Linearized]:
        """Yield one reader's influences with each arm, on cases that lie in clusters."""
        classes, codes = self.centred(load), self.of_classes(load, clusters[load.cases])
        for arm in range(len(load.keys)):
            strata, influences = [], []
            for each, own in zip(classes, codes, strict=True):
                read = each.shares[arm] > 0
                strata.append(Stratum(int(read.sum()), cluster=own[read]))
                influences.append((each.deviations[arm] * each.shares[arm])[None, read])
            yield Linearized(strata, influences)

    def score_interval(
        self, value: float, sizes: Sequence[float], *, textbook: bool = False
    ) -> SmallSample:
        """Return the score interval of one reader with so many positive and negative cases."""
        if self.name == "auc":
            return SmallSample(NEWCOMBE, partial(newcombe_limits, value, sizes[0], sizes[1]))
        name, limits = (WILSON, wilson_limits) if textbook else (WILSON_BROWN, wilson_brown_limits)
        return SmallSample(name, partial(limits, value, sizes[self.classes[0]]))

    def of_one(
        self,
        value: float,
        spread: Uncertainty,
        sizes: Sequence[float],
        cases: float,
        level: float,
        textbook: bool,
        exact: bool = False,
    ) -> Estimate:
        """Return one reader's result, with the interval of an AUC or of a proportion.

        `sizes` are effective, and `cases` is the number that a rate is of.
        """
        if self.name == "auc":
            auc = EstimatedAuc(value, spread, *sizes)
            return Estimate.of(auc.textbook() if textbook else auc, level)
        size = for_limits = sizes[self.classes[0]]
        if is_clustered := spread.source == CLUSTERED:
            found = ShareSize.of(value, spread, cases, cases if spread.variance else size, level)
            found = found.textbook() if textbook else found
            size, for_limits = found.for_variance, found.for_limits
        score = self.score_interval(value, (for_limits, for_limits), textbook=textbook)
        how = Method(score.interval)
        if is_clustered:
            how = on_effective_size(score.interval, found.uncertainty.source, by_t=not textbook)
        se = math.sqrt(value * (1 - value) / size)
        limits = score.limits(critical_value(level))
        if exact:
            how, limits = Method(CLOPPER_PEARSON), clopper_pearson_limits(value, size, level)
        return Estimate.by(how, value, limits, se, level)


def _as_rating(cutoff: Any, scale: Scale, option: str) -> Any:
    """Read a number that the command line passes as text, unless it names a rating."""
    is_name = scale.order is not None or cutoff in scale.limits.values()
    return read_number(option, cutoff) if isinstance(cutoff, str) and not is_name else cutoff


def _distinct(design: Design, arms: slice) -> Tally:
    keys = np.concatenate([each.keys[arms][each.read[arms]] for each in design.caseloads])
    return Tally(Tally.of(keys).keys)


def _yes(design: Design, name: str, arms: slice) -> Any:
    """Return the positive call of readers who gave only two ratings."""
    if len(keys := _distinct(design, arms).keys) != 2:
        raise InputError(
            f"A {name} needs `cutoff`, the first rating that is a positive call.", "cutoff"
        )
    return design.scale.to_cutoffs(keys).tolist()[0]


def _last_called(design: Design, arms: slice, cutoff: Any, whose: str, option: str) -> Any:
    distinct = _distinct(design, arms)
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
    if standalone is None and standalone_cutoff is not None:
        raise InputError("`standalone_cutoff` needs `standalone`, the algorithm.", "standalone")


def measure_of(design: Design, name: str, cutoff: Any, standalone_cutoff: Any) -> ReaderMeasure:
    if name == "auc":
        return ReaderMeasure(name)
    if cutoff is None:
        sharing = slice(None if standalone_cutoff is None else len(design.modalities))
        cutoff = _yes(design, name, sharing)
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
