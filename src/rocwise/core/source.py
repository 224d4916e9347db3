"""What a curve needs from wherever its rows live: memory, a file larger than memory, a cluster."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.counts import Mass, ScoreCounts, ScoreRange, Steps
from rocwise.core.sorting import select

Outcome = TypeVar("Outcome")


class Summary(NamedTuple):
    """The few numbers behind the AUC and DeLong's variance. Summaries of adjacent ranges merge.

    A pair is a positive and a negative. `double_losses` counts a pair twice when the negative
    ranks ahead and once when they tie. A spread is the sum of squared deviations of a class's
    placements, which are in units of the other class's mass.
    """

    n_positive: Mass
    n_negative: Mass
    double_losses: Mass
    ties: Mass
    positive_spread: float
    negative_spread: float
    n_distinct: int


class Stratum(NamedTuple):
    """How the rows of one class were sampled. Each array has an entry for every row.

    `cluster` holds codes from 0 that the strata of a sample share.
    """

    n_rows: int
    frequency: Array | None = None
    weight: Array | None = None
    cluster: Array | None = None

    @property
    def mass(self) -> Array | None:
        if self.frequency is None or self.weight is None:
            return self.weight if self.frequency is None else self.frequency
        product: Array = self.frequency * self.weight
        return product

    @property
    def n_subjects(self) -> int:
        return self.n_rows if self.frequency is None else int(self.frequency.sum())

    def select(self, mask: Mask) -> "Stratum":
        parts = (None if part is None else select(part, mask) for part in self[1:])
        return Stratum(int(np.count_nonzero(mask)), *parts)

    def take(self, rows: Array) -> "Stratum":
        return Stratum(len(rows), *(None if part is None else part[rows] for part in self[1:]))


class RankedRows(NamedTuple):
    """The rows behind a curve, for analyses that need more than counts.

    `strata` and `orders` hold the positives, then the negatives; an order sorts its stratum's
    rows by key. `by_row` counts every row once, and `positions` are its steps.
    """

    strata: tuple[Stratum, Stratum]
    orders: tuple[Array, Array]
    by_row: ScoreCounts
    positions: Steps


class Source(Protocol):
    """The counts of one score."""

    @property
    def lazy(self) -> bool:
        """Whether the rows are outside memory, so that every pass is costly."""

    @property
    def totals(self) -> tuple[Mass, Mass]:
        """The mass of the positives and of the negatives."""

    @property
    def rows(self) -> RankedRows | None:
        """The rows, when sampling weights or clusters make counts too little for uncertainty."""

    def summary(self) -> Summary:
        """Return the summary of the whole curve, computed once."""

    def map_ranges(self, work: Callable[[ScoreRange], Outcome]) -> list[Outcome]:
        """Apply `work` to every non-empty range of keys, and return the outcomes strictest first.

        No key spans two ranges. `work` may run in another process, so it must pickle.
        """

    def counts(self, purpose: str) -> ScoreCounts:
        """Return all counts. A lazy source raises `InputError`, naming `purpose`."""
