"""How curves were compared, in words for the methods."""

from collections.abc import Iterable

from rocwise.analyses.differences.at_cutoff import CLASS_RATES
from rocwise.analyses.differences.pairs import HOLM as HOLM
from rocwise.analyses.differences.pairs import Pair
from rocwise.stats.inference.method import describe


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
    rates = [item for pair in pairs for item in (pair.at_cutoff or {}).items()]
    of_classes, predictive = (
        [each.difference.how for rate, each in rates if each and (rate in CLASS_RATES) == wanted]
        for wanted in (True, False)
    )
    both = "At the cutoff, sensitivities and specificities were compared by"
    if {*of_classes} == {*predictive}:
        return describe("At the cutoff, proportions were compared by", of_classes)
    sentences = describe(both, of_classes) + describe(
        "Predictive values were compared by", predictive
    )
    return list(dict.fromkeys(sentences))
