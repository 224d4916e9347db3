"""The AUC of a model with several labels for each row."""

from typing import Any, Unpack

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.deferred import DeferredEstimate
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.multilabel.averages import Averaged
from rocwise.analyses.multilabel.declaration import AVERAGE, MULTILABEL
from rocwise.analyses.multilabel.labels import load_labels
from rocwise.analyses.multilabel.result import Multilabel
from rocwise.core.errors import InputError, UndefinedError
from rocwise.data.request import DataOptions
from rocwise.options.inference import LEVEL, METHOD


@declared(MULTILABEL)
def multilabel(
    truth: Any,
    scores: Any,
    *,
    average: str = AVERAGE.default,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    **options: Unpack[DataOptions],
) -> Multilabel:
    """Return the AUC of each label and their average, with intervals that wait until read.

    Parameters
    ----------
    truth, scores
        Two tables of one shape, with a column for each label: matrices, CPU tensors, frames,
        mappings, or lists of columns in `data`. Columns pair by name if all match, as cat does
        p_cat, and otherwise by position. A label with one class is skipped, and named.
    average
        "macro" (each label equally), "weighted" (by its positives) or "micro" (all cells as one
        curve, those of skipped labels too).
    method
        "auto", or "textbook" for the estimate ± z·SE with no guard.
    **options
        See `DataOptions`. Here `missing="drop"` leaves out a cell, not its row.
    """
    if average == "micro" and options.get("frequency") is not None:
        raise InputError(
            "The micro average cannot honour `frequency`. Repeat the rows, or set `average` to "
            '"macro" or "weighted".',
            "frequency",
        )
    averaged = Averaged(load_labels(truth, scores, options), average, level, method)
    if not averaged.used:
        raise UndefinedError("No label has both a positive and a negative row, so none has an AUC.")
    value, sample = averaged.value, averaged.rows.sample
    if not averaged.has_interval:
        return Multilabel(BareEstimate(value), averaged, provenance=sample.provenance())
    auc = DeferredEstimate.later(value, level, averaged.interval)
    return Multilabel(auc, averaged, provenance=sample.provenance())
