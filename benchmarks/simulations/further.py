"""Ten studies of kinds that no other module has, written after the rules were settled."""

import math

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax

import rocwise as rw
from simulations.models import fitted_line
from simulations.populations import QUANTILES, outcome
from simulations.standard import Part, covers

MANY = 400_000
NORMAL = ndtri(QUANTILES)


def auc_of(distance):
    """The AUC of two unit normal distributions this far apart."""
    return ndtr(distance / math.sqrt(2))


def fitted_subgroups(rng, n):
    """Over folds, in groups of 60, 30 and 10%. The model misses the smallest group's signal."""
    means = np.array([[1.0, 0.6, 0], [0.5, 0.5, 0], [0, 0, 0.8]])
    group, truth = np.repeat([0, 1, 2], [6 * n // 10, 3 * n // 10, n // 10]), np.arange(n) % 3 == 0
    while True:
        fit = rw.fit(truth, rng.normal(truth[:, None] * means[group]), by=group)
        _, slopes = fitted_line(fit.models["logistic"])
        true = auc_of(means @ slopes / np.linalg.norm(slopes))
        yield {
            f"Fit: AUC over folds, {name} group": covers(own.models["logistic"].auc, value)
            for name, own, value in zip(
                ("largest", "middle", "smallest"), fit.groups.values(), true, strict=True
            )
        }


def matched_sets(rng, n_sets):
    """Each case has four controls, and matching explains 70% of both markers' variance."""
    cluster, truth = np.arange(n_sets).repeat(5), np.tile([1, 0, 0, 0, 0], n_sets)
    while True:
        noise = rng.normal(size=(2, len(truth)))
        shared = 0.7**0.5 * rng.normal(size=n_sets)[cluster]
        first, second = shared + 0.3**0.5 * noise + np.outer([1.3, 1], truth)
        found = rw.compare(truth, {"a": first, "b": second}, cluster=cluster)
        yield {
            "Matched sets: AUC": covers(found.aucs["a"], auc_of(1.3)),
            "Matched sets: difference": covers(found.pairs[0].difference, auc_of(1.3) - auc_of(1)),
        }


def lesions(rng, n_patients):
    """A patient with more lesions has plainer ones, so cluster size is informative."""
    counts = np.arange(1, 13)
    chances, distances = 0.6**counts / np.sum(0.6**counts), 0.8 + 0.25 * counts
    by_lesion = counts * chances / (counts @ chances)
    auc, sensitivity = by_lesion @ auc_of(distances), by_lesion @ ndtr(distances - 1)
    while True:
        kinds = rng.choice(len(counts), n_patients, p=chances)
        cluster = np.r_[np.arange(n_patients).repeat(counts[kinds]), np.arange(3 * n_patients) // 3]
        truth = outcome((counts[kinds].sum(), 3 * n_patients))
        noise = 0.5 * rng.normal(size=n_patients)[cluster] + rng.normal(0, 0.75**0.5, len(truth))
        curve = rw.roc(truth, noise + truth * distances[kinds][cluster], cluster=cluster)
        yield {
            "Lesions: AUC": covers(curve.interval(), auc),
            "Lesions: sensitivity": covers(curve.at(1).sensitivity, sensitivity),
        }


def hooked_curve(rng, sizes):
    """A quarter of the positives score under the negatives, and the rest far above them."""
    truth, rates = outcome(sizes), 0.2 * QUANTILES
    area = 0.2 * np.mean(0.75 * ndtr(2.5 + ndtri(rates)) + 0.25 * ndtr(-1.5 + ndtri(rates)))
    while True:
        distance = np.where(rng.random(len(truth)) < 0.25, -1.5, 2.5)
        curve = rw.roc(truth, rng.normal(truth * distance))
        yield {
            "Hooked curve: AUC": covers(curve.interval(), 0.75 * auc_of(2.5) + 0.25 * auc_of(-1.5)),
            "Hooked curve: partial AUC": covers(curve.partial_auc(specificity=(0.8, 1)), area),
        }


def cured_fraction(rng, n):
    """Many never relapse, visits are quarterly, and a third are followed for only 18 months."""

    def uncensored(n):
        marker = rng.normal(size=n)
        months = 3 * np.ceil(6 * rng.weibull(1.5, n) * np.exp(-0.4 * marker))
        return marker, np.where(rng.random(n) < expit(1.2 * marker), months, np.inf)

    marker, months = uncensored(MANY)
    true = rw.auc(months <= 24, marker)
    while True:
        marker, months = uncensored(n)
        followed = np.where(rng.random(n) < 1 / 3, 18, 60)
        found = rw.survival(
            months <= followed, marker, time=np.minimum(months, followed), horizons=24
        )
        yield {"Cured fraction: AUC at a horizon": covers(found.horizons[24].aucs["score"], true)}


def points_score(rng, n):
    """A calibrated score gives only four risks, and most subjects have the lowest."""
    risks, shares = np.array([0.01, 0.04, 0.15, 0.5]), np.array([0.6, 0.25, 0.12, 0.03])
    true = {
        "slope": 1,
        "intercept": 0,
        "observed_expected": 1,
        "brier": shares @ (risks - risks**2),
    }
    benefit = shares[2:] @ (risks[2:] - (1 - risks[2:]) / 9)
    while True:
        risk = rng.choice(risks, n, p=shares)
        model = rw.risk(rng.random(n) < risk, risk, thresholds=0.1).models["risk"]
        found = {name: covers(getattr(model, name), value) for name, value in true.items()}
        found["net benefit"] = covers(model.net_benefit[0.1], benefit)
        yield {f"Points score: {name}": each for name, each in found.items()}


def skewed_readers(rng, n_readers):
    """A few readers are much worse than the rest, and the aid gives them back half their loss."""
    truth, losses = outcome((45, 90)), -0.35 * np.log(QUANTILES)
    unaided, aided = (auc_of(1.8 - share * losses).mean() for share in (1, 0.5))
    modality, reader, case = np.indices((2, n_readers, len(truth))).reshape(3, -1)
    while True:
        distance = 1.8 - rng.exponential(0.35, n_readers)[reader] / (1 + modality)
        noise = 0.6 * rng.normal(size=len(truth))[case] + rng.normal(0, 0.8, len(case))
        found = rw.readers(
            truth[case], noise + distance * truth[case], reader=reader, case=case, modality=modality
        )
        yield {
            "Skewed readers: mean": covers(found.modalities["0"], unaided),
            "Skewed readers: difference": covers(found.pairs[0].difference, unaided - aided),
        }


def skewed_covariate(rng, sizes):
    """The marker follows the logarithm of creatinine, and tells less where that is high."""
    truth = outcome(sizes)
    true = auc_of(1.4 - 0.4 * (NORMAL + 0.5)).mean()
    while True:
        renal = rng.normal(0.5 * truth)
        score = rng.normal(renal + truth * (1.4 - 0.4 * renal))
        found = rw.adjusted(truth, score, covariates={"creatinine": np.exp(renal)})
        yield {"Skewed covariate: adjusted AUC": covers(found.auc, true)}


def ordered_grades(rng, n):
    """Four ordered grades of random sizes, scored by an overconfident softmax."""

    def graded(n):
        truth = rng.choice(4, n, p=[0.5, 0.3, 0.14, 0.06])
        distances = rng.normal(truth, 0.7)[:, None] - np.arange(4)
        return truth, dict(enumerate(softmax(-3 * distances**2, axis=1).T))

    population = graded(MANY)
    true = {x: rw.multiclass(*population, average=x).auc.value for x in ("hand-till", "macro")}
    while True:
        study = graded(n)
        yield {
            f"Ordered grades: {average}": covers(rw.multiclass(*study, average=average).auc, value)
            for average, value in true.items()
        }


def search_queries(rng, n_queries):
    """Each query has one relevant result among 5 to 50. Four in five are trivial to rank."""
    true = 0.8 * auc_of(6) + 0.2 * auc_of(0.5)
    while True:
        sizes = rng.integers(5, 51, n_queries)
        query = np.arange(n_queries).repeat(sizes)
        truth = np.r_[True, np.diff(query) > 0]
        distance = np.where(rng.random(n_queries) < 0.8, 6, 0.5)[query]
        found = rw.grouped_auc(truth, rng.normal(truth * distance), within=query)
        yield {"Search queries: AUC within groups": covers(found.auc, true)}


DESIGNS = {
    fitted_subgroups: 400,
    matched_sets: 35,
    lesions: 40,
    hooked_curve: (45, 130),
    cured_fraction: 180,
    points_score: 450,
    skewed_readers: 6,
    skewed_covariate: (90, 180),
    ordered_grades: 160,
    search_queries: 70,
}
PARTS = {
    f"further-{studies.__name__.replace('_', '-')}": Part(
        studies, [(size,)], lambda _: False, batch=300, most=900, fresh=[(size,)]
    )
    for studies, size in DESIGNS.items()
}
