"""Clusters, sampling weights and frequencies."""

import brute
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocwise as rw


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high, estimate.se


def clustered_sample(seed=0, clusters=25, size=4):
    rng = np.random.default_rng(seed)
    cluster = np.arange(clusters).repeat(size)
    truth = (rng.random(len(cluster)) < rng.beta(1, 1, clusters)[cluster]).astype(int)
    score = truth + rng.normal(size=clusters)[cluster] + rng.normal(size=len(cluster))
    return truth, score.round(1), cluster, rng.uniform(0.2, 5, len(cluster))


@pytest.mark.parametrize(("weighted", "clustered"), [(True, False), (False, True), (True, True)])
def test_variances_are_the_delta_methods(weighted, clustered):
    truth, score, cluster, weight = clustered_sample()
    other = score + np.random.default_rng(1).normal(size=100)
    design = {
        "sample_weight": weight if weighted else None,
        "cluster": cluster if clustered else None,
    }
    weight, cluster = weight if weighted else np.ones(100), cluster if clustered else np.arange(100)
    first, second = (
        brute.influences(lambda w, s=s: brute.auc(truth, s, w), weight) for s in (score, other)
    )
    found = rw.roc(truth, score, **design).interval(method="textbook")
    assert found.value == pytest.approx(brute.auc(truth, score, weight))
    assert found.se**2 == pytest.approx(brute.design_variance(first, truth, cluster), rel=1e-6)
    gap = (
        rw.compare(truth, {"a": score, "b": other}, method="textbook", **design).pairs[0].difference
    )
    assert gap.se**2 == pytest.approx(
        brute.design_variance(first - second, truth, cluster), rel=1e-6
    )
    resampled = rw.roc(truth, score, **design).interval(method="bootstrap")
    assert resampled.se == pytest.approx(found.se, rel=0.1)


@given(brute.samples(), st.sampled_from(["cluster", "sample_weight"]))
def test_a_trivial_design_reproduces_the_plain_analysis(sample, option):
    truth, score = sample
    values = np.arange(len(truth)) * 7 if option == "cluster" else np.full(len(truth), 0.5)
    plain, designed = rw.roc(truth, score), rw.roc(truth, score, **{option: values})
    assert numbers(designed.interval()) == pytest.approx(numbers(plain.interval()), abs=1e-9)
    assert designed.best().tied_cutoffs == plain.best().tied_cutoffs
    for name in ("sensitivity", "ppv", "accuracy", "youden"):
        found, expected = (getattr(curve.best(), name) for curve in (designed, plain))
        assert numbers(found) == pytest.approx(numbers(expected), abs=1e-9)


@pytest.mark.parametrize(
    "options", [(), ("cluster",), ("sample_weight",), ("cluster", "sample_weight")]
)
def test_frequency_equals_repeated_rows(options):
    truth, score, cluster, weight = clustered_sample()
    times = np.random.default_rng(2).integers(4, size=100)
    columns = {
        "y": truth,
        "a": score,
        "b": np.sin(score),
        "cluster": cluster,
        "sample_weight": weight,
    }
    repeated = {name: values.repeat(times) for name, values in columns.items()}

    def answers(**given):
        given |= {option: option for option in options}
        curve = rw.roc("y", "a", **given)
        point = curve.best()
        estimates = [
            curve.interval(),
            point.sensitivity,
            point.npv,
            point.lr_positive,
            curve.partial_auc(specificity=(0.55, 1)),
            curve.precision_recall().interval(),
            rw.compare("y", ["a", "b"], **given).pairs[0].difference,
            rw.multiclass("y", {1: "a", 0: "b"}, **given).auc,
        ]
        if options != ("sample_weight",):
            estimates.append(curve.interval(method="bootstrap", resamples=200))
        return [
            curve.n_positive,
            curve.n_dropped,
            point.tp,
            *np.ravel([numbers(e) for e in estimates]),
        ]

    assert answers(data=columns, frequency=times) == pytest.approx(answers(data=repeated))


@pytest.mark.parametrize("count", [24, 25])
def test_few_clusters_get_a_note(count):
    truth, score = brute.normal_sample(1500, 1500)
    notes = rw.roc(truth, score, cluster=np.arange(3000) % count).notes
    assert any("clusters are few (24)" in note for note in notes) == (count < 25)


def test_copies_of_a_row_in_its_cluster_add_no_information():
    truth, score = brute.normal_sample(40, 60)
    copied = rw.roc(truth.repeat(5), score.repeat(5), cluster=np.arange(100).repeat(5))
    plain = rw.roc(truth, score)
    found, expected = copied.interval(), plain.interval()
    assert copied.interval(method="textbook").se == pytest.approx(expected.se)
    # Dividing by 1 - 1/m turns DeLong's p / m into p / (m - 1).
    p, q = plain.variance_parts()
    assert found.se**2 == pytest.approx(p / 39 + q / 59)
    found = copied.at(0.5).sensitivity
    size = 39 * (39 / 40) * (200 / 199)
    assert found.se**2 == pytest.approx(found.value * (1 - found.value) / size)
    resampled = copied.validate_best().sensitivity
    assert resampled.value == pytest.approx(plain.validate_best().sensitivity.value, abs=0.02)


def test_clusters_correlate_sensitivity_and_specificity():
    truth, score, cluster, _ = clustered_sample(clusters=300, size=8)
    called = score >= 0.5
    hits = np.where(truth, called, ~called)
    errors = np.zeros(len(truth))
    for side in (truth == 1, truth == 0):
        errors[side] = (hits[side] - hits[side].mean()) / side.sum()
    point = rw.roc(truth, score, cluster=cluster).at(0.5)
    variance = brute.design_variance(errors, truth, cluster)
    assert point.youden.se**2 == pytest.approx(variance, rel=0.03)
    errors /= np.where(truth, point.sensitivity.value, 1 - point.specificity.value)
    log_se = point.lr_positive.se / point.lr_positive.value
    assert log_se**2 == pytest.approx(brute.design_variance(errors, truth, cluster), rel=0.03)


def test_clusters_that_span_groups_correlate_them():
    truth, score, cluster, _ = clustered_sample(clusters=60)
    noisy = score + np.random.default_rng(3).normal(size=len(score))
    paired = rw.compare(truth, {"a": score, "b": noisy}, cluster=cluster).pairs[0].difference
    stacked = rw.compare_groups(
        np.tile(truth, 2),
        np.r_[score, noisy],
        by=np.repeat(["a", "b"], 240),
        cluster=np.tile(cluster, 2),
    )
    assert stacked.pairs[0].difference.se == pytest.approx(paired.se, rel=0.01)


def test_weights_ignore_their_scale_and_zero_makes_no_cutoff():
    truth, score, _, weight = clustered_sample()
    curve = rw.roc(np.r_[truth, 1], np.r_[score, 99], sample_weight=np.r_[weight, 0])
    assert 99 not in curve.cutoffs
    scaled = rw.roc(truth, score, sample_weight=weight * 1e6)
    assert numbers(scaled.interval()) == pytest.approx(numbers(curve.interval()))
    assert numbers(scaled.best().ppv) == pytest.approx(numbers(curve.best().ppv))
    assert curve.n_positive == truth.sum()


def test_kish_size_decides_when_events_are_few():
    truth, score = brute.normal_sample(40, 40)
    weight = np.where(np.arange(80) < 2, 30.0, 1.0)
    assert rw.roc(truth, score).interval().method == "logit"
    assert rw.roc(truth, score, sample_weight=weight).interval().method.split("+")[1] == "newcombe"


@pytest.mark.parametrize("option", ["cluster", "sample_weight"])
@pytest.mark.parametrize(
    "call",
    [
        lambda curve: curve.interval(method="hanley-mcneil"),
        lambda curve: curve.interval(method="newcombe"),
        lambda curve: curve.test(method="mann-whitney"),
        lambda curve: curve.band(),
        lambda curve: curve.binormal(),
        lambda curve: curve.variance_parts(),
    ],
)
def test_what_cannot_honour_a_design_refuses_it(option, call):
    truth, score, cluster, _ = clustered_sample()
    with pytest.raises(rw.InputError, match=f"cannot honour {option}"):
        call(rw.roc(truth, score, **{option: cluster + 1}))


def test_one_cluster_of_a_class_has_no_interval():
    curve = rw.roc([1, 1, 0, 0], [4, 2, 3, 1], cluster=["A", " a", "b", "c"])
    with pytest.raises(rw.InputError, match="1 cluster with positives"):
        curve.interval()


def test_clusters_of_independent_rows_do_not_inflate_the_areas_intervals():
    truth, score = brute.normal_sample(2000, 4000)
    cluster = np.random.default_rng(0).integers(60, size=6000)
    widths = []
    for curve in (rw.roc(truth, score), rw.roc(truth, score, cluster=cluster)):
        found = (curve.precision_recall().interval(), curve.partial_auc(specificity=(0.9, 1)))
        widths.append([each.high - each.low for each in found])
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_extreme_weights_give_answers():
    point = rw.roc([1, 1, 0, 0, 0], [5, 0, 5, 1, 2], sample_weight=[1, 1, 1, 1e6, 1e6]).at(5)
    assert point.lr_positive.low < 1 < point.lr_positive.value < point.lr_positive.high
    truth, weight = np.arange(30) % 2, np.random.default_rng(0).random(30)
    reversed_groups = rw.compare_groups(truth, -truth, by=np.arange(30) // 10, sample_weight=weight)
    assert reversed_groups.overall.p_value == 1


@pytest.mark.parametrize("spelling", ["{}", "0{}", "P{}"])
def test_many_cluster_names_in_a_file(tmp_path, spelling):
    truth, score = brute.normal_sample(1500, 1500)
    names = [spelling.format(row % 1400) for row in range(2997)] + ["7", "999999", ""]
    rows = (f"{y},{s},{name}" for y, s, name in zip(truth, score, names, strict=True))
    (tmp_path / "a.csv").write_text("y,s,id\n" + "\n".join(rows) + "\n")
    options = {"missing": "drop", "missing_code": 999999}
    found = rw.roc("y", "s", cluster="id", data=tmp_path / "a.csv", **options)
    expected = rw.roc(truth[:-2], score[:-2], cluster=names[:-2])
    assert found.n_dropped == 2
    assert numbers(found.interval()) == pytest.approx(numbers(expected.interval()), rel=1e-12)
