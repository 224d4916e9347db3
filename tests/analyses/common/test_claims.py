"""Goals and margins: on every analysis, in groups, and as a gate."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import rocwise as rw
from rocwise.render.markdown import to_summary

from .test_shape import CASES, readings, subjects

TWO = ["new", "old"]
PARTIAL = {"measure": "partial-auc", "partial_specificity": (0.9, 1)}


@pytest.fixture(scope="module")
def rows():
    """Three markets and rows of none. In the third, there are no positives."""
    random = np.random.default_rng(1)
    market = np.repeat(["a", "b", "c", None], [500, 500, 20, 180])
    y = (random.random(1200) < 0.4) & (market != "c")
    old = random.normal(1.2 * y)
    new = old + 0.8 * y + random.normal(0, 0.2, 1200)
    risks = {f"p_{k}": 1 / (1 + np.exp(1.3 - x)) for k, x in (("new", new), ("old", old))}
    columns = {"y": y.astype(int), "new": new, "old": old, "market": market.tolist()}
    return pl.DataFrame(columns | risks | {"user": np.arange(1200) // 3})


def calls(right, of):
    """Return a yes/no test with so many right calls among the positives, and 1 wrong of 50 else."""
    return np.arange(of + 50) < of, np.r_[np.arange(of) < right, np.arange(50) < 1].astype(int)


def halves(data):
    return [data[start::2] for start in (0, 1)]


def verdicts(result):
    return [each.verdict for each in result.claims]


@pytest.mark.parametrize("name", CASES)
def test_every_analysis_judges_its_own_intervals_in_each_group(name):
    function, *columns, options = CASES[name]
    data = readings() if name == "readers" else subjects()

    def run(**claims):
        return getattr(rw, function)(*columns, data=data, by="qq_site", **options, **claims)

    result = run(goal={"auc": 0.7}, each_group=True)
    assert {each.group for each in result.claims} == {None, "qq_north", "qq_south"}
    for claim in result.claims:
        keys = ("measure", "score", "against", "group", "at")
        like = (x for x in result.entries if all(getattr(x, k) == getattr(claim, k) for k in keys))
        found = next(x.estimate for x in like if x.main)
        expected = "met" if found.low > 0.7 else "not met" if found.high < 0.7 else "inconclusive"
        assert (claim.estimate, claim.verdict) == (found, expected)
    assert result.passed == (set(verdicts(result)) == {"met"})
    assert result.groups["qq_north"].passed is None
    assert result.to_document().sections[0].heading == "Claims"
    written = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [each["verdict"] for each in written["claims"]] == verdicts(result)
    assert written["record"]["options"]["goal"] == {"auc": 0.7}
    assert pickle.loads(pickle.dumps(result)).claims == result.claims


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 60), st.integers(0, 8), st.sampled_from(["auto", "textbook"]))
def test_a_goal_for_a_proportion_is_the_exact_binomial_test(right, wrong, method):
    study = rw.analyze(*calls(right, right + wrong + 1), goal={"sensitivity": 0.8}, method=method)
    test = binomtest(right, right + wrong + 1, 0.8, alternative="greater")

    assert study.passed == (test.pvalue < 0.025)
    assert study.claims[0].estimate == study.curves[0].operating_point.sensitivity


def test_the_planned_passing_mark_is_the_one_that_passes():
    plan = rw.plan.goal(sensitivity=0.9, min_sensitivity=0.8, power=0.8)
    mark = int(plan.statement.split("At least ")[1].split()[0])
    found = [
        rw.analyze(*calls(right, plan.n_positive), goal={"sensitivity": 0.8})
        for right in (mark, mark - 1)
    ]
    assert [each.passed for each in found] == [True, False]


def test_exact_limits_are_for_independent_rows_in_any_analysis(rows):
    goal = {"goal": {"sensitivity": 0.5}}
    asked = {"data": rows, "cutoff": 0.5, **goal}
    read = {"reader": "qq_reader", "case": "qq_case", "standalone": "A", "positive": "qq_ill"}
    alone = readings().filter(qq_arm="qq_alone")
    exact = [
        rw.compare("y", TWO, **asked),
        rw.compare_groups("y", "new", by="market", **asked),
        rw.fit("y", "new", data=rows[:300], test=rows[300:600], **goal),
        rw.readers("qq_y", "qq_new", data=alone, cutoff=0.5, **read, **goal),
    ]
    assert {each.claims[-1].estimate.method for each in exact} == {"clopper-pearson"}
    assert "wilson" in rw.analyze("y", "new", cluster="user", **asked).claims[0].estimate.method
    with pytest.raises(rw.InputError, match="exact binomial"):
        rw.analyze("y", "new", proportion_method="wilson", **asked)


def test_a_chosen_cutoff_is_refused_unless_other_rows_judge_it(rows):
    goal = {"goal": {"specificity": 0.5}}
    for options in ({}, {"min_sensitivity": 0.9}, {"cutoff": {"new": 1.0}}):
        with pytest.raises(rw.InputError, match="chosen on the same rows"):
            rw.analyze("y", TWO, data=rows, **goal, **options)
    with pytest.raises(rw.InputError, match="chosen on the same rows"):
        rw.compare("y", TWO, data=rows, cutoff="youden", margin={"sensitivity": 0.1})
    first, test = rows[:500], rows[500:]
    study = rw.analyze("y", "new", data=first, test=test, by="market", each_group=True, **goal)
    right = (test.filter(y=0)["new"] < study.all_rows[0].cutoff).mean()

    assert (study.claims[0].sample, study.claims[0].estimate.value) == (
        "test",
        pytest.approx(right),
    )
    assert [each.group for each in study.claims if each.estimate is None] == ["a"]


@pytest.mark.parametrize("function", [rw.analyze, rw.compare, rw.risk])
def test_no_group_is_passed_over(rows, function):
    claims = {"goal": {"auc": 0.7}, "margin": {"auc": 0.02}, "by": "market"}
    result = function("y", ["p_new", "p_old"], data=rows, each_group=True, **claims)
    by_group = {(each.group, each.verdict) for each in result.claims}

    assert by_group == {(x, "met") for x in (None, "a", "b", "(missing)")} | {("c", "inconclusive")}
    assert {each.score for each in result.claims} == {"p_new"}
    assert result.passed is False


@pytest.mark.parametrize("name", ["compare", "risk", "survival", "adjusted", "grouped_auc"])
def test_a_group_whose_scores_are_all_missing_is_not_passed_over(name):
    function, *columns, options = CASES[name]
    data = subjects().with_columns(qq_new=pl.when(qq_site="qq_north").then("qq_new"))
    claims = {"by": "qq_site", "goal": {"auc": 0.01}, "each_group": True, "missing": "drop"}
    result = getattr(rw, function)(*columns, data=data, **options, **claims)

    assert {x.group for x in result.claims if x.verdict != "met"} == {"qq_south"}


def test_a_group_without_weight_is_not_passed_over(rows):
    data = rows.filter(pl.col("market") < "c").with_columns(w=(pl.col("market") == "a") * 1.0)
    result = rw.compare(
        "y", TWO, data=data, by="market", sample_weight="w", margin=0.1, each_group=True
    )
    assert verdicts(result) == ["met", "met", "inconclusive"]


@pytest.mark.parametrize("later", [[], [5]])
@pytest.mark.parametrize("margin", [0.3, {"auc": 0.3}])
def test_a_horizon_with_one_event_is_not_passed_over(margin, later):
    data = subjects()
    first = data.filter(qq_y="qq_ill")["qq_time"].min()
    _, *columns, options = CASES["survival"]
    result = rw.survival(
        *columns, data=data, margin=margin, **options | {"horizons": [first, *later]}
    )
    assert [(x.measure, x.at, x.verdict) for x in result.claims] == [
        ("auc", first, "inconclusive"),
        *(("auc", at, "met") for at in later),
    ]


def test_a_score_that_cannot_be_pooled_is_not_passed_over(rows):
    data = rows.with_columns(wrong=-pl.col("y") * 99 + pl.col("new"))
    parts = [rw.compare("y", ["wrong", "new"], data=x, method="textbook") for x in halves(data)]
    pooled = rw.pool(parts, over="centres", method="textbook", goal={"auc": 0.5})

    assert [(x.score, x.verdict) for x in pooled.claims] == [
        ("wrong", "inconclusive"),
        ("new", "met"),
    ]


def test_a_pool_takes_the_claims_of_its_parts_to_each_group(rows):
    def parts(*goals):
        pairs = zip(halves(rows), goals, strict=True)
        return [rw.analyze("y", "new", data=x, by="market", cutoff=1, goal=g) for x, g in pairs]

    goal = {"auc": 0.6}
    pooled = rw.pool(parts(goal, goal), over="folds", each_group=True)
    assert {x.group for x in pooled.claims} == {None, "a", "b", "c", "(missing)"}
    for goals, message in (((None, None), "needs a claim"), ((None, goal), "different claims")):
        with pytest.raises(rw.InputError, match=message):
            rw.pool(parts(*goals), over="folds", each_group=True)


def test_a_bare_margin_on_yes_no_tests_never_rests_on_the_auc_of_risks_or_of_a_pool(rows):
    data = rows.with_columns(a=(pl.col("new") > 1.3) * 1, b=(pl.col("new") > 0.7) * 1)
    with pytest.raises(rw.InputError, match="has two values"):
        rw.risk("y", ["a", "b"], data=data, margin=0.1)
    slipped, clean = halves(data)
    slipped[0, "a"], slipped[0, "b"] = 2, 2
    parts = [rw.compare("y", ["a", "b"], data=x) for x in (slipped, clean)]
    with pytest.raises(rw.InputError, match="may be slips"):
        rw.pool(parts, over="centres", margin=0.1)
    with pytest.raises(rw.InputError, match="there is none for old"):
        rw.compare("y", ["a", "b", "old"], data=data, goal={"sensitivity": 0.5})


def test_a_gate_warns_of_what_its_claims_leave_out(rows):
    data = rows.with_columns(call=pl.when(pl.col("user") > 9).then(pl.col("new") > 1).cast(int))
    study = rw.analyze("y", "call", data=data.fill_null(9), indeterminate=[9], goal={"auc": 0.5})
    assert "leave out indeterminate" in study.gate_lines()[-1]

    study = rw.analyze("y", "call", data=data, missing="drop", goal={"auc": 0.5})
    assert "leave out 30 dropped rows" in study.gate_lines()[-1]
    assert "leave out 30 dropped rows" in to_summary(study.to_document())

    _, *columns, _ = CASES["multiclass"]
    data = subjects().filter((pl.col("qq_kind") != "qq_dog") | (pl.col("qq_site") == "qq_north"))
    classes = rw.multiclass(*columns, data=data, by="qq_site", goal={"auc": 0.5}, each_group=True)
    assert "For qq_site = qq_south, the claimed average lacks" in classes.gate_lines()[-1]


def test_a_real_loss_is_told_ahead_of_many_thin_groups(rows):
    data = rows.with_columns(
        slice=pl.when(pl.col("user") < 60).then(pl.col("user") // 2).otherwise(99)
    )
    result = rw.compare("y", TWO[::-1], data=data, by="slice", margin=0.01, each_group=True)

    assert verdicts(result).count("inconclusive") > 12
    assert any("slice = 99" in line for line in result.gate_lines())


def test_a_margin_between_groups_is_inconclusive_for_a_group_without_a_curve(rows):
    result = rw.compare_groups("y", "new", by="market", data=rows, margin=0.2)
    found = {(each.group, each.against): each.verdict for each in result.claims}

    assert found == {("a", "b"): "met", ("a", "c"): "inconclusive", ("b", "c"): "inconclusive"}


def test_lower_is_better_and_every_threshold_counts(rows):
    def risk(*scores, **claims):
        return rw.risk("y", list(scores), data=rows, thresholds=[0.2, 0.9], **claims)

    assert verdicts(risk("p_new", goal={"brier": 0.3})) == ["met"]
    assert verdicts(risk("p_new", goal={"brier": 0.05})) == ["not met"]
    assert verdicts(risk("p_new", "p_old", margin={"brier": 0.001})) == ["met"]
    (worse,) = risk("p_old", "p_new", margin={"brier": 0.001}).claims
    assert (worse.bound, worse.verdict) == (0.001, "not met")
    benefit = risk("p_new", goal={"net_benefit": 0.2})
    assert [(x.at, x.verdict) for x in benefit.claims] == [(0.2, "met"), (0.9, "not met")]


def test_a_measure_that_one_score_lacks_is_inconclusive(rows):
    study = rw.analyze("y", TWO, data=rows, cutoff={"new": 1, "old": 99}, goal={"ppv": 0.5})

    assert verdicts(study) == ["met", "inconclusive"]
    assert study.claims[1].estimate is None


def test_an_interval_without_width_shows_nothing():
    study = rw.analyze([0, 0, 0, 1, 1, 1], range(6), goal={"auc": 0.9}, method="textbook")
    assert verdicts(study) == ["inconclusive"]


def test_the_size_that_settles_a_goal_is_near_the_planned_one():
    study = rw.analyze(*calls(45, 50), goal={"sensitivity": 0.8})
    (claim,) = study.claims
    planned = rw.plan.goal(sensitivity=0.9, min_sensitivity=0.8, power=0.8).n_positive

    assert claim.positives_needed == pytest.approx(planned, rel=0.25)
    assert f"about {claim.positives_needed} positives (now 50) would" in " ".join(
        str(study).split()
    )
    (perfect,) = rw.analyze(*calls(20, 20), goal={"sensitivity": 0.9}).claims
    assert perfect.positives_needed == 36  # The least n with 0.9 ** n < 0.025.


def test_the_size_that_settles_a_margin_allows_for_few_events():
    random, truth = np.random.default_rng(2), np.arange(200) % 2
    a = random.normal(3 * truth)
    scores = {"a": a, "b": a + random.normal(0, 0.1, 200)}
    needed = rw.compare(truth, scores, margin={"auc": 0.003}).claims[0].positives_needed
    larger = (
        rw.compare(truth, scores, margin=0.003, frequency=np.full(200, round(needed * x / 100)))
        for x in (0.3, 1)
    )
    assert [each.passed for each in larger] == [False, True]


@pytest.mark.parametrize("strays", [{"a": [2]}, {"a": [2, 9]}, {"a": [2], "b": [-1]}])
def test_stray_cells_never_move_a_bare_margin_to_the_auc(rows, strays):
    scores = {"a": (rows["new"] > 1.3).to_numpy() * 1.0, "b": (rows["new"] > 0.7).to_numpy() * 1.0}
    assert verdicts(rw.analyze(rows["y"], scores, margin=0.1)) == ["not met", "met"]
    for name, cells in strays.items():
        scores[name][: len(cells)] = cells
    for function in (rw.analyze, rw.compare):
        with pytest.raises(rw.InputError, match="may be slips"):
            function(rows["y"], scores, margin=0.1)
    with pytest.raises(rw.InputError, match="may be slips"):
        rw.compare_groups(rows["y"], scores["a"], by=rows["user"] % 2, margin=0.1)
    assert rw.compare(rows["y"], scores, margin={"auc": 0.1}).passed


def test_readers_claim_both_rates_of_yes_no_calls_in_one_run():
    data = readings().with_columns(call=pl.col("qq_new") > 0.5)
    columns = {"reader": "qq_reader", "case": "qq_case", "modality": "qq_arm", "data": data}
    margin = {"sensitivity": 0.2, "specificity": 0.001}
    study = rw.readers("qq_y", "call", positive="qq_ill", margin=margin, **columns)
    right = data.filter(qq_y="qq_ill").group_by("qq_arm").agg(pl.mean("call")).sort("qq_arm")

    assert [(x.measure, x.score) for x in study.claims] == [(x, "qq_aided") for x in margin]
    assert study.claims[0].estimate.value == pytest.approx(right[0, 1] - right[1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": {"brier": 0.2}}, "no estimate of it. It has auc"),
        ({"goal": {"slope": 1}}, "no measure with a better direction"),
        ({"goal": {"auc": 80}}, "write 0.8"),
        ({"goal": 0.8}, "for each measure"),
        ({"goal": {}}, "for each measure"),
        ({"goal": {"ppv": 0.8}}, "cutoff"),
        ({"margin": {"ppv": 0.1}}, "cutoff"),
        ({"margin": {"auc": -0.1}}, "from 0 to 1"),
        (PARTIAL | {"margin": {"partial_auc": 0.1}}, "at most 0.1"),
        ({"goal": {"auc": 0.8}, "each_group": True}, "needs the groups"),
        ({"by": "market", "each_group": True}, "needs a claim"),
    ],
)
def test_a_claim_that_matches_nothing_is_refused(rows, options, message):
    with pytest.raises(rw.InputError, match=message):
        rw.compare("y", TWO, data=rows, **options)


def test_net_benefit_needs_thresholds_and_readers_have_no_predictive_values(rows):
    with pytest.raises(rw.InputError, match="Set thresholds"):
        rw.risk("y", "p_new", data=rows, goal={"net_benefit": 0})
    _, *columns, options = CASES["readers"]
    goal = {"sensitivity": 0.5, "ppv": 0.5}
    with pytest.raises(rw.InputError, match="no estimate of it"):
        rw.readers(*columns, data=readings(), cutoff=0.5, goal=goal, **options)


def test_a_gate_warns_of_a_yes_no_test_that_it_judged_by_the_auc(rows):
    study = rw.analyze(rows["y"], {"x": rows["new"], "call": rows["old"] > 1}, margin=0.1)
    assert "can hide a loss" in study.gate_lines()[-1]


def test_of_many_scores_the_first_is_held_against_each_other(rows):
    scores = {f"s{i}": rows["new"][:200] + i / 9 * rows["old"][:200] for i in range(30)}
    result = rw.compare(rows["y"][:200], scores, margin=0.05)
    assert [x.estimate for x in result.claims] == [x.difference for x in result.pairs[:29]]


def test_a_test_table_too_thin_for_a_claim_does_not_leave_it_to_the_first(rows):
    first, rest = rows[:500], rows[500:]
    test = pl.concat([rest.filter(y=1)[:1], rest.filter(y=0)[:20]])
    assert verdicts(rw.analyze("y", "new", data=first, test=test, goal={"auc": 0.6})) == [
        "inconclusive"
    ]
    with pytest.raises(rw.InputError, match="no difference"):
        rw.analyze("y", TWO, data=first, test=test, margin=0.1)


def test_a_margin_needs_a_pair(rows):
    with pytest.raises(rw.InputError, match="has none"):
        rw.analyze("y", "new", data=rows, by="market", margin=0.1)


def test_the_gate_prints_what_failed_and_writes_a_comment(rows, cli, tmp_path):
    rows.write_csv(file := tmp_path / "rows.csv")
    words = ["risk", file, "--truth", "y", "--risk", "p_new", "--risk", "p_old", "--gate"]
    claims = ["--goal", "auc=70%", "--margin", "auc=0.01", "--margin", "brier=0.01"]
    failed = cli(*words, *claims, "--by", "market", "--each-group", "--report", tmp_path / "x.md")

    assert (cli(*words).status, cli(*words, *claims).status, failed.status) == (2, 0, 1)
    assert "market = c" in failed.err
    assert "market = a" not in failed.err
    assert "| inconclusive |" in (tmp_path / "x.md").read_text(encoding="utf-8")
    assert not list(tmp_path.glob("*.png"))


def test_a_comment_on_many_groups_fits_and_leads_with_failures(rows):
    labels = [f"{'|' * 300}{user // 4}" for user in rows["user"]]
    result = rw.compare(
        rows["y"], {x: rows[x] for x in TWO}, by=labels, goal={"auc": 0.5}, each_group=True
    )
    comment = to_summary(result.to_document())

    assert len(result.claims) == 202
    assert len(comment) < 65_536
    assert "| met |" not in comment
