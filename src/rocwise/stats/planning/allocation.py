"""Whole subjects: how they are shared between the groups, and the fewest that meet an aim."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from rocwise.core.errors import InputError

# No AUC has an interval with fewer than two subjects in a group.
SMALLEST_GROUP = 2
LARGEST_STUDY = 10**15

Groups = tuple[int, int]
Meets = Callable[[int, int], bool]


def exact(number: float) -> Fraction:
    """Return the fraction that was meant: 11/10 for 1.1, and 5/3 for 5 / 3."""
    typed = Fraction(repr(number))
    simple = typed.limit_denominator(10**6)
    return simple if float(simple) == number else typed


def enrolled(n_total: int, dropout: float) -> int:
    """Return how many to enrol so that `n_total` are left."""
    return math.ceil(n_total / (1 - exact(dropout)))


class Allocation(NamedTuple):
    """Negatives per positive. In a `cohort` only the total is chosen, and chance splits it."""

    ratio: Fraction
    cohort: bool = False

    @property
    def prevalence(self) -> Fraction:
        return 1 / (1 + self.ratio)

    @property
    def fewest_positives(self) -> int:
        return max(SMALLEST_GROUP, math.floor((SMALLEST_GROUP - 1) / self.ratio) + 1)

    @property
    def most_positives(self) -> int:
        return math.floor(LARGEST_STUDY * self.prevalence)

    def groups(self, n_positive: int) -> Groups:
        """Return the positives and their negatives, rounded up."""
        return n_positive, -(-n_positive * self.ratio.numerator // self.ratio.denominator)

    def smallest(self, meets: Meets, near: int | None = None) -> Groups:
        """Return groups that meet an aim which is missed with one positive fewer.

        The search costs the same at any size. Where each trial is dear, start it `near` a guess.
        """
        low, high = self.fewest_positives - 1, self.most_positives + 1
        trial, step = near, 1
        while high - low > 1:
            if trial is None or not low < trial < high:
                trial, step = (low + high) // 2, 0
            if meets(*self.groups(trial)):
                high, trial = trial, trial - step
            else:
                low, trial = trial, trial + step
            step *= 2
        if high > self.most_positives:
            raise InputError(
                f"This aim needs more than {LARGEST_STUDY:,} subjects, the most that can be "
                "planned. Ask for a wider interval or a larger difference."
            )
        return self.groups(high)

    def earliest(self, meets: Meets, groups: Groups, patience: int) -> Groups:
        """Return the smallest groups that meet an aim whose chance rises in a sawtooth.

        Steps down from `groups`, which meet it, until `patience` sizes in a row miss.
        """
        best = trial = groups[0]
        while (trial := trial - 1) >= max(best - patience, self.fewest_positives):
            best = trial if meets(*self.groups(trial)) else best
        return self.groups(best)
