"""Find the same row of `tidy()` in every part, and pool it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.pool.curves import fold_variance
from rocwise.options.measures import MEASURES
from rocwise.stats.inference import pooling
from rocwise.stats.inference.method import Method
from rocwise.stats.inference.normal import critical_value, p_value
from rocwise.stats.inference.recipe import (
    IDENTITY,
    LINKS,
    Limits,
    Link,
    clipped,
    z_reaching,
)

_LIKELIHOOD_RATIOS = ("lr_positive", "lr_negative")
# These have no lower bound, but cannot pass 1.
_AT_MOST_ONE = ("scaled_brier", "net_benefit")
# A centre's own variance of these, and of any difference, depends much on its estimate.
SMOOTHED = (
    "auc",
    "unadjusted",
    "partial_auc",
    "average_precision",
    "harrell",
    "uno",
    "net_benefit",
    "observed_expected",
    *_LIKELIHOOD_RATIOS,
)

_DIFFERENT_CUTOFFS = "The cutoffs differ between the {over}; give one `cutoff` to pool its rates."
# By default, only a part with rare positives has these. The option gives them to all.
_IF_RARE = {"average_precision": "precision_recall", "net_benefit": "thresholds"}
_NO_ERROR = "There is no standard error."
_TOO_FEW = "Too few {over} have an estimate with a standard error."


@dataclass(frozen=True, repr=False)
class PooledEstimate(Estimate):
    """A pooled value with its confidence interval. What does not apply is None.

    Attributes
    ----------
    n_parts
        The number of imputations, centres or folds that it rests on.
    missing_information
        Over imputations: the share of the information that is missing.
    tau, prediction_low, prediction_high
        Over centres: their SD on the scale of pooling and, of three or more, the prediction
        interval for the true value in a new centre.
    """

    n_parts: int = 0
    missing_information: float | None = None
    tau: float | None = None
    prediction_low: float | None = None
    prediction_high: float | None = None


class Match(NamedTuple):
    """One row of `tidy()` in each part that has it, and those parts that were `used`.

    `entry` is the pooled row or, if there is a `reason` why there is none, the first part's.
    Those that were `added` have no result for it, and their estimates no limits.
    """

    entry: Entry
    parts: Mapping[str, Entry]
    used: Sequence[str] = ()
    reason: str = ""
    added: Sequence[str] = ()


def identity(entry: Entry) -> tuple[object, ...]:
    """Return what tells an entry from the others of its result, but for its cutoffs."""
    details = sorted(x for x in entry.details.items() if not x[0].endswith("cutoff"))
    place = entry.by, entry.group, entry.sample, entry.setting, entry.between_groups
    return entry.measure, entry.score, entry.against, *place, *details


def _by_identity(rows: Iterable[tuple[str, Entry]]) -> dict[object, dict[str, Entry]]:
    found: dict[object, dict[str, Entry]] = {}
    for name, entry in rows:
        found.setdefault(identity(entry), {})[name] = entry
    return found


def _link(entry: Entry) -> Link:
    return LINKS[MEASURES[entry.measure].scale] if entry.against is None else IDENTITY


def _size(entry: Entry) -> float:
    """Return a number of subjects to which the entry's precision is about proportional."""
    positives, negatives = (1 if size is None else size for size in entry.sizes)
    if entry.measure in ("net_benefit", "observed_expected", "brier", "ppv", "npv"):
        return positives + negatives
    positives, negatives = max(positives, 1), max(negatives, 1)
    if entry.measure in ("sensitivity", "lr_negative"):
        return positives
    if entry.measure in ("specificity", "lr_positive"):
        return negatives
    return positives * negatives / (positives + negatives)


def _inverse(value: float) -> float:
    return 1 / value if value > 0 else math.inf


def _numbers(entry: Entry) -> list[float]:
    found = entry.estimate
    return [math.nan if x is None else x for x in (found.value, found.se, found.low, found.high)]


def _error_ratio(entry: Entry) -> list[float]:
    """Return LR- or 1/LR+, with its standard error and limits.

    Either is 0, with no variance, in a part with no false call of its kind. Leaving those parts out
    would pull the pooled ratio towards 1.
    """
    value, se, low, high = _numbers(entry)
    if entry.measure == "lr_positive":
        value, low, high = map(_inverse, (value, high, low))
        se *= value**2
    return [value, se if value else 0.0, low, high]


def _is_likelihood_ratio(entry: Entry) -> bool:
    return entry.measure in _LIKELIHOOD_RATIOS and entry.against is None


def _is_perfect_ratio(entry: Entry) -> bool:
    return _is_likelihood_ratio(entry) and _error_ratio(entry)[0] == 0


def _inverted(found: pooling.Combined) -> pooling.Combined:
    def of(limits: Callable[[float], Limits]) -> Callable[[float], Limits]:
        def inverse(z: float) -> Limits:
            low, high = limits(z)
            return _inverse(high), _inverse(low)

        return inverse

    return found._replace(
        value=_inverse(found.value),
        se=found.se * _inverse(found.value) ** 2,
        limits=of(found.limits),
        prediction=of(found.prediction) if found.prediction else None,
    )


def _share_cutoffs(entries: Iterable[Entry]) -> bool:
    first, *others = entries
    if first.chosen and "cutoff" not in first.details:
        return False
    return all(each.details == first.details for each in others)


@dataclass(frozen=True)
class Pooling:
    """How to pool. `repeats` is the number of times that each row is in a fold."""

    over: str
    level: float
    textbook: bool
    repeats: int = 1
    alternative: str = "two-sided"

    def _takes_error_ratio(self, entries: Sequence[Entry]) -> bool:
        """Imputations need it only where one is perfect, as their log scale treats both alike."""
        is_needed = self.over != "imputations" or any(map(_is_perfect_ratio, entries))
        return _is_likelihood_ratio(entries[0]) and is_needed and not self.textbook

    def _has_no_error(self, entries: Sequence[Entry]) -> bool:
        # A centre whose imputations are all perfect must still count among the centres.
        is_kept = self.over == "imputations" and any(map(_is_perfect_ratio, entries))
        return not is_kept and all(each.estimate.se is None for each in entries)

    def _is_usable(self, entry: Entry) -> bool:
        found = entry.estimate
        if _is_perfect_ratio(entry) and not self.textbook:
            return True
        if found.se is None or not math.isfinite(found.value + found.se):
            return False
        if self.over == "imputations" and not self.textbook:
            return math.isfinite(found.high - found.low)
        if self.over == "centres" and self.textbook:
            return found.se > 0 and _link(entry).maps(found.value)
        return True

    def sizes(self, of_parts: Iterable[tuple[int | None, int | None]]) -> tuple[int | None, ...]:
        """Return the positives and the negatives, with each subject counted once."""
        found = list(of_parts)
        times = len(found) if self.over == "imputations" else self.repeats
        if any(None in each for each in found):
            return None, None
        positives, negatives = np.sum(np.array(found), axis=0).tolist()
        once = round(positives / times)
        return once, round((positives + negatives) / times) - once

    def _combined(
        self, entries: Sequence[Entry], results: Sequence[AnalysisResult]
    ) -> pooling.Combined:
        first, link = entries[0], _link(entries[0])
        numbers = _error_ratio if self._takes_error_ratio(entries) else _numbers
        table = np.array(list(map(numbers, entries)), float)
        z = critical_value(results[0].level)
        parts = pooling.PartEstimates(table[:, 0], table[:, 1], table[:, 2:], z)
        if self.over == "imputations":
            subjects = round(fmean(sum(filter(None, each.sizes)) for each in entries))
            return pooling.over_imputations(parts, link, subjects, textbook=self.textbook)
        if self.over == "folds":
            variance = fold_variance(first, results) if self.textbook else None
            return pooling.over_folds(parts, link, self.repeats, variance, textbook=self.textbook)
        sizes = np.array(list(map(_size, entries)))
        smooth = first.measure in SMOOTHED or first.against is not None
        return pooling.over_centres(parts, link, sizes, smooth=smooth, textbook=self.textbook)

    def _pooled(self, entries: Sequence[Entry], results: Sequence[AnalysisResult]) -> Entry:
        first, found = entries[0], self._combined(entries, results)
        if first.measure == "lr_positive" and self._takes_error_ratio(entries):
            found = _inverted(found)
        z, how, within = critical_value(self.level), Method(found.method), _link(first).domain
        if first.against is not None and MEASURES[first.measure].scale == "logit":
            within = -1.0, 1.0
        elif first.against is None and first.measure in _AT_MOST_ONE:
            within = -math.inf, 1.0
        within = min(within[0], found.value), within[1]
        prediction = clipped(found.prediction(z), within) if found.prediction else (None, None)
        estimate = PooledEstimate(
            found.value,
            *clipped(found.limits(z), within),
            None if all(map(_is_perfect_ratio, entries)) else found.se,
            self.level,
            how.name,
            how=how,
            n_parts=len(entries),
            missing_information=found.missing_information,
            tau=found.tau,
            prediction_low=prediction[0],
            prediction_high=prediction[1],
        )
        p = None
        if first.against is not None and estimate.low < estimate.high:
            p = p_value(z_reaching(0.0, found.value, found.limits, z), self.alternative)
        positives, negatives = self.sizes(each.sizes for each in entries)
        chosen = any(each.chosen for each in entries)
        return replace(
            first, estimate=estimate, sizes=(positives, negatives), p_value=p, chosen=chosen
        )

    def extended(
        self,
        matches: Iterable[Match],
        rows: Iterable[tuple[str, Entry]],
        results: Sequence[AnalysisResult],
    ) -> Iterator[Match]:
        """Yield each match with those of its `rows` whose centres have none in it."""
        offered = _by_identity(rows)
        for match in matches:
            own = offered.get(identity(match.entry), {})
            more = {name: x for name, x in own.items() if name not in match.parts}
            if match.reason or not more:
                yield match
                continue
            parts, used = {**match.parts, **more}, [*match.used, *more]
            yield Match(self._pooled([parts[x] for x in used], results), parts, used, added=[*more])

    def matches(self, parts: Mapping[str, AnalysisResult]) -> Iterator[Match]:
        """Yield a match for each row that any part has."""
        rows = _by_identity((name, x) for name, part in parts.items() for x in part.entries)
        fewest = len(parts) if self.over == "imputations" else 2
        for found in rows.values():
            first = next(iter(found.values()))
            used = [name for name, entry in found.items() if self._is_usable(entry)]
            if not _share_cutoffs(found.values()):
                yield Match(first, found, reason=_DIFFERENT_CUTOFFS)
            elif first.measure in _IF_RARE and not first.group and len(found) < len(parts):
                fix = f"set `{_IF_RARE[first.measure]}` for all."
                yield Match(first, found, reason="Only {over} with rare positives have it; " + fix)
            elif self._has_no_error([found[x] for x in used]):
                yield Match(first, found, reason=_NO_ERROR)
            elif len(used) < fewest:
                yield Match(first, found, reason=_TOO_FEW)
            else:
                pooled = self._pooled([found[x] for x in used], [parts[x] for x in used])
                yield Match(pooled, found, used)
