"""The measures of a 2×2 table, with their intervals."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rocwise.arrays import Floats, Mask
from rocwise.counts import Mass
from rocwise.sorting import select
from rocwise.source import RankedRows, Stratum
from rocwise.stats.allowance import swapped, weights_vary
from rocwise.stats.influence import Linearized, centred
from rocwise.stats.intervals import Limits
from rocwise.stats.normal import expit, logit
from rocwise.stats.share_size import share_size
from rocwise.threads import map_threads

PROPORTIONS = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


class Cells(NamedTuple):
    tp: Mass
    fp: Mass
    fn: Mass
    tn: Mass

    def plus(self, extra: float) -> "Cells":
        return Cells(*(cell + extra for cell in self))


def measures(tp: Any, fp: Any, fn: Any, tn: Any, prevalence: float | None) -> dict[str, Floats]:
    """Return every measure of one table or of an array of tables; NaN where undefined.

    The predictive values are at `prevalence`, if it is given.
    """
    tp, fp, fn, tn = (np.asarray(cell, dtype=np.float64) for cell in (tp, fp, fn, tn))
    with np.errstate(divide="ignore", invalid="ignore"):
        tpr, fnr, fpr, tnr = tp / (tp + fn), fn / (tp + fn), fp / (fp + tn), tn / (fp + tn)
        ppv, npv = tp / (tp + fp), tn / (tn + fn)
        if prevalence is not None:
            odds = prevalence / (1 - prevalence)
            ppv, npv = odds * tpr / (odds * tpr + fpr), tnr / (tnr + odds * fnr)
        return {
            "sensitivity": tpr,
            "specificity": tnr,
            "ppv": ppv,
            "npv": npv,
            "accuracy": (tp + tn) / (tp + fp + fn + tn),
            "lr_positive": tpr / fpr,
            "lr_negative": fnr / tnr,
            "odds_ratio": tpr * tnr / (fnr * fpr),
            "youden": tpr - fpr,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        }


class Precision(NamedTuple):
    """The size behind each of `PROPORTIONS`, and how sensitivity and specificity correlate."""

    sizes: dict[str, float]
    correlation: float = 0.0

    @classmethod
    def of_counts(cls, cells: Cells) -> "Precision":
        tp, fp, fn, tn = cells
        sizes = (tp + fn, tn + fp, tp + fp, tn + fn, tp + fp + fn + tn)
        return cls(dict(zip(PROPORTIONS, sizes, strict=True)))

    @classmethod
    def of_rows(cls, rows: RankedRows, called: tuple[Mask, Mask], level: float) -> "Precision":
        """Return the effective sizes under weights or clusters, given each stratum's calls."""
        everyone, crossed = _joined(rows.strata), _joined(swapped(rows.strata)[::-1])
        is_positive = np.arange(everyone.n_rows) < rows.strata[0].n_rows
        is_called = np.concatenate(called)
        right, varied = is_called == is_positive, weights_vary(rows.strata)
        every = np.ones_like(right)
        domains = (is_positive, ~is_positive, is_called, ~is_called, every)
        # Who would be in each domain, had they been of the other class.
        others = (~is_positive, is_positive, is_called, ~is_called, every)

        def size(place: int) -> float:
            domain, other = domains[place], others[place]
            hits = select(right, domain)
            unseen = None
            if varied or (everyone.weight is not None and (hits.all() or not hits.any())):
                unseen = crossed.select(other), ~select(right, other)
            return share_size(everyone.select(domain), hits, level, unseen)

        found = map_threads(size, range(len(domains)), elements=len(right))
        sizes = dict(zip(PROPORTIONS, found, strict=True))
        if everyone.cluster is None:
            return cls(sizes)
        hits = (called[0], ~called[1])
        influences = [
            centred(hit.astype(float), stratum.mass)[None]
            for hit, stratum in zip(hits, rows.strata, strict=True)
        ]
        first, second = (each[0] for each in Linearized(rows.strata, influences).cluster_totals())
        scale = math.sqrt(np.sum(first * first) * np.sum(second * second))
        return cls(sizes, float(np.sum(first * second) / scale) if scale else 0.0)

    def cells(self, sensitivity: float, specificity: float) -> Cells:
        """Return the table of independent subjects that would be as precise."""
        m, n = self.sizes["sensitivity"], self.sizes["specificity"]
        return Cells(sensitivity * m, (1 - specificity) * n, (1 - sensitivity) * m, specificity * n)


def _joined(strata: Sequence[Stratum]) -> Stratum:
    first, second = strata
    parts: Any = zip(first[1:], second[1:], strict=True)
    return Stratum(
        first.n_rows + second.n_rows,
        *(None if one is None else np.concatenate((one, other)) for one, other in parts),
    )


class LogRatio(NamedTuple):
    """The logarithm of a ratio, and its standard error."""

    value: float
    se: float

    def limits(self, z: float) -> Limits:
        high = self.value + z * self.se
        return math.exp(self.value - z * self.se), math.exp(high) if high < 700 else math.inf

    def posterior(self, prior: float, z: float) -> tuple[float, float, float]:
        """Return the chance after this likelihood ratio, with limits (Mercaldo et al. 2007)."""
        centre = logit(prior) + self.value
        return expit(centre), expit(centre - z * self.se), expit(centre + z * self.se)


def log_ratios(cells: Cells, correlation: float) -> dict[str, LogRatio]:
    """Return the likelihood ratios (Simel et al. 1991) and Woolf's odds ratio. No cell is 0."""
    tp, fp, fn, tn = cells
    m, n = tp + fn, fp + tn

    def ratio(value: float, of_positives: float, of_negatives: float) -> LogRatio:
        shared = 2 * correlation * math.sqrt(of_positives * of_negatives)
        return LogRatio(math.log(value), math.sqrt(max(0, of_positives + of_negatives + shared)))

    return {
        "lr_positive": ratio(tp * n / (fp * m), fn / (tp * m), tn / (fp * n)),
        "lr_negative": ratio(fn * n / (tn * m), tp / (fn * m), fp / (tn * n)),
        "odds_ratio": ratio(tp * tn / (fp * fn), 1 / tp + 1 / fn, 1 / fp + 1 / tn),
    }
