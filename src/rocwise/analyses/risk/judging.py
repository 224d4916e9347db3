"""From outcomes and risks to estimates. `risk` and `fit` both come here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import FrozenMapping, read_only
from rocwise.analyses.differences.pairs import ComparisonOptions, Pair, pairs_of
from rocwise.analyses.risk.model import CalibrationCurve, Gap, Performance, RiskPair
from rocwise.core.arrays import Array, Floats
from rocwise.core.threads import map_threads
from rocwise.stats.curves.curve import net_benefit
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import Estimated
from rocwise.stats.models.folds import MOST_BENEFIT_INFLATION
from rocwise.stats.models.logistic import probabilities
from rocwise.stats.risk import decision, overall
from rocwise.stats.risk.calibration import Curve, Recalibration
from rocwise.stats.risk.decision import Benefit
from rocwise.stats.risk.outcomes import Outcomes

_HISTOGRAM_BINS = 40
# Under this prevalence the thresholds of use lie under 1% too.
_RARE = 0.02


def usual_thresholds(prevalence: float) -> list[float]:
    rare = [step / 1000 for step in range(1, 10)] if prevalence < _RARE else []
    return rare + [step / 100 for step in range(1, 100)]


@dataclass(frozen=True, eq=False)
class Judge:
    """Outcomes, and the thresholds in ascending order. Only pairs always get `intervals`."""

    outcomes: Outcomes
    thresholds: Sequence[float]
    options: ComparisonOptions
    intervals: bool = True

    @cached_property
    def _drawn(self) -> Floats:
        """The thresholds of the figure, which fills in between those that were asked for."""
        usual, own = np.array(usual_thresholds(self.outcomes.prevalence)), self.thresholds
        return np.union1d(own, usual[(usual > own[0]) & (usual < own[-1])] if own[1:] else usual)

    @cached_property
    def treat_all(self) -> Mapping[float, float]:
        values = net_benefit(1, 1, self.outcomes.prevalence, np.array(self.thresholds))
        return FrozenMapping(dict(zip(self.thresholds, values.tolist(), strict=True)))

    def _estimate(self, found: Estimated | Benefit) -> Estimate | BareEstimate:
        if not self.intervals:
            return BareEstimate(found.value)
        level, se = self.options.level, found.uncertainty.se
        z = critical_value(level)
        return Estimate.by(found.how(z), found.value, found.limits(z), se, level)

    def _curve(self, curve: Curve) -> CalibrationCurve:
        z = critical_value(self.options.level)
        columns = np.array([(each.value, *each.limits(z)) for each in curve.log_odds]).T
        observed, low, high = read_only(probabilities(columns) * (columns > -np.inf))
        predicted = read_only(curve.predicted)
        if not self.intervals:
            return CalibrationCurve(predicted, observed, None, None, None, curve.knots)
        # A point with no variance has only the guard's interval, which names no variance.
        methods = [each.how(z) for each in curve.log_odds]
        how = max(methods, key=lambda each: each.variance is not None)
        how = how.guarded(*(guard for each in methods for guard in each.guards))
        level = self.options.level
        return CalibrationCurve(predicted, observed, low, high, level, curve.knots, how.name, how)

    def performance(self, name: str, stored: Array, auc: Estimate) -> Performance:
        outcomes, risk = self.outcomes, stored.astype(float, copy=False)
        ratio = overall.observed_expected(outcomes, risk)
        brier, scaled = overall.brier_scores(outcomes, risk)
        benefits = decision.benefits(outcomes, stored, self._drawn)
        drawn = dict(zip(self._drawn.tolist(), map(self._estimate, benefits), strict=True))
        fitted = Recalibration(outcomes, risk)
        (intercept, slope), curve = fitted.line(), fitted.curve()
        # Rare outcomes would otherwise be drawn in one corner.
        top = max(curve.predicted[-1], outcomes.prevalence)
        edges = np.linspace(0, 1 if top > 0.5 else 1.2 * top, _HISTOGRAM_BINS + 1)
        notes = []
        if slope is None:
            notes.append(
                f"The calibration slope of {name} is undefined, because its risks are all equal "
                "or separate the classes."
            )
        if ratio is None:
            notes.append(f"Observed/expected is undefined, because {name} is all but 0 throughout.")
        notes += [
            f"{name} has risks of exactly {end}. For the calibration intercept, slope and curve "
            f"they were moved inwards by {margin:.3g}. All other measures take them as given."
            for end, margin in enumerate(fitted.margins)
            if margin
        ]
        return Performance(
            name=name,
            auc=auc,
            intercept=self._estimate(intercept),
            slope=None if slope is None else self._estimate(slope),
            observed_expected=None if ratio is None else self._estimate(ratio),
            brier=self._estimate(brier),
            scaled_brier=self._estimate(scaled),
            mean_error=curve.mean_error,
            error_90=curve.error_90,
            calibration_curve=self._curve(curve),
            net_benefit=FrozenMapping({each: drawn[each] for each in self.thresholds}),
            notes=tuple(notes),
            decision_curve=FrozenMapping(drawn),
            treat_all=self.treat_all,
            prevalence=outcomes.prevalence,
            log_odds=fitted.distribution,
            histogram=(edges, fitted.histogram(edges)),
        )

    def pairs(
        self, risks: Mapping[str, Array], of_aucs: Sequence[Pair], inflations: Sequence[float] = ()
    ) -> tuple[RiskPair, ...]:
        """Add the differences in Brier score and net benefit to those in AUC.

        `inflations` has a factor for the variances of each pair.
        """

        def measure(pair: Pair) -> list[Estimated | Benefit]:
            both = risks[pair.first], risks[pair.second]
            exact = (each.astype(float, copy=False) for each in both)
            return [
                overall.brier_difference(self.outcomes, *exact),
                *decision.benefit_differences(self.outcomes, *both, np.array(self.thresholds)),
            ]

        found = map_threads(measure, of_aucs, elements=len(self.outcomes.positive))
        for own, factor in zip(found, inflations, strict=False):
            own[:] = [
                each.times(min(factor, MOST_BENEFIT_INFLATION))
                if isinstance(each, Benefit)
                else replace(each, uncertainty=each.uncertainty.times(factor))
                for each in own
            ]
        names = [(pair.first, pair.second) for pair in of_aucs]
        labels = ["Brier score", *["net benefit"] * len(self.thresholds)]
        tested = (
            pairs_of(dict(zip(names, each, strict=True)), self.options, label)
            for label, *each in zip(labels, *found, strict=True)
        )
        gaps = (
            [Gap(x.difference, x.p_value, x.adjusted_p_value) for x in each]
            for each in zip(*tested, strict=True)
        )
        return tuple(
            RiskPair(
                **vars(pair),
                brier=brier,
                net_benefit=FrozenMapping(dict(zip(self.thresholds, benefits, strict=True))),
            )
            for pair, (brier, *benefits) in zip(of_aucs, gaps, strict=True)
        )
