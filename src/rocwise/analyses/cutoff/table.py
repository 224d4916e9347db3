"""Every cutoff of a curve with its measures."""

import math

import numpy as np

from rocwise.analyses.cutoff.figures import ScoreAxis, distribution_figure
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.cutoff.rounding import printed
from rocwise.core.arrays import Array
from rocwise.core.counts import Cutoffs
from rocwise.core.sorting import in_pieces
from rocwise.document import CutoffTable
from rocwise.samples.marker import Marker
from rocwise.samples.sample import Sample
from rocwise.stats.cutoffs.two_by_two import measures


def cutoff_columns(marker: Marker, cutoffs: Cutoffs, prevalence: float | None) -> dict[str, Array]:
    _, tp, fp = cutoffs
    # The last row calls everyone, and so holds the totals as these sums round them.
    cells = {"tp": tp, "fp": fp, "fn": tp[-1] - tp, "tn": fp[-1] - fp}
    found = {name: np.empty(len(tp)) for name in measures(0, 0, 0, 0, None)}

    def fill(rows: slice) -> None:
        for name, values in measures(
            **{name: each[rows] for name, each in cells.items()}, prevalence=prevalence
        ).items():
            found[name][rows] = values

    in_pieces(fill, len(tp))
    return {"cutoff": marker.scale.to_cutoffs(cutoffs.keys), **cells, **found}


def _with_point(marker: Marker, cutoffs: Cutoffs, point: OperatingPoint) -> tuple[Cutoffs, int]:
    """Return the cutoffs with the point's own, in place of one with its table, and its row."""
    called, own = cutoffs.tp + cutoffs.fp, point.tp + point.fp
    row = int(np.abs(called - own).argmin())
    if not own:
        return cutoffs, row
    if np.isclose(called[row], own, rtol=1e-12, atol=0):
        if cutoffs.keys.dtype.kind != "f":
            return cutoffs, row
        cutoffs = Cutoffs(*(np.delete(each, row) for each in cutoffs))
    else:
        row = int(called.searchsorted(own))
    position = marker.scale.position(point.cutoff)
    if cutoffs.keys.dtype.kind != "f":
        position = (math.ceil if marker.scale.direction == "higher" else math.floor)(position)
    key = marker.scale.to_keys(np.array([position], cutoffs.keys.dtype))
    added = (key[0], point.tp, point.fp)
    return Cutoffs(
        *(np.insert(old, row, new) for old, new in zip(cutoffs, added, strict=True))
    ), row


def cutoff_table(
    marker: Marker, sample: Sample, point: OperatingPoint | None, label: str, most_rows: int
) -> CutoffTable:
    total = marker.source.summary().n_distinct
    cutoffs = marker.thinned(most_rows if total <= most_rows else most_rows - 1)
    chosen = 0
    if point is not None:
        cutoffs, chosen = _with_point(marker, cutoffs, point)
    axis, prevalence = ScoreAxis(marker), point.prevalence if point else None

    def texts() -> list[str]:
        found = printed(marker, cutoffs.keys)
        if point is not None and point.tp + point.fp:
            found[chosen] = point.printed_cutoff
        return found

    return CutoffTable(
        name=label,
        score=marker.name,
        operator=marker.scale.operator,
        columns=cutoff_columns(marker, cutoffs, prevalence),
        chosen=chosen,
        total=total,
        positions=axis.of_keys(cutoffs.keys),
        distribution=distribution_figure(axis, sample, None, label),
        prevalence=prevalence,
        printed=texts,
    )
