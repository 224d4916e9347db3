"""The standard that every interval is held to, and how one design is measured against it.

A `Part` has a generator, `simulate(rng, *design)`, which yields `{name: Observation}` for each
synthetic study. Make an observation with `covers`, or with `happened` for a test or a gate.
"""

import importlib
import itertools
import math
import pkgutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Standard(NamedTuple):
    """The least share in any design, and the most mean share and width ratio over large designs.

    `widest` bounds the width ratio of every large design of independent, unweighted subjects, and
    `mean_width` its mean over all designs. With `by_chance`, a share may fall short of `least` by
    two standard errors of the simulation.
    """

    least: float
    most: float = 1
    width: float = math.inf
    widest: float = math.inf
    mean_width: float = math.inf
    by_chance: bool = False

    def at_threshold(self, fewest):
        """Lift `widest` for a sparse threshold: one where a cell expects under 5 subjects."""
        return self._replace(widest=math.inf) if fewest < 5 else self


STANDARD = Standard(0.92, 0.975, 1.25, 1.5)
# Under 25 clusters or groups, where the output says that they are few.
FEW_CLUSTERS = STANDARD._replace(least=0.90, by_chance=True)
ORDER_STATISTICS = Standard(0.92, 0.985, 1.4)
DISCRETE_TABLES = STANDARD._replace(least=0.90)
BAND = Standard(0.93)
EQUAL_DIFFER = Standard(1 - 0.065)
GATE_AT_MARGIN = Standard(1 - 0.045)
CLASSIC = Standard(0)  # Shown beside a default, and held to nothing.


class Observation(NamedTuple):
    held: bool
    standard: Standard
    error: float = math.nan
    width: float = math.nan


def covers(estimate, true, standard=STANDARD, scale=float):
    """Observe an `Estimate`; `scale` is where its width is measured, such as `np.log` for a ratio.

    A study that gives no interval claims nothing, and is not counted.
    """
    if estimate is None or estimate.low is None:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        error = scale(estimate.value) - scale(true)
        width = scale(estimate.high) - scale(estimate.low)
    return Observation(estimate.low <= true <= estimate.high, standard, error, width)


def happened(wanted, standard):
    """Observe an event that should be the rule, such as equal scores not being called different."""
    return Observation(bool(wanted), standard)


class Part(NamedTuple):
    simulate: Callable
    designs: list
    # Whether a design has 100 or more effective subjects in each class.
    is_large: Callable
    # The designs that the tests run, each with the width ratio that it may not pass.
    quick: dict | None = None
    # Studies in a batch, and the most that one design gets.
    batch: int = 400
    most: int = 6000
    # Whether rows are independent and unweighted, so that `Standard.widest` applies.
    independent: bool = True
    # The designs that played no part in choosing a rule.
    fresh: Collection = ()


def grid(*factors):
    return list(itertools.product(*factors))


def from_100(sizes, *_):
    return min(sizes) >= 100


class Measured(NamedTuple):
    standard: Standard
    samples: int
    share: float
    # The mean width over 3.92 times the SD of the estimate's error.
    width_ratio: float

    @property
    def margin(self):
        """The distance above the least share, in standard errors of a share that just meets it."""
        least = self.standard.least
        spread = math.sqrt(least * (1 - least) / self.samples)
        return (self.share - least) / spread if spread else math.inf

    @property
    def holds(self):
        return self.margin >= (-2 if self.standard.by_chance else -1e-9)


def summarise(observations):
    held, _, errors, widths = zip(*observations, strict=True)
    finite = np.isfinite(errors) & np.isfinite(widths)
    spread = np.std(errors, where=finite) if finite.any() else 0
    ratio = np.mean(widths, where=finite) / (3.92 * spread) if spread else math.nan
    return Measured(observations[0].standard, len(held), float(np.mean(held)), float(ratio))


def measure(name, design, most=None):
    """Run batches until every share is plainly above or below its least, or `most` is reached."""
    part = all_parts()[name]
    batch = min(part.batch, most or part.batch)
    rng = np.random.default_rng(zlib.crc32(f"{name} {design}".encode()))
    studies, seen = part.simulate(rng, *design), defaultdict(list)
    for _ in range(max(1, (most or part.most) // batch)):
        for study in itertools.islice(studies, batch):
            for key, observation in study.items():
                if observation is not None:
                    seen[key].append(observation)
        found = {key: summarise(observations) for key, observations in seen.items()}
        if all(not -4 < each.margin < 2.5 for each in found.values()):
            break
    return found


def all_parts(*modules):
    """Return the parts of the named modules, or of all."""
    names = modules or (each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (importlib.import_module(f"simulations.{name}") for name in names)
    return {name: part for module in modules for name, part in getattr(module, "PARTS", {}).items()}
