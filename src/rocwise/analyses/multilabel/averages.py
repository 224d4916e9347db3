"""The AUC of each label and their average, at once; and their intervals, on demand."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocwise.analyses.common.averages import estimate_by, own_auc
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.multilabel.labels import LabelRows
from rocwise.core.arrays import Floats, Mask
from rocwise.core.errors import InputError
from rocwise.core.sorting import select
from rocwise.core.source import Stratum
from rocwise.core.threads import map_threads
from rocwise.data.checks import CheckedColumn
from rocwise.samples.marker import Marker
from rocwise.samples.memory import MemoryDataset
from rocwise.stats.averages.mean_auc import LabelMean
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.influence import Linearized, n_units

# Labels are worked on this many at a time, which bounds the influences held at once.
_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Averaged:
    rows: LabelRows
    average: str
    level: float
    method: str

    @cached_property
    def sizes(self) -> dict[str, tuple[int, int]]:
        """The positive and the negative subjects of every label."""
        design, sizes = self.rows.design, {}
        subjects = Stratum(design.n_rows, design.frequency)
        for name, cells in self.rows.labels.items():
            m = subjects.select(cells.is_positive).n_subjects
            analysed = subjects if cells.kept is None else subjects.select(cells.kept)
            sizes[name] = m, analysed.n_subjects - m
        return sizes

    @cached_property
    def used(self) -> list[str]:
        """The labels with both classes."""
        return [name for name, sizes in self.sizes.items() if all(sizes)]

    @property
    def _cells(self) -> int:
        return self.rows.design.n_rows * len(self.used)

    def _auc(self, name: str) -> float:
        return self.rows.dataset(name).auc(name)

    @cached_property
    def _aucs(self) -> Floats:
        return np.array(map_threads(self._auc, self.used, elements=self._cells))

    @cached_property
    def _analysed(self) -> Mask:
        """The rows with a cell in the average."""
        analysed = np.zeros(self.rows.design.n_rows, bool)
        for name in self.rows.labels if self.average == "micro" else self.used:
            kept = self.rows.labels[name].kept
            if kept is None:
                return np.ones_like(analysed)
            analysed |= kept
        return analysed

    def _label_mean(self) -> LabelMean:
        design, by_positives = self.rows.design, self.average == "weighted"
        sizes = np.ones(len(self.used))
        if by_positives:
            mass = design.mass
            masks = (self.rows.labels[name].is_positive for name in self.used)
            sizes = np.array(
                [np.count_nonzero(x) if mass is None else mass[x].sum() for x in masks]
            )
        return LabelMean(
            design.select(self._analysed), self._aucs, sizes, by_positives=by_positives
        )

    def pooled(self, *, by_row: bool) -> Marker:
        """Return all cells as one curve. With `by_row`, those of a row or cluster move together."""
        labels, design = list(self.rows.labels.values()), self.rows.design
        scale = labels[0].score.scale
        if any(cells.score.scale != scale for cells in labels):
            raise InputError(
                "The micro average ranks all scores together, so they must share one direction and "
                'scale. Set `average` to "macro".',
                "average",
            )
        positives, negatives = map(np.concatenate, zip(*(x.masks for x in labels), strict=True))
        values = np.concatenate([cells.score.values for cells in labels])
        cluster = None
        if by_row:
            cluster = np.arange(design.n_rows) if design.cluster is None else design.cluster
        parts = (design.frequency, design.weight, cluster)
        cells = Stratum(len(values), *(x if x is None else np.tile(x, len(labels)) for x in parts))
        score = {"micro": CheckedColumn("micro", values, scale=scale)}
        return MemoryDataset(self.rows.sample, (positives, negatives), score, cells).marker("micro")

    @cached_property
    def value(self) -> float:
        return (
            self.pooled(by_row=False).auc if self.average == "micro" else self._label_mean().value
        )

    @cached_property
    def markers(self) -> dict[str, Marker]:
        def marker(name: str) -> Marker:
            return self.rows.dataset(name).marker(name)

        found = map_threads(marker, self.used, elements=self._cells)
        return dict(zip(self.used, found, strict=True))

    @cached_property
    def estimates(self) -> dict[str, Estimate | BareEstimate]:
        return {name: own_auc(x, self.level, self.method) for name, x in self.markers.items()}

    @property
    def has_interval(self) -> bool:
        """Whether two or more independent rows or clusters hold each class of some cell."""
        design = self.rows.design
        held = np.zeros((2, design.n_rows), bool)
        for name in self.rows.labels if self.average == "micro" else self.used:
            for side, mask in enumerate(self.rows.labels[name].masks):
                held[side] |= mask
            if all(mask.any() and n_units(design.select(mask)) > 1 for mask in held):
                return True
        return False

    def interval(self) -> Estimate:
        if self.average == "micro":
            own, design = self.pooled(by_row=True).evidence, self.rows.design
            spread = own.uncertainty
            if design.cluster is None and design.weight is None:
                # As for one AUC of independent, unweighted rows, the limits take z.
                spread = spread._replace(df=math.inf, most_df=math.inf)
            micro = EstimatedAuc(self.value, spread, own.n_positive, own.n_negative)
            return estimate_by(micro, self.level, self.method)
        mean, analysed = self._label_mean(), self._analysed

        def linearized(name: str) -> tuple[list[Mask], Linearized, EstimatedAuc | None]:
            dataset = self.rows.dataset(name)
            marker, _, found = dataset.linearized(name)
            masks = [x if analysed.all() else select(x, analysed) for x in dataset.masks]
            return masks, found, None if marker.too_thin else marker.evidence

        for start in range(0, len(self.used), _AT_ONCE):
            names = self.used[start : start + _AT_ONCE]
            for each in map_threads(linearized, names, elements=len(analysed) * len(names)):
                mean.add(*each)
        found = estimate_by(mean.average(), self.level, self.method)
        # A class of one row adds error that no variance shows.
        return found if self.method == "textbook" or mean.varies else replace(found, se=None)
