import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats

import rocwise as rw


@pytest.fixture(scope="module")
def clicks():
    """The old score knows who clicks a lot, and the new one what each user clicks on."""
    rng, user = np.random.default_rng(1), np.arange(3000) // 10
    keen, item = 2 * rng.normal(size=300)[user], rng.normal(size=3000)
    clicked = (keen + item + rng.normal(size=3000) > 0).astype(int)
    old = keen + 0.2 * (item + rng.normal(size=3000))
    return pl.DataFrame({"y": clicked, "new": item, "old": old, "user": user})


def test_the_difference_is_paired_by_group(clicks):
    result = rw.compare("y", ["new", "old"], within="user", data=clicks, margin=0.005)
    alone = [rw.grouped_auc("y", name, within="user", data=clicks) for name in ("new", "old")]
    gaps = (alone[0].summary()["auc"] - alone[1].summary()["auc"]).to_numpy()
    found = result.pairs[0].difference
    assert (found.value, found.se) == pytest.approx(
        (gaps.mean(), gaps.std(ddof=1) / (len(gaps) - 1) ** 0.5)
    )
    assert found.high - found.low == pytest.approx(3.92 * found.se, rel=0.1)
    assert list(result.estimates.values()) == [each.auc for each in alone]
    assert result.aucs["new"] == rw.roc("y", "new", cluster="user", data=clicks).interval()
    assert result.aucs["new"].high < result.aucs["old"].low
    assert pickle.loads(pickle.dumps(result)).pairs[0].verdict == "non-inferior"
    assert "Skipped" in str(result)


def test_weights_direction_and_the_same_cluster_are_honoured(clicks):
    options = {"within": "user", "weights": "positives", "data": clicks}
    result = rw.compare("y", ["new", "old"], direction={"old": "lower"}, cluster="user", **options)
    assert result.estimates["old"].value == pytest.approx(
        1 - rw.grouped_auc("y", "old", **options).auc.value
    )


def test_twins_do_not_differ_and_a_constant_is_one_half(clicks):
    scores = {"new": clicks["new"], "twin": clicks["new"].exp(), "flat": np.ones(3000)}
    result = rw.compare(clicks["y"], scores, within=clicks["user"])
    twins, against_flat, _ = result.pairs
    assert (twins.difference.low, twins.difference.high, twins.p_value) == (0, 0, 1)
    assert against_flat.difference.low == pytest.approx(result.estimates["new"].low - 0.5)
    assert result.overall.p_value < 1e-6


def test_agreement_in_a_few_small_groups_passes_no_gate():
    truth, rng = np.arange(200) % 2, np.random.default_rng(2)
    old = rng.normal(size=200) + truth
    scores = {"new": old + rng.normal(size=100).repeat(2), "old": old}
    pair = rw.compare(truth, scores, within=np.arange(200) // 2, margin=0.01).pairs[0]
    # Tango's limit with no discordant pair among n is z² / (n + z²).
    square = stats.norm.ppf(0.975) ** 2
    assert pair.difference.low == pytest.approx(-square / (100 + square))
    assert pair.verdict == "inconclusive"


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "average-precision"},
        {"method": "bootstrap"},
        {"cutoff": 0},
        {"cluster": "y"},
        {"within": None, "weights": "rows"},
        {"within": np.zeros(3000)},
    ],
)
def test_what_it_cannot_honour_is_refused(clicks, options):
    with pytest.raises(rw.InputError, match="within"):
        rw.compare("y", ["new", "old"], data=clicks, **{"within": "user"} | options)


def test_the_commands(clicks, cli, tmp_path):
    clicks.write_csv(file := tmp_path / "clicks.csv")
    gate = [
        "compare",
        file,
        "--truth",
        "y",
        "--score",
        "new",
        "--score",
        "old",
        "--margin",
        "0.005",
    ]
    assert cli(*gate, "--gate").status == 1
    assert cli(*gate, "--gate", "--within", "user").status == 0
    assert cli(*gate[:6], "--by", "y", "--within", "user").status == 2
    run = cli("grouped-auc", *gate[1:6], "--within", "user", "--weights", "rows", "--json")
    expected = rw.grouped_auc("y", "new", within="user", weights="rows", data=clicks)
    assert run.json["auc"] == expected.auc.to_dict()


def test_the_legend_says_that_its_aucs_are_of_all_rows():
    scores = {"a": [2, 1, 4, 3] * 2, "b": [1, 2, 4, 3] * 2}
    axes = rw.compare([1, 0] * 4, scores, within=np.arange(8) // 2).plot()
    assert axes.get_legend().get_texts()[0].get_text().startswith("a, all rows: AUC 0.750")


def test_the_textbook_difference_is_the_paired_z_test(clicks):
    options = {"within": "user", "data": clicks, "method": "textbook"}
    result = rw.compare("y", ["new", "old"], **options)
    alone = [rw.grouped_auc("y", name, **options) for name in ("new", "old")]
    gaps = (alone[0].summary()["auc"] - alone[1].summary()["auc"]).to_numpy()
    found = result.pairs[0].difference
    expected = stats.norm.interval(0.95, gaps.mean(), stats.sem(gaps))
    assert (found.low, found.high) == pytest.approx(expected)
    assert list(result.estimates.values()) == [each.auc for each in alone]
