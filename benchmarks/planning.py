"""Check plans against studies analysed by the public functions.

    python benchmarks/planning.py [--studies 4000]

Prints the table of docs/planning.md. The exit status is 1 if a promise is missed.
"""

import argparse
import math
import statistics
import sys

import numpy as np

import rocwise as rw

PLANS = [
    ("test", {"auc": 0.9, "power": 0.8}),
    ("test", {"auc": 0.9, "power": 0.8, "variance": "binormal"}),
    ("test", {"auc": 0.6, "power": 0.9, "ratio": 0.25}),
    ("test", {"auc": 0.95, "power": 0.8, "ratio": 10}),
    ("test", {"auc": 0.95, "reference": 0.9, "power": 0.8, "ratio": 0.25}),
    ("test", {"auc": 0.85, "reference": 0.8, "power": 0.9, "ratio": 2}),
    ("test", {"auc": 0.8, "reference": 0.7, "power": 0.8, "sides": 1, "prevalence": 0.1}),
    ("compare", {"auc1": 0.7, "auc2": 0.6, "power": 0.8, "ratio": 0.25}),
    ("compare", {"auc1": 0.95, "auc2": 0.75, "paired": False, "power": 0.8}),
    ("compare", {"auc1": 0.85, "auc2": 0.75, "correlation": 0.5, "power": 0.8}),
    ("compare", {"auc1": 0.95, "auc2": 0.9, "correlation": 0.9, "power": 0.9, "ratio": 10}),
    ("compare", {"auc1": 0.9, "auc2": 0.9, "correlation": 0.6, "margin": 0.05, "power": 0.8}),
    ("width", {"auc": 0.7, "width": 0.05}),
    ("width", {"auc": 0.98, "width": 0.1}),
    ("width", {"auc": 0.9, "width": 0.1, "ratio": 0.1}),
    ("width", {"auc": 0.7, "width": 0.05, "assurance": 0.9}),
    ("width", {"auc": 0.95, "width": 0.1, "assurance": 0.8, "ratio": 0.25}),
    ("width", {"auc": 0.8, "width": 0.1, "assurance": 0.9, "prevalence": 0.1}),
    ("accuracy", {"sensitivity": 0.99, "width": 0.1}),
    ("accuracy", {"sensitivity": 0.9, "width": 0.2, "prevalence": 0.2}),
    ("accuracy", {"sensitivity": 0.9, "width": 0.2, "prevalence": 0.2, "assurance": 0.9}),
]
ALLOWED_SHORTFALL = 0.03


def normal_scores(random, truth, aucs, correlation=0.0):
    shared, own = random.standard_normal((2, len(truth)))
    noise = shared, correlation * shared + math.sqrt(1 - correlation**2) * own
    shifts = (math.sqrt(2) * statistics.NormalDist().inv_cdf(auc) for auc in aucs)
    return [each + shift * truth for each, shift in zip(noise, shifts, strict=False)]


def meets_its_aim(plan, random):
    """Draw one study of a plan, and analyse it as a user would."""
    given, m = plan.assumptions, plan.n_positive
    if "prevalence" in given:
        m = random.binomial(plan.n_total, given["prevalence"])
    truth = np.arange(plan.n_total) < m
    if plan.question == "accuracy":
        found = random.binomial(m, given["sensitivity"])
        table = rw.confusion(tp=found, fn=m - found, fp=0, tn=plan.n_total - m)
        return table.sensitivity.high - table.sensitivity.low <= given["width"]
    if plan.question == "compare":
        scores = normal_scores(random, truth, (given["auc1"], given["auc2"]), given["correlation"])
        if given["correlation"]:
            comparison = rw.compare(truth, dict(zip("ab", scores, strict=True)))
        else:
            groups = np.repeat([1, 2], len(truth))
            comparison = rw.compare_groups(np.tile(truth, 2), np.concatenate(scores), by=groups)
        return comparison.pairs[0].difference.low > -given.get("margin", 0)
    curve = rw.roc(truth, *normal_scores(random, truth, [given["auc"]]))
    if plan.question == "test":
        return curve.test(given["reference"], "greater").p_value < given["alpha"] / given["sides"]
    interval = curve.interval()
    return interval.high - interval.low <= given["width"]


def promises(studies):
    print("| Plan | Positives + negatives | Planned | Simulated |\n|---|---|---|---|")
    kept = True
    for seed, (question, options) in enumerate(PLANS):
        plan, random = getattr(rw.plan, question)(**options), np.random.default_rng(seed)
        share = statistics.fmean(meets_its_aim(plan, random) for _ in range(studies))
        planned = plan.power or plan.assurance
        if planned and "variance" not in options:
            kept &= share >= options.get("power", planned) - ALLOWED_SHORTFALL
        call = ", ".join(f"{name}={value!r}" for name, value in options.items())
        promised = f"{planned:.1%}" if planned else "no assurance"
        sizes = f"{plan.n_positive:,} + {plan.n_negative:,}"
        print(f"| `{question}({call})` | {sizes} | {promised} | {share:.1%} |", flush=True)
    return kept


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=4_000)
    sys.exit(not promises(parser.parse_args().studies))
