"""Make the comparison of a dataset's scores, or of its groups."""

from collections.abc import Mapping, Sequence
from functools import partial

from rocwise.analyses.common.percentile import Percentile
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.differences.at_cutoff import GroupsAtCutoff, yes_no_cutoff
from rocwise.analyses.differences.estimates import Estimates
from rocwise.analyses.differences.measures import Measure, bootstraps, measure_each, resample_each
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.core.errors import InputError, UndefinedError
from rocwise.core.scale import Cutoff
from rocwise.data.labels import one_class_error
from rocwise.data.names import NO_GROUP
from rocwise.samples.dataset import BOOTSTRAP, Dataset, Subgroups
from rocwise.samples.marker import Marker, products_of
from rocwise.samples.sample import Sample
from rocwise.stats.curves import measure_terms as measured
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.differences import Joint
from rocwise.stats.inference.influence import Linearized
from rocwise.stats.inference.recipe import Term, Uncertainty


def with_constant_scores(joint: Joint, aucs: Mapping[str, Term]) -> Joint:
    """Mark the scores that tie all rows, whose AUC is one half in any sample."""
    tied = (not x.uncertainty.variance and abs(x.value - 0.5) < 1e-12 for x in aucs.values())
    return joint._replace(constant=[place for place, each in enumerate(tied) if each])


def _twins(aucs: Sequence[Term], joint: Joint) -> list[bytes]:
    """Return keys that are equal for scores whose curves cannot differ."""

    def alike(i: int, j: int) -> bool:
        gap = joint.difference(aucs, i, j)
        return not gap.se and gap.limits(1.0) == (0, 0)

    firsts = (next((i for i in range(j) if alike(i, j)), j) for j in range(len(aucs)))
    return [str(first).encode() for first in firsts]


def paired_comparison(
    dataset: Dataset, options: ComparisonOptions, whole: Comparison | None = None
) -> Comparison:
    """Compare the scores. Those that have two values are also compared as yes/no tests.

    A subgroup takes the cutoffs of `whole`, the comparison of all rows.
    """
    measure, resampled = options.measure, bootstraps(options.method, options.measure)
    purpose = f"Comparing the {measure.label}" if measure else BOOTSTRAP
    paired = dataset.paired(resampled=resampled or bool(measure), purpose=purpose)
    markers, joint, parts, rows = paired
    # Without a design, the joint already holds each AUC's variance.
    terms: Mapping[str, Term] = {
        marker.name: marker.evidence
        if marker.design_option
        else EstimatedAuc.of_variance(marker.auc, float(variance), *marker.effective_sizes)
        for marker, variance in zip(markers, joint.covariance.diagonal(), strict=True)
    }
    replicates = estimates = None
    if rows and resampled:
        replicates = resample_each(
            measure, markers, rows, Percentile(options.resamples, options.seed)
        )
    if rows and isinstance(measure, Measure):
        named = dict(zip(terms, markers, strict=True))
        estimates, own = measure_each(measure, named, options.level, rows, options.percentile)
        terms, joint = own, measured.joint(list(own.values()), _twins(list(terms.values()), joint))
    else:
        joint = with_constant_scores(joint, terms)
    contrasts = Estimates(terms, options, joint, [dataset.sizes[0]] * len(markers), replicates)
    comparison = Comparison(
        FrozenMapping({marker.name: Roc(marker, dataset.sample) for marker in markers}),
        None,
        contrasts,
        dataset.sample,
        provenance=options.provenance(dataset.sample),
        _parts=None if parts is None else (parts[0], parts[1]),
        _estimates=estimates,
    )
    return whole.of_group(comparison, dataset) if whole else comparison.as_yes_no_tests(dataset)


def _shared_joint(
    groups: Sequence[Marker],
    spreads: Sequence[Uncertainty],
    found: Sequence[Linearized] | None,
    textbook: bool,
) -> Joint:
    sums = products_of(groups, found) if found else groups[0].group_products(groups)
    return Joint.of_groups(spreads, sums, textbook=textbook)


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
        measure, level, percentile = options.measure, options.level, options.percentile
        estimates, terms = measure_each(measure, markers, level, (), percentile)
        own = measure_each(measure, uncompared, level, (), percentile)[0]
        evidence, estimates = terms, FrozenMapping({**estimates, **own})
    if groups.share_clusters and markers:
        if options.method == "bootstrap":
            raise InputError(
                "Some clusters have rows in several groups, which the bootstrap of groups cannot "
                'honour. Use `method` "auto".',
                "method",
            )
        spreads = [each.uncertainty for each in evidence.values()]
        found = [each.found for each in terms.values()] if terms else None
        shared = partial(_shared_joint, [*markers.values()], spreads, found, options.is_classic)
        if any(each.source.lazy for each in markers.values()):
            # Now, since a pickled result has no rows.
            shared = partial(Joint._make, shared())
        remarks.append("Some clusters have rows in several groups; the differences allow for that.")
    # Groups that share clusters cannot be resampled apart, so their textbook interval is Wald's.
    if bootstraps(options.method, options.measure) and markers and not groups.share_clusters:
        drawn = Percentile(options.resamples, options.seed)
        replicates = resample_each(options.measure, markers.values(), (), drawn)
    sizes = [marker.sizes[0] for marker in markers.values()]
    yes = yes_no_cutoff([curve.marker for curve in curves.values()]) if markers else None
    if markers and (cutoff := yes if cutoff is None else cutoff) is not None:
        cutoffs, yes_no = dict.fromkeys(markers, cutoff), frozenset(() if yes is None else markers)
        at = GroupsAtCutoff(markers, cutoffs, options.table_options, yes_no, groups.share_clusters)
    contrasts = Estimates(evidence, options, shared, sizes, replicates, at)
    return Comparison(
        FrozenMapping(curves),
        groups.column,
        contrasts,
        sample,
        tuple(remarks),
        provenance=options.provenance(sample),
        _estimates=estimates,
    )
