"""The AUCs of held-out scores, with their covariance: on a test table, or over folds."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.analyses.compare.comparisons import with_constant_scores
from rocwise.analyses.compare.pairs import ComparisonOptions, Estimates
from rocwise.analyses.fit.training import Split, Trained
from rocwise.core.arrays import Array, Floats
from rocwise.core.threads import map_threads
from rocwise.datasets.marker import Marker
from rocwise.datasets.memory import MemoryDataset
from rocwise.stats.differences import Joint
from rocwise.stats.influence import Linearized, centred
from rocwise.stats.intervals import EstimatedAuc
from rocwise.stats.method import DELONG, INFLUENCE
from rocwise.stats.models import folds


class Judged(NamedTuple):
    """The models' AUCs; each one's AUC in every fold; and the factors for training."""

    contrasts: Estimates
    fold_aucs: Floats
    factors: Floats


def on_test_table(
    dataset: MemoryDataset, markers: Sequence[Marker], options: ComparisonOptions
) -> Judged:
    count, named = len(markers), {marker.name: marker.evidence for marker in markers}
    joint = (
        with_constant_scores(dataset.paired(resampled=False).joint, named) if count > 1 else None
    )
    contrasts = Estimates(named, options, joint, [dataset.sizes[0]] * count)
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
    designed = markers[0].design_option is not None
    joint = Joint.of(
        Linearized(dataset.strata, influences), source=INFLUENCE if designed else DELONG
    )
    factors = _factors(
        split, [each.probed for each in trained.values()], markers[0].effective_sizes
    )
    joint, named = joint._replace(covariance=folds.inflated(joint.covariance, factors)), {}
    for place, marker in enumerate(markers):
        m, n = (max(min(size, 2), size / factors[place, place]) for size in marker.effective_sizes)
        spread = joint.uncertainty(place)._replace(unseen=marker.evidence.uncertainty.unseen)
        spread = spread if designed else spread._replace(df=math.inf)
        named[marker.name] = EstimatedAuc.under(
            float(fold_aucs[place].mean()), spread, float(m), float(n)
        )
    return Judged(
        Estimates(named, options, joint, [dataset.sizes[0]] * len(named)), fold_aucs, factors
    )
