"""The intervals under censoring.

A design is: subjects; the share with an event by the horizon; the share whose follow-up would reach
it; the marker's strength; and a kind. The small ones expect 20 to 25 events or subjects at risk.
The truth is taken from a large sample of the same population, uncensored but for Harrell's C.
In the kinds of `HAZARD_RATIOS`, censoring depends on the first marker; in "late recruits" it does
so without proportional hazards.
"""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

import rocwise as rw
from simulations.standard import (
    CLASSIC,
    EQUAL_DIFFER,
    ORDER_STATISTICS,
    STANDARD,
    Observation,
    Part,
    covers,
    happened,
)

MANY = 300_000
MEASURES = ("observed_expected", "intercept", "slope", "brier", "scaled_brier")
RATES = ("sensitivity", "specificity", "ppv", "npv")
# Of censoring, for each SD of the first marker.
HAZARD_RATIOS = {"dropout 1.5": 1.5, "dropout 2": 2, "dropout 0.5": 0.5, "dropout, clusters": 1.7}


class Cohorts:
    """Two equally good markers and a weaker one. Time is in units of the horizon."""

    def __init__(self, rng, incidence, followed, strength, kind):
        self.rng, self.followed, self.strength, self.kind = rng, followed, strength, kind
        self.unit = 1.0
        self.unit = np.quantile(self.uncensored(MANY, 1)["time"], incidence)

    def uncensored(self, n, cluster_size):
        rng, kind = self.rng, self.kind
        risk, noise, *errors = rng.normal(size=(5, n))
        site = np.arange(n) // cluster_size
        if kind == "unequal clusters" and cluster_size > 1:
            shares = rng.lognormal(0, 1, n // cluster_size)
            site = np.sort(rng.choice(len(shares), n, p=shares / shares.sum()))
        if "clusters" in kind:
            shared = rng.normal(size=(4, site[-1] + 1))[:, site]
            risk, *errors = 0.6 * shared + 0.8 * np.array([risk, *errors])
        spread = np.exp(noise) if kind == "lognormal" else rng.exponential(size=n)
        time, status = spread * np.exp(-self.strength * risk) / self.unit, np.ones(n, int)
        if kind == "competing":
            other = rng.exponential(4, n) * np.exp(-0.3 * risk)
            time, status = np.minimum(time, other), np.where(other < time, 2, 1)
        scores = risk + np.array([[0.3], [0.3], [0.9]]) * errors
        if kind == "ties":
            time, scores = np.ceil(time * 5) / 5, scores.round()
        return {"time": time, "status": status, "site": site} | dict(
            zip("abc", scores, strict=True)
        )

    def draw(self, n, cluster_size=10):
        rows = self.uncensored(n, cluster_size)
        if self.kind == "uniform":
            leaving = self.rng.uniform(0, 1 / (1 - self.followed), n)
        elif self.kind == "late recruits":
            entry = ndtr(0.5 * rows["a"] / rows["a"].std() + 0.75**0.5 * self.rng.normal(size=n))
            leaving = (1 - entry) / (1 - self.followed)
        else:
            leaving = self.rng.exponential(-1 / np.log(self.followed), n)
            leaving /= HAZARD_RATIOS.get(self.kind, 1) ** rows["a"]
        if self.kind == "ties":
            leaving = np.ceil(leaving * 5) / 5
        rows["status"] = np.where(rows["time"] <= leaving, rows["status"], 0)
        rows["time"] = np.minimum(rows["time"], leaving)
        return rows

    def options(self, rows, *, clustered=True):
        cluster = rows["site"] if clustered and "clusters" in self.kind else None
        return {"time": rows["time"], "positive": 1, "censored": 0, "cluster": cluster}

    def analyse(self, rows, scores, **options):
        named = {name: rows[name] for name in scores}
        return rw.survival(rows["status"], named, horizons=1, **self.options(rows, **options))

    @cached_property
    def population(self):
        rows = self.uncensored(MANY, 1)
        return rows | {"event": (rows["time"] <= 1) & (rows["status"] == 1)}

    def studies(self, n, scores):
        while True:
            try:
                yield self.analyse(self.draw(n), scores)
            except rw.UndefinedError:
                continue


def areas(rng, n, *design):
    cohorts = Cohorts(rng, *design)
    good, weak = (rw.auc(cohorts.population["event"], cohorts.population[x]) for x in "ac")
    for study in cohorts.studies(n, "abc"):
        horizon = study.horizons[1]
        equal, unequal, _ = horizon.pairs
        yield {
            "AUC at a horizon": covers(horizon.aucs["a"], good),
            "Difference at a horizon": covers(unequal.difference, good - weak),
            "Equal scores at a horizon do not differ": happened(equal.p_value > 0.05, EQUAL_DIFFER),
        }


def without_proportional_hazards(rng, n, *design):
    """Show what each model of censoring leaves when both are wrong. Cox's is the default."""
    cohorts = Cohorts(rng, *design)
    true = rw.auc(cohorts.population["event"], cohorts.population["a"])
    while True:
        rows = cohorts.draw(n)
        call = cohorts.options(rows) | {"horizons": 1}
        yield {
            f"AUC at a horizon, late recruits, {model}": covers(
                rw.survival(rows["status"], rows["a"], censoring=model, **call)
                .horizons[1]
                .aucs["score"],
                true,
                STANDARD if model == "cox" else CLASSIC,
            )
            for model in ("cox", "kaplan-meier")
        }


def cutoffs(rng, n, *design):
    cohorts = Cohorts(rng, *design)
    curve = rw.roc(cohorts.population["event"], cohorts.population["a"])
    point, at_minimum = curve.best(), curve.sensitivity_at(0.8).value
    for study in cohorts.studies(n, "a"):
        timed = study.horizons[1].curves["a"]
        found = timed.at(point.cutoff)
        yield {
            f"At a horizon, {name}": covers(getattr(found, name), getattr(point, name).value)
            for name in RATES
        } | {
            "At a horizon, sensitivity at 80% specificity": covers(
                timed.sensitivity_at(0.8), at_minimum, ORDER_STATISTICS
            )
        }


def concordances(rng, n, *design):
    cohorts = Cohorts(rng, *design)
    rows = cohorts.population
    # One censored row, after all others, gives the label that the call names.
    rows["status"][rows["time"].argmax()] = 0
    true = {}
    for kind, sample in (("harrell", cohorts.draw(MANY, 1)), ("uno", rows)):
        found = cohorts.analyse(sample, "ac", clustered=False).concordance
        true[kind] = [getattr(found[name], kind).value for name in "ac"]
    for study in cohorts.studies(n, "abc"):
        (equal, unequal, _), seen = study.concordance_pairs, {}
        for kind, (good, weak) in true.items():
            name = f"{kind.title()}'s C"
            seen[name] = covers(getattr(study.concordance["a"], kind), good)
            seen[f"{name}, difference"] = covers(getattr(unequal, kind).difference, good - weak)
            same = getattr(equal, kind).p_value > 0.05
            seen[f"{name}, equal scores do not differ"] = happened(same, EQUAL_DIFFER)
        yield seen


def risks(rng, n, incidence, *design):
    cohorts = Cohorts(rng, incidence, *design)
    thresholds = [incidence, incidence + 0.001]

    def judged(truth, rows, **options):
        centre, slope = np.log(incidence / (1 - incidence)), 0.9 * cohorts.strength
        predicted = {name: 1 / (1 + np.exp(-centre - slope * rows[name])) for name in "ac"}
        found = rw.risk(truth, predicted, thresholds=thresholds, **options)
        model, pair = found.models["a"], found.pairs[0]
        return model.calibration_curve, {name: getattr(model, name) for name in MEASURES} | {
            "net benefit": model.net_benefit[incidence],
            "difference in Brier score": pair.brier.difference,
            "difference in net benefit": pair.net_benefit[incidence].difference,
        }

    true_curve, true = judged(cohorts.population["event"], cohorts.population)
    while True:
        rows = cohorts.draw(n)
        try:
            curve, found = judged(rows["status"], rows, horizon=1, **cohorts.options(rows))
        except rw.UndefinedError:
            continue
        observed = np.interp(curve.predicted, true_curve.predicted, true_curve.observed)
        # The mean along the curve, where the large sample's own is drawn.
        drawn = curve.predicted == curve.predicted.clip(*true_curve.predicted[[0, -1]])
        held = np.mean((curve.low <= observed) & (observed <= curve.high), where=drawn)
        yield {
            f"Risks at a horizon, {name}": covers(each, true[name].value)
            for name, each in found.items()
        } | {"Risks at a horizon, calibration curve": Observation(held, STANDARD)}


def is_large(n, incidence, followed, *_):
    return n * followed * min(incidence, 1 - incidence) >= 100


DESIGNS = [
    (60, 0.45, 0.7, 1, "plain"),
    (170, 0.25, 0.17, 1, "plain"),
    (130, 0.25, 0.23, 2.5, "lognormal"),
    (500, 0.05, 0.7, 2, "plain"),
    (350, 0.7, 0.2, 1.5, "uniform"),
    (120, 0.35, 0.4, 0.4, "competing"),
    (100, 0.35, 0.35, 1.5, "ties"),
    (200, 0.3, 0.5, 1, "clusters"),
    (250, 0.3, 0.4, 1.5, "unequal clusters"),
    (800, 0.3, 0.5, 1, "competing"),
    (1200, 0.4, 0.25, 2, "uniform"),
]
HARDEST = [DESIGNS[place] for place in (1, 2, 4, 8, 9, 10)]
# Censoring that depends on the first marker.
DEPENDENT = [(300, 0.3, 0.55, 1, "dropout 2"), (3000, 0.3, 0.55, 1, "dropout 2")]
# These played no part in choosing a rule.
FRESH = [
    (150, 0.4, 0.7, 1.5, "dropout 1.5"),
    (1000, 0.2, 0.6, 0.7, "dropout 0.5"),
    (400, 0.3, 0.6, 1, "dropout, clusters"),
    (300, 0.3, 0.98, 1, "dropout 2"),
]
SIZES = {"batch": 200, "most": 1000}
WEIGHTED = SIZES | {"fresh": FRESH}
PARTS = {
    "survival-auc": Part(
        areas, DESIGNS + DEPENDENT + FRESH, is_large, {DESIGNS[1]: 1.3}, **WEIGHTED
    ),
    "survival-cutoff": Part(cutoffs, HARDEST + DEPENDENT + FRESH, is_large, **WEIGHTED),
    "survival-risk": Part(risks, HARDEST + DEPENDENT + FRESH, is_large, **WEIGHTED),
    "survival-concordance": Part(concordances, DESIGNS, is_large, **SIZES),
    "survival-misspecified": Part(
        without_proportional_hazards, [(2000, 0.3, 0.55, 1, "late recruits")], is_large, **SIZES
    ),
}
