"""Verdicts on a margin of non-inferiority, and the rates at a cutoff that they may rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.differences.at_cutoff import CLASS_RATES, RATE_LABELS, AtCutoffs
from rocwise.analyses.differences.pairs import (
    VERDICTS,
    ComparisonOptions,
    Pair,
    pairs_of,
    verdict_code,
    verdict_of,
)
from rocwise.stats.inference.differences import Difference, growth_to_settle
from rocwise.stats.inference.normal import critical_value, probit

if TYPE_CHECKING:
    pass

# The power for which an inconclusive verdict suggests a size.
SETTLING_POWER = 0.8


def judged(pair: Pair, gap: Difference, options: ComparisonOptions, n_positive: int | None) -> Pair:
    """Return the pair with its verdict and, if that is inconclusive, the size that settles it."""
    margin, found, classic = options.margin or 0.0, pair.difference, options.is_classic
    pair = replace(pair, verdict="inconclusive", verdict_on=(options.label,))
    start = f"{pair.first} against {pair.second} is inconclusive."
    varies = gap.first.uncertainty.se or gap.second.uncertainty.se
    if classic and not found.se and (gap.value or not varies):
        note = f'{start} An interval with no variance shows nothing; use `method` "auto".'
        return replace(pair, notes=(*pair.notes, note))
    if margin > (most := gap.within[1]) - 1e-9:
        note = f"The margin spans the measure's whole range ({most:g}), so nothing can fail."
        pair = replace(pair, notes=(*pair.notes, note))
    if (code := verdict_code(found.low, found.high, margin)) or n_positive is None:
        return replace(pair, verdict=VERDICTS[code])
    z = critical_value(options.level) + probit(SETTLING_POWER)
    if (growth := growth_to_settle(gap.textbook() if classic else gap, margin, z)) is None:
        note = f"{start} If the difference stays as it is, no number of positives settles it."
        return replace(pair, notes=(*pair.notes, note))
    needed = max(n_positive + 1, int(float(f"{n_positive * growth:.2g}")))
    note = (
        f"{start} If the difference stays as it is, about {needed:,} positives (now "
        f"{n_positive:,}), with negatives in proportion, have an {SETTLING_POWER:.0%} chance "
        f"of showing it {'non-inferior' if gap.value > -margin else 'inferior'}."
    )
    return replace(pair, positives_needed=needed, notes=(*pair.notes, note))


def _worst_of(pair: Pair, judged: Sequence[Pair]) -> Pair:
    """Return the pair with the worst verdict of its measures, since it must hold in each."""
    verdicts = {each.verdict for each in judged}
    worst = next(x for x in ("inferior", "inconclusive", "non-inferior") if x in verdicts)
    on = tuple(each.label for each in judged if each.verdict == worst)
    return replace(pair, verdict=worst, verdict_on=on, verdict_alone=pair.verdict or "")


def _rate_pairs(
    at: AtCutoffs, rate: str, options: ComparisonOptions
) -> dict[tuple[str, str], Pair]:
    gaps = {names: gap for names in combinations(at.cutoffs, 2) if (gap := at.gap(rate, *names))}
    label = RATE_LABELS[rate] if rate.endswith("pv") else rate
    pairs = dict(zip(gaps, pairs_of(gaps, options, label), strict=True))
    if (margin := options.margin) is not None and rate in CLASS_RATES:
        for names, pair in pairs.items():
            if at.yes_no & {*names}:
                verdict = verdict_of(pair.difference.low, pair.difference.high, margin)
                pairs[names] = replace(pair, verdict=verdict, verdict_on=(rate,))
    return pairs


def with_rates(pairs: Sequence[Pair], at: AtCutoffs, options: ComparisonOptions) -> Iterator[Pair]:
    """Yield the pairs with their differences at the cutoffs."""
    by_rate = {rate: _rate_pairs(at, rate, options) for rate in RATE_LABELS}
    for pair in pairs:
        names = pair.first, pair.second
        rates = {rate: found.get(names) for rate, found in by_rate.items()}
        notes = [
            f"{pair.first} or {pair.second} calls nobody {call}, so their {RATE_LABELS[rate]}s "
            "cannot be compared."
            for rate, call in (("ppv", "positive"), ("npv", "negative"))
            if rates[rate] is None
        ]
        both = at.cutoffs.keys() >= {*names}
        changed = replace(pair, at_cutoff=FrozenMapping(rates), notes=(*pair.notes, *notes))
        if verdicts := [each for each in (*rates.values(), pair) if each and each.verdict]:
            changed = _worst_of(changed, verdicts)
        yield changed if both else pair
