"""The AUC of a model with several classes."""

from typing import Any, Unpack

import numpy as np

from rocwise.analyses.common.declared import declared
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.multiclass.classes import load_classes
from rocwise.analyses.multiclass.declaration import AVERAGE, MULTICLASS
from rocwise.analyses.multiclass.result import Multiclass
from rocwise.core.arrays import Floats, Mask
from rocwise.core.errors import InputError
from rocwise.core.threads import stream_threads
from rocwise.data.request import DataOptions, Spec, named_scores
from rocwise.options.inference import LEVEL, METHOD
from rocwise.stats.averages.multiclass import Mixture


@declared(MULTICLASS)
def multiclass(
    truth: Spec,
    scores: Any,
    *,
    average: str = AVERAGE.default,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    **options: Unpack[DataOptions],
) -> Multiclass:
    """Return each class's AUC against the rest, and their average, with intervals.

    Parameters
    ----------
    scores
        A mapping from each class to its score (a column name or values), or a frame or list of
        columns that are named as the classes. A class with no rows is left out, with a note.
    average
        "hand-till" (over pairs of classes), "macro" or "weighted" (each against the rest).
    method
        "auto", or "textbook" for the estimate ± z·SE with no guard.
    **options
        See `DataOptions`.
    """
    if isinstance(scores, np.ndarray):
        raise InputError(
            "Scores are matched to classes by name, and an array has no names. Pass "
            "dict(zip(model.classes_, proba.T)).",
            "scores",
        )
    named = named_scores(scores, options.get("data"))
    classes = load_classes(truth, named, options)
    design, sample = classes.dataset.design, classes.dataset.sample
    mixture = Mixture(design, list(classes.masks.values()), average)
    names, curves = list(classes.masks), {}

    def against_rest(place: int) -> tuple[Roc, Mask, float, list[Floats]]:
        name = names[place]
        rest = classes.dataset.masks[0] & ~classes.masks[name]
        dataset = classes.against(name, rest)
        marker, ranking = dataset.ranked(name)
        return Roc(marker, dataset.sample), rest, *mixture.measure(place, rest, ranking.rows)

    measured = stream_threads(against_rest, range(len(names)), elements=design.n_rows)
    for place, (curve, rest, auc, influences) in enumerate(measured):
        curves[names[place]] = curve
        mixture.add(place, rest, auc, influences)
    return Multiclass.of(curves, mixture, average, level, method, classes.absent, sample)
