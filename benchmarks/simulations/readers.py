"""Reader studies in Roe and Metz's (1997) model: crossed, split-plot, standalone and planned."""

import math

import numpy as np
from scipy.special import ndtr

import rocwise as rw
from simulations.standard import (
    EQUAL_DIFFER,
    GATE_AT_MARGIN,
    Observation,
    Part,
    Standard,
    covers,
    from_100,
    happened,
)

# The variances of case, modality by case, reader by case and error, by the readers' correlation:
# high, low and very high.
CASES = {"H": (0.3, 0.3, 0.2, 0.2), "L": (0.1, 0.1, 0.2, 0.6), "V": (0.6, 0.25, 0.05, 0.1)}
# The variance of reader, and of modality by reader, by the distance between the classes.
READERS = {"L": dict.fromkeys((0.75, 1.5, 2.5), 0.0055), "H": {0.75: 0.011, 1.5: 0.03, 2.5: 0.056}}


def ratings(rng, sizes, n_readers, structure, shift, gains):
    """Return the truth, the ratings by modality, reader and case, and what they share by case."""
    truth, t = np.arange(sum(sizes)) < sizes[0], len(gains)
    shapes = (1, 1), (t, 1), (1, n_readers), (t, n_readers)
    effects = [
        rng.normal(0, math.sqrt(variance), (*shape, len(truth)))
        for variance, shape in zip(CASES[structure[0]], shapes, strict=True)
    ]
    spread = math.sqrt(READERS[structure[1]][shift])
    readers = rng.normal(0, spread, (n_readers, 2)) + rng.normal(0, spread, (t, n_readers, 2))
    means = (shift + np.array(gains))[:, None, None] * truth
    return truth, sum(effects) + readers[..., truth.astype(int)] + means, effects[0].ravel()


def true_mean(structure, shift, gain=0.0, measure="auc"):
    """Return the mean AUC of all readers, or their sensitivity at half the shift."""
    spread = math.sqrt(1 + 2 * READERS[structure[1]][shift])
    distance = (shift + gain) / math.sqrt(2) if measure == "auc" else shift / 2 + gain
    return ndtr(distance / spread)


def analysed(truth, scores, blocks=1, **options):
    modality, reader, case = np.indices(scores.shape).reshape(3, -1)
    read = (reader % blocks == case % blocks) | (reader == options.get("standalone"))
    columns = {"reader": reader[read], "case": case[read], "modality": modality[read]}
    return rw.readers(truth[case[read]], scores.ravel()[read], **columns, **options)


def modalities(rng, sizes, n_readers, structure, shift, blocks, kind):
    """`kind` is the measure, "5 grades", "3 modalities" or "margin", where the first is worse."""
    measure = "sensitivity" if kind == "sensitivity" else "auc"
    gains = {"3 modalities": (0, 0, 0), "margin": (-0.3, 0)}.get(kind, (0, 0))
    first, last = (true_mean(structure, shift, gains[at], measure) for at in (0, -1))
    options = {"cutoff": shift / 2} if kind == "sensitivity" else {"margin": last - first}
    design = "split-plot" if blocks > 1 else "crossed"
    while True:
        truth, scores, _ = ratings(rng, sizes, n_readers, structure, shift, gains)
        if kind == "5 grades":
            scores = np.digitize(scores, np.linspace(-0.2, shift + 0.2, 4))
        study = analysed(truth, scores, blocks, measure=measure, **options)
        found = {f"Readers, {design}: difference": covers(study.pairs[0].difference, first - last)}
        if kind != "5 grades":
            found[f"Readers, {design}: mean"] = covers(study.modalities["0"], first)
        if kind == "margin":
            passed = study.pairs[0].verdict == "non-inferior"
            found["Readers: not passed at the margin"] = happened(not passed, GATE_AT_MARGIN)
        else:
            same = study.overall.p_value >= 0.05
            found[f"Readers, {design}: equal modalities agree"] = happened(same, EQUAL_DIFFER)
        yield found


def near_perfect(rng, positives, n_readers, structure, distances):
    """Sensitivities of 93% to 99.9%, with the margin at their true difference."""
    gains = np.array(distances) - 0.75
    first, second = (true_mean(structure, 1.5, gain, "sensitivity") for gain in gains)
    options = {"measure": "sensitivity", "cutoff": 0.75, "margin": second - first}
    while True:
        truth, scores, _ = ratings(rng, (positives, 4), n_readers, structure, 1.5, gains)
        study = analysed(truth, scores, **options)
        (pair,) = study.pairs
        yield {
            "Readers near 100%: difference": covers(pair.difference, first - second),
            "Readers near 100%: mean": covers(study.modalities["0"], first),
            "Readers near 100%: not passed at the margin": happened(
                pair.verdict != "non-inferior", GATE_AT_MARGIN
            ),
        }


def unequal(rng, sizes, n_readers, structure, shift, gain):
    """The first two modalities nearly agree on every reading, and the third stands apart."""
    spread = math.sqrt(2 * (1 + 2 * READERS[structure[1]][shift] + 0.15**2))
    gap = ndtr(shift / spread) - ndtr((shift + gain) / spread)
    while True:
        truth, scores, _ = ratings(rng, sizes, n_readers, structure, shift, (0, 0, gain))
        scores[1] = scores[0]
        scores += rng.normal(0, 0.15, scores.shape)
        study = analysed(truth, scores)
        close, apart, _ = (pair.difference for pair in study.pairs)
        found = {"Three unequal modalities: close pair": covers(close, 0)}
        found["Three unequal modalities: distant pair"] = covers(apart, gap)
        if not gain:
            same = study.overall.p_value >= 0.05
            found["Three unequal modalities: equal means agree"] = happened(same, EQUAL_DIFFER)
        yield found


def standalone(rng, sizes, n_readers, structure, shift, blocks):
    """The algorithm is as good as the mean reader, and finds the same cases hard."""
    distance = shift / math.sqrt(1 + 2 * READERS[structure[1]][shift])
    while True:
        truth, scores, shared = ratings(rng, sizes, n_readers + 1, structure, shift, (0,))
        own = rng.normal(0, math.sqrt(1 - CASES[structure[0]][0]), len(truth))
        scores[0, -1] = distance * truth + shared + own
        (pair,) = analysed(truth, scores, blocks, standalone=n_readers).pairs
        yield {
            "Algorithm minus readers": covers(pair.difference, 0),
            "Algorithm and equal readers agree": happened(pair.p_value >= 0.05, EQUAL_DIFFER),
        }


def planned(rng, n_readers, structure, shift, gain):
    """Plan for 80% from a pilot so large that its components are right, and run the plan."""
    truth, scores, _ = ratings(rng, (1000, 1000), 400, structure, shift, (gain, 0))
    difference = true_mean(structure, shift, gain) - true_mean(structure, shift)
    pilot = analysed(truth, scores)
    plan = rw.plan.readers(pilot=pilot, difference=difference, n_readers=n_readers, power=0.8)
    sizes = plan.n_positive, plan.n_negative
    while True:
        truth, scores, _ = ratings(rng, sizes, n_readers, structure, shift, (gain, 0))
        shown = analysed(truth, scores).pairs[0].p_value < 0.05
        yield {
            "Readers: planned power of 80%": Observation(shown, Standard(0.77)),
            "Readers: misses of that plan": Observation(not shown, Standard(0.17)),
        }


FRESH_NEAR_PERFECT = [(60, 8, "VH", (1.6, 2.2)), (150, 12, "HL", (2, 2.6)), (20, 6, "LL", (1.5, 2))]
UNEQUAL = [
    ((50, 50), 5, "HH", 1.5, 0),
    ((30, 60), 10, "LL", 0.75, 0),
    ((40, 80), 8, "LL", 0.75, 0.6),
    ((100, 100), 6, "HL", 1.5, -0.5),
]
PARTS = {
    "readers": Part(
        modalities,
        [
            ((25, 25), 5, "HH", 0.75, 1, "auc"),
            ((25, 25), 10, "HL", 2.5, 1, "auc"),
            ((10, 90), 5, "HL", 1.5, 1, "5 grades"),
            ((10, 90), 10, "HL", 0.75, 1, "auc"),
            ((50, 50), 5, "LH", 2.5, 1, "auc"),
            ((50, 50), 5, "LL", 1.5, 1, "3 modalities"),
            ((50, 50), 5, "HH", 1.5, 1, "margin"),
            ((30, 30), 6, "HH", 2.5, 1, "sensitivity"),
            ((100, 100), 5, "HH", 1.5, 1, "auc"),
            ((100, 100), 10, "LL", 0.75, 1, "auc"),
            ((25, 225), 20, "HL", 0.75, 1, "auc"),
            ((15, 40), 8, "HL", 1.5, 1, "3 modalities"),
            ((30, 30), 6, "HL", 1.5, 3, "auc"),
            ((120, 120), 9, "LH", 2.5, 3, "auc"),
            ((60, 60), 5, "HH", 0.75, 2, "sensitivity"),
        ],
        from_100,
        quick={((10, 90), 10, "HL", 0.75, 1, "auc"): 1.25},
        batch=500,
        most=3000,
    ),
    "readers-near-perfect": Part(
        near_perfect,
        [
            (30, 5, "HH", (1.7, 2.6)),
            (50, 5, "HL", (2, 3)),
            (30, 10, "VL", (1.8, 2.6)),
            (100, 5, "LH", (2, 2.5)),
            *FRESH_NEAR_PERFECT,
        ],
        lambda positives, *_: positives >= 100,
        most=2000,
        fresh=FRESH_NEAR_PERFECT,
    ),
    "readers-unequal": Part(unequal, UNEQUAL, from_100, most=2000, fresh=UNEQUAL[1:]),
    "readers-standalone": Part(
        standalone,
        [
            ((25, 25), 5, "HL", 2.5, 1),
            ((10, 90), 10, "HL", 1.5, 1),
            ((100, 100), 5, "LH", 1.5, 1),
            ((120, 120), 6, "HH", 0.75, 3),
        ],
        from_100,
        batch=500,
        most=3000,
    ),
    "readers-power": Part(
        planned,
        [(5, "HL", 1.5, 0.5), (6, "LH", 0.75, 0.4), (10, "HH", 1.5, 0.6)],
        lambda *_: False,
        batch=1000,
        most=3000,
    ),
}
