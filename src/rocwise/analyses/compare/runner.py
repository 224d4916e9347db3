"""One command and one form for both comparisons: of scores, and of groups."""

from collections.abc import Callable, Sequence
from typing import Any

from rocwise.analyses.compare.function import compare_groups
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.grouped.declaration import WEIGHTS
from rocwise.core.errors import InputError


def run(
    compare: Callable[..., Comparison],
    *,
    scores: Sequence[str],
    by: str | None = None,
    **arguments: Any,
) -> Comparison:
    if by is None or len(scores) > 1:
        return compare(scores=scores, by=by, **arguments)
    within, weights = arguments.pop("within", None), arguments.pop("weights", WEIGHTS.default)
    if within is not None or weights != WEIGHTS.default:
        raise InputError("`within` and `weights` compare scores. Give two or more.", "scores")
    return compare_groups(score=scores[0], by=by, **arguments)
