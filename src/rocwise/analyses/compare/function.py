"""Comparisons of scores on the same rows, and of groups."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.resampling_options import Resampling
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.declaration import COMPARE
from rocwise.analyses.compare.pairs import ComparisonOptions, Contrasts
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.result import Roc
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError, UndefinedError
from rocwise.data.labels import one_class_error
from rocwise.data.request import DataOptions, Spec, named_scores, spec_name
from rocwise.datasets.dataset import Dataset, Subgroups
from rocwise.datasets.load import load_dataset
from rocwise.datasets.marker import Marker
from rocwise.datasets.sample import Sample
from rocwise.options.inference import ADJUST, ALTERNATIVE, LEVEL
from rocwise.render.progress import track
from rocwise.stats import resampling
from rocwise.stats.influence import cluster_correlation
from rocwise.stats.intervals import EstimatedAuc


def paired_comparison(dataset: Dataset, options: ComparisonOptions) -> Comparison:
    paired = dataset.paired(resampled=options.method == "bootstrap")
    markers, covariance, parts, rows, rankings = paired
    designed = markers if markers[0].source.rows is not None else ()
    evidence = {
        marker.name: marker.evidence
        if designed
        else EstimatedAuc(marker.auc, float(variance), *markers[0].effective_sizes)
        for marker, variance in zip(markers, covariance.diagonal(), strict=True)
    }
    replicates = (
        resampling.paired_areas(rows, options.resamples, options.seed, track) if rows else None
    )
    sizes = [dataset.sizes[0]] * len(markers)
    return Comparison(
        FrozenMapping({marker.name: Roc(marker, dataset.sample) for marker in markers}),
        None,
        Contrasts(evidence, sizes, options, covariance, replicates, rankings, designed=designed),
        dataset.sample,
        provenance=options.provenance(dataset.sample),
        _parts=None if parts is None else (parts[0], parts[1]),
    )


def _independent_replicates(markers: Mapping[str, Marker], options: ComparisonOptions) -> Any:
    columns = [
        resampling.Units.of(marker.steps("The bootstrap"), marker.source.rows).areas(
            options.resamples, options.seed + (place << 54), track
        )
        for place, marker in enumerate(markers.values())
    ]
    return np.column_stack([column[: min(map(len, columns))] for column in columns])


def _shared_covariance(markers: Sequence[Marker], clusters: Sequence[Array]) -> Floats:
    linearized = [marker.linearized_auc("A comparison") for marker in markers]
    errors = np.array([marker.evidence.se for marker in markers])
    covariance = cluster_correlation(linearized, clusters)
    covariance *= errors
    covariance *= errors[:, None]
    return covariance


def group_comparison(
    groups: Subgroups, score: str, sample: Sample, options: ComparisonOptions
) -> Comparison:
    curves, remarks = {}, []
    for name, dataset in groups.datasets.items():
        if all(dataset.sizes):
            curves[name] = Roc(dataset.marker(score), dataset.sample)
        else:
            remarks.append(str(one_class_error(f"{groups.column} = {name}", *dataset.sizes)))
    if not curves:
        raise UndefinedError(
            f"No group of {groups.column} has both classes. Group by another column.", "by"
        )
    markers = {name: curve.marker for name, curve in curves.items() if not curve.marker.too_thin}
    evidence = {name: marker.evidence for name, marker in markers.items()}
    shared = replicates = None
    if groups.clusters is not None and markers:
        if options.method == "bootstrap":
            raise InputError(
                "Some clusters have rows in several groups, which the bootstrap of groups cannot "
                'honour. Use `method` "auto".',
                "method",
            )
        clusters = [groups.clusters[name] for name in markers]
        shared = partial(_shared_covariance, list(markers.values()), clusters)
        remarks.append("Some clusters have rows in several groups; the differences allow for that.")
    if options.method == "bootstrap" and markers:
        replicates = _independent_replicates(markers, options)
    sizes = [marker.sizes[0] for marker in markers.values()]
    contrasts = Contrasts(evidence, sizes, options, replicates=replicates, shared=shared)
    return Comparison(
        FrozenMapping(curves),
        groups.column,
        contrasts,
        sample,
        tuple(remarks),
        provenance=options.provenance(sample),
    )


def _settled(method: str, resampling: Resampling) -> tuple[int, int]:
    if method != "bootstrap":
        resampling.refuse('Set `method` to "bootstrap"')
    return resampling.settled()


@declared(COMPARE)
def compare(
    truth: Spec,
    scores: Any,
    *,
    level: float = LEVEL.default,
    method: str = "auto",
    adjust: str = ADJUST.default,
    alternative: str = ALTERNATIVE.default,
    margin: float | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    **options: Unpack[DataOptions],
) -> Comparison:
    """Compare the AUCs of two or more scores on the same rows.

    Parameters
    ----------
    scores
        A list of column names, or a `{name: values}` mapping.
    method
        "auto" is Student's t on DeLong's variance, widened towards MOVER; between independent
        groups it is MOVER. The others are "delong" and "bootstrap".
    resamples, seed
        For the bootstrap only, which takes 2,000 and 0 by default.
    adjust
        "holm" or "none", for the p-values of several pairs.
    alternative
        "two-sided", or "greater" or "less" for the first score of each pair.
    margin
        The loss of AUC that still counts as non-inferior. Each pair then gets a verdict.
    **options
        See `DataOptions`. A row that is missing in one score is dropped for all.
    """
    drawn = _settled(method, Resampling(resamples, seed))
    comparing = ComparisonOptions(level, method, adjust, alternative, margin, *drawn)
    named = named_scores(scores, options.get("data"))
    if len(named) < 2:
        raise InputError(
            "A comparison needs two or more scores: a list of column names, or a {name: values} "
            "mapping.",
            "scores",
        )
    dataset = load_dataset(truth, named, options)
    return paired_comparison(dataset, comparing)


@declared(COMPARE)
def compare_groups(
    truth: Spec,
    score: Spec,
    *,
    by: Spec,
    level: float = LEVEL.default,
    method: str = "auto",
    adjust: str = ADJUST.default,
    alternative: str = ALTERNATIVE.default,
    margin: float | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    **options: Unpack[DataOptions],
) -> Comparison:
    """Compare the AUC of one score between the groups of `by`.

    The other parameters are those of `compare`. A group with fewer than two of either class gets
    a note, and is left out of the pairs.
    """
    drawn = _settled(method, Resampling(resamples, seed))
    comparing = ComparisonOptions(level, method, adjust, alternative, margin, *drawn)
    if by is None:
        raise InputError("Name the groups with `by`.", "by")
    name = spec_name(score, "score")
    dataset = load_dataset(truth, {name: score}, options, by=by)
    return group_comparison(dataset.groups(), name, dataset.sample, comparing)
