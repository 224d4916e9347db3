"""The AUC of a model with several labels for each row."""

from typing import Any, Unpack

from rocwise.analyses.common.averages import SUBJECTS
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.deferred import DeferredEstimate
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.common.groups import Groups
from rocwise.analyses.common.report import AnalysisOptions
from rocwise.analyses.multilabel.averages import Averaged
from rocwise.analyses.multilabel.declaration import AVERAGE, MULTILABEL
from rocwise.analyses.multilabel.labels import LabelRows, load_labels
from rocwise.analyses.multilabel.result import Multilabel
from rocwise.core.errors import InputError, UndefinedError
from rocwise.data.request import Spec
from rocwise.options.inference import LEVEL, METHOD


@declared(MULTILABEL)
def multilabel(
    truth: Any,
    scores: Any,
    *,
    by: Spec = None,
    average: str = AVERAGE.default,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    **options: Unpack[AnalysisOptions],
) -> Multilabel:
    """Return the AUC of each label and their average, with intervals that wait until read.

    Parameters
    ----------
    truth, scores
        Two tables of one shape, with a column for each label: matrices, tensors, frames,
        mappings, or lists of columns in `data`. Columns pair by name if all match, as cat does
        p_cat, and otherwise by position. A label with one class is skipped, and named.
    by
        The column of subgroups. Each is averaged over the labels that have both classes in it.
    average
        "macro" (each label equally), "weighted" (by its positives) or "micro" (all cells as one
        curve, those of skipped labels too).
    method
        "auto", or "textbook" for the estimate ± z·SE with no guard.
    **options
        See `AnalysisOptions`. Here `missing="drop"` leaves out a cell, not its row.
    """
    if average == "micro" and options.get("frequency") is not None:
        raise InputError(
            "The micro average cannot honour `frequency`. Repeat the rows, or set `average` to "
            '"macro" or "weighted".',
            "frequency",
        )

    def analyse(cells: LabelRows) -> Multilabel:
        averaged = Averaged(cells, average, level, method)
        if not averaged.used:
            raise UndefinedError(
                "No label has both a positive and a negative row, so none has an AUC."
            )
        value = averaged.value
        auc = (
            DeferredEstimate.later(value, level, averaged.interval)
            if averaged.has_interval
            else BareEstimate(value)
        )
        return Multilabel(auc, averaged, provenance=cells.sample.provenance())

    cells, rows = load_labels(truth, scores, by, options)
    whole = analyse(cells)
    return whole.with_groups(Groups.of(rows, lambda part: analyse(cells.of_group(part)), SUBJECTS))
