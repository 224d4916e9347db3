import itertools
import math

import brute
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, f, norm, t
from sklearn.metrics import roc_auc_score

import rocwise as rw


def limits(estimate):
    return estimate.low, estimate.high


def three_scores(m=60, n=90, seed=0):
    truth, shared = brute.normal_sample(m, n, seed=seed)
    noise = np.random.default_rng(seed + 1).normal(size=(3, m + n))
    return truth, {
        name: shared + k * each for name, k, each in zip("abc", (0.3, 1, 2), noise, strict=True)
    }


def test_pairs_and_overall_test_are_delongs():
    truth, scores = three_scores()
    found = rw.compare(truth, scores, method="delong")
    aucs = np.array([brute.auc(truth, each) for each in scores.values()])
    covariance = brute.delong_covariance(truth, scores.values())
    contrasts = np.array([[1, -1, 0], [1, 0, -1], [0, 1, -1]])
    gaps, errors = contrasts @ aucs, np.sqrt(np.diag(contrasts @ covariance @ contrasts.T))
    p = 2 * norm.sf(abs(gaps / errors))
    assert [(pair.first, pair.second) for pair in found.pairs] == list(
        itertools.combinations("abc", 2)
    )
    assert [pair.difference.low for pair in found.pairs] == pytest.approx(
        gaps - norm.ppf(0.975) * errors
    )
    assert [pair.p_value for pair in found.pairs] == pytest.approx(p)
    holm = np.maximum.accumulate(np.sort(p) * [3, 2, 1]).clip(max=1)[p.argsort().argsort()]
    assert [pair.adjusted_p_value for pair in found.pairs] == pytest.approx(holm)
    unadjusted = rw.compare(truth, scores, adjust="none", method="delong")
    assert [pair.adjusted_p_value for pair in unadjusted.pairs] == pytest.approx(p)
    statistic = gaps[:2] @ np.linalg.solve(contrasts[:2] @ covariance @ contrasts[:2].T, gaps[:2])
    assert (found.overall.statistic, found.overall.df) == (pytest.approx(statistic), 2)
    assert found.overall.p_value == pytest.approx(chi2.sf(statistic, 2))
    hotelling = f.sf(statistic * 58 / (59 * 2), 2, 58)
    assert rw.compare(truth, scores).overall.p_value == pytest.approx(hotelling)


def test_holm_never_lets_a_larger_p_value_overtake():
    from rocwise.stats.inference.overall_tests import holm

    assert holm(np.array([0.04, 0.01, 0.011, 0.9])) == pytest.approx([0.08, 0.04, 0.04, 0.9])


def mover_reaches(a, b, r=0):
    return np.array(
        [
            math.sqrt(x * x + y * y - 2 * r * x * y)
            for x, y in ((a.value - a.low, b.high - b.value), (a.high - a.value, b.value - b.low))
        ]
    )


@pytest.mark.parametrize(
    ("m", "n", "lift", "method"), [(8, 12, 0.25, "delong-t+mover"), (150, 90, 0.5, "delong-t")]
)
def test_paired_difference_is_students_t_and_contains_mover_if_events_are_few(m, n, lift, method):
    truth, scores = three_scores(m, n)
    scores = {"a": scores["a"] + lift * truth, "b": scores["b"] + lift * truth}
    found = rw.compare(truth, scores)
    wins = [each[truth == 1, None] > each[truth == 0] for each in scores.values()]
    gaps = [np.mean(1.0 * wins[0] - wins[1], axis=axis) for axis in (0, 1)]
    u = np.concatenate([(x - x.mean()) / math.sqrt(len(x) * (len(x) - 1)) for x in gaps])
    df = min(m + n - 1, 2 * (u @ u) ** 2 / ((m + n) * np.var(u**2, ddof=1)))
    expected = np.full(2, t.ppf(0.975, df) * np.linalg.norm(u))
    if "mover" in method:
        a, b = found.aucs.values()
        correlation = brute.delong_covariance(truth, scores.values())[0, 1] / (a.se * b.se)
        expected = np.maximum(expected, mover_reaches(a, b, correlation))
    gap = found.pairs[0].difference
    assert gap.method == method
    assert (gap.value - gap.low, gap.high - gap.value) == pytest.approx(expected, rel=1e-6)
    assert ("own" in " ".join(found.methods())) == ("mover" in method)


@pytest.mark.parametrize("size", [6, 200])
@pytest.mark.parametrize("design", [None, "cluster", "sample_weight"])
def test_against_a_constant_score_is_the_test_against_a_half(size, design):
    truth, score = brute.normal_sample(size, size, 0.4)
    options = {design: 1 + np.arange(2 * size) % 37} if design else {}
    curve, scores = rw.roc(truth, score, **options), {"a": score, "none": np.ones(2 * size)}
    (pair,) = rw.compare(truth, scores, **options).pairs
    assert pair.p_value == pytest.approx(curve.test().p_value)
    assert limits(pair.difference) == pytest.approx(np.array(limits(curve.interval())) - 0.5)
    (mirror,) = rw.compare(truth, dict(reversed(scores.items())), **options).pairs
    assert (mirror.statistic, mirror.difference.how.interval.name) == (
        pytest.approx(-pair.statistic),
        "one-sample",
    )


@given(brute.samples(scores=2), st.sampled_from(["auto", "bootstrap"]), st.sampled_from([0.5, 0.9]))
def test_p_value_never_disagrees_with_the_interval(sample, method, level):
    truth, a, b = sample
    options = {"resamples": 200} if method == "bootstrap" else {}
    found = rw.compare(truth, {"a": a, "b": b}, method=method, level=level, **options)
    pair = found.pairs[0]
    gap = pair.difference
    assert -1 <= gap.low <= gap.value <= gap.high <= 1
    assert 0 < pair.p_value == found.overall.p_value <= 1
    assert (pair.p_value < 1 - level - 1e-9) == (gap.low > 0 or gap.high < 0)
    if method == "auto":
        mirror = rw.compare(truth, {"b": b, "a": a}, level=level).pairs[0]
        assert (mirror.difference.low, mirror.p_value) == pytest.approx((-gap.high, pair.p_value))


def test_paired_bootstrap_keeps_the_pairing():
    truth, scores = three_scores(200, 300)
    default, resampled = (
        rw.compare(truth, scores, method=m).pairs[0] for m in ("auto", "bootstrap")
    )
    assert resampled.difference.se == pytest.approx(default.difference.se, rel=0.06)
    assert limits(resampled.difference) == pytest.approx(limits(default.difference), abs=0.005)


def test_each_score_has_its_own_direction_and_rows_drop_for_all():
    truth, scores = three_scores()
    flipped = {"a": scores["a"], "b": np.r_[np.nan, -scores["b"][1:]]}
    found = rw.compare(truth, flipped, direction={"b": "lower"}, missing="drop")
    assert found.pairs == rw.compare(truth[1:], {name: scores[name][1:] for name in "ab"}).pairs
    assert found.curves["a"].n_dropped == 1


def test_a_repeated_score_takes_no_degree_of_freedom():
    truth, scores = three_scores()
    twice = rw.compare(
        truth, {"a": scores["a"], "again": 2 * scores["a"], "c": scores["c"]}, method="delong"
    )
    assert twice.overall.df == 1
    assert twice.overall.p_value == pytest.approx(twice.pairs[1].p_value)


def test_tiny_p_values_are_not_zero():
    truth, scores = three_scores(40_000, 40_000)
    found = rw.compare(truth, scores)
    assert 0 < found.pairs[1].p_value < 1e-300
    assert 0 < found.overall.p_value < 1e-300


def test_verdicts():
    truth, scores = three_scores(300, 300)

    def pair(first, second, margin):
        return rw.compare(
            truth, {"new": scores[first], "old": scores[second]}, margin=margin
        ).pairs[0]

    assert pair("a", "a", 0.005).verdict == pair("a", "c", 0.01).verdict == "non-inferior"
    assert pair("c", "a", 0.01).verdict == "inferior"
    gap = pair("b", "a", 0.01).difference
    assert pair("b", "a", -gap.low + 1e-9).verdict == "non-inferior"
    unsure = pair("b", "a", -gap.value + gap.se)
    assert unsure.verdict == "inconclusive"
    # One standard error clear of the margin must grow to 1.96 + 0.84 of them.
    assert unsure.positives_needed == pytest.approx(300 * 2.8016**2, rel=0.03)


def test_groups_are_independent_and_thin_ones_get_notes():
    truth, score = brute.normal_sample(90, 120)
    by = np.array(["site 10", "Site 2", "site 2"] * 70, dtype=object)
    by[[0, 100, 101]], by[[1, 2]], by[3] = "thin", "one class", None
    found = rw.compare_groups(truth, score, by=by, missing="drop")
    assert [name.lower() for name in found.curves] == ["site 2", "site 10", "thin"]
    (pair,) = found.pairs
    parts = [np.isin(by, names) for names in (["Site 2", "site 2"], ["site 10"])]
    aucs = [brute.auc(truth[rows], score[rows]) for rows in parts]
    variance = sum(brute.delong_covariance(truth[rows], [score[rows]])[0, 0] for rows in parts)
    (classic,) = rw.compare_groups(truth, score, by=by, missing="drop", method="delong").pairs
    assert classic.p_value == pytest.approx(2 * norm.sf(abs(aucs[0] - aucs[1]) / variance**0.5))
    reaches = mover_reaches(*(rw.roc(truth[rows], score[rows]).interval() for rows in parts))
    assert limits(pair.difference) == pytest.approx(aucs[0] - aucs[1] + reaches * [-1, 1])
    summary = found.summary()
    assert summary.columns == ["name", "n_positive", "n_negative", "auc", "low", "high"]
    assert summary["auc"][:2].to_list() == pytest.approx(aucs)
    assert summary.row(2)[:3] + summary.row(2)[4:] == ("thin", 1, 2, None, None)
    notes = " ".join(found.notes)
    assert "one class has only one class: 2 positives" in notes
    assert "thin: There is only 1 positive" in notes
    assert found.n_dropped == 0


def test_overall_test_of_groups_is_cochrans_q():
    truth, score = brute.normal_sample(3000, 3000)
    by = np.arange(6000) % 4
    score += 0.1 * truth * (by == 0)
    classic, default = (
        rw.compare_groups(truth, score, by=by, method=m) for m in ("delong", "auto")
    )
    aucs, errors = np.transpose([(each.value, each.se) for each in classic.aucs.values()])
    q = np.sum(((aucs - np.average(aucs, weights=errors**-2)) / errors) ** 2)
    assert (classic.overall.statistic, classic.overall.df) == (pytest.approx(q), 3)
    assert (default.overall.statistic, default.overall.df) == (pytest.approx(q, rel=0.05), 3)
    assert "tested by Cochran's Q (Cochran 1954)" in " ".join(classic.methods())
    assert any(each.startswith("Cochran WG") for each in classic.to_document().references)


@pytest.mark.parametrize("method", ["auto", "delong"])
@pytest.mark.parametrize("option", [{"seed": 0}, {"resamples": 2000}])
def test_resamples_and_seed_are_refused_without_the_bootstrap(method, option):
    truth, scores = three_scores()
    with pytest.raises(rw.InputError, match=f"{next(iter(option))} has no effect"):
        rw.compare(truth, scores, method=method, **option)
    with pytest.raises(rw.InputError, match="has no effect"):
        rw.compare_groups(truth, scores["a"], by=np.arange(150) % 2, method=method, **option)


def many_groups(count, size, shared):
    rng = np.random.default_rng(count)
    by, truth = np.arange(count).repeat(size), np.arange(count * size) % 2
    cluster = rng.integers(40, size=len(by))
    score = rng.normal(truth * (3 * by / count + rng.normal(size=40)[cluster] / 2))
    return {"truth": truth, "score": score, "by": by} | ({"cluster": cluster} if shared else {})


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("options", [{"margin": 0.05, "level": 0.9}, {"alternative": "less"}])
def test_many_pairs_at_once_are_the_pairs_in_turn(monkeypatch, shared, options):
    arguments = many_groups(12, 60, shared) | options
    in_turn = rw.compare_groups(**arguments).to_frame()
    monkeypatch.setattr("rocwise.analyses.differences.estimates.MANY_PAIRS", 10)
    found = rw.compare_groups(**arguments)
    at_once = found.to_frame()
    assert at_once.schema == in_turn.schema
    for name in ("first", "second", "difference", "low", "high", "verdict"):
        assert at_once[name].to_list() == pytest.approx(in_turn[name].to_list())
    assert norm.isf(at_once["p_value"] / 2) == pytest.approx(
        norm.isf(in_turn["p_value"] / 2), abs=0.01
    )
    adjusted = [pair.adjusted_p_value for pair in found.pairs]
    assert at_once["adjusted_p_value"].to_list() == pytest.approx(adjusted)


def test_many_groups_that_share_clusters_need_no_square_matrix(monkeypatch):
    monkeypatch.setattr("rocwise.stats.inference.differences._expanded", None)
    found = rw.compare_groups(**many_groups(150, 100, shared=True))
    assert found.to_dict()["overall"]["method"] == "overlap"
    assert found.summary().height == 150
    # At the test's own z, the groups' intervals just share a point.
    level = 1 - 2 * norm.sf(found.overall.statistic)
    lows, highs = np.transpose([limits(each.interval(level)) for each in found.curves.values()])
    assert lows.max() == pytest.approx(highs.min(), abs=1e-4)
    assert found.overall.p_value == pytest.approx(min(1, 150 * (1 - level)))


def class_probabilities(seed=0):
    rng = np.random.default_rng(seed)
    truth = np.repeat([0, 1, 2], [10, 25, 15])
    odds = np.exp(rng.normal(size=(50, 3)) + np.eye(3)[truth])
    return truth, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("average", "peer"),
    [
        ("hand-till", ("ovo", "macro")),
        ("macro", ("ovr", "macro")),
        ("weighted", ("ovr", "weighted")),
    ],
)
def test_multiclass_matches_scikit_learn_and_the_delta_method(average, peer):
    truth, chances = class_probabilities()
    scores = {label: chances[:, label] for label in (2, 0, 1)}
    found = rw.multiclass(truth, scores, average=average)
    expected = roc_auc_score(truth, chances, multi_class=peer[0], average=peer[1])
    assert found.auc.value == pytest.approx(expected)
    assert found.curves["2"].auc == pytest.approx(roc_auc_score(truth == 2, chances[:, 2]))

    def statistic(weight):
        if average != "hand-till":
            aucs = [brute.auc(truth == k, chances[:, k], weight) for k in range(3)]
            return np.average(
                aucs, weights=np.bincount(truth, weight) if average == "weighted" else None
            )
        pairs = [(i, np.isin(truth, [i, j])) for i, j in itertools.permutations(range(3), 2)]
        return np.mean(
            [brute.auc(truth[rows] == i, chances[rows, i], weight[rows]) for i, rows in pairs]
        )

    weight = np.random.default_rng(1).uniform(1, 3, 50)
    weighted = rw.multiclass(truth, scores, average=average, sample_weight=weight).auc
    sizes = np.bincount(truth)[truth]
    variance = np.sum(brute.influences(statistic, weight) ** 2 * sizes / (sizes - 1))
    assert (weighted.value, weighted.se**2) == pytest.approx(
        (statistic(weight), variance), rel=1e-6
    )


def test_multiclass_never_guesses_the_class_of_a_column():
    truth, chances = class_probabilities()
    with pytest.raises(rw.InputError, match="Name each column"):
        rw.multiclass(truth + 1, chances)
    with pytest.raises(
        rw.InputError, match="classes '0', '1', '2', but the scores are for '0', '1'"
    ):
        rw.multiclass(truth, {0: chances[:, 0], 1: chances[:, 1]})


def test_a_near_perfect_model_passes_against_itself_but_not_against_a_lookalike():
    truth, score = brute.normal_sample(100, 100, 3.5)
    twin = rw.compare(truth, {"a": score, "b": np.exp(score)}, margin=0.005).pairs[0]
    assert twin.verdict == "non-inferior"
    lookalike = score.copy()
    lookalike[score.argsort()[:2]] = score[score.argsort()[1::-1]]
    unsure = rw.compare(truth, {"a": score, "b": lookalike}, margin=0.005).pairs[0]
    assert (unsure.difference.value, unsure.verdict) == (0, "inconclusive")
    times = np.full(200, math.ceil(unsure.positives_needed / 100) + 1)
    larger = rw.compare(truth, {"a": score, "b": lookalike}, margin=0.005, frequency=times)
    assert larger.pairs[0].verdict == "non-inferior"


@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
def test_four_separated_rows_pass_no_gate(method):
    scores = {"a": [1, 2, 3, 4], "b": [1, 2, 3, 4]}
    assert (
        rw.compare([0, 0, 1, 1], scores, method=method, margin=0.01).pairs[0].verdict
        == "inconclusive"
    )


def test_a_bootstrap_p_value_can_be_smaller_than_one_in_the_resamples():
    truth, scores = three_scores(400, 400)
    options = {"resamples": 2e2, "seed": np.int32(1), "method": "bootstrap"}
    default, resampled = (rw.compare(truth, scores, **each).pairs[1] for each in ({}, options))
    assert resampled.statistic == pytest.approx(default.statistic, rel=0.15)
    assert resampled.p_value < 1e-6


def test_group_names_that_are_the_same_number_stay_apart():
    truth, score = brute.normal_sample(60, 60)
    names = ["3.1", "3.10", "07", "7", "2", "2.0"]
    assert set(rw.compare_groups(truth, score, by=names * 20).curves) == set(names[:5])
    days = np.array(["2020-01-01", "2020-02-01"] * 60, dtype="datetime64[ns]")
    assert list(rw.compare_groups(truth, score, by=days).curves) == ["2020-01-01", "2020-02-01"]


def test_few_events_make_the_overall_test_bonferronis():
    truth, scores = three_scores(12, 12)
    found = rw.compare(truth, scores | {"a": scores["a"] + 3 * truth})
    smallest = min(pair.p_value for pair in found.pairs)
    assert (found.overall.method, smallest < 1 / 3) == ("bonferroni", True)
    assert found.overall.p_value == pytest.approx(3 * smallest)


def test_every_result_with_several_curves_has_a_summary():
    truth, scores = three_scores()
    classes, chances = class_probabilities()
    by = np.arange(150) % 2
    fitted = rw.fit(truth, scores)
    for found, expected in [
        (rw.compare(truth, scores), [roc_auc_score(truth, each) for each in scores.values()]),
        (
            rw.analyze(truth, scores["a"], by=by),
            [roc_auc_score(truth[by == k], scores["a"][by == k]) for k in range(2)],
        ),
        (
            rw.multiclass(classes, dict(enumerate(chances.T))),
            [roc_auc_score(classes == k, chances[:, k]) for k in range(3)],
        ),
        (fitted, [fitted.models["logistic"].auc.value]),
    ]:
        summary = found.summary()
        assert {"name", "n_positive", "n_negative"} < set(summary.columns)
        assert summary["auc"].to_list() == pytest.approx(expected)
        assert ((summary["low"] < summary["auc"]) & (summary["auc"] < summary["high"])).all()


def test_textbook_is_delongs_wald_interval_with_no_guard_even_when_events_are_few():
    truth, scores = three_scores(8, 12)
    scores = {name: scores[name] + truth for name in "ab"}
    se = math.sqrt(np.sum(brute.delong_covariance(truth, scores.values()) * [[1, -1], [-1, 1]]))

    found = rw.compare(truth, scores, method="textbook")
    study = rw.analyze(truth, scores, method="textbook")

    gap = found.pairs[0].difference
    assert limits(gap) == pytest.approx(norm.interval(0.95, gap.value, se))
    assert study.comparison.pairs[0].difference == gap
    for result in (found, study):
        assert "rocwise's own" not in " ".join(result.to_document().methods)


def test_textbook_between_groups_takes_welchs_degrees_of_freedom_as_proc_does():
    truth, score = brute.normal_sample(30, 50)
    by = np.arange(80) % 3 == 0
    variances = [brute.delong_covariance(truth[x], [score[x]]).item() for x in (~by, by)]
    df = sum(variances) ** 2 / np.sum(np.square(variances) / [sum(~by) - 1, sum(by) - 1])

    (pair,) = rw.compare_groups(truth, score, by=by, method="textbook").pairs

    statistic = abs(pair.difference.value) / math.sqrt(sum(variances))
    assert pair.p_value == pytest.approx(2 * t.sf(statistic, df))


def test_an_ordinary_study_names_no_rule_of_our_own():
    truth, scores = three_scores(50, 50)
    study = rw.analyze(truth, scores)

    assert "own method" not in (methods := " ".join(study.to_document().methods))
    assert "this rule is rocwise's own" not in methods
    assert {pair.difference.method for pair in study.comparison.pairs} == {"delong-t"}


@given(brute.samples(scores=2), st.booleans())
def test_the_intervals_of_a_difference_are_nested(sample, weighted):
    truth, *scores = sample
    design = {"sample_weight": 1 + np.arange(len(truth)) % 3} if weighted else {}
    named = dict(zip("ab", scores, strict=True))
    found = [rw.compare(truth, named, level=x, **design).pairs[0] for x in (0.8, 0.95, 0.99)]

    for inner, outer in itertools.pairwise(pair.difference for pair in found):
        assert outer.low <= inner.low + 1e-12
        assert inner.high <= outer.high + 1e-12
