"""A study of the planned size passes at the planned power, and a claim at its bound seldom does."""

import math
from statistics import NormalDist

import numpy as np
from scipy.special import ndtr

import rocwise as rw
from simulations.standard import GATE_AT_MARGIN, Part, Standard, grid, happened

NORMAL = NormalDist()
SHIFT, CUTOFF, THRESHOLD = 1.5, 0.5, 0.3


def planned(rng, sensitivity, specificity, power, prevalence=None):
    """Each rate is its true value and its goal, or None. A `prevalence` makes it a cohort."""
    rates = {k: x for k, x in (("sensitivity", sensitivity), ("specificity", specificity)) if x}
    goal = {name: least for name, (_, least) in rates.items()}
    assumed = {name: true for name, (true, _) in rates.items()}
    least = {f"min_{name}": x for name, x in goal.items()}
    plan = rw.plan.goal(**assumed, **least, power=power, prevalence=prevalence)
    # Both shares are held, so the power may miss the plan's neither way.
    passes, fails = (Standard(x, by_chance=True) for x in (plan.power, 1 - plan.power))
    while True:
        n_positive = rng.binomial(plan.n_total, prevalence) if prevalence else plan.n_positive
        truth = np.arange(plan.n_total) < n_positive
        right = np.where(truth, assumed.get("sensitivity", 0.5), assumed.get("specificity", 0.5))
        calls = (rng.random(len(truth)) < right) == truth
        passed = rw.analyze(truth, calls.astype(int), cutoff=1, goal=goal).passed
        yield {
            f"passes, planned {plan.power:.1%}": happened(passed, passes),
            f"fails, planned {1 - plan.power:.1%}": happened(not passed, fails),
        }


def _population(shift):
    """Return the true measures of N(shift, 1) against N(0, 1), at a prevalence of a half."""
    sensitivity, specificity = NORMAL.cdf(shift - CUTOFF), NORMAL.cdf(CUTOFF)
    x = np.linspace(-9, 11, 40001)
    positives, negatives = (np.exp(-((x - mean) ** 2) / 2) for mean in (shift, 0))
    share = positives / (positives + negatives)
    at = math.log(THRESHOLD / (1 - THRESHOLD)) / shift + shift / 2
    odds = THRESHOLD / (1 - THRESHOLD)
    tpr, fpr = ndtr(shift - x), ndtr(-x)
    return {
        "auc": NORMAL.cdf(shift / math.sqrt(2)),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": sensitivity / (sensitivity + 1 - specificity),
        "npv": specificity / (specificity + 1 - sensitivity),
        "lr_positive": sensitivity / (1 - specificity),
        "lr_negative": (1 - sensitivity) / specificity,
        "partial_auc": float(np.average(tpr * (fpr < 0.2), weights=negatives)),
        "average_precision": float(np.average(tpr / (tpr + fpr), weights=positives)),
        "brier": float(np.average(share * (1 - share), weights=positives + negatives)),
        "net_benefit": (NORMAL.cdf(shift - at) - odds * NORMAL.cdf(-at)) / 2,
    }


def _observed(result, of=""):
    return {
        f"{'margin' if x.against else 'goal'} on {x.measure}{of} holds": happened(
            x.verdict != "met", GATE_AT_MARGIN
        )
        for x in result.claims
    }


def at_the_bound(rng, analysis, size, old_shift):
    """Each goal is the new score's true value, and each margin its true loss against the old."""
    new, old = _population(SHIFT), _population(old_shift)
    measures = ["brier", "net_benefit"] if analysis == "risk" else ["auc", "sensitivity", "ppv"]
    claims = {
        "goal": {name: new[name] for name in measures},
        "margin": {name: abs(old[name] - new[name]) for name in measures},
    }
    while True:
        truth = rng.random(size) < 0.5
        noise = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], size).T
        shifts = np.array([[SHIFT], [old_shift]])
        scores = noise + shifts * truth
        if analysis == "risk":
            risks = 1 / (1 + np.exp(shifts**2 / 2 - shifts * scores))
            named = dict(zip(("new", "old"), risks, strict=True))
            yield _observed(rw.risk(truth, named, thresholds=[THRESHOLD], **claims))
        else:
            named = dict(zip(("new", "old"), scores, strict=True))
            yield _observed(rw.compare(truth, named, cutoff=CUTOFF, **claims))


def one_score_at_the_bound(rng, size, shift):
    goal = {k: x for k, x in _population(shift).items() if k not in ("brier", "net_benefit")}
    while True:
        truth = rng.random(size) < 0.5
        score = rng.normal(shift * truth)
        yield _observed(
            rw.analyze(truth, score, cutoff=CUTOFF, partial_specificity=(0.8, 1), goal=goal)
        )


def rare_at_the_bound(rng, size, prevalence):
    """Few events skew these estimates, which a one-sided claim feels more than an interval."""
    x = np.linspace(-9, 11, 40001)
    positives, negatives = (
        share * np.exp(-((x - mean) ** 2) / 2) / math.sqrt(2 * math.pi) * (x[1] - x[0])
        for share, mean in ((prevalence, SHIFT), (1 - prevalence, 0))
    )
    risk, tp, fp = positives / (positives + negatives), ndtr(SHIFT - x), ndtr(-x)
    precision = prevalence * tp / (prevalence * tp + (1 - prevalence) * fp)
    benefit = positives - negatives * prevalence / (1 - prevalence)
    brier = float(risk @ negatives)
    of_risks = {
        "auc": _population(SHIFT)["auc"],
        "brier": brier,
        "scaled_brier": 1 - brier / (prevalence * (1 - prevalence)),
        "net_benefit": float(benefit[risk >= prevalence].sum()),
    }
    of_ranks = {"average_precision": float(np.average(precision, weights=positives))}
    while True:
        truth = rng.random(size) < prevalence
        risks = np.interp(rng.normal(SHIFT * truth), x, risk)
        if truth.sum() > 1:
            found = rw.risk(truth, risks, thresholds=[prevalence], goal=of_risks)
            ranked = rw.analyze(truth, risks, cutoff=prevalence, goal=of_ranks)
            yield _observed(found, ", rare outcome") | _observed(ranked, ", rare outcome")


def clusters_at_the_bound(rng, n_clusters):
    """Half of a score's variance is shared by the rows of one class in a cluster."""
    true, cluster = _population(SHIFT), np.arange(8 * n_clusters) // 8
    goal = {name: true[name] for name in ("auc", "sensitivity")}
    while True:
        truth = rng.random(len(cluster)) < 0.5
        shared = rng.normal(size=(n_clusters, 2))[cluster, truth.astype(int)]
        score = SHIFT * truth + rng.normal(shared) / math.sqrt(2)
        found = rw.analyze(truth, score, cutoff=CUTOFF, cluster=cluster, goal=goal)
        yield _observed(found, " with clusters")


def average_at_the_bound(rng, analysis, size):
    """Every class, label, user and value of the covariate has the same AUC."""
    goal, users = {"auc": _population(SHIFT)["auc"]}, np.arange(size) // 6
    while True:
        kind = rng.choice(3, size, p=[0.5, 0.3, 0.2])
        truths = {str(k): kind == k for k in range(3)}
        scores = {name: rng.normal(SHIFT * each) for name, each in truths.items()}
        level = rng.normal(size=size // 6)[users]
        truth, score = truths["0"], scores["0"] + level
        if analysis == "multiclass":
            found = rw.multiclass(kind.astype(str), scores, goal=goal)
        elif analysis == "multilabel":
            found = rw.multilabel(truths, scores, goal=goal)
        elif analysis == "grouped_auc":
            found = rw.grouped_auc(truth, score, within=users, goal=goal)
        else:
            found = rw.adjusted(truth, score, covariates={"level": level}, goal=goal)
        yield _observed(found, f" in {analysis}")


def readers_at_the_bound(rng, n_readers, n_cases):
    """Half of a rating's variance is the case's. A reader's skill varies with each modality."""
    shifts, spread = np.array([SHIFT, 1.8]), 0.2
    true = {
        "auc": ndtr(shifts / math.sqrt(2 + spread**2)),
        "sensitivity": ndtr((shifts - CUTOFF) / math.sqrt(1 + spread**2)),
    }
    goal = {name: new for name, (new, _) in true.items()}
    margin = {name: old - new for name, (new, old) in true.items()}
    arm, reader, case = np.indices((2, n_readers, n_cases)).reshape(3, -1)
    truth, design = case % 2, {"reader": reader, "case": case, "modality": arm, "cutoff": CUTOFF}
    while True:
        skill = rng.normal(shifts[:, None], spread, (2, n_readers))[arm, reader]
        noise = (rng.normal(size=n_cases)[case] + rng.normal(size=len(case))) / math.sqrt(2)
        study = rw.readers(truth, skill * truth + noise, goal=goal, margin=margin, **design)
        yield _observed(study, " in readers")


def concordance_at_the_bound(rng, size):
    """The hazard is exp(old), censoring has a hazard of a half, and the new score adds noise."""

    def subjects(n):
        old = rng.normal(size=n)
        return {"new": rng.normal(old, 0.5), "old": old}

    one, other = subjects(2_000_000), subjects(2_000_000)
    seen_first = np.exp(one["old"]) / (np.exp(one["old"]) + np.exp(other["old"]) + 1)
    new, old = (np.average(one[x] > other[x], weights=seen_first) for x in one)
    claims = {"goal": {"harrell": new}, "margin": {"harrell": old - new}}
    while True:
        scores = subjects(size)
        event, left = rng.exponential(np.exp(-scores["old"])), rng.exponential(2, size)
        time = np.minimum(event, left)
        yield _observed(rw.survival(event < left, scores, time=time, horizons=[0.5], **claims))


def yes_no_at_the_margin(rng, size):
    """The new test loses the margin in sensitivity, and gains more than that in specificity."""
    truth = np.arange(size) % 2 == 1
    while True:
        hardness = rng.random(size)
        draws = np.where(rng.random((2, size)) < 0.7, hardness, rng.random((2, size)))
        new, old = (draws < np.where(truth, [[0.8], [0.9]], [[0.95], [0.7]])) == truth
        passed = rw.compare(truth, {"new": new, "old": old}, margin=0.1).passed
        yield {"bare margin on yes/no tests holds": happened(not passed, GATE_AT_MARGIN)}


def groups_at_the_margin(rng, size):
    group = np.arange(3 * size) >= size
    margin = {"auc": _population(1.8)["auc"] - _population(SHIFT)["auc"]}
    while True:
        truth = rng.random(len(group)) < 0.5
        score = rng.normal(np.where(group, 1.8, SHIFT) * truth)
        found = rw.compare_groups(truth, score, by=group, margin=margin)
        yield _observed(found, " between groups")


def one_group_at_the_bound(rng, size):
    """The worst case of `each_group`: one group is at the bound, and the other far better."""
    group = np.arange(3 * size) < size
    goal = {"auc": _population(SHIFT)["auc"]}
    while True:
        truth = rng.random(len(group)) < 0.5
        score = rng.normal(np.where(group, SHIFT, 3) * truth)
        passed = rw.compare_groups(truth, score, by=group, goal=goal, each_group=True).passed
        yield {"goal in each group holds": happened(not passed, GATE_AT_MARGIN)}


def _never(*_):
    return False


PARTS = {
    "claims-power": Part(
        planned,
        [
            ((0.9, 0.8), None, 0.8),
            ((0.9, 0.8), (0.85, 0.75), 0.9),
            (None, (0.98, 0.9), 0.8),
            ((0.92, 0.8), (0.65, 0.5), 0.8, 0.35),
        ],
        _never,
    ),
    "claims-bound": Part(at_the_bound, grid(["compare", "risk"], [80, 400], [1.8]), _never),
    "claims-one-score": Part(one_score_at_the_bound, [(80, SHIFT), (200, 2.5)], _never),
    "claims-rare": Part(rare_at_the_bound, [(300, 0.05), (1000, 0.05)], _never),
    "claims-clusters": Part(clusters_at_the_bound, grid([15, 40]), _never),
    "claims-averages": Part(
        average_at_the_bound,
        grid(["multiclass", "multilabel", "grouped_auc", "adjusted"], [180]),
        _never,
    ),
    "claims-readers": Part(readers_at_the_bound, [(6, 100)], _never),
    "claims-concordance": Part(concordance_at_the_bound, grid([150]), _never),
    "claims-yes-no": Part(yes_no_at_the_margin, grid([200]), _never),
    "claims-between": Part(groups_at_the_margin, grid([80]), _never),
    "claims-groups": Part(one_group_at_the_bound, grid([60, 300]), _never),
}
