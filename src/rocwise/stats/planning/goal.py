"""The power of exact binomial tests that sensitivity and specificity beat their goals."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError
from rocwise.stats.inference.normal import probit
from rocwise.stats.planning.accuracy import binomial_cdf
from rocwise.stats.planning.allocation import Allocation, Groups
from rocwise.stats.planning.simulation import CHECKING, SimulatedStudy

# The most sizes whose power is tabulated, which is about three times the size that is found.
LONGEST_TABLE = 1_000_000
LARGEST_TOTAL = 10_000_000
_BLOCK = 512


class RateGoal(NamedTuple):
    """That a rate, expected at `assumed`, is above `goal`, by a one-sided test at `alpha`."""

    assumed: float
    goal: float
    alpha: float

    def most_errors(self, sizes: Array) -> Array:
        """Return the most wrong calls with which the test still rejects; -1 if it cannot."""
        share, z = 1 - self.goal, probit(self.alpha)
        guess = sizes * share + z * np.sqrt(sizes * share * self.goal) - 0.5
        errors = np.clip(np.floor(guess + (z * z - 1) * (self.goal - share) / 6), -1, sizes)
        for step, ahead in ((-1, 0), (1, 1)):
            moving = np.arange(len(sizes))
            while len(moving):
                rejects = binomial_cdf(errors[moving] + ahead, sizes[moving], share) <= self.alpha
                moving = moving[rejects == ahead]
                errors[moving] += step
        return errors

    def power(self, sizes: Array) -> Floats:
        """Return the exact power at each of some neighbouring sizes."""
        first, last = int(sizes.min()) // _BLOCK, int(sizes.max()) // _BLOCK
        table = np.concatenate([_powers(self, block) for block in range(first, last + 1)])
        return table.take(sizes - first * _BLOCK)

    def safe_size(self, miss: float) -> float:
        """Return a size from which the power is surely 1 - `miss`, by Chernoff's bounds."""
        from scipy.special import rel_entr

        line = np.linspace(self.goal, self.assumed, 50)[1:-1]
        with np.errstate(divide="ignore"):
            sizes = [
                -math.log(chance) / abs(rel_entr(line, true) + rel_entr(1 - line, 1 - true))
                for chance, true in ((self.alpha, self.goal), (miss, self.assumed))
            ]
        return float(np.maximum(*sizes).min())

    def floor(self, miss: float) -> Callable[[Array], Floats]:
        """Return a bound, which never falls, on the power at each size and at all larger ones."""
        if (size := self.safe_size(miss)) > LONGEST_TABLE:
            raise InputError(
                f"{self.assumed:.10g} is so near its goal of {self.goal:.10g} that the study needs "
                "hundreds of thousands of subjects, more than can be planned exactly. Lower the "
                "goal."
            )
        powers = np.append(self.power(np.arange(math.ceil(size))), 1 - miss)
        least = np.minimum.accumulate(powers[::-1])[::-1]
        return lambda sizes: least.take(sizes, mode="clip")


@lru_cache(maxsize=2 * LONGEST_TABLE // _BLOCK)
def _powers(claim: RateGoal, block: int) -> Floats:
    sizes = np.arange(block * _BLOCK, (block + 1) * _BLOCK)
    return binomial_cdf(claim.most_errors(sizes), sizes, 1 - claim.assumed)


class Goal(NamedTuple):
    """Will every claim be shown? `claims` are on sensitivity and on specificity, or None."""

    claims: tuple[RateGoal | None, RateGoal | None]
    allocation: Allocation

    def _splits(self, m: int, n: int) -> tuple[Array, Floats]:
        """Return every number of positives that the study may have, and their chances."""
        if m + n > LARGEST_TOTAL:
            raise InputError(
                f"This study has more than {LARGEST_TOTAL:,} subjects, the most for which exact "
                "power is summed. Plan a smaller one, or groups that are less unequal."
            )
        if not self.allocation.cohort:
            return np.array([m]), np.ones(1)
        from scipy.special import gammaln

        total, share = m + n, float(self.allocation.prevalence)
        half_width = int(7 * math.sqrt(m * (1 - share))) + 12
        counts = np.arange(max(0, m - half_width), min(total, m + half_width) + 1)
        logs = counts * math.log(self.allocation.ratio**-1)
        logs -= gammaln(counts + 1) + gammaln(total - counts + 1)
        chances = np.exp(logs - logs.max())
        return counts, chances / chances.sum()

    def _chance(self, m: int, n: int, powers: list[Callable[[Array], Floats] | None]) -> float:
        positives, chances = self._splits(m, n)
        for power, sizes in zip(powers, (positives, m + n - positives), strict=True):
            if power is not None:
                chances = chances * power(sizes)
        return min(1.0, float(chances.sum()))

    def reached(self, m: int, n: int) -> float:
        return self._chance(m, n, [None if each is None else each.power for each in self.claims])

    def repeats(self, m: int, n: int) -> int:
        """Return 0: the power is a binomial sum, and needs no simulation."""
        return 0

    def solve(self, power: float) -> Groups:
        """Return the smallest groups from which the power, a sawtooth, stays at `power` or more."""
        floors = [None if each is None else each.floor((1 - power) / 4) for each in self.claims]
        allocation, fewest = self.allocation, self.allocation.fewest_positives
        safe = allocation.smallest(lambda m, n: self._chance(m, n, floors) >= power, near=fewest)
        return allocation.earliest(lambda m, n: self.reached(m, n) >= power, safe, patience=1)

    def successes(self, m: int, n: int, studies: int, seed: int) -> int:
        """Count the simulated studies in which every exact test rejects."""
        random = np.random.default_rng([seed, CHECKING])
        positives = SimulatedStudy.of(self.allocation, m, n).draw_positives(random, studies)
        shown = np.ones(studies, dtype=bool)
        for claim, sizes in zip(self.claims, (positives, m + n - positives), strict=True):
            if claim is not None:
                errors = random.binomial(sizes, 1 - claim.assumed)
                shown &= binomial_cdf(errors, sizes, 1 - claim.goal) <= claim.alpha
        return int(np.count_nonzero(shown))
