"""The AUC of a model with several classes."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocwise.analyses.common.averages import SUBJECTS, estimate_by, own_auc, refuse_shared_scores
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.common.groups import Groups, by_need
from rocwise.analyses.common.report import AnalysisOptions
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.multiclass.declaration import AVERAGE, MULTICLASS
from rocwise.analyses.multiclass.result import Multiclass
from rocwise.core.arrays import Floats, Mask
from rocwise.core.errors import InputError, UndefinedError, listing
from rocwise.core.folding import fold
from rocwise.core.threads import stream_threads
from rocwise.data.checks import CheckedColumn
from rocwise.data.codes import dense_codes
from rocwise.data.column import explaining
from rocwise.data.labels import refuse_joined
from rocwise.data.load import load_rows
from rocwise.data.names import named_after
from rocwise.data.request import DataRequest, Need, Spec, named_columns, named_scores, needs_of
from rocwise.data.rows import CheckedRows
from rocwise.data.tensors import from_tensor
from rocwise.options.inference import LEVEL, METHOD
from rocwise.samples.memory import MemoryDataset
from rocwise.samples.sample import Sample
from rocwise.stats.averages.multiclass import Mixture


def _class_masks(rows: CheckedRows, named: Collection[str], kept: Mask) -> dict[str, Mask]:
    """Return the rows of each class that has any, by the name of its score."""
    outcome = rows["truth"]
    labels = outcome.labels or ()
    places = {fold(label): code for code, label in enumerate(labels)}
    wanted = set(map(fold, named))
    if places.keys() - wanted or len(wanted) != len(named) or len(wanted) < 2:
        refuse_joined(outcome.name, labels)
        with explaining(rows.table.assumed):
            raise InputError(
                f"{outcome.name} has the classes {listing(map(repr, labels))}, but the scores "
                f"are for {listing(map(repr, named))}. Give one score for each of two or more "
                "classes: name the columns alike, as p_cat and p_dog, or say in `scores` which "
                "class each is for.",
                "score",
            )
    masks = {x: kept & (outcome.values == places[fold(x)]) for x in named if fold(x) in places}
    return {name: mask for name, mask in masks.items() if mask.any()}


def _check_numbered(outcome: CheckedColumn, n_columns: int) -> None:
    """Refuse a matrix of scores, unless the classes are exactly the numbers of its columns."""
    labels = outcome.labels or ()
    if set(map(fold, labels)) != set(map(fold, range(n_columns))):
        raise InputError(
            f"`scores` is a matrix, so its columns are for the classes 0 to {n_columns - 1}, but "
            f"{outcome.name} has {listing(map(repr, labels))}. Name each column's class: pass "
            "dict(zip(model.classes_, proba.T)) or, for classes from 0, dict(enumerate(proba.T)).",
            "scores",
        )


def _analyse(
    rows: CheckedRows, classes: Mapping[str, str], average: str, level: float, method: str
) -> Multiclass:
    outcome, design = rows["truth"], rows.design
    scores = {classes.get(name, name): x for name, x in rows.several("score").items()}
    kept = outcome.values >= 0 if rows.kept is None else rows.kept
    masks = _class_masks(rows, scores, kept)
    absent = tuple(name for name in scores if name not in masks)
    if len(masks) < 2:
        raise UndefinedError(
            f"No row of {outcome.name} is of class {listing(map(repr, absent))}, which leaves "
            "nothing to tell apart. An AUC needs rows of two or more classes."
        )
    if design.cluster is not None:
        design = design._replace(cluster=dense_codes(design.cluster)[1])
    sample = Sample.of(rows.account, outcome.name, "", "")
    mixture, names, curves = Mixture(design, list(masks.values()), average), list(masks), {}

    def against_rest(place: int) -> tuple[Roc, Mask, float, list[Floats]]:
        name = names[place]
        rest, own = kept & ~masks[name], replace(sample, positive=name, negative="the rest")
        marker, ranking = MemoryDataset(own, (masks[name], rest), scores, design).ranked(name)
        return Roc(marker, own), rest, *mixture.measure(place, rest, ranking.rows)

    measured = stream_threads(against_rest, range(len(names)), elements=design.n_rows)
    for place, (curve, rest, auc, influences) in enumerate(measured):
        curves[names[place]] = curve
        mixture.add(place, rest, auc, influences)
    markers = [curve.marker for curve in curves.values()]
    found = mixture.average([None if each.too_thin else each.evidence for each in markers])
    return Multiclass(
        FrozenMapping(curves),
        FrozenMapping({each.name: own_auc(each, level, method) for each in markers}),
        estimate_by(found, level, method) if found else BareEstimate(mixture.auc),
        average,
        absent,
        level,
        sample,
        provenance=sample.provenance(),
    )


@declared(MULTICLASS)
def multiclass(
    truth: Spec,
    scores: Any,
    *,
    by: Spec = None,
    average: str = AVERAGE.default,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    **options: Unpack[AnalysisOptions],
) -> Multiclass:
    """Return each class's AUC against the rest, and their average, with intervals.

    Parameters
    ----------
    scores
        A mapping from each class to its score (a column name or values), or a frame or list of
        columns that are named after the classes, such as p_cat and p_dog. A class with no rows is
        left out, with a note. For classes numbered from 0, also a matrix or a tensor.
    by
        The column of subgroups. Each is averaged over the classes that it has.
    average
        "hand-till" (over pairs of classes), "macro" or "weighted" (each against the rest).
    method
        "auto", or "textbook" for the estimate ± z·SE with no guard.
    **options
        See `AnalysisOptions`.
    """
    if is_matrix := isinstance(matrix := from_tensor(scores, "scores"), np.ndarray):
        columns = named_columns(matrix, None, "scores").values()
        scores = {str(place): column for place, column in enumerate(columns)}
    for option in ("positive", "negative"):
        if options.get(option) is not None:
            raise InputError(f"With several classes there is no `{option}`. Leave it out.", option)
    needs = needs_of("score", "score", named_scores(scores, options.get("data")))
    request = DataRequest([Need("truth", "label", truth), *needs, *by_need(by)], options)
    rows = load_rows(request, "A multiclass analysis")
    if is_matrix:
        _check_numbered(rows["truth"], len(scores))
    refuse_shared_scores(request, rows.columns)
    titles = rows.several("score").keys()
    classes = {} if isinstance(scores, Mapping) else named_after(rows["truth"].labels or (), titles)

    def analyse(part: CheckedRows) -> Multiclass:
        return _analyse(part, classes, average, level, method)

    return analyse(rows).with_groups(Groups.of(rows, analyse, SUBJECTS))
