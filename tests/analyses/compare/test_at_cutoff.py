import json
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import rocwise as rw

RATES = ("sensitivity", "specificity", "ppv", "npv")
# One row for each class and pair of calls, to be given a frequency.
TRUTH, FIRST, SECOND = np.array(list(np.ndindex(2, 2, 2)))[::-1].T


def yes_no(counts, **options):
    scores = {"a": FIRST, "b": SECOND}
    return rw.compare(TRUTH, scores, frequency=counts, **options).pairs[0].at_cutoff


def numbers(pair):
    each = pair.at_cutoff.values()
    return np.array(
        [[x.difference.value, x.difference.low, x.difference.high, x.p_value] for x in each]
    )


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(1)
    y, shared = rng.integers(2, size=400), rng.normal(size=400)
    a, b = (np.round(shift * y + shared + rng.normal(size=400), 1) for shift in (2, 1))
    return pl.DataFrame({"y": y, "a": a, "b": b, "g": rng.choice(["f", "m"], 400)})


def test_two_yes_no_tests_match_dtcompair(reference):
    expected = reference.case("paired_tests.paired1")["expected"]
    found = rw.compare("d", ["y1", "y2"], data=reference.data("paired_tests.csv"))
    rates = found.pairs[0].at_cutoff
    for name in RATES[:2]:
        gap, known = rates[name].difference, expected[name]
        assert [gap.value, gap.low, gap.high] == pytest.approx(
            [known["difference"], known["low"], known["high"]], abs=1e-5
        )
        assert rates[name].p_value == pytest.approx(known["mcnemar_p_value"], rel=1e-9)
    for name in RATES[2:]:
        assert rates[name].p_value == pytest.approx(expected[f"{name}_p_value"], rel=1e-9)
    assert str(found).index("Differences at the cutoff") < str(found).index("Difference in AUC")


@pytest.mark.parametrize("counts", [(30, 9, 2, 4), (20, 5, 0, 3), (12, 0, 0, 1)])
def test_tango_limits_solve_the_score_equation_at_the_brute_force_likelihood(counts):
    gap = yes_no([*counts, 1, 2, 3, 9])["sensitivity"].difference
    n, gained, lost = sum(counts), counts[1], counts[2]
    for limit in (gap.low, gap.high):

        def misfit(q, limit=limit):
            shares = [q + limit, q, 1 - 2 * q - limit]
            return -np.dot([gained, lost, n - gained - lost], np.log(shares))

        bounds = max(0, -limit), (1 - limit) / 2
        q = minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-12}).x
        z = (gained - lost - n * limit) / np.sqrt(n * (2 * q + limit * (1 - limit)))
        assert abs(z) == pytest.approx(1.959964, abs=1e-5)


def test_groups_match_newcombes_first_example():
    # 56/70 minus 48/80, by method 10 of Newcombe (1998).
    truth, score, by = [1, 1, 0] * 2, [1, 0, 0] * 2, ["a"] * 3 + ["b"] * 3
    found = rw.compare_groups(truth, score, by=by, frequency=[56, 14, 9, 48, 32, 9])
    gap = found.pairs[0].at_cutoff["sensitivity"].difference
    assert [gap.value, gap.low, gap.high] == pytest.approx([0.2, 0.0524, 0.3339], abs=5e-5)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 25), min_size=8, max_size=8),
    st.sampled_from([0.8, 0.95]),
    st.sampled_from([None, "cluster", "sample_weight"]),
)
def test_every_test_agrees_with_its_interval_and_mirrors(counts, level, design):
    counts = np.add(counts, [2, 0, 0, 0, 0, 0, 0, 2])
    truth, a, b = (each.repeat(counts) for each in (TRUTH, FIRST, SECOND))
    options = {"level": level} | ({design: np.arange(len(a)) % 7 + 1} if design else {})
    forward, backward = (
        rw.compare(truth, scores, **options).pairs[0]
        for scores in ({"a": a, "b": b}, {"b": b, "a": a})
    )
    assert numbers(forward)[:, :3] == pytest.approx(-numbers(backward)[:, [0, 2, 1]], abs=1e-7)
    by = np.repeat([0, 1], len(a))
    twice = {key: np.tile(each, 2) if key == design else each for key, each in options.items()}
    groups = rw.compare_groups(np.tile(truth, 2), np.r_[a, b], by=by, **twice)
    for value, low, high, p in (*numbers(forward), *numbers(groups.pairs[0])):
        assert -1 <= low <= value <= high <= 1
        assert (p < 1 - level) == (low > 0 or high < 0)
        assert low < high


def test_values_are_the_differences_of_the_two_tables(rows):
    options = {"data": rows.with_columns(b=-pl.col("b")), "direction": {"b": "lower"}}
    found = rw.compare("y", ["a", "b"], cutoff={"a": 0.7, "b": "youden"}, **options)
    points = found.curves["a"].at(0.7), found.curves["b"].best()
    for name in RATES:
        first, second = (getattr(point, name).value for point in points)
        assert found.pairs[0].at_cutoff[name].difference.value == pytest.approx(first - second)
    assert found.operating_points["b"].rule == points[1].rule
    assert json.dumps(found.to_dict(), allow_nan=False) == json.dumps(
        pickle.loads(pickle.dumps(found)).to_dict()
    )


def test_groups_share_the_cutoff_chosen_on_all_rows(rows):
    found = rw.compare_groups("y", "a", by="g", data=rows, min_specificity=0.9)
    cutoff = rw.roc("y", "a", data=rows).best(min_specificity=0.9).cutoff
    rates = rows.filter(y=1).group_by("g").agg((pl.col("a") >= cutoff).mean()).sort("g")["a"]
    assert found.pairs[0].at_cutoff["sensitivity"].difference.value == pytest.approx(
        rates[0] - rates[1]
    )


@pytest.mark.parametrize("grouped", [False, True])
def test_every_form_of_the_same_subjects_gives_the_same_answer(rows, grouped):
    def run(data, **options):
        options |= {"data": data, "cutoff": 0.7}
        if grouped:
            return numbers(rw.compare_groups("y", "a", by="g", **options).pairs[0])
        return numbers(rw.compare("y", ["a", "b"], **options).pairs[0])

    plain, twice = run(rows), pl.concat([rows, rows])
    counted = rows.with_columns(n=2, w=3.5).with_row_index("id")
    assert run(rows.lazy()) == pytest.approx(plain)
    assert run(rows.with_columns(pl.col("a", "b").cast(pl.Float32))) == pytest.approx(plain)
    assert run(counted, frequency="n") == pytest.approx(run(twice))
    assert run(counted.lazy(), frequency="n") == pytest.approx(run(twice))
    assert run(counted, sample_weight="w") == pytest.approx(plain, abs=1e-3)
    # A row that is repeated in its own cluster adds nothing (29%, were it independent).
    repeated = run(pl.concat([counted, counted]), cluster="id")
    assert np.diff(repeated[:, 1:3]) == pytest.approx(np.diff(plain[:, 1:3]), rel=0.03)


def test_a_predictive_value_that_one_test_lacks_is_none(rows):
    found = rw.compare("y", ["a", "b"], data=rows, cutoff={"a": 99, "b": 0})
    assert found.pairs[0].at_cutoff["ppv"] is None
    assert "calls nobody positive" in str(found)


def test_only_pairs_of_two_valued_scores_get_it_unasked(rows):
    scores = {"p": rows["a"] > 1, "raw": rows["a"], "q": np.where(rows["b"] > 1, 5, 0)}
    pairs = rw.compare(rows["y"], scores).pairs
    assert [pair.at_cutoff is not None for pair in pairs] == [False, True, False]


def test_one_number_outside_a_range_is_refused(rows):
    with pytest.raises(rw.InputError, match="outside the range of c"):
        rw.compare("y", ["a", "c"], data=rows.with_columns(c=pl.col("b") + 100), cutoff=1)


def test_nested_tests_with_no_wrong_call_between_them_do_not_differ_in_ppv():
    # Four right calls in a row are no surprise at a PPV near 0.8.
    found = yes_no([5, 4, 0, 1, 2, 0, 0, 8])["ppv"]
    assert (found.difference.method, found.p_value > 0.2) == ("kosinski+sparse", True)
    plain = yes_no([5, 4, 0, 1, 2, 0, 0, 8], method="textbook")["ppv"]
    assert (plain.difference.method, plain.p_value < found.p_value) == ("kosinski", True)


def test_clustered_sensitivities_follow_the_formulas(rows):
    data = rows.with_columns(id=pl.int_range(400) % 40)
    default, textbook = (
        rw.compare("y", ["a", "b"], data=data, cutoff=0.7, cluster="id", method=method)
        .pairs[0]
        .at_cutoff["sensitivity"]
        .difference
        for method in ("auto", "textbook")
    )
    y, a, b, cluster = (data[name].to_numpy() for name in ("y", "a", "b", "id"))
    gaps, cluster = ((a >= 0.7) * 1.0 - (b >= 0.7))[y == 1], cluster[y == 1]
    sums = np.bincount(cluster, gaps - gaps.mean()) / len(gaps)
    shares = np.bincount(cluster) / len(gaps)
    assert default.se == pytest.approx(np.linalg.norm(sums / (1 - shares)))
    count = np.count_nonzero(shares)
    margin = 1.959964 * np.linalg.norm(sums) * np.sqrt(count / (count - 1))
    assert [textbook.low, textbook.high] == pytest.approx(gaps.mean() + np.array([-margin, margin]))


# The first test loses 30 points of sensitivity and gains as many of specificity.
TRADED = [240, 0, 120, 40, 40, 0, 120, 240]


def test_a_margin_on_yes_no_tests_is_for_both_rates():
    y, a, b = (each.repeat(TRADED) for each in (TRUTH, FIRST, SECOND))
    paired = rw.compare(y, {"a": a, "b": b}, margin=0.1)
    groups = rw.compare_groups(np.r_[y, y], np.r_[a, b], by=np.repeat([0, 1], 800), margin=0.1)
    within = rw.compare(y, {"a": a, "b": b}, within=np.arange(800) % 40, margin=0.1)
    for found in (paired, groups, within):
        pair = found.pairs[0]
        assert pair.difference.low > -0.1
        assert (pair.verdict, pair.verdict_on) == ("inferior", ("sensitivity",))
        assert pair.at_cutoff["specificity"].verdict == "non-inferior"
        assert found.to_frame()["verdict", "verdict_on"].row(0) == ("inferior", "sensitivity")
        assert "inferior in sensitivity" in str(found)
        assert [x.verdict for x in found.claims if x.measure in RATES] == ["not met", "met"]
    assert rw.compare(y, {"a": a, "b": b}, margin=0.4).pairs[0].verdict_on == RATES[:2]
    with pytest.raises(rw.InputError, match="every row the same call"):
        rw.compare(y, {"a": a, "b": b}, margin=0.1, cutoff=0)


def test_a_margin_on_measurements_stays_with_the_auc_at_a_cutoff(rows):
    pair = rw.compare("y", ["a", "b"], data=rows, cutoff=0.7, margin=0.01).pairs[0]
    assert (pair.verdict, pair.verdict_on) == ("non-inferior", ("AUC",))
    assert not any(each.verdict for each in pair.at_cutoff.values())


@pytest.mark.parametrize("design", [{}, {"cluster": "id"}, {"sample_weight": "w"}])
def test_differences_are_those_of_the_printed_values_at_a_prevalence(rows, design):
    data = rows.with_columns(id=pl.int_range(400) % 50, w=pl.int_range(400) % 3 + 1)
    study = rw.analyze("y", ["a", "b"], data=data, by="g", cutoff=0.7, prevalence=0.02, **design)
    in_groups = [each.at_overall_cutoff for each in study.curves if each.score == "a"]
    for comparison, points in (
        (study.comparison, [each.operating_point for each in study.all_rows]),
        (study.group_comparisons["a"], [each for each in in_groups if each]),
    ):
        for rate, pair in comparison.pairs[0].at_cutoff.items():
            first, second = (getattr(point, rate) for point in points)
            gap = pair.difference
            assert gap.value == pytest.approx(first.value - second.value)
            assert (
                first.low - second.high < gap.low < gap.value < gap.high < first.high - second.low
            )
            assert (pair.p_value < 0.05) == (gap.low > 0 or gap.high < 0)


def test_a_yes_no_test_is_compared_at_the_cutoff_that_its_table_shows():
    y, a, b = (each.repeat(TRADED) for each in (TRUTH, FIRST, SECOND))
    study = rw.analyze(y, {"a": a, "reversed": 1 - b})
    first, second = (each.operating_point.sensitivity.value for each in study.curves)
    gap = study.comparison.pairs[0].at_cutoff["sensitivity"].difference
    assert gap.value == pytest.approx(first - second)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0, 0, 1, 9]), min_size=8, max_size=8), st.booleans())
def test_sparse_tables_at_a_prevalence_have_sound_differences(counts, clustered):
    counts = np.add(counts, [2, 0, 0, 0, 0, 0, 0, 2])
    y, a, b = (each.repeat(counts) for each in (TRUTH, FIRST, SECOND))
    options = {"prevalence": 0.01, "cluster": np.arange(len(y)) % 4 if clustered else None}
    study = rw.analyze(y, {"a": a, "b": b}, cutoff=1, **options)
    for value, low, high, p in numbers(study.comparison.pairs[0]):
        assert -1 <= low <= value <= high <= 1
        assert (p < 0.05) == (low > 0 or high < 0)
        assert low < high
