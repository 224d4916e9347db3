"""What the averages over classes, labels and groups share."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.groups import GroupSize
from rocwise.core.errors import InputError
from rocwise.data.checks import CheckedColumn
from rocwise.data.names import name_key
from rocwise.data.request import DataRequest, Spec, spec_name
from rocwise.samples.marker import Marker
from rocwise.stats.inference.recipe import Term

# The size of a subgroup whose rows have no one positive class.
SUBJECTS = GroupSize("n", lambda rows: f"{rows.design.n_subjects:,}")
_NO_WIDTH = "The estimated variance is zero, so the interval has no width and means nothing."


def estimate_by(term: Term, level: float, method: str) -> Estimate:
    """Return an estimate with the interval of `method`, which is "auto" or "textbook"."""
    found = Estimate.of(term.textbook() if method == "textbook" else term, level)
    return replace(found, notes=(_NO_WIDTH,)) if found.low == found.high else found


def own_auc(marker: Marker, level: float, method: str) -> Estimate | BareEstimate:
    """Return the AUC of one class or label."""
    if marker.too_thin:
        return BareEstimate(marker.auc)
    return estimate_by(marker.evidence, level, method)


def _origin(spec: Spec) -> Hashable:
    """Return what two uses of one column have in common: its name, or its place in memory."""
    if isinstance(spec, np.ndarray):
        return spec.ctypes.data, spec.strides
    return name_key(spec_name(spec, "")) or id(spec)


def refuse_shared_scores(
    request: DataRequest, columns: Sequence[CheckedColumn], owners: Mapping[str, str] | None = None
) -> None:
    """Refuse one column as two scores, unless they read it in opposite directions.

    `columns` are those of the request's needs. `owners` has each score's label, if named otherwise.
    """
    seen: dict[Hashable, int] = {}
    for at, title in request.scores.items():
        spec, column = request.needs[at].spec, columns[at]
        # A file's column has its heading as its name, however it was asked for.
        origin = _origin(spec if column.name == title else column.name)
        first = seen.setdefault((origin, request.direction(title)), at)
        if first != at and np.array_equal(columns[first].values, column.values, equal_nan=True):
            one, other = ((owners or {}).get(x, x) for x in (request.scores[first], title))
            name = spec_name(spec, "")
            raise InputError(
                f"{f'Column {name!r}' if name else 'One array'} is the score of both {one!r} and "
                f"{other!r}. Give each its own column. For one score of two classes, use "
                "`analyze`.",
                "scores",
            )
