"""The one resampling engine. It redraws the masses of sorted rows, so it never sorts again."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import Steps
from rocwise.core.source import RankedRows, Stratum
from rocwise.core.threads import map_threads, stream_threads
from rocwise.stats.curves.auc import resampled_areas
from rocwise.stats.inference.influence import negative_cells
from rocwise.stats.inference.normal import normal_cdf, probit
from rocwise.stats.inference.recipe import Limits

# A batch of resamples has about this many entries, which keeps it in the processor's cache.
_BATCH_ENTRIES = 2**18
# A job with fewer entries in all is over long before a progress bar would show.
_QUICK_ENTRIES = 10**7
# Drawing one cell's count costs about as much as drawing this many subjects.
_SUBJECTS_PER_CELL = 12

# Passes on the batches of a long job, given their number and a title, and may show its progress.
Track = Callable[[Iterator[Array], int, str], Iterator[Array]]
# A measure of the curve in each resample of a batch.
OfBatch = Callable[[Steps], Floats]


class Draw(NamedTuple):
    """How often each row of a stratum was drawn, in each resample of a batch."""

    stratum: Stratum
    times: Array

    @property
    def mass(self) -> Array:
        stratum = self.stratum
        per_draw = stratum.weight if stratum.cluster is None else stratum.mass
        return self.times if per_draw is None else self.times * per_draw


def _draw_units(rng: "np.random.Generator", resamples: int, units: int) -> Array:
    drawn = rng.integers(units, size=(resamples, units))
    if resamples > 1:
        drawn += np.arange(0, resamples * units, units)[:, None]
    # Unlike `bincount`, this lets the other threads run throughout.
    times = np.zeros(drawn.size, np.int64)
    np.add.at(times, drawn.ravel(), 1)
    return times.reshape(drawn.shape)


def _draw_subjects(rng: "np.random.Generator", resamples: int, stratum: Stratum) -> Array:
    if stratum.frequency is None:
        return _draw_units(rng, resamples, stratum.n_rows)
    total = stratum.n_subjects
    return rng.multinomial(total, stratum.frequency / total, size=resamples)


def resample(
    strata: Sequence[Stratum],
    statistic: Callable[[list[Draw]], Array],
    resamples: int,
    seed: int,
    track: Track,
) -> Array:
    """Return `statistic` of every resample: subjects within each stratum, or whole clusters.

    `statistic` gives one row for each resample of a batch. Rows with a NaN, such as from drawn
    clusters that lack a class, are left out. Each batch has its own random stream, so the number
    of cores does not matter.
    """
    width = sum(stratum.n_rows for stratum in strata)
    # Four batches or more, so that even a small sample keeps several cores busy.
    batch = max(1, min(_BATCH_ENTRIES // width, resamples // 4))
    clusters = [stratum.cluster for stratum in strata if stratum.cluster is not None]
    n_clusters = max((int(codes.max()) + 1 for codes in clusters), default=0)

    def run(start: int) -> Array:
        rng = np.random.Generator(np.random.SFC64([seed, start]))
        size = min(batch, resamples - start)
        if clusters:
            drawn = _draw_units(rng, size, n_clusters)
            times = [drawn.take(codes, axis=1) for codes in clusters]
        else:
            times = [_draw_subjects(rng, size, stratum) for stratum in strata]
        with np.errstate(divide="ignore", invalid="ignore"):
            return statistic(list(map(Draw, strata, times)))

    starts = range(0, resamples, batch)
    if (entries := width * resamples) < _QUICK_ENTRIES:
        batches = map_threads(run, starts, elements=entries)
    else:
        streamed = stream_threads(run, starts, elements=entries)
        batches = list(track(streamed, len(starts), "Resampling"))
    values = np.concatenate(batches)
    kept: Array = values[~np.isnan(values).reshape(resamples, -1).any(axis=1)]
    return kept


class Units(NamedTuple):
    """What to resample for one curve, in key order, and the steps that count those units."""

    strata: tuple[Stratum, Stratum]
    positions: Steps

    @classmethod
    def of(cls, steps: Steps, rows: RankedRows | None) -> "Units":
        if rows is not None:
            positives, negatives = map(Stratum.take, rows.strata, rows.orders)
            return cls((positives, negatives), rows.positions)
        # Independent subjects are drawn one by one, or as the counts of cells when those are few.
        n_steps = len(steps.keys)
        positives, negatives = Stratum(int(steps.n_positive)), Stratum(int(steps.n_negative))
        cells = negative_cells(steps)
        if positives.n_rows > _SUBJECTS_PER_CELL * n_steps:
            positives = Stratum(n_steps, frequency=steps.gain)
            steps = steps._replace(tp=np.arange(1, n_steps + 1))
        if negatives.n_rows > _SUBJECTS_PER_CELL * len(cells):
            negatives = Stratum(len(cells), frequency=cells)
            ends = np.arange(1, len(cells))
            fp_before, fp = (ends, ends) if len(ends) == n_steps else (ends[::2], ends[1::2])
            steps = steps._replace(fp_before=fp_before, fp=fp)
        return cls((positives, negatives), steps)

    def replicates(
        self, resamples: int, seed: int, track: Track, measure: OfBatch = resampled_areas
    ) -> Floats:
        def of_draws(draws: list[Draw]) -> Floats:
            return measure(self.positions.reweigh(draws[0].mass, draws[1].mass))

        return resample(self.strata, of_draws, resamples, seed, track)


def paired_replicates(
    scores: Sequence[RankedRows],
    resamples: int,
    seed: int,
    track: Track,
    measure: OfBatch = resampled_areas,
) -> Floats:
    """Return a (resamples, scores) array of a measure, every score on the same resampled rows."""

    def of_draws(draws: list[Draw]) -> Floats:
        masses = [draw.mass for draw in draws]
        columns = []
        for rows in scores:
            positives, negatives = (
                mass.take(order, axis=1) for mass, order in zip(masses, rows.orders, strict=True)
            )
            columns.append(measure(rows.positions.reweigh(positives, negatives)))
        return np.column_stack(columns)

    return resample(scores[0].strata, of_draws, resamples, seed, track)


def one_by_one(statistic: Callable[[Steps], float], batch: Steps) -> Floats:
    """Return the statistic of each resample of a batch, or NaN for one that lacks a class."""
    sizes = zip(np.ravel(batch.n_positive), np.ravel(batch.n_negative), strict=True)
    return np.array(
        [
            statistic(Steps(batch.keys, gain, tp, fp_before, fp, m, n)) if m and n else np.nan
            for gain, tp, fp_before, fp, (m, n) in zip(*batch[1:5], sizes, strict=True)
        ]
    )


def percentile_limits(replicates: Floats, z: float) -> Limits:
    low, high = np.quantile(replicates, [normal_cdf(-z), normal_cdf(z)])
    return float(low), float(high)


def bca_limits(replicates: Floats, value: float, acceleration: float, z: float) -> Limits:
    """Return the bias-corrected and accelerated limits (Efron 1987)."""
    # Replicates equal to the estimate count half, and the added half keeps the share inside 0..1.
    equal = np.abs(replicates - value) < 1e-13
    below = np.count_nonzero((replicates < value) & ~equal) + np.count_nonzero(equal) / 2
    bias = probit((below + 0.5) / (len(replicates) + 1))

    def share(shifted: float) -> float:
        return normal_cdf(bias + shifted / max(1 - acceleration * shifted, 1e-9))

    low, high = np.quantile(replicates, [share(bias - z), share(bias + z)])
    return min(value, float(low)), max(value, float(high))
