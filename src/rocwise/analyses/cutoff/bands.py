"""Likelihood ratios by band of a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.estimate import Estimate, cell_of, percent, with_interval
from rocwise.analyses.common.result import Result, frame
from rocwise.analyses.cutoff.choice import tables_between
from rocwise.analyses.cutoff.operating_point import TableOptions, ratio_cell
from rocwise.core.counts import Mass
from rocwise.core.errors import InputError, UndefinedError, listing, respell
from rocwise.core.scale import Cutoff
from rocwise.data.request import several
from rocwise.document import Document, Section, Table
from rocwise.samples.marker import Marker, cutoff_text
from rocwise.stats.inference.method import describe

if TYPE_CHECKING:
    from polars import DataFrame

MOST_BANDS = 100
# A numeric score with at most this many values is a rating, and each value a band.
_MOST_RATINGS = 20


def _own_edges(marker: Marker) -> list[Cutoff]:
    """Return the edges that give each category, or each value of a rating, its own band."""
    if marker.scale.order is not None:
        return list(marker.scale.order[1:])
    if (count := marker.source.summary().n_distinct) > _MOST_RATINGS:
        raise InputError(
            f"{marker.name} has {count:,} values, so its likelihood ratios need `edges`: the "
            "scores at which one band ends and the next begins.",
            "edges",
        )
    if count < 2:
        raise UndefinedError(f"{marker.name} has only one value, and so no bands.")
    values = list(marker.name_cutoffs(marker.cutoffs.keys))
    return sorted(values, key=marker.scale.position)[1:]


def _positions(marker: Marker, edges: Sequence[Cutoff]) -> list[int | float]:
    if not 0 < len(edges) < MOST_BANDS:
        raise InputError(
            f"{marker.name} has {len(edges):,} `edges`, but it takes from 1 to {MOST_BANDS - 1}.",
            "edges",
        )
    try:
        positions = [marker.scale.threshold(edge).position for edge in edges]
    except InputError as error:
        message = respell(error.marked, {"cutoff": "One of `edges`"}, keep_marks=True)
        raise InputError(message, "edges") from None
    if any(low >= high for low, high in pairwise(positions)):
        raise InputError(
            f"The `edges` of {marker.name} are {listing(edges)}. Give each once, lowest first.",
            "edges",
        )
    return positions


def _labels(marker: Marker, edges: Sequence[Cutoff], *, of_values: bool) -> tuple[str, ...]:
    texts = list(map(cutoff_text, edges))
    if marker.scale.order is not None:
        order = list(map(cutoff_text, marker.scale.order))
        starts = [0, *(int(marker.scale.position(edge)) for edge in edges), len(order)]
        return tuple(", ".join(order[low:high]) or "none" for low, high in pairwise(starts))
    if of_values:
        return cutoff_text(
            min(marker.name_cutoffs(marker.end_keys), key=marker.scale.position)
        ), *texts
    inner = (f"{low} to < {high}" for low, high in pairwise(texts))
    return f"< {texts[0]}", *inner, f">= {texts[-1]}"


@dataclass(frozen=True, repr=False, kw_only=True)
class LikelihoodRatios(Result):
    """What each band of a score says of the class, lowest band first.

    Attributes
    ----------
    edges, labels
        The scores at which bands meet, and the bands in words. A band includes its lower edge.
    positives, negatives
        The subjects in each band, or the totals of their sampling weights.
    ratios
        The share of the positives in a band over that of the negatives; None for an empty band.
    probabilities
        The chance of the positive class in a band, at `prevalence` or else the sample's own.
    """

    score: str
    edges: tuple[Cutoff, ...]
    labels: tuple[str, ...]
    positives: tuple[Mass, ...]
    negatives: tuple[Mass, ...]
    ratios: tuple[Estimate | None, ...]
    probabilities: tuple[Estimate | None, ...]
    prevalence: float | None
    level: float
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, marker: Marker, edges: Any, table_options: TableOptions) -> "LikelihoodRatios":
        scale = marker.scale
        of_values = edges is None
        edges = _own_edges(marker) if of_values else several(edges)
        positions = _positions(marker, edges)
        if scale.order is not None:
            edges = [scale.order[int(position)] for position in positions]
        elif not of_values:
            edges = [
                x if isinstance(x, str) else at for x, at in zip(edges, positions, strict=True)
            ]
        # From the strictest end, which for "lower" is the lowest band, short of its upper edge.
        step = -1 if scale.direction == "higher" else 1
        rules = [scale.threshold(edge, inclusive=step < 0) for edge in edges[::step]]
        tables = tables_between(marker, rules, table_options.level)[::step]
        points = [table_options.point(*table) for table in tables]
        labels = _labels(marker, edges, of_values=of_values)
        empty = [name for name, x in zip(labels, points, strict=True) if not x.tp + x.fp]
        note = f"No {marker.name} is {listing(empty)}, so there is no likelihood ratio there."
        return cls(
            score=marker.name,
            edges=tuple(edges),
            labels=labels,
            positives=tuple(point.tp for point in points),
            negatives=tuple(point.fp for point in points),
            ratios=tuple(point.lr_positive for point in points),
            probabilities=tuple(point.ppv for point in points),
            prevalence=table_options.prevalence,
            level=table_options.level,
            notes=(note,) if empty else (),
        )

    def to_frame(self) -> "DataFrame":
        """Return each band's counts, and its likelihood ratio with limits, as a Polars frame."""
        counts = {"band": self.labels, "positives": self.positives, "negatives": self.negatives}
        ends = {"ratio": "value", "low": "low", "high": "high"}
        return frame(
            counts
            | {key: [getattr(x, end, None) for x in self.ratios] for key, end in ends.items()}
        )

    def table(self) -> Table:
        stated = (
            "" if self.prevalence is None else f", at a prevalence of {percent(self.prevalence)}"
        )
        measures = [with_interval(name, self.level) for name in ("Likelihood ratio", "Probability")]
        bands = zip(
            self.labels,
            self.positives,
            self.negatives,
            self.ratios,
            self.probabilities,
            strict=True,
        )
        return Table(
            ["Band", "Positives", "Negatives", *measures],
            [
                [label, m, n, ratio_cell(ratio), cell_of(probability)]
                for label, m, n, ratio, probability in bands
            ],
            f"The probability is that of the positive class in the band{stated}.",
        )

    def methods(self) -> list[str]:
        opening = (
            "The likelihood ratio of a band of scores is the LR+ of calling that band positive, "
            "and has"
        )
        return describe(opening, (each.how for each in self.ratios if each))

    def to_document(self) -> Document:
        return Document(
            title=f"Likelihood ratios by band of {self.score}",
            sections=[Section("", [self.table()])],
            notes=self.notes,
            methods=self.methods(),
            references=cited_in(self.methods()),
        )
