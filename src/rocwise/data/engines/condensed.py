"""The surveys of all parts as one small table, to which the rules of rows in memory apply.

The table has a row for each `RowKind`, which stands for all the rows of that kind and has their
mean weight.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocwise.core.arrays import Array
from rocwise.data.column import Column, Columns
from rocwise.data.engines.parts import PartSurvey, RowKind
from rocwise.data.labels import one_class_error, shown
from rocwise.data.request import DataRequest
from rocwise.data.rows import FEW_CLUSTERS, CheckedRows, check_rows


def _labelled(name: str, texts: Sequence[str | None], order: Sequence[str] | None) -> Column:
    labels = dict.fromkeys([*map(shown, order or ()), *(text or "" for text in texts)])
    codes = {label: code for code, label in enumerate(labels)}
    values = np.array([codes[text or ""] for text in texts])
    missing = np.array([text is None for text in texts])
    return Column(name, values, missing, list(labels), ordered=bool(order), coded=missing)


def _totals(surveys: Sequence[PartSurvey]) -> dict[RowKind, Array]:
    totals: dict[RowKind, Array] = {}
    for survey in surveys:
        for kind, own in zip(survey.kinds, survey.totals, strict=True):
            totals[kind] = totals[kind] + own if kind in totals else own
    return totals


def _clusters(surveys: Sequence[PartSurvey], kinds: Sequence[RowKind]) -> list[Array]:
    found = dict.fromkeys(kinds, np.empty(0, np.int64))
    for survey in surveys:
        for kind, code in survey.kinds.items():
            if len(found[kind]) < FEW_CLUSTERS and code in survey.clusters:
                found[kind] = np.union1d(found[kind], survey.clusters[code])
    return list(found.values())


def condensed_rows(
    request: DataRequest, surveys: Sequence[PartSurvey], origin: Columns
) -> tuple[CheckedRows, Mapping[RowKind, int]]:
    """Return the checked table, and the position of each kind in it. `origin` has its notes."""
    if not surveys:
        raise one_class_error("data", 0, 0)
    totals = _totals(surveys)
    kinds, (repeats, *counts) = list(totals), np.array(list(totals.values())).T
    orders = set().union(*(survey.group_orders for survey in surveys))
    groups = zip(*(kind.groups for kind in kinds), strict=True)
    columns, subjects = [], sum(counts[:-1]) if len(counts) > 1 else repeats
    for at, (need, name) in enumerate(zip(request.all_needs, surveys[0].names, strict=True)):
        if need.role == "outcome":
            columns.append(_labelled(name, [kind.outcome for kind in kinds], None))
        elif need.role == "group":
            own = [order for place, order in orders if place == at]
            columns.append(_labelled(name, next(groups), own[0] if len(own) == 1 else None))
        elif need.role == "count":
            columns.append(Column(name, counts.pop(0)))
        elif need.role == "weight":
            mean = np.divide(counts.pop(), subjects, out=np.ones(len(kinds)), where=subjects > 0)
            columns.append(Column(name, mean * [at not in kind.gaps for kind in kinds]))
        else:
            columns.append(Column(name, np.where([at in kind.gaps for kind in kinds], np.nan, 0)))

    def locate(position: int) -> str:
        key = kinds[position].outcome, kinds[position].gaps
        return next(survey.places[key] for survey in surveys if key in survey.places)

    table = replace(origin, columns=columns, locate=locate, repeats=repeats.astype(np.int64))
    table = replace(table, clusters=_clusters(surveys, kinds))
    # The scores have been checked, and all that is left of them is their gaps.
    rows = check_rows(replace(request, options=request.options | {"score_order": None}), table)
    return rows, {kind: at for at, kind in enumerate(kinds)}
