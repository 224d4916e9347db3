"""The verdict of a pair on a bare margin, and the rates at a cutoff that they may rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.differences.at_cutoff import CLASS_RATES, RATE_LABELS, AtCutoffs
from rocwise.analyses.differences.pairs import (
    ComparisonOptions,
    Pair,
    pairs_of,
    verdict_of,
)
from rocwise.stats.inference.differences import Difference
from rocwise.stats.inference.settling import rounded_size


def judged(pair: Pair, gap: Difference, options: ComparisonOptions, n_positive: int | None) -> Pair:
    """Return the pair with its verdict and, if that is inconclusive, the size that settles it."""
    margin, found = options.margin or 0.0, pair.difference
    pair = replace(pair, verdict="inconclusive", verdict_on=(options.label,))
    varies = gap.first.uncertainty.se or gap.second.uncertainty.se
    if options.is_classic and not found.se and (gap.value or not varies):
        return pair
    if margin > (most := gap.within[1]) - 1e-9:
        note = f"The margin spans the measure's whole range ({most:g}), so nothing can fail."
        pair = replace(pair, notes=(*pair.notes, note))
    if (verdict := verdict_of(found.low, found.high, margin)) != "inconclusive":
        return replace(pair, verdict=verdict)
    growth = found.growth_to_settle(-margin)
    needed = rounded_size(n_positive, growth) if n_positive and growth else None
    return replace(pair, positives_needed=needed)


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
