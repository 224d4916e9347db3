"""The analysis of a multi-reader, multi-case study."""

from typing import Any, Unpack

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.readers.declaration import MEASURE, READERS
from rocwise.analyses.readers.design import lay_out, place_of, require_cases
from rocwise.analyses.readers.inference import Inference
from rocwise.analyses.readers.measure import check_cutoffs, measure_of
from rocwise.analyses.readers.result import ReaderStudy
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.core.scale import Cutoff
from rocwise.data.load import load_rows
from rocwise.data.request import DESIGN, DataOptions, DataRequest, Need, Spec
from rocwise.options.inference import ADJUST, LEVEL, METHOD
from rocwise.stats.readers import Panel


def _are_calls(ratings: Array) -> bool:
    return bool(((ratings == ratings.min()) | (ratings == ratings.max())).all())


@declared(READERS)
def readers(
    truth: Spec,
    score: Spec,
    *,
    reader: Spec,
    case: Spec,
    modality: Spec = None,
    measure: str = MEASURE.default,
    cutoff: Cutoff | None = None,
    fixed_readers: bool = False,
    standalone: Any = None,
    standalone_cutoff: Cutoff | None = None,
    margin: float | None = None,
    reference: Any = None,
    method: str = METHOD.default,
    adjust: str = ADJUST.default,
    level: float = LEVEL.default,
    **options: Unpack[DataOptions],
) -> ReaderStudy:
    """Compare modalities, or an algorithm with readers, allowing for both readers and cases.

    Parameters
    ----------
    truth, score, reader, case, modality
        One row for each reading. Every reader reads every case with every modality, or each block
        of readers its own cases. Without `modality` there is one, named "readers".
    measure, cutoff
        "auc"; or "sensitivity" or "specificity", with the first rating that is a positive call.
    fixed_readers
        Conclude about these readers alone, and not about readers in general.
    standalone, standalone_cutoff
        The reader that is an algorithm, and its cutoff if that is not the readers'. It reads each
        case once, or once with each modality, and is compared with the mean of the others.
    margin, reference
        The loss that still counts as non-inferior; and the modality that is second in its pairs.
    method
        "auto"; or "textbook", as in MRMCaov: one pooled variance for all pairs, and no guard.
    adjust
        "holm" or "none", for the p-values of several pairs.
    **options
        See `DataOptions`. Clusters, weights and frequencies are refused.
    """
    for option in DESIGN:
        if options.get(option) is not None:
            raise InputError(
                f"A reader study takes no `{option}`: each row is one reading, and the cases are "
                "independent and count alike. Leave it out.",
                option,
            )
    if fixed_readers not in (True, False):
        raise InputError(
            f"`fixed_readers` is {fixed_readers!r}. Set it to True or False.", "fixed_readers"
        )
    check_cutoffs(measure, cutoff, standalone, standalone_cutoff)
    needs = [Need("truth", "outcome", truth), Need("score", "score", score)]
    needs += [Need("reader", "label", reader), Need("case", "identifier", case)]
    needs += [Need("modality", "label", modality)] * (modality is not None)
    rows = load_rows(DataRequest(needs, options), "A reader study").analysed()
    try:
        design = lay_out(rows, standalone)
    except InputError as error:
        error.append(*(each.note for each in rows.account.exclusions))
        raise
    names = design.modalities
    for option, given, arms in (("margin", margin, design.arms), ("reference", reference, names)):
        if given is not None and len(arms) < 2:
            raise InputError(f"There is one modality, so `{option}` has no use. Omit it.", option)
    second = None if reference is None else place_of(reference, names, "reference", "modalities")
    measured = measure_of(design, measure, cutoff, standalone_cutoff)
    require_cases(design, measured.classes)
    if margin is not None and measure == "auc" and _are_calls(rows["score"].values):
        raise InputError(
            f"{design.score} has two values, so a `margin` on its AUC could hide a loss of "
            "sensitivity behind a gain in specificity. Set `measure` to each of those in turn.",
            "measure",
        )
    panel = Panel.join([measured.of(block) for block in design.blocks])
    found = Inference(design, measured, panel, bool(fixed_readers), level, method == "textbook")
    alone = enumerate(design.algorithm, len(names))
    return ReaderStudy(
        modalities=FrozenMapping({name: found.mean(arm) for arm, name in enumerate(names)}),
        standalone=FrozenMapping({name: found.as_one_reader(arm) for arm, name in alone}),
        pairs=tuple(found.pairs(second, margin, adjust)),
        margin=margin,
        inference=found,
        provenance=design.sample.provenance(),
    )
