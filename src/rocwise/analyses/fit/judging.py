"""The AUCs of held-out scores, with their covariance: on a test table, or over folds."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocwise.analyses.compare.comparisons import with_constant_scores
from rocwise.analyses.differences.estimates import Estimates
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.fit.training import Split, Trained
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import UndefinedError
from rocwise.core.threads import map_threads
from rocwise.samples.marker import Marker
from rocwise.samples.memory import MemoryDataset
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.differences import Joint
from rocwise.stats.inference.influence import Linearized, centred
from rocwise.stats.inference.method import DELONG, INFLUENCE
from rocwise.stats.models import folds


class HeldOutAucs(NamedTuple):
    """The models' AUCs; each one's AUC in every fold; and the factors for training."""

    contrasts: Estimates
    fold_aucs: Floats
    factors: Floats


def on_test_table(
    dataset: MemoryDataset, markers: Sequence[Marker], options: ComparisonOptions
) -> HeldOutAucs:
    count, named = len(markers), {marker.name: marker.evidence for marker in markers}
    joint = (
        with_constant_scores(dataset.paired(resampled=False).joint, named) if count > 1 else None
    )
    contrasts = Estimates(named, options, joint, [dataset.sizes[0]] * count)
    return HeldOutAucs(contrasts, np.empty((count, 0)), np.ones((count, count)))


def _over_turns(
    split: Split, name: str, scores: Floats, *, textbook: bool
) -> tuple[list[float], list[Floats]]:
    """Return a model's AUC in each fold, and each row's influence on their mean.

    The textbook's variance knows no repeats, so it gets the influences of each repeat alone. A
    subgroup may lack a class in some folds, which are left out.
    """
    cases = split.training
    repeats = [cases.scored({name: each}) for each in scores]

    def judge(turn: int) -> tuple[float, list[tuple[Array, Floats]], list[float]] | None:
        rows = split.turns[turn]
        if cases.positive[rows].all() or not cases.positive[rows].any():
            return None
        fold = repeats[turn // split.folds].take(rows, cases.sample)
        marker, _, found = fold.linearized(name)
        parts = [
            (rows[mask], each[0]) for mask, each in zip(fold.masks, found.influences, strict=True)
        ]
        return marker.auc, parts, list(marker.source.totals)

    found = map_threads(judge, range(len(split.turns)), elements=scores.size)
    step = split.folds if textbook else len(found)
    parts = [list(filter(None, found[at : at + step])) for at in range(0, len(found), step)]
    if not all(parts):
        raise UndefinedError("No fold has both classes. Use fewer folds.", "folds")
    return [auc for part in parts for auc, *_ in part], [
        folds.mean_influence(part, len(cases.rows), textbook=textbook) for part in parts
    ]


def _factors(split: Split, probed: list[Floats], sizes: tuple[float, float]) -> Floats:
    placed = [folds.placements(each, split.probe_positive, split.probe_turns) for each in probed]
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
) -> HeldOutAucs:
    textbook, designed = options.is_classic, math.isfinite(markers[0].evidence.uncertainty.df)
    found = [_over_turns(split, k, x.scores, textbook=textbook) for k, x in trained.items()]
    fold_aucs, linearized = np.array([aucs for aucs, _ in found]), []
    for models in zip(*(influences for _, influences in found), strict=True):
        sides = [
            np.array([centred(each[mask], stratum.mass) for each in models])
            for mask, stratum in zip(dataset.masks, dataset.strata, strict=True)
        ]
        linearized.append(Linearized(dataset.strata, sides))
    joint, named = Joint.of(linearized[0], source=INFLUENCE if designed else DELONG), {}
    if textbook:
        factors = np.ones((len(markers), len(markers)))
        covariance = np.mean([folds.ledell_covariance(each) for each in linearized], axis=0)
        joint = joint._replace(
            classic=covariance, source=joint.source if designed else folds.LEDELL
        )
    else:
        probed = [each.probed for each in trained.values()]
        factors = _factors(split, probed, markers[0].effective_sizes)
        joint = joint._replace(covariance=folds.inflated(joint.covariance, factors))
    for place, marker in enumerate(markers):
        m, n = (max(min(size, 2), size / factors[place, place]) for size in marker.effective_sizes)
        spread = joint.uncertainty(place)._replace(unseen=marker.evidence.uncertainty.unseen)
        spread = spread if designed else spread._replace(df=math.inf)
        named[marker.name] = EstimatedAuc(
            float(fold_aucs[place].mean()), spread, float(m), float(n)
        )
    return HeldOutAucs(
        Estimates(named, options, joint, [dataset.sizes[0]] * len(named)), fold_aucs, factors
    )
