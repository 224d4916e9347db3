"""The AUCs of held-out scores, with their covariance: on a test table, or over folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.analyses.compare.pairs import ComparisonOptions, Contrasts
from rocwise.analyses.fit.training import Split, Trained
from rocwise.core.arrays import Array, Floats
from rocwise.core.threads import map_threads
from rocwise.datasets.marker import Marker
from rocwise.datasets.memory import MemoryDataset
from rocwise.stats.allowance import Allowance
from rocwise.stats.influence import Linearized, centred
from rocwise.stats.intervals import EstimatedAuc
from rocwise.stats.models import folds


class Judged(NamedTuple):
    """The models' AUCs; each one's AUC in every fold; and the factors for training."""

    contrasts: Contrasts
    fold_aucs: Floats
    factors: Floats


def _designed(markers: Sequence[Marker]) -> Sequence[Marker]:
    return () if markers[0].source.rows is None else markers


def on_test_table(
    dataset: MemoryDataset, markers: Sequence[Marker], options: ComparisonOptions
) -> Judged:
    count, named = len(markers), {marker.name: marker.evidence for marker in markers}
    contrasts = Contrasts(named, [dataset.sizes[0]] * count, options, designed=_designed(markers))
    if count > 1:
        paired = dataset.paired(resampled=False)
        contrasts = replace(contrasts, covariance=paired.covariance, rankings=paired.rankings)
    return Judged(contrasts, np.empty((count, 0)), np.ones((count, count)))


def _over_turns(split: Split, name: str, scores: Floats) -> tuple[list[float], Floats]:
    """Return a model's AUC in each fold, and each row's influence on their mean."""
    cases = split.training
    repeats = [cases.scored({name: each}) for each in scores]

    def judge(turn: int) -> tuple[float, list[tuple[Array, Floats]], list[float]]:
        rows = split.turns[turn]
        fold = repeats[turn // split.folds].take(rows, cases.sample)
        marker, _, found = fold.linearized(name)
        parts = [
            (rows[mask], each[0]) for mask, each in zip(fold.masks, found.influences, strict=True)
        ]
        return marker.auc, parts, list(marker.source.totals)

    found = map_threads(judge, range(len(split.turns)), elements=scores.size)
    return [auc for auc, *_ in found], folds.mean_influence(found, len(cases.rows))


def _factors(split: Split, probed: list[Floats], sizes: tuple[float, float]) -> Floats:
    positive = split.training.positive[split.probe]
    placed = [folds.placements(each, positive, split.probe_turns) for each in probed]
    factors = np.diag([folds.inflation(each, sizes, split.folds, split.repeats) for each in placed])
    for i, j in combinations(range(len(placed)), 2):
        gaps = list(map(np.subtract, placed[i], placed[j]))
        factors[i, j] = factors[j, i] = folds.inflation(gaps, sizes, split.folds, split.repeats)
    return factors


def over_folds(
    split: Split,
    trained: Mapping[str, Trained],
    dataset: MemoryDataset,
    markers: Sequence[Marker],
    options: ComparisonOptions,
) -> Judged:
    found = [_over_turns(split, name, each.scores) for name, each in trained.items()]
    fold_aucs = np.array([aucs for aucs, _ in found])
    influences = [
        np.array([centred(influence[mask], stratum.mass) for _, influence in found])
        for mask, stratum in zip(dataset.masks, dataset.strata, strict=True)
    ]
    joint = Linearized(dataset.strata, influences)
    factors = _factors(
        split, [each.probed for each in trained.values()], markers[0].effective_sizes
    )
    covariance = folds.inflated(joint.covariance(), factors)
    named, designed = {}, _designed(markers)
    for place, marker in enumerate(markers):
        m, n = (max(min(size, 2), size / factors[place, place]) for size in marker.effective_sizes)
        auc, variance = float(fold_aucs[place].mean()), float(covariance[place, place])
        allowance = marker.evidence.allowance if designed else Allowance()
        named[marker.name] = EstimatedAuc(auc, variance, float(m), float(n), allowance)
    sizes = [dataset.sizes[0]] * len(named)
    contrasts = Contrasts(named, sizes, options, covariance, designed=designed)
    return Judged(contrasts, fold_aucs, factors)
