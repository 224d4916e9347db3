"""Against the definitions, pair by pair, with influences by numerical differentiation."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import t as student

import rocwise as rw


def uncensored(time, status, mass, at, *, before):
    """Kaplan and Meier's curve of censoring, with events leaving first at a tied time."""
    share = 1.0
    for step in np.unique(time[(status == 0) & (time < at if before else time <= at)]):
        leaving = mass[(time == step) & (status == 0)].sum()
        share *= 1 - leaving / (leaving + mass[time > step].sum())
    return share


def definitions(time, status, score, horizon, cutoff, mass):
    own = np.array([1 / uncensored(time, status, mass, at, before=True) for at in time])
    beyond = 1 / uncensored(time, status, mass, horizon, before=False)
    weight = mass * np.where(time > horizon, beyond, own * (status > 0))
    event, called = (time <= horizon) & (status == 1), score >= cutoff
    wins = (score[:, None] > score) + (score[:, None] == score) / 2
    usable = (status == 1)[:, None] & (
        (time[:, None] < time) | ((time[:, None] == time) & (status != 1))
    )
    pairs = {
        "auc": np.outer(weight * event, weight * ~event),
        "harrell": usable * np.outer(mass, mass),
        "uno": usable * np.outer(mass * event * own**2, mass),
    }
    domains = {"sensitivity": event, "specificity": ~event, "ppv": called, "npv": ~called}
    return {name: np.average(wins, weights=each) for name, each in pairs.items()} | {
        name: np.average((called == event)[rows], weights=weight[rows])
        for name, rows in domains.items()
        if weight[rows].any()
    }


def influences(*arguments):
    nudges = 1e-5 * np.eye(len(arguments[0]))
    ends = [(definitions(*arguments, 1 + x), definitions(*arguments, 1 - x)) for x in nudges]
    return {
        key: np.array([(up[key] - down[key]) / 2e-5 for up, down in ends]) for key in ends[0][0]
    }


def analysed(time, status, scores, horizon, **options):
    return rw.survival(
        status,
        scores,
        time=time,
        horizons=horizon,
        positive=1,
        censored=0,
        censoring="kaplan-meier",
        **options,
    )


def cohort(n, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n)
    time = np.ceil(6 * rng.exponential(size=n) * np.exp(-risk))
    scores = {name: (2 * risk + rng.normal(size=n)).round() for name in "ab"}
    return time, rng.choice(3, n, p=[0.4, 0.45, 0.15]), scores


ROWS = st.tuples(st.integers(0, 12), st.integers(0, 2), st.sampled_from([-2, -0.0, 0.0, 1, 3.5]))


@given(st.lists(ROWS, min_size=4, max_size=25), st.integers(1, 9))
def test_every_estimate_is_its_definition(rows, horizon):
    time, status, score = map(np.array, zip(*rows, strict=True))
    assume((status[time <= horizon] == 1).any() and time.max() > horizon and 0 in status)
    expected = definitions(time, status, score, horizon, 1, np.ones(len(time)))
    result = analysed(time, status, score, horizon)
    curve, concordance = result.horizons[horizon].curves["score"], result.concordance["score"]
    found = {"auc": curve.auc} | {x: getattr(concordance, x).value for x in ("harrell", "uno")}
    point = curve.at(1)
    found |= {name: getattr(point, name).value for name in expected.keys() - found.keys()}
    assert found == pytest.approx(expected, abs=1e-12)
    assert point.tp + point.fp + point.fn + point.tn == pytest.approx(len(time))
    assert result.to_document().findings


@pytest.mark.parametrize("cluster", [None, np.arange(40) // 3])
def test_standard_errors_allow_for_the_estimated_censoring(cluster):
    time, status, scores = cohort(40)
    first, second = (influences(time, status, score, 5, 1) for score in scores.values())

    def se(errors):
        totals = errors if cluster is None else np.bincount(cluster, errors)
        return np.sqrt(np.sum(totals**2) * len(totals) / (len(totals) - 1))

    result = analysed(time, status, scores, 5, cluster=cluster, method="textbook")
    horizon, concordance, pair = result.horizons[5], result.concordance, result.concordance_pairs[0]
    for name, estimate, difference in (
        ("auc", horizon.curves["a"].interval(), horizon.pairs[0].difference),
        ("harrell", concordance["a"].harrell, pair.difference),
        ("uno", concordance["a"].uno, pair.uno.difference),
    ):
        assert estimate.se == pytest.approx(se(first[name]), rel=1e-6), name
        assert difference.se == pytest.approx(se(first[name] - second[name]), rel=1e-6), name


def test_the_default_limits_follow_the_methods_paragraph():
    time, status, scores = cohort(120)
    first, second = (influences(time, status, score, 5, 1) for score in scores.values())
    is_case = (time <= 5) & (status == 1)
    sizes = np.where(is_case, is_case.sum(), (~is_case).sum())

    def margin(errors, sizes):
        squares = errors**2 * sizes / (sizes - 1)
        df = min(119, 2 * squares.sum() ** 2 / (120 * squares.var(ddof=1)))
        return student.ppf(0.975, df) * np.sqrt(squares.sum())

    result = analysed(time, status, scores, 5)
    for name, found, own in (
        ("auc", result.horizons[5].aucs["a"], sizes),
        ("uno", result.concordance["a"].uno, 120),
    ):
        half = margin(first[name], own) / (found.value * (1 - found.value))
        assert found.low == pytest.approx(expit(logit(found.value) - half), abs=1e-7)
        assert found.method == "influence-logit-t"
    gap = result.horizons[5].pairs[0].difference
    assert gap.high - gap.value == pytest.approx(margin(first["auc"] - second["auc"], sizes))
    assert "this rule is rocwise's own" not in " ".join(result.to_document().methods)


def test_a_predictive_value_of_everyone_has_greenwoods_error():
    time, status, scores = cohort(50_000)
    status, risk, variance = (status > 0).astype(int), 1.0, 0.0
    for step in range(1, 6):
        events, at_risk = np.sum((time == step) & (status == 1)), np.sum(time >= step)
        risk *= 1 - events / at_risk
        variance += events / (at_risk * (at_risk - events))
    ppv = analysed(time, status, scores, 5).horizons[5].curves["a"].at(-99).ppv
    assert ppv.value == pytest.approx(1 - risk)
    assert ppv.se == pytest.approx(risk * np.sqrt(variance), rel=0.01)


@pytest.mark.parametrize("decimals", [1, 12])
def test_concordance_of_many_rows_is_counted_exactly(decimals):
    rng = np.random.default_rng(1)
    time, event = rng.exponential(size=2500).round(decimals), rng.random(2500) < 0.6
    score = rng.normal(-time).round(decimals)
    usable = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    wins = (score[:, None] > score) + (score[:, None] == score) / 2
    found = rw.survival(event, score, time=time, horizons=1).concordance["score"].harrell
    assert found.value == pytest.approx(wins[usable].mean(), abs=1e-12)


def test_without_censoring_the_curve_is_the_plain_one():
    time, _, scores = cohort(300)
    timed = rw.survival(np.ones(300), scores, time=time, horizons=5).horizons[5].curves["a"]
    plain = rw.roc(time <= 5, scores["a"])
    assert timed.sensitivity == pytest.approx(plain.sensitivity)
    assert timed.interval().low == pytest.approx(plain.interval().low, abs=1e-12)
    assert timed.best().rule == plain.best().rule.replace("score", "a")
    assert timed.best().ppv.low == pytest.approx(plain.best().ppv.low)
