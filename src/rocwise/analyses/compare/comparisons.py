"""Make the comparison of a dataset's scores, or of its groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.at_cutoff import GroupsAtCutoff, yes_no_cutoff
from rocwise.analyses.compare.measures import Measure, measure_each
from rocwise.analyses.compare.pairs import ComparisonOptions, Contrasts
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.result import Roc
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError, UndefinedError
from rocwise.core.scale import Cutoff
from rocwise.data.labels import one_class_error
from rocwise.data.names import NO_GROUP
from rocwise.datasets.dataset import BOOTSTRAP, Dataset, Subgroups
from rocwise.datasets.marker import Marker
from rocwise.datasets.sample import Sample
from rocwise.render.progress import track
from rocwise.stats import measured, resampling
from rocwise.stats.difference import Term
from rocwise.stats.influence import Linearized, cluster_correlation
from rocwise.stats.intervals import EstimatedAuc


def paired_comparison(dataset: Dataset, options: ComparisonOptions) -> Comparison:
    """Compare the scores. Those that have two values are also compared as yes/no tests."""
    measure, resampled = options.measure, options.method == "bootstrap"
    purpose = f"Comparing the {measure.label}" if measure else BOOTSTRAP
    paired = dataset.paired(resampled=resampled or bool(measure), purpose=purpose)
    markers, covariance, parts, rows, rankings = paired
    designed: Sequence[object] = markers if markers[0].design_option else ()
    evidence = {
        marker.name: marker.evidence
        if designed
        else EstimatedAuc(marker.auc, float(variance), *markers[0].effective_sizes)
        for marker, variance in zip(markers, covariance.diagonal(), strict=True)
    }
    replicates = estimates = None
    if rows and resampled:
        replicates = resampling.paired_areas(rows, options.resamples, options.seed, track)
    sizes = [dataset.sizes[0]] * len(markers)
    contrasts = Contrasts(evidence, sizes, options, covariance, replicates, rankings)
    if rows and isinstance(measure, Measure):
        estimates, terms = measure_each(
            measure, dict(zip(evidence, markers, strict=True)), options.level, rows
        )
        twins = contrasts.twin_keys()
        joint = measured.covariance(list(terms.values()), twins)
        contrasts = Contrasts(terms, sizes, options, joint, rankings=twins)
        designed = list(terms.values()) if designed else ()
    comparison = Comparison(
        FrozenMapping({marker.name: Roc(marker, dataset.sample) for marker in markers}),
        None,
        replace(contrasts, designed=designed),
        dataset.sample,
        provenance=options.provenance(dataset.sample),
        _parts=None if parts is None else (parts[0], parts[1]),
        _estimates=estimates,
    )
    return comparison.as_yes_no_tests(dataset)


def _independent_replicates(markers: Mapping[str, Marker], options: ComparisonOptions) -> Any:
    columns = [
        resampling.Units.of(marker.steps("The bootstrap"), marker.source.rows).areas(
            options.resamples, options.seed + (place << 54), track
        )
        for place, marker in enumerate(markers.values())
    ]
    return np.column_stack([column[: min(map(len, columns))] for column in columns])


def _shared_covariance(
    terms: Sequence[Term], linearized: Sequence[Linearized], clusters: Sequence[Array]
) -> Floats:
    errors = np.sqrt([term.variance for term in terms])
    covariance = cluster_correlation(linearized, clusters)
    covariance *= errors
    covariance *= errors[:, None]
    return covariance


def group_comparison(
    groups: Subgroups,
    score: str,
    sample: Sample,
    options: ComparisonOptions,
    cutoff: Cutoff | None = None,
) -> Comparison:
    """Compare the groups. Without a cutoff, a score that has two values is compared at its own."""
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
    uncompared = {NO_GROUP: markers.pop(NO_GROUP)} if NO_GROUP in markers else {}
    evidence: Mapping[str, Term] = {name: marker.evidence for name, marker in markers.items()}
    shared = replicates = estimates = terms = at = None
    if isinstance(options.measure, Measure):
        estimates, terms = measure_each(options.measure, markers, options.level)
        own = measure_each(options.measure, uncompared, options.level)[0]
        evidence, estimates = terms, FrozenMapping({**estimates, **own})
    if groups.clusters is not None and markers:
        if options.method == "bootstrap":
            raise InputError(
                "Some clusters have rows in several groups, which the bootstrap of groups cannot "
                'honour. Use `method` "auto".',
                "method",
            )
        clusters = [groups.clusters[name] for name in markers]
        found = [
            terms[name].found if terms else each.influences[0] for name, each in markers.items()
        ]
        shared = partial(_shared_covariance, list(evidence.values()), found, clusters)
        remarks.append("Some clusters have rows in several groups; the differences allow for that.")
    if options.method == "bootstrap" and markers:
        replicates = _independent_replicates(markers, options)
    sizes = [marker.sizes[0] for marker in markers.values()]
    if cutoff is None and markers:
        cutoff = yes_no_cutoff([curve.marker for curve in curves.values()])
    if cutoff is not None and markers:
        cutoffs = dict.fromkeys(markers, cutoff)
        at = GroupsAtCutoff(markers, cutoffs, options.table_options, groups.clusters)
    contrasts = Contrasts(
        evidence, sizes, options, replicates=replicates, shared=shared, at_cutoffs=at
    )
    return Comparison(
        FrozenMapping(curves),
        groups.column,
        contrasts,
        sample,
        tuple(remarks),
        provenance=options.provenance(sample),
        _estimates=estimates,
    )
