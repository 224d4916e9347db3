"""Pooling, against mice, metafor, cvAUC and hand calculation."""

import pickle

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

import rocwise as rw
from rocwise.document import Rule
from rocwise.stats.inference import pooling
from rocwise.stats.inference.recipe import IDENTITY, LOG, LOGIT

Z = 1.959963984540054


def cohort(parts=4, size=80, seed=0):
    rng, n = np.random.default_rng(seed), parts * size
    odds = rng.normal(-0.5, 1.3, n)
    return pl.DataFrame(
        {
            "part": np.arange(n) // size + 1,
            "y": (rng.random(n) < expit(odds)).astype(int),
            "a": expit(odds),
            "b": expit(odds + rng.normal(size=n)),
            "sex": np.array(["F", "M"])[np.arange(n) % 2],
            "years": rng.exponential(4, n),
        }
    )


def each_part(data, analyse=rw.compare, **options):
    groups = data.group_by("part", maintain_order=True)
    return {key: analyse("y", ["a", "b"], data=rows, **options) for key, rows in groups}


def row(result, measure="auc", **where):
    table = pl.DataFrame(result["estimates"]) if isinstance(result, dict) else result.tidy()
    where = {"measure": measure, "against": None, "group": None} | where
    return table.filter(pl.col(k).eq_missing(x) for k, x in where.items()).row(0, named=True)


def limits(found):
    return found["value"], found["low"], found["high"]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        data.write_csv(path := tmp_path / "rows.csv")
        return path

    return save


def five_parts():
    values, errors = (
        np.array([0.62, 1.31, 0.95, 1.7, 0.88]),
        np.sqrt([0.04, 0.09, 0.02, 0.16, 0.05]),
    )
    return pooling.PartEstimates(values, errors, values[:, None] + np.outer(errors, [-Z, Z]), Z)


@pytest.mark.parametrize("textbook", [True, False])
def test_rubins_rules_match_mice(textbook):
    # mice::pool.scalar(n = 40, k = 2)
    found = pooling.over_imputations(five_parts(), IDENTITY, 40, textbook=textbook)
    assert (found.se, found.missing_information, *found.limits(Z)) == pytest.approx(
        (0.532469717449, 0.818291704714, -0.38192976821, 2.56592976821)
    )


@pytest.mark.parametrize("textbook", [True, False])
def test_random_effects_match_metafor(textbook):
    # metafor::rma(method = "REML", test = "knha"), and from it b ± qt(0.975, 3) * sqrt(tau2 + se^2)
    found = pooling.over_centres(
        five_parts(), IDENTITY, np.ones(5), smooth=False, textbook=textbook
    )
    expected = 0.9815123347, 0.5463793649, 1.4166453045, 0.2033212627
    assert (found.value, *found.limits(Z), found.tau) == pytest.approx(expected)
    if textbook:
        assert found.prediction(Z) == pytest.approx((0.164536446584, 1.798488222781))


def predicted(values, variances, z, *, of_new=True):
    posterior = pooling.Posterior.of(values, variances, pooling.reml(values, variances))
    return posterior.limits(z, of_new=of_new)


def test_the_prediction_interval_has_equal_posterior_tails():
    values, errors, *_ = five_parts()
    mean, tau = np.meshgrid(np.linspace(-30, 32, 2001), np.geomspace(0.002, 40, 300))
    sds = np.hypot(tau[..., None], errors)
    # Jeffreys's prior for tau, times tau for the logarithmic grid.
    prior = np.sqrt(np.sum((tau[..., None] / sds**2) ** 2, axis=2)) * tau
    mass = prior * stats.norm.pdf(values, mean[..., None], sds).prod(axis=2)
    low, high = predicted(values, errors**2, Z)
    for tail in (stats.norm.cdf(low, mean, tau), stats.norm.sf(high, mean, tau)):
        assert np.average(tail, weights=mass) == pytest.approx(0.025, abs=1e-5)


@pytest.mark.parametrize("count", [3, 5, 30, 1000])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_precise_centres_predict_as_a_normal_sample_does(count, level):
    values = np.random.default_rng(1).normal(size=count)
    scale = values.std(ddof=1) * np.sqrt(1 + 1 / count)
    found = predicted(values, np.full(count, 1e-12), stats.norm.isf((1 - level) / 2))
    expected = stats.t.interval(level, count - 1, values.mean(), scale)
    assert found == pytest.approx(expected, rel=1e-4)
    found = predicted(values, np.full(count, 1e-12), stats.norm.isf((1 - level) / 2), of_new=False)
    expected = stats.t.interval(level, count - 1, values.mean(), stats.sem(values))
    assert found == pytest.approx(expected, rel=1e-4)


def test_one_dominant_centre_does_not_pass_for_the_mean_of_all():
    rng, sizes, held = np.random.default_rng(0), np.array([1500.0, *[8] * 11]), []
    errors = np.sqrt(2.3 / sizes)
    for values in rng.normal(0, np.hypot(errors, 0.35), (300, 12)):
        parts = pooling.PartEstimates(values, errors, np.c_[values, values], Z)
        low, high = pooling.over_centres(
            parts, IDENTITY, sizes, smooth=False, textbook=False
        ).limits(Z)
        held.append(low <= 0 <= high)
    assert 0.92 < np.mean(held) < 0.99


@pytest.mark.parametrize("gap", [0.1, 3])
def test_unequal_centres_name_their_method_and_their_test_inverts_it(gap):
    rng = np.random.default_rng(2)
    truths = [np.arange(4 * size) < size for size in (900, 15, 20, 25, 30)]
    parts = [rw.compare(y, {"a": rng.normal(y * (1 + gap)), "b": rng.normal(y)}) for y in truths]
    pooled = rw.pool(parts, over="centres")
    found = row(pooled, against="b")
    assert found["method"] == "pql-posterior"
    assert "coefficient of variation" in " ".join(pooled.to_document().methods)
    at_p = row(rw.pool(parts, over="centres", level=1 - found["p_value"]), against="b")
    assert min(abs(at_p["low"]), abs(at_p["high"])) == pytest.approx(0, abs=1e-8)


def test_the_methods_give_the_model_once_if_only_some_rows_are_of_unequal_centres():
    rng = np.random.default_rng(3)
    truths = [np.arange(40 + negatives) < 40 for negatives in (2000, 40, 40, 40)]
    parts = [rw.analyze(y, rng.normal(y), cutoff=0.5) for y in truths]
    pooled = rw.pool(parts, over="centres")
    assert {x.estimate.method for x in pooled.entries} == {"pql", "pql-posterior"}
    methods = " ".join(pooled.to_document().methods)
    for words in ("quasi-likelihood", "Jackson et al. 2017", "coefficient of variation"):
        assert methods.count(words) == 1


@pytest.mark.parametrize("link", [LOGIT, LOG])
def test_small_centres_pool_as_the_exact_mixed_model_does(link):
    rng, sizes = np.random.default_rng(0), np.full(200, 20 if link is LOGIT else 4)

    def counts(x):
        return stats.binom(20, expit(2 + x)) if link is LOGIT else stats.poisson(4 * np.exp(x))

    seen = counts(rng.normal(0, 0.8, 200)).rvs(random_state=rng)
    nodes, masses = np.polynomial.hermite_e.hermegauss(60)
    mean, _ = minimize(
        lambda x: -np.log(masses @ counts(x[0] + x[1] * nodes[:, None]).pmf(seen)).sum(), [0, 1]
    ).x
    values = seen / sizes
    errors = np.sqrt(values * (1 - values) / 19 if link is LOGIT else values / 4)
    parts = pooling.PartEstimates(values, errors, np.c_[values, values], Z)
    found = pooling.over_centres(parts, link, sizes, smooth=True, textbook=False)
    # The first order alone is out by about 0.09.
    assert link.forward(found.value) == pytest.approx(mean + 2 * (link is LOGIT), abs=0.03)


def test_a_centre_without_information_does_not_stretch_the_prediction_interval():
    values, errors, *_ = five_parts()
    without = np.ptp(predicted(values, errors**2, Z))
    assert np.ptp(predicted(np.r_[values, 9], np.r_[errors, 6] ** 2, Z)) < 1.3 * without


def test_reference_values(reference, cli):
    def run(name, *flags):
        file, more = reference.data(name), ("--truth", "y", "--method", "textbook", "--json")
        return cli(*flags[:1], file, *flags[1:], *more).json

    found = run("pima_imputed.csv", "risk", "--risk", "risk", "--imputation", ".imp")
    for measure, expected in reference.case("imputations.pima")["expected"].items():
        assert limits(row(found, measure)) == pytest.approx(expected, abs=1e-3)
    auc = row(run("centres.csv", "analyze", "--score", "risk", "--centre", "site"))
    expected = reference.case("centres.twelve")["expected"]
    assert (*limits(auc), auc["prediction_low"], auc["prediction_high"], auc["tau"]) == (
        pytest.approx((*expected["auc"], *expected["prediction"], expected["tau"]), abs=1e-4)
    )
    auc = row(run("cvauc_admissions.csv", "analyze", "--score", "score", "--fold", "fold"))
    assert (auc["value"], auc["se"]) == pytest.approx((0.9046473, 0.0161926), abs=5e-8)


def test_folds_pool_differences_and_subgroups_as_plain_means():
    parts = each_part(cohort(), by="sex")
    pooled = rw.pool(parts, over="folds")
    for where in ({}, {"against": "b"}, {"group": "F"}, {"against": "b", "group": "M"}):
        own, found = [row(each, **where) for each in parts.values()], row(pooled, **where)
        assert found["value"] == pytest.approx(np.mean([x["value"] for x in own]))
        # Nadeau and Bengio's correlation is the share of the rows that a fold holds out.
        correlation = np.where(np.eye(4), 1, 1 / 4)
        variance = np.mean([x["se"] ** 2 for x in own]) * correlation.mean()
        assert found["se"] ** 2 == pytest.approx(variance)
        assert found["n_positive"] == sum(x["n_positive"] for x in own)
    assert limits(row(pooled.groups["F"])) == limits(row(pooled, group="F"))


@pytest.mark.parametrize("over", ["imputations", "centres", "folds"])
def test_a_test_agrees_with_its_interval_and_levels_nest(over):
    parts = each_part(cohort(seed=3))
    found = row(rw.pool(parts, over=over), against="b")
    at_p = row(rw.pool(parts, over=over, level=1 - found["p_value"]), against="b")
    assert at_p["low"] == pytest.approx(0, abs=1e-9)
    assert (at_p["high"] > found["high"]) == (found["p_value"] < 0.05)


def test_chosen_cutoffs_are_left_out_and_a_given_one_is_pooled():
    chosen = rw.pool(each_part(cohort(), rw.analyze, validate=False), over="folds")
    assert set(chosen.tidy()["measure"]) == {"auc"}
    assert any("cutoffs differ" in note for note in chosen.notes)
    given = rw.pool(each_part(cohort(), rw.analyze, cutoff=0.4), over="folds")
    rates = cohort().filter(y=1).group_by("part").agg((pl.col("a") >= 0.4).mean())
    assert row(given, "sensitivity")["value"] == pytest.approx(rates["a"].mean())


def test_identical_imputations_give_one_analysis_and_leave_out_the_incomplete_data():
    one = rw.compare("y", ["a", "b"], data=cohort())
    other = rw.compare("y", ["a", "b"], data=cohort(seed=1))
    pooled = rw.pool({0: other, 1: one, 2: one}, over="imputations")
    assert limits(row(pooled)) == pytest.approx(limits(row(one)), abs=1e-3)
    assert row(pooled)["n_positive"] == row(one)["n_positive"]
    assert list(pooled.parts) == ["1", "2"]


@pytest.mark.parametrize("over", ["imputations", "centres", "folds"])
def test_perfect_parts_still_have_an_interval(over):
    found = row(rw.pool(each_part(cohort().with_columns(a=pl.col("y") + pl.col("a"))), over=over))
    assert 0.9 < found["low"] < found["value"] == found["high"] == 1


def test_perfect_and_one_class_centres_are_neither_lost_nor_dominant(cli, saved):
    odd = pl.DataFrame(
        {"part": [8] * 8 + [9] * 5, "y": [1] * 3 + [0] * 10, "a": [0.9] * 3 + [0.1] * 10}
    )
    flags = "--truth", "y", "--risk", "a", "--thresholds", 0.3, "--centre", "part", "--json"
    usual = row(cli("risk", saved(cohort()), *flags).json)
    found = cli("risk", saved(pl.concat([cohort(), odd], how="diagonal")), *flags).json
    assert row(found)["n_parts"] == 5
    assert usual["value"] < row(found)["value"] < usual["value"] + 0.02
    assert found["not_analysed"] == ["9"]
    assert found["all_rows"]["n_negative"] == row(found)["n_negative"] + 5
    assert any("part = 9" in note for note in found["notes"])


@pytest.mark.parametrize("imputed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_centres_with_few_events_count_in_observed_expected(imputed, weighted, cli, saved):
    # Each centre expects 2 events, and they vary less than chance: the ratio is that of the totals.
    events = np.array([0, 1, 2, 2, 2, 3, 3, 2])
    data = pl.DataFrame(
        {
            "part": np.repeat(np.arange(8), 20),
            "y": np.where((np.arange(20) < events[:, None]).ravel(), "ill", "well"),
            "a %": np.tile([5, 15], 80),
            "w": 3,
        }
    )
    flags = ["--truth", "y", "--positive", "ill", "--risk", "a %", "--thresholds", 0.1]
    flags += ["--centre", "part", *(("--sample-weight", "w") if weighted else ())]
    if imputed:
        incomplete = data.with_columns(copy=0, **{"a %": pl.lit(90, pl.Int64)})
        data = pl.concat([incomplete, *(data.with_columns(copy=x) for x in (1, 2))])
        flags += ["--imputation", "copy"]
    found = cli("risk", saved(data), *flags, "--json").json
    ratio = row(found, "observed_expected")
    assert ratio["value"] == pytest.approx(15 / 16)
    assert (ratio["n_parts"], ratio["n_positive"], ratio["n_negative"]) == (8, 15, 145)
    assert row(found, "intercept")["n_parts"] == 6
    (warning,) = (note for note in found["notes"] if "biases" in note)
    assert "intercept" in warning
    assert "observed/expected" not in warning
    classic = cli("risk", saved(data), *flags, "--method", "textbook", "--json").json
    assert row(classic, "observed_expected")["n_parts"] == 6
    assert any("biases" in x and "observed/expected" in x for x in classic["notes"])


def test_subgroups_with_few_events_count_in_observed_expected(cli, saved, tmp_path):
    # Each sex expects 2 events in each centre, and every centre has enough of the two together.
    events = np.array([[0, 4], [1, 3], [2, 2], [2, 2], [2, 2], [3, 1], [3, 2], [2, 2]])
    data = pl.DataFrame(
        {
            "part": np.repeat(np.arange(8), 40),
            "sex": np.tile(np.repeat(["F", "M"], 20), 8),
            "y": (np.arange(20) < events[..., None]).ravel(),
            "a": np.tile([0.05, 0.15], 160),
        }
    )
    flags = "--truth", "y", "--risk", "a", "--thresholds", 0.1, "--centre", "part", "--by", "sex"
    found = cli("risk", saved(data), *flags, "--json", "--report", tmp_path / "r.md").json
    for sex, total in zip("FM", events.sum(axis=0), strict=True):
        ratio = row(found, "observed_expected", group=sex)
        assert (ratio["n_parts"], ratio["n_positive"]) == (8, total)
        assert ratio["value"] == pytest.approx(total / 16)
    assert "Centres, or their subgroups, with too few" in (tmp_path / "r.md").read_text("utf-8")


def test_centres_with_few_events_by_a_horizon_count_in_observed_expected(cli, saved):
    # Of 25 subjects, 5 leave at once and the rest are followed beyond the horizon. So Kaplan and
    # Meier's risk is the events over 20, against an expected 0.1. The last centre ends too soon.
    events, place = np.array([0, 1, 2, 2, 2, 3, 3, 2, 1]), np.tile(np.arange(25), 9)
    early = place < events.repeat(25)
    data = pl.DataFrame(
        {
            "part": np.repeat(np.arange(9), 25),
            "y": early.astype(int),
            "years": np.select([early, place >= 20], [1 + place / 10, 0.5], 6.0),
            "a": np.tile([*[0.05, 0.15] * 10, *[0.1] * 5], 9),
        }
    ).with_columns(pl.when(part=8).then(pl.col("years").clip(0, 4)).otherwise("years"))
    flags = "--truth", "y", "--risk", "a", "--thresholds", 0.1, "--time", "years", "--horizon", 5
    flags += "--censoring", "kaplan-meier", "--centre", "part", "--json"
    ratio = row(cli("risk", saved(data), *flags).json, "observed_expected")
    assert (ratio["n_parts"], ratio["n_positive"]) == (8, 15)
    assert ratio["value"] == pytest.approx(15 / 16, rel=0.01)


def test_a_weighted_centre_of_only_events_counts_in_observed_expected(cli, saved):
    # In some of these centres, the weighted share of events rounds to just over 1.
    data = cohort(12, 30).with_columns(y=pl.when(pl.col("part") > 3).then(1).otherwise("y"))
    flags = "--truth", "y", "--risk", "a", "--thresholds", 0.3, "--sample-weight", "years"
    found = cli("risk", saved(data), *flags, "--centre", "part", "--json").json
    assert row(found, "observed_expected")["n_parts"] == 12


def test_a_centre_without_risks_is_not_said_to_be_analysed(cli, saved):
    data = cohort().with_columns(a=pl.when(pl.col("part") > 1).then("a"))
    flags = "--truth", "y", "--risk", "a", "--thresholds", 0.3, "--centre", "part", "--json"
    notes = cli("risk", saved(data), *flags).json["notes"]
    assert any(note.startswith("part = 1 is not pooled. a is missing") for note in notes)


def called(missed, false, size=20):
    """Analyse a centre with these false calls among `size` positives and as many negatives."""
    rank = np.arange(size)
    return rw.analyze(np.repeat([1, 0], size), 1.0 * np.r_[rank >= missed, rank < false], cutoff=1)


@pytest.mark.parametrize("over", ["centres", "folds"])
def test_likelihood_ratios_keep_the_parts_without_false_calls(over):
    # One false call in 20 on average, varying less than chance: the ratios are those of the totals.
    errors = [0, 0, 1, 1, 1, 1, 2, 2]
    negative = row(rw.pool([called(x, 4) for x in errors], over=over), "lr_negative")
    positive = row(rw.pool([called(4, x) for x in errors], over=over), "lr_positive")
    assert (negative["value"], positive["value"]) == pytest.approx((0.05 / 0.8, 0.8 / 0.05))
    assert negative["n_parts"] == positive["n_parts"] == 8
    for kind in ("", "prediction_") if over == "centres" else ("",):
        low, high = f"{kind}low", f"{kind}high"
        assert (positive[low], positive[high]) == pytest.approx(
            (1 / negative[high], 1 / negative[low])
        )
    assert positive["se"] / positive["value"] == pytest.approx(negative["se"] / negative["value"])
    perfect = rw.pool([called(0, 0), called(0, 0)], over=over)
    assert any(note.startswith("Not pooled: LR+ and LR-") for note in perfect.notes)


def test_likelihood_ratios_keep_the_imputations_without_false_calls():
    def imputed(*errors):
        return rw.pool([called(4, x) for x in errors], over="imputations")

    some, perfect = (row(x, "lr_positive") for x in (imputed(0, 1, 2), imputed(0, 0)))
    assert some["value"] == pytest.approx(0.8 / 0.05)
    assert some["low"] < row(called(4, 1), "lr_positive")["low"]
    assert perfect["value"] == perfect["high"] == np.inf
    assert perfect["low"] == pytest.approx(row(called(4, 0), "lr_positive")["low"], rel=0.05)
    centres = [imputed(*x) for x in ((0, 0), (0, 1), (1, 1), (1, 1), (1, 2), (2, 2))]
    pooled = row(rw.pool(centres, over="centres"), "lr_positive")
    assert pooled["n_parts"] == 6
    assert pooled["value"] == pytest.approx(0.8 / 0.05, rel=0.02)


def test_centres_at_opposite_ends_differ_though_none_has_a_variance():
    found = row(rw.pool([called(x, 4) for x in (0, 20, 0)], over="centres"), "sensitivity")
    # They are worth no more than three subjects, two of them found.
    three = stats.binomtest(2, 3).proportion_ci(method="wilson")
    assert found["low"] < three.low < three.high < found["high"]
    assert found["prediction_low"] <= found["low"]


def test_no_limit_passes_the_best_possible_value():
    parts = each_part(cohort(2), rw.risk, thresholds=0.3)
    pooled = rw.pool(parts, over="centres", level=0.9999)
    assert [row(pooled, x)["high"] for x in ("scaled_brier", "net_benefit")] == [1, 1]


def test_the_methods_name_only_what_was_computed():
    def methods(count, over, **options):
        pooled = rw.pool(each_part(cohort(count)), over=over, **options)
        return " ".join(pooled.to_document().methods)

    assert "Prediction intervals" in methods(3, "centres")
    assert "Prediction intervals" not in methods(2, "centres")
    assert "LeDell" in methods(3, "folds", method="textbook")
    assert "LeDell" not in methods(3, "folds")


def test_a_centre_does_not_gain_weight_by_its_own_events():
    risk = np.tile([0.3, 0.4, 0.5, 0.6, 0.7], 12)
    parts = [rw.risk(np.arange(60) < events, risk, thresholds=0.4) for events in (27, 30, 33)]
    assert row(rw.pool(parts, over="centres"), "observed_expected")["value"] == pytest.approx(1)


def test_repeats_are_not_more_subjects(cli, saved):
    parts = list(each_part(cohort()).values())
    once, twice = rw.pool(parts, over="folds"), rw.pool(parts * 2, over="folds", repeats=2)
    assert limits(row(twice)) == pytest.approx(limits(row(once)))
    assert row(twice)["n_positive"] == row(once)["n_positive"]
    with pytest.raises(rw.InputError, match="not more subjects"):
        rw.pool(parts * 2, over="folds")
    stacked = pl.concat(cohort().with_columns(repeat=each) for each in (1, 2))
    named = stacked.with_columns(part=pl.format("Fold{}.Rep{}", "part", "repeat")).drop("repeat")
    with_ids = pl.concat(
        cohort().with_row_index("ID").with_columns(pl.col("part").shuffle(seed)) for seed in (1, 2)
    )
    for data in (stacked, named, with_ids):
        run = cli(
            "compare", saved(data), "--truth", "y", "--score", "a", "--score", "b", "--fold", "part"
        )
        assert run.status == 2
        assert "repeat" in run.err


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda data: rw.risk("y", ["a", "b"], data=data, thresholds=0.2), "function"),
        (lambda data: rw.compare("y", ["a", "b"], data=data, direction="lower"), "direction"),
        (lambda data: rw.compare("y", ["b", "a"], data=data), "scores"),
        (lambda data: rw.compare("y", ["a", "b"], data=data[1:]), "rows differ"),
        (lambda data: rw.roc("y", "a", data=data), "Roc"),
    ],
)
def test_unlike_results_are_refused(other, message):
    with pytest.raises(rw.InputError, match=message):
        rw.pool([rw.compare("y", ["a", "b"], data=cohort()), other(cohort())], over="imputations")


@pytest.mark.parametrize("name", [".imp", "_Imputation_", "Imputation_", "_mi_m"])
def test_stacked_imputations_are_refused_in_files_and_frames(name, saved):
    stacked = cohort().rename({"part": name})
    for data in (stacked, stacked.lazy(), stacked.to_dict(), saved(stacked)):
        with pytest.raises(rw.InputError, match=r"several imputations.*rw\.pool"):
            rw.compare("y", ["a", "b"], data=data)
    one = stacked.filter(pl.col(name) == 2)
    assert rw.auc("y", "a", data=saved(one)) == rw.auc("y", "a", data=one.lazy())


@pytest.mark.parametrize("flag", ["imputation", "centre", "fold"])
@pytest.mark.parametrize(
    ("command", "flags", "options"),
    [
        ("analyze", ("--cutoff", 0.4), {"cutoff": 0.4}),
        ("compare", ("--by", "sex"), {"by": "sex"}),
        ("risk", ("--thresholds", "0.2,0.4"), {"thresholds": [0.2, 0.4]}),
        ("survival", ("--time", "years", "--horizon", 3), {"time": "years", "horizons": 3}),
    ],
)
def test_a_command_is_pool_of_its_parts(command, flags, options, flag, cli, saved):
    def analyse(truth, scores, **given):
        return getattr(rw, command)(
            truth, **{"risks" if command == "risk" else "scores": scores}, **given
        )

    score = "--risk" if command == "risk" else "--score"
    words = "--truth", "y", score, "a", score, "b", *flags, f"--{flag}", "part", "--json"
    found = cli(command, saved(cohort(3)), *words).json
    expected = rw.pool(each_part(cohort(3), analyse, **options), over=f"{flag}s")
    assert found["estimates"] == expected.to_dict()["estimates"]
    assert found["record"]["options"][flag] == "part"
    assert len(found["record"]["inputs"][0]["sha256"]) == 64
    document = pickle.loads(pickle.dumps(expected)).to_document()
    assert {"roc", "forest"} <= {figure.name for figure in document.figures()}
    assert document.references


@pytest.mark.parametrize("flag", ["--centre", "--fold"])
def test_imputations_are_not_centres_or_folds(flag, cli, saved):
    file = saved(cohort().rename({"part": ".imp"}))
    run = cli("analyze", file, "--truth", "y", "--score", "a", flag, ".imp")
    assert run.status == 2
    assert "several imputations" in run.err


def test_the_split_is_read_from_the_sheet_of_the_analysis(cli, saved, tmp_path):
    data = cohort(2, 40).drop("sex")
    with xlsxwriter.Workbook(book := tmp_path / "book.xlsx") as workbook:
        pl.DataFrame({"part": [1, 2] * 40, "staff": 3}).write_excel(workbook, "Visits")
        data.write_excel(workbook, "Patients")
    flags = "--truth", "y", "--score", "a", "--cutoff", 0.4, "--centre", "part", "--json"
    found, expected = (row(cli("analyze", file, *flags).json) for file in (book, saved(data)))
    assert limits(found) == pytest.approx(limits(expected))


def test_follow_up_counts_the_censored():
    data = cohort(2, 60)
    parts = each_part(
        data, lambda y, x, data: rw.survival(y, time="years", scores=x, horizons=3, data=data)
    )
    findings = rw.pool(parts, over="centres").to_document().findings[0]
    assert f"of 120 subjects, {data['y'].sum()} of them with the event" in findings


def test_the_forest_plot_of_a_difference_marks_zero():
    pooled = rw.pool(each_part(cohort()), over="centres")
    figures = {each.name: each for each in pooled.to_document().figures()}
    assert figures["forest"].layers[0] == Rule(0.5)
    assert figures["forest-difference"].layers[0] == Rule(0)
    assert any("as few as 4 centres" in note for note in pooled.notes)


def test_the_positive_class_may_be_spelled_differently():
    first, second = cohort(2).partition_by("part")
    parts = [rw.compare("y", ["a", "b"], data=first), None]
    parts[1] = rw.compare("y", ["a", "b"], data=second, positive=1)
    assert row(rw.pool(parts, over="folds"))["n_parts"] == 2
    parts[1] = rw.compare("y", ["a", "b"], data=second, positive=0)
    with pytest.raises(rw.InputError, match="has positive"):
        rw.pool(parts, over="folds")


def test_a_claim_on_net_benefit_needs_thresholds(cli, saved):
    words = "--truth", "y", "--risk", "a", "--fold", "part", "--goal", "net_benefit=0.1"
    assert "Set --thresholds" in cli("risk", saved(cohort(2)), *words).err
    parts = [rw.risk("y", "a", data=each) for each in cohort(2).partition_by("part")]
    with pytest.raises(rw.InputError, match="thresholds"):
        rw.pool(parts, over="folds", goal={"net_benefit": 0.1})


def test_claims_are_judged_on_the_pooled_intervals(cli, saved):
    low = row(rw.pool(each_part(cohort()), over="centres"))["low"]
    words = "--truth", "y", "--score", "a", "--cutoff", 0.4, "--centre", "part", "--gate", "--goal"
    assert cli("analyze", saved(cohort()), *words, f"auc={low - 0.001}").status == 0
    assert cli("analyze", saved(cohort()), *words, f"auc={low + 0.001}").status == 1
    parts = each_part(cohort(), by="sex")
    pooled = rw.pool(parts, over="folds", margin={"auc": 0.2}, each_group=True)
    assert [(x.group, x.verdict) for x in pooled.claims] == [(x, "met") for x in (None, "F", "M")]
