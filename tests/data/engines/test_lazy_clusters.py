"""Clusters beyond memory give the answers of the same rows in memory."""

import pickle

import numpy as np
import polars as pl
import pytest
from data.engines.test_equal_answers import assert_same, down_sampled, untidy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rocwise as rw
from rocwise.data.engines import engine


def clustered(n=600):
    rows, random = down_sampled(n), np.random.default_rng(4)
    user = random.integers(0, n // 5, n)
    return rows.with_columns(
        pl.col("new") + random.normal(size=n)[user],
        user=user,
        alone=np.arange(n) * 10**12,
        one_huge=np.where(random.random(n) < 0.6, -1.5, np.arange(n)),
        few=random.choice(["a", "A ", "b", "c", "17"], n),
        arm=user % 2,
    )


def both(analysis, rows, *columns, **options):
    return [analysis("truth", *columns, data=data, **options) for data in (rows.lazy(), rows)]


def assert_same_with_notes(found, expected):
    assert_same(found, expected)
    assert [x for x in found.notes if "ropped" not in x and "in parts" not in x] == [
        x for x in expected.notes if "ropped" not in x
    ]


def test_the_gate_in_every_kind_of_data(lazy):
    rows = clustered(400).with_columns(user=pl.format("u{}", "user"))
    options = {"cluster": "user", "sample_weight": "uneven", "margin": 0.005}
    found, expected = (
        rw.compare("truth", ["new", "old"], data=data, **options) for data in (lazy(rows), rows)
    )

    assert_same(found, expected)
    assert_same(*(each.curves["new"].at(0.5) for each in (found, expected)))
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_the_textbook_variance_is_obuchowskis():
    rows = clustered(300)
    found = rw.roc("truth", "old", data=rows.lazy(), cluster="user").interval(method="textbook")

    truth, score, user = (rows[name].to_numpy() for name in ("truth", "old", "user"))
    wins = (np.sign(score[truth == 1, None] - score[truth == 0]) + 1) / 2
    sums, variance = [], 0.0
    for axis, own in ((1, user[truth == 1]), (0, user[truth == 0])):
        sums.append(np.bincount(own, wins.mean(axis) - wins.mean(), user.max() + 1) / len(own))
        variance += (count := len(set(own))) / (count - 1) * sums[-1] @ sums[-1]
    variance += 2 * (count := len(set(user))) / (count - 1) * sums[0] @ sums[1]
    assert found.se**2 == pytest.approx(variance, rel=1e-12)


@pytest.mark.parametrize(
    "design",
    [
        {"cluster": "user"},
        {"cluster": "user", "sample_weight": "by_score", "frequency": "times"},
        {"cluster": "alone"},
        {"cluster": "alone", "sample_weight": "uneven"},
        {"cluster": "alone", "frequency": "times"},
        {"cluster": "one_huge", "sample_weight": "thinned"},
        {"cluster": "few"},
    ],
    ids=lambda design: "-".join(design.values()),
)
def test_curves_and_pairs(design):
    found, expected = both(rw.compare, clustered(), ["new", "old"], cutoff=0.5, **design)

    assert_same_with_notes(found, expected)
    for ask in (
        lambda roc: roc.interval(method="textbook"),
        lambda roc: [roc.at(cutoff) for cutoff in (-99, 3.2)],
        lambda roc: roc.at(0, method="textbook"),
        lambda roc: roc.sensitivity_at(0.9),
        lambda roc: roc.equal_error_rate(),
    ):
        assert_same(ask(found.curves["old"]), ask(expected.curves["old"]))


@pytest.mark.parametrize(
    ("by", "options"),
    [
        ("site", {"cluster": "user", "sample_weight": "uneven"}),
        ("site", {"cluster": "user", "method": "textbook"}),
        ("arm", {"cluster": "user"}),
        ("few", {"cluster": "few"}),
    ],
)
def test_groups_that_share_clusters_or_do_not(by, options):
    rows = clustered(400)
    found, expected = both(rw.compare_groups, rows, "new", by=by, cutoff=0.5, **options)
    assert_same_with_notes(found, expected)
    assert str(pickle.loads(pickle.dumps(found))) == str(found)
    if by != "few":
        assert_same_with_notes(*both(rw.compare, rows, ["new", "old"], by=by, **options))


@pytest.mark.parametrize("weight", [None, "uneven"])
def test_groups_that_are_the_clusters(weight):
    options = {"by": "few", "cluster": "few", "sample_weight": weight, "cutoff": 0.5}
    found, expected = both(rw.compare, clustered(400), ["new", "old"], **options)

    assert "is one cluster" in " ".join(found.notes)
    assert_same_with_notes(found, expected)


def test_a_study_with_gaps_and_a_group_of_one_class():
    others = clustered(900).select("user", "uneven")
    rows = untidy().with_columns(others).with_row_index()
    rows = rows.with_columns(
        user=pl.when(pl.col("index") % 17 > 0).then("user"),
        site=pl.when((pl.col("truth") == "YES") & (pl.col("user") < 9))
        .then(pl.lit("ill"))
        .otherwise("site"),
    )
    options = {"positive": "yes", "negative": "no", "missing": "drop", "validate": False}
    options |= {"cluster": "user", "sample_weight": "uneven", "precision_recall": False}

    assert_same(*both(rw.analyze, rows, "new", by="site", cutoff=0.5, **options))


def test_a_class_in_one_cluster_has_no_correlation_with_the_other():
    rows = pl.DataFrame(
        {
            "truth": [1] * 7 + [0] * 10,
            "score": [1, 1, 1, 0, 0, 0, 0] + [1, 1] + [0] * 7 + [1],
            "id": [0] * 14 + [1] * 3,
        }
    )
    for curve in both(rw.roc, rows, "score", cluster="id"):
        marker = curve.marker
        assert marker.design_table(None, marker.scale.threshold(1), 0.95)[1].correlation == 0


def test_ids_that_one_file_has_as_text_and_another_as_numbers(tmp_path):
    rows = clustered(300)
    rows[:100].write_parquet(tmp_path / "a.parquet")
    rows[100:200].cast({"user": pl.String}).write_parquet(tmp_path / "b.parquet")
    rows[200:].cast({"user": pl.Float32}).write_parquet(tmp_path / "c.parquet")

    assert_same(
        *(rw.roc("truth", "new", data=x, cluster="user").interval() for x in (tmp_path, rows))
    )


ROW = st.tuples(
    st.booleans(), st.integers(0, 3), st.sampled_from([0.1, 1, 37.3]), st.integers(0, 6)
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROW, max_size=20), st.sampled_from([None, "w"]))
def test_any_clustered_rows(monkeypatch, drawn, weight):
    monkeypatch.setattr(engine, "SIZES", engine.Sizes(12, 16, (3, 3), 1))
    known = [(True, 3, 0.1, 0), (False, 0, 0.1, 0)]
    rows = pl.DataFrame([*known, *drawn], ["truth", "score", "w", "id"], orient="row")
    curve, expected = both(rw.roc, rows, "score", cluster="id", sample_weight=weight)

    assert_same_with_notes(curve, expected)
    assert_same(curve.at(2), expected.at(2))
