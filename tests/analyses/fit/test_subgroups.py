"""With `by`, models are fitted once and their held-out scores are judged in each group."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocwise as rw


def subjects(n=300, seed=0):
    rng = np.random.default_rng(seed)
    x, other = rng.normal(size=(2, n))
    y = rng.random(n) < 1 / (1 + np.exp(-x - 0.5 * other))
    site = rng.choice(["a", "b", "c"], n)
    return pl.DataFrame({"y": y, "x": x, "z": other, "site": site, "k": rng.integers(0, 3, n)})


@pytest.mark.parametrize(
    "options",
    [{}, {"frequency": "k"}, {"sample_weight": "k"}, {"cluster": "site", "folds": 3}],
    ids=["plain", "frequency", "weights", "one cluster a group"],
)
def test_a_groups_auc_is_the_mean_over_its_folds(options):
    data = subjects()
    if "cluster" in options:
        data = subjects(900).with_columns(site=(pl.int_range(900) % 6).cast(str).replace("1", "b"))
    data = data.with_columns(x=pl.when(pl.int_range(pl.len()) % 17 > 0).then("x"))
    fitted = rw.fit("y", ["x", "z"], data=data, by="site", repeats=1, missing="drop", **options)
    group, held = fitted.groups["b"], fitted.to_frame()
    own = held.filter(data["site"].gather(held["row"]) == "b")
    aucs = [
        roc_auc_score(
            fold["positive"],
            fold["score_logistic"],
            sample_weight=data["k"].gather(fold["row"]) if "sample_weight" in options else None,
        )
        for fold in own.partition_by("fold")
    ]

    assert group.to_frame().equals(own)
    assert group.models["logistic"].auc.value == pytest.approx(np.mean(aucs))
    assert group.models["logistic"].auc.method.endswith("+stability")
    assert group.n_dropped == data.filter(site="b")["x"].null_count()


def test_a_group_of_everyone_is_the_whole():
    data = subjects().with_columns(site=pl.lit("all"))
    fitted = rw.fit("y", ["x", "z"], data=data, by="site", baseline="x", thresholds=0.3)
    whole = fitted.tidy().filter(pl.col("group").is_null())

    assert fitted.groups["all"].tidy().equals(whole)


def test_a_group_of_the_test_table_is_a_validation_of_its_predictions():
    test = subjects(seed=1)
    fitted = rw.fit("y", ["x", "z"], data=subjects().drop("site"), test=test, by="site")
    own = test.filter(site="b")
    expected = rw.risk(own["y"], fitted.predict(own)).tidy()
    found = fitted.groups["b"].tidy().filter(pl.col("measure").is_in(expected["measure"].to_list()))

    assert set(fitted.tidy()["sample"]) == {"test"}
    for column in ("value", "low", "high"):
        assert sorted(found[column]) == pytest.approx(sorted(expected[column]))


def test_a_group_too_thin_for_the_folds_gets_a_note():
    data = subjects().with_columns(site=pl.when(pl.int_range(300) < 12).then(1).otherwise(2))
    fitted = rw.fit("y", "x", data=data, by="site", repeats=1)

    assert list(fitted.groups) == ["2"]
    assert any("site = 1 is in the overall results only" in note for note in fitted.notes)


def test_names_reach_the_terms_of_a_category():
    names = {"site": "Hospital", "a": "Alpha", "b": "Beta"}
    fitted = rw.fit("y", ["x", "site"], data=subjects(), repeats=1, names=names)

    assert "Hospital: Beta vs Alpha" in repr(fitted)
    assert "site: b vs a" in fitted.models["logistic"].coefficients
