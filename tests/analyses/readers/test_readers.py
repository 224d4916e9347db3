"""Reader studies against brute force, their designs, and what they refuse."""

import json
import pickle
import shlex
from itertools import combinations

import brute
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rocwise as rw
from rocwise.document import Line

COLUMNS = {"reader": "reader", "case": "case", "modality": "modality"}
FLAGS = shlex.split("--truth ill --score rating --reader reader --case case --modality modality")
AIM = {"difference": 0.08, "n_readers": 8, "power": 0.8}
reader, case, modality, rating = map(pl.col, ("reader", "case", "modality", "rating"))


def readings(n_modalities=2, n_readers=5, n=60, blocks=1, seed=0):
    rng = np.random.default_rng(seed)
    ill = np.arange(n) < 0.45 * n
    skill = rng.normal(1.3, 0.3, (n_modalities, n_readers, 1))
    scores = skill * ill + rng.normal(0, 0.6, (n_modalities, 1, n))
    scores += rng.normal(0, 0.8, scores.shape)
    way, who, what = np.indices(scores.shape).reshape(3, -1)
    table = {"modality": np.array(list("abcd"))[way], "reader": who, "case": what, "ill": ill[what]}
    rows = pl.DataFrame(table | {"rating": scores.ravel().round()})
    return rows.filter(reader % blocks == case % blocks).sample(fraction=1, shuffle=True, seed=0)


def analysed(rows, **options):
    return rw.readers("ill", "rating", data=rows, **(COLUMNS | options))


def by_hand(rows, people, first, second):
    """The readers' mean of one AUC minus another, with its SE and degrees of freedom."""

    def read(who, way, cases):
        own = rows.filter(reader == who, modality == way, case.is_in(cases)).sort("case")
        return own["ill"].to_numpy(), own["rating"].to_numpy()

    cases = {who: sorted(set(rows.filter(reader == who)["case"])) for who in people}
    both = {who: [read(*arm(who), cases[who]) for arm in (first, second)] for who in people}
    gaps = [brute.auc(*one) - brute.auc(*other) for one, other in both.values()]
    shared = [
        np.array([1, -1, 0, 0])
        @ brute.delong_covariance(both[a][0][0], [score for _, score in both[a] + both[b]])
        @ [0, 0, 1, -1]
        if cases[a] == cases[b]
        else 0
        for a, b in combinations(people, 2)
    ]
    apart = np.var(gaps, ddof=1) / len(people)
    variance = apart + max(np.mean(shared), 0)
    return np.mean(gaps), np.sqrt(variance), (len(people) - 1) * (variance / apart) ** 2


def check(pair, value, se, df):
    found = pair.difference
    assert (found.value, found.se, pair.df) == pytest.approx((value, se, df))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, df, value, se))
    assert pair.p_value == pytest.approx(2 * stats.t.sf(abs(value / se), df))


@pytest.mark.parametrize("blocks", [1, 2, 3, 5])
def test_crossed_and_split_plot_designs_agree_with_brute_force(blocks):
    rows = readings(n=70, blocks=blocks)
    study = analysed(rows)

    check(study.pairs[0], *by_hand(rows, range(5), lambda at: (at, "a"), lambda at: (at, "b")))
    assert study.overall.p_value == pytest.approx(study.pairs[0].p_value)
    alone = rw.roc("ill", "rating", data=rows.filter(reader == 3, modality == "b")).interval()
    own = study.readers["3"]["b"]
    assert (own.value, own.low, own.high) == pytest.approx((alone.value, alone.low, alone.high))


@pytest.mark.parametrize("blocks", [1, 2])
@pytest.mark.parametrize("own", [["alone"], ["a", "b"]])
def test_an_algorithm_is_compared_on_each_readers_cases(blocks, own):
    machine = readings(len(own), 1, 150, seed=1).with_columns(
        reader + 9, modality.replace("a", own[0]), rating / 10
    )
    rows = pl.concat([readings(n=150, blocks=blocks), machine])
    study = analysed(rows, standalone=9)

    check(study.pairs[1], *by_hand(rows, range(5), lambda _: (9, own[-1]), lambda at: (at, "b")))
    assert [pair.second for pair in study.pairs] == ["readers (a)", "readers (b)", "b"]
    assert study.modalities == analysed(readings(n=150, blocks=blocks)).modalities


def test_an_algorithm_on_another_scale_needs_its_own_cutoff():
    scaled = pl.when(reader == 0).then(rating / 10).otherwise(rating)
    rows = readings(1).with_columns(rating=scaled)
    options = {"modality": None, "standalone": 0, "measure": "specificity", "cutoff": 1}
    with pytest.raises(rw.InputError, match=r"none of the algorithm's.*standalone_cutoff"):
        analysed(rows, **options)

    study = analysed(rows, standalone_cutoff=0.1, **options)
    healthy = rows.filter(~pl.col("ill"))
    assert study.standalone["0"].value == (healthy.filter(reader == 0)["rating"] < 0.1).mean()
    expected = (healthy.filter(reader != 0)["rating"] < 1).mean()
    assert study.modalities["readers"].value == pytest.approx(expected)
    assert study.overall.p_value == pytest.approx(study.pairs[0].p_value)


def test_the_components_add_up_to_the_variances():
    study = analysed(readings(3, seed=2), method="textbook")
    part = study.components
    shared = part["cov2"] - part["cov3"]
    gap = part["reader_by_modality"] + part["error"] - part["cov1"] + 4 * shared
    mean = part["reader"] + part["reader_by_modality"] + part["error"] + 4 * part["cov2"]

    assert study.pairs[0].difference.se ** 2 == pytest.approx(2 * gap / 5)
    assert np.mean([each.se**2 for each in study.modalities.values()]) == pytest.approx(mean / 5)


def test_a_margin_is_judged_against_the_reference():
    rows = readings().with_columns(rating=rating + 3 * pl.col("ill") * (modality == "a"))
    (pair,), (turned,) = (analysed(rows, margin=0.01, reference=at).pairs for at in "ba")

    assert (pair.first, pair.verdict) == ("a", "non-inferior")
    assert (turned.first, turned.verdict) == ("b", "inferior")


def test_few_cases_limit_the_degrees_of_freedom():
    study = analysed(readings(n=22), fixed_readers=True)
    assert study.pairs[0].df == study.n_positive - 1 == 9
    assert "kish" in study.pairs[0].difference.method
    assert "capped at Kish's" in " ".join(study.to_document().methods)


def test_each_pair_has_the_variance_of_its_own_two_modalities():
    rows = readings(3, n=120)
    for pair in analysed(rows).pairs:
        arms = (lambda at, way=way: (at, way) for way in (pair.first, pair.second))
        check(pair, *by_hand(rows, range(5), *arms))


@pytest.mark.parametrize("measure", [{}, {"measure": "sensitivity", "cutoff": 1}])
def test_an_ordinary_study_meets_no_guard(measure):
    study = analysed(readings(3, n=120), **measure)
    assert {pair.difference.method for pair in study.pairs} == {"obuchowski-rockette-hillis"}
    assert "rocwise's own" not in " ".join(study.to_document().methods)


@pytest.mark.parametrize("fixed", [False, True])
def test_a_copy_of_a_modality_adds_no_evidence_to_the_overall_test(fixed):
    rows = readings(n=120)
    copied = rows.filter(modality == "a").with_columns(modality=pl.lit("c"))
    two, three = (analysed(x, fixed_readers=fixed) for x in (rows, pl.concat([rows, copied])))
    assert three.overall.p_value == pytest.approx(two.overall.p_value)


def near_perfect(misses, **options):
    """Ten readers find all 50 positives, but for some stray misses with modality a."""
    missed = (modality == "a") & (reader == case) & (reader < misses)
    rows = readings(2, 10, 111).with_columns(rating=(pl.col("ill") & ~missed).cast(int))
    return analysed(rows, measure="sensitivity", cutoff=1, **options)


def test_one_more_miss_never_improves_the_verdict():
    lows = [near_perfect(misses).pairs[0].difference.low for misses in range(9)]
    # With no miss, this is Wilson's limit for 50 of 50.
    assert lows[0] == pytest.approx(50 / (50 + stats.norm.ppf(0.975) ** 2) - 1)
    assert lows == sorted(lows, reverse=True)

    study = near_perfect(1, margin=0.02)
    assert study.pairs[0].verdict == "inconclusive"
    assert study.pairs[0].difference.method.endswith("+mover")
    assert "MOVER" in " ".join(study.to_document().methods)
    assert study.overall.p_value == study.pairs[0].p_value


@pytest.mark.parametrize("method", ["auto", "textbook"])
def test_a_pair_without_variance_prints_and_claims_nothing(method):
    copied = ROWS.filter(modality == "a").with_columns(modality=pl.lit("aa"))
    study = analysed(pl.concat([ROWS, copied]), margin=0.01, method=method)
    assert "a minus aa" in repr(study)

    study = analysed(pl.concat([ROWS.filter(modality == "a"), copied]), margin=0.01, method=method)
    assert (study.pairs[0].p_value, study.pairs[0].verdict) == (1, "inconclusive")
    assert "no estimated variance" in repr(study)
    assert "a minus aa" in repr(study.pairs[0])


@given(
    st.tuples(st.integers(1, 3), st.integers(2, 4), st.integers(10, 16), st.integers(1, 2)),
    st.integers(0, 999),
    st.booleans(),
    st.sampled_from(["auc", "sensitivity"]),
)
def test_limits_are_in_range_and_agree_with_tests(shape, seed, fixed, measure):
    rows, sign = readings(*shape, seed), {"auc": None, "sensitivity": 1}[measure]
    options = {"fixed_readers": fixed, "measure": measure}
    study = analysed(rows, cutoff=sign, **options)
    turned = rows.with_columns(-rating)
    mirrored = analysed(turned, cutoff=sign and -sign, direction="lower", **options)

    assert study.modalities == mirrored.modalities
    assert all(0 <= x.low <= x.value <= x.high <= 1 for x in study.modalities.values())
    for pair in study.pairs:
        found = pair.difference
        assert (pair.p_value < 0.05) == (not found.low <= 0 <= found.high)
    json.dumps(study.to_dict(), allow_nan=False)


@pytest.mark.parametrize("seed", range(6))
def test_intervals_of_five_readers_are_nested(seed):
    rows = readings(n=16, seed=seed)
    found = [analysed(rows, level=level).pairs[0].difference for level in (0.8, 0.95, 0.99)]
    ends = [each.low for each in found[::-1]] + [each.high for each in found]
    assert ends == sorted(ends)


def test_the_area_under_an_average_curve_is_the_mean_auc():
    study = analysed(readings(blocks=2))
    layers = study.to_document().figure("roc").layers
    areas = [np.trapezoid(x.y, x.x) for x in layers if isinstance(x, Line) and x.label]
    assert areas == pytest.approx([each.value for each in study.modalities.values()])


ONE = (reader == 2) & (case == 7) & (modality == "b")
ROWS = readings()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS.filter((reader < 2) == (modality == "a")), {}, "'a' and 'b' share no readers"),
        (ROWS.filter((reader == 2) | (modality == "a")), {}, "one reader with all of 'a', 'b'"),
        (ROWS, {"reader": None}, "Name one column in reader.*set wide"),
        (ROWS.with_columns(patient=ONE), {"cluster": "patient"}, "Case '7' has two clusters"),
        (ROWS, {"cluster": "ill"}, "read 1 positive cluster"),
        (pl.concat([ROWS, ROWS.filter(ONE)]), {}, "Reader '2' has 2 readings of case '7'"),
        (ROWS, {"modality": None}, "2 readings.*tell them apart in modality"),
        (ROWS.with_columns(pl.col("ill") ^ ONE), {}, "Case '7' has two truths.*reader '2'"),
        (ROWS.filter(reader == 1), {}, "one reader"),
        (ROWS.filter(case >= 26), {}, "read 1 positive case"),
        (ROWS, {"standalone": "AI"}, "the readers are '0', '1'"),
        (ROWS, {"reference": "c"}, "the modalities are 'a', 'b'"),
        (ROWS, {"cutoff": 1}, "An AUC has no cutoff"),
        (ROWS, {"measure": "sensitivity"}, "needs cutoff"),
        (ROWS, {"measure": "sensitivity", "cutoff": 50}, "calls none"),
        (ROWS.with_columns(rating > 0), {"margin": 0.1}, "two values.*Set measure"),
        (ROWS, {"measure": ["auc", "auc"]}, "'auc' twice"),
        (ROWS, {"measure": []}, "Set it to one of"),
        (ROWS, {"measure": ["auc", "specificity"]}, "specificity needs cutoff"),
        (ROWS.with_columns(day=ONE), {"by": "day"}, "case '7', and between those of reader '2'"),
        (ROWS, {"names": {"a": "CT", "b": "CT"}}, "one name"),
        (ROWS.clear(), {}, "no readings"),
        (ROWS, {"fixed_readers": "no"}, "True or False"),
        (ROWS, {"frequency": "case"}, "takes no frequency"),
        (ROWS.filter(modality == "a"), {"margin": 0.1}, "margin has no use"),
    ],
)
def test_refuses_with_the_cause(rows, options, message):
    with pytest.raises(rw.InputError, match=message):
        analysed(rows, **options)


def test_several_measures_are_each_measure_alone(cli, tmp_path):
    names, options = ["specificity", "auc", "sensitivity"], {"standalone": 0, "margin": 0.1}
    study = analysed(ROWS, measure=names, cutoff=1, **options)
    alone = [analysed(ROWS, measure=x, cutoff=None if x == "auc" else 1, **options) for x in names]

    assert study.tidy().equals(pl.concat([x.tidy() for x in alone], how="diagonal"))
    assert study.pairs == alone[0].pairs
    assert study.to_dict()["other_measures"]["auc"]["pairs"] == alone[1].to_dict()["pairs"]
    assert all(f"Each reader's {x}" in repr(study) for x in ("specificity", "AUC", "sensitivity"))
    figures = [each.name for each in study.to_document().figures()]
    assert figures[:4] == ["readers", "readers-auc", "readers-sensitivity", "roc"]
    ROWS.write_csv(tmp_path / "a.csv")
    words = shlex.split("--measure sensitivity --measure specificity --cutoff 1 --json")
    found = cli("readers", tmp_path / "a.csv", *FLAGS, *words).json
    assert [found["measure"], *found["other_measures"]] == ["sensitivity", "specificity"]


@pytest.mark.parametrize("blocks", [1, 2])
def test_an_algorithm_joins_each_group_of_readers_on_its_cases(blocks):
    people = readings(2, 8, 80, blocks).with_columns(grade=reader % 2)
    algorithm = readings(1, 1, 80, seed=1).with_columns(reader + 99, grade=pl.lit(7, pl.Int64))
    rows = pl.concat([people, algorithm])
    study = analysed(rows, standalone=99, by="grade", names={"reader:99": "Net", "a": "Aided"})
    own = people.filter(grade=1)
    own = pl.concat([own, algorithm.filter(case.is_in(own["case"].to_list()))])

    assert list(study.groups) == ["0", "1"]
    assert study.groups["1"].tidy().equals(analysed(own, standalone=99).tidy())
    assert "Net minus readers (Aided)" in repr(study)
    assert "99 minus" not in repr(study)


def test_the_pairs_with_the_reference_are_printed_first():
    (text,) = analysed(readings(3), reference="a").to_document().findings
    assert text.index("b minus a") < text.index("c minus a") < text.index("b minus c")


def test_a_group_keeps_a_cutoff_that_calls_none_of_its_readings():
    rows = ROWS.with_columns(pl.when(case % 2 == 0).then(rating).otherwise(-5), odd=case % 2)
    study = analysed(rows, by="odd", measure="sensitivity", cutoff=1)
    assert study.groups["1"].modalities["a"].value == 0


def test_the_command_reads_named_ratings_and_writes_reports(cli, tmp_path):
    grades = ["clear", "doubtful", "suspect"]
    rows = ROWS.with_columns(rating.clip(0, 2).cast(int))
    rows.with_columns(rating.replace_strict(range(3), grades)).write_csv(tmp_path / "a.csv")
    words = ["--score-order", ",".join(grades), "--measure", "sensitivity", "--cutoff", "suspect"]
    found = cli("readers", tmp_path / "a.csv", *FLAGS, *words, "--json").json
    study = pickle.loads(pickle.dumps(analysed(rows, measure="sensitivity", cutoff=2)))

    assert found["pairs"][0]["p_value"] == pytest.approx(study.pairs[0].p_value)
    rows.write_csv(tmp_path / "b.csv")
    numbered = cli("readers", tmp_path / "b.csv", *FLAGS, *words[2:-1], 2, "--json").json
    assert numbered["pairs"] == found["pairs"]
    assert study.summary()["name"].to_list() == ["a", "b"]
    assert study.to_frame().shape == (10, 5)
    study.save(tmp_path / "a.html")
    assert "Reader by modality" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_plan_is_the_noncentral_f_on_jackknife_components():
    pilot = analysed(ROWS)
    plan = rw.plan.readers(pilot=pilot, **AIM)
    ordered = ROWS.sort("modality", "reader", "case")
    ill, scores = ordered["ill"].to_numpy()[:60], ordered["rating"].to_numpy().reshape(2, 5, 60)

    def gaps(kept):
        return np.subtract(*([brute.auc(ill[kept], x[kept]) for x in way] for way in scores))

    jackknife = np.cov([gaps(np.arange(60) != at) for at in range(60)], rowvar=False) * 59**2 / 60
    own, shared = jackknife.diagonal().mean(), jackknife[np.triu_indices(5, 1)].mean()
    readers = max(gaps(np.arange(60)).var(ddof=1) - own + shared, 0)

    def power(cases):
        apart = (readers + (own - shared) * 60 / cases) / 8
        variance = apart + shared * 60 / cases
        df = 7 * (variance / apart) ** 2
        return stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, 0.08**2 / variance)

    assert power(plan.n_total - 1) < 0.8 <= plan.power == pytest.approx(power(plan.n_total))
    assert isinstance(plan, rw.Plan)
    assert plan.cases_by_readers[8] == plan.n_total == plan.n_positive + plan.n_negative
    # Showing no loss of 0.08 is one side of the same test.
    no_worse = rw.plan.readers(pilot=pilot, **AIM | {"difference": 0, "margin": 0.08})
    assert no_worse.n_total == plan.n_total


def test_a_plan_states_the_power_that_it_has():
    plan = rw.plan.readers(pilot=analysed(ROWS), **AIM | {"difference": 0.17})
    assert 0.85 < plan.power < 0.99
    assert f"has {int(100 * plan.power)}% power" in plan.statement


def test_a_plan_says_its_power_if_readers_vary_more_than_the_pilots():
    def doubted(pilot):
        plan = rw.plan.readers(pilot=pilot, **AIM | {"n_readers": 12})
        return [int(x.split("% power")[0].split()[-1]) for x in plan.notes if "roughly" in x]

    (few,), (many,) = (doubted(analysed(readings(2, n, 200))) for n in (5, 60))
    assert few < many < 100
    assert not doubted(analysed(ROWS, fixed_readers=True))


def test_a_pilot_with_blocks_or_gaps_plans_as_a_crossed_one_does():
    rows = readings(2, 60, 3000)
    pilots = rows, readings(2, 60, 3000, 3), rows.sample(fraction=0.7, seed=0)
    aim = AIM | {"n_readers": 30, "difference": 0.1}
    crossed, *others = (rw.plan.readers(pilot=analysed(each), **aim).n_total for each in pilots)
    assert others == pytest.approx([crossed] * 2, rel=0.05)


def test_too_few_readers_are_told_how_many_would_do():
    pilot, aim = analysed(readings(n=600)), AIM | {"difference": 0.05}
    with pytest.raises(rw.UndefinedError, match=r"Set n_readers to \d+ or more") as refused:
        rw.plan.readers(pilot=pilot, **aim | {"n_readers": 2})

    enough = int(str(refused.value).split()[-3])
    table = rw.plan.readers(pilot=pilot, **aim | {"n_readers": enough}).cases_by_readers
    assert all((cases is None) == (readers < enough) for readers, cases in table.items())


def test_the_command_plans_from_the_pilots_file(cli, tmp_path):
    ROWS.write_csv(tmp_path / "a.csv")
    aim = shlex.split("--difference 0.08 --n-readers 8 --power 0.8")
    files = ["--pilot", tmp_path / "a.csv", "--csv", tmp_path / "sizes.csv"]
    found = cli("plan", "readers", *files, *FLAGS, *aim, "--json").json
    plan = rw.plan.readers(pilot=analysed(ROWS), **AIM)

    assert found == plan.to_dict() | {"power": pytest.approx(plan.power), "record": found["record"]}
    assert (8, plan.n_total) in pl.read_csv(tmp_path / "sizes.csv").rows()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"pilot": "pilot.csv"}, "must be a result"),
        ({"difference": 0}, "other than 0"),
        ({"difference": 5}, "write 0.05"),
        ({"difference": -0.1, "margin": 0.05}, "above minus margin"),
        ({"n_readers": 1}, "at least 2"),
        ({"pilot": analysed(readings(1))}, "one modality"),
        ({"pilot": analysed(readings(blocks=5))}, "No two readers"),
        ({"pilot": analysed(ROWS.filter((reader + case) % 2 == (modality == "a")))}, "crossover"),
        ({"pilot": analysed(ROWS.with_columns(who=case // 2), cluster="who")}, "clustered by who"),
    ],
)
def test_a_plan_refuses_with_the_cause(changed, message):
    with pytest.raises(rw.InputError, match=message):
        rw.plan.readers(**{"pilot": analysed(ROWS)} | AIM | changed)


def test_what_if_points_to_the_plans_own_table():
    with pytest.raises(rw.InputError, match="makes its own table"):
        rw.plan.what_if(rw.plan.readers, pilot=analysed(ROWS), **AIM)
