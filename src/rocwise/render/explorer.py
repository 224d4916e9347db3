"""The data behind the cutoff slider. Its script only looks up rows and scales them to pixels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rocwise.core.arrays import Array
from rocwise.document import Bars, CutoffTable
from rocwise.render.text import cell_text, clean, exact, number, shorten

# The columns of a CutoffTable, as people call them.
MEASURE_LABELS = {
    "cutoff": "Cutoff",
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "lr_positive": "LR+",
    "lr_negative": "LR−",
    "odds_ratio": "Odds ratio",
    "youden": "Youden's J",
    "f1": "F1",
    "mcc": "MCC",
}
COUNTS = ("tp", "fp", "fn", "tn")
_SHOWN = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "youden")


def measure_labels(table: CutoffTable) -> dict[str, str]:
    """Name the columns of a table. Predictive values say at which prevalence, if one was stated."""
    if table.prevalence is None:
        return MEASURE_LABELS
    stated = f" at prevalence {table.prevalence * 100:.10g}%"
    return MEASURE_LABELS | {key: MEASURE_LABELS[key] + stated for key in ("ppv", "npv")}


def _name(text: str) -> str:
    return shorten(clean(text), 80)


def _drawn(values: Array) -> list[float | None]:
    return [None if math.isnan(value) else value for value in np.round(values, 4).tolist()]


def explorer_data(table: CutoffTable) -> dict[str, Any]:
    """Return one curve's rows as finished text, and its places as shares of each axis."""
    from rocwise.render.ticks import tick_locator

    axis = table.distribution.x
    bars = [layer for layer in table.distribution.layers if isinstance(layer, Bars)]
    edges = np.concatenate([each.edges for each in bars])
    low, high = axis.limits or (float(edges.min()), float(edges.max()))
    scale: Callable[[Any], Any] = np.log if axis.log else np.asarray

    def share(values: Any) -> list[float | None]:
        inside = scale(np.clip(np.asarray(values, dtype=float), low, high)) / 2
        span = scale(high) / 2 - scale(low) / 2  # Halved, so that the widest range stays finite.
        return _drawn((inside - scale(low) / 2) / (span or 1.0))

    ticks, positions = axis.ticks, table.positions
    if ticks is not None:
        # A category is called as a whole, so its cutoff stands at the edge of its bar.
        edges = bars[0].edges
        positions = edges[edges.searchsorted(positions) - (table.operator == ">=")]
    else:
        places = tick_locator(low, high, log=axis.log).tick_values(low, high)
        ticks = {place: f"{place:,.10g}" for place in places if low <= place <= high}
    named = list(ticks)[:: math.ceil(len(ticks) / 10) or 1]
    tallest = max(float(np.max(each.heights)) for each in bars) or 1.0
    columns, labels = table.columns, measure_labels(table)
    cutoffs = columns["cutoff"]
    # As Python floats, 32-bit scores would gain digits that the user never wrote.
    shown = table.printed() or (cutoffs if cutoffs.dtype == np.float32 else cutoffs.tolist())
    return {
        "name": _name(table.name),
        "score": _name(table.score),
        "operator": "≥" if table.operator == ">=" else "≤",
        "chosen": int(table.chosen),
        "total": int(table.total),
        "cutoffs": [_name(each) if isinstance(each, str) else exact(each) for each in shown],
        "counts": {key: [cell_text(each) for each in columns[key].tolist()] for key in COUNTS},
        "measures": [
            [labels[key], [number(each) for each in columns[key].tolist()]]
            for key in _SHOWN
            if key in columns
        ],
        "places": {key: _drawn(columns[key]) for key in ("sensitivity", "specificity", "ppv")},
        "positions": share(positions),
        "precision": labels["ppv"],
        "axis": _name(axis.label),
        "heightAxis": _name(table.distribution.y.label),
        "ticks": list(zip(share(named), (_name(ticks[each]) for each in named), strict=True)),
        "bars": [
            {
                "label": _name(each.label),
                "edges": share(each.edges),
                "heights": _drawn(each.heights / tallest),
            }
            for each in bars
        ],
    }
