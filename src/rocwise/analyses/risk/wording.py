"""The sentences of a validation: what was found, and how."""

from collections.abc import Iterable, Mapping, Sequence

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent, text_of
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.risk.figures import CalibrationCurve
from rocwise.analyses.risk.judging import RiskPair
from rocwise.analyses.risk.model import Gap, Performance
from rocwise.core.errors import listing
from rocwise.options.measures import MEASURES
from rocwise.render.text import in_words, number, p_words
from rocwise.stats.inference.method import LOG_STUDENT, LOGIT_STUDENT, STUDENT, Method, describe
from rocwise.stats.risk.overall import RISK_MEASURES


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
    return f"{start} {'mainly at' if sum(map(bool, runs)) > 1 else 'at'} {where}."


def model_findings(model: Performance, cases: str) -> str:
    overall = [f"the {MEASURES[name].label} {text_of(x)}" for name, x in model.overall.items()]
    errors = [f"The mean absolute calibration error was {number(model.mean_error)}", *overall]
    return (
        f"For {model.name}, the AUC was {text_of(model.auc)}, the calibration slope "
        f"{text_of(model.slope)}, the calibration intercept {text_of(model.intercept)} and the "
        f"ratio of observed to expected {cases} {text_of(model.observed_expected)}. "
        f"{in_words(errors)}. {_useful_range(model)}"
    )


def pair_findings(pair: RiskPair, *, adjusted: bool) -> str:
    gaps: dict[str, Pair | Gap | None] = {"auc": pair, **pair.overall}
    holm = "Holm-adjusted " if adjusted else ""
    told = (
        f"in {MEASURES[name].label} was {text_of(x.difference)}, "
        f"{holm}{p_words(x.adjusted_p_value)}"
        for name, x in gaps.items()
        if x
    )
    return f"For {pair.first} minus {pair.second}, the difference {'; and that '.join(told)}."


def sample_findings(sizes: tuple[int, int], positive: str, truth: str, level: float) -> str:
    m, total = sizes[0], sum(sizes)
    return (
        f"Of {total:,} subjects, {m:,} ({m / total:.1%}) were positive ({truth}: {positive}). "
        f"Estimates are given with {percent(level)} confidence intervals."
    )


def performance_methods(models: Sequence[Performance]) -> list[str]:
    """Return the sentences on calibration and net benefit."""
    knots = listing(sorted({each.calibration_curve.knots for each in models}))
    return [
        "The calibration slope is that of the logistic regression of the outcome on the predicted "
        "log odds, and the intercept is fitted with the slope held at 1 (Cox 1958).",
        f"The calibration curve is a restricted cubic spline of the log odds ({knots} knots, a "
        "number set by rocwise), fitted with Firth's penalty (Firth 1993); calibration errors are "
        "the distances of the risks from it (Austin and Steyerberg 2019).",
        *(measure.definition for measure in RISK_MEASURES.values()),
        "The scaled Brier score is one minus the ratio of the Brier score to that of predicting "
        "the prevalence.",
        "Net benefit is by decision curve analysis (Vickers and Elkin 2006), and a risk at the "
        "threshold is treated.",
    ]


def _own_methods(models: Sequence[Performance]) -> dict[str, list[Method]]:
    """Return the methods of each kind of estimate, under the opening of its sentence."""
    on_log = any(x.scaled_brier.how and x.scaled_brier.how.interval == LOG_STUDENT for x in models)
    scaled = "One minus the" if on_log else "The"
    kinds: dict[str, Iterable[Estimate | BareEstimate | CalibrationCurve | None]] = {
        "The intercept and slope have": (x for m in models for x in (m.intercept, m.slope)),
        "Observed over expected has": (each.observed_expected for each in models),
        **{f"The {MEASURES[x].label} has": [m.overall[x] for m in models] for x in RISK_MEASURES},
        f"{scaled} scaled Brier score has": (each.scaled_brier for each in models),
        "The curve's log odds have, pointwise,": (each.calibration_curve for each in models),
        "Net benefit has": (x for each in models for x in each.net_benefit.values()),
    }
    return {opening: [x.how for x in found if x and x.how] for opening, found in kinds.items()}


def uncertainty_methods(
    models: Sequence[Performance],
    pairs: Sequence[tuple[Mapping[str, Gap | None], Mapping[float, Gap]]],
) -> list[str]:
    """Return the sentences on the intervals. A pair is its `overall` and its `net_benefit`."""
    gaps = {name: [overall.get(name) for overall, _ in pairs] for name in RISK_MEASURES}
    gaps["net_benefit"] = [gap for _, own in pairs for gap in own.values()]
    kinds = _own_methods(models)
    for name, own in gaps.items():
        opening = f"A difference in {MEASURES[name].label} has"
        kinds[opening] = [x.difference.how for x in own if x and x.difference.how]
    sentences, guards, told = [], [], set()
    for opening, methods in kinds.items():
        brief = [_in_brief(each) if _basis(each) in told else each for each in methods]
        told |= set(map(_basis, methods))
        sentences += (found := describe(opening, brief))[:1]
        guards += found[1:]
    tests = ["The tests of these differences invert their intervals."] if pairs else []
    return [*sentences, *tests, *dict.fromkeys(guards)]


# The words of an interval whose variance and degrees of freedom an earlier sentence gave.
_AGAIN = {
    STUDENT: "Student's t in the same way",
    LOG_STUDENT: "Student's t in the same way, on the log scale",
    LOGIT_STUDENT: "Student's t in the same way, on the logit scale",
}


def _basis(method: Method) -> Method:
    return Method(STUDENT if method.interval in _AGAIN else method.interval, method.variance)


def _in_brief(method: Method) -> Method:
    interval = method.interval
    if interval.name == "mover":
        words = "the same method, on the shares that only one of the two models treats"
        return method._replace(interval=interval._replace(words=words))
    return method._replace(interval=interval._replace(words=_AGAIN.get(interval, interval.words)))
