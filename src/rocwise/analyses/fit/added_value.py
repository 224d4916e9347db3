"""What further predictors add to a baseline model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rocwise.analyses.common.estimate import Test
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.differences.pairs import Pair, with_adjusted
from rocwise.analyses.fit.curve import with_stability
from rocwise.analyses.fit.model import Equation
from rocwise.analyses.fit.predictors import Cases
from rocwise.analyses.fit.training import Trained
from rocwise.analyses.risk.judging import Judge
from rocwise.analyses.risk.model import Gap
from rocwise.analyses.risk.tables import pairs_table, shown_thresholds
from rocwise.core.errors import InputError, listing
from rocwise.document import Block, Document, Facts, PValue, Section
from rocwise.stats.inference import overall_tests as several

_NO_RATIO = (
    "There is no likelihood ratio test, which needs independent rows of equal weight, no "
    "separation, and an added term that is not redundant."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class AddedValue(Pair):
    """The held-out AUC of a model minus that of its baseline, and more measures of the gain.

    Attributes
    ----------
    brier, net_benefit
        The differences in Brier score, and in net benefit at each threshold. None for a model
        that gives no probabilities.
    likelihood_ratio
        For "logistic", the test on all training rows that the further coefficients are zero.
    """

    brier: Gap | None = None
    net_benefit: Mapping[float, Gap] | None = None
    likelihood_ratio: Test | None = None

    @property
    def overall(self) -> Mapping[str, Gap | None]:
        return {"brier": self.brier}

    def blocks(self, prevalence: float = 0.3) -> list[Block]:
        thresholds = shown_thresholds(list(self.net_benefit or ()), prevalence)
        blocks: list[Block] = [
            pairs_table([(self, self.overall, self.net_benefit or {})], thresholds)
        ]
        if test := self.likelihood_ratio:
            name = f"Likelihood ratio chi-square ({test.df} df)"
            blocks.append(Facts([(name, test.statistic), ("p", PValue(test.p_value))]))
        return blocks

    def to_document(self) -> Document:
        return Document(title="", sections=[Section("", self.blocks())], notes=self.notes)


def baseline_name(model: str) -> str:
    return f"{model} (baseline)"


def check_baseline(baseline: Sequence[str], cases: Cases, models: Sequence[str]) -> None:
    names = [each.name for each in cases.predictors]
    if strays := [name for name in baseline if name not in names]:
        raise InputError(
            f"`baseline` names {listing(map(repr, strays))}, but the predictors are "
            f"{listing(map(repr, names))}. List the baseline's columns in `predictors` too.",
            "baseline",
        )
    if set(baseline) == set(names):
        raise InputError(
            "`baseline` has every predictor, so nothing is added. Leave the new markers out of it.",
            "baseline",
        )
    if not cases.only(baseline).terms:
        raise InputError(
            "Every `baseline` predictor has only one category. Use others.", "baseline"
        )
    if taken := [name for name in map(baseline_name, models) if name in models]:
        raise InputError(f"{taken[0]!r} is the name of a baseline. Rename that model.", "models")


def _likelihood_ratio(full: Equation, baseline: Equation) -> Test | None:
    df = full.n_free - baseline.n_free
    if full.log_likelihood is None or baseline.log_likelihood is None or df < 1:
        return None
    statistic = max(0.0, 2 * (full.log_likelihood - baseline.log_likelihood))
    stated = "the coefficients beyond the baseline are all 0"
    return Test(statistic, several.chi_square_p(statistic, df), "likelihood-ratio", stated, df)


def _allowing_for_training(gap: Gap) -> Gap:
    return replace(gap, difference=with_stability(gap.difference))


def added_values(
    pairs: Sequence[Pair],
    trained: Mapping[str, Trained],
    judge: Judge,
    factors: Mapping[str, float] | None,
) -> Mapping[str, AddedValue]:
    """`pairs` has each model minus its baseline; over folds, `factors` has theirs for training."""
    risks = {name: each.scores[0] for name, each in trained.items() if each.probabilities}
    of_risks = [pair for pair in pairs if pair.first in risks]
    inflations = factors and [factors[pair.first] for pair in of_risks]
    gaps = {each.first: each for each in judge.pairs(risks, of_risks, inflations or ())}
    found = {}
    for pair in with_adjusted(pairs, judge.options):
        added = AddedValue(**vars(pair))
        if own := gaps.get(pair.first):
            named = _allowing_for_training if factors else lambda gap: gap
            benefits = {at: named(gap) for at, gap in own.net_benefit.items()}
            added = replace(added, brier=named(own.brier), net_benefit=FrozenMapping(benefits))
        full, baseline = trained[pair.first].equation, trained[pair.second].equation
        if full and baseline:
            test = _likelihood_ratio(full, baseline)
            notes = added.notes if test else (*added.notes, _NO_RATIO)
            added = replace(added, likelihood_ratio=test, notes=notes)
        found[pair.first] = added
    return FrozenMapping(found)
