"""How curves were compared, in words for the methods."""

from collections.abc import Iterable

from rocwise.analyses.compare.pairs import HOLM as HOLM
from rocwise.analyses.compare.pairs import Pair

_NEWCOMBE = (
    "At the cutoff, proportions were compared between groups by the hybrid score interval "
    "(Newcombe 1998) and the test that it implies, on Wilson's limits as modified for very few "
    "hits or misses (Brown et al. 2001)"
)
_AT_PREVALENCE = (
    "Predictive values at the stated prevalence were compared by recovering the limits of their "
    "difference from their own (Zou and Donner 2008)"
)
_KOSINSKI = (
    "Predictive values, at the sample's own prevalence, were compared by the weighted generalised "
    "score test (Kosinski 2013), which was inverted for the interval (rocwise's own method)"
)
_RATE_METHODS = {
    "tango": "At the cutoffs, sensitivities and specificities were compared by the score interval "
    "for paired proportions (Tango 1998) and its test, which is McNemar's without correction "
    "(McNemar 1947)",
    "kosinski": _KOSINSKI,
    "kosinski-sparse": _KOSINSKI,
    "newcombe": _NEWCOMBE,
    "newcombe-correlated": f"{_NEWCOMBE}, allowing for the clusters that they share",
    "mover-paired": f"{_AT_PREVALENCE}, with their delta-method correlation after adding 0.5 to "
    "each cell of the paired table (Agresti and Min 2005)",
    "mover-groups": _AT_PREVALENCE,
    "mover-groups-correlated": f"{_AT_PREVALENCE}, allowing for the clusters that groups share",
}
_SPARSE = (
    "Where the two tests disagreed on under 3 right, or under 3 wrong, calls of a kind, the "
    "variance was at least that of calls that are all equally likely to be right."
)


def margin_methods(pairs: Iterable[Pair], label: str, margin: float, *, yes_no: bool) -> list[str]:
    """Return what non-inferiority needed. `yes_no` says that every curve has two values."""
    rates = (rate for pair in pairs for rate in (pair.at_cutoff or {}).values())
    above = f"to lie above -{margin:g}."
    of_measure = f"Non-inferiority needed the lower limit of the difference in {label} {above}"
    if not yes_no and not any(rate and rate.verdict for rate in rates):
        return [of_measure]
    of_rates = (
        "Between scores with two values, non-inferiority needed the lower limits of the "
        f"differences in both sensitivity and specificity {above}"
    )
    return [of_rates] if yes_no and label == "AUC" else [of_measure, of_rates]


def rate_methods(pairs: Iterable[Pair]) -> list[str]:
    """Return the sentences on the differences at a cutoff."""
    rates = (rate for pair in pairs for rate in (pair.at_cutoff or {}).values())
    used = {rate.difference.method for rate in rates if rate}
    sentences = dict.fromkeys(f"{words}." for name, words in _RATE_METHODS.items() if name in used)
    return [*sentences, *[_SPARSE] * ("kosinski-sparse" in used)]
