"""The sentences of a validation: what was found, and how."""

from collections.abc import Sequence

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent
from rocwise.analyses.risk.model import Performance, RiskPair
from rocwise.core.errors import listing
from rocwise.document import NEW_PARAGRAPH
from rocwise.render.text import cell_text, number, p_words
from rocwise.stats.risk.calibration import MANY_EVENTS


def _text(estimate: Estimate | BareEstimate | None) -> str:
    return "undefined" if estimate is None else cell_text(estimate.to_cell())


def _useful_range(model: Performance) -> str:
    """Say over which run of thresholds the model gains most on treating all or none."""
    runs: list[dict[float, float]] = [{}]
    for at, benefit in model.net_benefit.items():
        if (gain := benefit.value - max(0.0, model.treat_all[at])) > 1e-12:
            runs[-1][at] = gain
        else:
            runs.append({})
    # The longest run may be a tail in which a few subjects are treated.
    run = list(max(runs, key=lambda gains: max(gains.values(), default=0)))
    start = "Its estimated net benefit exceeded that of treating all or none"
    if not run:
        return f"{start} at no threshold examined."
    first, last = percent(run[0]), percent(run[-1])
    where = f"the thresholds examined from {first} to {last}" if run[1:] else first
    return f"{start} {'mainly ' * (sum(map(bool, runs)) > 1)}at {where}."


def model_findings(model: Performance, cases: str) -> str:
    return (
        f"For {model.name}, the AUC was {_text(model.auc)}, the calibration slope "
        f"{_text(model.slope)}, the calibration intercept {_text(model.intercept)} and the ratio "
        f"of observed to expected {cases} {_text(model.observed_expected)}. The mean absolute "
        f"calibration error was {number(model.mean_error)}, and the Brier score "
        f"{_text(model.brier)}. {_useful_range(model)}"
    )


def pair_findings(pair: RiskPair, *, adjusted: bool) -> str:
    gaps = [
        f"{_text(gap.difference)}, {'Holm-adjusted ' * adjusted}{p_words(gap.adjusted_p_value)}"
        for gap in (pair, pair.brier)
    ]
    return (
        f"For {pair.first} minus {pair.second}, the difference in AUC was {gaps[0]}; and in Brier "
        f"score {gaps[1]}."
    )


def sample_findings(sizes: tuple[int, int], positive: str, truth: str, level: float) -> str:
    m, total = sizes[0], sum(sizes)
    return (
        f"Of {total:,} subjects, {m:,} ({m / total:.1%}) were positive ({truth}: {positive}). "
        f"Estimates are given with {percent(level)} confidence intervals."
    )


def performance_methods(models: Sequence[Performance]) -> list[str]:
    """Return the sentences on calibration and net benefit, and on any intervals of theirs."""
    knots = listing(sorted({each.calibration_curve.knots for each in models}))
    sentences = [
        "The calibration slope is that of the logistic regression of the outcome on the predicted "
        "log odds, and the intercept is fitted with the slope held at 1 (Cox 1958).",
        f"The calibration curve is a restricted cubic spline of the log odds ({knots} knots), "
        "fitted with Firth's penalty (Firth 1993); calibration errors are the distances of the "
        "risks from it (Austin and Steyerberg 2019).",
        "The scaled Brier score is one minus the ratio of the Brier score (Brier 1950) to that of "
        "predicting the prevalence.",
        "Net benefit is by decision curve analysis (Vickers and Elkin 2006), and a risk at the "
        "threshold is treated.",
    ]
    if (method := models[0].intercept.method) is None:
        return sentences
    few = f", or the model's if that is larger and a class has under {MANY_EVENTS} subjects"
    return [
        *sentences,
        NEW_PARAGRAPH,
        "The intercept and slope have Wald intervals on the sandwich variance"
        f"{few * (method != 'sandwich')}. The curve's limits are on the larger of the sandwich and "
        "the model's variance, moved outwards for the penalty's bias and left open beyond the "
        "last observation of a class, by rocwise's own rules.",
        "Observed over expected and the Brier scores have score intervals on their linearised "
        "variance and skewness, with Student's t, by rocwise's own rule.",
        "Net benefit has the method of variance estimates recovery (Zou and Donner 2008) on "
        "Wilson's intervals (Wilson 1927) of the shares treated.",
    ]


PAIRED = (
    "Paired differences in Brier score have Student's t interval, with the degrees of freedom of "
    "the smaller class. Those in net benefit rest on the shares that only one model treats, with "
    "squared margins halfway between Wald's and those of the method of variance estimates recovery "
    "(Zou and Donner 2008), by rocwise's own rule. Their tests invert the intervals."
)
