"""A comparison in words: its results and its methods."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent, text_of
from rocwise.analyses.common.names import Names
from rocwise.analyses.cutoff.wording import origin_sentences
from rocwise.analyses.differences.at_cutoff import CLASS_RATES
from rocwise.analyses.differences.pairs import HOLM as HOLM
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.grouped.groups import Grouped
from rocwise.analyses.grouped.wording import group_methods
from rocwise.render.text import in_words, p_words
from rocwise.stats.cutoffs.choice import Criterion
from rocwise.stats.inference.method import describe

# The results paragraph gives this many estimates, and this many pairs, one by one.
_MOST_TOLD = 3


class MeanWithin(NamedTuple):
    """The mean AUC within users or queries, as the measure of a comparison."""

    grouped: Grouped
    name: str = "grouped-auc"
    description: str = "The ROC curves and their own AUCs are of all rows together."

    @property
    def label(self) -> str:
        return self.named(Names())

    def named(self, names: Names) -> str:
        return f"mean AUC within {names.short(self.grouped.within)}"

    def methods(self, estimates: Iterable[Estimate | BareEstimate], names: Names) -> list[str]:
        return [*group_methods(self.grouped, estimates, names), self.description]


def estimate_findings(
    subject: str, estimates: Mapping[str, Estimate | BareEstimate], level: float
) -> list[str]:
    """Return the sentence that starts with `subject`, such as "The AUC"."""
    stated = {name: f"{text_of(x)} for {name}" for name, x in estimates.items()}
    brackets = f"with {percent(level)} confidence intervals in brackets"
    if len(stated) <= _MOST_TOLD:
        return [f"{subject} was {in_words([*stated.values()])}, {brackets}."] if stated else []
    least, *_, most = sorted(estimates, key=lambda name: estimates[name].value)
    return [f"{subject} ranged from {stated[least]} to {stated[most]}, {brackets}."]


def difference_findings(pairs: Sequence[Pair], name: Callable[[str], str], label: str) -> list[str]:
    """Return the sentences on each pair, if they are few."""

    def stated(measure: str, pair: Pair) -> str:
        holm = "" if pair.adjusted_p_value == pair.p_value else "Holm-adjusted "
        test = "" if pair.p_value is None else f", {holm}{p_words(pair.adjusted_p_value)}"
        return f"in {measure} was {text_of(pair.difference)}{test}"

    sentences = []
    for pair in pairs if len(pairs) <= _MOST_TOLD else ():
        first, second, rates = name(pair.first), name(pair.second), pair.at_cutoff or {}
        sentences.append(f"For {first} minus {second}, the difference {stated(label, pair)}.")
        if told := [stated(rate, gap) for rate in CLASS_RATES if (gap := rates.get(rate))]:
            sentences.append(f"At the cutoff, that {', and that '.join(told)}.")
    return sentences


def cutoff_methods(
    criteria: Mapping[str, Criterion | None], rules: Mapping[str, str], names: Names
) -> list[str]:
    """Return the sentences on where each score's cutoff came from."""
    origins = {x: origin_sentences(criteria[x], rule) for x, rule in rules.items() if x in criteria}
    sentences = [f"For {names.short(x)}, {s[0].lower()}{s[1:]}" for x, (s, _) in origins.items()]
    return [*sentences, *(on_ties for _, on_ties in origins.values())]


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
