"""The words and methods sentences on how a cutoff was chosen."""

from rocwise.analyses.common.estimate import percent
from rocwise.stats.cutoffs.choice import Criterion

_RULE_WORDS = {
    "youden": "the largest Youden index",
    "closest": "the point closest to the top left corner",
    "cost": "the least expected cost",
    "f1": "the largest F1",
    "sensitivity": "the highest sensitivity",
    "specificity": "the highest specificity",
}


def minimum_words(criterion: Criterion) -> str:
    least = {"sensitivity": criterion.min_sensitivity, "specificity": criterion.min_specificity}
    return " and ".join(f"{name} at least {at:g}" for name, at in least.items() if at is not None)


def criterion_words(criterion: Criterion) -> str:
    words = _RULE_WORDS[criterion.rule]
    if criterion.rule == "cost":
        words += f" (a false negative costs {criterion.cost_ratio:g} times a false positive)"
    if criterion.rule in ("cost", "f1") and criterion.prevalence is not None:
        words += f" at prevalence {percent(criterion.prevalence)}"
    minimums = minimum_words(criterion)
    return f"{words} with {minimums}" if minimums else words


def cited_criterion(criterion: Criterion) -> str:
    words = criterion_words(criterion)
    return f"{words} (Youden 1950)" if criterion.rule == "youden" else words


def origin_sentences(criterion: Criterion | None, rule: str | None) -> list[str]:
    if criterion is None:
        origin = f"The cutoff ({rule}) was set by the investigators."
    else:
        how = cited_criterion(criterion)
        origin = f"The cutoff is exploratory: the observed score with {how}."
    return [origin, "A score equal to the cutoff is called positive."]
